// The three floating-point types, modelled in float64, and the arguments that they are tried on.

package mathtest

import (
	"math"
	"math/rand/v2"

	"github.com/trefoil-cl/trefoil/internal/bigmath"
)

type format struct {
	name   string
	bits   int // of the significand
	maxExp int // finite numbers are below 2^maxExp
}

var (
	half    = format{"half", 11, 16}
	float   = format{"float", 24, 128}
	double  = format{"double", 53, 1024}
	formats = []format{half, float, double}
)

var inf, nan = math.Inf(1), math.NaN()

// lastPlace is the exponent of the spacing of the numbers in [2^(e-1), 2^e).
func (f format) lastPlace(e int) int { return min(max(e, 3-f.maxExp), f.maxExp) - f.bits }

func (f format) round(x float64) float64 {
	_, e := math.Frexp(x)
	place := f.lastPlace(e)
	x = math.Ldexp(math.RoundToEven(math.Ldexp(x, -place)), place)
	if math.Abs(x) >= math.Ldexp(1, f.maxExp) {
		return math.Copysign(inf, x)
	}
	return x
}

// next is nextafter.
func (f format) next(x, toward float64) float64 {
	near := math.Nextafter(x, toward)
	switch {
	case x == toward:
		return toward
	case f == double || math.IsNaN(near):
		return near
	case math.IsInf(x, 0):
		return math.Copysign(math.Ldexp(1-math.Ldexp(1, -f.bits), f.maxExp), x)
	}
	_, e := math.Frexp(near)
	step := math.Copysign(math.Ldexp(1, f.lastPlace(e)), near-x)
	return math.Copysign(f.round(x+step), near)
}

// ulps is the error of got as the specification measures it. An infinity stands for the first
// number past the largest, or for any beyond.
func (f format) ulps(got float64, want bigmath.Real) float64 {
	var value bigmath.Real
	if math.IsInf(got, 0) {
		value = bigmath.New(math.Copysign(1, got)).Scale(f.maxExp)
		if want.Sign() == value.Sign() && value.Abs().Less(want.Abs()) {
			return 0
		}
	} else {
		value = bigmath.New(got)
	}
	e := want.Exponent()
	if want.Sign() == 0 {
		e = math.MinInt32
	} else if !bigmath.Int(1).Scale(e - 1).Less(want.Abs()) {
		e-- // a power of two has the spacing below it
	}
	return value.Sub(want).Abs().Scale(-f.lastPlace(e)).Float64()
}

// landmarks are the arguments of the specification's edge cases, with both signs.
func (f format) landmarks() []float64 {
	leastNormal := math.Ldexp(1, 2-f.maxExp)
	whole := math.Ldexp(1, f.bits)
	return withNegatives(0, inf, nan, 0.5, 1, 1.5, 2, 2.5, 3, 4, f.next(1, 0), f.next(1, 2),
		f.next(0, 1), leastNormal, f.next(inf, 0), whole-1, whole)
}

// thresholds are where functions overflow, underflow or change method, with their neighbours.
func (f format) thresholds() []float64 {
	top, bottom := float64(f.maxExp), float64(f.maxExp+f.bits-2)
	var list []float64
	for _, x := range []float64{
		top, top * math.Ln2, (top + 1) * math.Ln2, top * math.Ln2 / math.Ln10,
		bottom, bottom * math.Ln2, bottom * math.Ln2 / math.Ln10, math.Ldexp(1, 2-f.maxExp),
		0.25, 0.5, 0.75, 4.5, math.Sqrt2, math.Pi / 4, math.Pi / 2, math.Pi,
		0x1p-60, 0x1p17, 0x1p40, 0x1p60, 35.04, 171.62, 41.5, 177.5,
		6381956970095103 * 0x1p797, // the double nearest to a multiple of pi/2
	} {
		x = f.round(x)
		list = append(list, f.next(x, 0), x, f.next(x, inf))
	}
	return withNegatives(list...)
}

func withNegatives(list ...float64) []float64 {
	for _, x := range list {
		list = append(list, -x)
	}
	return list
}

// random mixes the whole range with the parts of it where functions are hard.
func (f format) random(r *rand.Rand) float64 {
	x := 2*r.Float64() - 1
	switch r.IntN(8) {
	case 0:
		x = math.Ldexp(x, r.IntN(2*f.maxExp+f.bits)-f.maxExp-f.bits+2)
	case 1:
		x = math.Ldexp(x, r.IntN(2*f.bits)-f.bits)
	case 2:
		x *= float64(f.maxExp)
	case 3:
		x *= 30
	case 4:
		x *= 4
	case 5:
		x = math.Copysign(1, r.NormFloat64()) + math.Ldexp(x, -r.IntN(f.bits))
	case 6:
		x = math.Round(math.Ldexp(x, r.IntN(f.bits))) * math.Pi / 2
	}
	return f.round(x)
}

// A sampler returns arguments x and y: the edge cases, and about n more.
type sampler func(f format, r *rand.Rand, n int) (x, y []float64)

func unary(f format, r *rand.Rand, n int) (x, y []float64) {
	x = append(f.landmarks(), f.thresholds()...)
	if f == half && n >= 1<<16 {
		for h := f.next(-inf, 0); h < inf; h = f.next(h, inf) {
			x = append(x, h)
		}
		n = 0
	}
	for range n {
		x = append(x, f.random(r))
	}
	return x, make([]float64, len(x))
}

// pairs crosses the landmarks with ys, and adds random pairs whose second member depends on the first.
func pairs(f format, r *rand.Rand, n int, ys []float64, second func(x float64) float64) (x, y []float64) {
	for _, a := range f.landmarks() {
		for _, b := range ys {
			x, y = append(x, a), append(y, b)
		}
	}
	for range n {
		a := f.random(r)
		x, y = append(x, a), append(y, second(a))
	}
	return x, y
}

// spreadExponent is a y for which |x|^y is anywhere in the range of f, or just outside.
func spreadExponent(f format, r *rand.Rand, x float64) float64 {
	return (2.4*r.Float64() - 1.2) * float64(f.maxExp) / math.Log2(math.Abs(x))
}

func binary(f format, r *rand.Rand, n int) (x, y []float64) {
	return pairs(f, r, n, f.landmarks(), func(x float64) float64 {
		return f.round([]float64{f.random(r), f.random(r), x * f.random(r), x / float64(r.IntN(9))}[r.IntN(4)])
	})
}

func powers(f format, r *rand.Rand, n int) (x, y []float64) {
	return pairs(f, r, n, f.landmarks(), func(x float64) float64 {
		spread := spreadExponent(f, r, x)
		return f.round([]float64{f.random(r), spread, spread, math.Round(spread)}[r.IntN(4)])
	})
}

func withInt(f format, r *rand.Rand, n int) (x, y []float64) {
	top := float64(f.maxExp)
	ints := append(withNegatives(1, 2, 3, top, 2*top, 2*top+float64(f.bits)-4, math.MaxInt32), 0, math.MinInt32)
	return pairs(f, r, n, ints, func(x float64) float64 {
		y := []float64{r.NormFloat64() * 8, r.NormFloat64() * top, spreadExponent(f, r, x)}[r.IntN(3)]
		if !(math.Abs(y) < math.MaxInt32) {
			return float64(r.Int32())
		}
		return float64(int32(y))
	})
}
