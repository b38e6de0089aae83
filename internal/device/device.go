// Package device is the one interface between the runtime and what runs kernels.
package device

import (
	"context"
	"io"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Device runs kernels. It and all that it returns are safe for concurrent use.
type Device interface {
	Info() *Info
	// Load readies a linked program. It generates no code: a kernel's first launch does.
	Load(program *compile.Program) (Program, error)
}

// Info describes a device.
type Info struct {
	Name, Vendor string
	VendorID     uint32
	Target       string // what runs kernels: "avx512", "avx2", "interp", or a GPU architecture such as "sm_90"
	ComputeUnits int
	ClockMHz     int
	VectorBytes  int
	GlobalMemory int64
	MaxAlloc     int64
	LocalMemory  int
	CacheSize    int64
	CacheLine    int
	MaxGroupSize int
	SubGroupSize int
	PrintfBuffer int
	Checks       bool // it looks for faults in kernels, and needs Launch.Host

	// Only a Card has the rest.
	MaxGroupDepth int // in dimension 2
	UUID          [16]byte
	Corrects      bool  // errors in its memory
	Unavailable   error // why it cannot be used, if so
}

// Program is a program on a device. It owns the program-scope variables.
type Program interface {
	// Kernel takes one of the kernels of the program's module.
	Kernel(kernel *ir.Func) (Kernel, error)
	// Free releases code and variables. No launch may be running.
	Free()
}

// VariableReader is a Program whose variables can be read between launches.
type VariableReader interface {
	// ReadVariable returns the address of a global or constant variable, and a copy of its contents.
	ReadVariable(g *ir.Global) (address uint64, data []byte, err error)
}

// Kernel is a kernel on a device.
type Kernel interface {
	Info() KernelInfo
	// SuggestLocalSize returns the local size for a launch that names none. It divides global.
	SuggestLocalSize(global [3]uint64) [3]uint64
	// Prepare generates the code for a launch ahead of Run, which reports any failure.
	Prepare(launch *Launch)
	// Run runs a launch to its end, with the calling thread as one of the workers.
	Run(launch *Launch) error
}

// KernelInfo is what a kernel needs of its device.
type KernelInfo struct {
	LocalMemory       int // for its own variables, without arguments
	PrivateMemory     int
	PreferredMultiple int
}

// Launch is one run of a kernel, which the runtime has checked. A dimension beyond Dims has size 1
// and offset 0. Where Local does not divide Global, the last groups are smaller.
type Launch struct {
	Dims                  int
	Global, Local, Offset [3]uint64
	Args                  []Arg
	// Addresses has, for a Card, where each argument's Memory is on it. Memory then only tells the
	// size, and what overlaps.
	Addresses []uint64
	// Serial, unless it is 0, is shared only by launches that are alike in all but Output.
	Serial uint64
	// Indirect says that the kernel may reach memory that is not among its arguments.
	Indirect bool
	// SVM says that it may do so if it follows pointers that it finds in memory.
	SVM    bool
	Output io.Writer // for printf
	Host   Host      // or nil
	// Context, unless nil, ends the launch when it is cancelled, with its error. A card only refrains from starting it.
	Context context.Context
}

// Host tells a device that checks kernels what the host program has done with a launch's memory.
type Host interface {
	// Buffer reports whether kernels may only read an argument's memory, and whether nothing has written it.
	Buffer(arg int) (readOnly, fresh bool)
	// SharedMemory lists the allocations of shared virtual memory, by address.
	SharedMemory() []SharedBlock
}

// SharedBlock is an allocation of shared virtual memory.
type SharedBlock struct {
	Memory   []byte
	ReadOnly bool
}

// Arg is a kernel argument.
type Arg struct {
	// Value is a scalar, vector, struct or sampler; or the abi.Image of an image.
	Value []byte
	// Memory is what a global or constant pointer points to, up to the end of its object; or the
	// pixels of an image. It is nil for a null pointer.
	Memory []byte
	// Before is the number of bytes of the object in front of Memory, as SVM may have.
	Before int
	// LocalSize is the number of bytes behind a local pointer.
	LocalSize int
}
