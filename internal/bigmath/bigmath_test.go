package bigmath

import (
	"math"
	"testing"
)

func TestAgreesWithPackageMath(t *testing.T) {
	lgamma := func(x float64) float64 { y, _ := math.Lgamma(x); return y }
	for _, c := range []struct {
		name string
		big  func(Real) Real
		want func(float64) float64
		at   []float64
	}{
		{"Sqrt", Sqrt, math.Sqrt, []float64{0, 2, 1e300}},
		{"Exp", Exp, math.Exp, []float64{-700, -1, 0, 1e-30, 0.3, 700}},
		{"Expm1", Expm1, math.Expm1, []float64{-50, -1e-300, 0, 0.4, 0.6, 20}},
		{"Log", Log, math.Log, []float64{1e-300, 0.7, 0.9999999, 1, 1.5, 1e300}},
		{"Log1p", Log1p, math.Log1p, []float64{-0.999, -0.2, 0, 1e-300, 0.3, 1e30}},
		{"Sin", Sin, math.Sin, []float64{-4, -2, 0, 1e-300, 0.9, 2, 4, 5, 1e22, -1e300}},
		{"Cos", Cos, math.Cos, []float64{-4, -2, 0, 1e-300, 0.9, 2, 4, 5, 1e22, -1e300}},
		{"Atan", Atan, math.Atan, []float64{-1e300, -1, 0, 1e-300, 0.3, 7}},
		{"Asin", Asin, math.Asin, []float64{-1, 0, 1e-300, 0.6, 1}},
		{"Erf", Erf, math.Erf, []float64{-5.1, -1, 0, 1e-300, 0.5, 4.9}},
		{"Erfc", Erfc, math.Erfc, []float64{-6, -1, 0, 1, 4.99, 5, 26}},
		{"Lgamma", Lgamma, lgamma, []float64{-7.3, -0.5, 1e-300, 1.5, 31.5, 1e300}},
	} {
		for _, x := range c.at {
			if got, want := c.big(New(x)).Float64(), c.want(x); math.Abs(got-want) > 1e-14*math.Abs(want) {
				t.Errorf("%s(%g) = %g, want %g", c.name, x, got, want)
			}
		}
	}
}

// Identities that tie different series together show the digits that a double cannot.
func TestIdentities(t *testing.T) {
	x, justBelowFive := New(0.7), Int(5).Sub(one.Scale(-170))
	for name, pair := range map[string][2]Real{
		"exp log":          {Exp(Log(Int(1000))), Int(1000)},
		"log1p expm1":      {Log1p(Expm1(x)), x},
		"sin asin":         {Sin(Asin(x)), x},
		"atan 1":           {Atan(one).Scale(2), Pi()},
		"cos pi/3":         {Cos(Pi().Div(Int(3))), New(0.5)},
		"huge angle":       {Sin(New(0x1p1001)), Sin(New(0x1p1000)).Mul(Cos(New(0x1p1000))).Scale(1)},
		"2/pi":             {Real{fresh().SetInt(TwoOverPi(1200))}.Scale(-1201).Mul(Pi()), one},
		"erfc's two forms": {Erfc(justBelowFive), Erfc(Int(5))},
		"gamma 1/2":        {Lgamma(New(0.5)).Scale(1), Log(Pi())},
		"gamma 11":         {Lgamma(Int(11)), Log(Int(3628800))},
	} {
		if diff := pair[0].Div(pair[1]).Sub(one).Abs(); one.Scale(-140).Less(diff) {
			t.Errorf("%s: off by 2^%d", name, diff.Exponent())
		}
	}
}
