package kernelgen

// This file makes functions. One is written when a call wants it, to suit what the caller has at hand,
// and can be called only once it is finished, so there is no recursion.

import (
	"fmt"
	"slices"
	"strings"
)

type helper struct {
	name     string
	result   *ctype
	values   []*ctype
	pointers []pointee
	input    *input
	tile     *tile // if not nil, it may hold barriers
	pure     bool
	trips    int // of the loops round its first call
}

// pureCall is a call that may stand anywhere in an expression, or nil.
func (g *generator) pureCall() *node {
	h, call := g.callOf(true)
	if h == nil {
		return nil
	}
	return valueOf(h.result, "$0", call)
}

// call is a statement. Its result goes to a temporary, since the call may change what an index reads.
func (g *generator) call() *node {
	h, call := g.callOf(false)
	if h == nil {
		return nil
	}
	o := object{name: g.name("r"), typ: h.result, space: "private", writable: true}
	n := statementOf(h.result.name+" "+o.name+" = $0;", call)
	if g.trips == 1 && g.oneIn(10) { // each set of argument shapes gets its own copy of a function, up to a limit
		more := &node{role: list}
		for range 5 {
			if again := g.callTo(h, nil); again != nil {
				more.add(g.sink(g.toNumber(g.placeOf(&o)).read()), statementOf(o.name+" = $0;", again))
			}
		}
		n = text("$0$1", n, more)
	}
	g.declare(o)
	return n
}

func (g *generator) callOf(pure bool) (*helper, *node) {
	if g.nesting > 0 {
		return nil, nil
	}
	if len(g.helpers) > 0 && !g.oneIn(3) {
		if h := pick(g, g.helpers...); (h.pure || !pure) && g.trips <= 2*h.trips {
			if call := g.callTo(h, nil); call != nil {
				return h, call
			}
		}
	}
	if !g.canNest() {
		return nil, nil
	}
	h := &helper{name: g.name("f"), result: g.anyType(), pure: pure, trips: g.trips}
	if pure {
		h.result = g.numberType()
	}
	for range 1 + g.IntN(2) {
		h.values = append(h.values, g.anyType())
	}
	var addresses []*node
	for range g.IntN(3) {
		if to, address := g.anyPointee(pure); address != nil {
			h.pointers, addresses = append(h.pointers, to), append(addresses, address)
		}
	}
	if len(g.inputs) > 0 && g.oneIn(2) {
		h.input = &g.inputs[g.IntN(len(g.inputs))]
	}
	if !pure && g.together && len(g.tiles) > 0 {
		h.tile = &g.tiles[g.IntN(len(g.tiles))]
	}
	g.defineHelper(h)
	call := g.callTo(h, addresses)
	g.helpers = append(g.helpers, h)
	return h, call
}

// callTo finds arguments for h, or returns nil.
func (g *generator) callTo(h *helper, addresses []*node) *node {
	g.nesting++
	defer func() { g.nesting-- }()
	args := addresses
	for _, to := range h.pointers[len(addresses):] {
		address := g.addressOf(to, len(g.objects))
		if address == nil {
			return nil
		}
		args = append(args, address)
	}
	for _, t := range h.values {
		args = append(args, g.result(t))
	}
	features := []string{"call"}
	if h.input != nil {
		if !slices.Contains(g.inputs, *h.input) {
			return nil
		}
		args = append(args, text(h.input.name))
	}
	if h.tile != nil {
		if !g.together || !slices.Contains(g.tiles, *h.tile) {
			return nil
		}
		args, features = append(args, text(h.tile.name)), append(features, "call with shared memory")
	}
	if len(h.pointers) > 0 {
		features = append(features, "pointer argument")
	}
	if !h.result.isNumber() || !h.values[0].isNumber() {
		features = append(features, "aggregate by value")
	}
	return text(h.name+"($0)", joined(", ", args)).has(features...)
}

// result is a value of any type.
func (g *generator) result(t *ctype) *node {
	if t.isNumber() {
		return g.value(t, 1)
	}
	return g.aggregateValue(t)
}

// defineHelper writes the function. An input or tile has the same name in it as in its caller.
func (g *generator) defineHelper(h *helper) {
	caller := g.scope
	defer func() { g.scope = caller }()
	g.scope = scope{objects: g.tables, ranged: g.ids(), together: h.tile != nil, level: caller.level + 1, trips: caller.trips}
	g.exits = []exit{{jump: "return $0", typ: h.result, together: g.together}}
	var parameters []string
	for _, to := range h.pointers {
		name := g.name("p")
		parameters = append(parameters, to.declare(name))
		g.declare(to.through(name))
	}
	first := len(g.objects)
	for _, t := range h.values {
		o := object{name: g.name("a"), typ: t, space: "private", writable: true}
		parameters = append(parameters, t.name+" "+o.name)
		g.declare(o)
	}
	if h.input != nil {
		parameters = append(parameters, pointee{h.input.typ, h.input.space, false}.declare(h.input.name))
		g.inputs = []input{*h.input}
	}
	if h.tile != nil {
		parameters = append(parameters, pointee{h.tile.typ, h.tile.space, true}.declare(h.tile.name))
		g.declareTile(*h.tile)
	}
	body := &node{role: list}
	if h.tile != nil && g.level < 4 && g.oneIn(2) {
		body.add(g.exchange())
	}
	for range 1 + g.IntN(3) {
		body.add(g.statement())
	}
	body.add(g.checksum(first), g.finalReturn(h.result))
	attribute := pick(g, "", "", "static ", "static inline ", "__attribute__((noinline)) ", "__attribute__((noinline)) ", "__attribute__((always_inline)) ")
	head := fmt.Sprintf("%s%s %s(%s) {\n$0$1}", attribute, h.result.name, h.name, strings.Join(parameters, ", "))
	g.declarations.add(statementOf(head, g.declareIDs(body), body))
}
