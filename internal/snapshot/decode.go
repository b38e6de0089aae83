package snapshot

// This file reads what encode.go writes.

import (
	"encoding/binary"
	"errors"
	"reflect"
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/diag"
)

// ErrMalformed says that the bytes are not from Encode for the same type.
var ErrMalformed = errors.New("malformed snapshot")

// decoder reads zeros once it has failed.
type decoder struct {
	data    []byte
	next    int
	failed  bool
	objects []object
	files   []diag.FileName
	last    diag.Pos
}

// Decode returns a copy of what Encode was given. Any bytes are safe for it, but it cannot know what
// makes the values valid: the caller must see to it that the bytes are undamaged.
func Decode[T any](data []byte) (*T, error) {
	root := new(T)
	d := decoder{data: data, objects: []object{{unsafe.Pointer(root), layouts{}.of(reflect.TypeFor[T]())}}}
	for i := 0; i < len(d.objects) && !d.failed; i++ {
		d.value(d.objects[i].at, d.objects[i].layout)
	}
	if d.failed || d.next != len(data) {
		return nil, ErrMalformed
	}
	return root, nil
}

func (d *decoder) fail() { d.failed, d.next = true, len(d.data) }

func (d *decoder) number() uint64 {
	if d.next < len(d.data) && d.data[d.next] < 0x80 {
		d.next++
		return uint64(d.data[d.next-1])
	}
	n, size := binary.Uvarint(d.data[d.next:])
	if size <= 0 {
		d.fail()
		return 0
	}
	d.next += size
	return n
}

// count refuses a number of things that the bytes left could not hold.
func (d *decoder) count(n uint64) int {
	if n > uint64(len(d.data)-d.next) {
		d.fail()
		return 0
	}
	return int(n)
}

func (d *decoder) take(n uint64) []byte {
	size := d.count(n)
	d.next += size
	return d.data[d.next-size : d.next]
}

func (d *decoder) value(base unsafe.Pointer, l *layout) {
	for i := range l.fields {
		f := &l.fields[i]
		switch at, n := unsafe.Add(base, f.offset), d.number(); f.kind {
		case bits8:
			*(*uint8)(at) = uint8(n)
		case bits16:
			*(*uint16)(at) = uint16(n)
		case bits32:
			*(*uint32)(at) = uint32(n) - 1
		case bits64:
			*(*uint64)(at) = n
		case position:
			*(*diag.Pos)(at) = d.position(n)
		case text:
			*(*string)(at) = string(d.take(n))
		case bytes:
			if n > 0 {
				*(*[]byte)(at) = append([]byte{}, d.take(n-1)...)
			}
		case slice:
			if n > 0 {
				d.slice(at, f, d.count(n-1))
			}
		case pointer:
			if n > 0 {
				*(*unsafe.Pointer)(at) = d.object(n-1, f.elem)
			}
		}
	}
}

func (d *decoder) slice(at unsafe.Pointer, f *field, length int) {
	first := reflect.MakeSlice(f.t, length, length).UnsafePointer()
	*(*[]byte)(at) = unsafe.Slice((*byte)(first), length) // all slices have one form of header
	for i := range uintptr(length) {
		d.value(unsafe.Add(first, i*f.elem.size), f.elem)
	}
}

func (d *decoder) object(index uint64, l *layout) unsafe.Pointer {
	if index == uint64(len(d.objects)) {
		d.objects = append(d.objects, object{reflect.New(l.t).UnsafePointer(), l})
	}
	if index >= uint64(len(d.objects)) || d.objects[index].layout != l {
		d.fail()
		return nil
	}
	return d.objects[index].at
}

func (d *decoder) position(form uint64) diag.Pos {
	if form == noPosition {
		return 0
	}
	file, line := d.last.FileName(), d.last.Line()
	if form >= firstFile {
		index := form - firstFile
		if index == uint64(len(d.files)) {
			d.files = append(d.files, diag.NameFile(string(d.take(d.number()))))
		}
		if index >= uint64(len(d.files)) {
			d.fail()
			return 0
		}
		file = d.files[index]
	}
	if form != sameLine {
		line = int(d.number())
	}
	d.last = diag.MakePos(file, line, int(d.number()))
	return d.last
}
