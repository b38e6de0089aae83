package x86

// Machine code before allocation: SSA over virtual registers, each of which fits a real one.

import "github.com/trefoil-cl/trefoil/internal/ir"

// reg is a real register: the general ones, then the vector ones.
type reg int8

const (
	rax reg = 0 // never allocated: any instruction that is spelled out may use it
	rcx reg = 1
	rdx reg = 2
	rsp reg = 4
	r15 reg = 15 // the address of the abi.Group

	ymm0    reg = 16
	numRegs     = 32
	noReg   reg = -1
)

type regSet uint32

func (r reg) bit() regSet { return 1 << r }

type class uint8

const (
	general class = iota
	vector
)

var allocatable = [2]regSet{general: 0xffff &^ (1<<rax | 1<<rsp | 1<<r15), vector: 0xffff << ymm0}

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
	size   uint8 // of its spill slot: 8 or 32
	// zeroExtended: a general register's upper half is known to be clear. In general the bits
	// beyond a value's type are arbitrary, in lanes too.
	zeroExtended bool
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
	numSources
)

// inst is an instruction. If it has an area, its B operand is memory, but for a gather.
type inst struct {
	op     opcode
	size   uint8 // in bytes: 1 to 8 for scalars, 16 or 32 for vectors
	double bool  // for opcodes that go by element
	cond   cond
	area   area
	scale  uint8
	kept   bool  // a volatile or atomic load
	dies   uint8 // a bit for each source that is not used again, then one for dst
	dst    vreg
	src    [numSources]vreg
	disp   int32
	imm    int32
	origin ir.Value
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
	pressure    [2]int // the most values live at once outside cold blocks, by class
}

type function struct {
	source   *ir.Func
	blocks   []block
	vregs    []vregInfo
	outgoing int // bytes
	slots    int
}

// The scratch area holds a vector of indices and one of values, or what parallel moves set aside.
const (
	scratchValues = 256
	scratchBytes  = 512
)

func (fn *function) isComputed(v vreg) bool { return v != 0 && fn.vregs[v].source == computed }

// pool holds a module's vector constants, 32 bytes each.
type pool struct {
	data    []byte
	offsets map[[32]byte]int32
}

func (p *pool) add(bytes [32]byte) int32 {
	offset, ok := p.offsets[bytes]
	if !ok {
		offset = int32(len(p.data))
		p.offsets[bytes], p.data = offset, append(p.data, bytes[:]...)
	}
	return offset
}
