package spirvir

// This file lists what devices say that they take. A module that declares more is refused only at
// an instruction that Import lacks, since producers declare much that they never use.

import "github.com/trefoil-cl/trefoil/spirv"

// InstructionSets lists the extended instruction sets that Import takes.
var InstructionSets = []string{"OpenCL.std", "DebugInfo", "OpenCL.DebugInfo.100", "NonSemantic.Shader.DebugInfo.100"}

// Extensions lists the extensions that Import takes.
var Extensions = []string{
	"SPV_KHR_bit_instructions", "SPV_KHR_expect_assume", "SPV_KHR_integer_dot_product", "SPV_KHR_linkonce_odr",
	"SPV_KHR_no_integer_wrap_decoration", "SPV_KHR_non_semantic_info", "SPV_KHR_subgroup_rotate", "SPV_KHR_untyped_pointers",
}

// Capabilities lists the capabilities that Import takes.
var Capabilities = []spirv.Capability{
	spirv.CapabilityAddresses, spirv.CapabilityLinkage, spirv.CapabilityKernel, spirv.CapabilityGenericPointer,
	spirv.CapabilityUntypedPointersKHR, spirv.CapabilityUniformDecoration, spirv.CapabilityExpectAssumeKHR,

	spirv.CapabilityInt8, spirv.CapabilityInt16, spirv.CapabilityInt64, spirv.CapabilityInt64Atomics,
	spirv.CapabilityFloat16Buffer, spirv.CapabilityFloat16, spirv.CapabilityFloat64, spirv.CapabilityVector16,
	spirv.CapabilityBitInstructions,
	spirv.CapabilityDotProduct, spirv.CapabilityDotProductInput4x8Bit, spirv.CapabilityDotProductInput4x8BitPacked,

	spirv.CapabilityImageBasic, spirv.CapabilityImageReadWrite, spirv.CapabilityLiteralSampler,
	spirv.CapabilitySampled1D, spirv.CapabilityImage1D, spirv.CapabilitySampledBuffer, spirv.CapabilityImageBuffer,

	spirv.CapabilityGroups, spirv.CapabilitySubgroupDispatch, spirv.CapabilityGroupNonUniformShuffle,
	spirv.CapabilityGroupNonUniformShuffleRelative, spirv.CapabilityGroupNonUniformRotateKHR,
}
