package syntax

// This file moves through the tokens.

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

	first     Tok        // of the external declaration
	pos, last Tok        // the current token and the one before it
	tok       token.Kind // of the current token
	key       keyword
	stopped   bool
	unclosed  bool // a function lacks its closing brace
	gaveUp    bool // stopped for good
	contract  bool
	pack      int

	nesting, depth int
	lastChain      *Expr // of binary operators, with lastLinks links
	lastLinks      int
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

		p.first, p.lastChain = p.pos, nil
		switch p.tok {
		case token.Semicolon:
			p.next()
			continue
		case token.RBrace:
			p.errorf(p.pos, "extraneous closing brace")
			p.next()
			continue
		}
		d := p.declaration(atFileScope)
		if p.unclosed && !p.gaveUp {
			p.unclosed, p.stopped = false, false
			if p.moveTo(p.pos); d.Body == nil {
				continue
			}
		}
		if !p.stopped {
			return d
		}
		p.resume(p.first)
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
	if p.got(token.Semicolon) || p.stopped || p.unclosed {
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
	if p.stopped || p.unclosed {
		return nil
	}
	return p.report.Errorf(p.loc(at), format, args...)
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
	p.depth++
	p.chain(p.depth)
}

// chain checks the length of a chain as it is read, so that one which is too long never fills memory.
func (p *Parser) chain(links int) {
	if links > MaxDepth {
		p.giveUp("chain exceeds the limit of %d links", MaxDepth)
	}
}

func (p *Parser) unlink() { p.depth-- }

// giveUp reports that a limit is passed, and skips the rest of the file.
func (p *Parser) giveUp(format string, limit int) {
	p.fail(format, limit)
	p.gaveUp = true
}
