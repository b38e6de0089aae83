package ptx

// This file is what a device must know to launch generated code.

import (
	"iter"
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// Limits of every architecture.
const (
	MinArch       = 70
	WarpSize      = 32 // the sub-group size
	MaxGroupSize  = 1024
	MaxBlockBytes = 32764 // of the argument block
)

// maxGrid is the most groups that one grid can have in each dimension.
var maxGrid = [3]uint64{1<<31 - 1, 1<<16 - 1, 1<<16 - 1}

// Facts is what holds of every launch that one variant of a kernel serves. The zero Facts holds of
// all. MergedFrom must be 0.
type Facts struct {
	abi.Facts
	// OneGrid: the groups have one size and fit one grid, so the hardware's registers describe the range.
	OneGrid bool
	// AlignedBuffers: every global or constant pointer argument is a multiple of BufferAlign.
	AlignedBuffers bool
	Stack          Stack
}

// Stack, unless it is zero, has each block of threads run several work-groups. It needs OneGrid, SmallIDs
// and a LocalSize.
type Stack struct {
	Count, Dim uint8 // so many neighbours, at most 16, in that dimension
	Ragged     bool  // Count need not divide the number of groups
	// ArgumentBytes is how far apart the groups' copies of a local argument lie: a multiple of abi.MaxAlign
	// with room for all of them. The block has the first group's.
	ArgumentBytes uint32
}

// BufferAlign is the alignment of the widest access.
const BufferAlign = 16

// Code is a kernel as a PTX module. Its entry has one parameter, the argument block, by value.
type Code struct {
	Text       []byte // without a final zero
	Entry      string // the kernel's name, if PTX can spell it
	BlockBytes int    // at most MaxBlockBytes
	// Args has the offset of each argument in the block. A scalar, vector, struct or sampler is held
	// by value, a global or constant pointer as an address, an image as its abi.Image, and a local
	// pointer as a 64-bit offset into dynamic shared memory: a multiple of abi.MaxAlign, from LocalBytes on.
	Args []int
	// Variables are those whose addresses go in the block, 8 bytes each from VariablesAt. The device
	// gives each its memory once for the program, with all that its relocations reach. The strings of
	// printf are among them.
	Variables   []*ir.Global
	VariablesAt int
	// RangeAt is the offset of the Range in the block.
	RangeAt int
	// LocalBytes is the dynamic shared memory that the kernel's own variables take. There is no static.
	LocalBytes int
	// Prints says that Range.Printf must be set.
	Prints bool
	Stack  Stack // as in its Facts
}

// Range is the part of the argument block that describes the launch. A dimension beyond WorkDim has
// size 1 and offset 0.
type Range struct {
	Printf       uint64 // address of printf.BufferSize bytes, which start as zeros
	WorkDim      uint64
	GlobalSize   [3]uint64
	GlobalOffset [3]uint64
	NumGroups    [3]uint64
	EnqueuedSize [3]uint64
	FirstGroup   [3]uint64 // of this grid
}

const rangeBytes = int(unsafe.Sizeof(Range{}))

// NewRange describes a launch, none of whose sizes is 0.
func NewRange(dims int, global, local, offset [3]uint64) Range {
	r := Range{WorkDim: uint64(dims), GlobalSize: global, GlobalOffset: offset, EnqueuedSize: local}
	for dim := range global {
		r.NumGroups[dim] = (global[dim]-1)/local[dim] + 1
	}
	return r
}

// Facts returns all that the range promises. What is known of the arguments is for the caller to add.
func (r *Range) Facts() Facts {
	facts := Facts{OneGrid: true}
	facts.ZeroOffset, facts.SmallIDs = r.GlobalOffset == [3]uint64{}, true
	uniform := true
	for dim, size := range r.GlobalSize {
		uniform = uniform && size%r.EnqueuedSize[dim] == 0
		facts.LocalSize[dim] = uint32(r.EnqueuedSize[dim])
		facts.SmallIDs = facts.SmallIDs && size < abi.SmallIDLimit && r.GlobalOffset[dim] < abi.SmallIDLimit-size
		facts.OneGrid = facts.OneGrid && r.NumGroups[dim] <= maxGrid[dim]
	}
	if !uniform {
		facts.LocalSize, facts.OneGrid = [3]uint32{}, false
	}
	return facts
}

// Grid is the shape of one CUDA launch.
type Grid struct {
	Groups, Threads [3]uint32
}

// Grids yields the CUDA launches that make up the range, each once it has put the range into block.
// There are several where the last groups are smaller, or the groups are too many.
func (c *Code) Grids(r Range, block []byte) iter.Seq[Grid] {
	return func(yield func(Grid) bool) {
		r.FirstGroup = [3]uint64{}
		for r.FirstGroup[2] < r.NumGroups[2] {
			var grid Grid
			for dim, first := range r.FirstGroup {
				left, size := r.GlobalSize[dim]-first*r.EnqueuedSize[dim], r.EnqueuedSize[dim]
				grid.Groups[dim], grid.Threads[dim] = uint32(min(max(left/size, 1), maxGrid[dim])), uint32(min(left, size))
			}
			launched := grid
			if count := uint32(c.Stack.Count); count > 0 {
				launched.Groups[c.Stack.Dim] = (grid.Groups[c.Stack.Dim]-1)/count + 1
			}
			copy(block[c.RangeAt:], unsafe.Slice((*byte)(unsafe.Pointer(&r)), rangeBytes))
			if !yield(launched) {
				return
			}
			for dim := range r.FirstGroup {
				if r.FirstGroup[dim] += uint64(grid.Groups[dim]); dim == 2 || r.FirstGroup[dim] < r.NumGroups[dim] {
					break
				}
				r.FirstGroup[dim] = 0
			}
		}
	}
}
