package opt

// If-conversion runs a short, pure arm whatever the condition, and selects the result. In widened
// code both arms of a branch run anyway, and the masks cost more than a few instructions do. But
// a branch that all work-items take alike needs no mask, so there the arms must be shorter.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

const (
	// maxSpeculated bounds the cost of the arms and the selects together.
	maxSpeculated = 28
	// maxChained is lower, since a test that is merged with another saves only a branch.
	maxChained = 12
	// maxUniform serves where the arms vary between work-items, and the condition does not.
	maxUniform = 7
	tooCostly  = 1 << 20
)

// IfConvert turns small diamonds and triangles into selects, and joins tests that lead to the same
// place with and. It leaves Cold blocks behind their branches.
func IfConvert(f *ir.Func) {
	f.SortBlocks()
	changed, ids := false, idUse{f: f}
	for b := ir.BlockID(len(f.Blocks) - 1); b >= 0; b-- {
		for len(f.Blocks[b].Succs) == 2 && (convertDiamond(f, b, &ids) || convertArm(f, b, 0, &ids) || convertArm(f, b, 1, &ids)) {
			changed = true
			// Taking in a short join lets b be the arm of a branch above it.
			if succs := f.Blocks[b].Succs; len(succs) == 1 && len(f.Blocks[succs[0]].Preds) == 1 && len(f.Blocks[succs[0]].Values) <= maxSpeculated {
				absorbSucc(f, b)
			}
		}
	}
	if changed {
		f.SortBlocks()
		f.ResolveAliases()
		Combine(f)
	}
}

// weight estimates the time that a pure instruction takes.
func weight(f *ir.Func, v ir.Value) int {
	n := nodeOf(f, v)
	lanes := (n.t.Lanes() + 1) / 2
	switch n.op {
	case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem:
		if f.Op(n.y) == ir.OpConst {
			return 6 * lanes
		}
		return 30 * lanes
	case ir.OpFDiv, ir.OpSqrt:
		return 8 * lanes
	case ir.OpExtract, ir.OpInsert, ir.OpVector, ir.OpSplat, ir.OpShuffle, ir.OpBitcast, ir.OpSpaceCast:
		return 1
	}
	return lanes
}

// armCost returns the cost of running an arm when its branch does not lead to it.
func armCost(f *ir.Func, arm ir.BlockID, paired []ir.Value) (cost int) {
	block := &f.Blocks[arm]
	if len(block.Preds) != 1 || block.Cold || len(block.Values) > maxSpeculated {
		return tooCostly
	}
	for _, v := range block.Values[:len(block.Values)-1] {
		switch op := f.Op(v); {
		case op.Pure():
			cost += weight(f, v)
		case slices.Contains(paired, v), op == ir.OpLoad && !isVolatile(f, v) && cannotFault(f, f.Arg(v, 0), int64(f.Type(v).Size())):
			cost++
		default:
			return tooCostly
		}
	}
	return cost
}

// selectCost returns the cost of choosing between what two predecessors bring to b's phis.
func selectCost(f *ir.Func, b, pred1, pred2 ir.BlockID) (cost int) {
	phis := f.Phis(b)
	if len(phis) == 0 {
		return 0
	}
	i, j := f.PredIndex(b, pred1), f.PredIndex(b, pred2)
	for _, phi := range phis {
		if f.Arg(phi, i) != f.Arg(phi, j) {
			cost += weight(f, phi)
		}
	}
	return cost
}

// speculate moves all of arm but its stores and terminator to the end of b.
func speculate(f *ir.Func, b, arm ir.BlockID) {
	values := f.Blocks[arm].Values
	for _, v := range values[:len(values)-1] {
		if f.Op(v) != ir.OpStore {
			moveToEnd(f, v, b)
		}
	}
}

// mergeEdges makes one edge from b of the two that reach join from the true and false sides of b's
// branch. The caller mends the successors.
func mergeEdges(f *ir.Func, b, join ir.BlockID, sides [2]ir.BlockID) {
	branch := f.Terminator(b)
	builder := ir.Builder{F: f, Block: b, Pos: f.Instr(branch).Pos}
	i, j := f.PredIndex(join, sides[0]), f.PredIndex(join, sides[1])
	for _, phi := range f.Phis(join) {
		if x, y := f.Arg(phi, i), f.Arg(phi, j); x != y {
			f.SetArg(phi, i, builder.Select(f.Arg(branch, 0), x, y))
		}
	}
	f.Blocks[join].Preds[i] = b
	f.RemovePred(join, j)
}

func convertDiamond(f *ir.Func, b ir.BlockID, ids *idUse) bool {
	arms := [2]ir.BlockID(f.Blocks[b].Succs)
	after, other := f.Blocks[arms[0]].Succs, f.Blocks[arms[1]].Succs
	if len(after) != 1 || len(other) != 1 || after[0] != other[0] {
		return false
	}
	join, pairs := after[0], pairAccesses(f, arms)
	cost := armCost(f, arms[0], pairs[0]) + armCost(f, arms[1], pairs[1])
	if cost > maxSpeculated {
		return false
	}
	if cost += selectCost(f, join, arms[0], arms[1]); cost > maxSpeculated || cost > maxUniform && ids.sparesWork(b, arms[:]...) {
		return false
	}
	speculate(f, b, arms[0])
	speculate(f, b, arms[1])
	pairs.merge(f, b)
	mergeEdges(f, b, join, arms)
	endInJump(f, b, join)
	f.Blocks[arms[0]], f.Blocks[arms[1]] = ir.Block{}, ir.Block{}
	return true
}

// convertArm takes in the successor on one side, if it may lead on to the successor on the other.
func convertArm(f *ir.Func, b ir.BlockID, side int, ids *idUse) bool {
	arm, join := f.Blocks[b].Succs[side], f.Blocks[b].Succs[1-side]
	after, limit := f.Blocks[arm].Succs, maxSpeculated
	if len(after) == 0 || after[0] != join && after[len(after)-1] != join {
		return false
	}
	if len(after) == 2 {
		limit = maxChained
	}
	cost := armCost(f, arm, nil)
	if cost > limit {
		return false
	}
	if cost += selectCost(f, join, arm, b); cost > limit || cost > maxUniform && ids.sparesWork(b, arm) {
		return false
	}
	speculate(f, b, arm)
	sides := [2]ir.BlockID{b, b}
	sides[side] = arm
	mergeEdges(f, b, join, sides)
	if len(after) == 1 {
		endInJump(f, b, join)
	} else {
		onward := otherSucc(f, arm, join)
		first, second := leadsTo(f, b, b, arm), leadsTo(f, b, arm, onward)
		branch := f.Terminator(b)
		builder := ir.Builder{F: f, Block: b, Pos: f.Instr(branch).Pos}
		f.SetArg(branch, 0, builder.Op(ir.OpAnd, first, second))
		f.Blocks[b].Succs[0], f.Blocks[b].Succs[1] = onward, join
		f.Blocks[onward].Preds[f.PredIndex(onward, arm)] = b
	}
	f.Blocks[arm] = ir.Block{}
	return true
}

// leadsTo computes, at the end of b, whether the branch of from goes to succ.
func leadsTo(f *ir.Func, b, from, succ ir.BlockID) ir.Value {
	branch := f.Terminator(from)
	if f.Blocks[from].Succs[0] == succ {
		return f.Arg(branch, 0)
	}
	return (&ir.Builder{F: f, Block: b, Pos: f.Instr(branch).Pos}).Not(f.Arg(branch, 0))
}
