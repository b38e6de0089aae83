package x86

// Giving one instruction its registers, by the rules of its form.

import "slices"

func (a *allocator) instruction(in *inst) {
	a.origin, a.pinned = in.origin, 0
	switch in.op {
	case opCall:
		a.vacate(a.every)
	case opDivide, opMulHigh:
		a.vacate(rdx.bit())
	case opLaneLoop:
		a.vacate(rdx.bit() | rcx.bit())
	}
	for i, v := range in.src {
		if v != 0 && a.where[v] != noReg {
			a.pinned |= a.where[v].bit()
			if l := a.block.loop; l != nil && !a.fn.isComputed(v) && slices.Contains(l.residents, v) {
				in.dies &^= 1 << i
			}
		}
	}
	out := realInst{op: in.op, size: in.size, double: in.double, cond: in.cond, imm: int64(in.imm), reg: noReg, vvvv: noReg}
	form := encodings[in.op].form
	if out.broadcast = in.broadcast; in.src[srcMask] != 0 && form != formGather && form != formScatter {
		out.mask = a.inRegister(in.src[srcMask]).number()
		out.zeroing = !in.merges && !in.op.has(writes|toMask) && in.op != opVpblendm
	}
	var dst reg
	switch form {
	case formSpecial:
		dst = a.spellOut(in)
	case formTied, formTiedOne:
		dst = a.tied(in, out)
	case formFMA:
		dst = a.fma(in, out)
	case formTernary:
		dst = a.ternary(in, out)
	case formGather:
		dst = a.gather(in, out)
	case formScatter:
		out.rm, out.reg = a.memory(in), a.inRegister(in.src[srcA])
		out.mask = a.spentMask(in)
		a.emit(out)
	default:
		dst = a.simple(in, out)
	}
	a.releaseDying(in)
	if in.dst != 0 && in.dies&dstDies == 0 {
		a.bind(in.dst, dst, false)
		if phi := a.feeds[in.dst]; phi != 0 && a.favourite[phi] == noReg {
			a.favourite[phi] = dst
		}
	}
}

func (in *inst) diesAt(source int) bool { return in.dies>>source&1 != 0 }

func (a *allocator) releaseDying(in *inst) {
	for i, v := range in.src {
		if in.diesAt(i) && a.where[v] != noReg {
			a.pinned &^= a.where[v].bit()
			a.release(a.where[v])
		}
	}
}

// result returns the register for dst, which may be that of a source that dies.
func (a *allocator) result(in *inst) reg {
	a.releaseDying(in)
	return a.take(in.dst)
}

func (in *inst) swap() { in.exchange(srcA, srcB) }

// memory returns the instruction's own memory operand.
func (a *allocator) memory(in *inst) operand {
	return operand{in.area, a.inRegister(in.src[srcBase]), a.inRegister(in.src[srcIndex]), in.scale, in.disp}
}

// second returns the B operand.
func (a *allocator) second(in *inst) operand {
	switch {
	case in.area != noMemory:
		return a.memory(in)
	case in.op.has(regOnly):
		return direct(a.inRegister(in.src[srcB]))
	}
	return a.anywhere(in.src[srcB])
}

func (a *allocator) simple(in *inst, out realInst) reg {
	if in.op.has(commutes) && in.area == noMemory && a.where[in.src[srcA]] == noReg {
		in.swap()
	}
	first, third, dst := a.inRegister(in.src[srcA]), noReg, noReg
	if !in.merges {
		third = a.inRegister(in.src[srcC])
	}
	form := encodings[in.op].form
	if form != formNone && form != formMR {
		out.rm = a.second(in)
	}
	switch {
	case in.merges:
		dst = a.overwritable(in, srcC)
	case in.dst != 0:
		dst = a.result(in)
	}
	switch form {
	case formRM, formRVM, formRVMR:
		out.reg, out.vvvv, out.is4 = dst, first, third
	case formVM:
		out.vvvv = dst
	case formMR:
		out.reg, out.rm = first, direct(dst)
	case formStoreVia:
		out.reg, out.vvvv = third, first
	default:
		out.reg = first
	}
	if in.op == opCmpImm && in.imm == 0 && out.rm.area == noMemory {
		out.op, out.reg = opTest, out.rm.base
	}
	a.emit(out)
	return dst
}

// expendable reports whether a source is in a register that the instruction may overwrite.
func (a *allocator) expendable(in *inst, source int) bool {
	return in.diesAt(source) && a.where[in.src[source]] != noReg
}

// overwritable returns a register that holds a source and is to hold dst. The other operands must
// have been placed.
func (a *allocator) overwritable(in *inst, source int) reg {
	if a.expendable(in, source) {
		return a.where[in.src[source]]
	}
	r := a.take(in.dst)
	a.fetch(r, in.src[source])
	return r
}

func (a *allocator) tied(in *inst, out realInst) reg {
	if in.area == noMemory && in.src[srcB] != 0 && !a.expendable(in, srcA) && a.expendable(in, srcB) {
		if in.op == opCmov {
			out.cond = out.cond.not()
		}
		if in.op == opCmov || in.op.has(commutes) {
			in.swap()
		}
	}
	if encodings[in.op].form == formTied {
		out.rm = a.second(in)
	}
	if first := a.where[in.src[srcA]]; first != noReg && !in.diesAt(srcA) {
		if sum, ok := asAddress(&out, first); ok {
			dst := a.result(in)
			a.plain(opLea, in.size, dst, sum, 0)
			return dst
		}
	}
	dst := a.overwritable(in, srcA)
	if encodings[in.op].form == formTied {
		out.reg = dst
	} else {
		out.rm = direct(dst)
	}
	a.emit(out)
	return dst
}

// asAddress expresses an addition or a small shift of first as lea does, which overwrites nothing.
func asAddress(out *realInst, first reg) (operand, bool) {
	switch {
	case out.op == opAddImm:
		return operand{area: areaBase, base: first, index: noReg, disp: int32(out.imm)}, true
	case out.op == opAdd && out.rm.area == noMemory:
		return operand{area: areaBase, base: first, index: out.rm.base, scale: 1}, true
	case out.op == opShlImm && out.imm <= 3:
		return operand{area: areaIndexOnly, base: noReg, index: first, scale: 1 << out.imm}, true
	}
	return operand{}, false
}

// fma picks the operand to overwrite, and with it one of the three encodings. One that merges has
// that operand in imm.
func (a *allocator) fma(in *inst, out realInst) reg {
	victim := int(in.imm)
	if !in.merges {
		victim = a.victim(in)
	}
	if victim == srcB {
		in.swap()
		victim = srcA
	}
	switch ownMemory := in.area != noMemory; {
	case victim == srcC:
		if !ownMemory && a.where[in.src[srcA]] == noReg {
			in.swap()
		}
		out.op, out.vvvv, out.rm = in.op+fma231, a.inRegister(in.src[srcA]), a.second(in)
	case !ownMemory && a.where[in.src[srcC]] == noReg:
		out.op, out.vvvv, out.rm = in.op+fma213, a.inRegister(in.src[srcB]), a.anywhere(in.src[srcC])
	default:
		out.vvvv, out.rm = a.inRegister(in.src[srcC]), a.second(in)
	}
	out.reg = a.overwritable(in, victim)
	a.emit(out)
	return out.reg
}

// victim picks the operand to overwrite. It prefers an operand that dies, best in the register that dst wants; then one that has to
// be loaded anyway.
func (a *allocator) victim(in *inst) int {
	victim, best := srcC, 0
	for _, source := range [...]int{srcC, srcA, srcB} {
		score := 0
		switch v := in.src[source]; {
		case v == 0:
		case a.expendable(in, source) && a.where[v] == a.wanted(in.dst):
			score = 3
		case a.expendable(in, source):
			score = 2
		case a.where[v] == noReg:
			score = 1
		}
		if score > best {
			victim, best = source, score
		}
	}
	return victim
}

// ternary overwrites whichever operand suits, if the instruction can be rewritten for that.
func (a *allocator) ternary(in *inst, out realInst) reg {
	switch {
	case in.op == opVpternlog:
		if !in.merges {
			in.exchange(srcA, a.victim(in))
		}
		if in.area == noMemory && a.where[in.src[srcC]] == noReg {
			in.exchange(srcB, srcC)
		}
		out.imm = int64(in.imm)
	case !a.expendable(in, srcA):
		in.exchange(srcA, srcC)
		out.op = opVpermi2
	}
	out.vvvv, out.rm = a.inRegister(in.src[srcC]), a.second(in)
	out.reg = a.overwritable(in, srcA)
	a.emit(out)
	return out.reg
}

// spentMask returns a copy of the mask for a gather or scatter to clear.
func (a *allocator) spentMask(in *inst) uint8 {
	if a.expendable(in, srcMask) {
		return a.where[in.src[srcMask]].number()
	}
	r := a.take(in.src[srcMask])
	a.fetch(r, in.src[srcMask])
	return r.number()
}

// gather needs a copy of the mask, which it clears, and a result that shares no operand's register.
func (a *allocator) gather(in *inst, out realInst) reg {
	out.rm = a.memory(in)
	if out.reg = a.take(in.dst); in.src[srcMask] != 0 {
		out.mask = a.spentMask(in)
	} else {
		out.vvvv = a.take(in.dst)
		a.fetch(out.vvvv, in.src[srcB])
	}
	a.emit(realInst{op: opVpxor, size: 16, reg: out.reg, vvvv: out.reg, rm: direct(out.reg)})
	a.emit(out)
	return out.reg
}

// spellOut emits the instructions that a special one stands for.
func (a *allocator) spellOut(in *inst) reg {
	from, size := rax, in.size
	switch in.op {
	case opSet:
		dst := a.result(in)
		a.emit(realInst{op: opSetByte, size: 1, cond: in.cond, reg: noReg, vvvv: noReg, rm: direct(rax)})
		a.plain(opMovzxB, 4, dst, direct(rax), 0)
		return dst
	case opDivide, opMulHigh:
		from = a.wideArithmetic(in)
	case opCAS:
		memory, next := a.memory(in), a.inRegister(in.src[srcC])
		a.fetch(rax, in.src[srcA])
		a.plain(opCmpxchg, size, next, memory, 0)
	case opLaneLoop:
		a.laneLoop(in)
		return noReg
	default:
		a.plain(in.op, size, noReg, operand{}, int64(in.imm))
		return noReg
	}
	dst := a.result(in)
	a.plain(opMov, size, dst, direct(from), 0)
	return dst
}

// wideArithmetic divides or multiplies in rdx:rax, and returns the one that has the result.
func (a *allocator) wideArithmetic(in *inst) reg {
	operand, signed := a.anywhere(in.src[srcB]), in.imm&signedOperands != 0
	a.fetch(rax, in.src[srcA])
	var op opcode
	switch {
	case in.op == opMulHigh && signed:
		op = opImulWide
	case in.op == opMulHigh:
		op = opMulWide
	case signed:
		op = opIdivWide
		a.plain(opCdq, in.size, noReg, operand, 0)
	default:
		op = opDivWide
		a.plain(opXor, 4, rdx, direct(rdx), 0)
	}
	a.plain(op, in.size, noReg, operand, 0)
	if in.op == opDivide && in.imm&wantRemainder == 0 {
		return rax
	}
	return rdx
}

// laneLoop loops over the bits of rax, with the lane in rcx and its index in rdx.
func (a *allocator) laneLoop(in *inst) {
	target := a.memory(in)
	target.index = rdx
	again, done := int64(a.labels), int64(a.labels+1)
	a.labels += 2
	lane := func(disp int32, size uint8) operand { return operand{areaScratch, noReg, rcx, size, disp} }
	word := uint8(4)
	if in.imm&longMask != 0 {
		word = 8
	}

	a.fetch(rax, in.src[srcA])
	a.plain(opTest, word, rax, direct(rax), 0)
	a.emit(realInst{op: opJcc, cond: condE, imm: done})
	a.emit(realInst{op: opLabel, imm: again})
	a.plain(opTzcnt, word, rcx, direct(rax), 0)
	if in.double {
		a.plain(opMov, 8, rdx, lane(0, 8), 0)
	} else {
		a.plain(opMovsxd, 8, rdx, lane(0, 4), 0)
	}
	value, size := lane(scratchValues, max(4, in.size)), max(4, in.size)
	if in.imm&gathering != 0 {
		a.plain(scalarLoads[in.size], size, rdx, target, 0)
		a.plain(opStore, size, rdx, value, 0)
	} else {
		a.plain(opMov, size, rcx, value, 0)
		a.plain(scalarStores[in.size], in.size, rcx, target, 0)
	}
	a.emit(realInst{op: opBlsr, size: word, reg: noReg, vvvv: rax, rm: direct(rax)})
	a.emit(realInst{op: opJcc, cond: condNE, imm: again})
	a.emit(realInst{op: opLabel, imm: done})
}
