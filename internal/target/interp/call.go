package interp

// This file calls single functions, for tests of passes and of the built-in library.

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// Caller calls one function, as the only work-item of a launch. Its variables keep their values from
// call to call. It is not safe for concurrent use.
type Caller struct {
	machine Machine
	memory  *callerMemory
}

type callerMemory struct {
	variables      hostmem.Variables
	private, local hostmem.Guarded
}

func (c *callerMemory) free() {
	c.variables.Free()
	c.private.Free()
	c.local.Free()
}

// NewCaller readies f and all that it refers to.
func NewCaller(f *ir.Func) (*Caller, error) {
	c := &Caller{memory: &callerMemory{}}
	runtime.AddCleanup(c, (*callerMemory).free, c.memory)
	p, err := Decode(ir.Reachable(f), f, Options{Address: c.memory.variables.Address})
	if err != nil {
		return nil, err
	}
	one := [3]uint64{1, 1, 1}
	private, err := c.memory.private.Reserve(p.PrivateBytes(one))
	if err != nil {
		return nil, err
	}
	local, err := c.memory.local.Reserve(p.localBytes)
	if err != nil {
		return nil, err
	}
	c.machine.load(p, &abi.Group{
		Private: hostmem.Address(private), PrivateBytes: uint64(len(private)),
		Local: hostmem.Address(local), LocalBytes: uint64(len(local)),
		Count: 1, WorkDim: 1, GlobalSize: one, NumGroups: one, EnqueuedSize: one, LocalSize: one,
	})
	return c, nil
}

// Call takes the bits of each lane of each argument, and returns those of the result. The next call
// overwrites them.
func (c *Caller) Call(args ...uint64) ([]uint64, error) {
	defer runtime.KeepAlive(c)
	f, registers := c.machine.program.entry, c.machine.items[0].registers
	lanes := 0
	for i := range f.Params {
		lanes += f.Params[i].Type.Lanes()
	}
	if len(args) != lanes {
		return nil, fmt.Errorf("the parameters of '%s' have %d lanes, not %d", f.Name, lanes, len(args))
	}
	for i := range f.Params {
		t := f.Params[i].Type
		for lane := range register(t.Lanes()) {
			registers[f.params[i]+lane], args = args[0]&t.Ones(), args[1:]
		}
	}
	if err := c.machine.guard(c.machine.runGroup); err != nil || f.Result == ir.Void {
		return nil, err
	}
	return registers[f.result:][:f.Result.Lanes()], nil
}

// Call calls f once, as Caller.Call does.
func Call(f *ir.Func, args ...uint64) ([]uint64, error) {
	c, err := NewCaller(f)
	if err != nil {
		return nil, err
	}
	defer runtime.KeepAlive(c)
	defer c.memory.free()
	result, err := c.Call(args...)
	return slices.Clone(result), err
}
