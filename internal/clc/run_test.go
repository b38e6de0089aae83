package clc_test

// This file runs the front end's test kernels.

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

// prelude comes before each file of testdata/run, which defines TEST { ... }. An assertion that is
// reached leaves 1 or -1 at its line. V(x) is x: in one build the checker can fold it, and in the
// other it is known only when the kernel runs.
const prelude = `
#define TEST kernel void test(global int *lines, global int *memory, local int *shared)
#define ASSERT(...) (lines[__LINE__] = (__VA_ARGS__) && lines[__LINE__] >= 0 ? 1 : -1)
#define SAME(x, ...) ASSERT(TYPE(x, typeof(__VA_ARGS__)) && all((x) == (__VA_ARGS__)))
#define TYPE(x, type) __builtin_types_compatible_p(typeof(x), type)
#ifdef FOLD
#define V(...) (__VA_ARGS__)
#else
#define V(...) ({ typeof(__VA_ARGS__) hidden = (__VA_ARGS__); hidden; })
#endif
#line 1
`

var (
	optionsLine = regexp.MustCompile(`(?m)^// options: (.*)$`)
	assertion   = regexp.MustCompile(`\b(ASSERT|SAME)\(`)
)

// eachFile runs a subtest for each file of a directory, with the build options that it asks for.
func eachFile(t *testing.T, dir string, test func(t *testing.T, source, options string)) {
	paths, err := filepath.Glob(filepath.Join("testdata", dir, "*.cl"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no files in %s (%v)", dir, err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			options := ""
			if m := optionsLine.FindSubmatch(source); m != nil {
				options = string(m[1])
			}
			test(t, string(source), options)
		})
	}
}

func TestRun(t *testing.T) {
	eachFile(t, "run", func(t *testing.T, source, options string) {
		lines := strings.Split(source, "\n")
		for _, mode := range []string{"-DFOLD", "-DHIDE"} {
			results := make([]int32, len(lines)+1)
			kerneltest.Each(t, kerneltest.Launch{
				Source: prelude + source, Options: options + " " + mode, Kernel: "test", Global: []int{1},
				Args: []any{results, make([]int32, 64), kerneltest.Local(256)},
			}, func(t *testing.T) {
				for i, line := range lines {
					if result := results[i+1]; assertion.MatchString(line) && result != 1 {
						t.Errorf("%s, line %d %s: %s", mode, i+1, [...]string{"fails", "is not reached"}[result+1], line)
					}
				}
			})
		}
	})
}
