package opt_test

// File tests. Each testdata/NAME.ir starts with "; passes: ..." and NAME.golden holds the result.
// Every function that takes and gives only numbers is also run before and after.

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/interp"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestFiles(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.ir")
	if err != nil || len(paths) == 0 {
		t.Fatal("no test files", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			before, after := ir.MustParse(string(text)), ir.MustParse(string(text))
			header, _, _ := strings.Cut(string(text), "\n")
			for _, name := range append(strings.Fields(strings.TrimPrefix(header, "; passes:")), "compact") {
				if err := runPass(name, after); err != nil {
					t.Fatal(err)
				}
				if err := ir.Verify(after); err != nil {
					t.Fatalf("after %s: %v", name, err)
				}
			}
			for _, f := range after.Funcs {
				compareCalls(t, before.Func(f.Name), f)
			}
			compareGolden(t, strings.TrimSuffix(path, ".ir")+".golden", after.String())
		})
	}
}

func compareGolden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s differs (-want +got); rewrite it with -update:\n%s", path, diff)
	}
}

// compareCalls passes small arguments, so that loops end and NoSignedWrap holds.
func compareCalls(t *testing.T, before, after *ir.Func) {
	t.Helper()
	if !before.Defined() || before.Result == ir.Void || before.Result.IsPtr() ||
		slices.ContainsFunc(before.Params, func(p ir.Param) bool { return p.Type.IsPtr() }) {
		return
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 40 {
		var args []uint64
		for _, p := range before.Params {
			for range p.Type.Lanes() {
				if p.Type.IsFloat() {
					args = append(args, ir.FloatBits(p.Type, random.NormFloat64()))
				} else {
					args = append(args, random.Uint64N(40)-10)
				}
			}
		}
		want, err := interp.Call(before, args...)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := interp.Call(after, args...); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%s(%x) = %x, %v; before the passes it was %x", before.Name, args, got, err, want)
		}
	}
}
