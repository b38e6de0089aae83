package opt

// Inlining works from the leaves of the call graph upward, so a callee is judged at the size that
// it has once its own calls are inlined and cleaned up. A call costs widened code more than scalar
// code, since it hides which arguments are uniform, so the limits are generous.

import (
	"fmt"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Sizes of callees, in instructions.
const (
	tinyCallee     = 12   // no larger than the call
	smallCallee    = 60   // inlined without regard to the budget, which keeps growth linear
	mediumCallee   = 500  // inlined while the budget lasts
	promisedCallee = 3000 // the same, if the arguments promise to simplify it

	baseInlineBudget = 12000
	// maxInlineGrowth bounds all copying: call trees that double at each level, and very long chains.
	maxInlineGrowth = 1 << 20
	// Copying that can be done without is bounded by the size of the program too.
	baseInlineGrowth, inlineGrowthPerInstruction = 1 << 16, 64
	// slotBytesPerInstruction prices the private memory that each copy of a callee takes.
	slotBytesPerInstruction = 16
)

// Inline inlines the calls that are worth it, and those that InlineRequired would. It drops the
// functions that are no longer called, and orders the rest callees first.
func Inline(m *ir.Module) error { return inlineModule(m, true) }

// InlineRequired inlines every function that reaches a barrier or a sub-group shuffle, since
// targets handle those only in a kernel. It fails if the program would grow beyond all use.
func InlineRequired(m *ir.Module) error { return inlineModule(m, false) }

// callee is what inlining knows of a function.
type callee struct {
	calls      int
	cost       int
	convergent bool
}

type inliner struct {
	callees  map[*ir.Func]*callee
	optimise bool
	budget   int
	growth   int
	ceiling  int      // of growth, for functions that need not be inlined
	moved    int      // instructions of convergent functions that have one caller
	refused  *ir.Func // a function that had to be inlined, and could not
}

func inlineModule(m *ir.Module, optimise bool) error {
	in := inliner{callees: make(map[*ir.Func]*callee, len(m.Funcs)), optimise: optimise}
	total := 0
	for _, f := range m.Funcs {
		in.callees[f] = &callee{}
		total += size(f)
	}
	in.budget, in.ceiling = baseInlineBudget+2*total, min(baseInlineGrowth+inlineGrowthPerInstruction*total, maxInlineGrowth)
	for _, f := range m.Funcs {
		for b := range f.Blocks {
			for _, v := range f.Blocks[b].Values {
				if f.Op(v) == ir.OpCall {
					in.callees[f.Callee(v)].calls++
				}
			}
		}
	}
	roots := slices.DeleteFunc(slices.Clone(m.Funcs), func(f *ir.Func) bool { return in.callees[f].calls > 0 })
	if len(roots) == len(m.Funcs) {
		return nil
	}
	for _, f := range ir.Reachable(roots...).Funcs {
		changed := inlineWhere(f, func(call ir.Value, cold bool) bool { return in.admit(f, call, cold) })
		if in.refused != nil {
			return fmt.Errorf("%s holds a barrier, so it must be inlined, but its copies exceed the limit of %d instructions",
				in.refused.Name, maxInlineGrowth)
		}
		if in.callees[f].calls == 0 {
			continue
		}
		if changed && optimise {
			Promote(f)
			Simplify(f)
		}
		if optimise && f.Defined() && in.callees[f].calls > 1 {
			IfConvert(f) // once here, instead of in each copy
		}
		if f.Defined() {
			f.Compact()
		}
		in.measure(f)
	}
	*m = *ir.Reachable(roots...)
	return nil
}

func (in *inliner) measure(f *ir.Func) {
	c := in.callees[f]
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Values {
			c.cost++
			c.convergent = c.convergent || f.Op(v).Has(ir.Convergent) && f.Op(v) != ir.OpCall
		}
	}
	for _, slot := range f.Slots {
		c.cost += int(min(slot.Size/slotBytesPerInstruction, promisedCallee))
	}
}

// admit decides on a call, and charges for it.
func (in *inliner) admit(f *ir.Func, call ir.Value, cold bool) bool {
	target := f.Callee(call)
	c := in.callees[target]
	switch {
	case !target.Defined(), !c.convergent && (!in.optimise || target.Inline == ir.InlineNever):
		return false
	case c.cost <= tinyCallee:
		return true
	case c.convergent && c.calls == 1:
		// This counts apart from growth, which calls that need no inlining may have used up.
		if in.moved += c.cost; in.moved > maxInlineGrowth {
			in.refused = target
		}
		return in.refused == nil
	case c.convergent && in.growth+c.cost > maxInlineGrowth:
		in.refused = target
		return false
	case !c.convergent && in.growth+c.cost > in.ceiling:
		return false
	case c.convergent, target.Inline == ir.InlineAlways, c.calls == 1:
	case cold:
		return false
	case c.cost <= smallCallee:
	case c.cost > in.budget, c.cost > promisedCallee, c.cost > mediumCallee && !promising(f, call):
		return false
	default:
		in.budget -= c.cost
	}
	in.growth += c.cost
	return true
}

// promising reports whether a call passes a constant, or a pointer that keeps a slot in memory.
func promising(f *ir.Func, call ir.Value) bool {
	return slices.ContainsFunc(f.Args(call), func(arg ir.Value) bool {
		t := f.Type(arg)
		return f.Op(arg) == ir.OpConst || t.IsPtr() && (t.Space == ir.SpacePrivate || t.Space == ir.SpaceGeneric)
	})
}
