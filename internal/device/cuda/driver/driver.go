// Package driver is the part of NVIDIA's CUDA driver API that Trefoil uses. It loads libcuda while the
// program runs, without cgo, and adds nothing to it but Go's types.
package driver

import (
	"errors"
	"fmt"
)

// LibraryName is the file that Load loads.
const LibraryName = "libcuda.so.1"

// ErrAbsent says that the machine has no driver.
var ErrAbsent = errors.New("NVIDIA's driver is not installed")

// The driver's handles.
type (
	// Context is a CUcontext.
	Context uintptr
	// Stream is a CUstream.
	Stream uintptr
	// Event is a CUevent.
	Event uintptr
	// Module is a CUmodule.
	Module uintptr
	// Function is a CUfunction.
	Function uintptr
)

// API is the driver. All methods after Pop work on the context that the calling thread has pushed.
// Newer drivers take the context of a stream or an event from the handle itself; older ones refuse such
// a call with InvalidContext or InvalidHandle.
type API interface {
	Devices() ([]Properties, error)
	// NewContext leaves the calling thread's context as it was.
	NewContext(device int) (Context, error)
	DestroyContext(Context) error
	Push(Context) error
	Pop() error

	Alloc(size int) (address uint64, err error)
	Free(address uint64) error
	// AllocPinned returns host memory that lasts as long as the context.
	AllocPinned(size int) ([]byte, error)
	Pin(pages []byte) error
	Unpin(pages []byte) error
	// Overlay puts pages of the host at the addresses of an allocation, which the driver keeps vacant in
	// the process. The driver must never be handed those pages. RemoveOverlay makes them vacant again.
	Overlay(address uint64, size int) error
	RemoveOverlay(address uint64, size int) error

	// NewStream returns a stream that waits for no other.
	NewStream() (Stream, error)
	DestroyStream(Stream) error
	QueryStream(Stream) error
	WaitStream(Stream) error
	Copy(Stream, Copy) error
	// Set repeats a pattern of 1, 2 or 4 bytes.
	Set(stream Stream, address uint64, pattern []byte, count uint64) error
	// Launch starts a function whose one parameter is block.
	Launch(stream Stream, f Function, groups, threads [3]uint32, sharedBytes int, block []byte) error

	NewEvent(timed bool) (Event, error)
	DestroyEvent(Event) error
	Record(Event, Stream) error
	QueryEvent(Event) error
	WaitEvent(Event) error
	Milliseconds(from, to Event) (float32, error)

	// Load compiles a PTX module, and finds its entry.
	Load(text []byte, entry string) (Module, Function, error)
	Unload(Module) error
	Registers(Function) (int, error)
	// AllowShared lets a function have more than UsualShared bytes of dynamic shared memory.
	AllowShared(f Function, bytes int) error
}

// UsualShared is the shared memory that a function may have without asking.
const UsualShared = 48 << 10

// Properties describes a device.
type Properties struct {
	Name            string
	UUID            [16]byte
	Arch            int // 90 for compute capability 9.0
	Memory          int64
	Multiprocessors int
	ClockKHz        int
	CacheBytes      int
	SharedBytes     int // that a function may ask for
	Registers       int // for one block
	ECC             bool
}

// Copy is a copy of Slices of Rows of Width bytes. With one row in all, it needs no pitches.
type Copy struct {
	To, From            Side
	Width, Rows, Slices uint64
}

// Side is one side of a Copy. A slice takes Height rows of Pitch bytes.
type Side struct {
	Address       uint64
	OnHost        bool
	Pitch, Height uint64
}

// MaxPitch is the largest Side.Pitch.
const MaxPitch = 1<<31 - 1

// Result is a CUresult.
type Result int32

// The results that callers tell apart.
const (
	InvalidValue   Result = 1
	OutOfMemory    Result = 2
	Deinitialized  Result = 4 // the process is exiting
	NoDevice       Result = 100
	InvalidContext Result = 201
	InvalidHandle  Result = 400
	NotReady       Result = 600 // what a query says of work that is not done
	IllegalAddress Result = 700
)

// Ruins reports whether the result is one after which the context fails every call.
func (r Result) Ruins() bool {
	switch r {
	case 214, 220, 226, IllegalAddress, 702, 710, 714, 715, 716, 717, 718, 719:
		return true
	}
	return false
}

// Error is a call that failed.
type Error struct {
	Call   string
	Result Result
	Text   string // the driver's own
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s (CUDA error %d in %s)", e.Text, e.Result, e.Call)
}

// ErrNotReady is the error of a query whose work is not done.
var ErrNotReady error = &Error{"a query", NotReady, "not ready"}

// ResultOf returns the result within err, or 0.
func ResultOf(err error) Result {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Result
	}
	return 0
}
