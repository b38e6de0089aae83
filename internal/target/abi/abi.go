// Package abi fixes the memory layouts that the runtime, the built-in library and the code of every
// target must agree on.
package abi

import "github.com/trefoil-cl/trefoil/internal/ir"

// Limits of a launch.
const (
	MaxGroupSize = 4096 // work-items in a work-group
	SubGroupSize = 8    // on the CPU
	MaxWidth     = 64   // work-items that a CPU runs at once
	// MaxAlign is the alignment of buffers, local arguments and the argument block: that of long16.
	MaxAlign = 128
)

// Group is what a thread needs to run work-groups on the CPU: Count of them, all of LocalSize, from
// GroupID onward in dimension 0. A dimension beyond WorkDim has size 1 and offset 0.
type Group struct {
	Args         uint64 // address of the argument block
	Local        uint64 // address of this thread's local memory
	LocalBytes   uint64
	Private      uint64 // address of this thread's stack, which holds all private memory
	PrivateBytes uint64
	Printf       uint64 // address of the launch's PrintfBuffer, if the kernel prints
	Variables    uint64 // address of the table that Facts.VariableTable promises
	Count        uint64

	WorkDim      uint64
	GlobalSize   [3]uint64
	GlobalOffset [3]uint64
	NumGroups    [3]uint64
	EnqueuedSize [3]uint64
	LocalSize    [3]uint64
	GroupID      [3]uint64
}

// Facts is what holds of every launch that one variant of a kernel serves. The zero Facts holds of all.
type Facts struct {
	// Axis, if not 0, is a dimension that has changed places with dimension 0, in the Group and in the other facts.
	Axis uint8
	// MergedFrom, if not 0, is the local size in dimension 0 that the program asked for. Each group
	// that runs, as LocalSize and the Group describe it, is a row of such groups.
	MergedFrom uint32

	LocalSize  [3]uint32 // of every group, or zeros
	ZeroOffset bool
	SmallIDs   bool // every global id and size is below SmallIDLimit
	// SmallObjects: the kernel reaches no object larger than SmallObjectLimit, so an offset within
	// one can be computed in 32 bits.
	SmallObjects bool
	NoAlias      bool // no two pointer arguments reach the same memory
	// VariableTable: the addresses of global and constant variables are in a table, and a target is told
	// only their places in it.
	VariableTable bool

	// Hot: the kernel runs so long that costly passes pay. Only then are the other two used.
	Hot        bool
	GlobalSize [3]uint32 // or zeros
	Known      Known

	Tuning Tuning
}

// Tuning holds the choices about a variant's code that change its speed and not its results, and
// that only a race can settle. The zero Tuning is the compiler's guess.
type Tuning struct {
	Width        uint8 // work-items at once
	Prefetch     bool  // ask early for the memory that later vectors will want
	OtherGathers bool  // gather and scatter by instruction where the guess is by lane, or the reverse
	OtherOrder   bool  // take a column walk by rows where the guess is by columns, or the reverse
}

// Widths lists how many work-items a CPU can run at once.
var Widths = [...]int{1, 4, 8, 16, 32, MaxWidth}

// OtherChoices returns the tuning of a width that goes against the guess in all else, for tools that
// look for faults.
func OtherChoices(width int) Tuning {
	return Tuning{Width: uint8(width), Prefetch: true, OtherGathers: true, OtherOrder: true}
}

// Leeway says which choices would change a variant's code.
type Leeway struct {
	Width                              int // that it has
	AnyWidth, Prefetch, Gathers, Order bool
	NearScalar                         bool // width 1 was not far behind in the guess
	AnyOrder                           bool // nothing hints that its work-items count on the order in which they run
}

// The bounds behind Facts. Both leave room for the idle lanes of a vector.
const (
	SmallIDLimit     = 1<<31 - 1<<16
	SmallObjectLimit = 1<<31 - 1<<26
)

// ArgLayout returns the offset of each of a kernel's arguments in the argument block, and the
// block's size. A scalar, vector or struct is held by value, an image or a global or constant
// pointer as an address, and a local pointer as a 64-bit offset from Group.Local.
func ArgLayout(kernel *ir.Func) (offsets []int, size int) {
	offsets = make([]int, len(kernel.Params))
	for i := range kernel.Params {
		bytes, align := ArgSize(&kernel.Params[i])
		offsets[i] = AlignUp(size, align)
		size = offsets[i] + bytes
	}
	return offsets, size
}

// ArgSize returns the size and alignment of an argument in the argument block.
func ArgSize(p *ir.Param) (size, align int) {
	if InBlock(p) {
		return int(p.Decl.Size), p.Decl.Align
	}
	size = p.Type.Size()
	if p.Type.Lanes() == 3 {
		size = 4 * p.Type.ElemSize()
	}
	return size, size
}

// InBlock reports whether a kernel's parameter is a struct or union, and so points into the
// argument block instead of being read from it.
func InBlock(p *ir.Param) bool {
	return p.Decl != nil && (p.Decl.Kind == ir.DeclStruct || p.Decl.Kind == ir.DeclUnion)
}

// LocalLayout places a module's local variables at the start of local memory. Local arguments follow them.
func LocalLayout(m *ir.Module) (offsets map[*ir.Global]int, size int) {
	offsets = map[*ir.Global]int{}
	for _, g := range m.Globals {
		if g.Space == ir.SpaceLocal {
			offsets[g] = AlignUp(size, max(g.Align, cacheLine))
			size = offsets[g] + int(g.Size)
		}
	}
	return offsets, size
}

const cacheLine = 64

// AlignUp rounds n up to a multiple of align, a power of two.
func AlignUp[T int | int64 | uint64](n T, align int) T { return (n + T(align) - 1) &^ (T(align) - 1) }
