package builtin_test

import (
	"slices"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

func TestLegacyAtomics(t *testing.T) {
	const source = `
		#define APPLY(p) \
			F(add)(p, i); F(sub)(p + 1, i); F(inc)(p + 2); F(dec)(p + 3); F(min)(p + 4, i - 5); F(max)(p + 5, i - 5); \
			F(and)(p + 6, ~(i & 6)); F(or)(p + 7, i & 9); F(xor)(p + 8, i == 3 ? 0 : i); F(add)(p + 10, F(xchg)(p + 9, 7)); \
			for (T old = 0, seen; (seen = F(cmpxchg)(p + 11, old, old + 2)) != old;) old = seen;
		kernel void test(global T *cells, global long *out) {
			local T shared[12];
			T i = get_local_id(0);
			if (i < 12) shared[i] = cells[i] = 15;
			barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
			APPLY(cells) APPLY(shared)
			barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
			if (i < 12) out[i] = (int)cells[i], out[12 + i] = (int)shared[i];
		}`
	for options, signed := range map[string]bool{
		"-DT=int -DF(x)=atomic_##x": true, "-DT=uint -DF(x)=atomic_##x": false,
		"-DT=long -DF(x)=atom_##x": true, "-DT=ulong -DF(x)=atom_##x": false,
	} {
		out := make([]int64, 24)
		kerneltest.Run(t, kerneltest.Launch{
			Source: source, Options: options, Global: []int{20}, Local: []int{20}, Args: []any{make([]int64, 12), out},
		})
		want := []int64{205, -175, 35, -5, -5, 15, 9, 15, 12, 7, 30 + 19*7, 55}
		if !signed {
			want[4], want[5] = 0, -1
		}
		if !slices.Equal(out, slices.Repeat(want, 2)) {
			t.Errorf("%s: got %v, want %v twice", options, out, want)
		}
	}
}

func TestC11Atomics(t *testing.T) {
	const items = 96
	counts, sums, expected := []int32{0, 1000, 0, 0}, []float64{0, 0}, make([]float64, items)
	launch := kerneltest.Launch{
		Source: `void add(atomic_double *sum, double *seen, double x) {
			*seen = -1;
			while (!atomic_compare_exchange_weak(sum, seen, *seen + x));
		}
		kernel void test(global atomic_int *counts, global atomic_double *sums, global double *expected, int order) {
			local atomic_flag flag;
			local atomic_float last;
			int i = get_global_id(0);
			if (get_local_id(0) == 0) {
				atomic_flag_clear(&flag);
				atomic_init(&last, 0.5f);
			}
			work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
			if (!atomic_flag_test_and_set_explicit(&flag, memory_order_acquire)) {
				atomic_store(&last, atomic_exchange(&last, 0.0f) * 6);
				atomic_fetch_add_explicit(counts, (int)atomic_load(&last), (memory_order)order);
			}
			atomic_fetch_min((atomic_int *)counts + 1, i - 3);
			atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device);
			add(sums, expected + i, i);
			double seen = 0;
			while (!atomic_compare_exchange_strong_explicit(sums + 1, &seen, seen + 0.5, memory_order_relaxed, memory_order_relaxed));
		}`,
		Options: "-cl-std=CL3.0", Global: []int{items}, Local: []int{12},
		Args: []any{counts, sums, expected, int32(0)},
	}
	kerneltest.Each(t, launch, func(t *testing.T) {
		if counts[0] != 3*items/12 || counts[1] != -3 || sums[0] != items*(items-1)/2 || sums[1] != items/2 {
			t.Errorf("got %v and %v", counts, sums)
		}
	})
}

func TestAddressSpaceFunctions(t *testing.T) {
	out := make([]int32, 16)
	kerneltest.Run(t, kerneltest.Launch{
		Source: `kernel void test(global int4 *out) {
			local int4 shared;
			int4 own;
			int4 *pointers[] = {out, &shared, &own, NULL};
			int4 *p = pointers[get_global_id(0)];
			out[get_global_id(0)] = (int4)(to_global(p) == out, to_local(p) == &shared, to_private(p) == &own,
				(to_global(p) != NULL) + (to_local(p) != NULL) + (to_private(p) != NULL) + 10 * (get_fence(p) == CLK_LOCAL_MEM_FENCE));
		}`,
		Options: "-cl-std=CL2.0", Global: []int{4}, Args: []any{out},
	})
	if want := []int32{1, 0, 0, 1, 0, 1, 0, 11, 0, 0, 1, 1, 0, 0, 0, 0}; !slices.Equal(out, want) {
		t.Errorf("got %v, want %v", out, want)
	}
}
