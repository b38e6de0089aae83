package runtime

// This file counts references. An object lives while the application retains it or the runtime
// holds it: a command holds its buffers, a kernel its program, and everything its context.

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/trefoil-cl/trefoil/internal/cl"
)

// Object is any of OpenCL's objects.
type Object interface {
	// Context is nil for a platform or device.
	Context() *Context
	// Handle returns what SetHandle stored, or 0.
	Handle() uintptr
	// SetHandle stores the name that a door gave the object, before it is shared. Once the object is
	// gone, retire gets the name back.
	SetHandle(handle uintptr, retire func(uintptr))
}

// identity implements Object.
type identity struct {
	context *Context
	handle  uintptr
	retire  func(uintptr)
}

func (i *identity) Context() *Context { return i.context }

func (i *identity) Handle() uintptr { return i.handle }

func (i *identity) SetHandle(handle uintptr, retire func(uintptr)) {
	i.handle, i.retire = handle, retire
}

// counted is the base of the objects that can be released.
type counted struct {
	identity
	// counts has the application's references above the runtime's holds, so that one atomic
	// operation decides who destroys the object.
	counts atomic.Uint64
	self   destroyer
}

type destroyer interface {
	// destroy frees what the object owns and drops what it holds.
	destroy()
	// invalid is the code for using the object when it is gone.
	invalid() cl.Code
}

const (
	oneHold      = 1
	oneReference = 1 << 32
)

func (o *counted) init(self destroyer, context *Context) {
	o.self, o.context = self, context
	o.counts.Store(oneReference)
}

// Retain adds a reference.
func (o *counted) Retain() error {
	if !o.addIfAlive(oneReference) {
		return Errorf(o.self.invalid(), "the object has been released")
	}
	return nil
}

// Release takes away a reference. The object goes when nothing else uses it.
func (o *counted) Release() error {
	for {
		counts := o.counts.Load()
		if counts < oneReference {
			return Errorf(o.self.invalid(), "the object has been released more often than retained")
		}
		if o.counts.CompareAndSwap(counts, counts-oneReference) {
			if counts == oneReference {
				o.dispose()
			}
			return nil
		}
	}
}

func (o *counted) references() uint32 { return uint32(o.counts.Load() / oneReference) }

func (o *counted) addIfAlive(n uint64) bool {
	for {
		counts := o.counts.Load()
		if counts == 0 {
			return false
		}
		if o.counts.CompareAndSwap(counts, counts+n) {
			return true
		}
	}
}

// hold keeps alive an object that is known to be alive.
func (o *counted) hold() { o.counts.Add(oneHold) }

func (o *counted) drop() {
	if o.counts.Add(^uint64(oneHold-1)) == 0 {
		o.dispose()
	}
}

func (o *counted) dispose() {
	o.self.destroy()
	if o.retire != nil {
		o.retire(o.handle)
	}
}

// holdAll holds every object or, if one is gone, none.
func holdAll(objects []*counted) error {
	for i, o := range objects {
		if !o.addIfAlive(oneHold) {
			dropAll(objects[:i])
			return Errorf(o.self.invalid(), "the command uses an object that has been released")
		}
	}
	return nil
}

func dropAll(objects []*counted) {
	for _, o := range objects {
		o.drop()
	}
}

// destructors is a stack of functions to call when an object goes.
type destructors struct {
	mu    sync.Mutex
	stack []func()
}

// OnDestroy has f called just before the object is freed. The last one registered is called first.
func (d *destructors) OnDestroy(f func()) error {
	if f == nil {
		return Errorf(cl.InvalidValue, "the callback is null")
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.stack = append(d.stack, f)
	return nil
}

func (d *destructors) callDestructors() {
	d.mu.Lock()
	stack := d.stack
	d.mu.Unlock()
	for _, f := range slices.Backward(stack) {
		f()
	}
}

// orNil keeps a nil pointer from becoming an Object that is not nil.
func orNil[T interface {
	comparable
	Object
}](object T) Object {
	var none T
	if object == none {
		return nil
	}
	return object
}
