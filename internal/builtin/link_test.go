package builtin_test

// These tests check that every declared overload has a definition, and what form that takes.

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/builtin"
	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// caller returns a module whose last function passes its arguments to a built-in.
func caller(sig clstd.Signature, flags ir.Flags) *ir.Module {
	declaration, f := sig.Declare(), sig.Declare()
	f.Name, f.Linkage = "caller", ir.External
	b := ir.NewBuilder(f, f.NewBlock())
	args := make([]ir.Value, len(f.Params))
	for i := range args {
		args[i] = f.Param(i)
	}
	result := b.Flag(b.Call(declaration, args...), flags)
	if f.Result == ir.Void {
		result = ir.None
	}
	b.Return(result)
	return &ir.Module{Funcs: []*ir.Func{declaration, f}}
}

func signature(t *testing.T, text string) clstd.Signature {
	t.Helper()
	parsed, err := clstd.Parse(text)
	sig, ok := clstd.Find(clstd.Overloads(parsed.Name, nil), parsed.Params)
	if !ok {
		t.Fatalf("no built-in %s: %v", text, err)
	}
	return sig
}

func linked(t *testing.T, sig clstd.Signature, flags ir.Flags) *ir.Module {
	t.Helper()
	m := caller(sig, flags)
	if err := builtin.Link(m); err != nil {
		t.Error(err)
	} else if err := ir.Verify(m); err != nil {
		t.Errorf("%v: %v", sig, err)
	}
	return m
}

func TestEveryOverloadLinks(t *testing.T) {
	for _, name := range clstd.Names() {
		for _, sig := range overloads(name, sampled) {
			for _, flags := range []ir.Flags{0, ir.UnsafeMath} {
				m := linked(t, sig, flags)
				if t.Failed() {
					return
				}
				for _, f := range ir.Reachable(m.Func("caller")).Funcs {
					if !f.Defined() || !slices.Contains(m.Funcs, f) {
						t.Errorf("%v: the module lacks %s", sig, f.Name)
					}
				}
			}
		}
	}
}

func TestUnknownOverloadIsAnError(t *testing.T) {
	sig := clstd.Signature{Name: "sin", Params: []clstd.Type{clstd.Scalar(clstd.Int)}, Result: clstd.Scalar(clstd.Int)}
	for range 2 {
		if err := builtin.Link(caller(sig, 0)); err == nil || !strings.Contains(err.Error(), "sin(int): there is no such overload") {
			t.Errorf("got %v", err)
		}
	}
}

func TestModulesGetTheirOwnCopies(t *testing.T) {
	sig := signature(t, "smoothstep(double,double,double8)")
	texts := make([]string, 8)
	var group sync.WaitGroup
	for i := range texts {
		group.Go(func() {
			m := linked(t, sig, 0)
			texts[i] = m.String()
			for _, f := range m.Funcs {
				clear(f.Blocks[0].Values)
			}
		})
	}
	group.Wait()
	if got := slices.Compact(texts); len(got) != 1 {
		t.Errorf("the modules differ:\n%s", strings.Join(got, "\n"))
	}
}

// Each of these is as fast in a vector as in a scalar only if it is one block of vector ops.
func TestVectorFormsHaveNoBranchOrLane(t *testing.T) {
	for _, text := range []string{
		"sign(float8)", "step(float,float4)", "mad_sat(int4,int4,int4)", "add_sat(char16,char16)",
		"bit_reverse(ulong2)", "mix(half4,half4,half)", "convert_int8_sat_rte(float8)",
	} {
		got := linked(t, signature(t, text), 0).String()
		if strings.Contains(got, "branch") || strings.Contains(got, "extract") {
			t.Errorf("%s:\n%s", text, got)
		}
	}
}

func TestOrdersAndScopes(t *testing.T) {
	const object = "volatile global atomic_int*"
	for _, test := range []struct {
		sig       string
		constants map[int]uint64
		want      ir.Sync
	}{
		{"atomic_add(volatile local int*,int)", nil, ir.Sync{Scope: ir.ScopeWorkGroup, RMW: ir.RMWAdd}},
		{"atomic_load(" + object + ")", nil, ir.Sync{Order: ir.SeqCst, Scope: ir.ScopeDevice}},
		{"atomic_load_explicit(" + object + ",memory_order,memory_scope)", nil, ir.Sync{Order: ir.SeqCst, Scope: ir.ScopeAllDevices}},
		{"atomic_load_explicit(" + object + ",memory_order,memory_scope)",
			map[int]uint64{1: clstd.OrderAcquire, 2: clstd.ScopeSubGroup}, ir.Sync{Order: ir.Acquire, Scope: ir.ScopeSubGroup}},
		{"atomic_compare_exchange_weak_explicit(" + object + ",private int*,int,memory_order,memory_order)",
			map[int]uint64{3: clstd.OrderRelease, 4: clstd.OrderAcquire}, ir.Sync{Order: ir.AcquireRelease, Scope: ir.ScopeDevice}},
		{"barrier(uint)", map[int]uint64{0: 2}, ir.Sync{Order: ir.AcquireRelease, Scope: ir.ScopeWorkGroup, Fenced: ir.FenceGlobal}},
		{"barrier(uint)", nil, ir.Sync{Order: ir.AcquireRelease, Scope: ir.ScopeWorkGroup, Fenced: ir.FenceLocal | ir.FenceGlobal | ir.FenceImage}},
	} {
		m := caller(signature(t, test.sig), 0)
		f := m.Func("caller")
		for i, value := range test.constants {
			f.SetArg(f.Blocks[0].Values[0], i, f.Const(ir.I32, value))
		}
		if err := builtin.Link(m); err != nil {
			t.Fatal(err)
		}
		i := slices.IndexFunc(f.Blocks[0].Values, func(v ir.Value) bool { return f.Op(v).Has(ir.Writes) })
		if got := f.Instr(f.Blocks[0].Values[i]).Sync(); got != test.want {
			t.Errorf("%s with %v: got %+v, want %+v", test.sig, test.constants, got, test.want)
		}
	}
}
