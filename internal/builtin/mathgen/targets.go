// What is generated: each constant's value, and the function that each polynomial stands for.

package main

import (
	"math/big"

	"github.com/trefoil-cl/trefoil/internal/bigmath"
)

type number = bigmath.Real

var (
	num = bigmath.New
	one = num(1)
)

// A constant is written as a sum of parts, each rounded to the type.
type constant struct {
	name  string
	value number
	parts int
	mode  big.RoundingMode
}

// log2Cubic is the coefficient of s^3 in log2((1+s)/(1-s)).
func log2Cubic() number { return num(2).Div(num(3).Mul(bigmath.Ln2())) }

func constants() []constant {
	const nearest = big.ToNearestEven
	pi, ln2, ln10 := bigmath.Pi(), bigmath.Ln2(), bigmath.Log(num(10))
	cbrt2 := bigmath.Exp(ln2.Div(num(3)))
	return []constant{
		{"PI", pi, 1, nearest},
		{"PI", pi, 3, big.ToZero}, // positive parts keep the sign of a zero from which they are taken
		{"INV_PI", one.Div(pi), 1, nearest},
		{"LN2", ln2, 2, nearest},
		{"LOG2_E", one.Div(ln2), 2, nearest},
		{"LOG2_10", ln10.Div(ln2), 1, nearest},
		{"LOG10_2", ln2.Div(ln10), 2, nearest},
		{"LOG10_E", one.Div(ln10), 2, nearest},
		{"LOG2_CUBIC", log2Cubic(), 1, nearest},
		{"SQRT_HALF", bigmath.Sqrt(num(0.5)), 1, nearest},
		{"CBRT2_ODD", cbrt2.Sub(one.Div(cbrt2)).Scale(-1), 1, nearest},
		{"CBRT2_EVEN", cbrt2.Add(one.Div(cbrt2)).Scale(-1).Sub(one), 1, nearest},
		{"STIRLING_OFFSET", bigmath.Log(pi.Scale(1)).Sub(one).Scale(-1), 1, nearest},
	}
}

// A target gives what a polynomial should be at x, and the weight that turns its error there into
// the relative error of the function that it is part of.
type target func(x number) (y, weight number)

// A form is a polynomial's number of terms and the end of its interval, for one type.
type form struct {
	terms int
	to    float64
}

type polynomial struct {
	name, doc string
	target    target
	from      float64
	forms     [len(formats)]form
}

func both(to float64, floatTerms, doubleTerms int) [2]form {
	return [2]form{{floatTerms, to}, {doubleTerms, to}}
}

// within is the target for the p in value = lead + factor*p.
func within(value, lead, factor number) (y, weight number) {
	return value.Sub(lead).Div(factor), factor.Div(value)
}

// afterOne is the target for f(x) = 1 + x p(x).
func afterOne(f func(number) number) target {
	return func(x number) (y, weight number) { return within(f(x), one, x) }
}

// even is the target for f(r) = 1 + r^2 p(r^2).
func even(f func(number) number) target {
	return afterOne(func(x number) number { return f(bigmath.Sqrt(x)) })
}

// odd is the target for f(r) = slope r + r^3 p(r^2).
func odd(f func(number) number, slope number) target {
	return func(x number) (y, weight number) {
		r := bigmath.Sqrt(x)
		return within(f(r), slope.Mul(r), r.Mul(x))
	}
}

// oddWhole is the target for f(r) = r p(r^2).
func oddWhole(f func(number) number) target {
	return func(x number) (y, weight number) {
		r := bigmath.Sqrt(x)
		return within(f(r), num(0), r)
	}
}

func exponential(base float64) func(number) number {
	logBase := bigmath.Log(num(base))
	return func(x number) number { return bigmath.Exp(x.Mul(logBase)) }
}

func sinh(x number) number      { return bigmath.Exp(x).Sub(bigmath.Exp(x.Neg())).Scale(-1) }
func cosh(x number) number      { return bigmath.Exp(x).Add(bigmath.Exp(x.Neg())).Scale(-1) }
func logRatio(s number) number  { return bigmath.Log(one.Add(s).Div(one.Sub(s))) }
func log2Ratio(s number) number { return logRatio(s).Div(bigmath.Ln2()) }

// lowSine is a sixth of a float's last place under the sine at pi/2, so that rounding errors never
// lift the polynomial above 1.
func lowSine(x number) number { return bigmath.Sin(x).Mul(one.Sub(x.Mul(x).Scale(-28))) }

func expm1Target(x number) (y, weight number) { return within(bigmath.Expm1(x), x, x.Mul(x)) }

func log2RestTarget(x number) (y, weight number) {
	y, weight = odd(log2Ratio, num(2).Div(bigmath.Ln2()))(x)
	return y.Sub(log2Cubic().Rounded(53, big.ToNearestEven)), weight
}

func cbrtTarget(x number) (y, weight number) {
	return within(bigmath.Exp(bigmath.Log(x).Div(num(3))), num(0), one)
}

// erfTailTarget weighs the error by its effect on erf, but never so lightly that the fit runs wild.
func erfTailTarget(x number) (y, weight number) {
	erfc := bigmath.Erfc(x)
	return bigmath.Log(erfc).Div(bigmath.Ln2()), erfc.Add(num(1e-6))
}

func erfcTarget(x number) (y, weight number) {
	w := x.Add(num(0.5))
	a := num(3).Mul(w).Div(one.Sub(w))
	return within(bigmath.Erfc(a).Mul(bigmath.Exp(a.Mul(a))).Mul(a.Scale(1).Add(one)), one, w)
}

func reciprocalGamma(x number) number { return bigmath.Exp(bigmath.Lgamma(x.Add(one)).Neg()) }

func lgammaTarget(x number) (y, weight number) {
	return within(bigmath.Lgamma(x.Add(num(2))), num(0), x)
}

func stirlingTarget(x number) (y, weight number) {
	a := one.Div(bigmath.Sqrt(x))
	lead := a.Sub(num(0.5)).Mul(bigmath.Log(a)).Sub(a).Add(bigmath.Log(bigmath.Pi().Scale(1)).Scale(-1))
	return within(bigmath.Lgamma(a), lead, one.Div(a))
}

// The ends of the intervals that arguments are reduced to, with room for the reduction's error.
const (
	halfLn2         = 0.3467
	halfLog2        = 0.1506
	ratioSquared    = 0.02944 // of (m-1)/(m+1), for m within a factor of sqrt 2 of 1
	eighthTurn      = 0.7915
	quarterTurn     = 1.583
	stirlingSquared = 1 / (4.5 * 4.5)
)

func polynomials() []polynomial {
	return []polynomial{
		{"exp_poly", "e^x = 1 + x p(x)", afterOne(bigmath.Exp), -halfLn2, both(halfLn2, 5, 11)},
		{"exp2_poly", "2^x = 1 + x p(x)", afterOne(exponential(2)), -0.5, both(0.5, 5, 11)},
		{"exp10_poly", "10^x = 1 + x p(x)", afterOne(exponential(10)), -halfLog2, both(halfLog2, 6, 11)},
		{"expm1_poly", "e^x - 1 = x + x^2 p(x)", expm1Target, -halfLn2, both(halfLn2, 5, 10)},
		{"sinh_poly", "sinh r = r + r^3 p(r^2)", odd(sinh, one), 0, both(halfLn2*halfLn2, 2, 5)},
		{"cosh_poly", "cosh r = 1 + r^2 p(r^2)", even(cosh), 0, both(halfLn2*halfLn2, 3, 5)},

		{"log_poly", "log((1+s)/(1-s)) = 2s + s^3 p(s^2)", odd(logRatio, num(2)), 0, both(0.04, 3, 7)},
		{"native_log2_poly", "log2((1+s)/(1-s)) = s p(s^2)", oddWhole(log2Ratio), 0, both(ratioSquared, 3, 0)},
		{"pow_log2_poly", "log2((1+s)/(1-s)) = 2s/log 2 + s^3 p(s^2)",
			odd(log2Ratio, num(2).Div(bigmath.Ln2())), 0, both(ratioSquared, 3, 0)},
		{"pow_log2_poly", "log2((1+s)/(1-s)) = 2s/log 2 + s^3 (LOG2_CUBIC + p(s^2))",
			log2RestTarget, 0, both(ratioSquared, 0, 8)},
		{"pow_exp2_poly", "2^x = 1 + x p(x)", afterOne(exponential(2)), -0.5, both(0.5, 6, 11)},
		{"cbrt_poly", "cbrt x = p(x)", cbrtTarget, 0.707, both(1.415, 5, 5)},

		{"sin_poly", "sin r = r + r^3 p(r^2)", odd(bigmath.Sin, one), 0, both(eighthTurn*eighthTurn, 3, 6)},
		{"cos_poly", "cos r = 1 + r^2 p(r^2)", even(bigmath.Cos), 0, both(eighthTurn*eighthTurn, 4, 7)},
		{"wide_sin_poly", "sin r = r + r^3 p(r^2)", odd(lowSine, one), 0, both(quarterTurn*quarterTurn, 4, 0)},
		{"asin_poly", "asin r = r + r^3 p(r^2)", odd(bigmath.Asin, one), 0, both(0.25, 5, 12)},
		{"atan_poly", "atan r = r + r^3 p(r^2)", odd(bigmath.Atan, one), 0, both(1, 8, 19)},

		{"erf_poly", "erf r = r p(r^2)", oddWhole(bigmath.Erf), 0, both(1, 6, 12)},
		{"erf_tail_poly", "erfc x = 2^p(x)", erfTailTarget, 1, both(4, 6, 0)},
		{"erfc_poly", "erfc a = e^(-a^2) (1 + w p(w - 1/2)) / (1 + 2a), where w = a/(a+3)",
			erfcTarget, -0.5, [2]form{{8, 0.275}, {21, 0.402}}},
		{"reciprocal_gamma_poly", "1/gamma(1+x) = 1 + x p(x)", afterOne(reciprocalGamma), -0.5, both(0.5, 8, 15)},
		{"lgamma_poly", "lgamma(2+x) = x p(x)", lgammaTarget, -0.5, both(0.5, 8, 18)},
		{"stirling_poly", "lgamma a = (a - 1/2)(log a - 1) + STIRLING_OFFSET + p(1/a^2)/a",
			stirlingTarget, 0, both(stirlingSquared, 2, 7)},
	}
}
