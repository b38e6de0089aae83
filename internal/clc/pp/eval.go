package pp

// This file evaluates the condition of an #if, in 64 bits.

import (
	"cmp"
	"math"

	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/diag"
)

type value struct {
	bits     int64
	unsigned bool
}

func truth(b bool) value {
	if b {
		return value{bits: 1}
	}
	return value{}
}

type evaluator struct {
	p      *preprocessor
	tok    token.Token
	depth  int
	unused int // enclosing operands whose values do not count, so that dividing by zero is harmless
	failed bool
}

// evaluate reports whether a condition, which ends at end, holds. A faulty one does not.
func (p *preprocessor) evaluate(tokens []token.Token, end diag.Loc) bool {
	depth := len(p.frames)
	p.push(frame{rest: tokens, sealed: true, end: end}, end)
	e := evaluator{p: p}
	e.advance()
	v := e.expression()
	if e.tok.Kind == token.Assign {
		e.fail(e.tok.Loc, "'=' in a preprocessor expression").DidYouMean("==")
	} else if e.tok.Kind != token.EOF {
		e.fail(e.tok.Loc, "'%s' is not a valid binary operator in a preprocessor expression", e.tok.Text)
	}
	p.popTo(depth)
	p.space = 0
	return !e.failed && v.bits != 0
}

func (e *evaluator) advance() {
	if !e.failed {
		e.p.expanded(&e.tok)
	}
}

// fail reports the first error, and ends the input so that all callers return.
func (e *evaluator) fail(at diag.Loc, format string, args ...any) *diag.Diagnostic {
	if e.failed {
		return nil
	}
	e.failed, e.tok = true, token.Token{}
	return e.p.errorf(at, format, args...)
}

func (e *evaluator) expect(kind token.Kind) {
	if e.tok.Kind != kind {
		e.fail(e.tok.Loc, "expected '%s' in preprocessor expression", kind)
	}
	e.advance()
}

// nested parses an operand, whose value counts only if used.
func (e *evaluator) nested(used bool, parse func() value) value {
	if e.depth == MaxNesting {
		e.fail(e.tok.Loc, "preprocessor expression is nested deeper than the limit of %d", MaxNesting)
		return value{}
	}
	unused := e.unused
	if e.depth++; !used {
		e.unused++
	}
	v := parse()
	e.depth, e.unused = e.depth-1, unused
	return v
}

// expression = conditional { "," conditional }
func (e *evaluator) expression() value {
	v := e.conditional()
	for e.tok.Kind == token.Comma {
		e.advance()
		v = e.conditional()
	}
	return v
}

// conditional = binary [ "?" expression ":" conditional ]
func (e *evaluator) conditional() value {
	test := e.binary(1)
	if e.tok.Kind != token.Question {
		return test
	}
	e.advance()
	yes := e.nested(test.bits != 0, e.expression)
	e.expect(token.Colon)
	no := e.nested(test.bits == 0, e.conditional)
	if test.bits == 0 {
		yes.bits = no.bits
	}
	return value{yes.bits, yes.unsigned || no.unsigned}
}

// binary = unary { operator unary }, for operators of at least the given precedence
func (e *evaluator) binary(precedence int) value {
	left := e.unary()
	for e.tok.Kind.Precedence() >= precedence {
		op := e.tok
		e.advance()
		decided := op.Kind == token.AndAnd && left.bits == 0 || op.Kind == token.OrOr && left.bits != 0
		right := e.nested(!decided, func() value { return e.binary(op.Kind.Precedence() + 1) })
		left = e.apply(op, left, right)
	}
	return left
}

func (e *evaluator) apply(op token.Token, left, right value) value {
	a, b, unsigned := left.bits, right.bits, left.unsigned || right.unsigned
	order := cmp.Compare(a, b)
	if unsigned {
		order = cmp.Compare(uint64(a), uint64(b))
	}
	switch op.Kind {
	case token.OrOr:
		return truth(a != 0 || b != 0)
	case token.AndAnd:
		return truth(a != 0 && b != 0)
	case token.Eq:
		return truth(order == 0)
	case token.NotEq:
		return truth(order != 0)
	case token.Less:
		return truth(order < 0)
	case token.Greater:
		return truth(order > 0)
	case token.LessEq:
		return truth(order <= 0)
	case token.GreaterEq:
		return truth(order >= 0)
	case token.Shl:
		return value{a << uint64(b), left.unsigned}
	case token.Shr:
		if left.unsigned {
			return value{int64(uint64(a) >> uint64(b)), true}
		}
		return value{a >> uint64(b), false}
	case token.Pipe:
		a |= b
	case token.Caret:
		a ^= b
	case token.Amp:
		a &= b
	case token.Plus:
		a += b
	case token.Minus:
		a -= b
	case token.Star:
		a *= b
	default:
		a = e.divide(op, a, b, unsigned)
	}
	return value{a, unsigned}
}

func (e *evaluator) divide(op token.Token, a, b int64, unsigned bool) int64 {
	if b == 0 {
		if e.unused == 0 {
			e.fail(op.Loc, "division by zero in preprocessor expression")
		}
		return 0
	}
	quotient := a / b
	if unsigned {
		quotient = int64(uint64(a) / uint64(b))
	}
	if op.Kind == token.Percent {
		return a - quotient*b
	}
	return quotient
}

// unary = ( "+" | "-" | "~" | "!" ) unary | "(" expression ")" | operand
func (e *evaluator) unary() value {
	t := e.tok
	switch t.Kind {
	case token.Plus, token.Minus, token.Tilde, token.Not:
		e.advance()
		v := e.nested(true, e.unary)
		switch t.Kind {
		case token.Minus:
			v.bits = -v.bits
		case token.Tilde:
			v.bits = ^v.bits
		case token.Not:
			v = truth(v.bits == 0)
		}
		return v
	case token.LParen:
		e.advance()
		v := e.nested(true, e.expression)
		e.expect(token.RParen)
		return v
	}
	v := e.operand(t)
	e.advance()
	if t.Kind == token.Ident && e.tok.Kind == token.LParen {
		e.fail(t.Loc, "function-like macro '%s' is not defined", t.Text)
	}
	return v
}

func (e *evaluator) operand(t token.Token) value {
	switch {
	case t.Kind == token.Ident && t.Text == "defined":
		return e.defined()
	case t.Kind == token.Ident:
		return truth(t.Text == "true") // a keyword of OpenCL C; any other name counts as 0
	case t.Kind == token.Number && token.IsFloat(t.Text):
		e.fail(t.Loc, "floating point literal in preprocessor expression")
	case t.Kind == token.Number:
		n, err := token.ParseInteger(t.Text)
		if err != nil {
			e.fail(t.Loc, "%v", err)
		}
		return value{int64(n.Value), n.Unsigned || n.Value > math.MaxInt64}
	case t.Kind == token.Char:
		c, err := token.CharValue(t.Text)
		if err != nil {
			e.fail(t.Loc, "%v", err)
		}
		return value{bits: int64(c)}
	case t.Kind == token.EOF:
		e.fail(t.Loc, "expected value in expression")
	default:
		e.fail(t.Loc, "expected value in preprocessor expression, found '%s'", t.Text)
	}
	return value{}
}

// defined = "defined" ( name | "(" name ")" )
func (e *evaluator) defined() value {
	var name, closer token.Token
	e.p.raw(&name)
	parenthesised := name.Kind == token.LParen
	if parenthesised {
		e.p.raw(&name)
	}
	if name.Kind != token.Ident {
		e.fail(name.Loc, "operator 'defined' requires an identifier")
	} else if parenthesised {
		if e.p.raw(&closer); closer.Kind != token.RParen {
			e.fail(name.Loc.End(), "missing ')' after 'defined'")
		}
	}
	return truth(e.p.macroOf(&name) != nil)
}
