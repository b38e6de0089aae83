package compile

// These tests check what the disk cache keeps, and that every input is part of its key.

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/diskcache"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/internal/target/x86"
)

var padding = "/*" + strings.Repeat(" ", largeSource) + "*/\n"

// useCache gives the test an empty cache and working directory. The result counts the entries.
func useCache(t *testing.T) (entries func() int) {
	dir := t.TempDir()
	t.Chdir(t.TempDir())
	t.Setenv("XDG_CACHE_HOME", dir)
	t.Setenv("TREFOIL_CACHE", "")
	DiskCache = diskcache.FromEnvironment()
	t.Cleanup(func() { DiskCache = nil })
	return func() int {
		paths, _ := filepath.Glob(filepath.Join(dir, "*", "*", "*"))
		return len(paths)
	}
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

// buildCached checks that a build is as it is without the cache, and reports whether it came from there.
func buildCached(t *testing.T, source Source, options string) (hit bool) {
	t.Helper()
	parsed, err := ParseOptions(options)
	if err != nil {
		t.Fatal(err)
	}
	got, gotLog, gotErr := Build(source, parsed)
	defer func(cache *diskcache.Cache) { DiskCache = cache }(DiskCache)
	DiskCache = nil
	want, wantLog, wantErr := Build(source, parsed)
	if gotLog != wantLog || (gotErr == nil) != (wantErr == nil) {
		t.Fatalf("got %v:\n%swant %v:\n%s", gotErr, gotLog, wantErr, wantLog)
	} else if gotErr != nil {
		return false
	}
	if got.Module.Text(ir.ShowPositions) != want.Module.Text(ir.ShowPositions) {
		t.Errorf("got\n%swant\n%s", got.Module, want.Module)
	}
	if !maps.Equal(got.Units[0].Source.Files, want.Units[0].Source.Files) {
		t.Error("the included files differ")
	}
	return got.Units[0].files == nil
}

func TestCachedUnitFollowsAllItsInputs(t *testing.T) {
	useCache(t)
	writeFile(t, "late/early.h", "#define E 0")
	writeFile(t, "late/big.h", padding)
	writeFile(t, "late/value.h", "#define V 1")
	source, options := Source{Text: `#include "early.h"
		#include "big.h"
		#include <value.h>
		#if __has_include("extra.h")
		#define X 7
		#endif
		#warning kept
		typedef struct node { global struct node *next; int value; } node;
		constant int table[] = {E, V, 3};
		kernel void k(global node *p) {
		#ifdef X
			p->value = X;
		#endif
			p->next->value = table[p->value] * 0.1;
		}`}, "-I first -I late"
	for _, step := range []struct {
		name   string
		change func()
	}{
		{"nothing before", func() {}},
		{"a header", func() { writeFile(t, "late/value.h", "#define V 2") }},
		{"a header before the large one", func() { writeFile(t, "late/early.h", "#define E 1") }},
		{"a header that hides another", func() { writeFile(t, "first/value.h", "#define V 3") }},
		{"one that hides an early one", func() { writeFile(t, "first/early.h", "#define E 2") }},
		{"a header that is gone", func() { _ = os.Remove("first/value.h") }},
		{"a header that is only asked about", func() { writeFile(t, "extra.h", "") }},
		{"the working directory", func() {
			t.Chdir(t.TempDir())
			writeFile(t, "early.h", "#define E 3")
			writeFile(t, "late/big.h", padding)
			writeFile(t, "late/value.h", "#define V 4")
		}},
		{"an embedded header", func() { source.Headers = map[string]string{"value.h": "#define V 5"} }},
		{"its text", func() { source.Headers["value.h"] = "#define V 6" }},
		{"the files of a binary", func() { source.Files = map[string]string{"early.h": "#define E 4", "big.h": padding} }},
		{"a macro", func() { options += " -D X=8" }},
		{"a switch", func() { options += " -cl-single-precision-constant" }},
		{"the name", func() { source.Name = "other.cl" }},
		{"the source", func() { source.Text = "\n" + source.Text }},
	} {
		if step.change(); buildCached(t, source, options) {
			t.Errorf("a change of %s went unnoticed", step.name)
		}
		if !buildCached(t, source, options) {
			t.Errorf("after a change of %s, nothing was kept", step.name)
		}
	}
}

func TestUnitsThatAreNotCached(t *testing.T) {
	entries := useCache(t)
	const kernel = "kernel void k(global int *p) { *p = 1; }"
	for _, text := range []string{kernel, padding + "error", padding + "int f() { return sizeof __TIME__; }" + kernel} {
		buildCached(t, Source{Text: text}, "")
	}
	t.Setenv("TREFOIL_DUMP", t.TempDir())
	if buildCached(t, Source{Text: padding + kernel}, ""); entries() != 0 {
		t.Errorf("%d entries", entries())
	}
}

func TestCachedUnitStillLinks(t *testing.T) {
	entries := useCache(t)
	source := Source{Text: padding + "int f(void);\nint unreached(void) { return 1; }\nkernel void k(global int *p) { *p = f(); }"}
	for range 2 { // the error quotes the source both times
		buildCached(t, source, "")
	}
	if unit, _, _ := Compile(source, nil); entries() != 2 || unit.Module.Func("unreached") == nil {
		t.Errorf("with %d entries, an object is mixed up with a whole program", entries())
	}
}

func TestCachedCodeFollowsAllItsInputs(t *testing.T) {
	entries := useCache(t)
	text := "constant uint t[] = {1, 2, 3, 4};" + each("a += t[b & 3] ^ #;")(largeKernel/8)
	target, facts, optimise := x86.Target{}, abi.Facts{}, true
	options, err := ParseOptions("")
	if err != nil {
		t.Fatal(err)
	}
	for i, change := range []func(){
		func() {},
		func() { target.AVX512 = true },
		func() { target.VectorPopcount = true },
		func() { facts.NoAlias = true },
		func() { facts.LocalSize = [3]uint32{16, 1, 1} },
		func() { options.Lang.CorrectDivideSqrt = true }, // which the IR does not show
		func() { optimise = false },
		func() { text = strings.Replace(text, "3, 4}", "3, 5}", 1) },
		func() { text = strings.Replace(text, "^ 9;", "^ 8;", 1) },
		func() { text = "\n" + text }, // faults name lines
	} {
		change()
		var codes [2]*MovableCode
		for run := range codes {
			p, log, err := Build(Source{Text: text}, options)
			if err != nil {
				t.Fatal(log)
			}
			k := p.Module.Func("k")
			if p.Optimise = optimise; !p.Caches(k) {
				t.Fatal("the kernel is thought small")
			}
			if run == 1 {
				p.Debug.Skip = func(int, string) bool { t.Fatalf("change %d: compiled again", i); return false }
			}
			if codes[run], err = p.CachedX86(&target, k, facts); err != nil || entries() != i+1 {
				t.Fatalf("change %d: %d entries, %v", i, entries(), err)
			}
			if !optimise && codes[run].Variables[0] != p.Module.Globals[0] {
				t.Errorf("change %d: the variable is not the program's", i)
			}
		}
		if !reflect.DeepEqual(codes[0], codes[1]) {
			t.Errorf("change %d: the code came back different", i)
		}
	}
}

func TestKernelsThatAreNotCached(t *testing.T) {
	useCache(t)
	large := each("a += b ^ #;")(largeKernel / 4)
	for name, test := range map[string]struct {
		text   string
		change func(*Program)
	}{
		"small":     {inKernel(), func(*Program) {}},
		"verified":  {large, func(p *Program) { p.Debug.Verify = true }},
		"steered":   {large, func(p *Program) { p.Debug.Width = 4 }},
		"rewritten": {large, func(p *Program) { p.Units = nil }},
		"dumped":    {large, func(p *Program) { p.dump = &Dump{} }},
	} {
		p, _, _ := Build(Source{Text: test.text}, nil)
		before := p.Caches(p.Module.Func("k"))
		if test.change(p); p.Caches(p.Module.Func("k")) || before != (name != "small") {
			t.Errorf("%s: wrong choice", name)
		}
	}
}
