package widen

// Each lane has its own copy of every private variable. The copies lie end to end, unless the
// variable can be interleaved: element by element, so that one index in all lanes is one vector.

import "github.com/trefoil-cl/trefoil/internal/ir"

// slotUse is how a function accesses its slots.
type slotUse struct {
	slotOf []int32 // for each pointer derived by PtrAdd alone: its slot, counting from 1
	unit   []int64 // for each slot: the one size of its aligned accesses; 0 if none yet; or mixed
}

const mixed = -1

// findSlotUse needs sorted blocks. Copies and fills do not count: they adapt to the unit.
func findSlotUse(f *ir.Func) slotUse {
	if len(f.Slots) == 0 {
		return slotUse{}
	}
	use := slotUse{slotOf: make([]int32, f.NumValues()), unit: make([]int64, len(f.Slots))}
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Values {
			for _, arg := range f.Args(v) {
				if f.Op(arg) == ir.OpSlot {
					use.slotOf[arg] = int32(f.Instr(arg).Aux) + 1
				}
			}
			if f.Op(v) == ir.OpPtrAdd {
				use.slotOf[v] = use.slotOf[f.Arg(v, 0)]
			}
		}
	}
	eachOperand(f, func(user ir.Value, i int, arg ir.Value) {
		slot := use.slotOf[arg] - 1
		if slot < 0 {
			return
		}
		size := int64(mixed)
		switch in := f.Instr(user); {
		case in.Op == ir.OpPtrAdd, in.Op == ir.OpCopy, in.Op == ir.OpFill:
			return
		case i == 0 && (in.Op == ir.OpLoad || in.Op == ir.OpStore):
			size = int64(f.AccessType(user).Size())
			if int64(in.Aux) < size || int64(f.Slots[slot].Align) < size {
				size = mixed
			}
		}
		if known := use.unit[slot]; known != 0 && known != size {
			size = mixed
		}
		use.unit[slot] = size
	})
	return use
}

// unitOf returns the access size of the slot that ptr points into, if it has just one; or 0.
func (use slotUse) unitOf(ptr ir.Value) int64 {
	if int(ptr) >= len(use.slotOf) || use.slotOf[ptr] == 0 {
		return 0
	}
	return max(0, use.unit[use.slotOf[ptr]-1])
}

// laneBytes is the room that one lane's copy of a slot takes.
func laneBytes(slot ir.Slot) int64 {
	align := int64(max(slot.Align, 1))
	return max(align, (slot.Size+align-1)/align*align)
}

// strides returns, for each slot, the distance from one lane's address to the next.
func (use slotUse) strides(f *ir.Func) []int64 {
	strides := make([]int64, len(f.Slots))
	for i, slot := range f.Slots {
		if strides[i] = use.unit[i]; strides[i] <= 0 {
			strides[i] = laneBytes(slot)
		}
	}
	return strides
}

// interleaveSlots spreads out the offsets into the slots that can be interleaved, and returns the
// strides of all. Two lanes' addresses then differ as the stride says, and nothing else changes.
func interleaveSlots(f *ir.Func, width int) []int64 {
	use := findSlotUse(f)
	if len(f.Slots) > 0 && width > 1 {
		f.Rewrite(func(b *ir.Builder, v ir.Value) ir.Value {
			if f.Op(v) == ir.OpPtrAdd && use.unitOf(v) > 0 {
				if offset, ok := f.ConstSigned(f.Arg(v, 1)); ok {
					f.SetArg(v, 1, f.ConstInt(ir.I64, offset*int64(width)))
				} else {
					f.SetArg(v, 1, b.OpImm(ir.OpMul, f.Arg(v, 1), int64(width)))
				}
			}
			return v
		})
	}
	return use.strides(f)
}

// wideSlot is the slot that holds count copies of a slot.
func wideSlot(slot ir.Slot, count int) ir.Slot {
	slot.Size = laneBytes(slot) * int64(count)
	if count > 1 {
		slot.Align = max(slot.Align, vectorAlign)
	}
	return slot
}

// vectorAlign keeps a vector in memory within one cache line.
const vectorAlign = 64
