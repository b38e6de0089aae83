package check

// This file checks the binary operators.

import (
	"math/bits"

	"github.com/trefoil-cl/trefoil/internal/clc/syntax"
	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// instructions gives the op behind each operator, for signed integers, unsigned ones and floats.
var instructions = [token.NumKinds]struct{ signed, unsigned, float ir.Op }{
	token.Plus:      {ir.OpAdd, ir.OpAdd, ir.OpFAdd},
	token.Minus:     {ir.OpSub, ir.OpSub, ir.OpFSub},
	token.Star:      {ir.OpMul, ir.OpMul, ir.OpFMul},
	token.Slash:     {ir.OpSDiv, ir.OpUDiv, ir.OpFDiv},
	token.Percent:   {ir.OpSRem, ir.OpURem, ir.OpInvalid},
	token.Amp:       {ir.OpAnd, ir.OpAnd, ir.OpInvalid},
	token.Pipe:      {ir.OpOr, ir.OpOr, ir.OpInvalid},
	token.Caret:     {ir.OpXor, ir.OpXor, ir.OpInvalid},
	token.Shl:       {ir.OpShl, ir.OpShl, ir.OpInvalid},
	token.Shr:       {ir.OpAShr, ir.OpLShr, ir.OpInvalid},
	token.Eq:        {ir.OpEq, ir.OpEq, ir.OpFEq},
	token.NotEq:     {ir.OpNe, ir.OpNe, ir.OpFNe},
	token.Less:      {ir.OpSLt, ir.OpULt, ir.OpFLt},
	token.Greater:   {ir.OpSLt, ir.OpULt, ir.OpFLt},
	token.LessEq:    {ir.OpSLe, ir.OpULe, ir.OpFLe},
	token.GreaterEq: {ir.OpSLe, ir.OpULe, ir.OpFLe},
}

func instruction(op token.Kind, k types.Kind) ir.Op {
	switch {
	case k.IsFloat():
		return instructions[op].float
	case k.IsSigned():
		return instructions[op].signed
	}
	return instructions[op].unsigned
}

func isComparison(op token.Kind) bool { return op >= token.Less && op <= token.NotEq }

func (c *checker) binary(e *syntax.Expr) *typed.Expr {
	x := c.value(e.X)
	if e.Op == token.AndAnd || e.Op == token.OrOr {
		return c.logical(e, x)
	}
	y := c.value(e.Y)
	if e.Op == token.Comma {
		return c.comma(x, y)
	}
	c.warnOfPrecedence(e)
	return c.operate(e, e.Op, x, y)
}

// warnOfPrecedence warns of a & b == c.
func (c *checker) warnOfPrecedence(e *syntax.Expr) {
	if e.Op != token.Amp && e.Op != token.Pipe && e.Op != token.Caret {
		return
	}
	compares := func(e *syntax.Expr) bool { return e.Kind == syntax.Binary && isComparison(e.Op) }
	// The operand of a chain such as a < b & c < d & e < f may be the chain so far.
	chained := e.X.Kind == syntax.Binary && e.X.Op >= token.Amp && e.X.Op <= token.Caret
	if compares(e.Y) && !compares(e.X) && !chained && (e.Y.Op == token.Eq || e.Y.Op == token.NotEq) {
		c.warnf(e.At, "'%s' has lower precedence than '%s', which is evaluated first", e.Op, e.Y.Op).
			Range(c.loc(e.Y.First), c.loc(e.Y.Last))
	}
}

// operate applies the operator of e, or the one behind a compound assignment, to two values.
func (c *checker) operate(e *syntax.Expr, op token.Kind, x, y *typed.Expr) (result *typed.Expr) {
	switch {
	case anyBad(x, y):
		return c.bad()
	case x.Type.Kind == types.Pointer || y.Type.Kind == types.Pointer:
		result = c.pointerOperation(e, op, x, y)
	case !x.Type.Kind.IsNumber() || !y.Type.Kind.IsNumber() || instruction(op, max(x.Type.Kind, y.Type.Kind)) == ir.OpInvalid:
		return c.invalidOperands(e, x, y)
	case op == token.Shl || op == token.Shr:
		result = c.shift(e, op, x, y)
	default:
		result = c.arithmetic(e, op, x, y)
	}
	result.Loc = c.loc(e.At)
	return result
}

func (c *checker) invalidOperands(e *syntax.Expr, x, y *typed.Expr) *typed.Expr {
	c.underline(c.errorf(e.At, "invalid operands to '%s' (%s and %s)", e.Op, x.Type.Quoted(), y.Type.Quoted()), x, y)
	return c.bad()
}

// commonType returns the type to which the usual arithmetic conversions take two numbers.
func (c *checker) commonType(at syntax.Tok, x, y *typed.Expr) types.Type {
	vector, other := x.Type, y.Type
	if !vector.IsVector() {
		vector, other = other, vector
	}
	switch {
	case !vector.IsVector():
		return types.Basic(max(vector.Kind, other.Kind).Promoted())
	case other.IsVector() && !types.Identical(vector, other):
		c.underline(c.errorf(at, "vectors of different types (%s and %s) do not convert implicitly",
			x.Type.Quoted(), y.Type.Quoted()), x, y)
	case other.Kind > vector.Kind:
		c.underline(c.errorf(at, "scalar of type %s has greater rank than the elements of %s; cast it to '%s'",
			other.Quoted(), vector.Quoted(), vector.Kind), x, y)
	default:
		return vector.WithKind(vector.Kind)
	}
	return types.Type{}
}

func (c *checker) arithmetic(e *syntax.Expr, op token.Kind, x, y *typed.Expr) *typed.Expr {
	t := c.commonType(e.At, x, y)
	if !t.Valid() {
		return c.bad()
	}
	x, y = c.convert(x, t), c.convert(y, t)
	if isComparison(op) {
		return c.compare(op, x, y)
	}
	instr := instruction(op, t.Kind)
	if dividesByZero(instr, y) && !t.IsVector() && c.runs() {
		c.underline(c.warnf(e.At, "division by zero gives an unspecified value"), y)
	}
	result := c.compute(instr, x, y)
	switch {
	case result.Op != typed.Compute:
	case t.Kind.IsSigned() && !t.IsVector() && op <= token.Star:
		result.Flags |= typed.NoWrap
	case e.Contract && (instr == ir.OpFAdd || instr == ir.OpFSub):
		result.Flags |= typed.Contract
	}
	return result
}

func dividesByZero(instr ir.Op, y *typed.Expr) bool {
	return instr >= ir.OpSDiv && instr <= ir.OpURem && y.Op == typed.Const && y.Bits == 0
}

// compute applies an op to one or two values of one type. It may change x.
func (c *checker) compute(instr ir.Op, x, y *typed.Expr) *typed.Expr {
	if x.Op == typed.Const && (y == nil || y.Op == typed.Const && !dividesByZero(instr, y)) {
		var second uint64
		if y != nil {
			second = y.Bits
		}
		t := x.Type.IR()
		x.Bits = ir.Eval(instr, t, t, x.Bits, second, 0)
		return x
	}
	result := c.wrap(typed.Compute, x.Type, x)
	result.Instr, result.Y = instr, y
	return result
}

// compare compares two values of one type.
func (c *checker) compare(op token.Kind, x, y *typed.Expr) *typed.Expr {
	t := types.Basic(types.Int)
	if x.Type.IsVector() {
		t = x.Type.WithKind(x.Type.Kind.Signed())
	}
	result := c.wrap(typed.Compare, t, x)
	result.Instr, result.Y = instruction(op, x.Type.Kind), y
	if op == token.Greater || op == token.GreaterEq {
		result.Flags = typed.Reversed
	}
	if x.Op == typed.Const && y.Op == typed.Const {
		return c.constant(t, int64(compareBits(result, x.Bits, y.Bits)), x)
	}
	return result
}

// nonZero gives -1 in each lane of the vector x that is not zero.
func (c *checker) nonZero(x *typed.Expr) *typed.Expr {
	return c.compare(token.NotEq, x, c.constant(x.Type, 0, x))
}

// shift checks a shift, whose count may be of any integer type since only its low bits matter.
func (c *checker) shift(e *syntax.Expr, op token.Kind, x, y *typed.Expr) *typed.Expr {
	if y.Type.IsVector() && y.Type.Lanes != x.Type.Lanes {
		return c.invalidOperands(e, x, y)
	}
	x = c.promoted(x)
	return c.compute(instruction(op, x.Type.Kind), x, c.convert(c.promoted(y), x.Type))
}

func (c *checker) logical(e *syntax.Expr, x *typed.Expr) *typed.Expr {
	decisive := e.Op == token.OrOr
	decided := deadIf(x, decisive)
	c.dead += decided
	y := c.value(e.Y)
	c.dead -= decided

	switch result := types.Basic(types.Int); {
	case anyBad(x, y):
		return c.bad()
	case x.Type.Kind.IsNumber() && y.Type.Kind.IsNumber() && (x.Type.IsVector() || y.Type.IsVector()):
		t, instr := c.commonType(e.At, x, y), ir.OpAnd
		if !t.Valid() {
			return c.bad()
		}
		if decisive {
			instr = ir.OpOr
		}
		return c.compute(instr, c.nonZero(c.convert(x, t)), c.nonZero(c.convert(y, t)))
	case !x.Type.IsScalar() || !y.Type.IsScalar():
		return c.invalidOperands(e, x, y)
	case decided != 0:
		return c.convert(c.convert(x, types.Basic(types.Bool)), result)
	case x.Op == typed.Const:
		return c.convert(c.convert(y, types.Basic(types.Bool)), result)
	default:
		both := c.newExpr(typed.AndAnd, result, e.At)
		if both.X, both.Y = x, y; decisive {
			both.Op = typed.OrOr
		}
		return both
	}
}

func (c *checker) pointerOperation(e *syntax.Expr, op token.Kind, x, y *typed.Expr) *typed.Expr {
	switch {
	case isComparison(op):
		return c.comparePointers(e, x, y)
	case op == token.Plus && x.Type.IsInteger():
		return c.offset(y, x, 1, e.At)
	case op == token.Plus && y.Type.IsInteger():
		return c.offset(x, y, 1, e.At)
	case op == token.Minus && y.Type.IsInteger():
		return c.offset(x, y, -1, e.At)
	case op == token.Minus && x.Type.Kind == y.Type.Kind:
		return c.distance(e, x, y)
	}
	return c.invalidOperands(e, x, y)
}

// stride returns the size of what a pointer points to, or -1 after an error.
func (c *checker) stride(pointer *typed.Expr, at syntax.Tok) int64 {
	elem := pointer.Type.Elem()
	if !elem.Complete() && elem.Kind != types.Void {
		c.underline(c.errorf(at, "arithmetic on a pointer to incomplete type %s", elem.Unqualified().Quoted()), pointer)
		return -1
	}
	return elem.Size()
}

// offset moves a pointer by n elements, in the direction of sign.
func (c *checker) offset(pointer, n *typed.Expr, sign int64, at syntax.Tok) *typed.Expr {
	stride := c.stride(pointer, at)
	switch {
	case stride < 0:
		return c.bad()
	case pointer.Op == typed.Const && n.Op == typed.Const:
		return c.constant(pointer.Type, int64(pointer.Bits)+sign*stride*n.Int(), pointer)
	}
	result := c.newExpr(typed.Offset, pointer.Type, at)
	result.X, result.Y, result.Bits = pointer, n, uint64(sign*stride)
	return result
}

// distance subtracts two pointers.
func (c *checker) distance(e *syntax.Expr, x, y *typed.Expr) *typed.Expr {
	t := commonPointer(x.Type, y.Type)
	if !t.Valid() || !types.Identical(x.Type.Elem(), y.Type.Elem()) {
		return c.invalidOperands(e, x, y)
	}
	stride := c.stride(x, e.At)
	if stride < 0 {
		return c.bad()
	}
	bytes := c.compute(ir.OpSub, c.convert(c.convert(x, t), types.PtrDiff), c.convert(c.convert(y, t), types.PtrDiff))
	if stride&(stride-1) != 0 {
		return c.compute(ir.OpSDiv, bytes, c.constant(types.PtrDiff, stride, x))
	}
	return c.compute(ir.OpAShr, bytes, c.constant(types.PtrDiff, int64(bits.TrailingZeros64(uint64(stride))), x))
}

// commonPointer returns a type that holds both pointers, which is invalid if their spaces are disjoint.
func commonPointer(x, y types.Type) types.Type {
	a, b := x.Elem(), y.Elem()
	if !encloses(a.Space(), b.Space()) {
		if a, b = b, a; !encloses(a.Space(), b.Space()) {
			return types.Type{}
		}
	}
	quals := a.Quals() | b.Quals().WithoutSpace()
	if !types.Identical(a, b) {
		a = types.Basic(types.Void)
	}
	return types.PointerTo(a.With(quals))
}

// pointersType returns the type in which two operands meet, of which at least one is a pointer.
func (c *checker) pointersType(e *syntax.Expr, x, y *typed.Expr) types.Type {
	pointer, other := x, y
	if x.Type.Kind != types.Pointer || c.isNull(x) && y.Type.Kind == types.Pointer {
		pointer, other = y, x
	}
	switch {
	case c.isNull(other):
		return pointer.Type
	case other.Type.IsInteger():
		c.underline(c.warnf(e.At, "'%s' mixes a pointer and an integer (%s and %s)", e.Op, x.Type.Quoted(), y.Type.Quoted()), x, y)
		return pointer.Type
	case other.Type.Kind != types.Pointer:
		return c.invalidOperands(e, x, y).Type
	}
	t, a, b := commonPointer(x.Type, y.Type), x.Type.Elem(), y.Type.Elem()
	if !t.Valid() {
		c.underline(c.errorf(e.At, "'%s' mixes pointers to disjoint address spaces (%s and %s)",
			e.Op, x.Type.Quoted(), y.Type.Quoted()), x, y)
	} else if a.Kind != types.Void && b.Kind != types.Void && !types.Identical(a, b) {
		c.underline(c.warnf(e.At, "'%s' mixes distinct pointer types (%s and %s)", e.Op, x.Type.Quoted(), y.Type.Quoted()), x, y)
	}
	return t
}

func (c *checker) comparePointers(e *syntax.Expr, x, y *typed.Expr) *typed.Expr {
	t := c.pointersType(e, x, y)
	if !t.Valid() {
		return c.bad()
	}
	return c.compare(e.Op, c.convert(x, t), c.convert(y, t))
}
