package x86

// Phis, branches and calls. Arguments and results go through the stack, masks with 32-bit lanes,
// and a call keeps no register: whatever is called often enough to mind has been inlined.

import (
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// phiLayout is the layout of a phi, which for a mask is decided by its first edge.
func (s *selector) phiLayout(v ir.Value) layout {
	t := s.f.Type(v)
	if !isMask(t) {
		return s.layoutOf(t)
	}
	return s.vectorLayout(t.Lanes(), int(s.masks[v].laneSize))
}

func (s *selector) makePhis(b ir.BlockID) {
	target := &s.blocks[b]
	for _, v := range s.f.Phis(b) {
		t := s.f.Type(v)
		if isMask(t) {
			s.masks[v].laneSize = uint8(s.commonLaneSize(s.f.Args(v)...))
		}
		l := s.phiLayout(v)
		s.parts[v] = s.each(l.count, func(int) vreg {
			r := s.newVreg(s.registerClass(t), l.size)
			target.phis = append(target.phis, phi{r, s.each(len(target.preds), func(int) vreg { return 0 })})
			return r
		})
	}
}

func (s *selector) jump(to ir.BlockID) {
	if s.blocks[to].phis == nil {
		s.makePhis(to)
	}
	pred, phis := s.f.PredIndex(to, s.current), s.blocks[to].phis
	for _, v := range s.f.Phis(to) {
		arg := s.f.Arg(v, pred)
		for _, part := range s.passed(arg, int(s.masks[v].laneSize)) {
			if s.f.Op(arg) == ir.OpUndef && s.f.Type(arg) != ir.Bool {
				part = s.constant(vregInfo{source: anything})
			}
			phis[0].args[pred], phis = part, phis[1:]
		}
	}
}

// passed returns the parts of any value; of a mask, with lanes of laneSize bytes.
func (s *selector) passed(v ir.Value, laneSize int) []vreg {
	if isMask(s.f.Type(v)) {
		return s.plainMask(v, laneSize)
	}
	return s.regs(v)
}

func (s *selector) terminator(v ir.Value) {
	switch s.f.Op(v) {
	case ir.OpJump:
		s.jump(s.blocks[s.current].succs[0])
	case ir.OpBranch:
		s.blocks[s.current].cond = s.flags(s.f.Arg(v, 0))
	case ir.OpReturn:
		if args := s.f.Args(v); len(args) > 0 {
			s.send(args[0], areaIncoming, 0)
		}
		s.do(inst{op: opRet})
	default:
		s.do(inst{op: opUd2})
	}
}

// passing returns how the parts of a value of type t are moved to and from the stack, and where
// they start if the values before it end at offset.
func (s *selector) passing(t ir.Type, offset int) (load, store inst, start int) {
	l := s.layoutOf(t)
	switch {
	case s.registerClass(t) == opmask:
		load, store = inst{op: opKmov, size: 2}, inst{op: opKstore, size: 2}
	case t.IsVector():
		load, store = inst{op: opVmovups, size: l.size}, inst{op: opVstoreups, size: l.size}
	case classOf(t) == vector:
		load, store = inst{op: opVmovScalar, size: l.size, double: l.double}, inst{op: opVstoreScalar, size: l.size, double: l.double}
	default:
		load, store = inst{op: opMov, size: 8}, inst{op: opStore, size: 8}
	}
	return load, store, abi.AlignUp(offset, int(load.size))
}

func (s *selector) send(v ir.Value, to area, offset int) (end int) {
	_, store, offset := s.passing(s.f.Type(v), offset)
	for _, part := range s.passed(v, 4) {
		store.area, store.disp, store.src[srcA] = to, int32(offset), part
		s.do(store)
		offset += int(store.size)
	}
	return offset
}

func (s *selector) receive(v ir.Value, from area, offset int) (end int) {
	t := s.f.Type(v)
	load, _, offset := s.passing(t, offset)
	s.parts[v] = s.each(s.layoutOf(t).count, func(int) vreg {
		load.area, load.disp = from, int32(offset)
		offset += int(load.size)
		return s.def(s.registerClass(t), load)
	})
	if isMask(t) {
		s.masks[v].laneSize = 4
	}
	return offset
}

func (s *selector) receiveParams() {
	offset := 0
	for i := range s.f.Params {
		offset = s.receive(s.f.Param(i), areaIncoming, offset)
	}
}

func (s *selector) call(v ir.Value) {
	offset := 0
	for _, arg := range s.f.Args(v) {
		offset = s.send(arg, areaOutgoing, offset)
	}
	s.do(inst{op: opCall, imm: int32(s.callees[s.f.Callee(v)])})
	if s.f.Type(v) != ir.Void {
		offset = max(offset, s.receive(v, areaOutgoing, 0))
	}
	s.outgoing = max(s.outgoing, offset)
}
