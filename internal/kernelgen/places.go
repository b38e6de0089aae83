package kernelgen

// This file is about memory: which objects are in scope, and the ways to their parts.

import (
	"fmt"
	"slices"
	"strings"
)

// scope is what the code at some point may use. It is saved and restored round each block.
type scope struct {
	objects []object
	ranged  []ranged
	counter ranged // of the innermost for loop, if it has text
	recent  *node  // an index that was lately used, or nil
	inputs  []input
	tiles   []tile // that may be written
	exits   []exit

	together bool // the whole work-group gets here
	uniform  bool // the expression being made must be the same for the whole work-group
	inKernel bool
	level    int // of blocks and calls
	nesting  int // of indices within indices
	trips    int // that the loops around make at most
}

// object is memory that no other work-item is writing. If it is writable, none is reading it.
type object struct {
	name  string
	at    func() *node // if not nil, makes the index that follows the name
	typ   *ctype
	space string // "private", "global", "local", "constant" or "generic"

	writable bool
	// uniform objects are the same for the whole work-group. If variables, they are written only by all.
	uniform bool
	// pinned objects may not be pointed to: the right to use them comes and goes.
	pinned bool
	// pointer, if not empty, is the variable through which the object is reached.
	pointer  string
	features []string
}

// input is a buffer that nothing writes.
type input struct {
	name   string
	typ    *ctype
	space  string
	length int
}

// place is an lvalue.
type place struct {
	*node
	typ   *ctype
	dense bool // it is within a dense aggregate
}

// anyObject returns one that passes a test and may be read here, or nil.
func (g *generator) anyObject(test func(*object) bool) *object {
	var found *object
	count := 0
	for i := range g.objects {
		if o := &g.objects[i]; (o.uniform || !g.uniform) && test(o) {
			weight := 1
			if o.name[0] == '(' { // reached through a pointer
				weight = 3
			}
			if count += weight; g.IntN(count) < weight {
				found = o
			}
		}
	}
	return found
}

func (g *generator) placeOf(o *object) place {
	n := text(o.name)
	if o.at != nil {
		n = text(o.name+"[$0]", o.at())
	}
	return place{node: n.has(o.features...), typ: o.typ}
}

// member goes one level into an aggregate.
func (g *generator) member(p place, i int) place {
	m := place{typ: p.typ.members[i], dense: p.dense || p.typ.dense}
	switch p.typ.kind {
	case array:
		m.node = text("$0[$1]", p.node, g.index(p.typ.length)).has("array")
	case union:
		m.node = text(fmt.Sprint("$0.m", i), p.node).has("union")
	default:
		if m.node = text(fmt.Sprint("$0.m", i), p.node).has("struct"); m.typ.kind >= structure {
			m.has("nested struct")
		}
	}
	return m
}

func (g *generator) toNumber(p place) place {
	for !p.typ.isNumber() {
		p = g.member(p, g.IntN(len(p.typ.members)))
	}
	return p
}

// toType finds a want in a place that holds one.
func (g *generator) toType(p place, want *ctype) place {
	for p.typ != want {
		if i := g.IntN(len(p.typ.members)); p.typ.members[i].holds(want) {
			p = g.member(p, i)
		}
	}
	return p
}

// toPointee stops at any depth that a pointer or a copy may reach.
func (g *generator) toPointee(p place) place {
	for p.typ.kind == array || !p.typ.isNumber() && !p.typ.dense && g.oneIn(2) {
		p = g.member(p, g.IntN(len(p.typ.members)))
	}
	return p
}

// read keeps out the NaNs of a union, which may be signalling.
func (p place) read() *node {
	if p.dense && p.typ.kind == floating {
		return valueOf(p.typ, "($0 == $0 ? $0 : "+literal(p.typ, 1)+")", p.node)
	}
	return valueOf(p.typ, "$0", p.node)
}

// inputValue reads from a buffer. It aims at the type like, but may give any number, or nil.
func (g *generator) inputValue(like *ctype) *node {
	if len(g.inputs) == 0 {
		return nil
	}
	in := pick(g, g.inputs...)
	if other := pick(g, g.inputs...); other.typ.holds(like) {
		in = other
	}
	t := in.typ
	switch choice := g.IntN(12); {
	case choice >= 10 && g.nesting < 2:
		return g.sideBySide(in)
	case choice == 0 && t.lanes == 1 && like.lanes > 1:
		if g.oneIn(2) {
			return valueOf(t.vector(like.lanes), fmt.Sprintf("vload%d($0, %s)", like.lanes, in.name), g.index(in.length/like.lanes)).has("vload")
		}
		return valueOf(t.vector(like.lanes), fmt.Sprintf("vload%d(0, %s + $0)", like.lanes, in.name), g.index(in.length-like.lanes+1)).has("vload")
	case choice == 1 && t == tHalf:
		return valueOf(tFloat, "vload_half($0, "+in.name+")", g.index(in.length)).has("vload")
	case choice == 2 && t.isNumber() && t.dense && like.isInteger() && in.length*t.size >= like.size:
		return valueOf(like, fmt.Sprintf("((%s const %s *)%s)[$0]", in.space, like.name, in.name), g.index(in.length*t.size/like.size)).has("cast pointer")
	case choice == 4 && g.oneIn(4):
		template := strings.ReplaceAll(pick(g, "(long)(&IN[$0] - (IN + $1))", "(long)(IN + $0 < &IN[$1])"), "IN", in.name)
		return valueOf(tLong, template, g.index(in.length), g.index(in.length)).has("pointer difference")
	case choice == 3:
		at, guard := g.straying(in.length)
		p := g.toNumber(place{node: text(in.name+"[$0]", at), typ: t})
		read := p.read()
		read.role = fixed // it may not leave its guard
		return valueOf(p.typ, "("+guard+" ? $1 : $2)", at, text("$0", read), g.constant(p.typ)).exact().has("guarded load")
	}
	return g.toNumber(g.placeOf(g.element(in))).read()
}

// sideBySide combines several fields of one record, or several elements that are near each other.
func (g *generator) sideBySide(in input) *node {
	span := pick(g, 2, 3, 4, 4, 5, 8)
	if !in.typ.isNumber() {
		span = 1
	}
	first := text(fmt.Sprint("$0 * ", span), g.index(in.length/span))
	if g.oneIn(3) {
		first = g.index(in.length - span + 1)
	}
	var all *node
	for i := range max(2, min(span, pick(g, 2, 4, 8))) {
		offset := pick(g, i, i, i, g.IntN(span)) % span
		x := g.toNumber(place{node: text(fmt.Sprintf("%s[$0 + %d]", in.name, offset), first), typ: in.typ}).read()
		switch {
		case all == nil:
			all = x
		case all.typ.isInteger():
			all = valueOf(all.typ, "($0 >> 1 ^ $1)", all, g.adapt(x, all.typ)).exact()
		default:
			all = valueOf(all.typ, "($0 - $1)", g.adapt(x, all.typ), all)
		}
	}
	return all.has("loads side by side")
}

// exact undoes the promotion of a small type.
func (n *node) exact() *node {
	if isPromoted(n.typ) {
		n.text = "(" + n.typ.name + ")" + n.text
	}
	return n
}

// element is any element of an input.
func (g *generator) element(in input) *object {
	features := []string{in.space + " load"}
	if in.typ.lanes != 1 {
		features = append(features, "buffer of records")
	}
	return &object{name: in.name, at: func() *node { return g.index(in.length) }, typ: in.typ, space: in.space, uniform: true, features: features}
}

// pointee is the target of some pointers.
type pointee struct {
	typ      *ctype
	space    string
	writable bool
}

func (p pointee) declare(name string) string {
	qualifiers := p.space + " "
	if p.space == "generic" {
		qualifiers = ""
	}
	if !p.writable {
		qualifiers += "const "
	}
	return qualifiers + p.typ.name + " *" + name
}

// through is the object that a pointer gives.
func (p pointee) through(pointer string) object {
	return object{name: "(*" + pointer + ")", typ: p.typ, space: p.space, writable: p.writable, features: []string{p.space + " pointer"}}
}

// target picks something to point to, among the objects and inputs, or returns nil. The same holds of
// it for as long as it is in scope.
func (g *generator) target(test func(*object) bool) *object {
	if len(g.inputs) > 0 && g.oneIn(6) {
		if o := g.element(pick(g, g.inputs...)); test(o) {
			return o
		}
	}
	return g.anyObject(func(o *object) bool { return !o.pinned && test(o) })
}

// anyPointee returns a kind of pointer for which there is a target, and the address of one.
func (g *generator) anyPointee(readOnly bool) (pointee, *node) {
	o := g.target(func(*object) bool { return true })
	if o == nil {
		return pointee{}, nil
	}
	p := g.toPointee(g.placeOf(o))
	to := pointee{p.typ, o.space, o.writable && !readOnly && !g.oneIn(6)}
	if g.generic && o.space != "constant" && g.oneIn(2) {
		to.space = "generic"
	}
	return to, to.address(p)
}

func (p pointee) address(of place) *node {
	if p.space == "generic" {
		return text("("+p.declare("")+")&$0", of.node)
	}
	return text("&$0", of.node)
}

// addressOf returns a pointer to one of the first count objects, or to an input, or nil.
func (g *generator) addressOf(to pointee, count int) *node {
	o := g.target(func(o *object) bool {
		late := slices.ContainsFunc(g.objects[count:], func(other object) bool { return other.name == o.name })
		return !late && (o.writable || !to.writable) && o.typ.holds(to.typ) && (o.space == to.space || to.space == "generic" && o.space != "constant")
	})
	if o == nil {
		return nil
	}
	return to.address(g.toType(g.placeOf(o), to.typ))
}

// pointerComparison asks whether two pointers are the same, or where a generic one points.
func (g *generator) pointerComparison() *node {
	o := g.anyObject(func(o *object) bool { return o.pointer != "" })
	if o == nil {
		return nil
	}
	if o.space == "generic" && !g.oneIn(4) {
		return valueOf(tInt, fmt.Sprintf("(to_%s(%s) != 0)", pick(g, "global", "local", "private"), o.pointer)).has("to_global")
	}
	// Constants that are equal may be merged.
	other := g.addressOf(pointee{o.typ, o.space, o.writable}, len(g.objects))
	if other == nil || o.space == "constant" {
		return nil
	}
	return valueOf(tInt, "("+o.pointer+pick(g, " == ", " != ")+"$0)", other).has("pointer comparison")
}
