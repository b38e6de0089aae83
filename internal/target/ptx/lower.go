package ptx

// This file rewrites in the IR what PTX lacks or does slowly.

import (
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/opt"
)

// FixSubGroups makes the size of a sub-group a constant.
func FixSubGroups(f *ir.Func) {
	f.EachValue(func(v ir.Value) {
		if in := f.Instr(v); in.Op == ir.OpQuery && in.Query().Kind == ir.QuerySubGroupSize {
			f.Replace(v, f.Const(ir.I64, WarpSize))
		}
	})
	f.ResolveAliases()
}

// maxPollingGrowth bounds the values that InlinePolling copies.
const maxPollingGrowth = 1 << 18

// InlinePolling inlines the functions that may wait for another work-item, even if they ask not to be. The
// driver holds a warp's lanes together after a call, so the lane that took a lock would never release it.
func InlinePolling(m *ir.Module) error {
	polls, growth := map[*ir.Func]bool{}, 0
	for _, f := range m.Funcs {
		opt.InlineCalls(f, func(callee *ir.Func) bool {
			if !polls[callee] {
				return false
			}
			growth += callee.NumValues()
			return growth < maxPollingGrowth
		})
		f.EachValue(func(v ir.Value) {
			in := f.Instr(v)
			polls[f] = polls[f] || in.Op != ir.OpCall && in.Type != ir.Void && runsForEach(in)
		})
	}
	return nil
}

// Lower turns copies and fills into loads and stores, gives 64-bit division a short way, and compares
// truths as predicates.
func Lower(f *ir.Func) {
	f.SortBlocks()
	aligns := findAlignments(f, nil)
	f.Rewrite(func(b *ir.Builder, v ir.Value) ir.Value {
		switch in := *f.Instr(v); in.Op {
		case ir.OpCopy, ir.OpFill:
			lowerTransfer(b, v, aligns.of(f.Arg(v, 2)))
			return ir.None
		case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem:
			if in.Type == ir.I64 && f.Op(f.Arg(v, 1)) != ir.OpConst {
				return lowerDivision(b, in.Op, f.Arg(v, 0), f.Arg(v, 1))
			}
		case ir.OpEq, ir.OpNe:
			x, y := f.Arg(v, 0), f.Arg(v, 1)
			if f.Op(x) == ir.OpZExt && f.Op(y) == ir.OpZExt && f.Type(f.Arg(x, 0)).IsBool() && f.Type(f.Arg(y, 0)).IsBool() {
				return compareTruths(b, in.Op, f.Arg(x, 0), f.Arg(y, 0))
			}
		case ir.OpAtomicLoad, ir.OpAtomicStore, ir.OpAtomicRMW, ir.OpAtomicCAS:
			if f.Type(f.Arg(v, 0)).Space == ir.SpacePrivate {
				return lowerPrivateAtomic(b, v)
			}
		}
		return v
	})
	f.SortBlocks()
}

func compareTruths(b *ir.Builder, op ir.Op, x, y ir.Value) ir.Value {
	differ := b.Op(ir.OpXor, x, y)
	if op == ir.OpEq {
		return b.Not(differ)
	}
	return differ
}

// maxStraightPieces is the most accesses that a copy or fill takes without a loop.
const maxStraightPieces = 32

func lowerTransfer(b *ir.Builder, v ir.Value, sizeAlign int) {
	f := b.F
	in, to, from, size := *f.Instr(v), f.Arg(v, 0), f.Arg(v, 1), f.Arg(v, 2)
	unit := min(max(int(in.Aux), 1), sizeAlign)
	lane := ir.Int(8 * min(unit, 4))
	t := lane.Vec(unit / lane.Size())
	var filler ir.Value
	if in.Op == ir.OpFill {
		filler = b.Splat(b.OpImm(ir.OpMul, b.Resize(lane, from, false), 0x01010101), t.Lanes())
	}
	read := func(offset ir.Value) ir.Value {
		if in.Op == ir.OpFill {
			return filler
		}
		return b.Flag(b.Load(t, b.Op(ir.OpPtrAdd, from, offset), unit), in.Flags&ir.Volatile)
	}
	write := func(offset, x ir.Value) {
		b.Flag(b.Store(b.Op(ir.OpPtrAdd, to, offset), x, unit), in.Flags&ir.Volatile)
	}

	if n, fixed := f.ConstBits(size); fixed && n <= uint64(maxStraightPieces*unit) {
		// With the loads first, none waits for a store.
		values := make([]ir.Value, int(n)/unit)
		for i := range values {
			values[i] = read(f.ConstInt(ir.I64, int64(i*unit)))
		}
		for i, x := range values {
			write(f.ConstInt(ir.I64, int64(i*unit)), x)
		}
		return
	}
	loop, done := f.NewBlock(), f.NewBlock()
	b.Branch(b.OpImm(ir.OpNe, size, 0), loop, done)
	b.Block = loop
	offset := f.NewPhi(loop, ir.I64, f.Const(ir.I64, 0))
	write(offset, read(offset))
	next := b.OpImm(ir.OpAdd, offset, int64(unit))
	b.Branch(b.Op(ir.OpULt, next, size), loop, done)
	f.AddArg(offset, next)
	b.Block = done
}

// lowerDivision divides in 32 bits where the operands allow, as those of type size_t mostly do.
func lowerDivision(b *ir.Builder, op ir.Op, x, y ir.Value) ir.Value {
	f := b.F
	narrow, wide, done := f.NewBlock(), f.NewBlock(), f.NewBlock()
	b.Branch(b.OpImm(ir.OpULt, b.Op(ir.OpOr, x, y), 1<<32), narrow, wide)
	unsigned := ir.OpUDiv
	if op == ir.OpSRem || op == ir.OpURem {
		unsigned = ir.OpURem
	}
	b.Block = narrow
	short := b.Resize(ir.I64, b.Op(unsigned, b.Resize(ir.I32, x, false), b.Resize(ir.I32, y, false)), false)
	b.Jump(done)
	b.Block = wide
	full := b.Op(op, x, y)
	b.Jump(done)
	b.Block = done
	return f.NewPhi(done, ir.I64, short, full)
}

// lowerPrivateAtomic serves memory that no other work-item reaches, and no atomic instruction does.
func lowerPrivateAtomic(b *ir.Builder, v ir.Value) ir.Value {
	f := b.F
	in, ptr := *f.Instr(v), f.Arg(v, 0)
	if in.Op == ir.OpAtomicStore {
		b.Store(ptr, f.Arg(v, 1), f.Type(f.Arg(v, 1)).Size())
		return ir.None
	}
	old := b.Load(in.Type, ptr, in.Type.Size())
	switch op := in.Sync().RMW.Op(); {
	case in.Op == ir.OpAtomicLoad:
	case in.Op == ir.OpAtomicCAS:
		b.Store(ptr, b.Select(b.Op(ir.OpEq, old, f.Arg(v, 1)), f.Arg(v, 2), old), in.Type.Size())
	case op == ir.OpInvalid:
		b.Store(ptr, f.Arg(v, 1), in.Type.Size())
	default:
		b.Store(ptr, b.Op(op, old, f.Arg(v, 1)), in.Type.Size())
	}
	return old
}
