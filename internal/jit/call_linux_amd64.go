package jit

// This file enters generated code. To the Go runtime the thread is in a system call meanwhile, so a
// kernel of any length blocks neither the collector nor other goroutines.

import (
	_ "unsafe" // for go:linkname

	"golang.org/x/sys/unix"
)

//go:linkname entersyscall runtime.entersyscall
func entersyscall()

//go:linkname exitsyscall runtime.exitsyscall
func exitsyscall()

// enter lets its context escape, and so keeps it off Go's movable stacks.
func enter(c *Context, entry, stackTop uint64)

// protectionFault is SI_KERNEL, the code of a signal that comes without an address.
const protectionFault = 0x80

// Call runs code on the stack of c.Group.PrivateBytes at c.Group.Private. The error is a *Fault.
func (c *Context) Call(code *Code) error {
	c.signal = 0
	callBlocking(c, code.entry, (c.Group.Private+c.Group.PrivateBytes)&^127)
	if c.signal == 0 {
		return nil
	}
	fault := &Fault{Offset: int(c.pc - code.entry)}
	switch unix.Signal(c.signal) {
	case unix.SIGILL:
		fault.Kind = IllegalInstruction
	case unix.SIGFPE:
		fault.Kind = ArithmeticTrap
	default:
		switch fault.Address = c.address; {
		case c.cause == protectionFault:
			fault.Kind = ImpossibleAccess
		case c.Group.Private-1-c.address < pageSize:
			fault.Kind = StackOverflow
		case c.address-(c.Group.Private+c.Group.PrivateBytes) < pageSize:
			fault.Kind = PrivateOverrun
		}
	}
	return fault
}

//go:nosplit
//go:norace
//go:noinline
func callBlocking(c *Context, entry, stackTop uint64) {
	entersyscall()
	enter(c, entry, stackTop)
	exitsyscall()
}
