//go:build linux && cgo

package main

// This file has the entry points of shared virtual memory.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/runtime"
)

func clSVMAlloc(c *runtime.Context, flags, size uint64, alignment uint32) (uintptr, error) {
	data, err := c.SVMAlloc(flags, size, alignment)
	return runtime.Address(data), err
}

func clSVMFree(c *runtime.Context, address uintptr) error { return c.SVMFree(address) }

func clEnqueueSVMFree(q *runtime.Queue, count uint32, first *uintptr, callback, userData uintptr,
	when runtime.When,
) (*runtime.Event, error) {
	if (count == 0) != (first == nil) {
		return nil, invalidValue("the list of pointers and its count disagree")
	}
	if err := affordable(uint64(count) * uint64(wordSize)); err != nil {
		return nil, err
	}
	if callback == 0 {
		return q.SVMFree(list(first, count), nil, when)
	}
	addresses := slices.Clone(list(first, count))
	return q.SVMFree(addresses, func() {
		lend(bytesOf(addresses), func(array uintptr) { callHost(callback, q.Handle(), uintptr(count), array, userData) })
	}, when)
}

func clEnqueueSVMMemcpy(q *runtime.Queue, dst, src *byte, size uint64, when runtime.When) (*runtime.Event, error) {
	return q.SVMCopy(memory(dst, size), memory(src, size), when)
}

func clEnqueueSVMMemFill(q *runtime.Queue, dst, pattern *byte, patternSize, size uint64, when runtime.When) (*runtime.Event, error) {
	return q.SVMFill(memory(dst, size), memory(pattern, patternSize), when)
}

func clEnqueueSVMMap(q *runtime.Queue, flags uint64, start *byte, size uint64, when runtime.When) (*runtime.Event, error) {
	return q.SVMMap(flags, memory(start, size), when)
}

func clEnqueueSVMUnmap(q *runtime.Queue, start *byte, when runtime.When) (*runtime.Event, error) {
	return q.SVMUnmap(addressOf(start), when)
}

func clEnqueueSVMMigrateMem(q *runtime.Queue, count uint32, addresses *uintptr, sizes *uint64, flags uint64,
	when runtime.When,
) (*runtime.Event, error) {
	return q.SVMMigrate(list(addresses, count), list(sizes, count), flags, when)
}
