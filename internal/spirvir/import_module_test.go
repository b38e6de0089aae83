package spirvir_test

// This file tests how a module meets the world: arguments, specialisation, linking, positions and errors.

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/clc/lang"
	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/kerneltest"
	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
	"github.com/trefoil-cl/trefoil/internal/spirvir"
	"github.com/trefoil-cl/trefoil/spirv"
)

func TestImportSpecialisation(t *testing.T) {
	text := snippet{decorations: `OpDecorate %n SpecId 7; OpDecorate %flag SpecId 9`, types: `
		%n = OpSpecConstant %int 3; %flag = OpSpecConstantTrue %bool; %twice = OpSpecConstantOp %int IMul %n %2
		%chosen = OpSpecConstantOp %int Select %flag %twice %-1; %v = OpSpecConstantComposite %int2 %n %chosen
		%turned = OpSpecConstantOp %int2 VectorShuffle %v %v 3 0; %lane = OpSpecConstantOp %int CompositeExtract %turned 0
		%array = OpTypeArray %int %twice; %parray = OpTypePointer CrossWorkgroup %array; %nil = OpConstantNull %parray`, body: `
		give %lane; %p = OpPtrAccessChain %parray %nil %1; %bytes = OpConvertPtrToU %int %p; give %bytes`}.text()
	sizes, err := spirvir.SpecConstants(assembleText(t, text))
	if want := map[uint32]int{7: 4, 9: 1}; err != nil || !maps.Equal(sizes, want) {
		t.Errorf("got sizes %v (%v), want %v", sizes, err, want)
	}
	for _, c := range []struct {
		values map[uint32][]byte
		want   []int32
	}{{nil, []int32{6, 24}}, {map[uint32][]byte{7: {5, 0, 0, 0}}, []int32{10, 40}}, {map[uint32][]byte{9: {0}}, []int32{-1, 24}}} {
		out := make([]int32, 2)
		kerneltest.Run(t, kerneltest.Launch{Program: importProgram(t, text, c.values), Global: []int{1}, Args: []any{out}})
		if !slices.Equal(out, c.want) {
			t.Errorf("with %v: got %v, want %v", c.values, out, c.want)
		}
	}
	_, log, _ := compile.Import("", assembleText(t, text), map[uint32][]byte{7: {5}}, nil)
	if !strings.Contains(log, "constant 7 takes 4 bytes, and was given 1") {
		t.Errorf("a value of the wrong size gave the log %q", log)
	}
}

func TestImportLinksWithSource(t *testing.T) {
	text := snippet{decorations: `
		OpDecorate %swap LinkageAttributes "swap" Import; OpDecorate %double_it LinkageAttributes "twice" Export
		OpDecorate %bias LinkageAttributes "bias" Import`, types: `
		%pair = OpTypeStruct %int %int; %tswap = OpTypeFunction %pair %pair; %ttwice = OpTypeFunction %int %int
		%start = OpConstantComposite %pair %1 %2; %fixed = OpTypePointer UniformConstant %int; %bias = OpVariable %fixed UniformConstant`,
		functions: `
		%swap = OpFunction %pair None %tswap; %p = OpFunctionParameter %pair; OpFunctionEnd
		%double_it = OpFunction %int None %ttwice; %x = OpFunctionParameter %int; %in = OpLabel; %y = OpIAdd %int %x %x; OpReturnValue %y; OpFunctionEnd`,
		body: `%r = OpFunctionCall %pair %swap %start; %a = OpCompositeExtract %int %r 0; give %a; %b = OpLoad %int %bias; give %b`}.text()
	const source = `
		constant int bias = 42;
		int twice(int);
		struct pair { int a, b; };
		struct pair swap(struct pair p) { p.a = twice(p.b); return p; }`
	out := make([]int32, 2)
	kerneltest.Run(t, kerneltest.Launch{Program: importProgram(t, text, nil, source), Global: []int{1}, Args: []any{out}})
	if want := []int32{4, 42}; !slices.Equal(out, want) {
		t.Errorf("got %v, want %v", out, want)
	}
}

func TestImportKernelArguments(t *testing.T) {
	program := importProgram(t, snippet{decorations: `
		OpExecutionMode %k LocalSize 2 1 1; %names = OpString "kernel_arg_type.k.uint*,point,point,"
		OpName %out "out"; OpName %pair "struct.point"; OpDecorate %out FuncParamAttr NoAlias; OpDecorate %p FuncParamAttr ByVal`,
		types:  `%pair = OpTypeStruct %int %int; %ppair = OpTypePointer Function %pair`,
		params: "%p = OpFunctionParameter %ppair\n%q = OpFunctionParameter %pair", body: `
		%m = OpAccessChain %own %p %1; %old = OpLoad %int %m; %new = OpIAdd %int %old %1; OpStore %m %new
		%a = OpLoad %int %m; give %a; %b = OpCompositeExtract %int %q 0; give %b`}.text(), nil)
	out := make([]int32, 4)
	kerneltest.Run(t, kerneltest.Launch{Program: program, Global: []int{2}, Local: []int{2}, Args: []any{out, [2]int32{1, 2}, [2]int32{7, 8}}})
	if want := []int32{3, 7, 3, 7}; !slices.Equal(out, want) {
		t.Errorf("got %v, want %v", out, want)
	}
	k := program.Module.Kernels()[0]
	first, second := k.Params[0], k.Params[1]
	got := fmt.Sprintln(k.Kernel.Attributes, first.Name, first.TypeName, first.Decl.Elem.Kind == ir.DeclUnsigned, first.Restrict, second.Name, second.Decl.Name)
	if want := "reqd_work_group_size(2,1,1) out uint* true true arg1 struct point\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestImportPrintf(t *testing.T) {
	var output string
	kerneltest.Run(t, kerneltest.Launch{Output: &output, Global: []int{1}, Args: []any{make([]int32, 1)}, Program: importProgram(t, snippet{types: `
		%text = OpTypeArray %char %3; %ptext = OpTypePointer UniformConstant %text; %pchar = OpTypePointer UniformConstant %char
		%percent = OpConstant %char 37; %d = OpConstant %char 100; %end = OpConstant %char 0
		%letters = OpConstantComposite %text %percent %d %end; %format = OpVariable %ptext UniformConstant %letters`, body: `
		%p = OpInBoundsPtrAccessChain %pchar %format %0 %0; %r = OpExtInst %int %std printf %p %-12`}.text(), nil)})
	if output != "-12" {
		t.Errorf("printed %q", output)
	}
}

func TestImportPositions(t *testing.T) {
	for name, s := range map[string]snippet{
		"OpLine": {decorations: `%file = OpString "k.cl"`, body: `OpLine %file 12 5; OpStore %out %1`},
		"DebugLine": {
			head:        `OpExtension "SPV_KHR_non_semantic_info"; %debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"`,
			decorations: `%file = OpString "k.cl"`, types: `%source = OpExtInst %void %debug DebugSource %file`,
			body: `%line = OpExtInst %void %debug DebugLine %source %12 %12 %5 %9; OpStore %out %1`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			launch := kerneltest.Launch{Program: importProgram(t, s.text(), nil), Global: []int{1}, Args: []any{nil}}
			kerneltest.EachOutcome(t, launch, func(t *testing.T, err error) {
				if err == nil || !strings.Contains(err.Error(), "k.cl:12:5") {
					t.Errorf("a store through null gave %v", err)
				}
			})
		})
	}
}

func TestImportAllOfOpenCLStd(t *testing.T) {
	s := snippet{types: `
		%pfloat = OpTypePointer CrossWorkgroup %float; %phalf = OpTypePointer CrossWorkgroup %half; %long4 = OpTypeVector %long 4
		%pfloat4 = OpTypePointer CrossWorkgroup %float4; %pint4 = OpTypePointer CrossWorkgroup %int4
		%F = OpConstantNull %float4; %I = OpConstantNull %int4; %PF = OpConstantNull %pfloat4; %PI = OpConstantNull %pint4
		%P = OpConstantNull %pfloat; %H = OpConstantNull %phalf`}
	special := map[string]string{
		"fract modf sincos": "float4 %F %PF", "frexp lgamma_r": "float4 %F %PI", "remquo": "float4 %F %F %PI", "ilogb": "int4 %F",
		"ldexp pown rootn shuffle": "float4 %F %I", "shuffle2 select": "float4 %F %F %I", "nan": "float4 %I",
		"distance fast_distance": "float %F %F", "length fast_length": "float %F", "s_upsample u_upsample": "long4 %I %I",
		"vloadn": "float4 %0L %P 4", "vstoren": "void %F %0L %P", "prefetch": "void %P %0L",
		"vload_half": "float %0L %H", "vload_halfn vloada_halfn": "float4 %0L %H 4",
		"vstore_half": "void %1.0 %0L %H", "vstore_half_r": "void %1.0 %0L %H RTZ",
		"vstore_halfn vstorea_halfn": "void %F %0L %H", "vstore_halfn_r vstorea_halfn_r": "void %F %0L %H RTZ",
	}
	forms := map[string]string{}
	for names, form := range special {
		for name := range strings.FieldsSeq(names) {
			forms[name] = form
		}
	}
	for i, e := range grammar.OpenCLStd.Entries() {
		name, form := e.Name(), forms[e.Name()]
		switch {
		case name == "printf":
			continue
		case form != "":
		case name[1] == '_' || slices.Contains([]string{"clz", "ctz", "rotate", "popcount"}, name):
			form = "int4" + strings.Repeat(" %I", len(e.Operands()))
		default:
			form = "float4" + strings.Repeat(" %F", len(e.Operands()))
		}
		result, operands, _ := strings.Cut(form, " ")
		s.body += fmt.Sprintf("%%r%d = OpExtInst %%%s %%std %s %s\n", i, result, name, operands)
	}
	m := importProgram(t, s.text(), nil).Module
	for _, name := range []string{
		"max(int4,int4)", "max(uint4,uint4)", "max(float4,float4)", "upsample(int4,uint4)", "upsample(uint4,uint4)",
		"vstorea_half4_rtz(float4,ulong,global half*)", "vload4(ulong,const global float*)", "remquo(float4,float4,global int4*)",
	} {
		if m.Func(name) == nil {
			t.Errorf("nothing calls %s", name)
		}
	}
	// The work-item's id, and a built-in for each instruction but mad, printf and prefetch.
	if got, want := len(m.Funcs)-len(m.Kernels()), len(grammar.OpenCLStd.Entries())-2; got != want {
		t.Errorf("%d different built-ins are called, want %d", got, want)
	}
}

const holdsPointer = `%node = OpTypeStruct %pint %int; %pnode = OpTypePointer Function %node; %bytes = OpTypePointer Function %char`

var refusals = []struct {
	snippet
	want []string
}{
	{snippet{body: `%a = OpIAdd %int %1 %1.0`}, []string{"OpIAdd", "must have the type"}},
	{snippet{head: `OpCapability GroupNonUniform`, decorations: `%file = OpString "k.cl"`,
		body: `OpLine %file 3 1; %a = OpGroupNonUniformElect %bool %3`}, []string{"k.cl:3:1", "does not support OpGroupNonUniformElect"}},
	{snippet{types: `%huge = OpTypeArray %int %-1L`}, []string{"OpTypeArray", "larger than the limit"}},
	{snippet{decorations: `OpDecorate %v Alignment 3`, body: `%v = OpVariable %own Function`}, []string{"power of two"}},
	{snippet{physical32: true, body: `%a = OpConvertPtrToU %int %out; give %a`}, []string{"pointer and an integer", "spir64"}},
	{snippet{physical32: true, body: `%p = OpConvertUToPtr %pint %i`}, []string{"OpConvertUToPtr", "spir64"}},
	{snippet{physical32: true, types: holdsPointer + `; %nodes = OpTypePointer CrossWorkgroup %node`,
		params: `%p = OpFunctionParameter %nodes`}, []string{"holds pointers with the host", "spir64"}},
	{snippet{physical32: true, types: holdsPointer, body: `
		%v = OpVariable %pnode Function; %w = OpVariable %pnode Function
		%to = OpBitcast %bytes %v; %from = OpBitcast %bytes %w; OpCopyMemorySized %to %from %8`}, []string{"OpCopyMemorySized", "as bytes"}},
	{snippet{physical32: true, types: holdsPointer, body: `%v = OpVariable %own Function; %p = OpBitcast %pnode %v`}, []string{"as bytes"}},
	{snippet{physical32: true, types: holdsPointer + `; %ppnode = OpTypePointer Function %pnode; %pbytes = OpTypePointer Function %bytes`, body: `
		%v = OpVariable %ppnode Function; %p = OpBitcast %pbytes %v; %hidden = OpLoad %bytes %p`}, []string{"OpLoad", "as bytes"}},
	{snippet{physical32: true, types: `
		%v = OpVariable %pint CrossWorkgroup; %n = OpSpecConstantOp %int ConvertPtrToU %v; %w = OpVariable %pint CrossWorkgroup %n`},
		[]string{"pointer and an integer"}},
	{snippet{physical32: true, head: `OpCapability UntypedPointersKHR; OpExtension "SPV_KHR_untyped_pointers"`,
		types: `%any = OpTypeUntypedPointerKHR Function`}, []string{"untyped pointers", "spir64"}},
}

func TestImportRefusals(t *testing.T) {
	for _, r := range refusals {
		_, log, err := compile.Import("k.spv", assembleText(t, r.text()), nil, nil)
		for _, want := range append(r.want, "k.spv: instruction ") {
			if err == nil || !strings.Contains(log, want) {
				t.Errorf("the log lacks %q:\n%s", want, log)
			}
		}
	}
}

func TestImportLimits(t *testing.T) {
	// doubling makes %twin0, of type %pair0, 2^n times as large, and a variable of it.
	doubling := func(n int, first string) string {
		for i := range n {
			first += fmt.Sprintf("\n%%pair%d = OpTypeArray %%pair%d %%2; %%twin%[1]d = OpConstantComposite %%pair%[1]d %%twin%[2]d %%twin%[2]d", i+1, i)
		}
		return first + fmt.Sprintf("\n%%ptable = OpTypePointer CrossWorkgroup %%pair%d; %%table = OpVariable %%ptable CrossWorkgroup %%twin%[1]d", n)
	}
	const one = `%pair0 = OpTypeStruct %int; %twin0 = OpConstantComposite %pair0 %1`
	inserts := `%many = OpConstant %int 65536; %line = OpTypeArray %int %many; %line0 = OpConstantNull %line`
	for i := range 300 {
		inserts += fmt.Sprintf("\n%%line%d = OpSpecConstantOp %%line CompositeInsert %%1 %%line%d %[2]d", i+1, i)
	}
	for _, c := range []struct{ types, want string }{
		{doubling(30, one), "limit of 128 MiB"},
		{doubling(24, one), "limit of 16777216 parts"},
		{inserts, "limit of 16777216 parts"},
		{doubling(60, one), "limit of 1099511627776 bytes"},
		{doubling(300, `%pair0 = OpTypeStruct; %twin0 = OpConstantNull %pair0`), "255"},
	} {
		if _, log, _ := compile.Import("k.spv", assembleText(t, snippet{types: c.types}.text()), nil, nil); !strings.Contains(log, c.want) {
			t.Errorf("the log lacks %q:\n%s", c.want, log)
		}
	}
}

func TestImportLimitsEntryPointsThatShareAFunction(t *testing.T) {
	var entries strings.Builder
	for i := range 1100 {
		fmt.Fprintf(&entries, "OpEntryPoint Kernel %%k \"k%d\" %%ids;", i)
	}
	text := snippet{decorations: entries.String(), body: strings.Repeat("OpNop;", 1000)}.text()
	if _, log, _ := compile.Import("k.spv", assembleText(t, text), nil, nil); !strings.Contains(log, "limit of 1048576 instructions") {
		t.Errorf("the log names no limit:\n%s", log)
	}
}

func FuzzImport(f *testing.F) {
	seeds := slices.Clone(snippets)
	for _, r := range refusals {
		seeds = append(seeds, r.snippet)
	}
	for _, s := range seeds {
		data, err := assembleText(f, s.text()).Encode()
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := spirv.Decode(data)
		if err != nil {
			return
		}
		module, err := spirvir.Import(m, lang.Default(), nil)
		if err == nil {
			err = ir.Verify(module)
		} else if !strings.Contains(err.Error(), "internal compiler error") {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}
