// Package jit runs generated x86-64 code inside a Go process: it maps the code, enters it without
// holding up the collector, and turns its faults into errors.
//
// Generated code is position-independent, and is mapped at a multiple of 64. It is entered by CALL on
// the stack that Group.Private describes, with RSP+8 a multiple of 128 and MXCSR at its default. R15
// holds the address of the abi.Group, and must never change. The code may clobber every other
// register, and ends with RET.
package jit

import (
	"fmt"

	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// StackOverhead is how much of its stack the code cannot use. Most is for a host's signal handler
// that has no stack of its own.
const StackOverhead = 64 << 10

// Context is one thread's way into generated code. It must be on the heap.
type Context struct {
	Group abi.Group // first, so that R15 points to both

	sp, bp, mxcsr              uint64 //nolint:unused // the trampoline saves Go's state here
	signal, cause, pc, address uint64 // of a fault, as the handler found it
}

// Fault is a signal that generated code raised.
type Fault struct {
	Kind    FaultKind
	Offset  int    // of the instruction, in the code
	Address uint64 // of an invalid access
}

// FaultKind is what went wrong.
type FaultKind uint8

// The kinds.
const (
	InvalidAccess    FaultKind = iota
	ImpossibleAccess           // the processor does not tell the address
	StackOverflow
	PrivateOverrun // an access just above the stack, or damage to a return address
	IllegalInstruction
	ArithmeticTrap
)

func (f *Fault) Error() string { return fmt.Sprintf("%s at code offset %#x", f.Problem(), f.Offset) }

// Problem describes the fault without its place.
func (f *Fault) Problem() string {
	switch f.Kind {
	case ImpossibleAccess:
		return "invalid memory access, at an address beyond all memory or misaligned for its type"
	case StackOverflow:
		return "stack overflow"
	case PrivateOverrun:
		return "invalid memory access, outside a private array"
	case IllegalInstruction:
		return "illegal instruction"
	case ArithmeticTrap:
		return "arithmetic trap"
	}
	return fmt.Sprintf("invalid memory access at address %#x", f.Address)
}
