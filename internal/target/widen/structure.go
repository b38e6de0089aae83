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
}

func restructure(f *ir.Func) *structure {
	f.SortBlocks()
	mergeReturns(f)
	dom, loops := ir.CanonicalLoops(f)
	if loops.Irreducible {
		makeReducible(f)
		dom, loops = ir.CanonicalLoops(f)
	}
	deepest := 0
	for _, loop := range loops.Loops {
		deepest = max(deepest, loop.Depth)
	}
	for depth := deepest; depth > 0; depth-- {
		closeLoops(f, dom, loops, depth)
		dom, loops = ir.CanonicalLoops(f)
	}
	return number(f, dom, loops)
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

// closedLoop is a loop that has been given its one exit.
type closedLoop struct {
	exit    ir.BlockID
	sources []ir.BlockID // of the edges that led out, in the order of the exit's Preds
}

// closeLoops gives their latches and exits to the loops at one depth.
func closeLoops(f *ir.Func, dom *ir.DomTree, loops *ir.LoopForest, depth int) {
	owner := make([]*closedLoop, len(f.Blocks))
	for _, loop := range loops.Loops {
		if loop.Depth != depth {
			continue
		}
		closed := mergeExits(f, loops, loop)
		for _, b := range loop.Blocks {
			owner[b] = closed
		}
		if latch := loop.Latches[0]; len(f.Blocks[latch].Succs) > 1 {
			bare := f.SplitEdge(latch, loop.Header)
			owner = append(owner, make([]*closedLoop, int(bare)+1-len(owner))...)
			owner[bare] = closed
		}
	}
	owner = append(owner, make([]*closedLoop, len(f.Blocks)-len(owner))...)

	type use struct {
		user ir.Value
		i    int
	}
	var outside []use
	eachOperand(f, func(user ir.Value, i int, arg ir.Value) {
		if home := f.Instr(arg).Block; home != ir.NoBlock && owner[home] != nil && owner[home] != owner[operandBlock(f, user, i)] {
			outside = append(outside, use{user, i})
		}
	})
	afterLoop := make(map[ir.Value]ir.Value, len(outside))
	for _, u := range outside {
		v := f.Arg(u.user, u.i)
		if afterLoop[v] == ir.None {
			home := f.Instr(v).Block
			args := make([]ir.Value, len(owner[home].sources))
			for i, source := range owner[home].sources {
				if args[i] = v; !dom.Dominates(home, source) {
					args[i] = f.Undef(f.Type(v))
				}
			}
			afterLoop[v] = f.NewPhi(owner[home].exit, f.Type(v), args...)
		}
		f.SetArg(u.user, u.i, afterLoop[v])
	}
}

func mergeExits(f *ir.Func, loops *ir.LoopForest, loop *ir.Loop) *closedLoop {
	var sources, targets []ir.BlockID
	for _, b := range loop.Blocks {
		for _, succ := range f.Blocks[b].Succs {
			if !loops.Contains(loop, succ) {
				sources, targets = append(sources, b), append(targets, succ)
			}
		}
	}
	switch {
	case len(targets) == 0:
		return &closedLoop{}
	case !slices.ContainsFunc(targets, func(b ir.BlockID) bool { return b != targets[0] }):
		exit := f.MergePreds(targets[0], sources)
		return &closedLoop{exit, f.Blocks[exit].Preds}
	}
	exit := f.NewBlock()
	pads, choices := make([]ir.BlockID, len(sources)), make([]ir.Value, len(sources))
	for i, source := range sources {
		pads[i], choices[i] = f.SplitEdge(source, targets[i]), f.ConstInt(ir.I32, int64(i))
		f.Blocks[pads[i]].Preds = nil
		f.Blocks[source].Succs[slices.Index(f.Blocks[source].Succs, pads[i])] = exit
	}
	f.Blocks[exit].Preds = slices.Clone(sources)
	dispatch(ir.NewBuilder(f, exit), f.NewPhi(exit, ir.I32, choices...), pads)
	return &closedLoop{exit, sources}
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
	for b := 1; b < n; b++ {
		p := parent[b]
		place[b], free[b] = free[p], free[p]+1
		free[p] += size[b]
		order[place[b]], s.end[place[b]] = ir.BlockID(b), free[p]
		s.parent[place[b]], s.depth[place[b]] = place[p], int32(loops.Depth(ir.BlockID(b)))
	}
	f.Reorder(order)
	return s
}

// isHeader reports whether a loop starts at b.
func (s *structure) isHeader(b ir.BlockID) bool {
	return slices.ContainsFunc(s.f.Blocks[b].Preds, func(pred ir.BlockID) bool { return pred >= b })
}

// isLatch reports whether b jumps back.
func (s *structure) isLatch(b ir.BlockID) bool {
	succs := s.f.Blocks[b].Succs
	return len(succs) == 1 && succs[0] <= b
}
