//go:build linux && cgo

package main

// This is the only file that uses cgo: the way in from the application, and the ways back out.

// #cgo LDFLAGS: -Wl,--wrap=pthread_create
// #include "shim.h"
import "C"

import (
	"errors"
	goruntime "runtime"
	"sync"
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/jit"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

// The two declarations of a call have the same size, or this does not compile.
var _ [unsafe.Sizeof(call{})]byte = [C.sizeof_struct_call]byte{}

//export trefoilGreet
func trefoilGreet() {}

//export trefoilServe
func trefoilServe(slot C.int, frame unsafe.Pointer, afterPause C.int) {
	if afterPause != 0 {
		jit.KeepCatching()
	}
	growStack()
	(*call)(frame).serve(&entryPoints[slot])
}

// callHost calls a function of the application, which ignores the arguments that it does not declare.
func callHost(function, a, b, c, d uintptr) {
	C.trefoil_call_host(C.uintptr_t(function), C.uintptr_t(a), C.uintptr_t(b), C.uintptr_t(c), C.uintptr_t(d))
}

// lend calls use with an address of data that C may keep until use returns.
func lend(data []byte, use func(address uintptr)) {
	var pinner goruntime.Pinner
	defer pinner.Unpin()
	if len(data) > 0 {
		pinner.Pin(&data[0])
	}
	use(runtime.Address(data))
}

func dispatchTable() uintptr { return uintptr(C.trefoil_dispatch_address()) }

func entryAddress(slot int) uintptr { return uintptr(C.trefoil_entry_address(C.int(slot))) }

func goString(text *byte) string { return C.GoString((*C.char)(unsafe.Pointer(text))) }

var lastingStrings sync.Map

// lastingString returns the address of a C string that is never freed, the same for equal texts.
func lastingString(text string) uintptr {
	address, ok := lastingStrings.Load(text)
	if !ok {
		address, _ = lastingStrings.LoadOrStore(text, uintptr(unsafe.Pointer(C.CString(text))))
	}
	return address.(uintptr)
}

// hostStdout is C's stdout, so that what kernels print keeps its place among what the host prints.
type hostStdout struct{}

func (hostStdout) Write(text []byte) (int, error) {
	written := int(C.trefoil_print(unsafe.Pointer(unsafe.SliceData(text)), C.size_t(len(text))))
	if written < len(text) {
		return written, errors.New("cannot write to standard output")
	}
	return written, nil
}
