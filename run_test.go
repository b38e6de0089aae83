package trefoil

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/device/cuda/cudatest"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
)

// aligned returns floats that count up from an address which suits any type.
func aligned(n int) []float32 {
	s := unsafe.Slice((*float32)(unsafe.Pointer(&hostmem.Aligned(make([]byte, 4*n+128), 128)[0])), n)
	for i := range s {
		s[i] = float32(i)
	}
	return s
}

func TestSlicesAreUsedInPlace(t *testing.T) {
	eachCPU(t, func(t *testing.T, d *Device) {
		p, x := build(t, d, "kernel void k(global float4 *x, global ulong *at) { *at = (ulong)x; }"), aligned(16)
		var at uint64
		ok(t, p.Run(t.Context(), "k", Range(1), x[4:8], &at))
		equal(t, at, hostmem.Address(bytesOf(x[4:])))
		ok(t, p.Run(t.Context(), "k", Range(1), x[1:5], &at))
		equal(t, at%16, uint64(0))
	})
}

func TestEveryAlignment(t *testing.T) {
	eachDevice(t, func(t *testing.T, d *Device) {
		p := build(t, d, `kernel void vectors(global float8 *x) { x[get_global_id(0)] *= 2; }
			kernel void scalars(global float *x) { x[get_global_id(0)] *= 2; }`)
		const n = 8 * 37
		for shift := range 9 {
			x, want := aligned(n+16), aligned(n+16)
			ok(t, p.Run(t.Context(), "vectors", Range(n/8), x[shift:shift+n]))
			ok(t, p.Run(t.Context(), "scalars", Range(n), x[shift:shift+n]))
			for i := range n {
				want[shift+i] *= 4
			}
			equal(t, x, want)
		}
	})
}

func TestOverlappingSlices(t *testing.T) {
	eachDevice(t, func(t *testing.T, d *Device) {
		p := build(t, d, `kernel void k(global float *a, global float4 *b, global const float *c) {
			a[1] = 100; b->y = b->x + 1; a[0] = c[1];
		}
		kernel void two(global float4 *a, global float4 *b) {}`)
		for shift := range 4 {
			x := aligned(12)[shift:]
			want := slices.Clone(x)
			want[0], want[1], want[2] = 101, 100, 101
			ok(t, p.Run(t.Context(), "k", Range(1), x[:2], x[1:5], x[1:7]))
			equal(t, x, want)
		}
		x := aligned(8)
		fails(t, p.Run(t.Context(), "two", Range(1), x[:4], x[1:5]), "no one copy has both aligned")
	})
}

func TestBuffers(t *testing.T) {
	eachDevice(t, func(t *testing.T, d *Device) {
		p := build(t, d, saxpy)
		y, got := must(NewBuffer[float32](d, 4)), make([]float32, 4)
		ok(t, y.CopyFrom([]float32{10, 20}, 1))
		for range 2 {
			ok(t, p.Run(t.Context(), "saxpy", Launch{Global: []int{3}, Offset: []int{1}}, 2, []float32{1, 2, 3, 4}, y))
		}
		ok(t, y.CopyTo(got, 0))
		equal(t, got, []float32{0, 18, 32, 16})
		ok(t, y.CopyTo(nil, y.Len()))
		fails(t, y.CopyTo(got, 1), "4 elements at offset 1 do not fit in a buffer of 4")
		fails(t, y.CopyFrom(nil, -1), "do not fit")
		for _, n := range []int{-1, 1 << 60} {
			_, err := NewBuffer[[4]float64](d, n)
			fails(t, err, "the device allows")
		}
	})
}

func TestRecycledBuffersAreZero(t *testing.T) {
	d, data := openOn(t, fastest()), aligned(1<<17)
	used := must(NewBuffer[float32](d, len(data)))
	ok(t, errors.Join(used.CopyFrom(data, 0), used.Close()))
	ok(t, must(NewBuffer[float32](d, len(data))).CopyTo(data, 0))
	equal(t, slices.Max(data), float32(0))
}

func TestConcurrentRuns(t *testing.T) {
	eachDevice(t, func(t *testing.T, d *Device) {
		p := build(t, d, `kernel void k(int id, global int *out, local int *shared) {
			shared[get_local_id(0)] = id;
			barrier(CLK_LOCAL_MEM_FENCE);
			out[get_global_id(0)] = shared[7 - get_local_id(0)];
			if (get_global_id(0) == 0) printf("%d.", id % 10);
		}`)
		var all sync.WaitGroup
		for id := range 8 {
			all.Go(func() {
				for round := range 5 {
					var text strings.Builder
					ctx, out := []context.Context{t.Context(), context.Background()}[round%2], make([]int32, 64)
					err := p.Run(ctx, "k", Launch{Global: []int{64}, Local: []int{8}, Output: &text}, id+10*round, out, Local(8))
					if want := int32(id + 10*round); err != nil || slices.Min(out) != want || slices.Max(out) != want || text.String() != string(rune('0'+id))+"." {
						t.Errorf("%d: %v, %q, %v", want, out, &text, err)
					}
				}
			})
		}
		all.Wait()
	})
}

func TestOutputThatFails(t *testing.T) {
	r, w := io.Pipe()
	r.CloseWithError(os.ErrPermission)
	p := build(t, openOn(t, fastest()), `kernel void k(void) { printf("lost"); }`)
	if err := p.Run(t.Context(), "k", Launch{Global: []int{1}, Output: w}); !errors.Is(err, os.ErrPermission) {
		t.Error(err)
	}
}

const wild = "kernel void wild(global int *p)\n{\n    printf(\"before\");\n    p[1] = 1;\n}"

func TestFault(t *testing.T) {
	eachCPU(t, func(t *testing.T, d *Device) {
		p := must(d.BuildFiles([]File{{"wild.cl", []byte(wild)}}, nil))
		for _, ctx := range []context.Context{t.Context(), context.Background()} {
			var text strings.Builder
			err := p.Run(ctx, "wild", Launch{Global: []int{1}, Output: &text}, nil)
			fails(t, err, "invalid memory access at address 0x4")
			if f, _ := errors.AsType[*Fault](err); f == nil || f.Kernel != "wild" || f.Pos.File != "wild.cl" || f.Pos.Line != 4 || text.String() != "before" {
				t.Errorf("got %#v after %q", err, &text)
			}
			ok(t, p.Run(ctx, "wild", Launch{Global: []int{1}, Output: io.Discard}, make([]int32, 2)))
		}
	})
}

func TestFaultOnGPU(t *testing.T) {
	for _, source := range []string{wild, strings.Replace(wild, "printf", "//", 1)} {
		err := build(t, openOn(t, fastest(), cudatest.New(1).Cards()...), source).Run(t.Context(), "wild", Range(1), nil)
		if f, _ := errors.AsType[*Fault](err); f == nil || f.Kernel != "wild" || f.Pos != (Position{}) {
			t.Errorf("got %#v", err)
		}
	}
}

func BenchmarkRun(b *testing.B) {
	p, x, y := build(b, openOn(b, fastest()), saxpy), make([]float32, 16), make([]float32, 16)
	for name, ctx := range map[string]context.Context{"background": context.Background(), "cancellable": b.Context()} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := p.Run(ctx, "saxpy", Range(16), 2, x, y); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
