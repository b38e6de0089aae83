package jit

// This file stops generated code from outside, at no cost to code that is not stopped. Once its pages
// cannot be executed, every thread in them faults, and leaves as after any fault. That needs no
// signal of our own, and no thread can slip in afterwards.

import "golang.org/x/sys/unix"

func (c *Code) text() []byte { return arena.memory[c.pages.start:c.pages.end] }

// Clone maps another copy of the code, which can be revoked while c runs on.
func (c *Code) Clone() (*Code, error) { return Load(c.text()) }

// Revoke makes every Call of c, running or yet to come, end with a Fault.
func (c *Code) Revoke() error { return unix.Mprotect(c.text(), unix.PROT_READ) }
