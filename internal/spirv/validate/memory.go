// Instructions that work on memory, on groups of work-items, and on images.

package validate

import (
	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
	"github.com/trefoil-cl/trefoil/spirv"
)

func isAccessChain(op spirv.Op) bool {
	switch op {
	case spirv.OpAccessChain, spirv.OpInBoundsAccessChain, spirv.OpPtrAccessChain, spirv.OpInBoundsPtrAccessChain,
		spirv.OpUntypedAccessChainKHR, spirv.OpUntypedInBoundsAccessChainKHR, spirv.OpUntypedPtrAccessChainKHR, spirv.OpUntypedInBoundsPtrAccessChainKHR:
		return true
	}
	return false
}

// pointsTo checks that Args[i] is a pointer to the type, or an untyped one.
func (v *validator) pointsTo(i int, want spirv.ID) typ {
	t := v.value(i, pointer)
	if got := t.pointee(); got != 0 && !v.same(got, want) {
		v.fail("%s must point to %s, not to %s", v.operand(i), v.TypeName(want), v.otherName(got, want))
	}
	return t
}

func (v *validator) writable(t typ) {
	if t.storage() == spirv.StorageClassUniformConstant || t.storage() == spirv.StorageClassInput {
		v.fail("the storage class %v is read-only", t.storage())
	}
}

func (v *validator) checkMemory() {
	switch in := v.in; in.Op {
	case spirv.OpLoad:
		v.pointsTo(0, v.result(anyValue).Result)
		v.checkAlignments()
	case spirv.OpStore:
		v.writable(v.pointsTo(0, v.value(1, anyValue).Result))
		v.checkAlignments()
	case spirv.OpCopyMemory:
		to, from := v.value(0, pointer), v.value(1, pointer)
		data := max(to.pointee(), from.pointee())
		v.require(v.typ(data).class != 0, "one of the pointers must point to a type that values can have")
		v.writable(v.pointsTo(0, data))
		v.pointsTo(1, data)
		v.checkAlignments()
	case spirv.OpCopyMemorySized:
		v.writable(v.value(0, pointer))
		v.value(1, pointer)
		v.value(2, integer)
		v.checkAlignments()
	case spirv.OpPtrEqual, spirv.OpPtrNotEqual, spirv.OpPtrDiff:
		if in.Op == spirv.OpPtrDiff {
			v.result(integer)
		} else {
			v.result(boolean)
		}
		v.require(v.value(0, pointer).storage() == v.value(1, pointer).storage(), "both pointers must have the same storage class")
	case spirv.OpConvertPtrToU, spirv.OpGenericPtrMemSemantics, spirv.OpSizeOf:
		v.result(integer)
		v.value(0, pointer)
	case spirv.OpConvertUToPtr:
		v.result(pointer)
		v.value(0, integer)
	case spirv.OpPtrCastToGeneric:
		v.checkGenericCast(v.result(pointer), v.value(0, pointer))
	case spirv.OpGenericCastToPtr, spirv.OpGenericCastToPtrExplicit:
		v.checkGenericCast(v.value(0, pointer), v.result(pointer))
		v.require(len(in.Args) == 1 || in.Args[1] == v.result(pointer).Args[0], "the result must have the storage class that is asked for")
	case spirv.OpLifetimeStart, spirv.OpLifetimeStop:
		v.prefer(v.value(0, pointer).storage() == spirv.StorageClassFunction, "the pointer must have the storage class Function")
	default:
		if isAccessChain(in.Op) {
			v.checkAccessChain()
		}
	}
}

func (v *validator) checkAlignments() {
	for _, f := range v.Fields(v.index) {
		if f.Kind == grammar.MemoryAccess && spirv.MemoryAccess(v.in.Args[f.Start])&spirv.MemoryAccessAligned != 0 {
			n := v.in.Args[f.End]
			v.require(n&(n-1) == 0 && (n != 0 || !v.strict), "an alignment must be a power of two")
		}
	}
}

func (v *validator) checkGenericCast(generic, named typ) {
	storage := named.storage()
	v.require(generic.storage() == spirv.StorageClassGeneric && (storage > spirv.StorageClassStorageBuffer ||
		storage == spirv.StorageClassFunction || storage == spirv.StorageClassWorkgroup || storage == spirv.StorageClassCrossWorkgroup),
		"the cast must be between the storage class Generic and one of Function, Workgroup and CrossWorkgroup")
	v.prefer(generic.pointee() == named.pointee() || generic.pointee() == 0 || named.pointee() == 0, "the cast cannot change the type that is pointed to")
}

func (v *validator) checkAccessChain() {
	in, result := v.in, v.result(pointer)
	var base, t typ
	next := 1
	if in.Op >= spirv.OpUntypedAccessChainKHR {
		v.require(result.pointee() == 0, "the result type must be an untyped pointer")
		t, base, next = v.typeOperand(0), v.value(1, pointer), 2
	} else {
		base = v.value(0, pointer)
		t = v.typ(base.pointee())
		v.require(t.class != 0, "the base must be a typed pointer, to a type that values can have")
	}
	v.require(base.storage() == result.storage(), "the result must have the storage class of the base")
	switch in.Op {
	case spirv.OpPtrAccessChain, spirv.OpInBoundsPtrAccessChain, spirv.OpUntypedPtrAccessChainKHR, spirv.OpUntypedInBoundsPtrAccessChainKHR:
		v.value(next, integer)
		next++
	}
	for i := next; i < len(in.Args); i++ {
		v.value(i, integer)
		var index uint64 // any index into an array is valid, even if it is wrong
		if t.Op == spirv.OpTypeStruct {
			var known bool
			if index, known = v.Integer(v.arg(i)); !known {
				v.fail("%s indexes a struct, so must be an OpConstant", v.operand(i))
			}
		}
		t = v.typ(v.member(t, index))
	}
	if got := result.pointee(); got != 0 && !v.same(got, t.Result) {
		if !v.strict && next == len(in.Args) && next > 1 && v.Instructions[v.index].Op == spirv.OpSpecConstantOp {
			return // llvm-spirv 19 leaves out the cast of the base
		}
		v.fail("the indices lead to %s, but the result points to %s", v.TypeName(t.Result), v.otherName(got, t.Result))
	}
}

// checkScopes checks the operands that the grammar marks as scopes or as memory semantics.
func (v *validator) checkScopes() {
	for _, f := range v.Fields(v.index) {
		if f.Kind != grammar.IDScope && f.Kind != grammar.IDMemorySemantics {
			continue
		}
		v.prefer(v.value(f.Start, integer).width == 32, "scopes and memory semantics must be 32-bit integers")
		if scope, known := v.Integer(v.arg(f.Start)); known && f.Kind == grammar.IDScope && scope > uint64(spirv.ScopeInvocation) {
			v.fail("%s is %d, which is none of OpenCL's scopes", v.operand(f.Start), scope)
		}
	}
}

func (v *validator) checkAtomic() {
	in, want, values := v.in, integer, 3
	switch in.Op {
	case spirv.OpAtomicFlagTestAndSet, spirv.OpAtomicFlagClear:
		if in.Type != 0 {
			v.result(boolean)
		}
		flag := v.value(0, pointer).pointee()
		v.require(flag == 0 || v.typ(flag).class == integer && v.typ(flag).width == 32, "an atomic flag must be a 32-bit integer")
		v.checkScopes()
		return
	case spirv.OpAtomicLoad, spirv.OpAtomicStore, spirv.OpAtomicExchange:
		want |= float
	case spirv.OpAtomicCompareExchange, spirv.OpAtomicCompareExchangeWeak:
		values = 4
	case spirv.OpAtomicFAddEXT, spirv.OpAtomicFMinEXT, spirv.OpAtomicFMaxEXT:
		want = float
	default:
		if in.Op < spirv.OpAtomicIIncrement || in.Op > spirv.OpAtomicXor {
			return
		}
	}
	var t typ
	if in.Op == spirv.OpAtomicStore {
		t = v.value(values, want)
	} else {
		t = v.result(want)
	}
	v.valuesAre(values, t.Result)
	v.checkScopes()
	v.writable(v.pointsTo(0, t.Result))
	if t.class == integer {
		v.require(t.width >= 32, "OpenCL's atomic integers have 32 or 64 bits")
		v.prefer(t.width == 32 || v.capabilities[spirv.CapabilityInt64Atomics], "a 64-bit atomic needs OpCapability Int64Atomics")
	}
}

func (v *validator) checkGroup() {
	const anyData = anyNumber | anyBoolean
	switch in := v.in; in.Op {
	case spirv.OpMemoryBarrier:
		v.checkScopes()
		return
	case spirv.OpControlBarrier:
	case spirv.OpGroupAsyncCopy:
		v.result(event)
		v.require(v.typ(v.value(1, pointer).pointee()).class&anyNumber != 0, "the destination must point to numbers or vectors of them")
		v.writable(v.pointsTo(1, v.value(2, pointer).pointee()))
		v.value(3, integer)
		v.value(4, integer)
		v.value(5, event)
	case spirv.OpGroupWaitEvents:
		v.value(1, integer)
		v.value(2, pointer)
	case spirv.OpGroupNonUniformElect:
		v.result(boolean)
	case spirv.OpGroupAll, spirv.OpGroupAny, spirv.OpGroupNonUniformAll, spirv.OpGroupNonUniformAny:
		v.valueIs(1, v.result(boolean).Result)
	case spirv.OpGroupNonUniformAllEqual:
		v.result(boolean)
		v.value(1, anyData)
	case spirv.OpGroupNonUniformBallot:
		v.result(integers)
		v.value(1, boolean)
	case spirv.OpGroupBroadcast, spirv.OpGroupNonUniformBroadcast, spirv.OpGroupNonUniformBroadcastFirst, spirv.OpGroupNonUniformRotateKHR,
		spirv.OpGroupNonUniformShuffle, spirv.OpGroupNonUniformShuffleXor, spirv.OpGroupNonUniformShuffleUp, spirv.OpGroupNonUniformShuffleDown:
		v.valueIs(1, v.result(anyData).Result)
		if in.Op == spirv.OpGroupBroadcast {
			v.require(v.value(2, anyInteger).lanes <= 3, "a local id has at most 3 components")
		} else if len(in.Args) > 2 {
			v.value(2, integer)
		}
	case spirv.OpGroupIAdd, spirv.OpGroupUMin, spirv.OpGroupSMin, spirv.OpGroupUMax, spirv.OpGroupSMax,
		spirv.OpGroupIMulKHR, spirv.OpGroupBitwiseAndKHR, spirv.OpGroupBitwiseOrKHR, spirv.OpGroupBitwiseXorKHR,
		spirv.OpGroupNonUniformIAdd, spirv.OpGroupNonUniformIMul, spirv.OpGroupNonUniformSMin, spirv.OpGroupNonUniformUMin,
		spirv.OpGroupNonUniformSMax, spirv.OpGroupNonUniformUMax,
		spirv.OpGroupNonUniformBitwiseAnd, spirv.OpGroupNonUniformBitwiseOr, spirv.OpGroupNonUniformBitwiseXor:
		v.valueIs(2, v.result(anyInteger).Result)
	case spirv.OpGroupFAdd, spirv.OpGroupFMin, spirv.OpGroupFMax, spirv.OpGroupFMulKHR,
		spirv.OpGroupNonUniformFAdd, spirv.OpGroupNonUniformFMul, spirv.OpGroupNonUniformFMin, spirv.OpGroupNonUniformFMax:
		v.valueIs(2, v.result(anyFloat).Result)
	case spirv.OpGroupLogicalAndKHR, spirv.OpGroupLogicalOrKHR, spirv.OpGroupLogicalXorKHR,
		spirv.OpGroupNonUniformLogicalAnd, spirv.OpGroupNonUniformLogicalOr, spirv.OpGroupNonUniformLogicalXor:
		v.valueIs(2, v.result(anyBoolean).Result)
	default:
		return
	}
	v.checkScopes()
	scope, known := v.Integer(v.arg(0))
	v.require(!known || scope == uint64(spirv.ScopeWorkgroup) || scope == uint64(spirv.ScopeSubgroup),
		"OpenCL needs the scope of execution to be Workgroup or Subgroup")
}

func (v *validator) checkImage() {
	switch in := v.in; in.Op {
	case spirv.OpSampledImage:
		v.valueIs(0, spirv.ID(v.result(sampledImage).Args[0]))
		v.value(1, sampler)
	case spirv.OpImage:
		v.resultIs(spirv.ID(v.value(0, sampledImage).Args[0]))
	case spirv.OpImageSampleExplicitLod:
		v.checkTexel(v.typ(spirv.ID(v.value(0, sampledImage).Args[0])), v.result(anyNumber), spirv.AccessQualifierWriteOnly)
	case spirv.OpImageRead:
		v.checkTexel(v.value(0, image), v.result(anyNumber), spirv.AccessQualifierWriteOnly)
	case spirv.OpImageWrite:
		v.checkTexel(v.value(0, image), v.value(2, anyNumber), spirv.AccessQualifierReadOnly)
	case spirv.OpImageQueryFormat, spirv.OpImageQueryOrder, spirv.OpImageQueryLevels, spirv.OpImageQuerySamples:
		v.result(integer)
		v.value(0, image)
	case spirv.OpImageQuerySize, spirv.OpImageQuerySizeLod:
		if n := coordinates(v.value(0, image)); v.result(anyInteger).lanes != n {
			v.fail("the size of this image has %d components", n)
		}
		if in.Op == spirv.OpImageQuerySizeLod {
			v.value(1, integer)
		}
	}
}

// coordinates returns how many numbers address a texel of the image type.
func coordinates(image typ) uint32 {
	if spirv.Dim(image.Args[1]) == spirv.DimBuffer {
		return 1
	}
	return image.Args[1] + 1 + image.Args[3]
}

func (v *validator) checkTexel(image, texel typ, forbidden spirv.AccessQualifier) {
	if spirv.AccessQualifier(image.Args[7]) == forbidden {
		v.fail("%v cannot use a %v image", v.in.Op, forbidden)
	}
	if n := coordinates(image); v.value(1, anyNumber).lanes < n {
		v.fail("%s needs a coordinate of %d components", v.TypeName(image.Result), n)
	}
	v.require(texel.lanes == 4 || texel.lanes == 1, "a texel is a vector of 4 components, or one number")
	for _, f := range v.Fields(v.index)[2:] {
		if f.Kind == grammar.ImageOperands {
			v.require(spirv.ImageOperands(v.in.Args[f.Start])&spirv.ImageOperandsConstOffset == 0, "OpenCL does not allow the image operand ConstOffset")
		} else {
			v.value(f.Start, anyNumber)
		}
	}
}
