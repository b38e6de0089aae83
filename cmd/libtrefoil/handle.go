//go:build linux && cgo

package main

// This file gives objects their handles. A loader reads the dispatch table from the first word behind
// a handle, even a stale one, so handles are the words of one mapping that is never given back.
// Whether a number is a handle, and of what, is then known without touching it.

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

const (
	maxHandles = 1 << 24
	pageLength = 1 << 10
	wordSize   = unsafe.Sizeof(uintptr(0))
	// quarantine is how many other handles are retired before one is used again. Until then a stale
	// handle is known to be stale.
	quarantine = 1 << 12
)

var handles handleTable

type handleTable struct {
	words []uintptr // set once, before any handle exists
	pages [maxHandles / pageLength]atomic.Pointer[handlePage]

	mu      sync.Mutex
	used    int
	retired []int32 // oldest first
}

type handlePage [pageLength]atomic.Pointer[runtime.Object]

// reserve takes address space only: pages are touched as handles are made.
func (t *handleTable) reserve() error {
	mapping, err := unix.Mmap(-1, 0, maxHandles*int(wordSize), unix.PROT_READ|unix.PROT_WRITE,
		unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		return runtime.Errorf(cl.OutOfHostMemory, "cannot reserve memory for handles: %v", err)
	}
	_ = unix.Madvise(mapping, unix.MADV_NOHUGEPAGE) // only to keep the first handle from costing 2 MB
	t.words = unsafe.Slice((*uintptr)(unsafe.Pointer(&mapping[0])), maxHandles)
	return nil
}

func (t *handleTable) base() uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(t.words))) }

func (t *handleTable) entry(index uintptr) *atomic.Pointer[runtime.Object] {
	if page := t.pages[index/pageLength].Load(); page != nil {
		return &page[index%pageLength]
	}
	return nil
}

// lookup returns nil for anything but the handle of a live object.
func (t *handleTable) lookup(handle uintptr) runtime.Object {
	offset := handle - t.base()
	if offset >= maxHandles*wordSize || offset%wordSize != 0 {
		return nil
	}
	if entry := t.entry(offset / wordSize); entry != nil {
		if o := entry.Load(); o != nil {
			return *o
		}
	}
	return nil
}

func (t *handleTable) add(o runtime.Object) {
	index := t.take()
	o.SetHandle(t.base()+index*wordSize, retireHandle)
	t.entry(index).Store(&o)
}

func (t *handleTable) take() uintptr {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.retired) > quarantine {
		index := t.retired[0]
		t.retired = t.retired[1:]
		return uintptr(index)
	}
	if t.used == maxHandles {
		panic("16,777,216 objects are alive; the application is probably not releasing its events")
	}
	if t.used%pageLength == 0 {
		t.pages[t.used/pageLength].Store(new(handlePage))
		table := dispatchTable()
		for i := range pageLength {
			t.words[t.used+i] = table
		}
	}
	t.used++
	return uintptr(t.used - 1)
}

func retireHandle(handle uintptr) {
	t := &handles
	index := (handle - t.base()) / wordSize
	t.entry(index).Store(nil)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.retired = append(t.retired, int32(index))
}

// objectPointer is a pointer to any of the runtime's objects.
type objectPointer interface {
	comparable
	runtime.Object
}

// handleOf returns an object's handle, or 0 for nil. The first call for an object makes the handle,
// and comes from the thread that made the object.
func handleOf[T objectPointer](o T) uintptr {
	var none T
	if o == none {
		return 0
	}
	if o.Handle() == 0 {
		handles.add(o)
	}
	return o.Handle()
}

// object returns the object that argument i names.
func object[T objectPointer](c *call, i int) (T, error) {
	handle := uintptr(c.args[i])
	found := handles.lookup(handle)
	o, ok := found.(T)
	if ok {
		return o, nil
	}
	if p, isPlatform := any(platform).(T); isPlatform && handle == 0 && platform != nil {
		return p, nil
	}
	code, wanted := describe(o)
	if found != nil {
		_, actual := describe(found)
		return o, runtime.Errorf(code, "argument %d is the handle of %s, not of %s", i+1, actual, wanted)
	}
	return o, runtime.Errorf(code, "argument %d (%#x) is not the handle of %s, or that has been released", i+1, handle, wanted)
}

func optionalObject[T objectPointer](c *call, i int) (none T, _ error) {
	if c.args[i] == 0 {
		return none, nil
	}
	return object[T](c, i)
}

// objects looks up an array of handles. It gives nil for each that is invalid.
func objects[T objectPointer](first *uintptr, count uint32) []T {
	if first == nil {
		return nil
	}
	if count > maxHandles {
		return make([]T, 1) // a wrong count must not exhaust the heap
	}
	found := make([]T, count)
	for i, handle := range list(first, count) {
		found[i], _ = handles.lookup(handle).(T)
	}
	return found
}

// describe returns the code for a bad handle of o's type, and the type in words.
func describe(o runtime.Object) (cl.Code, string) {
	switch o.(type) {
	case *runtime.Platform:
		return cl.InvalidPlatform, "a platform"
	case *runtime.Device:
		return cl.InvalidDevice, "a device"
	case *runtime.Context:
		return cl.InvalidContext, "a context"
	case *runtime.Queue:
		return cl.InvalidCommandQueue, "a queue"
	case *runtime.Mem:
		return cl.InvalidMemObject, "a memory object"
	case *runtime.Sampler:
		return cl.InvalidSampler, "a sampler"
	case *runtime.Program:
		return cl.InvalidProgram, "a program"
	case *runtime.Kernel:
		return cl.InvalidKernel, "a kernel"
	}
	return cl.InvalidEvent, "an event"
}
