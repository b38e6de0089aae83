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
	seesAddresses bool // as numbers, which differ from run to run
	atomics       bool
	prints        printing
	variables     []*ir.Global // of the program, whose values can be compared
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
	eachValue(m, t.noteLowered)
	t.seesGroups = t.seesGroups || t.seesSubGroups

	written := ir.Reachable(kernel) // with no built-in's body
	eachValue(written, t.noteWritten)
	for _, g := range written.Globals {
		if isState(g) && !t.seesAddresses && g.Decl != nil && !holdsPointer(g.Decl, map[*ir.DeclType]bool{}) {
			t.variables = append(t.variables, g)
		}
	}
	return t, nil
}

func eachValue(m *ir.Module, visit func(*ir.Func, ir.Value)) {
	for _, f := range m.Funcs {
		f.EachValue(func(v ir.Value) { visit(f, v) })
	}
}

// isState reports whether a variable is one in which a launch can leave a result.
func isState(g *ir.Global) bool { return g.Space == ir.SpaceGlobal && !g.ReadOnly && !g.Imported }

func holdsPointer(t *ir.DeclType, seen map[*ir.DeclType]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	return t.Kind == ir.DeclPointer || t.Kind == ir.DeclArray && holdsPointer(t.Elem, seen) ||
		slices.ContainsFunc(t.Fields, func(f ir.DeclField) bool { return holdsPointer(f.Type, seen) })
}

func (t *traits) noteWritten(f *ir.Func, v ir.Value) {
	switch f.Op(v) {
	case ir.OpPrintf:
		t.prints.note(f, v)
	case ir.OpPtrToInt, ir.OpIntToPtr:
		t.seesAddresses = true
	}
}

// isPrintfBuffer tells the atomic operation by which a call of printf takes its room.
func isPrintfBuffer(f *ir.Func, address ir.Value) bool {
	if f.Op(address) != ir.OpIntToPtr {
		return false
	}
	in := f.Instr(f.Arg(address, 0))
	return in.Op == ir.OpQuery && in.Query().Kind == ir.QueryPrintfBuffer
}

func (t *traits) noteLowered(f *ir.Func, v ir.Value) {
	switch in := f.Instr(v); in.Op {
	case ir.OpAtomicLoad, ir.OpAtomicStore, ir.OpAtomicRMW, ir.OpAtomicCAS:
		t.atomics = t.atomics || !isPrintfBuffer(f, f.Arg(v, 0))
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
