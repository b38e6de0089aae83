package x86

// A kernel that writes outside a private array may reach a return address, and would then jump out of
// the code whose faults are caught. So each function keeps the complement of its return address just
// below it, as a seal, and traps instead of returning if the two disagree.

import "slices"

const sealBytes = 8

func (e *emitter) enter() {
	e.write(realInst{op: opAddImm, size: 8, rm: direct(rsp), imm: -int64(e.frame.size)})
	e.withSeal(opStore)
}

func (e *emitter) leave() {
	e.withSeal(opCmp)
	e.write(realInst{op: opJcc, cond: condNE, imm: int64(e.brokenSeal())})
	e.write(realInst{op: opAddImm, size: 8, rm: direct(rsp), imm: int64(e.frame.size)})
}

// withSeal stores or compares what the seal should be.
func (e *emitter) withSeal(op opcode) {
	const returnAddress = -8
	e.write(realInst{op: opMov, size: 8, reg: rax, vvvv: noReg, rm: at(areaIncoming, returnAddress)})
	e.write(realInst{op: opXorImm, size: 8, rm: direct(rax), imm: -1})
	e.write(realInst{op: op, size: 8, reg: rax, vvvv: noReg, rm: at(areaIncoming, returnAddress-sealBytes)})
}

// brokenSeal is the label of the function's trap.
func (e *emitter) brokenSeal() int { return e.labels }

// trap has the position of the function, since the store that did the harm is not known.
func (e *emitter) trap() {
	here := int32(len(e.encoder.code))
	e.write(realInst{op: opLabel, imm: int64(e.brokenSeal())})
	e.lines, e.traps = append(e.lines, line{here, e.fn.source.Pos}), append(e.traps, here)
	e.write(realInst{op: opUd2, reg: noReg, vvvv: noReg})
}

// IsBrokenSeal reports whether a fault at an offset means that a return address was overwritten.
func (c *Code) IsBrokenSeal(offset int) bool { return slices.Contains(c.traps, int32(offset)) }
