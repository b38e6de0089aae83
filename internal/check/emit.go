package check

// This file has the small pieces from which checks are built.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

func (w *writer) number(n int64) ir.Value { return w.f.ConstInt(ir.I64, n) }

func (w *writer) nonZero(x ir.Value) ir.Value {
	if w.f.Type(x).IsBool() {
		return x
	}
	return w.OpImm(ir.OpNe, x, 0)
}

func (w *writer) hasBits(x ir.Value, mask int64) ir.Value {
	return w.nonZero(w.OpImm(ir.OpAnd, x, mask))
}

// as converts between pointers and unsigned integers of any kind.
func (w *writer) as(t ir.Type, x ir.Value) ir.Value {
	switch from := w.f.Type(x); {
	case from.IsPtr() && t.IsPtr():
		return w.Convert(ir.OpSpaceCast, t, x)
	case from.IsPtr():
		return w.Convert(ir.OpPtrToInt, t, x)
	case t.IsPtr():
		return w.Convert(ir.OpIntToPtr, t, x)
	}
	return w.Resize(t, x, false)
}

// call calls a function of the checker's library.
func (w *writer) call(name string, args ...ir.Value) ir.Value {
	callee := w.library[name]
	for i, arg := range args {
		args[i] = w.as(callee.Params[i].Type, arg)
	}
	return w.Call(callee, args...)
}

// repeat emits an instruction again, with the same operands.
func (w *writer) repeat(v ir.Value) ir.Value {
	in := *w.f.Instr(v)
	return w.Flag(w.Emit(in.Op, in.Type, in.Aux, slices.Clone(w.f.Args(v))...), in.Flags)
}

// arm emits one side of a choice, and returns the values that it gives.
type arm func() []ir.Value

// choose emits a choice, and returns the values of the arm that ran. Either arm may be nil.
func (w *writer) choose(condition ir.Value, rare bool, then, otherwise arm) []ir.Value {
	f := w.f
	if truth, known := f.ConstBits(condition); known {
		if truth == 0 {
			then = otherwise
		}
		if then == nil {
			return nil
		}
		return then()
	}
	cold, join := f.Blocks[w.Block].Cold, f.NewBlock()
	starts, arms := [2]ir.BlockID{f.NewBlock(), join}, [2]arm{then, otherwise}
	if otherwise != nil {
		starts[1] = f.NewBlock()
	}
	f.Blocks[join].Cold, f.Blocks[starts[1]].Cold, f.Blocks[starts[0]].Cold = cold, cold, cold || rare
	w.Branch(condition, starts[0], starts[1])
	var given [2][]ir.Value
	for i, start := range starts {
		if start != join {
			if w.Block = start; arms[i] != nil {
				given[i] = arms[i]()
			}
			w.Jump(join)
		}
	}
	w.Block = join
	for i, x := range given[0] {
		if y := given[1][i]; x != y {
			given[0][i] = w.Emit(ir.OpPhi, f.Type(x), 0, x, y)
		}
	}
	return given[0]
}

// doing makes an arm that gives no values.
func doing(emit func()) arm {
	return func() []ir.Value {
		emit()
		return nil
	}
}

func (w *writer) when(condition ir.Value, emit func())   { w.choose(condition, false, doing(emit), nil) }
func (w *writer) rarely(condition ir.Value, emit func()) { w.choose(condition, true, doing(emit), nil) }

// temporary returns one of the function's two scratch variables, with room for size bytes.
func (w *writer) temporary(which, size int) ir.Value {
	if w.scratch[which] == ir.None {
		w.scratch[which] = w.f.NewSlot(ir.Slot{Align: 8})
	}
	slot := &w.f.Slots[w.f.Instr(w.scratch[which]).Aux]
	slot.Size = max(slot.Size, int64(size))
	return w.scratch[which]
}

// spill returns the address of a copy of x, which lasts until the next.
func (w *writer) spill(x ir.Value) ir.Value {
	place := w.temporary(0, w.f.Type(x).Size())
	w.Store(place, x, 1)
	return place
}

// mix adds an integer or a pointer to a digest.
func (w *writer) mix(digest, x ir.Value) ir.Value {
	const odd = 0x5851f42d4c957f2d
	return w.Op(ir.OpAdd, w.OpImm(ir.OpMul, digest, odd), w.as(ir.I64, x))
}
