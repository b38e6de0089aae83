package syntax

// This file moves through the tokens, and recovers from errors.
//
// After an error that leaves it lost, the parser stops: it reports nothing and sees only the end of
// the file, so every rule returns at once. The nearest list of statements, members or declarations
// then skips the item at fault and goes on.

import (
	"strconv"

	"github.com/trefoil-cl/trefoil/internal/clc/lang"
	"github.com/trefoil-cl/trefoil/internal/clc/slab"
	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/diag"
)

// Limits on the shape of a program.
const (
	// MaxNesting bounds brackets, blocks, loops and prefix operators within one another.
	MaxNesting = 1024
	// MaxDepth bounds the height of a tree, to which each link in a chain of operators or of
	// else-ifs adds one. Every walk over a tree recurses that deep.
	MaxDepth = 50_000
)

// Parser reads one translation unit.
type Parser struct {
	tokens []token.Token
	config *lang.Config
	report *diag.Reporter

	pos, last Tok        // the current token and the one before it
	tok       token.Kind // of the current token
	key       keyword
	stopped   bool
	gaveUp    bool // stopped for good
	contract  bool
	pack      int

	nesting, depth int
	names          []name // by token ID
	shadowed       []shadowed

	exprs       pool[Expr]
	stmts       pool[Stmt]
	decls       pool[Decl]
	declarators pool[Declarator]
	steps       slab.Slab[Step]
	stepStack   []Step
}

// pool allocates nodes and lists of them. Lists grow on a stack, since they nest.
type pool[T any] struct {
	slab.Slab[T]
	lists slab.Slab[*T]
	stack []*T
}

func (p *pool[T]) begin() int         { return len(p.stack) }
func (p *pool[T]) push(node *T)       { p.stack = append(p.stack, node) }
func (p *pool[T]) end(start int) []*T { return p.lists.Take(&p.stack, start) }

func (p *pool[T]) reset() {
	p.Reset()
	p.lists.Reset()
}

// NewParser returns a parser for tokens, which end in EOF.
func NewParser(tokens []token.Token, config *lang.Config, report *diag.Reporter) *Parser {
	var lastID uint32
	for i := range tokens {
		lastID = max(lastID, tokens[i].ID)
	}
	p := &Parser{tokens: tokens, config: config, report: report, contract: true, names: make([]name, lastID+1)}
	p.moveTo(0)
	return p
}

// Next returns the next external declaration, or nil at the end. It reuses the memory of the one
// before.
//
//	TranslationUnit = { Declaration | FunctionDefinition | ";" } .
func (p *Parser) Next() *Decl {
	for p.tok != token.EOF && !p.report.Full() {
		p.exprs.reset()
		p.stmts.reset()
		p.decls.reset()
		p.declarators.reset()
		p.steps.Reset()

		start := p.pos
		switch p.tok {
		case token.Semicolon:
			p.next()
			continue
		case token.RBrace:
			p.errorf(p.pos, "extraneous closing brace")
			p.next()
			continue
		}
		if d := p.declaration(atFileScope); !p.stopped {
			return d
		}
		p.resume(start)
	}
	return nil
}

// moveTo makes a token current, and obeys the pragmas that may stand anywhere.
func (p *Parser) moveTo(at Tok) {
	for ; freePragma(p.tokens[at].Kind); at++ {
		switch t := &p.tokens[at]; t.Kind {
		case token.PragmaFPContract:
			p.contract = t.Text != "OFF"
		case token.PragmaPack:
			p.pack, _ = strconv.Atoi(t.Text)
		}
	}
	p.pos, p.tok, p.key = at, p.tokens[at].Kind, p.keywordAt(at)
}

func freePragma(k token.Kind) bool { return k.IsPragma() && k > token.PragmaNoUnroll }

// next moves on, and returns the token that was current.
func (p *Parser) next() Tok {
	at := p.pos
	if p.tok != token.EOF {
		p.last = at
		p.moveTo(at + 1)
	}
	return at
}

// after returns the token that follows another.
func (p *Parser) after(at Tok) Tok {
	if p.tokens[at].Kind != token.EOF {
		for at++; freePragma(p.tokens[at].Kind); {
			at++
		}
	}
	return at
}

func (p *Parser) peek() token.Kind { return p.tokens[p.after(p.pos)].Kind }

func (p *Parser) got(kind token.Kind) bool {
	if p.tok != kind {
		return false
	}
	p.next()
	return true
}

func (p *Parser) gotKeyword(key keyword) bool {
	if p.key != key {
		return false
	}
	p.next()
	return true
}

func (p *Parser) atIdent() bool { return p.tok == token.Ident && p.key == notKeyword }

// ident takes an identifier.
func (p *Parser) ident() Tok {
	if !p.atIdent() {
		p.fail("expected identifier")
	}
	return p.next()
}

// want takes a token of the given kind, which belongs at the place that where describes.
func (p *Parser) want(kind token.Kind, where string) Tok {
	if p.tok != kind {
		p.fail("expected '%s' %s", kind, where).Fix(kind.String())
	}
	return p.next()
}

// closing takes the bracket that matches the one at open.
func (p *Parser) closing(kind token.Kind, open Tok) Tok {
	if p.tok == kind {
		return p.next()
	}
	p.errorf(p.pos, "expected '%s'", kind).Notef(p.loc(open), "to match this '%s'", p.tokens[open].Kind)
	if kind == token.RBrace || p.tok != token.Semicolon && p.tok != token.LBrace {
		p.stop()
	}
	return p.last
}

// semicolon takes the end of a statement. One that is missing at the end of a line is imagined.
func (p *Parser) semicolon(after string) {
	if p.got(token.Semicolon) || p.stopped {
		return
	}
	if p.tok == token.RParen && p.peek() == token.Semicolon {
		p.errorf(p.next(), "extraneous ')' before ';'")
		p.next()
		return
	}
	p.report.Errorf(p.loc(p.last).End(), "expected ';' after %s", after).Fix(";")
	if p.tok != token.RBrace && !p.startsLine(p.pos) {
		p.stop()
	}
}

func (p *Parser) startsLine(at Tok) bool {
	return at == 0 || p.report.Pos(p.loc(at)).Line() != p.report.Pos(p.loc(at-1)).Line()
}

func (p *Parser) loc(at Tok) diag.Loc { return p.tokens[at].Loc }

func (p *Parser) text(at Tok) string { return p.tokens[at].Text }

// errorf reports an error that the parser can go on from.
func (p *Parser) errorf(at Tok, format string, args ...any) *diag.Diagnostic {
	if p.stopped {
		return nil
	}
	return p.report.Errorf(p.loc(at), format, args...)
}

// fail reports an error at the current token, and stops.
func (p *Parser) fail(format string, args ...any) *diag.Diagnostic {
	d := p.errorf(p.pos, format, args...)
	p.stop()
	return d
}

func (p *Parser) stop() { p.stopped, p.tok, p.key = true, token.EOF, notKeyword }

// resume skips to the end of the statement or declaration that began at start, and goes on.
func (p *Parser) resume(start Tok) {
	if p.gaveUp || p.report.Full() {
		return
	}
	end := p.itemEnd(start)
	for _, t := range p.tokens[start:end] {
		p.names[t.ID].doubtful = true
	}
	p.stopped, p.last = false, max(end-1, 0)
	p.moveTo(end)
}

// itemEnd finds the first place after the error where a statement or declaration can begin.
func (p *Parser) itemEnd(start Tok) Tok {
	braces, headerSemicolons, isBody := 0, 0, false
	for at := start; ; at++ {
		ends := false
		switch p.tokens[at].Kind {
		case token.EOF:
			return at
		case token.Ident:
			if braces == 0 && p.keywordAt(at) == kwFor {
				headerSemicolons = 2
			}
		case token.Semicolon:
			if braces == 0 {
				ends = headerSemicolons == 0
				headerSemicolons = max(headerSemicolons-1, 0)
			}
		case token.LBrace:
			if braces++; braces == 1 {
				isBody = at == start || p.tokens[at-1].Kind == token.RParen || p.keywordAt(at-1) == kwElse
				headerSemicolons = 0
			}
		case token.RBrace:
			if braces == 0 {
				return max(at, start+1)
			}
			braces--
			following := p.tokens[at+1].Kind
			ends = braces == 0 && isBody && following != token.RParen && following != token.Comma
		}
		if ends && at >= p.pos && p.keywordAt(at+1) != kwElse {
			return at + 1
		}
	}
}

// nest enters a construct that counts toward MaxNesting. Call unnest afterwards.
func (p *Parser) nest() {
	if p.nesting++; p.nesting > MaxNesting {
		p.giveUp("nesting exceeds the limit of %d levels", MaxNesting)
	}
}

func (p *Parser) unnest() { p.nesting-- }

// link enters the next link of a chain that leans to the right. Call unlink afterwards.
func (p *Parser) link() {
	if p.depth++; p.depth > MaxDepth {
		p.giveUp("chain exceeds the limit of %d links", MaxDepth)
	}
}

func (p *Parser) unlink() { p.depth-- }

// giveUp reports that a limit is passed, and skips the rest of the file.
func (p *Parser) giveUp(format string, limit int) {
	p.fail(format, limit)
	p.gaveUp = true
}
