package opt

// A store is dead if a later one in its block covers it, with no read of it between.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// maxPendingStores bounds the later stores that are kept in mind.
const maxPendingStores = 32

// dropDeadStores leaves its deletions pending.
func dropDeadStores(f *ir.Func, a *aliases) (found bool) {
	var later []location
	for b := range f.Blocks {
		later = later[:0]
		for _, v := range slices.Backward(f.Blocks[b].Values) {
			op := f.Op(v)
			if !op.Has(ir.Reads | ir.Writes) {
				continue
			}
			if op < ir.OpLoad || op > ir.OpFill || isVolatile(f, v) {
				later = later[:0]
				continue
			}
			if op != ir.OpLoad {
				written := a.locate(v, 0)
				if slices.ContainsFunc(later, func(l location) bool { return l.covers(written) }) {
					f.Delete(v)
					found = true
					continue
				}
				if len(later) == maxPendingStores {
					later = slices.Delete(later, 0, maxPendingStores/2)
				}
				later = append(later, written)
			}
			if op.Has(ir.Reads) && len(later) > 0 {
				read := a.locate(v, 0)
				if op == ir.OpCopy {
					read = a.locate(v, 1)
				}
				later = slices.DeleteFunc(later, func(l location) bool { return a.overlap(l, read) })
			}
		}
	}
	return found
}
