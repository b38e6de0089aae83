package compile

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

const pipelineInput = `
func @wait() noinline {
	barrier seqcst workgroup localmem
	return
}

func @twice(%x i64) i64 {
	%y = add i64 %x, %x
	return %y
}

kernel @k(%out ptr.global) {
	%size = query i64 localsize 0
	%y = call i64 @twice %size
	store %out, %y
	call @wait
	return
}
`

func pipelineProgram() (*Program, *ir.Func) {
	m := ir.MustParse(pipelineInput)
	return &Program{Module: m, Optimise: true, Debug: Debug{Verify: true}}, m.Func("k")
}

func TestKernelIsCompiledFromACopy(t *testing.T) {
	p, kernel := pipelineProgram()
	before := p.Module.String()
	m, err := p.Kernel(kernel, abi.Facts{LocalSize: [3]uint32{8, 1, 1}, NoAlias: true})
	if err != nil {
		t.Fatal(err)
	}
	want := ir.MustParse(`
kernel @k(%out ptr.global noalias) {
	store %out, i64 16
	barrier seqcst workgroup localmem
	return
}`)
	if m.String() != want.String() {
		t.Errorf("got\n%s\nwant\n%s", m, want)
	}
	if p.Module.String() != before {
		t.Errorf("the program has changed to\n%s", p.Module)
	}
}

func TestRequiredPassesAlwaysRun(t *testing.T) {
	disabled, kernel := pipelineProgram()
	skipped := *disabled
	disabled.Optimise, skipped.Debug.Skip = false, func(int, string) bool { return true }
	for _, p := range []*Program{disabled, &skipped} {
		m, err := p.Kernel(kernel, abi.Facts{})
		if err != nil {
			t.Fatal(err)
		}
		if m.Func("wait") != nil || m.Func("twice") == nil {
			t.Errorf("want the barrier's function inlined, and no other:\n%s", m)
		}
	}
}

func TestFaultNamesPassAndFunction(t *testing.T) {
	for want, broken := range map[string]func(*ir.Func){
		"pass 'broken' on function 'twice': runtime error": func(f *ir.Func) { f.Blocks[1].Cold = true },
		"pass 'broken' on function 'twice': invalid IR":    func(f *ir.Func) { f.Delete(f.Blocks[0].Values[0]) },
	} {
		p, kernel := pipelineProgram()
		_, err := p.run([]pass{{name: "broken", function: broken}}, kernel, abi.Facts{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}

func TestEachPassIsDumped(t *testing.T) {
	count := len(slices.DeleteFunc(slices.Clone(passes), func(p pass) bool { return p.only == hot }))
	t.Setenv("TREFOIL_DUMP", t.TempDir())
	p, kernel := pipelineProgram()
	p.dump = newDump("k.cl")
	if _, err := p.Kernel(kernel, abi.Facts{}); err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(filepath.Join(p.Dump("k").dir, "*.ir"))
	if len(files) != 1+count || !strings.HasSuffix(files[len(files)-1], passes[len(passes)-1].name+".ir") {
		t.Errorf("want the input and a file for each of %d passes, got %q", count, files)
	}
}

// doublingCalls returns a kernel that reaches the leaf's body 2^depth times.
func doublingCalls(leaf string, depth int) (*Program, *ir.Func) {
	text := "func @f0(%p ptr.global) alwaysinline {\n" + leaf + "\nreturn\n}\n"
	for i := range depth {
		text += fmt.Sprintf("func @f%d(%%p ptr.global) alwaysinline {\ncall @f%d %%p\ncall @f%[2]d %%p\nreturn\n}\n", i+1, i)
	}
	m := ir.MustParse(text + fmt.Sprintf("kernel @k(%%p ptr.global) {\ncall @f%d %%p\nreturn\n}\n", depth))
	return &Program{Module: m}, m.Func("k")
}

func TestInliningIsBounded(t *testing.T) {
	p, kernel := doublingCalls(strings.Repeat("barrier seqcst workgroup localmem\n", 16), 40)
	if _, err := p.Kernel(kernel, abi.Facts{}); err == nil || !strings.Contains(err.Error(), "holds a barrier") {
		t.Errorf("got %v, want a refusal", err)
	}
	p, kernel = doublingCalls("store %p, i32 1 volatile", 40)
	p.Optimise = true
	m, err := p.Kernel(kernel, abi.Facts{})
	if err != nil || len(m.Funcs) < 2 {
		t.Errorf("got %v, want calls to be left", err)
	}
}
