package opt

// A phi has an operand for each edge, so thousands of variables that each change on one of thousands of
// ways to a join would be quadratic in SSA form. Past a budget, promotion leaves in memory those that are
// seldom used for the phis that they need.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// basePhiBudget, with one for each instruction, bounds the operands of phis that no access pays for.
const basePhiBudget = 1 << 14

// shelveCostly turns the gets and sets of such variables back into loads and stores.
func (vs *variables) shelveCostly(dom *ir.DomTree, frontiers, sets *lists[ir.BlockID]) {
	f := vs.f
	if len(f.Blocks) < fewBlocks || len(vs.vars)*len(f.Blocks) <= basePhiBudget {
		return
	}
	credit, visited := basePhiBudget+size(f), make([]int, len(f.Blocks))
	var work []ir.BlockID
	var slots [9]ir.Value // by the size of an element, as in a shelf
	var ends []int64      // of each variable that is in a slot
	for id := range vs.vars {
		x := &vs.vars[id]
		if !x.crosses {
			continue
		}
		excess := -stepsPerUse * int(x.accesses)
		for work = slices.AppendSeq(work[:0], sets.all(id)); len(work) > 0 && excess <= credit; {
			for join := range frontiers.all(int(pop(&work))) {
				if visited[join] != id+1 && join != x.home && dom.Dominates(x.home, join) {
					visited[join], work = id+1, append(work, join)
					excess += len(f.Blocks[join].Preds)
				}
			}
		}
		if excess <= credit {
			credit -= max(excess, 0)
			continue
		}
		if credit, x.crosses = 0, false; ends == nil {
			ends = make([]int64, len(vs.vars))
		}
		unit := x.t.ElemSize()
		if slots[unit] == ir.None {
			slots[unit] = f.NewSlot(ir.Slot{Align: unit})
		}
		slot := &f.Slots[f.Instr(slots[unit]).Aux]
		slot.Size += int64(x.t.Size())
		ends[id] = slot.Size
	}
	if ends == nil {
		return
	}
	for _, slot := range slots {
		if slot != ir.None { // too large to be promoted again
			size := &f.Slots[f.Instr(slot).Aux].Size
			*size = max(*size, 2*maxPromotedSize)
		}
	}
	rewriteBlocks(f, func(b *ir.Builder, v ir.Value) {
		id, set := f.Instr(v).Aux, isSet(f, v)
		if !set && !isGet(f, v) || ends[id] == 0 {
			return
		}
		t := vs.vars[id].t
		address := b.Offset(slots[t.ElemSize()], ends[id]-int64(t.Size()))
		if set {
			f.SetArgs(v, address, f.Arg(v, 0))
		} else {
			f.SetArgs(v, address)
		}
		f.Instr(v).Aux = uint64(t.ElemSize())
	})
}
