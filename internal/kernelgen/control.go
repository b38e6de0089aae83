package kernelgen

// This file makes control flow. Every loop has a bound of its own, and a jump that only some
// work-items take never passes a barrier.

import (
	"fmt"
	"slices"
	"strings"
)

// exit is a way out of a construct.
type exit struct {
	jump string // "break", "continue", "return", "goto" and a label, or "return" and a hole for a value
	typ  *ctype // of that value
	// together says that the construct may hold barriers, so all must leave it or none.
	together bool
}

const maxTrips = 16

// allow adds ways out of the block being made. An inner break or continue hides an outer one.
func (g *generator) allow(jumps ...string) {
	g.exits = slices.DeleteFunc(slices.Clone(g.exits), func(e exit) bool { return slices.Contains(jumps, e.jump) })
	for _, jump := range jumps {
		g.exits = append(g.exits, exit{jump: jump, together: g.together && g.barriers})
	}
}

func (g *generator) leave() *node {
	if len(g.exits) == 0 {
		return nil
	}
	e := g.exits[len(g.exits)-1-g.IntN(min(len(g.exits), pick(g, 2, 100)))]
	if e.together && !g.together {
		return nil
	}
	keyword, _, _ := strings.Cut(e.jump, " ")
	jump := text(e.jump + ";").has(keyword)
	if e.typ != nil {
		jump.add(g.result(e.typ))
	}
	g.uniform = e.together || g.oneIn(5)
	condition := valueOf(tInt, "($0 && $1)", g.condition(1), g.condition(0))
	if keyword != "return" && g.oneIn(2) {
		condition = g.condition(1)
	}
	if !g.uniform {
		jump.has("divergent exit")
	}
	g.uniform = false
	if g.oneIn(2) || !g.canNest() {
		return statementOf("if ($0) $1", condition, jump)
	}
	return statementOf("if ($0) {\n$1\n$2\n}", condition, g.block(g.apart), jump)
}

// apart prepares a block that not all work-items may reach.
func (g *generator) apart() { g.together = false }

// control makes what decides a branch or loop, and returns how to prepare the blocks under it.
func (g *generator) control(generate func() *node) (n *node, prepare func(), feature string) {
	if g.oneIn(3) || g.together && g.barriers && g.oneIn(2) {
		n = g.uniformly(generate)
		if g.disguised && g.oneIn(2) {
			n = &node{role: n.role, typ: n.typ, low: n.low, high: n.high, text: "($0 + (" + n.typ.name + ")(lid / size))", kids: []*node{n}}
			n.has("disguised uniformity")
		}
		return n, func() {}, "uniform "
	}
	return generate(), g.apart, "divergent "
}

func (g *generator) ifStatement() *node {
	if !g.canNest() {
		return nil
	}
	condition, prepare, feature := g.control(func() *node { return g.condition(1 + g.IntN(2)) })
	if g.oneIn(2) {
		return wrapperOf("if ($0) $1", condition, g.block(prepare)).has(feature + "if")
	}
	return wrapperOf("if ($0) $1 else $2", condition, g.block(prepare), g.block(prepare)).has(feature + "if")
}

func (g *generator) switchStatement() *node {
	if !g.canNest() {
		return nil
	}
	t := pick(g, tInt, tUint, tLong)
	selector, prepare, feature := g.control(func() *node { return g.value(t, 1) })
	scale := pick(g, 1, 1, 1, 1000, -3)
	n := wrapperOf("", selector).has(feature + "switch")
	n.text = fmt.Sprintf("switch (($0 & %d) * %s) {\n", pick(g, 3, 3, 7), literal(t, scale))
	for _, label := range g.Perm(6)[:2+g.IntN(2)] {
		if label == 5 {
			n.text += "default: "
		} else {
			n.text += "case " + literal(t, label*scale) + ": "
		}
		n.text += fmt.Sprintf("$%d%s\n", len(n.kids), pick(g, " break;", " break;", ""))
		n.add(g.block(func() { prepare(); g.allow("break") }))
	}
	n.text += "}\n"
	return n
}

// boundsGuard tests an index and then uses it with no other check.
func (g *generator) boundsGuard() *node {
	if !g.canNest() || len(g.inputs) == 0 {
		return nil
	}
	in, name := pick(g, g.inputs...), g.name("i")
	at, guard := g.straying(in.length)
	body := g.block(func() {
		g.apart()
		o := *g.element(in)
		o.name, o.at, o.uniform = in.name+"["+name+"]", nil, false
		g.declare(o)
		g.declare(o)
		g.declareRanged(ranged{name, at.typ, 0, in.length - 1, false})
	})
	return wrapperOf(fmt.Sprintf("{\nconst %s %s = $0;\nif (%s) $1\n}", at.typ.name, name, strings.ReplaceAll(guard, "$0", name)), at, body).has("bounds guard")
}

// tripCount is from 0 to most. An argument is a bound that the compiler cannot see.
func (g *generator) tripCount(t *ctype, most int) *node {
	if g.inKernel && g.count <= most && !g.oneIn(3) {
		return indexOf(t, g.count, g.count, "("+t.name+")count").has("run-time trip count")
	}
	if g.oneIn(2) {
		return indexConstant(t, 1+g.IntN(most))
	}
	n := g.reduced(g.value(t, 0), most+1)
	return indexOf(t, 0, n.high, "("+t.name+")$0", n).has("run-time trip count")
}

// loopHead returns the head of a for loop, its counter, and how to prepare its body.
func (g *generator) loopHead(most int) (head *node, prepare func()) {
	t, name := g.indexType(), g.name("i")
	var start *node
	count, under, feature := g.control(func() *node {
		if start = indexConstant(t, pick(g, 0, 0, 0, 1)); g.oneIn(4) {
			start = g.affine(t, g.IntN(2))
		} else if k := pick(g, 3, 4, 8, 9, 16); !g.uniform && g.oneIn(2) { // each has a run of its own
			id := g.anyID().as(t)
			start = indexOf(t, id.low*k, id.high*k, fmt.Sprintf("($0 * %d)", k), id)
		}
		if g.oneIn(3) {
			return g.uniformly(func() *node { return g.tripCount(t, most) })
		}
		return g.tripCount(t, most)
	})
	end := "$0 + $1"
	if start.text == literal(t, 0) {
		end = "$1"
	}
	templates := []string{"T i = $0; i < END; i++", "T i = $0; i < END; i++", "T i = $0; i < END; i += 2", "T i = $0, i_end = END; i != i_end; ++i", "T i = END; i-- > $0;"}
	if t.kind == signed {
		templates = append(templates, "T i = END - 1; i >= $0; i--", "T i = $0; i <= END - 1; i++")
	}
	template := strings.NewReplacer("T ", t.name+" ", "i", name, "END", end).Replace(pick(g, templates...))
	pragma := pick(g, "", "", "", "", "", "#pragma unroll\n", "#pragma unroll 2\n", "#pragma unroll 1\n")
	return text(pragma+"for ("+template+")", start, count).has(feature + "loop"), func() {
		under()
		g.trips *= max(count.high, 1)
		g.counter = ranged{name, t, start.low, start.high + max(count.high-1, 0), feature == "uniform "}
		g.declareRanged(g.counter)
	}
}

func (g *generator) canLoop() bool { return g.canNest() && 2*g.trips <= maxTrips }

// loopBody decides whether work-items may leave a loop on their own, or meet at barriers in it.
func (g *generator) loopBody(prepare func()) *node {
	return g.block(func() {
		if prepare(); g.oneIn(3) {
			g.apart()
		}
		g.allow("continue", "break")
	})
}

func (g *generator) countedLoop() *node {
	if !g.canLoop() {
		return nil
	}
	head, prepare := g.loopHead(min(maxTrips/g.trips, pick(g, 3, 4, 4, 9)))
	return wrapperOf("$0 $1", head, g.loopBody(prepare))
}

// accumulation is the inner loop of a matrix product or a filter.
func (g *generator) accumulation() *node {
	if !g.canLoop() || len(g.inputs) == 0 {
		return nil
	}
	o := g.anyObject(func(o *object) bool { return o.writable && !o.uniform })
	if o == nil {
		return nil
	}
	sum := g.toNumber(g.placeOf(o))
	head, prepare := g.loopHead(pick(g, 1, 4) * maxTrips / g.trips) // the body is small
	outer := g.scope
	defer func() { g.scope = outer }()
	prepare()
	step := g.updateOf(sum, func(t *ctype) *node {
		a, b := g.adapt(g.inputValue(t), t), g.adapt(g.inputValue(t), t)
		if t.kind == signed || isPromoted(t) && t.isInteger() {
			return a
		}
		return valueOf(t, "($0 * $1)", a, b)
	})
	if step == nil {
		return nil
	}
	loop := statementOf("$0 {\n$1}", head, step).has("accumulation")
	if g.scope = outer; g.oneIn(3) {
		t := g.indexType()
		return statementOf("if ($0 "+g.spell('C', t)+" $1) {\n$2}", g.anyID().as(t), g.index(g.items()), loop)
	}
	return loop
}

// gridStrideLoop shares a range among the work-items of the launch, or of each group.
func (g *generator) gridStrideLoop() *node {
	if !g.canLoop() {
		return nil
	}
	name, trips := g.name("w"), 2+g.IntN(min(pick(g, 3, 12), maxTrips/g.trips-1))
	id, step, width := "gid", "items", g.items()
	var column *input
	if g.evenGroups() && g.oneIn(3) {
		id, step, width = "lid", "size", g.groupSize()
	} else if g.inKernel && len(g.columns) > 0 {
		column = &g.columns[g.IntN(len(g.columns))]
		trips = min(trips, column.length)
	}
	length := trips*width - pick(g, 0, g.IntN(width))
	end := fmt.Sprint(length)
	if g.inKernel && g.oneIn(2) {
		end = fmt.Sprintf("count + %d", length-g.count)
	}
	body := g.loopBody(func() {
		g.apart()
		g.trips *= trips
		g.declareRanged(ranged{name, g.idType, 0, length - 1, false})
		g.recent = g.ranged[len(g.ranged)-1].as(g.idType)
		if column != nil {
			g.declare(object{name: column.name + "[" + name + "]", typ: column.typ, space: "global", writable: true})
		}
	})
	return wrapperOf(fmt.Sprintf("for (%s %s = %s; %[2]s < %[4]s; %[2]s += %[5]s) $0", g.idType.name, name, id, end, step), body).has("grid-stride loop")
}

// walkingLoop steps a pointer through an input.
func (g *generator) walkingLoop() *node {
	if !g.canLoop() || len(g.inputs) == 0 {
		return nil
	}
	in, trips, name := pick(g, g.inputs...), 2+g.IntN(min(3, maxTrips/g.trips-1)), g.name("w")
	step, to := 1+g.IntN(min(pick(g, 1, 3, 20), in.length/trips)), pointee{in.typ, in.space, false}
	start := g.index(in.length - trips*step + 1)
	body := g.loopBody(func() {
		g.apart()
		g.trips *= trips
		g.declare(to.through(name))
		g.declare(to.through(name))
	})
	template := fmt.Sprintf("for (%s = %s + $0, *%s_end = %[3]s + %d; %[3]s %[5]s %[3]s_end; %[3]s += %[6]d) $1", to.declare(name), in.name, name, trips*step, pick(g, "<", "!="), step)
	return wrapperOf(template, start, body).has("pointer loop")
}

// fuelled makes a block that runs until some fuel is spent, and that a jump may enter.
func (g *generator) fuelled(jumps ...string) *node {
	return g.block(func() {
		g.apart()
		g.trips *= 2
		g.allow(jumps...)
	})
}

func (g *generator) fuelledLoop() *node {
	if !g.canLoop() {
		return nil
	}
	template := pick(g, "while ($0 && FUEL-- > 0) $1", "do $1 while (FUEL-- > 1 && $0);", "for (;;) {\nif (--FUEL < 0) break;\n$1\nif (!$0) break;\n}")
	template = strings.ReplaceAll("{\nint FUEL = 3;\n"+template+"\n}", "FUEL", g.name("fuel"))
	return wrapperOf(template, g.condition(1), g.fuelled("continue", "break")).has("while loop", "divergent loop")
}

func (g *generator) gotoStatement() *node {
	if !g.canLoop() {
		return nil
	}
	names := strings.NewReplacer("FUEL", g.name("fuel"), "FIRST", g.name("first"), "SECOND", g.name("second"))
	var template string
	var jumps []string
	switch g.IntN(6) {
	case 0, 1:
		jump := names.Replace("goto FIRST")
		body := g.block(func() {
			if g.oneIn(2) {
				g.apart()
			}
			g.allow(jump)
		})
		body.kids[0].add(statementOf("if ($0) "+jump+";", g.uniformly(func() *node { return g.condition(0) })).has("goto"))
		return statementOf(names.Replace("$0\n$1\nFIRST:;"), body, g.block(g.apart))
	case 2:
		template, jumps = "if ($0) goto SECOND;\nwhile (FUEL-- > 0) {\n$2\nSECOND: $3\nif ($1) break;\n}", []string{"continue", "break"}
	case 3:
		template, jumps = "switch (!$0 + !$1) {\ncase 0: do {\n$2\ncase 1: $3\n} while (--FUEL > 0);\n}", []string{"continue", "break"}
	default:
		template = "if ($0) goto SECOND;\nFIRST: $2\nSECOND: $3\nif ($1 && FUEL-- > 0) goto FIRST;"
	}
	return wrapperOf(names.Replace("{\nint FUEL = 2;\n"+template+"\n}"), g.condition(1), g.condition(0), g.fuelled(jumps...), g.fuelled(jumps...)).has("irreducible loop")
}
