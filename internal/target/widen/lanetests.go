package widen

// Code that keeps its own vectors often tests them lane by lane: v.s0 == x || v.s1 == x || ...
// Such a chain becomes one comparison of the whole vector, and a test of the bits of its mask.

import "github.com/trefoil-cl/trefoil/internal/ir"

// laneTest says that a comparison holds in some of a set of lanes, or in all of them.
type laneTest struct {
	op       ir.Op
	operands [2]ir.Value // each a vector, or a scalar for every lane
	count    int         // of the vector's lanes
	lanes    int64
	joinedBy ir.Op // OpOr, OpAnd, or OpInvalid for one lane
}

// joinLaneTests needs sorted blocks.
func joinLaneTests(f *ir.Func) {
	tests := map[ir.Value]laneTest{}
	f.Rewrite(func(b *ir.Builder, v ir.Value) ir.Value {
		op := f.Op(v)
		if f.Type(v) != ir.Bool {
			return v
		}
		if class := op.Info().Class; class == ir.ClassIntCompare || class == ir.ClassFloatCompare {
			if t, ok := oneLaneTest(f, v); ok {
				tests[v] = t
			}
		}
		if op != ir.OpAnd && op != ir.OpOr {
			return v
		}
		x, y := tests[f.Arg(v, 0)], tests[f.Arg(v, 1)]
		joins := func(t laneTest) bool { return t.lanes != 0 && (t.joinedBy == op || t.joinedBy == ir.OpInvalid) }
		if !joins(x) || !joins(y) || x.op != y.op || x.operands != y.operands {
			return v
		}
		x.lanes, x.joinedBy = x.lanes|y.lanes, op
		joined := x.emit(b)
		tests[joined] = x
		return joined
	})
}

func oneLaneTest(f *ir.Func, compare ir.Value) (t laneTest, ok bool) {
	t.op = f.Op(compare)
	for i, arg := range f.Args(compare) {
		if t.operands[i] = arg; f.Op(arg) != ir.OpExtract {
			continue
		}
		vector, lane := f.Arg(arg, 0), int64(1)<<f.Instr(arg).Aux
		if t.lanes != 0 && (t.lanes != lane || t.count != f.Type(vector).Lanes()) {
			return t, false
		}
		t.operands[i], t.lanes, t.count = vector, lane, f.Type(vector).Lanes()
	}
	if t.op.Has(ir.Commutes) && t.operands[0] > t.operands[1] {
		t.operands[0], t.operands[1] = t.operands[1], t.operands[0]
	}
	return t, t.lanes != 0
}

func (t laneTest) emit(b *ir.Builder) ir.Value {
	operands := t.operands
	for i, x := range operands {
		if !b.F.Type(x).IsVector() {
			operands[i] = b.Splat(x, t.count)
		}
	}
	holds := b.OpImm(ir.OpAnd, b.Emit(ir.OpMaskBits, ir.I32, 0, b.Op(t.op, operands[:]...)), t.lanes)
	if t.joinedBy == ir.OpAnd {
		return b.OpImm(ir.OpEq, holds, t.lanes)
	}
	return b.OpImm(ir.OpNe, holds, 0)
}
