package kerneltest

// This file turns Go values into kernel arguments.

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

func (r *prepared) bind(param *ir.Param, value any) (device.Arg, error) {
	isPointer := param.Type.IsPtr() && !abi.InBlock(param)
	isImage := param.Decl != nil && param.Decl.Kind == ir.DeclImage
	local, gotLocal := value.(Local)
	image, gotImage := value.(Image)
	v := reflect.ValueOf(value)
	switch {
	case gotLocal != (param.Type == ir.Ptr(ir.SpaceLocal)) || gotImage != isImage:
	case gotLocal:
		return device.Arg{LocalSize: int(local)}, nil
	case gotImage:
		memory, err := r.buffer(param.Name, reflect.ValueOf(image.Pixels))
		return device.Arg{Value: valueBytes(reflect.ValueOf(image.Image)), Memory: memory}, err
	case isPointer && value == nil:
		return device.Arg{}, nil
	case isPointer && v.Kind() == reflect.Slice:
		memory, err := r.buffer(param.Name, v)
		return device.Arg{Memory: memory}, err
	case !isPointer && value != nil && v.Kind() != reflect.Slice:
		data := valueBytes(v)
		if size, _ := abi.ArgSize(param); len(data) != size && len(data) != param.Type.Size() {
			return device.Arg{}, fmt.Errorf("a %T has %d bytes, not %d", value, len(data), size)
		}
		return device.Arg{Value: data}, nil
	}
	return device.Arg{}, fmt.Errorf("a %T does not suit a parameter of type %s", value, param.Type)
}

func valueBytes(v reflect.Value) []byte {
	copied := reflect.New(v.Type())
	copied.Elem().Set(v)
	return unsafe.Slice((*byte)(copied.UnsafePointer()), v.Type().Size())
}

// buffer stands in for a slice. It ends as close to a guard page as its alignment allows, and the rest
// of its pages hold guard bytes.
type buffer struct {
	name    string
	element reflect.Type
	host    []byte // the slice's own memory
	initial []byte

	region                hostmem.Guarded
	pages                 []byte
	before, device, after []byte // of pages
}

const guardByte = 0xdb

func (r *prepared) buffer(name string, slice reflect.Value) ([]byte, error) {
	element := slice.Type().Elem()
	host := unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*int(element.Size()))
	for _, b := range r.buffers {
		if len(host) > 0 && len(host) == len(b.host) && &host[0] == &b.host[0] {
			return b.device, nil
		}
	}
	for element.Kind() == reflect.Array {
		element = element.Elem()
	}
	b := &buffer{name: name, element: element, host: host, initial: bytes.Clone(host)}
	room := abi.AlignUp(len(host), abi.MaxAlign)
	pages, err := b.region.Reserve(abi.MaxAlign + room)
	if err != nil {
		return nil, err
	}
	start := len(pages) - room
	b.pages = pages
	b.before, b.device, b.after = pages[:start], pages[start:start+len(host)], pages[start+len(host):]
	r.buffers = append(r.buffers, b)
	return b.device, nil
}

func (b *buffer) reset() {
	copy(b.device, b.initial)
	for _, guard := range [][]byte{b.before, b.after} {
		for i := range guard {
			guard[i] = guardByte
		}
	}
}

// collect copies the results to the slice, and checks the guard bytes.
func (b *buffer) collect() error {
	copy(b.host, b.device)
	for side, guard := range map[string][]byte{"before": b.before, "after": b.after} {
		if bytes.Count(guard, []byte{guardByte}) != len(guard) {
			return fmt.Errorf("the kernel wrote to memory %s '%s'", side, b.name)
		}
	}
	return nil
}

// difference describes the first element of the slice that is not as in want, or returns "".
func (b *buffer) difference(want []byte) string {
	if bytes.Equal(b.host, want) {
		return ""
	}
	size := int(b.element.Size())
	for at := 0; at < len(want); at += size {
		if bytes.Equal(b.host[at:at+size], want[at:at+size]) {
			continue
		}
		x := reflect.NewAt(b.element, unsafe.Pointer(&b.host[at])).Elem()
		y := reflect.NewAt(b.element, unsafe.Pointer(&want[at])).Elem()
		if !x.CanFloat() || !math.IsNaN(x.Float()) || !math.IsNaN(y.Float()) {
			return fmt.Sprintf("%s %d of '%s' is %v, not %v", b.element, at/size, b.name, x, y)
		}
	}
	return ""
}
