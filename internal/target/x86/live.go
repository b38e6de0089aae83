package x86

// Liveness, and what the allocator needs to guess which value it will miss least.

import (
	"math"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// liveness numbers the instructions in block order. A block has one more position before them, for
// its phis, and one after, where the phis of its successor take their operands.
type liveness struct {
	fn         *function
	start, end []int32
	liveIn     [][]vreg // without the block's own phis
	// from and to span the positions at which a register may be live.
	from, to []int32
	defined  []int32
	// slotOwner is the value whose spill slot each has: its own, or that of the loop's phi that it feeds.
	slotOwner []vreg
	// uses[useStart[v]:useStart[v+1]] are the positions outside cold blocks that use v.
	useStart, uses []int32
}

// eachUse visits the uses of registers, in order of position.
func (l *liveness) eachUse(visit func(v vreg, b ir.BlockID, position int32)) {
	for b := range ir.BlockID(len(l.fn.blocks)) {
		block := &l.fn.blocks[b]
		for i := range block.insts {
			for _, v := range block.insts[i].src {
				if v != 0 {
					visit(v, b, l.start[b]+1+int32(i))
				}
			}
		}
		phis, pred := l.fn.phisAfter(b)
		for _, p := range phis {
			visit(p.args[pred], b, l.end[b])
		}
	}
}

// phisAfter returns the phis that b leads to, and which of their operands it gives.
func (fn *function) phisAfter(b ir.BlockID) ([]phi, int) {
	if succs := fn.blocks[b].succs; len(succs) == 1 {
		next := &fn.blocks[succs[0]]
		return next.phis, fn.source.PredIndex(succs[0], b)
	}
	return nil, 0
}

func analyse(fn *function) *liveness {
	blocks, regs := len(fn.blocks), len(fn.vregs)
	l := &liveness{
		fn: fn, start: make([]int32, blocks), end: make([]int32, blocks), liveIn: make([][]vreg, blocks),
		defined: slices.Repeat([]int32{-1}, regs), useStart: make([]int32, regs+2),
	}
	home, position := make([]ir.BlockID, regs), int32(0)
	for b := range ir.BlockID(blocks) {
		l.start[b] = position
		for _, p := range fn.blocks[b].phis {
			l.defined[p.dst], home[p.dst] = position, b
		}
		for i := range fn.blocks[b].insts {
			position++
			dst := fn.blocks[b].insts[i].dst
			l.defined[dst], home[dst] = position, b
		}
		l.end[b], position = position+1, position+2
	}
	l.from, l.to = slices.Clone(l.defined), slices.Clone(l.defined)
	l.findLiveIn(home, l.listUses(home))
	l.markDeaths()
	l.pairSlots(home)
	return l
}

type remoteUse struct {
	v vreg
	b ir.BlockID
}

// listUses fills in uses, and returns those outside the defining block, by register.
func (l *liveness) listUses(home []ir.BlockID) (remote []remoteUse) {
	l.eachUse(func(v vreg, b ir.BlockID, position int32) {
		if !l.fn.blocks[b].cold {
			l.useStart[v+2]++
		}
		if l.fn.isComputed(v) {
			l.cover(v, position)
			if home[v] != b {
				remote = append(remote, remoteUse{v, b})
			}
		}
	})
	for i := 1; i < len(l.useStart); i++ {
		l.useStart[i] += l.useStart[i-1]
	}
	l.uses = make([]int32, l.useStart[len(l.useStart)-1])
	l.eachUse(func(v vreg, b ir.BlockID, position int32) {
		if !l.fn.blocks[b].cold {
			l.uses[l.useStart[v+1]] = position
			l.useStart[v+1]++
		}
	})
	slices.SortFunc(remote, func(x, y remoteUse) int { return int(x.v - y.v) })
	return remote
}

func (l *liveness) cover(v vreg, position int32) {
	l.from[v], l.to[v] = min(l.from[v], position), max(l.to[v], position)
}

// findLiveIn walks back from each use to the definition.
func (l *liveness) findLiveIn(home []ir.BlockID, remote []remoteUse) {
	visited := make([]vreg, len(l.fn.blocks))
	var work []ir.BlockID
	for _, use := range remote {
		v := use.v
		for work = append(work, use.b); len(work) > 0; {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			if visited[b] == v || b == home[v] {
				continue
			}
			visited[b], l.liveIn[b] = v, append(l.liveIn[b], v)
			l.cover(v, l.start[b])
			for _, pred := range l.fn.blocks[b].preds {
				l.cover(v, l.end[pred])
				work = append(work, pred)
			}
		}
	}
	for b := range ir.BlockID(len(l.fn.blocks)) {
		phis, _ := l.fn.phisAfter(b)
		for _, p := range phis {
			l.cover(p.dst, l.end[b])
		}
	}
}

// markDeaths marks the last uses, and finds each loop's pressure. A constant lives only within a block.
func (l *liveness) markDeaths() {
	fn := l.fn
	liveAt := slices.Repeat([]ir.BlockID{ir.NoBlock}, len(fn.vregs))
	for b := range ir.BlockID(len(fn.blocks)) {
		block := &fn.blocks[b]
		var live, most [numClasses]int
		revive := func(v vreg) bool {
			if v == 0 || liveAt[v] == b {
				return false
			}
			liveAt[v] = b
			if info := &fn.vregs[v]; info.source == computed {
				live[info.class]++
				most[info.class] = max(most[info.class], live[info.class])
			}
			return true
		}
		for _, succ := range block.succs {
			for _, v := range l.liveIn[succ] {
				revive(v)
			}
		}
		phis, pred := fn.phisAfter(b)
		for _, p := range phis {
			revive(p.args[pred])
		}
		for i := len(block.insts) - 1; i >= 0; i-- {
			in := &block.insts[i]
			if in.dst != 0 {
				if revive(in.dst) {
					in.dies |= dstDies
				}
				liveAt[in.dst] = ir.NoBlock
				live[fn.vregs[in.dst].class]--
			}
			for j, v := range in.src {
				if v != 0 && liveAt[v] != b {
					in.dies |= 1 << j
				}
			}
			for _, v := range in.src {
				revive(v)
			}
			if in.op == opCall {
				most = [...]int{math.MaxInt32, math.MaxInt32, math.MaxInt32}
			}
		}
		for outer := block.loop; outer != nil && !block.cold; outer = outer.parent {
			for c := range most {
				outer.pressure[c] = max(outer.pressure[c], most[c])
			}
		}
	}
}

// pairSlots lets a loop's phi share its slot with its next value, if it is dead when that is made.
// A loop with more variables than registers then copies nothing from slot to slot.
func (l *liveness) pairSlots(home []ir.BlockID) {
	fn := l.fn
	l.slotOwner = make([]vreg, len(fn.vregs))
	for v := range l.slotOwner {
		l.slotOwner[v] = vreg(v)
	}
	paired, liveOut := make([]bool, len(fn.vregs)), map[ir.BlockID]map[vreg]bool{}
	leaves := func(v vreg, b ir.BlockID) bool {
		if liveOut[b] == nil {
			liveOut[b] = map[vreg]bool{}
			for _, succ := range fn.blocks[b].succs {
				for _, live := range l.liveIn[succ] {
					liveOut[b][live] = true
				}
			}
		}
		return liveOut[b][v]
	}
	for b := range ir.BlockID(len(fn.blocks)) {
		head := &fn.blocks[b]
		if head.loop == nil || head.loop.first != b {
			continue
		}
		for _, p := range head.phis {
			next, info := p.args[slices.Index(head.preds, slices.Max(head.preds))], &fn.vregs[p.dst]
			if head.loop.pressure[info.class] < minRegisters || !fn.isComputed(next) || paired[next] || paired[p.dst] ||
				l.defined[next] <= l.start[b] || fn.blocks[home[next]].cold || fn.vregs[next].size != info.size {
				continue
			}
			uses := l.usesOf(p.dst)
			if later, _ := slices.BinarySearch(uses, l.defined[next]+1); later < len(uses) && uses[later] <= l.end[home[next]] || leaves(p.dst, home[next]) {
				continue
			}
			l.slotOwner[next], paired[next], paired[p.dst] = p.dst, true, true
			l.cover(p.dst, l.from[next])
			l.cover(p.dst, l.to[next])
		}
	}
}

// minRegisters is a pressure below which no general or vector register is spilled.
const minRegisters = 12

func (l *liveness) usesOf(v vreg) []int32 { return l.uses[l.useStart[v]:l.useStart[v+1]] }

// usesIn counts the uses of v in a loop.
func (l *liveness) usesIn(v vreg, in *loop) int {
	uses := l.usesOf(v)
	first, _ := slices.BinarySearch(uses, l.start[in.first])
	last, _ := slices.BinarySearch(uses, l.end[in.last]+1)
	return last - first
}

// distance estimates how long after a position, within a loop, v is next used.
func (l *liveness) distance(v vreg, position int32, within *loop) int64 {
	const leavingALoop = 1 << 32
	uses := l.usesOf(v)
	next, _ := slices.BinarySearch(uses, position)
	var extra int64
	for ; within != nil; within, extra = within.parent, extra+leavingALoop {
		start, end := l.start[within.first], l.end[within.last]
		if next < len(uses) && uses[next] <= end {
			break
		}
		if l.defined[v] < start && next > 0 && uses[next-1] >= start {
			first, _ := slices.BinarySearch(uses, start)
			return extra + int64(end-position+uses[first]-start)
		}
	}
	if next == len(uses) {
		return extra + leavingALoop
	}
	return extra + int64(uses[next]-position)
}
