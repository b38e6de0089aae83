package pp

// This file runs directives, and skips the groups that conditionals exclude.

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/diag"
)

var directiveNames = [...]string{
	"define", "undef", "include", "if", "ifdef", "ifndef", "elif", "else", "endif", "line", "error", "warning", "pragma",
}

// conditional is an #if whose #endif is still to come.
type conditional struct {
	at     diag.Loc
	elseAt diag.Loc
	taken  bool // one of its groups was or is being read
}

// directive runs the directive whose # has been read.
func (p *preprocessor) directive(hash token.Token) {
	p.lex.inDirective = true
	name := p.lex.next()
	p.spend(directiveSteps, 0, hash.Loc)
	first := p.guard.state == guardUnseen
	p.noteContent()
	switch name.Text {
	case "":
	case "define":
		p.define()
	case "undef":
		p.undefine()
	case "include":
		p.include(name)
		return
	case "if", "ifdef", "ifndef":
		if len(p.conditionals) == MaxNesting {
			p.fatalf(name.Loc, "conditional directives are nested deeper than the limit of %d", MaxNesting)
		}
		p.conditionals = append(p.conditionals, conditional{at: name.Loc})
		holds, absent := p.condition(name)
		if first && absent != 0 {
			p.guard = guard{guardOpen, absent}
		}
		if p.conditionals[len(p.conditionals)-1].taken = holds; !holds {
			p.skipGroups()
		}
	case "elif", "elifdef", "elifndef", "else", "endif":
		if !p.nextGroup(name) {
			p.skipGroups()
		}
	case "line":
		p.line(name, p.expandList(nil, p.restOfLine(nil), name.Loc))
	case "error":
		p.errorf(name.Loc, "%s", p.message(name))
	case "warning":
		p.r.Warnf(name.Loc, "%s", p.message(name))
	case "pragma":
		p.pragma(hash.Loc, p.restOfLine(nil))
	case "ident":
	default:
		if name.Kind == token.Number { // a line marker, as another preprocessor leaves them
			tokens := p.restOfLine([]token.Token{name})
			p.line(name, tokens[:min(len(tokens), 2)])
			break
		}
		p.errorf(name.Loc, "invalid preprocessing directive '#%s'", name.Text).
			DidYouMean(diag.Closest(name.Text, slices.Values(directiveNames[:])))
	}
	p.endDirective()
}

func (p *preprocessor) endDirective() {
	p.lex.skipLine()
	p.lex.inDirective = false
}

func (p *preprocessor) expectEnd(directive string) {
	if t := p.lex.next(); t.Kind != token.EOF {
		p.r.Warnf(t.Loc, "extra tokens at end of #%s directive", directive)
	}
}

func (p *preprocessor) restOfLine(tokens []token.Token) []token.Token {
	for t := p.lex.next(); t.Kind != token.EOF; t = p.lex.next() {
		tokens = append(tokens, t)
		p.spend(1, len(tokens), t.Loc)
	}
	return tokens
}

func (p *preprocessor) message(directive token.Token) string {
	if text := spell(p.restOfLine(nil)); text != "" {
		return text
	}
	return "#" + directive.Text
}

// line takes: digits [ string ]
func (p *preprocessor) line(directive token.Token, tokens []token.Token) {
	if len(tokens) == 0 {
		p.errorf(directive.Loc.End(), "#line directive requires a line number")
		return
	}
	number, err := strconv.ParseUint(tokens[0].Text, 10, 31)
	if err != nil {
		p.errorf(tokens[0].Loc, "#line directive requires a simple digit sequence up to %d", math.MaxInt32)
		return
	}
	name := p.r.Pos(directive.Loc).File()
	if len(tokens) > 1 {
		var ok bool
		if name, ok = stringValue(tokens[1]); !ok {
			p.errorf(tokens[1].Loc, "invalid filename for #line directive")
			return
		}
	}
	if len(tokens) > 2 {
		p.r.Warnf(tokens[2].Loc, "extra tokens at end of #line directive")
	}
	p.lex.file.Renumber(p.lex.offset(p.lex.at), int(number), name)
}

func stringValue(t token.Token) (string, bool) {
	if t.Kind != token.String {
		return "", false
	}
	value, err := token.Unquote(t.Text)
	return value, err == nil
}

// condition evaluates the rest of an #if or one of its kin. If all that it asks is that a macro
// is not defined, it returns that macro's symbol too.
func (p *preprocessor) condition(directive token.Token) (holds bool, absent uint32) {
	if !strings.HasSuffix(directive.Text, "def") {
		tokens := p.restOfLine(p.newBuffer())
		defer p.freeBuffer(tokens)
		return p.evaluate(tokens, p.lex.next().Loc), negatedDefined(tokens)
	}
	name, ok := p.macroName()
	if !ok {
		return false, 0
	}
	p.expectEnd(directive.Text)
	if strings.HasSuffix(directive.Text, "ndef") {
		return p.macroOf(&name) == nil, name.ID
	}
	return p.macroOf(&name) != nil, 0
}

// negatedDefined returns the symbol X of `!defined X` or `!defined(X)`, or 0.
func negatedDefined(t []token.Token) uint32 {
	switch {
	case len(t) < 3 || t[0].Kind != token.Not || t[1].Text != "defined":
	case len(t) == 3:
		return t[2].ID
	case len(t) == 5 && t[2].Kind == token.LParen:
		return t[3].ID
	}
	return 0
}

// nextGroup runs an #elif, #else or #endif, and reports whether what follows is to be read.
func (p *preprocessor) nextGroup(directive token.Token) bool {
	n := len(p.conditionals) - 1
	if n < 0 {
		p.errorf(directive.Loc, "#%s without #if", directive.Text)
		return true
	}
	if n == 0 && p.guard.state == guardOpen {
		p.guard.state = guardNone
		if directive.Text == "endif" {
			p.guard.state = guardClosed
		}
	}
	c := &p.conditionals[n]
	switch {
	case directive.Text == "endif":
		p.expectEnd("endif")
		p.conditionals = p.conditionals[:n]
		return true
	case c.elseAt != 0:
		p.errorf(directive.Loc, "#%s after #else", directive.Text).Notef(c.elseAt, "the #else is here")
		return false
	case directive.Text == "else":
		p.expectEnd("else")
		c.elseAt = directive.Loc
	case !c.taken:
		c.taken, _ = p.condition(directive)
		return c.taken
	}
	wasTaken := c.taken
	c.taken = true
	return !wasTaken
}

// skipGroups goes from within a directive to the one that ends what the innermost conditional excludes.
func (p *preprocessor) skipGroups() {
	l := &p.lex
	for depth := 0; ; {
		p.endDirective()
		if c := l.peek(); c == 0 {
			return
		} else if c != '#' && c != '%' || l.next().Kind != token.Hash {
			continue
		}
		l.inDirective = true
		switch name := l.next(); name.Text {
		case "if", "ifdef", "ifndef":
			depth++
		case "elif", "elifdef", "elifndef", "else", "endif":
			if depth == 0 && p.nextGroup(name) {
				return
			} else if depth > 0 && name.Text == "endif" {
				depth--
			}
		case "elseif", "elsif":
			if depth == 0 {
				p.r.Warnf(name.Loc, "invalid preprocessing directive '#%s'", name.Text).DidYouMean("elif")
			}
		}
	}
}
