package check

// This file describes the objects that a kernel can reach, and the classes into which origins.go merges them. What
// is done to a class decides what its accesses need: a buffer that is only read needs no cells, and one that is
// accessed by words has a cell for each word.

import (
	"math/bits"

	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// object is a variable, or what an argument points to.
type object struct {
	name   string
	space  ir.Space
	size   int64        // unless the launch decides
	decl   *ir.DeclType // of a variable, or of an argument's elements
	param  int          // or -1
	global *ir.Global
	node   node
	index  uint64 // in its tag
}

func (o *object) isImage() bool { return o.decl != nil && o.decl.Kind == ir.DeclImage }

// tag returns the object's tag, had it that size.
func (o *object) tag(size int64) uint64 {
	tag := uint64(size)<<tagSizeShift | o.index
	switch {
	case o.space == ir.SpacePrivate:
		return tag | tagPrivate
	case o.space == ir.SpaceLocal:
		return tag | tagLocal
	case o.space == ir.SpaceConstant, o.global != nil && o.global.ReadOnly:
		return tag | tagReadOnly
	}
	return tag
}

// class sums up the objects of a class, and the accesses to them.
type class struct {
	private, local, global bool
	fresh                  bool  // some buffer has never been written
	modes                  uint8 // a bit for each
	reach                  uint8 // of the atomic operation with the least scope
	granule                int   // every access is made of whole, aligned granules
	align                  int   // the most that an access needs
	objects                []*object
}

const maxGranule = 16

func (c *class) hasShadow() bool { return c.private || c.local }

// rivals returns the modes that an access can race with.
func (c *class) rivals(mode int) uint64 {
	const write, read, atomicWrite, atomicRead = 1 << modeWrite, 1 << modeRead, 1 << modeAtomicWrite, 1 << modeAtomicRead
	set := [modeCount]uint8{write | read | atomicWrite | atomicRead, write | atomicWrite, write | read, write}[mode]
	if c.reach < sameGroup || c.global && c.reach < otherGroup {
		set |= [modeCount]uint8{modeAtomicWrite: atomicWrite | atomicRead, modeAtomicRead: atomicWrite}[mode]
	}
	return uint64(set & c.modes)
}

// tracked reports whether the class's shared objects need cells.
func (c *class) tracked() bool {
	for mode := range modeCount {
		if c.modes>>mode&1 != 0 && (c.rivals(mode) != 0 || c.fresh) {
			return c.local || c.global
		}
	}
	return false
}

// cellBytes is the size of the cells of a granule of local memory.
func (c *class) cellBytes() int64 { return 16 << bits.Len8(uint8(bits.Len8(c.modes|1))-1) }

func (c *class) shift() int { return bits.TrailingZeros(uint(c.granule)) }

// modeOf returns the mode of an access through the first operand. A volatile load counts as a relaxed
// atomic one, which OpenCL 1 has no other way to write.
func modeOf(in *ir.Instr) int {
	switch in.Op {
	case ir.OpLoad:
		if in.Flags&ir.Volatile != 0 {
			return modeAtomicRead
		}
		return modeRead
	case ir.OpAtomicLoad:
		return modeAtomicRead
	case ir.OpAtomicStore, ir.OpAtomicRMW, ir.OpAtomicCAS:
		return modeAtomicWrite
	}
	return modeWrite
}

func isAtomic(op ir.Op) bool { return op >= ir.OpAtomicLoad && op <= ir.OpAtomicCAS }

// reachOf returns the greatest distance over which an access is atomic.
func reachOf(in *ir.Instr) uint8 {
	switch {
	case isAtomic(in.Op):
		return min(uint8(in.Sync().Scope), otherGroup)
	case modeOf(in) == modeAtomicRead:
		return otherGroup
	}
	return ordered
}

func acquires(order ir.Order) bool { return order != ir.Relaxed && order != ir.Release }

func releases(order ir.Order) bool { return order != ir.Relaxed && order != ir.Acquire }

// isWideBarrier reports whether a barrier is also a fence for other work-groups.
func isWideBarrier(in *ir.Instr) bool {
	return (in.Op == ir.OpBarrier || in.Op == ir.OpSubGroupBarrier) && in.Sync().Scope >= ir.ScopeDevice
}

func (c *class) note(mode int, size int64, align int) {
	c.modes |= 1 << mode
	c.granule = min(c.granule, 1<<bits.TrailingZeros64(uint64(size)|uint64(align)))
	c.align = max(c.align, align)
}

// copyElement returns the size and alignment of what an async copy moves.
func copyElement(callee *ir.Func) (size int64, align int) {
	signature, _ := clstd.Parse(callee.Name) // the front end and the importer made the name
	t := signature.Params[0].Pointee().IR()
	return int64(t.ElemSize() << bits.Len(uint(t.Lanes()-1))), t.ElemSize()
}

// survey notes every access with its class.
func (o *origins) survey() {
	var atomics, acquired, released bool
	for _, f := range o.funcs {
		f.EachValue(func(v ir.Value) {
			in := f.Instr(v)
			operand := func(i int) *class { return o.classOf(f, f.Arg(v, i)) }
			if isAtomic(in.Op) || in.Op == ir.OpFence || isWideBarrier(in) {
				acquired, released = acquired || acquires(in.Sync().Order), released || releases(in.Sync().Order)
				atomics, o.fences = atomics || isAtomic(in.Op), o.fences || !isAtomic(in.Op)
			}
			switch role, _ := o.roleOf(f, v); {
			case in.Op == ir.OpLoad, in.Op == ir.OpStore:
				operand(0).note(modeOf(in), int64(f.AccessType(v).Size()), int(in.Aux))
			case isAtomic(in.Op):
				size := f.AccessType(v).Size()
				operand(0).note(modeOf(in), int64(size), size)
				operand(0).reach = min(operand(0).reach, reachOf(in))
			case in.Op == ir.OpCopy, in.Op == ir.OpFill:
				size, known := f.ConstSigned(f.Arg(v, 2))
				if !known {
					size = 1
				}
				if operand(0).note(modeWrite, size, int(in.Aux)); in.Op == ir.OpCopy {
					operand(1).note(modeRead, size, int(in.Aux))
				}
			case in.Op == ir.OpSubGroupBarrier, in.Op == ir.OpSubGroupShuffle:
				o.subGroups = true
			case role == roleCopy:
				size, align := copyElement(f.Callee(v))
				operand(0).note(modeWrite, size, align)
				operand(1).note(modeRead, size, align)
				o.copies = true
			case role == roleAligned:
				operand(0).align = max(operand(0).align, int(f.Instr(f.Arg(v, 1)).Aux))
			case role == roleImageRead:
				operand(0).note(modeRead, pixelBytes, pixelBytes)
			case role == roleImageWrite:
				operand(0).note(modeWrite, pixelBytes, pixelBytes)
			}
		})
	}
	o.logs = atomics && acquired && released
}
