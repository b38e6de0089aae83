package spirvir

// This file keeps Physical32 modules right. They run with 8-byte pointers, so whatever depends on a
// pointer's having 4 is refused. llvm-spirv also casts pointers only to compare or subtract them, or to
// mark a lifetime, so a cast is judged by its uses.

import (
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// limit32 says why a value of a Physical32 module may not be used freely.
type limit32 uint8

const (
	unlimited limit32 = iota
	asInteger         // a pointer that was cast to an integer; the value is the whole address
	asBytes           // a pointer to an object that holds pointers, cast to one that hides them
)

func (l limit32) String() string {
	if l == asInteger {
		return "it casts between a pointer and an integer"
	}
	return "it treats an object that holds pointers as bytes"
}

func (im *importer) needs64Bits(reason string) {
	im.fail("this Physical32 module cannot run with the device's 8-byte pointers: %s; "+
		"rebuild it as Physical64 (clang -target spir64)", reason)
}

// addresses returns two operands as whole addresses, if one is a pointer that was cast to an integer.
func (im *importer) addresses(ids []uint32) (x, y ir.Value, ok bool) {
	if !im.physical32 || im.operand(ids[0]).limit != asInteger && im.operand(ids[1]).limit != asInteger {
		return ir.None, ir.None, false
	}
	whole := func(id uint32) ir.Value {
		e := im.operand(id)
		if e.limit == asInteger && e.constant != nil {
			return im.materialise(e.constant, &typ{value: ir.I64})
		}
		if e.limit == asInteger {
			return e.value
		}
		if bits, known := im.known(id); !known || bits != 0 {
			im.needs64Bits(asInteger.String())
		}
		return im.F.Const(ir.I64, 0)
	}
	return whole(ids[0]), whole(ids[1]), true
}

// castPointer32 translates a cast between pointers.
func (im *importer) castPointer32(e *entry, id uint32) ir.Value {
	operand := im.operand(id)
	from, to := operand.typ.elem, e.typ.elem
	if operand.limit == asBytes {
		from = operand.hidden
	}
	switch {
	case from == nil || to == nil:
		im.fail("the type that the pointer points to is not known")
	case startsWith(from, to):
	case from.holdsPointer:
		e.limit, e.hidden = asBytes, from
	case to.holdsPointer:
		im.needs64Bits(asBytes.String())
	}
	return im.Convert(ir.OpSpaceCast, e.typ.value, im.valueOf(operand, id))
}

// startsWith reports whether a t has a part at its start that can be used as a u. Bytes do not count,
// since they are how producers reach the rest.
func startsWith(t, u *typ) bool {
	for t != u && (!pointsToPlainData(t) || !pointsToPlainData(u)) {
		if !t.isAggregate() || t.count == 0 || u.size == 1 {
			return false
		}
		t, _ = t.part(0)
	}
	return true
}

func pointsToPlainData(t *typ) bool { return t.isPointer() && t.elem != nil && !t.elem.holdsPointer }
