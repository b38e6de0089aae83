package check

import (
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/clstd"
)

// TestBuiltinTypes checks that the two lists of kinds stay in step, and that a program can name each type.
func TestBuiltinTypes(t *testing.T) {
	seen := map[clstd.Type]bool{}
	for _, name := range clstd.Names() {
		for _, s := range clstd.Overloads(name, nil) {
			seen[s.Result] = true
			for _, p := range s.Params {
				seen[p] = true
			}
		}
	}
	for from := range seen {
		got := builtinType(from)
		if want := strings.Replace(from.String(), "atomic_flag", "atomic_int", 1); got.Canonical() != want || got.IR() != from.IR() {
			t.Errorf("%v becomes %s, which is %v in the IR", from, got.Canonical(), got.IR())
		}
		if from.Pointer || from.Kind <= clstd.Bool {
			continue
		}
		if named, _ := types.Predeclared(got.Bare()); !types.Identical(named.WithAccess(from.Access), got) {
			t.Errorf("the name %s stands for %v", got.Bare(), named)
		}
	}
}
