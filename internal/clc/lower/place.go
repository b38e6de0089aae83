package lower

// This file finds objects in memory, and reads and writes them.

import (
	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// place is an object in memory.
type place struct {
	address ir.Value
	align   int
	typ     types.Type
	// If swizzle is set, the object is the lanes that it selects from the vector described above.
	swizzle *typed.Expr
	// A vector that is a private variable of its own is always accessed whole, so that it can live
	// in a register. Of any other, only the lanes named are touched.
	whole bool
}

// object returns the place of a naturally aligned object.
func object(address ir.Value, t types.Type) place {
	return place{address: address, align: t.Align(), typ: t}
}

// alignAt returns the alignment of the address that lies offset bytes beyond an aligned one.
func alignAt(align int, offset int64) int {
	both := int64(align) | offset
	return int(both & -both)
}

// part returns the object of type t at an offset within p.
func (l *lowerer) part(p place, offset int64, t types.Type) place {
	t = t.With(p.typ.Quals() & types.Volatile)
	return place{address: l.Offset(p.address, offset), align: min(alignAt(p.align, offset), t.Align()), typ: t}
}

// isTable reports whether v is a private array that is only ever read, and so needs no copy for
// each work-item.
func isTable(v *typed.Var) bool {
	return v.Type.Kind == types.Array && v.Data != nil && v.Uses == 0 && v.Name != "" && v.Type.Quals()&types.Volatile == 0
}

func (l *lowerer) variable(v *typed.Var) place {
	p := object(ir.None, v.Type)
	if v.Static || isTable(v) {
		p.address = l.F.GlobalAddr(l.global(v))
		return p
	}
	if l.vars[v.Index] == ir.None {
		slot := ir.Slot{Name: v.Name, Size: v.Type.Size(), Align: v.Align, Pos: l.report.Pos(v.Loc)}
		if v.Name != "" {
			slot.Decl = l.declTypes.of(v.Type)
		}
		l.vars[v.Index] = l.F.NewSlot(slot)
	}
	p.address, p.whole = l.vars[v.Index], true
	return p
}

func (l *lowerer) place(e *typed.Expr) place {
	switch e.Op {
	case typed.Variable:
		return l.variable(e.Var)
	case typed.Literal:
		if !e.Var.Static {
			l.initialize(e.Var)
		}
		return l.variable(e.Var)
	case typed.Temporary:
		return l.temporary(e.X)
	case typed.Deref:
		address, align := l.pointer(e.X)
		return place{address: address, align: min(align, e.Type.Align()), typ: e.Type}
	case typed.Member:
		whole := l.place(e.X)
		l.at(e.Loc)
		return l.part(whole, int64(e.Bits), e.Type)
	case typed.Swizzle:
		p := l.place(e.X)
		p.swizzle = e
		return p
	case typed.Lane:
		return l.lane(e)
	}
	panic("lower: a value is used as an object")
}

// pointer evaluates a pointer, and says how it is aligned. That is less than its type promises if
// it points into a packed struct.
func (l *lowerer) pointer(e *typed.Expr) (address ir.Value, align int) {
	switch e.Op {
	case typed.Addr:
		p := l.place(e.X)
		return p.address, p.align
	case typed.Offset:
		n := ir.None
		if e.Flags&typed.RightFirst != 0 {
			n = l.value(e.Y)
		}
		if address, align = l.pointer(e.X); n == ir.None {
			n = l.value(e.Y)
		}
		l.at(e.Loc)
		stride := int64(e.Bits)
		if e.Y.Op == typed.Const {
			return l.Offset(address, e.Y.Int()*stride), alignAt(align, stride)
		}
		return l.step(address, l.Resize(ir.I64, n, e.Y.Type.Kind.IsSigned()), stride), alignAt(align, stride)
	}
	return l.value(e), e.Type.Elem().Align()
}

// step moves an address by n times stride bytes.
func (l *lowerer) step(address, n ir.Value, stride int64) ir.Value {
	if stride != 1 {
		n = l.Flag(l.OpImm(ir.OpMul, n, stride), ir.NoSignedWrap)
	}
	return l.Op(ir.OpPtrAdd, address, n)
}

func (l *lowerer) lane(e *typed.Expr) place {
	vector, n := l.place(e.X), l.value(e.Y)
	l.at(e.Loc)
	n = l.Resize(ir.I64, n, e.Y.Type.Kind.IsSigned())
	if vector.swizzle != nil {
		// The selected lanes are the hexadecimal digits of a number.
		digits := l.F.Const(ir.I64, vector.swizzle.Bits)
		n = l.OpImm(ir.OpAnd, l.Op(ir.OpLShr, digits, l.OpImm(ir.OpShl, n, 2)), 15)
	}
	size := e.Type.Size()
	return place{address: l.step(vector.address, n, size), align: alignAt(vector.align, size), typ: e.Type}
}

// access flags a load, store or copy of the places.
func (l *lowerer) access(instr ir.Value, a, b types.Type) ir.Value {
	if (a.Quals()|b.Quals())&types.Volatile != 0 {
		l.Flag(instr, ir.Volatile)
	}
	return instr
}

func (l *lowerer) load(p place) ir.Value {
	if e := p.swizzle; e != nil {
		p.swizzle = nil
		if first, n := e.Selected(0), int(e.Type.Lanes); !p.whole && run(e, 0) == n {
			return l.load(l.lanes(p, first, n))
		}
		return l.swizzle(l.load(p), e)
	}
	if p.typ.Kind == types.Bool {
		return l.OpImm(ir.OpNe, l.access(l.Load(ir.I8, p.address, p.align), p.typ, p.typ), 0)
	}
	return l.access(l.Load(p.typ.IR(), p.address, p.align), p.typ, p.typ)
}

func (l *lowerer) store(p place, x ir.Value) {
	switch {
	case p.swizzle != nil:
		l.storeLanes(p, x)
		return
	case p.typ.Kind == types.Bool:
		x = l.Resize(ir.I8, x, false)
	}
	l.access(l.Store(p.address, x, p.align), p.typ, p.typ)
}

// run counts the neighbouring lanes, in order, that a swizzle selects from its lane i onward.
func run(e *typed.Expr, i int) int {
	n, first := 0, e.Selected(i)
	for first >= 0 && i+n < int(e.Type.Lanes) && e.Selected(i+n) == first+n {
		n++
	}
	return n
}

// lanes returns the place of n neighbouring lanes of a vector.
func (l *lowerer) lanes(vector place, first, n int) place {
	if size := vector.typ.Lane().Size(); int64(vector.align) > size && vector.align == vector.typ.Align() {
		l.Note(vector.address, ir.Note(vector.align))
	}
	return l.part(vector, int64(first)*vector.typ.Lane().Size(), types.Vector(vector.typ.Kind, n))
}

func (l *lowerer) storeLanes(p place, x ir.Value) {
	e, n := p.swizzle, int(p.swizzle.Type.Lanes)
	p.swizzle = nil
	switch {
	case p.whole:
		vector := l.load(p)
		for i := range n {
			if lane := e.Selected(i); lane >= 0 {
				vector = l.Insert(vector, lane, l.Extract(x, i))
			}
		}
		l.store(p, vector)
	case run(e, 0) == n:
		l.store(l.lanes(p, e.Selected(0), n), x)
	default:
		for i := range n {
			if lane := e.Selected(i); lane >= 0 {
				l.store(l.lanes(p, lane, 1), l.Extract(x, i))
			}
		}
	}
}
