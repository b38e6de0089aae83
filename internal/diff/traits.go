package diff

// This file finds what a kernel does that bears on how its runs may be compared.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

type traits struct {
	seesGroups    bool // so its result may depend on the local size
	seesSubGroups bool
	atomics       bool
}

func traitsOf(linked *compile.Program, kernel *ir.Func) (t traits, err error) {
	plain := *linked
	plain.Optimise = false
	m, err := plain.Kernel(kernel, abi.Facts{})
	if err != nil {
		return t, err
	}
	t.seesGroups = slices.ContainsFunc(m.Globals, func(g *ir.Global) bool { return g.Space == ir.SpaceLocal }) ||
		slices.ContainsFunc(kernel.Params, func(p ir.Param) bool { return p.Type.IsPtr() && p.Type.Space == ir.SpaceLocal })
	for _, f := range m.Funcs {
		for b := range f.Blocks {
			for _, v := range f.Blocks[b].Values {
				t.note(f.Instr(v))
			}
		}
	}
	t.seesGroups = t.seesGroups || t.seesSubGroups
	return t, nil
}

func (t *traits) note(in *ir.Instr) {
	switch in.Op {
	case ir.OpAtomicLoad, ir.OpAtomicStore, ir.OpAtomicRMW, ir.OpAtomicCAS:
		t.atomics = true
	case ir.OpBarrier:
		t.seesGroups = true
	case ir.OpSubGroupShuffle, ir.OpSubGroupBarrier:
		t.seesSubGroups = true
	case ir.OpQuery:
		switch in.Query().Kind {
		case ir.QueryLocalID, ir.QueryGroupID, ir.QueryNumGroups, ir.QueryLocalSize, ir.QueryEnqueuedLocalSize:
			t.seesGroups = true
		case ir.QuerySubGroupSize:
			t.seesSubGroups = true
		}
	}
}
