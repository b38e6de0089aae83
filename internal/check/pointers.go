package check

// This file gives each pointer the tag of its object and its offset there, from the arguments and
// variables onward.

import (
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// pointer is a pointer with its companions.
type pointer struct {
	address, tag, offset ir.Value
	class                *class
}

func (w *writer) pointer(v ir.Value) pointer {
	c := w.at(v)
	if c.tag == ir.None { // null, or undefined
		bits, _ := w.f.ConstBits(v)
		return pointer{v, w.number(0), w.f.Const(ir.I64, bits), &class{granule: 1}}
	}
	return pointer{v, c.tag, c.offset, c.class}
}

func (w *writer) sizeOf(p pointer) ir.Value {
	if tag, known := w.f.ConstBits(p.tag); known {
		return w.f.Const(ir.I64, tag>>tagSizeShift)
	}
	return w.OpImm(ir.OpLShr, p.tag, tagSizeShift)
}

func (w *writer) shadowAddress(p pointer) ir.Value {
	return w.Op(ir.OpPtrAdd, p.address, w.shadowOffset(w.sizeOf(p)))
}

// isIn returns whether a pointer's object has one of the flags of private and local memory.
func (w *writer) isIn(p pointer, flags int64) ir.Value {
	c, private, local := p.class, flags&tagPrivate != 0, flags&tagLocal != 0
	may := c.private && private || c.local && local
	if mayNot := c.global || c.private && !private || c.local && !local; may && mayNot {
		return w.hasBits(p.tag, flags)
	}
	return w.f.ConstBool(may)
}

var row objectRow // only its layout is used

// field reads the row of the object with an index.
func (w *writer) field(index ir.Value, offset uintptr) ir.Value {
	start := w.Op(ir.OpPtrAdd, w.launch, w.OpImm(ir.OpMul, index, int64(unsafe.Sizeof(row))))
	return w.Load(ir.I64, w.Offset(start, int64(unsafe.Sizeof(launchState{})+offset)), 8)
}

// linear returns a linear id, or the number of them.
func (w *writer) linear(id, size ir.QueryKind) (number, count ir.Value) {
	number, count = w.number(0), w.number(1)
	for dim := range 3 {
		number = w.Op(ir.OpAdd, number, w.Op(ir.OpMul, w.Query(id, dim), count))
		count = w.Op(ir.OpMul, count, w.Query(size, dim))
	}
	return number, count
}

func (w *writer) bind(address ir.Value, o *object, tag, offset ir.Value) {
	c := w.at(address)
	c.tag, c.offset, c.class = tag, offset, w.classAt(o.node)
}

func (w *writer) beginKernel() {
	w.launch, w.frame = w.addParam(ir.Ptr(ir.SpaceConstant)), w.f.Const(ir.Ptr(ir.SpacePrivate), 0)
	home := w.addParam(ir.Ptr(ir.SpaceLocal))
	for i, o := range w.ofParam {
		if o == nil {
			continue
		}
		index, offset := w.number(int64(o.index)), w.number(0)
		if w.irregular && o.space != ir.SpaceLocal {
			offset = w.field(index, unsafe.Offsetof(row.Start))
		}
		w.bind(w.f.Param(i), o, w.field(index, unsafe.Offsetof(row.Tag)), offset)
	}
	item, size := w.linear(ir.QueryLocalID, ir.QueryLocalSize)
	w.item = w.OpImm(ir.OpShl, item, itemShift)
	w.rarely(w.OpImm(ir.OpEq, item, 0), func() {
		group, _ := w.linear(ir.QueryGroupID, ir.QueryNumGroups)
		w.call("begin_group", w.launch, home, group, size)
		for _, o := range w.shared[1:] {
			if o.space == ir.SpaceLocal {
				p := w.start(o)
				w.unset(p.address, o, w.sizeOf(p))
			}
		}
	})
	w.thread = w.Load(ir.Ptr(ir.SpaceGlobal), home, 8)
}

// isPlaced reports whether the checker gives a variable its memory, since it must know the address.
// The other constants stay with the device, and can be folded.
func (o *origins) isPlaced(variable *object) bool {
	g := variable.global
	return g != nil && g.Space != ir.SpaceLocal && (!g.ReadOnly || len(g.Relocs) > 0 || o.isKept(variable))
}

// start returns a pointer to an argument's memory or to a variable that is not private.
func (w *writer) start(o *object) pointer {
	if o.param >= 0 {
		return w.pointer(w.f.Param(o.param))
	}
	p := pointer{tag: w.f.Const(ir.I64, o.tag(o.size)), offset: w.number(0), class: w.classAt(o.node)}
	switch g := o.global; {
	case w.isPlaced(o):
		p.address = w.as(ir.Ptr(g.Space), w.field(w.number(int64(o.index)), unsafe.Offsetof(row.Base)))
	case g.Space == ir.SpaceLocal:
		if w.doubled[g] == nil {
			doubled := *g
			doubled.Size, doubled.Align = 2*shadowOffset(g.Size), max(g.Align, abi.MaxAlign)
			w.doubled[g] = &doubled
		}
		p.address = w.f.GlobalAddr(w.doubled[g])
	default:
		p.address = w.f.GlobalAddr(g)
	}
	return p
}

// bindVariables makes room for shadows, and lists in a frame the variables that may be sought by address.
func (w *writer) bindVariables() {
	f := w.f
	var listed []pointer
	for i, o := range w.ofSlot[w.source] {
		// With this alignment, an offset is as aligned as its address.
		f.Slots[i].Size, f.Slots[i].Align = 2*shadowOffset(o.size), max(f.Slots[i].Align, w.classAt(o.node).align)
		if w.bind(f.SlotAddr(i), o, f.Const(ir.I64, o.tag(o.size)), w.number(0)); w.isKept(o) {
			listed = append(listed, w.pointer(f.SlotAddr(i)))
		}
	}
	for v := range ir.Value(w.source.NumValues()) {
		if w.source.Op(v) != ir.OpGlobal || w.ofGlobal[w.source.Global(v)] == nil {
			continue
		}
		o := w.ofGlobal[w.source.Global(v)]
		p := w.start(o)
		if w.bind(p.address, o, p.tag, p.offset); p.address != v {
			f.Replace(v, p.address)
		}
	}
	if w.source == w.kernel() {
		for _, o := range w.shared[1:] {
			if w.isKept(o) && (o.space == ir.SpaceLocal || o.isImage() || w.inBlock(o)) {
				listed = append(listed, w.start(o))
			}
		}
	}
	if !w.finds || len(listed) == 0 {
		return
	}
	words := []ir.Value{w.frame, w.number(int64(len(listed)))}
	for _, p := range listed {
		words = append(words, p.address, p.tag)
	}
	w.frame = w.record(f.NewSlot(ir.Slot{Size: int64(8 * len(words)), Align: 8}), words)
}

// record stores words one after another.
func (w *writer) record(place ir.Value, words []ir.Value) ir.Value {
	for i, word := range words {
		w.Store(w.Offset(place, int64(8*i)), word, 8)
	}
	return place
}

// derive gives companions to a pointer that is computed.
func (w *writer) derive(v ir.Value) ir.Value {
	f := w.f
	var p pointer
	switch f.Op(v) {
	case ir.OpSpaceCast:
		p = w.pointer(f.Arg(v, 0))
	case ir.OpPtrAdd:
		if p = w.pointer(f.Arg(v, 0)); f.IsConst(p.offset, 0) {
			p.offset = f.Arg(v, 1)
		} else {
			p.offset = w.Op(ir.OpAdd, p.offset, f.Arg(v, 1))
		}
	case ir.OpSelect:
		condition, x, y := f.Arg(v, 0), w.pointer(f.Arg(v, 1)), w.pointer(f.Arg(v, 2))
		p.tag, p.offset = w.Select(condition, x.tag, y.tag), w.Select(condition, x.offset, y.offset)
	default:
		behind := ir.None
		if f.Op(v) == ir.OpIntToPtr {
			behind = pointerBehind(w.source, w.source.Arg(v, 0))
		}
		if behind == ir.None {
			address := w.repeat(v)
			w.findObject(v, address)
			return address
		}
		p = w.pointer(f.Resolve(behind))
		p.offset = w.Op(ir.OpAdd, p.offset, w.Op(ir.OpSub, f.Arg(v, 0), w.as(ir.I64, p.address)))
	}
	w.at(v).tag, w.at(v).offset = p.tag, p.offset
	return v
}

// findObject gives v the companions of an address that has lost them.
func (w *writer) findObject(v, address ir.Value) {
	place := w.temporary(0, 8)
	tag := w.call("find_object", w.thread, w.frame, address, place)
	offset := w.Load(ir.I64, place, 8)
	w.at(v).tag, w.at(v).offset = tag, offset
}

// letGo precedes a use in which a value, if it is a pointer, loses its companions.
func (w *writer) letGo(v ir.Value) {
	if !w.finds || !w.f.Type(v).IsPtr() || w.at(v).tag == ir.None {
		return
	}
	p := w.pointer(v)
	outside := w.Op(ir.OpAnd, w.Op(ir.OpULt, w.sizeOf(p), p.offset), w.nonZero(p.tag))
	w.rarely(outside, func() { w.call("note_stray", w.thread, v, p.tag, p.offset) })
}
