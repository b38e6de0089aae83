package opt

// Rotation turns a while loop into a guarded do-while. Each trip then has one branch, and the body
// is sure to run once the loop is entered, which lets invariant loads leave it.

import "github.com/trefoil-cl/trefoil/internal/ir"

// maxRotatedTest bounds the header, which is copied to make the guard.
const maxRotatedTest = 32

// Rotate moves the test of each loop from its top to its bottom.
func Rotate(f *ir.Func) {
	if f.SortBlocks(); !hasCycle(f) {
		return
	}
	_, forest := ir.CanonicalLoops(f)
	region := make([]int32, len(f.Blocks))
	type rotation struct{ preheader, header, body ir.BlockID }
	var rotations []rotation
	for _, loop := range forest.Loops {
		exit := loopExit(f, forest, loop, loop.Header)
		if exit != ir.NoBlock && loopExit(f, forest, loop, loop.Latches[0]) == ir.NoBlock && copyable(f, loop.Header, maxRotatedTest) {
			rotations = append(rotations, rotation{loop.Preheader(f), loop.Header, otherSucc(f, loop.Header, exit)})
			region[loop.Header] = int32(len(rotations))
		}
	}
	if len(rotations) == 0 {
		return
	}
	vars, p := variables{f: f}, peeler{f: f}
	vars.demoteEscaping(region)
	for _, r := range rotations {
		p.peel([]ir.BlockID{r.header}, r.preheader)
		f.Blocks[r.body].Unroll, f.Blocks[r.header].Unroll = f.Blocks[r.header].Unroll, ir.UnrollDefault
	}
	vars.toSSA()
	Combine(f)
}

// loopExit returns the successor of b that lies outside the loop, or NoBlock.
func loopExit(f *ir.Func, forest *ir.LoopForest, loop *ir.Loop, b ir.BlockID) ir.BlockID {
	for _, succ := range f.Blocks[b].Succs {
		if !forest.Contains(loop, succ) {
			return succ
		}
	}
	return ir.NoBlock
}
