package link_test

import (
	"bytes"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/spirv/link"
	"github.com/trefoil-cl/trefoil/internal/spirv/validate"
	"github.com/trefoil-cl/trefoil/internal/testenv"
	"github.com/trefoil-cl/trefoil/spirv"
)

// source returns a module's text, from what comes before and after some common types.
func source(addressing, head, tail string) string {
	return `OpCapability Addresses OpCapability Kernel OpCapability Linkage OpCapability Int8
		%std = OpExtInstImport "OpenCL.std" OpMemoryModel ` + addressing + " OpenCL " + head + `
		%void = OpTypeVoid %uchar = OpTypeInt 8 0 %uint = OpTypeInt 32 0 %one = OpConstant %uint 1
		%uint_p = OpTypePointer CrossWorkgroup %uint %uchar_p = OpTypePointer CrossWorkgroup %uchar
		OpTypeForwardPointer %node_p CrossWorkgroup %node = OpTypeStruct %node_p %uint %node_p = OpTypePointer CrossWorkgroup %node ` + tail
}

func assemble(t testing.TB, text string) *spirv.Module {
	t.Helper()
	m, err := spirv.Assemble([]byte(text))
	if err == nil {
		err = validate.Module(m)
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func linkText(t *testing.T, library bool, texts ...string) (*spirv.Module, error) {
	t.Helper()
	var inputs []link.Input
	for i, text := range texts {
		inputs = append(inputs, link.Input{Name: fmt.Sprintf("%c.spv", 'a'+i), Module: assemble(t, text)})
	}
	return link.Link(inputs, library)
}

// check checks that m is valid, and how often each pattern occurs in its text.
func check(t *testing.T, m *spirv.Module, err error, counts map[string]int) {
	t.Helper()
	if err == nil {
		err = validate.Strict(m)
	}
	if err != nil {
		t.Fatal(err)
	}
	text, _ := m.Disassemble(nil)
	for pattern, want := range counts {
		if got := len(regexp.MustCompile(pattern).FindAll(text, -1)); got != want {
			t.Errorf("%s occurs %d times, want %d, in\n%s", pattern, got, want, text)
		}
	}
	t.Run("spirv-val", func(t *testing.T) {
		data, _ := m.Encode()
		command := exec.Command(testenv.Tool(t, "spirv-val"), "-")
		command.Stdin = bytes.NewReader(data)
		if out, err := command.CombinedOutput(); err != nil {
			t.Errorf("%s\n%s", out, text)
		}
	})
}

// user has a kernel that calls a function of the given name with a null pointer.
func user(kernel, callee, pointer string) string {
	return source("Physical64", `OpEntryPoint Kernel %k "`+kernel+`" OpDecorate %f LinkageAttributes "`+callee+`" Import`, `
		%null = OpConstantNull `+pointer+` %f_type = OpTypeFunction %uint `+pointer+` %k_type = OpTypeFunction %void
		%f = OpFunction %uint None %f_type %p = OpFunctionParameter `+pointer+` OpFunctionEnd
		%k = OpFunction %void None %k_type %b = OpLabel %r = OpFunctionCall %uint %f %null OpReturn OpFunctionEnd`)
}

func provider(linkage, result string) string {
	return source("Physical64", `OpName %f "length" OpDecorate %f LinkageAttributes "length" `+linkage, `
		%value = OpConstant `+result+` 7 %f_type = OpTypeFunction `+result+` %node_p
		%f = OpFunction `+result+` None %f_type %p = OpFunctionParameter %node_p %b = OpLabel OpReturnValue %value OpFunctionEnd`)
}

func TestLinkResolvesCalls(t *testing.T) {
	m, err := linkText(t, false, user("k", "length", "%node_p"), provider("Export", "%uint"), user("l", "length", "%node_p"))
	check(t, m, err, map[string]int{
		"OpFunctionCall %uint %length ": 2, `" Import`: 0, "OpFunction ": 3, "OpTypeStruct": 1, "OpCapability Kernel": 1, "OpExtInstImport": 1,
	})
}

func TestLinkAdaptsPointerTypes(t *testing.T) {
	m, err := linkText(t, false, user("k", "length", "%uchar_p"), provider("Export", "%uint"))
	check(t, m, err, map[string]int{`OpBitcast .*\n.* OpFunctionCall %uint %length `: 1, `" Import`: 0})
}

func TestLinkKeepsOneInlineDefinition(t *testing.T) {
	inline := strings.Replace(provider("LinkOnceODR", "%uint"), "%std =", `OpExtension "SPV_KHR_linkonce_odr" %std =`, 1)
	m, err := linkText(t, false, inline, inline, user("k", "length", "%node_p"))
	check(t, m, err, map[string]int{"OpReturnValue": 1, "OpFunctionCall %uint %length ": 1})
}

func TestLinkOrdersVariablesAndListsThem(t *testing.T) {
	m, err := linkText(t, false,
		source("Physical64", `OpEntryPoint Kernel %k "k" OpName %p "p" OpDecorate %v LinkageAttributes "v" Import`, `
			%pp = OpTypePointer CrossWorkgroup %uint_p %k_type = OpTypeFunction %void
			%v = OpVariable %uint_p CrossWorkgroup %p = OpVariable %pp CrossWorkgroup %v
			%k = OpFunction %void None %k_type %b = OpLabel %x = OpLoad %uint_p %p OpReturn OpFunctionEnd`),
		"; Version: 1.4\n"+source("Physical64", `OpName %v "v" OpDecorate %v LinkageAttributes "v" Export`, "%v = OpVariable %uint_p CrossWorkgroup %one"))
	check(t, m, err, map[string]int{"Version: 1.4": 1, `"k" %p %v\n`: 1, `%v = .* %uint_1\n +%p = .* %v\n`: 1})
}

func TestLinkKeepsDecoratedTypesApart(t *testing.T) {
	packed := source("Physical64", "OpDecorate %group CPacked %group = OpDecorationGroup OpGroupDecorate %group %node", "")
	m, err := linkText(t, false, source("Physical64", "", ""), packed, source("Physical64", "OpDecorate %node CPacked", ""))
	check(t, m, err, map[string]int{"OpTypeStruct": 2, "OpTypeForwardPointer": 2, "CPacked": 1})
}

func TestLinkCopiesBetweenMergedTypes(t *testing.T) {
	m, err := linkText(t, false, source("Physical64", "", `%s = OpTypeStruct %uint %t = OpTypeStruct %uint %v = OpConstantNull %s
		%f_type = OpTypeFunction %t %f = OpFunction %t None %f_type %b = OpLabel %c = OpCopyLogical %t %v OpReturnValue %c OpFunctionEnd`))
	check(t, m, err, map[string]int{"OpCopyObject": 1})
}

func TestLinkLeavesImports(t *testing.T) {
	m, err := linkText(t, false, user("k", "_Z10atomic_incPU3AS1Vj", "%uint_p"), user("l", "_Z10atomic_incPU3AS1Vj", "%uint_p"))
	check(t, m, err, map[string]int{`" Import`: 1})
	m, err = linkText(t, true, user("k", "length", "%uint_p"))
	check(t, m, err, map[string]int{`"length" Import`: 1})
}

func TestLinkErrors(t *testing.T) {
	k, f := user("k", "length", "%node_p"), provider("Export", "%uint")
	for want, texts := range map[string][]string{
		"a.spv uses 'length', which no module defines; add":      {k},
		"uses '_Z4mineP1N', which no module defines":             {user("k", "_Z4mineP1N", "%node_p")},
		"which no module defines; b.spv defines 'length'":        {user("k", "lengths", "%node_p"), f},
		"'length' is defined in both b.spv and c.spv":            {k, f, f},
		"the kernel 'k' is in both a.spv and c.spv":              {k, f, k},
		"in a.spv, but a function uchar(global struct":           {k, provider("Export", "%uchar")},
		"a.spv is Physical64, but b.spv is Physical32; make the": {f, source("Physical32", "", "")},
	} {
		if _, err := linkText(t, false, texts...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// wrapped has a Physical32 kernel "k" as llvm-spirv writes it.
func wrapped(param, body, more string) string {
	return source("Physical32", `OpEntryPoint Kernel %w "k" %id OpName %k "k" OpName %out "out"
		OpDecorate %id BuiltIn GlobalLinearId OpDecorate %k LinkageAttributes "k" Export OpDecorate %arg FuncParamAttr NoAlias`, `
		%uint2 = OpTypeVector %uint 2 %input = OpTypePointer Input %uint %null = OpConstantNull %node_p
		%k_type = OpTypeFunction %void `+param+` %id = OpVariable %input Input
		%k = OpFunction %void None %k_type %out = OpFunctionParameter `+param+` %b = OpLabel %i = OpLoad %uint %id `+body+` OpReturn OpFunctionEnd
		%w = OpFunction %void None %k_type %arg = OpFunctionParameter `+param+` %c = OpLabel %r = OpFunctionCall %void %k %arg OpReturn OpFunctionEnd `+more)
}

func TestPortable(t *testing.T) {
	m, _, err := link.Portable(assemble(t, wrapped("%uint_p", "%v = OpExtInst %uint2 %std vloadn %i %out 2", "")))
	check(t, m, err, map[string]int{
		"Physical64": 1, "OpFunction ": 1, `Kernel %k "k" %GlobalLinearId`: 1, "Export": 0, "%out FuncParamAttr NoAlias": 1,
		`OpLoad %ulong %GlobalLinearId\n.* OpUConvert %uint .*\n.* OpSConvert %ulong .*\n.* vloadn`: 1,
	})
}

func TestPortableKeepsAWrapperOfWhatOthersCall(t *testing.T) {
	m, _, err := link.Portable(assemble(t, wrapped("%uint_p", "",
		"%g = OpFunction %void None %k_type %p = OpFunctionParameter %uint_p %d = OpLabel %s = OpFunctionCall %void %k %p OpReturn OpFunctionEnd")))
	check(t, m, err, map[string]int{`"k"`: 1, "OpFunctionCall": 2})
}

func TestPortableRefusesWhatDependsOnPointerSize(t *testing.T) {
	for want, text := range map[string]string{
		"between a pointer and an integer": wrapped("%uint_p", "%a = OpConvertPtrToU %uint %out", ""),
		"data that the host lays out":      wrapped("%node_p", "", ""),
		"by its size in bytes":             wrapped("%uint_p", "OpCopyMemorySized %null %null %one", ""),
		"as another type":                  wrapped("%uint_p", "%a = OpBitcast %node_p %out %n = OpLoad %node %a", ""),
		"other than by loading it":         wrapped("%uint_p", "%a = OpCopyObject %input %id", ""),
		"whose signature has size_t":       strings.Replace(user("k", "_Z6vload2jPU3AS1Kj", "%uint_p"), "Physical64", "Physical32", 1),
	} {
		if _, _, err := link.Portable(assemble(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func FuzzLink(f *testing.F) {
	for _, text := range []string{user("k", "length", "%uchar_p"), wrapped("%uint_p", "%v = OpExtInst %uint2 %std vloadn %i %out 2", "")} {
		data, _ := assemble(f, text).Encode()
		f.Add(data)
	}
	library := link.Input{Module: assemble(f, provider("Export", "%uint"))}
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := spirv.Decode(data)
		if err != nil || validate.Module(m) != nil {
			return
		}
		before, _ := m.Encode()
		_, _, _ = link.Portable(m)
		_, _ = link.Link([]link.Input{{Module: m}, library}, true)
		if after, _ := m.Encode(); !bytes.Equal(before, after) {
			t.Error("the input has changed")
		}
	})
}
