package widen

// A function that was not inlined is widened once for each way in which it is called: by the
// shapes of its arguments, and by whether it needs a mask.

import (
	"fmt"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// maxVersions is how many versions a function gets before the general one serves further calls.
const maxVersions = 4

type callee struct {
	*structure
	slotStrides []int64
	versions    []*version
}

type version struct {
	params []shape
	masked bool // its last parameter is the mask
	wide   *ir.Func
}

func (e *emitter) call(v ir.Value) {
	if e.width > 1 && e.src.Callee(v).Serial {
		e.callInTurn(v)
		return
	}
	args := e.src.Args(v)
	shapes := make([]shape, len(args))
	for i, arg := range args {
		shapes[i] = e.a.shape(arg).exact()
	}
	target := e.version(e.src.Callee(v), shapes, !e.isFull(e.mask))
	operands := make([]ir.Value, len(args), len(args)+1)
	for i, arg := range args {
		operands[i] = e.inForm(arg, target.params[i])
	}
	if target.masked {
		operands = append(operands, e.mask)
	}
	e.define(v, e.Call(target.wide, operands...))
}

// callInTurn calls a function of scalars once for each active lane.
func (e *emitter) callInTurn(v ir.Value) {
	if e.serial == nil {
		serial := *e.widener
		serial.width, serial.callees = 1, map[*ir.Func]*callee{}
		e.serial = &serial
	}
	args, t := e.src.Args(v), e.src.Type(v)
	target := e.serial.version(e.src.Callee(v), slices.Repeat([]shape{uniformShape}, len(args)), false)
	fetch := make([]func(lane ir.Value) ir.Value, len(args))
	for i, arg := range args {
		fetch[i] = e.laneValue(arg)
	}
	stored, results := t, ir.None
	if t.IsBool() {
		stored = ir.I32
	}
	if t != ir.Void {
		results = e.laneArray(stored)
	}
	e.forEachLane(func(lane ir.Value) {
		operands := make([]ir.Value, len(args))
		for i := range args {
			operands[i] = fetch[i](lane)
		}
		if result := e.Call(target.wide, operands...); results != ir.None {
			e.Store(e.element(results, stored, lane), e.Convert(ir.OpZExt, stored, result), stored.Size())
		}
	})
	if t.IsBool() {
		e.define(v, e.OpImm(ir.OpNe, e.Load(e.wide(stored), results, stored.Size()), 0))
	} else if t != ir.Void {
		e.define(v, e.Load(e.wide(t), results, t.Size()))
	}
}

func (w *widener) version(f *ir.Func, params []shape, masked bool) *version {
	c := w.callees[f]
	if c == nil {
		c = &callee{structure: restructure(f)}
		c.slotStrides = interleaveSlots(f, w.width)
		w.callees[f] = c
	}
	find := func() int {
		return slices.IndexFunc(c.versions, func(v *version) bool { return v.masked == masked && slices.Equal(v.params, params) })
	}
	if find() < 0 && len(c.versions) >= maxVersions {
		params, masked = slices.Repeat([]shape{varyingShape}, len(params)), true
	}
	if i := find(); i >= 0 {
		return c.versions[i]
	}
	v := &version{params, masked, &ir.Func{Name: fmt.Sprintf("%s.%d", f.Name, len(c.versions)), Linkage: ir.Internal, Pos: f.Pos}}
	c.versions = append(c.versions, v)
	w.emitVersion(c, v)
	return v
}

func (w *widener) emitVersion(c *callee, v *version) {
	out := w.newOutput(v.wide)
	params := make([]ir.Value, len(v.params))
	for i, p := range c.f.Params {
		v.wide.Params = append(v.wide.Params, ir.Param{Name: p.Name, Type: out.formType(p.Type, v.params[i])})
		params[i] = v.wide.Param(i)
	}
	mask := out.fullMask()
	if v.masked {
		v.wide.Params = append(v.wide.Params, ir.Param{Name: "mask", Type: out.maskType()})
		mask = v.wide.Param(len(params))
	}
	e := out.newEmitter(w.analyse(c.structure, v.params, nil, c.slotStrides), params)
	e.emit(mask)
	if c.f.Result != ir.Void {
		v.wide.Result = out.formType(c.f.Result, w.resultShape())
		if e.result == ir.None { // the function never returns
			e.result = v.wide.Undef(v.wide.Result)
		}
	}
	out.Return(e.result)
	out.finish()
}
