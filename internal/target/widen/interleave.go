package widen

// When each lane accesses a small record of its own, as a float4 or a struct, the accesses to its
// fields together cover consecutive memory. They become whole vectors and shuffles, not gathers.

import (
	"math/bits"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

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
func (g *accessGroup) unit() int64 {
	unit := max(g.size, int64(alignAt(4, g.shape.stride)))
	if g.isComplete() || g.op == ir.OpLoad && slices.ContainsFunc(g.members, func(m member) bool {
		return (m.offset-g.offset)%unit == 0 && m.align >= unit
	}) {
		return unit
	}
	return g.size
}

func (a *analysis) interleavingPays(g *accessGroup) bool {
	unit := g.unit()
	vectors := int(g.shape.stride / unit)
	if g.op == ir.OpStore && !g.isComplete() && !a.machine.FastMasked(ir.OpMaskedLoad, ir.Int(8*int(unit)).Vec(a.width)) {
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

func (e *emitter) moveInterleaved(g *accessGroup) []ir.Value {
	if g.op == ir.OpStore {
		e.storeInterleaved(g)
		return nil
	}
	unit := g.unit()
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
	fields, loaded := e.unzip(chunks), make([]ir.Value, len(g.members))
	for i, m := range g.members {
		loaded[i] = e.cutOut(fields[(m.offset-g.offset)/unit], (m.offset-g.offset)%unit, g.lane())
	}
	return loaded
}

func (e *emitter) storeInterleaved(g *accessGroup) {
	unit, members := g.unit(), g.fields()
	t, n := e.wide(ir.Int(8*int(unit))), int(g.shape.stride/unit)
	fields := slices.Repeat([]ir.Value{e.F.Undef(t)}, n)
	var used uint64
	for i := range fields {
		if packed := e.pack(members, g.offset+int64(i)*unit, unit); packed != ir.None {
			fields[i], used = packed, used|1<<i
		}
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
	made := make([]ir.Value, len(given))
	for i := range made {
		made[i] = out.assemble(given, func(lane int) int { return source(i, lane) })
	}
	return made
}

// assemble is regroup for one vector. A lane whose source is -1 may hold anything.
func (out *output) assemble(given []ir.Value, source func(lane int) int) ir.Value {
	width := out.width
	var at [abi.MaxWidth]int
	var used []int
	for lane := range width {
		if at[lane] = source(lane); at[lane] >= 0 && !slices.Contains(used, at[lane]/width) {
			used = append(used, at[lane]/width)
		}
	}
	slices.Sort(used)
	made := given[used[0]]
	for step, j := range used[min(1, len(used)-1):] {
		made = out.pick(made, given[j], func(lane int) int {
			switch {
			case at[lane] < 0:
			case at[lane]/width == used[0] && step == 0:
				return at[lane] % width
			case at[lane]/width == j:
				return width + at[lane]%width
			}
			return lane
		})
	}
	return made
}
