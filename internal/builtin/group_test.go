package builtin_test

// These tests are of the work-item functions, the collectives and the async copies.

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/kerneltest"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/internal/target/ptx"
)

// onEachDevice runs a test with each size of sub-group.
func onEachDevice(t *testing.T, test func(t *testing.T, subGroup int)) {
	t.Run("cpu", func(t *testing.T) { test(t, abi.SubGroupSize) })
	t.Run("gpu", func(t *testing.T) { test(t, ptx.WarpSize) })
}

// unevenLaunch has an offset, groups that are not whole sub-groups, and smaller groups at two edges.
func unevenLaunch(subGroup int, source string, args ...any) kerneltest.Launch {
	return kerneltest.Launch{
		Source: source, Options: "-cl-std=CL3.0", Args: args,
		Global: []int{7, 5, 2}, Local: []int{5, 3, 2}, Offset: []int{10, 20, 30}, EveryWidth: *everyWidth,
		CPUOnly: subGroup != ptx.WarpSize, GPUOnly: subGroup == ptx.WarpSize,
	}
}

const unevenItems = 7 * 5 * 2

// unevenGroups lists the work-items of each group by linear global id, in order of linear local id.
func unevenGroups() [][]int {
	groups := make([][]int, 4)
	for id := range unevenItems {
		group := id%7/5 + id/7%5/3*2
		groups[group] = append(groups[group], id)
	}
	return groups
}

func TestWorkItemFunctions(t *testing.T) { onEachDevice(t, testWorkItemFunctions) }

func testWorkItemFunctions(t *testing.T, subGroup int) {
	out := make([]uint64, unevenItems*4*16)
	kerneltest.Run(t, unevenLaunch(subGroup, `kernel void test(global ulong16 *out) {
		for (uint d = 0; d < 4; d++)
			out[get_global_linear_id() * 4 + d] = (ulong16)(
				get_global_id(d), get_global_size(d), get_global_offset(d), get_local_id(d),
				get_local_size(d), get_enqueued_local_size(d), get_group_id(d), get_num_groups(d),
				get_work_dim() + get_global_id(3) + get_local_size(-1), get_local_linear_id(),
				get_sub_group_id(), get_sub_group_local_id(), get_sub_group_size(), get_max_sub_group_size(),
				get_num_sub_groups(), get_enqueued_num_sub_groups());
	}`, out))
	global, local, offset := []int{7, 5, 2, 1}, []int{5, 3, 2, 1}, []int{10, 20, 30, 0}
	for _, group := range unevenGroups() {
		for linear, id := range group {
			for d, at := range []int{id % 7, id / 7 % 5, id / 35, 0} {
				want := []int{
					at + offset[d], global[d], offset[d], at % local[d],
					min(local[d], global[d]-at/local[d]*local[d]), local[d], at / local[d], (global[d] + local[d] - 1) / local[d],
					4, linear, linear / subGroup, linear % subGroup, min(subGroup, len(group)-linear/subGroup*subGroup), subGroup,
					(len(group) + subGroup - 1) / subGroup, (30 + subGroup - 1) / subGroup,
				}
				if got := out[(id*4+d)*16:][:16]; fmt.Sprint(got) != fmt.Sprint(want) {
					t.Fatalf("work-item %d, dimension %d:\n got %v\nwant %v", id, d, got, want)
				}
			}
		}
	}
}

func TestReductionsAndScans(t *testing.T) { onEachDevice(t, testReductionsAndScans) }

func testReductionsAndScans(t *testing.T, subGroup int) {
	const source = `#pragma OPENCL EXTENSION cl_khr_fp16 : enable
		#define ALL(g, op) *out++ = g##_reduce_##op(x); *out++ = g##_scan_inclusive_##op(x); *out++ = g##_scan_exclusive_##op(x);
		#define EACH(g) ALL(g, add) ALL(g, min) ALL(g, max)
		#define EXPANDED(g) EACH(g)
		kernel void test(global T *in, global double *out) {
			T x = in[get_global_linear_id()];
			out += get_global_linear_id() * 9;
			EXPANDED(GROUP)
		}`
	random := rand.New(rand.NewPCG(3, 4))
	for kind := clstd.Char; kind <= clstd.Double; kind++ {
		in := newColumn(clstd.Scalar(kind), unevenItems)
		least, most := math.Inf(-1), math.Inf(1)
		if kind.IsInteger() {
			low, high := intRange(kind)
			least, _ = low.Float64()
			most, _ = high.Float64()
		}
		values := make([]float64, unevenItems)
		for id := range values {
			values[id] = max(least, float64(random.IntN(14)-6))
			n, _ := converted(fromFloat(clstd.Double, values[id]), clstd.Conversion{To: in.Type})
			in.set(id, 0, n)
		}
		for name, size := range map[string]int{"sub_group": subGroup, "work_group": abi.MaxGroupSize} {
			if name == "work_group" && kind < clstd.Int {
				continue
			}
			out := make([]float64, unevenItems*9)
			launch := unevenLaunch(subGroup, source, in.bytes, out)
			launch.Options += fmt.Sprintf(" -DT=%v -DGROUP=%s", kind, name)
			kerneltest.Run(t, launch)
			for _, group := range unevenGroups() {
				for members := range slices.Chunk(group, size) {
					fold := func(ids []int) [3]float64 {
						r := [3]float64{0, most, least}
						for _, id := range ids {
							r = [3]float64{r[0] + values[id], min(r[1], values[id]), max(r[2], values[id])}
						}
						return r
					}
					for i, id := range members {
						for op := range 3 {
							want := []float64{fold(members)[op], fold(members[:i+1])[op], fold(members[:i])[op]}
							if got := out[id*9+op*3:][:3]; !slices.Equal(got, want) {
								t.Fatalf("%s of %v, work-item %d, operation %d: got %v, want %v", name, kind, id, op, got, want)
							}
						}
					}
				}
			}
		}
	}
}

func TestScanOfLargeGroups(t *testing.T) {
	for _, size := range []int{abi.MaxGroupSize, ptx.MaxGroupSize, 100} {
		testScan(t, size)
	}
}

func testScan(t *testing.T, size int) {
	out := make([]int64, size)
	kerneltest.Run(t, kerneltest.Launch{
		Source: `kernel void test(global long *out) {
			long i = get_local_id(0);
			out[i] = work_group_scan_inclusive_add(i) + work_group_broadcast(i, get_local_size(0) - 1) + work_group_reduce_max(i);
		}`,
		Options: "-cl-std=CL2.0", Global: []int{len(out)}, Local: []int{len(out)}, Args: []any{out},
	})
	for i, got := range out {
		if want := int64(i*(i+1)/2 + 2*(size-1)); got != want {
			t.Fatalf("work-item %d: got %d, want %d", i, got, want)
		}
	}
}

func TestVotesBroadcastsAndShuffles(t *testing.T) { onEachDevice(t, testVotesBroadcastsAndShuffles) }

func testVotesBroadcastsAndShuffles(t *testing.T, subGroup int) {
	out := make([]int32, unevenItems*16)
	launch := unevenLaunch(subGroup, `kernel void test(global int16 *out) {
		int id = get_global_linear_id();
		out[id] = (int16)(
			work_group_any(id == 5) != 0, work_group_all(id - 5) != 0, sub_group_any(id == 5) != 0, sub_group_all(id - 5) != 0,
			work_group_broadcast((double)id, 1), work_group_broadcast(id, 0, 1), work_group_broadcast((float)id, 1, 1, 1),
			sub_group_broadcast((short3)(0, 1, id), 1).z,
			sub_group_shuffle((uchar)id, get_sub_group_local_id() / 2), sub_group_shuffle_xor((long)id, 5),
			sub_group_shuffle_up((float)id, 2), sub_group_shuffle_down(id, 3),
			sub_group_rotate(id, -3), sub_group_clustered_rotate((double)id, 1, 4), 0, 0);
	}`, out)
	kerneltest.Each(t, launch, func(t *testing.T) {
		const undefined = -1
		truth := map[bool]int{false: 0, true: 1}
		for g, group := range unevenGroups() {
			width, height := []int{5, 2}[g%2], []int{3, 2}[g/2]
			for members := range slices.Chunk(group, subGroup) {
				at := func(i int) int {
					if i < 0 || i >= len(members) {
						return undefined
					}
					return members[i]
				}
				inGroup, inSubGroup := slices.Contains(group, 5), slices.Contains(members, 5)
				for i, id := range members {
					for n, want := range []int{
						truth[inGroup], truth[!inGroup], truth[inSubGroup], truth[!inSubGroup],
						group[1], group[width], group[(height+1)*width+1], at(1),
						at(i / 2), at(i ^ 5), at(i - 2), at(i + 3), at((i + subGroup - 3) % subGroup), at(i/4*4 + (i+1)%4),
					} {
						if got := int(out[id*16+n]); want != undefined && got != want {
							t.Errorf("work-item %d, result %d: got %d, want %d", id, n, got, want)
						}
					}
				}
			}
		}
	})
}

func TestAsyncCopies(t *testing.T) {
	const count, lanes = 23, 4
	in, out := make([]int16, 3*count*lanes), make([]int16, 3*count*lanes)
	for i := range in {
		in[i] = int16(i + 1)
	}
	kerneltest.Run(t, kerneltest.Launch{
		Source: `kernel void test(global short3 *in, global short3 *out) {
			local short3 packed[23], run[23];
			prefetch(in, 23);
			event_t event = async_work_group_strided_copy(packed, in, 23, 3, 0);
			event = async_work_group_copy(run, in, 23, event);
			wait_group_events(1, &event);
			event_t events[] = {async_work_group_copy(out, packed, 23, 0), async_work_group_strided_copy(out + 23, run, 23, 2, 0)};
			wait_group_events(2, events);
		}`,
		Global: []int{5, 2}, Local: []int{5, 2}, Args: []any{in, out},
	})
	want := make([]int16, len(out))
	for i := range count {
		copy(want[i*lanes:][:lanes], in[3*i*lanes:])
		copy(want[(count+2*i)*lanes:][:lanes], in[i*lanes:])
	}
	if !slices.Equal(out, want) {
		t.Errorf("got %v\nwant %v", out, want)
	}
}
