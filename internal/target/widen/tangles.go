package widen

// A generated state machine would be a nest of loops as deep as it has states, and each level would
// pass on every exit. So a large cycle with many entries is cut into pieces that have one each, and
// becomes a single loop that picks the next piece. All pieces pass their values in the same few
// variables, or the loop would carry some for each. Barriers that many regions reach are joined in the same way.
//
// So is any cycle with two entries and a sub-group operation, for which only this form keeps the lanes together.

import (
	"maps"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

const (
	smallTangle = 128 // blocks
	fewEntries  = 4
	// deepNest is the depth from which natural loops count as a tangle too: a matcher of strings makes such.
	deepNest = 32
)

// switchboard connects the edges that lead to some blocks with those blocks.
type switchboard struct {
	f       *ir.Func
	vars    *variables
	choice  variable
	passed  [][]variable           // by entry: what it needs
	carrier map[ir.Type][]variable // what holds those on the way
	pads    []ir.BlockID           // by choice
}

// newSwitchboard takes a demoted function. area numbers the blocks of each tangle, from 1.
func newSwitchboard(f *ir.Func, vars *variables, area []int32, isEntry []bool) *switchboard {
	s := &switchboard{f: f, vars: vars, passed: make([][]variable, len(f.Blocks))}
	writes, reads := slices.SortedFunc(maps.Keys(vars.current), byVariable), slices.SortedFunc(slices.Values(vars.pending), byVariable)
	writer, visited := make([]variable, len(f.Blocks)), make([]variable, len(f.Blocks))
	var work []ir.BlockID
	for len(reads) > 0 {
		x, home := reads[0].x, int32(0)
		for _, write := range takeRun(&writes, x) {
			writer[write.block], home = x, max(home, area[write.block])
		}
		for _, read := range takeRun(&reads, x) {
			if home != 0 {
				work = append(work, read.block)
			}
		}
		for len(work) > 0 {
			b := work[len(work)-1]
			if work = work[:len(work)-1]; visited[b] == x {
				continue
			}
			if visited[b] = x; isEntry[b] && area[b] == home {
				s.passed[b] = append(s.passed[b], x)
			}
			for _, pred := range f.Blocks[b].Preds {
				if writer[pred] != x {
					work = append(work, pred)
				}
			}
		}
	}
	return s
}

// begin starts a new set of entries.
func (s *switchboard) begin() {
	s.choice, s.carrier, s.pads = s.vars.declare(ir.I32), map[ir.Type][]variable{}, nil
}

// connect sends each edge that leads to entry by way of a hub, and adds the pad where it arrives.
func (s *switchboard) connect(entry ir.BlockID, hub func(pred ir.BlockID) ir.BlockID) {
	f, vars := s.f, s.vars
	pad, carriers, taken := f.NewBlock(), make([]variable, len(s.passed[entry])), map[ir.Type]int{}
	for i, x := range s.passed[entry] {
		t := vars.types[x]
		if taken[t] == len(s.carrier[t]) {
			s.carrier[t] = append(s.carrier[t], vars.declare(t))
		}
		carriers[i] = s.carrier[t][taken[t]]
		taken[t]++
		vars.write(x, pad, vars.readAtEntry(carriers[i], pad))
	}
	for _, pred := range slices.Clone(f.Blocks[entry].Preds) {
		edge := f.SplitEdge(pred, entry)
		for i, x := range s.passed[entry] {
			vars.write(carriers[i], edge, vars.read(x, pred))
		}
		vars.write(s.choice, edge, f.ConstInt(ir.I32, int64(len(s.pads))))
		f.Blocks[edge].Succs = nil
		f.AddEdge(edge, hub(pred))
	}
	f.Blocks[entry].Preds = nil
	ir.NewBuilder(f, pad).Jump(entry)
	s.pads = append(s.pads, pad)
}

// tangle is a cycle that has been cut.
type tangle struct {
	entries  []ir.BlockID
	meetings []ir.BlockID // further entries, at which lanes must be together
}

type untangler struct {
	f     *ir.Func
	dom   *ir.DomTree
	loops *ir.LoopForest
	rank  []int        // in reverse postorder
	depth []int        // by header: of the nest that starts there
	piece []ir.BlockID // the entry of the piece that holds each block
}

// flattenTangles takes a demoted function.
func flattenTangles(f *ir.Func, vars *variables) {
	n := len(f.Blocks)
	if n <= smallTangle && !hasSubGroupOps(f) {
		return
	}
	u := untangler{f: f, dom: ir.Dominators(f), rank: make([]int, n), depth: make([]int, n), piece: make([]ir.BlockID, n)}
	u.loops = ir.FindLoops(f, u.dom)
	for i, b := range u.dom.Order {
		u.rank[b] = i
	}
	for _, loop := range u.loops.Loops {
		if u.depth[loop.Header]++; loop.Parent != nil {
			u.depth[loop.Parent.Header] = max(u.depth[loop.Parent.Header], u.depth[loop.Header])
		}
	}
	var tangles []tangle
	area, isEntry := make([]int32, n), make([]bool, n)
	for _, cycle := range u.find() {
		for _, b := range cycle {
			area[b] = int32(len(tangles) + 1)
		}
		tangles = append(tangles, u.cut(cycle, area))
		for _, b := range cycle {
			isEntry[b] = u.piece[b] == b
		}
	}
	if tangles == nil {
		return
	}
	s := newSwitchboard(f, vars, area, isEntry)
	for _, t := range tangles {
		u.flatten(t, s, area)
	}
}

// find returns the outermost cycles that are large, and have many entries, many knots or a deep nest; or that
// have two entries and a sub-group operation.
func (u *untangler) find() (found [][]ir.BlockID) {
	for work := [][]ir.BlockID{u.dom.Order}; len(work) > 0; {
		outer := work[len(work)-1]
		work = work[:len(work)-1]
		for _, cycle := range cycles(u.f, outer) {
			meets := slices.ContainsFunc(cycle, func(b ir.BlockID) bool { return holdsOp(u.f, b, subGroupOps...) })
			if len(cycle) <= smallTangle && !meets {
				continue
			}
			entries := entriesOf(u.f, cycle)
			if len(entries) > fewEntries || len(entries) > 1 && (meets || u.knots(cycle) > fewEntries) || len(cycle) > smallTangle && u.depth[entries[0]] > deepNest {
				found = append(found, cycle)
			} else {
				work = append(work, slices.DeleteFunc(cycle, func(b ir.BlockID) bool { return slices.Contains(entries, b) }))
			}
		}
	}
	return found
}

// knots counts the blocks to which an edge goes back without making a natural loop.
func (u *untangler) knots(cycle []ir.BlockID) (count int) {
	for _, b := range cycle {
		if slices.ContainsFunc(u.f.Blocks[b].Preds, func(pred ir.BlockID) bool { return u.rank[pred] >= u.rank[b] && !u.dom.Dominates(b, pred) }) {
			count++
		}
	}
	return count
}

func (u *untangler) meets(b ir.BlockID) bool {
	return slices.ContainsFunc(u.f.Blocks[b].Values, func(v ir.Value) bool { return u.f.Op(v).Has(ir.Convergent) && u.f.Op(v) != ir.OpCall })
}

// cut finds the pieces of a cycle. A small natural loop stays whole, within one.
func (u *untangler) cut(cycle []ir.BlockID, area []int32) (t tangle) {
	slices.SortFunc(cycle, func(a, b ir.BlockID) int { return u.rank[a] - u.rank[b] })
	for _, b := range cycle {
		if u.piece[b] != 0 {
			continue
		}
		loop := u.loops.Of[b]
		whole := loop != nil && loop.Header == b && len(loop.Blocks) <= smallTangle && u.depth[b] <= deepNest/2 && !slices.ContainsFunc(loop.Blocks, u.meets)
		for _, pred := range u.f.Blocks[b].Preds {
			switch from := u.piece[pred]; {
			case whole && u.dom.Dominates(b, pred):
			case area[pred] != area[b] || u.rank[pred] >= u.rank[b] || u.piece[b] != 0 && u.piece[b] != from:
				u.piece[b] = b
			default:
				u.piece[b] = from
			}
		}
		if u.meets(b) {
			u.piece[b], t.meetings = b, append(t.meetings, b)
		} else if u.piece[b] == b {
			t.entries = append(t.entries, b)
		}
		if whole {
			for _, inner := range loop.Blocks {
				u.piece[inner] = u.piece[b]
			}
		}
	}
	return t
}

// flatten makes the loop. If lanes must meet, it lies within another, and they leave it to do so.
func (u *untangler) flatten(t tangle, s *switchboard, area []int32) {
	f, all := u.f, slices.Concat(t.entries, t.meetings)
	outer := f.NewBlock()
	inner, picks := outer, ir.NewBuilder(f, outer)
	nested := len(t.entries) > 0 && len(t.meetings) > 0
	if nested {
		inner = f.NewBlock()
		picks.Jump(inner)
		picks.Block = inner
	}
	s.begin()
	for _, entry := range all {
		s.connect(entry, func(pred ir.BlockID) ir.BlockID {
			if _, met := slices.BinarySearchFunc(t.meetings, u.rank[u.piece[pred]], func(b ir.BlockID, rank int) int { return u.rank[b] - rank }); met || area[pred] != area[entry] {
				return outer
			}
			return inner
		})
	}
	dispatch(picks, s.vars.readAtEntry(s.choice, inner), s.pads)
}

// regionsOverlap reports whether the copies of blocks that several barriers reach would dwarf the kernel.
// Each region also has the address of every variable.
func regionsOverlap(f *ir.Func, barriers int) bool {
	const usual, perValue = 1 << 15, 8
	if barriers <= perValue || barriers*f.NumValues() <= usual {
		return false
	}
	credit, stops := usual-barriers*len(f.Slots), make([]bool, len(f.Blocks))
	for b, block := range f.Blocks {
		credit += perValue * len(block.Values)
		stops[b] = slices.ContainsFunc(block.Values, func(v ir.Value) bool { return f.Op(v) == ir.OpBarrier })
	}
	visited := make([]int, len(f.Blocks))
	var work []ir.BlockID
	for from := 0; from < len(f.Blocks) && credit >= 0; from++ {
		if stops[from] {
			work = append(work, f.Blocks[from].Succs...)
		}
		for len(work) > 0 {
			b := work[len(work)-1]
			if work = work[:len(work)-1]; visited[b] == from+1 {
				continue
			}
			if visited[b], credit = from+1, credit-1; !stops[b] {
				credit -= len(f.Blocks[b].Values)
				work = append(work, f.Blocks[b].Succs...)
			}
		}
	}
	return credit < 0
}

// joinBarriers leaves a kernel with one barrier, after which each work-item goes on from where it was.
func joinBarriers(f *ir.Func) {
	// One more at the start makes that barrier the only entry of the loop around it.
	rest := f.SplitBlock(0, len(f.Blocks[0].Values)-1)
	barrier, start := ir.Sync{Scope: ir.ScopeWorkGroup}.Aux(), ir.Builder{F: f, Pos: f.Pos}
	start.Emit(ir.OpBarrier, ir.Void, barrier)
	start.Jump(rest)
	isolateBarriers(f)
	vars := newVariables(f)
	demote(f, vars)
	hub := ir.NewBuilder(f, f.NewBlock())
	area, isEntry := slices.Repeat([]int32{1}, len(f.Blocks)), make([]bool, len(f.Blocks))
	area[0] = 0 // its values reach every block as they are
	var entries []ir.BlockID
	for _, block := range f.Blocks {
		if n := len(block.Values); n > 1 && f.Op(block.Values[n-2]) == ir.OpBarrier {
			entries, isEntry[block.Succs[0]] = append(entries, block.Succs[0]), true
			hub.Pos = f.Instr(block.Values[n-2]).Pos
			f.Delete(block.Values[n-2])
		}
	}
	hub.Emit(ir.OpBarrier, ir.Void, barrier)
	s := newSwitchboard(f, vars, area, isEntry)
	s.begin()
	for _, entry := range entries {
		s.connect(entry, func(ir.BlockID) ir.BlockID { return hub.Block })
	}
	dispatch(hub, vars.readAtEntry(s.choice, hub.Block), s.pads)
	vars.finish()
}
