package syntax

// This file recovers from errors.
//
// After an error that leaves it lost, the parser stops: it reports nothing and sees only the end of
// the file, so every rule returns at once. The nearest list of statements, members or declarations
// then skips the item at fault and goes on.

import (
	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/diag"
)

// fail reports an error at the current token, and stops.
func (p *Parser) fail(format string, args ...any) *diag.Diagnostic {
	d := p.errorf(p.pos, format, args...)
	p.stop()
	return d
}

func (p *Parser) stop() { p.stopped, p.tok, p.key = true, token.EOF, notKeyword }

// resume skips to the end of the statement or declaration that began at start, and goes on.
func (p *Parser) resume(start Tok) {
	if p.gaveUp || p.unclosed || p.report.Full() {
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

// closeAllBlocks ends a function that runs into the next one, or into the end of the file. The
// parser sees no more tokens until the function is over, but keeps what it has read.
func (p *Parser) closeAllBlocks() {
	if !p.unclosed {
		p.report.Errorf(p.loc(p.last).End(), "expected '}'").Notef(p.loc(p.unclosedBrace()), "to match this '{'")
	}
	p.unclosed, p.tok, p.key = true, token.EOF, notKeyword
}

// unclosedBrace guesses which brace of the current declaration was never closed: the first whose
// apparent partner is indented less than its statement, or else the innermost that is still open.
func (p *Parser) unclosedBrace() Tok {
	type block struct{ statement, brace Tok }
	var open []block
	column := func(at Tok) int { return p.report.Pos(p.loc(at)).Column() }
	statement := p.first
	for at := p.first; at < p.pos; at++ {
		switch p.tokens[at].Kind {
		case token.LBrace:
			open = append(open, block{statement, at})
		case token.RBrace:
			if len(open) < 2 {
				continue
			}
			b := open[len(open)-1]
			if p.startsLine(at) && column(at) < column(b.statement) {
				return b.brace
			}
			open = open[:len(open)-1]
		default:
			if at > p.first && endsStatement(p.tokens[at-1].Kind) && p.startsLine(at) {
				statement = at
			}
		}
	}
	return open[len(open)-1].brace
}

func endsStatement(k token.Kind) bool {
	return k == token.Semicolon || k == token.LBrace || k == token.RBrace
}
