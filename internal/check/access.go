package check

// This file checks accesses to memory. One that is out of bounds or misaligned, or whose address is
// uninitialised, is left out, and gives zeros.

import (
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// access is an access through a pointer.
type access struct {
	pointer
	size  ir.Value
	align int
	mode  int
	site  int
}

func (w *writer) newAccess(address, size ir.Value, align, mode int, reach uint8) access {
	action := [modeCount]action{modeWrite: actWrite, modeRead: actRead, modeAtomicWrite: actAtomicWrite, modeAtomicRead: actAtomicRead}[mode]
	site := w.site(site{action: action, reach: reach, align: align, value: w.at(address).original})
	return access{w.pointer(address), size, align, mode, site}
}

// accessOf describes a load, a store or an atomic operation.
func (w *writer) accessOf(v ir.Value) access {
	in := *w.f.Instr(v)
	size, align := w.f.AccessType(v).Size(), int(in.Aux)
	if isAtomic(in.Op) {
		align = size
	}
	a := w.newAccess(w.f.Arg(v, 0), w.number(int64(size)), align, modeOf(&in), reachOf(&in))
	if in.Op == ir.OpLoad {
		w.sites[a.site].action = actRead
	}
	return a
}

func (w *writer) isMisaligned(p pointer, align int) ir.Value {
	if w.irregular && p.class.global {
		return w.hasBits(w.as(ir.I64, p.address), int64(align-1))
	}
	return w.hasBits(p.offset, int64(align-1))
}

// requireAligned precedes an access to some lanes of a vector. Other compilers may access them all.
func (w *writer) requireAligned(p pointer, align int) {
	bad := w.Op(ir.OpAnd, w.isMisaligned(p, align), w.nonZero(p.tag))
	w.rarely(w.Op(ir.OpAnd, bad, w.Not(w.anyBit(w.shadow(p.address)))), func() {
		who := w.who(w.site(site{action: actLanes, align: align}))
		w.call("report", w.thread, who, w.number(causeMisaligned), p.tag, p.offset, w.number(int64(align)), w.number(0))
	})
}

// guard emits allowed for an access that may go ahead, and otherwise a report and refused.
func (w *writer) guard(a access, allowed, refused arm) []ir.Value {
	room, forbidden := w.sizeOf(a.pointer), int64(0)
	if a.class.global && (a.mode == modeWrite || a.mode == modeAtomicWrite) {
		room, forbidden = w.Select(w.hasBits(a.tag, tagReadOnly), w.number(0), room), tagReadOnly
	}
	// This is the first offset that is too large. It seldom changes in a loop.
	limit := w.OpImm(ir.OpAdd, room, 1)
	limit = w.Op(ir.OpSub, limit, w.Op(ir.OpUMin, limit, a.size))
	bad := w.Op(ir.OpULe, limit, a.offset)
	if a.align > 1 {
		bad = w.Op(ir.OpOr, bad, w.isMisaligned(a.pointer, a.align))
	}
	if _, known := w.f.ConstBits(a.size); !known || w.f.IsConst(a.size, 0) {
		bad = w.Op(ir.OpAnd, bad, w.nonZero(a.size))
	}
	unset := w.anyBit(w.shadow(a.address))
	return w.choose(w.or(bad, unset), true, func() []ir.Value {
		w.choose(unset, false, doing(func() { w.reportUnset(a.address, a.site) }), doing(func() {
			w.call("refuse", w.thread, w.who(a.site), a.tag, a.offset, a.size, w.number(forbidden))
		}))
		if refused == nil {
			return nil
		}
		return refused()
	}, allowed)
}

// mostInlineCells is the most granules of one access for which track_local is inlined.
const mostInlineCells = 4

// track looks for races with an access. For a write, store emits it, and value gives the address of
// its bytes; the two are nil otherwise. It returns whether the access read what a fresh buffer lacks.
func (w *writer) track(a access, how int64, value func() ir.Value, store func()) (unwritten ir.Value) {
	no, c := w.f.ConstBool(false), a.class
	direct := func() []ir.Value {
		if store != nil {
			store()
		}
		return []ir.Value{no}
	}
	general := func() []ir.Value {
		bytes := w.number(0)
		if value != nil {
			bytes = value()
		}
		if plain := c.modes < 1<<modeAtomicWrite && how == 0 && !w.logs; plain && !c.local && !c.fresh && w.f.IsConst(a.size, uint64(c.granule)) {
			w.call("track_global", w.thread, w.who(a.site), a.tag, a.offset, a.address, a.size, bytes)
			return []ir.Value{no}
		}
		unwritten := w.call("track", w.thread, w.who(a.site), a.tag, a.offset, a.address, a.size, w.number(int64(a.mode)|how), bytes)
		if !c.fresh {
			unwritten = no
		}
		return []ir.Value{unwritten}
	}
	if !c.tracked() {
		return direct()[0]
	}
	size, known := w.f.ConstSigned(a.size)
	cells, rivals := size/int64(c.granule), c.rivals(a.mode)
	if !known || cells > mostInlineCells || w.subGroups || w.logs || c.reach < sameGroup {
		return w.choose(w.isIn(a.pointer, tagPrivate), false, direct, general)[0]
	}
	return w.choose(w.isIn(a.pointer, tagLocal), false, func() []ir.Value {
		first := w.OpImm(ir.OpMul, w.OpImm(ir.OpLShr, a.offset, int64(c.shift())), c.cellBytes())
		start := w.Op(ir.OpPtrAdd, w.thread, w.field(w.OpImm(ir.OpAnd, a.tag, tagIndex), unsafe.Offsetof(row.Cells)))
		start = w.Op(ir.OpPtrAdd, start, first)
		if a.mode >= modeAtomicWrite {
			rivals &= 1<<modeWrite | 1<<modeRead
		}
		unclear := no
		for i := range cells {
			cell := w.Offset(start, i*c.cellBytes())
			unclear = w.or(unclear, w.Not(w.call("track_local", w.thread, w.who(a.site), cell, w.number(int64(a.mode)), w.number(int64(rivals)))))
		}
		return w.choose(unclear, true, general, direct)
	}, func() []ir.Value {
		return w.choose(w.isIn(a.pointer, tagPrivate), false, direct, general)
	})[0]
}

const hasShadow = tagPrivate | tagLocal

// shadowAt returns the shadow of what an access reads.
func (w *writer) shadowAt(a access, t ir.Type, unwritten ir.Value) ir.Value {
	return w.choose(w.isIn(a.pointer, hasShadow), false,
		func() []ir.Value { return []ir.Value{w.Load(t, w.shadowAddress(a.pointer), 1)} },
		func() []ir.Value { return []ir.Value{w.spoil(t, unwritten, false)} })[0]
}

// give guards an access that gives the value v, and returns what takes v's place. emit returns the value and its shadow.
func (w *writer) give(v ir.Value, a access, emit arm) ir.Value {
	t := w.f.Type(v)
	got := w.guard(a, emit, func() []ir.Value { return []ir.Value{w.f.Const(t, 0), w.f.Const(shadowType(t), 0)} })
	if w.doubtful[v] {
		w.at(v).shadow, w.at(v).from = got[1], a.address
	}
	if t.IsPtr() {
		w.findObject(v, got[0])
	}
	return got[0]
}

func (w *writer) load(v ir.Value) ir.Value {
	a := w.accessOf(v)
	return w.give(v, a, func() []ir.Value {
		if a.mode == modeAtomicRead && w.logs && w.fences && (a.class.local || a.class.global) {
			return w.atomically(v, a, ir.Sync{Scope: ir.ScopeDevice})
		}
		unwritten := w.track(a, 0, nil, nil)
		return []ir.Value{w.repeat(v), w.shadowAt(a, shadowType(w.f.Type(v)), unwritten)}
	})
}

func (w *writer) store(v ir.Value) {
	a, x := w.accessOf(v), w.f.Arg(v, 1)
	w.letGo(x)
	w.guard(a, doing(func() {
		w.storeShadow(a, x, w.shadow(x))
		w.track(a, 0, func() ir.Value { return w.spill(x) }, func() { w.repeat(v) })
	}), nil)
}

// storeShadow goes with a store of x. Global memory has no shadow, and so must get none.
func (w *writer) storeShadow(a access, x, shadow ir.Value) {
	w.choose(w.isIn(a.pointer, hasShadow), false,
		doing(func() { w.Store(w.writable(w.shadowAddress(a.pointer)), shadow, 1) }),
		doing(func() { w.requireStorable(x) }))
}

// writable is for code that is emitted for a pointer of any space, and never runs for a constant one.
func (w *writer) writable(address ir.Value) ir.Value {
	if w.f.Type(address).Space == ir.SpaceConstant {
		return w.as(ir.Ptr(ir.SpaceGeneric), address)
	}
	return address
}

func (w *writer) copyOrFill(v ir.Value) {
	f := w.f
	source, size, align := f.Arg(v, 1), f.Arg(v, 2), int(f.Instr(v).Aux)
	to := w.newAccess(f.Arg(v, 0), size, align, modeWrite, ordered)
	fillShadow := func(with ir.Value) { w.Emit(ir.OpFill, ir.Void, 1, w.shadowAddress(to.pointer), with, size) }
	w.guard(to, doing(func() {
		shadowed := w.isIn(to.pointer, hasShadow)
		if f.Op(v) == ir.OpFill {
			w.choose(shadowed, false, doing(func() { fillShadow(w.shadow(source)) }), doing(func() { w.requireStorable(source) }))
			w.track(to, howFill, func() ir.Value { return w.spill(source) }, func() { w.repeat(v) })
			return
		}
		from := w.newAccess(source, size, align, modeRead, ordered)
		w.guard(from, doing(func() {
			w.track(from, 0, nil, nil)
			w.choose(w.isIn(from.pointer, hasShadow), false, doing(func() {
				shadow := w.shadowAddress(from.pointer)
				w.choose(shadowed, false, doing(func() {
					w.Emit(ir.OpCopy, ir.Void, 1, w.shadowAddress(to.pointer), shadow, size)
				}), doing(func() {
					w.call("require_set", w.thread, w.who(w.site(site{action: useInStore})), shadow, size, from.tag, from.offset)
				}))
			}), doing(func() { w.when(shadowed, func() { fillShadow(f.Const(ir.I8, 0)) }) }))
			w.track(to, 0, func() ir.Value { return source }, func() { w.repeat(v) })
		}), doing(func() {
			w.when(shadowed, func() {
				fillShadow(f.Const(ir.I8, 0))
				w.Emit(ir.OpFill, ir.Void, 1, to.address, f.Const(ir.I8, 0), size)
			})
		}))
	}), nil)
}

func (w *writer) atomic(v ir.Value) ir.Value {
	a, sync := w.accessOf(v), w.f.Instr(v).Sync()
	if w.f.Op(v) != ir.OpAtomicStore {
		return w.give(v, a, func() []ir.Value { return w.atomically(v, a, sync) })
	}
	w.letGo(w.f.Arg(v, 1))
	w.guard(a, doing(func() { w.atomically(v, a, sync) }), nil)
	return ir.None
}

// atomically emits an atomic operation, and returns the old value and its shadow.
func (w *writer) atomically(v ir.Value, a access, sync ir.Sync) []ir.Value {
	f, op := w.f, w.f.Op(v)
	logged := w.logs && (w.fences || sync.Order != ir.Relaxed)
	if logged {
		w.call("begin_atomic", w.thread)
	}
	old := w.repeat(v)
	if logged {
		w.call("log_event", w.thread, w.who(a.site), w.atomicEvent(v, old, sync), a.address)
	}
	unwritten := w.track(a, 0, nil, nil) // after what it acquires, and before what it releases
	if logged {
		if releases(sync.Order) {
			w.call("tick", w.thread)
		}
		w.call("end_atomic", w.thread)
	}
	shadow := w.shadowAt(a, shadowType(f.AccessType(v)), unwritten)
	if a.mode == modeAtomicWrite {
		operand := f.Arg(v, len(f.Args(v))-1)
		stored := w.shadow(operand)
		if op == ir.OpAtomicCAS || op == ir.OpAtomicRMW && sync.RMW != ir.RMWExchange {
			stored = w.or(stored, shadow)
			w.rarely(unwritten, func() {
				who := w.who(w.site(site{action: useInStore}))
				w.call("report", w.thread, who, w.number(causeUnset), a.tag, a.offset, w.number(0), w.number(0))
			})
		}
		w.storeShadow(a, operand, stored)
	}
	return []ir.Value{old, shadow}
}

func orderEvent(sync ir.Sync) (what int64) {
	if acquires(sync.Order) {
		what |= eventAcquires
	}
	if releases(sync.Order) {
		what |= eventReleases
	}
	if sync.Scope >= ir.ScopeDevice {
		what |= eventWide
	}
	return what
}

func (w *writer) atomicEvent(v, old ir.Value, sync ir.Sync) ir.Value {
	reads, writes := w.number(orderEvent(sync)|eventReads), w.number(orderEvent(sync)|eventReads|eventWrites)
	switch w.f.Op(v) {
	case ir.OpAtomicStore:
		return w.number(orderEvent(sync) | eventWrites)
	case ir.OpAtomicRMW:
		return writes
	case ir.OpAtomicCAS:
		return w.Select(w.Op(ir.OpEq, old, w.f.Arg(v, 1)), writes, reads)
	}
	return reads
}

func (w *writer) fence(sync ir.Sync) {
	if w.logs {
		w.call("log_event", w.thread, w.item, w.number(orderEvent(sync)|eventFence), w.number(0))
		w.call("tick", w.thread)
	}
}
