package widen

// A lookup in a table of a few registers is faster as loads of the whole table and a permutation than
// as a gather. The table is what the index is known to span, or else the whole of a small variable.

import (
	"math/bits"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

const (
	pageSize  = 4096
	spanDepth = 6
	// fewTableRegisters beat a gather on any processor. Beyond them the tuner may choose otherwise.
	fewTableRegisters = 4
)

// table is the memory that the lanes of a load may reach.
type table struct {
	start, index address // the uniform part of the address, and the rest without a root
	words        int     // a power of two
	inBounds     bool    // all of them may be read
}

func (a *analysis) tableOf(load ir.Value, addr *address) (t table, ok bool) {
	f, in := a.f, a.f.Instr(load)
	size := int64(in.Type.Size())
	if !a.hot || size > 4 || in.Flags&ir.Volatile != 0 || addr.shape.kind != varying || !a.shape(addr.root).isUniform() {
		return t, false
	}
	t.start, t.index = address{base: base{root: addr.root, narrow: addr.narrow}, offset: addr.offset}, address{base: base{root: addr.root}}
	bytes := size
	for _, x := range addr.terms[:addr.count] {
		if a.shape(x.value).isUniform() {
			t.start.add(x)
			continue
		}
		if args := f.Args(x.value); f.Op(x.value) == ir.OpAdd && addr.narrow && addr.count == 1 {
			if i := slices.IndexFunc(args, func(v ir.Value) bool { return a.shape(v).isUniform() }); i >= 0 {
				t.start.add(term{args[i], x.factor})
				x.value = args[1-i]
			}
		}
		if t.index.add(x); f.Span(x.value, spanDepth).Within(0, pageSize) && x.factor > 0 && x.factor <= pageSize {
			bytes += f.Span(x.value, spanDepth).High * x.factor
		} else {
			bytes += pageSize
		}
	}
	var variable int64
	if f.Op(addr.root) == ir.OpGlobal {
		variable = f.Global(addr.root).Size
	}
	if variable != 0 && variable < bytes && addr.narrow {
		t.start, t.index, bytes = address{base: base{root: addr.root}}, *addr, variable
	}
	t.words = max(minWidth, 1<<bits.Len64(uint64(bytes-1)/4))
	t.inBounds = t.start.count == 0 && t.start.offset >= 0 && t.start.offset+4*int64(t.words) <= variable
	return t, a.scale(&t.index) >= size && t.index.offset%size == 0 && a.tableRegisters(&t) <= a.machine.TableRegisters
}

func (a *analysis) tableRegisters(t *table) int { return max(1, 4*t.words/a.machine.RegisterBytes) }

// lookUp emits a load from a table, or the gather where the table would reach into another page. Some
// lane reads within the table, so one page of it is there.
func (e *emitter) lookUp(v ir.Value, t *table, gather func() ir.Value) ir.Value {
	if e.a.tableRegisters(t) > fewTableRegisters {
		if e.hasLargeTables = true; e.Facts.Tuning.OtherGathers {
			return gather()
		}
	}
	start, fits := e.firstAddress(&t.start), ir.None
	if !t.inBounds {
		fits = e.OpImm(ir.OpULe, e.OpImm(ir.OpAnd, toBits(&e.Builder, start), pageSize-1), int64(pageSize-4*t.words))
	}
	return e.either(fits, func() ir.Value {
		lane := e.src.Type(v)
		size := int64(lane.Size())
		index := e.OpImm(ir.OpAdd, e.sumTerms(&t.index, ir.I32, size, true), t.index.offset/size)
		perWord := int64(bits.TrailingZeros64(uint64(4 / size)))
		found := e.Emit(ir.OpPermute, e.wide(ir.I32), 0, e.Load(ir.I32.Vec(t.words), start, 1), e.OpImm(ir.OpLShr, index, perWord))
		if size < 4 {
			found = e.Resize(e.wide(ir.Int(lane.Bits())), e.Op(ir.OpLShr, found, e.OpImm(ir.OpMul, index, 8*size)), false)
		}
		return fromBits(&e.Builder, e.wide(lane), found)
	}, gather)
}
