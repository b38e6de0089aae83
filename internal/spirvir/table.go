package spirvir

// This file says which SPIR-V instruction, variable or enumerant stands for which part of OpenCL C.
// It holds nothing that belongs to one direction of translation.

import (
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/spirv"
)

// operandClass is the class of number that an instruction works on. SPIR-V's integers have no sign, so
// an overloaded built-in is several instructions.
type operandClass uint8

const (
	anyNumbers operandClass = iota
	signedNumbers
	unsignedNumbers
	floatNumbers
)

// builtinOfExtended returns the built-in for an instruction of OpenCL.std. The names of vector loads and
// stores, which depend on operands, are left as they are.
func builtinOfExtended(instruction string) (name string, class operandClass) {
	switch instruction {
	case "fclamp":
		return "clamp", floatNumbers
	case "fmax_common":
		return "max", floatNumbers
	case "fmin_common":
		return "min", floatNumbers
	}
	if name, ok := strings.CutPrefix(instruction, "s_"); ok {
		return name, signedNumbers
	}
	if name, ok := strings.CutPrefix(instruction, "u_"); ok {
		return name, unsignedNumbers
	}
	return instruction, anyNumbers
}

// opBuiltin is a core instruction that does the work of a built-in.
type opBuiltin struct {
	op    spirv.Op
	name  string
	class operandClass
}

func findOp(table []opBuiltin, op spirv.Op) (opBuiltin, bool) {
	for _, row := range table {
		if row.op == op {
			return row, true
		}
	}
	return opBuiltin{}, false
}

// plainOps take the built-in's arguments in order. Where it gives a truth value as an integer, they give a bool.
var plainOps = []opBuiltin{
	{spirv.OpIsNan, "isnan", floatNumbers},
	{spirv.OpIsInf, "isinf", floatNumbers},
	{spirv.OpIsFinite, "isfinite", floatNumbers},
	{spirv.OpIsNormal, "isnormal", floatNumbers},
	{spirv.OpSignBitSet, "signbit", floatNumbers},
	{spirv.OpFRem, "fmod", floatNumbers},
	{spirv.OpFmaKHR, "fma", floatNumbers},
	{spirv.OpBitReverse, "bit_reverse", anyNumbers},
	{spirv.OpBitFieldInsert, "bitfield_insert", anyNumbers},
	{spirv.OpBitFieldSExtract, "bitfield_extract_signed", anyNumbers},
	{spirv.OpBitFieldUExtract, "bitfield_extract_unsigned", anyNumbers},
}

// atomicOps name their built-in without "atomic_" and "_explicit".
var atomicOps = []opBuiltin{
	{spirv.OpAtomicLoad, "load", anyNumbers},
	{spirv.OpAtomicStore, "store", anyNumbers},
	{spirv.OpAtomicExchange, "exchange", anyNumbers},
	{spirv.OpAtomicCompareExchange, "compare_exchange_strong", anyNumbers},
	{spirv.OpAtomicCompareExchangeWeak, "compare_exchange_weak", anyNumbers},
	{spirv.OpAtomicIAdd, "fetch_add", anyNumbers},
	{spirv.OpAtomicISub, "fetch_sub", anyNumbers},
	{spirv.OpAtomicIIncrement, "fetch_add", anyNumbers},
	{spirv.OpAtomicIDecrement, "fetch_sub", anyNumbers},
	{spirv.OpAtomicSMin, "fetch_min", signedNumbers},
	{spirv.OpAtomicUMin, "fetch_min", unsignedNumbers},
	{spirv.OpAtomicSMax, "fetch_max", signedNumbers},
	{spirv.OpAtomicUMax, "fetch_max", unsignedNumbers},
	{spirv.OpAtomicAnd, "fetch_and", anyNumbers},
	{spirv.OpAtomicOr, "fetch_or", anyNumbers},
	{spirv.OpAtomicXor, "fetch_xor", anyNumbers},
	{spirv.OpAtomicFlagTestAndSet, "flag_test_and_set", anyNumbers},
	{spirv.OpAtomicFlagClear, "flag_clear", anyNumbers},
}

// collectiveOps name their built-in without "work_group_" or "sub_group_" and one of groupOperations.
var collectiveOps = []opBuiltin{
	{spirv.OpGroupIAdd, "add", anyNumbers},
	{spirv.OpGroupFAdd, "add", floatNumbers},
	{spirv.OpGroupSMin, "min", signedNumbers},
	{spirv.OpGroupUMin, "min", unsignedNumbers},
	{spirv.OpGroupFMin, "min", floatNumbers},
	{spirv.OpGroupSMax, "max", signedNumbers},
	{spirv.OpGroupUMax, "max", unsignedNumbers},
	{spirv.OpGroupFMax, "max", floatNumbers},
}

var groupOperations = [...]string{
	spirv.GroupOperationReduce:        "reduce_",
	spirv.GroupOperationInclusiveScan: "scan_inclusive_",
	spirv.GroupOperationExclusiveScan: "scan_exclusive_",
}

// groupOps take a scope and then the built-in's arguments. They name it without "work_group_" or "sub_group_".
var groupOps = []opBuiltin{
	{spirv.OpGroupAll, "all", anyNumbers},
	{spirv.OpGroupAny, "any", anyNumbers},
	{spirv.OpGroupBroadcast, "broadcast", anyNumbers},
	{spirv.OpGroupNonUniformBroadcast, "shuffle", anyNumbers},
	{spirv.OpGroupNonUniformShuffle, "shuffle", anyNumbers},
	{spirv.OpGroupNonUniformShuffleXor, "shuffle_xor", anyNumbers},
	{spirv.OpGroupNonUniformShuffleUp, "shuffle_up", anyNumbers},
	{spirv.OpGroupNonUniformShuffleDown, "shuffle_down", anyNumbers},
	{spirv.OpGroupNonUniformRotateKHR, "rotate", anyNumbers},
}

// workItemVariables are the built-in variables. One of three lanes has a lane for each dimension.
var workItemVariables = [...]struct {
	variable spirv.BuiltIn
	name     string
	lanes    int
}{
	{spirv.BuiltInGlobalInvocationId, "get_global_id", 3},
	{spirv.BuiltInLocalInvocationId, "get_local_id", 3},
	{spirv.BuiltInWorkgroupId, "get_group_id", 3},
	{spirv.BuiltInGlobalSize, "get_global_size", 3},
	{spirv.BuiltInGlobalOffset, "get_global_offset", 3},
	{spirv.BuiltInNumWorkgroups, "get_num_groups", 3},
	{spirv.BuiltInWorkgroupSize, "get_local_size", 3},
	{spirv.BuiltInEnqueuedWorkgroupSize, "get_enqueued_local_size", 3},
	{spirv.BuiltInWorkDim, "get_work_dim", 1},
	{spirv.BuiltInGlobalLinearId, "get_global_linear_id", 1},
	{spirv.BuiltInLocalInvocationIndex, "get_local_linear_id", 1},
	{spirv.BuiltInSubgroupSize, "get_sub_group_size", 1},
	{spirv.BuiltInSubgroupMaxSize, "get_max_sub_group_size", 1},
	{spirv.BuiltInNumSubgroups, "get_num_sub_groups", 1},
	{spirv.BuiltInNumEnqueuedSubgroups, "get_enqueued_num_sub_groups", 1},
	{spirv.BuiltInSubgroupId, "get_sub_group_id", 1},
	{spirv.BuiltInSubgroupLocalInvocationId, "get_sub_group_local_id", 1},
}

// storageClasses is indexed by address space.
var storageClasses = [...]spirv.StorageClass{
	ir.SpacePrivate:  spirv.StorageClassFunction,
	ir.SpaceGlobal:   spirv.StorageClassCrossWorkgroup,
	ir.SpaceConstant: spirv.StorageClassUniformConstant,
	ir.SpaceLocal:    spirv.StorageClassWorkgroup,
	ir.SpaceGeneric:  spirv.StorageClassGeneric,
}

var roundings = [...]clstd.Rounding{
	spirv.FPRoundingModeRTE: clstd.RoundEven,
	spirv.FPRoundingModeRTZ: clstd.RoundZero,
	spirv.FPRoundingModeRTP: clstd.RoundUp,
	spirv.FPRoundingModeRTN: clstd.RoundDown,
}

// memoryScopes gives the values of memory_scope.
var memoryScopes = [...]uint64{
	spirv.ScopeCrossDevice: clstd.ScopeAllDevices,
	spirv.ScopeDevice:      clstd.ScopeDevice,
	spirv.ScopeWorkgroup:   clstd.ScopeWorkGroup,
	spirv.ScopeSubgroup:    clstd.ScopeSubGroup,
	spirv.ScopeInvocation:  clstd.ScopeWorkItem,
}

// memoryOrders gives the values of memory_order, strongest first. Without any of the bits it is relaxed.
var memoryOrders = [...]struct {
	semantics spirv.MemorySemantics
	order     uint64
}{
	{spirv.MemorySemanticsSequentiallyConsistent, clstd.OrderSeqCst},
	{spirv.MemorySemanticsAcquireRelease, clstd.OrderAcqRel},
	{spirv.MemorySemanticsAcquire, clstd.OrderAcquire},
	{spirv.MemorySemanticsRelease, clstd.OrderRelease},
}

var fencedMemories = [...]struct {
	semantics spirv.MemorySemantics
	flag      ir.Fenced
}{
	{spirv.MemorySemanticsWorkgroupMemory, ir.FenceLocal},
	{spirv.MemorySemanticsCrossWorkgroupMemory, ir.FenceGlobal},
	{spirv.MemorySemanticsImageMemory, ir.FenceImage},
}

var imageKinds = [...]struct {
	kind           clstd.Kind
	dim            spirv.Dim
	depth, arrayed bool
}{
	{clstd.Image1D, spirv.Dim1D, false, false},
	{clstd.Image1DBuffer, spirv.DimBuffer, false, false},
	{clstd.Image1DArray, spirv.Dim1D, false, true},
	{clstd.Image2D, spirv.Dim2D, false, false},
	{clstd.Image2DArray, spirv.Dim2D, false, true},
	{clstd.Image2DDepth, spirv.Dim2D, true, false},
	{clstd.Image2DArrayDepth, spirv.Dim2D, true, true},
	{clstd.Image3D, spirv.Dim3D, false, false},
}

var imageAccesses = [...]ir.Access{
	spirv.AccessQualifierReadOnly:  ir.AccessRead,
	spirv.AccessQualifierWriteOnly: ir.AccessWrite,
	spirv.AccessQualifierReadWrite: ir.AccessReadWrite,
}

// SPIR-V counts channel orders and data types from 0, and OpenCL C from these.
const (
	firstChannelOrder    = 0x10B0
	firstChannelDataType = 0x10D0
)

var samplerAddressings = [...]abi.Sampler{
	spirv.SamplerAddressingModeNone:           abi.AddressNone,
	spirv.SamplerAddressingModeClampToEdge:    abi.AddressClampToEdge,
	spirv.SamplerAddressingModeClamp:          abi.AddressClamp,
	spirv.SamplerAddressingModeRepeat:         abi.AddressRepeat,
	spirv.SamplerAddressingModeRepeatMirrored: abi.AddressMirroredRepeat,
}

var samplerFilters = [...]abi.Sampler{
	spirv.SamplerFilterModeNearest: abi.FilterNearest,
	spirv.SamplerFilterModeLinear:  abi.FilterLinear,
}
