package mathtest

// These tests are of the functions that use a GPU's estimates.

import (
	"math"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

// The limits are those of docs/accuracy.md.
func TestGPUEstimates(t *testing.T) {
	const relaxed = "-cl-fast-relaxed-math"
	ofX := func(f func(float64) float64) func(x, y float64) float64 {
		return func(x, _ float64) float64 { return f(x) }
	}
	for _, c := range []struct {
		call, options      string
		want               func(x, y float64) float64
		from, to           float64
		relative, absolute float64
	}{
		{"native_exp(x)", "", ofX(math.Exp), -87, 88, 0x1p-17, 0},
		{"exp(x)", relaxed, ofX(math.Exp), -1, 1, 0x1p-22, 0},
		{"native_exp2(x)", "", ofX(math.Exp2), -126, 127, 0x1p-22, 0},
		{"native_exp10(x)", "", ofX(func(x float64) float64 { return math.Pow(10, x) }), -37, 38, 0x1p-16, 0},
		{"native_log(x)", "", ofX(math.Log), 0x1p-20, 4, 0x1p-21, 0x1p-21},
		{"native_log2(x)", "", ofX(math.Log2), 0x1p-20, 1e30, 0x1p-21, 0x1p-21},
		{"native_log10(x)", "", ofX(math.Log10), 0x1p-20, 4, 0x1p-21, 0x1p-21},
		{"native_sin(x)", "", ofX(math.Sin), -math.Pi, math.Pi, 0, 0x1p-20},
		{"native_cos(x)", "", ofX(math.Cos), -math.Pi, math.Pi, 0, 0x1p-20},
		{"native_tan(x)", "", ofX(math.Tan), -1, 1, 0, 0x1p-18},
		{"sin(x)", relaxed, ofX(math.Sin), -math.Pi, math.Pi, 0, 0x1p-20},
		{"native_powr(x, y)", "", math.Pow, 0.25, 8, 0x1p-17, 0},
		{"native_divide(x, y)", "", func(x, y float64) float64 { return x / y }, -1e9, 1e9, 0x1p-22, 0},
		{"native_sqrt(x)", "", ofX(math.Sqrt), 0, 1e9, 0x1p-22, 0},
	} {
		t.Run(c.call, func(t *testing.T) {
			random, x, y := seeded(), make([]float64, *samples), make([]float64, *samples)
			for i := range x {
				x[i], y[i] = float.round(c.from+(c.to-c.from)*random.Float64()), float.round(c.from+(c.to-c.from)*random.Float64())
			}
			l, got := launchOf(float, c.call, c.options, x, y)
			l.GPUOnly = true
			kerneltest.Each(t, l, func(t *testing.T) {
				for i := range got {
					if want := c.want(x[i], y[i]); !(math.Abs(got[i]-want) <= c.absolute+c.relative*math.Abs(want)) {
						t.Fatalf("x=%g y=%g: got %g, want %g", x[i], y[i], got[i], want)
					}
				}
			})
		})
	}
}
