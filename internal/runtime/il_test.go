package runtime

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/spirv"
)

// specialisable answers the constant with SpecId 7, or 0 if the one with SpecId 8 is false.
const specialisable = `
	OpCapability Addresses
	OpCapability Kernel
	OpCapability Linkage
	OpMemoryModel Physical64 OpenCL
	OpEntryPoint Kernel %answer "answer"
	OpDecorate %n SpecId 7
	OpDecorate %on SpecId 8
	OpDecorate %scale LinkageAttributes "scale" Import
	%void = OpTypeVoid
	%bool = OpTypeBool
	%int = OpTypeInt 32 0
	%pointer = OpTypePointer CrossWorkgroup %int
	%kernel = OpTypeFunction %void %pointer
	%unary = OpTypeFunction %int %int
	%zero = OpConstant %int 0
	%n = OpSpecConstant %int 5
	%on = OpSpecConstantTrue %bool
	%scale = OpFunction %int None %unary
	%x = OpFunctionParameter %int
	OpFunctionEnd
	%answer = OpFunction %void None %kernel
	%out = OpFunctionParameter %pointer
	%start = OpLabel
	%chosen = OpSelect %int %on %n %zero
	%result = OpCopyObject %int %chosen
	OpStore %out %result
	OpReturn
	OpFunctionEnd`

// assemble returns the binary form of specialisable, with pairs of old and new text replaced.
func assemble(replacements ...string) []byte {
	return must(must(spirv.Assemble([]byte(strings.NewReplacer(replacements...).Replace(specialisable)))).Encode())
}

func TestSpecialisation(t *testing.T) {
	f := newFixture(t)
	data := assemble()
	p := must(f.context.NewProgramFromIL(data))
	clear(data)
	f.equal(must(p.Info(cl.ProgramIL)), assemble())
	f.equal(must(p.BuildInfo(f.device, cl.ProgramBinaryType)), uint32(cl.ProgramBinaryTypeNone))
	f.ok(p.Build("", nil))
	f.fails(errOf(p.NewKernel("answer.1")), cl.InvalidKernelName, "has answer")

	f.fails(p.Specialise(9, []byte{1}), cl.InvalidSpecID, "[7 8]")
	f.fails(p.Specialise(7, []byte{1}), cl.InvalidValue, "4 bytes")
	f.fails(p.Specialise(7, nil), cl.InvalidValue)
	f.fails(f.context.NewProgram("", "").Specialise(7, []byte{1}), cl.InvalidProgram)

	f.ok(p.Specialise(7, asBytes[int32](42)))
	before := p.Binary() // a value counts from the next build
	f.equal(f.answerOf(p), int32(5))
	f.ok(p.Build("", nil))
	f.equal(f.answerOf(p), int32(42))
	after := p.Binary()
	f.ok(p.Specialise(8, []byte{0}))
	f.ok(p.Build("", nil))
	f.equal(f.answerOf(p), int32(0))

	for want, binary := range map[int32][]byte{5: before, 42: after} {
		loaded := must(f.load(binary))
		f.ok(loaded.Build("", nil))
		f.equal(f.answerOf(loaded), want)
	}
}

func TestSPIRVLinksWithSource(t *testing.T) {
	f := newFixture(t)
	data := assemble("OpCopyObject %int", "OpFunctionCall %int %scale")
	helper := f.context.NewProgram("", "int scale(int x) { return 6 * x; }")
	f.ok(helper.Compile("", nil, nil))

	p := must(f.context.NewProgramFromIL(data))
	f.fails(p.Build("", nil), cl.BuildProgramFailure, "scale")
	f.ok(p.Specialise(7, asBytes[int32](7)))
	f.ok(p.Compile("", []Header{{"ignored.h", nil}}, nil))
	loaded := must(f.load(must(f.context.Link([]*Program{p, helper}, "")).Binary()))
	f.ok(loaded.Build("", nil))
	f.equal(f.answerOf(loaded), int32(42))

	f.equal(f.answerOf(must(f.context.Link([]*Program{must(f.load(data)), helper}, ""))), int32(30))
}

func TestSPIRVAsBinary(t *testing.T) {
	f := newFixture(t)
	swapped := assemble()
	for word := range slices.Chunk(swapped, 4) {
		slices.Reverse(word)
	}
	for _, data := range [][]byte{assemble(), swapped} {
		p := must(f.load(data))
		f.ok(p.Build("-cl-kernel-arg-info", nil))
		f.equal(f.answerOf(p), int32(5))
		f.equal(must(must(p.NewKernel("answer")).ArgInfo(0, cl.KernelArgTypeName)), "int*")
		f.equal(bytes.HasPrefix(p.Binary(), []byte(binaryMagic)), true)
	}
}

func TestBadSPIRVIsRefused(t *testing.T) {
	f := newFixture(t)
	create := func(data []byte) error { return errOf(f.context.NewProgramFromIL(data)) }
	good := assemble()
	f.fails(create(nil), cl.InvalidValue)
	f.fails(create([]byte("BC\xc0\xde\x35\x14")), cl.InvalidValue, "LLVM bitcode", "llvm-spirv")
	f.fails(create(good[:len(good)-12]), cl.InvalidValue, "OpStore", "truncated")
	f.fails(errOf(f.load(good[:len(good)-12])), cl.InvalidBinary, "OpStore", "truncated")

	p := must(f.context.NewProgramFromIL(assemble("%on %n %zero", "%n %n %zero")))
	f.fails(p.Build("", nil), cl.BuildProgramFailure, "OpSelect")
	f.equal(strings.Contains(p.Log(), "OpSelect"), true)
	f.fails(must(f.context.NewProgramFromIL(assemble("Capability Kernel", "Capability Shader", "Point Kernel", "Point GLCompute",
		"Physical64 OpenCL", "Logical GLSL450"))).Build("", nil), cl.BuildProgramFailure, "Vulkan")
}

func TestRequiredSubGroups(t *testing.T) {
	f := newFixture(t)
	p := must(f.context.NewProgramFromIL(assemble("OpCapability Linkage", "OpCapability Linkage OpCapability SubgroupDispatch",
		"OpDecorate %n", "OpExecutionMode %answer SubgroupsPerWorkgroup 3 OpDecorate %n")))
	f.ok(p.Build("", nil))
	k, size := must(p.NewKernel("answer")), uint64(f.device.Describe().SubGroupSize)
	f.equal(must(k.SubGroupInfo(nil, cl.KernelCompileNumSubGroups, nil, 0)), uint64(3))
	f.ok(k.SetMem(0, f.buffer(make([]byte, 4))))
	launch := func(local ...uint64) error {
		return errOf(f.queue.Launch(k, Range{Dims: 1, Global: []uint64{12 * size}, Local: local}, When{}))
	}
	f.ok(launch())
	f.ok(launch(3 * size))
	f.fails(launch(4*size), cl.InvalidWorkGroupSize, "3 sub-groups")

	p = must(f.context.NewProgramFromIL(assemble("OpCapability Linkage", "OpCapability Linkage OpCapability SubgroupDispatch",
		"OpDecorate %n", "OpExecutionMode %answer SubgroupSize 2 OpDecorate %n")))
	f.ok(p.Build("", nil))
	k = must(p.NewKernel("answer"))
	f.ok(k.SetMem(0, f.buffer(make([]byte, 4))))
	f.fails(launch(), cl.InvalidWorkGroupSize, "sub-groups of 2")
}
