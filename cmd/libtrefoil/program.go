//go:build linux && cgo

package main

// This file has the entry points of programs.

import (
	"strings"
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/clc/pp"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

// sourceName is what build logs call the source of a program.
const sourceName = "<source>"

func clCreateProgramWithSource(c *runtime.Context, count uint32, pieces **byte, lengths *uint64) (*runtime.Program, error) {
	if count == 0 || pieces == nil {
		return nil, invalidValue("the list of strings is null or empty")
	}
	var source strings.Builder
	for i, piece := range list(pieces, count) {
		switch {
		case piece == nil:
			return nil, runtime.Errorf(cl.InvalidValue, "string %d is null", i)
		case lengths == nil || list(lengths, count)[i] == 0:
			source.WriteString(goString(piece))
		default:
			if err := affordable(list(lengths, count)[i]); err != nil {
				return nil, err
			}
			// Each string may be a file with its own encoding, and many applications count its NUL.
			source.WriteString(pp.Decode(string(memory(piece, list(lengths, count)[i]))))
		}
	}
	return c.NewProgram(sourceName, source.String()), nil
}

func clCreateProgramWithBinary(c *runtime.Context, count uint32, devices *uintptr, lengths *uint64, starts **byte,
	status *int32,
) (*runtime.Program, error) {
	var binaries [][]byte
	if lengths != nil {
		for i, start := range list(starts, count) {
			if err := affordable(list(lengths, count)[i]); err != nil {
				return nil, err
			}
			binaries = append(binaries, memory(start, list(lengths, count)[i]))
		}
	}
	p, outcomes, err := c.NewProgramFromBinaries(objects[*runtime.Device](devices, count), binaries)
	giveList(outcomes, func(err error) int32 { return int32(runtime.CodeOf(err)) }, count, status, nil)
	return p, err
}

func clCreateProgramWithBuiltInKernels(c *runtime.Context, count uint32, devices *uintptr, _ *byte) (*runtime.Program, error) {
	if err := checkDeviceList(c, count, devices); err != nil {
		return nil, err
	}
	return nil, invalidValue("the devices have no built-in kernels")
}

func clCreateProgramWithIL(c *runtime.Context, il *byte, length uint64) (*runtime.Program, error) {
	if err := affordable(length); err != nil {
		return nil, err
	}
	return c.NewProgramFromIL(memory(il, length))
}

func clSetProgramSpecializationConstant(p *runtime.Program, id uint32, size uint64, value *byte) error {
	return p.Specialise(id, memory(value, size))
}

func clSetProgramReleaseCallback(*runtime.Program, uintptr, uintptr) error {
	return runtime.Errorf(cl.InvalidOperation, "program-scope variables have no destructors")
}

func clRetainProgram(p *runtime.Program) error { return p.Retain() }

func clReleaseProgram(p *runtime.Program) error { return p.Release() }

func checkDeviceList(c *runtime.Context, count uint32, devices *uintptr) error {
	if (count == 0) != (devices == nil) {
		return invalidValue("the list of devices and its count disagree")
	}
	return c.CheckDevices(objects[*runtime.Device](devices, count)...)
}

func checkBuildArgs(c *runtime.Context, count uint32, devices *uintptr, callback, userData uintptr) error {
	if err := checkUserData(callback, userData); err != nil {
		return err
	}
	return checkDeviceList(c, count, devices)
}

func clBuildProgram(p *runtime.Program, count uint32, devices *uintptr, options *byte, callback, userData uintptr) error {
	if err := checkBuildArgs(p.Context(), count, devices, callback, userData); err != nil {
		return err
	}
	return p.Build(goString(options), callbackOn(p, callback, userData), objects[*runtime.Device](devices, count)...)
}

func clCompileProgram(p *runtime.Program, count uint32, devices *uintptr, options *byte,
	headerCount uint32, programs *uintptr, names **byte, callback, userData uintptr,
) error {
	if (headerCount == 0) != (programs == nil) || (headerCount == 0) != (names == nil) {
		return invalidValue("the lists of headers and their count disagree")
	}
	if err := checkBuildArgs(p.Context(), count, devices, callback, userData); err != nil {
		return err
	}
	var headers []runtime.Header
	for i, program := range objects[*runtime.Program](programs, headerCount) {
		name := list(names, headerCount)[i]
		if name == nil {
			return runtime.Errorf(cl.InvalidValue, "the name of header %d is null", i)
		}
		headers = append(headers, runtime.Header{Name: goString(name), Program: program})
	}
	return p.Compile(goString(options), headers, callbackOn(p, callback, userData), objects[*runtime.Device](devices, count)...)
}

func clLinkProgram(c *runtime.Context, count uint32, devices *uintptr, options *byte,
	inputCount uint32, inputs *uintptr, callback, userData uintptr,
) (*runtime.Program, error) {
	if err := checkBuildArgs(c, count, devices, callback, userData); err != nil {
		return nil, err
	}
	p, err := c.Link(objects[*runtime.Program](inputs, inputCount), goString(options), objects[*runtime.Device](devices, count)...)
	if handle := handleOf(p); handle != 0 && callback != 0 {
		callHost(callback, handle, userData, 0, 0)
	}
	return p, err
}

func clGetProgramInfo(p *runtime.Program, param uint32, out answer) error {
	value, err := p.Info(param)
	binaries, ok := value.([][]byte)
	if !ok {
		return out.give(value, err)
	}
	// Here the application passes an array of pointers, and the answer goes behind those not null.
	if err := out.checkRoom(uint64(len(binaries)) * uint64(wordSize)); err != nil {
		return err
	}
	for i, place := range list((**byte)(unsafe.Pointer(out.value)), uint32(len(binaries))) {
		copy(memory(place, unbounded), binaries[i])
	}
	return nil
}

func clGetProgramBuildInfo(p *runtime.Program, d *runtime.Device, param uint32, out answer) error {
	return out.give(p.BuildInfo(d, param))
}
