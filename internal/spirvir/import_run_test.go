package spirvir_test

// This file runs small modules, and compares what they give with values worked out from the specification.

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

// snippet is the parts of a module whose kernel k has the parameter %out, a pointer to ints.
//
// In them, %3 and %-3 are int constants, %3L is a long and %3.5 a float. The line "give %x" stores an
// int or a bool in the next element of out, counting from the work-item's id times the number of gives.
type snippet struct {
	name                           string
	head, decorations, types, body string
	functions, params              string
	physical32                     bool

	items int
	want  []int32
}

var (
	shortConstant = regexp.MustCompile(`%(-?\d+(?:\.\d+)?)(L?)\b`)
	give          = regexp.MustCompile(`give(bool|float)? (%[^\s;]+)`)
)

func (s snippet) text() string {
	count, given := len(give.FindAllString(s.body, -1)), 0
	body := give.ReplaceAllStringFunc(s.body, func(line string) string {
		m := give.FindStringSubmatch(line)
		convert := map[string]string{"": "OpCopyObject %int " + m[2], "bool": "OpSelect %int " + m[2] + " %1 %0", "float": "OpBitcast %int " + m[2]}
		given++
		return fmt.Sprintf("%%given%d = %s\n%%place%[1]d = OpPtrAccessChain %%pint %%row %%%[3]d\nOpStore %%place%[1]d %%given%[1]d", given, convert[m[1]], given-1)
	})
	model, size := "Physical64", "%long"
	if s.physical32 {
		model, size = "Physical32", "%int"
	}
	var paramTypes []string
	for line := range strings.Lines(s.params) {
		paramTypes = append(paramTypes, line[strings.LastIndex(line, "%"):])
	}
	text := `
OpCapability Addresses;OpCapability Kernel;OpCapability Linkage;OpCapability Int64;OpCapability Int16;OpCapability Int8
OpCapability Float16;OpCapability Float64;OpCapability Vector16;OpCapability GenericPointer;OpCapability Groups
` + s.head + `
%std = OpExtInstImport "OpenCL.std"
OpMemoryModel ` + model + ` OpenCL
OpEntryPoint Kernel %k "k" %ids
` + s.decorations + `
OpDecorate %ids BuiltIn GlobalInvocationId
%void = OpTypeVoid;%bool = OpTypeBool;%char = OpTypeInt 8 0;%short = OpTypeInt 16 0;%int = OpTypeInt 32 0;%long = OpTypeInt 64 0
%half = OpTypeFloat 16;%float = OpTypeFloat 32;%double = OpTypeFloat 64
%int2 = OpTypeVector %int 2;%int4 = OpTypeVector %int 4;%float4 = OpTypeVector %float 4;%bool4 = OpTypeVector %bool 4
%size3 = OpTypeVector ` + size + ` 3;%pids = OpTypePointer Input %size3;%ids = OpVariable %pids Input
%pint = OpTypePointer CrossWorkgroup %int;%own = OpTypePointer Function %int
CONSTANTS
` + s.types + `
%kernel = OpTypeFunction %void %pint ` + strings.Join(paramTypes, " ") + `
` + s.functions + `
%k = OpFunction %void None %kernel;%out = OpFunctionParameter %pint
` + s.params + `
%entry = OpLabel;%id3 = OpLoad %size3 %ids;%size = OpCompositeExtract ` + size + ` %id3 0
%i = ` + map[bool]string{false: "OpUConvert", true: "OpCopyObject"}[s.physical32] + ` %int %size
%first = OpIMul %int %i %` + fmt.Sprint(count) + `;%row = OpPtrAccessChain %pint %out %first
` + body + `
OpReturn;OpFunctionEnd`
	constants := ""
	text = shortConstant.ReplaceAllStringFunc(text, func(word string) string {
		m, t := shortConstant.FindStringSubmatch(word), "%int"
		name, value := "%c"+strings.NewReplacer("-", "m", ".", "_").Replace(word[1:]), m[1]
		var n int64
		switch _, _ = fmt.Sscan(value, &n); {
		case strings.Contains(value, "."):
			t = "%float"
		case m[2] == "L":
			t, value = "%long", fmt.Sprint(uint64(n))
		default:
			value = fmt.Sprint(uint32(n))
		}
		if !strings.Contains(constants, name+" =") {
			constants += fmt.Sprintf("%s = OpConstant %s %s\n", name, t, value)
		}
		return name
	})
	return strings.NewReplacer("CONSTANTS", constants, ";", "\n").Replace(text)
}

func floatBits(x float32) int32 { return int32(math.Float32bits(x)) }

var snippets = []snippet{
	{name: "remainders", body: `
		%a = OpSRem %int %-7 %3; give %a; %b = OpSMod %int %-7 %3; give %b; %c = OpSMod %int %7 %-3; give %c
		%d = OpSMod %int %6 %-3; give %d; %e = OpUMod %int %-1 %10; give %e
		%f = OpFRem %float %-7.0 %3.0; givefloat %f; %g = OpFMod %float %-7.0 %3.0; givefloat %g
		%h = OpFMod %float %-6.0 %3.0; givefloat %h`,
		want: []int32{-1, 2, -2, 0, 5, floatBits(-1), floatBits(2), 0}},
	{name: "bits", body: `
		%a = OpShiftLeftLogical %int %1 %4L; give %a; %b = OpShiftRightArithmetic %int %-8 %1; give %b
		%c = OpBitCount %int %-1L; give %c; %d = OpNot %int %5; give %d; %e = OpSNegate %int %5; give %e`,
		want: []int32{16, -4, 64, -6, -5}},
	{name: "conversions spelt as shifts", items: 2, types: `%bool8 = OpTypeVector %bool 8; %no = OpConstantNull %bool8`, body: `
		%x = OpIAdd %long %size %2147483647L; %up = OpShiftLeftLogical %long %x %32L
		%a = OpShiftRightArithmetic %long %up %30L; %ah = OpShiftRightLogical %long %a %32L; %aa = OpUConvert %int %ah; give %aa
		%less = OpISub %long %up %4294967296L; %thrice = OpIMul %long %3L %less
		%b = OpShiftRightArithmetic %long %thrice %32L; %bb = OpUConvert %int %b; give %bb
		%odd = OpIAdd %long %up %2147483648L; %c = OpShiftRightArithmetic %long %odd %31L; %cc = OpUConvert %int %c; give %cc
		%d = OpBitwiseAnd %long %x %4294967292L; %dd = OpSLessThan %bool %d %2147483647L; givebool %dd
		%one = OpIEqual %bool %i %1; %v = OpCompositeInsert %bool8 %one %no 5; %e = OpBitcast %char %v; %ee = OpUConvert %int %e; give %ee`,
		want: []int32{1, math.MaxInt32 - 5, -1, 1, 0, -2, math.MaxInt32 - 2, 1, 0, 32}},
	{name: "sums spelt as ors", items: 2, body: `
		%x = OpShiftLeftLogical %int %i %2; %a = OpBitwiseOr %int %x %3; give %a; %b = OpBitwiseOr %int %x %4; give %b
		%y = OpIAdd %int %x %2; %c = OpBitwiseOr %int %y %3; give %c`,
		want: []int32{3, 4, 3, 7, 4, 7}},
	{name: "carries", types: `%pair = OpTypeStruct %int %int`, body: `
		%a = OpIAddCarry %pair %-1 %3; %a0 = OpCompositeExtract %int %a 0; give %a0; %a1 = OpCompositeExtract %int %a 1; give %a1
		%b = OpISubBorrow %pair %1 %3; %b1 = OpCompositeExtract %int %b 1; give %b1
		%c = OpUMulExtended %pair %-1 %3; %cc = OpCompositeExtract %int %c 1; give %cc
		%d = OpSMulExtended %pair %-1 %3; %d1 = OpCompositeExtract %int %d 1; give %d1`,
		want: []int32{2, 1, 1, 2, -1}},
	{name: "conversions", decorations: `
		OpDecorate %a FPRoundingMode RTP; OpDecorate %b SaturatedConversion; OpDecorate %d FPRoundingMode RTZ
		OpDecorate %group FPRoundingMode RTN; %group = OpDecorationGroup; OpGroupDecorate %group %e`, body: `
		%a = OpConvertFToS %int %1.25; give %a
		%b = OpSConvert %char %-300; %bb = OpSConvert %int %b; give %bb
		%c = OpSatConvertSToU %char %-3; %cc = OpUConvert %int %c; give %cc
		%d = OpConvertUToF %float %-1; givefloat %d; %e = OpConvertFToS %int %-1.25; give %e
		%f = OpSatConvertUToS %int %-1; give %f`,
		want: []int32{2, -128, 0, floatBits(4294967040), -2, math.MaxInt32}},
	{name: "vectors", items: 2, body: `
		%v = OpCompositeConstruct %int2 %i %20; %w = OpCompositeConstruct %int4 %30 %v %40
		%s = OpVectorShuffle %int2 %v %w 5 1; %a = OpVectorExtractDynamic %int %s %i; give %a
		%x = OpVectorInsertDynamic %int4 %w %7 %i; %b = OpCompositeExtract %int %x 0; give %b
		%same = OpIEqual %bool4 %x %w; %any = OpAny %bool %same; givebool %any; %all = OpAll %bool %same; givebool %all
		%turned = OpVectorShuffle %bool4 %same %same 1 0 2 3; %y = OpSelect %int4 %turned %w %x
		%d = OpCompositeExtract %int %y 1; give %d`,
		want: []int32{40, 7, 1, 0, 0, 20, 30, 1, 0, 1}},
	{name: "aggregate phis swap", items: 3, types: `
		%pair = OpTypeStruct %char %int; %null = OpConstantNull %pair`, body: `
		%x = OpCompositeInsert %pair %5 %null 1; OpBranch %loop
		%loop = OpLabel; %a = OpPhi %pair %x %entry %b %loop; %b = OpPhi %pair %null %entry %a %loop
		%n = OpPhi %int %0 %entry %next %loop; %next = OpIAdd %int %n %1; %more = OpSLessThan %bool %n %i
		OpBranchConditional %more %loop %done
		%done = OpLabel; %a1 = OpCompositeExtract %int %a 1; give %a1
		%odd = OpIEqual %bool %i %1; %s = OpSelect %pair %odd %b %null; %s1 = OpCompositeExtract %int %s 1; give %s1`,
		want: []int32{5, 0, 0, 5, 5, 0}},
	{name: "switch, with blocks out of order", items: 5, body: `
		OpSwitch %size %done 3 %odd 1 %odd 2 %done 4294967296 %two
		%done = OpLabel; %r = OpPhi %int %10 %entry %sum %odd %30 %two %40 %dead; give %r; OpBranch %end
		%odd = OpLabel; %sum = OpIAdd %int %i %20; OpBranch %done
		%two = OpLabel; OpBranch %done; %dead = OpLabel; OpBranch %done; %end = OpLabel`,
		want: []int32{10, 21, 10, 23, 10}},
	{name: "switch, with many cases to few labels", items: 5, body: `
		OpSwitch %i %done 0 %odd 2 %two 3 %odd 4 %done 5 %two 6 %odd 7 %done 8 %two 9 %odd 10 %done 11 %two 12 %odd 13 %done 14 %two 15 %odd 16 %done 17 %two 18 %odd 19 %done
			20 %two 21 %odd 22 %done 23 %two 24 %odd 25 %done 26 %two 27 %odd 28 %done 29 %two 30 %odd 31 %done 32 %two 33 %odd 34 %done 35 %two
		%odd = OpLabel; %sum = OpIAdd %int %i %20; OpBranch %done; %two = OpLabel; OpBranch %done
		%done = OpLabel; %r = OpPhi %int %10 %entry %sum %odd %30 %two; give %r`,
		want: []int32{20, 10, 30, 23, 10}},
	{name: "layout", decorations: `OpDecorate %packed CPacked`, types: `
		%int3 = OpTypeVector %int 3; %plain = OpTypeStruct %char %int3 %short; %packed = OpTypeStruct %char %int3 %short
		%pplain = OpTypePointer CrossWorkgroup %plain; %ppacked = OpTypePointer CrossWorkgroup %packed
		%pshort = OpTypePointer CrossWorkgroup %short; %nil1 = OpConstantNull %pplain; %nil2 = OpConstantNull %ppacked`, body: `
		%p = OpPtrAccessChain %pshort %nil1 %1 %2; %a = OpConvertPtrToU %int %p; give %a
		%q = OpPtrAccessChain %pshort %nil2 %1 %2; %b = OpConvertPtrToU %int %q; give %b
		%back = OpPtrAccessChain %pint %out %-3; %d = OpPtrDiff %int %back %out; give %d`,
		want: []int32{48 + 32, 19 + 17, -3}},
	{name: "calls copy their aggregates", decorations: `OpDecorate %p FuncParamAttr ByVal`, types: `
		%pair = OpTypeStruct %int %int; %ppair = OpTypePointer Function %pair; %start = OpConstantComposite %pair %1 %2
		%change = OpTypeFunction %pair %ppair %pair`, functions: `
		%f = OpFunction %pair None %change; %p = OpFunctionParameter %ppair; %q = OpFunctionParameter %pair; %in = OpLabel
		%m = OpAccessChain %own %p %0; %q1 = OpCompositeExtract %int %q 1; OpStore %m %q1
		%new = OpLoad %pair %p; OpReturnValue %new; OpFunctionEnd`, body: `
		%v = OpVariable %ppair Function %start; %r = OpFunctionCall %pair %f %v %start
		%a = OpCompositeExtract %int %r 0; give %a; %v0 = OpAccessChain %own %v %0; %b = OpLoad %int %v0; give %b`,
		want: []int32{2, 1}},
	{name: "addresses in constants", types: `
		%array = OpTypeArray %int %3; %parray = OpTypePointer UniformConstant %array; %fixed = OpTypePointer UniformConstant %int
		%bytes = OpTypePointer UniformConstant %char; %pfixed = OpTypePointer UniformConstant %fixed
		%values = OpConstantComposite %array %10 %20 %30; %table = OpVariable %parray UniformConstant %values
		%second = OpSpecConstantOp %fixed InBoundsPtrAccessChain %table %0 %1; %holder = OpVariable %pfixed UniformConstant %second
		%uncast = OpSpecConstantOp %bytes PtrAccessChain %table %8L; %third = OpSpecConstantOp %fixed Bitcast %uncast`, body: `
		%p = OpLoad %fixed %holder; %a = OpLoad %int %p; give %a; %b = OpLoad %int %third; give %b`,
		want: []int32{20, 30}},
	{name: "untyped pointers", head: `OpCapability UntypedPointersKHR; OpExtension "SPV_KHR_untyped_pointers"`, items: 2, types: `
		%any = OpTypeUntypedPointerKHR Function; %array = OpTypeArray %int %2; %values = OpConstantComposite %array %10 %20`, body: `
		%v = OpUntypedVariableKHR %any Function %array %values
		%p = OpUntypedAccessChainKHR %any %array %v %i; %a = OpLoad %int %p; give %a
		%q = OpUntypedPtrAccessChainKHR %any %short %v %2; %m = OpExtInst %float %std frexp %8.0 %q; %b = OpLoad %int %q; give %b`,
		want: []int32{10, 4, 20, 4}},
	{name: "generic pointers", types: `%generic = OpTypePointer Generic %int; %nil = OpConstantNull %own`, body: `
		%g = OpPtrCastToGeneric %generic %out; %p = OpGenericCastToPtrExplicit %own %g Function
		%a = OpPtrEqual %bool %p %nil; givebool %a; %b = OpGenericPtrMemSemantics %int %g; give %b`,
		want: []int32{1, 0x200}},
	{name: "built-in variable by address", items: 2, types: `%plane = OpTypePointer Input %long`, body: `
		%p = OpAccessChain %plane %ids %0; %x = OpLoad %long %p; %a = OpUConvert %int %x; give %a`,
		want: []int32{0, 1}},
	{name: "atomics", types: `%shared = OpTypePointer Workgroup %int; %v = OpVariable %shared Workgroup`, body: `
		OpAtomicStore %v %2 %0 %5; %a = OpAtomicIIncrement %int %v %2 %16; give %a
		%b = OpAtomicCompareExchange %int %v %2 %0 %0 %9 %5; give %b; %c = OpAtomicCompareExchange %int %v %2 %0 %0 %9 %6; give %c
		%d = OpAtomicUMin %int %v %2 %0 %-1; give %d; %e = OpAtomicSMin %int %v %2 %0 %-1; give %e
		%f = OpAtomicLoad %int %v %2 %0; give %f; OpAtomicFlagClear %v %2 %0
		%g = OpAtomicFlagTestAndSet %bool %v %2 %0; givebool %g; %h = OpAtomicFlagTestAndSet %bool %v %2 %0; givebool %h`,
		want: []int32{5, 6, 6, 9, 9, -1, 0, 1}},
	{name: "groups", head: `OpCapability GroupNonUniformShuffle`, items: 2, body: `
		%x = OpISub %int %i %1; %a = OpGroupSMin %int %2 Reduce %x; give %a; %b = OpGroupUMin %int %3 Reduce %x; give %b
		%c = OpGroupIAdd %int %2 ExclusiveScan %7; give %c; %d = OpGroupBroadcast %int %2 %i %1L; give %d
		%one = OpIEqual %bool %i %1; %e = OpGroupAny %bool %2 %one; givebool %e; %f = OpGroupAll %bool %3 %one; givebool %f
		%g = OpGroupNonUniformShuffleXor %int %3 %i %1; give %g`,
		want: []int32{-1, 0, 0, 1, 1, 0, 1, -1, 0, 7, 1, 1, 0, 0}},
	{name: "non-uniform broadcast", head: `OpCapability GroupNonUniformBallot`, items: 2, body: `
		%x = OpIAdd %int %i %5; %a = OpGroupNonUniformBroadcast %int %3 %x %1; give %a`,
		want: []int32{6, 6}},
	{name: "a dimension that no launch has", items: 2, body: `
		%n = OpIMul %int %i %3; %x = OpVectorExtractDynamic %long %id3 %n; %a = OpUConvert %int %x; give %a`,
		want: []int32{0, 0}},
	{name: "asynchronous copy", items: 2, types: `
		%array = OpTypeArray %int %2; %parray = OpTypePointer Workgroup %array; %shared = OpTypePointer Workgroup %int
		%v = OpVariable %parray Workgroup; %event = OpTypeEvent; %pevent = OpTypePointer Function %event; %none = OpConstantNull %event`, body: `
		%list = OpVariable %pevent Function; %x = OpIAdd %int %i %5; give %x; OpControlBarrier %2 %2 %784
		%to = OpAccessChain %shared %v %0; %e = OpGroupAsyncCopy %event %2 %to %out %2L %2L %none
		OpStore %list %e; OpGroupWaitEvents %2 %1 %list
		%other = OpISub %int %1 %i; %p = OpAccessChain %shared %v %other; %a = OpLoad %int %p; give %a`,
		want: []int32{5, 6, 6, 5}},
	{name: "OpenCL.std", types: `%phalf = OpTypePointer Function %half`, body: `
		%h = OpVariable %phalf Function
		%a = OpExtInst %int %std s_max %-1 %1; give %a; %b = OpExtInst %int %std u_max %-1 %1; give %b
		%c = OpExtInst %long %std s_upsample %-1 %2; %cc = OpSLessThan %bool %c %0L; givebool %cc
		%d = OpExtInst %float %std fclamp %5.0 %1.0 %2.0; givefloat %d
		%e = OpExtInst %void %std vstore_half_r %2049.0 %0L %h RTP; %f = OpExtInst %float %std vload_half %0L %h; givefloat %f
		%v = OpExtInst %int2 %std vloadn %0L %out 2; %g = OpCompositeExtract %int %v 1; give %g`,
		want: []int32{1, -1, 1, floatBits(2), floatBits(2050), -1}},
	{name: "integer dot products", head: `OpCapability DotProduct; OpCapability DotProductInput4x8BitPacked`, body: `
		%a = OpSDot %int %511 %514 PackedVectorFormat4x8Bit; give %a; %b = OpUDot %int %511 %514 PackedVectorFormat4x8Bit; give %b
		%c = OpUDotAccSat %int %511 %514 %-5 PackedVectorFormat4x8Bit; give %c`,
		want: []int32{0, 512, -1}},
	{name: "mangled imports", decorations: `
		OpDecorate %max LinkageAttributes "_Z3maxDv2_jS_" Import; OpDecorate %min LinkageAttributes "_Z10atomic_minPU3AS1Vii" Import`, types: `
		%tmax = OpTypeFunction %int2 %int2 %int2; %tmin = OpTypeFunction %int %pint %int
		%x = OpConstantComposite %int2 %-1 %0; %y = OpConstantComposite %int2 %1 %1`, functions: `
		%max = OpFunction %int2 None %tmax; %p1 = OpFunctionParameter %int2; %p2 = OpFunctionParameter %int2; OpFunctionEnd
		%min = OpFunction %int None %tmin; %p3 = OpFunctionParameter %pint; %p4 = OpFunctionParameter %int; OpFunctionEnd`, body: `
		give %3; %old = OpFunctionCall %int %min %out %-2
		%v = OpFunctionCall %int2 %max %x %y; %a = OpCompositeExtract %int %v 0; give %a`,
		want: []int32{-2, -1}},
	{name: "Physical32", physical32: true, items: 2, types: `
		%node = OpTypeStruct %pint %int; %pnode = OpTypePointer Function %node; %ppint = OpTypePointer Function %pint
		%bytes = OpTypePointer Function %char`, body: `
		%v = OpVariable %pnode Function; %raw = OpBitcast %bytes %v; OpLifetimeStart %raw 0
		%link = OpAccessChain %ppint %v %0; %count = OpAccessChain %own %v %1
		%next = OpPtrAccessChain %pint %row %2; OpStore %link %next; OpStore %count %-2
		%p = OpLoad %pint %link; %n = OpLoad %int %count; %back = OpPtrAccessChain %pint %p %n
		%x = OpConvertPtrToU %int %back; %y = OpConvertPtrToU %int %out
		%a = OpIEqual %bool %x %y; givebool %a; %b = OpISub %int %x %y; give %b`,
		want: []int32{1, 0, 0, 8}},
}

func TestImportInstructions(t *testing.T) {
	for _, s := range snippets {
		t.Run(s.name, func(t *testing.T) {
			out, items := make([]int32, len(s.want)), []int{cmp.Or(s.items, 1)}
			kerneltest.Run(t, kerneltest.Launch{
				Program: importProgram(t, s.text(), nil), Global: items, Local: items, Args: []any{out}, EveryWidth: true,
			})
			if !slices.Equal(out, s.want) {
				t.Errorf("got  %v\nwant %v", out, s.want)
			}
		})
	}
}

func TestImportFloatComparisons(t *testing.T) {
	pairs := [][2]float32{{1, 2}, {2, 1}, {2, 2}, {1, float32(math.NaN())}}
	ordered := map[string][3]int32{
		"Equal": {0, 0, 1}, "NotEqual": {1, 1, 0}, "LessThan": {1, 0, 0}, "GreaterThan": {0, 1, 0},
		"LessThanEqual": {1, 0, 1}, "GreaterThanEqual": {0, 1, 1},
	}
	for name, want := range ordered {
		s := snippet{types: `%float2 = OpTypeVector %float 2; %pairs = OpTypePointer CrossWorkgroup %float2`,
			params: `%in = OpFunctionParameter %pairs`, body: `
			%p = OpPtrAccessChain %pairs %in %i; %v = OpLoad %float2 %p; %x = OpCompositeExtract %float %v 0; %y = OpCompositeExtract %float %v 1
			%a = OpFOrd` + name + ` %bool %x %y; givebool %a; %b = OpFUnord` + name + ` %bool %x %y; givebool %b`}
		out := make([]int32, 8)
		kerneltest.Run(t, kerneltest.Launch{Program: importProgram(t, s.text(), nil), Global: []int{4}, Args: []any{out, pairs}})
		if want := []int32{want[0], want[0], want[1], want[1], want[2], want[2], 0, 1}; !slices.Equal(out, want) {
			t.Errorf("%s: got %v, want %v", name, out, want)
		}
	}
}
