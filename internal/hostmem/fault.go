package hostmem

// This file lets Go code follow a kernel's pointers without crashing the process.

import (
	"runtime"
	"runtime/debug"
	"strings"
)

// NullPage bounds the addresses that Go code must not make pointers of: the runtime takes such a
// pointer for corruption.
const NullPage = 4096

// Try runs f, which follows a kernel's pointers, and reports whether an access faulted, and where.
// The address is 0 if the system does not tell.
func Try(f func()) (address uint64, faulted bool) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		failure := recover()
		if fault, ok := failure.(interface{ Addr() uintptr }); ok {
			address, faulted = uint64(fault.Addr()), true
		} else if err, ok := failure.(runtime.Error); ok && strings.Contains(err.Error(), "invalid memory address") {
			faulted = true
		} else if failure != nil {
			panic(failure)
		}
	}()
	f()
	return 0, false
}
