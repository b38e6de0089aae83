package cpu

// This file puts idle workers to sleep, and wakes them.

import (
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// parking uses a futex. A goroutine woken through a channel would first queue behind the busy thread
// that woke it, which costs some 100 µs.
type parking struct{}

const (
	futexWait = 128 // both private to the process
	futexWake = 129
)

// sleep returns at once unless the value is old. Any error means that the caller should look again.
func (parking) sleep(value *atomic.Uint32, old uint32) {
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(value)), futexWait, uintptr(old), 0, 0, 0)
}

func (parking) wake(value *atomic.Uint32, count int) {
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(value)), futexWake, uintptr(count))
}
