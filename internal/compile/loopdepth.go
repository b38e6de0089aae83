package compile

// This file measures how deeply loops nest. ir.FindLoops cannot serve, since its cost grows with the
// depth that is to be bounded here.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// MaxLoopDepth bounds a nest of loops, however they are written. Several passes look at a block once
// for each loop around it.
const MaxLoopDepth = 256

// loopDepths returns the number of natural loops around each block, or nil if f plainly has none.
func loopDepths(f *ir.Func) []int32 {
	if !jumpsBack(f) {
		return nil
	}
	dom, n := ir.Dominators(f), len(f.Blocks)
	depths := make([]int32, n)
	links := slices.Repeat([]ir.BlockID{ir.NoBlock}, 2*n)
	// around is the header of the innermost loop that has a block but not as its header. above leads to the outermost so far.
	around, above := links[:n], links[n:]
	var work []ir.BlockID
	for _, header := range slices.Backward(dom.Order) {
		for _, pred := range f.Blocks[header].Preds {
			if dom.Dominates(header, pred) {
				depths[header], work = 1, append(work, pred)
			}
		}
		for len(work) > 0 {
			b := outermost(above, work[len(work)-1])
			if work = work[:len(work)-1]; b != header && dom.Dominates(header, b) {
				around[b], above[b] = header, header
				work = append(work, f.Blocks[b].Preds...)
			}
		}
	}
	for _, b := range dom.Order {
		if around[b] != ir.NoBlock {
			depths[b] += depths[around[b]]
		}
	}
	return depths
}

func jumpsBack(f *ir.Func) bool {
	for b := range f.Blocks {
		if slices.ContainsFunc(f.Blocks[b].Preds, func(pred ir.BlockID) bool { return int(pred) >= b }) {
			return true
		}
	}
	return false
}

// outermost follows above to its end, and halves the path.
func outermost(above []ir.BlockID, b ir.BlockID) ir.BlockID {
	for above[b] != ir.NoBlock {
		if next := above[above[b]]; next != ir.NoBlock {
			above[b] = next
		}
		b = above[b]
	}
	return b
}
