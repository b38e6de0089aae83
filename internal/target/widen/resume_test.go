package widen_test

// Loops that a barrier's region enters in the middle.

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
