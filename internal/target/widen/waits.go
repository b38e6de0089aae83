package widen

// A loop that polls memory, as a lock does, must not be widened: the lane that it waits for may
// itself be waiting for the loop to end. A compare-and-swap loop always gets somewhere, and may be.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// waitsForOthers reports whether m has a loop that repeats one access until it sees what it wants.
func waitsForOthers(m *ir.Module) bool {
	polling := map[*ir.Func]bool{}
	for _, f := range m.Funcs {
		polls := func(v ir.Value) bool { return isPoll(f, v) || f.Op(v) == ir.OpCall && polling[f.Callee(v)] }
		if polling[f] = anyValue(f, polls); !polling[f] {
			continue
		}
		loops := ir.FindLoops(f, ir.Dominators(f))
		// A value that the new value of a swap is made from is being updated, not awaited.
		updated := feeding(f, func(user ir.Value, i int) bool { return f.Op(user) == ir.OpAtomicCAS && i == 2 })
		decides := feeding(f, func(user ir.Value, _ int) bool {
			return f.Op(user) == ir.OpBranch || f.Op(user) == ir.OpStore && f.Type(f.Arg(user, 0)).Space == ir.SpacePrivate
		})
		if anyValue(f, func(v ir.Value) bool {
			loop := loops.Of[f.Instr(v).Block]
			return (loop != nil || loops.Irreducible) && polls(v) && decides[v] && !updated[v] &&
				!slices.ContainsFunc(f.Args(v), func(arg ir.Value) bool { return changesIn(f, loops, loop, arg, 6) })
		}) {
			return true
		}
	}
	return false
}

// isPoll reports whether v may look at shared memory and leave it as it was.
func isPoll(f *ir.Func, v ir.Value) bool {
	switch in := f.Instr(v); in.Op {
	case ir.OpAtomicLoad, ir.OpAtomicCAS:
		return true
	case ir.OpAtomicRMW:
		rmw := in.Sync().RMW
		return rmw != ir.RMWAdd && rmw != ir.RMWSub || f.IsConst(f.Arg(v, 1), 0)
	case ir.OpLoad:
		return in.Flags&ir.Volatile != 0 && f.Type(f.Arg(v, 0)).Space != ir.SpacePrivate
	}
	return false
}

// feeding marks the values from which the chosen operands are computed.
func feeding(f *ir.Func, chosen func(user ir.Value, i int) bool) []bool {
	marked := make([]bool, f.NumValues())
	var work []ir.Value
	eachOperand(f, func(user ir.Value, i int, arg ir.Value) {
		if chosen(user, i) {
			work = append(work, arg)
		}
	})
	for len(work) > 0 {
		v := work[len(work)-1]
		if work = work[:len(work)-1]; !marked[v] {
			marked[v], work = true, append(work, f.Args(v)...)
		}
	}
	return marked
}

// changesIn reports whether v is known to be made anew in each iteration of a loop.
func changesIn(f *ir.Func, loops *ir.LoopForest, loop *ir.Loop, v ir.Value, depth int) bool {
	if depth == 0 || loop == nil || !loops.Contains(loop, f.Instr(v).Block) {
		return false
	}
	return f.Op(v) == ir.OpPhi || isPoll(f, v) ||
		slices.ContainsFunc(f.Args(v), func(arg ir.Value) bool { return changesIn(f, loops, loop, arg, depth-1) })
}
