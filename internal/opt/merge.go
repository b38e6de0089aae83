package opt

// A work-group of one or two work-items cannot fill a vector. Where the work-items of a group share
// nothing, a device may run several groups as one, and the kernel works out its own group from its ids.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// CanMergeGroups reports whether a kernel's work-groups matter to it only through the queries that
// MergeGroups answers. The built-ins must be linked, and the kernel is the module's last function.
func CanMergeGroups(m *ir.Module) bool {
	isLocal := func(p ir.Param) bool { return p.Type.IsPtr() && p.Type.Space == ir.SpaceLocal }
	if slices.ContainsFunc(m.Funcs[len(m.Funcs)-1].Params, isLocal) ||
		slices.ContainsFunc(m.Globals, func(g *ir.Global) bool { return g.Space == ir.SpaceLocal }) {
		return false
	}
	for _, f := range m.Funcs {
		for b := range f.Blocks {
			for _, v := range f.Blocks[b].Values {
				op := f.Op(v)
				if op != ir.OpCall && op.Has(ir.Convergent) || op == ir.OpQuery && f.Instr(v).Query().Kind == ir.QuerySubGroupSize {
					return false
				}
			}
		}
	}
	return true
}

// IgnoresGroups is CanMergeGroups for a kernel that asks nothing about its group either.
func IgnoresGroups(m *ir.Module) bool {
	for _, f := range m.Funcs {
		for b := range f.Blocks {
			for _, v := range f.Blocks[b].Values {
				if f.Op(v) != ir.OpQuery {
					continue
				}
				switch f.Instr(v).Query().Kind {
				case ir.QueryLocalID, ir.QueryGroupID, ir.QueryNumGroups, ir.QueryLocalSize, ir.QueryEnqueuedLocalSize:
					return false
				}
			}
		}
	}
	return CanMergeGroups(m)
}

// MergeGroups makes the queries about dimension 0 answer for the groups that the program asked for.
func MergeGroups(m *ir.Module, facts abi.Facts) {
	size := int64(facts.MergedFrom)
	if size == 0 {
		return
	}
	for _, f := range m.Funcs {
		f.Rewrite(func(b *ir.Builder, v ir.Value) ir.Value {
			if f.Op(v) != ir.OpQuery || f.Instr(v).Query().Dim != 0 {
				return v
			}
			switch f.Instr(v).Query().Kind {
			case ir.QueryLocalSize, ir.QueryEnqueuedLocalSize:
				return f.ConstInt(ir.I64, size)
			case ir.QueryLocalID:
				return b.OpImm(ir.OpURem, b.Query(ir.QueryLocalID, 0), size)
			case ir.QueryGroupID:
				return b.OpImm(ir.OpUDiv, b.Op(ir.OpSub, b.Query(ir.QueryGlobalID, 0), b.Query(ir.QueryGlobalOffset, 0)), size)
			case ir.QueryNumGroups:
				return b.OpImm(ir.OpUDiv, b.Query(ir.QueryGlobalSize, 0), size)
			}
			return v
		})
	}
}
