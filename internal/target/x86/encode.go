package x86

// The encoder turns instructions with real operands into bytes.

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// operand is a register, or memory if it has an area.
type operand struct {
	area        area
	base, index reg // base is the register itself, if there is no area
	scale       uint8
	disp        int32
}

func direct(r reg) operand { return operand{base: r, index: noReg} }

func at(a area, disp int32) operand { return operand{area: a, base: noReg, index: noReg, disp: disp} }

// realInst is an instruction with real operands, named by the fields that encode them.
type realInst struct {
	op                 opcode
	size               uint8
	double             bool
	cond               cond
	reg, vvvv, is4     reg
	mask               uint8 // the number of a mask register, or 0
	zeroing, broadcast bool
	rm                 operand
	origin             ir.Value
	imm                int64
}

// fixup is a 32-bit field that is to hold the distance from end to a target.
type fixup struct {
	field, end int32
	target     int32
}

type encoder struct {
	code     []byte
	poolRefs []fixup // target: offset in the pool
}

func fitsInt8(n int64) bool  { return n == int64(int8(n)) }
func fitsInt32(n int64) bool { return n == int64(int32(n)) }

// high is the bit of a register's number that does not fit in ModRM.
func high(r reg) byte { return r.number() >> 3 & 1 }

// upper is the bit that only EVEX has room for.
func upper(r reg) byte { return r.number() >> 4 }

func (e *encoder) bytes(b ...byte) { e.code = append(e.code, b...) }

func (e *encoder) int32(n int32) { e.code = binary.LittleEndian.AppendUint32(e.code, uint32(n)) }

// encode takes any instruction but a jump or call. Memory is in areaBase, areaIndexOnly or areaPool.
func (e *encoder) encode(in *realInst) {
	switch in.op {
	case opMovImm:
		e.moveImmediate(in.reg, in.imm)
		return
	case opMfence:
		e.bytes(0x0f, 0xae, 0xf0)
		return
	}
	enc := &encodings[in.op]
	field, rm := in.reg, in.rm
	switch enc.form {
	case formVM, formTiedOne, formOne:
		field = reg(enc.ext)
	case formNone:
		field, rm = 0, direct(0)
	}
	code, immBytes := enc.code, 0
	switch {
	case enc.traits&withCond != 0:
		code += byte(in.cond)
	case enc.form == formFMA && in.size < 16:
		code++
	case enc.traits&imm32 != 0 && !fitsInt8(in.imm):
		immBytes = 4
	case enc.traits&imm32 != 0:
		code, immBytes = code+2, 1
	case enc.traits&imm8 != 0 || enc.form == formRVMR:
		immBytes = 1
	}
	dispUnit := int32(1)
	switch {
	case in.needsEVEX() && enc.traits&vexOnly != 0:
		panic("no EVEX form of " + in.String())
	case in.needsEVEX():
		e.evexPrefix(in, enc, field, rm)
		dispUnit = in.memoryBytes()
	case enc.traits&vex != 0:
		e.vexPrefix(in, enc, field, rm)
	default:
		e.legacyPrefix(in, enc, field, rm)
	}
	e.bytes(code)
	if enc.form != formNone {
		e.modRM(field, rm, immBytes, dispUnit)
	}
	switch {
	case enc.form == formRVMR:
		e.bytes(byte(in.is4) << 4)
	case immBytes == 1:
		e.bytes(byte(in.imm))
	case immBytes == 4:
		e.int32(int32(in.imm))
	}
}

func (e *encoder) moveImmediate(r reg, n int64) {
	switch low := byte(r) & 7; {
	case n >= 0 && n <= math.MaxUint32:
		if high(r) != 0 {
			e.bytes(0x41)
		}
		e.bytes(0xb8 + low)
		e.int32(int32(n))
	case fitsInt32(n):
		e.bytes(0x48|high(r), 0xc7, 0xc0|low)
		e.int32(int32(n))
	default:
		e.bytes(0x48|high(r), 0xb8+low)
		e.code = binary.LittleEndian.AppendUint64(e.code, uint64(n))
	}
}

func (e *encoder) legacyPrefix(in *realInst, enc *encoding, field reg, rm operand) {
	if enc.traits&locked != 0 {
		e.bytes(0xf0)
	}
	if enc.traits&sized != 0 && in.size == 2 {
		e.bytes(0x66)
	}
	if enc.prefix != 0 {
		e.bytes([...]byte{p66: 0x66, pF3: 0xf3, pF2: 0xf2}[enc.prefix])
	}
	rex := high(field)<<2 | high(rm.index)<<1 | high(rm.base)
	if enc.traits&sized != 0 && in.size == 8 {
		rex |= 8
	}
	// Without a REX prefix, byte registers 4 to 7 are ah to bh.
	if rex != 0 || in.op == opStoreB && field >= 4 || enc.rmSize == 1 && rm.area == noMemory && rm.base >= 4 {
		e.bytes(0x40 | rex)
	}
	if enc.space == m0F {
		e.bytes(0x0f)
	}
}

func (e *encoder) vexPrefix(in *realInst, enc *encoding, field reg, rm operand) {
	last := enc.prefix
	if enc.traits&byElement != 0 {
		last = elementPrefix(in)
	}
	if in.size == 32 || enc.traits&longVEX != 0 {
		last |= 4
	}
	last |= ^in.vvvv.number() & 15 << 3
	wide := in.vexW()
	extension := high(rm.index)<<6 | high(rm.base)<<5
	if !wide && extension == 0 && enc.space == m0F {
		e.bytes(0xc5, ^high(field)<<7|last)
		return
	}
	if wide {
		last |= 0x80
	}
	e.bytes(0xc4, (high(field)<<7|extension)^0xe0|enc.space, last)
}

func (in *realInst) vexW() bool {
	return in.op.has(w1) || in.op.has(sized) && in.size == 8 || encodings[in.op].form == formFMA && in.double
}

func (in *realInst) needsEVEX() bool {
	if !in.op.has(vex | evex) {
		return false
	}
	return in.op.has(evex) || in.size == 64 || in.mask != 0 || in.broadcast ||
		upper(in.reg)|upper(in.vvvv)|upper(in.rm.base)|upper(in.rm.index) != 0
}

// memoryBytes is how much of memory an instruction takes at once. EVEX counts short displacements in it.
func (in *realInst) memoryBytes() int32 {
	if form := encodings[in.op].form; in.broadcast || form == formGather || form == formScatter {
		return int32(in.op.laneBytes(in.double))
	}
	return int32(in.op.rmBytes(in.size))
}

func (e *encoder) evexPrefix(in *realInst, enc *encoding, field reg, rm operand) {
	x, v := high(rm.index), upper(in.vvvv)|upper(rm.index)
	if rm.area == noMemory {
		x = upper(rm.base)
	}
	second := enc.prefix
	if enc.traits&byElement != 0 {
		second = elementPrefix(in)
	}
	if in.vexW() || in.op.laneBytes(in.double) == 8 {
		second |= 0x80
	}
	third := in.size/32<<5 | (v^1)<<3 | in.mask
	if in.broadcast {
		third |= 0x10
	}
	if in.zeroing {
		third |= 0x80
	}
	e.bytes(0x62, (high(field)<<7|x<<6|high(rm.base)<<5|upper(field)<<4)^0xf0|enc.space, second|^in.vvvv.number()&15<<3|4, third)
}

// elementPrefix is 0 to 3 for ps, pd, ss and sd.
func elementPrefix(in *realInst) (prefix byte) {
	if in.size < 16 {
		prefix = 2
	}
	if in.double {
		prefix++
	}
	return prefix
}

func (e *encoder) modRM(field reg, rm operand, immBytes int, dispUnit int32) {
	head := byte(field) & 7 << 3
	switch rm.area {
	case noMemory:
		e.bytes(0xc0 | head | byte(rm.base)&7)
		return
	case areaPool:
		e.bytes(head | 5)
		here := int32(len(e.code))
		e.poolRefs = append(e.poolRefs, fixup{here, here + 4 + int32(immBytes), rm.disp})
		e.int32(0)
		return
	}
	index := byte(rsp) << 3 // none
	if rm.index != noReg {
		index = byte(bits.TrailingZeros8(rm.scale))<<6 | byte(rm.index)&7<<3
	}
	if rm.area == areaIndexOnly {
		e.bytes(head|4, index|5)
		e.int32(rm.disp)
		return
	}
	base := byte(rm.base) & 7
	switch {
	case rm.disp%dispUnit != 0 || !fitsInt8(int64(rm.disp/dispUnit)):
		head |= 0x80
	case rm.disp != 0 || base == 5: // rbp and r13 have no form without a displacement
		head |= 0x40
	}
	if rm.index != noReg || base == 4 {
		e.bytes(head|4, index|base)
	} else {
		e.bytes(head | base)
	}
	if head&0x80 != 0 {
		e.int32(rm.disp)
	} else if head&0x40 != 0 {
		e.bytes(byte(rm.disp / dispUnit))
	}
}

// nops holds the no-operation of each length that Intel's manual recommends.
var nops = [...]string{
	"", "\x90", "\x66\x90", "\x0f\x1f\x00", "\x0f\x1f\x40\x00", "\x0f\x1f\x44\x00\x00", "\x66\x0f\x1f\x44\x00\x00",
	"\x0f\x1f\x80\x00\x00\x00\x00", "\x0f\x1f\x84\x00\x00\x00\x00\x00", "\x66\x0f\x1f\x84\x00\x00\x00\x00\x00",
}

func (e *encoder) align(to int) {
	for gap := -len(e.code) & (to - 1); gap > 0; gap = -len(e.code) & (to - 1) {
		e.code = append(e.code, nops[min(gap, len(nops)-1)]...)
	}
}

// reference appends a 32-bit field that ends an instruction, for patch to fill.
func (e *encoder) reference(target int32) fixup {
	e.int32(0)
	return fixup{int32(len(e.code)) - 4, int32(len(e.code)), target}
}

func (e *encoder) patch(f fixup, address int32) {
	binary.LittleEndian.PutUint32(e.code[f.field:], uint32(address-f.end))
}
