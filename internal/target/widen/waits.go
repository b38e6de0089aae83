package widen

// A loop that polls memory, as a lock does, must not be widened: the lane that it waits for may
// itself be waiting for the loop to end. A loop that tries to swap whatever it saw always gets
// somewhere, and may be.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// waitsForOthers reports whether m has a loop that repeats one access until it sees what it wants.
func waitsForOthers(m *ir.Module) bool {
	polling := map[*ir.Func]bool{}
	for _, f := range m.Funcs {
		polls := func(v ir.Value) bool { return isPoll(f, v) || f.Op(v) == ir.OpCall && polling[f.Callee(v)] }
		if polling[f] = f.AnyValue(polls); !polling[f] && !f.AnyValue(func(v ir.Value) bool { return direction(f, v) < 0 }) {
			continue
		}
		dom := ir.Dominators(f)
		loops := ir.FindLoops(f, dom)
		advances, undoes := surveyLoops(f, dom, loops)
		// A value that the new value of a swap is made from is being updated, not awaited.
		updated := feeding(f, func(user ir.Value, i int) bool { return f.Op(user) == ir.OpAtomicCAS && i == 2 })
		decides := feeding(f, func(user ir.Value, _ int) bool {
			return f.Op(user) == ir.OpBranch || f.Op(user) == ir.OpStore && f.Type(f.Arg(user, 0)).Space == ir.SpacePrivate
		})
		if f.AnyValue(func(v ir.Value) bool {
			loop := loops.Of[f.Instr(v).Block]
			if loop == nil && !loops.Irreducible || !decides[v] || updated[v] && advances[loop] || !polls(v) && !undoes(v) {
				return false
			}
			args := f.Args(v)
			if f.Op(v) == ir.OpAtomicCAS && !advances[loop] {
				args = args[:1]
			}
			moves := slices.ContainsFunc(args, func(arg ir.Value) bool { return changesIn(f, loops, loop, arg, 6) })
			return !moves || f.Op(v).Has(ir.Writes) && f.Op(v) != ir.OpCall && isReleased(f, v)
		}) {
			return true
		}
	}
	return false
}

// isReleased reports whether something else writes the array that an atomic does. A search for a
// free lock then waits for others, though it tries a new address each time.
func isReleased(f *ir.Func, acquire ir.Value) bool {
	const maxSteps = 16
	array := func(access ir.Value) ir.Value {
		ptr := f.Arg(access, 0)
		for range maxSteps {
			if op := f.Op(ptr); op == ir.OpPtrAdd || op == ir.OpSpaceCast || op == ir.OpPhi {
				ptr = f.Arg(ptr, 0)
			}
		}
		return ptr
	}
	return f.AnyValue(func(v ir.Value) bool {
		op := f.Op(v)
		isCopy := op == f.Op(acquire) && slices.Equal(f.Args(v)[1:], f.Args(acquire)[1:])
		return !isCopy && (op == ir.OpStore || op >= ir.OpAtomicStore && op <= ir.OpAtomicCAS) && array(v) == array(acquire)
	})
}

// surveyLoops finds the loops that try on every trip to swap a value that they saw. undoes reports
// whether an atomic addition has its opposite in its loop, as that of a semaphore does.
func surveyLoops(f *ir.Func, dom *ir.DomTree, loops *ir.LoopForest) (advances map[*ir.Loop]bool, undoes func(ir.Value) bool) {
	type step struct {
		loop      *ir.Loop
		ptr       ir.Value
		direction int
	}
	advances, steps := map[*ir.Loop]bool{}, map[step]bool{}
	for b, loop := range loops.Of {
		if loop == nil {
			continue
		}
		for _, v := range f.Blocks[b].Values {
			if way := direction(f, v); way != 0 {
				steps[step{loop, f.Arg(v, 0), way}] = true
			} else if f.Op(v) == ir.OpAtomicCAS && wasSeen(f, loops, loop, f.Arg(v, 1), 4) &&
				!slices.ContainsFunc(loop.Latches, func(latch ir.BlockID) bool { return !dom.Dominates(ir.BlockID(b), latch) }) {
				advances[loop] = true
			}
		}
	}
	return advances, func(v ir.Value) bool {
		way := direction(f, v)
		return way != 0 && steps[step{loops.Of[f.Instr(v).Block], f.Arg(v, 0), -way}]
	}
}

// direction is 1 for an atomic addition, -1 for a subtraction, and otherwise 0.
func direction(f *ir.Func, v ir.Value) int {
	in := f.Instr(v)
	if in.Op != ir.OpAtomicRMW || in.Sync().RMW != ir.RMWAdd && in.Sync().RMW != ir.RMWSub {
		return 0
	}
	if n, _ := f.ConstSigned(f.Arg(v, 1)); (n < 0) == (in.Sync().RMW == ir.RMWAdd) {
		return -1
	}
	return 1
}

// wasSeen reports whether v, after the first trip of a loop, is just what the loop found in memory.
func wasSeen(f *ir.Func, loops *ir.LoopForest, loop *ir.Loop, v ir.Value, depth int) bool {
	in, args := f.Instr(v), f.Args(v)
	if depth == 0 || !loops.Contains(loop, in.Block) {
		return false
	}
	switch in.Op {
	case ir.OpBitcast, ir.OpSelect, ir.OpPhi:
		// A compare-exchange keeps the expected value where it succeeds, so one operand is enough.
		return slices.ContainsFunc(args, func(arg ir.Value) bool { return wasSeen(f, loops, loop, arg, depth-1) })
	}
	return in.Op.Has(ir.Reads)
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
	markFeeding(f, marked, work)
	return marked
}

func markFeeding(f *ir.Func, marked []bool, work []ir.Value) {
	for len(work) > 0 {
		v := work[len(work)-1]
		if work = work[:len(work)-1]; !marked[v] {
			marked[v], work = true, append(work, f.Args(v)...)
		}
	}
}

// changesIn reports whether v is known to be made anew in each iteration of a loop.
func changesIn(f *ir.Func, loops *ir.LoopForest, loop *ir.Loop, v ir.Value, depth int) bool {
	if depth == 0 || loop == nil || !loops.Contains(loop, f.Instr(v).Block) {
		return false
	}
	return f.Op(v) == ir.OpPhi || isPoll(f, v) ||
		slices.ContainsFunc(f.Args(v), func(arg ir.Value) bool { return changesIn(f, loops, loop, arg, depth-1) })
}
