package runtime

// This file sets a kernel's arguments. A launch takes them without copying: the next change copies.

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// binding is a set of arguments. As the specification demands, it does not keep their objects alive.
type binding struct {
	args   []device.Arg
	states []argState
	// indirect is the SVM that the kernel reaches through pointers in memory.
	indirect []*svmAllocation

	// Once shared is set, nothing changes.
	shared      bool
	uses        []*counted // what a launch must hold
	localMemory uint64
	firstUnset  int // or -1
}

type argState struct {
	set   bool
	owner *counted // of the argument's memory
}

func newBinding(count int) *binding {
	return &binding{args: make([]device.Arg, count), states: make([]argState, count)}
}

// snapshot returns the arguments as they are now.
func (k *Kernel) snapshot() *binding {
	k.mu.Lock()
	defer k.mu.Unlock()
	b := k.binding
	if b.shared {
		return b
	}
	b.shared = true
	b.firstUnset = slices.IndexFunc(b.states, func(s argState) bool { return !s.set })
	b.uses = make([]*counted, 0, len(b.args)+len(k.versions))
	for i := range k.versions {
		b.uses = append(b.uses, &k.versions[i].executable.counted)
	}
	for i, s := range b.states {
		if s.owner != nil {
			b.uses = append(b.uses, s.owner)
		}
		b.localMemory = add(b.localMemory, uint64(b.args[i].LocalSize))
	}
	return b
}

// bind copies arg.Value if it keeps it.
func (k *Kernel) bind(index uint32, arg device.Arg, owner *counted) {
	k.mu.Lock()
	defer k.mu.Unlock()
	b, state := k.binding, argState{true, owner}
	if old := &b.args[index]; b.states[index] == state && old.LocalSize == arg.LocalSize &&
		Address(old.Memory) == Address(arg.Memory) && bytes.Equal(old.Value, arg.Value) {
		return // many programs set every argument before every launch
	}
	b = k.ownBinding()
	b.args[index] = device.Arg{Value: bytes.Clone(arg.Value), Memory: arg.Memory, LocalSize: arg.LocalSize}
	b.states[index] = state
}

// ownBinding returns the arguments for a change. It needs the kernel's lock.
func (k *Kernel) ownBinding() *binding {
	if b := k.binding; b.shared {
		k.binding = &binding{args: slices.Clone(b.args), states: slices.Clone(b.states), indirect: b.indirect}
	}
	return k.binding
}

type argKind uint8

const (
	valueArg   argKind = iota
	pointerArg         // global or constant
	localArg
	imageArg
	samplerArg
)

func kindOf(p *ir.Param) argKind {
	switch {
	case p.Decl != nil && p.Decl.Kind == ir.DeclImage:
		return imageArg
	case p.Decl != nil && p.Decl.Kind == ir.DeclSampler:
		return samplerArg
	case !p.Type.IsPtr() || abi.InBlock(p):
		return valueArg
	case p.Type.Space == ir.SpaceLocal:
		return localArg
	}
	return pointerArg
}

func (k *Kernel) param(index uint32) (*ir.Param, error) {
	if params := k.function.Params; uint64(index) < uint64(len(params)) {
		return &params[index], nil
	}
	return nil, Errorf(cl.InvalidArgIndex, "kernel %s has %d arguments, so none has index %d",
		k.function.Name, len(k.function.Params), index)
}

func (k *Kernel) argError(code cl.Code, index uint32, format string, args ...any) error {
	p := &k.function.Params[index]
	return Errorf(code, "argument %d of kernel %s (%s %s) %s", index, k.function.Name, p.TypeName, p.Name,
		fmt.Sprintf(format, args...))
}

// paramOfKind fails with code unless the parameter can take what the caller has.
func (k *Kernel) paramOfKind(index uint32, kind argKind, code cl.Code, what string) (*ir.Param, error) {
	p, err := k.param(index)
	if err == nil && kindOf(p) != kind {
		return nil, k.argError(code, index, "cannot take %s", what)
	}
	return p, err
}

// SetArg sets an argument as clSetKernelArg does: value is nil or has size bytes, and the parameter
// decides what they mean. resolve returns the object that a handle names, or nil.
func (k *Kernel) SetArg(index uint32, size uint64, value []byte, resolve func(handle uintptr) Object) error {
	p, err := k.param(index)
	if err != nil {
		return err
	}
	kind := kindOf(p)
	switch {
	case kind == valueArg:
		return k.SetValue(index, value)
	case kind == localArg && value != nil:
		return k.argError(cl.InvalidArgValue, index, "is local, so it takes a size and a null value")
	case kind == localArg:
		return k.SetLocal(index, size)
	case size != handleSize:
		return k.argError(cl.InvalidArgSize, index, "takes a handle of %d bytes, not %d", handleSize, size)
	}
	var handle uintptr
	if value != nil {
		handle = uintptr(binary.NativeEndian.Uint64(value))
	}
	if kind == samplerArg {
		s, _ := resolve(handle).(*Sampler)
		return k.SetSampler(index, s)
	}
	m, ok := resolve(handle).(*Mem)
	if !ok && handle != 0 {
		return k.argError(cl.InvalidMemObject, index, "was given %#x, which is not a memory object", handle)
	}
	return k.SetMem(index, m)
}

const handleSize = 8

// SetValue sets a scalar, vector or struct.
func (k *Kernel) SetValue(index uint32, value []byte) error {
	p, err := k.paramOfKind(index, valueArg, cl.InvalidArgValue, "a value")
	if err != nil {
		return err
	}
	if value == nil {
		return k.argError(cl.InvalidArgValue, index, "needs a value, but the pointer is null")
	}
	if size, _ := abi.ArgSize(p); len(value) != size {
		return k.argError(cl.InvalidArgSize, index, "has %d bytes, not %d", size, len(value))
	}
	k.bind(index, device.Arg{Value: value}, nil)
	return nil
}

// SetLocal sets the number of bytes behind a local pointer.
func (k *Kernel) SetLocal(index uint32, size uint64) error {
	if _, err := k.paramOfKind(index, localArg, cl.InvalidArgValue, "local memory"); err != nil {
		return err
	}
	const beyondAnyDevice = 1 << 48 // the launch refuses it
	k.bind(index, device.Arg{LocalSize: int(min(size, beyondAnyDevice))}, nil)
	return nil
}

// SetMem sets a buffer or an image. nil is a null pointer.
func (k *Kernel) SetMem(index uint32, m *Mem) error {
	p, err := k.param(index)
	if err != nil {
		return err
	}
	kind := kindOf(p)
	switch {
	case m == nil && kind == pointerArg:
		k.bind(index, device.Arg{}, nil)
	case m == nil:
		return k.argError(cl.InvalidMemObject, index, "cannot be null")
	case m.context != k.context:
		return k.argError(cl.InvalidContext, index, "was given a memory object of another context")
	case m.image == nil && kind != pointerArg:
		return k.argError(cl.InvalidMemObject, index, "cannot take a buffer")
	case m.image == nil:
		k.bind(index, device.Arg{Memory: m.data}, &m.counted)
	case kind != imageArg || p.Decl.Name != m.image.typeName:
		return k.argError(cl.InvalidMemObject, index, "cannot take an %s", m.image.typeName)
	case p.Access == ir.AccessRead && m.flags&cl.MemWriteOnly != 0:
		return k.argError(cl.InvalidArgValue, index, "is read_only, but the image is CL_MEM_WRITE_ONLY")
	case p.Access == ir.AccessWrite && m.flags&cl.MemReadOnly != 0:
		return k.argError(cl.InvalidArgValue, index, "is write_only, but the image is CL_MEM_READ_ONLY")
	default:
		k.bind(index, device.Arg{Value: m.image.descriptor, Memory: m.data}, &m.counted)
	}
	return nil
}

// SetSampler sets a sampler.
func (k *Kernel) SetSampler(index uint32, s *Sampler) error {
	if _, err := k.paramOfKind(index, samplerArg, cl.InvalidArgValue, "a sampler"); err != nil {
		return err
	}
	if s == nil {
		return k.argError(cl.InvalidSampler, index, "was not given a sampler")
	}
	if s.context != k.context {
		return k.argError(cl.InvalidContext, index, "was given a sampler of another context")
	}
	k.bind(index, device.Arg{Value: binary.LittleEndian.AppendUint32(nil, uint32(s.bits))}, nil)
	return nil
}

// SetSVM sets a pointer to an address within an SVM allocation, or to 0.
func (k *Kernel) SetSVM(index uint32, address uintptr) error {
	if _, err := k.paramOfKind(index, pointerArg, cl.InvalidArgValue, "an SVM pointer"); err != nil {
		return err
	}
	if address == 0 {
		k.bind(index, device.Arg{}, nil)
		return nil
	}
	a, rest := k.context.svm.find(address)
	if a == nil {
		return k.argError(cl.InvalidArgValue, index, "was given %#x, which is in no SVM allocation of the context", address)
	}
	k.bind(index, device.Arg{Memory: rest, Before: len(a.data) - len(rest)}, &a.counted)
	return nil
}

// SetExecInfo takes a cl_kernel_exec_info. The list of SVM matters only where memory must follow a kernel
// from one device to another: otherwise it reaches all of its context's, listed or not.
func (k *Kernel) SetExecInfo(param uint32, size uint64, value []byte) error {
	if value == nil && size != 0 {
		return Errorf(cl.InvalidValue, "the value is null, but its size is %d", size)
	}
	switch param {
	case cl.KernelExecInfoSVMPtrs:
		if size%handleSize != 0 {
			return Errorf(cl.InvalidValue, "%d bytes are not a list of pointers", size)
		}
		var reached []*svmAllocation
		for pointer := range slices.Chunk(value, handleSize) {
			if a, _ := k.context.svm.find(uintptr(binary.NativeEndian.Uint64(pointer))); a != nil {
				reached = append(reached, a)
			}
		}
		k.mu.Lock()
		defer k.mu.Unlock()
		k.ownBinding().indirect = reached
		return nil
	case cl.KernelExecInfoSVMFineGrainSystem:
		if size != 4 {
			return Errorf(cl.InvalidValue, "%d bytes are not a cl_bool", size)
		}
		if !allZero(value) {
			return Errorf(cl.InvalidOperation, "fine-grained system SVM is not supported")
		}
		return nil
	}
	return Errorf(cl.InvalidValue, "%#x is not a cl_kernel_exec_info", param)
}
