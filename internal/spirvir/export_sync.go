package spirvir

// This file writes what work-items do together: barriers, atomics, collectives and asynchronous
// copies. An order, scope or set of flags that is not a constant is taken to be the strongest.

import (
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/spirv"
)

func (x *exporter) scope(s ir.Scope) uint32 {
	return x.word(uint32([...]spirv.Scope{
		ir.ScopeWorkItem: spirv.ScopeInvocation, ir.ScopeSubGroup: spirv.ScopeSubgroup, ir.ScopeWorkGroup: spirv.ScopeWorkgroup,
		ir.ScopeDevice: spirv.ScopeDevice, ir.ScopeAllDevices: spirv.ScopeCrossDevice,
	}[s]))
}

func (x *exporter) semantics(order ir.Order, fenced ir.Fenced) uint32 {
	mask := [...]spirv.MemorySemantics{
		ir.Acquire: spirv.MemorySemanticsAcquire, ir.Release: spirv.MemorySemanticsRelease,
		ir.AcquireRelease: spirv.MemorySemanticsAcquireRelease, ir.SeqCst: spirv.MemorySemanticsSequentiallyConsistent,
	}[order]
	for bit, memory := range [...]spirv.MemorySemantics{
		spirv.MemorySemanticsWorkgroupMemory, spirv.MemorySemanticsCrossWorkgroupMemory, spirv.MemorySemanticsImageMemory,
	} {
		if fenced>>bit&1 != 0 && order != ir.Relaxed {
			mask |= memory
		}
	}
	return x.word(uint32(mask))
}

// synchronise writes one of the IR's own atomics, fences or barriers.
func (e *funcExporter) synchronise(v ir.Value) outValue {
	in, args := e.f.Instr(v), e.f.Args(v)
	if len(args) == 0 {
		return e.barrier(in.Op, in.Sync())
	}
	t := in.Type
	var values []outValue
	for _, arg := range args[1:] {
		t, values = e.f.Type(arg), append(values, e.value(arg))
	}
	return e.atomicAccess(in.Op, in.Sync(), t, args[0], values...)
}

func (e *funcExporter) barrier(op ir.Op, s ir.Sync) outValue {
	if op == ir.OpFence {
		return e.emit(spirv.OpMemoryBarrier, nil, e.scope(s.Scope), e.semantics(s.Order, s.Fenced))
	}
	among := ir.ScopeWorkGroup
	if op == ir.OpSubGroupBarrier {
		among = ir.ScopeSubGroup
	}
	// OpenCL 1.2 allows a barrier no other order.
	return e.emit(spirv.OpControlBarrier, nil, e.scope(among), e.scope(s.Scope), e.semantics(ir.SeqCst, s.Fenced))
}

// atomicAccess works on an object of type t as an integer, since OpenCL has atomics for no other.
func (e *funcExporter) atomicAccess(op ir.Op, s ir.Sync, t ir.Type, object ir.Value, values ...outValue) outValue {
	integer := e.typeOf(ir.Int(t.Bits()))
	if t.Bits() == 64 {
		e.need(spirv.CapabilityInt64Atomics)
	}
	const memories = ir.FenceLocal | ir.FenceGlobal
	// What only reads cannot release, and what only writes cannot acquire.
	reading := [...]ir.Order{ir.Acquire: ir.Acquire, ir.AcquireRelease: ir.Acquire, ir.SeqCst: ir.SeqCst}[s.Order]
	writing := [...]ir.Order{ir.Release: ir.Release, ir.AcquireRelease: ir.Release, ir.SeqCst: ir.SeqCst}[s.Order]
	p, scope := e.pointing(e.address(object), integer).id, e.scope(s.Scope)
	operand := func(i int) uint32 { return e.reinterpret(values[i], integer).id }
	var old outValue
	switch op {
	case ir.OpAtomicStore:
		return e.emit(spirv.OpAtomicStore, nil, p, scope, e.semantics(writing, memories), operand(0))
	case ir.OpAtomicLoad:
		old = e.emit(spirv.OpAtomicLoad, integer, p, scope, e.semantics(reading, memories))
	case ir.OpAtomicCAS:
		old = e.emit(spirv.OpAtomicCompareExchange, integer, p, scope,
			e.semantics(s.Order, memories), e.semantics(reading, memories), operand(1), operand(0))
	default:
		old = e.emit(exportedRMWs[s.RMW].op, integer, p, scope, e.semantics(s.Order, memories), operand(0))
	}
	return e.reinterpret(old, e.typeOf(t))
}

func (e *funcExporter) reinterpret(x outValue, t *outType) outValue {
	if x.t == t {
		return x
	}
	return e.emit(spirv.OpBitcast, t, x.id)
}

var exportedRMWs = [...]outNamedOp{
	ir.RMWExchange: {"exchange", spirv.OpAtomicExchange}, ir.RMWAdd: {"add", spirv.OpAtomicIAdd},
	ir.RMWSub: {"sub", spirv.OpAtomicISub}, ir.RMWAnd: {"and", spirv.OpAtomicAnd},
	ir.RMWOr: {"or", spirv.OpAtomicOr}, ir.RMWXor: {"xor", spirv.OpAtomicXor},
	ir.RMWSMin: {"min", spirv.OpAtomicSMin}, ir.RMWSMax: {"max", spirv.OpAtomicSMax},
	ir.RMWUMin: {"umin", spirv.OpAtomicUMin}, ir.RMWUMax: {"umax", spirv.OpAtomicUMax},
}

// sync overrides defaults with the call's own scope, and with an order as strong as each that it gives.
func (c *builtinExporter) sync(s ir.Sync) ir.Sync {
	ordered := false
	for i, p := range c.sig.Params {
		value, known := c.f.ConstBits(c.args[i])
		switch p.Kind {
		case clstd.MemoryScope:
			if s.Scope = ir.ScopeAllDevices; known && value <= clstd.ScopeSubGroup {
				s.Scope = [...]ir.Scope{
					clstd.ScopeWorkGroup: ir.ScopeWorkGroup, clstd.ScopeDevice: ir.ScopeDevice,
					clstd.ScopeAllDevices: ir.ScopeAllDevices, clstd.ScopeSubGroup: ir.ScopeSubGroup,
				}[value]
			}
		case clstd.MemoryOrder:
			order := ir.SeqCst
			if known && value < clstd.OrderSeqCst {
				order = [...]ir.Order{clstd.OrderAcquire: ir.Acquire, clstd.OrderRelease: ir.Release, clstd.OrderAcqRel: ir.AcquireRelease}[value]
			}
			if ordered && s.Order == ir.Release && order == ir.Acquire {
				order = ir.AcquireRelease
			} else if ordered {
				order = max(order, s.Order)
			}
			s.Order, ordered = order, true
		}
	}
	return s
}

func (c *builtinExporter) fence() outValue {
	op, s := ir.OpFence, ir.Sync{Order: ir.SeqCst, Scope: ir.ScopeWorkGroup, Fenced: ir.FenceLocal | ir.FenceGlobal | ir.FenceImage}
	if flags, known := c.f.ConstBits(c.args[0]); known {
		s.Fenced &= ir.Fenced(flags)
	}
	switch c.sig.Name {
	case "barrier", "work_group_barrier":
		op = ir.OpBarrier
	case "sub_group_barrier":
		op, s.Scope = ir.OpSubGroupBarrier, ir.ScopeSubGroup
	default:
		if c.Exact { // as the built-in library has them
			s.Scope = ir.ScopeDevice
			if strings.HasPrefix(c.sig.Name, "read_") {
				s.Order = ir.Acquire
			} else if strings.HasPrefix(c.sig.Name, "write_") {
				s.Order = ir.Release
			}
		}
	}
	return c.barrier(op, c.sync(s))
}

func (c *builtinExporter) atomic() outValue {
	_, operation, _ := strings.Cut(strings.TrimSuffix(c.sig.Name, "_explicit"), "_")
	object := c.sig.Params[0]
	t, s := object.Pointee().IR(), ir.Sync{Scope: ir.ScopeDevice}
	if object.Atomic || object.Kind == clstd.AtomicFlag {
		s.Order = ir.SeqCst
	}
	s = c.sync(s)
	access := func(op ir.Op, values ...outValue) outValue { return c.atomicAccess(op, s, t, c.args[0], values...) }
	switch operation = strings.TrimPrefix(operation, "fetch_"); operation {
	case "init":
		return c.emit(spirv.OpStore, nil, c.operands()...)
	case "load":
		return access(ir.OpAtomicLoad)
	case "store":
		return access(ir.OpAtomicStore, c.value(c.args[1]))
	case "flag_clear":
		return access(ir.OpAtomicStore, c.constant(t, 0))
	case "flag_test_and_set":
		return c.emit(spirv.OpINotEqual, c.typeOf(ir.Bool), access(ir.OpAtomicRMW, c.constant(t, 1)).id, c.word(0))
	case "inc":
		s.RMW = ir.RMWAdd
		return access(ir.OpAtomicRMW, c.constant(t, 1))
	case "dec":
		s.RMW = ir.RMWSub
		return access(ir.OpAtomicRMW, c.constant(t, 1))
	case "cmpxchg":
		return access(ir.OpAtomicCAS, c.value(c.args[1]), c.value(c.args[2]))
	case "compare_exchange_strong", "compare_exchange_weak":
		return c.compareExchange(s, ir.Int(t.Bits()))
	case "xchg":
		operation = "exchange"
	case "min", "max":
		if !object.Kind.IsSigned() {
			operation = "u" + operation
		}
	}
	s.RMW = ir.RMW(slices.IndexFunc(exportedRMWs[:], func(r outNamedOp) bool { return r.name == operation }))
	return access(ir.OpAtomicRMW, c.value(c.args[1]))
}

// compareExchange writes the expected value only after a failure: after success, it may be another's.
func (c *builtinExporter) compareExchange(s ir.Sync, t ir.Type) outValue {
	p := c.pointing(c.address(c.args[1]), c.typeOf(t))
	expected := c.emit(spirv.OpLoad, p.t.elem, p.id)
	old := c.atomicAccess(ir.OpAtomicCAS, s, t, c.args[0], expected, c.value(c.args[2]))
	same, failed, after := c.emit(spirv.OpIEqual, c.typeOf(ir.Bool), old.id, expected.id), c.newID(), c.newID()
	c.emit(spirv.OpBranchConditional, nil, same.id, after, failed)
	c.begin(failed)
	c.emit(spirv.OpStore, nil, p.id, old.id)
	c.emit(spirv.OpBranch, nil, after)
	c.begin(after)
	return same
}

func (e *funcExporter) subGroupShuffle(op spirv.Op, t *outType, x, index uint32) outValue {
	e.needVersion(spirv.Version13, "a sub-group shuffle")
	if op == spirv.OpGroupNonUniformShuffleUp || op == spirv.OpGroupNonUniformShuffleDown {
		e.need(spirv.CapabilityGroupNonUniformShuffleRelative)
	} else {
		e.need(spirv.CapabilityGroupNonUniformShuffle)
	}
	return e.emit(op, t, e.scope(ir.ScopeSubGroup), x, index)
}

// collective writes a function of a work-group or sub-group, given the rest of its name.
func (c *builtinExporter) collective(among spirv.Scope, name string) outValue {
	t, ids := c.typeOf(c.result), c.operands()
	if i := slices.Index([]string{"shuffle", "shuffle_xor", "shuffle_up", "shuffle_down"}, name); i >= 0 {
		return c.subGroupShuffle(spirv.OpGroupNonUniformShuffle+spirv.Op(i), t, ids[0], ids[1])
	}
	if strings.HasSuffix(name, "rotate") {
		return c.subGroupShuffle(spirv.OpGroupNonUniformShuffle, t, ids[0], c.rotatedID(ids[1:]))
	}
	c.need(spirv.CapabilityGroups)
	scope := c.word(uint32(among))
	switch name {
	case "all", "any":
		op, truth := spirv.OpGroupAll, c.typeOf(ir.Bool)
		if name == "any" {
			op = spirv.OpGroupAny
		}
		return c.truthAsInteger(c.emit(op, truth, scope, c.emit(spirv.OpINotEqual, truth, ids[0], c.word(0)).id).id, c.result, false)
	case "broadcast":
		from := ids[1]
		if len(ids) > 2 {
			from = c.emit(spirv.OpCompositeConstruct, c.typeOf(ir.I64.Vec(len(ids)-1)), ids[1:]...).id
		}
		return c.emit(spirv.OpGroupBroadcast, t, scope, ids[0], from)
	}
	operation := spirv.GroupOperationReduce
	if strings.HasPrefix(name, "scan_inclusive") {
		operation = spirv.GroupOperationInclusiveScan
	} else if strings.HasPrefix(name, "scan_exclusive") {
		operation = spirv.GroupOperationExclusiveScan
	}
	ops := [...]spirv.Op{spirv.OpGroupIAdd, spirv.OpGroupUMin, spirv.OpGroupUMax}
	if kind := c.sig.Params[0].Kind; kind.IsFloat() {
		ops = [...]spirv.Op{spirv.OpGroupFAdd, spirv.OpGroupFMin, spirv.OpGroupFMax}
	} else if kind.IsSigned() {
		ops = [...]spirv.Op{spirv.OpGroupIAdd, spirv.OpGroupSMin, spirv.OpGroupSMax}
	}
	op := ops[slices.Index([]string{"add", "min", "max"}, name[len(name)-len("add"):])]
	return c.emit(op, t, scope, uint32(operation), ids[0])
}

// rotatedID returns the work-item that a rotation reads, given its distance and any cluster size.
func (c *builtinExporter) rotatedID(ids []uint32) uint32 {
	t := c.typeOf(ir.I32)
	if len(ids) == 1 {
		ids = append(ids, c.loadInput(spirv.BuiltInSubgroupMaxSize, ir.I32).id)
	}
	own := c.loadInput(spirv.BuiltInSubgroupLocalInvocationId, ir.I32).id
	return c.extended("bitselect", t, own, c.emit(spirv.OpIAdd, t, own, ids[0]).id, c.emit(spirv.OpISub, t, ids[1], c.word(1)).id).id
}

func (c *builtinExporter) asyncCopy() outValue {
	ids := append([]uint32{c.scope(ir.ScopeWorkGroup)}, c.operands()...)
	switch c.sig.Name {
	case "wait_group_events":
		return c.emit(spirv.OpGroupWaitEvents, nil, ids...)
	case "async_work_group_copy":
		ids = slices.Insert(ids, len(ids)-1, c.constant(ir.I64, 1).id) // the stride
	}
	return c.emit(spirv.OpGroupAsyncCopy, c.eventType(), ids...)
}
