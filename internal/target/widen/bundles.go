package widen

// Arithmetic on a float4 treats its fields alike, so it does not matter which lane holds which. Where
// records are loaded, computed on and stored in that way, they can stay in the order of memory, and
// need no shuffles. Such fields form a bundle, which is emitted as chunks beside the usual vectors;
// whichever form nothing uses is dead code.

import (
	"math/bits"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

type bundleKind uint8

const (
	zipped   bundleKind = iota // from the usual vectors
	repeated                   // one value in every field
	periodic                   // a uniform value in each field
	loaded
	computed
)

type bundle struct {
	kind     bundleKind
	fields   []ir.Value
	operands []*bundle
	group    *accessGroup // if loaded
}

// bundling is the plan for a function.
type bundling struct {
	stored   map[*accessGroup]*bundle
	starting map[ir.Value][]*bundle // by first field
	// ready lists the bundles to emit after each value: the last computed field, or the first load.
	ready map[ir.Value][]*bundle
}

const maxBundleDepth = 256

// isWhole reports whether a group is every field of records that follow each other.
func (g *accessGroup) isWhole() bool {
	return g.method == interleaved && g.isComplete() && len(g.fields()) == len(g.members)
}

// planBundles returns nil if the usual form costs less.
func (a *analysis) planBundles() *bundling {
	f := a.f
	plan := &bundling{map[*accessGroup]*bundle{}, map[ir.Value][]*bundle{}, map[ir.Value][]*bundle{}}
	b := bundler{analysis: a, bundling: plan, places: make([]int, f.NumValues())}
	for _, block := range f.Blocks {
		for i, v := range block.Values {
			b.places[v] = i
		}
	}
	for block := range ir.BlockID(len(f.Blocks)) {
		for _, v := range f.Blocks[block].Values {
			g := a.groupsOf(block)[v]
			if g == nil || g.op != ir.OpStore || v != g.members[0].access || g.shape.kind != strided || !g.isWhole() {
				continue
			}
			var fields []ir.Value
			for _, m := range g.fields() {
				fields = append(fields, f.Arg(m.access, 1))
			}
			if slices.ContainsFunc(fields, func(v ir.Value) bool { return f.Type(v) != f.Type(fields[0]) || f.Type(v).IsPtr() }) {
				continue
			}
			if found := b.bundle(fields, 0); found.kind != zipped {
				plan.stored[g] = found
			}
		}
	}
	if len(plan.stored) == 0 || b.saving() <= 0 {
		return nil
	}
	return plan
}

type bundler struct {
	*analysis
	*bundling
	all    []*bundle
	places []int // of each value in its block
}

// bundle takes fields of one type.
func (b *bundler) bundle(fields []ir.Value, depth int) *bundle {
	f, first := b.f, fields[0]
	if i := slices.IndexFunc(b.starting[first], func(x *bundle) bool { return slices.Equal(x.fields, fields) }); i >= 0 {
		return b.starting[first][i]
	}
	x := &bundle{fields: fields}
	b.starting[first], b.all = append(b.starting[first], x), append(b.all, x)
	every := func(holds func(v ir.Value) bool) bool {
		return !slices.ContainsFunc(fields, func(v ir.Value) bool { return !holds(v) })
	}
	in := *f.Instr(first)
	switch {
	case every(func(v ir.Value) bool { return v == first }):
		x.kind = repeated
	case every(func(v ir.Value) bool { return b.shape(v).isUniform() }):
		if bits.OnesCount(uint(len(fields))) == 1 && len(fields) <= 16 && in.Type.Bits() >= 32 {
			x.kind = periodic
		}
	case depth == maxBundleDepth || len(b.starting[first]) > 2 || !every(func(v ir.Value) bool {
		other := f.Instr(v)
		return other.Op == in.Op && other.Block == in.Block && b.shape(v).kind == varying && (in.Op == ir.OpLoad || other.Aux == in.Aux)
	}):
	case in.Op == ir.OpLoad:
		g := b.groupsOf(in.Block)[first]
		if g != nil && g.isWhole() && slices.EqualFunc(g.fields(), fields, func(m member, v ir.Value) bool { return m.access == v }) {
			x.kind, x.group = loaded, g
			b.ready[g.members[0].access] = append(b.ready[g.members[0].access], x)
		}
	case in.Op == ir.OpPhi, in.Op.LaneWise():
		b.compute(x, depth)
	}
	return x
}

func (b *bundler) compute(x *bundle, depth int) {
	f, first := b.f, x.fields[0]
	columns := make([][]ir.Value, len(f.Args(first)))
	for i := range columns {
		for _, v := range x.fields {
			if columns[i] = append(columns[i], f.Arg(v, i)); f.Type(f.Arg(v, i)) != f.Type(columns[i][0]) || f.Type(columns[i][0]).IsPtr() {
				return
			}
		}
	}
	x.kind = computed
	for _, column := range columns {
		x.operands = append(x.operands, b.bundle(column, depth+1))
	}
	last := slices.MaxFunc(x.fields, func(p, q ir.Value) int { return b.places[p] - b.places[q] })
	b.ready[last] = append(b.ready[last], x)
}

// saving counts the instructions that the bundles spare, less those that they add.
func (b *bundler) saving() (total float64) {
	f := b.f
	needed := feeding(f, func(user ir.Value, i int) bool {
		return f.Op(user).Has(ir.Writes|ir.Terminator) && (i != 1 || b.stored[b.groupsOf(f.Instr(user).Block)[user]] == nil)
	})
	shuffles := func(x *bundle) float64 { return float64(len(x.fields) * bits.Len(uint(len(x.fields)-1))) }
	weight := func(v ir.Value) float64 { return loopWeight(int(b.depth[max(0, f.Instr(v).Block)])) }
	for _, x := range b.all {
		if x.kind < loaded {
			markFeeding(f, needed, slices.Clone(x.fields))
		}
	}
	for _, x := range b.all {
		n, first := float64(len(x.fields)), x.fields[0]
		switch isNeeded := slices.ContainsFunc(x.fields, func(v ir.Value) bool { return needed[v] }); {
		case x.kind == zipped:
			total -= weight(first) * shuffles(x)
		case x.kind == repeated && b.shape(first).isUniform():
		case x.kind < loaded, isNeeded:
			total -= weight(first) * n
		case x.kind == loaded:
			total += weight(first) * shuffles(x)
		case f.Op(first) == ir.OpPhi && b.blocks[f.Instr(first).Block].mixes:
			total -= weight(first) * n * 3 * loopWeight(1)
		}
	}
	for g, x := range b.stored {
		total += weight(g.members[0].access) * shuffles(x)
	}
	return total
}

// chunks returns the vectors that hold a bundle in the order of memory.
func (e *emitter) chunks(x *bundle) []ir.Value {
	if x.kind >= loaded {
		return e.bundled[x]
	}
	n := len(x.fields)
	made := make([]ir.Value, n)
	for i, v := range x.fields {
		switch {
		case x.kind == periodic:
			scalars := make([]ir.Value, max(n, minWidth))
			for j := range scalars {
				scalars[j] = e.scalar(x.fields[j%n])
			}
			period := e.Vector(scalars...)
			made[i] = e.pick(period, period, func(lane int) int { return (i*e.width + lane) % n })
		case x.kind == repeated && !e.a.shape(v).isUniform():
			made[i] = e.pick(e.vector(v), e.vector(v), func(lane int) int { return (i*e.width + lane) / n })
		default:
			made[i] = e.vector(v)
		}
	}
	if x.kind == zipped {
		return e.zip(made)
	}
	return made
}

// emitBundles follows the usual form of v.
func (e *emitter) emitBundles(v ir.Value) {
	for _, x := range e.a.bundles.ready[v] {
		n, in := len(x.fields), *e.src.Instr(x.fields[0])
		made := make([]ir.Value, n)
		switch {
		case x.kind == loaded:
			made = e.loadChunks(x)
		case in.Op == ir.OpPhi:
			for i, phi := range e.bundledPhis[x] {
				made[i] = e.vars.read(phi, e.Block)
			}
		default:
			var operands [3][]ir.Value
			for j, operand := range x.operands {
				operands[j] = e.chunks(operand)
			}
			for i := range made {
				var args [3]ir.Value
				for j := range x.operands {
					args[j] = operands[j][i]
				}
				made[i] = e.Emit(in.Op, e.wide(in.Type), in.Aux, args[:len(x.operands)]...)
			}
		}
		e.bundled[x] = made
	}
}

func (e *emitter) loadChunks(x *bundle) []ir.Value {
	g, n, t := x.group, len(x.fields), e.wide(e.src.Type(x.fields[0]))
	return e.eitherOf(e.addressHolds(&g.address), func() []ir.Value {
		first, made := e.firstAddress(&g.address), make([]ir.Value, n)
		for i := range made {
			made[i] = e.loadVector(t, e.Offset(first, int64(i*t.Size())), e.chunkMask(i, n, 1<<n-1), 0)
		}
		return made
	}, func() []ir.Value {
		fields := make([]ir.Value, n)
		for i, gathered := range e.movePieces(g, g.pieces(false)) {
			fields[(g.members[i].offset-g.offset)/g.size] = fromBits(&e.Builder, t, gathered)
		}
		return e.zip(fields)
	})
}

func (e *emitter) storeChunks(g *accessGroup, x *bundle) {
	first, n := e.firstAddress(&g.address), len(x.fields)
	for i, chunk := range e.chunks(x) {
		e.storeVector(e.Offset(first, int64(i*e.width)*g.size), chunk, e.chunkMask(i, n, 1<<n-1), 0)
	}
}

// eachPhiBundle visits the bundles of a block's phis.
func (e *emitter) eachPhiBundle(b ir.BlockID, visit func(*bundle)) {
	if e.a.bundles == nil {
		return
	}
	for _, phi := range e.src.Phis(b) {
		for _, x := range e.a.bundles.ready[phi] {
			visit(x)
		}
	}
}

func (e *emitter) declareBundles(b ir.BlockID) {
	e.eachPhiBundle(b, func(x *bundle) {
		t := e.wide(e.src.Type(x.fields[0]))
		e.bundledPhis[x] = make([]variable, len(x.fields))
		for i := range x.fields {
			e.bundledPhis[x][i] = e.vars.declare(t)
			e.vars.write(e.bundledPhis[x][i], e.Block, e.F.Undef(t))
		}
	})
}

// sendBundles is edge for the bundles of a block's phis.
func (e *emitter) sendBundles(to ir.BlockID, pred int, others bool) {
	e.eachPhiBundle(to, func(x *bundle) {
		for i, chunk := range e.chunks(x.operands[pred]) {
			phi, n := e.bundledPhis[x][i], len(x.fields)
			if others {
				chunk = e.Select(e.chunkMask(i, n, 1<<n-1), chunk, e.vars.read(phi, e.Block))
			}
			e.vars.write(phi, e.Block, chunk)
		}
	})
}
