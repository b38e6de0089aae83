//go:build linux && cgo

package main

// This file lays out the answers of the clGet*Info functions as C has them.

import (
	"encoding/binary"
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

// answer is where the application wants an answer and its size. It may want only one, or neither.
type answer struct {
	room  uint64
	value *byte
	size  *uint64
}

func (c *call) answer(i int) answer {
	return answer{c.args[i], pointer[byte](c, i+1), pointer[uint64](c, i+2)}
}

// give takes the results of one of the runtime's Info methods.
func (a answer) give(value any, err error) error {
	if err != nil {
		return err
	}
	var buffer [32]byte
	data := appendValue(buffer[:0], value)
	if err := a.checkRoom(uint64(len(data))); err != nil {
		return err
	}
	copy(memory(a.value, a.room), data)
	return nil
}

func (a answer) checkRoom(size uint64) error {
	if a.value != nil && a.room < size {
		return runtime.Errorf(cl.InvalidValue, "the answer has %d bytes, but there is room for %d", size, a.room)
	}
	store(a.size, size)
	return nil
}

func appendValue(data []byte, value any) []byte {
	order := binary.NativeEndian
	switch v := value.(type) {
	case nil:
		return order.AppendUint64(data, 0)
	case bool:
		if v {
			return order.AppendUint32(data, cl.True)
		}
		return order.AppendUint32(data, cl.False)
	case int32:
		return order.AppendUint32(data, uint32(v))
	case uint32:
		return order.AppendUint32(data, v)
	case uint64:
		return order.AppendUint64(data, v)
	case string:
		return append(append(data, v...), 0)
	case []byte:
		return append(data, v...)
	case []uint32:
		return append(data, bytesOf(v)...)
	case []uint64:
		return append(data, bytesOf(v)...)
	case runtime.ImageFormat:
		return order.AppendUint32(order.AppendUint32(data, v.Order), v.Type)
	case runtime.Object:
		return order.AppendUint64(data, uint64(v.Handle()))
	case []*runtime.Device:
		for _, d := range v {
			data = order.AppendUint64(data, uint64(d.Handle()))
		}
		return data
	case runtime.Strings:
		for _, text := range v {
			data = order.AppendUint64(data, uint64(lastingString(text)))
		}
		return data
	case []runtime.NameVersion:
		for _, entry := range v {
			var name [cl.NameVersionMaxNameSize]byte
			copy(name[:len(name)-1], entry.Name)
			data = append(order.AppendUint32(data, entry.Version), name[:]...)
		}
		return data
	}
	panic("an answer has a type that C lacks")
}

func bytesOf[T uint32 | uint64 | uintptr](words []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), uintptr(len(words))*unsafe.Sizeof(T(0)))
}

// giveList serves the functions that fill an array as far as it has room, and tell the full count.
func giveList[T, C any](items []T, convert func(T) C, room uint32, out *C, count *uint32) {
	for i := range min(len(items), len(list(out, room))) {
		list(out, room)[i] = convert(items[i])
	}
	store(count, uint32(len(items)))
}

func checkListOutputs[T any](room uint32, out *T, count *uint32) error {
	if room == 0 && out != nil {
		return invalidValue("the array for the answer has no room")
	}
	if out == nil && count == nil {
		return invalidValue("both the array and the count for the answer are null")
	}
	return nil
}
