package builtin_test

// These tests are of the common and geometric functions.

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/clstd"
)

func onFloats(sig clstd.Signature) bool { return sig.Params[0].Kind.IsFloat() && sampled(sig) }

// spacing is the distance between the numbers of a kind that are near x.
func spacing(kind clstd.Kind, x float64) float64 {
	bits := fromFloat(kind, math.Abs(x)).bits
	return number{kind, bits + 1}.float() - number{kind, bits}.float()
}

// near compares a result with its exact value, given an error that is allowed.
func near(got number, want, allowed float64) string {
	if nearest := fromFloat(got.kind, want); got == nearest || got.isNaN() && nearest.isNaN() ||
		math.Abs(got.float()-want) <= allowed {
		return ""
	}
	return fmt.Sprintf("want %v within %v", want, allowed)
}

func moderate(kind clstd.Kind, _ int, random *rand.Rand) number {
	return fromFloat(kind, random.Float64()*8-4)
}

func TestExactCommonFunctions(t *testing.T) {
	sigs := overloads("min max clamp step sign fmin fmax copysign", onFloats)
	checkValues(t, sigs, anyAwkward, exactly(func(sig clstd.Signature, args []number) (number, bool) {
		x, y, z := args[0].float(), args[min(1, len(args)-1)].float(), args[len(args)-1].float()
		result, defined := 0.0, true
		switch name := strings.TrimPrefix(sig.Name, "f"); {
		case name == "copysign":
			result = math.Copysign(x, map[bool]float64{false: 1, true: -1}[topBit(args[1])])
		case name == "sign" && x == 0:
			result = x
		case name == "sign" && !math.IsNaN(x):
			result = math.Copysign(1, x)
		case name == "sign", name == "step" && y < x:
		case name == "step":
			result = 1
		case name == "clamp":
			if result, defined = y, y <= z; x > y {
				result = min(x, z)
			}
			defined = defined && result != 0 // either zero will do, here and below
		default:
			if result = x; math.IsNaN(x) || name == "min" && y < x || name == "max" && y > x {
				result = y
			}
			defined = x != 0 || y != 0
		}
		return fromFloat(sig.Result.Kind, result), defined
	}))
}

func TestApproximateCommonFunctions(t *testing.T) {
	sigs := overloads("degrees radians mix smoothstep", onFloats)
	checkValues(t, sigs, moderate, func(sig clstd.Signature, args [][]number, got []number) (fault string) {
		for lane, result := range got {
			in := laneOf(args, lane)
			x, y, z := in[0].float(), in[min(1, len(in)-1)].float(), in[len(in)-1].float()
			epsilon := spacing(result.kind, 1)
			switch sig.Name {
			case "degrees":
				fault += near(result, x*180/math.Pi, 2*spacing(result.kind, x*180/math.Pi))
			case "radians":
				fault += near(result, x*math.Pi/180, 2*spacing(result.kind, x*math.Pi/180))
			case "mix":
				fault += near(result, x+(y-x)*z, 64*epsilon)
			case "smoothstep":
				if s := max(0, min(1, (z-x)/(y-x))); x < y {
					fault += near(result, s*s*(3-2*s), 8*epsilon)
				}
			}
		}
		return fault
	})
}

func floats(lanes []number) []float64 {
	values := make([]float64, len(lanes))
	for i, lane := range lanes {
		values[i] = lane.float()
	}
	return values
}

// exactLength takes finite numbers.
func exactLength(p []float64) *big.Float {
	sum := new(big.Float).SetPrec(200)
	for _, x := range p {
		square := new(big.Float).SetPrec(200).SetFloat64(x)
		sum.Add(sum, square.Mul(square, square))
	}
	return sum.Sqrt(sum)
}

func TestLengthAndNormalizeOverTheWholeRange(t *testing.T) {
	// Runs of lanes share a scale, so that whole vectors are tiny or huge.
	scaled := func(kind clstd.Kind, _ int, random *rand.Rand) number {
		top := map[clstd.Kind]int{clstd.Half: 16, clstd.Float: 128, clstd.Double: 1024}[kind]
		if random.IntN(6) == 0 {
			return awkward(kind, random)
		}
		exponent := []int{-top - 15, -top - 15, -top / 2, -top / 2, 0, top / 2, top - 2}[random.IntN(7)]
		return fromFloat(kind, math.Ldexp(random.Float64()*2-1, exponent+random.IntN(3)))
	}
	sigs := overloads("length normalize", func(clstd.Signature) bool { return true })
	checkValues(t, sigs, scaled, func(sig clstd.Signature, args [][]number, got []number) (fault string) {
		p, kind, n := floats(args[0]), sig.Result.Kind, float64(len(args[0]))
		if slices.ContainsFunc(p, math.IsNaN) {
			for _, result := range got {
				fault += near(result, math.NaN(), 0)
			}
			return fault
		}
		if slices.ContainsFunc(p, func(x float64) bool { return math.IsInf(x, 0) }) {
			if sig.Name == "length" {
				return near(got[0], math.Inf(1), 0)
			}
			for i, x := range p {
				if p[i] = 0 * x; math.IsInf(x, 0) {
					p[i] = math.Copysign(1, x)
				}
			}
		}
		length := exactLength(p)
		if sig.Name == "length" {
			want, _ := length.Float64()
			return near(got[0], want, (2.75+n/2)*spacing(kind, want))
		}
		for i, want := range p {
			if length.Sign() != 0 {
				want, _ = new(big.Float).Quo(big.NewFloat(want), length).Float64()
			}
			fault += near(got[i], want, (2+n)*spacing(kind, want))
		}
		return fault
	})
}

func TestProductsAndDistances(t *testing.T) {
	sigs := overloads("dot cross distance fast_distance fast_length fast_normalize", func(sig clstd.Signature) bool {
		return sig.Result.Kind.IsFloat()
	})
	checkValues(t, sigs, moderate, func(sig clstd.Signature, args [][]number, got []number) (fault string) {
		a, b := floats(args[0]), floats(args[len(args)-1])
		var dot, apart float64
		for i := range a {
			dot, apart = dot+a[i]*b[i], math.Hypot(apart, a[i]-b[i])
		}
		for i, result := range got {
			var want float64
			switch j, k := (i+1)%3, (i+2)%3; {
			case sig.Name == "dot":
				want = dot
			case strings.HasSuffix(sig.Name, "distance"):
				want = apart
			case sig.Name == "fast_length":
				want = math.Sqrt(dot)
			case sig.Name == "fast_normalize":
				want = a[i] / math.Sqrt(dot)
			case i < 3:
				want = a[j]*b[k] - a[k]*b[j]
			}
			fault += near(result, want, 3*spacing(result.kind, 16))
		}
		return fault
	})
}
