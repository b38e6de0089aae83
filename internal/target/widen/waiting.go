package widen

// Where the lanes of a vector go different ways, the code takes the earlier way while the other
// lanes wait. This is partial linearisation (Moll and Hack, PLDI 2018): a uniform branch stays a
// branch, but none may jump past a block where lanes could be waiting.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// waiters is the set of blocks at which lanes may be waiting, in order. It is never changed in place.
type waiters []waiter

type waiter struct {
	at    ir.BlockID
	since ir.BlockID // the latest block that may have sent lanes there
}

func (w waiters) find(b ir.BlockID) (int, bool) {
	return slices.BinarySearchFunc(w, b, func(x waiter, b ir.BlockID) int { return int(x.at - b) })
}

func (w waiters) has(b ir.BlockID) bool {
	_, found := w.find(b)
	return found
}

// with returns the set with x in it, and whether that is news.
func (w waiters) with(x waiter) (waiters, bool) {
	i, found := w.find(x.at)
	switch {
	case !found:
		return slices.Concat(w[:i], waiters{x}, w[i:]), true
	case w[i].since < x.since:
		w = slices.Clone(w)
		w[i] = x
		return w, true
	}
	return w, false
}

func (w waiters) union(other waiters) (waiters, bool) {
	if len(w) == 0 {
		return other, len(other) > 0
	}
	grew := false
	for _, x := range other {
		var added bool
		w, added = w.with(x)
		grew = grew || added
	}
	return w, grew
}

// next returns the block to run once from has sent its lanes to targets, and who waits meanwhile.
func (w waiters) next(from ir.BlockID, targets ...ir.BlockID) (ir.BlockID, waiters) {
	for _, target := range targets {
		w, _ = w.with(waiter{target, from})
	}
	return w[0].at, w[1:]
}

// blockPlan is what the analysis knows of the lanes at the start of a block.
type blockPlan struct {
	waiting waiters
	// ownMask: some lanes that ran the block's parent may be missing.
	ownMask bool
	// mixes: lanes may arrive at different times, so that even equal operands make its phis vary.
	mixes bool
}

// planEntry decides whether b needs a mask. A block that does is skipped when its mask is empty.
func (a *analysis) planEntry(b ir.BlockID) {
	plan := &a.blocks[b]
	plan.ownMask = slices.ContainsFunc(plan.waiting, func(x waiter) bool { return x.since >= a.parent[b] })
	if plan.ownMask && !a.f.IsLoopHeader(b) {
		a.flow(plan.waiting.next(b))
	}
}

// planExit passes on who is waiting. It reports whether an earlier block has learned something.
func (a *analysis) planExit(b ir.BlockID) bool {
	waiting, succs := a.blocks[b].waiting, a.f.Blocks[b].Succs
	if a.isLatch(b) {
		// Lanes that left in earlier iterations count as missing from the header onward.
		header := succs[0]
		again := slices.Clone(waiting)
		for i := range again {
			again[i].since = min(again[i].since, a.parent[header])
		}
		return a.flow(header, again)
	}
	for _, succ := range succs {
		if waiting.has(succ) {
			a.blocks[succ].mixes = true
		}
	}
	if a.diverges(b) {
		a.flow(waiting.next(b, succs...))
		return false
	}
	for _, succ := range succs {
		a.flow(waiting.next(b, succ))
	}
	return false
}

func (a *analysis) flow(to ir.BlockID, waiting waiters) (grew bool) {
	a.blocks[to].waiting, grew = a.blocks[to].waiting.union(waiting)
	return grew
}

// diverges reports whether b ends in a branch that lanes may take differently.
func (a *analysis) diverges(b ir.BlockID) bool {
	last := a.f.Terminator(b)
	return a.f.Op(last) == ir.OpBranch && !a.shape(a.f.Arg(last, 0)).isUniform()
}

// hasLongWaits reports whether lanes could wait at so many blocks at once, as in a switch of hundreds
// of cases that fall through, that the work of keeping their masks would dwarf the function.
func hasLongWaits(f *ir.Func) bool {
	const usual, perBlock, wideJoin, blendCost = 1 << 16, 64, 128, 8
	passed := 0
	for b := 1; b < len(f.Blocks); b++ {
		if preds := f.Blocks[b].Preds; len(preds) > 0 {
			passed += b - int(slices.Min(preds))
			if len(preds) > wideJoin { // each edge blends each phi
				passed += blendCost * len(preds) * len(f.Phis(ir.BlockID(b)))
			}
		}
	}
	return passed > usual+perBlock*len(f.Blocks)
}
