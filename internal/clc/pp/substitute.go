package pp

// This file puts arguments into the body of a macro, and applies # and ##.

import (
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/diag"
)

// call is one use of a macro.
type call struct {
	p         *preprocessor
	macro     *macro
	at        diag.Loc
	expansion diag.Expansion
	firstArg  int // in p.args
}

// splitArguments adds the arguments in a parenthesised list to p.args, and checks their number.
func (c *call) splitArguments(list []token.Token) bool {
	p, m := c.p, c.macro
	inner := list[1 : len(list)-1]
	depth, start, given := 0, 0, 1
	for i := range inner {
		switch inner[i].Kind {
		case token.LParen:
			depth++
		case token.RParen:
			depth--
		case token.Comma:
			if depth == 0 && (!m.variadic || given < len(m.params)) {
				p.args = append(p.args, argument{raw: inner[start:i]})
				start, given = i+1, given+1
			}
		}
	}
	p.args = append(p.args, argument{raw: inner[start:]})
	want := len(m.params)
	switch {
	case given == want, want == 0 && len(inner) == 0:
		return true
	case m.variadic && given == want-1:
		p.args = append(p.args, argument{})
		return true
	}
	amount, atLeast := "many", ""
	if given < want {
		amount = "few"
	}
	if m.variadic {
		atLeast, want = "at least ", want-1
	}
	d := p.errorf(c.at, "too %s arguments to macro '%s': expected %s%d, have %d", amount, m.name, atLeast, want, given)
	p.noteDefinition(d.Range(list[0].Loc, list[len(list)-1].Loc), m)
	if given > want && slices.ContainsFunc(inner, func(t token.Token) bool { return t.Kind == token.LBrace }) {
		d.Notef(0, "braces do not protect commas in a macro's argument; parentheses do")
	}
	return false
}

func (c *call) rawArg(i uint32) []token.Token { return c.p.args[c.firstArg+int(i)].raw }

// expandedArg returns an argument with its macros expanded, which is done at most once.
func (c *call) expandedArg(i uint32) []token.Token {
	p, at := c.p, c.firstArg+int(i)
	if done := p.args[at].expanded; done != nil {
		return done
	}
	raw := p.args[at].raw
	if !slices.ContainsFunc(raw, func(t token.Token) bool { return p.macroOf(&t) != nil }) {
		return raw
	}
	done := p.expandList(p.newBuffer(), raw, c.at)
	p.args[at].expanded = done
	return done
}

// substitute appends body to out, with its parameters and operators replaced.
func (c *call) substitute(out, body []token.Token) []token.Token {
	var (
		paste     diag.Loc    // of the ## before this operand
		pasting   bool        // there is one
		leftEmpty bool        // what came before gave no tokens
		space     token.Flags // from operands that gave none
	)
	for i := 0; i < len(body); {
		t := body[i]
		if t.Kind == kindPaste {
			paste, pasting = t.Loc.In(c.expansion), true
			i++
			continue
		}
		end := operandEnd(body, i)
		start := len(out)
		if t.Kind < token.NumKinds {
			t.Loc = t.Loc.In(c.expansion)
			out = append(out, t)
		} else {
			out = c.appendOperand(out, body[i:end], pasting || end < len(body) && body[end].Kind == kindPaste)
		}
		c.p.spend(len(out)-start+1, len(out), c.at)
		empty := len(out) == start
		switch {
		case pasting && c.isVariadic(t) && body[i-2].Kind == token.Comma && !leftEmpty && out[start-1].Kind == token.Comma:
			if empty { // GNU's `, ## __VA_ARGS__`
				out = out[:start-1]
			}
		case pasting && !leftEmpty && !empty:
			if joined, ok := c.p.paste(out[start-1], out[start], paste); ok {
				out = slices.Replace(out, start-1, start+1, joined)
			}
		case pasting && !leftEmpty:
			empty = false
		default:
			if !pasting {
				space |= t.Flags & token.SpaceBefore
			}
			if !empty {
				out[start].Flags = out[start].Flags&^token.SpaceBefore | space
				space = 0
			}
		}
		i, pasting, leftEmpty = end, false, empty
	}
	return out
}

func (c *call) isVariadic(t token.Token) bool {
	return c.macro.variadic && t.Kind == kindParam && int(t.ID) == len(c.macro.params)-1
}

// operandEnd returns the index after the token at i and those that belong to it.
func operandEnd(body []token.Token, i int) int {
	if body[i].Kind == kindStringify {
		i++
	}
	if body[i].Kind == kindOptional {
		i += int(body[i].ID)
	}
	return i + 1
}

// appendOperand appends what a parameter, a __VA_OPT__, or # with one of these stands for.
func (c *call) appendOperand(out, operand []token.Token, raw bool) []token.Token {
	switch t := operand[0]; {
	case t.Kind == kindStringify:
		start := len(out)
		out = c.appendOperand(out, operand[1:], true)
		text := stringify(out[start:])
		c.p.spend(len(text)/bytesPerStep, 0, c.at)
		if kind, n := scan(text); kind != token.String || n != len(text) {
			c.p.errorf(t.Loc.In(c.expansion), "'#' makes %s, which is not a valid string literal", text)
			text = `""`
		}
		return append(out[:start], token.Token{Kind: token.String, Text: text, Loc: t.Loc.In(c.expansion)})
	case t.Kind == kindOptional:
		if len(c.expandedArg(uint32(len(c.macro.params)-1))) == 0 {
			return out
		}
		return c.substitute(out, operand[1:])
	case raw:
		return append(out, c.rawArg(t.ID)...)
	default:
		return append(out, c.expandedArg(t.ID)...)
	}
}

func stringify(tokens []token.Token) string {
	text := []byte{'"'}
	for i, t := range tokens {
		if i > 0 && t.Flags&token.SpaceBefore != 0 {
			text = append(text, ' ')
		}
		quoted := t.Kind == token.String || t.Kind == token.Char
		for _, b := range []byte(t.Text) {
			if b == '"' || b == '\\' && quoted {
				text = append(text, '\\')
			}
			text = append(text, b)
		}
		if len(text) > MaxWork*bytesPerStep {
			break // the caller's check of the limit will fail
		}
	}
	return string(append(text, '"'))
}

// spell joins tokens as they were written.
func spell(tokens []token.Token) string {
	var text strings.Builder
	for i, t := range tokens {
		if i > 0 && t.Flags&token.SpaceBefore != 0 {
			text.WriteByte(' ')
		}
		text.WriteString(t.Text)
	}
	return text.String()
}

func (p *preprocessor) paste(left, right token.Token, at diag.Loc) (token.Token, bool) {
	p.spend((len(left.Text)+len(right.Text))/bytesPerStep, 0, at)
	t := token.Token{Text: left.Text + right.Text, Loc: at, Flags: left.Flags & token.SpaceBefore}
	n := 0
	if t.Text != "" {
		t.Kind, n = scan(t.Text)
	}
	if n == 0 || n != len(t.Text) || t.Kind == token.Invalid {
		p.errorf(at, "pasting formed '%s', an invalid preprocessing token", t.Text)
		return t, false
	}
	if t.Kind == token.Ident {
		t.ID = p.intern(t.Text)
	}
	return t, true
}
