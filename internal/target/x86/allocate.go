package x86

// The allocator walks the blocks once, in order. When it runs out of registers it evicts the value
// whose next use is furthest off (Belady's rule, as Braun and Hack apply it to loops, CC 2009), and
// stores it only then, so that the cost falls on the path that had the need. A live value that is
// in no register is in its spill slot. edges.go makes the blocks agree.

import (
	"math/bits"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// state is what the registers hold.
type state struct {
	holds  [numRegs]vreg
	stored regSet // those whose value is in its spill slot too, or needs none
}

type allocator struct {
	*liveness
	pool        *pool
	allocatable [numClasses]regSet
	every       regSet
	state
	free  regSet
	where []reg

	entry, exit []state
	code        [][]realInst // by block
	out         []realInst
	reloaded    []bool // by slot owner; a store to any other slot is dropped
	labels      int    // blocks are the first

	// feeds is a phi that a value is an operand of; favourite, the register that a phi or one of its
	// operands was given. Sharing it saves a move.
	feeds     []vreg
	favourite []reg
	avoided   regSet // the favourites of the current loop's phis

	block    *block
	position int32
	origin   ir.Value
	pinned   regSet
	liveMark []ir.BlockID
}

func allocate(fn *function, p *pool) *allocator {
	blocks, regs := len(fn.blocks), len(fn.vregs)
	a := &allocator{
		liveness: analyse(fn), pool: p, allocatable: fn.allocatable(), where: make([]reg, regs), favourite: make([]reg, regs), feeds: make([]vreg, regs),
		entry: make([]state, blocks), exit: make([]state, blocks), code: make([][]realInst, blocks),
		reloaded: make([]bool, regs), liveMark: make([]ir.BlockID, regs), labels: blocks,
	}
	a.every = a.allocatable[general] | a.allocatable[vector] | a.allocatable[opmask]
	for v := range regs {
		a.where[v], a.favourite[v], a.liveMark[v] = noReg, noReg, ir.NoBlock
	}
	for b := range fn.blocks {
		for _, p := range fn.blocks[b].phis {
			for _, arg := range p.args {
				a.feeds[arg] = p.dst
			}
		}
	}
	a.out = make([]realInst, 0, int(a.end[blocks-1])*5/4)
	for b := range ir.BlockID(blocks) {
		a.enter(b)
		first := len(a.out)
		for i := range a.block.insts {
			a.position++
			a.instruction(&a.block.insts[i])
		}
		a.exit[b], a.code[b] = a.state, a.out[first:len(a.out):len(a.out)]
	}
	a.connect()
	for b := range a.code {
		a.code[b] = slices.DeleteFunc(a.code[b], func(in realInst) bool { return in.rm.area == areaSpill && !a.reloaded[in.rm.disp] })
	}
	return a
}

func (set regSet) first() reg { return reg(bits.TrailingZeros64(uint64(set))) }

func (a *allocator) emit(in realInst) {
	in.origin = a.origin
	if in.rm.area == areaSpill && !in.op.has(writes) {
		a.reloaded[in.rm.disp] = true
	}
	a.out = append(a.out, in)
}

// plain emits an instruction with no VEX register operand.
func (a *allocator) plain(op opcode, size uint8, r reg, rm operand, imm int64) {
	a.emit(realInst{op: op, size: size, reg: r, vvvv: noReg, rm: rm, imm: imm})
}

func (a *allocator) bind(v vreg, r reg, stored bool) {
	a.holds[r], a.where[v] = v, r
	a.free &^= r.bit()
	if a.stored &^= r.bit(); stored {
		a.stored |= r.bit()
	}
}

func (a *allocator) release(r reg) {
	a.where[a.holds[r]], a.holds[r] = noReg, 0
	a.free |= r.bit()
}

func (a *allocator) evict(r reg) {
	if a.stored&r.bit() == 0 {
		a.storeTo(a.home(a.holds[r]), r, a.fn.vregs[a.holds[r]].size)
	}
	a.release(r)
}

// home returns the memory that holds v when no register does. It has no area if there is none.
func (a *allocator) home(v vreg) operand {
	switch info := &a.fn.vregs[v]; info.source {
	case computed:
		return at(areaSpill, int32(a.slotOwner[v]))
	case pooled:
		return at(areaPool, int32(info.bits))
	case groupField:
		return operand{area: areaBase, base: r15, index: noReg, disp: int32(info.bits)}
	}
	return operand{}
}

func (a *allocator) storeTo(memory operand, r reg, size uint8) {
	switch {
	case r < ymm0:
		a.plain(opStore, 8, r, memory, 0)
	case r >= k0:
		a.plain(opKstore, 2, r, memory, 0)
	case size == 8:
		a.plain(opVstoreq, 8, r, memory, 0)
	default:
		a.plain(opVstoreups, size, r, memory, 0)
	}
}

// copyTo fills r from a register or from memory, and leaves the flags alone.
func (a *allocator) copyTo(r reg, from operand, size uint8) {
	switch {
	case from == direct(r):
	case r < ymm0:
		a.plain(opMov, 8, r, from, 0)
	case r >= k0:
		a.plain(opKmov, 2, r, from, 0)
	case size == 8 && from.area != noMemory:
		a.plain(opVmovq, 8, r, from, 0)
	case size == 8:
		a.plain(opVmovups, 16, r, from, 0)
	default:
		a.plain(opVmovups, size, r, from, 0)
	}
}

// fetch puts v in r, from wherever it is, and notes nothing.
func (a *allocator) fetch(r reg, v vreg) {
	info := &a.fn.vregs[v]
	if a.where[v] != noReg {
		a.copyTo(r, direct(a.where[v]), info.size)
		return
	}
	a.remake(r, v)
}

// remake is fetch for a value that is in no register.
func (a *allocator) remake(r reg, v vreg) {
	info := &a.fn.vregs[v]
	switch {
	case info.source == immediate:
		a.plain(opMovImm, 8, r, operand{}, info.bits)
	case info.source == slotAddress:
		a.plain(opLea, 8, r, at(areaSlots, int32(info.bits)), 0)
	case info.source == pooled && info.class == vector && a.pool.isZero(info.bits, info.size):
		a.emit(realInst{op: opVpxor, size: 16, reg: r, vvvv: r, rm: direct(r)})
	default:
		a.copyTo(r, a.home(v), info.size)
	}
}

// wanted is the register in which v would save a move, or noReg.
func (a *allocator) wanted(v vreg) reg {
	for range 3 {
		if v == 0 || a.favourite[v] != noReg {
			break
		}
		v = a.feeds[v]
	}
	return a.favourite[v]
}

// vacant returns a free register for v, or noReg.
func (a *allocator) vacant(v vreg) reg {
	choices := a.free & a.allocatable[a.fn.vregs[v].class] &^ a.pinned
	switch r := a.wanted(v); {
	case r != noReg && choices&r.bit() != 0:
		return r
	case choices&^a.avoided != 0:
		return (choices &^ a.avoided).first()
	case choices != 0:
		return choices.first()
	}
	return noReg
}

// take returns a register for v, at the cost of another value if need be, and pins it.
func (a *allocator) take(v vreg) reg {
	r := a.vacant(v)
	if r == noReg {
		furthest := int64(-1)
		for set := a.allocatable[a.fn.vregs[v].class] &^ a.pinned; set != 0; set &= set - 1 {
			distance := a.distance(a.holds[set.first()], a.position, a.block.loop)
			if a.stored&set.first().bit() != 0 {
				distance *= 2 // it costs no store
			}
			if distance > furthest {
				r, furthest = set.first(), distance
			}
		}
		a.evict(r)
	}
	a.pinned |= r.bit()
	return r
}

// inRegister returns the register of v, which it loads if need be, and pins it.
func (a *allocator) inRegister(v vreg) reg {
	if v == 0 {
		return noReg
	}
	if a.where[v] == noReg {
		r := a.take(v)
		a.remake(r, v)
		a.bind(v, r, true)
	}
	a.pinned |= a.where[v].bit()
	return a.where[v]
}

// anywhere returns v where it is, in a register or in memory.
func (a *allocator) anywhere(v vreg) operand {
	if a.where[v] == noReg {
		if memory := a.home(v); memory.area != noMemory {
			return memory
		}
	}
	return direct(a.inRegister(v))
}

// vacate empties registers that an instruction overwrites, and pins them.
func (a *allocator) vacate(set regSet) {
	a.pinned |= set
	for set &^= a.free; set != 0; set &= set - 1 {
		r := set.first()
		v, stored := a.holds[r], a.stored&r.bit() != 0
		if to := a.vacant(v); to == noReg {
			a.evict(r)
		} else {
			a.fetch(to, v)
			a.release(r)
			a.bind(v, to, stored)
		}
	}
}
