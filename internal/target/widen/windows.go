package widen

// Where the lanes' addresses differ by known and small amounts, as in a butterfly or a tree, a few
// vectors of memory cover them all. Those windows are moved whole, and shuffled.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

const maxWindows = 8

// elements lists the offsets that the lanes touch, field by field.
func (a *analysis) elements(g *accessGroup) (offsets []int64) {
	for _, m := range g.fields() {
		for _, offset := range g.offsets[:a.width] {
			offsets = append(offsets, m.offset+offset)
		}
	}
	return offsets
}

// sharesElements reports whether two lanes touch the same memory.
func (a *analysis) sharesElements(g *accessGroup) bool {
	all := slices.Sorted(slices.Values(a.elements(g)))
	return len(slices.Compact(all)) < len(all)
}

func (a *analysis) planWindows(g *accessGroup) (cost float64, possible bool) {
	all, bytes := slices.Sorted(slices.Values(a.elements(g))), int64(a.width)*g.size
	lowest, end := all[0], all[len(all)-1]+g.size
	for _, at := range all {
		n := len(g.windows)
		switch {
		case (at-lowest)%g.size != 0 || n > maxWindows:
			return 0, false
		case n > 0 && at < g.windows[n-1]+bytes:
		case g.op == ir.OpLoad: // it needs no mask if it stays between the lowest and the highest
			g.windows = append(g.windows, max(lowest, min(at, end-bytes)))
		default:
			g.windows = append(g.windows, at)
		}
	}
	n, fields, t := float64(len(g.windows)), float64(len(all)/a.width), g.lane().Vec(a.width)
	if g.op == ir.OpLoad {
		cost, possible = n+fields*max(1, n-1)*a.machine.ShuffleCost, end-lowest >= bytes || a.machine.FastMasked(ir.OpMaskedLoad, t)
	} else {
		cost = 2*n + n*max(1, fields-1)*a.machine.ShuffleCost
		possible = !a.sharesElements(g) && (n == fields || a.machine.FastMasked(ir.OpMaskedStore, t))
	}
	return cost * a.registers(g.size), possible
}

func (e *emitter) moveWindows(g *accessGroup) (loaded []ir.Value) {
	elements, t, bytes := e.a.elements(g), e.wide(g.lane()), int64(e.width)*g.size
	origin := g.address
	origin.offset = 0
	first, end := e.firstAddress(&origin), slices.Max(elements)+g.size
	var stored, windows []ir.Value
	if g.op == ir.OpStore {
		for _, m := range g.fields() {
			stored = append(stored, e.storedBits(m))
		}
	}
	for _, start := range g.windows {
		owner := func(lane int) int { return slices.Index(elements, start+int64(lane)*g.size) }
		mask := e.fullMask()
		if g.op == ir.OpStore || !e.isFull(e.mask) || start+bytes > end {
			mask = e.windowMask(owner)
		}
		if ptr := e.Offset(first, start); g.op == ir.OpLoad {
			windows = append(windows, e.loadVector(t, ptr, mask, 0))
		} else {
			e.storeVector(ptr, e.assemble(stored, owner), mask, 0)
		}
	}
	for _, m := range g.members {
		if g.op == ir.OpLoad {
			loaded = append(loaded, e.assemble(windows, func(lane int) int {
				at := m.offset + g.offsets[lane]
				i := slices.IndexFunc(g.windows, func(start int64) bool { return at < start+bytes })
				return i*e.width + int((at-g.windows[i])/g.size)
			}))
		}
	}
	return loaded
}

// windowMask is on where owner names a running lane of some field, and off where it gives -1.
func (e *emitter) windowMask(owner func(lane int) int) ir.Value {
	mask := e.pick(e.mask, e.mask, func(lane int) int { return max(0, owner(lane)) % e.width })
	for lane := range e.width {
		if owner(lane) < 0 {
			return e.Op(ir.OpAnd, mask, e.constantVector(ir.Bool, func(lane int) int64 { return int64(min(owner(lane), 0) + 1) }))
		}
	}
	return mask
}
