package widen_test

// Kernels of kinds that the random ones do not reach.

import (
	"testing"

	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

// Each body has the buffers in, which counts up from 100, and out; its ids i and l; and n, which is 40.
func TestCorners(t *testing.T) {
	const helpers = `
		#define APART __attribute__((noinline))
		#define SYNC barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
		APART void set(int *p, int x) { *p = x; }
		APART int *pass(int *p) { return p; }
		APART long16 many(long16 a, char b, double16 c, float3 d, bool e, short8 f, int *g, uchar h, half j) {
			return a + b + convert_long16(c) + (long)d.z + e + f.s7 + *g + h + (long)j;
		}
		APART int forever(int x) { for (;;) x++; }
		typedef struct __attribute__((packed)) { char c; int i; short s; long w; } Packed;
		typedef struct Node { struct Node *next; int value; } Node;
	`
	bodies := map[string]string{
		"steps that cancel": `uint u = l + n - 40; if (u >= 3) out[i] = (in + (n - u))[u - 3];`,
		"one work-item reads, then writes": `local int x; if (l == 0) x = i; SYNC;
			int old; if (l == 0) old = x;
			out[i] = 1;
			if (l == 0) x = -5;
			SYNC; if (l == 0) out[i] = old * 100 + x;`,
		"one work-item reads or has 0, then writes": `local int x; if (l == 0) x = i; SYNC;
			int old = l == 0 ? x : 0;
			out[i] = 1;
			if (l == 0) x = -5;
			SYNC; out[i] = old * 100 + x;`,
		"all read what one uses": `global int *p = in + get_group_id(0); int old = *p;
			if (l == 0) set(p, -1);
			SYNC; if (l == 0) out[i] = old;`,
		"many arguments": `int x = i; long16 r = i & 1 ? many(i, -i, (double16)n, (float3)l, i > 5, (short8)-l, &x, i * 9, l)
			: many(n, 1, (double16)i, 2, 1, (short8)3, in + i, 200, 1); out[i] = r.s0 + r.sf;`,
		"generic pointers": `local int a[64]; int x = 0; int *p = i % 4 == 0 ? &x : i % 4 == 1 ? (int *)(a + l) : i % 4 == 2 ? (int *)(in + i) : 0;
			p = pass(p); if (p) set(p, i);
			out[i] = (p ? *p : -1) * 16 + !!to_global(p) + 2 * !!to_local(p) + 4 * !!to_private(p) + 8 * (p == &x);`,
		"list across a barrier": `Node nodes[5], *head = 0; for (int j = 0; j <= i % 5; j++) { nodes[j] = (Node){head, i + j}; head = nodes + j; }
			SYNC; int sum = 0; for (; head; head = head->next) sum += head->value; out[i] = sum;`,
		"packed": `Packed a[3]; for (int j = 0; j < 3; j++) a[j] = ((global Packed *)in)[(i + j) % 20]; a[i % 3].i += i; SYNC;
			out[i] = a[l % 3].i + a[l % 3].w + ((global Packed *)in)[i / 4].s;`,
		"pointers from integers": `ulong at = (ulong)in; int a[4] = {i, 2, 3, l};
			*(global int *)(at + 4 * i) += 3; *(private int *)((ulong)a + 4 * (i & 3)) = 9; out[i] = in[i] + a[l & 3] + a[0];`,
		"loops that never end are not entered": `if (n == 1) for (;;) SYNC; if (i == 1000) for (;;); if (i < 0) out[0] = forever(i);
			SYNC; out[i] = i; if (n == 2) while (1) out[i]++;`,
		"indices that wrap": `global char *low = (global char *)((ulong)in - 0xffffffebul), *high = (global char *)((ulong)in + 0x80000000ul);
			uint u = l + n - 61; int s = u + 0x80000000u;
			if (u > 100) out[i] = low[u]; else out[i] = high[s] + ((global char *)in)[u];`,
		"big private array": `int a[300000]; a[i * 1000] = i; a[l] = 3; out[i] = a[i * 1000] + a[l];`,
		"pointer walk":      `int sum = 0; for (global int *p = in + l, *end = in + n; p < end; p += 3) sum += *p + (end - p); out[i] = sum;`,
		"backwards":         `uint u = i; if (u < n) out[n - 1 - u] = ((global uchar *)in)[n - u] + ((global short *)in)[(uchar)(u + 250) % 64];`,
	}
	for name, body := range bodies {
		t.Run(name, func(t *testing.T) {
			in := make([]int32, 96)
			for i := range in {
				in[i] = int32(100 + i)
			}
			kerneltest.Run(t, kerneltest.Launch{
				CPUOnly: name == "big private array",
				Source: "#pragma OPENCL EXTENSION cl_khr_fp16 : enable" + helpers + `kernel void k(global int *in, global int *out, int n) {
					int i = get_global_id(0), l = get_local_id(0);` + body + "}",
				Options: "-cl-std=CL3.0", Global: []int{80}, Local: []int{40}, EveryWidth: true,
				Args: []any{in, make([]int32, 80), int32(40)},
			})
		})
	}
}

func TestBigPrivateArrayCrossesABarrierInUnevenGroups(t *testing.T) {
	out := make([]int32, 11)
	kerneltest.Run(t, kerneltest.Launch{
		Source: `kernel void k(global int *out) {
			int i = get_global_id(0), a[10000], sum = 0;
			for (int j = 0; j < 10000; j++) a[j] = i;
			barrier(CLK_LOCAL_MEM_FENCE);
			for (int j = 0; j < 10000; j++) sum += a[j];
			out[i] = sum;
		}`,
		Options: "-cl-std=CL3.0", Global: []int{len(out)}, Local: []int{8}, Args: []any{out},
	})
	for i, got := range out {
		if int(got) != 10000*i {
			t.Errorf("work-item %d has %d", i, got)
		}
	}
}
