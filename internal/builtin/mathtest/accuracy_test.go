package mathtest

// These tests measure the errors that docs/accuracy.md gives, and hold them to OpenCL's limits.

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

var samples = flag.Int("samples", 400, "random arguments for each function and type")

const kernel = `
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void apply(global double *out, global const double *xs, global const double *ys) {
    size_t id = get_global_id(0);
    %[1]s x = xs[id], y = ys[id], t;
    int n = fabs(ys[id]) <= 0x1p31 ? ys[id] : 0, i;
    out[id] = (%[2]s);
}`

// evaluate computes the expression for each x and y, which the type must hold exactly.
func evaluate(t *testing.T, f format, expression, options string, x, y []float64) []float64 {
	t.Helper()
	l, out := launchOf(f, expression, options, x, y)
	l.Approximate = strings.Contains(expression, "lgamma") // a GPU has its own logarithm
	kerneltest.Run(t, l)
	return out
}

func launchOf(f format, expression, options string, x, y []float64) (l kerneltest.Launch, out []float64) {
	out = make([]float64, len(x))
	return kerneltest.Launch{Source: fmt.Sprintf(kernel, f.name, expression), Options: options, Global: []int{len(x)}, Args: []any{out, x, y}}, out
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func ordinary(x float64) bool { return x != 0 && math.Abs(x) < inf }

func same(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
}

// errorOf returns the error in ulps, which is infinite for a wrong sign or a wrong edge case.
func (a approximation) errorOf(f format, got, x, y float64) float64 {
	plain := a.plain(x, y)
	takesY := strings.Contains(a.call, "y)") || strings.Contains(a.call, "n)")
	switch {
	case !ordinary(x) || takesY && !ordinary(y) || math.IsNaN(plain):
		if want := f.round(plain); same(got, want) {
			return 0
		} else if ordinary(want) && ordinary(got) && want != plain && f != double {
			return f.ulps(got, num(plain)) // such as pi/2, or hypot(x, 0)
		}
		return inf
	case math.IsNaN(got) || math.Signbit(got) != math.Signbit(plain):
		return inf
	case f == double:
		return f.ulps(got, a.precise(num(x), num(y)))
	}
	return f.ulps(got, num(max(-math.MaxFloat64, min(plain, math.MaxFloat64))))
}

// check fails the test if the worst error is over the limit, and logs it otherwise.
func (a approximation) check(t *testing.T, f format, limit float64, options string, x, y []float64) {
	t.Helper()
	l, got := launchOf(f, a.call, options, x, y)
	check := func(t *testing.T) { a.checkResults(t, f, limit, got, x, y) }
	l.CPUOnly = true
	if strings.Contains(a.call, "rsqrt") { // it starts from the processor's estimate, so each target has bits of its own
		kerneltest.Each(t, l, check)
	} else {
		kerneltest.Run(t, l)
		check(t)
	}
	// A GPU's native and relaxed forms have a test of their own.
	if l.CPUOnly, l.GPUOnly = false, true; options == "" && !strings.HasPrefix(a.call, "native_") {
		kerneltest.Each(t, l, check)
	}
}

func (a approximation) checkResults(t *testing.T, f format, limit float64, got, x, y []float64) {
	t.Helper()
	worst, at := -1.0, 0
	for i := range got {
		if e := a.errorOf(f, got[i], x[i], y[i]); e > worst {
			worst, at = e, i
		}
	}
	report := t.Logf
	if worst > limit {
		report = t.Errorf
	}
	report("%s %s: %.2f ulp, limit %g, at x=%g y=%g: got %g, want about %g",
		f.name, a.call, worst, limit, x[at], y[at], got[at], a.plain(x[at], y[at]))
}

func testName(call string, f format) string {
	name, _, _ := strings.Cut(call, "(")
	return name + "/" + f.name
}

func TestAccuracy(t *testing.T) {
	for _, a := range approximations() {
		for _, f := range formats {
			t.Run(testName(a.call, f), func(t *testing.T) {
				t.Parallel()
				limit := a.limit
				if f == half {
					limit = a.halfLimit
				}
				x, y := a.arguments(f, seeded(), *samples)
				a.check(t, f, limit, "", x, y)
			})
		}
	}
}

// The quicker forms keep the edge cases of the functions that they stand for. The limits are those
// of docs/accuracy.md, all far inside the specification's.
func TestAccuracyOfQuickForms(t *testing.T) {
	const relaxed = "-cl-unsafe-math-optimizations"
	everywhere := func(x, result float64) bool { return true }
	angles := func(x, result float64) bool { return math.Abs(x) <= 0x1p16 || math.IsNaN(x) }
	normalResults := func(x, result float64) bool {
		return !ordinary(float.round(result)) || 0x1p-126 <= result && result <= 0x1p127
	}
	byName := map[string]approximation{}
	for _, a := range approximations() {
		name, _, _ := strings.Cut(a.call, "(")
		byName[name] = a
	}
	for _, c := range []struct {
		prefix, names, options string
		limit                  float64
		domain                 func(x, result float64) bool
	}{
		{"native_", "exp2 rsqrt", "", 3, normalResults},
		{"native_", "exp exp10", "", 64, normalResults},
		{"native_", "log log2 log10", "", 6, everywhere},
		{"native_", "powr", "", 512, normalResults},
		{"native_", "sin cos tan", "", 5, angles},
		{"half_", "exp exp2 exp10 rsqrt", "", 3, everywhere},
		{"half_", "log log2 log10", "", 6, everywhere},
		{"half_", "powr", "", 512, everywhere},
		{"half_", "sin cos tan", "", 5, angles},
		{"", "sin cos", relaxed, 4, angles},
		{"", "pow powr", relaxed, 512, everywhere},
	} {
		for name := range strings.FieldsSeq(c.names) {
			a := byName[name]
			a.call = c.prefix + a.call
			t.Run(c.prefix+name, func(t *testing.T) {
				t.Parallel()
				var x, y []float64
				xs, ys := a.arguments(float, seeded(), *samples)
				for i := range xs {
					if c.domain(xs[i], a.plain(xs[i], ys[i])) {
						x, y = append(x, xs[i]), append(y, ys[i])
					}
				}
				a.check(t, float, c.limit, c.options, x, y)
			})
		}
	}
}

// Near its zeros on the negative axis lgamma is a difference of larger terms, so there the error is
// measured against these.
func TestLgammaOfNegatives(t *testing.T) {
	for _, f := range formats {
		x, y := unary(f, seeded(), *samples)
		for i, got := range evaluate(t, f, "lgamma(x)", "", x, y) {

			switch {
			case !(x[i] < 0):
			case x[i] == math.Floor(x[i]):
				if got != inf {
					t.Errorf("%s lgamma(%g) = %g at a pole", f.name, x[i], got)
				}
			default:
				want := lgamma(num(x[i])).Float64()
				scale := max(1, math.Abs(want), math.Abs(lgamma(num(-x[i])).Float64()))
				if !(math.Abs(got-want) <= math.Ldexp(8*scale, 1-f.bits)) && got != f.round(want) {
					t.Errorf("%s lgamma(%g) = %g, want %g", f.name, x[i], got, want)
				}
			}
		}
	}
}

// The specification allows 5 ulps, but programs compare large angles with their own library's more closely.
func TestAtanHasNoBias(t *testing.T) {
	x := make([]float64, 2048)
	for i := range x {
		x[i] = 1.5 + float64(i)/256
	}
	for i, got := range evaluate(t, float, "atan(x)", "", x, x) {
		if ulps := float.ulps(got, num(math.Atan(x[i]))); ulps > 1.1 {
			t.Fatalf("atan(%v) is off by %.2f ulps", x[i], ulps)
		}
	}
}
