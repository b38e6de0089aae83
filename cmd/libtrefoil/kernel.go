//go:build linux && cgo

package main

// This file has the entry points of kernels.

import (
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

func clCreateKernel(p *runtime.Program, name *byte) (*runtime.Kernel, error) {
	if name == nil {
		return nil, invalidValue("the name is null")
	}
	return p.NewKernel(goString(name))
}

func clCreateKernelsInProgram(p *runtime.Program, room uint32, out *uintptr, count *uint32) error {
	names, err := p.KernelNames()
	if err != nil {
		return err
	}
	if out == nil {
		store(count, uint32(len(names)))
		return nil
	}
	if int(room) < len(names) {
		return runtime.Errorf(cl.InvalidValue, "the program has %d kernels, but there is room for %d", len(names), room)
	}
	kernels, err := p.NewKernels()
	if err == nil {
		giveList(kernels, handleOf, room, out, count)
	}
	return err
}

func clCloneKernel(k *runtime.Kernel) (*runtime.Kernel, error) { return k.Clone(), nil }

func clRetainKernel(k *runtime.Kernel) error { return k.Retain() }

func clReleaseKernel(k *runtime.Kernel) error { return k.Release() }

func clSetKernelArg(k *runtime.Kernel, index uint32, size uint64, value *byte) error {
	return k.SetArg(index, size, memory(value, size), handles.lookup)
}

func clSetKernelArgSVMPointer(k *runtime.Kernel, index uint32, value *byte) error {
	return k.SetSVM(index, addressOf(value))
}

func clSetKernelExecInfo(k *runtime.Kernel, param uint32, size uint64, value *byte) error {
	return k.SetExecInfo(param, size, memory(value, size))
}

func clGetKernelInfo(k *runtime.Kernel, param uint32, out answer) error {
	return out.give(k.Info(param))
}

func clGetKernelArgInfo(k *runtime.Kernel, index, param uint32, out answer) error {
	return out.give(k.ArgInfo(index, param))
}

func clGetKernelWorkGroupInfo(k *runtime.Kernel, d *runtime.Device, param uint32, out answer) error {
	return out.give(k.WorkGroupInfo(d, param))
}

func clGetKernelSubGroupInfo(k *runtime.Kernel, d *runtime.Device, param uint32, inputSize uint64, input *byte, out answer) error {
	const size = uint64(wordSize)
	var sizes []uint64
	if inputSize%size == 0 {
		sizes = list((*uint64)(unsafe.Pointer(input)), uint32(min(inputSize/size, maxListed)))
	}
	return out.give(k.SubGroupInfo(d, param, sizes, int(min(out.room/size, maxListed))))
}

// maxListed is more dimensions than the runtime takes. It bounds lists whose length is not yet checked.
const maxListed = 4

func indexSpace(dims uint32, offset, global, local *uint64) runtime.Range {
	n := min(dims, maxListed)
	return runtime.Range{Dims: int(dims), Offset: list(offset, n), Global: list(global, n), Local: list(local, n)}
}

func clGetKernelSuggestedLocalWorkSize(q *runtime.Queue, k *runtime.Kernel, dims uint32, offset, global, out *uint64) error {
	local, err := q.SuggestLocalSize(k, indexSpace(dims, offset, global, nil))
	if err == nil && out == nil {
		return invalidValue("the place for the answer is null")
	}
	copy(list(out, uint32(len(local))), local)
	return err
}

func clEnqueueNDRangeKernel(q *runtime.Queue, k *runtime.Kernel, dims uint32, offset, global, local *uint64,
	when runtime.When,
) (*runtime.Event, error) {
	return q.Launch(k, indexSpace(dims, offset, global, local), when)
}

func clEnqueueTask(q *runtime.Queue, k *runtime.Kernel, when runtime.When) (*runtime.Event, error) {
	return q.Task(k, when)
}

func clEnqueueNativeKernel(q *runtime.Queue, function uintptr, args *byte, size uint64,
	count uint32, buffers, places *uintptr, when runtime.When,
) (*runtime.Event, error) {
	switch {
	case function == 0:
		return q.Native(nil, nil, nil, when)
	case (args == nil) != (size == 0) || args == nil && count > 0:
		return nil, invalidValue("the arguments and their size disagree")
	case (count == 0) != (buffers == nil) || (count == 0) != (places == nil):
		return nil, invalidValue("the lists of buffers and their count disagree")
	}
	if err := affordable(size); err != nil {
		return nil, err
	}
	var patches []runtime.NativeArg
	for i, buffer := range objects[*runtime.Mem](buffers, count) {
		patches = append(patches, runtime.NativeArg{Buffer: buffer, Offset: uint64(list(places, count)[i] - addressOf(args))})
	}
	run := func(args []byte) { lend(args, func(address uintptr) { callHost(function, address, 0, 0, 0) }) }
	return q.Native(run, memory(args, size), patches, when)
}
