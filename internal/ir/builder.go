package ir

// This file makes instructions.

import "github.com/trefoil-cl/trefoil/internal/diag"

// Builder appends instructions to a block, exactly as asked: it folds nothing.
type Builder struct {
	F     *Func
	Block BlockID
	Pos   diag.Pos // given to each new instruction
}

// NewBuilder returns a builder at the end of a block. If the block has its terminator, new
// instructions go in front of that.
func NewBuilder(f *Func, b BlockID) *Builder { return &Builder{F: f, Block: b} }

// Emit appends an instruction of any op.
func (b *Builder) Emit(op Op, t Type, aux uint64, args ...Value) Value {
	f := b.F
	v := f.NewValue(Instr{Op: op, Type: t, Aux: aux, Block: b.Block, Pos: b.Pos}, args...)
	last := f.Terminator(b.Block)
	values := append(f.Blocks[b.Block].Values, v)
	if last != None {
		values[len(values)-2], values[len(values)-1] = v, last
	}
	f.Blocks[b.Block].Values = values
	return v
}

// Flag adds flags to v and returns it.
func (b *Builder) Flag(v Value, flags Flags) Value {
	b.F.instrs[v].Flags |= flags
	return v
}

// Op appends arithmetic, a comparison or a PtrAdd: any op whose type follows from its first operand.
func (b *Builder) Op(op Op, args ...Value) Value {
	t := b.F.Type(args[0])
	if class := op.Info().Class; class == ClassIntCompare || class == ClassFloatCompare {
		t = t.WithElem(Bool)
	}
	return b.Emit(op, t, 0, args...)
}

// OpImm appends a binary op whose second operand is the integer n.
func (b *Builder) OpImm(op Op, x Value, n int64) Value {
	return b.Op(op, x, b.F.ConstInt(b.F.Type(x), n))
}

// Not inverts every bit of an integer or bool.
func (b *Builder) Not(x Value) Value { return b.OpImm(OpXor, x, -1) }

// Select gives x where cond holds, and y elsewhere.
func (b *Builder) Select(cond, x, y Value) Value {
	return b.Emit(OpSelect, b.F.Type(x), 0, cond, x, y)
}

// Convert appends a conversion, unless x has type t already.
func (b *Builder) Convert(op Op, t Type, x Value) Value {
	if b.F.Type(x) == t {
		return x
	}
	return b.Emit(op, t, 0, x)
}

// Resize converts an integer or bool to the integer type t.
func (b *Builder) Resize(t Type, x Value, signed bool) Value {
	switch {
	case t.Bits() < b.F.Type(x).Bits():
		return b.Convert(OpTrunc, t, x)
	case signed:
		return b.Convert(OpSExt, t, x)
	}
	return b.Convert(OpZExt, t, x)
}

// Vector builds a vector of two or more scalars.
func (b *Builder) Vector(lanes ...Value) Value {
	return b.Emit(OpVector, b.F.Type(lanes[0]).Vec(len(lanes)), 0, lanes...)
}

// Splat repeats a scalar in n lanes.
func (b *Builder) Splat(x Value, n int) Value {
	in := *b.F.Instr(x)
	switch {
	case n == 1:
		return x
	case in.Op == OpConst || in.Op == OpUndef:
		return b.F.leaf(in.Op, in.Type.Vec(n), in.Aux)
	}
	return b.Emit(OpSplat, in.Type.Vec(n), 0, x)
}

// Extract returns a lane of a vector. A scalar is its own only lane.
func (b *Builder) Extract(x Value, lane int) Value {
	t := b.F.Type(x)
	if !t.IsVector() {
		return x
	}
	return b.Emit(OpExtract, t.Elem(), uint64(lane), x)
}

// Insert returns the vector x with one lane changed.
func (b *Builder) Insert(x Value, lane int, scalar Value) Value {
	return b.Emit(OpInsert, b.F.Type(x), uint64(lane), x, scalar)
}

// Shuffle picks two or more lanes from x followed by y. It keeps the slice.
func (b *Builder) Shuffle(x, y Value, indices []int16) Value {
	return b.Emit(OpShuffle, b.F.Type(x).Vec(len(indices)), b.F.IndicesAux(indices), x, y)
}

// Offset adds a constant number of bytes to a pointer.
func (b *Builder) Offset(ptr Value, bytes int64) Value {
	if bytes == 0 {
		return ptr
	}
	return b.Op(OpPtrAdd, ptr, b.F.ConstInt(I64, bytes))
}

// Note leaves a note on a pointer.
func (b *Builder) Note(ptr Value, note Note) {
	b.Emit(OpPtrAdd, b.F.Type(ptr), uint64(note), ptr, b.F.Const(I64, 0))
}

// Load reads a value.
func (b *Builder) Load(t Type, ptr Value, align int) Value {
	return b.Emit(OpLoad, t, uint64(align), ptr)
}

// Store writes a value.
func (b *Builder) Store(ptr, x Value, align int) Value {
	return b.Emit(OpStore, Void, uint64(align), ptr, x)
}

// Copy copies size bytes.
func (b *Builder) Copy(to, from Value, size int64, align int) Value {
	return b.Emit(OpCopy, Void, uint64(align), to, from, b.F.ConstInt(I64, size))
}

// Zero clears size bytes.
func (b *Builder) Zero(to Value, size int64, align int) Value {
	return b.Emit(OpFill, Void, uint64(align), to, b.F.Const(I8, 0), b.F.ConstInt(I64, size))
}

// Query asks about the launch.
func (b *Builder) Query(kind QueryKind, dim int) Value {
	return b.Emit(OpQuery, I64, Query{Kind: kind, Dim: uint8(dim)}.Aux())
}

// Call calls a function.
func (b *Builder) Call(callee *Func, args ...Value) Value {
	return b.Emit(OpCall, callee.Result, b.F.CalleeAux(callee), args...)
}

// Jump ends the block.
func (b *Builder) Jump(to BlockID) {
	b.Emit(OpJump, Void, 0)
	b.F.AddEdge(b.Block, to)
}

// Branch ends the block with a choice of two.
func (b *Builder) Branch(cond Value, ifTrue, ifFalse BlockID) {
	if ifTrue == ifFalse {
		b.Jump(ifTrue)
		return
	}
	b.Emit(OpBranch, Void, 0, cond)
	b.F.AddEdge(b.Block, ifTrue)
	b.F.AddEdge(b.Block, ifFalse)
}

// Return ends the block and the call, with a value or with None.
func (b *Builder) Return(x Value) {
	if x == None {
		b.Emit(OpReturn, Void, 0)
		return
	}
	b.Emit(OpReturn, Void, 0, x)
}

// Unreachable ends a block whose end no valid program reaches.
func (b *Builder) Unreachable() { b.Emit(OpUnreachable, Void, 0) }
