package opt

// Between two barriers, work-items that load from one address may see different values even in a
// program without races: a load may have been speculated, or its result may be used only by the
// work-item that goes on to write there.

import "github.com/trefoil-cl/trefoil/internal/ir"

// RacingLoads marks, by value, the loads whose memory may be written with no barrier in between.
// The blocks must be sorted, and only a jump may follow a barrier in its block.
func RacingLoads(f *ir.Func) []bool {
	endsAtBarrier := func(b ir.BlockID) bool {
		values := f.Blocks[b].Values
		return len(values) > 1 && f.Op(values[len(values)-2]) == ir.OpBarrier
	}
	starts := []ir.BlockID{0}
	for b := range ir.BlockID(len(f.Blocks)) {
		if endsAtBarrier(b) {
			starts = append(starts, f.Blocks[b].Succs[0])
		}
	}
	aliases, racing, visited := findAliases(f), make([]bool, f.NumValues()), make([]int, len(f.Blocks))
	var writes writeSet
	var loads []ir.Value
	var work []ir.BlockID
	for i, start := range starts {
		writes.reset()
		for loads, work = loads[:0], append(work, start); len(work) > 0; {
			b := pop(&work)
			if visited[b] == i+1 {
				continue
			}
			visited[b] = i + 1
			for _, v := range f.Blocks[b].Values {
				if f.Op(v) == ir.OpLoad {
					loads = append(loads, v)
				} else if f.Op(v) != ir.OpBarrier {
					writes.add(aliases, v)
				}
			}
			if !endsAtBarrier(b) {
				work = append(work, f.Blocks[b].Succs...)
			}
		}
		for _, v := range loads {
			racing[v] = racing[v] || writes.touches(aliases, aliases.locate(v, 0))
		}
	}
	return racing
}
