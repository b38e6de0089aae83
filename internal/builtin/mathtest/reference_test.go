// Each function's limits and references.

package mathtest

import (
	"math"

	"github.com/trefoil-cl/trefoil/internal/bigmath"
)

type number = bigmath.Real

var (
	num = bigmath.New
	one = num(1)
)

// An approximation is a function that the specification allows some error.
type approximation struct {
	call             string // in terms of x, and y or its integer value n; t and i take second results
	halfLimit, limit float64
	arguments        sampler
	// plain serves half and float, and gives every type its edge cases and signs.
	plain func(x, y float64) float64
	// precise serves double, for finite arguments, not zero, where plain is not NaN.
	precise func(x, y number) number
}

func of1(call string, halfLimit, limit float64, plain func(float64) float64, precise func(number) number) approximation {
	return approximation{call, halfLimit, limit, unary,
		func(x, _ float64) float64 { return plain(x) }, func(x, _ number) number { return precise(x) }}
}

// beyond is too large for any type, and so stands for a pole.
var beyond = one.Scale(5000)

func clampTo(x number, limit float64) number { return num(math.Copysign(limit, float64(x.Sign()))) }

func within(x number, limit float64) number {
	if num(limit).Less(x.Abs()) {
		return clampTo(x, limit)
	}
	return x
}

func exp(x number) number   { return bigmath.Exp(within(x, 3000)) }
func expm1(x number) number { return bigmath.Expm1(within(x, 3000)) }
func sinh(x number) number  { return expm1(x).Sub(expm1(x.Neg())).Scale(-1) }
func cosh(x number) number  { return exp(x).Add(exp(x.Neg())).Scale(-1) }
func ln10() number          { return bigmath.Log(num(10)) }

func quotient(a, b number) number {
	if b.Sign() == 0 {
		return beyond.Mul(bigmath.Int(a.Sign()))
	}
	return a.Div(b)
}

func log1p(x number) number {
	if x.Add(one).Sign() == 0 {
		return beyond.Neg()
	}
	return bigmath.Log1p(x)
}

func asinh(x number) number {
	square := x.Mul(x)
	return log1p(x.Abs().Add(square.Div(bigmath.Sqrt(square.Add(one)).Add(one)))).Mul(bigmath.Int(x.Sign()))
}

func acos(x number) number {
	return bigmath.Asin(bigmath.Sqrt(one.Sub(x).Scale(-1))).Scale(1)
}

func atan2(y, x number) number {
	angle := bigmath.Atan(y.Div(x))
	if x.Sign() < 0 {
		return angle.Add(bigmath.Pi().Mul(bigmath.Int(y.Sign())))
	}
	return angle
}

// foldHalfTurns returns the r in [-1/2, 1/2] with sin(pi r) = sin(pi x), and zero with x's sign.
func foldHalfTurns(x float64) float64 {
	r := math.Remainder(x, 2)
	if math.Abs(r) > 0.5 {
		r = math.Copysign(1, r) - r
	}
	if r == 0 {
		return math.Copysign(0, x)
	}
	return r
}

func plainSinpi(x float64) float64 { return math.Sin(math.Pi * foldHalfTurns(x)) }
func plainCospi(x float64) float64 { return math.Sin(math.Pi * (0.5 - math.Abs(math.Remainder(x, 2)))) }
func sinpi(x number) number        { return bigmath.Sin(bigmath.Pi().Mul(num(foldHalfTurns(x.Float64())))) }

func cospi(x number) number {
	return bigmath.Sin(bigmath.Pi().Mul(num(0.5).Sub(num(math.Remainder(x.Float64(), 2)).Abs())))
}

// plainPow avoids math.Pow's repeated squaring, which loses too much for a large y.
func plainPow(x, y float64) float64 {
	p := math.Pow(x, y)
	if p == 0 || !ordinary(p) || math.Abs(y) < 1000 || !ordinary(y) {
		return p
	}
	return math.Copysign(math.Exp(y*math.Log(math.Abs(x))), p)
}

func plainPowr(x, y float64) float64 {
	if x < 0 || math.IsNaN(y*math.Log(x)) {
		return nan
	}
	return plainPow(math.Abs(x), y)
}

func plainRootn(x, n float64) float64 {
	odd := math.Mod(n, 2) != 0
	if n == 0 || x < 0 && !odd {
		return nan
	}
	root := math.Pow(math.Abs(x), 1/n)
	if odd {
		return math.Copysign(root, x)
	}
	return root
}

// signedPow is |x|^y, negative if x is and n is odd.
func signedPow(x, y, n number) number {
	p := exp(y.Mul(bigmath.Log(x.Abs())))
	if x.Sign() < 0 && math.Mod(n.Float64(), 2) != 0 {
		return p.Neg()
	}
	return p
}

func pow(x, y number) number   { return signedPow(x, y, y) }
func rootn(x, n number) number { return signedPow(x, one.Div(n), n) }

func tgamma(x number) number {
	if x.Sign() < 0 && math.Mod(math.Floor(x.Float64()), 2) != 0 {
		return exp(bigmath.Lgamma(x)).Neg()
	}
	return exp(bigmath.Lgamma(x))
}

func lgamma(x number) number {
	if f := x.Float64(); f == 1 || f == 2 {
		return num(0)
	}
	return bigmath.Lgamma(x)
}

func plainLgamma(x float64) float64 {
	y, _ := math.Lgamma(x)
	return y
}

func plainLgammaOfMagnitude(x float64) float64 { return plainLgamma(math.Abs(x)) }

func overPi(a approximation, call string, limit float64) approximation {
	return approximation{call, a.halfLimit, limit, a.arguments,
		func(x, y float64) float64 { return a.plain(x, y) / math.Pi },
		func(x, y number) number { return a.precise(x, y).Div(bigmath.Pi()) }}
}

func approximations() []approximation {
	arcCos, arcSin := of1("acos(x)", 2, 4, math.Acos, acos), of1("asin(x)", 2, 4, math.Asin, bigmath.Asin)
	arcTan := of1("atan(x)", 2, 5, math.Atan, bigmath.Atan)
	// math.Atan2 loses y's sign where y/x underflows.
	arcTan2 := approximation{"atan2(x, y)", 2, 6, binary,
		func(y, x float64) float64 { return math.Copysign(math.Atan2(math.Abs(y), x), y) }, atan2}
	return []approximation{
		arcCos, overPi(arcCos, "acospi(x)", 5), arcSin, overPi(arcSin, "asinpi(x)", 5),
		arcTan, overPi(arcTan, "atanpi(x)", 5), arcTan2, overPi(arcTan2, "atan2pi(x, y)", 6),
		of1("acosh(x)", 2, 4, math.Acosh, func(x number) number { return bigmath.Log(x.Add(bigmath.Sqrt(x.Mul(x).Sub(one)))) }),
		of1("asinh(x)", 2, 4, math.Asinh, asinh),
		of1("atanh(x)", 2, 5, math.Atanh, func(x number) number { return log1p(x).Sub(log1p(x.Neg())).Scale(-1) }),
		of1("cbrt(x)", 2, 2, math.Cbrt, func(x number) number { return rootn(x, num(3)) }),
		of1("cos(x)", 2, 4, math.Cos, bigmath.Cos),
		of1("cosh(x)", 2, 4, math.Cosh, cosh),
		of1("cospi(x)", 2, 4, plainCospi, cospi),
		of1("erf(x)", 4, 16, math.Erf, func(x number) number { return bigmath.Erf(within(x, 40)) }),
		of1("erfc(x)", 4, 16, math.Erfc, func(x number) number { return bigmath.Erfc(within(x, 40)) }),
		of1("exp(x)", 2, 3, math.Exp, exp),
		of1("exp2(x)", 2, 3, math.Exp2, func(x number) number { return exp(x.Mul(bigmath.Ln2())) }),
		of1("exp10(x)", 2, 3, func(x float64) float64 { return math.Exp(x * math.Ln10) }, func(x number) number { return exp(x.Mul(ln10())) }),
		of1("expm1(x)", 2, 3, math.Expm1, expm1),
		{"hypot(x, y)", 2, 4, binary, math.Hypot, func(x, y number) number { return bigmath.Sqrt(x.Mul(x).Add(y.Mul(y))) }},
		of1("lgamma(fabs(x))", 4, 16, plainLgammaOfMagnitude, func(x number) number { return lgamma(x.Abs()) }), // the limits are tgamma's
		of1("log(x)", 2, 3, math.Log, bigmath.Log),
		of1("log2(x)", 2, 3, func(x float64) float64 { return math.Log(x) / math.Ln2 }, func(x number) number { return bigmath.Log(x).Div(bigmath.Ln2()) }),
		of1("log10(x)", 2, 3, func(x float64) float64 { return math.Log(x) / math.Ln10 }, func(x number) number { return bigmath.Log(x).Div(ln10()) }),
		of1("log1p(x)", 2, 2, math.Log1p, log1p),
		{"pow(x, y)", 4, 16, powers, plainPow, pow},
		{"pown(x, n)", 4, 16, withInt, plainPow, pow},
		{"powr(x, y)", 4, 16, powers, plainPowr, pow},
		{"rootn(x, n)", 4, 16, withInt, plainRootn, rootn},
		of1("rsqrt(x)", 1, 2, func(x float64) float64 { return 1 / math.Sqrt(x) }, func(x number) number { return one.Div(bigmath.Sqrt(x)) }),
		of1("sin(x)", 2, 4, math.Sin, bigmath.Sin),
		of1("sincos(x, &t)", 2, 4, math.Sin, bigmath.Sin),
		of1("sincos(x, &t), t", 2, 4, math.Cos, bigmath.Cos),
		of1("sinh(x)", 2, 4, math.Sinh, sinh),
		of1("sinpi(x)", 2, 4, plainSinpi, sinpi),
		of1("sqrt(x)", 0.5, 0.5, math.Sqrt, bigmath.Sqrt),
		of1("tan(x)", 2.5, 5, math.Tan, func(x number) number { return bigmath.Sin(x).Div(bigmath.Cos(x)) }),
		of1("tanh(x)", 2, 5, math.Tanh, func(x number) number { return sinh(x).Div(cosh(x)) }),
		of1("tanpi(x)", 2, 6, func(x float64) float64 { return plainSinpi(x) / plainCospi(x) }, func(x number) number { return quotient(sinpi(x), cospi(x)) }),
		of1("tgamma(x)", 4, 16, math.Gamma, tgamma),
	}
}
