package widen

// When each lane has a record at a place of its own, a gather for each field would visit every record
// many times. Narrow fields share one gather instead, and rows of four words are read by one plain
// load for each lane, and transposed.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// rowUnits is the length of a row, whose transposition x86 does within 128 bits.
const rowUnits = 4

// piece is a part of a record that is moved at once: one unit, or a row of them.
type piece struct {
	span
	unit int64
}

func (p piece) isRow() bool { return p.end-p.start > p.unit }

// pieces covers a group's members. A load may take in gaps, and the rest of an aligned block.
func (g *accessGroup) pieces(rows bool) (pieces []piece) {
	fields, limit := g.fields(), g.end
	for _, m := range fields {
		if g.op == ir.OpLoad {
			limit = max(limit, m.offset+min(m.align, 16))
		}
	}
	word := max(g.size, 4)
	for len(fields) > 0 {
		taken := 1
		chosen := piece{span{fields[0].offset, fields[0].offset + g.size}, g.size}
		for _, size := range [...]int64{2, 4, 8, rowUnits * word} {
			p := piece{span{min(fields[0].offset, limit-size), min(fields[0].offset+size, limit)}, size}
			count := 0
			for count < len(fields) && fields[count].offset < p.end {
				count++
			}
			if size > 8 {
				p.unit = word
			}
			if count > taken && p.start >= g.offset && (rows || !p.isRow()) &&
				(g.op == ir.OpLoad || int64(count)*g.size == size) {
				chosen, taken = p, count
			}
		}
		pieces, fields = append(pieces, chosen), fields[taken:]
	}
	return pieces
}

func (a *analysis) recordCost(g *accessGroup) (cost float64) {
	for _, p := range g.pieces(true) {
		if p.isRow() {
			cost += float64(a.width) + 2*rowUnits*a.registers(p.unit)
		} else {
			cost += laneCost*float64(a.width) + a.registers(p.unit) - 1
		}
	}
	return cost
}

func (e *emitter) moveRecords(g *accessGroup) []ir.Value { return e.movePieces(g, g.pieces(true)) }

func (e *emitter) movePieces(g *accessGroup, pieces []piece) (loaded []ir.Value) {
	leader, addr, fields := g.members[0], g.address, g.fields()
	addr.offset = leader.offset
	pointer, indices, scale := e.indexed(e.src.Arg(leader.access, 0), &addr)
	var records []ir.Value
	if slices.ContainsFunc(pieces, piece.isRow) {
		records = e.recordAddresses(g, &addr, pointer, indices, int64(scale))
	}
	if g.op == ir.OpLoad {
		loaded = make([]ir.Value, len(g.members))
	}
	for _, p := range pieces {
		t, at := ir.Int(8*int(p.unit)), p.start-leader.offset
		var units []ir.Value
		for start := p.start; start < p.end && g.op == ir.OpStore; start += p.unit {
			units = append(units, e.pack(fields, start, p.unit))
		}
		switch {
		case g.op == ir.OpStore && p.isRow():
			e.storeRows(records, at, units)
		case g.op == ir.OpStore:
			e.Emit(ir.OpScatter, ir.Void, scale, e.Offset(pointer, at), indices, units[0], e.mask)
		case p.isRow():
			units = e.loadRows(records, at, t)
		default:
			units = []ir.Value{e.Emit(ir.OpGather, e.wide(t), scale, e.Offset(pointer, at), indices, e.mask)}
		}
		for i := range loaded {
			if within := g.members[i].offset - p.start; loaded[i] == ir.None && within >= 0 && within < p.end-p.start {
				loaded[i] = e.cutOut(units[within/p.unit], within%p.unit, g.lane())
			}
		}
	}
	return loaded
}

// recordAddresses returns each lane's address as a scalar. An idle lane gets that of a running one.
func (e *emitter) recordAddresses(g *accessGroup, addr *address, pointer, indices ir.Value, scale int64) []ir.Value {
	records := make([]ir.Value, e.width)
	if g.offsets != nil && e.isFull(e.mask) {
		first := e.firstAddress(addr)
		for lane := range records {
			records[lane] = e.Offset(first, g.offsets[lane])
		}
		return records
	}
	if !e.isFull(e.mask) {
		running := e.lanesOf(indices)(e.Resize(ir.I64, e.Op(ir.OpCtz, e.maskBits(e.mask)), false))
		indices = e.Select(e.mask, indices, e.Splat(running, e.width))
	}
	index := e.lanesOf(indices)
	for lane := range records {
		records[lane] = e.Op(ir.OpPtrAdd, pointer, e.times(e.Resize(ir.I64, index(e.F.ConstInt(ir.I64, int64(lane))), true), scale))
	}
	return records
}

// loadRows returns a vector for each unit of the rows that start at an offset in the records.
func (out *output) loadRows(records []ir.Value, at int64, unit ir.Type) []ir.Value {
	var join func(first, count int) ir.Value
	join = func(first, count int) ir.Value {
		if count == 1 {
			return out.Load(unit.Vec(rowUnits), out.Offset(records[first], at), 1)
		}
		return out.Shuffle(join(first, count/2), join(first+count/2*rowUnits, count/2), laneRun(0, count*rowUnits))
	}
	rows := make([]ir.Value, rowUnits)
	for i := range rows {
		rows[i] = join(i, out.width/rowUnits)
	}
	return out.transposeSquares(rows)
}

func (out *output) storeRows(records []ir.Value, at int64, units []ir.Value) {
	rows := out.transposeSquares(units)
	for lane, record := range records {
		x := rows[lane%rowUnits]
		out.Store(out.Offset(record, at), out.Shuffle(x, x, laneRun(lane-lane%rowUnits, rowUnits)), 1)
	}
}

func laneRun(first, count int) []int16 {
	indices := make([]int16, count)
	for i := range indices {
		indices[i] = int16(first + i)
	}
	return indices
}

// transposeSquares transposes each square that four lanes of four vectors make.
func (out *output) transposeSquares(x []ir.Value) []ir.Value {
	// mix takes runs of lanes from a and b in turn, out of one half of each square.
	mix := func(a, b ir.Value, run, half int) ir.Value {
		return out.pick(a, b, func(lane int) int {
			i := lane % rowUnits
			return i/run%2*out.width + lane - i + 2*half + i/(2*run) + i%run
		})
	}
	low01, high01, low23, high23 := mix(x[0], x[1], 1, 0), mix(x[0], x[1], 1, 1), mix(x[2], x[3], 1, 0), mix(x[2], x[3], 1, 1)
	return []ir.Value{mix(low01, low23, 2, 0), mix(low01, low23, 2, 1), mix(high01, high23, 2, 0), mix(high01, high23, 2, 1)}
}
