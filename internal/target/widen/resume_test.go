package widen_test

// Sub-group operations in loops that are entered in the middle: by a barrier's region, or by a goto.

import (
	"slices"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

// Each trip adds up a over the sub-group. The first also passes a barrier, and its lanes then part.
func TestLanesMeetAgainAfterABarrierThatSomeTripsSkip(t *testing.T) {
	const trips, items, subGroup = 3, 32, 8
	for name, body := range map[string]string{
		"continue": `for (int r = 0; r < n; r++) {
			sum += sub_group_reduce_add(a);
			if (r == 0) { barrier(CLK_LOCAL_MEM_FENCE); if (l & 1) continue; }
			a += in[l];
		}`,
		"goto": `for (int r = 0; r < n; r++) {
			sum += sub_group_reduce_add(a);
			if (r == 0 && in[0]) { barrier(CLK_LOCAL_MEM_FENCE); if (l & 1) goto next; goto add; }
			if (in[l] > 0) { add: a += in[l]; }
			next:;
		}`,
		"inner loop": `for (int r = 0; r < n; r++) {
			for (int s = 0; s < n - 1; s++) {
				int total = sub_group_reduce_add(a);
				sum += s == 0 ? total : 0;
				if (r + s == 0) { barrier(CLK_LOCAL_MEM_FENCE); if (l & 1) continue; }
				if (s == 0) a += in[l];
			}
		}`,
		"sub-group barrier": `local int cells[32];
		for (int r = 0; r < n; r++) {
			cells[l] = a;
			sub_group_barrier(CLK_LOCAL_MEM_FENCE);
			for (int j = 0; j < 8; j++) sum += cells[l / 8 * 8 + j];
			sub_group_barrier(CLK_LOCAL_MEM_FENCE);
			if (r == 0) { barrier(CLK_LOCAL_MEM_FENCE); if (l & 1) continue; }
			a += in[l];
		}`,
	} {
		t.Run(name, func(t *testing.T) {
			in, out, a, want := make([]int32, items), make([]int32, items), make([]int32, items), make([]int32, items)
			for l := range in {
				in[l], a[l] = int32(100+l), int32(l)
			}
			for r := range trips {
				for l := range want {
					for _, x := range a[l/subGroup*subGroup:][:subGroup] {
						want[l] += x
					}
				}
				for l := range a {
					if r > 0 || l%2 == 0 {
						a[l] += in[l]
					}
				}
			}
			kerneltest.Each(t, kerneltest.Launch{
				Source: `kernel void k(global const int *in, global int *out, int n) {
					int l = get_local_id(0), a = l, sum = 0;` + body + "out[l] = sum; }",
				Options: "-cl-std=CL3.0", Global: []int{items}, Local: []int{items}, Args: []any{in, out, int32(trips)}, CPUOnly: true,
			}, func(t *testing.T) {
				if !slices.Equal(out, want) {
					t.Errorf("got  %v\nwant %v", out, want)
				}
			})
		})
	}
}

// The lanes part in an inner loop, and some skip the second entry.
func TestLanesMeetInALoopWithTwoEntries(t *testing.T) {
	const items, subGroup = 32, 8
	for start := range 2 {
		out, a, want := make([]int32, items), make([]int32, items), make([]int32, items)
		for step := start; step < 6; step++ {
			for l := range a {
				if step%2 == 1 {
					a[l] += int32(l % 3 * l)
					continue
				}
				for _, x := range a[l/subGroup*subGroup:][:subGroup] {
					want[l] += x
				}
			}
		}
		kerneltest.Each(t, kerneltest.Launch{
			Source: `kernel void k(global int *out, int start) {
				int l = get_local_id(0), a = 0, sum = 0, trip = 0;
				if (start == 1) goto add;
				if (start == 2) goto next;
			reduce:
				sum += sub_group_reduce_add(a);
				if (l % 3 == 0) goto next;
			add:
				for (int i = 0; i < l % 3; i++) a += l;
			next:
				if (++trip < 3) goto reduce;
				out[l] = sum;
			}`,
			Options: "-cl-std=CL3.0", Global: []int{items}, Local: []int{items}, Args: []any{out, int32(start)}, CPUOnly: true,
		}, func(t *testing.T) {
			if !slices.Equal(out, want) {
				t.Errorf("got  %v\nwant %v", out, want)
			}
		})
	}
}
