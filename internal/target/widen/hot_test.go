package widen_test

// What widening does only for a hot kernel: patterns, records, leads and idle vectors.

import (
	"fmt"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/kerneltest"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/internal/target/widen"
	"github.com/trefoil-cl/trefoil/internal/target/x86"
)

// widenHot returns a hot kernel as it is when widened for AVX-512, without its cold blocks.
func widenHot(t *testing.T, body string) string {
	t.Helper()
	return widenHotAt(t, body, 16)
}

func widenHotAt(t *testing.T, body string, width int) string {
	t.Helper()
	options, _ := compile.ParseOptions("-cl-std=CL3.0")
	source := `kernel void k(global uint *out, global const uint *in, uint n) {
		local uint shared[512];
		uint x = get_global_id(0), lid = get_local_id(0), sum = 0;` + body + "}"
	program, log, err := compile.Build(compile.Source{Text: source}, options)
	if err != nil {
		t.Fatal(log)
	}
	var text string
	facts := abi.Facts{LocalSize: [3]uint32{256, 1, 1}, ZeroOffset: true, SmallIDs: true, SmallObjects: true, NoAlias: true, Hot: true}
	m, err := program.Kernel(program.Module.Kernels()[0], facts)
	if err != nil {
		t.Fatal(err)
	}
	locals, _ := abi.LocalLayout(m)
	_, err = (&x86.Target{AVX512: true}).Compile(m, widen.Options{Facts: facts, Optimise: true, Width: width, Locals: locals, Address: func(*ir.Global) uint64 { return 4096 }, After: func(step string, m *ir.Module) {
		if f := m.Funcs[len(m.Funcs)-1]; step == "bind" {
			for _, block := range f.Blocks {
				for _, v := range block.Values {
					if !block.Cold {
						text += fmt.Sprintf("%v %v", f.Op(v), f.Type(v))
						if n, ok := f.ConstSigned(append(f.Args(v), ir.None, ir.None)[1]); ok {
							text += fmt.Sprint(" ", n)
						}
						text += "\n"
					}
				}
			}
		}
	}}, false)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestHotAccessesNeedNoGather(t *testing.T) {
	for name, body := range map[string]string{
		"partner":          "out[x ^ 4] = in[x ^ 33];",
		"butterfly":        "uint j = 2 * x - (x & 3); out[j] = in[x]; out[j + 4] = in[x / 2];",
		"row of a flat id": "out[x] = in[x / 640] + in[x % 640];",
		"ragged rows":      "out[x] = in[x / 1000] + in[x % 1000] + in[x / n];",
		"clamped pixels":   "out[x] = as_uint(((global const uchar4 *)in)[clamp((int)x - 1, 0, (int)n)].wzyx);",
		"scattered float4": "vstore4(vload4(in[x], in) + 1, x * 100, out);",
		"sub-group's row":  "out[x] = sub_group_reduce_add(in[get_sub_group_id() * n + get_sub_group_local_id()]);",
	} {
		if text := widenHot(t, body); strings.Contains(text, "gather") || strings.Contains(text, "scatter") {
			t.Errorf("%s:\n%s", name, text)
		}
	}
}

func TestRecordsThatAreTreatedAlikeNeedNoShuffle(t *testing.T) {
	text := widenHot(t, `float4 total = 0;
		for (uint k = 0; k < n; k++) total += ((global const float4 *)in)[x + k] * in[k];
		((global float4 *)out)[x] = total;`)
	if strings.Contains(text, "shuffle") || !strings.Contains(text, "fma f32x16") {
		t.Error(text)
	}
}

func TestHotLoops(t *testing.T) {
	for name, test := range map[string]struct{ body, has string }{
		"a row walk loads rows":          {"for (uint k = 0; k < n; k++) sum += in[x * n + k]; out[x] = sum;", "load i32x4\n"},
		"a column walk keeps a frame":    {"for (uint k = 0; k < n; k++) sum += in[k * 4096 + x]; out[x] = sum;", "add i32 4\n"},
		"a group's stride needs no mask": {"for (uint i = lid; i < n; i += 256) sum += in[i]; out[x] = sum;", "\nload i32x16\n"},
		"one atomic for a vector":        {"out[1 + atomic_add(out, in[x])] = 1;", "shuffle i32x16"},
		"a reduction stops early": {`shared[lid] = in[x];
			for (uint s = 128; s > 0; s /= 2) { barrier(CLK_LOCAL_MEM_FENCE); if (lid < s) shared[lid] += shared[lid + s]; }
			if (lid == 0) out[x] = shared[0];`, "ult bool 32\n"},
	} {
		if text := widenHot(t, test.body); !strings.Contains(text, test.has) {
			t.Errorf("%s: no %q in\n%s", name, test.has, text)
		}
	}
}

// Stores wait for the last of their group, and loads go with the first of theirs.
func TestGroupedLoadsSeeEarlierGroupedStores(t *testing.T) {
	out := make([]uint32, 2*groupSize)
	kerneltest.Run(t, kerneltest.Launch{
		Source: `kernel void k(global uint *out) {
			global uint *words = out + 2 * get_global_id(0);
			global ushort *halves = (global ushort *)words;
			halves[2] = 7;
			uint first = words[0];
			halves[0] = first + 1;
			halves[3] = words[1] + 1;
		}`,
		Global: []int{groupSize}, Local: []int{groupSize}, Args: []any{out}, EveryWidth: true,
	})
	if out[0] != 1 || out[1] != 8<<16|7 {
		t.Errorf("got %#x", out[:2])
	}
}

// Each work-item must get a place of its own, in the order of its vector's lanes.
func TestAtomicsOnOneAddressGiveDistinctResults(t *testing.T) {
	const count = 200
	total, marks := make([]uint32, 1), make([]uint32, 3*count)
	kerneltest.Each(t, kerneltest.Launch{
		Source: `kernel void k(global uint *total, global uint *marks) {
			uint x = get_global_id(0), size = x % 4;
			if (size > 0)
				for (uint i = atomic_add(total, size); size > 0; size--) marks[i++]++;
		}`,
		Global: []int{count}, Local: []int{40}, Args: []any{total, marks}, EveryWidth: true,
	}, func(t *testing.T) {
		for i, mark := range marks {
			if (mark == 1) != (i < count/4*6) || mark > 1 || total[0] != count/4*6 {
				t.Fatalf("place %d of %d was taken %d times", i, total[0], mark)
			}
		}
	})
}

func TestColumnWalkMayReadConstants(t *testing.T) {
	const rows, pitch, items = 64, 4096, 64
	in, out := make([]uint32, rows*pitch), make([]uint32, items)
	for i := range in {
		in[i] = uint32(i % pitch)
	}
	kerneltest.Run(t, kerneltest.Launch{
		Source: `kernel void weigh(global uint *out, global const uint *in, constant uint *weights, uint rows) {
			uint x = get_global_id(0), sum = 0;
			for (uint k = 0; k < rows; k++) sum += in[k * 4096 + x] * weights[k & 1];
			out[x] = sum;
		}`,
		Global: []int{items}, Local: []int{items}, Args: []any{out, in, []uint32{1, 2}, uint32(rows)}, EveryWidth: true,
	})
	for x, sum := range out {
		if want := uint32(x * 3 * rows / 2); sum != want {
			t.Fatalf("column %d sums to %d, not %d", x, sum, want)
		}
	}
}
