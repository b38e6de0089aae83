package check

// This file carries the checker's state, and the companions of arguments and results, across calls.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

func (w *writer) addParam(t ir.Type) ir.Value {
	w.f.Params = append(w.f.Params, ir.Param{Type: t})
	return w.f.Param(len(w.f.Params) - 1)
}

func (w *writer) beginFunction() {
	w.f.Kernel = nil
	for i, param := range w.source.Params {
		var values []ir.Value
		for _, t := range companionTypes(param.Type) {
			values = append(values, w.addParam(t))
		}
		if w.setCompanions(w.f.Param(i), values); param.Type.IsPtr() {
			w.at(w.f.Param(i)).class = w.classOf(w.source, w.f.Param(i))
		}
	}
	w.launch, w.thread, w.item = w.addParam(ir.Ptr(ir.SpaceConstant)), w.addParam(ir.Ptr(ir.SpaceGlobal)), w.addParam(ir.I64)
	w.frame, w.results = w.addParam(ir.Ptr(ir.SpacePrivate)), w.addParam(ir.Ptr(ir.SpacePrivate))
}

// inMemory returns the type in which a companion is passed back.
func inMemory(t ir.Type) ir.Type {
	if t.IsBool() {
		return t.WithElem(ir.I8)
	}
	return t
}

func (w *writer) leave(ret ir.Value) {
	if w.source == w.kernel() && w.copies {
		w.call("end_copies", w.thread)
	}
	for _, result := range slices.Clone(w.f.Args(ret)) {
		for i, value := range w.companionsOf(result) {
			w.Store(w.Offset(w.results, int64(8*i)), w.Convert(ir.OpZExt, inMemory(w.f.Type(value)), value), 1)
		}
	}
}

func (w *writer) callSite(v ir.Value) ir.Value {
	callee, t := w.f.Callee(v), w.f.Type(v)
	switch w.roles[callee] {
	case roleUser:
		return w.callUser(v)
	case roleUnset:
		c, zero := w.at(v), w.f.Const(ir.I64, 0)
		c.shadow, c.tag, c.offset = w.f.ConstInt(shadowType(t), -1), zero, zero
		return w.Select(w.f.ConstBool(true), w.f.Const(t, 0), w.f.Const(t, 0)) // a constant could have no companions
	case roleDeclare:
		slot := w.f.Arg(v, 0)
		variable := w.ofSlot[w.source][w.f.Instr(slot).Aux]
		w.unset(slot, variable, w.number(variable.size))
		return ir.None
	case roleAligned:
		w.requireAligned(w.pointer(w.f.Arg(v, 0)), int(w.f.Instr(w.f.Arg(v, 1)).Aux))
		return ir.None
	case roleCopy:
		return w.asyncCopy(v)
	case roleWait:
		w.wait(v)
		return ir.None
	case roleImageRead, roleImageWrite:
		w.image(v)
		return v
	}
	return w.compute(v)
}

func (w *writer) callUser(v ir.Value) ir.Value {
	args, t := slices.Clone(w.f.Args(v)), w.f.Type(v)
	for _, arg := range args {
		args = append(args, w.companionsOf(arg)...)
	}
	results := w.f.Const(ir.Ptr(ir.SpacePrivate), 0)
	if t != ir.Void {
		results = w.f.NewSlot(ir.Slot{Size: int64(inMemory(shadowType(t)).Size() * len(companionTypes(t))), Align: 8})
	}
	call := w.Call(w.rewritten[w.f.Callee(v)], append(args, w.launch, w.thread, w.item, w.frame, results)...)
	if t == ir.Void {
		return ir.None
	}
	var values []ir.Value
	for i, t := range companionTypes(t) {
		value := w.Load(inMemory(t), w.Offset(results, int64(8*i)), 1)
		if t.IsBool() {
			value = w.nonZero(value)
		}
		values = append(values, value)
	}
	w.setCompanions(v, values)
	return call
}
