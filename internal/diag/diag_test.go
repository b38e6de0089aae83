package diag

import (
	"slices"
	"strings"
	"testing"
	"unsafe"
)

// find returns the location of the first occurrence of a word.
func find(f *File, word string) Loc { return f.Loc(strings.Index(f.Text, word), len(word)) }

func checkLog(t *testing.T, r *Reporter, want string) {
	t.Helper()
	if got := r.Log(); got != want[1:] {
		t.Errorf("got:\n%swant:%s", got, want)
	}
}

func TestLogShowsIncludesMacrosAndRanges(t *testing.T) {
	var r Reporter
	main := r.AddFile("k.cl", "#define ADD(x) (x + lengtj)\n#include \"a.h\"\n", 0)
	header := r.AddFile("a.h", "\tint n = ADD(1) * two;", find(main, `"a.h"`))
	use := r.AddExpansion(r.AddMacro("ADD"), find(header, "ADD"))
	name := find(main, "lengtj").In(use)
	r.Errorf(name, "unknown name").DidYouMean("length").Range(name, find(header, "two")).Notef(0, "a remark")
	r.Warnf(find(header, "two").End(), "after")
	checkLog(t, &r, `
In file included from k.cl:2:
a.h:1:10: error: unknown name; did you mean 'length'?
    1 |         int n = ADD(1) * two;
      |                 ^~~~~~~~~~~~
k.cl:1:21: note: expanded from macro 'ADD'
    1 | #define ADD(x) (x + lengtj)
      |                     ^~~~~~
      |                     length
note: a remark
a.h:1:22: warning: after
    1 |         int n = ADD(1) * two;
      |                             ^
1 warning and 1 error generated.
`)
	if got := r.Pos(name).String(); got != "a.h:1:10" {
		t.Errorf("a token from a macro is at %s", got)
	}
}

func TestLogIsInSourceOrder(t *testing.T) {
	var r Reporter
	main := r.AddFile("k.cl", "first\ninclude\nthird", 0)
	header := r.AddFile("a.h", "second", find(main, "include"))
	r.Errorf(0, "D")
	r.Errorf(find(main, "third"), "C")
	r.Errorf(find(header, "second"), "B")
	r.Errorf(find(main, "first"), "A")
	var got string
	for _, part := range strings.Split(r.Log(), "error: ")[1:] {
		got += part[:1]
	}
	if got != "ABCD" {
		t.Errorf("got:\n%s", r.Log())
	}
}

func TestCaretCountsCells(t *testing.T) {
	var r Reporter
	f := r.AddFile("k.cl", "/*注\xe9*/ bad", 0)
	r.Errorf(find(f, "bad"), "here")
	checkLog(t, &r, `
k.cl:1:10: error: here
    1 | /*注<E9>*/ bad
      |            ^~~
1 error generated.
`)
}

func TestLongLineIsCutAroundTheCaret(t *testing.T) {
	var r Reporter
	f := r.AddFile("k.cl", strings.Repeat("x ", 1000)+"bad"+strings.Repeat(" y", 1000), 0)
	r.Errorf(find(f, "bad"), "here")
	lines := strings.Split(r.Log(), "\n")
	if len(lines[1]) > 200 || strings.Index(lines[1], "bad") != strings.Index(lines[2], "^~~") {
		t.Errorf("got:\n%s", r.Log())
	}
}

func TestLimitsAndWarningSwitches(t *testing.T) {
	r := Reporter{WarningsAreErrors: true}
	for range 2 * MaxErrors {
		r.Warnf(0, "again").Notef(0, "note")
	}
	if r.Errors() != MaxErrors || !strings.Contains(r.Log(), "too many errors") {
		t.Errorf("%d errors:\n%s", r.Errors(), r.Log())
	}
	r = Reporter{NoWarnings: true, WarningsAreErrors: true}
	if r.Warnf(0, "hidden"); r.Log() != "" {
		t.Errorf("-w leaves %q", r.Log())
	}
}

func TestClosest(t *testing.T) {
	names := []string{"get_global_id", "get_local_id", "float", "count", "mount", "i"}
	for name, want := range map[string]string{
		"get_globl_id": "get_global_id", "flaot": "float", "COUNT": "count", "bount": "count", "j": "", "banana": "",
	} {
		if got := Closest(name, slices.Values(names)); got != want {
			t.Errorf("Closest(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestFileNameKeepsNoSource(t *testing.T) {
	name := strings.Repeat("cut.cl", 100)[:6]
	if kept := NameFile(name).String(); kept != name || unsafe.StringData(kept) == unsafe.StringData(name) {
		t.Errorf("%q shares the memory of the text that it was cut from", kept)
	}
}
