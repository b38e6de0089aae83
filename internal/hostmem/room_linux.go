package hostmem

// This file serves a process whose address space is limited. The Go runtime ends the process if it
// cannot grow its heap or start a thread, so what can fail gently must fail first.

import (
	"math"

	"golang.org/x/sys/unix"
)

// runtimeRoom is enough for a step of Go's heap, and several threads' stacks.
const runtimeRoom = 128 << 20

// AddressLimit returns how many bytes the process may map.
func AddressLimit() uint64 {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &limit) != nil {
		return math.MaxUint64
	}
	return limit.Cur
}

// HasRoom reports whether mapping size more bytes would leave the Go runtime room to work.
func HasRoom(size int) bool {
	if AddressLimit() == math.MaxUint64 {
		return true
	}
	trial, err := unix.Mmap(-1, 0, size+runtimeRoom, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err == nil {
		unmapMemory(trial)
	}
	return err == nil
}
