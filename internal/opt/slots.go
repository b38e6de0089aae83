package opt

// The survey behind promotion: which pointers lead into which slot, and how each slot is used.

import "github.com/trefoil-cl/trefoil/internal/ir"

// slotAddress is a pointer into a slot.
type slotAddress struct {
	slot   int32 // 1 + the index in Func.Slots, or 0 for any other value
	offset int32 // or unknownOffset
}

const unknownOffset = -1 << 31

// slotUse sums up the accesses to a slot.
type slotUse struct {
	escapes bool // its address goes somewhere that the survey does not follow
	indexed bool // some access has an offset or size that is not constant
	read    bool
	copied  bool
	writes  int
	writer  ir.Value // the last of them
}

type slotSurvey struct {
	f         *ir.Func
	addresses []slotAddress // by value
	uses      []slotUse
	accesses  []ir.Value // the loads, stores, copies and fills that touch a slot
	stored    bool       // the address of one slot is kept in another
}

// surveySlots needs the blocks sorted.
func surveySlots(f *ir.Func) *slotSurvey {
	s := &slotSurvey{f: f, addresses: make([]slotAddress, f.NumValues()), uses: make([]slotUse, len(f.Slots))}
	var phis []ir.Value
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Values {
			if f.Op(v) == ir.OpPhi {
				if f.Type(v).IsPtr() {
					phis = append(phis, v)
				}
				continue
			}
			s.visit(v)
		}
	}
	for _, phi := range phis {
		s.visit(phi)
	}
	return s
}

func (s *slotSurvey) address(v ir.Value) slotAddress {
	if in := s.f.Instr(v); in.Op == ir.OpSlot {
		return slotAddress{slot: int32(in.Aux) + 1}
	}
	if int(v) >= len(s.addresses) {
		return slotAddress{}
	}
	return s.addresses[v]
}

func (s *slotSurvey) visit(v ir.Value) {
	f := s.f
	op, accesses := f.Op(v), false
	for i, arg := range f.Args(v) {
		at := s.address(arg)
		if at.slot == 0 {
			continue
		}
		use := &s.uses[at.slot-1]
		switch {
		case op == ir.OpSpaceCast:
			s.addresses[v] = at
		case op == ir.OpPtrAdd:
			n, fixed := f.ConstSigned(f.Arg(v, 1))
			if fixed && at.offset != unknownOffset && smallOffset(n) && smallOffset(int64(at.offset)) {
				at.offset += int32(n)
			} else {
				at.offset = unknownOffset
			}
			s.addresses[v] = at
		case isVolatile(f, v), op != ir.OpLoad && op != ir.OpStore && op != ir.OpCopy && op != ir.OpFill:
			use.escapes = true
		case op == ir.OpStore && i == 1:
			use.escapes = true
			s.stored = s.stored || s.address(f.Arg(v, 0)).slot != 0
		default:
			accesses = true
			size, fixed := accessSize(f, v)
			start, limit := int64(at.offset), f.Slots[at.slot-1].Size
			inside := start >= 0 && start+size <= limit
			// A load or store wholly outside is in code that does not run, as unrolling leaves some.
			outside := (op == ir.OpLoad || op == ir.OpStore) && (start+size <= 0 || start >= limit)
			use.indexed = use.indexed || !fixed || at.offset == unknownOffset || !inside && !outside
			use.copied = use.copied || op == ir.OpCopy
			if op == ir.OpLoad || i == 1 {
				use.read = true
			} else {
				use.writes++
				use.writer = v
			}
		}
	}
	if accesses {
		s.accesses = append(s.accesses, v)
	}
}

// accessSize returns the number of bytes that a load, store, copy or fill touches.
func accessSize(f *ir.Func, v ir.Value) (size int64, fixed bool) {
	switch f.Op(v) {
	case ir.OpLoad:
		return int64(f.Type(v).Size()), true
	case ir.OpStore:
		return int64(f.Type(f.Arg(v, 1)).Size()), true
	}
	size, fixed = f.ConstSigned(f.Arg(v, 2))
	return size, fixed && size >= 0 && size < 1<<40
}

// dropUnreadWrites deletes the writes to slots that nothing reads.
func (s *slotSurvey) dropUnreadWrites() {
	kept := s.accesses[:0]
	for _, v := range s.accesses {
		if at := s.address(s.f.Arg(v, 0)); at.slot != 0 && !s.uses[at.slot-1].read && !s.uses[at.slot-1].escapes {
			s.f.Delete(v)
		} else {
			kept = append(kept, v)
		}
	}
	s.accesses = kept
}

// original returns the constant memory that a slot is a copy of, or None.
func (s *slotSurvey) original(slot int) (base ir.Value, offset int64) {
	f, use := s.f, &s.uses[slot]
	if use.escapes || use.writes != 1 || f.Op(use.writer) != ir.OpCopy {
		return ir.None, 0
	}
	n := nodeOf(f, use.writer)
	base, offset = f.SplitOffset(n.y)
	constant := f.Op(base) == ir.OpParam && f.Type(base).Space == ir.SpaceConstant || f.Op(base) == ir.OpGlobal && f.Global(base).ReadOnly
	if !constant || s.address(n.x).offset != 0 || !f.IsConst(n.z, uint64(f.Slots[slot].Size)) {
		return ir.None, 0
	}
	return base, offset
}

// readOriginals makes each slot that is only a copy of constant memory read that memory instead.
// If it finds any, the survey is spent.
func (s *slotSurvey) readOriginals() (found bool) {
	f := s.f
	var originals []ir.Value
	var aligns []uint64
	for slot := range s.uses {
		base, offset := s.original(slot)
		if base == ir.None {
			continue
		}
		if originals == nil {
			originals, aligns = make([]ir.Value, len(s.uses)), make([]uint64, len(s.uses))
		}
		originals[slot], aligns[slot] = base, f.Instr(s.uses[slot].writer).Aux
		if offset != 0 {
			bytes := f.ConstInt(ir.I64, offset)
			originals[slot] = f.NewValue(ir.Instr{Op: ir.OpPtrAdd, Type: f.Type(base)}, base, bytes)
			f.Blocks[0].Values = append([]ir.Value{originals[slot]}, f.Blocks[0].Values...)
		}
		f.Delete(s.uses[slot].writer)
	}
	if originals == nil {
		return false
	}
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Values {
			for i, arg := range f.Args(v) {
				slot := s.address(arg).slot - 1
				if slot < 0 || originals[slot] == ir.None {
					continue
				}
				if f.Op(arg) == ir.OpSlot {
					f.SetArg(v, i, originals[slot])
				}
				switch in := f.Instr(v); in.Op {
				case ir.OpPtrAdd:
					in.Type = f.Type(originals[slot])
				case ir.OpSpaceCast:
					f.Replace(v, f.Arg(v, 0))
				default:
					in.Aux = min(in.Aux, aligns[slot])
				}
			}
		}
	}
	f.ResolveAliases()
	return true
}
