package ptx

// This file readies loops for the driver, which unrolls them but cannot see through the extension of an
// index: it would compute each address of each copy afresh.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// barrierUnrollSize is the most instructions that a loop with a barrier is unrolled to.
const barrierUnrollSize = 600

// RequestUnrolling asks for the short loops with barriers to be unrolled, as in reductions and scans.
// A barrier is one instruction here, where on a CPU it ends a region.
func RequestUnrolling(f *ir.Func) {
	for _, loop := range ir.FindLoops(f, ir.Dominators(f)).Loops {
		size, waits := 0, false
		if len(loop.Children) > 0 || f.Blocks[loop.Header].Unroll != ir.UnrollDefault {
			continue
		}
		for _, b := range loop.Blocks {
			size += len(f.Blocks[b].Values)
			waits = waits || slices.ContainsFunc(f.Blocks[b].Values, func(v ir.Value) bool {
				return f.Op(v) == ir.OpBarrier || f.Op(v) == ir.OpSubGroupBarrier
			})
		}
		if copies := barrierUnrollSize / size; waits && copies > 1 {
			f.Blocks[loop.Header].Unroll = ir.Unroll(copies)
		}
	}
}

const (
	maxSteppedPointers = 8 // in a loop; each takes two registers
	maxAffineDepth     = 8
)

// StepPointers gives each global address that moves by a fixed distance on each trip of an innermost loop
// a variable of its own.
func StepPointers(m *ir.Module, facts Facts) {
	for _, f := range m.Funcs {
		dom, loops := ir.CanonicalLoops(f)
		origins := findOrigins(f)
		for _, loop := range loops.Loops {
			if len(loop.Children) == 0 {
				s := stepper{f: f, loop: loop, loops: loops, before: ir.NewBuilder(f, loop.Preheader(f))}
				s.stepLoop(dom, func(ptr ir.Value) bool { return facts.SmallObjects && origins[ptr] != ir.None })
			}
		}
		f.ResolveAliases()
	}
}

type stepper struct {
	f      *ir.Func
	loop   *ir.Loop
	loops  *ir.LoopForest
	before *ir.Builder
	// mayWrap says that the address is used on every trip, in an object so small that an index which
	// wraps in 32 bits cannot move it any other way than one which does not.
	mayWrap bool
}

func (s *stepper) stepLoop(dom *ir.DomTree, inSmallObject func(ptr ir.Value) bool) {
	f, header, latch := s.f, s.loop.Header, s.loop.Latches[0]
	var bases []ir.Value
	for _, b := range s.loop.Blocks {
		for _, v := range f.Blocks[b].Values {
			plain := f.Op(v) == ir.OpLoad || f.Op(v) == ir.OpStore
			if !plain && f.Op(v) != ir.OpMaskedLoad && f.Op(v) != ir.OpMaskedStore {
				continue
			}
			s.mayWrap = plain && inSmallObject(f.Arg(v, 0)) && dom.Dominates(b, latch)
			base, _ := f.SplitOffset(f.Arg(v, 0))
			space := f.Type(base).Space
			if (space == ir.SpaceGlobal || space == ir.SpaceConstant) && f.Op(base) == ir.OpPtrAdd && !s.invariant(base) &&
				!slices.Contains(bases, base) && s.affine(base, false, 0) {
				bases = append(bases, base)
			}
		}
	}
	if len(bases) > maxSteppedPointers {
		return
	}
	phis := make([]ir.Value, len(bases))
	for i, base := range bases {
		s.before.Pos = f.Instr(base).Pos
		start, step := s.recurrence(base)
		phis[i] = f.NewPhi(header, f.Type(base), start, start)
		next := ir.Builder{F: f, Block: latch, Pos: s.before.Pos}
		f.SetArg(phis[i], f.PredIndex(header, latch), next.Op(ir.OpPtrAdd, phis[i], step))
	}
	for i, base := range bases {
		f.Replace(base, phis[i])
	}
}

func (s *stepper) invariant(v ir.Value) bool { return !s.loops.Contains(s.loop, s.f.Instr(v).Block) }

// counter returns the instruction that takes the phi v from one trip to the next, if that adds an invariant.
func (s *stepper) counter(v ir.Value) (next ir.Value, ok bool) {
	f := s.f
	if f.Instr(v).Block != s.loop.Header {
		return ir.None, false
	}
	next = f.Arg(v, f.PredIndex(s.loop.Header, s.loop.Latches[0]))
	if op := f.Op(next); op != ir.OpAdd && op != ir.OpPtrAdd {
		return ir.None, false
	}
	x, y := f.Arg(next, 0), f.Arg(next, 1)
	return next, x == v && s.invariant(y) || y == v && s.invariant(x)
}

// affine reports whether v moves by one distance on each trip; with exact, even if it had more bits.
func (s *stepper) affine(v ir.Value, exact bool, depth int) bool {
	f := s.f
	if s.invariant(v) {
		return true
	}
	holds := func(v ir.Value) bool { return !exact || f.Instr(v).Flags&ir.NoSignedWrap != 0 }
	operand := func(i int) bool { return depth < maxAffineDepth && s.affine(f.Arg(v, i), exact, depth+1) }
	switch op := f.Op(v); op {
	case ir.OpPhi:
		next, ok := s.counter(v)
		return ok && holds(next)
	case ir.OpPtrAdd, ir.OpAdd, ir.OpSub:
		return holds(v) && operand(0) && operand(1)
	case ir.OpMul:
		return holds(v) && (s.invariant(f.Arg(v, 0)) && operand(1) || s.invariant(f.Arg(v, 1)) && operand(0))
	case ir.OpShl:
		return holds(v) && f.Op(f.Arg(v, 1)) == ir.OpConst && operand(0)
	case ir.OpSExt, ir.OpZExt:
		return f.Type(f.Arg(v, 0)) == ir.I32 && (s.mayWrap || op == ir.OpSExt) && s.affine(f.Arg(v, 0), !s.mayWrap, depth+1)
	}
	return false
}

// recurrence computes, before the loop, the first value of an affine v and what each trip adds.
func (s *stepper) recurrence(v ir.Value) (start, step ir.Value) {
	f, b := s.f, s.before
	op, t := f.Op(v), f.Type(v)
	switch {
	case s.invariant(v) && t.IsPtr():
		return v, f.Const(ir.I64, 0)
	case s.invariant(v):
		return v, f.Const(t, 0)
	case op == ir.OpPhi:
		next, _ := s.counter(v)
		return f.Arg(v, f.PredIndex(s.loop.Header, b.Block)), f.Arg(next, 0) + f.Arg(next, 1) - v
	}
	x, xStep := s.recurrence(f.Arg(v, 0))
	if op == ir.OpSExt || op == ir.OpZExt {
		return b.Convert(op, t, x), b.Convert(ir.OpSExt, t, xStep)
	}
	y, yStep := s.recurrence(f.Arg(v, 1))
	switch {
	case op == ir.OpPtrAdd:
		step = b.Op(ir.OpAdd, xStep, yStep)
	case op == ir.OpAdd || op == ir.OpSub:
		step = b.Op(op, xStep, yStep)
	case s.invariant(f.Arg(v, 1)):
		step = b.Op(op, xStep, y)
	default:
		step = b.Op(op, x, yStep)
	}
	return b.Op(op, x, y), step
}
