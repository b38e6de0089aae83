package clc_test

// These tests look at the IR that the front end gives.

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

func mustTranslate(t testing.TB, source, options string) *ir.Module {
	t.Helper()
	m, r := translate(t, source, options)
	if len(r.Diagnostics()) > 0 {
		t.Fatal(r.Log())
	}
	return m
}

// instructions returns those of f that have the op.
func instructions(f *ir.Func, op ir.Op) (found []*ir.Instr) {
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			if f.Op(v) == op {
				found = append(found, f.Instr(v))
			}
		}
	}
	return found
}

func TestKernelInfo(t *testing.T) {
	k := mustTranslate(t, `
		typedef float real;
		struct node { global struct node *next; char tag[3]; };
		__attribute__((reqd_work_group_size(2 * 4, 2, 1))) kernel void k(const volatile global real *restrict,
			constant unsigned int *, local struct node *, uchar3, write_only image2d_t, image3d_t, sampler_t);
		__attribute__((vec_type_hint(float4))) kernel void k(const volatile global real *restrict a,
			constant unsigned int b[], local struct node *c, const uchar3 d, write_only image2d_t e, image3d_t f, sampler_t g) {}
	`, "-cl-std=CL3.0").Func("k")

	wantInfo := &ir.KernelInfo{
		RequiredSize: [3]int{8, 2, 1}, Attributes: "reqd_work_group_size(8,2,1) vec_type_hint(float4)", NonUniform: true,
	}
	if diff := cmp.Diff(wantInfo, k.Kernel); diff != "" {
		t.Error(diff)
	}
	node := k.Params[2].Decl.Elem
	if node.Name != "struct node" || node.Size != 16 || node.Fields[0].Type.Elem != node || node.Fields[1].Offset != 8 ||
		node.Fields[1].Type.Count != 3 || k.Params[0].Decl.Elem.Name != "float" || k.Params[3].Decl.Kind != ir.DeclUnsigned {
		t.Errorf("wrong declared types: %+v", node)
	}
	for i := range k.Params {
		k.Params[i].Decl = nil
	}
	global := ir.Ptr(ir.SpaceGlobal)
	want := []ir.Param{
		{Name: "a", Type: global, TypeName: "real*", Const: true, Volatile: true, Restrict: true, NoAlias: true},
		{Name: "b", Type: ir.Ptr(ir.SpaceConstant), TypeName: "uint*", Const: true},
		{Name: "c", Type: ir.Ptr(ir.SpaceLocal), TypeName: "struct node*"},
		{Name: "d", Type: ir.I8.Vec(3), TypeName: "uchar3"},
		{Name: "e", Type: global, TypeName: "image2d_t", Access: ir.AccessWrite},
		{Name: "f", Type: global, TypeName: "image3d_t", Access: ir.AccessRead},
		{Name: "g", Type: ir.I32, TypeName: "sampler_t"},
	}
	if !slices.Equal(k.Params, want) {
		t.Errorf("parameters are\n%+v, want\n%+v", k.Params, want)
	}
}

func TestOnlyWhatIsNeededIsLowered(t *testing.T) {
	const source = `
		static int unused(void) { return 1; }
		static int used(void) { return 2; }
		inline int weak(void) { return 3; }
		extern inline int strong(void) { return 4; }
		__attribute__((overloadable)) int twin(const global float4 *p, uint n) { return 5; }
		kernel void k(global int *out) { *out = used(); }`
	linkages := func(m *ir.Module) map[string]ir.Linkage {
		all := map[string]ir.Linkage{}
		for _, f := range m.Funcs {
			all[f.Name] = f.Linkage
		}
		return all
	}
	want := map[string]ir.Linkage{
		"used": ir.Internal, "weak": ir.Weak, "strong": ir.External, "twin(const global float4*,uint)": ir.External, "k": ir.External,
	}
	if diff := cmp.Diff(want, linkages(mustTranslate(t, source, ""))); diff != "" {
		t.Error("unit:", diff)
	}
	program, log, err := compile.Build(compile.Source{Text: source}, nil)
	if err != nil {
		t.Fatal(log)
	}
	if diff := cmp.Diff(map[string]ir.Linkage{"used": ir.Internal, "k": ir.External}, linkages(program.Units[0].Module)); diff != "" {
		t.Error("program:", diff)
	}
}

func TestHintsReachTheIR(t *testing.T) {
	m := mustTranslate(t, `
		void loops(int n) {
			#pragma unroll
			while (n--) ;
			#pragma unroll 2 + 2
			for (; n; n--) ;
			#pragma nounroll
			do ; while (n--);
			__attribute__((opencl_unroll_hint(8))) while (n--) ;
		}
		int cold(int n) { if (!__builtin_expect(n > 0, 1)) return n / n; return 0; }
		float flags(float x, int i, uint u, int2 v, volatile global int *p) { return x * (i + i) / (u * u) / (v - v).x / *p; }
	`, "-cl-finite-math-only")

	var unrolls []ir.Unroll
	for _, b := range m.Func("loops").Blocks {
		if b.Unroll != ir.UnrollDefault && len(b.Preds) == 2 {
			unrolls = append(unrolls, b.Unroll)
		}
	}
	if want := []ir.Unroll{ir.UnrollFully, 4, ir.UnrollNever, 8}; !slices.Equal(unrolls, want) {
		t.Errorf("loop headers ask for %v, want %v", unrolls, want)
	}
	cold := m.Func("cold")
	for i, b := range cold.Blocks {
		if divides := instructions(cold, ir.OpSDiv)[0].Block == ir.BlockID(i); b.Cold != divides {
			t.Errorf("block %d has Cold = %v in\n%v", i, b.Cold, cold)
		}
	}
	f := m.Func("flags")
	for op, want := range map[ir.Op]ir.Flags{ir.OpAdd: ir.NoSignedWrap, ir.OpMul: 0, ir.OpSub: 0, ir.OpFDiv: ir.FiniteMath, ir.OpLoad: ir.Volatile} {
		if all := instructions(f, op); all[len(all)-1].Flags != want {
			t.Errorf("the last %v has flags %b, want %b", op, all[len(all)-1].Flags, want)
		}
	}
}

func TestComponentStoresTouchOnlyTheirLanes(t *testing.T) {
	f := mustTranslate(t, "void f(global int4 *p) { p->wx = 1; p->yz = 2; }", "").Func("f")
	bytes := 0
	for _, v := range f.Blocks[0].Values {
		if f.Op(v) == ir.OpStore && f.Type(f.Arg(v, 0)).Space == ir.SpaceGlobal {
			bytes += f.Type(f.Arg(v, 1)).Size()
		}
	}
	if bytes != 16 {
		t.Errorf("stores write %d bytes, want 16:\n%v", bytes, f)
	}
}

func TestReadOnlyPrivateArrayIsShared(t *testing.T) {
	m := mustTranslate(t, `
		int read(int i) { int table[] = {1, 2, 3}; return table[i]; }
		int written(int i) { int table[] = {1, 2, 3}; return table[i]++; }
		int escaped(int i) { const int table[] = {1, 2, 3}, *p = table; return p[i]; }`, "")
	if len(m.Globals) != 1 || m.Globals[0].Name != "read.table" || !m.Globals[0].ReadOnly || len(m.Func("read").Slots) != 1 {
		t.Errorf("want one table, and no slot for it:\n%v", m)
	}
}

func TestEveryInstructionHasAPosition(t *testing.T) {
	eachFile(t, "run", func(t *testing.T, source, options string) {
		m, r := translate(t, prelude+source, options)
		if m == nil {
			t.Fatal(r.Log())
		}
		for _, f := range m.Funcs {
			for _, b := range f.Blocks {
				for _, v := range b.Values {
					if pos := f.Instr(v).Pos; pos.File() != "test.cl" || pos.Line() < f.Pos.Line() {
						t.Fatalf("%v in %s is at %v", f.Op(v), f.Name, pos)
					}
				}
			}
		}
	})
}
