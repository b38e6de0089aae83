package builtin

// This file writes out barriers, fences and atomics. An order, scope or set of flags that is not a
// constant is taken to be the strongest.

import (
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

func atomicOf(sig clstd.Signature) emitFunc {
	switch sig.Name {
	case "barrier", "work_group_barrier":
		return fence(ir.OpBarrier, ir.AcquireRelease, ir.ScopeWorkGroup)
	case "sub_group_barrier":
		return fence(ir.OpSubGroupBarrier, ir.AcquireRelease, ir.ScopeSubGroup)
	// Programs pass results between work-groups with these three, so they reach the whole device.
	case "mem_fence", "atomic_work_item_fence":
		return fence(ir.OpFence, ir.SeqCst, ir.ScopeDevice)
	case "read_mem_fence":
		return fence(ir.OpFence, ir.Acquire, ir.ScopeDevice)
	case "write_mem_fence":
		return fence(ir.OpFence, ir.Release, ir.ScopeDevice)
	}
	operation, ok := strings.CutPrefix(sig.Name, "atomic_")
	if !ok {
		if operation, ok = strings.CutPrefix(sig.Name, "atom_"); !ok {
			return nil
		}
	}
	operation = strings.TrimPrefix(strings.TrimSuffix(operation, "_explicit"), "fetch_")
	if rmw, ok := rmwOf(operation, sig.Params[0].Kind); ok {
		return func(e *emitter) ir.Value { return e.modify(rmw, e.bits(e.args[1])) }
	}
	switch operation {
	case "inc":
		return func(e *emitter) ir.Value { return e.modify(ir.RMWAdd, e.atomicConst(1)) }
	case "dec":
		return func(e *emitter) ir.Value { return e.modify(ir.RMWSub, e.atomicConst(1)) }
	case "init":
		return func(e *emitter) ir.Value { return e.Store(e.args[0], e.args[1], e.F.Type(e.args[1]).Size()) }
	case "load":
		return func(e *emitter) ir.Value {
			return e.Convert(ir.OpBitcast, sig.Result.IR(), e.Emit(ir.OpAtomicLoad, e.atomicType(), e.sync().Aux(), e.args[0]))
		}
	case "store":
		return func(e *emitter) ir.Value { return e.atomicStore(e.bits(e.args[1])) }
	case "flag_clear":
		return func(e *emitter) ir.Value { return e.atomicStore(e.atomicConst(0)) }
	case "flag_test_and_set":
		return func(e *emitter) ir.Value { return e.OpImm(ir.OpNe, e.swap(ir.RMWExchange, e.atomicConst(1)), 0) }
	case "cmpxchg":
		return func(e *emitter) ir.Value { return e.Emit(ir.OpAtomicCAS, e.atomicType(), e.sync().Aux(), e.args...) }
	case "compare_exchange_strong", "compare_exchange_weak":
		if sig.Params[1].Space == ir.SpacePrivate {
			return (*emitter).compareExchange
		}
	}
	return nil
}

func rmwOf(operation string, kind clstd.Kind) (ir.RMW, bool) {
	switch operation {
	case "xchg", "exchange":
		return ir.RMWExchange, true
	case "add":
		return ir.RMWAdd, true
	case "sub":
		return ir.RMWSub, true
	case "and":
		return ir.RMWAnd, true
	case "or":
		return ir.RMWOr, true
	case "xor":
		return ir.RMWXor, true
	case "min":
		return byKind(kind, ir.RMWSMin, ir.RMWUMin, 0), true
	case "max":
		return byKind(kind, ir.RMWSMax, ir.RMWUMax, 0), true
	}
	return 0, false
}

func fence(op ir.Op, order ir.Order, scope ir.Scope) emitFunc {
	return func(e *emitter) ir.Value {
		const all = ir.FenceLocal | ir.FenceGlobal | ir.FenceImage
		sync := e.withArguments(ir.Sync{Order: order, Scope: scope, Fenced: all})
		if flags, ok := e.F.ConstBits(e.args[0]); ok {
			sync.Fenced = ir.Fenced(flags) & all
		}
		if sync.Fenced == ir.FenceLocal {
			sync.Scope = min(sync.Scope, ir.ScopeWorkGroup)
		}
		return e.Emit(op, ir.Void, sync.Aux())
	}
}

// sync returns the order and scope of an atomic.
func (e *emitter) sync() ir.Sync {
	object := e.sig.Params[0]
	sync := ir.Sync{Order: ir.Relaxed, Scope: ir.ScopeDevice}
	if object.Atomic || object.Kind == clstd.AtomicFlag {
		sync.Order = ir.SeqCst
	}
	if sync = e.withArguments(sync); object.Space == ir.SpaceLocal {
		sync.Scope = min(sync.Scope, ir.ScopeWorkGroup)
	}
	return sync
}

// withArguments overrides the defaults in sync with the call's own order and scope. Of a
// compare-exchange's two orders it takes one that is as strong as both.
func (e *emitter) withArguments(sync ir.Sync) ir.Sync {
	ordered := false
	for i, param := range e.sig.Params {
		value, known := e.F.ConstBits(e.args[i])
		switch {
		case param.Kind == clstd.MemoryScope:
			sync.Scope = scopeOf(value, known)
		case param.Kind == clstd.MemoryOrder && !ordered:
			sync.Order, ordered = orderOf(value, known), true
		case param.Kind == clstd.MemoryOrder:
			if onFailure := orderOf(value, known); sync.Order == ir.Release && onFailure == ir.Acquire {
				sync.Order = ir.AcquireRelease
			} else {
				sync.Order = max(sync.Order, onFailure)
			}
		}
	}
	return sync
}

func orderOf(value uint64, known bool) ir.Order {
	if known {
		switch value {
		case clstd.OrderRelaxed:
			return ir.Relaxed
		case clstd.OrderAcquire:
			return ir.Acquire
		case clstd.OrderRelease:
			return ir.Release
		case clstd.OrderAcqRel:
			return ir.AcquireRelease
		}
	}
	return ir.SeqCst
}

func scopeOf(value uint64, known bool) ir.Scope {
	if known {
		switch value {
		case clstd.ScopeWorkItem:
			return ir.ScopeWorkItem
		case clstd.ScopeSubGroup:
			return ir.ScopeSubGroup
		case clstd.ScopeWorkGroup:
			return ir.ScopeWorkGroup
		case clstd.ScopeDevice:
			return ir.ScopeDevice
		}
	}
	return ir.ScopeAllDevices
}

// atomicType is the integer as wide as the object.
func (e *emitter) atomicType() ir.Type { return ir.Int(e.sig.Params[0].Kind.Bits()) }

func (e *emitter) atomicConst(n int64) ir.Value { return e.F.ConstInt(e.atomicType(), n) }

func (e *emitter) atomicStore(bits ir.Value) ir.Value {
	return e.Emit(ir.OpAtomicStore, ir.Void, e.sync().Aux(), e.args[0], bits)
}

// swap returns the old bits of the object.
func (e *emitter) swap(rmw ir.RMW, operand ir.Value) ir.Value {
	sync := e.sync()
	sync.RMW = rmw
	return e.Emit(ir.OpAtomicRMW, e.atomicType(), sync.Aux(), e.args[0], operand)
}

// modify returns the old value of the object.
func (e *emitter) modify(rmw ir.RMW, operand ir.Value) ir.Value {
	return e.Convert(ir.OpBitcast, e.sig.Result.IR(), e.swap(rmw, operand))
}

// compareExchange writes the expected value back even after success, which nobody can see in private
// memory. The other spaces are in lib/atomic.cl.
func (e *emitter) compareExchange() ir.Value {
	t := e.F.Type(e.args[2])
	expected := e.bits(e.Load(t, e.args[1], t.Size()))
	old := e.Emit(ir.OpAtomicCAS, e.atomicType(), e.sync().Aux(), e.args[0], expected, e.bits(e.args[2]))
	e.Store(e.args[1], e.Convert(ir.OpBitcast, t, old), t.Size())
	return e.Op(ir.OpEq, old, expected)
}
