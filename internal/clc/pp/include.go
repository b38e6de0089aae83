package pp

// This file keeps the stack of open files, and knows which headers need not be read again.

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/diag"
)

// openFile is a file that is being read.
type openFile struct {
	lex          lexer
	header       *header // nil unless it was included
	conditionals []conditional
	guard        guard
}

type includeState struct {
	openFile
	outer       []openFile
	headers     map[Source]*header
	byPath      map[string]*header // spares hashing the text each time
	includes    int
	sourceBytes int
	inArguments int // calls of macros whose closing parenthesis is still to come
}

// header is what is known of a file that has been included.
type header struct {
	text  text
	once  bool
	guard uint32 // the symbol whose #ifndef encloses all of it, or 0
}

// guard follows whether a file is one #ifndef group and nothing else.
type guard struct {
	state  guardState
	symbol uint32
}

type guardState uint8

const (
	guardUnseen guardState = iota // nothing has been read
	guardOpen
	guardClosed
	guardNone
)

// noteContent says that the current file has a token or directive here.
func (p *preprocessor) noteContent() {
	if p.guard.state != guardOpen {
		p.guard.state = guardNone
	}
}

func (p *preprocessor) enterFile(name string, t text, includedAt diag.Loc) {
	p.needRoom(len(t.shown), includedAt)
	p.sourceBytes += len(t.shown)
	file := p.r.AddFile(name, t.shown, includedAt)
	if includedAt != 0 {
		p.outer = append(p.outer, p.openFile)
	}
	p.openFile = openFile{lex: lexer{p: p, file: file, src: t.clean, cuts: t.cuts, flags: token.StartsLine}}
}

// leaveFile ends the current file, and reports whether another goes on.
func (p *preprocessor) leaveFile() bool {
	for _, c := range p.conditionals {
		p.errorf(c.at, "unterminated conditional directive: missing #endif")
	}
	n := len(p.outer) - 1
	if n < 0 {
		return false
	}
	if p.guard.state == guardClosed {
		p.header.guard = p.guard.symbol
	}
	p.openFile, p.outer = p.outer[n], p.outer[:n]
	return true
}

func (p *preprocessor) include(directive token.Token) {
	name, ok := p.lex.headerName()
	if ok {
		p.expectEnd("include")
	} else {
		name, ok = p.joinHeaderName(p.restOfLine(nil), directive.Loc.End())
	}
	p.endDirective()
	if !ok {
		panic(stop{})
	}
	switch {
	case p.inArguments > 0:
		p.fatalf(directive.Loc, "#include cannot appear within the arguments of a macro")
	case len(p.outer) == MaxIncludeDepth:
		p.fatalf(name.Loc, "#include is nested deeper than the limit of %d; does a header include itself?", MaxIncludeDepth)
	}
	source, err := p.findHeader(name)
	if err != nil {
		d := p.errorf(name.Loc, "'%s' file not found", name.Text[1:len(name.Text)-1])
		if err != fs.ErrNotExist { //nolint:errorlint // the bare error adds nothing; a wrapped one says where the search went
			d.Notef(0, "%v", err)
		}
		panic(stop{})
	}
	h := p.headerOf(source, name.Loc)
	if h.once || h.guard != 0 && p.symbols.list[h.guard].macro != nil {
		return
	}
	p.enterFile(source.Name, h.text, name.Loc)
	p.header = h
}

// headerOf knows a file again by its text, since one may be reached by several paths.
func (p *preprocessor) headerOf(source Source, at diag.Loc) *header {
	if h := p.byPath[source.Name]; h != nil {
		return h
	}
	if p.headers == nil {
		p.headers, p.byPath = map[Source]*header{}, map[string]*header{}
	}
	key := Source{filepath.Base(source.Name), source.Text}
	h := p.headers[key]
	if h == nil {
		p.needRoom(len(source.Text), at)
		h = &header{text: newText(source.Text)}
		p.headers[key] = h
	}
	p.byPath[source.Name] = h
	return h
}

// joinHeaderName makes one token of a header's name that comes from macros, or in pieces.
func (p *preprocessor) joinHeaderName(tokens []token.Token, at diag.Loc) (token.Token, bool) {
	if len(tokens) > 0 {
		at = tokens[0].Loc
		if tokens[0].Kind == token.Ident {
			tokens = p.expandList(nil, tokens, at)
		}
	}
	n := len(tokens)
	if n == 1 && tokens[0].Kind == token.String && tokens[0].Text[0] == '"' ||
		n > 2 && tokens[0].Kind == token.Less && tokens[n-1].Kind == token.Greater {
		for _, t := range tokens {
			p.spend(len(t.Text)/bytesPerStep, 0, at)
		}
		return token.Token{Kind: token.String, Text: spell(tokens), Loc: at}, true
	}
	if n > 0 && tokens[0].Kind == token.Invalid { // such as a curly quote
		first := tokens[0]
		p.reportInvalid(&first)
		return token.Token{}, false
	}
	p.errorf(at, `expected "FILENAME" or <FILENAME>`)
	return token.Token{}, false
}

func (p *preprocessor) findHeader(name token.Token) (Source, error) {
	if p.includes++; p.includes > MaxIncludes {
		p.fatalf(name.Loc, "the program exceeds the limit of %d #include directives", MaxIncludes)
	}
	if p.Include == nil {
		return Source{}, fs.ErrNotExist
	}
	source, err := p.Include(Include{Name: name.Text[1 : len(name.Text)-1], From: p.lex.file.Name, Angled: name.Text[0] == '<'})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		p.fatalf(name.Loc, "cannot read %s: %v", name.Text, err)
	}
	return source, err
}
