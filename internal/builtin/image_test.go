package builtin_test

// These tests are of the functions that read, write and query images.

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/kerneltest"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// The channel orders and types, as the API numbers them.
const (
	orderR, orderA, orderRG, orderRA, orderRGB, orderRGBA = 0x10b0, 0x10b1, 0x10b2, 0x10b3, 0x10b4, 0x10b5
	orderBGRA, orderARGB, orderIntensity, orderLuminance  = 0x10b6, 0x10b7, 0x10b8, 0x10b9
	orderDepth, orderSRGBA, orderSBGRA, orderABGR         = 0x10bd, 0x10c1, 0x10c2, 0x10c3

	snorm8, snorm16, unorm8, unorm16, unorm565, unorm555 = 0x10d0, 0x10d1, 0x10d2, 0x10d3, 0x10d4, 0x10d5
	unorm101010, signed8, signed16, signed32             = 0x10d6, 0x10d7, 0x10d8, 0x10d9
	unsigned8, unsigned16, unsigned32                    = 0x10da, 0x10db, 0x10dc
	halfFloat, fullFloat, unorm1010102                   = 0x10dd, 0x10de, 0x10e0
)

func row(order, channelType uint32, pixels []byte, width int) kerneltest.Image {
	return kerneltest.Image{Pixels: pixels, Image: abi.Image{
		Width: uint32(width), Height: 1, Depth: 1, Layers: 1, RowPitch: uint64(len(pixels)),
		Order: order, ChannelType: channelType, PixelSize: uint32(len(pixels) / width),
	}}
}

func bytesOf(data any) []byte {
	bytes, err := binary.Append(nil, binary.LittleEndian, data)
	if err != nil {
		panic(err)
	}
	return bytes
}

// Each pixel is read, with the border beside it, and its color is written to a second image.
func TestImageFormats(t *testing.T) {
	const source = `kernel void test(read_only image2d_t in, write_only image2d_t out, global double4 *colors) {
		int2 at = (int2)(get_global_id(0), 0);
		colors[at.x] = convert_double4(READ(in, CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST, at));
		WRITE(out, at, READ(in, at));
	}`
	type color = [4]float64
	for _, test := range []struct {
		order, channelType uint32
		pixel              any
		want               color
		borderAlpha        float64
	}{
		{orderRGBA, unorm8, []uint8{0, 51, 255, 102}, color{0, 0.2, 1, 0.4}, 0},
		{orderBGRA, unorm8, []uint8{0, 51, 255, 102}, color{1, 0.2, 0, 0.4}, 0},
		{orderARGB, unorm8, []uint8{0, 51, 255, 102}, color{0.2, 1, 0.4, 0}, 0},
		{orderABGR, snorm8, []int8{127, -127, 0, 1}, color{1. / 127, 0, -1, 1}, 0},
		{orderSRGBA, unorm8, []uint8{10, 128, 255, 51}, color{0.00303527, 0.2158605, 1, 0.2}, 0},
		{orderSBGRA, unorm8, []uint8{0, 188, 11, 255}, color{0.003346536, 0.5028865, 0, 1}, 0},
		{orderR, unorm16, []uint16{13107}, color{0.2, 0, 0, 1}, 1},
		{orderA, unorm8, []uint8{51}, color{0, 0, 0, 0.2}, 0},
		{orderRG, snorm16, []int16{-32767, 1}, color{-1, 1. / 32767, 0, 1}, 1},
		{orderRA, fullFloat, []float32{-2.5, 1e10}, color{-2.5, 0, 0, 1e10}, 0},
		{orderIntensity, halfFloat, []uint16{0xc100}, color{-2.5, -2.5, -2.5, -2.5}, 0},
		{orderLuminance, fullFloat, []float32{3}, color{3, 3, 3, 1}, 1},
		{orderRGBA, halfFloat, []uint16{0x3c00, 0x4000, 0x0001, 0xfbff}, color{1, 2, 0x1p-24, -65504}, 0},
		{orderRGBA, fullFloat, []float32{1, 2, 3, 4}, color{1, 2, 3, 4}, 0},
		{orderRGB, unorm565, []uint16{31<<11 | 21<<5 | 1}, color{1, 1. / 3, 1. / 31, 1}, 1},
		{orderRGB, unorm555, []uint16{1<<10 | 31<<5 | 2}, color{1. / 31, 1, 2. / 31, 1}, 1},
		{orderRGB, unorm101010, []uint32{341<<20 | 1023<<10 | 1}, color{1. / 3, 1, 1. / 1023, 1}, 1},
		{orderRGBA, unorm1010102, []uint32{341<<22 | 1023<<12 | 1<<2 | 2}, color{1. / 3, 1, 1. / 1023, 2. / 3}, 0},
		{orderRG, signed8, []int8{-128, 5}, color{-128, 5, 0, 1}, 1},
		{orderRGBA, signed16, []int16{-1, 2, -32768, 32767}, color{-1, 2, -32768, 32767}, 0},
		{orderR, signed32, []int32{-1 << 31}, color{-1 << 31, 0, 0, 1}, 1},
		{orderBGRA, unsigned8, []uint8{255, 2, 3, 4}, color{3, 2, 255, 4}, 0},
		{orderRA, unsigned16, []uint16{65535, 7}, color{65535, 0, 0, 7}, 0},
		{orderRG, unsigned32, []uint32{1<<32 - 1, 9}, color{1<<32 - 1, 9, 0, 1}, 1},
	} {
		suffix := "f"
		if test.channelType >= signed8 && test.channelType <= unsigned32 {
			suffix = []string{"i", "ui"}[(test.channelType-signed8)/3]
		}
		pixel, colors := bytesOf(test.pixel), make([]float64, 8)
		written := make([]byte, len(pixel))
		kerneltest.Run(t, kerneltest.Launch{
			Source: source, Options: fmt.Sprintf("-DREAD=read_image%s -DWRITE=write_image%[1]s", suffix), Global: []int{2},
			Args: []any{row(test.order, test.channelType, pixel, 1), row(test.order, test.channelType, written, 1), colors},
		})
		want := append(test.want[:], 0, 0, 0, test.borderAlpha)
		if !slices.EqualFunc(colors, want, func(a, b float64) bool { return math.Abs(a-b) <= 5e-7*math.Abs(b) }) {
			t.Errorf("order %x, type %x: read %v, want %v", test.order, test.channelType, colors, want)
		}
		if writable := test.order != orderSRGBA && test.order != orderSBGRA; writable && !slices.Equal(written, pixel) {
			t.Errorf("order %x, type %x: wrote %x, want %x", test.order, test.channelType, written, pixel)
		}
	}
}

// The pitch makes the image count as too large for 32-bit offsets, though only its first row exists.
func TestHugeImage(t *testing.T) {
	image, out := row(orderR, unsigned16, bytesOf([]uint16{7, 8, 9}), 3), make([]uint32, 4)
	image.Height, image.RowPitch = 2, 1<<32
	kerneltest.Run(t, kerneltest.Launch{
		Source: `kernel void test(image2d_t image, global uint *out) {
			out[get_global_id(0)] = read_imageui(image, CLK_ADDRESS_CLAMP, (int2)(get_global_id(0), 0)).x;
		}`,
		Global: []int{4}, Args: []any{image, out},
	})
	if want := []uint32{7, 8, 9, 0}; !slices.Equal(out, want) {
		t.Errorf("got %v, want %v", out, want)
	}
}

func TestImageWritesSaturate(t *testing.T) {
	for _, test := range []struct {
		channelType uint32
		write       string
		want        any
	}{
		{unorm8, "write_imagef(image, 0, (float4)(-3, 7, NAN, 0.5f))", []uint8{0, 255, 0, 128}},
		{snorm16, "write_imageh(image, 0, (half4)(-3, INFINITY, NAN, -1))", []int16{-32768, 32767, 0, -32767}},
		{signed8, "write_imagei(image, 0, (int4)(-300, 300, -5, INT_MIN))", []int8{-128, 127, -5, -128}},
		{unsigned16, "write_imageui(image, 0, (uint4)(70000, UINT_MAX, 0, 9))", []uint16{65535, 65535, 0, 9}},
	} {
		want := bytesOf(test.want)
		got := make([]byte, len(want))
		kerneltest.Run(t, kerneltest.Launch{
			Source: "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void test(write_only image1d_t image) {" + test.write + ";}",
			Global: []int{1}, Args: []any{row(orderRGBA, test.channelType, got, 1)},
		})
		if !slices.Equal(got, want) {
			t.Errorf("%s wrote %x, want %x", test.write, got, want)
		}
	}
}

// taps returns the indices that a sampler reads along one axis, and their weights. It thinks of the
// image as tiled without end, where the library first folds the coordinate.
func taps(sampler abi.Sampler, s float64, size int) map[int]float64 {
	if sampler&abi.SamplerNormalized != 0 {
		s *= float64(size)
	}
	place := func(x float64) int {
		i := int(math.Floor(x))
		switch tiled := (i%(2*size) + 2*size) % (2 * size); sampler &^ (abi.SamplerNormalized | abi.FilterNearest | abi.FilterLinear) {
		case abi.AddressRepeat:
			return tiled % size
		case abi.AddressMirroredRepeat:
			return min(tiled, 2*size-1-tiled)
		case abi.AddressClampToEdge:
			return max(0, min(i, size-1))
		}
		return i
	}
	if sampler&abi.FilterLinear == 0 {
		return map[int]float64{place(s): 1}
	}
	second := s - 0.5 - math.Floor(s-0.5)
	weights := map[int]float64{place(s - 0.5): 1 - second}
	weights[place(s+0.5)] += second
	return weights
}

func TestSamplers(t *testing.T) {
	const items, width, rowPitch, slicePitch = 40, 5, 6, 20
	random := rand.New(rand.NewPCG(5, 6))
	pixels := make([]float32, 4*slicePitch)
	for i := range pixels {
		pixels[i] = random.Float32()
	}
	for _, shape := range []struct {
		image, read                 string
		axes, height, depth, layers int
	}{
		{"image1d_t", "read_imagef(image, sampler, at.x).x", 1, 1, 1, 1},
		{"image1d_array_t", "read_imagef(image, sampler, at.xz).x", 1, 1, 1, 4},
		{"image2d_t", "read_imagef(image, sampler, at.xy).x", 2, 3, 1, 1},
		{"image2d_array_depth_t", "read_imagef(image, sampler, at)", 2, 3, 1, 4},
		{"image3d_t", "read_imagef(image, sampler, at).x", 3, 3, 4, 1},
	} {
		image := row(orderR, fullFloat, bytesOf(pixels), len(pixels))
		if shape.layers > 1 && shape.axes == 2 {
			image.Order = orderDepth
		}
		image.Width, image.Height, image.Depth, image.Layers = width, uint32(shape.height), uint32(shape.depth), uint32(shape.layers)
		image.RowPitch, image.SlicePitch = 4*rowPitch, 4*slicePitch
		for _, mode := range []abi.Sampler{
			abi.AddressClamp, abi.AddressClampToEdge, abi.AddressClamp | abi.SamplerNormalized,
			abi.AddressRepeat | abi.SamplerNormalized, abi.AddressMirroredRepeat | abi.SamplerNormalized,
		} {
			at, out := make([]float32, 4*items), make([]float32, 2*items)
			for i := range at {
				if at[i] = random.Float32()*7 - 1.5; mode&abi.SamplerNormalized != 0 && i%4 < shape.axes {
					at[i] = at[i]/2 - 1
				}
			}
			samplers := []abi.Sampler{mode | abi.FilterNearest, mode | abi.FilterLinear}
			kerneltest.Run(t, kerneltest.Launch{
				Source: fmt.Sprintf(`float read(%s image, sampler_t sampler, float4 at) { return %s; }
				kernel void test(%[1]s image, sampler_t nearest, sampler_t linear, global float4 *at, global float2 *out) {
					int i = get_global_id(0);
					out[i] = (float2)(read(image, nearest, at[i]), read(image, linear, at[i]));
				}`, shape.image, shape.read),
				Options: "-cl-std=CL3.0", Global: []int{items}, Args: []any{image, samplers[0], samplers[1], at, out},
				EveryWidth: *everyWidth,
			})
			for n, got := range out {
				sampler, point := samplers[n%2], at[n/2*4:][:3]
				layer := max(0, min(shape.layers-1, int(math.RoundToEven(float64(point[2])))))
				along := []map[int]float64{nil, {0: 1}, {layer: 1}}
				for axis, size := range []int{width, shape.height, shape.depth}[:shape.axes] {
					along[axis] = taps(sampler, float64(point[axis]), size)
				}
				want := 0.0
				for x, a := range along[0] {
					for y, b := range along[1] {
						for z, c := range along[2] {
							if min(x, y, z) >= 0 && x < width && y < shape.height && z < shape.depth*shape.layers {
								want += a * b * c * float64(pixels[z*slicePitch+y*rowPitch+x])
							}
						}
					}
				}
				if math.Abs(float64(got)-want) > 1e-5 {
					t.Errorf("%s with sampler %#x at %v: got %v, want %v", shape.image, sampler, point, got, want)
				}
			}
		}
	}
}

func TestImageQueries(t *testing.T) {
	volume, array := row(orderRG, unorm16, make([]byte, 240), 60), row(orderDepth, fullFloat, make([]byte, 168), 42)
	volume.Width, volume.Height, volume.Depth = 5, 4, 3
	array.Width, array.Height, array.Layers = 7, 2, 3
	out := make([]int32, 16)
	kerneltest.Run(t, kerneltest.Launch{
		Source: `kernel void test(read_write image3d_t volume, write_only image2d_array_depth_t array, global int16 *out) {
			*out = (int16)(get_image_dim(volume), get_image_depth(volume), get_image_channel_order(volume) == CLK_RG,
				get_image_channel_data_type(volume) == CLK_UNORM_INT16, get_image_dim(array), get_image_width(array),
				get_image_height(array), get_image_array_size(array), (int4)0);
		}`,
		Options: "-cl-std=CL3.0", Global: []int{1}, Args: []any{volume, array, out},
	})
	if want := []int32{5, 4, 3, 0, 3, 1, 1, 7, 2, 7, 2, 3, 0, 0, 0, 0}; !slices.Equal(out, want) {
		t.Errorf("got %v, want %v", out, want)
	}
}
