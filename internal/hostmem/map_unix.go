//go:build unix

package hostmem

import "golang.org/x/sys/unix"

// HasGuards says whether an access just outside a Guarded faults.
const HasGuards = true

func mapMemory(size int) ([]byte, error) {
	// A GPU's buffer has a range here that it may never touch, and may be larger than the host's memory.
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
}

func unmapMemory(mapping []byte) {
	_ = unix.Munmap(mapping) // a failure costs only address space
}

func forbidAccess(pages []byte) error { return unix.Mprotect(pages, unix.PROT_NONE) }
