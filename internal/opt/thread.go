package opt

// Jump threading. Where a join tests a phi, and an edge brings that phi a constant, the edge can go
// straight to where the test would send it. This is what remains of && and || with an operand that
// loads, and of inlined functions that return a flag.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Limits on the join, which is copied for each threaded edge.
const (
	maxThreadedBody  = 4
	maxThreadedPreds = 32
)

// ThreadJumps sends edges past the branches that they decide. It leaves loop headers alone, since
// going past one could give a loop a second entry.
func ThreadJumps(f *ir.Func) {
	f.SortBlocks()
	var joins []ir.BlockID
	for b := range ir.BlockID(len(f.Blocks)) {
		if decidedEdge(f, b) >= 0 && !f.IsLoopHeader(b) && copyable(f, b, maxThreadedBody) && len(f.Blocks[b].Preds) <= maxThreadedPreds {
			joins = append(joins, b)
		}
	}
	if len(joins) == 0 {
		return
	}
	region := make([]int32, len(f.Blocks))
	for _, b := range joins {
		region[b] = int32(b)
	}
	vars, p := variables{f: f}, peeler{f: f}
	vars.demoteEscaping(region)
	// Last first, so that the copies of one join are not edges for the next to multiply.
	for _, b := range slices.Backward(joins) {
		for edge := decidedEdge(f, b); edge >= 0; edge = decidedEdge(f, b) {
			p.peel([]ir.BlockID{b}, f.Blocks[b].Preds[edge])
		}
	}
	vars.toSSA()
	Combine(f)
}

// decidedEdge returns the index of a predecessor whose constant decides b's branch, or -1.
func decidedEdge(f *ir.Func, b ir.BlockID) int {
	if len(f.Blocks[b].Succs) != 2 || len(f.Blocks[b].Preds) < 2 {
		return -1
	}
	tested := nodeOf(f, f.Arg(f.Terminator(b), 0))
	if tested.op.Info().Class == ir.ClassIntCompare && f.Instr(tested.v).Block == b {
		switch {
		case f.Op(tested.y) == ir.OpConst:
			tested = nodeOf(f, tested.x)
		case f.Op(tested.x) == ir.OpConst:
			tested = nodeOf(f, tested.y)
		}
	}
	if tested.op != ir.OpPhi || f.Instr(tested.v).Block != b {
		return -1
	}
	return slices.IndexFunc(f.Args(tested.v), func(arg ir.Value) bool { return f.Op(arg) == ir.OpConst })
}
