package lower

// This file translates initialisers, and the expressions whose values live in memory.

import (
	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// mostStores is the most stores that a constant initialiser becomes. A longer one is copied from a global.
const mostStores = 32

// copy copies as many bytes as the object at to has.
func (l *lowerer) copy(to, from place) { l.copyBytes(to, from, to.typ.Size()) }

func (l *lowerer) copyBytes(to, from place, size int64) {
	if size > 0 {
		l.access(l.Copy(to.address, from.address, size, min(to.align, from.align)), to.typ, from.typ)
	}
}

// aggregate evaluates a struct or union, and returns a place that holds it for the moment.
func (l *lowerer) aggregate(e *typed.Expr) place {
	switch e.Op {
	case typed.Load:
		return l.place(e.X)
	case typed.Assign:
		from, to := l.aggregate(e.Y), l.place(e.X)
		l.at(e.X.Loc)
		l.copy(to, from)
		return to
	case typed.Comma, typed.Block:
		return l.aggregate(l.leadUpTo(e))
	}
	return l.temporary(e)
}

// temporary evaluates an expression of any type into new private memory.
func (l *lowerer) temporary(e *typed.Expr) place {
	slot := ir.Slot{Size: e.Type.Size(), Align: e.Type.Align(), Pos: l.report.Pos(e.Loc)}
	p := object(l.F.NewSlot(slot), e.Type)
	l.construct(p, e)
	return p
}

// construct evaluates an expression of any type into private memory that it does not read.
func (l *lowerer) construct(to place, e *typed.Expr) {
	switch {
	case !e.Type.IsAggregate():
		x := l.value(e)
		l.at(e.Loc)
		l.store(to, x)
	case e.Op == typed.Call && to.align >= e.Type.Align():
		l.call(e, to.address)
	case e.Op == typed.Cond:
		l.choose(e, func(arm *typed.Expr) ir.Value {
			l.construct(to, arm)
			return ir.None
		})
	default:
		from := l.aggregate(e)
		l.at(e.Loc)
		l.copy(to, from)
	}
}

// initialize gives a private variable its initial value.
func (l *lowerer) initialize(v *typed.Var) {
	whole := l.variable(v)
	l.at(v.Loc)
	if v.Data != nil && len(v.Init) > mostStores {
		l.copy(whole, object(l.F.GlobalAddr(l.global(v)), v.Type))
		return
	}
	if !covers(v.Init, v.Type.Size()) {
		l.Zero(whole.address, v.Type.Size(), whole.align)
	}
	for _, init := range v.Init {
		switch x := init.Value; {
		case init.Size == 0 && x == nil:
		case x == nil:
			l.Zero(l.Offset(whole.address, init.Offset), init.Size, alignAt(whole.align, init.Offset))
		case x.Type.Size() != init.Size: // a string without its end
			l.copyBytes(l.part(whole, init.Offset, x.Type), l.aggregate(x), init.Size)
		default:
			l.construct(l.part(whole, init.Offset, x.Type), x)
		}
	}
}

// covers reports whether some initialisers plainly write all of size bytes.
func covers(inits []typed.Init, size int64) bool {
	var next int64
	for _, init := range inits {
		if init.Offset != next {
			return false
		}
		next += init.Size
	}
	return next == size
}
