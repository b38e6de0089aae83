package main

import (
	"math"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestCommittedOutputIsCurrent(t *testing.T) {
	committed, err := os.ReadFile("../lib/math_generated.cl")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(committed), string(generate())); diff != "" {
		t.Errorf("run go generate (-committed +generated):\n%s", diff)
	}
}

// The best quartic for x^5 leaves the Chebyshev polynomial T5/16.
func TestFitFindsTheMinimaxPolynomial(t *testing.T) {
	fifth := func(x number) (y, weight number) { return powers(x, 6)[5], one }
	coefficients, worst := fit(fifth, -1, 1, 5, 24)
	for k, want := range []float64{0, -5.0 / 16, 0, 20.0 / 16, 0} {
		if got := coefficients[k].Float64(); math.Abs(got-want) > 1e-3 {
			t.Errorf("coefficient %d is %g, want %g", k, got, want)
		}
	}
	if got := worst.Float64(); math.Abs(got-1.0/16) > 1e-4 {
		t.Errorf("the error is %g, want 1/16", got)
	}
}
