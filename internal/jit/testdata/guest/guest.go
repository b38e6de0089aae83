// Guest is a C library that faults in generated code and in Go, for host.c.
package main

import "C"

import (
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/jit"
)

// faultsAreCaught returns 1 if both kinds of fault come back as errors.
//
//export faultsAreCaught
func faultsAreCaught() C.int {
	code, err := jit.Load([]byte{0x31, 0xc0, 0x8b, 0x00, 0xc3}) // xor eax, eax; mov eax, [rax]; ret
	if err != nil {
		panic(err)
	}
	defer code.Free()
	var region hostmem.Guarded
	defer region.Free()
	stack, err := region.Reserve(1)
	if err != nil {
		panic(err)
	}
	c := &jit.Context{}
	c.Group.Private, c.Group.PrivateBytes = hostmem.Address(stack), uint64(len(stack))
	_, inGo := hostmem.Try(func() { hostmem.Bytes(c.Group.Private-1, 1)[0] = 1 })
	if c.Call(code) == nil || !inGo {
		return 0
	}
	return 1
}

func main() {}
