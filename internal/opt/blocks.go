package opt

// Tidying the control-flow graph: a block joins its only predecessor, and edges go round empty
// blocks. The empty block in front of a loop stays, since the loop passes would only put it back.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// tidyBlocks takes and leaves the blocks sorted. It reports whether a branch became a jump, after
// which its condition may be dead.
func tidyBlocks(f *ir.Func) (lostBranch bool) {
	changed, lostPhis := false, false
	headers := make([]bool, len(f.Blocks)) // bypassing changes none
	for b := range headers {
		headers[b] = f.IsLoopHeader(ir.BlockID(b))
	}
	for b := ir.BlockID(len(f.Blocks) - 1); b > 0; b-- {
		if bypassable(f, b, headers) {
			lostBranch = bypass(f, b) || lostBranch
			changed = true
		}
	}
	for b := range ir.BlockID(len(f.Blocks)) {
		for len(f.Blocks[b].Succs) == 1 && len(f.Blocks[f.Blocks[b].Succs[0]].Preds) == 1 {
			lostPhis = lostPhis || len(f.Phis(f.Blocks[b].Succs[0])) > 0
			absorbSucc(f, b)
			changed = true
		}
	}
	if lostPhis {
		f.ResolveAliases()
	}
	if changed {
		f.SortBlocks()
	}
	return lostBranch
}

func bypassable(f *ir.Func, b ir.BlockID, headers []bool) bool {
	block := &f.Blocks[b]
	if len(block.Values) != 1 || len(block.Succs) != 1 || headers[b] {
		return false
	}
	succ := block.Succs[0]
	if succ < b {
		return len(block.Preds) == 1 // a loop keeps its one latch
	}
	return len(f.Blocks[succ].Preds) > 1 && !headers[succ] && !f.ShieldsPhis(b)
}

// bypass sends the predecessors of the empty block b straight to its successor, but for any whose
// two edges would then bring a phi different values.
func bypass(f *ir.Func, b ir.BlockID) (lostBranch bool) {
	succ := f.Blocks[b].Succs[0]
	if preds := f.Blocks[b].Preds; len(preds) == 1 && !slices.Contains(f.Blocks[preds[0]].Succs, succ) {
		replaceSucc(f, preds[0], b, succ)
		f.Blocks[succ].Preds[f.PredIndex(succ, b)] = preds[0]
		f.Blocks[b] = ir.Block{}
		return false
	}
	for i := len(f.Blocks[b].Preds) - 1; i >= 0; i-- {
		pred := f.Blocks[b].Preds[i]
		switch {
		case !slices.Contains(f.Blocks[pred].Succs, succ):
			replaceSucc(f, pred, b, succ)
			addPredLike(f, succ, pred, b)
			f.RemovePred(b, i)
		case samePhiArgs(f, succ, pred, b):
			dropEdge(f, pred, b)
			lostBranch = true
		}
	}
	if len(f.Blocks[b].Preds) == 0 {
		f.RemovePred(succ, f.PredIndex(succ, b))
		f.Blocks[b] = ir.Block{}
	}
	return lostBranch
}

func samePhiArgs(f *ir.Func, b, pred1, pred2 ir.BlockID) bool {
	i, j := f.PredIndex(b, pred1), f.PredIndex(b, pred2)
	for _, phi := range f.Phis(b) {
		if f.Arg(phi, i) != f.Arg(phi, j) {
			return false
		}
	}
	return true
}

// absorbSucc appends to b its only successor, which has no other predecessor. It leaves aliases.
func absorbSucc(f *ir.Func, b ir.BlockID) {
	block := &f.Blocks[b]
	succ := block.Succs[0]
	next := &f.Blocks[succ]
	f.Delete(pop(&block.Values))
	for _, v := range next.Values {
		if f.Op(v) == ir.OpPhi {
			f.Replace(v, f.Arg(v, 0))
			continue
		}
		f.Instr(v).Block = b
		block.Values = append(block.Values, v)
	}
	block.Succs = next.Succs
	for _, after := range block.Succs {
		f.Blocks[after].Preds[f.PredIndex(after, succ)] = b
	}
	*next = ir.Block{}
}
