package ptx

// This file finds what may differ between work-items that run together: values, and whether a block runs.
// A branch on a varying value parts them until its immediate post-dominator.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

type divergence struct {
	f      *ir.Func
	dom    *ir.DomTree
	loops  *ir.LoopForest
	joins  []ir.BlockID // the immediate post-dominator of each block, or NoBlock
	varies []bool       // by value
	parted []bool       // by block: some may run it while others do not

	visited []ir.BlockID // by block: 1 + the last branch whose region held it
	inside  []ir.BlockID // the same, but for that branch's join
}

// findDivergence takes the values that vary whatever their operands. The blocks must be sorted.
func findDivergence(f *ir.Func, isSource func(ir.Value) bool) *divergence {
	d := &divergence{
		f: f, dom: ir.Dominators(f), joins: postDominators(f), varies: make([]bool, f.NumValues()),
		parted: make([]bool, len(f.Blocks)), visited: make([]ir.BlockID, len(f.Blocks)),
		inside: make([]ir.BlockID, len(f.Blocks)),
	}
	d.loops = ir.FindLoops(f, d.dom)
	for v := ir.Value(1); int(v) < len(d.varies); v++ {
		d.varies[v] = isSource(v)
	}
	varies := func(v ir.Value) bool { return d.varies[v] }
	for changed, sweeps := true, 0; changed; sweeps++ {
		changed = false
		weary := sweptTooLong(f, sweeps)
		f.EachValue(func(v ir.Value) {
			if d.varies[v] || !slices.ContainsFunc(f.Args(v), varies) && (!weary || f.Op(v) != ir.OpPhi) {
				return
			}
			if d.varies[v], changed = true, true; f.Op(v) == ir.OpBranch {
				d.part(f.Instr(v).Block)
			}
		})
	}
	return d
}

// sweptTooLong reports whether an analysis should assume the worst of every phi. A sweep may take news
// through only one, as in a shift register of thousands of stages.
func sweptTooLong(f *ir.Func, sweeps int) bool { return sweeps > 32 && sweeps*f.NumValues() > 1<<21 }

// part marks the consequences of a varying branch.
func (d *divergence) part(branch ir.BlockID) {
	f, join := d.f, d.joins[branch]
	region := slices.Clone(f.Blocks[branch].Succs)
	// The region of a branch in the same loop has all of this one's, so a long chain is walked once.
	if outer := d.inside[branch] - 1; outer != ir.NoBlock && d.loops.Of[outer] == d.loops.Of[branch] {
		if region = nil; join != ir.NoBlock {
			region = append(region, join)
		}
	}
	for i := 0; i < len(region); i++ {
		b := region[i]
		if d.visited[b] == branch+1 {
			continue
		}
		d.visited[b] = branch + 1
		// Those who enter a loop together go round it together, unless a branch within it parts them.
		if loop := d.loops.Of[b]; b == join || loop == nil || loop.Header != b || len(f.Blocks[b].Preds) != 2 || d.loops.Contains(loop, branch) {
			for _, phi := range f.Phis(b) {
				d.varies[phi] = true
			}
		}
		if b != join {
			d.parted[b], d.inside[b], region = true, branch+1, append(region, f.Blocks[b].Succs...)
		}
	}
}

// postDominators iterates as Cooper, Harvey and Kennedy do, from an exit that follows every return.
func postDominators(f *ir.Func) []ir.BlockID {
	exit := ir.BlockID(len(f.Blocks))
	order, rank := []ir.BlockID{exit}, make([]int, exit+1)
	parent := slices.Repeat([]ir.BlockID{ir.NoBlock}, int(exit)+1)
	parent[exit] = exit
	reach := func(b, from ir.BlockID) {
		if parent[b] == ir.NoBlock {
			parent[b], rank[b], order = from, len(order), append(order, b)
		}
	}
	for b := range exit {
		if len(f.Blocks[b].Succs) == 0 {
			reach(b, exit)
		}
	}
	// Any search numbers a block after its post-dominators, and its tree is a first guess from above.
	for i := 1; i < len(order); i++ {
		for _, pred := range f.Blocks[order[i]].Preds {
			reach(pred, order[i])
		}
	}
	for changed := true; changed; {
		changed = false
		for _, b := range order[1:] {
			common := parent[b]
			for _, other := range f.Blocks[b].Succs {
				for parent[other] != ir.NoBlock && other != common {
					if rank[other] > rank[common] {
						other = parent[other]
					} else {
						common = parent[common]
					}
				}
			}
			changed, parent[b] = changed || parent[b] != common, common
		}
	}
	for b := range parent {
		if parent[b] == exit {
			parent[b] = ir.NoBlock
		}
	}
	return parent[:exit]
}

// differsInGroup reports whether v may differ within a work-group even if its operands do not.
func differsInGroup(f *ir.Func, v ir.Value, isKernel bool) bool {
	switch in := f.Instr(v); in.Op {
	case ir.OpQuery:
		return in.Query().Kind == ir.QueryGlobalID || in.Query().Kind == ir.QueryLocalID
	case ir.OpParam:
		return !isKernel
	case ir.OpLoad, ir.OpMaskedLoad:
		return in.Flags&ir.Volatile != 0
	case ir.OpSlot, ir.OpCall, ir.OpAtomicLoad, ir.OpAtomicRMW, ir.OpAtomicCAS:
		return true
	}
	return false
}
