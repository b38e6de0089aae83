package widen

// Code that keeps its own vectors often builds one lane by lane where a few instructions would do:
// to do the same to each lane, to transpose a square of vectors, or to pick lanes by a mask that is data, as shuffle does.

import (
	"math/bits"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// joinLaneBuilds needs sorted blocks.
func joinLaneBuilds(f *ir.Func) {
	var j joiner
	f.Rewrite(func(b *ir.Builder, v ir.Value) ir.Value {
		t := f.Type(v)
		if f.Op(v) != ir.OpVector || t.IsBool() || t.IsPtr() {
			return v
		}
		if whole := j.plan(f, f.Args(v), maxJoinedDepth); whole != nil && !allSame(f.Args(v)) {
			return whole(b)
		}
		if table, mask := pickedBy(f, v); table != ir.None {
			whole := b.Load(t.Vec(int(f.Slots[f.Instr(table).Aux].Size)/t.ElemSize()), table, t.ElemSize())
			return b.Emit(ir.OpPermute, t, 0, whole, b.Resize(t.WithElem(ir.I32), mask, false))
		}
		return v
	})
}

const maxJoinedDepth = 3

// joiner keeps the last square that was transposed.
type joiner struct {
	block         ir.BlockID
	rows, columns []ir.Value
}

func allSame(values []ir.Value) bool {
	return !slices.ContainsFunc(values, func(v ir.Value) bool { return v != values[0] })
}

// plan returns what computes some lanes as one vector, or nil if any would have to be put in by itself.
func (j *joiner) plan(f *ir.Func, lanes []ir.Value, depth int) func(*ir.Builder) ir.Value {
	first := *f.Instr(lanes[0])
	t := first.Type.Vec(len(lanes))
	if allSame(lanes) {
		return func(b *ir.Builder) ir.Value { return b.Splat(lanes[0], len(lanes)) }
	}
	if slices.ContainsFunc(lanes, func(v ir.Value) bool { return f.Op(v) != first.Op || f.Instr(v).Flags != first.Flags }) {
		return nil
	}
	operands := func(i int) (column []ir.Value) {
		for _, v := range lanes {
			column = append(column, f.Arg(v, i))
		}
		return column
	}
	if first.Op == ir.OpExtract {
		return j.planExtracts(f, t, lanes, operands(0))
	}
	if class := first.Op.Info().Class; depth == 0 || class != ir.ClassFloat && class != ir.ClassBitwise && (class != ir.ClassInt || isSlow(first.Op)) {
		return nil
	}
	plans := make([]func(*ir.Builder) ir.Value, len(f.Args(lanes[0])))
	for i := range plans {
		if plans[i] = j.plan(f, operands(i), depth-1); plans[i] == nil {
			return nil
		}
	}
	return func(b *ir.Builder) ir.Value {
		args := make([]ir.Value, len(plans))
		for i, build := range plans {
			args[i] = build(b)
		}
		return b.Flag(b.Emit(first.Op, t, 0, args...), first.Flags)
	}
}

// planExtracts serves the lanes of one vector in their order, and the same lane of each row of a square.
func (j *joiner) planExtracts(f *ir.Func, t ir.Type, lanes, rows []ir.Value) func(*ir.Builder) ir.Value {
	inOrder, isColumn, column := allSame(rows), rows[0] != rows[1], f.Instr(lanes[0]).Aux
	for i, v := range lanes {
		if f.Type(rows[i]) != t {
			return nil
		}
		inOrder, isColumn = inOrder && f.Instr(v).Aux == uint64(i), isColumn && f.Instr(v).Aux == column
	}
	switch {
	case inOrder:
		return func(*ir.Builder) ir.Value { return rows[0] }
	case !isColumn:
		return nil
	}
	return func(b *ir.Builder) ir.Value {
		if j.block != b.Block || !slices.Equal(j.rows, rows) {
			out := output{widener: &widener{width: len(rows)}, Builder: *b}
			j.block, j.rows, j.columns = b.Block, rows, out.unzip(rows)
		}
		return j.columns[column]
	}
}

// pickedBy recognises the loads of table[mask.s0 % length], table[mask.s1 % length] and so on from a
// private array, with no write between them and v.
func pickedBy(f *ir.Func, v ir.Value) (table, mask ir.Value) {
	t := f.Type(v)
	behind := func(x ir.Value, op ir.Op, constant uint64) ir.Value {
		if f.Op(x) == op && f.IsConst(f.Arg(x, 1), constant) {
			return f.Arg(x, 0)
		}
		return ir.None
	}
	for lane, load := range f.Args(v) {
		if f.Op(load) != ir.OpLoad || f.Instr(load).Flags&ir.Volatile != 0 || f.Instr(load).Block != f.Instr(v).Block || f.Op(f.Arg(load, 0)) != ir.OpPtrAdd {
			return ir.None, ir.None
		}
		slot, index := f.Arg(f.Arg(load, 0), 0), f.Arg(f.Arg(load, 0), 1)
		if f.Op(slot) != ir.OpSlot {
			return ir.None, ir.None
		}
		length := f.Slots[f.Instr(slot).Aux].Size / int64(t.ElemSize())
		if size := t.ElemSize(); size > 1 {
			index = behind(index, ir.OpShl, uint64(bits.TrailingZeros(uint(size))))
		}
		if f.Op(index) == ir.OpZExt || f.Op(index) == ir.OpSExt {
			index = f.Arg(index, 0)
		}
		index = behind(index, ir.OpAnd, uint64(length-1))
		if length != 16 && length != 32 || f.Op(index) != ir.OpExtract || int(f.Instr(index).Aux) != lane || f.Type(f.Arg(index, 0)).Lanes() != t.Lanes() ||
			lane > 0 && (slot != table || f.Arg(index, 0) != mask) {
			return ir.None, ir.None
		}
		table, mask = slot, f.Arg(index, 0)
	}
	if !followsClosely(f, f.Args(v), f.Instr(v).Block) {
		return ir.None, ir.None
	}
	return table, mask
}

// followsClosely reports whether loads are all among the last instructions of a block so far, with no write after any.
func followsClosely(f *ir.Func, loads []ir.Value, b ir.BlockID) bool {
	const nearby = 256
	values, left := f.Blocks[b].Values, len(loads)
	for _, v := range slices.Backward(values[max(0, len(values)-nearby):]) {
		if slices.Contains(loads, v) {
			left--
		}
		if left == 0 || f.Op(v).Has(ir.Writes) {
			break
		}
	}
	return left == 0
}
