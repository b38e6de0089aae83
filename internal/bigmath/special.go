// The error and gamma functions.

package bigmath

import (
	"math/big"
	"sync"
)

// erfSeriesLimit is where the continued fraction takes over. Below it 1-erf loses 39 bits at most.
var erfSeriesLimit = Int(5)

// Erf returns the error function of x, for |x| < 1000.
func Erf(x Real) Real {
	if !x.Abs().Less(erfSeriesLimit) {
		return one.Sub(Erfc(x.Abs())).Mul(Int(x.Sign()))
	}
	// erf x = 2/sqrt(pi) e^(-x^2) (x + 2x^3/3 + 4x^5/15 + ...), whose terms have one sign.
	z := x.Mul(x)
	series := sum(x, func(k int, term Real) Real { return term.Mul(z).Div(New(float64(k) + 0.5)) })
	return series.Mul(Exp(z.Neg())).Div(Sqrt(Pi())).Scale(1)
}

// Erfc returns 1 - erf(x), for |x| < 1000.
func Erfc(x Real) Real {
	if x.Less(erfSeriesLimit) {
		return one.Sub(Erf(x))
	}
	// Laplace: erfc x = e^(-x^2)/sqrt(pi) / (x + (1/2)/(x + (2/2)/(x + (3/2)/(x + ...)))).
	z := x.Mul(x)
	fraction := x
	for k := 40 + int(3000/z.Float64()); k > 0; k-- {
		fraction = x.Add(Int(k).Scale(-1).Div(fraction))
	}
	return Exp(z.Neg()).Div(Sqrt(Pi()).Mul(fraction))
}

// stirling holds B(2k)/(2k(2k-1)) for k from 1, B being the Bernoulli numbers.
var stirling = sync.OnceValue(func() []Real {
	var terms []Real
	var row []*big.Rat // of the Akiyama-Tanigawa triangle
	for n := int64(0); n <= 48; n++ {
		row = append(row, big.NewRat(1, n+1))
		for j := n; j > 0; j-- {
			row[j-1].Sub(row[j-1], row[j]).Mul(row[j-1], big.NewRat(j, 1))
		}
		if n > 0 && n%2 == 0 {
			terms = append(terms, Real{fresh().SetRat(row[0])}.Div(Int(int(n*(n-1)))))
		}
	}
	return terms
})

// Lgamma returns log|gamma(x)|, for an x that is neither zero nor a negative integer.
func Lgamma(x Real) Real {
	if x.Sign() < 0 {
		return Log(Pi().Div(Sin(Pi().Mul(x)).Abs())).Sub(Lgamma(one.Sub(x)))
	}
	product := one
	for ; x.Less(Int(32)); x = x.Add(one) {
		product = product.Mul(x)
	}
	terms, z := stirling(), one.Div(x.Mul(x))
	tail := Int(0)
	for k := len(terms) - 1; k >= 0; k-- {
		tail = tail.Mul(z).Add(terms[k])
	}
	rest := Log(Sqrt(Pi().Scale(1)).Div(product))
	return x.Sub(New(0.5)).Mul(Log(x)).Sub(x).Add(tail.Div(x)).Add(rest)
}
