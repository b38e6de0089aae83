package clc_test

// These tests are of the diagnostics, which the files in testdata/errors mark.

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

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
	tokens := pp.Run(pp.Source{Name: "test.cl", Text: source}, &pp.Options{
		Lang: &parsed.Lang, Macros: parsed.Macros, HasAttribute: clc.HasAttribute, HasBuiltin: clc.HasBuiltin,
	}, r)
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

// TestLog checks what the marked files cannot: notes, and the text that is underlined.
func TestLog(t *testing.T) {
	_, r := translate(t, `#define SQUARE(x) ((x) * (x))
typedef struct { float4 at; } body;
kernel void k(global body *b, global uint *n) {
    float s = SQUARE(b[0]);
    if (max(n[0], 0)) {
        distance(b->at, b->at.xy);
}
`, "")
	const want = `test.cl:4:15: error: invalid operands to '*' ('body' and 'body')
    4 |     float s = SQUARE(b[0]);
      |               ^~~~~~
test.cl:1:24: note: expanded from macro 'SQUARE'
    1 | #define SQUARE(x) ((x) * (x))
      |                    ~~~ ^ ~~~
test.cl:5:9: error: call of 'max' with (uint, int) is ambiguous; cast the arguments to choose an overload
    5 |     if (max(n[0], 0)) {
      |         ^~~
note: candidate 'int max(int, int)'
note: candidate 'uint max(uint, uint)'
test.cl:6:9: error: no overload of 'distance' takes (float4, float2)
    6 |         distance(b->at, b->at.xy);
      |         ^~~~~~~~
note: candidate 'float distance(float2, float2)' cannot take 'float4' as argument 1
note: candidate 'float distance(float4, float4)' cannot take 'float2' as argument 2
note: and 10 other candidates
test.cl:7:2: error: expected '}'
    7 | }
      |  ^
test.cl:5:23: note: to match this '{'
    5 |     if (max(n[0], 0)) {
      |                       ^
4 errors generated.
`
	if diff := cmp.Diff(want, r.Log()); diff != "" {
		t.Error(diff)
	}
}
