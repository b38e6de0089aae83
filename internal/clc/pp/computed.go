package pp

// This file holds the macros whose values depend on where they stand or on their operand.

import (
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/trefoil-cl/trefoil/internal/clc/token"
)

type computation = func(p *preprocessor, name token.Token) token.Token

// computedMacro returns what computes the macro of that name, or nil.
func computedMacro(name string) computation {
	switch name {
	case "__LINE__":
		return func(p *preprocessor, t token.Token) token.Token { return number(p.r.Pos(t.Loc).Line()) }
	case "__FILE__":
		return func(p *preprocessor, t token.Token) token.Token { return quote(p.r.Pos(t.Loc).File()) }
	case "__FILE_NAME__":
		return func(p *preprocessor, t token.Token) token.Token { return quote(filepath.Base(p.r.Pos(t.Loc).File())) }
	case "__INCLUDE_LEVEL__":
		return func(p *preprocessor, _ token.Token) token.Token { return number(len(p.outer)) }
	case "__COUNTER__":
		return func(p *preprocessor, _ token.Token) token.Token {
			p.counter++
			return number(p.counter - 1)
		}
	case "__DATE__":
		return func(p *preprocessor, _ token.Token) token.Token { return p.now("Jan _2 2006") }
	case "__TIME__":
		return func(p *preprocessor, _ token.Token) token.Token { return p.now(time.TimeOnly) }
	case "__has_include", "__has_attribute", "__has_builtin", "__has_extension", "__has_feature":
		return (*preprocessor).query
	}
	return nil
}

func (p *preprocessor) compute(m *macro, name token.Token) token.Token {
	t := m.computed(p, name)
	p.spend(computedSteps+len(t.Text)/bytesPerStep, 0, name.Loc)
	t.Loc, t.Flags = name.Loc, name.Flags
	return t
}

func (p *preprocessor) now(layout string) token.Token {
	if p.ReadsClock != nil {
		p.ReadsClock()
	}
	return quote(time.Now().Format(layout))
}

func number(n int) token.Token { return token.Token{Kind: token.Number, Text: strconv.Itoa(n)} }

func quote(s string) token.Token {
	s = strings.ReplaceAll(strings.ReplaceAll(s, `\`, `\\`), `"`, `\"`)
	return token.Token{Kind: token.String, Text: `"` + s + `"`}
}

// query answers one of the __has_ operators.
func (p *preprocessor) query(operator token.Token) token.Token {
	if !p.parenFollows() {
		p.errorf(operator.Loc, "missing '(' after '%s'", operator.Text)
		return number(0)
	}
	list, copied := p.readArguments(p.macroOf(&operator), operator)
	defer p.freeBuffer(copied)
	if list == nil || !p.has(operator, list[1:len(list)-1]) {
		return number(0)
	}
	return number(1)
}

func (p *preprocessor) has(operator token.Token, operand []token.Token) bool {
	if operator.Text == "__has_include" {
		name, ok := p.joinHeaderName(operand, operator.Loc)
		if !ok {
			return false
		}
		_, err := p.findHeader(name)
		return err == nil
	}
	if len(operand) != 1 || operand[0].Kind != token.Ident {
		p.errorf(operator.Loc, "'%s' requires an identifier", operator.Text)
		return false
	}
	name := operand[0].Text
	if operator.Text == "__has_builtin" {
		return p.HasBuiltin != nil && p.HasBuiltin(name)
	}
	if len(name) > 4 && strings.HasPrefix(name, "__") && strings.HasSuffix(name, "__") {
		name = name[2 : len(name)-2]
	}
	if operator.Text == "__has_attribute" {
		return p.HasAttribute != nil && p.HasAttribute(name)
	}
	return name == "c_static_assert" || name == "attribute_overloadable"
}
