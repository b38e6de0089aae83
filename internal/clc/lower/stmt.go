package lower

// This file translates statements.

import (
	"math"

	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

func (l *lowerer) stmt(s *typed.Stmt) {
	switch {
	case s == nil:
		return
	case s.Kind == typed.Sequence:
		for item := s.Body; item != nil; item = item.Next {
			l.stmt(item)
		}
		return
	case s.Kind == typed.Mark:
		l.at(s.Loc)
		l.jump(l.labelBlock(s.Label))
		l.open(l.labelBlock(s.Label))
		return
	case l.Block == ir.NoBlock && !s.Entered:
		return
	}
	l.ensureBlock()
	l.at(s.Loc)
	switch s.Kind {
	case typed.Evaluate:
		l.discard(s.X)
	case typed.Declare:
		if !isTable(s.Var) {
			l.initialize(s.Var)
		}
	case typed.DeclareUnset:
		if l.loops > 0 && s.Var.Uses > 0 {
			l.Note(l.variable(s.Var).address, ir.NoteUnset)
		}
	case typed.If:
		l.ifStmt(s)
	case typed.While, typed.DoWhile:
		l.loop(s)
	case typed.Switch:
		l.switchStmt(s)
	case typed.Goto:
		l.jump(l.labelBlock(s.Label))
	case typed.Return:
		l.returnStmt(s)
	}
}

// reach goes on at a label that only the statements just translated can jump to.
func (l *lowerer) reach(label typed.Label) {
	if b := l.labels[label]; b != 0 {
		l.jump(b)
		l.resume(b)
	}
}

func (l *lowerer) ifStmt(s *typed.Stmt) {
	then, otherwise := l.newBlock(), l.newBlock()
	end := otherwise
	if s.Else != nil {
		end = l.newBlock()
	}
	likely := expectation(s.X)
	l.F.Blocks[then].Cold, l.F.Blocks[otherwise].Cold = likely < 0, likely > 0 && s.Else != nil
	l.branch(s.X, then, otherwise)

	l.resume(then)
	l.stmt(s.Body)
	l.jump(end)
	if s.Else != nil {
		l.resume(otherwise)
		l.stmt(s.Else)
		l.jump(end)
	}
	l.resume(end)
}

func (l *lowerer) loop(s *typed.Stmt) {
	header := l.newBlock()
	l.F.Blocks[header].Unroll = s.Unroll
	l.jump(header)
	l.open(header)
	if s.Kind == typed.While && s.X != nil {
		first := l.newBlock()
		l.branch(s.X, first, l.labelBlock(s.Label))
		l.resume(first)
	}
	l.loops++
	l.stmt(s.Body)
	l.loops--
	l.reach(s.Other)
	switch {
	case l.Block == ir.NoBlock:
	case s.Kind == typed.DoWhile:
		l.branch(s.X, header, l.labelBlock(s.Label))
	default:
		if s.Y != nil {
			l.discard(s.Y)
		}
		l.at(s.Loc)
		l.jump(header)
	}
	l.reach(s.Label)
}

func (l *lowerer) switchStmt(s *typed.Stmt) {
	x, t := l.value(s.X), s.X.Type.IR()
	l.at(s.Loc)
	d := dispatch{l, x, s.X.Type.Kind.IsSigned(), l.labelBlock(s.Other)}
	if d.signed {
		d.search(s.Cases, math.MinInt64>>(64-t.Bits()), math.MaxInt64>>(64-t.Bits()))
	} else {
		d.search(s.Cases, 0, int64(t.Ones()))
	}
	l.stmt(s.Body)
	l.reach(s.Label)
}

// dispatch finds the case for a value by binary search.
type dispatch struct {
	*lowerer
	x         ir.Value
	signed    bool
	otherwise ir.BlockID
}

// linearCases is the most cases that are tested one by one.
const linearCases = 3

// search ends the current block, where the value is known to be from low to high.
func (d *dispatch) search(cases []typed.Case, low, high int64) {
	if len(cases) > linearCases {
		middle, less := len(cases)/2, ir.OpULt
		if d.signed {
			less = ir.OpSLt
		}
		pivot, below, above := cases[middle].Low, d.newBlock(), d.newBlock()
		d.fork(d.OpImm(less, d.x, pivot), below, above)
		d.open(below)
		d.search(cases[:middle], low, pivot-1)
		d.open(above)
		d.search(cases[middle:], pivot, high)
		return
	}
	for _, c := range cases {
		if c.Low == low && c.High == high {
			d.jump(d.labelBlock(c.Label))
			return
		}
		var matches ir.Value
		if c.Low == c.High {
			matches = d.OpImm(ir.OpEq, d.x, c.Low)
		} else {
			matches = d.OpImm(ir.OpULe, d.OpImm(ir.OpSub, d.x, c.Low), c.High-c.Low)
		}
		next := d.newBlock()
		d.fork(matches, d.labelBlock(c.Label), next)
		d.open(next)
		if c.Low == low {
			low = c.High + 1
		}
	}
	d.jump(d.otherwise)
}

func (l *lowerer) returnStmt(s *typed.Stmt) {
	result := ir.None
	switch {
	case s.X == nil:
	case s.X.Type.IsAggregate():
		l.construct(object(l.F.Param(0), s.X.Type), s.X)
	default:
		result = l.value(s.X)
	}
	l.at(s.Loc)
	l.Return(result)
	l.close()
}
