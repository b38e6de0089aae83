// Package cudatest stands in for NVIDIA's driver, so that all that is built on it can be tested without
// a card. It is as unforgiving as the real one: memory is apart from the host's, streams run by
// themselves, a context belongs to a thread, and a fault ruins that context.
// Kernels run on the PTX simulator.
package cudatest

import (
	"fmt"
	"sync"

	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/device/cuda"
	"github.com/trefoil-cl/trefoil/internal/device/cuda/driver"
)

// Memory is the size of each card's memory.
const Memory = 1 << 30

// Driver implements driver.API.
type Driver struct {
	// Old makes even the calls that name a stream or an event need its context.
	Old   bool
	cards int

	mu       sync.Mutex
	changed  sync.Cond // a stream has moved on
	handles  map[uintptr]any
	last     uintptr
	pushed   map[int][]*context // by thread
	failures map[string]driver.Result
	hooks    map[string]func()
	calls    map[string]int
	paused   bool
	memory   memoryMap
}

type context struct {
	card      int
	ruin      driver.Result
	cause     error
	destroyed bool
}

// New returns a driver with so many cards.
func New(cards int) *Driver {
	d := &Driver{
		cards: cards, handles: map[uintptr]any{}, pushed: map[int][]*context{},
		failures: map[string]driver.Result{}, hooks: map[string]func(){}, calls: map[string]int{},
	}
	d.changed.L = &d.mu
	return d
}

// Cards returns the driver's cards, as Trefoil's devices.
func (d *Driver) Cards() []device.Card {
	cards, err := cuda.CardsOf(d)
	if err != nil {
		panic(err)
	}
	return cards
}

// FailNext makes the next call of a method of driver.API fail.
func (d *Driver) FailNext(method string, result driver.Result) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.failures[method] = result
}

// BeforeNext makes the next call of a method of driver.API begin with hook, which may hold it up.
func (d *Driver) BeforeNext(method string, hook func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.hooks[method] = hook
}

// Calls returns how often a method of driver.API has been called.
func (d *Driver) Calls(method string) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.calls[method]
}

// Pause holds up every stream until resume is called.
func (d *Driver) Pause() (resume func()) {
	set := func(paused bool) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.paused = paused
		d.changed.Broadcast()
	}
	set(true)
	return func() { set(false) }
}

// Pushed returns how many threads have a context.
func (d *Driver) Pushed() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.pushed)
}

func failure(method string, result driver.Result, format string, args ...any) error {
	return &driver.Error{Call: method, Result: result, Text: fmt.Sprintf(format, args...)}
}

func invalid(method, format string, args ...any) error {
	return failure(method, driver.InvalidValue, format, args...)
}

// call counts a call and runs it under the lock, unless it is to fail.
func (d *Driver) call(method string, body func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if hook := d.hooks[method]; hook != nil {
		delete(d.hooks, method)
		d.mu.Unlock()
		hook()
		d.mu.Lock()
	}
	d.calls[method]++
	if result, ok := d.failures[method]; ok {
		delete(d.failures, method)
		return failure(method, result, "the test made this fail")
	}
	return body()
}

// inContext is call for the methods that need a context.
func (d *Driver) inContext(method string, body func(*context) error) error {
	return d.call(method, func() error {
		stack := d.pushed[threadID()]
		if len(stack) == 0 || stack[len(stack)-1].destroyed {
			return failure(method, driver.InvalidContext, "the thread has no context")
		}
		c := stack[len(stack)-1]
		if c.ruin != 0 {
			return c.ruined(method)
		}
		return body(c)
	})
}

func (c *context) ruined(method string) error {
	if c.ruin == 0 {
		return nil
	}
	return failure(method, c.ruin, "%v", c.cause)
}

// owned is an object of a context.
type owned[T any] struct {
	context *context
	object  *T
}

func add[T any](d *Driver, c *context, object *T) uintptr {
	d.last++
	d.handles[d.last] = owned[T]{c, object}
	return d.last
}

// with is inContext for a method that takes an object.
func with[T any, H ~uintptr](d *Driver, method string, handle H, body func(*context, *T) error) error {
	if _, isFunction := any(new(T)).(*function); !isFunction && !d.Old {
		return d.call(method, func() error {
			o, ok := d.handles[uintptr(handle)].(owned[T])
			switch {
			case !ok || o.context.destroyed:
				return failure(method, driver.InvalidHandle, "there is no such %T", *new(T))
			case o.context.ruin != 0:
				return o.context.ruined(method)
			}
			return body(o.context, o.object)
		})
	}
	return d.inContext(method, func(c *context) error {
		object, err := find[T](d, c, method, handle)
		if err != nil {
			return err
		}
		return body(c, object)
	})
}

func find[T any, H ~uintptr](d *Driver, c *context, method string, handle H) (*T, error) {
	if o, ok := d.handles[uintptr(handle)].(owned[T]); ok && o.context == c {
		return o.object, nil
	}
	return nil, failure(method, driver.InvalidHandle, "%d is no %T of this context", handle, *new(T))
}

func destroy[T any, H ~uintptr](d *Driver, method string, handle H) error {
	return with(d, method, handle, func(*context, *T) error {
		delete(d.handles, uintptr(handle))
		return nil
	})
}

// Devices implements driver.API, as do the methods that follow and those in the other files.
func (d *Driver) Devices() ([]driver.Properties, error) {
	all := make([]driver.Properties, d.cards)
	for i := range all {
		all[i] = driver.Properties{
			Name: "Simulated GPU", UUID: [16]byte{1, byte(i)}, Arch: 90, Memory: Memory, Multiprocessors: 4,
			ClockKHz: 1e6, CacheBytes: 1 << 20, SharedBytes: maxShared, Registers: 64 << 10,
		}
	}
	return all, nil
}

// NewContext makes a context.
func (d *Driver) NewContext(card int) (handle driver.Context, err error) {
	err = d.call("NewContext", func() error {
		handle = driver.Context(add(d, nil, &context{card: card}))
		return nil
	})
	return handle, err
}

// DestroyContext frees all of a context's memory.
func (d *Driver) DestroyContext(handle driver.Context) error {
	return d.call("DestroyContext", func() error {
		c, err := find[context](d, nil, "DestroyContext", handle)
		if err == nil {
			c.destroyed = true
			delete(d.handles, uintptr(handle))
			d.memory.removeAll(c)
		}
		return err
	})
}

// Push makes a context the thread's.
func (d *Driver) Push(handle driver.Context) error {
	return d.call("Push", func() error {
		c, err := find[context](d, nil, "Push", handle)
		if err == nil {
			d.pushed[threadID()] = append(d.pushed[threadID()], c)
		}
		return err
	})
}

// Pop undoes Push.
func (d *Driver) Pop() error {
	return d.call("Pop", func() error {
		switch thread := threadID(); len(d.pushed[thread]) {
		case 0:
			return failure("Pop", driver.InvalidContext, "the thread has no context")
		case 1:
			delete(d.pushed, thread)
		default:
			d.pushed[thread] = d.pushed[thread][:len(d.pushed[thread])-1]
		}
		return nil
	})
}
