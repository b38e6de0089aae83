package jit

// This file installs the handlers that catch faults in generated code. A handler gives a fault in Go
// code to Go, and any other to the handler that it displaced.
//
// A host may install its own handler over ours, and chain to ours. Were we to displace it with the same
// stub, the two would call each other for ever; so each displacement takes a new stub.

import (
	"runtime"
	"slices"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// action is the kernel's struct sigaction.
type action struct {
	handler, flags, restorer, mask uint64
}

const (
	stubCount   = 4
	signalLimit = 12 // above the signals that are caught

	flagSigInfo  = 0x4
	flagRestorer = 0x4000000
	flagOnStack  = 0x8000000
	flagRestart  = 0x10000000
)

var (
	displaced [stubCount][signalLimit]action
	stubsUsed [signalLimit]int
	catching  atomic.Bool // there have been stubs in front

	// goHandler is read at start-up, before a host can replace it. It is 0 if one was quicker.
	goHandler = findGoHandler() //nolint:unused // the handlers read it
)

//go:noescape
func handlerAddresses(stubs *[stubCount]uint64) (restorer uint64)

func sigaction(signal unix.Signal, set, old *action) error {
	_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal),
		uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(old)), unsafe.Sizeof(set.mask), 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}

func findGoHandler() uint64 { //nolint:unused // as goHandler
	var current action
	if sigaction(unix.SIGSEGV, nil, &current) != nil || runtime.FuncForPC(uintptr(current.handler)) == nil {
		return 0
	}
	return current.handler
}

// KeepCatching answers a handler that the host has installed since the last Load. It takes one system
// call if there is none.
func KeepCatching() {
	var current action
	if !catching.Load() || sigaction(unix.SIGSEGV, nil, &current) != nil {
		return
	}
	var stubs [stubCount]uint64
	if handlerAddresses(&stubs); !slices.Contains(stubs[:], current.handler) {
		arena.Lock()
		defer arena.Unlock()
		_ = catchFaults() // it has worked before
	}
}

// catchFaults puts a stub in front for each signal that has none. The arena's lock guards it.
func catchFaults() error {
	var stubs [stubCount]uint64
	restorer := handlerAddresses(&stubs)
	for _, signal := range [...]unix.Signal{unix.SIGSEGV, unix.SIGBUS, unix.SIGILL, unix.SIGFPE} {
		var current action
		if err := sigaction(signal, nil, &current); err != nil {
			return err
		}
		if slices.Contains(stubs[:], current.handler) {
			continue
		}
		stub := 0
		for stub < stubsUsed[signal] && displaced[stub][signal].handler != current.handler {
			stub++
		}
		if stub == stubCount {
			continue // the host insists, and decides what a kernel's fault does
		}
		displaced[stub][signal], stubsUsed[signal] = current, max(stubsUsed[signal], stub+1)
		// Go's handler needs the alternate stack, and all signals blocked.
		ours := action{stubs[stub], flagSigInfo | flagRestorer | flagOnStack | flagRestart, restorer, ^uint64(0)}
		if err := sigaction(signal, &ours, nil); err != nil {
			return err
		}
	}
	catching.Store(true)
	return nil
}
