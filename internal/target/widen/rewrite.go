package widen

// This file has the small helpers for reading and editing IR that the steps of widening share.

import "github.com/trefoil-cl/trefoil/internal/ir"

// anyOp reports whether a function of m has one of the ops.
func anyOp(m *ir.Module, ops ...ir.Op) bool {
	var wanted [ir.NumOps]bool
	for _, op := range ops {
		wanted[op] = true
	}
	for _, f := range m.Funcs {
		if f.AnyValue(func(v ir.Value) bool { return wanted[f.Op(v)] }) {
			return true
		}
	}
	return false
}

// operandBlock is where operand i of v is used: for a phi, at the end of the predecessor.
func operandBlock(f *ir.Func, v ir.Value, i int) ir.BlockID {
	b := f.Instr(v).Block
	if f.Op(v) == ir.OpPhi {
		return f.Blocks[b].Preds[i]
	}
	return b
}

// eachOperand visits the operands of all instructions.
func eachOperand(f *ir.Func, visit func(user ir.Value, i int, arg ir.Value)) {
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Values {
			for i := range f.Args(v) {
				visit(v, i, f.Arg(v, i))
			}
		}
	}
}

// removeTerminator leaves b open and without successors. The caller mends their Preds.
func removeTerminator(f *ir.Func, b ir.BlockID) {
	block := &f.Blocks[b]
	block.Values, block.Succs = block.Values[:len(block.Values)-1], nil
}

// countedLoop emits a loop that runs body at least once, for 0, step, 2*step ... below limit.
func countedLoop(b *ir.Builder, limit ir.Value, step int64, body func(index ir.Value)) {
	f := b.F
	t := f.Type(limit)
	zero := f.Const(t, 0)
	if n, ok := f.ConstSigned(limit); ok && n <= step {
		body(zero)
		return
	}
	header := newBlockLike(b)
	b.Jump(header)
	b.Block = header
	index := f.NewPhi(header, t, zero)
	body(index)
	next, exit := b.OpImm(ir.OpAdd, index, step), newBlockLike(b)
	b.Branch(b.Op(ir.OpULt, next, limit), header, exit)
	f.AddArg(index, next)
	b.Block = exit
}

// newBlockLike adds a block that is as cold as the builder's.
func newBlockLike(b *ir.Builder) ir.BlockID {
	block := b.F.NewBlock()
	b.F.Blocks[block].Cold = b.F.Blocks[b.Block].Cold
	return block
}

// toBits reinterprets a value as integers of its width.
func toBits(b *ir.Builder, v ir.Value) ir.Value {
	t := b.F.Type(v)
	if t.IsPtr() {
		return b.Convert(ir.OpPtrToInt, t.WithElem(ir.I64), v)
	}
	return b.Convert(ir.OpBitcast, t.WithElem(ir.Int(t.Bits())), v)
}

// fromBits undoes toBits.
func fromBits(b *ir.Builder, t ir.Type, v ir.Value) ir.Value {
	if t.IsPtr() {
		return b.Convert(ir.OpIntToPtr, t, v)
	}
	return b.Convert(ir.OpBitcast, t, v)
}
