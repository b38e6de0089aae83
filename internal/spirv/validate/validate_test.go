package validate_test

import (
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/spirv/validate"
	"github.com/trefoil-cl/trefoil/spirv"
)

//go:embed testdata/kernel.spvasm
var kernel string

// A fault is an edit of the kernel, and part of the error that it must give.
type fault struct{ old, new, want string }

func edited(t testing.TB, old, new string) *spirv.Module {
	t.Helper()
	if !strings.Contains(kernel, old) {
		t.Fatalf("the kernel has no %q", old)
	}
	m, err := spirv.Assemble([]byte(strings.Replace(kernel, old, new, 1)))
	if err != nil {
		t.Fatalf("%s: %v", new, err)
	}
	return m
}

const validBody = `
	%a = OpCompositeInsert %uint2 %n %xy 1
	%b = OpVectorShuffle %uint2 %a %xy 3 0xffffffff
	%c = OpBitcast %ulong %b
	%d = OpPtrCastToGeneric %generic %out
	%e = OpExtInst %float4 %std vloadn %c %place 4
	%g = OpExtInst %float4 %std fmax %e %e
	%h = OpGroupIAdd %uint %two Reduce %n
	%i = OpImageQuerySizeLod %uint2 %picture %zero
	OpControlBarrier %two %two %zero`

func TestValid(t *testing.T) {
	if err := validate.Strict(edited(t, ";body", validBody)); err != nil {
		t.Error(err)
	}
}

func TestFaults(t *testing.T) {
	for _, f := range []fault{
		{"OpCapability Groups", "OpCapability Shader", "Vulkan"},
		{"Physical64 OpenCL", "Logical GLSL450", "Vulkan"},
		{"Physical64", "Logical", "needs the addressing model Physical64"},
		{`"OpenCL.std"`, `"OpenCL.std" %glsl = OpExtInstImport "GLSL.std.450"`, "no such instruction set"},

		{"OpMemoryModel Physical64 OpenCL", "", "no OpMemoryModel"},
		{";globals", "OpCapability Int8", "must come before the module's types"},
		{";globals", "%a = OpIAdd %uint %one %one", "must be inside a function"},
		{";body", "%a = OpConstant %uint 1", "cannot be inside a function"},
		{";body", "%a = OpPhi %uint", "OpPhi must come first"},
		{"OpBranch %join", "", "does not end with a branch"},
		{"OpReturn\n", "OpReturn OpReturn\n", "must be inside a block"},
		{"OpFunctionEnd\n;end", "", "truncated"},

		{";body", "%n = OpUndef %uint", "already defined, by instruction 47"},
		{";body", "%a = OpNot %uint %typo", "operand 2 is not defined"},
		{";body", "%a = OpUndef %one", "the result type is not a type"},
		{";globals", "%a = OpTypeStruct %a", "operand 1 must be defined before"},
		{";globals", "OpTypeForwardPointer %a Generic %a = OpTypePointer Generic %a", "back to itself"},
		{";body", "%a = OpNot %uint %sum", "does not dominate"},
		{";body", "%a = OpNot %uint %a", "does not dominate"},
		{";body", "%a = OpNot %uint %x", "belongs to another function"},
		{"%n %entry %sum", "%sum %entry %sum", "does not dominate"},
		{"%sum %then ", "", "no value for the block"},
		{"%phi %join", "%phi %done", "operand 7 does not branch to this block"},
		{"OpBranch %join", "OpBranch %start", "must be a block of this function"},
		{"OpBranch %join", "OpBranch %entry", "first block cannot be the target"},
		{"2 %done", "1 %done", "two cases"},

		{"OpCapability Int64", "", "needs OpCapability Int64"},
		{"OpCapability GenericPointer", "", "StorageClass Generic needs OpCapability GenericPointer"},
		{";decorations", "OpDecorate %sum NoSignedWrap", `needs SPIR-V 1.4 or OpExtension "SPV_KHR_no_integer_wrap_decoration"`},
		{";body", "%a = OpPtrEqual %bool %out %out", "needs SPIR-V 1.4, and the module is SPIR-V 1.2"},

		{";globals", "%a = OpTypeInt 33 0", "8, 16, 32 or 64 bits"},
		{";globals", "%a = OpTypeVector %uint 5", "2, 3, 4, 8 or 16"},
		{";globals", "%a = OpTypeArray %uint %zero", "at least 1"},
		{";globals", "%a = OpTypeStruct %void", "a type that values can have"},
		{";globals", "%a = OpConstantComposite %uint2 %one", "needs 2 constituents"},
		{";globals", "%a = OpSpecConstantOp %uint IAdd %one %long", "operand 4 must have the type uint, not ulong"},
		{";globals", "%a = OpSpecConstantOp %ulong3 Load %gid", "OpLoad cannot be the operation"},
		{";globals", "%a = OpVariable %uint_p CrossWorkgroup %half", "must have the type uint, not float"},
		{";body", "%a = OpVariable %uint_p CrossWorkgroup", "must have the storage class Function"},
		{"Unknown ReadOnly", "Unknown", "access qualifier"},
		{"BuiltIn GlobalInvocationId", "BuiltIn WorkDim", "must be a 32-bit integer, not ulong3"},

		{";body", "%a = OpFAdd %uint %one %one", "the result type must be a floating-point number or a vector"},
		{";body", "%a = OpIAdd %uint %one %uint", "must be a value, and this OpTypeInt is none"},
		{";body", "%a = OpIEqual %bool %xy %xy", "as many components as bool"},
		{";body", "%a = OpBitcast %ulong %one", "the 64 bits of ulong from the 32 of uint"},
		{";body", "%a = OpBitcast %generic %out", "cannot change a pointer's storage class"},
		{";body", "%a = OpCompositeExtract %uint %xy 2", "index 2 is beyond"},
		{";body", "%a = OpCompositeExtract %uint %xy 0 0", "too many indices"},
		{";body", "%a = OpCompositeConstruct %uint2 %xy %one", "needs 2 components, and gets 3"},
		{";body", "%a = OpVectorShuffle %uint2 %xy %xy 0 4", "index 4 is beyond"},
		{";body", "%a = OpLoad %float %out", "must point to float, not to uint"},
		{";body", "OpStore %gid %id", "Input is read-only"},
		{";body", "OpStore %out %one Aligned 3", "power of two"},
		{";body", "%a = OpAccessChain %float_p %list %n", "must be an OpConstant"},
		{";body", "%a = OpAccessChain %float_p %list %one", "lead to float[2], but the result points to float"},
		{";body", "%a = OpFunctionCall %uint %f", "1 parameters, and the call 0"},
		{";body", "%a = OpExtInst %uint %std fmax %one %one", "the result type must be a floating"},
		{";body", "%a = OpExtInst %float4 %std vloadn %long %place 3", "as many components as are loaded"},
		{";body", "%a = OpAtomicIAdd %uint %out %nine %zero %two", "none of OpenCL's scopes"},
		{";body", "OpControlBarrier %one %two %zero", "Workgroup or Subgroup"},
		{";body", "OpImageWrite %picture %xy %rgba", "cannot use a ReadOnly image"},
		{";body", "%a = OpImageRead %float4 %picture %one", "coordinate of 2 components"},
		{"OpReturnValue %x", "OpReturn", "must return a value"},

		{";end", "%g = OpFunction %uint None %f_type %y = OpFunctionParameter %uint OpFunctionEnd", "LinkageAttributes Import"},
		{";modes", `OpEntryPoint Kernel %k "k"`, "another entry point has this name"},
		{";modes", `OpEntryPoint Kernel %f "f"`, "must return void"},
		{"%uint_p = OpTypePointer CrossWorkgroup", "%uint_p = OpTypePointer Generic", "not Generic"},
		{";callee", "%a = OpFunctionCall %uint %f %x", "recursive"},
	} {
		if err := validate.Module(edited(t, f.old, f.new)); err == nil || !strings.Contains(err.Error(), f.want) {
			t.Errorf("%q for %q: got %v, want an error with %q", f.new, f.old, err, f.want)
		}
	}
}

func TestToleratedFaults(t *testing.T) {
	for _, f := range []fault{
		{`"k" %gid`, `"k"`, "interface must list"},
		{";body", "%a = OpVariable %private Function", "variables must come first"},
		{";body", "OpLoopMerge %done %join None %a = OpNot %uint %n", "only a branch may follow"},
		{"%phi %join", "%phi %join %phi %join", "only once"},
		{";body", "%a = OpCopyObject %float_p %out", "must have the type global float *, not global uint *"},
		{";globals", "%a = OpTypeBool", "already declared"},
		{";decorations", "OpDecorate %gid Constant OpDecorate %gid Constant", "decoration is already declared"},
		{";globals", "%a = OpTypeInt 32 1", "signedness"},
		{"%done = OpLabel", "%last = OpLabel OpReturn %done = OpLabel OpBranch %last %dead = OpLabel", "after the blocks that dominate it"},
	} {
		m := edited(t, f.old, f.new)
		if e, ok := errors.AsType[*validate.Error](validate.Strict(m)); !ok || !e.Tolerated || !strings.Contains(e.Rule, f.want) || validate.Module(m) != nil {
			t.Errorf("%q: got %v, want a tolerated fault with %q", f.new, e, f.want)
		}
	}
}

func TestErrorShowsTheInstruction(t *testing.T) {
	const want = "instruction 60: operand 3 must have the type uint, not float\n    %51 = OpIMul %uint %uint_1 %float_0_5"
	if err := validate.Module(edited(t, ";body", "%51 = OpIMul %uint %one %half")); err == nil || err.Error() != want {
		t.Errorf("got %v\nwant %s", err, want)
	}
}

func TestNestingIsBounded(t *testing.T) {
	types := "%t0 = OpTypeStruct"
	for i := range 300 {
		types += fmt.Sprintf(" %%t%d = OpTypeStruct %%t%d", i+1, i)
	}
	if err := validate.Module(edited(t, ";globals", types)); err == nil || !strings.Contains(err.Error(), "nested more than 255") {
		t.Error(err)
	}
}

// In random graphs, a use is refused exactly if a path leads to it around the definition.
func TestDominance(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const n = 7
	for range 300 {
		var edges [n][2]int
		def, use := random.IntN(n), random.IntN(n)
		body := "%c = OpUndef %bool OpBranch %b0"
		for b := range n {
			edges[b] = [2]int{random.IntN(n), random.IntN(n)}
			body += fmt.Sprintf(" %%b%d = OpLabel", b)
			if b == def {
				body += " %v = OpNot %uint %x"
			}
			if b == use {
				body += " %w = OpNot %uint %v"
			}
			body += fmt.Sprintf(" OpBranchConditional %%c %%b%d %%b%d", edges[b][0], edges[b][1])
		}
		var reached [n]bool
		var visit func(b int)
		visit = func(b int) {
			if b != def && !reached[b] {
				reached[b] = true
				visit(edges[b][0])
				visit(edges[b][1])
			}
		}
		visit(0)
		if err := validate.Module(edited(t, ";callee", body+" %last = OpLabel")); (err != nil) != reached[use] {
			t.Fatalf("%s: got %v", body, err)
		}
	}
}

// A validator that panics would take the host program with it.
func FuzzStrict(f *testing.F) {
	data, err := edited(f, ";body", validBody).Encode()
	if err != nil {
		f.Fatal(err)
	}
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, err := spirv.Decode(data); err == nil {
			if e, ok := errors.AsType[*validate.Error](validate.Strict(m)); ok && e.Index >= 0 && e.Text == "" {
				t.Errorf("the error shows no instruction: %v", e)
			}
		}
	})
}

func BenchmarkModule(b *testing.B) {
	m := edited(b, ";body", validBody)
	b.ReportAllocs()
	for b.Loop() {
		if err := validate.Module(m); err != nil {
			b.Fatal(err)
		}
	}
}
