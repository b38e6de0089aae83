package widen

// Widening computes a vector where its source value stood, though often only a masked or cold path
// needs it. Such values move down to where they are used.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// sink moves a pure value if only cold code needs it, or if it is a vector made from scalars alone,
// which keeps no other vector alive. It needs sorted blocks.
func sink(f *ir.Func) {
	dom := ir.Dominators(f)
	loops := ir.FindLoops(f, dom)
	light := findLight(f)
	// needed is the latest block that dominates the uses seen so far.
	needed := slices.Repeat([]ir.BlockID{ir.NoBlock}, f.NumValues())
	use := func(v ir.Value, at ir.BlockID) {
		if f.Instr(v).Block == ir.NoBlock {
			return
		}
		if needed[v] == ir.NoBlock {
			needed[v] = at
		}
		for !dom.Dominates(needed[v], at) {
			needed[v] = dom.Parent[needed[v]]
		}
	}
	for b := range ir.BlockID(len(f.Blocks)) {
		for _, phi := range f.Phis(b) {
			for i, arg := range f.Args(phi) {
				use(arg, f.Blocks[b].Preds[i])
			}
		}
	}
	arrived := make([][]ir.Value, len(f.Blocks))
	for b := ir.BlockID(len(f.Blocks) - 1); b >= 0; b-- {
		for _, v := range slices.Backward(f.Blocks[b].Values[len(f.Phis(b)):]) {
			to := b
			if f.Op(v).Pure() && needed[v] != ir.NoBlock {
				for to = needed[v]; to != b && !loops.Contains(loops.Of[to], b); {
					to = dom.Parent[to]
				}
				if !light[v] && (!f.Blocks[to].Cold || f.Blocks[b].Cold) {
					to = b
				}
			}
			if to != b {
				f.Instr(v).Block, arrived[to] = to, append(arrived[to], v)
			}
			for _, arg := range f.Args(v) {
				use(arg, to)
			}
		}
	}
	for b := range ir.BlockID(len(f.Blocks)) {
		block := &f.Blocks[b]
		block.Values = slices.DeleteFunc(block.Values, func(v ir.Value) bool { return f.Instr(v).Block != b })
		slices.Reverse(arrived[b])
		block.Values = slices.Insert(block.Values, len(f.Phis(b)), arrived[b]...)
	}
}

func findLight(f *ir.Func) []bool {
	light := make([]bool, f.NumValues())
	heavy := func(v ir.Value) bool { return f.Type(v).IsVector() && !light[v] && f.Instr(v).Block != ir.NoBlock }
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Values {
			light[v] = f.Type(v).IsVector() && f.Op(v).Pure() && !slices.ContainsFunc(f.Args(v), heavy)
		}
	}
	return light
}
