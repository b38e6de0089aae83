package ptx

// The driver unrolls two kinds of loop wrongly, so those are marked not to be unrolled.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// maxDriverBatch is well above the most trips that the driver has been seen to put in one.
const maxDriverBatch = 128

func (f *function) protectCounters() {
	f.EachValue(func(test ir.Value) {
		loop := f.flow.loops.Of[f.Instr(test).Block]
		if loop == nil || f.Op(test).Info().Class != ir.ClassIntCompare {
			return
		}
		for i, counter := range f.Args(test) {
			if f.Op(counter) == ir.OpAdd || f.Op(counter) == ir.OpPtrAdd {
				counter = f.Arg(counter, 0)
			}
			if f.Op(counter) != ir.OpPhi || f.Instr(counter).Block != loop.Header {
				continue
			}
			next := f.Arg(counter, f.PredIndex(loop.Header, loop.Latches[0]))
			if from, step := f.lessConstants(next); from == counter && step != 0 && (f.mayStepOver(test, next, step) || f.endsSoon(counter, f.Arg(test, 1-i), step)) {
				f.Blocks[loop.Header].Unroll = ir.UnrollNever
			}
		}
	})
}

// mayStepOver reports whether a counter may pass its limit and wrap, which the driver takes never to happen.
func (f *function) mayStepOver(test, next ir.Value, step int64) bool {
	op := f.Op(test)
	return op >= ir.OpSLt && op <= ir.OpULe && f.Op(next) == ir.OpAdd && (op >= ir.OpULt || f.Instr(next).Flags&ir.NoSignedWrap == 0) && step != 1 && step != -1
}

// endsSoon reports whether a limit is a few steps from where its counter starts, at a value that is not
// constant. With fewer trips than a batch, the driver does them all as the remainder, and then a batch too.
func (f *function) endsSoon(counter, limit ir.Value, step int64) bool {
	base, end := f.lessConstants(limit)
	return f.Op(base) != ir.OpConst && slices.ContainsFunc(f.Args(counter), func(first ir.Value) bool {
		from, start := f.lessConstants(first)
		return from == base && (end-start)/step <= maxDriverBatch
	})
}

// lessConstants takes from v the constants that were added last.
func (f *function) lessConstants(v ir.Value) (base ir.Value, sum int64) {
	for f.Op(v) == ir.OpAdd || f.Op(v) == ir.OpPtrAdd {
		n, fixed := f.ConstSigned(f.Arg(v, 1))
		if !fixed {
			break
		}
		v, sum = f.Arg(v, 0), sum+n
	}
	return v, sum
}
