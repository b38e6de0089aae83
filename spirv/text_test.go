package spirv_test

// These tests are of the assembler and the disassembler.

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/trefoil-cl/trefoil/internal/testenv"
	"github.com/trefoil-cl/trefoil/spirv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sample() []byte { return must(os.ReadFile("testdata/syntax.spvasm")) }

// checkRoundTrip checks that the text of a module gives it back.
func checkRoundTrip(t *testing.T, m *spirv.Module) {
	t.Helper()
	exact := must(spirv.Assemble(must(m.Disassemble(&spirv.DisassembleOptions{RawIDs: true}))))
	if exact.Version != m.Version || !slices.EqualFunc(m.Instructions, exact.Instructions, func(a, b spirv.Instruction) bool {
		return a.Op == b.Op && a.Type == b.Type && a.Result == b.Result && slices.Equal(a.Args, b.Args)
	}) {
		t.Fatalf("with raw ids (-want +got):\n%s", cmp.Diff(m, exact))
	}
	// With names, the ids may change, but one for one.
	renamed := must(spirv.Assemble(must(m.Disassemble(nil))))
	if len(renamed.Instructions) != len(m.Instructions) {
		t.Fatalf("%d instructions became %d", len(m.Instructions), len(renamed.Instructions))
	}
	forth, back := map[spirv.ID]spirv.ID{}, map[spirv.ID]spirv.ID{}
	for i, a := range m.Instructions {
		b := renamed.Instructions[i]
		if _, seen := forth[a.Result]; !seen && back[b.Result] == 0 {
			forth[a.Result], back[b.Result] = b.Result, a.Result
		}
		if a.Op != b.Op || len(a.Args) != len(b.Args) || forth[a.Result] != b.Result || back[b.Result] != a.Result {
			t.Fatalf("%v became %v", a, b)
		}
	}
}

func TestRoundTrip(t *testing.T) { checkRoundTrip(t, must(spirv.Assemble(sample()))) }

func TestAgreesWithSPIRVTools(t *testing.T) {
	tool := func(name string, input []byte, args ...string) []byte {
		command := exec.Command(testenv.Tool(t, name), append(args, "-o", "-", "-")...)
		command.Stdin, command.Stderr = bytes.NewReader(input), t.Output()
		return must(command.Output())
	}
	theirs := func(text []byte) *spirv.Module {
		return must(spirv.Decode(tool("spirv-as", text, "--preserve-numeric-ids", "--target-env", "spv1.4")))
	}
	m := must(spirv.Assemble(sample()))
	binary := must(m.Encode())
	for name, text := range map[string][]byte{
		"the source":      sample(),
		"our disassembly": must(m.Disassemble(nil)),
		"their names":     tool("spirv-dis", binary),
	} {
		if diff := cmp.Diff(theirs(text).Instructions, must(spirv.Assemble(text)).Instructions); diff != "" {
			t.Errorf("%s (-theirs +ours):\n%s", name, diff)
		}
	}
	if diff := cmp.Diff(m.Instructions, must(spirv.Assemble(tool("spirv-dis", binary, "--raw-id"))).Instructions); diff != "" {
		t.Errorf("through spirv-dis (-want +got):\n%s", diff)
	}
}

func TestLiterals(t *testing.T) {
	for _, test := range []struct {
		typ, text, printed string
		words              []uint32
	}{
		{"Int 8 1", "0x80", "-128", []uint32{0xffffff80}},
		{"Int 16 0", "0xffff", "65535", []uint32{0xffff}},
		{"Int 16 0", "!0xffffffff", "!4294967295", []uint32{0xffffffff}},
		{"Int 33 1", "-2", "-2", []uint32{0xfffffffe, 0xffffffff}},
		{"Int 64 0", "0x100000002", "4294967298", []uint32{2, 1}},
		{"Int 96 0", "!1 2 !3", "!1 !2 !3", []uint32{1, 2, 3}},
		{"Float 16", "1.5", "0x1.8p+0", []uint32{0x3e00}},
		{"Float 16", "65504", "0x1.ffcp+15", []uint32{0x7bff}},
		{"Float 16", "0x0.004p-14", "0x1p-24", []uint32{1}},
		{"Float 16 BFloat16KHR", "-2", "-0x1p+1", []uint32{0xc000}},
		{"Float 32", "0.100000001", "0.1", []uint32{0x3dcccccd}},
		{"Float 32", "1e-45", "0x1p-149", []uint32{1}},
		{"Float 32", "0x1p-4000", "0", []uint32{0}},
		{"Float 32", "-0x1.8p+128", "-0x1.8p+128", []uint32{0xffc00000}},
		{"Float 32", "0X00010.000000000000000000001P-4", "1", []uint32{0x3f800000}},
		{"Float 64", "-.5", "-0.5", []uint32{0, 0xbfe00000}},
		{"Float 64", "0x1p+1024", "0x1p+1024", []uint32{0, 0x7ff00000}},
	} {
		m := must(spirv.Assemble(fmt.Appendf(nil, "%%t = OpType%s %%c = OpConstant %%t %s", test.typ, test.text)))
		text := string(must(m.Disassemble(&spirv.DisassembleOptions{RawIDs: true})))
		if got := m.Instructions[1].Args; !slices.Equal(got, test.words) || !strings.HasSuffix(text, "%1 "+test.printed+"\n") {
			t.Errorf("%s %s: got %#x, want %#x and %s in\n%s", test.typ, test.text, got, test.words, test.printed, text)
		}
	}
}

func TestEveryHalf(t *testing.T) {
	m := &spirv.Module{Version: spirv.Version10}
	half := m.NewID()
	m.Instructions = []spirv.Instruction{{Op: spirv.OpTypeFloat, Result: half, Args: []uint32{16}}}
	for bits := range uint32(1 << 16) {
		m.Instructions = append(m.Instructions, spirv.Instruction{Op: spirv.OpConstant, Type: half, Result: m.NewID(), Args: []uint32{bits}})
	}
	checkRoundTrip(t, m)
}

// A debug instruction that departs from the grammar is kept, with the ids that it may name.
func TestMalformedDebugInfo(t *testing.T) {
	for operands, want := range map[string]string{
		"DebugInfoNone !7":                    "%7 %9 DebugInfoNone !7",
		"999 !7":                              "%7 %9 999 !7",
		"DebugTypePointer %7 4294967295 None": "%void %9 DebugTypePointer %void 4294967295 None",
	} {
		m := must(spirv.Assemble([]byte(`%9 = OpExtInstImport "OpenCL.DebugInfo.100" %7 = OpTypeVoid %1 = OpExtInst %7 %9 ` + operands)))
		if text := string(must(m.Disassemble(nil))); !strings.HasSuffix(text, want+"\n") {
			t.Errorf("got\n%swant %s", text, want)
		}
	}
}

func TestVersionOfText(t *testing.T) {
	const wrap = "OpDecorate %x NoSignedWrap"
	for text, want := range map[string]spirv.Version{
		"; SPIR-V\r\n; Version: 1.5\r\nOpNop": spirv.Version15,
		"OpNop\n; Version: 1.5":               spirv.Version10,
		"OpCapability GroupNonUniform":        spirv.Version13,
		wrap:                                  spirv.Version14,
		`OpExtension "SPV_KHR_no_integer_wrap_decoration" ` + wrap:                    spirv.Version10,
		"OpCopyMemory %a %b Aligned 4":                                                spirv.Version10,
		"OpCopyMemory %a %b None None":                                                spirv.Version14,
		`OpEntryPoint Kernel %k "k" %v %v = OpVariable %t Input`:                      spirv.Version10,
		`OpEntryPoint Kernel %k "k" %v %v = OpVariable %t Workgroup`:                  spirv.Version14,
		"%b = OpTypeBool %s = OpTypeStruct %c = OpUndef %b %r = OpSelect %s %c %x %x": spirv.Version14,
	} {
		if got := must(spirv.Assemble([]byte(text))).Version; got != want {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	const types = "%u = OpTypeInt 8 0 %i = OpTypeInt 8 1 %h = OpTypeFloat 16\n"
	for text, want := range map[string]string{
		"; Version: 2.0\n":                    "1:12: expected a version from 1.0 to 1.6",
		"kernel void k() {}":                  `1:1: expected an instruction, found "kernel"`,
		"%a =":                                "1:5: expected an instruction, found the end",
		"OpNop\n  OpRetrun":                   `2:3: unknown instruction "OpRetrun"; did you mean OpReturn?`,
		"OpLabel":                             "1:1: OpLabel has a result",
		"%a = OpReturn":                       "1:6: OpReturn has no result",
		"%a = OpUndef":                        "1:6: OpUndef: too few operands: the result type",
		"OpStore %a\nOpReturn":                "1:1: OpStore: too few operands: an id is missing",
		"OpStore %a b":                        `1:12: OpStore: expected an id, found "b"`,
		"OpStore %a %b Aligned":               "1:1: OpStore: too few operands: a number is missing",
		"OpStore %a %b Volatile|Alined 4":     `1:15: OpStore: unknown MemoryAccess "Alined"; did you mean Aligned?`,
		"OpReturn 1":                          "1:10: OpReturn: expected no more operands",
		"OpExtension name":                    "1:13: OpExtension: expected a string",
		`OpExtension "name\"`:                 "1:13: OpExtension: the string has no closing quote",
		"OpExtension \"a\x00\"":               "1:13: OpExtension: a string cannot hold a zero byte",
		"%a = OpExtInst %t %s sin":            "1:22: OpExtInst: the instruction set is not",
		"%a = OpConstant %t 1":                "1:20: OpConstant: the result type is not",
		types + "%a = OpConstant %u 256":      "2:20: OpConstant: 256 is out of range for an unsigned integer of 8 bits",
		types + "%a = OpConstant %u -1":       "2:20: OpConstant: -1 is out of range",
		types + "%a = OpConstant %i 128":      "2:20: OpConstant: 128 is out of range",
		types + "%a = OpConstant %i 1.5":      "2:20: OpConstant: expected a signed integer of 8 bits",
		types + "%a = OpConstant %h 65536":    "2:20: OpConstant: 65536 is out of range",
		types + "%a = OpConstant %h 0x1p+17":  "2:20: OpConstant: 0x1p+17 is out of range",
		types + "%a = OpConstant %h nan":      "2:20: OpConstant: expected a floating-point number of 16 bits",
		types + "%a = OpConstant %h 0x1.gp+0": "2:20: OpConstant: expected a floating-point number of 16 bits",
	} {
		_, err := spirv.Assemble([]byte(text))
		if syntax, ok := errors.AsType[*spirv.SyntaxError](err); !ok || !strings.HasPrefix(syntax.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(must(must(spirv.Assemble(sample())).Encode()))
	f.Add(must(must(spirv.Assemble([]byte("%t = OpTypeFloat 32 %c = OpConstant %t 1"))).Encode()))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := spirv.Decode(data)
		if err != nil {
			return
		}
		const header = 20
		if again := must(m.Encode()); again[0] == data[0] && !bytes.Equal(again[header:], data[header:]) {
			t.Fatalf("encoded as %x", again)
		}
		checkRoundTrip(t, m)
	})
}

func FuzzAssemble(f *testing.F) {
	f.Add(sample())
	for line := range bytes.Lines(sample()) {
		f.Add(append([]byte("%f16 = OpTypeFloat 16 %f32 = OpTypeFloat 32 %i64 = OpTypeInt 64 1\n"), line...))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if m, err := spirv.Assemble(text); err == nil {
			checkRoundTrip(t, must(spirv.Decode(must(m.Encode()))))
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	data := must(must(spirv.Assemble(sample())).Encode())
	b.SetBytes(int64(len(data)))
	b.ReportAllocs()
	for b.Loop() {
		must(spirv.Decode(data))
	}
}

func TestCarriageReturnEndsAComment(t *testing.T) {
	m, err := spirv.Assemble([]byte("; SPIR-V\rOpCapability Kernel ; why\rOpCapability Addresses\r"))
	if err != nil || len(m.Instructions) != 2 {
		t.Errorf("got %v, %v", m, err)
	}
}
