package snapshot

// Every number is a varint. A pointer is the number of its object, counting from 1 in the order in which
// they are first mentioned; the objects follow each other in that order, so no chain of them recurses.

import (
	"encoding/binary"
	"reflect"
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/diag"
)

type object struct {
	at     unsafe.Pointer
	layout *layout
}

type encoder struct {
	out     []byte
	objects []object
	numbers map[object]uint64
	files   map[diag.FileName]uint64
	last    diag.Pos
}

// Encode returns root and all that it leads to. Nothing may change them meanwhile.
func Encode[T any](root *T) []byte {
	e := encoder{numbers: map[object]uint64{}, files: map[diag.FileName]uint64{}}
	e.refer(object{unsafe.Pointer(root), layouts{}.of(reflect.TypeFor[T]())})
	for i := 0; i < len(e.objects); i++ {
		e.value(e.objects[i].at, e.objects[i].layout)
	}
	return e.out
}

func (e *encoder) refer(o object) uint64 {
	if o.at != nil && e.numbers[o] == 0 {
		e.objects = append(e.objects, o)
		e.numbers[o] = uint64(len(e.objects))
	}
	return e.numbers[o]
}

func (e *encoder) number(n uint64) { e.out = binary.AppendUvarint(e.out, n) }

// length tells nil from empty.
func (e *encoder) length(s []byte) {
	if s == nil {
		e.number(0)
	} else {
		e.number(uint64(len(s)) + 1)
	}
}

func (e *encoder) text(s string) {
	e.number(uint64(len(s)))
	e.out = append(e.out, s...)
}

func (e *encoder) value(base unsafe.Pointer, l *layout) {
	for i := range l.fields {
		f := &l.fields[i]
		switch at := unsafe.Add(base, f.offset); f.kind {
		case bits8:
			e.number(uint64(*(*uint8)(at)))
		case bits16:
			e.number(uint64(*(*uint16)(at)))
		case bits32:
			e.number(uint64(*(*uint32)(at) + 1)) // -1 is common
		case bits64:
			e.number(*(*uint64)(at))
		case position:
			e.position(*(*diag.Pos)(at))
		case text:
			e.text(*(*string)(at))
		case bytes:
			e.length(*(*[]byte)(at))
			e.out = append(e.out, *(*[]byte)(at)...)
		case slice:
			header := *(*[]byte)(at)
			e.length(header)
			for j := range uintptr(len(header)) {
				e.value(unsafe.Add(unsafe.Pointer(unsafe.SliceData(header)), j*f.elem.size), f.elem)
			}
		case pointer:
			e.number(e.refer(object{*(*unsafe.Pointer)(at), f.elem}))
		}
	}
}

// The forms of a position. Most are near the one before.
const (
	noPosition = iota
	sameLine   // and a column
	sameFile   // and a line and a column
	firstFile  // plus the number of a file; and its name if it is new, a line and a column
)

func (e *encoder) position(p diag.Pos) {
	switch file := p.FileName(); {
	case p == 0:
		e.number(noPosition)
		return
	case file != e.last.FileName():
		number, known := e.files[file]
		if !known {
			number = uint64(len(e.files))
			e.files[file] = number
		}
		if e.number(firstFile + number); !known {
			e.text(file.String())
		}
		e.number(uint64(p.Line()))
	case p.Line() != e.last.Line():
		e.number(sameFile)
		e.number(uint64(p.Line()))
	default:
		e.number(sameLine)
	}
	e.number(uint64(p.Column()))
	e.last = p
}
