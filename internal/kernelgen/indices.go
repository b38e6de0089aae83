package kernelgen

// This file makes indices. It tracks their ranges, so that most need no mask to stay in bounds, and
// reach the compiler as programs write them: linear in ids and counters, with the odd clamp or cast.

import (
	"fmt"
	"math/bits"
)

// ranged is an integer whose bounds are known.
type ranged struct {
	text      string
	typ       *ctype
	low, high int
	uniform   bool
}

// maxIndex is far from overflow in any type of index.
const maxIndex = 1 << 20

func indexOf(t *ctype, low, high int, template string, kids ...*node) *node {
	return &node{role: index, typ: t, low: low, high: high, text: template, kids: kids}
}

func indexConstant(t *ctype, n int) *node { return indexOf(t, n, n, literal(t, n)) }

func (g *generator) indexType() *ctype {
	return pick(g, g.idType, g.idType, g.idType, tInt, tInt, tUint, tUlong, tLong)
}

// term is an id, a counter or an argument. It favours those of inner scopes.
func (g *generator) term(t *ctype) *node {
	for range 8 {
		r := g.ranged[len(g.ranged)-1-g.IntN(min(len(g.ranged), pick(g, 2, 4, 100)))]
		if g.uniform && !r.uniform || r.low < 0 && t.kind == unsigned {
			continue
		}
		return r.as(t)
	}
	return indexConstant(t, g.IntN(8))
}

func (r ranged) as(t *ctype) *node {
	if r.typ != t {
		r.text = "(" + t.name + ")" + r.text
	}
	return indexOf(t, r.low, r.high, r.text)
}

// walk follows a row or a column of a matrix as the innermost loop goes round.
func (g *generator) walk(t *ctype) *node {
	if g.counter.low < 0 || g.counter.high > maxIndex>>10 {
		return g.term(t)
	}
	if !g.counter.uniform && g.counter.high > 40 {
		return g.counter.as(t) // it starts from an id
	}
	major, minor, feature := g.anyID().as(t), g.counter.as(t), "row walk"
	if g.oneIn(2) {
		major, minor, feature = minor, major, "column walk"
	}
	pitch := indexConstant(t, minor.high+1)
	if g.inKernel && g.oneIn(2) {
		pitch = g.ranged[g.IntN(2)].as(t) // an argument
	}
	if major.high*pitch.high > maxIndex {
		return minor
	}
	return indexOf(t, major.low*pitch.low+minor.low, major.high*pitch.high+minor.high, "($0 * $1 + $2)", major, pitch, minor).has(feature)
}

// affine returns an index of any range. It is not negative if t is unsigned.
func (g *generator) affine(t *ctype, depth int) *node {
	if depth <= 0 {
		return g.term(t)
	}
	a := g.affine(t, depth-1)
	n := g.linear(a, depth)
	if g.oneIn(3) {
		n = g.bent(a)
	}
	if n == nil || n.low < -maxIndex || n.high > maxIndex || n.low < 0 && t.kind == unsigned {
		return a
	}
	return n
}

func (g *generator) linear(a *node, depth int) *node {
	t, k := a.typ, 1+g.IntN(8)
	switch g.IntN(9) {
	case 0:
		return shifted(a, pick(g, k, -k))
	case 1, 2:
		k = pick(g, 2, 2, 3, 4, 4, 8, k)
		return indexOf(t, a.low*k, a.high*k, fmt.Sprintf("($0 * %d)", k), a).has("constant stride")
	case 3:
		top := max(a.high, 0) + g.IntN(3)
		return indexOf(t, top-a.high, top-a.low, fmt.Sprintf("(%d - $0)", top), a).has("negative stride")
	case 4:
		b := g.term(t)
		return indexOf(t, a.low-b.high, a.high-b.low, "($0 - $1)", a, b)
	case 5, 6:
		pitch, b := g.uniformly(func() *node { return g.term(t) }), g.term(t)
		if pitch.low < 0 {
			return nil
		}
		low, high := min(a.low*pitch.low, a.low*pitch.high), max(a.high*pitch.low, a.high*pitch.high)
		return indexOf(t, low+b.low, high+b.high, "($0 * $1 + $2)", a, pitch, b).has("run-time stride")
	}
	b := g.affine(t, depth-2)
	return indexOf(t, a.low+b.low, a.high+b.high, "($0 + $1)", a, b)
}

// bent applies what makes an index linear only in stretches.
func (g *generator) bent(a *node) *node {
	t, k := a.typ, pick(g, 2, 3, 4, 5, 8, 16, 20, 32, 64)
	switch choice := g.IntN(11); {
	case choice == 0:
		b := g.term(t)
		return indexOf(t, min(a.low, b.low), min(a.high, b.high), "min($0, $1)", a, b).has("clamped index")
	case choice == 1:
		b := g.term(t)
		return indexOf(t, max(a.low, b.low), max(a.high, b.high), "max($0, $1)", a, b).has("clamped index")
	case choice == 2:
		b := g.term(t)
		return indexOf(t, min(a.low, b.low), max(a.high, b.high), fmt.Sprintf("($0 %s %d ? $0 : $1)", g.spell('C', t), k), a, b)
	case choice == 3:
		return indexOf(t, a.low/k, a.high/k, fmt.Sprintf("($0 / %d)", k), a)
	case choice == 4:
		return indexOf(t, a.low>>(k%6), a.high>>(k%6), fmt.Sprintf("($0 >> %d)", k%6), a)
	case choice == 5:
		return indexOf(t, 0, 255, fmt.Sprintf("(%s)(uchar)($0 + %d)", t.name, 256-k), a).has("wrapping index")
	case a.low < 0:
		return nil
	case choice == 6:
		return indexOf(t, 0, k-1, fmt.Sprintf("($0 %% %d)", k), a)
	case choice == 7:
		k = pick(g, k, k-1)
		return indexOf(t, 0, a.high|(1<<bits.Len(uint(k))-1), fmt.Sprintf("($0 %s %d)", pick(g, "^", "^", "|", "&", "& ~"), k), a)
	case choice == 8:
		edge := pick(g, 1<<31, 1<<32) - k
		template := pick(g, "(%s)((uint)$0 + %du - %[2]du)", "(%s)(uint)((ulong)((uint)$0 + %du) - %[2]dUL)", "(%s)(int)((long)(int)((uint)$0 + %du) - %[2]dL)")
		if edge < 1<<31 && g.oneIn(3) {
			template = "(%s)((ulong)((uint)$0 + %du) - %[2]dUL)"
		}
		return indexOf(t, a.low, a.high, fmt.Sprintf(template, t.name, edge), a).has("wrapping index")
	}
	through := pick(g, "int", "uint", "long", "size_t")
	return indexOf(t, a.low+k, a.high+k, fmt.Sprintf("(%s)((%s)$0 + %d)", t.name, through, k), a).has("index of mixed types")
}

func shifted(a *node, by int) *node {
	switch {
	case by == 0:
		return a
	case by < 0:
		return indexOf(a.typ, a.low+by, a.high+by, fmt.Sprintf("($0 - %d)", -by), a)
	}
	return indexOf(a.typ, a.low+by, a.high+by, fmt.Sprintf("($0 + %d)", by), a)
}

// index returns an index below length.
func (g *generator) index(length int) *node {
	t := g.indexType()
	switch choice := g.IntN(12); {
	case length == 1 || choice == 0 || choice < 5 && length <= 16:
		return indexConstant(t, g.IntN(length))
	case choice >= 10 && g.nesting < 3:
		return g.reduced(g.value(pick(g, tUint, tInt), 0), length).has("indirect index")
	}
	a := g.affine(t, pick(g, 0, 1, 1, 2, 2, 3))
	if g.counter.text != "" && !g.uniform && g.oneIn(2) {
		a = g.walk(t)
	}
	if g.recent != nil && !g.uniform && g.oneIn(4) {
		a, t = shifted(g.recent, g.IntN(4)), g.recent.typ
	} else if a.high >= 4 {
		g.recent = a
	}
	switch {
	case a.high-a.low < length && (a.low < 0 || a.high >= length || g.oneIn(8)):
		return shifted(a, pick(g, -a.low, length-1-a.high))
	case a.low >= 0 && a.high < length:
		return a
	case g.oneIn(2):
		template := pick(g, "clamp($0, %s, %s)", "min(max($0, %s), %s)", "($0 < %s ? %[1]s : $0 > %[2]s ? %[2]s : $0)")
		return indexOf(t, 0, length-1, fmt.Sprintf(template, literal(t, 0), literal(t, length-1)), a).has("clamped index")
	}
	return g.reduced(a, length)
}

// reduced brings any integer of 32 or 64 bits below length.
func (g *generator) reduced(n *node, length int) *node {
	if mask := 1<<(bits.Len(uint(length))-1) - 1; mask == length-1 || g.oneIn(2) {
		return indexOf(n.typ, 0, mask, fmt.Sprintf("($0 & %d)", mask), n)
	}
	return indexOf(tUint, 0, length-1, fmt.Sprintf("((uint)$0 %% %d)", length), n)
}

// straying returns an index that may leave a buffer at either end, and the test that it does not.
func (g *generator) straying(length int) (at *node, guard string) {
	at = g.affine(g.indexType(), 1+g.IntN(2))
	if by := pick(g, -at.low-g.IntN(4), length-1-at.high+g.IntN(4), length-(at.low+at.high)/2); at.typ.kind == signed || at.low+by >= 0 {
		at = shifted(at, by)
	}
	if at.low >= 0 {
		return at, fmt.Sprintf("$0 < %d", length)
	}
	return at, fmt.Sprintf(pick(g, "$0 >= 0 && $0 < %d", "($0 >= 0) & ($0 < %d)", "(uint)$0 < %d"), length)
}
