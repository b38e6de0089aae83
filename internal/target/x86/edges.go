package x86

// Where blocks meet, moves at the end of each predecessor put every value, and the operand of every
// phi, where the successor expects it. They all happen at once, so their order has to be found.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// place is a register, or numRegs plus a vreg for wherever that is when it is in none.
type place int32

// aside is the part of the scratch area that breaks a cycle of moves. No vreg is 0.
const aside place = numRegs

func (a *allocator) placeOf(v vreg, s *state) place {
	if r := slices.Index(s.holds[:], v); r >= 0 {
		return place(r)
	}
	return numRegs + place(a.slotOwner[v])
}

func (p place) isRegister() bool { return p < numRegs }

type move struct {
	to, from place
	v        vreg // one of its class and size
}

type mover struct {
	*allocator
	moves   []move
	readers []int32 // how many of the moves read each place
	settled regSet  // registers that have what the successor expects
}

func (a *allocator) connect() {
	m := mover{allocator: a, readers: make([]int32, numRegs+len(a.fn.vregs))}
	for b := range ir.BlockID(len(a.fn.blocks)) {
		block := &a.fn.blocks[b]
		if len(block.preds) < 2 {
			continue
		}
		a.markLive(b)
		for i, pred := range block.preds {
			a.out, a.origin = a.code[pred], ir.None
			m.plan(b, i)
			m.run()
			a.code[pred] = a.out
		}
	}
}

func (m *mover) plan(b ir.BlockID, pred int) {
	block := &m.fn.blocks[b]
	from, to := &m.exit[block.preds[pred]], &m.entry[b]
	m.settled = 0
	add := func(x move) {
		switch {
		case x.to != x.from:
			m.moves = append(m.moves, x)
			m.readers[x.from]++
		case x.to.isRegister():
			m.settled |= reg(x.to).bit()
		}
	}
	for r, v := range from.holds {
		if v == 0 || m.liveMark[v] != b || from.stored&reg(r).bit() != 0 {
			continue
		}
		if there := m.placeOf(v, to); !there.isRegister() || to.stored&reg(there).bit() != 0 {
			m.storeTo(m.home(v), reg(r), m.fn.vregs[v].size)
		}
	}
	for r, v := range to.holds {
		if v != 0 && m.liveMark[v] == b {
			add(move{place(r), m.placeOf(v, from), v})
		}
	}
	for _, p := range block.phis {
		arg := p.args[pred]
		x := move{m.placeOf(p.dst, to), m.placeOf(arg, from), p.dst}
		if x.from.isRegister() && from.stored&reg(x.from).bit() != 0 && x.to == numRegs+place(m.slotOwner[arg]) {
			continue // they share a slot, and it is there already
		}
		if m.fn.vregs[arg].source != anything {
			add(x)
		}
	}
}

// run makes the moves whose targets nothing still reads. Those to memory go first: they may need
// a register, and they free some.
func (m *mover) run() {
	for len(m.moves) > 0 {
		if !m.runReady(false) && !m.runReady(true) {
			m.breakCycle()
		}
	}
}

func (m *mover) runReady(toRegisters bool) bool {
	count := len(m.moves)
	m.moves = slices.DeleteFunc(m.moves, func(x move) bool {
		if m.readers[x.to] > 0 || x.to.isRegister() != toRegisters {
			return false
		}
		m.perform(x)
		m.readers[x.from]--
		if toRegisters {
			m.settled |= reg(x.to).bit()
		}
		return true
	})
	return len(m.moves) < count
}

func (m *mover) breakCycle() {
	first := m.moves[0]
	temporary := aside
	if r := m.idle(m.fn.vregs[first.v].class); r != noReg && r != rax && r != k0 {
		temporary = place(r)
	}
	m.perform(move{temporary, first.from, first.v})
	for i := range m.moves {
		if m.moves[i].from == first.from {
			m.moves[i].from = temporary
		}
	}
	m.readers[temporary], m.readers[first.from] = m.readers[first.from], 0
}

// idle returns a register that holds nothing of use just now, or noReg.
func (m *mover) idle(c class) reg {
	for set := m.allocatable[c] &^ m.settled; set != 0; set &= set - 1 {
		if m.readers[set.first()] == 0 {
			return set.first()
		}
	}
	return [...]reg{general: rax, vector: noReg, opmask: k0}[c]
}

func (m *mover) memoryOf(p place) operand {
	if p == aside {
		return at(areaScratch, 0)
	}
	return m.home(vreg(p - numRegs))
}

func (m *mover) perform(x move) {
	info := &m.fn.vregs[x.v]
	load := func(r reg) {
		switch {
		case x.from.isRegister():
			m.copyTo(r, direct(reg(x.from)), info.size)
		case x.from == aside:
			m.copyTo(r, m.memoryOf(aside), info.size)
		default:
			m.remake(r, vreg(x.from-numRegs))
		}
	}
	switch {
	case x.to.isRegister():
		load(reg(x.to))
	case x.from.isRegister():
		m.storeTo(m.memoryOf(x.to), reg(x.from), info.size)
	default:
		via := m.idle(info.class)
		if via == noReg {
			via = ymm0
			whole := uint8(m.fn.RegisterBytes())
			m.storeTo(at(areaScratch, 64), via, whole)
			defer m.copyTo(via, at(areaScratch, 64), whole)
		}
		load(via)
		m.storeTo(m.memoryOf(x.to), via, info.size)
	}
}
