package opt

// A quick guess at which values differ between work-items, for choices that only speed depends on.
// It follows operands and ignores branches; widening has the true analysis.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

type idUse struct {
	f      *ir.Func
	varies []bool // by value; made on demand
}

func (u *idUse) find() {
	f := u.f
	u.varies = make([]bool, f.NumValues())
	for range 2 { // the second round serves loops
		for b := range f.Blocks {
			for _, v := range f.Blocks[b].Values {
				if in := f.Instr(v); in.Op == ir.OpQuery {
					u.varies[v] = in.Query().Kind == ir.QueryGlobalID || in.Query().Kind == ir.QueryLocalID
				} else {
					u.varies[v] = in.Op.Has(ir.Writes|ir.Convergent) || slices.ContainsFunc(f.Args(v), u.mayVary)
				}
			}
		}
	}
}

func (u *idUse) mayVary(v ir.Value) bool {
	op := u.f.Op(v)
	return int(v) >= len(u.varies) && op != ir.OpConst || op == ir.OpSlot || op == ir.OpParam && u.f.Kernel == nil || int(v) < len(u.varies) && u.varies[v]
}

// sparesWork reports whether all work-items take b's branch alike, and so skip an arm that varies.
func (u *idUse) sparesWork(b ir.BlockID, arms ...ir.BlockID) bool {
	if u.varies == nil {
		u.find()
	}
	f := u.f
	return !u.mayVary(f.Arg(f.Terminator(b), 0)) && slices.ContainsFunc(arms, func(arm ir.BlockID) bool {
		values := f.Blocks[arm].Values
		return slices.ContainsFunc(values[:len(values)-1], u.mayVary)
	})
}
