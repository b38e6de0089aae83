// Package pp is the C99 preprocessor, with OpenCL C's predefined macros and pragmas and the GNU
// and clang extensions that kernels use.
//
// Tokens flow from a stack of files (lexer.go, include.go), through a stack of macro expansions
// (expand.go), to the output. A directive runs when the lexer reaches it (directive.go).
package pp

import (
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clc/lang"
	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/diag"
)

// Source is a file, in any encoding and with any line ends that an editor saves.
type Source struct {
	Name, Text string
}

// Macro is a -D or -U option.
type Macro struct {
	Name     string // with its parameters, if any: "AREA(w,h)"
	Body     string
	Undefine bool
}

// Include is a request for a header.
type Include struct {
	Name   string // as written between the quotes or brackets
	From   string // the Name of the Source that asks
	Angled bool
}

// Options configure a run. Only Lang is required.
type Options struct {
	Lang   *lang.Config
	Macros []Macro
	// Include finds a header, or returns an error, which is fs.ErrNotExist if there is none.
	Include func(Include) (Source, error)
	// These answer __has_attribute and __has_builtin.
	HasAttribute, HasBuiltin func(name string) bool
	// ReadsClock is called when __DATE__ or __TIME__ makes the result depend on more than the sources.
	ReadsClock func()
}

type preprocessor struct {
	*Options
	r   *diag.Reporter
	out []token.Token

	symbols symbolTable
	includeState
	expansionState
	pragmaState
}

// stop is the panic that unwinds from an error which leaves nothing worth reading.
type stop struct{}

// Run preprocesses a source and reports to r. The last token is EOF, and after an error that stops
// preprocessing it is the only one.
func Run(source Source, options *Options, r *diag.Reporter) (tokens []token.Token) {
	defer func() {
		if v := recover(); v == (stop{}) {
			tokens = []token.Token{{Kind: token.EOF}}
		} else if v != nil {
			panic(v)
		}
	}()
	p := &preprocessor{Options: options, r: r}
	for _, m := range options.Macros {
		p.applyOption(m)
	}
	const bytesPerToken, maxGuess = 4, 1 << 14
	p.out = make([]token.Token, 0, min(len(source.Text)/bytesPerToken+8, maxGuess))
	if isCutUTF16(source.Text) {
		p.fatalf(0, "the source is UTF-16, and was cut at its first zero byte; pass its length in bytes, or save it as UTF-8")
	}
	p.needRoom(len(source.Text), 0)
	p.enterFile(source.Name, newText(source.Text), 0)
	for size := 0; ; {
		n := len(p.out)
		if n == cap(p.out) {
			p.growOutput()
		}
		t := &p.out[:n+1][n]
		p.expanded(t)
		switch {
		case t.Kind == token.EOF && p.leaveFile():
		case t.Kind == token.EOF:
			if n > 0 {
				t.Loc = p.out[n-1].Loc.End()
			}
			return p.out[:n+1]
		case t.Kind == token.Invalid && !p.reportInvalid(t):
		case t.Kind == token.Ident && t.Text == "_Pragma":
			p.pragmaOperator(*t)
		default:
			p.out = p.out[:n+1]
			if size += len(t.Text); size > MaxSourceBytes { // a macro may repeat a long string
				p.fatalf(t.Loc, "the source exceeds the limit of %d MiB once macros are expanded", MaxSourceBytes>>20)
			}
		}
	}
}

func (p *preprocessor) growOutput() {
	n := len(p.out)
	if n >= MaxTokens {
		p.fatalf(p.out[n-1].Loc, "the program exceeds the limit of %d tokens", MaxTokens)
	}
	size := 2 * n
	if size > MaxTokens/4 { // copies would nearly double the peak, and pages that stay untouched are free
		size = MaxTokens
	}
	p.out = append(make([]token.Token, 0, size), p.out...)
}

// applyOption runs the directive that a -D or -U stands for, in a file of its own so that an open
// comment or a final backslash cannot swallow the next.
func (p *preprocessor) applyOption(m Macro) {
	body, _, _ := strings.Cut(m.Body, "\n")
	line := "#define " + m.Name + " " + body
	if m.Undefine {
		line = "#undef " + m.Name
	}
	p.enterFile("<command line>", text{shown: line, clean: line}, 0)
	p.directive(p.lex.next())
	p.leaveFile()
}

func (p *preprocessor) errorf(at diag.Loc, format string, args ...any) *diag.Diagnostic {
	if p.r.Full() {
		panic(stop{})
	}
	return p.r.Errorf(at, format, args...)
}

func (p *preprocessor) fatalf(at diag.Loc, format string, args ...any) {
	p.r.Errorf(at, format, args...)
	panic(stop{})
}
