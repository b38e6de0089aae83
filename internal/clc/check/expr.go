package check

// This file dispatches on the form of an expression, and checks names and the forms that ask about types.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/clc/syntax"
	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
)

// newExpr makes an expression at a token.
func (c *checker) newExpr(op typed.Op, t types.Type, at syntax.Tok) *typed.Expr {
	return c.exprs.New(typed.Expr{Op: op, Type: t, Loc: c.loc(at), First: int32(at), Last: int32(at)})
}

// wrap makes an expression of the operand x, at the same place in the source.
func (c *checker) wrap(op typed.Op, t types.Type, x *typed.Expr) *typed.Expr {
	return c.exprs.New(typed.Expr{Op: op, Type: t, Loc: x.Loc, First: x.First, Last: x.Last, X: x})
}

// constant makes an integer constant, or a zero of any type, at the same place as x.
func (c *checker) constant(t types.Type, n int64, x *typed.Expr) *typed.Expr {
	result := c.wrap(typed.Const, t, x)
	result.X, result.Bits = nil, uint64(n)&t.IR().Ones()
	return result
}

func (c *checker) constantAt(t types.Type, n int64, at syntax.Tok) *typed.Expr {
	result := c.newExpr(typed.Const, t, at)
	result.Bits = uint64(n) & t.IR().Ones()
	return result
}

func (c *checker) bad() *typed.Expr { return c.exprs.New(typed.Expr{}) }

func anyBad(operands ...*typed.Expr) bool {
	return slices.ContainsFunc(operands, func(x *typed.Expr) bool { return x.Op == typed.Bad })
}

// expr checks an expression, which may designate an object.
func (c *checker) expr(e *syntax.Expr) *typed.Expr {
	if !c.descend(e.At) {
		return c.bad()
	}
	x := spanning(c.exprOfKind(e), e)
	c.depth--
	return x
}

// spanning makes x the result of checking e.
func spanning(x *typed.Expr, e *syntax.Expr) *typed.Expr {
	if !x.Type.Valid() {
		x.Op = typed.Bad
	}
	x.First, x.Last = int32(e.First), int32(e.Last)
	return x
}

// value checks an expression for its value.
func (c *checker) value(e *syntax.Expr) *typed.Expr { return c.rvalue(c.expr(e)) }

func (c *checker) exprOfKind(e *syntax.Expr) *typed.Expr {
	switch e.Kind {
	case syntax.Name:
		return c.name(e.At)
	case syntax.Number:
		return c.number(e.At)
	case syntax.CharConst:
		return c.charConst(e.At)
	case syntax.String:
		return c.stringLiteral(e)
	case syntax.True:
		return c.constantAt(types.Basic(types.Bool), 1, e.At)
	case syntax.False:
		return c.constantAt(types.Basic(types.Bool), 0, e.At)
	case syntax.Paren:
		return c.expr(e.X)
	case syntax.Unary, syntax.Postfix:
		return c.unary(e)
	case syntax.Binary:
		return c.binary(e)
	case syntax.Assign:
		return c.assignment(e)
	case syntax.Cond:
		return c.conditional(e)
	case syntax.Cast:
		return c.castExpr(e)
	case syntax.Literal:
		return c.compoundLiteral(e)
	case syntax.Call:
		return c.call(e)
	case syntax.Index, syntax.Member:
		return c.selected(e, c.expr(e.X))
	case syntax.Sizeof, syntax.Alignof, syntax.VecStep:
		return c.sizeOp(e)
	case syntax.StmtExpr:
		return c.stmtExpr(e)
	case syntax.Generic:
		return c.generic(e)
	case syntax.TypeArg:
		c.errorf(e.At, "expected an expression, not a type")
	}
	return c.bad()
}

func (c *checker) name(at syntax.Tok) *typed.Expr {
	s := c.binding(at).ordinary
	switch {
	case s == nil:
		return c.predeclaredName(at)
	case s.kind == variableSymbol:
		return c.variableExpr(s.variable, at)
	case s.kind == enumeratorSymbol:
		return c.constantAt(s.typ, s.value, at)
	case s.kind == functionSymbol:
		c.functionAsValue(at)
	default:
		c.errorf(at, "expected expression, but '%s' is a type", c.text(at))
	}
	return c.bad()
}

func (c *checker) functionAsValue(at syntax.Tok) {
	c.errorf(at, "function '%s' must be called: OpenCL C has no pointers to functions", c.text(at))
}

func (c *checker) variableExpr(v *typed.Var, at syntax.Tok) *typed.Expr {
	x := c.newExpr(typed.Variable, v.Type, at)
	x.Flags, x.Var = typed.Lvalue, v
	if c.unevaluated == 0 {
		v.Uses++
	}
	return x
}

func (c *checker) predeclaredName(at syntax.Tok) *typed.Expr {
	name := c.text(at)
	if value, ok := predeclaredEnumerator(name); ok {
		return c.constantAt(types.Basic(types.Int), value, at)
	}
	switch {
	case name == "__func__" || name == "__FUNCTION__" || name == "__PRETTY_FUNCTION__":
		return c.variableExpr(c.stringVar(c.fn.Name, at), at)
	case c.overloads(name) != nil:
		c.functionAsValue(at)
	default:
		c.undeclaredName(at, "use of undeclared identifier '%s'", c.visible(variableSymbol, enumeratorSymbol))
	}
	return c.bad()
}

// rvalue returns the value of x: what an object holds, or the address of an array's first element.
func (c *checker) rvalue(x *typed.Expr) *typed.Expr {
	switch t := x.Type; {
	case !x.IsLvalue() || x.Op == typed.Bad:
		return x
	case t.Kind == types.Array:
		return c.wrap(typed.Addr, t.Decay(), x)
	case t.Kind == types.Void:
		return c.wrap(typed.Convert, t.Unqualified(), c.wrap(typed.Addr, types.PointerTo(t), x))
	case t.Kind.IsAtomic():
		c.errorIn(x, "an object of type %s can only be used through the atomic_ functions", t.Unqualified().Quoted())
		return c.bad()
	case !t.Complete():
		c.errorIn(x, "incomplete type %s where a complete one is needed", t.Quoted())
		return c.bad()
	}
	return c.load(x)
}

func (c *checker) load(x *typed.Expr) *typed.Expr {
	if v := rootVariable(x); v != nil && c.unevaluated == 0 {
		v.Uses--
	}
	if x.Op == typed.Variable && x.Var.Value != nil {
		return c.constant(x.Type.Unqualified(), int64(x.Var.Value.Bits), x)
	}
	return c.wrap(typed.Load, x.Type.Unqualified(), x)
}

// rootVariable returns the variable that the object x is plainly a part of, or nil.
func rootVariable(x *typed.Expr) *typed.Var {
	for {
		switch x.Op {
		case typed.Variable:
			return x.Var
		case typed.Member, typed.Swizzle, typed.Lane:
			x = x.X
		case typed.Deref:
			for x = x.X; x.Op == typed.Offset; {
				x = x.X
			}
			if x.Op != typed.Addr {
				return nil
			}
			x = x.X
		default:
			return nil
		}
	}
}

func (c *checker) sizeOp(e *syntax.Expr) *typed.Expr {
	var t types.Type
	var operand *typed.Expr
	if e.Type != nil {
		t = c.typeName(e.Type)
	} else {
		operand = c.unevaluatedExpr(e.X)
		t = operand.Type
	}
	switch {
	case !t.Valid():
	case !t.Complete() || e.Kind == syntax.VecStep && !t.Kind.IsNumber():
		c.errorf(e.At, "invalid application of '%s' to type %s", c.text(e.At), t.Quoted())
	case e.Kind == syntax.Sizeof:
		return c.constantAt(types.Size, t.Size(), e.At)
	case e.Kind == syntax.VecStep:
		return c.constantAt(types.Basic(types.Int), t.Size()/t.Lane().Size(), e.At)
	case operand != nil && operand.Op == typed.Variable:
		return c.constantAt(types.Size, int64(operand.Var.Align), e.At)
	default:
		return c.constantAt(types.Size, int64(t.Align()), e.At)
	}
	return c.bad()
}

func (c *checker) generic(e *syntax.Expr) *typed.Expr {
	chosen := c.selection(e)
	if chosen == nil {
		return c.bad()
	}
	for _, association := range e.List {
		if association.X != chosen {
			c.typeOf(association.X)
		}
	}
	return c.expr(chosen)
}

// selection returns the expression that a generic selection stands for, or nil after an error.
func (c *checker) selection(e *syntax.Expr) *syntax.Expr {
	t := c.typeOf(e.X)
	if !t.Valid() {
		return nil
	}
	if t.Kind == types.Array {
		t = t.Decay()
	}
	var fallback *syntax.Expr
	for _, association := range e.List {
		if association.Type == nil {
			fallback = association.X
		} else if offered := c.typeName(association.Type); offered.Quals() == 0 && types.Identical(offered, t) {
			return association.X
		}
	}
	if fallback == nil {
		c.errorf(e.X.First, "no association of '_Generic' matches type %s", t.Unqualified().Quoted())
	}
	return fallback
}

// hold evaluates x once, and returns the result of body, which may call get for each use of it.
func (c *checker) hold(x *typed.Expr, body func(get func() *typed.Expr) *typed.Expr) *typed.Expr {
	if x.Op == typed.Const || x.Op == typed.Bad {
		return body(func() *typed.Expr { return c.exprs.New(*x) })
	}
	v := c.privateVar("", x.Type, x.Loc)
	if x.Type.Kind.IsNumber() || x.Type.Kind == types.Pointer {
		// What is constant stays so, and is worked out once however often it is used.
		if data, _ := constantData([]typed.Init{{Size: x.Type.Size(), Value: x}}, x.Type.Size()); data != nil {
			v.Type, v.Data = x.Type.With(types.Const), data
		}
	}
	object := func() *typed.Expr {
		result := c.wrap(typed.Variable, v.Type, x)
		result.X, result.Var, result.Flags = nil, v, typed.Lvalue
		return result
	}
	store := c.wrap(typed.Assign, x.Type, object())
	store.Y = x
	return c.comma(store, body(func() *typed.Expr { return c.wrap(typed.Load, x.Type, object()) }))
}

func (c *checker) comma(x, y *typed.Expr) *typed.Expr {
	if anyBad(x, y) {
		return c.bad()
	}
	result := c.wrap(typed.Comma, y.Type, x)
	result.Y = y
	return result
}
