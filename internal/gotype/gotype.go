// Package gotype decides whether a Go type is laid out as a type of OpenCL C is, and writes one that is.
package gotype

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Rules compares types.
type Rules struct {
	// Signless lets an integer have either sign, as SPIR-V does not say.
	Signless bool
}

// Plain fails for a type that holds pointers, which kernels must neither follow nor overwrite.
func Plain(t reflect.Type) error {
	switch kind := t.Kind(); {
	case kind == reflect.Array:
		return Plain(t.Elem())
	case kind == reflect.Struct:
		for i := range t.NumField() {
			if err := Plain(t.Field(i).Type); err != nil {
				return fmt.Errorf("field %s: %w", t.Field(i).Name, err)
			}
		}
	case kind > reflect.Complex128:
		return fmt.Errorf("%v holds a Go pointer, which a kernel cannot be given", t)
	}
	return nil
}

// Value checks an argument that is passed by value. A vector of 3 may lack its padding.
func (r Rules) Value(c *ir.DeclType, g reflect.Type) error {
	if err := Plain(g); err != nil {
		return err
	}
	err := r.match(c, g)
	if err == nil && !isVector(c) {
		err = sameSize(c, g)
	}
	if err != nil {
		return fmt.Errorf("%w; use %s", err, Write(c))
	}
	return nil
}

// Elements checks memory of elements g for a pointer to c. Arrays may stand for runs of elements, and
// numbers for the lanes of vectors, in which case the caller must check that they make whole ones.
func (r Rules) Elements(c *ir.DeclType, g reflect.Type) error {
	if err := Plain(g); err != nil || c.Kind == ir.DeclVoid || c.Size == 0 {
		return err
	}
	var first error
	for t, enclosing := g, c.Size; ; t, enclosing = t.Elem(), int64(t.Size()) {
		err := r.match(c, t)
		if err == nil {
			err = sameSize(c, t)
		}
		if err == nil || isVector(c) && c.Count != 3 && enclosing%c.Size == 0 && r.number(c, t) {
			return nil
		}
		if first == nil {
			first = err
		}
		if t.Kind() != reflect.Array || c.Count == 3 && t.Len() == 3 && r.number(c, t.Elem()) {
			return fmt.Errorf("%w; use elements of %s", first, Write(c))
		}
	}
}

func isNumber(c *ir.DeclType) bool { return c.Kind >= ir.DeclSigned && c.Kind <= ir.DeclFloat }

func isVector(c *ir.DeclType) bool { return isNumber(c) && c.Count > 1 }

func laneSize(c *ir.DeclType) int64 {
	if c.Count == 3 {
		return c.Size / 4
	}
	return c.Size / max(c.Count, 1)
}

func sameSize(c *ir.DeclType, g reflect.Type) error {
	if int64(g.Size()) != c.Size {
		return fmt.Errorf("%s has %d bytes, with its padding, and %v has %d", c.Name, c.Size, g, g.Size())
	}
	return nil
}

// number reports whether g is a lane of c.
func (r Rules) number(c *ir.DeclType, g reflect.Type) bool {
	kind, size := g.Kind(), laneSize(c)
	signed, unsigned := kind >= reflect.Int && kind <= reflect.Int64, kind >= reflect.Uint && kind <= reflect.Uintptr
	switch {
	case !isNumber(c) || int64(g.Size()) != size:
		return false
	case c.Kind == ir.DeclFloat:
		return kind == reflect.Float32 || kind == reflect.Float64 || kind == reflect.Uint16 // the bits of a half
	case r.Signless || size == 1 && unsigned: // text is []byte in Go, and char in C
		return signed || unsigned
	case c.Kind == ir.DeclSigned:
		return signed
	}
	return unsigned
}

// match leaves the padding at the end of c to the caller. Its recursion is as deep as g.
func (r Rules) match(c *ir.DeclType, g reflect.Type) error {
	var ok bool
	switch kind := g.Kind(); {
	case isVector(c):
		ok = r.vector(c, g)
	case isNumber(c):
		ok = r.number(c, g) || kind == reflect.Bool && r.Signless && c.Size == 1
	case c.Kind == ir.DeclBool:
		ok = kind == reflect.Bool || kind == reflect.Uint8
	case c.Kind == ir.DeclPointer:
		ok = kind == reflect.Uint64 || kind == reflect.Uintptr
	case c.Kind == ir.DeclUnion || strings.HasPrefix(c.Name, "union ") && c.Kind == ir.DeclStruct: // as SPIR-V has it
		return sameSize(c, g)
	case c.Kind == ir.DeclStruct && kind == reflect.Struct:
		return r.fields(c, g)
	case c.Kind == ir.DeclArray && kind == reflect.Array && int64(g.Len()) == c.Count:
		if err := r.match(c.Elem, g.Elem()); err != nil {
			return err
		}
		return sameSize(c.Elem, g.Elem())
	}
	if !ok {
		return fmt.Errorf("%v is not %s", g, c.Name)
	}
	return nil
}

// vector takes an array, a struct or a complex number.
func (r Rules) vector(c *ir.DeclType, g reflect.Type) bool {
	if size := int64(g.Size()); size != c.Size && size != c.Count*laneSize(c) {
		return false
	}
	switch g.Kind() {
	case reflect.Array:
		return r.number(c, g.Elem())
	case reflect.Complex64, reflect.Complex128:
		return c.Kind == ir.DeclFloat && c.Count == 2
	case reflect.Struct:
		lanes := int64(0)
		for _, f := range namedFields(g) {
			if !r.number(c, f.Type) || int64(f.Offset) != lanes*laneSize(c) {
				return false
			}
			lanes++
		}
		return lanes >= c.Count
	}
	return false
}

func namedFields(g reflect.Type) (named []reflect.StructField) {
	for f := range g.Fields() {
		if f.Name != "_" && f.Type.Size() > 0 {
			named = append(named, f)
		}
	}
	return named
}

// fields pairs members and fields in order. A blank field may stand for members.
func (r Rules) fields(c *ir.DeclType, g reflect.Type) error {
	left, end := namedFields(g), int64(0)
	for _, member := range c.Fields {
		for len(left) > 0 && isPadding(left[0], end, member.Offset) && isFiller(left[0]) {
			left = left[1:]
		}
		if end = member.Offset + member.Type.Size; isVector(member.Type) {
			end = member.Offset + member.Type.Count*laneSize(member.Type)
		}
		if member.Type.Size == 0 || blankCovers(g, member.Offset, end) && (len(left) == 0 || !sameName(left[0].Name, member.Name)) {
			continue
		}
		if len(left) == 0 {
			return fmt.Errorf("%v has no field for member %s of %s", g, member.Name, c.Name)
		}
		if err := r.field(c, member, left[0], g); err != nil {
			return fmt.Errorf("field %s of %v: %w", left[0].Name, g, err)
		}
		left = left[1:]
	}
	for _, f := range left {
		if !isPadding(f, end, c.Size) {
			return fmt.Errorf("%s has no member for field %s of %v", c.Name, f.Name, g)
		}
	}
	return nil
}

func (r Rules) field(c *ir.DeclType, member ir.DeclField, f reflect.StructField, g reflect.Type) error {
	raw := f.Type.Kind() == reflect.Array && f.Type.Elem().Kind() == reflect.Uint8 && int64(f.Type.Len()) == member.Type.Size
	if err := r.match(member.Type, f.Type); err != nil && !raw {
		return err
	}
	switch gap := member.Offset - int64(f.Offset); {
	case gap > 0:
		return fmt.Errorf("it is at offset %d, and member %s at %d, so it needs _ [%d]byte before it", f.Offset, member.Name, member.Offset, gap)
	case gap < 0:
		return fmt.Errorf("it is at offset %d, and member %s at %d", f.Offset, member.Name, member.Offset)
	case sameName(f.Name, member.Name):
		return nil
	}
	if _, elsewhere := g.FieldByNameFunc(func(name string) bool { return sameName(name, member.Name) }); elsewhere {
		return errors.New("the fields are out of order: " + c.Name + " has " + member.Name + " there")
	}
	return nil
}

func isPadding(f reflect.StructField, from, to int64) bool {
	return int64(f.Offset) >= from && int64(f.Offset+f.Type.Size()) <= to
}

// isFiller goes by the name: any other field in padding is likelier a member that has slipped there.
func isFiller(f reflect.StructField) bool {
	return f.Name[0] == '_' || strings.HasPrefix(strings.ToLower(f.Name), "pad")
}

func blankCovers(g reflect.Type, from, to int64) bool {
	for f := range g.Fields() {
		if f.Name == "_" && int64(f.Offset) <= from && to <= int64(f.Offset+f.Type.Size()) {
			return true
		}
	}
	return false
}

func sameName(field, member string) bool {
	return strings.EqualFold(strings.ReplaceAll(field, "_", ""), strings.ReplaceAll(member, "_", ""))
}
