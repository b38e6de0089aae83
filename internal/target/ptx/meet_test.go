package ptx_test

// Sub-group operations after loops that lanes leave at different times, and could leave by other ways.

import (
	"slices"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/kerneltest"
	"github.com/trefoil-cl/trefoil/internal/target/ptx"
)

func TestLanesMeetAfterALoopWithSeveralExits(t *testing.T) {
	const count = "for (int i = 0; i < l % 3; i++) { a += l; if (out[l + i] < 0) LEAVE; }"
	once := int32(0)
	for l := range int32(ptx.WarpSize) {
		once += l % 3 * l
	}
	for name, c := range map[string]struct {
		leave, body string
		want        int32
	}{
		"return":      {"return", count + "sum = sub_group_reduce_add(a);", once},
		"nested":      {"goto end", "for (int trip = 0; trip < n; trip++) {" + count + "sum += sub_group_reduce_add(a); }", 3 * once},
		"two entries": {"goto end", "if (n == 1) goto add; if (n == 3) goto next; reduce: sum += sub_group_reduce_add(a); if (l % 3 == 0) goto next; add:" + count + "next: if (n--) goto reduce;", 3 * once},
	} {
		t.Run(name, func(t *testing.T) {
			out := make([]int32, 3*ptx.WarpSize)
			kerneltest.Each(t, kerneltest.Launch{
				Source: "#define LEAVE " + c.leave + "\nkernel void k(global int *out, int n) { int l = get_local_id(0), a = 0, sum = 0;" +
					c.body + "end: out[64 + l] = sum; }",
				Options: "-cl-std=CL3.0", Global: []int{ptx.WarpSize}, Local: []int{ptx.WarpSize}, Args: []any{out, int32(2)}, GPUOnly: true,
			}, func(t *testing.T) {
				if got := out[64:]; slices.Min(got) != c.want || slices.Max(got) != c.want {
					t.Errorf("got %v, want %d", got, c.want)
				}
			})
		})
	}
}
