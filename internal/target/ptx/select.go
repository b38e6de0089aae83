package ptx

// This file sends each op to its selection, and handles those that only move bits: lanes, selects and casts.

import (
	"fmt"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

func (f *function) instruction(v ir.Value) []operand {
	in, args := *f.Instr(v), f.Args(v)
	switch in.Op {
	case ir.OpVector:
		lanes := make([]operand, len(args))
		for i, arg := range args {
			lanes[i] = f.scalar(arg)
		}
		return lanes
	case ir.OpSplat:
		return slices.Repeat(f.lanes(args[0]), in.Type.Lanes())
	case ir.OpExtract:
		return f.lanes(args[0])[in.Aux:][:1]
	case ir.OpInsert:
		lanes := slices.Clone(f.lanes(args[0]))
		lanes[in.Aux] = f.scalar(args[1])
		return lanes
	case ir.OpShuffle:
		both, lanes := slices.Concat(f.lanes(args[0]), f.lanes(args[1])), make([]operand, in.Type.Lanes())
		for i, index := range f.Indices(v) {
			lanes[i] = both[index]
		}
		return lanes
	case ir.OpBitcast:
		return f.regroup(f.lanes(args[0]), f.Type(args[0]).Bits(), in.Type.Bits())
	case ir.OpPtrToInt, ir.OpIntToPtr, ir.OpSpaceCast:
		return f.heldLike(args[0], v)
	case ir.OpLoad, ir.OpMaskedLoad:
		return f.load(v)
	case ir.OpStore, ir.OpMaskedStore:
		f.store(v)
		return nil
	case ir.OpAtomicLoad, ir.OpAtomicStore, ir.OpAtomicRMW, ir.OpAtomicCAS:
		return f.atomic(v)
	case ir.OpFence, ir.OpBarrier, ir.OpSubGroupBarrier:
		f.synchronise(&in)
		return nil
	case ir.OpSubGroupShuffle:
		return []operand{f.shuffle(f.scalar(args[0]), f.scalar(args[1]), f.masks[in.Block])}
	case ir.OpQuery:
		return []operand{f.query(in.Query())}
	case ir.OpCall:
		return f.call(v)
	}
	return f.laneWise(v)
}

func (f *function) laneWise(v ir.Value) []operand {
	in, args := *f.Instr(v), f.Args(v)
	from := f.Type(args[0]).Elem()
	var operands [3][]operand
	for i, arg := range args {
		operands[i] = f.heldLike(arg, v)
	}
	if w := f.windows[args[0]]; in.Op.Info().Class == ir.ClassIntCompare && w.short() && w == f.windows[args[1]] {
		from, operands[0], operands[1] = ir.I32, f.held(args[0]), f.held(args[1])
		if in.Op == ir.OpULt || in.Op == ir.OpULe {
			in.Op -= ir.OpULt - ir.OpSLt // an offset may lie just before its window
		}
	}
	if in.Type.Kind == ir.KindF16 && pairedOps[in.Op] != "" {
		return f.pairedHalves(pairedOps[in.Op], operands[:len(args)])
	}
	result := make([]operand, in.Type.Lanes())
	in.Type = in.Type.Elem()
	for lane := range result {
		var x [3]operand
		for i := range args {
			x[i] = operands[i][lane%len(operands[i])] // a select may have one condition for all
		}
		result[lane] = f.lane(&in, from, x[:len(args)])
	}
	return result
}

func (f *function) lane(in *ir.Instr, from ir.Type, x []operand) operand {
	switch class := in.Op.Info().Class; {
	case class == ir.ClassInt, class == ir.ClassBitwise:
		return f.integer(in.Op, in.Type, x[0], x[len(x)-1])
	case class == ir.ClassIntCompare:
		return f.compareIntegers(in.Op, from, x[0], x[1])
	case class == ir.ClassFloat:
		return f.float(in.Op, in.Type, x)
	case class == ir.ClassFloatCompare:
		return f.compareFloats(in.Op, from, x[0], x[1])
	case class == ir.ClassConvert:
		return f.convert(in.Op, in.Type, from, x[0])
	case in.Op == ir.OpEstimate:
		return f.estimate(in, x)
	case in.Op == ir.OpSelect:
		return f.choose(x[0], x[1], x[2])
	case in.Op == ir.OpInSpace:
		return f.inSpace(x[0], ir.Space(in.Aux))
	case in.Op == ir.OpPtrAdd && x[0].class == word:
		return f.op(word, "add.s32", x[0], f.lowHalf(x[1]))
	case in.Op == ir.OpPtrAdd:
		return f.op(long, "add.s64", x[0], x[1])
	}
	panic(fmt.Sprintf("no instruction for %s", in.Op))
}

func (f *function) choose(cond, x, y operand) operand {
	if x.class == predicate {
		otherwise := f.op(predicate, "and.pred", f.op(predicate, "not.pred", cond), y)
		return f.op(predicate, "or.pred", f.op(predicate, "and.pred", cond, x), otherwise)
	}
	result := f.op(x.class, "selp"+classes[x.class].suffix, x, y, cond)
	if x.class == word {
		result.extended = x.extended & y.extended
	} else if hasLow(x) && hasLow(y) {
		result.low = f.choose(cond, f.lowHalf(x), f.lowHalf(y)).reg
	}
	return result
}

// regroup reads a row of lanes as lanes of another width, lowest first.
func (f *function) regroup(lanes []operand, from, to int) []operand {
	if from == to {
		return lanes
	}
	var next []operand
	if from < to {
		for pair := range slices.Chunk(lanes, 2) {
			next = append(next, f.join(pair[0], pair[1], from))
		}
		return f.regroup(next, 2*from, to)
	}
	for _, x := range lanes {
		if from == 64 {
			low, high := f.split(x)
			next = append(next, low, high)
			continue
		}
		next = append(next, operand{class: word, reg: x.reg, bits: x.bits & (1<<to - 1)})
		for at := to; at < from; at += to {
			part := f.op(word, "bfe.u32", x, number(at), number(to))
			if part.extended = zeroExtended; to == 16 {
				part.highOf = x.reg
			}
			next = append(next, part)
		}
	}
	if from == 64 {
		return f.regroup(next, 32, to)
	}
	return next
}

// join puts two values of so many bits side by side.
func (f *function) join(low, high operand, bits int) operand {
	switch mask := uint64(1)<<bits - 1; {
	case low.isConstant() && high.isConstant():
		return constant(classOf(ir.Int(2*bits)), low.bits&mask|high.bits&mask<<bits)
	case bits == 8:
		return f.op(word, "prmt.b32", low, high, number(0x40))
	case bits == 16 && high.highOf != 0 && high.highOf == low.reg:
		return operand{class: word, reg: low.reg}
	case bits == 16:
		return f.compute(word, "mov.b32 _, {_, _}", f.narrow(low), f.narrow(high))
	}
	result := f.compute(long, "mov.b64 _, {_, _}", low, high)
	result.low = low.reg
	return result
}

func (f *function) split(x operand) (low, high operand) {
	if x.isConstant() {
		return constant(word, x.bits), constant(word, x.bits>>32)
	}
	low, high = f.newRegister(word), f.newRegister(word)
	f.write(2, "mov.b64 {_, _}, _", low, high, x)
	return low, high
}
