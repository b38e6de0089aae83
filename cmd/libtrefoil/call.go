//go:build linux && cgo

package main

// This file is what every entry point has in common: arguments, results and errors.

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

// call is struct call of shim.h.
type call struct {
	code   cl.Code
	result uintptr
	args   [14]uint64
}

type entryPoint struct {
	name     string
	onObject bool              // its first argument is a handle
	run      func(*call) error // nil if it belongs to an extension that Trefoil lacks
}

func (c *call) serve(entry *entryPoint) {
	if never {
		occupy(make([]byte, keptFrame), nil) // see headroom.go
	}
	returned := false
	err := runtime.Guard(func() error {
		err := c.run(entry)
		returned = true
		return err
	})
	if c.code = runtime.CodeOf(err); err == nil {
		return
	}
	message := entry.name + ": " + err.Error()
	told := reportFailedCall(entry.name, err)
	if context := c.context(entry); context != nil && context.Notify(message) || told {
		return
	}
	if _, unlogged := errors.AsType[runtime.Unlogged](err); unlogged || !returned {
		fmt.Fprintln(os.Stderr, "trefoil:", message) // no code can say what happened
	}
}

func (c *call) run(entry *entryPoint) error {
	if entry.run == nil {
		return lacked(entry.name)
	}
	return entry.run(c)
}

// context returns that of the call's first argument, or nil.
func (c *call) context(entry *entryPoint) *runtime.Context {
	if !entry.onObject {
		return nil
	}
	if o := handles.lookup(uintptr(c.args[0])); o != nil {
		return o.Context()
	}
	return nil
}

// lacked returns what an extension prescribes for a context that does not share with its graphics API.
func lacked(name string) error {
	code := cl.InvalidOperation
	switch {
	case strings.Contains(name, "EGL"):
	case name == "clGetGLObjectInfo" || name == "clGetGLTextureInfo":
		code = cl.InvalidGLObject
	case strings.Contains(name, "From") && strings.HasPrefix(name, "clCreate"), strings.HasPrefix(name, "clEnqueue"):
		code = cl.InvalidContext
	}
	return runtime.Errorf(code, "Trefoil does not have this function's extension")
}

// pointer returns an argument that is a pointer.
func pointer[T any](c *call, i int) *T { return *(**T)(unsafe.Pointer(&c.args[i])) }

// when reads a wait list, from its count onward, and the place for the event that follows it.
func (c *call) when(i int, block bool) runtime.When {
	count, list := uint32(c.args[i]), pointer[uintptr](c, i+1)
	if (count == 0) != (list == nil) {
		return runtime.When{After: []*runtime.Event{nil}}
	}
	return runtime.When{After: objects[*runtime.Event](list, count), Block: block, Unwatched: c.args[i+2] == 0}
}

// returnEvent hands a command's event to the application, if argument i asks for it.
func (c *call) returnEvent(i int, event *runtime.Event, err error) error {
	return giveEvent(pointer[uintptr](c, i), event, err)
}

func giveEvent(out *uintptr, event *runtime.Event, err error) error {
	switch {
	case err != nil:
		return err
	case out == nil:
		return event.Release()
	}
	*out = handleOf(event)
	return nil
}

func (c *call) returnAddress(address uintptr, err error) error {
	c.result = address
	return err
}

func invalidValue(reason string) error { return runtime.Errorf(cl.InvalidValue, "%s", reason) }

// list returns a C array, or nil for a null pointer.
func list[T any](first *T, count uint32) []T {
	if first == nil {
		return nil
	}
	return unsafe.Slice(first, count)
}

// unbounded is the size of host memory whose real size the application does not say. Nothing is that
// large, so the runtime refuses any command that asks for as much.
const unbounded = 1 << 46

// memory returns host memory, or nil for a null pointer.
func memory(first *byte, size uint64) []byte {
	if first == nil {
		return nil
	}
	return unsafe.Slice(first, min(size, unbounded))
}

// maxCopy is more than any source, module or block of arguments.
const maxCopy = 1 << 31

// affordable checks that size bytes of the application's can be copied to Go's heap, since a failure to
// allocate there ends the process.
func affordable(size uint64) error {
	const small, copies = 1 << 20, 4
	if size > maxCopy || size > small && !hostmem.HasRoom(copies*int(size)) {
		return runtime.Errorf(cl.OutOfHostMemory, "there is no room to copy %d bytes", size)
	}
	return nil
}

func addressOf(p *byte) uintptr { return uintptr(unsafe.Pointer(p)) }

// properties returns a list of pairs with the zero that ends it.
func properties(first *uint64) runtime.Properties {
	if first == nil {
		return nil
	}
	count := 1
	for unsafe.Slice(first, count)[count-1] != 0 {
		count += 2
	}
	return unsafe.Slice(first, count)
}

// triple returns an origin or a region. Its caller has checked the pointer with notNull.
func triple(first *uint64) [3]uint64 { return [3]uint64(unsafe.Slice(first, 3)) }

func notNull(triples ...*uint64) error {
	for _, t := range triples {
		if t == nil {
			return invalidValue("an origin or the region is null")
		}
	}
	return nil
}

// store fills an optional output.
func store[T any](out *T, value T) {
	if out != nil {
		*out = value
	}
}
