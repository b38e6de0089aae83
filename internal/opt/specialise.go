package opt

// Specialisation writes the facts of a launch into the IR, where the other passes act on them.

import (
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// Specialise makes constants of the queries that the facts answer, bounds the others, and marks
// the kernel's pointer parameters that overlap no other. The kernel is the module's last function.
func Specialise(m *ir.Module, facts abi.Facts) {
	kernel := m.Funcs[len(m.Funcs)-1]
	for i := range kernel.Params {
		if p := &kernel.Params[i]; p.Type.IsPtr() && (facts.NoAlias || p.Type.Space == ir.SpaceLocal) {
			p.NoAlias = true
		}
	}
	for _, f := range m.Funcs {
		for b := range f.Blocks {
			for _, v := range f.Blocks[b].Values {
				if f.Op(v) != ir.OpQuery {
					continue
				}
				q := f.Instr(v).Query()
				if answer, known := answerQuery(q, facts, kernel.Kernel); known {
					f.Replace(v, f.Const(ir.I64, answer))
				} else if limit := limitQuery(q, facts); limit != 0 && (q.Limit == 0 || limit < q.Limit) {
					q.Limit = limit
					f.Instr(v).Aux = q.Aux()
				}
			}
		}
		f.ResolveAliases()
	}
}

func answerQuery(q ir.Query, facts abi.Facts, kernel *ir.KernelInfo) (answer uint64, known bool) {
	size := uint64(facts.LocalSize[q.Dim])
	switch q.Kind {
	case ir.QueryLocalSize:
		return size, size != 0
	case ir.QueryEnqueuedLocalSize:
		// A launch smaller than the size asked for has one group, which is smaller too.
		return size, size != 0 && kernel != nil && !kernel.NonUniform
	case ir.QueryLocalID:
		return 0, size == 1
	case ir.QueryGlobalOffset:
		return 0, facts.ZeroOffset
	case ir.QuerySubGroupSize: // a GPU has put in its own by now
		return abi.SubGroupSize, true
	}
	return 0, false
}

// limitQuery returns a bound on the answer, or 0.
func limitQuery(q ir.Query, facts abi.Facts) uint32 {
	size := facts.LocalSize[q.Dim]
	switch q.Kind {
	case ir.QueryLocalID:
		if size != 0 {
			return size
		}
		return abi.MaxGroupSize
	case ir.QueryLocalSize, ir.QueryEnqueuedLocalSize:
		return abi.MaxGroupSize + 1
	case ir.QueryWorkDim:
		return 4
	case ir.QueryGlobalID, ir.QueryGlobalSize, ir.QueryGlobalOffset:
		if facts.SmallIDs {
			return abi.SmallIDLimit
		}
	case ir.QueryGroupID, ir.QueryNumGroups:
		if facts.SmallIDs {
			return (abi.SmallIDLimit-1)/max(size, 1) + 2 // the last group may be smaller
		}
	}
	return 0
}
