// The elementary functions: each reduces its argument and sums a Taylor series.

package bigmath

import (
	"math"
	"math/big"
	"sync"
)

// piBits is enough of pi to reduce the largest double and keep Precision bits of what is left.
const piBits = 1536

// scaledPi is pi*2^piBits to within a unit, by Machin's formula.
var scaledPi = sync.OnceValue(func() *big.Int {
	const guard = 32
	arccot := func(n int64) *big.Int {
		total := new(big.Int)
		power := new(big.Int).Lsh(big.NewInt(1), piBits+guard)
		power.Quo(power, big.NewInt(n))
		for k := int64(1); power.Sign() != 0; k += 2 {
			total.Add(total, new(big.Int).Quo(power, big.NewInt(k)))
			power.Quo(power, big.NewInt(-n*n))
		}
		return total
	}
	a, b := arccot(5), arccot(239)
	a.Sub(a.Lsh(a, 4), b.Lsh(b, 2))
	return a.Rsh(a, guard)
})

var pi = sync.OnceValue(func() Real { return Real{fresh().SetInt(scaledPi())}.Scale(-piBits) })

var ln2 = sync.OnceValue(func() Real { return atanhSeries(one.Div(Int(3))).Scale(1) })

// Pi returns pi.
func Pi() Real { return pi() }

// Ln2 returns log(2).
func Ln2() Real { return ln2() }

// TwoOverPi returns the first bits, at most 1500, of the fraction 2/pi, as an integer.
func TwoOverPi(bits int) *big.Int {
	n := new(big.Int).Lsh(big.NewInt(2), uint(bits+piBits))
	return n.Quo(n, scaledPi())
}

// Sqrt returns the square root of x >= 0.
func Sqrt(x Real) Real { return Real{fresh().Sqrt(x.f)} }

// Exp returns e^x, for |x| < 2^20.
func Exp(x Real) Real {
	n := int(math.Round(x.Float64() / math.Ln2))
	return expm1Series(x.Sub(Ln2().Mul(Int(n)))).Add(one).Scale(n)
}

// Expm1 returns e^x - 1, for |x| < 2^20.
func Expm1(x Real) Real {
	if x.Exponent() < 0 {
		return expm1Series(x)
	}
	return Exp(x).Sub(one)
}

func expm1Series(x Real) Real {
	return sum(x, func(k int, term Real) Real { return term.Mul(x).Div(Int(k + 1)) })
}

// Log returns the natural logarithm of x > 0.
func Log(x Real) Real {
	e := x.Mul(New(math.Sqrt2)).Exponent() - 1
	m := x.Scale(-e)
	return atanhSeries(m.Sub(one).Div(m.Add(one))).Scale(1).Add(Ln2().Mul(Int(e)))
}

// Log1p returns log(1+x), for x > -1.
func Log1p(x Real) Real {
	if x.Exponent() < -1 {
		return atanhSeries(x.Div(x.Add(Int(2)))).Scale(1)
	}
	return Log(x.Add(one))
}

func atanhSeries(x Real) Real { return oddReciprocalSeries(x, x.Mul(x)) }

// oddReciprocalSeries returns x * (1 + z/3 + z^2/5 + ...).
func oddReciprocalSeries(x, z Real) Real {
	power := x
	return sum(x, func(k int, _ Real) Real {
		power = power.Mul(z)
		return power.Div(Int(2*k + 1))
	})
}

// Sin returns the sine of x, for |x| < 2^1024.
func Sin(x Real) Real { return sinShifted(x, 0) }

// Cos returns the cosine of x, for |x| < 2^1024.
func Cos(x Real) Real { return sinShifted(x, 1) }

// sinShifted returns sin(x + quarters*pi/2).
func sinShifted(x Real, quarters uint) Real {
	if x.Exponent() > 0 {
		halfPi := scaledPi() // in units of 2^-(piBits+1)
		scaled, _ := x.Scale(piBits + 1).f.Int(nil)
		centre := new(big.Int).Rsh(halfPi, 1)
		n, rest := new(big.Int).DivMod(scaled.Add(scaled, centre), halfPi, new(big.Int))
		x = Real{fresh().SetInt(rest.Sub(rest, centre))}.Scale(-piBits - 1)
		quarters += n.Bit(0) + 2*n.Bit(1)
	}
	first, power := x, 1
	if quarters&1 != 0 {
		first, power = one, 0
	}
	if quarters&2 != 0 {
		first = first.Neg()
	}
	z := x.Mul(x).Neg()
	return sum(first, func(k int, term Real) Real {
		return term.Mul(z).Div(Int((2*k + power) * (2*k + power - 1)))
	})
}

// Atan returns the arc tangent of x.
func Atan(x Real) Real {
	halvings := 0
	for ; x.Sign() != 0 && x.Exponent() > -2; halvings++ {
		x = x.Div(Sqrt(x.Mul(x).Add(one)).Add(one))
	}
	return oddReciprocalSeries(x, x.Mul(x).Neg()).Scale(halvings)
}

// Asin returns the arc sine of x, for |x| <= 1.
func Asin(x Real) Real {
	return Atan(x.Div(Sqrt(one.Sub(x.Mul(x))).Add(one))).Scale(1)
}
