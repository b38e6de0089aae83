// Package snapshot turns a graph of Go values into bytes and back, unexported fields, sharing and cycles
// included. It follows the types, so a field that is added to the IR is saved with no further thought;
// and so its bytes mean something only to the same build of the program.
//
// It takes numbers, strings, arrays, slices, structs and pointers to whole objects. A field with the tag
// `snapshot:"-"` is left out. Slices that shared memory come back apart. Equal graphs give equal bytes.
package snapshot

import (
	"fmt"
	"reflect"

	"github.com/trefoil-cl/trefoil/internal/diag"
)

// layout is a type with its structs and arrays flattened.
type layout struct {
	t      reflect.Type
	size   uintptr
	fields []field
}

type field struct {
	kind   kind
	offset uintptr
	t      reflect.Type // of a slice
	elem   *layout      // of a slice or pointer
}

type kind uint8

const (
	bits8 kind = iota
	bits16
	bits32
	bits64
	position // names its file by a number that only this process knows
	text
	bytes
	slice
	pointer
)

type layouts map[reflect.Type]*layout

// of panics on a type that cannot be saved, which is a fault in the program.
func (known layouts) of(t reflect.Type) *layout {
	if known[t] == nil {
		l := &layout{t: t, size: t.Size()}
		known[t] = l
		known.flatten(l, t, 0)
	}
	return known[t]
}

func (known layouts) flatten(l *layout, t reflect.Type, offset uintptr) {
	f := field{offset: offset, t: t}
	switch k := t.Kind(); {
	case t == reflect.TypeFor[diag.Pos]():
		f.kind = position
	case k >= reflect.Bool && k <= reflect.Float64:
		f.kind = [...]kind{1: bits8, 2: bits16, 4: bits32, 8: bits64}[t.Size()]
	case k == reflect.String:
		f.kind = text
	case k == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		f.kind = bytes
	case k == reflect.Slice:
		f.kind, f.elem = slice, known.of(t.Elem())
	case k == reflect.Pointer:
		f.kind, f.elem = pointer, known.of(t.Elem())
	case k == reflect.Array:
		for i := range uintptr(t.Len()) {
			known.flatten(l, t.Elem(), offset+i*t.Elem().Size())
		}
		return
	case k == reflect.Struct:
		for member := range t.Fields() {
			if member.Tag.Get("snapshot") != "-" {
				known.flatten(l, member.Type, offset+member.Offset)
			}
		}
		return
	default:
		panic(fmt.Sprintf("snapshot: cannot save the %v in %v", t, l.t))
	}
	l.fields = append(l.fields, f)
}
