package widen

// A region starts after its barrier, which may be in the middle of a loop. If that loop can also go round
// without a barrier, the region has it as a cycle with no header where all lanes meet, and they would
// come to a sub-group operation on different trips. So such a region enters by the headers, and skips from
// each to the next.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

var subGroupOps = []ir.Op{ir.OpSubGroupShuffle, ir.OpSubGroupBarrier}

func hasSubGroupOps(f *ir.Func) bool {
	return f.AnyValue(func(v ir.Value) bool { return slices.Contains(subGroupOps, f.Op(v)) })
}

func holdsOp(f *ir.Func, b ir.BlockID, ops ...ir.Op) bool {
	return slices.ContainsFunc(f.Blocks[b].Values, func(v ir.Value) bool { return slices.Contains(ops, f.Op(v)) })
}

// loopsToKeep returns, by barrier's block, the headers by which its region must enter, innermost first.
func (w *widener) loopsToKeep(s *structure) map[ir.BlockID][]ir.BlockID {
	if !w.subGroups || !w.barriers {
		return nil
	}
	kept, verdicts := map[ir.BlockID][]ir.BlockID{}, map[ir.BlockID]bool{}
	for b := range ir.BlockID(len(s.f.Blocks)) {
		if !holdsOp(s.f, b, ir.OpBarrier) {
			continue
		}
		for header := s.header[b]; header != 0; header = s.header[s.parent[header]] {
			if _, known := verdicts[header]; !known {
				verdicts[header] = s.meetsWithoutBarrier(header)
			}
			if verdicts[header] {
				kept[b] = append(kept[b], header)
			}
		}
	}
	return kept
}

// meetsWithoutBarrier reports whether a trip of a loop may have a sub-group operation and no barrier.
func (s *structure) meetsWithoutBarrier(header ir.BlockID) bool {
	type visit struct {
		block ir.BlockID
		met   bool
	}
	f, latch, seen := s.f, slices.Max(s.f.Blocks[header].Preds), map[visit]bool{}
	for work := []visit{{header, false}}; len(work) > 0; {
		at := work[len(work)-1]
		if work = work[:len(work)-1]; seen[at] || at.block > latch || holdsOp(f, at.block, ir.OpBarrier) {
			continue
		}
		seen[at] = true
		met := at.met || holdsOp(f, at.block, subGroupOps...)
		if met && at.block == latch {
			return true
		}
		for _, succ := range f.Blocks[at.block].Succs {
			work = append(work, visit{succ, met})
		}
	}
	return false
}

// enterByHeaders makes the entry of a region reach its start through the tops of some loops, innermost first.
func enterByHeaders(f *ir.Func, headers []ir.BlockID) {
	vars := newVariables(f)
	demote(f, vars)
	resuming, next := vars.declare(ir.Bool), f.SplitEdge(0, f.Blocks[0].Succs[0])
	vars.write(resuming, 0, f.ConstBool(true))
	vars.write(resuming, next, f.ConstBool(false))
	removeTerminator(f, 0)
	f.Blocks[next].Preds = nil
	for _, header := range headers {
		top := f.MergePreds(header, f.Blocks[header].Preds)
		removeTerminator(f, top)
		f.Blocks[header].Preds = nil
		ir.NewBuilder(f, top).Branch(vars.readAtEntry(resuming, top), next, header)
		next = top
	}
	ir.NewBuilder(f, 0).Jump(next)
	vars.finish()
}
