package opt_test

// Small random expressions, tried at the inputs where rules go wrong: at and next to their constants.

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/opt"
	"github.com/trefoil-cl/trefoil/internal/target/interp"
)

// expression makes a function of two integers, which may first test them.
func expression(seed uint64) (*ir.Func, *generator) {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 5))}
	t := g.intType()
	g.f = &ir.Func{Name: "expression", Params: []ir.Param{{Name: "x", Type: t}, {Name: "y", Type: pick(g, t, g.intType())}}}
	g.f.Result = pick(g, t, t, g.intType(), ir.Bool, g.anyType())
	g.b, g.values = ir.NewBuilder(g.f, g.f.NewBlock()), []ir.Value{g.f.Param(0), g.f.Param(1)}
	g.favourite = t
	for range g.IntN(3) {
		away, stay := g.f.NewBlock(), g.f.NewBlock()
		g.b.Branch(g.value(ir.Bool, 1), stay, away)
		g.within(away, false, func() { g.b.Return(g.storable(g.value(g.f.Result, 2))) })
		g.b.Block = stay
	}
	g.b.Return(g.storable(g.value(g.f.Result, 2+g.IntN(2))))
	return g.f, g
}

func TestExpressionsKeepTheirValues(t *testing.T) {
	eachSeed(t, func(seed uint64) error {
		for i := range uint64(5) {
			if err := checkExpression(5*seed + i); err != nil {
				return err
			}
		}
		return nil
	})
}

func checkExpression(seed uint64) error {
	before, g := expression(seed)
	after := before.Clone()
	opt.Combine(after)
	opt.IfConvert(after)
	opt.ExpandDivisions(after)
	if err := ir.VerifyFunc(after); err != nil {
		return err
	}
	edges := []uint64{0, 1 << 7, 1 << 15, 1 << 31, 1 << 32, 1 << 63}
	for v := range ir.Value(before.NumValues()) {
		if n, ok := before.ConstSigned(v); ok {
			edges = append(edges, uint64(n), -uint64(n))
		}
	}
	input := func() uint64 {
		return pick(g, g.Uint64(), pick(g, edges...), pick(g, edges...)+g.Uint64N(5)-2, pick(g, edges...)+pick(g, edges...))
	}
	var callers [2]*interp.Caller
	for i, f := range []*ir.Func{before, after} {
		var err error
		if callers[i], err = interp.NewCaller(f); err != nil {
			return err
		}
	}
	for range 150 {
		x := input()
		y := pick(g, input(), input(), x+g.Uint64N(5)-2)
		want, err := callers[0].Call(x, y)
		if err != nil {
			return err
		}
		if got, _ := callers[1].Call(x, y); !slices.Equal(got, want) {
			return fmt.Errorf("at (%#x, %#x) got %#x, want %#x\n%s\n%s", x, y, got, want, before, after)
		}
	}
	return nil
}
