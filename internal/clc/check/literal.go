package check

// This file gives numbers, characters and strings their types and values.

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clc/syntax"
	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

func (c *checker) number(at syntax.Tok) *typed.Expr {
	text := c.text(at)
	if token.IsFloat(text) {
		return c.floatConst(at)
	}
	n, err := token.ParseInteger(text)
	if err != nil {
		c.errorf(at, "%v", err)
		return c.bad()
	}
	kind := types.Int
	if n.Longs > 0 {
		kind = types.Long
	}
	for ; kind < types.ULong; kind++ {
		allowed := kind.IsSigned() != n.Unsigned || !n.Unsigned && !n.Decimal
		if allowed && n.Value <= math.MaxInt64 && fits(int64(n.Value), kind) {
			break
		}
	}
	if kind == types.ULong && n.Decimal && !n.Unsigned {
		c.warnf(at, "integer literal is too large for a signed type, and is taken as unsigned")
	}
	return c.constantAt(types.Basic(kind), int64(n.Value), at)
}

func (c *checker) floatConst(at syntax.Tok) *typed.Expr {
	text, kind := c.text(at), types.Double
	if c.config.SinglePrecisionConstant {
		kind = types.Float
	}
	digits := text[:len(text)-1]
	switch last := text[len(text)-1] | 0x20; {
	case last == 'f':
		kind = types.Float
	case last == 'h':
		kind = types.Half
	case last == 'l':
		kind = types.Double
	case strings.HasSuffix(text, "f16") || strings.HasSuffix(text, "F16"):
		kind, digits = types.Half, text[:len(text)-len("f16")]
	default:
		digits = text
	}
	precision := 64
	if kind == types.Float {
		precision = 32
	}
	value, err := strconv.ParseFloat(digits, precision)
	if errors.Is(err, strconv.ErrSyntax) || strings.Contains(digits, "_") {
		c.errorf(at, "invalid floating constant '%s'", text)
		return c.bad()
	}
	x := c.newExpr(typed.Const, types.Basic(kind), at)
	if x.Bits = ir.FloatBits(x.Type.IR(), value); math.IsInf(ir.FloatValue(x.Type.IR(), x.Bits), 0) {
		c.warnf(at, "floating constant is too large for type '%s'", kind)
	}
	return x
}

func (c *checker) charConst(at syntax.Tok) *typed.Expr {
	value, err := token.CharValue(c.text(at))
	if err != nil {
		c.errorf(at, "%v", err)
		return c.bad()
	}
	return c.constantAt(types.Basic(types.Int), int64(value), at)
}

// stringValue joins adjacent string literals.
func (c *checker) stringValue(e *syntax.Expr) (value string, ok bool) {
	var joined strings.Builder
	for at := e.First; at <= e.Last; at++ {
		if c.tokens[at].Kind != token.String {
			continue
		}
		text := strings.TrimPrefix(c.text(at), "u8")
		if text[0] != '"' {
			c.errorf(at, "wide strings are not supported")
			return "", false
		}
		part, err := token.Unquote(text)
		if err != nil {
			c.errorf(at, "%v", err)
			return "", false
		}
		joined.WriteString(part)
	}
	return joined.String(), true
}

func (c *checker) stringLiteral(e *syntax.Expr) *typed.Expr {
	value, ok := c.stringValue(e)
	if !ok {
		return c.bad()
	}
	return c.variableExpr(c.stringVar(value, e.At), e.At)
}

// stringName is the name of every variable that holds a string literal.
const stringName = "string"

// stringVar returns the array that holds a string.
func (c *checker) stringVar(value string, at syntax.Tok) *typed.Var {
	if v := c.strings[value]; v != nil {
		return v
	}
	t := types.ArrayOf(types.Basic(types.Char).With(types.In(ir.SpaceConstant)), int64(len(value))+1)
	v := c.staticVar(stringName, t, c.loc(at))
	v.Owner, v.Data = nil, &typed.Data{Bytes: append([]byte(value), 0)}
	if c.strings == nil {
		c.strings = map[string]*typed.Var{}
	}
	c.strings[value] = v
	return v
}

// literalText returns the string that x is, or points to the start of, if that is a literal.
func (c *checker) literalText(x *typed.Expr) (text string, ok bool) {
	for x.Op == typed.Convert || x.Op == typed.Addr {
		x = x.X
	}
	if x.Op != typed.Variable || x.Var.Name != stringName || x.Var.Data == nil || len(x.Var.Data.Bytes) == 0 {
		return "", false
	}
	text = string(x.Var.Data.Bytes[:len(x.Var.Data.Bytes)-1])
	return text, c.strings[text] == x.Var
}
