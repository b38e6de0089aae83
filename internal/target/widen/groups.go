package widen

// Accesses that lie side by side in each lane, as the fields of a float4 or a struct do, are moved
// together. This file finds such groups in a block, and chooses the cheapest way to move each.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

const (
	maxFields     = 32
	maxOpenGroups = 8
	// maxRecordBytes bounds a group whose records do not follow each other.
	maxRecordBytes = 64
)

type method uint8

const (
	singly      method = iota // a gather or scatter for each member
	interleaved               // interleave.go
	windowed                  // windows.go
	byRecord                  // records.go
)

// accessGroup is loads, or stores, of one size within one record. Loads are done at the place of
// the first, and stores at that of the last.
type accessGroup struct {
	address // offset is that of the lowest member
	op      ir.Op
	size    int64
	end     int64 // just after the highest member
	members []member
	written []span // by the stores to the record that may be done after the first load

	method  method
	cost    float64 // in cycles, roughly
	offsets *pattern
	windows []int64
}

type member struct {
	access ir.Value
	offset int64
	align  int64
}

type span struct{ start, end int64 }

func (s span) overlaps(other span) bool { return s.start < other.end && other.start < s.end }

// followsOn reports whether each lane's record is short, and starts where the one before ends.
func (g *accessGroup) followsOn() bool {
	stride := g.shape.stride
	return stride > g.size && stride%g.size == 0 && stride/g.size <= maxFields
}

func (g *accessGroup) admits(op ir.Op, addr *address, size int64) bool {
	limit := int64(maxRecordBytes)
	if g.followsOn() {
		limit = g.shape.stride
	}
	return g.op == op && g.base == addr.base && g.size == size && (addr.offset-g.offset)%size == 0 &&
		max(g.end, addr.offset+size)-min(g.offset, addr.offset) <= limit &&
		!slices.ContainsFunc(g.written, span{addr.offset, addr.offset + size}.overlaps)
}

// survives reports whether the group may still take members after an access that is not one.
func (a *analysis) survives(g *accessGroup, op ir.Op, addr *address, size int64) bool {
	touched := span{addr.offset, addr.offset + size}
	switch {
	case g.op == ir.OpLoad && op == ir.OpLoad, !a.mayOverlap(g.root, addr.root):
		return true
	case g.base != addr.base || len(g.written) >= maxFields:
		return false
	case g.op == ir.OpLoad:
		g.written = append(g.written, touched)
		return true
	}
	return !touched.overlaps(span{g.offset, g.end})
}

// groupsOf returns the group of each access of a block that is best done in one.
func (a *analysis) groupsOf(b ir.BlockID) map[ir.Value]*accessGroup {
	if a.groups == nil {
		a.groups = make([]map[ir.Value]*accessGroup, len(a.f.Blocks))
		for i, block := range a.f.Blocks {
			a.groups[i] = a.findGroups(block.Values)
		}
	}
	return a.groups[b]
}

func (a *analysis) findGroups(values []ir.Value) map[ir.Value]*accessGroup {
	if a.scalar {
		return nil
	}
	var open, all []*accessGroup
	for _, v := range values {
		in := a.f.Instr(v)
		if !in.Op.Has(ir.Reads | ir.Writes) {
			continue
		}
		if in.Op != ir.OpLoad && in.Op != ir.OpStore || in.Flags&ir.Volatile != 0 {
			open = nil
			continue
		}
		addr, t := a.address(a.f.Arg(v, 0)), a.f.AccessType(v)
		size := int64(t.Size())
		var own *accessGroup
		if i := slices.IndexFunc(open, func(g *accessGroup) bool { return g.admits(in.Op, &addr, size) }); i >= 0 {
			own = open[i]
		}
		open = slices.DeleteFunc(open, func(g *accessGroup) bool { return g != own && !a.survives(g, in.Op, &addr, size) })
		if own == nil && a.mayLead(&addr, t) {
			own = &accessGroup{address: addr, op: in.Op, size: size, end: addr.offset + size}
			for _, g := range open {
				if g.op == ir.OpStore && own.op == ir.OpLoad && g.base == own.base {
					own.written = append(own.written, span{g.offset, g.end})
				}
			}
			open, all = append(open[max(0, len(open)+1-maxOpenGroups):], own), append(all, own)
		}
		if own != nil {
			own.offset, own.end = min(own.offset, addr.offset), max(own.end, addr.offset+size)
			own.members = append(own.members, member{v, addr.offset, int64(in.Aux)})
		}
	}
	var groups map[ir.Value]*accessGroup
	for _, g := range all {
		if a.chooseMethod(g); g.method == singly {
			continue
		}
		if groups == nil {
			groups = map[ir.Value]*accessGroup{}
		}
		for _, m := range g.members {
			groups[m.access] = g
		}
	}
	return groups
}

// mayLead reports whether an access could gain from a group.
func (a *analysis) mayLead(addr *address, t ir.Type) bool {
	if !a.hot {
		return addr.shape.kind == strided && addr.shape.stride > int64(t.Size())
	}
	return !isConsecutive(addr.shape, t) && (addr.shape.stride != 0 || addr.shape.kind == varying)
}

// mayOverlap reports whether two roots may point into one object.
func (a *analysis) mayOverlap(p, q ir.Value) bool {
	f := a.f
	if x, y := f.Type(p).Space, f.Type(q).Space; x != y && x != ir.SpaceGeneric && y != ir.SpaceGeneric {
		return false
	}
	isObject := func(root ir.Value) bool {
		in := f.Instr(root)
		return in.Op == ir.OpSlot || in.Op == ir.OpGlobal || in.Op == ir.OpParam && f.Params[in.Aux].NoAlias
	}
	return p == q || !isObject(p) || !isObject(q)
}

// laneCost is the cycles that a gather or scatter takes for each lane.
const laneCost = 1.5

// registers counts those that a vector with lanes of a size fills.
func (a *analysis) registers(size int64) float64 {
	return max(1, float64(a.width)*float64(max(size, 4))/float64(a.machine.RegisterBytes))
}

func (a *analysis) chooseMethod(g *accessGroup) {
	g.cost = laneCost * float64(a.width*len(g.members))
	consider := func(m method, cost float64, possible bool) {
		if possible && cost < g.cost {
			g.method, g.cost = m, cost
		}
	}
	if g.followsOn() && a.interleavingPays(g) {
		g.method, g.cost = interleaved, 3*a.registers(g.size)*float64(g.shape.stride/g.unit())
		return
	}
	if !a.hot {
		return
	}
	if offsets, ok := a.laneOffsets(&g.address); ok {
		g.offsets = &offsets
		cost, possible := a.planWindows(g)
		consider(windowed, cost, possible)
	}
	consider(byRecord, a.recordCost(g), true)
}

// moveGroup emits a group. Where its method may not serve some vector, that goes by records.
func (e *emitter) moveGroup(g *accessGroup) {
	if plan := e.a.bundles; plan != nil && plan.stored[g] != nil {
		e.storeChunks(g, plan.stored[g])
		return
	}
	usual, applies := e.moveRecords, ir.None
	switch g.method {
	case interleaved:
		usual, applies = e.moveInterleaved, e.addressHolds(&g.address)
	case windowed:
		usual = e.moveWindows
	}
	if !e.isFull(e.mask) && e.needsAllLanes(g) {
		applies = e.allLanes(e.mask)
	}
	loaded := e.eitherOf(applies, func() []ir.Value {
		if e.needsAllLanes(g) {
			defer func(mask ir.Value) { e.mask = mask }(e.mask)
			e.mask = e.fullMask()
		}
		return usual(g)
	}, func() []ir.Value { return e.movePieces(g, g.pieces(false)) })
	for i, x := range loaded {
		v := g.members[i].access
		e.define(v, fromBits(&e.Builder, e.wide(e.src.Type(v)), x))
	}
}

func (e *emitter) needsAllLanes(g *accessGroup) bool {
	if g.method == windowed {
		masked := ir.OpMaskedLoad + g.op - ir.OpLoad
		return !e.Machine.FastMasked(masked, e.wide(g.lane())) || e.a.sharesElements(g)
	}
	return g.method == byRecord && g.op == ir.OpStore && slices.ContainsFunc(g.pieces(true), piece.isRow)
}

// lane is the integer type of a member.
func (g *accessGroup) lane() ir.Type { return ir.Int(8 * int(g.size)) }

// fields returns the members with different offsets, in the order of those. A later store wins.
func (g *accessGroup) fields() []member {
	fields := slices.Clone(g.members)
	slices.Reverse(fields)
	slices.SortStableFunc(fields, func(x, y member) int { return int(x.offset - y.offset) })
	return slices.CompactFunc(fields, func(x, y member) bool { return x.offset == y.offset })
}

// storedBits returns what a member stores, as integers.
func (e *emitter) storedBits(m member) ir.Value {
	return toBits(&e.Builder, e.vector(e.src.Arg(m.access, 1)))
}

// cutOut returns the lanes of a narrower type that start at a byte within those of x.
func (out *output) cutOut(x ir.Value, at int64, t ir.Type) ir.Value {
	if at != 0 {
		x = out.OpImm(ir.OpLShr, x, 8*at)
	}
	return out.Resize(out.wide(t), x, false)
}

// pack returns lanes of a size that hold the fields which lie from start onward, or None if none does.
func (e *emitter) pack(fields []member, start, size int64) ir.Value {
	packed := ir.None
	for _, m := range fields {
		at := m.offset - start
		if at < 0 || at >= size {
			continue
		}
		x := e.Resize(e.wide(ir.Int(8*int(size))), e.storedBits(m), false)
		if at != 0 {
			x = e.OpImm(ir.OpShl, x, 8*at)
		}
		if packed != ir.None {
			x = e.Op(ir.OpOr, packed, x)
		}
		packed = x
	}
	return packed
}
