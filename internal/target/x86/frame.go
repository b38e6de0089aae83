package x86

// A frame is, from the stack pointer up: outgoing arguments, the scratch area, spill slots, private
// variables, the seal (see seal.go), the return address, and the caller's outgoing arguments.

import (
	"cmp"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// stackAlign is the alignment of the stack pointer within every function.
const stackAlign = 128

type frame struct {
	start   [areaIncoming + 1]int
	spillAt []int32 // by vreg, within the spill area
	size    int     // without the return address
}

func (a *allocator) layOutFrame() *frame {
	f := &frame{spillAt: make([]int32, len(a.fn.vregs))}
	f.start[areaScratch] = abi.AlignUp(a.fn.outgoing, 64)
	f.start[areaSpill] = f.start[areaScratch] + scratchBytes
	spills := a.shareSlots(f, 8, a.shareSlots(f, 32, a.shareSlots(f, 64, 0)))
	// A packed instruction may read beyond a shorter value.
	f.start[areaSlots] = abi.AlignUp(f.start[areaSpill]+spills+64, stackAlign)
	f.start[areaIncoming] = abi.AlignUp(f.start[areaSlots]+a.fn.slots+sealBytes+8, stackAlign)
	f.size = f.start[areaIncoming] - 8
	return f
}

// shareSlots gives spill slots of one size, from an offset on, to values whose lives do not overlap.
func (a *allocator) shareSlots(f *frame, size uint8, offset int) (end int) {
	var starting []vreg
	for v, spilled := range a.reloaded {
		if spilled && a.fn.vregs[v].size == size {
			starting = append(starting, vreg(v))
		}
	}
	ending := slices.Clone(starting)
	slices.SortStableFunc(starting, func(x, y vreg) int { return cmp.Compare(a.from[x], a.from[y]) })
	slices.SortStableFunc(ending, func(x, y vreg) int { return cmp.Compare(a.to[x], a.to[y]) })
	var free []int32
	for _, v := range starting {
		for ; a.to[ending[0]] < a.from[v]; ending = ending[1:] {
			free = append(free, f.spillAt[ending[0]])
		}
		if len(free) == 0 {
			free, offset = append(free, int32(offset)), offset+int(size)
		}
		f.spillAt[v], free = free[len(free)-1], free[:len(free)-1]
	}
	return offset
}

// resolve makes an operand in the frame relative to the stack pointer.
func (f *frame) resolve(o operand) operand {
	if o.area < areaOutgoing || o.area > areaIncoming {
		return o
	}
	if o.area == areaSpill {
		o.disp = f.spillAt[o.disp]
	}
	o.disp += int32(f.start[o.area])
	o.area, o.base = areaBase, rsp
	return o
}
