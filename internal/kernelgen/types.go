package kernelgen

// This file has the types of generated programs, and makes up structs, unions and arrays.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

type kind uint8

const (
	signed kind = iota
	unsigned
	floating
	array
	structure
	union
)

// ctype is a type. There is one of each, so pointers to them can be compared.
type ctype struct {
	name        string
	kind        kind
	bits, lanes int // of a number
	size, align int
	members     []*ctype // called m0, m1 and so on; or an array's element
	length      int      // of an array
	// dense says that every byte has a known value: there is no padding, and no NaN is stored.
	dense bool
}

// numbers holds the scalars and vectors by kind, bytes in an element, and lanes.
var numbers = func() (all [floating + 1][9][17]*ctype) {
	for k, names := range [][]string{{"char", "short", "int", "long"}, {"uchar", "ushort", "uint", "ulong"}, {1: "half", "float", "double"}} {
		for shift, name := range names {
			for _, lanes := range laneCounts {
				t := &ctype{name: name, kind: kind(k), bits: 8 << shift, lanes: lanes, size: lanes << shift, dense: lanes != 3}
				if lanes > 1 {
					t.name += fmt.Sprint(lanes)
				}
				if lanes == 3 {
					t.size = 4 << shift
				}
				t.align, all[k][1<<shift][lanes] = t.size, t
			}
		}
	}
	return all
}()

var (
	laneCounts = []int{1, 2, 3, 4, 8, 16}

	tInt, tUint, tLong, tUlong = number(signed, 32, 1), number(unsigned, 32, 1), number(signed, 64, 1), number(unsigned, 64, 1)
	tHalf, tFloat, tDouble     = number(floating, 16, 1), number(floating, 32, 1), number(floating, 64, 1)

	integers = []*ctype{number(signed, 8, 1), number(unsigned, 8, 1), number(signed, 16, 1), number(unsigned, 16, 1), tInt, tUint, tLong, tUlong}
)

func number(k kind, bits, lanes int) *ctype { return numbers[k][bits/8][lanes] }

func (t *ctype) vector(lanes int) *ctype { return number(t.kind, t.bits, lanes) }
func (t *ctype) element() *ctype         { return t.vector(1) }
func (t *ctype) as(k kind) *ctype        { return number(k, t.bits, t.lanes) }
func (t *ctype) isNumber() bool          { return t.kind <= floating }
func (t *ctype) isInteger() bool         { return t.kind < floating }

// holds reports whether t is want, or has one that a pointer may point to. Nothing in a dense
// aggregate is such: the pointer would get round the rules for its unions and NaNs.
func (t *ctype) holds(want *ctype) bool {
	return t == want || !t.dense && slices.ContainsFunc(t.members, func(m *ctype) bool { return m.holds(want) })
}

func (g *generator) numberType() *ctype { return pick(g, g.palette...) }

// typeLike returns a type from the palette, of integers or of floats, with some number of lanes.
func (g *generator) typeLike(float bool, lanes int) *ctype {
	for range 3 {
		if t := g.numberType(); t.isInteger() != float {
			return t.vector(lanes)
		}
	}
	if float {
		return tFloat.vector(lanes)
	}
	return pick(g, integers...).vector(lanes)
}

// anyType returns a number, a struct or a union.
func (g *generator) anyType() *ctype {
	if len(g.aggregates) > 0 && g.oneIn(3) {
		return pick(g, g.aggregates...)
	}
	return g.numberType()
}

// denseType returns a type whose bytes can be compared.
func (g *generator) denseType() *ctype {
	for {
		if t := g.anyType(); t.dense {
			return t
		}
	}
}

func (g *generator) aggregate() *ctype {
	switch g.IntN(4) {
	case 0:
		return g.unionOf(pick(g, 4, 8, 8, 16))
	case 1:
		return g.record(pick(g, 8, 12, 16, 16, 24, 32))
	}
	members := make([]*ctype, 1+g.IntN(3))
	for i := range members {
		if members[i] = pick(g, g.anyType(), pick(g, append(g.aggregates, g.numberType())...)); members[i].size > 64 {
			members[i] = pick(g, integers...)
		} else if members[i].size <= 16 && g.oneIn(4) {
			members[i] = g.arrayOf(members[i], 2+g.IntN(2))
		}
	}
	return g.define(&ctype{kind: structure, members: members})
}

// record makes a struct without padding.
func (g *generator) record(size int) *ctype {
	t := &ctype{kind: structure, dense: true}
	for at := 0; at < size; {
		m := pick(g, g.numberType(), g.numberType().element(), g.numberType().element(), pick(g, integers...))
		if m.dense && at%m.size == 0 && size%m.size == 0 && m.size*8 >= size {
			t.members, at = append(t.members, m), at+m.size
		}
	}
	return g.define(t)
}

// unionOf makes a union whose members all fill it.
func (g *generator) unionOf(size int) *ctype {
	t := &ctype{kind: union, dense: true}
	for want := 2 + g.IntN(2); len(t.members) < want; {
		m := pick(g, g.numberType().element(), pick(g, integers...))
		switch count := size / m.size; {
		case count == 0:
			continue
		case g.oneIn(5):
			m = g.record(size)
		case count > 1 && g.oneIn(3):
			m = m.vector(count)
		case count > 1:
			m = g.arrayOf(m, count)
		}
		t.members = append(t.members, m)
	}
	return g.define(t)
}

func (g *generator) arrayOf(element *ctype, length int) *ctype {
	t := &ctype{name: g.name("Array"), kind: array, members: []*ctype{element}, length: length, size: length * element.size, align: element.align}
	g.declarations.add(statementOf(fmt.Sprintf("typedef %s %s[%d];", element.name, t.name, length)))
	return t
}

// define lays out a struct or union, and declares it.
func (g *generator) define(t *ctype) *ctype {
	keyword, prefix := "struct", "Struct"
	if t.kind == union {
		keyword, prefix = "union", "Union"
	}
	var fields strings.Builder
	for i, m := range t.members {
		fmt.Fprintf(&fields, " %s m%d;", m.name, i)
		if t.align = max(t.align, m.align); t.kind == union {
			t.size = m.size
		} else {
			t.size = abi.AlignUp(t.size, m.align) + m.size
		}
	}
	t.name, t.size = g.name(prefix), abi.AlignUp(t.size, t.align)
	g.declarations.add(statementOf(fmt.Sprintf("typedef %s {%s } %s;", keyword, &fields, t.name)))
	return t
}
