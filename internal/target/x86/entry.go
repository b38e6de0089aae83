package x86

// What the registers hold at the start of a block: what they held after its likeliest predecessor,
// or at the head of a loop, what the loop has most use for.

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

func (a *allocator) markLive(b ir.BlockID) {
	for _, v := range a.liveIn[b] {
		a.liveMark[v] = b
	}
	if l := a.fn.blocks[b].loop; l != nil {
		for _, v := range l.residents {
			a.liveMark[v] = b
		}
	}
}

func (a *allocator) enter(b ir.BlockID) {
	a.block, a.position, a.pinned = &a.fn.blocks[b], a.start[b], 0
	for _, v := range a.holds {
		a.where[v] = noReg
	}
	a.state, a.free = state{}, a.every
	if b == 0 {
		return
	}
	a.markLive(b)
	likeliest := a.likeliestPred(b)
	before := &a.exit[a.block.preds[likeliest]]
	for r, v := range before.holds {
		if v != 0 && a.liveMark[v] == b {
			a.bind(v, reg(r), before.stored&reg(r).bit() != 0)
		}
	}
	if l := a.block.loop; l != nil && l.first == b {
		a.enterLoop(l, before, likeliest)
	} else {
		a.placePhis(a.block.phis, before, likeliest)
	}
	a.avoided = 0
	if l := a.block.loop; l != nil {
		const maxConsulted = 256 // or a huge loop would cost its phis times its blocks
		phis := a.fn.blocks[l.first].phis
		for _, p := range phis[:min(len(phis), maxConsulted)] {
			if r := a.favourite[p.dst]; r != noReg {
				a.avoided |= r.bit()
			}
		}
	}
	a.entry[b] = a.state
}

// likeliestPred returns the index of the last predecessor that has been allocated and is not cold.
func (a *allocator) likeliestPred(b ir.BlockID) int {
	best, bestRank := 0, -1
	for i, pred := range a.block.preds {
		rank := int(pred)
		if !a.fn.blocks[pred].cold {
			rank += len(a.fn.blocks)
		}
		if pred < b && rank > bestRank {
			best, bestRank = i, rank
		}
	}
	return best
}

// placePhis gives phis the registers that are free: best, those of their operands from one edge.
func (a *allocator) placePhis(phis []phi, before *state, pred int) {
	place := func(p phi, r reg) {
		a.bind(p.dst, r, false)
		a.favourite[p.dst] = r
	}
	for _, p := range phis {
		if r := reg(slices.Index(before.holds[:], p.args[pred])); r != noReg && a.free&r.bit() != 0 {
			place(p, r)
		}
	}
	for _, p := range phis {
		if a.where[p.dst] == noReg {
			if r := a.vacant(p.dst); r != noReg {
				place(p, r)
			}
		}
	}
}

// enterLoop keeps in registers only as many values from outside as the loop's own leave room for.
// The rest stay in memory, which costs little where they can be memory operands.
func (a *allocator) enterLoop(l *loop, before *state, pred int) {
	type candidate struct {
		v    vreg
		uses int
	}
	var candidates []candidate
	var outside, room [numClasses]int
	for _, v := range a.liveIn[l.first] {
		outside[a.fn.vregs[v].class]++
		if uses := a.usesIn(v, l); uses > 0 || a.where[v] != noReg {
			candidates = append(candidates, candidate{v, uses})
		}
	}
	var crowded [numClasses]bool
	for c, set := range a.allocatable {
		// One is kept back for constants and reloads.
		spare := bits.OnesCount64(uint64(set)) - 1 - l.pressure[c]
		room[c], crowded[c] = spare+outside[c], spare < 0
	}
	slices.SortStableFunc(candidates, func(x, y candidate) int { return cmp.Compare(y.uses, x.uses) })
	var chosen []vreg
	for _, x := range candidates {
		c, r := a.fn.vregs[x.v].class, a.where[x.v]
		if room[c]--; room[c] >= 0 {
			chosen = append(chosen, x.v)
		} else if r != noReg {
			a.release(r)
		}
	}

	phis := slices.Clone(a.block.phis)
	slices.SortStableFunc(phis, func(x, y phi) int {
		return cmp.Compare(a.distance(x.dst, a.position, l), a.distance(y.dst, a.position, l))
	})
	a.placePhis(phis, before, pred)
	for _, v := range chosen {
		if r := a.where[v]; r == noReg {
			if r = a.vacant(v); r != noReg {
				a.bind(v, r, true)
			}
		} else if crowded[a.fn.vregs[v].class] {
			a.stored |= r.bit() // once, before the loop, in case it is evicted within
		}
	}
	if l.innermost && !a.block.cold {
		a.settleConstants(l, room)
	}
}

// settleConstants gives the registers that a loop has to spare to constants that it would load.
func (a *allocator) settleConstants(l *loop, room [numClasses]int) {
	const kept = 2 // for the copies that instructions make
	for b := l.first; b <= l.last; b++ {
		block := &a.fn.blocks[b]
		for i := 0; i < len(block.insts) && !block.cold; i++ {
			for source, v := range block.insts[i].src {
				c := a.fn.vregs[v].class
				if v == 0 || a.fn.isComputed(v) || a.where[v] != noReg || room[c] < kept || source == srcB && a.fn.vregs[v].source != immediate {
					continue
				}
				if r := a.vacant(v); r != noReg {
					a.bind(v, r, true)
					l.residents = append(l.residents, v)
					room[c]--
				}
			}
		}
	}
}
