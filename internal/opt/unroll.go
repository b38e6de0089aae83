package opt

// Full unrolling of loops with a constant number of trips. It pays most where it makes the indices
// of a private array constant, so that the array becomes registers, or those of a constant table.
// Each round takes the innermost loops that qualify, and cleans up before the next is judged.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Limits on the cost of an unrolled loop, in weighted instructions that are expected to remain.
const (
	plainUnrollCost     = 400
	plainUnrollTrips    = 32
	tableUnrollCost     = 1600
	arrayUnrollCost     = 6000
	requestedUnrollCost = 40000

	maxFreedArray = 1024 // bytes; a larger one would only come back as spills
	callCost      = 10
	maxStages     = 12

	// A function's growth, beyond twice its size. Requests may take four times as much.
	baseUnrollBudget = 24000
	maxUnrollRounds  = 6
)

// Unroll replaces loops by a copy of the body for each trip, and promotes what that frees. A loop
// with a barrier stays, unless the source asks. There is no partial unrolling: a request for n
// copies is met if the loop has no more trips than that.
func Unroll(f *ir.Func) { unroll(f, false) }

// UnrollHot is Unroll, and also takes the short loops with barriers that trees and butterflies are
// made of. The distances between their work-items are then constants.
func UnrollHot(f *ir.Func) { unroll(f, true) }

func unroll(f *ir.Func, hot bool) {
	budget, spent := baseUnrollBudget+2*size(f), 0
	for range maxUnrollRounds {
		if f.SortBlocks(); !hasCycle(f) {
			return
		}
		shrink(f)
		u := unroller{f: f, hot: hot, budget: budget, spent: spent}
		u.dom, u.forest = ir.CanonicalLoops(f)
		if !u.round() {
			return
		}
		spent = u.spent
		// Most indices were folded as they were copied. The rest wait on a table or a branch.
		tidyBlocks(f)
		promote(f)
		Combine(f)
		if promote(f) {
			Combine(f)
		}
	}
}

type unroller struct {
	f             *ir.Func
	dom           *ir.DomTree
	forest        *ir.LoopForest
	budget, spent int
	hot           bool

	bounds  []bound // by header
	bounded []bool  // by header
	// counted values are constant on each trip of the bounded loops around them. For a pointer into
	// a slot or a table, its offset is. The depth is that of the innermost such loop, plus 1.
	counted []int32
	roots   []ir.Value // of counted pointers
	stuck   []bool     // by slot: no unrolling would let it be promoted
}

func (u *unroller) round() (changed bool) {
	f := u.f
	counter, found := newTripCounter(f, u.dom, u.forest), false
	u.bounds, u.bounded = make([]bound, len(f.Blocks)), make([]bool, len(f.Blocks))
	for _, loop := range u.forest.Loops {
		u.bounds[loop.Header], u.bounded[loop.Header] = counter.count(loop)
		found = found || u.bounded[loop.Header]
	}
	if !found {
		return false
	}
	u.findCounted()
	spentBefore := u.spent
	region, waits := make([]int32, len(f.Blocks)), make([]bool, len(f.Blocks))
	var chosen []*ir.Loop
	for _, loop := range u.forest.Loops {
		if !waits[loop.Header] && u.bounded[loop.Header] && u.worthwhile(loop) {
			chosen, waits[loop.Header] = append(chosen, loop), true
			for _, b := range loop.Blocks {
				region[b] = int32(len(chosen))
			}
		}
		if loop.Parent != nil && waits[loop.Header] {
			waits[loop.Parent.Header] = true
		}
	}
	if len(chosen) == 0 {
		return false
	}
	exits := make([]ir.BlockID, len(chosen))
	for i, loop := range chosen {
		exits[i] = loopExit(f, u.forest, loop, u.bounds[loop.Header].exiting)
	}
	f.Reserve(u.spent - spentBefore)
	vars, p := variables{f: f}, peeler{f: f}
	vars.demoteEscaping(region)
	for i, loop := range chosen {
		u.unroll(&p, loop, exits[i])
	}
	vars.toSSA()
	return true
}

// findCounted takes a loop within a bounded one to be bounded too, as it may be once that is unrolled.
func (u *unroller) findCounted() {
	f := u.f
	u.counted, u.roots = make([]int32, f.NumValues()), make([]ir.Value, f.NumValues())
	for v := range ir.Value(f.NumValues()) {
		switch op := f.Op(v); {
		case op == ir.OpConst:
			u.counted[v] = 1
		case op == ir.OpSlot, op == ir.OpGlobal && f.Global(v).ReadOnly:
			u.counted[v], u.roots[v] = 1, v
		}
	}
	u.stuck = make([]bool, len(f.Slots))
	for b := range ir.BlockID(len(f.Blocks)) {
		for _, v := range f.Blocks[b].Values {
			u.counted[v] = u.countedDepth(v, b)
			for i, arg := range f.Args(v) {
				root, op := u.roots[arg], f.Op(v)
				switch {
				case root == ir.None:
				case (op == ir.OpPtrAdd || op == ir.OpPhi) && u.counted[v] != 0:
					u.roots[v] = root
				case f.Op(root) != ir.OpSlot, op == ir.OpLoad, op == ir.OpCopy, op == ir.OpFill, op == ir.OpStore && i == 0,
					op.Info().Class == ir.ClassIntCompare:
				default:
					u.stuck[f.Instr(root).Aux] = true
				}
			}
		}
	}
}

func (u *unroller) countedDepth(v ir.Value, b ir.BlockID) (depth int32) {
	f := u.f
	switch n, loop := nodeOf(f, v), u.forest.Of[b]; {
	case n.op == ir.OpPhi && loop != nil && loop.Header == b:
		back := f.PredIndex(b, loop.Latches[0])
		next := nodeOf(f, f.Arg(v, back))
		steps := next.op.LaneWise() && next.x == v && (u.counted[next.y] != 0 || next.y == ir.None)
		if steps && u.counted[f.Arg(v, 1-back)] != 0 && (u.bounded[b] || u.countsToOuterLoop(loop, v)) {
			return int32(loop.Depth) + 1
		}
	case n.op == ir.OpLoad && f.Op(u.roots[n.x]) == ir.OpGlobal:
		return u.counted[n.x]
	case n.op.Pure() && n.op != ir.OpQuery:
		for _, arg := range f.Args(v) {
			if u.counted[arg] == 0 {
				return 0
			}
			depth = max(depth, u.counted[arg])
		}
	}
	return depth
}

// countsToOuterLoop reports whether the loop's header tests the phi against a counted value.
func (u *unroller) countsToOuterLoop(loop *ir.Loop, phi ir.Value) bool {
	f := u.f
	if loop.Parent == nil || len(f.Blocks[loop.Header].Succs) != 2 {
		return false
	}
	test := nodeOf(f, f.Arg(f.Terminator(loop.Header), 0))
	return test.op.Info().Class == ir.ClassIntCompare && (test.x == phi || test.y == phi) && u.willBeCounted(test.x+test.y-phi, 0)
}

// willBeCounted looks a little way into values that findCounted has yet to reach.
func (u *unroller) willBeCounted(v ir.Value, depth int) bool {
	const maxDepth = 3
	return u.counted[v] != 0 || depth < maxDepth && u.f.Op(v).LaneWise() &&
		!slices.ContainsFunc(u.f.Args(v), func(arg ir.Value) bool { return !u.willBeCounted(arg, depth+1) })
}

// worthwhile decides on a bounded loop, and charges for it.
func (u *unroller) worthwhile(loop *ir.Loop) bool {
	f := u.f
	limit, request := u.bounds[loop.Header], f.Blocks[loop.Header].Unroll
	var cost, copied int
	var freesArray, readsTable, synchronises bool
	for _, b := range loop.Blocks {
		copied += len(f.Blocks[b].Values)
		for _, v := range f.Blocks[b].Values {
			n := nodeOf(f, v)
			root := u.roots[n.x]
			varies := u.counted[n.x] > int32(loop.Depth)
			switch {
			case hasAddress(n.op) && f.Op(root) == ir.OpSlot && !u.stuck[f.Instr(root).Aux] && f.Slots[f.Instr(root).Aux].Size <= maxFreedArray:
				freesArray = freesArray || varies
			case u.counted[v] != 0:
				readsTable = readsTable || n.op == ir.OpLoad && varies
			case n.op == ir.OpPhi && b == loop.Header, n.op == ir.OpJump, n.op == ir.OpPtrAdd && u.counted[n.y] != 0:
			case n.op == ir.OpCall:
				cost += callCost
			default:
				synchronises = synchronises || n.op == ir.OpBarrier || n.op == ir.OpSubGroupBarrier
				cost += weight(f, v)
			}
		}
	}
	allowed, budget := 0, u.budget
	switch {
	case request == ir.UnrollNever:
		return false
	case limit.trips <= 1 && (limit.trips == 0 || limit.exiting == loop.Header && loop.Header != loop.Latches[0]):
		return true // the body runs once
	case request == ir.UnrollFully || int(request) >= limit.trips:
		allowed, budget = requestedUnrollCost, 4*budget
	case synchronises && u.hot && limit.exact && limit.trips <= maxStages && hasStages(f, loop):
		allowed = tableUnrollCost
	case synchronises:
	case freesArray:
		allowed = arrayUnrollCost
	case len(loop.Children) > 0 || !limit.exact:
	case readsTable:
		allowed = tableUnrollCost
	case limit.trips <= plainUnrollTrips:
		allowed = plainUnrollCost
	}
	if max(cost, 1)*limit.trips > allowed || u.spent+copied*limit.trips > budget {
		return false
	}
	u.spent += copied * limit.trips
	return true
}

// hasStages reports whether a loop has a counter that is doubled or halved, or that shifts something.
func hasStages(f *ir.Func, loop *ir.Loop) bool {
	phis, back := f.Phis(loop.Header), f.PredIndex(loop.Header, loop.Latches[0])
	for _, b := range loop.Blocks {
		for _, v := range f.Blocks[b].Values {
			switch n := nodeOf(f, v); n.op {
			case ir.OpShl, ir.OpLShr, ir.OpAShr, ir.OpMul, ir.OpSDiv, ir.OpUDiv:
				if slices.Contains(phis, n.x) && f.Arg(n.x, back) == v || n.op == ir.OpShl && slices.Contains(phis, n.y) {
					return true
				}
			}
		}
	}
	return false
}

// unroll peels every full trip. The loop itself stays as the last, which leaves at the test.
func (u *unroller) unroll(p *peeler, loop *ir.Loop, exit ir.BlockID) {
	f := u.f
	limit, pred := u.bounds[loop.Header], loop.Preheader(f)
	var latch, exiting ir.BlockID // as places in the loop
	for i, b := range loop.Blocks {
		if b == loop.Latches[0] {
			latch = ir.BlockID(i)
		}
		if b == limit.exiting {
			exiting = ir.BlockID(i)
		}
	}
	for range limit.trips {
		first := p.peel(loop.Blocks, pred)
		if limit.exact {
			dropEdge(f, first+exiting, exit)
		}
		pred = first + latch
	}
	dropEdge(f, limit.exiting, otherSucc(f, limit.exiting, exit))
	f.Blocks[loop.Header].Unroll = ir.UnrollDefault
}
