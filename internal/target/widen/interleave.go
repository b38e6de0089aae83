package widen

// When each lane accesses a small record of its own, as a float4 or a struct, the accesses to its
// fields together cover consecutive memory. They become whole vectors and shuffles, not gathers.

import (
	"math/bits"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

const (
	maxFields     = 32
	maxOpenGroups = 8
)

// accessGroup is loads, or stores, of one size within one record. Loads are done at the place of
// the first, and stores at that of the last.
type accessGroup struct {
	address // offset is that of the lowest member
	op      ir.Op
	size    int64
	end     int64 // just after the highest member
	members []member
}

type member struct {
	access ir.Value
	offset int64
}

func (g *accessGroup) admits(op ir.Op, addr *address, size int64) bool {
	return g.op == op && g.base == addr.base && g.size == size && (addr.offset-g.offset)%size == 0 &&
		max(g.end, addr.offset+size)-min(g.offset, addr.offset) <= g.shape.stride
}

// findGroups returns the group of each access of a block that is best done in one.
func (e *emitter) findGroups(values []ir.Value) map[ir.Value]*accessGroup {
	if e.width == 1 {
		return nil
	}
	var open, all []*accessGroup
	for _, v := range values {
		in := e.src.Instr(v)
		if !in.Op.Has(ir.Reads | ir.Writes) {
			continue
		}
		if in.Op != ir.OpLoad && in.Op != ir.OpStore || in.Flags&ir.Volatile != 0 {
			open = nil
			continue
		}
		addr, size := e.a.address(e.src.Arg(v, 0)), int64(accessType(e.src, v).Size())
		var own *accessGroup
		if i := slices.IndexFunc(open, func(g *accessGroup) bool { return g.admits(in.Op, &addr, size) }); i >= 0 {
			own = open[i]
		}
		open = slices.DeleteFunc(open, func(g *accessGroup) bool {
			return g != own && (g.op == ir.OpStore || in.Op == ir.OpStore) && e.mayOverlap(g.root, addr.root)
		})
		if stride := addr.shape.stride; own == nil && addr.shape.kind == strided && stride > size && stride%size == 0 && stride/size <= maxFields {
			own = &accessGroup{address: addr, op: in.Op, size: size, end: addr.offset + size}
			open, all = append(open[max(0, len(open)+1-maxOpenGroups):], own), append(all, own)
		}
		if own != nil {
			own.offset, own.end = min(own.offset, addr.offset), max(own.end, addr.offset+size)
			own.members = append(own.members, member{v, addr.offset})
		}
	}
	var groups map[ir.Value]*accessGroup
	for _, g := range all {
		if !e.pays(g) {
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

// mayOverlap reports whether two roots may point into one object.
func (e *emitter) mayOverlap(p, q ir.Value) bool {
	f := e.src
	if x, y := f.Type(p).Space, f.Type(q).Space; x != y && x != ir.SpaceGeneric && y != ir.SpaceGeneric {
		return false
	}
	isObject := func(root ir.Value) bool {
		in := f.Instr(root)
		return in.Op == ir.OpSlot || in.Op == ir.OpGlobal || in.Op == ir.OpParam && f.Params[in.Aux].NoAlias
	}
	return p == q || !isObject(p) || !isObject(q)
}

// covered has a bit for each field of the record that is accessed.
func (g *accessGroup) covered() (fields uint64) {
	for _, m := range g.members {
		fields |= 1 << ((m.offset - g.offset) / g.size)
	}
	return fields
}

func (g *accessGroup) isComplete() bool {
	return int64(bits.OnesCount64(g.covered()))*g.size == g.shape.stride
}

// unit is the size of the lanes in which a group is moved. Narrow fields share a lane where that
// touches nothing that the program does not, or else nothing beyond an aligned word.
func (e *emitter) unit(g *accessGroup) int64 {
	unit := max(g.size, int64(alignAt(4, g.shape.stride)))
	if g.isComplete() || g.op == ir.OpLoad && slices.ContainsFunc(g.members, func(m member) bool {
		return (m.offset-g.offset)%unit == 0 && int64(e.src.Instr(m.access).Aux) >= unit
	}) {
		return unit
	}
	return g.size
}

func (e *emitter) pays(g *accessGroup) bool {
	unit := e.unit(g)
	vectors := int(g.shape.stride / unit)
	if g.op == ir.OpStore && !g.isComplete() && !e.Machine.FastMasked(ir.OpMaskedLoad, e.wide(ir.Int(8*int(unit)))) {
		return false
	}
	if vectors&(vectors-1) != 0 {
		return vectors <= 3 || vectors <= 7 && 2*len(g.members) >= vectors
	}
	return vectors <= 2 || 3*len(g.members) >= vectors
}

// chunkMask is the mask for the i-th of n vectors of records, of whose units those in used count.
func (e *emitter) chunkMask(i, n int, used uint64) ir.Value {
	mask := e.pick(e.mask, e.mask, func(lane int) int { return (i*e.width + lane) / n })
	if bits.OnesCount64(used) == n {
		return mask
	}
	wanted := e.constantVector(ir.Bool, func(lane int) int64 { return int64(used >> ((i*e.width + lane) % n) & 1) })
	return e.Op(ir.OpAnd, mask, wanted)
}

func (e *emitter) loadGroup(g *accessGroup) {
	unit := e.unit(g)
	t, n := e.wide(ir.Int(8*int(unit))), int(g.shape.stride/unit)
	first, chunks := e.firstAddress(&g.address), make([]ir.Value, n)
	for i := range chunks {
		// A gap between two records that are read cannot fault, but one after the last can.
		used := uint64(1)<<((g.end-g.offset+unit-1)/unit) - 1
		if e.isFull(e.mask) && (i+1)*e.width <= (e.width-1)*n+1 {
			used = 1<<n - 1
		}
		chunks[i] = e.loadVector(t, e.Offset(first, int64(i*t.Size())), e.chunkMask(i, n, used), 0)
	}
	fields := e.unzip(chunks)
	for _, m := range g.members {
		at, want := m.offset-g.offset, e.wide(e.src.Type(m.access))
		x := fields[at/unit]
		if at%unit != 0 {
			x = e.OpImm(ir.OpLShr, x, 8*(at%unit))
		}
		e.define(m.access, fromBits(&e.Builder, want, e.Resize(e.wide(ir.Int(want.Bits())), x, false)))
	}
}

func (e *emitter) storeGroup(g *accessGroup) {
	unit := e.unit(g)
	t, n := e.wide(ir.Int(8*int(unit))), int(g.shape.stride/unit)
	fields := slices.Repeat([]ir.Value{e.F.Undef(t)}, n)
	var used, written uint64
	for _, m := range slices.Backward(g.members) {
		at := m.offset - g.offset
		if written>>(at/g.size)&1 != 0 {
			continue // a later store wins
		}
		written |= 1 << (at / g.size)
		x := e.Resize(t, toBits(&e.Builder, e.vector(e.src.Arg(m.access, 1))), false)
		if at%unit != 0 {
			x = e.OpImm(ir.OpShl, x, 8*(at%unit))
		}
		if used>>(at/unit)&1 != 0 {
			x = e.Op(ir.OpOr, fields[at/unit], x)
		}
		fields[at/unit], used = x, used|1<<(at/unit)
	}
	first := e.firstAddress(&g.address)
	for i, chunk := range e.zip(fields) {
		ptr, mask := e.Offset(first, int64(i*t.Size())), e.chunkMask(i, n, used)
		if g.isComplete() {
			e.storeVector(ptr, chunk, mask, 0)
		} else {
			e.Emit(ir.OpMaskedStore, ir.Void, 0, ptr, chunk, mask)
		}
	}
}

// unzip turns n vectors of consecutive records into one vector for each of their n fields.
func (out *output) unzip(chunks []ir.Value) []ir.Value {
	n, width := len(chunks), out.width
	if n%2 != 0 {
		return out.regroup(chunks, func(field, lane int) int { return lane*n + field })
	}
	fields := make([]ir.Value, n)
	for parity := range 2 {
		half := make([]ir.Value, n/2)
		for i := range half {
			half[i] = out.pick(chunks[2*i], chunks[2*i+1], func(lane int) int { return (2*lane + parity) % (2 * width) })
		}
		for i, field := range out.unzip(half) {
			fields[2*i+parity] = field
		}
	}
	return fields
}

// zip undoes unzip.
func (out *output) zip(fields []ir.Value) []ir.Value {
	n, width := len(fields), out.width
	if n%2 != 0 {
		return out.regroup(fields, func(chunk, lane int) int {
			at := chunk*width + lane
			return at%n*width + at/n
		})
	}
	var halves [2][]ir.Value
	for i, field := range fields {
		halves[i%2] = append(halves[i%2], field)
	}
	even, odd := out.zip(halves[0]), out.zip(halves[1])
	chunks := make([]ir.Value, n)
	for i := range chunks {
		chunks[i] = out.pick(even[i/2], odd[i/2], func(lane int) int { return lane%2*width + (i%2*width+lane)/2 })
	}
	return chunks
}

// regroup makes as many vectors as it is given; source says where each lane is in the given ones,
// taken end to end.
func (out *output) regroup(given []ir.Value, source func(vector, lane int) int) []ir.Value {
	width, made := out.width, slices.Repeat(given[:1], len(given))
	for i := range made {
		for j := 1; j < len(given); j++ {
			made[i] = out.pick(made[i], given[j], func(lane int) int {
				switch at := source(i, lane); {
				case at/width == j:
					return width + at%width
				case at/width == 0 && j == 1:
					return at
				}
				return lane
			})
		}
	}
	return made
}
