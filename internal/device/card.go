package device

// This file is the interface to a device that has memory of its own, and works apart from the host.

import (
	"errors"
	"time"
)

// ErrOutOfMemory is wrapped by the error of an allocation for which a card has no room.
var ErrOutOfMemory = errors.New("out of memory")

// Card is a GPU. Its driver may start only when a method is first called.
type Card interface {
	Info() *Info
	// Open returns a session that works, even if a kernel has ruined an earlier one, or says why it cannot.
	Open() (Session, error)
}

// Session is a card in use. Once a kernel has faulted, all that the session made only returns errors.
type Session interface {
	Device
	// Alloc returns size bytes of the card's memory, aligned to abi.MaxAlign, with any contents.
	Alloc(size int) (Allocation, error)
	// AllocShared is Alloc with as many bytes of the host's memory at the same address. Only Copy
	// takes contents from one to the other.
	AllocShared(size int) (Allocation, error)
	// Pin locks whole pages of the host. Copies then need no staging, and kernels reach the pages at
	// their own address.
	Pin(pages []byte) (unpin func(), err error)
	NewStream() (Stream, error)
	// Close ends the use. All that the session made has been freed.
	Close()
}

// Allocation is memory on a card.
type Allocation interface {
	Address() uint64
	Free()
}

// Stream does work in the order in which it is given. A call may return before its work is done, or begun.
type Stream interface {
	// Copy copies a box, of which at least one side is on the card. When it returns it is done with
	// the host's memory, unless that is pinned.
	Copy(to, from Place, size Extent) error
	// CopyWaits reports whether Copy would wait for the work before it.
	CopyWaits(to, from Place, size Extent) bool
	// Fill repeats a pattern, whose size is a power of two that divides the width and the address.
	Fill(to Place, size Extent, pattern []byte) error
	// Prepare generates the code for a launch of one of the session's kernels, which one call of start then
	// adds to the stream. waits says that start waits for the launch to end.
	Prepare(kernel Kernel, launch *Launch) (start func() error, waits bool, err error)
	// Mark returns the point after all the work so far. No other thread may be adding any.
	Mark(timed bool) (Mark, error)
	Progress
	Close()
}

// Progress is that of some work in a stream.
type Progress interface {
	Done() (bool, error)
	Wait() error
}

// Mark is a point in a stream.
type Mark interface {
	Progress
	// Since returns the time from an earlier mark. Both are timed, and done.
	Since(earlier Mark) (time.Duration, error)
	Free()
}

// Extent is the size of a box: bytes, rows and slices.
type Extent [3]uint64

// Place is where a box lies: in Host or, if that is nil, on the card at Address.
type Place struct {
	Host                 []byte
	Address              uint64
	RowPitch, SlicePitch uint64
}

// Linear returns the extent of a plain range of bytes, for which a Place needs no pitches.
func Linear(size int) Extent { return Extent{uint64(size), 1, 1} }

// Limited is a kernel whose work-groups should be smaller than its device's largest.
type Limited interface {
	// MaxGroupSize may take as long as a compilation.
	MaxGroupSize() int
}
