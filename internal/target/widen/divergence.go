package widen

// Finding the branches that an author should hear of.

import (
	"cmp"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// eachDivergence leaves out branches to rare code, and bounds tests, which split one vector at most.
func (a *analysis) eachDivergence(report func(diag.Pos)) {
	f := a.f
	isCold := func(b ir.BlockID) bool { return f.Blocks[b].Cold }
	for b := range ir.BlockID(len(f.Blocks)) {
		if !a.diverges(b) || isCold(b) || slices.ContainsFunc(f.Blocks[b].Succs, isCold) {
			continue
		}
		branch := f.Terminator(b)
		if cause := a.dataTest(f.Arg(branch, 0), maxGuardDepth); cause != ir.None {
			report(cmp.Or(f.Instr(cause).Pos, f.Instr(branch).Pos))
		}
	}
}

// dataTest returns a part of a condition that depends on more than the work-item's place, or None.
func (a *analysis) dataTest(cond ir.Value, depth int) ir.Value {
	if a.f.Op(cond).Info().Class == ir.ClassBitwise && depth > 0 {
		return cmp.Or(a.dataTest(a.f.Arg(cond, 0), depth-1), a.dataTest(a.f.Arg(cond, 1), depth-1))
	}
	if a.isGuard(cond, true, 0) || a.isGuard(cond, false, 0) {
		return ir.None
	}
	return cond
}
