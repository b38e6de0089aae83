package clc_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/clc"
	"github.com/trefoil-cl/trefoil/internal/clc/pp"
	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// translate runs the front end, and verifies the module if there is one.
func translate(t testing.TB, source, options string) (*ir.Module, *diag.Reporter) {
	t.Helper()
	parsed, err := compile.ParseOptions(options)
	if err != nil {
		t.Fatal(err)
	}
	r := &diag.Reporter{}
	tokens := pp.Run(pp.Source{Name: "test.cl", Text: source}, &pp.Options{Lang: &parsed.Lang, Macros: parsed.Macros}, r)
	m := clc.Compile(tokens, &parsed.Lang, r)
	if (m == nil) != r.HasErrors() {
		t.Fatalf("module is %v, and the log is:\n%s", m, r.Log())
	}
	if m != nil {
		if err := ir.Verify(m); err != nil {
			t.Fatal(err)
		}
	}
	return m, r
}

var (
	expectation = regexp.MustCompile(`/\* (ERROR|WARNING) "(.*?)" \*/`)
	oneToken    = regexp.MustCompile(`^([\w.]+|"[^"]*"|'[^']*'|[-+*/%&|^<>=!]{1,3}|\S)? *$`)
)

// TestDiagnostics compiles each paragraph of each file in testdata/errors as a unit of its own. A
// comment /* ERROR "text" */ or /* WARNING "text" */ follows each token that must get a diagnostic
// with that text in it, and there must be no others.
func TestDiagnostics(t *testing.T) {
	eachFile(t, "errors", func(t *testing.T, source, options string) {
		skipped := ""
		for paragraph := range strings.SplitAfterSeq(source, "\n\n") {
			checkDiagnostics(t, skipped+paragraph, options)
			skipped += strings.Repeat("\n", strings.Count(paragraph, "\n"))
		}
	})
}

func checkDiagnostics(t *testing.T, source, options string) {
	_, r := translate(t, source, options)
	left := slices.Clone(r.Diagnostics())
	for i, line := range strings.Split(source, "\n") {
		for _, m := range expectation.FindAllStringSubmatchIndex(line, -1) {
			severity, text := strings.ToLower(line[m[2]:m[3]]), line[m[4]:m[5]]
			found := slices.IndexFunc(left, func(d *diag.Diagnostic) bool {
				pos := r.Pos(d.Loc)
				return pos.Line() == i+1 && pos.Column() <= m[0]+1 && oneToken.MatchString(line[pos.Column()-1:m[0]]) &&
					d.Severity.String() == severity && strings.Contains(d.Message, text)
			})
			if found < 0 {
				t.Errorf("%d:%d: missing %s: %s", i+1, m[0]+1, severity, text)
				continue
			}
			left = slices.Delete(left, found, found+1)
		}
	}
	for _, d := range left {
		t.Errorf("%v: unexpected %s: %s", r.Pos(d.Loc), d.Severity, d.Message)
	}
}
