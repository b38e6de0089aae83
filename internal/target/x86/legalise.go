package x86

// Operations that the target lacks are rewritten, in the IR, in terms of those that it has.

import (
	"math/bits"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/opt"
)

type legaliser struct {
	*ir.Builder
	*unit
}

func legalise(u *unit, f *ir.Func, hot bool) {
	invariants := false // some may have come to light
	f.SortBlocks()
	alignSlots(f)
	f.Rewrite(func(b *ir.Builder, v ir.Value) ir.Value {
		in, l := f.Instr(v), legaliser{b, u}
		if in.Op == ir.OpPhi && len(f.Args(v)) == 1 {
			return f.Arg(v, 0)
		}
		invariants = invariants || in.Op == ir.OpEstimate || in.Op == ir.OpGather && in.Type.Bits() == 8 || in.Op >= ir.OpSDiv && in.Op <= ir.OpURem && in.Type.IsVector()
		if in.Op == ir.OpEstimate {
			return l.estimate(*in, f.Args(v))
		}
		switch with := l.expand(in.Op, in.Type, in.Aux, f.Args(v)); {
		case with == ir.None:
			return v
		case f.Type(with) == ir.Void:
			return ir.None
		default:
			return with
		}
	})
	if hot && invariants {
		opt.Hoist(f)
	}
	carryAsFloats(f)
}

// alignSlots serves the private variables that want more alignment than the stack has.
func alignSlots(f *ir.Func) {
	for i, slot := range f.Slots {
		if slot.Align <= stackAlign {
			continue
		}
		rest := f.SplitBlock(0, 0)
		b, align := ir.NewBuilder(f, 0), int64(slot.Align)
		room := f.NewSlot(ir.Slot{Size: slot.Size + align, Align: 1})
		gap := b.OpImm(ir.OpAnd, b.Op(ir.OpSub, f.Const(ir.I64, 0), b.Convert(ir.OpPtrToInt, ir.I64, room)), align-1)
		f.Replace(f.SlotAddr(i), b.Op(ir.OpPtrAdd, room, gap))
		b.Jump(rest)
		f.SortBlocks()
	}
}

// expand returns what replaces an operation, or None if it is legal.
func (l legaliser) expand(op ir.Op, t ir.Type, aux uint64, args []ir.Value) ir.Value {
	switch op.Info().Class {
	case ir.ClassInt, ir.ClassIntCompare:
		return l.integer(op, args)
	case ir.ClassFloat, ir.ClassFloatCompare:
		return l.float(op, args)
	case ir.ClassConvert:
		return l.conversion(op, t, args[0])
	}
	if op.Has(ir.Reads | ir.Writes) {
		return l.memory(op, t, aux, args)
	}
	return l.lanes(op, t, aux, args)
}

// emit appends an operation in legal form.
func (l legaliser) emit(op ir.Op, t ir.Type, aux uint64, args ...ir.Value) ir.Value {
	if v := l.expand(op, t, aux, args); v != ir.None {
		return v
	}
	return l.Emit(op, t, aux, args...)
}

func (l legaliser) op(op ir.Op, args ...ir.Value) ir.Value {
	t := l.F.Type(args[0])
	if class := op.Info().Class; class == ir.ClassIntCompare || class == ir.ClassFloatCompare {
		t = t.WithElem(ir.Bool)
	}
	return l.emit(op, t, 0, args...)
}

func (l legaliser) imm(op ir.Op, x ir.Value, n int64) ir.Value {
	return l.op(op, x, l.F.ConstInt(l.F.Type(x), n))
}

// to converts x's lanes to elem.
func (l legaliser) to(op ir.Op, elem ir.Type, x ir.Value) ir.Value {
	t := l.F.Type(x).WithElem(elem)
	if bits, ok := l.F.ConstBits(x); ok {
		return l.F.Const(t, ir.Eval(op, elem, l.F.Type(x).Elem(), bits, 0, 0))
	}
	return l.emit(op, t, 0, x)
}

// laneByLane does an operation on scalars.
func (l legaliser) laneByLane(op ir.Op, t ir.Type, args ...ir.Value) ir.Value {
	lanes, operands := make([]ir.Value, t.Lanes()), make([]ir.Value, len(args))
	for lane := range lanes {
		for i, arg := range args {
			operands[i] = l.Extract(arg, lane)
		}
		lanes[lane] = l.emit(op, t.Elem(), 0, operands...)
	}
	return l.Vector(lanes...)
}

func allConstant(f *ir.Func, values []ir.Value) bool {
	return !slices.ContainsFunc(values, func(v ir.Value) bool { return f.Op(v) != ir.OpConst && f.Op(v) != ir.OpUndef })
}

// lanes expands the operations that move lanes about.
func (l legaliser) lanes(op ir.Op, t ir.Type, aux uint64, args []ir.Value) ir.Value {
	f := l.F
	switch {
	case op == ir.OpSelect && t.IsVector() && !f.Type(args[0]).IsVector():
		return l.Select(l.Splat(args[0], t.Lanes()), args[1], args[2])
	case op == ir.OpExtract && t.IsBool():
		return l.imm(ir.OpNe, l.Extract(l.to(ir.OpSExt, ir.I32, args[0]), int(aux)), 0)
	case op == ir.OpInsert:
		indices := make([]int16, t.Lanes())
		for lane := range indices {
			indices[lane] = int16(lane)
		}
		indices[aux] += int16(t.Lanes())
		return l.Shuffle(args[0], l.Splat(args[1], t.Lanes()), indices)
	case op == ir.OpVector && t.IsBool() && !allConstant(f, args):
		words := make([]ir.Value, len(args))
		for i, arg := range args {
			words[i] = l.to(ir.OpZExt, ir.I32, arg)
		}
		return l.imm(ir.OpNe, l.Vector(words...), 0)
	case op == ir.OpPermute && t.Bits() <= 32 && 4*f.Type(args[0]).Lanes() > l.permutedBytes():
		return l.permuteInPieces(t, args[0], args[1])
	case op == ir.OpPermute && t.Bits() == 64:
		whole := l.Convert(ir.OpBitcast, f.Type(args[0]).WithElem(ir.I64), args[0])
		half := func(shift int64) ir.Value {
			words := l.to(ir.OpTrunc, ir.I32, l.imm(ir.OpLShr, whole, shift))
			return l.imm(ir.OpShl, l.to(ir.OpZExt, ir.I64, l.emit(op, t.WithElem(ir.I32), 0, words, args[1])), shift)
		}
		return l.Convert(ir.OpBitcast, t, l.op(ir.OpOr, half(0), half(32)))
	}
	return ir.None
}

// permuteInPieces picks from each piece of a table, and lets the upper bits of the indices choose among the pieces.
func (l legaliser) permuteInPieces(t ir.Type, table, indices ir.Value) ir.Value {
	perPiece, hasBit := l.permutedBytes()/4, map[int]ir.Value{}
	var pick func(first, count int) ir.Value
	pick = func(first, count int) ir.Value {
		if count == perPiece {
			lanes := make([]int16, count)
			for i := range lanes {
				lanes[i] = int16(first + i)
			}
			return l.Emit(ir.OpPermute, t, 0, l.Shuffle(table, table, lanes), indices)
		}
		half := count / 2
		low, upper := pick(first, half), pick(first+half, half)
		switch {
		case hasBit[half] != ir.None:
		case l.AVX512:
			hasBit[half] = l.imm(ir.OpNe, l.imm(ir.OpAnd, indices, int64(half)), 0)
		default:
			hasBit[half] = l.imm(ir.OpSLt, l.imm(ir.OpShl, indices, int64(bits.LeadingZeros32(uint32(half)))), 0)
		}
		return l.Select(hasBit[half], upper, low)
	}
	return pick(0, l.F.Type(table).Lanes())
}

func (l legaliser) memory(op ir.Op, t ir.Type, aux uint64, args []ir.Value) ir.Value {
	switch {
	case op == ir.OpAtomicRMW:
		return l.readModifyWrite(ir.Instr{Type: t, Aux: aux}, args[0], args[1])
	case op == ir.OpGather && t.Bits() == 8 && l.F.Type(args[1]).Bits() == 32 && !l.F.Blocks[l.Block].Cold && l.prefersGathers():
		return l.gatherBytes(t, int64(aux), args[0], args[1], args[2])
	case l.AVX512:
	case op == ir.OpMaskedLoad && t.Bits() < 32:
		return l.Emit(ir.OpGather, t, uint64(t.ElemSize()), args[0], l.laneNumbers(t), args[1])
	case op == ir.OpMaskedStore && l.F.Type(args[1]).Bits() < 32:
		t = l.F.Type(args[1])
		return l.Emit(ir.OpScatter, ir.Void, uint64(t.ElemSize()), args[0], l.laneNumbers(t), args[1], args[2])
	}
	return ir.None
}

// gatherBytes takes each from the aligned word that holds it, which lies in the same page.
func (l legaliser) gatherBytes(t ir.Type, scale int64, ptr, indices, mask ir.Value) ir.Value {
	gap := l.imm(ir.OpAnd, l.Convert(ir.OpPtrToInt, ir.I64, ptr), 3)
	if scale != 1 {
		indices = l.imm(ir.OpMul, indices, scale)
	}
	offsets := l.op(ir.OpAdd, indices, l.Splat(l.to(ir.OpTrunc, ir.I32, gap), t.Lanes()))
	aligned := l.Op(ir.OpPtrAdd, ptr, l.op(ir.OpSub, l.F.Const(ir.I64, 0), gap))
	words := l.Emit(ir.OpGather, l.F.Type(offsets), 4, aligned, l.imm(ir.OpAShr, offsets, 2), mask)
	return l.to(ir.OpTrunc, ir.I8, l.op(ir.OpLShr, words, l.imm(ir.OpShl, offsets, 3)))
}

func (l legaliser) laneNumbers(t ir.Type) ir.Value {
	lanes := make([]ir.Value, t.Lanes())
	for i := range lanes {
		lanes[i] = l.F.ConstInt(ir.I32, int64(i))
	}
	return l.Vector(lanes...)
}

// readModifyWrite leaves exchange and addition, and makes the rest a compare-and-swap loop.
func (l legaliser) readModifyWrite(in ir.Instr, ptr, x ir.Value) ir.Value {
	sync, t := in.Sync(), in.Type
	combine := sync.RMW.Op()
	switch sync.RMW {
	case ir.RMWExchange, ir.RMWAdd:
		return ir.None
	case ir.RMWSub:
		sync.RMW = ir.RMWAdd
		return l.Emit(ir.OpAtomicRMW, t, sync.Aux(), ptr, l.op(ir.OpSub, l.F.Const(t, 0), x))
	}
	sync.RMW = 0
	first, retry, done := l.Load(t, ptr, t.Size()), l.F.NewBlock(), l.F.NewBlock()
	l.Jump(retry)
	l.Block = retry
	expected := l.F.NewPhi(retry, t, first)
	found := l.Emit(ir.OpAtomicCAS, t, sync.Aux(), ptr, expected, l.op(combine, expected, x))
	l.Branch(l.op(ir.OpEq, found, expected), done, retry)
	l.F.AddArg(expected, found)
	l.Block = done
	return found
}
