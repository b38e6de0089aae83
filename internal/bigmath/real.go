// Package bigmath computes elementary and special functions to far more digits than a double has.
// The maths library's coefficients are fitted to it, and its double forms are tested against it.
// It is written to be plainly right, not fast, and is never part of a running kernel.
package bigmath

import "math/big"

// Precision is the number of bits in a Real. Functions are right to about 150 of them.
const Precision = 192

// Real is an immutable finite number whose exponent is, for our purposes, unbounded.
type Real struct{ f *big.Float }

func fresh() *big.Float { return new(big.Float).SetPrec(Precision) }

// New returns x, which must be finite, as a Real.
func New(x float64) Real { return Real{fresh().SetFloat64(x)} }

// Int returns n as a Real.
func Int(n int) Real { return Real{fresh().SetInt64(int64(n))} }

var one = Int(1)

// Add returns x+y.
func (x Real) Add(y Real) Real { return Real{fresh().Add(x.f, y.f)} }

// Sub returns x-y.
func (x Real) Sub(y Real) Real { return Real{fresh().Sub(x.f, y.f)} }

// Mul returns x*y.
func (x Real) Mul(y Real) Real { return Real{fresh().Mul(x.f, y.f)} }

// Div returns x/y.
func (x Real) Div(y Real) Real { return Real{fresh().Quo(x.f, y.f)} }

// Neg returns -x.
func (x Real) Neg() Real { return Real{fresh().Neg(x.f)} }

// Abs returns |x|.
func (x Real) Abs() Real { return Real{fresh().Abs(x.f)} }

// Scale returns x*2^n.
func (x Real) Scale(n int) Real { return Real{fresh().SetMantExp(x.f, n)} }

// Sign returns -1, 0 or 1.
func (x Real) Sign() int { return x.f.Sign() }

// Less reports whether x < y.
func (x Real) Less(y Real) bool { return x.f.Cmp(y.f) < 0 }

// Exponent returns the e for which 2^(e-1) <= |x| < 2^e, or 0 for 0.
func (x Real) Exponent() int { return x.f.MantExp(nil) }

// Float64 returns the double nearest to x.
func (x Real) Float64() float64 {
	f, _ := x.f.Float64()
	return f
}

// Rounded returns x rounded to a significand of so many bits.
func (x Real) Rounded(bits int, mode big.RoundingMode) Real {
	return Real{fresh().Set(new(big.Float).SetPrec(uint(bits)).SetMode(mode).Set(x.f))}
}

// negligible reports whether adding term to sum no longer changes it.
func negligible(term, sum Real) bool {
	return term.Sign() == 0 || term.Exponent() < sum.Exponent()-Precision
}

// sum adds the series whose term k, from 1 on, is next(k, term k-1).
func sum(first Real, next func(k int, previous Real) Real) Real {
	total := first
	for k, term := 1, first; ; k++ {
		if term = next(k, term); negligible(term, total) {
			return total
		}
		total = total.Add(term)
	}
}
