package kernelgen

// This file makes expressions. None has a side effect, so the order of evaluation cannot matter, and
// each has exactly the type asked for.

import (
	"fmt"
	"strings"
)

func (g *generator) value(t *ctype, depth int) *node {
	if !g.uniform && g.oneIn(10) {
		return g.uniformly(func() *node { return g.value(t, depth) })
	}
	if depth <= 0 {
		return g.leaf(t)
	}
	common, rare := commonIntegerForms, integerForms
	if t.kind == floating {
		common, rare = commonFloatForms, floatForms
	}
	switch choice := g.IntN(20); {
	case choice < 2:
		return g.leaf(t)
	case choice < 4:
		return g.adapt(g.value(g.numberType(), depth-1), t)
	case choice == 4:
		return g.reinterpreted(t, depth)
	case choice < 8 && t.lanes > 1:
		return g.vector(t, depth)
	case choice == 9 && isMask(t):
		common = maskForms
	case choice == 8 && !g.uniform && g.oneIn(3):
		if call := g.pureCall(); call != nil {
			return g.adapt(call, t)
		}
	case choice < 14:
		common = rare
	}
	n := g.apply(common, t, depth)
	if isPromoted(t) {
		n.text = "(" + t.name + ")" + n.text
	}
	return n
}

// uniformly makes something that is the same for all of a work-group.
func (g *generator) uniformly(generate func() *node) *node {
	was := g.uniform
	g.uniform = true
	defer func() { g.uniform = was }()
	return generate()
}

// condition is an int that is 0 or 1.
func (g *generator) condition(depth int) *node {
	t := g.numberType()
	switch choice := g.IntN(8); {
	case choice < 2:
		word := g.indexType()
		bound := pick(g, g.term(word), indexConstant(word, pick(g, 1<<g.IntN(7), g.IntN(40))))
		return valueOf(tInt, "($0 "+g.spell('C', word)+" $1)", g.affine(word, g.IntN(3)), bound).has("comparison of indices")
	case choice == 2 && t.lanes > 1:
		return valueOf(tInt, pick(g, "any", "all")+"($0 "+g.spell('C', t)+" $1)", g.value(t, depth-1), g.value(t, 0)).has("any and all")
	case choice == 3:
		if n := g.pointerComparison(); n != nil {
			return n
		}
	}
	forms := conditionForms
	if depth < 0 {
		forms = forms[:7] // those without conditions inside
	}
	n := g.apply(forms, t.element(), depth)
	n.typ = tInt
	return n
}

func (g *generator) leaf(t *ctype) *node {
	g.nesting++
	defer func() { g.nesting-- }()
	switch choice := g.IntN(12); {
	case choice == 0:
		return g.constant(t)
	case choice == 1:
		word := g.indexType()
		return g.adapt(valueOf(word, "$0", g.affine(word, g.IntN(2))), t)
	case choice == 2 && g.oneIn(2):
		return g.adapt(g.query(), t)
	case choice < 5 || choice < 7 && g.indexed:
		if n := g.inputValue(t); n != nil {
			return g.adapt(n, t)
		}
	}
	var best *object
	for range 4 {
		if o := g.anyObject(func(*object) bool { return true }); o != nil && (best == nil || o.typ.holds(t)) {
			best = o
		}
	}
	if best == nil {
		return g.constant(t)
	}
	return g.adapt(g.toNumber(g.placeOf(best)).read(), t)
}

// query asks about the launch.
func (g *generator) query() *node {
	names := []string{"get_group_id", "get_local_size", "get_global_size", "get_num_groups", "get_global_offset"}
	if g.modern {
		names = append(names, "get_enqueued_local_size")
	}
	if !g.uniform {
		names = append(names, "get_global_id", "get_global_id", "get_global_id", "get_local_id")
	}
	dim := fmt.Sprint(g.IntN(pick(g, g.kernel.Dims, 3)))
	if g.oneIn(10) {
		dim = "get_work_dim() - 1"
	}
	return valueOf(tUlong, fmt.Sprintf("(ulong)%s(%s)", pick(g, names...), dim)).has("work-item function")
}

// adapt turns any number into a t.
func (g *generator) adapt(n *node, t *ctype) *node {
	switch n.typ.lanes {
	case t.lanes:
		return g.convert(n, t)
	case 1:
		return valueOf(t, "("+t.name+")($0)", g.convert(n, t.element())).has("splat")
	}
	lanes := make([]int, t.lanes)
	for i := range lanes {
		lanes[i] = g.IntN(n.typ.lanes)
	}
	return g.convert(valueOf(n.typ.vector(t.lanes), "($0)"+g.swizzle(n.typ, lanes), n).has("swizzle"), t)
}

func (g *generator) swizzle(of *ctype, lanes []int) string {
	prefix, digits := ".s", "0123456789abcdef"
	if of.lanes <= 4 && len(lanes) <= 4 && !g.oneIn(4) {
		prefix, digits = ".", "xyzw"
	}
	for _, lane := range lanes {
		prefix += digits[lane : lane+1]
	}
	return prefix
}

// convert changes the type of each lane.
func (g *generator) convert(n *node, t *ctype) *node {
	from, call := n.typ, "convert_"+t.name
	plain := call + "($0)"
	if t.lanes == 1 && !g.oneIn(8) {
		plain = "(" + t.name + ")$0"
	}
	rounding := pick(g, "_rte", "_rtz", "_rtp", "_rtn")
	switch {
	case from == t:
		return n
	case from.isInteger() && t.isInteger() && g.oneIn(10):
		return valueOf(t, call+"_sat($0)", n).has("saturating conversion")
	case from.isInteger() && t.isInteger():
		return valueOf(t, plain, n).has("integer conversion")
	case t.isInteger() && g.oneIn(2):
		return valueOf(t, call+"_sat"+pick(g, "", rounding)+"($0)", n).has("saturating conversion", "float to integer")
	case t.isInteger():
		low, high := 0, 1<<(min(t.bits, from.bits-5, 62)-1)-1
		if t.kind == signed {
			low = -high
		}
		inRange := fmt.Sprintf("fmax(fmin($0, %s), %s)", literal(from, high&^(high>>10)), literal(from, low/2))
		return valueOf(t, strings.Replace(plain, "$0", inRange, 1), n).has("float to integer")
	case g.oneIn(8):
		return valueOf(t, call+rounding+"($0)", n).has("rounding mode")
	}
	return valueOf(t, plain, n).has("conversion to float")
}

// withoutNaN makes a float fit to have its bits looked at: those of a NaN are not specified.
func withoutNaN(n *node) *node {
	if n.typ.kind != floating {
		return n
	}
	return text("fmin($0, ("+n.typ.name+")(INFINITY))", n)
}

// reinterpreted takes the bits of another type. Clearing one bit of an exponent keeps a float finite.
func (g *generator) reinterpreted(t *ctype, depth int) *node {
	if t.kind == floating {
		bits := t.as(unsigned)
		mask := integerLiteral(bits.element(), ^uint64(1<<(t.bits-pick(g, 2, 4))))
		return valueOf(t, fmt.Sprintf("as_%s((%s)($0 & %s))", t.name, bits.name, mask), g.value(bits, depth-1)).has("as_type")
	}
	from := g.numberType().element()
	if lanes := t.size / from.size; t.lanes != 3 && lanes > 0 && lanes <= 16 {
		from = from.vector(lanes)
	} else {
		from = t.as(pick(g, signed, unsigned))
	}
	return valueOf(t, "as_"+t.name+"($0)", withoutNaN(g.value(from, depth-1))).has("as_type")
}

// vector makes a vector by moving lanes.
func (g *generator) vector(t *ctype, depth int) *node {
	switch choice := g.IntN(6); {
	case choice == 0 && t.lanes != 3 && t.lanes < 16:
		return valueOf(t, "($0)."+pick(g, "lo", "hi", "even", "odd"), g.value(t.vector(2*t.lanes), depth-1)).has("swizzle")
	case choice == 1 && t.lanes != 3:
		from, mask := t.vector(pick(g, 2, 4, t.lanes)), g.hole('k', t.as(unsigned), 0)
		if g.oneIn(2) {
			return valueOf(t, "shuffle($0, $1)", g.value(from, depth-1), mask).has("shuffle")
		}
		return valueOf(t, "shuffle2($0, $1, $2)", g.value(from, depth-1), g.value(from, 0), mask).has("shuffle")
	case choice == 2:
		template := "($0 * $1)"
		if t.isInteger() {
			template = "($0 ^ $1)"
		}
		return valueOf(t, template, g.value(t, depth-1), g.value(t.element(), 0)).has("vector with scalar")
	}
	var parts []*node
	for left := t.lanes; left > 0; {
		if lanes := pick(g, laneCounts...); lanes <= left && lanes < t.lanes && lanes*4 >= left {
			parts, left = append(parts, g.value(t.vector(lanes), depth-2)), left-lanes
		}
	}
	return valueOf(t, "("+t.name+")($0)", joined(", ", parts)).has("vector literal")
}

// initialiser gives every member of a t a value, if only the zero that a short list implies.
func (g *generator) initialiser(t *ctype, dense bool, leaf func(t *ctype, dense bool) *node) *node {
	dense = dense || t.dense && !t.isNumber()
	var parts []*node
	switch t.kind {
	case array:
		for range 1 + g.IntN(min(t.length, pick(g, 3, 3, 8))) {
			parts = append(parts, g.initialiser(t.members[0], dense, leaf))
		}
	case structure:
		for i, m := range t.members[:pick(g, len(t.members), 1+g.IntN(len(t.members)))] {
			parts = append(parts, text(pick(g, "", "", fmt.Sprintf(".m%d = ", i))+"$0", g.initialiser(m, dense, leaf)))
		}
	case union:
		i := g.IntN(len(t.members))
		parts = append(parts, text(fmt.Sprintf(".m%d = $0", i), g.initialiser(t.members[i], dense, leaf)))
	default:
		return leaf(t, dense)
	}
	return text("{$0}", joined(", ", parts))
}

// startingValue is an initialiser that is computed.
func (g *generator) startingValue(t *ctype) *node {
	return g.initialiser(t, false, func(leaf *ctype, dense bool) *node {
		if dense {
			return withoutNaN(g.leaf(leaf))
		}
		return g.leaf(leaf)
	})
}

// constantValue is an initialiser of literals.
func (g *generator) constantValue(t *ctype) *node {
	return g.initialiser(t, false, func(leaf *ctype, _ bool) *node { return g.constant(leaf) })
}
