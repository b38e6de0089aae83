package spirvir

// This file translates barriers, atomics and the instructions of groups. A scope or semantics that is
// not a constant is taken to be the strongest.

import (
	"math/bits"

	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
	"github.com/trefoil-cl/trefoil/spirv"
)

func (im *importer) semantics(id uint32) spirv.MemorySemantics {
	if bits, ok := im.known(id); ok {
		return spirv.MemorySemantics(bits)
	}
	return ^spirv.MemorySemantics(0)
}

func (im *importer) memoryOrder(id uint32) argument {
	semantics := im.semantics(id)
	if both := spirv.MemorySemanticsAcquire | spirv.MemorySemanticsRelease; semantics&both == both {
		semantics |= spirv.MemorySemanticsAcquireRelease
	}
	for _, row := range memoryOrders {
		if semantics&row.semantics != 0 {
			return im.scalar(clstd.MemoryOrder, row.order)
		}
	}
	return im.scalar(clstd.MemoryOrder, clstd.OrderRelaxed)
}

func (im *importer) fenceFlags(id uint32) argument {
	var flags ir.Fenced
	for _, row := range fencedMemories {
		if im.semantics(id)&row.semantics != 0 {
			flags |= row.flag
		}
	}
	return im.scalar(clstd.UInt, uint64(flags))
}

// memoryScope returns a scope that is at least as wide as least.
func (im *importer) memoryScope(id uint32, least spirv.Scope) argument {
	if im.exact {
		least = spirv.ScopeInvocation
	}
	scope, _ := im.known(id) // wider scopes have lower numbers, down to 0
	return im.scalar(clstd.MemoryScope, memoryScopes[min(scope, uint64(least))])
}

// groupPrefix returns the start of the names of built-ins for an execution scope.
func (im *importer) groupPrefix(id uint32) string {
	scope := spirv.Scope(im.number(id))
	if scope == spirv.ScopeSubgroup {
		return "sub_group_"
	}
	if scope != spirv.ScopeWorkgroup {
		im.fail("the execution scope must be Workgroup or Subgroup, not %v", scope)
	}
	return "work_group_"
}

// Atomics and fences reach at least the device, because llvm-spirv gives the scope Workgroup to those of
// OpenCL C 1.2, with which programs pass results between work-groups.
func (im *importer) synchronisation(e *entry, in *spirv.Instruction) (ir.Value, bool) {
	switch args := in.Args; in.Op {
	case spirv.OpControlBarrier:
		name := im.groupPrefix(args[0]) + "barrier"
		return im.callBuiltin(name, ir.Void, im.fenceFlags(args[2]), im.memoryScope(args[1], spirv.ScopeInvocation)), true
	case spirv.OpMemoryBarrier:
		order := im.memoryOrder(args[1])
		if im.F.IsConst(order.value, clstd.OrderRelaxed) && !im.exact { // as some releases of llvm-spirv write mem_fence
			order = im.scalar(clstd.MemoryOrder, clstd.OrderSeqCst)
		}
		return im.callBuiltin("atomic_work_item_fence", ir.Void, im.fenceFlags(args[1]), order, im.memoryScope(args[0], spirv.ScopeDevice)), true
	}
	if row, ok := findOp(atomicOps, in.Op); ok {
		return im.atomic(e.typ, row, in.Args), true
	}
	return ir.None, false
}

func (im *importer) atomic(t *typ, row opBuiltin, ids []uint32) ir.Value {
	object := im.writable(ids[0])
	if im.F.Type(object).Space == ir.SpacePrivate {
		object = im.Convert(ir.OpSpaceCast, ir.Ptr(ir.SpaceGeneric), object)
	}
	result, kind := ir.Void, clstd.AtomicFlag
	switch {
	case row.op == spirv.OpAtomicStore:
		kind = im.typeOf(ids[3]).std.Kind
	case t != nil && t.value.IsBool():
		result = t.value
	case t != nil:
		result, kind = t.value, withClass(t.std, row.class).Kind
	}
	pointer := clstd.Type{Kind: kind, Lanes: 1, Atomic: kind != clstd.AtomicFlag, Pointer: true, Space: im.F.Type(object).Space}
	args := []argument{{object, pointer}}
	name, order, scope := "atomic_"+row.name+"_explicit", im.memoryOrder(ids[2]), im.memoryScope(ids[1], spirv.ScopeDevice)
	switch row.op {
	case spirv.OpAtomicCompareExchange, spirv.OpAtomicCompareExchangeWeak:
		expected := argument{im.temporary(im.sized(t)), clstd.Type{Kind: kind, Lanes: 1, Pointer: true}}
		im.Store(expected.value, im.value(ids[5]), t.align)
		im.callBuiltin(name, ir.Bool, args[0], expected, argument{im.value(ids[4]), t.std}, order, im.memoryOrder(ids[3]), scope)
		return im.Load(result, expected.value, t.align)
	case spirv.OpAtomicIIncrement, spirv.OpAtomicIDecrement:
		args = append(args, im.scalar(kind, 1))
	default:
		args = append(args, im.arguments(row.class, ids[3:])...)
	}
	return im.callBuiltin(name, result, append(args, order, scope)...)
}

func (im *importer) group(_ *entry, in *spirv.Instruction) (ir.Value, bool) {
	args := in.Args
	if row, ok := findOp(collectiveOps, in.Op); ok {
		name := im.groupPrefix(args[0]) + choose(im, groupOperations[:], grammar.GroupOperation, args[1]) + row.name
		return im.callByLane(name, im.arguments(row.class, args[2:3])[0], nil), true
	}
	if row, ok := findOp(groupOps, in.Op); ok {
		return im.exchange(row, args), true
	}
	switch in.Op {
	case spirv.OpGroupAsyncCopy:
		return im.asyncCopy(args[0], args[1], args[2], im.sized(im.typeOf(args[1]).elem).size, args[3:]), true
	case spirv.OpUntypedGroupAsyncCopyKHR:
		return im.asyncCopy(args[0], args[1], args[2], int64(im.number(args[3])), args[4:]), true
	case spirv.OpGroupWaitEvents:
		im.needsWorkGroup(args[0])
		events := im.Convert(ir.OpSpaceCast, ir.Ptr(ir.SpaceGeneric), im.value(args[2]))
		list := argument{events, clstd.Type{Kind: clstd.Event, Lanes: 1, Pointer: true, Space: ir.SpaceGeneric}}
		return im.callBuiltin("wait_group_events", ir.Void, im.resized(clstd.Int, im.value(args[1])), list), true
	}
	return ir.None, false
}

// callByLane calls a built-in of scalars for each lane of its first argument. Bools go as integers.
func (im *importer) callByLane(name string, first argument, rest []argument) ir.Value {
	t := im.F.Type(first.value)
	return im.byLane(t.Lanes(), func(lane int) ir.Value {
		arg := argument{im.Extract(first.value, lane), clstd.Scalar(first.std.Kind)}
		if t.IsBool() {
			arg = im.resized(clstd.Int, arg.value)
		}
		return im.callBuiltin(name, t.Elem(), append([]argument{arg}, rest...)...)
	})
}

// exchange translates the instructions whose operands after the value say which work-item has it.
func (im *importer) exchange(row opBuiltin, ids []uint32) ir.Value {
	prefix, name, kind := im.groupPrefix(ids[0]), row.name, clstd.UInt
	if prefix == "work_group_" {
		kind = clstd.ULong
	}
	if row.op == spirv.OpGroupNonUniformRotateKHR && len(ids) > 3 {
		name = "clustered_rotate"
	}
	var places []argument
	for _, id := range ids[2:] {
		place := im.value(id)
		for lane := range im.F.Type(place).Lanes() {
			places = append(places, im.resized(kind, im.Extract(place, lane)))
		}
	}
	return im.callByLane(prefix+name, im.arguments(anyNumbers, ids[1:2])[0], places)
}

func (im *importer) needsWorkGroup(scope uint32) {
	if spirv.Scope(im.number(scope)) != spirv.ScopeWorkgroup {
		im.fail("the execution scope of an asynchronous copy must be Workgroup")
	}
}

// asyncCopy copies elements of a size. The rest of the operands are their number, a stride and an event.
func (im *importer) asyncCopy(scope, to, from uint32, size int64, rest []uint32) ir.Value {
	im.needsWorkGroup(scope)
	const largest = 128 // a long16
	if size <= 0 || size > largest || bits.OnesCount64(uint64(size)) != 1 {
		im.unsupported("asynchronous copies of elements that are not scalars or vectors")
	}
	args := im.arguments(anyNumbers, []uint32{to, from})
	// Any type of the size will do. The module's own is aligned rightly; failing that, bytes are.
	elem := args[0].std.Pointee()
	if !elem.Kind.IsInteger() && !elem.Kind.IsFloat() {
		const mostLanes = 16
		laneSize := max(size/mostLanes, 1)
		elem = clstd.Vector(clstd.Char+2*clstd.Kind(bits.TrailingZeros64(uint64(laneSize))), int(size/laneSize))
	}
	for i := range args {
		args[i].std.Kind, args[i].std.Lanes = elem.Kind, elem.Lanes
	}
	name := "async_work_group_copy"
	args = append(args, argument{im.widen(rest[0], false), clstd.Scalar(clstd.ULong)})
	if stride, known := im.known(rest[1]); !known || stride != 1 {
		name, args = "async_work_group_strided_copy", append(args, argument{im.widen(rest[1], false), clstd.Scalar(clstd.ULong)})
	}
	return im.callBuiltin(name, ir.I64, append(args, im.arguments(anyNumbers, rest[2:3])...)...)
}
