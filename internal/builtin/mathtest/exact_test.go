// The functions that have one right result, and the results that programs expect to be exact
// although the specification does not promise it.

package mathtest

import (
	"math"
	"testing"
)

func expect(t *testing.T, f format, expression string, x, y []float64, want func(x, y float64) float64) {
	t.Helper()
	wrong := 0
	for i, got := range evaluate(t, f, expression, "", x, y) {
		if want := want(x[i], y[i]); !same(got, want) {
			t.Errorf("%s %s at x=%g y=%g: got %g, want %g", f.name, expression, x[i], y[i], got, want)
			if wrong++; wrong == 5 {
				return
			}
		}
	}
}

func ofX(f func(float64) float64) func(x, y float64) float64 {
	return func(x, _ float64) float64 { return f(x) }
}

func frexpFraction(x float64) float64 { m, _ := math.Frexp(x); return m }
func frexpExponent(x float64) float64 { _, e := math.Frexp(x); return float64(e) }

func modfFraction(x float64) float64 {
	if math.IsInf(x, 0) {
		return math.Copysign(0, x)
	}
	return math.Copysign(x-math.Trunc(x), x)
}

func (f format) fract(x float64) float64 {
	if x == 0 || math.IsInf(x, 0) {
		return math.Copysign(0, x)
	}
	return min(f.round(x-math.Floor(x)), f.next(1, 0))
}

func remquoQuotient(x, y float64) float64 {
	a, b := math.Abs(x), math.Abs(y)
	if math.IsNaN(math.Remainder(a, b)) {
		return 0
	}
	a = math.Mod(a, 128*b)
	q := int(math.Round(a/b-math.Remainder(a, b)/b)) % 128
	if math.Signbit(x) != math.Signbit(y) {
		q = -q
	}
	return float64(q)
}

// byMagnitude is maxmag for a sign of 1 and minmag for -1, with zeros made positive.
func byMagnitude(sign float64) func(x, y float64) float64 {
	return func(x, y float64) float64 {
		a, b := sign*math.Abs(x), sign*math.Abs(y)
		if a > b || math.IsNaN(y) || a == b && sign*x > sign*y {
			return x + 0
		}
		return y + 0
	}
}

func gammaSign(x float64) float64 {
	switch {
	case x <= 0 && x == math.Floor(x):
		return 0
	case x < 0 && math.Mod(math.Floor(x), 2) != 0:
		return -1
	}
	return 1
}

func fdim(x, y float64) float64 {
	if x <= y {
		return 0
	}
	return x - y
}

func TestExactFunctions(t *testing.T) {
	for _, f := range formats {
		for _, c := range []struct {
			expression string
			arguments  sampler
			want       func(x, y float64) float64
		}{
			{"fdim(x, y)", binary, func(x, y float64) float64 { return f.round(fdim(x, y)) }},
			{"fmod(x, y)", binary, math.Mod},
			{"fract(x, &t)", unary, ofX(f.fract)},
			{"fract(x, &t), t", unary, ofX(math.Floor)},
			{"frexp(x, &i)", unary, ofX(frexpFraction)},
			{"frexp(x, &i), i", unary, ofX(frexpExponent)},
			{"ilogb(x)", unary, func(x, _ float64) float64 { return float64(math.Ilogb(x)) }},
			{"ldexp(x, n)", withInt, func(x, n float64) float64 { return f.round(math.Ldexp(x, int(n))) }},
			{"lgamma_r(x, &i), i", unary, ofX(gammaSign)},
			{"logb(x)", unary, ofX(math.Logb)},
			{"maxmag(x, y) + 0", binary, byMagnitude(1)},
			{"minmag(x, y) + 0", binary, byMagnitude(-1)},
			{"modf(x, &t)", unary, ofX(modfFraction)},
			{"modf(x, &t), t", unary, ofX(math.Trunc)},
			{"nextafter(x, y)", binary, f.next},
			{"remainder(x, y)", binary, math.Remainder},
			{"remquo(x, y, &i)", binary, math.Remainder},
			{"remquo(x, y, &i), i", binary, remquoQuotient},
			{"round(x)", unary, ofX(math.Round)},
		} {
			t.Run(testName(c.expression, f), func(t *testing.T) {
				t.Parallel()
				x, y := c.arguments(f, seeded(), *samples)
				expect(t, f, c.expression, x, y, c.want)
			})
		}
	}
}

func TestNanIsQuietWhateverTheCode(t *testing.T) {
	codes := []float64{0, 1, -1, 1 << 9, 1 << 22}
	for f, expression := range map[format]string{
		half:   "(as_ushort(nan((ushort)n)) & 0x7e00) == 0x7e00",
		float:  "(as_uint(nan((uint)n)) & 0x7fc00000) == 0x7fc00000",
		double: "(as_ulong(nan((ulong)n)) >> 51 & 0xfff) == 0xfff",
	} {
		expect(t, f, expression, codes, codes, func(_, _ float64) float64 { return 1 })
	}
}

// Programs truncate these to integers, or compare them with ==.
func TestWholeResultsAreExact(t *testing.T) {
	for _, f := range []format{float, double} {
		whole := math.Ldexp(1, f.bits)
		var bases, exponents, counts []float64
		for base := 2.0; base < 100; base++ {
			for n := 1.0; math.Pow(base, n) < whole; n++ {
				bases, exponents = append(bases, base), append(exponents, n)
			}
		}
		for n := 1.0; n <= 10; n++ {
			counts = append(counts, n)
		}
		first, second := ofX(math.Abs), func(_, y float64) float64 { return y }
		expect(t, f, "pow(x, y)", bases, exponents, math.Pow)
		expect(t, f, "pown(x, n)", bases, exponents, math.Pow)
		expect(t, f, "cbrt(x * x * x)", bases, bases, first)
		expect(t, f, "hypot(3 * x, 4 * x) / 5", bases, bases, first)
		expect(t, f, "log2(exp2(y))", bases, exponents, second)
		expect(t, f, "exp10(x)", counts, counts, func(x, _ float64) float64 { return math.Pow10(int(x)) })
		expect(t, f, "log10(exp10(x))", counts, counts, first)
		expect(t, f, "tgamma(x + 1) / tgamma(x)", counts, counts, first)
		expect(t, f, "4 * atan(x)", counts[:1], counts, func(_, _ float64) float64 { return f.round(math.Pi) })
		expect(t, f, "sin(x)", []float64{f.round(math.Pi / 2)}, counts, func(_, _ float64) float64 { return 1 })
	}
}

// A sine above 1 would make NaN of asin(s) and sqrt(1 - s*s). These are all the floats near
// enough to pi/2 for rounding to take it there.
func TestFloatSineStaysWithinOne(t *testing.T) {
	var x []float64
	for a := float.round(math.Pi/2 - 0.001); a < math.Pi/2+0.001; a = float.next(a, 2) {
		x = append(x, a)
	}
	expect(t, float, "sin(x) <= 1", x, x, func(_, _ float64) float64 { return 1 })
}

func TestQuickSinesOfHugeAnglesAreBounded(t *testing.T) {
	x := withNegatives(1e6, 1e7, 1e8, 1e10, 1e20, 1e30, 3e38)
	for i := range x {
		x[i] = float.round(x[i])
	}
	for _, name := range []string{"native_sin", "native_cos", "half_sin", "half_cos"} {
		expect(t, float, "fabs("+name+"(x)) <= 1", x, x, func(_, _ float64) float64 { return 1 })
	}
}
