package pp

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/trefoil-cl/trefoil/internal/clc/lang"
	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/diag"
)

var headers = map[string]string{
	"a.h":         "a __INCLUDE_LEVEL__ __FILE__",
	"dir/b c.h":   "b",
	"once.h":      "#pragma once\nonce",
	"guarded.h":   "// comment\n#ifndef G\n#define G\nguarded\n#endif\n",
	"trailing.h":  "#ifndef T\n#define T\n#endif\ntrailing",
	"leading.h":   "leading\n#ifndef L\n#define L\n#endif\n",
	"with-else.h": "#if !defined(W)\n#define W\nfirst\n#else\nagain\n#endif\n",
	"self.h":      `#include "self.h"`,
	"open.h":      "#if 1\n",
	"fork.h":      "#if __INCLUDE_LEVEL__ < 100\n#include <fork.h>\n#include <fork.h>\n#endif",
}

func testOptions() *Options {
	return &Options{
		Lang: lang.Default(),
		Include: func(include Include) (Source, error) {
			if text, ok := headers[include.Name]; ok {
				return Source{include.Name, text}, nil
			}
			return Source{}, fs.ErrNotExist
		},
		HasAttribute: func(name string) bool { return name == "packed" },
		HasBuiltin:   func(name string) bool { return name == "__builtin_expect" },
	}
}

// preprocess returns the tokens with a space between each two, and the log.
func preprocess(text string, options *Options) (output, log string) {
	var r diag.Reporter
	tokens := Run(Source{"k.cl", text}, options, &r)
	var words []string
	for _, t := range tokens[:len(tokens)-1] {
		if t.Kind.IsPragma() {
			t.Text = "<" + strings.TrimSpace(t.Kind.String()+" "+t.Text) + ">"
		}
		words = append(words, t.Text)
	}
	return strings.Join(words, " "), r.Log()
}

const str = "#define S_(...) #__VA_ARGS__\n#define S(...) S_(__VA_ARGS__)\n"

func TestOutput(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"punctuators", "a+++b<<=c->d...e..f>>=g&&&h===i", "a ++ + b <<= c -> d ... e . . f >>= g && & h == = i"},
		{"numbers", "1.e+3f+0x1p-2-.5 0xE+1 1..2", "1.e+3f + 0x1p-2 - .5 0xE+1 1..2"},
		{"literals", `"a\"//b" '\'' L'x' "/*"`, `"a\"//b" '\'' L'x' "/*"`},
		{"comments", "a/**/b/*/ */c//d\\\ne\nf", "a b c f"},
		{"splices", "in\\\nt +\\\n= \"a\\\nb\" /\\\n* *\\\n/ z", `int += "ab" z`},
		{"trigraphs", "??=define A(x) x??(1??) ??/\n ??! ???-\nA(b)", "b [ 1 ] | ? ~"},
		{"digraphs", "%:define C(a,b) a%:%:b %:a\nC(x,y) <:", `xy "x" <:`},
		{"wide names", "#define caf\\u00e9 1\ncafé $x", "1 $x"},
		{"directive after comment", "/* a\n*/ # /* b\n*/ define A /* c\n*/ 1\nA", "1"},
		{"null directive", "#\na # b", "a # b"},

		{"self reference", "#define a a b\n#define b a b\na b", "a a b a b b"},
		{"marked for good", "#define f(x) x\n#define g f(g)\nf(f(g))", "g"},
		{"name without call", "#define f(x) <x>\nf + f\n(1) f", "f + < 1 > f"},
		{"call beyond the body", "#define f(x) x*g\n#define g(x) f(x)\nf(2)(9)", "2 * 9 * g"},
		{"call opened in a body", "#define f(x) [x]\n#define open f(1\nopen 2)", "[ 1 2 ]"},
		{"deferred", "#define E\n#define D(m) m E\n#define A() 1\n#define X(x) x\nD(A)() X(D(A)())", "A ( ) 1"},
		{"space makes an object", "#define f (x)\nf(1)", "( x ) ( 1 )"},
		{"empty arguments", "#define f(a,b) [a|b]\nf(,) f((,),)", "[ | ] [ ( , ) | ]"},
		{"commas from expansion", "#define P 1,2\n#define g(a,b) b\n#define f(x) g(x)\nf(P)", "2"},
		{"directive in arguments", "#define f(x) x x\nf(\n#if 0\na\n#else\nb\n#endif\n)", "b b"},
		{"undefined in its own arguments", "#define f(x) [x]\nf(\n#undef f\n1) f(2)", "[ 1 ] f ( 2 )"},
		{"same definition", "#define A 1 + /**/ 2\n#define A  1 + 2\nA", "1 + 2"},
		{"own constant", "#define M_PI 3\nM_PI", "3"},

		{"stringify", str + `S_( a  +b "c\n" '"' /**/ d )`, `"a +b \"c\\n\" '\"' d"`},
		{"stringify expansions", str + "#define E\n#define f(x) (x )\nS(a E+f( 1)f()) S() S(a\nb)", `"a +(1 )( )" "" "a b"`},
		{"paste", "#define C(a,b,c) a##b##c\nC(x,1,y) C(,,) C(,2,) C(<,,<) C(a b,,c d) C(1,e,+)", "x1y 2 << a bc d 1e+"},
		{"paste is not expanded first", "#define A 1\n#define AB 2\n#define C(a,b) a##b a\nC(A,B) C(A,)", "2 1 1 1"},
		{"paste in an object", "#define H # ## #\n" + str + "S(a H b)", `"a ## b"`},
		{"paste operator as argument", "#define f(x) a x b\nf(##)", "a ## b"},
		{"variadic", "#define f(a,...) a:__VA_ARGS__\nf(1) f(1,) f(1,2,3)", "1 : 1 : 1 : 2 , 3"},
		{"named variadic", "#define f(a,rest...) g(a,##rest)\nf(1) f(1,2,3)", "g ( 1 ) g ( 1 , 2 , 3 )"},
		{"comma paste", "#define A 5\n#define f(...) g(0, ## __VA_ARGS__)\nf() f(A)", "g ( 0 ) g ( 0 , 5 )"},
		{"optional", "#define E\n#define f(a,...) a __VA_OPT__(,(a)) ;\nf(1) f(1,E) f(1,2)", "1 ; 1 ; 1 , ( 1 ) ;"},
		{"optional operand", "#define f(a,...) a##__VA_OPT__(x y)##a #__VA_OPT__(a##a)\nf(p) f(p,1)", `pp "" px yp "pp"`},

		{"chain", "#if 0\na\n#elif 1\nb\n#elif 1/0\nc\n#else\nd\n#endif", "b"},
		{"skipped", "#if 0\n#bogus '\n#if 1\n#else\n#endif\n/*\n#endif\n*/ \"/*\"\n#else\nx\n#endif", "x"},
		{"elifdef", "#define A\n#ifndef A\n#elifdef B\n#elifndef B\ny\n#endif", "y"},

		{"include", "#include \"a.h\"\n#include <dir/b c.h>\n__FILE__", `a 1 "a.h" b "k.cl"`},
		{"computed include", str + "#define N <dir/b c.h>\n#include N\n#include S(once.h)", "b once"},
		{"once", "#include <once.h>\n#include <once.h>", "once"},
		{"guard", "#include <guarded.h>\n#include <guarded.h>\n#undef G\n#include <guarded.h>", "guarded guarded"},
		{"not guards", strings.Repeat("#include <trailing.h>\n#include <leading.h>\n#include <with-else.h>\n", 2),
			"trailing leading first trailing leading again"},

		{"line", "#define L __LINE__\nL\\\n L\n#line 40 \"x\\\\y.cl\"\nL __FILE__\n# 7 \"z\" 1\n\nL", `2 3 40 "x\\y.cl" 8`},
		{"counter", "#define T(x) x x\nT(__COUNTER__) __COUNTER__", "0 0 1"},
		{"queries", `__has_include("a.h") __has_include(<no.h>) __has_attribute(__packed__) __has_attribute(x) ` +
			"__has_builtin(__builtin_expect) __has_extension(c_static_assert) __has_feature(modules)", "1 0 1 0 1 1 0"},
		{"predefined", "CHAR_MIN __OPENCL_C_VERSION__ cl_khr_fp64 cl_khr_device_uuid ATOMIC_VAR_INIT(2)",
			"( - 127 - 1 ) 120 1 cl_khr_device_uuid ( 2 )"},
		{"undefine predefined", "#undef FLT_MAX\nFLT_MAX", "FLT_MAX"},

		{"unroll", "#define N 4\n#pragma unroll N*2\n#pragma nounroll\n#pragma whatever",
			"<#pragma unroll> 4 * 2 <end of pragma> <#pragma nounroll>"},
		{"clang loop", "#pragma clang loop vectorize(enable) unroll_count(2)", "<#pragma unroll> 2 <end of pragma>"},
		{"pragma operator", str + "#define f(x) a x\nf(_Pragma(S(OPENCL FP_CONTRACT OFF)) b)", "a <#pragma OPENCL FP_CONTRACT OFF> b"},
		{"extension is not expanded", "#pragma OPENCL EXTENSION cl_khr_fp64:enable", "<#pragma OPENCL EXTENSION cl_khr_fp64>"},
		{"pack", "#pragma pack(2)\n#pragma pack(push,1)\n#pragma pack(pop)\n#pragma pack()",
			"<#pragma pack 2> <#pragma pack 1> <#pragma pack 2> <#pragma pack 0>"},
		{"push_macro", "#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA", "A 1"},
	} {
		if got, log := preprocess(c.text, testOptions()); got != c.want || log != "" {
			t.Errorf("%s:\n got %s\nwant %s\n%s", c.name, got, c.want, log)
		}
	}
}

func TestConditions(t *testing.T) {
	for _, condition := range []string{
		"1 + 2 * 3 == 7", "7 / -2 == -3 && 7 % -2 == 1", "-1 < 0", "-1 > 0u", "0xffffffffffffffff > 0",
		"(1 ? -1 : 0u) > 0", "-8 >> 1 == -4", "-1u >> 63 == 1", "1L << 40 == 0x10000000000", "(6 ^ 3 | 8 & 12) == 13",
		"010 == 8 && 0b101 == 5", `'a' == 97 && '\377' < 0 && '\n' == 10`, "!unknown", "true && !false",
		"1 || 1 / 0", "!(0 && 1 % 0)", "0 ? 1 / 0 : 1", "0 ? 0 : 0 ? 0 : 1", "~0 == -1", "(0, 1)",
		"defined A && defined(A) && !defined B", "HAS_A", "F(2) == 4", "defined __has_include", "defined(FLT_MAX)",
		"LONG_MIN / -1 != 1", "!defined __opencl_c_pipes && !defined __FAST_RELAXED_MATH__", "2 >= 2 && 2 <= 2",
	} {
		const text = "#define A\n#define HAS_A defined(A)\n#define F(x) x*x\n#if %s\nyes\n#endif\n#if !(%[1]s)\nno\n#endif"
		if got, log := preprocess(fmt.Sprintf(text, condition), testOptions()); got != "yes" || log != "" {
			t.Errorf("#if %s: got %q\n%s", condition, got, log)
		}
	}
}

func TestOptions(t *testing.T) {
	options := testOptions()
	options.Lang = &lang.Config{Version: lang.CL30, FastRelaxedMath: true}
	options.Macros = []Macro{
		{Name: "A", Body: "1 + 2\ndropped"}, {Name: "F(x)", Body: "[x]"}, {Name: "P", Body: "(p)"},
		{Name: "U", Body: "1"}, {Name: "U", Undefine: true},
	}
	got, log := preprocess("F(A) P U __OPENCL_C_VERSION__ __FAST_RELAXED_MATH__ __opencl_c_subgroups", options)
	if want := "[ 1 + 2 ] ( p ) U 300 1 1"; got != want || log != "" {
		t.Errorf("got %s, want %s\n%s", got, want, log)
	}
}

func TestEveryPredefinedMacroIsWellFormed(t *testing.T) {
	for name := range fixedDefinitions() {
		if got, log := preprocess("#ifdef "+name+"\nyes\n#endif", testOptions()); got != "yes" || log != "" {
			t.Errorf("%s: got %q\n%s", name, got, log)
		}
	}
}

func TestSourceAsPeopleSaveIt(t *testing.T) {
	const clean = "// note\n#define A 1 \\\n + 2\nA __LINE__\n"
	wide := func(s string, high, low int) string {
		var out []byte
		for _, unit := range utf16.Encode([]rune(s)) {
			out = append(out, byte(unit>>high), byte(unit>>low))
		}
		return string(out)
	}
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, text := range map[string]string{
		"BOM":                       "\ufeff" + clean,
		"CRLF":                      crlf,
		"CR":                        strings.ReplaceAll(clean, "\n", "\r"),
		"no final newline":          strings.TrimSpace(clean),
		"trailing NUL":              clean + "\x00",
		"Latin-1":                   strings.Replace(clean, "note", "caf\xe9", 1),
		"CJK":                       strings.Replace(clean, "note", "注释", 1),
		"Shift JIS":                 strings.Replace(clean, "note", "\x95\x5c", 1),
		"space after backslash":     strings.Replace(clean, `\`, "\\ \t", 1),
		"Latin-1 after a backslash": strings.ReplaceAll(clean, "\\\n", "\\\xa0 \n"),
		"no-break space":            strings.ReplaceAll(clean, " ", "\u00a0"),
		"UTF-16LE":                  wide("\ufeff"+crlf, 0, 8),
		"UTF-16BE":                  wide("\ufeff"+clean, 8, 0),
		"UTF-16 without BOM":        wide(clean, 0, 8) + "\x00",
	} {
		if got, log := preprocess(text, testOptions()); got != "1 + 2 4" || log != "" {
			t.Errorf("%s: got %q\n%s", name, got, log)
		}
	}
}

func TestMessages(t *testing.T) {
	for text, want := range map[string]string{
		"#defien A":                          "k.cl:1:2: error: invalid preprocessing directive '#defien'; did you mean 'define'?",
		"#error don't  do it":                "k.cl:1:2: error: don't  do it",
		"#warning careful":                   "k.cl:1:2: warning: careful",
		"a \\\n  /* b":                       "k.cl:2:3: error: unterminated /* comment",
		`x = "abc`:                           `k.cl:1:5: error: missing terminating " character`,
		"printf(“a”)":                        "k.cl:1:8: error: curly quote “ (U+201C)",
		"#include “a.h”":                     "k.cl:1:10: error: curly quote “ (U+201C)",
		"a；":                                 "write ; instead",
		"a @":                                "k.cl:1:3: error: stray '@'",
		"#define":                            "macro name missing",
		"#define f(a,a)":                     "duplicate macro parameter name 'a'",
		"#define f(a":                        "missing ')' in macro parameter list",
		"#define f(a) #b":                    "'#' is not followed by a macro parameter",
		"#define f(a) a##":                   "'##' cannot appear at either end",
		"#define f(...) __VA_OPT__(":         "__VA_OPT__ must be followed",
		"#define A 1\n#define A 2":           "k.cl:1:9: note: previous definition is here",
		"#define f(a) a\nf(1,2)":             "k.cl:2:1: error: too many arguments to macro 'f': expected 1, have 2",
		"#define f(a,b,...)\nf(1)":           "expected at least 2, have 1",
		"#define f(a) a\nf(1":                "k.cl:2:1: error: unterminated call of macro 'f'",
		"#define f(a) a##+\nf(x)":            "k.cl:1:15: note: expanded from macro 'f'",
		"#if 1\n":                            "k.cl:1:2: error: unterminated conditional",
		"#include <open.h>\n#endif":          "In file included from k.cl:1:\nopen.h:1:2: error: unterminated",
		"#else":                              "#else without #if",
		"#if 0\n#else\n#elif 1\n#endif":      "#elif after #else",
		"#if 0\n#elseif 1\n#endif":           "did you mean 'elif'?",
		"#if\n#endif":                        "k.cl:1:4: error: expected value in expression",
		"#if 1/0\n#endif":                    "k.cl:1:6: error: division by zero",
		"#if 1.0\n#endif":                    "floating point literal",
		"#if A = 1\n#endif":                  "did you mean '=='?",
		"#if G(1)\n#endif":                   "function-like macro 'G' is not defined",
		"#if 08\n#endif":                     "invalid digit '8' in octal constant",
		`#include "no.h"`:                    "k.cl:1:10: error: 'no.h' file not found",
		"#include no":                        `expected "FILENAME" or <FILENAME>`,
		"#line x":                            "simple digit sequence",
		"#line 90 \"other.cl\"\n@":           "other.cl:90:1: error",
		"_Pragma(1)":                         "_Pragma takes a parenthesized string literal",
		"#pragma pack(3)":                    "where N is 1, 2, 4, 8 or 16",
		"#pragma OPENCL EXTENSION x: enable": "warning: unsupported OpenCL extension 'x'",
	} {
		if _, log := preprocess(text, testOptions()); !strings.Contains(log, want) {
			t.Errorf("%q: the log lacks %q:\n%s", text, want, log)
		}
	}
}

func TestErrorsLeaveWhatWasMeant(t *testing.T) {
	got, log := preprocess("#define f(x) x\ng(“a b”, 1 – f(1,2))；", testOptions())
	if want := `g ( "" , 1 - 0 ) ;`; got != want || !strings.Contains(log, "4 errors") {
		t.Errorf("got %s, want %s\n%s", got, want, log)
	}
}

func TestIdentifiersShareAnID(t *testing.T) {
	var text strings.Builder
	const n = 1000
	for i := range 2 * n {
		fmt.Fprintf(&text, "name%d ", i%n)
	}
	tokens := Run(Source{"k.cl", text.String()}, testOptions(), &diag.Reporter{})
	for i, tok := range tokens[:2*n] {
		if tok.Kind != token.Ident || tok.ID != uint32(i%n+1) {
			t.Fatalf("token %d is %+v", i, tok)
		}
	}
}

func FuzzRun(f *testing.F) {
	f.Add(str + "#define f(a,...) a##__VA_OPT__(x) #a\n#if defined f && 1\nS(f(1,2)) _Pragma(\"unroll 2\")\n#endif\n#include <a.h>")
	f.Add("#line 3 \"x\"\n#pragma pack(push,1)\n??=define A \\\n __has_include(<a.h>)\nA \\u00e9 'a")
	f.Fuzz(func(t *testing.T, text string) {
		var r diag.Reporter
		tokens := Run(Source{"k.cl", text}, testOptions(), &r)
		for i, tok := range tokens {
			if (tok.Kind == token.EOF) != (i == len(tokens)-1) || tok.Kind == token.Invalid || tok.Kind >= token.NumKinds {
				t.Fatalf("token %d of %d is %+v", i, len(tokens), tok)
			}
		}
		if r.HasErrors() && !strings.Contains(r.Log(), "error: ") {
			t.Fatal("the log shows no error")
		}
	})
}

func BenchmarkSnippet(b *testing.B) {
	options := &Options{Lang: lang.Default(), Macros: []Macro{
		{Name: "T", Body: "float"}, {Name: "I", Body: "int"}, {Name: "U", Body: "uint"}, {Name: "BITS", Body: "32"},
	}}
	source := Source{"k.cl", "T fdim(T x, T y) {\n\tT d = x - y;\n\treturn x <= y ? (T)0 : min(d, FLT_MAX);\n}\n"}
	b.ReportAllocs()
	for b.Loop() {
		Run(source, options, &diag.Reporter{})
	}
}

func BenchmarkRounds(b *testing.B) {
	text := "#define ROT(x,n) ((x) << (n) | (x) >> (32 - (n)))\n#define STEP(a,b,k) { a += ROT(b ^ (k), 7); }\n" +
		strings.Repeat("STEP(state[0], state[1], 0x428a2f98u) // one round\n", 20000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Run(Source{"k.cl", text}, testOptions(), &diag.Reporter{})
	}
}
