//go:build linux && (amd64 || arm64) && !trefoil_nogpu

package driver

// This file finds the functions of libcuda, and calls them.

import (
	"fmt"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

type function uint8

const (
	cuInit function = iota
	cuGetErrorString
	cuDeviceGetCount
	cuDeviceGet
	cuDeviceGetName
	cuDeviceGetUUID
	cuDeviceTotalMem
	cuDeviceGetAttribute
	cuCtxCreate
	cuCtxDestroy
	cuCtxPushCurrent
	cuCtxPopCurrent
	cuMemAlloc
	cuMemFree
	cuMemHostAlloc
	cuMemHostRegister
	cuMemHostUnregister
	cuStreamCreate
	cuStreamDestroy
	cuStreamQuery
	cuStreamSynchronize
	cuMemcpyHtoDAsync
	cuMemcpyDtoHAsync
	cuMemcpyDtoDAsync
	cuMemcpy3DAsync
	cuMemsetD8Async
	cuMemsetD16Async
	cuMemsetD32Async
	cuLaunchKernel
	cuEventCreate
	cuEventDestroy
	cuEventRecord
	cuEventQuery
	cuEventSynchronize
	cuEventElapsedTime
	cuModuleLoadDataEx
	cuModuleGetFunction
	cuModuleUnload
	cuFuncGetAttribute
	cuFuncSetAttribute
)

// symbols names the versions that every driver from CUDA 11.8 on has.
var symbols = [...]string{
	cuInit: "cuInit", cuGetErrorString: "cuGetErrorString",
	cuDeviceGetCount: "cuDeviceGetCount", cuDeviceGet: "cuDeviceGet", cuDeviceGetName: "cuDeviceGetName",
	cuDeviceGetUUID: "cuDeviceGetUuid_v2", cuDeviceTotalMem: "cuDeviceTotalMem_v2", cuDeviceGetAttribute: "cuDeviceGetAttribute",
	cuCtxCreate: "cuCtxCreate_v2", cuCtxDestroy: "cuCtxDestroy_v2",
	cuCtxPushCurrent: "cuCtxPushCurrent_v2", cuCtxPopCurrent: "cuCtxPopCurrent_v2",
	cuMemAlloc: "cuMemAlloc_v2", cuMemFree: "cuMemFree_v2", cuMemHostAlloc: "cuMemHostAlloc",
	cuMemHostRegister: "cuMemHostRegister_v2", cuMemHostUnregister: "cuMemHostUnregister",
	cuStreamCreate: "cuStreamCreate", cuStreamDestroy: "cuStreamDestroy_v2",
	cuStreamQuery: "cuStreamQuery", cuStreamSynchronize: "cuStreamSynchronize",
	cuMemcpyHtoDAsync: "cuMemcpyHtoDAsync_v2", cuMemcpyDtoHAsync: "cuMemcpyDtoHAsync_v2",
	cuMemcpyDtoDAsync: "cuMemcpyDtoDAsync_v2", cuMemcpy3DAsync: "cuMemcpy3DAsync_v2",
	cuMemsetD8Async: "cuMemsetD8Async", cuMemsetD16Async: "cuMemsetD16Async", cuMemsetD32Async: "cuMemsetD32Async",
	cuLaunchKernel: "cuLaunchKernel",
	cuEventCreate:  "cuEventCreate", cuEventDestroy: "cuEventDestroy_v2", cuEventRecord: "cuEventRecord",
	cuEventQuery: "cuEventQuery", cuEventSynchronize: "cuEventSynchronize", cuEventElapsedTime: "cuEventElapsedTime",
	cuModuleLoadDataEx: "cuModuleLoadDataEx", cuModuleGetFunction: "cuModuleGetFunction", cuModuleUnload: "cuModuleUnload",
	cuFuncGetAttribute: "cuFuncGetAttribute", cuFuncSetAttribute: "cuFuncSetAttribute",
}

type library struct{ entries [len(symbols)]uintptr }

// Load loads and starts the driver, which can take seconds.
func Load() (API, error) {
	handle, err := purego.Dlopen(LibraryName, purego.RTLD_LAZY|purego.RTLD_LOCAL)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrAbsent, err)
	}
	l := new(library)
	for f, name := range symbols {
		if l.entries[f], err = purego.Dlsym(handle, name); err != nil {
			return nil, fmt.Errorf("NVIDIA's driver is too old: it lacks %s", name)
		}
	}
	if err := l.call(cuInit, 0); err != nil {
		return nil, err
	}
	return l, nil
}

// call keeps alive, and in place, what is converted to a uintptr in its list of arguments.
//
//go:uintptrescapes
func (l *library) call(f function, args ...uintptr) error {
	word, _, _ := purego.SyscallN(l.entries[f], args...)
	switch result := Result(word); result {
	case 0:
		return nil
	case NotReady:
		return ErrNotReady
	default:
		var text *byte // stays nil for a result that the driver does not know
		_, _, _ = purego.SyscallN(l.entries[cuGetErrorString], uintptr(result), uintptr(unsafe.Pointer(&text)))
		return &Error{symbols[f], result, unix.BytePtrToString(text)}
	}
}
