package ptx

// A shuffle must name the lanes that take part, and waits for them. The hardware's own set of active
// lanes will not do, since it need not bring lanes together again after a branch. So where a warp may
// have parted, this file follows its lanes through the branches with votes.

import "github.com/trefoil-cl/trefoil/internal/ir"

// Lanes that have left the kernel, or never were, do not count.
var allLanes = number(-1)

func usesLanes(f *ir.Func) (found bool) {
	f.EachValue(func(v ir.Value) { found = found || f.Op(v) == ir.OpSubGroupShuffle || f.Op(v) == ir.OpSubGroupBarrier })
	return found
}

// enterMask finds the lanes that run b, at its start.
func (f *function) enterMask(b ir.BlockID) {
	switch earlier := f.runsWith(b); {
	case !f.flow.parted[b]:
		f.masks[b] = allLanes
	case earlier != ir.NoBlock:
		f.masks[b] = f.masks[earlier]
	case f.arriving[b].reg != 0:
		f.masks[b] = f.op(word, "mov.b32", f.arriving[b])
	default:
		// Some of the paths from a branch meet here, and others later.
		f.masks[b] = f.op(word, "activemask.b32")
	}
}

// passMask tells the successors of b which lanes come to them, where one edge brings all.
func (f *function) passMask(b ir.BlockID) {
	last := f.Terminator(b)
	for i, succ := range f.Blocks[b].Succs {
		if loop, preds := f.flow.loops.Of[succ], len(f.Blocks[succ].Preds); preds > 2 || preds == 2 && (loop == nil || loop.Header != succ) {
			continue
		}
		lanes := f.masks[b]
		if f.Op(last) == ir.OpBranch && f.flow.varies[last] {
			lanes = f.compute(word, "vote.sync.ballot.b32 _, "+"!"[:i]+"_, _", f.scalar(f.Arg(last, 0)), lanes)
		}
		if f.arriving[succ].reg == 0 {
			f.arriving[succ] = f.newRegister(word)
		}
		f.move(f.arriving[succ], lanes)
	}
}

// runsWith returns a dominator of the parted block b whose lanes all go on to b, or NoBlock.
func (f *function) runsWith(b ir.BlockID) ir.BlockID {
	loops := f.flow.loops
	loop := loops.Of[b]
	if !f.flow.parted[b] || loops.Irreducible || loop != nil && loop.Header == b {
		return ir.NoBlock
	}
	earlier := f.flow.dom.Parent[b]
	for loops.Of[earlier] != loop {
		earlier = f.flow.dom.Parent[earlier]
	}
	seen := map[ir.BlockID]bool{b: true}
	for work := []ir.BlockID{earlier}; len(work) > 0; work = work[1:] {
		succs := f.Blocks[work[0]].Succs
		if len(succs) == 0 {
			return ir.NoBlock
		}
		for _, succ := range succs {
			if succ > b || loop != nil && (succ == loop.Header || !loops.Contains(loop, succ)) {
				return ir.NoBlock
			}
			if !seen[succ] {
				seen[succ], work = true, append(work, succ)
			}
		}
	}
	return earlier
}
