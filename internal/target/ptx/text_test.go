package ptx_test

// What the text says, and that NVIDIA's assembler takes it.

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/ptx"
	"github.com/trefoil-cl/trefoil/internal/testenv"
)

func build(t testing.TB, source, options string) *compile.Program {
	t.Helper()
	parsed, err := compile.ParseOptions("-cl-std=CL3.0 " + options)
	if err != nil {
		t.Fatal(err)
	}
	program, log, err := compile.Build(compile.Source{Text: source}, parsed)
	if err != nil {
		t.Fatal(log)
	}
	program.Debug.Verify = true
	return program
}

func usualFacts() ptx.Facts {
	r := ptx.NewRange(1, [3]uint64{1 << 20, 1, 1}, [3]uint64{64, 1, 1}, [3]uint64{})
	facts := r.Facts()
	facts.NoAlias, facts.SmallObjects, facts.AlignedBuffers = true, true, true
	return facts
}

func TestSelection(t *testing.T) {
	const floats = "float x = as_float(in[GID]); out[GID] = as_int"
	for _, test := range []struct {
		name, body, options string
		stack               uint8
		counts              map[string]int
	}{
		{name: "read-only loads", body: "out[GID] += in[GID];", counts: map[string]int{"ld.global.nc": 1, "ld.global.u32": 1, "mul.wide": 1, "cvt": 0}},
		{name: "neighbours", body: "for (int i = 0; i < 8; i++) out[GID * 8 + i] = in[GID * 8 + 7 - i];", counts: map[string]int{"nc.v4.u32": 2, "st.global.v4": 2}},
		{name: "a row in batches", body: "int s = 0; for (int i = 0; i < n; i++) s += in[GID * 1024 + i]; out[GID] = s;", counts: map[string]int{"nc.v4.u32": 1, "nc.u32": 1, "nounroll": 1}},
		{name: "three lanes", body: "int3 v = ((global int4 *)in)[GID].xyz; out[GID] = v.x * v.y + v.z;", counts: map[string]int{"ld.global": 1}},
		{name: "a counter that wraps", body: "uint i = -19u; do n = n * n + i; while ((i += 7) < -4u && n % 8); out[GID] = n;", counts: map[string]int{"nounroll": 1}},
		{name: "nine trips from anywhere", body: "if (in[LID]) goto inside; while (n-- > 0) inside: for (uint i = in[GID], end = i + 9; i < end; i++) out[GID] = as_int(as_float(out[GID]) * ((float)((uint)out[min(i, 681u) * 3] >> 1 ^ out[min(i, 681u) * 3 + 1]) * out[0]));", counts: map[string]int{"nounroll": 1}},
		{name: "a stride over the range", body: "int s = 0; for (int i = GID; i < n; i += get_global_size(0)) s += in[i]; out[GID] = s;", counts: map[string]int{"nc.u32": 5, "div": 0}},
		{name: "high halves", body: "out[GID] = mul_hi(in[GID], n) + n / 7u;", counts: map[string]int{"mul.hi": 0}},
		{name: "vload", body: "vstore4(vload4(GID, in), GID, out + 2);", counts: map[string]int{"nc.v4.u32": 1, "st.global.v2": 2}},
		{name: "local memory", body: "scratch[LID] = n; WAIT; out[GID] = scratch[n];", counts: map[string]int{".shared.u32": 2, "cvta": 0, "bar.sync": 1}},
		{name: "tables", body: "constant int a[3] = {1, 5, 7}, b[3] = {2, 4, 9}; out[GID] = a[n] + b[LID];", counts: map[string]int{"ld.const": 1, "ld.global.nc": 1}},
		{name: "estimates", body: floats + "(sqrt(n / x) / 3);", counts: map[string]int{"div.full": 1, "sqrt.approx": 1, "div.rn": 0}},
		{name: "exact division", body: floats + "(sqrt(n / x) / 3);", options: "-cl-fp32-correctly-rounded-divide-sqrt", counts: map[string]int{"div.rn": 2, "sqrt.rn": 1}},
		{name: "fast maths", body: floats + "(n / sin(x));", options: "-cl-fast-relaxed-math", counts: map[string]int{"div.approx.ftz": 1, "sin.approx": 1}},
		{name: "barriers unrolled", body: "for (int i = get_local_size(0); i > 1; i /= 2) { scratch[LID] += scratch[i]; WAIT; }", counts: map[string]int{"bar.sync": 6, "bra": 0}},
		{name: "whole warps", body: "for (int i = 0; i < n; i++) out[GID] += sub_group_shuffle(in[GID], i);", counts: map[string]int{"31, -1;": 1, "vote": 0}},
		{name: "stacked", body: "scratch[LID] = in[GID] * in[LID]; WAIT; out[GID] = scratch[n];", stack: 4, counts: map[string]int{"ld.global": 5, "bar.sync": 1, "st.global": 4}},
	} {
		t.Run(test.name, func(t *testing.T) {
			program, facts := build(t, prelude+"KERNEL {"+test.body+"}", test.options), usualFacts()
			facts.Stack = ptx.Stack{Count: test.stack, ArgumentBytes: 256}
			facts.Hot = test.stack > 0
			code, err := program.PTX(program.Module.Func("k"), facts, 90)
			if err != nil {
				t.Fatal(err)
			}
			for part, want := range test.counts {
				if got := strings.Count(string(code.Text), part); got != want {
					t.Errorf("%q is there %d times, not %d:\n%s", part, got, want, code.Text)
				}
			}
		})
	}
}

// On a card, the call would hang.
func TestWaitingIsInlined(t *testing.T) {
	program := build(t, prelude+`NOINLINE bool take(global int *lock) { return atomic_xchg(lock, 1) == 0; }
		NOINLINE void acquire(global int *lock) { while (!take(lock)) {} }
		KERNEL { acquire(out); out[1]++; atomic_xchg(out, 0); }`, "-cl-opt-disable")
	if code, err := program.PTX(program.Module.Func("k"), ptx.Facts{}, 90); err != nil || strings.Contains(string(code.Text), "call") {
		t.Errorf("got %+v, %v", code, err)
	}
}

func TestWhatCannotBeStacked(t *testing.T) {
	for _, source := range []string{
		"KERNEL { for (int i = 0; i < in[GID]; i++) out[GID] += in[i]; }",
		"KERNEL { while (atomic_xchg(out, 1)) {} }",
		"KERNEL { int a[999]; a[n] = GID; out[GID] = a[in[0]]; }",
		"NOINLINE int id(void) { return GID; } KERNEL { out[id()] = 1; }",
	} {
		program, facts := build(t, prelude+source, ""), usualFacts()
		facts.Stack.Count = 2
		if _, err := program.PTX(program.Module.Func("k"), facts, 90); !errors.Is(err, ptx.ErrCannotStack) {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func TestLimits(t *testing.T) {
	for source, want := range map[string]string{
		"KERNEL { volatile int big[1 << 18]; big[n] = 1; }":                                     "'big' takes the private memory",
		"typedef struct { int a[9000]; } T; kernel void k(global int *p, T t) { *p = t.a[1]; }": "the GPU's limit is 32764",
	} {
		program := build(t, prelude+source, "")
		if _, err := program.PTX(program.Module.Func("k"), ptx.Facts{}, 90); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}

func TestGrids(t *testing.T) {
	code, block := &ptx.Code{}, make([]byte, 256)
	got := slices.Collect(code.Grids(ptx.NewRange(2, [3]uint64{10, 1<<16 + 1, 1}, [3]uint64{4, 1, 1}, [3]uint64{}), block))
	want := []ptx.Grid{
		{Groups: [3]uint32{2, 65535, 1}, Threads: [3]uint32{4, 1, 1}}, {Groups: [3]uint32{1, 65535, 1}, Threads: [3]uint32{2, 1, 1}},
		{Groups: [3]uint32{2, 2, 1}, Threads: [3]uint32{4, 1, 1}}, {Groups: [3]uint32{1, 2, 1}, Threads: [3]uint32{2, 1, 1}},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// .ci/run also assembles every kernel that any test has run.
func TestExamplesAssembleWithoutSpills(t *testing.T) {
	ptxas := testenv.Tool(t, "ptxas")
	sources := []string{"kernel void add(global int *p) { *p = 1; } kernel void _(void) {} kernel void WARP_SZ(void) {}"}
	for _, name := range []string{"matmul.cl", "saxpy.cl", "sum.cl"} {
		text, err := os.ReadFile(filepath.Join("../../../examples", name))
		if err != nil {
			t.Fatal(err)
		}
		sources = append(sources, string(text))
	}
	for i, source := range sources {
		// The assembler has dropped the cards before sm_75, but reads what was written for them.
		for arch, card := range map[int]string{70: "sm_75", 90: "sm_90", 120: "sm_120"} {
			program, file := build(t, source, ""), filepath.Join(t.TempDir(), "k.ptx")
			text, err := program.PTXModule(program.Module.Kernels(), arch)
			if err = errors.Join(err, os.WriteFile(file, text, 0o666)); err != nil {
				t.Fatal(err)
			}
			if out, err := exec.CommandContext(t.Context(), ptxas, "-arch", card, "--warn-on-spills", "-o", os.DevNull, file).CombinedOutput(); err != nil || len(out) > 0 {
				t.Errorf("source %d for %s: %v\n%s", i, card, err, out)
			}
		}
	}
}

func TestLoopsHaveOneEntry(t *testing.T) {
	for _, options := range []string{"", "-cl-opt-disable"} {
		program := build(t, prelude+"KERNEL { if (in[0]) goto inside; while (n-- > 0) { out[GID] += n; inside: if (++out[GID + 64] & 3) break; } }", options)
		irreducible := map[string]bool{}
		program.Debug.After = func(pass string, m *ir.Module) {
			f := m.Funcs[len(m.Funcs)-1]
			irreducible[pass] = ir.FindLoops(f, ir.Dominators(f)).Irreducible
		}
		if _, err := program.PTX(program.Module.Func("k"), usualFacts(), 90); err != nil {
			t.Fatal(err)
		}
		if !irreducible["extract"] || irreducible["compact"] {
			t.Errorf("with options %q, it has two entries: at first %v, at last %v", options, irreducible["extract"], irreducible["compact"])
		}
	}
}
