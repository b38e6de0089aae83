package spirvir

// This file writes a function: its blocks, and the values that pass between them.
//
// The IR has fewer types than SPIR-V: its pointers have no pointee, and its images, samplers and
// events are pointers and integers. So each value keeps the type that it was made with, and is cast
// where a use needs another.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/spirv"
)

// outFunc is what callers and entry points need to know of a function.
type outFunc struct {
	id     uint32
	name   string
	result *outType
	params []*outType
	uses   []outValue // the variables of the module that it and its callees name
}

type funcExporter struct {
	*exporter
	f   *ir.Func
	out *outFunc

	code, locals outSection
	values       []outValue
	params       []outValue
	isEvent      []bool
	onlyOffset   []bool // a product that is written as part of the addresses which use it
	labels       []uint32
	phiArgs      map[ir.Value][]uint32 // filled in as each predecessor ends
	label        uint32                // of the block that is being written
	line         diag.Pos
}

func (x *exporter) function(f *ir.Func) {
	x.pos = f.Pos
	e := &funcExporter{exporter: x, f: f, out: &outFunc{id: x.newID(), name: f.Name}}
	x.funcs[f] = e.out
	if !f.Defined() {
		e.header(&x.prototypes)
		x.prototypes.add(spirv.OpFunctionEnd, 0, 0)
		return
	}
	f.SortBlocks()
	e.findEvents()
	e.findOffsets()
	e.header(&x.bodies)
	e.body()
	slices.SortFunc(e.out.uses, func(a, b outValue) int { return cmp.Compare(a.id, b.id) })
	e.out.uses = slices.Compact(e.out.uses)
	if f.Kernel != nil {
		e.describeKernel()
	}
}

func (e *funcExporter) body() {
	f := e.f
	e.values, e.phiArgs = make([]outValue, f.NumValues()), map[ir.Value][]uint32{}
	e.code = make(outSection, 0, 2*f.NumValues())
	for range f.Blocks {
		e.labels = append(e.labels, e.newID())
	}
	hints := e.loopHints()
	for b := range ir.BlockID(len(f.Blocks)) {
		e.begin(e.labels[b])
		for _, v := range f.Blocks[b].Values {
			e.pos = cmp.Or(f.Instr(v).Pos, e.pos)
			switch op := f.Op(v); {
			case op == ir.OpPhi:
				e.code.add(spirv.OpPhi, e.values[v].t.id, e.values[v].id, e.phiArgs[v]...)
			case op.Has(ir.Terminator):
				e.terminate(b, v, hints[b])
			case !e.onlyOffset[v] && f.Instr(v).Note() == 0:
				e.values[v] = e.instruction(v)
			}
		}
	}
	e.bodies = append(append(append(e.bodies, e.code[0]), e.locals...), e.code[1:]...)
	e.bodies.add(spirv.OpFunctionEnd, 0, 0)
}

func (e *funcExporter) begin(label uint32) {
	e.code.add(spirv.OpLabel, 0, label)
	e.label, e.line = label, 0
}

func (x *exporter) addLine(section *outSection, pos diag.Pos) {
	if !x.Lines || pos == 0 {
		return
	}
	file := pos.File()
	if x.files[file] == 0 {
		x.files[file] = x.text(file)
	}
	section.add(spirv.OpLine, 0, 0, x.files[file], uint32(pos.Line()), uint32(pos.Column()))
}

// emit writes an instruction, which has a result unless t is nil.
func (e *funcExporter) emit(op spirv.Op, t *outType, args ...uint32) outValue {
	if e.Lines && e.line != e.pos {
		e.line = e.pos
		e.addLine(&e.code, e.pos)
	}
	if t == nil {
		e.code.add(op, 0, 0, args...)
		return outValue{}
	}
	id := e.newID()
	e.code.add(op, t.id, id, args...)
	return outValue{id, t}
}

func (e *funcExporter) terminate(b ir.BlockID, v ir.Value, hint []uint32) {
	succs, args := e.f.Blocks[b].Succs, e.f.Args(v)
	for _, succ := range succs {
		e.feedPhis(b, succ)
	}
	switch op := e.f.Op(v); {
	case op == ir.OpJump:
		e.emit(spirv.OpBranch, nil, e.labels[succs[0]])
	case op == ir.OpBranch:
		operands := []uint32{e.id(args[0]), e.labels[succs[0]], e.labels[succs[1]]}
		switch yes, no := e.f.Blocks[succs[0]].Cold, e.f.Blocks[succs[1]].Cold; {
		case !e.Exact || yes == no:
		case yes:
			operands = append(operands, 0, 1) // the weights
		default:
			operands = append(operands, 1, 0)
		}
		e.emit(spirv.OpBranchConditional, nil, operands...)
	case op == ir.OpUnreachable:
		e.emit(spirv.OpUnreachable, nil)
	case len(args) == 0:
		e.emit(spirv.OpReturn, nil)
	default:
		e.emit(spirv.OpReturnValue, nil, e.as(args[0], e.out.result))
	}
	if hint != nil && e.label == e.labels[b] {
		e.code = slices.Insert(e.code, len(e.code)-1, spirv.Instruction{Op: spirv.OpLoopMerge, Args: hint})
	}
}

// feedPhis gives the phis of succ their operands from b. The first operand decides a phi's type.
func (e *funcExporter) feedPhis(b, succ ir.BlockID) {
	phis := e.f.Phis(succ)
	if len(phis) == 0 {
		return
	}
	i := e.f.PredIndex(succ, b)
	for _, phi := range phis {
		arg := e.f.Arg(phi, i)
		if e.values[phi].t == nil {
			e.values[phi] = outValue{e.newID(), e.typeFor(phi, arg)}
			e.phiArgs[phi] = make([]uint32, 2*len(e.f.Args(phi)))
		}
		e.phiArgs[phi][2*i], e.phiArgs[phi][2*i+1] = e.as(arg, e.values[phi].t), e.label
	}
}

// typeFor returns the type for a value v that may be a copy of another.
func (e *funcExporter) typeFor(v, other ir.Value) *outType {
	switch {
	case e.isEvent[v]:
		return e.eventType()
	case e.f.Type(v).IsPtr():
		return e.value(other).t
	}
	return e.typeOf(e.f.Type(v))
}

// loopHints returns the operands of an OpLoopMerge for each loop of which the source asked something.
func (e *funcExporter) loopHints() map[ir.BlockID][]uint32 {
	f := e.f
	if !slices.ContainsFunc(f.Blocks, func(b ir.Block) bool { return b.Unroll != ir.UnrollDefault }) {
		return nil
	}
	forest := ir.FindLoops(f, ir.Dominators(f))
	hints, merged := map[ir.BlockID][]uint32{}, map[ir.BlockID]bool{}
	for _, loop := range forest.Loops {
		var control []uint32
		switch count := f.Blocks[loop.Header].Unroll; {
		case count == ir.UnrollNever:
			control = []uint32{uint32(spirv.LoopControlDontUnroll)}
		case count == ir.UnrollFully:
			control = []uint32{uint32(spirv.LoopControlUnroll)}
		case count > 1 && e.Version >= spirv.Version14:
			control = []uint32{uint32(spirv.LoopControlPartialCount), uint32(count)}
		default:
			continue
		}
		latch, exit := ir.NoBlock, ir.NoBlock
		for _, b := range loop.Blocks {
			for _, succ := range f.Blocks[b].Succs {
				if succ == loop.Header {
					latch = b
				} else if exit == ir.NoBlock && !merged[succ] && !forest.Contains(loop, succ) {
					exit = succ
				}
			}
		}
		if exit != ir.NoBlock {
			merged[exit], hints[loop.Header] = true, append([]uint32{e.labels[exit], e.labels[latch]}, control...)
		}
	}
	return hints
}

// value returns v with the type that it was made with.
func (e *funcExporter) value(v ir.Value) outValue {
	if e.values[v].t != nil {
		return e.values[v]
	}
	switch in := e.f.Instr(v); {
	case in.Op == ir.OpParam:
		e.values[v] = e.params[in.Aux]
	case in.Op == ir.OpGlobal:
		e.values[v] = e.use(e.variable(e.f.Global(v)))
	case in.Op == ir.OpSlot:
		e.values[v] = e.local(&e.f.Slots[in.Aux])
	case !in.Type.IsPtr(): // Undef too is zero: to some drivers, an undefined part spoils the whole
		e.values[v] = e.constant(in.Type, in.Aux)
	case in.Aux == 0:
		e.values[v] = e.null(e.typeOf(in.Type))
	default:
		return e.emit(spirv.OpConvertUToPtr, e.typeOf(in.Type), e.constant(ir.I64, in.Aux).id)
	}
	return e.values[v]
}

func (e *funcExporter) use(variable outValue) outValue {
	e.out.uses = append(e.out.uses, variable)
	return variable
}

func (e *funcExporter) local(slot *ir.Slot) outValue {
	object := e.objectType(slot.Decl, slot.Size, slot.Align)
	if e.Exact && slot.Decl != nil && slot.Decl.Kind == ir.DeclImage { // only its parameter knows its access
		object = e.out.params[slices.IndexFunc(e.f.Params, func(p ir.Param) bool { return p.Name == slot.Name })]
	}
	t := e.pointerTo(object, spirv.StorageClassFunction)
	id := e.newID()
	e.addLine(&e.locals, slot.Pos)
	e.locals.add(spirv.OpVariable, t.id, id, uint32(spirv.StorageClassFunction))
	e.decorate(id, spirv.DecorationAlignment, uint32(max(int64(slot.Align), t.elem.align)))
	if e.Lines {
		e.name(id, slot.Name)
	}
	return outValue{id, t}
}

// id returns a number or truth value.
func (e *funcExporter) id(v ir.Value) uint32 { return e.as(v, e.typeOf(e.f.Type(v))) }

// as returns v as a value of type t.
func (e *funcExporter) as(v ir.Value, t *outType) uint32 {
	in := e.f.Instr(v)
	switch known := in.Op == ir.OpConst || in.Op == ir.OpUndef; {
	case known && t.op == spirv.OpTypeSampler:
		return e.literalSampler(abi.Sampler(in.Aux))
	case known && in.Aux == 0 && (t.op == spirv.OpTypeEvent || t.op == spirv.OpTypePointer):
		return e.null(t).id
	}
	from := e.value(v)
	switch {
	case from.t == t:
		return from.id
	case from.t.op == spirv.OpTypePointer && t.op == spirv.OpTypePointer && from.t.class == t.class:
		return e.emit(spirv.OpBitcast, t, from.id).id
	case t.op == spirv.OpTypeSampler || from.t.op == spirv.OpTypeSampler:
		e.fail("a sampler must be a constant or a parameter")
	}
	e.fail("a value of %v is used as one of %v", from.t.op, t.op)
	return 0
}

// findEvents marks the integers that are events: those that calls take or give as such, and all that
// phis join to them. A function that returns one has that result type.
func (e *funcExporter) findEvents() {
	f := e.f
	e.isEvent = make([]bool, f.NumValues())
	var work []ir.Value
	mark := func(v ir.Value) {
		if !e.isEvent[v] && f.Op(v) != ir.OpConst && f.Op(v) != ir.OpUndef {
			e.isEvent[v], work = true, append(work, v)
		}
	}
	for v := range ir.Value(f.NumValues()) {
		switch in := f.Instr(v); in.Op {
		case ir.OpParam:
			if d := f.Params[in.Aux].Decl; d != nil && d.Kind == ir.DeclEvent {
				mark(v)
			}
		case ir.OpCall:
			callee, args := e.funcs[f.Callee(v)], f.Args(v)
			if callee == nil {
				if strings.HasPrefix(f.Callee(v).Name, "async_") {
					mark(v)
					mark(args[len(args)-1])
				}
				continue
			}
			for i, t := range callee.params {
				if t.op == spirv.OpTypeEvent {
					mark(args[i])
				}
			}
			if callee.result.op == spirv.OpTypeEvent {
				mark(v)
			}
		}
	}
	if len(work) == 0 {
		return
	}
	joined := map[ir.Value][]ir.Value{}
	for b := range ir.BlockID(len(f.Blocks)) {
		for _, phi := range f.Phis(b) {
			for _, arg := range f.Args(phi) {
				joined[phi], joined[arg] = append(joined[phi], arg), append(joined[arg], phi)
			}
		}
	}
	for i := 0; i < len(work); i++ {
		for _, v := range joined[work[i]] {
			mark(v)
		}
	}
	for b := range ir.BlockID(len(f.Blocks)) {
		if end := f.Terminator(b); f.Op(end) == ir.OpReturn && f.Result == ir.I64 && e.isEvent[f.Arg(end, 0)] {
			e.out.result = e.eventType()
		}
	}
}
