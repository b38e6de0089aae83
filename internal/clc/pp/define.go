package pp

// This file reads macro definitions.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/diag"
)

// Kinds of token that appear only in the body of a macro.
const (
	kindParam     = token.NumKinds + iota // ID is the parameter's index
	kindStringify                         // #, before a kindParam or kindOptional
	kindPaste                             // ##
	kindOptional                          // __VA_OPT__; ID counts its tokens, which follow without their parentheses
)

type macro struct {
	name     string
	loc      diag.Loc // 0 if predefined
	id       diag.Macro
	params   []uint32 // symbols
	body     []token.Token
	computed func(p *preprocessor, name token.Token) token.Token // instead of a body

	function bool
	variadic bool // its last parameter takes all remaining arguments
	used     bool // it has an id
	active   bool // it is being expanded
}

func (p *preprocessor) define() {
	name, ok := p.macroName()
	if !ok {
		return
	}
	m := p.readMacro(&p.lex, name.Text)
	if m == nil {
		return
	}
	m.loc = name.Loc
	switch old := p.macroOf(&name); {
	case old == nil:
	case old.computed != nil:
		p.r.Warnf(name.Loc, "redefining builtin macro '%s'", name.Text)
	case old.loc != 0 && !sameDefinition(old, m): // many programs bring their own M_PI or FLT_MAX
		p.r.Warnf(name.Loc, "'%s' macro redefined", name.Text).Notef(old.loc, "previous definition is here")
	}
	p.symbols.list[name.ID].macro = m
}

func (p *preprocessor) undefine() {
	if name, ok := p.macroName(); ok {
		p.symbols.list[name.ID].macro = nil
		p.expectEnd("undef")
	}
}

func (p *preprocessor) macroName() (token.Token, bool) {
	name := p.lex.next()
	switch {
	case name.Kind == token.EOF:
		p.errorf(name.Loc, "macro name missing")
	case name.Kind != token.Ident:
		p.errorf(name.Loc, "macro name must be an identifier")
	case name.Text == "defined":
		p.errorf(name.Loc, "'defined' cannot be used as a macro name")
	default:
		return name, true
	}
	return name, false
}

// readMacro reads what follows the name in a definition. It returns nil after an error.
func (p *preprocessor) readMacro(l *lexer, name string) *macro {
	m := &macro{name: name}
	t := l.next()
	if t.Kind == token.LParen && t.Flags&token.SpaceBefore == 0 {
		m.function = true
		if !p.readParams(l, m) {
			return nil
		}
		t = l.next()
	}
	body := p.newBuffer()
	for ; t.Kind != token.EOF; t = l.next() {
		switch t.Kind {
		case token.Ident:
			if i := slices.Index(m.params, t.ID); i >= 0 {
				t.Kind, t.ID = kindParam, uint32(i)
			} else if m.variadic && t.Text == "__VA_OPT__" {
				t.Kind = kindOptional
			}
		case token.Hash:
			if m.function {
				t.Kind = kindStringify
			}
		case token.HashHash:
			t.Kind = kindPaste
		}
		body = append(body, t)
		p.spend(1, len(body), t.Loc)
	}
	if p.defined += tokensPerDefinition + len(m.params) + len(body); p.defined > MaxDefined {
		p.fatalf(t.Loc, "the definitions of macros exceed the limit of %d tokens", MaxDefined)
	}
	m.body = slices.Clone(body)
	p.freeBuffer(body)
	if m.variadic && !p.foldOptionals(m) || !p.checkOperators(m.body) {
		return nil
	}
	return m
}

// maxParams keeps the search for a parameter, and so a definition, linear.
const maxParams = 1024

// readParams reads: [ name { "," name } [ [ "," ] "..." ] | "..." ] ")"
func (p *preprocessor) readParams(l *lexer, m *macro) bool {
	for {
		t := l.next()
		switch {
		case t.Kind == token.RParen && len(m.params) == 0:
			return true
		case t.Kind == token.Ellipsis:
			m.params = append(m.params, p.intern("__VA_ARGS__"))
		case t.Kind != token.Ident:
			p.errorf(t.Loc, "expected a name in macro parameter list")
			return false
		case slices.Contains(m.params, t.ID):
			p.errorf(t.Loc, "duplicate macro parameter name '%s'", t.Text)
			return false
		case len(m.params) == maxParams:
			p.errorf(t.Loc, "macro exceeds the limit of %d parameters", maxParams)
			return false
		default:
			m.params = append(m.params, t.ID)
			t = l.next()
		}
		if t.Kind == token.Ellipsis {
			m.variadic = true
			t = l.next()
		}
		switch {
		case t.Kind == token.RParen:
			return true
		case t.Kind == token.EOF || m.variadic:
			p.errorf(t.Loc, "missing ')' in macro parameter list")
			return false
		case t.Kind != token.Comma:
			p.errorf(t.Loc, "expected comma in macro parameter list")
			return false
		}
	}
}

// foldOptionals replaces the parentheses of each __VA_OPT__ with a count of the tokens between them.
func (p *preprocessor) foldOptionals(m *macro) bool {
	folded := m.body[:0]
	for rest := m.body; len(rest) > 0; {
		t := rest[0]
		rest = rest[1:]
		if t.Kind != kindOptional {
			folded = append(folded, t)
			continue
		}
		end := -1
		if len(rest) > 0 && rest[0].Kind == token.LParen {
			end = closingParen(rest)
		}
		if end < 0 {
			p.errorf(t.Loc, "__VA_OPT__ must be followed by tokens in parentheses")
			return false
		}
		inner := rest[1:end]
		if i := slices.IndexFunc(inner, func(t token.Token) bool { return t.Kind == kindOptional }); i >= 0 {
			p.errorf(inner[i].Loc, "__VA_OPT__ cannot be nested within itself")
			return false
		}
		if !p.checkOperators(inner) {
			return false
		}
		t.ID = uint32(len(inner))
		folded = append(append(folded, t), inner...)
		rest = rest[end+1:]
	}
	m.body = folded
	return true
}

// closingParen returns the index of the parenthesis that closes tokens[0], or -1.
func closingParen(tokens []token.Token) int {
	depth := 0
	for i := range tokens {
		switch tokens[i].Kind {
		case token.LParen:
			depth++
		case token.RParen:
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

// checkOperators checks that each # and ## has its operands.
func (p *preprocessor) checkOperators(body []token.Token) bool {
	for i, t := range body {
		last := i == len(body)-1
		switch {
		case t.Kind == kindPaste && (i == 0 || last):
			p.errorf(t.Loc, "'##' cannot appear at either end of a macro expansion")
			return false
		case t.Kind == kindStringify && (last || body[i+1].Kind != kindParam && body[i+1].Kind != kindOptional):
			d := p.errorf(t.Loc, "'#' is not followed by a macro parameter")
			if !last && body[i+1].Text == "pragma" {
				d.Notef(0, `inside a macro, write a pragma as _Pragma("...")`)
			}
			return false
		}
	}
	return true
}

func sameDefinition(a, b *macro) bool {
	if a.function != b.function || a.variadic != b.variadic || !slices.Equal(a.params, b.params) || len(a.body) != len(b.body) {
		return false
	}
	for i, t := range a.body {
		if t.Text != b.body[i].Text || i > 0 && (t.Flags^b.body[i].Flags)&token.SpaceBefore != 0 {
			return false
		}
	}
	return true
}
