package lower

// This file translates truth values, as branches where that is how they are used.

import (
	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// tested strips from a scalar the conversions that cannot change whether it is zero.
func tested(e *typed.Expr) *typed.Expr {
	for e.Op == typed.Convert {
		from, to := e.X.Type.Kind, e.Type.Kind
		if to != types.Bool && (!from.IsInteger() || !to.IsInteger() || to.Bits() < from.Bits()) {
			break
		}
		e = e.X
	}
	return e
}

// expectation is positive if the program expects a condition to hold, and negative if it expects it not to.
func expectation(e *typed.Expr) int {
	switch e = tested(e); {
	case e.Op == typed.Not:
		return -expectation(e.X)
	case e.Op != typed.Expect:
		return 0
	case e.Bits == 0:
		return -1
	}
	return 1
}

// branch ends the current block with a test of the scalar e.
func (l *lowerer) branch(e *typed.Expr, ifTrue, ifFalse ir.BlockID) {
	switch e = tested(e); e.Op {
	case typed.Not:
		l.branch(e.X, ifFalse, ifTrue)
	case typed.Expect:
		l.branch(e.X, ifTrue, ifFalse)
	case typed.AndAnd, typed.OrOr:
		second := l.newBlock()
		if e.Op == typed.AndAnd {
			l.branch(e.X, second, ifFalse)
		} else {
			l.branch(e.X, ifTrue, second)
		}
		if l.resume(second); l.Block != ir.NoBlock {
			l.branch(e.Y, ifTrue, ifFalse)
		}
	default:
		cond := l.truth(e)
		l.at(e.Loc)
		switch bits, known := l.F.ConstBits(cond); {
		case !known:
			l.fork(cond, ifTrue, ifFalse)
		case bits != 0:
			l.jump(ifTrue)
		default:
			l.jump(ifFalse)
		}
	}
}

// truth returns a bool that says whether the scalar e is not zero.
func (l *lowerer) truth(e *typed.Expr) ir.Value {
	switch e = tested(e); e.Op {
	case typed.Compare:
		return l.compare(e)
	case typed.Expect:
		return l.truth(e.X)
	case typed.Not:
		x := l.truth(e.X)
		l.at(e.Loc)
		return l.Not(x)
	case typed.AndAnd, typed.OrOr:
		return l.shortCircuit(e)
	}
	x, t := l.value(e), e.Type.IR()
	l.at(e.Loc)
	switch {
	case t == ir.Bool:
		return x
	case t.IsFloat():
		return l.Flag(l.OpImm(ir.OpFNe, x, 0), l.mathFlags)
	case e.Op == typed.Const:
		return l.F.ConstBool(e.Bits != 0)
	}
	return l.OpImm(ir.OpNe, x, 0)
}

func (l *lowerer) shortCircuit(e *typed.Expr) ir.Value {
	first := l.truth(e.X)
	second, end := l.newBlock(), l.newBlock()
	l.at(e.Loc)
	if e.Op == typed.AndAnd {
		l.fork(first, second, end)
	} else {
		l.fork(first, end, second)
	}
	l.open(second)
	y := l.truth(e.Y)
	l.at(e.Loc)
	l.jump(end)
	return l.phi(end, ir.Bool, l.F.ConstBool(e.Op == typed.OrOr), y)
}

// compare returns a bool for each lane.
func (l *lowerer) compare(e *typed.Expr) ir.Value {
	x, y := l.value(e.X), l.value(e.Y)
	if e.Flags&typed.Reversed != 0 {
		x, y = y, x
	}
	return l.operate(e, e.Instr, x, y)
}

// choose translates a Cond, each of whose arms is given to arm.
func (l *lowerer) choose(e *typed.Expr, arm func(*typed.Expr) ir.Value) ir.Value {
	blocks, end := [2]ir.BlockID{l.newBlock(), l.newBlock()}, l.newBlock()
	likely := expectation(e.X)
	l.F.Blocks[blocks[0]].Cold, l.F.Blocks[blocks[1]].Cold = likely < 0, likely > 0
	l.branch(e.X, blocks[0], blocks[1])
	var values [2]ir.Value
	for i, operand := range [2]*typed.Expr{e.Y, e.Z} {
		l.open(blocks[i])
		values[i] = arm(operand)
		l.at(e.Loc)
		l.jump(end)
	}
	if values[0] == ir.None {
		l.open(end)
		return ir.None
	}
	return l.phi(end, e.Type.IR(), values[0], values[1])
}

func (l *lowerer) selectLanes(e *typed.Expr) ir.Value {
	var mask ir.Value
	if e.X.Op == typed.Compare {
		mask = l.compare(e.X)
	} else {
		x := l.value(e.X)
		l.at(e.Loc)
		mask = l.OpImm(ir.OpSLt, x, 0)
	}
	x, y := l.value(e.Y), l.value(e.Z)
	l.at(e.Loc)
	return l.Select(mask, x, y)
}
