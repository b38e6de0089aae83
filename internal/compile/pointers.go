package compile

// This file finds the kernels that may reach memory beyond their arguments.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/builtin"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/opt"
)

// FollowsPointers reports whether a kernel may use an address that it read from memory or made from a
// number. One that does not reaches only its arguments and variables, whatever else the context holds.
func FollowsPointers(kernel *ir.Func) bool {
	m := ir.Extract(kernel)
	root := m.Funcs[len(m.Funcs)-1]
	if builtin.Link(m) != nil {
		return true
	}
	m = ir.Reachable(root)
	for _, f := range m.Funcs {
		opt.Promote(f)
	}
	if opt.Inline(m) != nil {
		return true
	}
	return slices.ContainsFunc(m.Funcs, func(f *ir.Func) bool {
		opt.Promote(f)
		opt.Simplify(f)
		return slices.ContainsFunc(f.Blocks, func(b ir.Block) bool {
			return slices.ContainsFunc(b.Values, func(v ir.Value) bool {
				t, op := f.Type(v), f.Op(v)
				return t.IsPtr() && t.Space != ir.SpacePrivate && t.Space != ir.SpaceLocal && (op == ir.OpIntToPtr || op.Has(ir.Reads) && op != ir.OpCall)
			})
		})
	})
}
