package spirvir_test

// Package kerneltest takes every execution test through SPIR-V and back. These tests are for what
// that cannot see: the form of a module, and what SPIRV-Tools makes of it.

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/builtin"
	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/kerneltest"
	"github.com/trefoil-cl/trefoil/internal/spirv/validate"
	"github.com/trefoil-cl/trefoil/internal/spirvir"
	"github.com/trefoil-cl/trefoil/internal/testenv"
	"github.com/trefoil-cl/trefoil/spirv"
)

func exportSource(t testing.TB, source, buildOptions string, options spirvir.ExportOptions) (*spirv.Module, error) {
	t.Helper()
	parsed, err := compile.ParseOptions(buildOptions)
	if err != nil {
		t.Fatal(err)
	}
	parsed.CreateLibrary = options.Library
	program, log, err := compile.Build(compile.Source{Name: "k.cl", Text: source}, parsed)
	if err != nil {
		t.Fatal(log)
	}
	program.Debug.Verify = true
	return program.SPIRV(options)
}

// checkExported fails unless both validators accept a module.
func checkExported(t *testing.T, m *spirv.Module, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	data, err := m.Encode()
	if err != nil {
		t.Fatal(err)
	}
	if err := validate.Strict(m); err != nil {
		t.Error(err)
	}
	t.Run("spirv-val", func(t *testing.T) {
		val := exec.CommandContext(t.Context(), testenv.Tool(t, "spirv-val"), "-")
		val.Stdin = bytes.NewReader(data)
		if out, err := val.CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, out)
		}
	})
}

func TestExportExamples(t *testing.T) {
	paths, err := filepath.Glob("../../examples/*.cl")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no examples (%v)", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			m, err := exportSource(t, string(source), "", spirvir.ExportOptions{})
			checkExported(t, m, err)
			if again, _ := exportSource(t, string(source), "", spirvir.ExportOptions{}); fmt.Sprint(again) != fmt.Sprint(m) {
				t.Error("the same source gives another module")
			}
			m, err = exportSource(t, string(source), "-cl-opt-disable", spirvir.ExportOptions{Version: spirv.Version16, Lines: true})
			checkExported(t, m, err)
		})
	}
}

// builtinCaller returns a function that passes its parameters to a built-in, and stores the result.
func builtinCaller(name string, sig clstd.Signature) string {
	var params, args []string
	for i, p := range sig.Params {
		params, args = append(params, fmt.Sprintf("%v a%d", p, i)), append(args, fmt.Sprintf("a%d", i))
	}
	call := fmt.Sprintf("%s(%s)", sig.Name, strings.Join(args, ", "))
	if sig.Result != clstd.Scalar(clstd.Void) {
		params, call = append(params, fmt.Sprintf("%v *result", sig.Result)), "*result = "+call
	}
	return fmt.Sprintf("void %s(%s) { %s; }\n", name, strings.Join(params, ", "), call)
}

func TestExportEveryBuiltin(t *testing.T) {
	const options = "-cl-std=CL3.0"
	parsed, err := compile.ParseOptions(options)
	if err != nil {
		t.Fatal(err)
	}
	var functions []string
	for _, name := range clstd.Names() {
		for _, sig := range clstd.Overloads(name, &parsed.Lang) {
			// Scalars and one width of vector stand for all, unless a function has only another.
			lanes := max(sig.Result.Lanes, 1)
			if len(sig.Params) > 0 {
				lanes = max(lanes, sig.Params[0].Lanes)
			}
			if lanes == 1 || lanes == 4 || strings.Contains(name, "image") || strings.HasPrefix(name, "v") && lanes == 3 {
				functions = append(functions, builtinCaller(fmt.Sprint("f", len(functions)), sig))
			}
		}
	}
	if len(functions) < 5000 {
		t.Fatalf("only %d overloads", len(functions))
	}
	for some := range slices.Chunk(functions, 250) { // spirv-val's time is quadratic in their number
		m, err := exportSource(t, strings.Join(some, ""), options, spirvir.ExportOptions{Library: true})
		checkExported(t, m, err)
		if _, log, err := compile.Import("", m, nil, parsed); err != nil {
			t.Error(log)
		}
	}
}

func TestExportForm(t *testing.T) {
	const scale = "kernel void k(global float *x, float a) { x[get_global_id(0)] *= a; }"
	const shuffle = "kernel void k(global int *x) { *x = sub_group_shuffle(*x, 1); }"
	for _, test := range []struct {
		name, source, options string
		export                spirvir.ExportOptions
		has, lacks            string // patterns, one a line
	}{
		{name: "least", source: scale,
			has:   "Version: 1.0\nAddresses\\s+OpCapability Kernel\\s+OpCapability Int64\\s+OpMemoryModel\nContractionOff",
			lacks: "OpLine\n(?s)OpFunction .*OpFunction "},
		{name: "lines", source: "\n" + scale, export: spirvir.ExportOptions{Lines: true}, has: `OpString "k.cl"` + "\nOpLine %\\w+ 2 "},
		{name: "later version", source: shuffle, options: "-cl-std=CL3.0", has: "Version: 1.3\nOpGroupNonUniformShuffle "},
		{name: "chosen version", source: `constant int t[2] = {1, 2}; constant int *constant p[2] = {t, t + 1};
			kernel void k(global int *x) { *x = *p[*x + 1]; }`,
			export: spirvir.ExportOptions{Version: spirv.Version14}, has: "Version: 1.4\nNoSignedWrap\n\"k\" %p %t"},
		{name: "half in memory", source: "kernel void k(global half *h) { vstore_half(2 * vload_half(0, h), 1, h); }",
			has: "Float16Buffer", lacks: `Float16\s`},
		{name: "contraction", source: "kernel void k(global float *x) { x[0] = x[1] * x[2] + x[3]; }", has: " mad ", lacks: "OpFMul"},
		{name: "no contraction", source: "#pragma OPENCL FP_CONTRACT OFF\nkernel void k(global float *x) { x[0] = x[1] * x[2] + x[3]; }",
			has: "OpFMul", lacks: " mad "},
		{name: "fast maths", source: scale, options: "-cl-fast-relaxed-math", has: `FPFastMathMode \S*\|Fast`},
		{name: "shift", source: "kernel void k(global long *x) { x[0] <<= x[1]; }", has: `OpBitwiseAnd %ulong %\w+ %ulong_63`},
		{name: "division", source: "kernel void k(global int *x) { x[0] /= x[1]; }", has: `OpSelect %uint %\w+ %uint_1 ` + "\n%uint_2147483648"},
		{name: "safe division", source: "kernel void k(global int *x) { x[0] /= 7; }", has: "OpSDiv", lacks: "OpSelect"},
		{name: "attributes", source: `__attribute__((reqd_work_group_size(8, 4, 2), work_group_size_hint(1, 2, 3), vec_type_hint(float4)))
			kernel void k(global int *restrict x) {}`, has: "LocalSize 8 4 2\nLocalSizeHint 1 2 3\nVecTypeHint 262149\nNoAlias"},
		{name: "unroll", source: "kernel void k(global int *x) {\n#pragma unroll\nfor (int i = 0; i < 4; i++) x[i] = i; }",
			has: "OpLoopMerge .* Unroll"},
		{name: "struct by value", source: `struct __attribute__((packed)) p { char c; int i; };
			struct s { char c; struct p p; float3 f; short a __attribute__((aligned(32))); };
			kernel void k(global int *x, struct s s) { *x = s.p.i + s.a; }`,
			has: "%s FuncParamAttr ByVal\n%s Alignment 32\n%struct_p CPacked\n%struct_s = OpTypeStruct %uchar %struct_p %v3float %ushort %_arr_uchar_uint_30"},
		{name: "called kernel", source: "kernel void a(global int *x) { *x = 1; } kernel void b(global int *x) { a(x); }",
			options: "-cl-opt-disable", has: `OpFunctionCall %void %a_body`},
		{name: "library", export: spirvir.ExportOptions{Library: true}, source: `extern constant int theirs; constant int ours = 4; int get(int);
			static int hidden(void) { return theirs; } int put(void) { return get(hidden()); }`,
			has: "\"theirs\" Import\n\"ours\" Export\n\"get\" Import\n\"put\" Export", lacks: `"hidden" Export`},
		{name: "events", options: "-cl-opt-disable", source: `event_t start(local int *l, global int *g, event_t e) { return async_work_group_copy(l, g, 4, e); }
			kernel void k(global int *g, local int *l) {
				event_t e = 0;
				for (int i = 0; i < *g; i++) e = start(l + i, g, e);
				wait_group_events(1, &e);
			}`, has: "OpGroupAsyncCopy\nOpGroupWaitEvents"},
		{name: "sampler", options: "-cl-opt-disable", source: `constant sampler_t s = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_LINEAR;
			float4 at(image2d_t i, sampler_t s) { return read_imagef(i, s, (float2)0); }
			kernel void k(image2d_t i, global float4 *x) { *x = at(i, s); }`, has: "OpConstantSampler %\\w+ RepeatMirrored 1 Linear"},
	} {
		t.Run(test.name, func(t *testing.T) {
			m, err := exportSource(t, test.source, test.options, test.export)
			checkExported(t, m, err)
			text, err := m.Disassemble(nil)
			if err != nil {
				t.Fatal(err)
			}
			for patterns, want := range map[string]bool{test.has: true, test.lacks: false} {
				for pattern := range strings.Lines(patterns) {
					if regexp.MustCompile(strings.TrimSuffix(pattern, "\n")).Match(text) != want {
						t.Errorf("matching %q should give %v in\n%s", pattern, want, text)
					}
				}
			}
		})
	}
}

func TestExportRefusals(t *testing.T) {
	for _, test := range []struct {
		source, options, want string
		export                spirvir.ExportOptions
	}{
		{"kernel void k(global int *x) {\n*x = sub_group_shuffle(*x, 1); }", "-cl-std=CL3.0",
			"k.cl:2:6: cannot write SPIR-V: a sub-group shuffle needs version 1.3, and 1.2 was asked for", spirvir.ExportOptions{Version: spirv.Version12}},
		{"struct n { global struct n *next; } ring = {&ring}; kernel void k(global int *x) { *x = ring.next != 0; }", "-cl-std=CL2.0",
			"the initialiser of 'ring' leads back to its own address", spirvir.ExportOptions{}},
		{"int f(int x) { return x ? f(x - 1) : 0; }", "", "does not allow recursion", spirvir.ExportOptions{Library: true}},
		{"kernel void k(image2d_t i, global int4 *x) { sampler_t s = x->x; *x = read_imagei(i, s, x->xy); }", "",
			"a sampler must be a constant or a parameter", spirvir.ExportOptions{}},
	} {
		if _, err := exportSource(t, test.source, test.options, test.export); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

// Each case leaves 1 if it holds, in every configuration. One of those is the way through SPIR-V.
func TestExportMemory(t *testing.T) {
	for name, body := range map[string]string{
		"odd vectors": `union { float3 f; uchar b[16]; ushort s[8]; } u; u.f = (float3)(x[1], 2, 4);
			*x = vload3(0, u.b + 2).y == 0x3f && vload2(0, u.b + 3).x == 0x3f;`,
		"wide pun": `union { ulong4 l; uchar b[32]; } u; u.l = (ulong4)(0, (ulong)x[1] << 56, 2, 3);
			vstore2((uchar2)(5, 6), 0, u.b + 7); *x = all(vload2(0, u.b + 15) == (uchar2)(1, 2)) && u.l.y == 0x0100000000000006;`,
		"long fill":        "int a[3000] = {7}; a[x[1]] = 2; *x = a[x[1] - 1] + a[x[1]] + a[2998 + x[1]] == 9;",
		"short fill":       "char a[7] = {7}; a[x[1]] = 2; *x = a[x[1] - 1] + a[x[1]] + a[5 + x[1]] == 9;",
		"long table":       "static constant short t[70000] = {3, [69999] = 4}; *x = t[x[1] - 1] + t[x[1]] + t[69998 + x[1]] == 7;",
		"address in union": "static global int v[2] = {5, 6}; static global union { long l; global int *p; } u[2] = {{1}, {.p = v + 1}}; *x = *u[x[1]].p == 6;",
		"generic address":  "static global int v[2] = {5, 6}; static int *global p = v + 1; *x = *p == 6 && to_global(p) && !to_local(p);",
	} {
		t.Run(name, func(t *testing.T) {
			source, x := "kernel void k(global int *x) {"+body+"}", []int32{0, 1}
			m, err := exportSource(t, source, "-cl-std=CL2.0", spirvir.ExportOptions{})
			checkExported(t, m, err)
			kerneltest.Each(t, kerneltest.Launch{Source: source, Options: "-cl-std=CL2.0", Global: []int{1}, Args: []any{x}}, func(t *testing.T) {
				if x[0] != 1 {
					t.Error("does not hold")
				}
			})
		})
	}
}

// With its built-ins linked, a kernel has the ops that the front end never makes.
func TestExportLinkedBuiltins(t *testing.T) {
	options, err := compile.ParseOptions("-cl-std=CL3.0")
	if err != nil {
		t.Fatal(err)
	}
	program, log, err := compile.Build(compile.Source{Text: `kernel void k(global int *x) {
		int id = get_global_id(0), next = sub_group_shuffle(id, 1), *p = x;
		atomic_add(x, 3 + id);
		atomic_cmpxchg(x + 1, 5, 6);
		mem_fence(CLK_GLOBAL_MEM_FENCE);
		barrier(CLK_GLOBAL_MEM_FENCE);
		if (id) return;
		atomic_store((atomic_int *)p + 2, atomic_load((atomic_int *)p) + next + get_work_dim());
		x[3] = clz(x[3]) + (to_global(p) != 0) + (to_local(p) != 0);
		x[4] = as_int(fmin(as_float(x[4]), 0.0f));
		x[5] = fmax(floor(x[5] / 2.0f), NAN);
	}`}, options)
	if err != nil {
		t.Fatal(log)
	}
	program.Module = ir.Extract(program.Module.Kernels()...)
	if err := builtin.Link(program.Module); err != nil {
		t.Fatal(err)
	}
	const negativeZero = -1 << 31
	m, err := program.SPIRV(spirvir.ExportOptions{})
	checkExported(t, m, err)
	unit, log, err := compile.Import("", m, nil, options)
	if err != nil {
		t.Fatal(log)
	}
	back, log, err := compile.Link([]*compile.Unit{unit}, options)
	if err != nil {
		t.Fatal(log)
	}
	x := []int32{0, 5, 0, 1, negativeZero, 7}
	kerneltest.Run(t, kerneltest.Launch{Program: back, Global: []int{2}, Local: []int{2}, Args: []any{x}})
	if want := []int32{7, 6, 9, 32, 0, 3}; !slices.Equal(x, want) {
		t.Errorf("got %v, want %v", x, want)
	}
}
