package x86

// Machine code before allocation: SSA over virtual registers, each of which fits a real one.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// reg is a real register: the general ones, the vector ones, then the mask registers of AVX-512.
type reg int8

const (
	rax reg = 0 // never allocated: any instruction that is spelled out may use it
	rcx reg = 1
	rdx reg = 2
	rsp reg = 4
	r15 reg = 15 // the address of the abi.Group

	ymm0    reg = 16
	k0      reg = 48 // never allocated: as a predicate it means none
	numRegs     = 56
	noReg   reg = -1
)

// number is what encodes r.
func (r reg) number() byte {
	switch {
	case r == noReg:
		return 0
	case r >= k0:
		return byte(r - k0)
	case r >= ymm0:
		return byte(r - ymm0)
	}
	return byte(r)
}

type regSet uint64

func (r reg) bit() regSet { return 1 << r }

type class uint8

const (
	general class = iota
	vector
	opmask
	numClasses
)

// vreg indexes function.vregs. 0 is none.
type vreg int32

// source says what a vreg holds. Any but a computed one can be made anywhere, and is never spilled.
type source uint8

const (
	computed    source = iota
	anything           // the operand of a phi that needs no move
	immediate          // bits
	pooled             // the constant at offset bits in the pool
	slotAddress        // of offset bits among the private variables
	groupField         // at offset bits in the abi.Group
)

type vregInfo struct {
	class  class
	source source
	size   uint8 // of its spill slot: 8, 32 or 64
	// zeroExtended: a general register's upper half is known to be clear. In general the bits
	// beyond a value's type are arbitrary, in lanes too.
	zeroExtended bool
	made         int32 // where selection put the instruction that makes it, counted from 1
	bits         int64
}

// area is what a memory operand is relative to.
type area uint8

const (
	noMemory area = iota
	areaBase      // a register
	areaPool
	areaOutgoing // arguments and results of calls
	areaScratch  // for use within one operation
	areaSpill    // disp is the vreg
	areaSlots
	areaIncoming
	areaIndexOnly
)

// The operands of an inst.
const (
	srcA = iota
	srcB
	srcC
	srcBase
	srcIndex
	srcMask // the lanes to write. The others come from C or the tied operand if it merges, and are else zero.
	numSources
)

// inst is an instruction. If it has an area, its B operand is memory, but for a gather.
type inst struct {
	op        opcode
	size      uint8 // in bytes: 1 to 8 for scalars, 16, 32 or 64 for vectors
	double    bool  // for opcodes that go by element
	cond      cond
	area      area
	scale     uint8
	kept      bool // a volatile or atomic load
	merges    bool
	broadcast bool  // its memory is one lane, for all
	dies      uint8 // a bit for each source that is not used again, then one for dst
	dst       vreg
	src       [numSources]vreg
	disp      int32
	imm       int32
	origin    ir.Value
}

const dstDies = 1 << numSources

type phi struct {
	dst  vreg
	args []vreg // by predecessor
}

// block has two successors only if each has it as its only predecessor; it then goes to the first
// if cond holds of the flags.
type block struct {
	phis         []phi
	insts        []inst
	cond         cond
	preds, succs []ir.BlockID
	cold         bool
	loop         *loop
}

// loop is a run of blocks.
type loop struct {
	parent      *loop
	first, last ir.BlockID
	innermost   bool
	residents   []vreg          // constants that keep a register throughout
	pressure    [numClasses]int // the most values live at once outside cold blocks, by class
}

type function struct {
	*unit
	source   *ir.Func
	blocks   []block
	vregs    []vregInfo
	outgoing int // bytes
	slots    int
}

// The scratch area holds a vector of indices and one of values, or what parallel moves set aside.
const (
	scratchValues = 8 * abi.MaxWidth
	scratchBytes  = 2 * scratchValues
)

func (fn *function) isComputed(v vreg) bool { return v != 0 && fn.vregs[v].source == computed }

// mergesInto reports whether a source gives the lanes that the mask leaves.
func (in *inst) mergesInto(source int) bool {
	switch encodings[in.op].form {
	case formFMA:
		return in.merges && source == int(in.imm)
	case formTernary:
		return in.merges && source == srcA
	}
	return in.merges && source == srcC
}

// exchange swaps two of an instruction's operands, and keeps its meaning if it is vpternlog.
func (in *inst) exchange(i, j int) {
	in.src[i], in.src[j] = in.src[j], in.src[i]
	if differ := (in.dies>>i ^ in.dies>>j) & 1; differ != 0 {
		in.dies ^= 1<<i | 1<<j
	}
	if in.op == opVpternlog {
		inputs := truthInputs
		inputs[i], inputs[j] = inputs[j], inputs[i]
		in.imm = int32(applyTruth(uint8(in.imm), inputs))
	}
}

// pool holds a module's vector constants, each aligned to its size.
type pool struct {
	data    []byte
	offsets map[string]int32
}

func (p *pool) add(bytes []byte) int32 {
	offset, ok := p.offsets[string(bytes)]
	if !ok {
		offset = int32(abi.AlignUp(len(p.data), len(bytes)))
		p.data = append(append(p.data, make([]byte, int(offset)-len(p.data))...), bytes...)
		p.offsets[string(bytes)] = offset
	}
	return offset
}

func (p *pool) isZero(offset int64, size uint8) bool {
	return !slices.ContainsFunc(p.data[offset:][:size], func(b byte) bool { return b != 0 })
}
