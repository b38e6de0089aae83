package widen_test

// Random kernels that are dense in what a hot variant treats specially. Package kernelgen covers the rest.

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

var (
	seeds     = flag.Uint64("seeds", 30, "the number of random kernels")
	firstSeed = flag.Uint64("first-seed", 0, "the seed of the first random kernel")
)

// generator writes kernels without private arrays, in which each work-item owns one record of the output.
type generator struct {
	*rand.Rand
	text  strings.Builder
	words int // in a record
}

func (g *generator) line(format string, args ...any) { fmt.Fprintf(&g.text, format+"\n", args...) }

func (g *generator) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

// fill puts a small number for $n.
func (g *generator) fill(choices ...string) string {
	return strings.ReplaceAll(g.oneOf(choices...), "$n", fmt.Sprint(g.IntN(8)))
}

func (g *generator) place() string {
	return g.fill("x ^ $n", "x ^ 16", "(x & 3) * 5 + x / 4", "2 * x - (x & 7)", "x / 16 * 3 + $n", "id / 40", "id % 48", "id % 32 * 3", "id / (n + 1) + x",
		"x >> (n & 7)", "(x + $n) & 3", "255 - lid", "(x | 6) + y", "(x + $n) / 8", "clamp((int)x - $n, 0, 20)", "id * 5", "id * 11", "in[id] & 511", "x * 2 + 1",
		"((int)x - 9) / 40 + 3", "((int)x - 9) % 40 + 40", "(ulong)x / 64 * 9 + (x & 63)", "(x * 4 + 3) / 8", "id % (n + 20)", "y")
}

func (g *generator) test() string {
	return g.fill("x < 32", "lid < 16", "lid <= 15", "(x ^ 16) > x", "(x ^ 2) > x", "x % 4 == 0", "x < n", "x >= 5 && y < 3", "in[id] & 1", "(x & 32) == 0", "lid == 0", "n > 9")
}

func (g *generator) access() string {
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
			"for (uint k = 1; k <= (n & 7); k++) mine[k] += mine[k - 1];",
			"for (uint k = 0; k < 4 + (n & 1); k++) { mine[k + 1] = v; v = v * 3 + mine[7 - k]; }",
			"for (uint k = 0; k < 4 + (n & 1); k++) { mine[k + 2] = v; v = v * 3 + mine[k]; }")
	}
	return strings.ReplaceAll(g.oneOf(choices...), "@", place)
}

func (g *generator) loop() string {
	counter, limit := g.oneOf("int", "uint", "size_t"), g.oneOf("n % 24", "(uint)get_group_id(0) + 9", "21", "in[0] % 23")
	body := g.oneOf("v = v * 3 + #;", "if (# & 1) v += k; else mine[0]++;", "for (uint j = 0; j < (# & 3); j++) v = v * 5 + j;")
	head, element, _ := strings.Cut(g.fill(
		"k = 0; k < L; k++|in[id * 23 + k]", "k = $n; k <= L; k++|bytes[id * 31 + 2 * k]", "k = 0; k != L; k++|in[id * (n & 15) + 30 - k]",
		"k = id * 9; k < id * 9 + L; k++|((global const ushort *)in)[k]", "k = x; k < L; k += 2|(uint)((global const ulong *)in)[y + 7 * x + k]",
		"k = 0; k < L; k++|in[k * 512 + x]", "k = x; k < (L) * 512 + 40; k += 512|in[k]", "k = lid; k < (L) * 33; k += size|in[k]",
		"k = x; k < L; k += 32|in[k]", "k = get_local_id(1); k < L; k++|in[k * 600 + x]"), "|")
	return fmt.Sprintf("for (%s %s) { %s }", counter, strings.ReplaceAll(head, "L", "("+counter+")("+limit+")"), strings.ReplaceAll(body, "#", element))
}

// vectors computes on whole records, which lie side by side in memory.
func (g *generator) vectors() string {
	n := g.oneOf("2", "3", "4", "4", "4", "8")
	steps := []string{
		"q += vloadN(id + $n, in) * n;", "q ^= vloadN(clamp((int)x - $n, 0, 50), in) >> 3;", "q = q * v + vloadN($n, in);", "q = max(q, vloadN(x, in + 1));",
		"for (uint k = 0; k < n % 5; k++) q = q * 3 + vloadN(id + k, in) * in[k];", "for (uint k = 0; k < (v & 3); k++) q += vloadN(id, in);", "q.x += 1;",
		"if (n & 1) q -= vloadN(id + 2, in);", "if (v & 1) q += vloadN(id + 9, in);", "v += q.y;", "q = convert_uintN(convert_ulongN(q) * 77777 >> 20);",
		"q = q > 1u << 31 ? q : ~q;", "q += vloadN(id, records + 512 * 8 * (N % 7));",
	}
	text := "{ uintN q = vloadN(id, in);"
	for range 1 + g.IntN(4) {
		text += " " + g.fill(steps...)
	}
	return strings.ReplaceAll(text+" vstoreN(q, id, records + 512 * 8 * (N % 7)); }", "N", n)
}

func (g *generator) stages() string {
	return "shared[lid] = v;\n" + g.oneOf(
		"for (uint s = size / 2; s > 0; s /= 2) { SYNC; if (lid < s) shared[lid] += shared[lid + s]; }",
		"for (uint s = 64; s > 0; s >>= 1) { SYNC; if (lid < s && lid + s < size) v += shared[lid] = shared[lid] * 3 + shared[lid + s]; }",
		"for (uint s = 1; s < size; s *= 2) { SYNC; uint i = 2 * s * lid; if (i + s < size) shared[i] ^= shared[i + s] + 1; }",
		"for (uint s = 1; s < size; s *= 2) { SYNC; uint p = lid ^ s; if (p > lid && p < size) { uint t = shared[p]; shared[p] = shared[lid] + 1; shared[lid] = t; } }",
	) + "\nSYNC; " + g.oneOf("v += shared[lid];", "if (lid == 0) v += shared[0];") + " SYNC;"
}

func randomKernel(seed uint64) (source string, words int) {
	g := generator{Rand: rand.New(rand.NewPCG(seed, 2))}
	g.words = []int{1, 2, 8, 10, 40}[g.IntN(5)]
	g.line(`#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
kernel void random(global uint *out, global uint *totals, global uint *records, global const uint *in, uint n) {
	local uint shared[256];
	global const uchar *bytes = (global const uchar *)in;
	uint x = get_global_id(0), y = get_global_id(1), id = x + get_global_size(0) * y, v = in[id];
	uint lid = get_local_id(0) + get_local_size(0) * get_local_id(1), size = get_local_size(0) * get_local_size(1);
	global uint *mine = out + (%s) * %d;`, g.oneOf("id", "id", "id ^ 5", "2 * id - (id & 3)", "id / 2 + id % 2 * 256", "id * 7 % 512", "511 - id"), g.words)
	for range 1 + g.IntN(6) {
		switch g.IntN(11) {
		case 8, 9:
			g.line("%s", g.vectors())
		case 10:
			g.line("if (%s) %s", g.test(), g.vectors())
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

func TestRandomKernelsAgreeAtEveryWidth(t *testing.T) {
	ranges := [][2][]int{{{256}, {128}}, {{128}, {64}}, {{64, 4}, {32, 2}}, {{96}, {48}}, {{40, 4}, {20, 2}}, {{100}, {64}}, {{16, 8}, {2, 8}}}
	for seed := *firstSeed; seed < *firstSeed+*seeds && !t.Failed(); seed++ {
		rng, in := rand.New(rand.NewPCG(seed, 1)), make([]uint32, 1<<14)
		for i := range in {
			in[i] = rng.Uint32()
		}
		source, words := randomKernel(seed)
		sizes := ranges[rng.IntN(len(ranges))]
		if !t.Run(fmt.Sprint(seed), func(t *testing.T) {
			kerneltest.Run(t, kerneltest.Launch{
				Source: source, Options: "-w", EveryWidth: true, Global: sizes[0], Local: sizes[1], Indirect: seed%5 == 0,
				Args: []any{make([]uint32, 512*words), make([]uint32, 5), make([]uint32, 512*8*5), in, rng.Uint32N(100)},
			})
		}) {
			t.Logf("global and local sizes %v of:\n%s", sizes, source)
		}
	}
}
