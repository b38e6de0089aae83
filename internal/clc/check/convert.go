package check

// This file converts values: implicitly, by casts, and by reinterpreting their bytes.

import (
	"fmt"
	"math"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/clc/syntax"
	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// convert makes a conversion that is known to be valid. It may change x.
func (c *checker) convert(x *typed.Expr, t types.Type) *typed.Expr {
	from := x.Type
	switch t = t.Unqualified(); {
	case x.Op == typed.Bad || !t.Valid():
		return c.bad()
	case from == t || t.Kind == types.Struct:
		return x
	case t.IsVector() && !from.IsVector():
		return c.splat(x, t)
	case x.Op == typed.Const && t.Kind != types.Void:
		x.Type, x.Bits = t, convertBits(from, t, x.Bits)
		return x
	case from.Kind == t.Kind && t.Kind != types.Pointer && x.Op != typed.Load:
		x.Type = t
		return x
	}
	return c.wrap(typed.Convert, t, x)
}

// splat widens a scalar to a vector, in whose lanes true is -1.
func (c *checker) splat(x *typed.Expr, t types.Type) *typed.Expr {
	if x.Type.Kind == types.Bool {
		x = c.promoted(x)
		x = c.compute(ir.OpSub, c.constant(x.Type, 0, x), x)
	}
	if x = c.convert(x, t.Lane()); x.Op == typed.Const {
		x.Type = t
		return x
	}
	return c.wrap(typed.Splat, t, x)
}

// promoted applies the integer promotions.
func (c *checker) promoted(x *typed.Expr) *typed.Expr {
	if x.Type.IsInteger() && (x.Type.Kind < types.Int || x.Type.Enum() != nil) {
		return c.convert(x, types.Basic(x.Type.Kind.Promoted()))
	}
	return x
}

// isNull reports whether x is a null pointer constant: zero, or zero cast to a plain void pointer.
func (c *checker) isNull(x *typed.Expr) bool {
	if x.Op != typed.Const || x.Bits != 0 {
		return false
	}
	if x.Type.Kind != types.Pointer {
		return x.Type.IsInteger()
	}
	elem := x.Type.Elem()
	return elem.Kind == types.Void && (elem.Space() == ir.SpacePrivate || elem.Space() == ir.SpaceGeneric)
}

// encloses reports whether a pointer into the space outer can point to whatever one into inner can.
func encloses(outer, inner ir.Space) bool {
	return outer == inner || outer == ir.SpaceGeneric && inner != ir.SpaceConstant
}

// fit says how a value goes into an object of some type.
type fit uint8

// The fits. Those before wrongSpace are allowed, some of them with a warning.
const (
	assignable fit = iota
	dropsQualifiers
	wrongSign
	wrongPointee
	wrongSpace
	pointerAndInteger
	incompatible
)

func (c *checker) fit(x *typed.Expr, to types.Type) fit {
	switch from := x.Type; {
	case from.IsArithmetic() && to.Kind.IsNumber():
		return assignable
	case to.Kind == types.Pointer && c.isNull(x):
		return assignable
	case to.Kind == types.Pointer && from.Kind == types.Pointer:
		return pointeeFit(from.Elem(), to.Elem())
	case from.Kind == types.Pointer && to.Kind == types.Bool:
		return assignable
	case from.Kind == types.Pointer && to.IsInteger(), from.IsInteger() && to.Kind == types.Pointer:
		return pointerAndInteger
	case to.Kind == types.Sampler && from.IsInteger():
		return assignable
	case to.Kind == types.Event && from.IsInteger() && c.isNull(x):
		return assignable
	case from.Kind != types.Void && types.Identical(from, to):
		return assignable
	}
	return incompatible
}

func pointeeFit(from, to types.Type) fit {
	if !encloses(to.Space(), from.Space()) {
		return wrongSpace
	}
	switch {
	case from.Kind == types.Void || to.Kind == types.Void || types.Identical(from, to):
		// What is constant can never be written, with or without const.
		if lost := from.Quals().WithoutSpace() &^ to.Quals(); lost != 0 && (lost != types.Const || !to.ReadOnly()) {
			return dropsQualifiers
		}
		return assignable
	case from.IsInteger() && to.IsInteger() && from.Kind.Signed() == to.Kind.Signed():
		return wrongSign
	}
	for from.Kind == types.Pointer && to.Kind == types.Pointer {
		if from, to = from.Elem(), to.Elem(); from.Space() != to.Space() {
			return wrongSpace
		}
	}
	return wrongPointee
}

// action describes an implicit conversion, from its first argument to its second.
type action string

const (
	assigning    action = "assigning to %[2]s from %[1]s"
	initializing action = "initializing %[2]s with an expression of type %[1]s"
	passing      action = "passing %s to a parameter of type %s"
	returning    action = "returning %s from a function with result type %s"
)

// assigned converts the value x as if by assignment to an object of type t.
func (c *checker) assigned(x *typed.Expr, t types.Type, doing action) *typed.Expr {
	if t = t.Unqualified(); x.Op == typed.Bad || !t.Valid() {
		return c.bad()
	}
	how := c.fit(x, t)
	if how == assignable {
		if x.Op == typed.Const && x.Type.Kind != t.Kind && c.runs() {
			c.warnOfChangedValue(x, t)
		}
		return c.convert(x, t)
	}
	what := fmt.Sprintf(string(doing), x.Type.Quoted(), t.Quoted())
	switch how {
	case dropsQualifiers:
		c.warnIn(x, "%s discards qualifiers", what)
	case wrongSign:
		c.warnIn(x, "%s converts between pointers to integers of different sign", what)
	case wrongPointee:
		c.warnIn(x, "incompatible pointer types: %s", what)
	case wrongSpace:
		c.errorIn(x, "%s changes the address space of a pointer", what)
	case pointerAndInteger:
		c.errorIn(x, "%s converts between a pointer and an integer without a cast", what)
	default:
		c.errorIn(x, "incompatible types: %s%s", what, conversionHint(x.Type, t))
	}
	if how >= wrongSpace {
		return c.bad()
	}
	return c.convert(x, t)
}

// conversionHint names the built-in that turns one vector into another, if there is one.
func conversionHint(from, to types.Type) string {
	if from.IsVector() && from.Lanes == to.Lanes {
		return "; use convert_" + to.Bare() + "()"
	}
	return ""
}

// warnOfChangedValue warns if an integer of type t cannot hold the constant x, signed or not.
func (c *checker) warnOfChangedValue(x *typed.Expr, t types.Type) {
	if !t.Kind.IsInteger() || t.Kind == types.Bool || !x.Type.IsArithmetic() {
		return
	}
	converted := typed.Expr{Type: t.Lane(), Bits: convertBits(x.Type, t.Lane(), x.Bits)}
	var old any = x.Int()
	if x.Type.Kind.IsFloat() {
		value := ir.FloatValue(x.Type.IR(), x.Bits)
		if x.First != x.Last || value == math.Trunc(value) {
			return
		}
		old = c.tokens[x.First].Text
	} else if signed := x.Type.IR().Signed(x.Bits); fits(signed, t.Kind.Signed()) || fits(x.Int(), t.Kind.Unsigned()) {
		return
	}
	c.warnIn(x, "implicit conversion from %s to %s changes value from %v to %d", x.Type.Quoted(), t.Quoted(), old, converted.Int())
}

func (c *checker) castExpr(e *syntax.Expr) *typed.Expr {
	t := c.typeName(e.Type).Unqualified()
	if !t.IsVector() {
		return c.cast(c.value(e.X), t, e.At)
	}
	var selectors []*syntax.Expr
	paren := e.X
	for ; paren.Kind == syntax.Member || paren.Kind == syntax.Index; paren = paren.X {
		selectors = append(selectors, paren)
	}
	if paren.Kind != syntax.Paren || c.depth+len(selectors) > syntax.MaxDepth {
		return c.cast(c.value(e.X), t, e.At)
	}
	// In (int4)(a, b, c, d).x the selector applies to the vector literal, but in (int4)(p)->x it
	// cannot, and so applies first.
	c.depth += len(selectors)
	x, isLiteral := c.vectorLiteral(t, paren)
	for _, selector := range slices.Backward(selectors) {
		x = spanning(c.selected(selector, x), selector)
		c.depth--
	}
	if isLiteral {
		return x
	}
	return c.cast(c.rvalue(x), t, e.At)
}

func (c *checker) cast(x *typed.Expr, t types.Type, at syntax.Tok) *typed.Expr {
	var why string
	from := x.Type
	switch {
	case x.Op == typed.Bad || !t.Valid():
		return c.bad()
	case t.Kind == types.Void, c.fit(x, t) == assignable, c.fit(x, t) == pointerAndInteger:
		return c.convert(x, t)
	case from.Kind == types.Pointer && t.Kind == types.Pointer:
		if a, b := from.Elem().Space(), t.Elem().Space(); encloses(a, b) || encloses(b, a) {
			return c.convert(x, t)
		}
		why = ": it changes the address space"
	default:
		why = conversionHint(from, t)
	}
	c.underline(c.errorf(at, "cannot cast %s to %s%s", from.Quoted(), t.Quoted(), why), x)
	return c.bad()
}

// vectorLiteral checks the parentheses that follow a vector type. If they hold no number, it returns
// what they do hold.
func (c *checker) vectorLiteral(t types.Type, paren *syntax.Expr) (x *typed.Expr, isLiteral bool) {
	n, e := 1, paren.X
	for ; e.Kind == syntax.Binary && e.Op == token.Comma; e = e.X {
		n++
	}
	if n == 1 {
		if x = c.expr(e); !x.Type.Kind.IsNumber() {
			return x, false
		}
		if x = c.rvalue(x); x.Type.IsArithmetic() {
			x = c.convert(x, t.Lane())
		}
		return c.cast(x, t, paren.At), true
	}
	parts := make([]*syntax.Expr, n)
	for e = paren.X; n > 1; e = e.X {
		n--
		parts[n] = e.Y
	}
	parts[0] = e
	return c.vectorOf(t, parts, paren.At), true
}

// vectorOf checks the scalars and vectors that together make a vector.
func (c *checker) vectorOf(t types.Type, parts []*syntax.Expr, at syntax.Tok) *typed.Expr {
	args, lanes := c.lists.Make(len(parts)), 0
	for i, part := range parts {
		part = withoutBraces(part)
		if part.Kind == syntax.InitList || part.Kind == syntax.Designated {
			c.errorf(part.First, "expected an element of a vector")
			return c.bad()
		}
		x := c.value(part)
		if x.Type.IsVector() && x.Type.Kind != t.Kind {
			c.errorIn(x, "a part of a %s cannot have type %s%s", t.Quoted(), x.Type.Quoted(), conversionHint(x.Type, x.Type.WithKind(t.Kind)))
			x = c.bad()
		} else if !x.Type.IsVector() {
			x = c.assigned(x, t.Lane(), initializing)
		}
		args[i], lanes = x, lanes+int(x.Type.Lanes)
	}
	if anyBad(args...) {
		return c.bad()
	}
	if lanes != int(t.Lanes) {
		c.errorf(at, "%s needs %d elements, but has %d", t.Quoted(), t.Lanes, lanes)
		return c.bad()
	}
	x := c.newExpr(typed.Vector, t, at)
	x.Parts = c.parts.New(typed.Parts{Args: args})
	return x
}

// reinterpret checks as_type.
func (c *checker) reinterpret(x *typed.Expr, t types.Type, at syntax.Tok) *typed.Expr {
	valid := func(t types.Type) bool {
		opaque := t.Kind == types.Event || t.Kind == types.Sampler || t.Kind.IsImage()
		return t.Kind.IsNumber() && t.Kind != types.Bool || t.Kind == types.Pointer || opaque && c.config.Library
	}
	switch from := x.Type; {
	case x.Op == typed.Bad || !t.Valid():
	case !valid(from) || !valid(t):
		c.underline(c.errorf(at, "cannot reinterpret %s as %s", from.Quoted(), t.Quoted()), x)
	case from.Size() != t.Size():
		c.underline(c.errorf(at, "cannot reinterpret %s (%s) as %s (%s)",
			from.Quoted(), count(int(from.Size()), "byte"), t.Quoted(), count(int(t.Size()), "byte")), x)
	case from.IR().IsPtr() && t.IR().IsPtr():
		return c.convert(x, t)
	case from.IR().IsPtr():
		return c.reinterpret(c.convert(x, types.Basic(types.ULong)), t, at)
	case t.IR().IsPtr():
		return c.convert(c.reinterpret(x, types.Basic(types.ULong), at), t)
	case x.Op == typed.Const && from.Lanes == t.Lanes:
		return c.constant(t.Unqualified(), int64(x.Bits), x)
	default:
		return c.wrap(typed.Bitcast, t.Unqualified(), x)
	}
	return c.bad()
}
