package cpu_test

import (
	"testing"

	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

func TestMergedGroupsKeepTheirIDs(t *testing.T) {
	const source = `
		__attribute__((noinline)) int group(void) { return get_group_id(0); }
		kernel void k(global int8 *out) {
			out[get_global_linear_id()] = (int8)(group(), get_local_id(0), get_local_size(0), get_num_groups(0),
				get_enqueued_local_size(0), get_group_id(1), get_local_linear_id(), get_global_id(0));
		}`
	const offset, rows, groupRows = 5, 4, 2
	for _, c := range []struct{ global, local int }{{64, 1}, {37, 1}, {70, 2}, {72, 3}, {133, 7}, {65, 2}} {
		out := make([][8]int32, c.global*rows)
		kerneltest.Run(t, kerneltest.Launch{
			Source: source, Options: "-cl-std=CL3.0", Args: []any{out},
			Global: []int{c.global, rows}, Local: []int{c.local, groupRows}, Offset: []int{offset, 0},
		})
		for i, got := range out {
			x, y := i%c.global, i/c.global
			size := min(c.local, c.global-x/c.local*c.local)
			want := [8]int{x / c.local, x % c.local, size, (c.global + c.local - 1) / c.local,
				c.local, y / groupRows, y%groupRows*size + x%c.local, x + offset}
			for lane := range want {
				if int(got[lane]) != want[lane] {
					t.Fatalf("%+v: work-item (%d, %d) has %v, want %v", c, x, y, got, want)
				}
			}
		}
	}
}

func TestGroupsThatShareAreNotMerged(t *testing.T) {
	for _, body := range []string{
		"local int a[2]; a[get_local_id(0)] = id; barrier(CLK_LOCAL_MEM_FENCE); out[id] = a[0] + a[1];",
		"out[id] = work_group_reduce_add(id);",
		"out[id] = sub_group_reduce_add(id);",
	} {
		out := make([]int32, 64)
		kerneltest.Run(t, kerneltest.Launch{
			Source:  "kernel void k(global int *out) { int id = get_global_id(0); " + body + " }",
			Options: "-cl-std=CL3.0", Global: []int{len(out)}, Local: []int{2}, Args: []any{out},
		})
		for id, got := range out {
			if want := id&^1*2 + 1; int(got) != want {
				t.Fatalf("%s: work-item %d has %d, want %d", body, id, got, want)
			}
		}
	}
}
