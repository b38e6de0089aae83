package check

// This file follows uninitialised bits through computation, as Memcheck does (Seward and Nethercote,
// 2005): exactly where bits are only moved or masked, and otherwise by spoiling the whole lane.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

func shadowType(t ir.Type) ir.Type {
	if t.IsBool() {
		return t
	}
	return t.WithElem(ir.Int(t.Bits()))
}

// shadow returns v's shadow, which is a constant if v is surely initialised.
func (w *writer) shadow(v ir.Value) ir.Value {
	t := shadowType(w.f.Type(v))
	switch {
	case w.f.Op(v) == ir.OpUndef && !t.IsBool():
		// This is what compilers store in the fourth lane of a vector of three.
		return w.f.Const(t, paddingByte*0x0101010101010101)
	case w.f.Op(v) == ir.OpUndef:
		return w.f.ConstInt(t, -1)
	case w.at(v).shadow == ir.None:
		return w.f.Const(t, 0)
	}
	return w.at(v).shadow
}

func (w *writer) isSet(v ir.Value) bool { return w.f.IsConst(w.shadow(v), 0) }

func (w *writer) or(x, y ir.Value) ir.Value {
	switch {
	case w.f.IsConst(x, 0):
		return y
	case w.f.IsConst(y, 0):
		return x
	}
	return w.Op(ir.OpOr, x, y)
}

// anyBit returns one bool: whether any lane has a bit set.
func (w *writer) anyBit(x ir.Value) ir.Value {
	if w.f.IsConst(x, 0) {
		return w.f.ConstBool(false)
	}
	all := w.Extract(x, 0)
	for lane := 1; lane < w.f.Type(x).Lanes(); lane++ {
		all = w.Op(ir.OpOr, all, w.Extract(x, lane))
	}
	return w.nonZero(all)
}

// spoil returns a shadow of type t that is all ones in the lanes where another has any bit set.
func (w *writer) spoil(t ir.Type, shadow ir.Value, laneWise bool) ir.Value {
	switch {
	case w.f.IsConst(shadow, 0):
		return w.f.Const(t, 0)
	case laneWise && w.f.Type(shadow).Lanes() == t.Lanes():
		return w.Convert(ir.OpSExt, t, w.nonZero(shadow))
	}
	return w.Splat(w.Convert(ir.OpSExt, t.Elem(), w.anyBit(shadow)), t.Lanes())
}

// propagate returns the shadow of a value that is computed from its operands.
func (w *writer) propagate(v ir.Value) ir.Value {
	f, in := w.f, *w.f.Instr(v)
	t, args := shadowType(in.Type), slices.Clone(f.Args(v))
	shadows := make([]ir.Value, len(args))
	for i, arg := range args {
		shadows[i] = w.shadow(arg)
	}
	switch in.Op {
	case ir.OpVector, ir.OpSplat, ir.OpExtract, ir.OpInsert, ir.OpShuffle, ir.OpTrunc, ir.OpZExt, ir.OpSExt:
		return w.Emit(in.Op, t, in.Aux, shadows...)
	case ir.OpBitcast, ir.OpPtrToInt, ir.OpIntToPtr, ir.OpSpaceCast, ir.OpFNeg, ir.OpFAbs:
		return w.Convert(ir.OpBitcast, t, shadows[0])
	case ir.OpXor, ir.OpPtrAdd:
		return w.or(shadows[0], shadows[1])
	case ir.OpAnd, ir.OpOr:
		// An initialised 0 decides an and, and a 1 an or.
		var open [2]ir.Value
		for i, arg := range args {
			if in.Op == ir.OpOr {
				arg = w.Not(arg)
			}
			open[i] = w.or(arg, shadows[i])
		}
		return w.Op(ir.OpAnd, w.or(shadows[0], shadows[1]), w.Op(ir.OpAnd, open[0], open[1]))
	case ir.OpAdd, ir.OpSub, ir.OpMul:
		// A bit spoils those above it.
		either := w.or(shadows[0], shadows[1])
		if in.Op == ir.OpMul {
			either = w.or(w.scaled(shadows[0], args[1], shadows[1]), w.scaled(shadows[1], args[0], shadows[0]))
		}
		return w.Op(ir.OpOr, either, w.Op(ir.OpSub, f.Const(t, 0), either))
	case ir.OpShl, ir.OpLShr, ir.OpAShr, ir.OpRotL:
		return w.or(w.Op(in.Op, shadows[0], args[1]), w.spoil(t, shadows[1], true))
	case ir.OpSubGroupShuffle:
		return w.or(w.Emit(in.Op, t, 0, shadows[0], args[1]), w.spoil(t, shadows[1], true))
	case ir.OpSelect:
		return w.or(w.Select(args[0], shadows[1], shadows[2]), w.spoil(t, shadows[0], true))
	case ir.OpEq, ir.OpNe:
		// One initialised bit that differs decides.
		if either := w.or(shadows[0], shadows[1]); !f.Type(args[0]).IsPtr() {
			differ := w.Op(ir.OpAnd, w.Op(ir.OpXor, args[0], args[1]), w.Not(either))
			return w.Op(ir.OpAnd, w.nonZero(either), w.OpImm(ir.OpEq, differ, 0))
		}
	case ir.OpSLt:
		if f.IsConst(args[1], 0) { // as select tests its condition
			return w.Op(ir.OpSLt, shadows[0], f.Const(f.Type(shadows[0]), 0))
		}
	}
	laneWise := in.Op != ir.OpCall || w.roles[f.Callee(v)] == roleLaneWise
	if in.Op != ir.OpCall && len(args) > 1 { // the operands have one type
		for _, shadow := range shadows[1:] {
			shadows[0] = w.or(shadows[0], shadow)
		}
		shadows = shadows[:1]
	}
	result := f.Const(t, 0)
	for _, shadow := range shadows {
		result = w.or(result, w.spoil(t, shadow, laneWise))
	}
	return result
}

// scaled returns what one factor's shadow adds to that of a product: zeros at the low end of the other
// factor push it up.
func (w *writer) scaled(shadow, other, otherShadow ir.Value) ir.Value {
	if w.f.IsConst(shadow, 0) {
		return shadow
	}
	return w.Op(ir.OpMul, shadow, w.or(other, otherShadow))
}

// blame returns the tag and offset of the memory that an uninitialised value came from, if it was
// loaded shortly before; or zeros.
func (w *writer) blame(v ir.Value) (tag, offset ir.Value) {
	const maxSteps = 16
	tag, offset = w.number(0), w.number(0)
	work := []ir.Value{v}
	for i := 0; i < min(len(work), maxSteps); i++ {
		switch v := work[i]; {
		case w.isSet(v):
		case w.at(v).from != ir.None:
			from, guilty := w.pointer(w.at(v).from), w.anyBit(w.shadow(v))
			tag, offset = w.Select(guilty, from.tag, tag), w.Select(guilty, from.offset, offset)
		case w.f.Op(v).Pure():
			work = append(work, w.f.Args(v)...)
		}
	}
	return tag, offset
}

func (w *writer) reportUnset(v ir.Value, site int) {
	tag, offset := w.blame(v)
	w.call("report", w.thread, w.who(site), w.number(causeUnset), tag, offset, w.number(0), w.number(0))
}

// requireSet reports a use of v unless all of it is initialised.
func (w *writer) requireSet(v ir.Value, use action) {
	w.rarely(w.anyBit(w.shadow(v)), func() { w.reportUnset(v, w.site(site{action: use, value: w.at(v).original})) })
}

// requireStorable reports a store of v to global memory unless each byte is initialised or padding.
func (w *writer) requireStorable(v ir.Value) {
	shadow := w.shadow(v)
	w.rarely(w.anyBit(shadow), func() {
		tag, offset := w.blame(v)
		who := w.who(w.site(site{action: useInStore, value: w.at(v).original}))
		w.call("require_set", w.thread, who, w.spill(shadow), w.number(int64(w.f.Type(v).Size())), tag, offset)
	})
}

// unset marks all of a private or local object as uninitialised.
func (w *writer) unset(address ir.Value, o *object, size ir.Value) {
	const mostCopied = 512
	shadow, pattern := w.Op(ir.OpPtrAdd, address, w.shadowOffset(size)), w.patterns.of(o.decl)
	if len(pattern) == 1 {
		w.Emit(ir.OpFill, ir.Void, 1, shadow, w.f.Const(ir.I8, uint64(pattern[0])), size)
		return
	}
	// A copy can be promoted with its variable.
	copied := o.param < 0 && o.size <= mostCopied
	if copied {
		pattern = slices.Repeat(pattern, int(o.size)/len(pattern)+1)
	}
	table := w.tables[string(pattern)]
	if table == nil {
		table = &ir.Global{
			Name: "pattern", Space: ir.SpaceConstant, Linkage: ir.Internal, Size: int64(len(pattern)), Align: 1, ReadOnly: true, Init: pattern,
		}
		w.tables[string(pattern)] = table
	}
	if copied {
		w.Copy(shadow, w.f.GlobalAddr(table), o.size, 1)
	} else {
		w.call("repeat", shadow, size, w.f.GlobalAddr(table), w.number(table.Size))
	}
}

func (w *writer) shadowOffset(size ir.Value) ir.Value {
	if n, known := w.f.ConstSigned(size); known {
		return w.number(shadowOffset(n))
	}
	return w.OpImm(ir.OpAnd, w.OpImm(ir.OpAdd, size, shadowAlign-1), -shadowAlign)
}
