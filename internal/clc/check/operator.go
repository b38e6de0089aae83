package check

// This file checks the unary, assignment and conditional operators.

import (
	"github.com/trefoil-cl/trefoil/internal/clc/syntax"
	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

func (c *checker) unary(e *syntax.Expr) *typed.Expr {
	switch e.Op {
	case token.Amp:
		return c.address(e)
	case token.Inc, token.Dec:
		return c.increment(e)
	}
	x := c.value(e.X)
	switch t := x.Type; {
	case x.Op == typed.Bad:
		return x
	case e.Op == token.Star:
		if t.Kind == types.Pointer {
			return c.deref(x, e.At)
		}
	case e.Op == token.Not && t.IsScalar():
		if x.Op == typed.Const {
			return c.constant(types.Basic(types.Int), int64(deadIf(x, false)), x)
		}
		return c.wrap(typed.Not, types.Basic(types.Int), x)
	case t.Kind.IsNumber() && (e.Op != token.Tilde || t.Kind.IsInteger()):
		result := c.unaryArithmetic(e.Op, c.promoted(x))
		result.Loc = c.loc(e.At)
		return result
	}
	return c.invalidOperand(e, x)
}

func (c *checker) invalidOperand(e *syntax.Expr, x *typed.Expr) *typed.Expr {
	c.underline(c.errorf(e.At, "invalid operand to '%s' (%s)", e.Op, x.Type.Unqualified().Quoted()), x)
	return c.bad()
}

func (c *checker) unaryArithmetic(op token.Kind, x *typed.Expr) *typed.Expr {
	switch t := x.Type; {
	case op == token.Plus:
		return x
	case op == token.Not:
		return c.compare(token.Eq, x, c.constant(t, 0, x))
	case op == token.Tilde:
		return c.compute(ir.OpXor, x, c.constant(t, -1, x))
	case t.Kind.IsFloat():
		return c.compute(ir.OpFNeg, x, nil)
	}
	result := c.compute(ir.OpSub, c.constant(x.Type, 0, x), x)
	if result.Op == typed.Compute && x.Type.Kind.IsSigned() && !x.Type.IsVector() {
		result.Flags |= typed.NoWrap
	}
	return result
}

func (c *checker) deref(pointer *typed.Expr, at syntax.Tok) *typed.Expr {
	result := c.newExpr(typed.Deref, pointer.Type.Elem(), at)
	result.X, result.Flags = pointer, typed.Lvalue
	return result
}

func (c *checker) address(e *syntax.Expr) *typed.Expr {
	c.dead++ // no warning: the address just beyond an array is valid
	x := c.expr(e.X)
	c.dead--
	switch t := x.Type; {
	case x.Op == typed.Bad:
	case x.Op == typed.Swizzle || x.Op == typed.Lane:
		c.underline(c.errorf(e.At, "cannot take the address of a vector element"), x)
	case !isObject(x):
		c.underline(c.errorf(e.At, "cannot take the address of a value of type %s", t.Unqualified().Quoted()), x)
	case t.Kind.IsImage() || t.Kind == types.Sampler:
		return c.invalidOperand(e, x)
	default:
		return c.wrap(typed.Addr, c.withinDepth(types.PointerTo(t), e.At), x)
	}
	return c.bad()
}

// isObject reports whether x is an lvalue in C's sense, and no mere part of a value.
func isObject(x *typed.Expr) bool {
	for x.Op == typed.Member || x.Op == typed.Swizzle || x.Op == typed.Lane {
		x = x.X
	}
	return x.IsLvalue() && x.Op != typed.Temporary
}

// modifiable reports whether x can be assigned to, and says why if it cannot.
func (c *checker) modifiable(x *typed.Expr, at syntax.Tok) bool {
	var problem string
	switch t := x.Type; {
	case x.Op == typed.Bad:
		return false
	case !isObject(x):
		problem = "expression is not assignable"
	case t.Kind == types.Array || t.Kind == types.Sampler || t.Kind.IsImage() || !t.Complete():
		problem = "cannot assign to an object of type " + t.Quoted()
	case t.Kind.IsAtomic():
		problem = "an object of type " + t.Unqualified().Quoted() + " can only be used through the atomic_ functions"
	case t.ReadOnly() && x.Op == typed.Variable:
		problem = "cannot assign to variable '" + x.Var.Name + "' of read-only type " + t.Quoted()
	case t.ReadOnly():
		problem = "cannot assign to an object of read-only type " + t.Quoted()
	case t.Kind == types.Struct && t.Record().HasConst:
		problem = "cannot assign to " + t.Unqualified().Quoted() + ", which has a const member"
	case repeatsLane(x):
		problem = "cannot assign to a vector that names a component twice"
	default:
		return true
	}
	d := c.underline(c.errorf(at, "%s", problem), x)
	if v := rootVariable(x); v != nil && v.Type.ReadOnly() {
		d.Notef(v.Loc, "'%s' is declared here", v.Name)
	}
	return false
}

func (c *checker) assignment(e *syntax.Expr) *typed.Expr {
	x, y := c.expr(e.X), c.value(e.Y)
	if !c.modifiable(x, e.At) {
		return c.bad()
	}
	if e.Op != token.Assign {
		return c.update(e, e.Op.Operator(), x, y)
	}
	if y = c.assigned(y, x.Type, assigning); y.Op == typed.Bad {
		return y
	}
	result := c.newExpr(typed.Assign, y.Type, e.At)
	result.X, result.Y = x, y
	return result
}

// update checks x op= y. As with other compilers, y is evaluated before x is read.
func (c *checker) update(e *syntax.Expr, op token.Kind, x, y *typed.Expr) *typed.Expr {
	old := c.wrap(typed.Old, x.Type.Unqualified(), x)
	if y.Type.Kind == types.Pointer {
		return c.invalidOperands(e, old, y)
	}
	formula := c.operate(e, op, old, y)
	formula.Flags |= typed.RightFirst
	if formula = c.assigned(formula, x.Type, assigning); formula.Op == typed.Bad {
		return formula
	}
	result := c.newExpr(typed.Update, formula.Type, e.At)
	result.Y = formula
	return result
}

func (c *checker) increment(e *syntax.Expr) *typed.Expr {
	x := c.expr(e.X)
	if !c.modifiable(x, e.At) {
		return c.bad()
	}
	if t := x.Type; !t.IsScalar() && !t.Kind.IsInteger() {
		return c.invalidOperand(e, x)
	}
	op := token.Plus
	if e.Op == token.Dec {
		op = token.Minus
	}
	result := c.update(e, op, x, c.constant(types.Basic(types.Char), 1, x))
	if e.Kind == syntax.Postfix {
		result.Flags |= typed.Postfix
	}
	return result
}

// valueUnless checks an operand that is not evaluated if cond is the constant truth.
func (c *checker) valueUnless(cond *typed.Expr, truth bool, e *syntax.Expr) *typed.Expr {
	dead := deadIf(cond, truth)
	c.dead += dead
	x := c.value(e)
	c.dead -= dead
	return x
}

func (c *checker) conditional(e *syntax.Expr) *typed.Expr {
	cond := c.value(e.X)
	if e.Y != nil {
		return c.choose(e, cond, c.valueUnless(cond, false, e.Y), c.valueUnless(cond, true, e.Z))
	}
	return c.hold(cond, func(get func() *typed.Expr) *typed.Expr {
		return c.choose(e, get(), get(), c.valueUnless(cond, true, e.Z))
	})
}

func (c *checker) choose(e *syntax.Expr, cond, x, y *typed.Expr) *typed.Expr {
	var t types.Type
	op := typed.Cond
	switch {
	case anyBad(cond, x, y):
	case !cond.Type.Kind.IsInteger() && cond.Type.Kind != types.Pointer:
		c.errorIn(cond, "the condition of '?' must be an integer or a pointer, not %s", cond.Type.Quoted())
	case cond.Type.IsVector():
		op, t = typed.Select, c.selectType(e, cond, x, y)
	case x.Type.Kind.IsNumber() && y.Type.Kind.IsNumber():
		t = c.commonType(e.At, x, y)
	case x.Type.Kind == types.Void || y.Type.Kind == types.Void:
		t = types.Basic(types.Void)
	case x.Type.Kind == types.Pointer || y.Type.Kind == types.Pointer:
		t = c.pointersType(e, x, y)
	case types.Identical(x.Type, y.Type):
		t = x.Type
	default:
		c.invalidOperands(e, x, y)
	}
	switch {
	case !t.Valid():
		return c.bad()
	case deadIf(cond, true) != 0:
		return c.convert(x, t)
	case deadIf(cond, false) != 0:
		return c.convert(y, t)
	}
	result := c.newExpr(op, t, e.At)
	result.X, result.Y, result.Z = cond, c.convert(x, t), c.convert(y, t)
	return result
}

// selectType returns the type of a choice by a vector. Two scalars are widened, but not promoted.
func (c *checker) selectType(e *syntax.Expr, cond, x, y *typed.Expr) types.Type {
	var t types.Type
	switch {
	case !x.Type.Kind.IsNumber() || !y.Type.Kind.IsNumber():
		c.invalidOperands(e, x, y)
	case x.Type.IsVector() || y.Type.IsVector():
		t = c.commonType(e.At, x, y)
	default:
		t = cond.Type.WithKind(max(x.Type.Kind, y.Type.Kind, types.Char))
	}
	if t.Valid() && (t.Lanes != cond.Type.Lanes || t.Kind.Bits() != cond.Type.Kind.Bits()) {
		c.underline(c.errorf(e.At, "a condition of type %s cannot select %s: their elements must agree in number and size",
			cond.Type.Quoted(), t.Quoted()), cond)
		return types.Type{}
	}
	return t
}
