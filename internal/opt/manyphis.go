package opt

// A phi has an operand for each edge, so thousands of variables that each change on one of thousands of
// ways to a join would be quadratic in SSA form. Past a budget, promotion leaves in memory those that are
// seldom used for the phis that they need. Nor does a variable with a short life get phis beyond it.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// shortLives finds where a variable is live, if that is quickly done. A nil one finds nothing.
type shortLives struct {
	f             *ir.Func
	gets          lists[ir.BlockID] // by variable: the blocks that get it before they set it
	live, written []int32           // by block: the latest search to find it so
	search        int32
	found         bool
	work          []ir.BlockID
}

func newShortLives(f *ir.Func, variables int) *shortLives {
	if len(f.Blocks) < fewBlocks {
		return nil
	}
	return &shortLives{f: f, gets: newLists[ir.BlockID](variables), live: make([]int32, len(f.Blocks)), written: make([]int32, len(f.Blocks))}
}

func (s *shortLives) noteGet(id int, b ir.BlockID) {
	if s != nil && s.gets.latest(id) != b {
		s.gets.add(id, b)
	}
}

// find walks back from a variable's gets to its sets, for as long as its accesses pay.
func (s *shortLives) find(id int, x *variable, sets *lists[ir.BlockID]) {
	const stepsPerAccess = 8
	if s == nil {
		return
	}
	s.search++
	for b := range sets.all(id) {
		s.written[b] = s.search
	}
	steps := stepsPerAccess * int(x.accesses)
	for s.work = slices.AppendSeq(s.work[:0], s.gets.all(id)); len(s.work) > 0; {
		b := pop(&s.work)
		if s.live[b] == s.search {
			continue
		}
		if s.live[b], steps = s.search, steps-len(s.f.Blocks[b].Preds); steps < 0 {
			break
		}
		for _, pred := range s.f.Blocks[b].Preds {
			if s.written[pred] != s.search {
				s.work = append(s.work, pred)
			}
		}
	}
	s.found = steps >= 0
}

// isDead reports whether the latest variable is known to be dead at the start of b.
func (s *shortLives) isDead(b ir.BlockID) bool { return s != nil && s.found && s.live[b] != s.search }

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
		vs.short.find(id, x, sets)
		excess := -stepsPerUse * int(x.accesses)
		for work = slices.AppendSeq(work[:0], sets.all(id)); len(work) > 0 && excess <= credit; {
			for join := range frontiers.all(int(pop(&work))) {
				if visited[join] != id+1 && join != x.home && dom.Dominates(x.home, join) && !vs.short.isDead(join) {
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
