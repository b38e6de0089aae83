package x86_test

// Division goes by reciprocals, which would first go wrong next to an exact multiple.

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

func testQuotients[T int32 | uint32 | int64 | uint64](t *testing.T, name string, bits int) {
	const group, count = 64, 64 * 1024
	rng := rand.New(rand.NewPCG(1, uint64(bits)))
	ofAnySize := func() T { return T(rng.Uint64()) >> rng.IntN(bits) }
	x, y := make([]T, count), make([]T, count)
	for i := range x {
		if i%group == 0 {
			for y[i] = 0; y[i] == 0; {
				y[i] = ofAnySize()
			}
		}
		y[i] = y[i-i%group]
		if x[i] = ofAnySize(); i%2 == 0 {
			x[i] = T(rng.Uint64())
		}
		x[i] += T(i%3) - 1 - x[i]%y[i]
	}
	var want []T
	for i := range x {
		want = append(want, x[i]/y[i], x[i]%y[i], x[i]/y[i], x[i]%y[i])
	}
	got := make([]T, len(want))
	kerneltest.Each(t, kerneltest.Launch{
		Source: `kernel void k(global T *out, global const T *x, global const T *y) {
			int i = get_global_id(0);
			T own = y[i], shared = y[get_group_id(0) * 64];
			vstore4((T4)(x[i] / own, x[i] % own, x[i] / shared, x[i] % shared), i, out);
		}`,
		Options: fmt.Sprintf("-DT=%s -DT4=%[1]s4", name), Global: []int{count}, Local: []int{group}, Args: []any{got, x, y},
	}, func(t *testing.T) {
		for i := range want {
			if got[i] != want[i] {
				t.Fatalf("result %d of %d and %d is %d, want %d", i%4, x[i/4], y[i/4], got[i], want[i])
			}
		}
	})
}

func TestQuotientsNearMultiples(t *testing.T) {
	t.Run("int", func(t *testing.T) { testQuotients[int32](t, "int", 32) })
	t.Run("uint", func(t *testing.T) { testQuotients[uint32](t, "uint", 32) })
	t.Run("long", func(t *testing.T) { testQuotients[int64](t, "long", 64) })
	t.Run("ulong", func(t *testing.T) { testQuotients[uint64](t, "ulong", 64) })
}

func TestEstimates(t *testing.T) {
	const relaxed, count = "-cl-fast-relaxed-math", 1 << 14
	quotient := func(x, y float64) float64 { return x / y }
	root := func(x, _ float64) float64 { return math.Sqrt(x) }
	for _, test := range []struct {
		expression, options string
		want                func(x, y float64) float64
		ulps                float64
	}{
		{"native_divide(x, y)", "", quotient, 2},
		{"native_recip(y)", "", func(_, y float64) float64 { return 1 / y }, 1},
		{"native_rsqrt(x)", "", func(x, _ float64) float64 { return 1 / math.Sqrt(x) }, 2},
		{"native_sqrt(x)", "", root, 1},
		{"x / y", relaxed, quotient, 2},
		{"sqrt(fabs(x))", relaxed, func(x, _ float64) float64 { return math.Sqrt(math.Abs(x)) }, 1},
		{"x / sqrt(fabs(y))", relaxed, func(x, y float64) float64 { return x / math.Sqrt(math.Abs(y)) }, 4},
		{"sqrt(x)", "-cl-unsafe-math-optimizations", root, 1},
		{"x / y", relaxed + " -cl-fp32-correctly-rounded-divide-sqrt", quotient, 0.5},
	} {
		t.Run(test.expression+test.options, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(2, 3))
			x, y, got := make([]float32, count), make([]float32, count), make([]float32, count)
			for i := range x {
				x[i], y[i] = float32(math.Ldexp(rng.NormFloat64(), rng.IntN(90)-45)), float32(math.Ldexp(rng.NormFloat64(), rng.IntN(90)-45))
			}
			special := []float32{0, float32(math.Copysign(0, -1)), float32(math.Inf(1)), float32(math.Inf(-1)), float32(math.NaN()), 4, -4}
			for i := 0; test.options == "" && i < len(special)*len(special); i++ {
				x[i], y[i] = special[i/len(special)], special[i%len(special)]
			}
			if test.expression == "native_recip(y)" {
				y[count-1], y[count-2] = 1e-42, -1e-42
			}
			kerneltest.Each(t, kerneltest.Launch{
				Source: `kernel void k(global float *out, global const float *xs, global const float *ys) {
					float x = xs[get_global_id(0)], y = ys[get_global_id(0)];
					out[get_global_id(0)] = ` + test.expression + `;
				}`,
				Options: test.options, Global: []int{count}, Args: []any{got, x, y},
			}, func(t *testing.T) {
				for i := range got {
					have, want := float64(got[i]), test.want(float64(x[i]), float64(y[i]))
					if math.Abs(want) > math.MaxFloat32 {
						want = math.Inf(int(math.Copysign(1, want)))
					}
					_, exponent := math.Frexp(want)
					near := want != 0 && math.Abs(have-want) <= math.Ldexp(test.ulps, exponent-24)
					if !near && math.Float64bits(have) != math.Float64bits(want) && (!math.IsNaN(have) || !math.IsNaN(want)) {
						t.Fatalf("x=%g y=%g: got %g, want %g", x[i], y[i], have, want)
					}
				}
			})
		})
	}
}

func TestRelaxedQuotientsOfZeroAndInfinity(t *testing.T) {
	inf := float32(math.Inf(1))
	x, y := []float32{1, 1, -3, inf, 3e38, 0, 6}, []float32{inf, 0, 0, 2, 0.25, inf, 3}
	got, want := make([]float32, len(x)), []float32{0, inf, -inf, inf, inf, 0, 2}
	kerneltest.Each(t, kerneltest.Launch{
		Source:  "kernel void k(global float *out, global float *x, global float *y) { int i = get_global_id(0); out[i] = x[i] / y[i]; }",
		Options: "-cl-fast-relaxed-math", Global: []int{len(x)}, Args: []any{got, x, y}, CPUOnly: true,
	}, func(t *testing.T) {
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
