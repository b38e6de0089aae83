package builtin_test

// These tests are of the relational functions, selects and shuffles.

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/clstd"
)

func topBit(n number) bool { return n.bits>>(n.kind.Bits()-1) != 0 }

func TestRelations(t *testing.T) {
	const names = "isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isordered isunordered " +
		"isfinite isinf isnan isnormal signbit"
	leastNormal := map[clstd.Kind]float64{clstd.Half: 0x1p-14, clstd.Float: 0x1p-126, clstd.Double: 0x1p-1022}
	checkValues(t, overloads(names, sampled), anyAwkward, exactly(func(sig clstd.Signature, args []number) (number, bool) {
		x, y := args[0].float(), args[len(args)-1].float()
		finite, unordered := math.Abs(x) <= math.MaxFloat64, math.IsNaN(x) || math.IsNaN(y)
		holds := map[string]bool{
			"isequal": x == y, "isnotequal": x != y, "isgreater": x > y, "isgreaterequal": x >= y,
			"isless": x < y, "islessequal": x <= y, "islessgreater": x < y || x > y,
			"isordered": !unordered, "isunordered": unordered, "isnan": unordered,
			"isfinite": finite, "isinf": math.IsInf(x, 0), "signbit": topBit(args[0]),
			"isnormal": finite && math.Abs(x) >= leastNormal[args[0].kind],
		}[sig.Name]
		var truth int64
		if holds {
			if truth = -1; sig.Result.Lanes == 1 {
				truth = 1
			}
		}
		return fromInt(sig.Result.Kind, big.NewInt(truth)), true
	}))
}

func TestSelects(t *testing.T) {
	checkValues(t, overloads("select bitselect", sampled), anyAwkward, exactly(func(sig clstd.Signature, args []number) (number, bool) {
		a, b, c := args[0], args[1], args[2]
		switch {
		case sig.Name == "bitselect":
			return number{a.kind, a.bits&^c.bits | b.bits&c.bits}, true
		case topBit(c) || sig.Result.Lanes == 1 && c.bits != 0:
			return b, true
		}
		return a, true
	}))
}

func TestAnyAndAll(t *testing.T) {
	checkValues(t, overloads("any all", sampled), anyAwkward, func(sig clstd.Signature, args [][]number, got []number) string {
		want := slices.ContainsFunc(args[0], topBit)
		if sig.Name == "all" {
			want = !slices.ContainsFunc(args[0], func(n number) bool { return !topBit(n) })
		}
		if got[0].bits > 1 || (got[0].bits == 1) != want {
			return fmt.Sprint("want ", want)
		}
		return ""
	})
}

func TestShuffles(t *testing.T) {
	sigs := overloads("shuffle shuffle2", func(sig clstd.Signature) bool {
		return *everyWidth || sig.Result.Lanes == 2<<(sig.Result.Kind%4) && sig.Result.Kind%3 != 0
	})
	checkValues(t, sigs, anyAwkward, func(_ clstd.Signature, args [][]number, got []number) string {
		choices := slices.Concat(args[:len(args)-1]...)
		for lane, index := range args[len(args)-1] {
			if want := choices[index.bits%uint64(len(choices))]; got[lane] != want {
				return fmt.Sprintf("lane %d should be %v", lane, want)
			}
		}
		return ""
	})
}
