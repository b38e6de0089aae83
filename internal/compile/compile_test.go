package compile_test

// These tests are of linking, finding headers, and dumps.

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/internal/target/interp"
)

func compileAll(t *testing.T, texts ...string) []*compile.Unit {
	t.Helper()
	var units []*compile.Unit
	for i, text := range texts {
		unit, log, err := compile.Compile(compile.Source{Name: string(rune('a'+i)) + ".cl", Text: text}, nil)
		if err != nil {
			t.Fatalf("%v:\n%s", err, log)
		}
		units = append(units, unit)
	}
	return units
}

// answer links units and calls their function `int answer(void)`.
func answer(t *testing.T, units ...*compile.Unit) int {
	t.Helper()
	program, log, err := compile.Link(units, nil)
	if err != nil {
		t.Fatalf("%v:\n%s", err, log)
	}
	if err := ir.Verify(program.Module); err != nil {
		t.Fatal(err)
	}
	results, err := interp.Call(program.Module.Func("answer"))
	if err != nil {
		t.Fatal(err)
	}
	return int(results[0])
}

func TestLink(t *testing.T) {
	for _, c := range []struct {
		name  string
		texts []string
		want  int
	}{
		{"function", []string{"int f(int); int answer(void) { return f(4); }", "int f(int x) { return x + 1; }"}, 5},
		{"statics of one name", []string{
			"static constant int n = 1; static int f(void) { return n; } int g(void); int answer(void) { return f() * 10 + g(); }",
			"static constant int n = 2; static int f(void) { return n; } int g(void) { return f(); }",
		}, 12},
		{"static and external of one name", []string{
			"static int answer(void) { return 3; } int g(void) { return answer(); }",
			"int g(void); int answer(void) { return g() + 1; }",
		}, 4},
		{"inline yields", []string{"inline int f(void) { return 1; } int answer(void) { return f(); }", "int f(void) { return 2; }"}, 2},
		{"each keeps its inline", []string{
			"inline int f(void) { return 1; } int g(void); int answer(void) { return f() * 10 + g(); }",
			"inline int f(void) { return 2; } int g(void) { return f(); }",
		}, 12},
		{"variable in an initialiser", []string{
			"extern constant int table[]; constant int *constant p = table + 1; int answer(void) { return *p + table[2]; }",
			"constant int table[] = {1, 20, 300};",
		}, 320},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := answer(t, compileAll(t, c.texts...)...); got != c.want {
				t.Errorf("got %d, want %d", got, c.want)
			}
		})
	}
}

func TestUnitsAndLibrariesAreReusable(t *testing.T) {
	units := compileAll(t,
		"int f(void); int answer(void) { return f(); } kernel void k(global int *out) { *out = answer(); }",
		"int f(void) { return 1; }", "int f(void) { return 2; }")
	library, log, err := compile.Link(units[:1], &compile.Options{CreateLibrary: true})
	if err != nil {
		t.Fatalf("a library may not leave f undefined:\n%s", log)
	}
	for want := 1; want <= 2; want++ {
		if got := answer(t, append(slices.Clone(library.Units), units[want])...); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}

func TestLinkErrors(t *testing.T) {
	const k = "\nkernel void k(global int *out) { *out = f(); }"
	for want, texts := range map[string][]string{
		"b.cl:2:5: error: duplicate definition of 'f'\n    2 | int f(void) { return 2; }": {
			"int f(void) { return 1; }", "\nint f(void) { return 2; }"},
		"undefined reference to function 'f'\n    2 | kernel void k(": {"int f(void);" + k},
		"b.cl:1:5: note: it is declared here":                         {"", "int f(void);" + k},
		"undefined reference to variable 'n'":                         {"extern constant int n; int f(void) { return n; }" + k},
		"conflicting types for 'f': the results differ":               {"int f(void);" + k, "float f(void) { return 1; }"},
		"parameter 1 is a local pointer here and a global pointer there": {
			"void g(local int *); void h(local int *p) { g(p); }", "void g(global int *p) {}"},
		"one is a function and the other a variable": {"int f(void);" + k, "constant int f = 1;"},
		"recursion: f -> g -> f":                     {"int g(void); int f(void) { return g(); }" + k, "int f(void); int g(void) { return f(); }"},
	} {
		_, log, err := compile.Link(compileAll(t, texts...), nil)
		if !errors.Is(err, compile.ErrBuild) || !strings.Contains(log, want) {
			t.Errorf("got %v, and the log lacks %q:\n%s", err, want, log)
		}
	}
}

func writeFiles(t *testing.T, files map[string]string) {
	t.Helper()
	for path, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestHeadersAreFoundInOrderAndRecorded(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFiles(t, map[string]string{
		"src/near.h": "+1", "a b/near.h": "+20", "a b/sub/far.h": `#include "next.h"`, "a b/sub/next.h": "+300",
		"a b/given.h": "+9", "here.h": "+50000",
	})
	options, err := compile.ParseOptions(`-I "a b"`)
	if err != nil {
		t.Fatal(err)
	}
	source := compile.Source{Name: "src/k.cl", Headers: map[string]string{"./given.h": "+4000"}, Text: `int answer(void) { return
#include "near.h"
#include <near.h>
#include "sub\far.h"
#include "given.h"
#include "here.h"
; }`}
	for range 2 {
		unit, log, err := compile.Compile(source, options)
		if err != nil {
			t.Fatal(log)
		}
		if got := answer(t, unit); got != 54321 {
			t.Errorf("got %d", got)
		}
		source = unit.Source
		t.Chdir(t.TempDir())
	}
	if _, log, _ := compile.Compile(compile.Source{Text: `#include "no.h"`}, options); !strings.Contains(log, "looked in 'a b', '.'") {
		t.Errorf("the log does not say where the search went:\n%s", log)
	}
}

func TestDump(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	t.Setenv("TREFOIL_DUMP", dir)
	source := compile.Source{Name: "x/k.cl", Text: `#include "../../up.h"`, Headers: map[string]string{
		"../up.h": "kernel void k(global int *out) { *out = 1; }",
	}}
	const builds = 4
	var group sync.WaitGroup
	for range builds {
		group.Go(func() {
			program, log, err := compile.Build(source, nil)
			if err == nil {
				_, err = program.Kernel(program.Module.Func("k"), abi.Facts{})
			}
			if err != nil {
				t.Errorf("%v\n%s", err, log)
			}
		})
	}
	group.Wait()
	for _, pattern := range []string{"source.cl", "options.txt", "unit.ir", "headers/up.h", "kernel-k/002-*"} {
		if found, _ := filepath.Glob(filepath.Join(dir, "*-k", pattern)); len(found) != builds {
			t.Errorf("%s: found %q", pattern, found)
		}
	}
}
