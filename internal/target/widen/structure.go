package widen

// Widening needs control flow of one form. A function has one return. A loop has a preheader, a
// latch that only jumps back, and one exit block, whose phis hold all that is used afterwards.
// Blocks are numbered so that each comes after its predecessors, back edges aside; so that the
// blocks which one dominates follow it; and so that a loop is a run from header to latch, followed
// by its exit.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// structure describes a function in that form.
type structure struct {
	f *ir.Func
	// parent is each block's immediate dominator, except that the parent of a loop's exit is the
	// loop's preheader: the last block that all its work-items passed together.
	parent []ir.BlockID
	end    []ir.BlockID // the block after those that descend from each
	depth  []int32      // loops around each block
	header []ir.BlockID // of the innermost of those
}

func restructure(f *ir.Func) *structure {
	f.SortBlocks()
	mergeJoins(f)
	mergeReturns(f)
	dom, loops := ir.CanonicalLoops(f)
	if loops.Irreducible || deepest(loops) > deepNest {
		makeReducible(f)
		dom, loops = ir.CanonicalLoops(f)
	}
	for depth := deepest(loops); depth > 0; depth-- {
		closeLoops(f, dom, loops, depth)
		dom, loops = ir.CanonicalLoops(f)
	}
	return number(f, dom, loops)
}

func deepest(loops *ir.LoopForest) (depth int) {
	for _, loop := range loops.Loops {
		depth = max(depth, loop.Depth)
	}
	return depth
}

func mergeReturns(f *ir.Func) {
	var ends []ir.BlockID
	for b := range ir.BlockID(len(f.Blocks)) {
		if len(f.Blocks[b].Succs) == 0 {
			ends = append(ends, b)
		}
	}
	if len(ends) == 0 || len(ends) == 1 && f.Op(f.Terminator(ends[0])) == ir.OpReturn {
		return
	}
	exit := f.NewBlock()
	var results []ir.Value
	for _, b := range ends {
		if args := f.Args(f.Terminator(b)); len(args) > 0 {
			results = append(results, args[0])
		} else if f.Result != ir.Void {
			results = append(results, f.Undef(f.Result))
		}
		removeTerminator(f, b)
		ir.NewBuilder(f, b).Jump(exit)
	}
	result := ir.None
	if f.Result != ir.Void {
		result = f.NewPhi(exit, f.Result, results...)
	}
	ir.NewBuilder(f, exit).Return(result)
}

// number puts the blocks in their order: a preorder of the dominator tree, once each loop's exit
// has been made the last child of the preheader.
func number(f *ir.Func, dom *ir.DomTree, loops *ir.LoopForest) *structure {
	n := len(f.Blocks)
	parent := slices.Clone(dom.Parent)
	for b := 1; b < n; b++ {
		if loop := loops.Of[parent[b]]; !loops.Contains(loop, ir.BlockID(b)) {
			parent[b] = dom.Parent[loop.Header]
		}
	}
	// Blocks are sorted, so every parent has a lower number than its children.
	size, place := make([]ir.BlockID, n), make([]ir.BlockID, n)
	for b := n - 1; b > 0; b-- {
		size[b]++
		size[parent[b]] += size[b]
	}
	free := make([]ir.BlockID, n)
	free[0] = 1
	order := make([]ir.BlockID, n)
	s := &structure{f: f, parent: make([]ir.BlockID, n), end: make([]ir.BlockID, n), depth: make([]int32, n)}
	s.end[0] = ir.BlockID(n)
	put := func(b ir.BlockID) {
		p := parent[b]
		place[b], free[b] = free[p], free[p]+1
		free[p] += size[b]
		order[place[b]], s.end[place[b]] = b, free[p]
		s.parent[place[b]], s.depth[place[b]] = place[p], int32(loops.Depth(b))
	}
	for b := ir.BlockID(1); int(b) < n; b++ {
		// The shorter arm of a branch goes first, or in a chain of else-ifs every arm would wait.
		for _, arm := range f.Blocks[parent[b]].Succs {
			if place[arm] == 0 && size[arm] < size[b] && len(f.Blocks[arm].Preds) == 1 && parent[arm] == parent[b] {
				put(arm)
			}
		}
		if place[b] == 0 {
			put(b)
		}
	}
	s.header = make([]ir.BlockID, n)
	for b, loop := range loops.Of {
		if loop != nil {
			s.header[place[b]] = place[loop.Header]
		}
	}
	f.Reorder(order)
	return s
}

// isLatch reports whether b jumps back.
func (s *structure) isLatch(b ir.BlockID) bool {
	succs := s.f.Blocks[b].Succs
	return len(succs) == 1 && succs[0] <= b
}
