package x86

// Selection turns legal IR into machine instructions. A vector takes as many registers as it
// needs, with lanes narrower than 32 bits held in 32. Every value is selected where it stands; what
// its users then absorb, as an address or a condition, dies in clean.go.

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

type selector struct {
	*function
	f       *ir.Func
	pool    *pool
	callees map[*ir.Func]int

	parts       [][]vreg // the registers of each value
	masks       []maskForm
	uses        []int32
	readByLane  map[ir.Value]bool          // private variables
	upperHalves map[[2]ir.Value]ir.BlockID // where, counted from 1, the operands have an OpUMulHi
	extracts    []int32                    // outside cold blocks
	openAt      map[ir.Value]address       // vectors that have a copy in the frame
	partStore   []vreg
	constants   map[vregInfo]vreg
	shared      map[inst]vreg // results that the current block can use again
	slotAt      []int
	prefetched  map[address]bool // in this block, by cache line
	cuts        []cut

	current ir.BlockID
	first   int // of the current block's instructions
	origin  ir.Value
	insts   []inst
}

func selectFunc(u *unit, f *ir.Func, p *pool, callees map[*ir.Func]int) *function {
	for i := range f.Params {
		f.Param(i) // so that no value is made while the tables below are in use
	}
	fn := &function{unit: u, source: f, blocks: arrangeBlocks(f)}
	s := &selector{
		function: fn, f: f, pool: p, callees: callees, uses: make([]int32, f.NumValues()), extracts: make([]int32, f.NumValues()), openAt: map[ir.Value]address{},
		readByLane: map[ir.Value]bool{}, upperHalves: map[[2]ir.Value]ir.BlockID{},

		parts: make([][]vreg, f.NumValues()), masks: make([]maskForm, f.NumValues()),
		constants: map[vregInfo]vreg{}, shared: map[inst]vreg{}, prefetched: map[address]bool{},
		slotAt: slices.Repeat([]int{-1}, len(f.Slots)),
	}
	expected := s.survey()
	s.vregs, s.insts = make([]vregInfo, 1, expected), make([]inst, 0, expected)
	s.receiveParams()
	ends := make([]int, len(f.Blocks))
	for b := range ir.BlockID(len(f.Blocks)) {
		s.current, s.first = b, len(s.insts)
		clear(s.shared)
		clear(s.prefetched)
		for _, v := range f.Blocks[b].Values {
			s.origin = v
			s.value(v)
			s.layOpen(v)
		}
		ends[b] = len(s.insts)
	}
	start := 0
	for b, end := range ends {
		fn.blocks[b].insts, start = s.insts[start:end:end], end
	}
	return fn
}

// survey counts the uses of each value, and guesses at enough instructions that their list need not grow.
func (s *selector) survey() (instructions int) {
	f, count := s.f, 32
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Values {
			count += s.layoutOf(f.Type(v)).count
			for _, arg := range f.Args(v) {
				s.uses[arg]++
			}
			if f.Op(v) == ir.OpExtract && !f.Blocks[b].Cold {
				s.extracts[f.Arg(v, 0)]++
			}
			if f.Op(v) == ir.OpUMulHi {
				s.upperHalves[[2]ir.Value(f.Args(v))] = ir.BlockID(b + 1)
			}
			if f.Op(v) == ir.OpLoad && !f.Type(v).IsVector() && f.Type(f.Arg(v, 0)).Space == ir.SpacePrivate {
				s.readByLane[slotBehind(f, f.Arg(v, 0))] = true
			}
		}
	}
	return count * 5 / 4
}

// arrangeBlocks splits critical edges, and orders the blocks so that each loop is a run.
func arrangeBlocks(f *ir.Func) []block {
	for b := range ir.BlockID(len(f.Blocks)) {
		for _, succ := range f.Blocks[b].Succs {
			if len(f.Blocks[b].Succs) > 1 && len(f.Blocks[succ].Preds) > 1 {
				edge := f.SplitEdge(b, succ)
				f.Blocks[edge].Cold = f.Blocks[b].Cold || f.Blocks[succ].Cold
			}
		}
	}
	dom := ir.Dominators(f)
	forest := ir.FindLoops(f, dom)
	order, blocks := make([]ir.BlockID, 0, len(f.Blocks)), make([]block, len(dom.Order))
	var place func(members []ir.BlockID, scope *ir.Loop, within *loop)
	place = func(members []ir.BlockID, scope *ir.Loop, within *loop) {
		for _, b := range members {
			switch inner := forest.Of[b]; {
			case inner == scope:
				blocks[len(order)].loop = within
				order = append(order, b)
			case inner.Header == b && inner.Parent == scope:
				l := &loop{parent: within, first: ir.BlockID(len(order)), innermost: len(inner.Children) == 0}
				place(inner.Blocks, inner, l)
				l.last = ir.BlockID(len(order) - 1)
			}
		}
	}
	place(dom.Order, nil, nil)
	f.Reorder(order)
	for b := range blocks {
		blocks[b].preds, blocks[b].succs, blocks[b].cold = f.Blocks[b].Preds, f.Blocks[b].Succs, f.Blocks[b].Cold
	}
	return blocks
}

func (s *selector) value(v ir.Value) {
	in := s.f.Instr(v)
	switch op, class := in.Op, in.Op.Info().Class; {
	case op == ir.OpPhi: // the first jump to the block has made it
	case op.Has(ir.Terminator):
		s.terminator(v)
	case op == ir.OpCall:
		s.call(v)
	case op.Has(ir.Reads | ir.Writes):
		s.memory(v)
	case op == ir.OpContext:
		s.setOne(v, s.constant(vregInfo{source: groupField, bits: int64(in.Aux)}))
	case op == ir.OpMaskBits:
		s.setOne(v, s.maskBits(s.f.Arg(v, 0)))
	case in.Type.IsBool() && in.Type.IsVector():
		s.maskOp(v)
	case class == ir.ClassConvert:
		s.parts[v] = s.convert(v)
	case class == ir.ClassFloat, op == ir.OpEstimate:
		s.parts[v] = s.float(v)
	case op == ir.OpInParts:
		s.parts[v] = s.inParts(v)
	case op == ir.OpSelect:
		s.parts[v] = s.choose(v)
	case op == ir.OpSplat, op == ir.OpVector, op == ir.OpExtract, op == ir.OpShuffle, op == ir.OpPermute:
		s.parts[v] = s.moveLanes(v)
	case in.Type.IsVector():
		s.parts[v] = s.vectorInteger(v)
	default:
		s.setOne(v, s.scalarInteger(v))
	}
}

func (s *selector) unexpected(v ir.Value) string {
	return fmt.Sprintf("no instruction for %v of type %v", s.f.Op(v), s.f.Type(v))
}

// laneSize is the bytes that a lane of t takes in a register.
func laneSize(t ir.Type) int { return max(4, t.ElemSize()) }

// layout is how a value is spread over registers.
type layout struct {
	count  int
	size   uint8 // of each part's instructions
	double bool  // its lanes have 64 bits
}

// laneBytes is the size of a lane.
func (l layout) laneBytes() int {
	if l.double {
		return 8
	}
	return 4
}

// lanes is how many each part has.
func (l layout) lanes() int { return int(l.size) / l.laneBytes() }

func (fn *function) vectorLayout(lanes, laneSize int) layout {
	bytes, register := lanes*laneSize, fn.RegisterBytes()
	return layout{max(1, bytes/register), uint8(min(bytes, register)), laneSize == 8}
}

func (fn *function) layoutOf(t ir.Type) layout { return fn.vectorLayout(t.Lanes(), laneSize(t)) }

// classOf keeps a scalar half with the integers, since it is only ever moved or converted.
func classOf(t ir.Type) class {
	if t.IsVector() || t.Kind == ir.KindF32 || t.Kind == ir.KindF64 {
		return vector
	}
	return general
}

func (s *selector) newVreg(c class, size uint8) vreg {
	info := vregInfo{class: c, size: 8}
	if c == vector && size > 8 {
		info.size = max(size, 32)
	}
	s.vregs = append(s.vregs, info)
	return vreg(len(s.vregs) - 1)
}

// each makes the parts of a value.
func (s *selector) each(count int, part func(i int) vreg) []vreg {
	if len(s.partStore) < count {
		s.partStore = make([]vreg, max(count, 512))
	}
	parts := s.partStore[:count:count]
	s.partStore = s.partStore[count:]
	for i := range parts {
		parts[i] = part(i)
	}
	return parts
}

func (s *selector) single(r vreg) []vreg { return s.each(1, func(int) vreg { return r }) }

func (s *selector) setOne(v ir.Value, r vreg) { s.parts[v] = s.single(r) }

// do appends an instruction without a result.
func (s *selector) do(in inst) {
	in.origin = s.origin
	s.insts = append(s.insts, in)
}

// def appends an instruction with a result of class c.
func (s *selector) def(c class, in inst) vreg {
	in.dst = s.newVreg(c, in.size)
	s.vregs[in.dst].zeroExtended = c == general && in.size == 4 && in.op != opCAS
	s.do(in)
	s.vregs[in.dst].made = int32(len(s.insts))
	return in.dst
}

// operands puts one operand where the form wants it, or two or three in order.
func operands(op opcode, srcs []vreg) (src [numSources]vreg) {
	if form := encodings[op].form; form == formRM || form == formVM || form == formOne {
		src[srcB] = srcs[0]
	} else {
		copy(src[:], srcs)
	}
	return src
}

func (s *selector) gpr(op opcode, size uint8, imm int64, srcs ...vreg) vreg {
	return s.def(general, inst{op: op, size: size, imm: int32(imm), src: operands(op, srcs)})
}

// resultClass is the class of what an instruction on vectors or masks gives.
func (op opcode) resultClass() class {
	if op.has(toMask) {
		return opmask
	}
	return vector
}

func (s *selector) vec(op opcode, size uint8, imm int64, srcs ...vreg) vreg {
	return s.def(op.resultClass(), inst{op: op, size: size, imm: int32(imm), src: operands(op, srcs)})
}

// once is vec for a result that several selections in a block may want.
func (s *selector) once(op opcode, size uint8, imm int64, srcs ...vreg) vreg {
	key := inst{op: op, size: size, imm: int32(imm), src: operands(op, srcs)}
	if s.shared[key] == 0 {
		s.shared[key] = s.def(op.resultClass(), key)
	}
	return s.shared[key]
}

// lanewise applies an instruction to each part of its operands.
func (s *selector) lanewise(op opcode, l layout, imm int64, args ...[]vreg) []vreg {
	return s.each(l.count, func(part int) vreg {
		var srcs [3]vreg
		for i, arg := range args {
			srcs[i] = arg[part]
		}
		return s.def(op.resultClass(), inst{op: op, size: l.size, double: l.double, imm: int32(imm), src: operands(op, srcs[:])})
	})
}

func (s *selector) constant(info vregInfo) vreg {
	if s.constants[info] == 0 {
		s.constants[info] = vreg(len(s.vregs))
		s.vregs = append(s.vregs, info)
	}
	return s.constants[info]
}

func (s *selector) immediate(n int64) vreg { return s.constant(vregInfo{source: immediate, bits: n}) }

// table returns a constant register of at least a size, whose lanes of laneSize bytes are given by lane.
func (s *selector) table(size uint8, laneSize int, lane func(i int) uint64) vreg {
	var bytes [64 + 8]byte
	size = max(size, 32)
	for i := range int(size) / laneSize {
		binary.LittleEndian.PutUint64(bytes[i*laneSize:], lane(i))
	}
	return s.constant(vregInfo{class: vector, source: pooled, size: size, bits: int64(s.pool.add(bytes[:size]))})
}

// repeated returns the parts of a constant with bits in every lane.
func (s *selector) repeated(l layout, bits uint64) []vreg {
	r := s.table(l.size, l.laneBytes(), func(int) uint64 { return bits })
	return s.each(l.count, func(int) vreg { return r })
}

// regs returns the parts of any value but a mask.
func (s *selector) regs(v ir.Value) []vreg {
	if s.parts[v] != nil {
		return s.parts[v]
	}
	switch in := s.f.Instr(v); {
	case in.Op == ir.OpSlot:
		s.setOne(v, s.constant(vregInfo{source: slotAddress, bits: int64(s.slotOffset(v))}))
	case in.Op != ir.OpConst && in.Op != ir.OpUndef: // all uses of an undefined value must see the same
		panic(s.unexpected(v))
	case classOf(in.Type) == vector:
		s.parts[v] = s.repeated(s.layoutOf(in.Type), in.Aux)
	default:
		s.setOne(v, s.immediate(int64(in.Aux)))
	}
	return s.parts[v]
}

func (s *selector) reg(v ir.Value) vreg { return s.regs(v)[0] }

func (s *selector) slotOffset(v ir.Value) int {
	i := s.f.Instr(v).Aux
	if s.slotAt[i] < 0 {
		slot := &s.f.Slots[i]
		s.slotAt[i] = abi.AlignUp(s.slots, max(slot.Align, 1))
		s.slots = s.slotAt[i] + int(slot.Size)
	}
	return s.slotAt[i]
}

// isLocal reports whether v is an op of this block, so that selecting it again at a use keeps
// nothing alive for long.
func (s *selector) isLocal(v ir.Value, op ir.Op) bool {
	in := s.f.Instr(v)
	return in.Op == op && in.Block == s.current
}

// maker returns the instruction that makes r, if it is in this block and has no mask or memory.
func (s *selector) maker(r vreg) (in inst, ok bool) {
	if at := int(s.vregs[r].made) - 1; at >= s.first {
		in = s.insts[at]
		return in, in.area == noMemory && in.src[srcMask] == 0
	}
	return in, false
}
