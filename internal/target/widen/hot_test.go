package widen_test

// What widening does only for a hot kernel: patterns, records, leads and idle vectors.

import (
	"fmt"
	"math/rand/v2"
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
	_, err = (&x86.Target{AVX512: true}).Compile(m, widen.Options{Facts: facts, Optimise: true, Width: 16, Locals: locals, After: func(step string, m *ir.Module) {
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

// hotGenerator writes kernels without private arrays, in which each work-item owns one record of the output.
type hotGenerator struct {
	generator
	words int // in a record
}

func (g *hotGenerator) place() string {
	return g.fill(0, "x ^ $n", "x ^ 16", "(x & 3) * 5 + x / 4", "2 * x - (x & 7)", "x / 16 * 3 + $n", "id / 40", "id % 48", "id % 32 * 3", "id / (n + 1) + x",
		"x >> (n & 7)", "(x + $n) & 3", "255 - lid", "(x | 6) + y", "(x + $n) / 8", "clamp((int)x - $n, 0, 20)", "id * 5", "id * 11", "in[id] & 511", "x * 2 + 1",
		"((int)x - 9) / 40 + 3", "((int)x - 9) % 40 + 40", "(ulong)x / 64 * 9 + (x & 63)", "(x * 4 + 3) / 8", "id % (n + 20)", "y")
}

func (g *hotGenerator) test() string {
	return g.fill(0, "x < 32", "lid < 16", "lid <= 15", "(x ^ 16) > x", "(x ^ 2) > x", "x % 4 == 0", "x < n", "x >= 5 && y < 3", "in[id] & 1", "(x & 32) == 0", "lid == 0", "n > 9")
}

func (g *hotGenerator) access() string {
	place := "(" + g.place() + ")"
	choices := []string{
		"v += in[@];", "v = v * 3 + in[@] - in[@ + 1] * in[@ + 3];", "{ uint4 q = vload4(@, in); v += q.x * q.w ^ q.y; }", "{ uint2 q = vload2(@, in); v += q.x - q.y; }",
		"{ uint3 q = ((global const uint3 *)in)[@]; v ^= q.x + q.y * q.z; }", "{ uchar4 q = ((global const uchar4 *)in)[@]; v += q.x + 3 * q.z - q.w; }",
		"{ uchar3 q = vload3(@, bytes); v += q.x * q.y + q.z; }", "{ ulong4 q = vload4(@, (global const ulong *)in); v += (q.x + q.z * q.w) >> 9; }",
		"{ short8 q = vload8(@, (global const short *)in); v += q.s0 + q.s3 * q.s7; }", "v += bytes[@];", "v ^= ((global const ulong *)in)[@] >> 20;",
		"mine[0] += v;", "((global uchar *)mine)[1] = v;", "*(global uchar4 *)mine = as_uchar4(v).wzxy;", "vstore2((ushort2)(v, x), 0, (global ushort *)mine);",
		"atomic_add(totals, v);", "atomic_max(totals + 1, v);", "atomic_sub(totals + 2, 3);", "atomic_min((global int *)totals + 3, v);", "atomic_xor(totals + 4, v);",
	}
	if g.words >= 2 {
		choices = append(choices, "vstore2((uint2)(v, x), 0, mine);", "mine[1] = v; v += mine[0]; mine[0] = y; v ^= mine[1];")
	}
	if g.words >= 8 {
		choices = append(choices, "vstore4((uint4)(v, x, y, n), 1, mine);", "vstore3((uint3)(v, x, 1), 0, mine + 2);", "vstore8(vload8(0, mine).s76543210 + v, 0, mine);",
			"vstore4((ulong4)(v, x, ~(ulong)v, 5), 0, (global ulong *)mine);", "for (uint k = 0; k < (n & 7); k++) mine[k] = mine[k] * 3 + v;",
			"for (uint k = 1; k <= (n & 7); k++) mine[k] += mine[k - 1];")
	}
	return strings.ReplaceAll(g.oneOf(choices...), "@", place)
}

func (g *hotGenerator) loop() string {
	counter, limit := g.oneOf("int", "uint", "size_t"), g.oneOf("n % 24", "(uint)get_group_id(0) + 9", "21", "in[0] % 23")
	body := g.oneOf("v = v * 3 + #;", "if (# & 1) v += k; else mine[0]++;", "for (uint j = 0; j < (# & 3); j++) v = v * 5 + j;")
	head, element, _ := strings.Cut(g.fill(0,
		"k = 0; k < L; k++|in[id * 23 + k]", "k = $n; k <= L; k++|bytes[id * 31 + 2 * k]", "k = 0; k != L; k++|in[id * (n & 15) + 30 - k]",
		"k = id * 9; k < id * 9 + L; k++|((global const ushort *)in)[k]", "k = x; k < L; k += 2|(uint)((global const ulong *)in)[y + 7 * x + k]",
		"k = 0; k < L; k++|in[k * 512 + x]", "k = x; k < (L) * 512 + 40; k += 512|in[k]", "k = lid; k < (L) * 33; k += size|in[k]",
		"k = x; k < L; k += 32|in[k]", "k = get_local_id(1); k < L; k++|in[k * 600 + x]"), "|")
	return fmt.Sprintf("for (%s %s) { %s }", counter, strings.ReplaceAll(head, "L", "("+counter+")("+limit+")"), strings.ReplaceAll(body, "#", element))
}

func (g *hotGenerator) stages() string {
	return "shared[lid] = v;\n" + g.oneOf(
		"for (uint s = size / 2; s > 0; s /= 2) { SYNC; if (lid < s) shared[lid] += shared[lid + s]; }",
		"for (uint s = 64; s > 0; s >>= 1) { SYNC; if (lid < s && lid + s < size) v += shared[lid] = shared[lid] * 3 + shared[lid + s]; }",
		"for (uint s = 1; s < size; s *= 2) { SYNC; uint i = 2 * s * lid; if (i + s < size) shared[i] ^= shared[i + s] + 1; }",
		"for (uint s = 1; s < size; s *= 2) { SYNC; uint p = lid ^ s; if (p > lid && p < size) { uint t = shared[p]; shared[p] = shared[lid] + 1; shared[lid] = t; } }",
	) + "\nSYNC; " + g.oneOf("v += shared[lid];", "if (lid == 0) v += shared[0];") + " SYNC;"
}

func hotKernel(seed uint64) (source string, words int) {
	g := hotGenerator{generator: generator{Rand: rand.New(rand.NewPCG(seed, 2))}}
	g.words = []int{1, 2, 8, 10, 40}[g.IntN(5)]
	g.line(`#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
kernel void random(global uint *out, global uint *totals, global const uint *in, uint n) {
	local uint shared[256];
	global const uchar *bytes = (global const uchar *)in;
	uint x = get_global_id(0), y = get_global_id(1), id = x + get_global_size(0) * y, v = in[id];
	uint lid = get_local_id(0) + get_local_size(0) * get_local_id(1), size = get_local_size(0) * get_local_size(1);
	global uint *mine = out + (%s) * %d;`, g.oneOf("id", "id", "id ^ 5", "2 * id - (id & 3)", "id / 2 + id % 2 * 256", "id * 7 % 512", "511 - id"), g.words)
	for range 1 + g.IntN(6) {
		switch g.IntN(8) {
		case 0:
			g.line("%s", g.stages())
		case 1:
			g.line("if (%s) %s", g.test(), g.loop())
		case 2, 3:
			g.line("%s", g.loop())
		case 4, 5:
			g.line("if (%s) { %s %s }", g.test(), g.access(), g.access())
		default:
			g.line("%s", g.access())
		}
	}
	g.line("mine[0] += v;\n}")
	return g.text.String(), g.words
}

func TestRandomHotKernelsAgreeAtEveryWidth(t *testing.T) {
	ranges := [][2][]int{{{256}, {128}}, {{128}, {64}}, {{64, 4}, {32, 2}}, {{96}, {48}}, {{40, 4}, {20, 2}}, {{100}, {64}}, {{16, 8}, {2, 8}}}
	eachSeed(t, func(t *testing.T, seed uint64, rng *rand.Rand, in []uint32) {
		source, words := hotKernel(seed)
		sizes := ranges[rng.IntN(len(ranges))]
		runRandom(t, kerneltest.Launch{
			Source: source, Global: sizes[0], Local: sizes[1], Indirect: seed%5 == 0,
			Args: []any{make([]uint32, 512*words), make([]uint32, 5), in, rng.Uint32N(100)},
		})
	})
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
