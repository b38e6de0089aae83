package trefoil

import (
	"fmt"
	"image/color"
	"math"
	"testing"
)

func TestScalars(t *testing.T) {
	type celsius float32
	d := openOn(t, fastest())
	for _, c := range []struct {
		typ  string
		arg  any
		want any // a float64, or the text of an error
	}{
		{"int", -5, -5.0},
		{"int", int32(7), 7.0},
		{"char", -128, -128.0},
		{"char", byte('a'), 97.0},
		{"uint", math.MaxUint32, float64(math.MaxUint32)},
		{"ulong", uint64(1 << 63), 0x1p63},
		{"long", -1 << 40, -0x1p40},
		{"float", 2, 2.0},
		{"float", 0.1, float64(float32(0.1))},
		{"float", celsius(1.5), 1.5},
		{"float", math.Inf(1), math.Inf(1)},
		{"double", 0.1, 0.1},
		{"int", 1 << 31, "2147483648 overflows int"},
		{"uchar", 256, "256 overflows uchar"},
		{"ulong", -1, "-1 overflows ulong"},
		{"float", 1e39, "overflows float"},
		{"int", 1.0, "argument 1 (int x): float64 is not int; use int32"},
		{"int", uint32(1), "uint32 is not int"},
		{"int", int64(1), "int64 is not int"},
		{"float", int32(1), "use float32"},
		{"double", float32(1), "use float64"},
		{"int", true, "bool is not int"},
		{"int", "1", "Go pointer"},
		{"int", nil, "takes int32, not <nil>"},
		{"int", []int32{1}, "takes int32, not []int32"},
		{"long", Local(1), "no pointer to local memory"},
	} {
		var got float64
		p := build(t, d, fmt.Sprintf("kernel void k(%s x, global double *out) { *out = x; }", c.typ))
		err := p.Run(t.Context(), "k", Range(1), c.arg, &got)
		if text, isError := c.want.(string); isError {
			fails(t, err, text)
		} else if err != nil || got != c.want {
			t.Errorf("%s from %T %v: got %v, %v", c.typ, c.arg, c.arg, got, err)
		}
	}
}

func TestVectors(t *testing.T) {
	type vec3 struct{ X, Y, Z float32 }
	eachDevice(t, func(t *testing.T, d *Device) {
		p := build(t, d, `kernel void k(float3 v, float2 z, uchar4 c, global float3 *out) {
			out[get_global_id(0)].xyz = v + (float3)(z, c.w);
		}`)
		for _, v := range []any{[3]float32{1, 2, 3}, [4]float32{1, 2, 3}, vec3{1, 2, 3}} {
			out := make([][4]float32, 2)
			ok(t, p.Run(t.Context(), "k", Range(2), v, complex64(10+20i), color.RGBA{A: 30}, out))
			equal(t, out[1][:3], []float32{11, 22, 33})
		}
		run := func(v, out any) error { return p.Run(t.Context(), "k", Range(1), v, [2]float32{}, [4]uint8{}, out) }
		fails(t, run([2]float32{}, nil), "[2]float32 is not float3; use [4]float32")
		fails(t, run(1.0, nil), "float64 is not float3")
		for _, packed := range []any{make([][3]float32, 4), make([]vec3, 4), make([]float32, 12)} {
			fails(t, run(vec3{}, packed), "use elements of [4]float32")
		}
	})
}

func TestPointers(t *testing.T) {
	d := openOn(t, fastest())
	type linked struct {
		N    int64
		Next [1]*linked
	}
	for _, c := range []struct {
		typ  string
		arg  any
		want string
	}{
		{"global float *", make([][3]float32, 2), ""},
		{"global float4 *", make([]float32, 8), ""},
		{"global float4 *", new([8]float32), ""},
		{"global void *", make([]color.RGBA, 1), ""},
		{"constant char *", []byte("text"), ""},
		{"global half *", make([]uint16, 1), ""},
		{"global int *", nil, ""},
		{"global int *", []int32{}, ""},
		{"global int *", (*Buffer[int32])(nil), ""},
		{"global int *", must(NewBuffer[int32](d, 0)), ""},
		{"local float4 *", Local(64), ""},
		{"global float4 *", make([]float32, 6), "6 of float32 are not a whole number of float4"},
		{"global float4 *", make([][2]float32, 2), "use elements of [4]float32"},
		{"global int *", make([]int, 1), "int is not int; use elements of int32"},
		{"global int *", []float32(nil), "float32 is not int"},
		{"global float *", make([]byte, 4), "uint8 is not float"},
		{"global float *", must(NewBuffer[float64](d, 1)), "float64 is not float"},
		{"global float *", must(NewBuffer[float32](openOn(t, fastest()), 1)), "another Device"},
		{"global void *", make([]linked, 1), "field Next: *trefoil.linked holds a Go pointer"},
		{"global void *", []string{""}, "Go pointer"},
		{"global char *", "text", "takes a slice, a pointer or a *trefoil.Buffer, not string"},
		{"global int *", Local(1), "takes a slice"},
		{"local int *", make([]int32, 1), "takes trefoil.Local(n)"},
		{"local int *", Local(-1), "do not fit"},
		{"local long16 *", Local(math.MaxInt), "do not fit"},
	} {
		err := build(t, d, fmt.Sprintf("kernel void k(%s p) {}", c.typ)).Run(t.Context(), "k", Range(1), c.arg)
		if c.want != "" {
			fails(t, err, c.want)
		} else if err != nil {
			t.Error(err)
		}
	}
	_, err := NewBuffer[linked](d, 1)
	fails(t, err, "Go pointer")
}

func TestLaunchIsChecked(t *testing.T) {
	eachDevice(t, func(t *testing.T, d *Device) {
		p, x := build(t, d, saxpy), make([]float32, 8)
		run := func(l Launch) error { return p.Run(t.Context(), "saxpy", l, 1, x, x) }
		fails(t, run(Launch{}), "Global has 0 dimensions")
		fails(t, run(Range(1, 1, 1, 1)), "Global has 4 dimensions")
		fails(t, run(Range(-1)), "Global[0] is -1")
		fails(t, run(Launch{Global: []int{8}, Local: []int{2, 1}}), "Local has 2 dimensions")
		fails(t, run(Launch{Global: []int{8}, Local: []int{3}}), "does not divide")
		ok(t, run(Range(0)))
		fails(t, p.Run(t.Context(), "saxpy", Range(1), x), "1 argument for kernel void saxpy(float a, global const float *x, global float *y)")
		fails(t, p.Run(t.Context(), "sax", Range(1)), `there is no kernel "sax"; the program has saxpy`)
	})
}

func TestImages(t *testing.T) {
	eachDevice(t, func(t *testing.T, d *Device) {
		p := build(t, d, `kernel void blend(read_only image2d_t in, sampler_t s, write_only image2d_t out) {
			int x = get_global_id(0);
			write_imagef(out, (int2)(x, 0), read_imagef(in, s, (float2)(x + 0.5f, 1)));
		}
		kernel void last(read_only image3d_t a, read_only image1d_array_t b, global int *out) {
			*out = read_imagei(a, (int4)(0, 1, 1, 0)).y + read_imagei(b, (int2)(0, 2)).x;
		}`)
		pix := make([]uint8, 8)
		in := Image{Pix: []float32{0, 1, 0.4, 1}, Width: 2, Height: 2, Channels: 1}
		out := Image{Pix: pix, Width: 2, Height: 1, Channels: 4, Normalized: true}
		ok(t, p.Run(t.Context(), "blend", Range(2), in, Sampler{Linear: true}, out))
		equal(t, pix, []uint8{51, 0, 0, 255, 255, 0, 0, 255})

		var sum int32
		ok(t, p.Run(t.Context(), "last", Range(1), Image{Pix: []int16{0, 0, 0, 0, 0, 0, 0, -7}, Width: 1, Height: 2, Depth: 2, Channels: 2},
			Image{Pix: []int32{1, 2, 30}, Width: 1, Depth: 3, Channels: 1}, &sum))
		equal(t, sum, int32(23))

		run := func(in, s any) error { return p.Run(t.Context(), "blend", Range(2), in, s, out) }
		fails(t, run(pix, Sampler{}), "takes a trefoil.Image")
		fails(t, run(Image{Pix: pix, Width: 3, Height: 1, Channels: 4}, Sampler{}), "Pix has 8 elements")
		fails(t, run(Image{Pix: pix, Width: 2, Channels: 4}, Sampler{}), "Height 0")
		fails(t, run(Image{Pix: pix, Channels: 3}, Sampler{}), "1, 2 or 4")
		fails(t, run(Image{}, Sampler{}), "must be a slice")
		fails(t, run(out, Sampler{}), "overlaps")
		fails(t, run(in, Sampler{Address: "wrap"}), "none of")
		fails(t, run(in, Sampler{Address: "repeat"}), "only Normalized")
	})
}
