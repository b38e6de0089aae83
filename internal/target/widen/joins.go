package widen

// This file shortens chains of joins, so that lanes wait in fewer places.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// mergeJoins folds a join that holds only phis into the join that it leads to. Nested choices end
// in a chain of these, and lanes would wait at every one. The blocks are sorted, and stay so.
func mergeJoins(f *ir.Func) {
	var usedElsewhere []bool
	for b := ir.BlockID(len(f.Blocks) - 1); b > 0; b-- {
		if !isBareJoin(f, b) {
			continue
		}
		if usedElsewhere == nil {
			usedElsewhere = make([]bool, f.NumValues())
			eachOperand(f, func(user ir.Value, i int, arg ir.Value) {
				if f.Op(user) != ir.OpPhi || operandBlock(f, user, i) != f.Instr(arg).Block {
					usedElsewhere[arg] = true
				}
			})
		}
		if !slices.ContainsFunc(f.Phis(b), func(phi ir.Value) bool { return usedElsewhere[phi] }) {
			bypass(f, b)
		}
	}
	f.SortBlocks()
}

func isBareJoin(f *ir.Func, b ir.BlockID) bool {
	block := &f.Blocks[b]
	if len(block.Preds) < 2 || len(block.Succs) != 1 || len(block.Values) != len(f.Phis(b))+1 {
		return false
	}
	next := block.Succs[0]
	return !f.ShieldsPhis(b) && !f.IsLoopHeader(b) && !f.IsLoopHeader(next) &&
		!slices.ContainsFunc(block.Preds, func(pred ir.BlockID) bool { return slices.Contains(f.Blocks[pred].Succs, next) })
}

// bypass sends the predecessors of a bare join to its successor.
func bypass(f *ir.Func, b ir.BlockID) {
	next := f.Blocks[b].Succs[0]
	edge := f.PredIndex(next, b)
	for i, pred := range f.Blocks[b].Preds {
		f.Blocks[pred].Succs[slices.Index(f.Blocks[pred].Succs, b)] = next
		f.Blocks[next].Preds = append(f.Blocks[next].Preds, pred)
		for _, phi := range f.Phis(next) {
			arg := f.Arg(phi, edge)
			if f.Instr(arg).Block == b {
				arg = f.Arg(arg, i)
			}
			f.AddArg(phi, arg)
		}
	}
	f.RemovePred(next, edge)
	f.Blocks[b].Preds, f.Blocks[b].Succs = nil, nil
}
