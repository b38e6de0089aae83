package widen

// A load or store is as cheap as its address allows: scalar where that is uniform, a plain vector
// access where it is consecutive, and a gather or scatter otherwise.

import "github.com/trefoil-cl/trefoil/internal/ir"

// firstAddress computes the address of lane 0.
func (e *emitter) firstAddress(addr *address) ir.Value {
	ptr := e.scalar(addr.root)
	if addr.count > 0 {
		t, scale := ir.I64, e.a.scale(addr)
		if addr.narrow && e.hasNarrowTerm(addr) {
			t = ir.I32
		}
		index := e.Resize(ir.I64, e.sumTerms(addr, t, scale, false), true)
		ptr = e.Op(ir.OpPtrAdd, ptr, e.times(index, scale))
	}
	return e.Offset(ptr, addr.offset)
}

func (e *emitter) hasNarrowTerm(addr *address) bool {
	for _, t := range addr.terms[:addr.count] {
		if e.src.Type(t.value) == ir.I32 {
			return true
		}
	}
	return false
}

func (out *output) times(x ir.Value, factor int64) ir.Value {
	if factor == 1 {
		return x
	}
	return out.OpImm(ir.OpMul, x, factor)
}

// sumTerms adds up an address's terms, in units of scale: for every lane, or for lane 0. The
// uniform ones come first, so that their sum can leave a loop.
func (e *emitter) sumTerms(addr *address, t ir.Type, scale int64, everyLane bool) ir.Value {
	sum := e.F.Const(t, 0)
	for _, x := range addr.terms[:addr.count] {
		if e.a.shape(x.value).isUniform() {
			sum = e.Op(ir.OpAdd, sum, e.times(e.Resize(t, e.scalar(x.value), true), x.factor/scale))
		}
	}
	if everyLane {
		sum = e.progression(sum, e.a.shape(addr.root).stride/scale)
	}
	for _, x := range addr.terms[:addr.count] {
		var value ir.Value
		switch s := e.a.shape(x.value); {
		case s.isUniform():
			continue
		case !everyLane:
			value = e.Resize(t, e.scalar(x.value), true)
		case s.kind == strided && e.src.Type(x.value).Bits() >= t.Bits():
			value = e.progression(e.Resize(t, e.scalar(x.value), true), s.stride)
		default:
			value = e.Resize(e.wide(t), e.vector(x.value), true)
		}
		sum = e.Op(ir.OpAdd, sum, e.times(value, x.factor/scale))
	}
	return sum
}

// addressHolds is holds for an address.
func (e *emitter) addressHolds(addr *address) ir.Value {
	all := e.holds(addr.root)
	for _, t := range addr.terms[:addr.count] {
		all = e.both(all, e.holds(t.value))
	}
	return all
}

// indexed returns every lane's address as pointer + indices×scale.
func (e *emitter) indexed(ptr ir.Value, addr *address) (pointer, indices ir.Value, scale uint64) {
	if stride := addr.shape.stride; addr.shape.kind == strided && max(stride, -stride) <= maxOffset {
		return e.firstAddress(addr), e.ramp(ir.I32, stride), 1
	}
	if e.a.shape(addr.root).kind != strided {
		return e.F.Const(e.src.Type(ptr), 0), toBits(&e.Builder, e.vector(ptr)), 1
	}
	pointer = e.Offset(e.scalar(addr.root), addr.offset)
	t, unit := ir.I64, e.a.scale(addr)
	if addr.narrow {
		t = ir.I32
	}
	return pointer, e.sumTerms(addr, t, unit, true), uint64(unit)
}

func (e *emitter) load(v ir.Value) {
	in, ptr := *e.src.Instr(v), e.src.Arg(v, 0)
	if e.a.shape(ptr).isUniform() {
		e.define(v, e.copyOp(v, in.Type, e.scalar))
		return
	}
	if group := e.groups[v]; group != nil {
		if v == group.members[0].access {
			e.moveGroup(group)
		}
		return
	}
	addr, t := e.a.address(ptr), e.wide(in.Type)
	gather := func() ir.Value {
		pointer, indices, scale := e.indexed(ptr, &addr)
		return e.Flag(e.Emit(ir.OpGather, t, scale, pointer, indices, e.mask), in.Flags)
	}
	if addr.shape.isLikelyUniform() && in.Flags&ir.Volatile == 0 {
		e.define(v, e.either(e.addressHolds(&addr), func() ir.Value {
			return e.Splat(e.Load(in.Type, e.firstAddress(&addr), int(in.Aux)), e.width)
		}, gather))
		return
	}
	if table, ok := e.a.tableOf(v, &addr); ok {
		e.define(v, e.lookUp(v, &table, gather))
		return
	}
	if !isConsecutive(addr.shape, in.Type) {
		e.define(v, gather())
		return
	}
	e.define(v, e.either(e.addressHolds(&addr), func() ir.Value {
		first, ordered := e.lowestAddress(&addr)
		return ordered(e.loadVector(t, first, ordered(e.mask), in.Flags))
	}, gather))
}

func (e *emitter) store(v ir.Value) {
	in, ptr, x := *e.src.Instr(v), e.src.Arg(v, 0), e.src.Arg(v, 1)
	if e.a.shape(ptr).isUniform() && e.a.shape(x).isUniform() {
		e.copyOp(v, ir.Void, e.scalar)
		return
	}
	if group := e.groups[v]; group != nil {
		if v == group.members[len(group.members)-1].access {
			e.moveGroup(group)
		}
		return
	}
	addr, value := e.a.address(ptr), e.vector(x)
	scatter := func() ir.Value {
		pointer, indices, scale := e.indexed(ptr, &addr)
		return e.Flag(e.Emit(ir.OpScatter, ir.Void, scale, pointer, indices, value, e.mask), in.Flags)
	}
	if !isConsecutive(addr.shape, e.src.Type(x)) {
		scatter()
		return
	}
	e.either(e.addressHolds(&addr), func() ir.Value {
		first, ordered := e.lowestAddress(&addr)
		return e.storeVector(first, ordered(value), ordered(e.mask), in.Flags)
	}, scatter)
}

func isConsecutive(s shape, t ir.Type) bool {
	return s.kind != varying && max(s.stride, -s.stride) == int64(t.Size())
}

// lowestAddress returns where a consecutive access starts, and what turns the order of the lanes
// into that of memory and back.
func (e *emitter) lowestAddress(addr *address) (ir.Value, func(ir.Value) ir.Value) {
	first := e.firstAddress(addr)
	if addr.shape.stride > 0 {
		return first, func(x ir.Value) ir.Value { return x }
	}
	return e.Offset(first, int64(e.width-1)*addr.shape.stride), func(x ir.Value) ir.Value {
		return e.pick(x, x, func(lane int) int { return e.width - 1 - lane })
	}
}

// pick is a shuffle of two vectors.
func (out *output) pick(x, y ir.Value, from func(lane int) int) ir.Value {
	if x == y && out.F.Op(x) == ir.OpConst {
		return x
	}
	indices := make([]int16, out.width)
	for lane := range indices {
		indices[lane] = int16(from(lane))
	}
	return out.Shuffle(x, y, indices)
}

func (out *output) loadVector(t ir.Type, ptr, mask ir.Value, flags ir.Flags) ir.Value {
	return out.masked(ir.OpMaskedLoad, t, mask,
		func() ir.Value { return out.Flag(out.Load(t, ptr, 1), flags) },
		func() ir.Value { return out.Flag(out.Emit(ir.OpMaskedLoad, t, 0, ptr, mask), flags) })
}

func (out *output) storeVector(ptr, x, mask ir.Value, flags ir.Flags) ir.Value {
	return out.masked(ir.OpMaskedStore, out.F.Type(x), mask,
		func() ir.Value { return out.Flag(out.Store(ptr, x, 1), flags) },
		func() ir.Value { return out.Flag(out.Emit(ir.OpMaskedStore, ir.Void, 0, ptr, x, mask), flags) })
}

// masked chooses between the two forms of an access. Most masks are full, so where the masked
// form is slow it pays to look.
func (out *output) masked(op ir.Op, t ir.Type, mask ir.Value, plain, partial func() ir.Value) ir.Value {
	switch {
	case out.isFull(mask):
		return plain()
	case out.Machine.FastMasked(op, t):
		return partial()
	}
	return out.either(out.allLanes(mask), plain, partial)
}
