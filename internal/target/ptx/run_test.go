package ptx_test

// Kernels for what only this target does. kerneltest compares the card, or else the simulator, with the
// interpreter; where the size of a sub-group matters, the tests know the answer.

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

func counting(n int) []int32 {
	values := make([]int32, n)
	for i := range values {
		values[i] = int32(i*i*7919%1009 - 300)
	}
	return values
}

const prelude = `
#define NOINLINE __attribute__((noinline))
#define KERNEL kernel void k(global int *out, global const int *in, local int *scratch, int n)
#define GID (int)get_global_id(0)
#define LID (int)get_local_id(0)
#define WAIT barrier(CLK_LOCAL_MEM_FENCE)
`

func launch(source string, global, local []int) (l kerneltest.Launch, out []int32) {
	out = make([]int32, 4096)
	return kerneltest.Launch{
		Source: prelude + source, Options: "-cl-std=CL3.0", Global: global, Local: local, EveryWidth: true,
		Args: []any{out, counting(4096), kerneltest.Local(256), int32(5)},
	}, out
}

func TestAgainstInterpreter(t *testing.T) {
	for name, source := range map[string]string{
		"pointers of every space in memory": `global int g[2] = {3, 4};
			NOINLINE int sum(int **p) { return *p[0] + *p[1] + *p[2] + (to_local(p[1]) != 0) + 2 * (to_private(p[2]) != 0) + 4 * (to_global(p[1]) != 0); }
			KERNEL { int own = GID, *p[3] = {g + (GID & 1), scratch + LID, &own}; scratch[LID] = in[GID]; out[GID] = sum(p); }`,
		"null among local pointers": `KERNEL { local int a[64]; a[LID] = GID; local int *p = in[GID] > 0 ? a : 0; WAIT; out[GID] = p ? p[LID / 2] : -1; }`,
		"pointer before its window": `KERNEL {
			local int a[64]; a[LID] = in[GID]; WAIT; int s = 0;
			for (local int *p = a + LID; p >= a; p -= n) s += *p;
			out[GID] = s; }`,
		"swapped buffers": `KERNEL {
			local int a[64]; local int *from = a, *to = scratch; from[LID] = in[GID];
			for (int i = 0; i < n; i++) { WAIT; to[LID] = from[LID] + from[LID / 2]; local int *t = to; to = from; from = t; }
			out[GID] = from[LID]; }`,
		"written through another name": `KERNEL { global int *p = n > 2 ? out : out + 2048; int old = out[GID]; p[GID] = in[GID]; out[GID + 1024] = old + out[GID]; }`,
		"packed fields": `typedef struct __attribute__((packed)) { char c; int i; long l; short4 s; } T;
			KERNEL { global T *to = (global T *)out + GID; const global T *from = (const global T *)in + GID;
			*to = *from; to->i += from->l; to->l = from->i; to->s = from->s.wzyx; }`,
		"vectors at odd places": `KERNEL { vstore3(vload3(GID, (const global short *)in + 1), GID, (global short *)out + 3);
			vstore16(vload16(GID, (const global uchar *)in + n), GID, (global uchar *)(out + 1024) + 2); }`,
		"neighbours with a store between": `KERNEL { global int *p = out + 4 * GID, *q = out + 4 * GID + n - 4;
			p[0] = GID; p[1] = 2; int a = p[0]; *q += a; p[2] = p[1]; p[3] = a; p[0] = *q; }`,
		"neighbours of several types": `KERNEL { const global char *c = (const global char *)in + 16 * GID; global short *s = (global short *)out + 8 * GID;
			s[1] = c[1]; s[0] = c[0]; s[3] = (uchar)c[3]; s[2] = c[2]; ((global float *)s)[2] = ((const global int *)c)[2]; ((global int *)s)[3] = ((const global int *)c)[3]; }`,
		"long copy": `typedef struct { short s[101]; } T;
			KERNEL { T t = {0}; t.s[LID] = GID; if (GID < 30) ((global T *)out)[GID] = t; }`,
		"launch seen from a call": `constant int table[4] = {5, 6, 7, 8}; constant int *constant second = table + 1;
			NOINLINE int f(bool b, short3 v) { return table[v.z & 3] + second[b] + get_global_id(0) * get_num_groups(0) + get_global_size(0); }
			KERNEL { out[GID] = f(GID & 1, (short3)(0, 1, in[GID])) + table[n & 3]; }`,
		"addresses that step": `KERNEL { int s = 0;
			for (int i = n; i > 0; i--) s += in[GID + i * n] * in[(n - i) * 3 + 1];
			for (uint i = 0; i < n; i++) { s += in[GID + 40 - i * n]; if (i - 1 < 3) s ^= in[i - 1]; }
			for (uint i = 0; i < 4 * n; i++) if (i * 0x40000001u < 64) s += in[i * 0x40000001u];
			out[GID] = s; }`,
		"counted loops": `KERNEL { int s = 0, t = 1, last = 0;
			for (int i = LID % 7; i < LID; i++) { int swapped = s; s = t + in[i]; t = swapped; last = i; }
			for (int i = last; i >= 0; i -= 3) if (in[i] > 0) s += in[i + t % 2 + 1];
			for (uint i = -20u - LID; i != -2u; i++) s = s * 3 + in[i % 64];
			for (long i = 0; i <= s % 32; i += 2) t += in[i];
			uint i = -9u; do t = t * 5 + in[i % 64]; while ((i += 7) < -1u && t % 9);
			_Pragma("unroll 3") for (int i = n; i < LID; i++) t = t * t + i;
			out[GID] = s + t; }`,
		"steps that are not constant": `KERNEL { int s = 0;
			for (int i = LID; i < GID; i += n) s = s * 3 + in[i];
			for (size_t i = GID; i <= 2000; i += get_global_size(0)) s = s * 3 + in[i];
			for (uint i = LID; i < 90; i -= n) s = s * 3 + in[i];
			for (uint i = 0, step = 0x0ffffff0u + LID; i < 0xe0000000u; i += step) s = s * 3 + in[i >> 24];
			out[GID] = s; }`,
		"a high half added thrice": `KERNEL { int h = mul_hi(in[GID], 12345677), x = clz(GID) + h + h + h; out[GID] = n + x + x + x; }`,
		"bytes of a float": `KERNEL { float f = in[GID] * 1.1f; global char *p = (global char *)(out + 4 * GID);
			p[0] = as_char4(f).x; *(global short *)(p + 2) = as_short2(f).x; out[4 * GID + 1] = as_char4(f).x + as_short2(f).x;
			vstore_half(f, 4, (global half *)p); out[4 * GID + 3] = vload_half(0, (half *)&f) > 1; }`,
		"one load under two guards": `KERNEL { int x = in[GID] > 0 || in[GID + 1] > 0 ? (short)out[1024 + GID] + 1 : n; out[GID] = x; }`,
		"division of longs":         `KERNEL { long x = (long)in[GID] << (GID & 32), y = in[GID + 1] / n; out[GID] = y ? x / y + x % y + (ulong)x / y : 0; }`,
		"groups that branch apart": `KERNEL { int g = get_group_id(0), s = in[0];
			if (g == 3) return;
			scratch[LID] = in[GID];
			if (g & 1) { WAIT; for (int i = 0; i < n; i++) s += scratch[i] * in[i]; } else if (in[GID] > 0) s = atomic_add(out + 1024 + GID, 2);
			if (GID == 70) out[2000] = n;
			out[GID] = s; }`,
		"barrier after returns": `KERNEL { if (LID % 8 > 5) return; scratch[LID] = in[GID]; WAIT; out[GID] = scratch[LID ^ 1]; }`,
	} {
		t.Run(name, func(t *testing.T) {
			for _, items := range []int{160, 150} {
				l, _ := launch(source, []int{items}, []int{32})
				if items%32 == 0 || !strings.Contains(source, "WAIT") {
					kerneltest.Run(t, l)
				}
			}
		})
	}
}

func TestStructArgument(t *testing.T) {
	type record struct {
		Tag    [4]int8
		Values [9]int32
	}
	kerneltest.Run(t, kerneltest.Launch{
		Source: `typedef struct { char tag[4]; int values[9]; } T;
			kernel void k(global int *out, char c, T t, short3 v) { int i = get_global_id(0); out[i] = t.values[i % 9] + t.tag[i & 3] * c + v.z; }`,
		Global: []int{40},
		Args:   []any{make([]int32, 40), int8(-3), record{[4]int8{1, -2, 3, -4}, [9]int32(counting(9))}, [4]int16{1, 2, -700}},
	})
}

// Each work-item sums in[] over the lanes that the body should bring together.
func TestWarpsMeet(t *testing.T) {
	const items, groupSize = 160, 80 // with a partial warp in each group
	in := counting(items)
	total := func(id int) (sum int32) {
		first := id/groupSize*groupSize + id%groupSize/32*32
		for _, x := range in[first:min(first+32, (id/groupSize+1)*groupSize)] {
			sum += x
		}
		return sum
	}
	for _, test := range []struct {
		name, body string
		want       func(id int) int32
	}{
		{"all", "x = sub_group_reduce_add(x);", total},
		{"one warp, after a branch", `if (get_sub_group_id() != 1) { if (x > 0) out[1024 + GID] = 1; x = sub_group_reduce_add(x); } WAIT;`,
			func(id int) int32 { return map[bool]int32{true: in[id], false: total(id)}[id%groupSize/32 == 1] }},
		{"after a loop", `if (get_sub_group_id() < n) { for (int i = 0; i < LID % n; i++) out[1024 + GID] += in[i]; x = sub_group_reduce_add(x); } WAIT;`, total},
		{"half the lanes", "if (LID & 1) x = sub_group_shuffle_xor(x, 2); WAIT;", func(id int) int32 { return in[id^id&1<<1] }},
		{"fewer on each trip", "for (int i = 0; i < LID / 2 % n; i++) x = sub_group_shuffle_xor(x, 1); WAIT;",
			func(id int) int32 { return in[id^id%groupSize/2%5&1] }},
		{"paths that join", "if (LID & 4 || in[GID & ~1] > 0) x = sub_group_shuffle_xor(x, 1); WAIT;",
			func(id int) int32 { return map[bool]int32{true: in[id^1], false: in[id]}[id&4 != 0 || in[id&^1] > 0] }},
		{"the group", "x = work_group_scan_inclusive_add(x) - work_group_scan_exclusive_add(x);", func(id int) int32 { return in[id] }},
	} {
		t.Run(test.name, func(t *testing.T) {
			l, out := launch(fmt.Sprintf("KERNEL { int x = in[GID]; %s out[GID] = x; }", test.body), []int{items}, []int{groupSize})
			l.GPUOnly = true
			want := make([]int32, items)
			for id := range want {
				want[id] = test.want(id)
			}
			kerneltest.Each(t, l, func(t *testing.T) {
				if !slices.Equal(out[:items], want) {
					t.Errorf("got %v\nwant %v", out[:items], want)
				}
			})
		})
	}
}
