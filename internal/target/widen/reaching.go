package widen

// This file finds which write of a variable each read sees. Writes meet only in their iterated
// dominance frontier (Cytron and others, 1991); everywhere else the nearest dominator has the answer.
// So a variable costs nothing for the blocks that it merely passes through.

import (
	"cmp"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

type reaching struct {
	*variables
	dom       *ir.DomTree
	place     []int32 // of each block in the tree's preorder, from 1; 0 if it is unreachable
	frontiers [][]ir.BlockID
	phis      []ir.Value

	// The rest is about one variable.
	x       variable
	sources []source // in preorder
	state   []blockState

	live  []int32 // marks, by the number of the latest try, the blocks at whose start it may yet be read
	tries int32
	work  []ir.BlockID
}

// source is a block at whose end the variable may differ from what it was in its dominator.
type source struct {
	block ir.BlockID
	above int // the nearest source that dominates it, or -1
}

type blockState struct {
	x            variable // the state is of no other
	joins        bool
	written, phi ir.Value
}

func newReaching(s *variables) *reaching {
	blocks := s.f.Blocks
	r := &reaching{
		variables: s, dom: ir.Dominators(s.f), place: make([]int32, len(blocks)),
		frontiers: make([][]ir.BlockID, len(blocks)), state: make([]blockState, len(blocks)),
	}
	for i, b := range r.dom.Preorder() {
		r.place[b] = int32(i + 1)
	}
	for _, join := range r.dom.Order {
		for _, b := range blocks[join].Preds {
			for ; r.place[b] != 0 && b != r.dom.Parent[join]; b = r.dom.Parent[b] {
				if n := len(r.frontiers[b]); n > 0 && r.frontiers[b][n-1] == join {
					break
				}
				r.frontiers[b] = append(r.frontiers[b], join)
			}
		}
	}
	return r
}

func (r *reaching) resolve(x variable, writes, reads []assignment) {
	f, first := r.f, len(r.phis)
	r.x = x
	r.findSources(writes, reads)
	for _, read := range reads {
		if state := &r.state[read.block]; state.x == x && state.joins {
			state.phi = r.atEntry[read]
			r.phis = append(r.phis, state.phi)
		}
	}
	for _, read := range reads {
		if state := &r.state[read.block]; state.x != x || !state.joins {
			f.Replace(r.atEntry[read], r.atEnd(r.dom.Parent[read.block]))
		}
	}
	var args []ir.Value
	for i := first; i < len(r.phis); i++ {
		args = args[:0]
		for _, pred := range f.Blocks[f.Instr(r.phis[i]).Block].Preds {
			if r.place[pred] == 0 {
				args = append(args, r.phis[i]) // an edge that is never taken brings nothing new
			} else {
				args = append(args, r.atEnd(pred))
			}
		}
		f.SetArgs(r.phis[i], args...)
	}
}

func (r *reaching) findSources(writes, reads []assignment) {
	r.sources = r.sources[:0]
	add := func(b ir.BlockID) *blockState {
		if r.state[b].x != r.x {
			r.state[b], r.sources = blockState{x: r.x}, append(r.sources, source{block: b})
		}
		return &r.state[b]
	}
	home := ir.NoBlock
	for _, write := range writes {
		if b := write.block; r.place[b] != 0 {
			add(b).written = r.current[write]
			if home == ir.NoBlock || r.place[b] < r.place[home] {
				home = b
			}
		}
	}
	// Where the first write comes before every read, as a declaration does, no join outside it matters.
	inside := func(b ir.BlockID) bool { return b != home && r.dom.Dominates(home, b) }
	if slices.ContainsFunc(reads, func(read assignment) bool { return !inside(read.block) }) {
		home = ir.NoBlock
	}
	// Where many edges cross, a frontier leads on to every later join, though the variable is long dead.
	written, pruned, patience := len(r.sources), false, longFrontier+2*len(r.sources)
	for i := 0; i < len(r.sources); i++ {
		frontier := r.frontiers[r.sources[i].block]
		if size := len(r.sources) + len(frontier); !pruned && size > patience {
			if pruned, patience = r.findLive(reads, 4*size), 2*size; pruned {
				for _, join := range r.sources[written:] {
					r.state[join.block].x = 0
				}
				r.sources, i = r.sources[:written], -1
				continue
			}
		}
		for _, join := range frontier {
			if (!pruned || r.live[join] == r.tries) && inside(join) {
				add(join).joins = true
			}
		}
	}
	slices.SortFunc(r.sources, func(a, b source) int { return cmp.Compare(r.place[a.block], r.place[b.block]) })
	for i := range r.sources {
		r.sources[i].above = r.dominating(i-1, r.sources[i].block)
	}
}

// longFrontier is the number of joins at which it pays to ask where a variable is live.
const longFrontier = 16

// findLive walks back from the reads to the writes, and reports whether that took no more than some steps.
func (r *reaching) findLive(reads []assignment, steps int) bool {
	if r.live == nil {
		r.live = make([]int32, len(r.state))
	}
	r.work, r.tries = r.work[:0], r.tries+1
	for _, read := range reads {
		r.work = append(r.work, read.block)
	}
	for len(r.work) > 0 {
		b := r.work[len(r.work)-1]
		if r.work = r.work[:len(r.work)-1]; r.live[b] == r.tries {
			continue
		}
		r.live[b] = r.tries
		if steps -= len(r.f.Blocks[b].Preds); steps < 0 {
			return false
		}
		for _, pred := range r.f.Blocks[b].Preds {
			if state := &r.state[pred]; state.x != r.x || state.written == ir.None {
				r.work = append(r.work, pred)
			}
		}
	}
	return true
}

// dominating climbs from a source to the first that dominates b, or to -1.
func (r *reaching) dominating(i int, b ir.BlockID) int {
	for i >= 0 && !r.dom.Dominates(r.sources[i].block, b) {
		i = r.sources[i].above
	}
	return i
}

// atEnd returns the variable as a block leaves it. It makes a phi only when one is asked for.
func (r *reaching) atEnd(b ir.BlockID) ir.Value {
	if b != ir.NoBlock && r.state[b].x != r.x {
		after, _ := slices.BinarySearchFunc(r.sources, r.place[b], func(s source, place int32) int { return cmp.Compare(r.place[s.block], place) })
		if i := r.dominating(after-1, b); i >= 0 {
			b = r.sources[i].block
		} else {
			b = ir.NoBlock
		}
	}
	if b == ir.NoBlock {
		return r.f.Undef(r.types[r.x])
	}
	state := &r.state[b]
	if state.written != ir.None {
		return state.written
	}
	if state.phi == ir.None {
		state.phi = r.f.NewValue(ir.Instr{Op: ir.OpPhi, Type: r.types[r.x], Block: b})
		r.phis = append(r.phis, state.phi)
	}
	return state.phi
}
