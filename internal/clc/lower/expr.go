package lower

// This file translates the expressions whose values fit in registers.

import (
	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// discard evaluates an expression of any type for its effects.
func (l *lowerer) discard(e *typed.Expr) {
	if e.Type.IsAggregate() {
		l.aggregate(e)
	} else {
		l.value(e)
	}
}

// value evaluates an expression that is no aggregate. It returns None for void.
func (l *lowerer) value(e *typed.Expr) ir.Value {
	switch e.Op {
	case typed.Const:
		return l.F.Const(e.Type.IR(), e.Bits)
	case typed.Load:
		from := l.place(e.X)
		l.at(e.Loc)
		return l.load(from)
	case typed.Addr, typed.Offset:
		address, _ := l.pointer(e)
		return address
	case typed.Convert:
		return l.convert(e)
	case typed.Compute:
		return l.compute(e)
	case typed.Compare, typed.Not, typed.AndAnd, typed.OrOr:
		x := l.truth(e)
		return l.Resize(e.Type.IR(), x, e.Type.IsVector())
	case typed.Cond:
		return l.choose(e, l.value)
	case typed.Select:
		return l.selectLanes(e)
	case typed.Assign, typed.Update, typed.Old:
		return l.assign(e)
	case typed.Swizzle, typed.Splat, typed.Bitcast:
		return l.rearrange(e)
	case typed.Vector:
		return l.vector(e)
	case typed.Call:
		return l.call(e, ir.None)
	case typed.Expect:
		return l.value(e.X)
	case typed.Comma, typed.Block:
		if last := l.leadUpTo(e); last != nil {
			return l.value(last)
		}
		return ir.None
	}
	return l.effect(e)
}

// leadUpTo evaluates all of a Comma or Block but the operand that gives its value, and returns that.
func (l *lowerer) leadUpTo(e *typed.Expr) *typed.Expr {
	if e.Op == typed.Comma {
		l.discard(e.X)
		return e.Y
	}
	l.stmt(e.Body)
	l.ensureBlock()
	return e.X
}

func (l *lowerer) effect(e *typed.Expr) ir.Value {
	switch e.Op {
	case typed.Printf:
		start := len(l.stack)
		for _, arg := range e.Args {
			l.push(l.value(arg))
		}
		l.at(e.Loc)
		return l.Emit(ir.OpPrintf, ir.I32, 0, l.pop(start)...)
	case typed.Unreachable:
		l.at(e.Loc)
		l.Unreachable()
		l.close()
		l.ensureBlock()
		return ir.None
	case typed.Copy, typed.Fill:
		to, from, size, op := l.value(e.X), l.value(e.Y), l.value(e.Z), ir.OpCopy
		if e.Op == typed.Fill {
			op = ir.OpFill
		}
		l.at(e.Loc)
		l.Emit(op, ir.Void, 1, to, from, size)
		return to
	}
	panic("lower: an object is used as a value")
}

func (l *lowerer) push(v ir.Value) { l.stack = append(l.stack, v) }

// pop removes the operands from start onward. They are good until the next push.
func (l *lowerer) pop(start int) []ir.Value {
	operands := l.stack[start:]
	l.stack = l.stack[:start]
	return operands
}

func (l *lowerer) assign(e *typed.Expr) ir.Value {
	if e.Op == typed.Old {
		from := l.place(e.X)
		l.at(e.Loc)
		l.updated, l.old = from, l.load(from)
		return l.old
	}
	x := l.value(e.Y)
	to := l.updated
	if e.Op == typed.Assign {
		to = l.place(e.X)
		l.at(e.X.Loc)
	}
	l.store(to, x)
	if e.Flags&typed.Postfix != 0 {
		return l.old
	}
	return x
}

func (l *lowerer) convert(e *typed.Expr) ir.Value {
	switch e.Type.Kind {
	case types.Void:
		l.discard(e.X)
		return ir.None
	case types.Bool:
		return l.truth(e.X)
	}
	x, from, to := l.value(e.X), e.X.Type, e.Type.IR()
	l.at(e.Loc)
	switch op := typed.Conversion(from, e.Type); op {
	case ir.OpInvalid:
		return x
	case ir.OpPtrToInt:
		return l.Resize(to, l.Convert(op, ir.I64, x), false)
	case ir.OpIntToPtr:
		return l.Convert(op, to, l.Resize(ir.I64, x, from.Kind.IsSigned()))
	default:
		if from.Kind == types.Bool && to.IsFloat() {
			return l.Convert(ir.OpSToF, to, l.Resize(ir.I32, x, false))
		}
		return l.Convert(op, to, x)
	}
}

// operate emits the arithmetic or comparison for e.
func (l *lowerer) operate(e *typed.Expr, op ir.Op, operands ...ir.Value) ir.Value {
	l.at(e.Loc)
	result := l.Op(op, operands...)
	switch {
	case e.Flags&typed.NoWrap != 0:
		l.Flag(result, ir.NoSignedWrap)
	case e.X.Type.Kind.IsFloat():
		l.Flag(result, l.mathFlags)
	}
	return result
}

func (l *lowerer) compute(e *typed.Expr) ir.Value {
	switch {
	case e.Y == nil:
		return l.operate(e, e.Instr, l.value(e.X))
	case e.Flags&typed.Contract != 0 && (isProduct(e.X) || isProduct(e.Y)):
		return l.multiplyAdd(e)
	case e.Flags&typed.RightFirst != 0:
		y := l.value(e.Y)
		return l.operate(e, e.Instr, l.value(e.X), y)
	}
	return l.operate(e, e.Instr, l.value(e.X), l.value(e.Y))
}

// isProduct reports whether e is a float product, or the negation of one.
func isProduct(e *typed.Expr) bool {
	if e.Op == typed.Compute && e.Instr == ir.OpFNeg {
		e = e.X
	}
	return e.Op == typed.Compute && e.Instr == ir.OpFMul
}

// multiplyAdd fuses a sum or difference with the first product among its operands.
func (l *lowerer) multiplyAdd(e *typed.Expr) ir.Value {
	product, other, productFirst := e.X, e.Y, isProduct(e.X)
	if !productFirst {
		product, other = other, product
	}
	subtracts := e.Instr == ir.OpFSub
	negated := subtracts && !productFirst
	if product.Instr == ir.OpFNeg {
		product, negated = product.X, !negated
	}
	addend := ir.None
	if !productFirst && e.Flags&typed.RightFirst == 0 {
		addend = l.value(other)
	}
	a, b := l.value(product.X), l.value(product.Y)
	if addend == ir.None {
		addend = l.value(other)
	}
	if negated {
		a = l.operate(e, ir.OpFNeg, a)
	}
	if subtracts && productFirst {
		addend = l.operate(e, ir.OpFNeg, addend)
	}
	return l.Flag(l.operate(e, ir.OpFMA, a, b, addend), ir.Contracted)
}

func (l *lowerer) rearrange(e *typed.Expr) ir.Value {
	x, to := l.value(e.X), e.Type.IR()
	l.at(e.Loc)
	switch e.Op {
	case typed.Swizzle:
		return l.swizzle(x, e)
	case typed.Splat:
		return l.Splat(x, to.Lanes())
	}
	// Three lanes take the room of four.
	if from := l.F.Type(x); from.Size() < to.Size() {
		x = l.Shuffle(x, l.F.Const(from, 0), []int16{0, 1, 2, 3})
	}
	if l.F.Type(x).Size() > to.Size() {
		x = l.Convert(ir.OpBitcast, to.Vec(4), x)
		return l.Shuffle(x, x, []int16{0, 1, 2})
	}
	return l.Convert(ir.OpBitcast, to, x)
}

// swizzle picks from the vector x the lanes that e selects. A missing lane may have any value.
func (l *lowerer) swizzle(x ir.Value, e *typed.Expr) ir.Value {
	if !e.Type.IsVector() {
		return l.Extract(x, max(e.Selected(0), 0))
	}
	indices := make([]int16, e.Type.Lanes)
	for i := range indices {
		indices[i] = int16(max(e.Selected(i), 0))
	}
	return l.Shuffle(x, x, indices)
}

func (l *lowerer) vector(e *typed.Expr) ir.Value {
	if half := e.Args[0].Type; len(e.Args) == 2 && half.IsVector() && half.Lanes == e.Args[1].Type.Lanes {
		x, y := l.value(e.Args[0]), l.value(e.Args[1])
		indices := make([]int16, e.Type.Lanes)
		for i := range indices {
			indices[i] = int16(i)
		}
		l.at(e.Loc)
		return l.Shuffle(x, y, indices)
	}
	start := len(l.stack)
	for _, arg := range e.Args {
		x := l.value(arg)
		l.at(e.Loc)
		for lane := range int(arg.Type.Lanes) {
			l.push(l.Extract(x, lane))
		}
	}
	return l.Vector(l.pop(start)...)
}

// call calls a function. If that returns an aggregate, result is the private memory for it.
func (l *lowerer) call(e *typed.Expr, result ir.Value) ir.Value {
	start := len(l.stack)
	if result != ir.None {
		l.push(result)
	}
	for _, arg := range e.Args {
		if arg.Type.IsAggregate() {
			l.push(l.temporary(arg).address)
		} else {
			l.push(l.value(arg))
		}
	}
	callee := l.callee(e.Func)
	l.at(e.Loc)
	call := l.Call(callee, l.pop(start)...)
	switch {
	case e.Func.Builtin != nil:
		l.Flag(call, l.mathFlags)
	case e.Func.Body == nil && e.Func.Linkage == ir.Internal:
		l.report.Errorf(e.Loc, "static function '%s' is called but never defined", e.Func.Name).
			Notef(e.Func.Loc, "it is declared here")
	}
	if callee.Result == ir.Void {
		return ir.None
	}
	return call
}
