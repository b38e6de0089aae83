package interp

// This file runs the steps of one work-item.

import (
	"encoding/binary"
	"math"
	"sync/atomic"

	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// resume runs a work-item until it must wait, ends or fails.
func (m *Machine) resume(item *workItem) state {
	m.running = item
	steps, r := m.program.steps, item.registers
	for next := item.pop(); ; {
		s := &steps[next]
		next++
		switch s.action {
		case doLaneWise:
			for i := range register(s.lanes) {
				r[s.to+i] = ir.Eval(s.op, s.typ, s.from, r[s.a+i], r[s.b+i], r[s.c+i])
			}
			continue
		case doMove:
			for i := range register(s.lanes) {
				r[s.to+i] = r[s.a+i]
			}
			continue
		case doRejoin:
			return item.wait(next, awaitingSubGroup)
		}
		if m.Stop != nil && m.Stop.Load() {
			item.access, m.problem = next-1, "stopped"
			return failed
		}
		switch s.op {
		case ir.OpJump:
			next = s.next
		case ir.OpBranch:
			if next = s.orElse; r[s.a] != 0 {
				next = s.next
			}
		case ir.OpCall:
			item.path, next = append(item.path, next), s.next
		case ir.OpReturn:
			if len(item.path) == 0 {
				return finished
			}
			next = item.pop()
		case ir.OpBarrier:
			return item.wait(next, awaitingGroup)
		case ir.OpSubGroupBarrier, ir.OpSubGroupShuffle:
			return item.wait(next, awaitingSubGroup)
		default:
			item.access = next - 1
			if m.execute(s, item); m.problem != "" {
				return failed
			}
		}
	}
}

func (item *workItem) pop() int32 {
	last := len(item.path) - 1
	next := item.path[last]
	item.path = item.path[:last]
	return next
}

func (item *workItem) wait(next int32, why state) state {
	item.path = append(item.path, next)
	return why
}

// execute runs a step that does not change the flow of control.
func (m *Machine) execute(s *step, item *workItem) {
	r := item.registers
	result := r[s.to:]
	switch s.op {
	case ir.OpLoad:
		if size := s.typ.ElemSize(); m.plausible(r[s.a]) {
			loadLanes(result[:s.lanes], r[s.a], size)
		}
	case ir.OpStore:
		if size := s.typ.ElemSize(); m.plausible(r[s.a]) {
			storeLanes(r[s.a], r[s.b:][:s.lanes], size)
		}
	case ir.OpCopy:
		if size := r[s.c]; size > 0 && m.plausibleRange(r[s.a], size) && m.plausibleRange(r[s.b], size) {
			copy(hostmem.Bytes(r[s.a], int(size)), hostmem.Bytes(r[s.b], int(size)))
		}
	case ir.OpFill:
		if size := r[s.c]; size > 0 && m.plausibleRange(r[s.a], size) {
			fill(hostmem.Bytes(r[s.a], int(size)), byte(r[s.b]))
		}
	case ir.OpMaskedLoad, ir.OpMaskedStore, ir.OpGather, ir.OpScatter:
		m.maskedAccess(s, r)
	case ir.OpAtomicLoad, ir.OpAtomicStore, ir.OpAtomicRMW, ir.OpAtomicCAS:
		m.atomic(s, r)
	case ir.OpFence:
		fence.Add(0)
	case ir.OpBitcast:
		ir.EvalBitcast(s.typ, s.from, result, r[s.a:])
	case ir.OpEstimate:
		for i := range register(s.lanes) {
			result[i] = ir.Estimate(s.aux).Eval(r[s.a+i], r[s.b+i])
		}
	case ir.OpPermute:
		for i := range register(s.lanes) {
			result[i] = r[s.a+register(r[s.b+i]%uint64(s.from.Lanes()))]
		}
	case ir.OpMaskBits:
		result[0] = 0
		for i, on := range r[s.a:][:s.from.Lanes()] {
			result[0] |= on << i
		}
	case ir.OpInSpace:
		for i := range register(s.lanes) {
			if result[i] = 0; m.spaceOf(r[s.a+i]) == ir.Space(s.aux) {
				result[i] = 1
			}
		}
	case ir.OpQuery:
		result[0] = m.query(item, (&ir.Instr{Aux: s.aux}).Query())
	case ir.OpUnreachable:
		m.problem = "unreachable code was reached"
	default:
		panic("interp: cannot run " + s.op.String())
	}
}

// fence is there to be updated: Go's atomic operations order all memory accesses around them.
var fence atomic.Uint32

// maxAddress is beyond the memory of any process, and far enough from the top that no access wraps.
const maxAddress = min(1<<62, uint64(^uintptr(0))-hostmem.NullPage)

// plausible fails the work-item for an address that Go may not even hold as a pointer. The hardware
// judges the others.
func (m *Machine) plausible(address uint64) bool {
	if address < hostmem.NullPage || address > maxAddress {
		m.problem = badAccess(address)
		return false
	}
	return true
}

func (m *Machine) plausibleRange(address, size uint64) bool {
	if size > min(maxAddress, math.MaxInt) {
		address = 0
	}
	return m.plausible(address) && m.plausible(address+size)
}

func loadLanes(lanes []uint64, address uint64, size int) {
	for i := range lanes {
		switch p := hostmem.Pointer(address + uint64(i*size)); size {
		case 1:
			lanes[i] = uint64(*(*byte)(p))
		case 2:
			lanes[i] = uint64(binary.LittleEndian.Uint16((*[2]byte)(p)[:]))
		case 4:
			lanes[i] = uint64(binary.LittleEndian.Uint32((*[4]byte)(p)[:]))
		default:
			lanes[i] = binary.LittleEndian.Uint64((*[8]byte)(p)[:])
		}
	}
}

func storeLanes(address uint64, lanes []uint64, size int) {
	for i, bits := range lanes {
		switch p := hostmem.Pointer(address + uint64(i*size)); size {
		case 1:
			*(*byte)(p) = byte(bits)
		case 2:
			binary.LittleEndian.PutUint16((*[2]byte)(p)[:], uint16(bits))
		case 4:
			binary.LittleEndian.PutUint32((*[4]byte)(p)[:], uint32(bits))
		default:
			binary.LittleEndian.PutUint64((*[8]byte)(p)[:], bits)
		}
	}
}

func (m *Machine) maskedAccess(s *step, r []uint64) {
	data, mask := s.to, s.b
	switch s.op {
	case ir.OpMaskedStore:
		data, mask = s.b, s.c
	case ir.OpGather:
		mask = s.c
	case ir.OpScatter:
		data, mask = s.c, s.d
	}
	size, writes := s.typ.ElemSize(), s.op.Has(ir.Writes)
	for i := range register(s.lanes) {
		address, lane := r[s.a]+uint64(int(i)*size), r[data+i:][:1]
		if s.op == ir.OpGather || s.op == ir.OpScatter {
			address = r[s.a] + uint64(s.from.Signed(r[s.b+i]))*s.aux
		}
		switch {
		case r[mask+i] == 0:
			if !writes {
				lane[0] = undefined & s.typ.Ones()
			}
		case !m.plausible(address):
			return
		case writes:
			storeLanes(address, lane, size)
		default:
			loadLanes(lane, address, size)
		}
	}
}

// atomic makes every operation sequentially consistent, which satisfies any order and scope.
func (m *Machine) atomic(s *step, r []uint64) {
	address, wide := r[s.a], s.typ.Bits() == 64
	if !m.plausible(address) {
		return
	}
	if address%uint64(s.typ.ElemSize()) != 0 {
		m.problem = "misaligned atomic operation"
		return
	}
	for {
		old := atomicLoad(address, wide)
		value := r[s.b]
		switch s.op {
		case ir.OpAtomicLoad:
			r[s.to] = old
			return
		case ir.OpAtomicCAS:
			if value = r[s.c]; old != r[s.b] {
				r[s.to] = old
				return
			}
		case ir.OpAtomicRMW:
			if op := (&ir.Instr{Aux: s.aux}).Sync().RMW.Op(); op != ir.OpInvalid {
				value = ir.Eval(op, s.typ, s.typ, old, value, 0)
			}
		}
		if compareAndSwap(address, wide, old, value) {
			r[s.to] = old
			return
		}
	}
}

func atomicLoad(address uint64, wide bool) uint64 {
	if wide {
		return atomic.LoadUint64((*uint64)(hostmem.Pointer(address)))
	}
	return uint64(atomic.LoadUint32((*uint32)(hostmem.Pointer(address))))
}

func compareAndSwap(address uint64, wide bool, old, value uint64) bool {
	if wide {
		return atomic.CompareAndSwapUint64((*uint64)(hostmem.Pointer(address)), old, value)
	}
	return atomic.CompareAndSwapUint32((*uint32)(hostmem.Pointer(address)), uint32(old), uint32(value))
}
