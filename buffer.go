package trefoil

// This file has typed buffers, which stay in a device's memory between launches.

import (
	"fmt"
	"reflect"
	goruntime "runtime"
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/gotype"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

// A Buffer is an array in a device's memory. Unlike a slice, it stays on a GPU between launches.
type Buffer[T any] struct{ b buffer }

// buffer is a Buffer of any type.
type buffer struct {
	device   *Device
	elem     reflect.Type
	length   int
	memory   *runtime.Mem // nil if it has no bytes
	resource *resource
}

// NewBuffer returns a buffer of n zero elements. T must hold no pointers.
func NewBuffer[T any](d *Device, n int) (*Buffer[T], error) {
	b := &Buffer[T]{buffer{device: d, elem: reflect.TypeFor[T](), length: n}}
	if !d.resource.acquire() {
		return nil, closedError("device")
	}
	defer d.resource.release()
	memory, err := d.session.newZeros(b.b.elem, n)
	if err != nil {
		return nil, publicError(fmt.Errorf("a buffer of %d %v: %w", n, b.b.elem, err))
	}
	b.b.memory = memory
	b.b.resource = adopt(&d.session.owned, b, func() {
		if memory != nil {
			releaseObject(memory)
		}
	})
	return b, nil
}

func (s *session) newZeros(elem reflect.Type, n int) (*runtime.Mem, error) {
	if err := gotype.Plain(elem); err != nil {
		return nil, err
	}
	most := uint64(s.device.Describe().MaxAlloc) / uint64(max(elem.Size(), 1))
	if n < 0 || uint64(n) > most {
		return nil, fmt.Errorf("the device allows 0 to %d", most)
	}
	size := uint64(n) * uint64(elem.Size())
	if size == 0 {
		return nil, nil
	}
	memory, err := s.context.NewBuffer(nil, cl.MemReadWrite, size, nil)
	if err != nil {
		return nil, err
	}
	err = s.do(func(q *runtime.Queue) (*runtime.Event, error) {
		return q.FillBuffer(memory, []byte{0}, 0, size, blocking)
	})
	if err != nil {
		releaseObject(memory)
		return nil, err
	}
	return memory, nil
}

// Len returns the number of elements.
func (b *Buffer[T]) Len() int { return b.b.length }

// CopyFrom copies all of src into the buffer, from the element at offset on.
func (b *Buffer[T]) CopyFrom(src []T, offset int) error {
	return b.b.transfer((*runtime.Queue).WriteBuffer, bytesOf(src), len(src), offset)
}

// CopyTo fills dst from the buffer, from the element at offset on.
func (b *Buffer[T]) CopyTo(dst []T, offset int) error {
	return b.b.transfer((*runtime.Queue).ReadBuffer, bytesOf(dst), len(dst), offset)
}

// Close releases the buffer. Calls that are using it run to their end, and Close does not wait for them.
func (b *Buffer[T]) Close() error {
	defer goruntime.KeepAlive(b) // or the collector might close it first
	if !b.b.resource.close() {
		return closedError("buffer")
	}
	return nil
}

// untyped returns nil for a nil buffer.
func (b *Buffer[T]) untyped() *buffer {
	if b == nil {
		return nil
	}
	return &b.b
}

func bytesOf[T any](s []T) []byte {
	first := unsafe.SliceData(s)
	return unsafe.Slice((*byte)(unsafe.Pointer(first)), len(s)*int(unsafe.Sizeof(*first)))
}

type transfer func(*runtime.Queue, *runtime.Mem, uint64, []byte, runtime.When) (*runtime.Event, error)

func (b *buffer) transfer(command transfer, host []byte, count, offset int) error {
	if err := acquireWithDevice(b.device, b.resource, "buffer"); err != nil {
		return err
	}
	defer releaseWithDevice(b.device, b.resource)
	if offset < 0 || count > b.length-offset {
		return fmt.Errorf("trefoil: %d elements at offset %d do not fit in a buffer of %d", count, offset, b.length)
	}
	if len(host) == 0 {
		return nil
	}
	return publicError(b.device.session.do(func(q *runtime.Queue) (*runtime.Event, error) {
		return command(q, b.memory, uint64(offset)*uint64(b.elem.Size()), host, blocking)
	}))
}
