package x86

// Addresses, and the instructions that use them.

import "github.com/trefoil-cl/trefoil/internal/ir"

// address is a memory operand.
type address struct {
	area        area
	base, index vreg
	scale       uint8
	disp        int32
}

func (a address) apply(in inst) inst {
	in.area, in.src[srcBase], in.src[srcIndex], in.scale, in.disp = a.area, a.base, a.index, a.scale, a.disp
	return in
}

func (a address) plus(bytes int) address {
	a.disp += int32(bytes)
	return a
}

// maxDisplacement leaves room for what a frame and the parts of a vector add.
const maxDisplacement = 1 << 29

// addressOf folds the additions behind ptr into a memory operand, with an index if it may have one.
// A sum from outside the loop is left in its one register.
func (s *selector) addressOf(ptr ir.Value, mayIndex bool) address {
	f, a := s.f, address{area: areaBase}
	displace := func(v ir.Value, factor int64) bool {
		n, ok := s.smallConstant(v)
		if total := int64(a.disp) + n*factor; ok && max(total, -total) < maxDisplacement {
			a.disp = int32(total)
			return true
		}
		return false
	}
	inLoop := func(v ir.Value, op ir.Op) bool {
		return f.Op(v) == op && s.blocks[f.Instr(v).Block].loop == s.blocks[s.current].loop
	}
	for ; f.Op(ptr) == ir.OpPtrAdd || f.Op(ptr) == ir.OpSpaceCast; ptr = f.Arg(ptr, 0) {
		if f.Op(ptr) == ir.OpSpaceCast || displace(f.Arg(ptr, 1), 1) {
			continue
		}
		if !mayIndex || a.index != 0 || !inLoop(ptr, ir.OpPtrAdd) {
			break
		}
		index := f.Arg(ptr, 1)
		a.scale = 1
		if inLoop(index, ir.OpShl) {
			if n, ok := f.ConstBits(f.Arg(index, 1)); ok && n <= 3 {
				index, a.scale = f.Arg(index, 0), 1<<n
			}
		}
		if inLoop(index, ir.OpAdd) && displace(f.Arg(index, 1), int64(a.scale)) {
			index = f.Arg(index, 0)
		}
		a.index = s.reg(index)
	}
	if f.Op(ptr) == ir.OpSlot {
		a.area, a.disp = areaSlots, a.disp+int32(s.slotOffset(ptr))
	} else {
		a.base = s.reg(ptr)
	}
	return a
}

func (s *selector) memory(v ir.Value) {
	f, in, args := s.f, s.f.Instr(v), s.f.Args(v)
	if in.Op == ir.OpFence {
		s.fence(in.Sync())
		return
	}
	addr, size := s.addressOf(args[0], in.Op != ir.OpGather && in.Op != ir.OpScatter), scalarSize(in.Type)
	s.prefetch(v, addr)
	switch in.Op {
	case ir.OpLoad, ir.OpAtomicLoad:
		s.parts[v] = s.load(in.Type, addr, in.Op == ir.OpAtomicLoad || in.Flags&ir.Volatile != 0)
	case ir.OpStore:
		if t := f.Type(args[1]); t.Bits() >= 32 && addr.area == areaSlots && s.readByLane[slotBehind(f, args[0])] {
			s.storeInHalves(t, addr, s.regs(args[1]))
		} else {
			s.store(t, addr, s.regs(args[1]))
		}
	case ir.OpAtomicStore:
		s.store(f.Type(args[1]), addr, s.regs(args[1]))
		s.fence(in.Sync())
	case ir.OpAtomicRMW:
		op := opXadd
		if in.Sync().RMW == ir.RMWExchange {
			op = opXchg
		}
		s.setOne(v, s.def(general, addr.apply(inst{op: op, size: size, src: [numSources]vreg{s.reg(args[1])}})))
	case ir.OpAtomicCAS:
		s.setOne(v, s.def(general, addr.apply(inst{op: opCAS, size: size, src: [numSources]vreg{srcA: s.reg(args[1]), srcC: s.reg(args[2])}})))
	case ir.OpMaskedLoad:
		s.parts[v] = s.maskedLoad(in.Type, addr, args[1])
	case ir.OpMaskedStore:
		s.maskedStore(f.Type(args[1]), addr, s.regs(args[1]), args[2])
	case ir.OpGather:
		addr.scale = uint8(in.Aux)
		s.parts[v] = s.gather(in.Type, addr, args[1], args[2])
	case ir.OpScatter:
		addr.scale = uint8(in.Aux)
		s.scatter(addr, args[1], args[2], args[3])
	default:
		panic(s.unexpected(v))
	}
}

// prefetch asks for what the same access will want some vectors later. The processor does that by
// itself, but only for some thirty streams, and not while it computes between them.
func (s *selector) prefetch(v ir.Value, addr address) {
	const line, ahead = 64, 512
	t := s.f.Type(v)
	if t == ir.Void {
		t = s.f.Type(s.f.Arg(v, 1))
	}
	if op := s.f.Op(v); op == ir.OpGather || op == ir.OpScatter || !t.IsVector() || s.f.Type(s.f.Arg(v, 0)).Space != ir.SpaceGlobal || s.blocks[s.current].cold {
		return
	}
	s.leeway.Prefetch = true
	for offset := 0; s.tuning.Prefetch && offset < t.Size(); offset += line {
		later := addr.plus(ahead + offset)
		if later.disp &^= line - 1; !s.prefetched[later] {
			s.prefetched[later] = true
			s.do(later.apply(inst{op: opPrefetch, size: 4, kept: true}))
		}
	}
}

// fence keeps a later load from passing an earlier store, the one reordering that x86 makes. Only
// other threads could tell, and they run other work-groups.
func (s *selector) fence(sync ir.Sync) {
	if sync.Order == ir.SeqCst && sync.Scope >= ir.ScopeDevice {
		s.do(inst{op: opMfence})
	}
}

// The moves between memory and a general register, by size.
var (
	scalarLoads  = [...]opcode{1: opMovzxB, 2: opMovzxW, 4: opMov, 8: opMov}
	scalarStores = [...]opcode{1: opStoreB, 2: opStore, 4: opStore, 8: opStore}
)

// zeroExtensions makes 32-bit lanes from narrower ones, by their size.
var zeroExtensions = [...]opcode{1: opVpmovzxbd, 2: opVpmovzxwd}

func (s *selector) load(t ir.Type, addr address, kept bool) []vreg {
	l := s.layoutOf(t)
	in := inst{size: l.size, double: l.double, kept: kept}
	switch {
	case t.IsVector() && t.Bits() < 32:
		// The load is apart from the extension, for users that want the lanes as they were.
		in.size = uint8(t.Size() / l.count)
		in.op = [...]opcode{4: opVmovd, 8: opVmovq, 16: opVmovups, 32: opVmovups}[in.size]
		return s.each(l.count, func(i int) vreg {
			return s.vec(zeroExtensions[t.ElemSize()], l.size, 0, s.def(vector, addr.plus(i*int(in.size)).apply(in)))
		})
	case t.IsVector():
		in.op = opVmovups
	case classOf(t) == vector:
		in.op = opVmovScalar
	default:
		in.op = scalarLoads[t.ElemSize()]
	}
	return s.each(l.count, func(i int) vreg { return s.def(classOf(t), addr.plus(i*t.Size()/l.count).apply(in)) })
}

func (s *selector) store(t ir.Type, addr address, parts []vreg) {
	l := s.layoutOf(t)
	bytes := t.Size() / l.count
	in := inst{size: uint8(bytes), double: l.double}
	switch {
	case t.IsVector():
		in.op = [...]opcode{4: opVstored, 8: opVstoreq, 16: opVstoreups, 32: opVstoreups, 64: opVstoreups}[bytes]
	case classOf(t) == vector:
		in.op = opVstoreScalar
	default:
		in.op = scalarStores[bytes]
	}
	for i, part := range parts {
		if t.IsVector() && t.Bits() < 32 {
			part = s.pack(part, l.size, t.ElemSize())
		}
		in.src[srcA] = part
		if extract, ok := s.maker(part); ok && extract.op == opVextracti128 && bytes == 16 {
			extract.op, extract.dst = opVextractStore, 0
			s.do(addr.plus(i * bytes).apply(extract))
			continue
		}
		s.do(addr.plus(i * bytes).apply(in))
	}
}

func (s *selector) maskedLoad(t ir.Type, addr address, mask ir.Value) []vreg {
	l, on := s.layoutOf(t), s.plainMask(mask, laneSize(t))
	in, place := inst{op: byLane{opVmaskLoadD, opVmaskLoadQ}.in(l), size: l.size, double: l.double}, srcA
	if s.AVX512 {
		in.op, place = [...]opcode{1: opVpmovzxbd, 2: opVpmovzxwd, 4: opVmaskedLoad, 8: opVmaskedLoad}[t.ElemSize()], srcMask
	}
	return s.each(l.count, func(i int) vreg {
		in.src[place] = on[i]
		return s.def(vector, addr.plus(i*t.Size()/l.count).apply(in))
	})
}

func (s *selector) maskedStore(t ir.Type, addr address, parts []vreg, mask ir.Value) {
	l, on := s.layoutOf(t), s.plainMask(mask, laneSize(t))
	for i, part := range parts {
		in := inst{op: byLane{opVmaskStoreD, opVmaskStoreQ}.in(l), size: l.size, double: l.double, src: [numSources]vreg{srcA: on[i], srcC: part}}
		if s.AVX512 {
			in.op = [...]opcode{1: opVpmovdbStore, 2: opVpmovdwStore, 4: opVmaskedStore, 8: opVmaskedStore}[t.ElemSize()]
			in.src = [numSources]vreg{srcA: part, srcMask: on[i]}
		}
		s.do(addr.plus(i * t.Size() / l.count).apply(in))
	}
}

// storeInHalves stores a vector that is to be read by lane. It stores no more than 32 bytes at once,
// since a load from the upper half of a wider store waits for that to retire.
func (s *selector) storeInHalves(t ir.Type, to address, parts []vreg) {
	if s.layoutOf(t).size < 64 {
		s.store(t, to, parts)
		return
	}
	for i := range 2 * len(parts) {
		s.do(to.plus(32 * i).apply(inst{op: opVstoreups, size: 32, src: [numSources]vreg{s.half(parts, i)}}))
	}
}

// slotBehind returns the private variable that ptr points into, or None.
func slotBehind(f *ir.Func, ptr ir.Value) ir.Value {
	for f.Op(ptr) == ir.OpPtrAdd || f.Op(ptr) == ir.OpSpaceCast {
		ptr = f.Arg(ptr, 0)
	}
	if f.Op(ptr) != ir.OpSlot {
		return ir.None
	}
	return ptr
}
