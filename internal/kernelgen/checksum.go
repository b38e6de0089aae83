package kernelgen

// This file makes what a kernel computes count. Each function has a uint, sum, into which go its
// variables as they leave their scope, and which ends up in its result.

import (
	"fmt"
	"slices"
)

// sink adds a number to the sum.
func (g *generator) sink(x *node) *node {
	return statementOf("sum = sum * 31 + $0;", g.digest(x))
}

// checksum adds the objects from the first'th on, or some parts of each, to the sum.
func (g *generator) checksum(first int) *node {
	all := &node{role: list}
	for i := first; i < len(g.objects); i++ {
		o := &g.objects[i]
		if o.pointer == "" && (!o.writable || o.space == "global") {
			continue
		}
		for range min(3, 1+len(o.typ.members)) {
			all.add(g.sink(g.toNumber(g.placeOf(o)).read()))
		}
	}
	return all
}

// finalReturn ends a function with a result that depends on its sum.
func (g *generator) finalReturn(t *ctype) *node {
	switch {
	case !t.isNumber():
		return text("if (sum % 3 == 0) return $0;\nreturn $1;\n", g.result(t), g.result(t))
	case t.isInteger():
		return text("return $0 ^ $1;\n", g.result(t), g.adapt(valueOf(tUint, "(sum % 65521)"), t))
	}
	return text("return $0 + $1;\n", g.result(t), g.adapt(valueOf(tUint, "(sum % 251)"), t))
}

// digest is a uint that depends on every bit of a number.
func (g *generator) digest(n *node) *node {
	t := n.typ.as(unsigned)
	name := "digest_" + t.name
	if n.typ != t {
		n = text("as_"+t.name+"($0)", withoutNaN(n))
	}
	if t.lanes == 1 && t.bits <= 32 {
		return n
	}
	g.defineDigest(name, t)
	return text(name+"($0)", n)
}

func (g *generator) defineDigest(name string, t *ctype) {
	if slices.Contains(g.digests, t) {
		return
	}
	g.digests = append(g.digests, t)
	var body *node
	switch t.lanes {
	case 1:
		body = text("(uint)x + 5 * (uint)(x >> 32)")
	case 3:
		body = g.digest(valueOf(t.element(), "(("+t.element().name+")(x.x + 3 * x.y + 7 * x.z))"))
	default:
		half := t.vector(t.lanes / 2)
		body = g.digest(valueOf(half, fmt.Sprintf("((%s)(x.lo + x.hi + x.hi + x.hi))", half.name)))
	}
	g.declarations.add(statementOf(fmt.Sprintf("uint %s(%s x) { return $0; }", name, t.name), body))
}
