package compile

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// census counts all in a module that bears on speed.
func census(m *ir.Module) map[string]int {
	counts := map[string]int{}
	for _, f := range m.Funcs {
		counts[fmt.Sprint("function, inline ", f.Inline)]++
		for i, p := range f.Params {
			counts[fmt.Sprint("parameter ", i, p.Type, p.NoAlias)]++
		}
		for _, b := range f.Blocks {
			counts[fmt.Sprint("block, unroll ", b.Unroll, ", cold ", b.Cold)]++
			for _, v := range b.Values {
				in := f.Instr(v)
				counts[fmt.Sprint(in.Op, in.Type, " flags ", in.Flags, " line ", in.Pos.Line())]++
				if in.Op == ir.OpFence || in.Op == ir.OpAtomicRMW {
					counts[fmt.Sprint(in.Op, in.Sync())]++
				}
			}
		}
	}
	return counts
}

func TestStoredUnitOptimisesAlike(t *testing.T) {
	const source = `
		typedef struct { int table[64]; float scale; } Params;
		__attribute__((noinline)) int rare(int x) { return x * x; }
		kernel void k(global float *restrict out, global int *in, Params params, int n, read_only image2d_t image, sampler_t s) {
			int i = get_global_id(0), counts[100] = {0}, few[3] = {1, n, i};
			#pragma unroll 3
			for (int j = 0; j < n; j++)
				counts[in[i + j] / n] += in[j] << n;
			#pragma unroll 1
			for (int j = 0; j < 4; j++)
				out[i] = out[i] * params.scale + params.table[in[j]];
			for (int *p = few; p < few + 3; p++)
				n += *p;
			if (__builtin_expect(n == 77, 0))
				in[0] = rare(counts[i]);
			mem_fence(CLK_GLOBAL_MEM_FENCE);
			read_mem_fence(CLK_GLOBAL_MEM_FENCE);
			atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_work_group);
			atomic_fetch_add_explicit((global atomic_int *)in, n, memory_order_relaxed, memory_scope_work_group);
			out[i] /= convert_float((uchar)n) + get_image_width(image);
		}`
	for _, text := range []string{"-cl-std=CL3.0", "-cl-std=CL3.0 -cl-fast-relaxed-math"} {
		options, _ := ParseOptions(text)
		optimised := func(p *Program, log string, err error) (*Program, map[string]int) {
			if err != nil {
				t.Fatal(err, log)
			}
			m, err := p.Kernel(p.Module.Func("k"), abi.Facts{SmallIDs: true})
			if err != nil {
				t.Fatal(err)
			}
			return p, census(m)
		}
		program, want := optimised(Build(Source{Text: source}, options))
		module := program.Units[0].Stored(false)
		if module == nil {
			t.Fatal("the unit has no SPIR-V")
		}
		unit, log, err := Restore(program.Units[0].Source, module, options)
		if err != nil {
			t.Fatal(err, log)
		}
		if _, got := optimised(Link([]*Unit{unit}, options)); !cmp.Equal(got, want) {
			t.Errorf("with %s (-source +binary):\n%s", text, cmp.Diff(want, got))
		}
	}
}
