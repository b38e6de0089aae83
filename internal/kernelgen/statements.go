package kernelgen

// This file makes blocks, and the statements that declare and assign.

import (
	"fmt"
	"slices"
	"strings"
)

// statementForm makes a statement, or returns nil where it cannot.
type statementForm struct {
	weight int
	make   func(*generator) *node
}

func statementForms() []statementForm {
	return []statementForm{
		{16, (*generator).assignment}, {8, (*generator).update}, {2, (*generator).nestedEffect}, {3, (*generator).copyAggregate},
		{3, (*generator).declareVariable}, {3, (*generator).declarePointer}, {4, (*generator).aimPointer}, {4, (*generator).call},
		{7, (*generator).ifStatement}, {2, (*generator).switchStatement}, {2, (*generator).boundsGuard}, {7, (*generator).leave},
		{7, (*generator).countedLoop}, {2, (*generator).walkingLoop}, {2, (*generator).gridStrideLoop}, {2, (*generator).fuelledLoop},
		{2, (*generator).gotoStatement}, {7, (*generator).accumulation}, {5, (*generator).vectorStore}, {3, (*generator).atomic},
		{10, (*generator).exchange}, {8, (*generator).reduction}, {3, (*generator).histogram}, {6, (*generator).collective},
	}
}

func (g *generator) statement() *node {
	g.budget--
	total := 0
	for _, weight := range g.weights {
		total += weight
	}
	forms := statementForms()
	for range 20 {
		i := 0
		for left := g.IntN(total); left >= g.weights[i]; i++ {
			left -= g.weights[i]
		}
		if n := forms[i].make(g); n != nil {
			return n
		}
	}
	return statementOf(";")
}

// canNest reports whether there is room for a statement that holds others.
func (g *generator) canNest() bool { return g.budget > 0 && g.level < 4 }

// block makes a few statements in a scope of their own, which prepare may first change.
func (g *generator) block(prepare func()) *node {
	outer := g.scope
	defer func() { g.scope = outer }()
	g.level++
	if prepare != nil {
		prepare()
	}
	body, first := &node{role: list}, len(g.objects)
	for range 1 + g.IntN(min(3, max(g.budget, 1))) {
		body.add(g.statement())
	}
	body.add(g.checksum(first))
	return text("{\n$0}", body)
}

// destination picks something to assign to, or nil. If it is uniform, so must all be that goes into it.
func (g *generator) destination() *object {
	return g.anyObject(func(o *object) bool { return o.writable && (g.together || !o.uniform) })
}

// toLanes may narrow a vector to some of its lanes.
func (g *generator) toLanes(p place) place {
	if p.typ.lanes == 1 || !g.oneIn(3) {
		return p
	}
	count := min(pick(g, 1, 1, 2, 3, 4), p.typ.lanes)
	selector := g.swizzle(p.typ, g.Perm(p.typ.lanes)[:count])
	if p.typ.lanes != 3 && g.oneIn(3) {
		count, selector = p.typ.lanes/2, pick(g, ".lo", ".hi", ".even", ".odd")
	}
	return place{text("$0"+selector, p.node).has("swizzled store"), p.typ.vector(count), p.dense}
}

// store makes a statement that writes to a number.
func (g *generator) store(write func(p place) *node) *node {
	o := g.destination()
	if o == nil {
		return nil
	}
	g.uniform = o.uniform
	defer func() { g.uniform = false }()
	n := write(g.toLanes(g.toNumber(g.placeOf(o))))
	if n != nil {
		n.has(o.space + " store")
	}
	return n
}

func (g *generator) assignment() *node {
	return g.store(func(p place) *node {
		t := p.typ
		if t.lanes == 1 && !p.dense && g.oneIn(5) {
			t = g.typeLike(false, 1) // for an implicit conversion
		}
		x := g.value(t, g.depth)
		if p.dense {
			x = withoutNaN(x)
		}
		return statementOf("$0 = $1;", p.node, x)
	})
}

func (g *generator) update() *node {
	return g.store(func(p place) *node {
		return g.updateOf(p, func(t *ctype) *node { return g.value(t, g.depth-g.IntN(2)) })
	})
}

// updateOf makes a compound assignment that cannot overflow, or nil.
func (g *generator) updateOf(p place, operand func(*ctype) *node) *node {
	t, operator := p.typ, pick(g, "+", "+", "+", "-", "*", "^", "^", "|", "&", ">>")
	switch {
	case t.kind == floating && p.dense:
		return nil
	case t.kind == floating:
		operator = pick(g, "+", "+", "-", "*")
	case t.lanes == 1 && operator != ">>":
		t = wrapping(t)
	case t.kind == signed:
		operator = pick(g, "^", "^", "|", ">>")
	}
	if (p.typ.kind == unsigned || isPromoted(p.typ) && p.typ.isInteger()) && g.oneIn(8) {
		return statementOf(pick(g, "$0++;", "--$0;"), p.node).has("increment")
	}
	return statementOf("$0 "+operator+"= $1;", p.node, operand(t)).has("compound assignment")
}

// variable returns a plain integer variable that differs between work-items, or nil.
func (g *generator) variable() *object {
	return g.anyObject(func(o *object) bool {
		return o.writable && !o.uniform && o.at == nil && o.name[0] != '(' && o.typ.isInteger() && o.typ.lanes == 1
	})
}

// nestedEffect puts side effects within an expression, with sequence points between them.
func (g *generator) nestedEffect() *node {
	v := g.variable()
	if v == nil {
		return nil
	}
	template := pick(g, "{ uint T = $1; V = $0 ? T++ : --T; V ^= T * 3; }", "$0 && (V = $1);", "$0 || (V ^= $1, 0);",
		"{ uint T; V = (T = $1, $0 + T); }", "{ uchar T = $0; V = T += $1; }")
	return statementOf(strings.NewReplacer("V", v.name, "T", g.name("t")).Replace(template), g.condition(1), g.value(tUint, 1)).has("side effect in an expression")
}

func (g *generator) copyAggregate() *node {
	o := g.anyObject(func(o *object) bool { return o.writable && !o.uniform && !o.typ.isNumber() })
	if o == nil {
		return nil
	}
	to := g.toPointee(g.placeOf(o))
	if to.typ.isNumber() {
		return nil
	}
	return statementOf("$0 = $1;", to.node, g.aggregateValue(to.typ)).has("aggregate copy", o.space+" store")
}

// aggregateValue is a whole struct or union, from any address space.
func (g *generator) aggregateValue(t *ctype) *node {
	if o := g.target(func(o *object) bool { return o.typ.holds(t) }); o != nil && !g.oneIn(4) {
		return g.toType(g.placeOf(o), t).node
	}
	return text("("+t.name+")$0", g.startingValue(t)).has("compound literal")
}

// declare brings an object into scope. Sibling scopes share the slice, so it is never appended to in place.
func (g *generator) declare(o object) { g.objects = append(slices.Clip(g.objects), o) }

func (g *generator) declareRanged(r ranged) { g.ranged = append(slices.Clip(g.ranged), r) }

func (g *generator) declareVariable() *node {
	t := g.anyType()
	if t.size <= 32 && g.oneIn(4) {
		t = g.arrayOf(t, pick(g, 2, 3, 4, 4, 8, max(2, 64/t.size)))
	}
	if t.kind == array && g.oneIn(3) {
		o := object{name: g.name("table"), typ: t, space: "private", uniform: true, features: []string{"private table"}}
		g.declare(o)
		return statementOf("const "+t.name+" "+o.name+" = $0;", g.constantValue(t))
	}
	return g.declareOf(t)
}

func (g *generator) declareOf(t *ctype) *node {
	o := object{name: g.name("v"), typ: t, space: "private", writable: true}
	if g.together && g.oneIn(5) {
		o.name, o.uniform, o.pinned = g.name("u"), true, true
	}
	qualifier := ""
	if t.lanes == 1 && g.oneIn(30) {
		qualifier, o.pinned, o.features = "volatile ", true, []string{"volatile"}
	}
	g.uniform = o.uniform
	n := statementOf(qualifier+t.name+" "+o.name+" = $0;", g.startingValue(t))
	g.uniform = false
	g.declare(o)
	return n
}

func (g *generator) declarePointer() *node {
	to, address := g.anyPointee(false)
	if address == nil {
		return nil
	}
	name := g.name("p")
	o := to.through(name)
	other := g.addressOf(to, len(g.objects))
	if other != nil && g.oneIn(3) {
		// The index is a variable of its own, so that the object stays the same from one use to the next.
		which := g.name("k")
		o = to.through(name + "[" + which + "]")
		o.features = append(o.features, "pointer in memory")
		n := statementOf(fmt.Sprintf("%s[2] = {$0, $1}; const int %s = $2;", to.declare(name), which), address, other, g.index(2))
		o.pointer = name + "[" + which + "]"
		g.declare(o)
		return n
	}
	switch o.pointer = name; {
	case other != nil && g.oneIn(2):
		address = text("$0 ? $1 : $2", g.condition(0), address, other)
	case g.oneIn(4):
		address = text("("+to.declare("")+")((uintptr_t)$0 + "+pick(g, "0", "get_global_id(0) / (1UL << 60)", "get_work_dim() / 4")+")", address).has("pointer as an integer")
	}
	g.declare(o)
	return statementOf(to.declare(name)+" = $0;", address)
}

// aimPointer points a pointer at something that was declared before it, and so outlives it.
func (g *generator) aimPointer() *node {
	o := g.anyObject(func(o *object) bool { return o.pointer != "" })
	if o == nil {
		return nil
	}
	to, older := pointee{o.typ, o.space, o.writable}, slices.IndexFunc(g.objects, func(other object) bool { return other.name == o.name })
	a, b := g.addressOf(to, older), g.addressOf(to, older)
	switch {
	case a == nil:
		return nil
	case b != nil && g.oneIn(2):
		return statementOf(o.pointer+" = $0 ? $1 : $2;", g.condition(1), a, b).has("pointer assignment")
	}
	return statementOf(o.pointer+" = $0;", a).has("pointer assignment")
}
