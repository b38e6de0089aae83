// Package array holds data laid out as a kernel sees it, and converts it to and from text, NumPy
// files and pictures.
package array

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/x448/float16"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Scalar is the type of one number.
type Scalar struct {
	Kind ir.DeclKind // DeclSigned, DeclUnsigned or DeclFloat
	Size int
}

// The scalars that have a meaning of their own in some format.
var (
	Uint8   = Scalar{ir.DeclUnsigned, 1}
	Uint16  = Scalar{ir.DeclUnsigned, 2}
	Uint32  = Scalar{ir.DeclUnsigned, 4}
	Int32   = Scalar{ir.DeclSigned, 4}
	Float32 = Scalar{ir.DeclFloat, 4}
)

// String gives NumPy's name: "float32".
func (s Scalar) String() string {
	name := "uint"
	switch s.Kind {
	case ir.DeclSigned:
		name = "int"
	case ir.DeclFloat:
		name = "float"
	}
	return name + strconv.Itoa(8*s.Size)
}

func (s Scalar) bits(from []byte) uint64 {
	var word [8]byte
	copy(word[:], from[:s.Size])
	return binary.LittleEndian.Uint64(word[:])
}

func (s Scalar) setBits(to []byte, bits uint64) {
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], bits)
	copy(to[:s.Size], word[:])
}

func (s Scalar) signed(bits uint64) int64 { return ir.Int(8 * s.Size).Signed(bits) }

// value gives the number that bits stand for.
func (s Scalar) value(bits uint64) float64 {
	switch {
	case s.Kind == ir.DeclSigned:
		return float64(s.signed(bits))
	case s.Kind == ir.DeclUnsigned:
		return float64(bits)
	case s.Size == 2:
		return float64(float16.Frombits(uint16(bits)).Float32())
	case s.Size == 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// encode gives the bits of the nearest float, or of an integer that wraps.
func (s Scalar) encode(x float64) uint64 {
	switch {
	case s.Kind != ir.DeclFloat:
		return uint64(int64(x))
	case s.Size == 2:
		return uint64(float16.Fromfloat32(float32(x)).Bits())
	case s.Size == 4:
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

// slot is one number within an element.
type slot struct {
	Scalar
	offset int
}

// Type is the type of an element, with the place of each of its numbers.
type Type struct {
	decl  *ir.DeclType
	slots []slot
}

// maxSlots bounds the numbers in one element.
const maxSlots = 1 << 22

// TypeOf returns the Type for a declared type. void counts as bytes, and a union as its first member.
func TypeOf(decl *ir.DeclType) (*Type, error) {
	if decl.Kind == ir.DeclVoid {
		return Vector(Uint8, 1), nil
	}
	if countLeaves(decl, map[*ir.DeclType]int64{}) > maxSlots {
		return nil, fmt.Errorf("%s exceeds the limit of %d numbers in one element", decl.Name, maxSlots)
	}
	t := &Type{decl: decl}
	if t.addSlots(decl, 0); len(t.slots) == 0 {
		return nil, fmt.Errorf("%s has no members", decl.Name)
	}
	return t, nil
}

// countLeaves bounds every walk over an element, without making one: structs may double at each level.
// An empty part counts as a number, and a union as its fullest member. It stops just above maxSlots.
func countLeaves(decl *ir.DeclType, known map[*ir.DeclType]int64) (n int64) {
	if n, ok := known[decl]; ok {
		return n
	}
	switch decl.Kind {
	case ir.DeclStruct:
		for _, field := range decl.Fields {
			n += countLeaves(field.Type, known)
		}
	case ir.DeclUnion:
		for _, field := range decl.Fields {
			n = max(n, countLeaves(field.Type, known))
		}
	case ir.DeclArray:
		n = min(decl.Count, maxSlots+1) * countLeaves(decl.Elem, known)
	default:
		n = decl.Count
	}
	known[decl] = min(max(n, 1), maxSlots+1)
	return known[decl]
}

// Vector returns the type of 1, 2, 4, 8 or 16 lanes of a scalar.
func Vector(s Scalar, lanes int) *Type {
	t := &Type{decl: &ir.DeclType{Kind: s.Kind, Name: s.String(), Size: int64(s.Size * lanes), Count: int64(lanes)}}
	t.addSlots(t.decl, 0)
	return t
}

func (t *Type) addSlots(decl *ir.DeclType, offset int) {
	switch decl.Kind {
	case ir.DeclStruct, ir.DeclUnion:
		for _, field := range members(decl) {
			t.addSlots(field.Type, offset+int(field.Offset))
		}
	case ir.DeclArray:
		for i := int64(0); i < decl.Count; i++ {
			t.addSlots(decl.Elem, offset+int(i*decl.Elem.Size))
		}
	default:
		s, lanes := laneOf(decl)
		for i := range lanes {
			t.slots = append(t.slots, slot{s, offset + i*s.Size})
		}
	}
}

func members(decl *ir.DeclType) []ir.DeclField {
	if decl.Kind == ir.DeclUnion {
		return decl.Fields[:min(len(decl.Fields), 1)]
	}
	return decl.Fields
}

// laneOf takes a type that is no aggregate. A bool or a pointer counts as an unsigned integer.
func laneOf(decl *ir.DeclType) (s Scalar, lanes int) {
	if decl.Kind != ir.DeclSigned && decl.Kind != ir.DeclUnsigned && decl.Kind != ir.DeclFloat {
		return Scalar{ir.DeclUnsigned, int(decl.Size)}, 1
	}
	lanes = max(int(decl.Count), 1)
	if lanes == 3 {
		return Scalar{decl.Kind, int(decl.Size) / 4}, 3
	}
	return Scalar{decl.Kind, int(decl.Size) / lanes}, lanes
}

// Size is the number of bytes from one element to the next.
func (t *Type) Size() int { return int(t.decl.Size) }

// Numbers counts the numbers in an element.
func (t *Type) Numbers() int { return len(t.slots) }

// Scalar returns the type of an element's first number, and whether all have it.
func (t *Type) Scalar() (s Scalar, uniform bool) {
	s = t.slots[0].Scalar
	return s, !slices.ContainsFunc(t.slots, func(other slot) bool { return other.Scalar != s })
}

func (t *Type) String() string { return t.decl.Name }

// Array is a block of elements.
type Array struct {
	Type *Type
	// Shape has the dimension that varies fastest first, as a global size does.
	Shape []int
	Data  []byte
}

// Limit is the most bytes that an array may have. It turns a slip of the finger, or a damaged
// file, into an error where Go would end the process.
type Limit int64

// New returns an array of zeros.
func (limit Limit) New(t *Type, shape ...int) (*Array, error) {
	size := int64(t.Size())
	for _, n := range shape {
		if n <= 0 {
			return nil, fmt.Errorf("the size %s has no elements", FormatShape(shape))
		}
		if size > int64(limit)/int64(n) {
			return nil, fmt.Errorf("%s elements of %s exceed the device's limit of %d bytes", FormatShape(shape), t, limit)
		}
		size *= int64(n)
	}
	return &Array{t, shape, make([]byte, size)}, nil
}

// FormatShape gives "640x480".
func FormatShape(shape []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", "x")
}

// Len counts the elements.
func (a *Array) Len() int { return len(a.Data) / a.Type.Size() }

// numbers counts the numbers in all elements.
func (a *Array) numbers() int { return a.Len() * len(a.Type.slots) }

// number returns the type and bytes of the i-th number, counting through all elements.
func (a *Array) number(i int) (Scalar, []byte) {
	n := len(a.Type.slots)
	s := a.Type.slots[i%n]
	return s.Scalar, a.Data[i/n*a.Type.Size()+s.offset:][:s.Size]
}

// Fill sets each number, counting through all elements, to what value gives.
func (a *Array) Fill(value func(i int) float64) {
	for i := range a.numbers() {
		s, to := a.number(i)
		s.setBits(to, s.encode(value(i)))
	}
}

// FillRandom makes floats uniform in [0, 1), and integers uniform over their whole range.
func (a *Array) FillRandom(random func() uint64) {
	precision := [...]int{2: 11, 4: 24, 8: 53} // by size; more bits could round up to 1
	for i := range a.numbers() {
		s, to := a.number(i)
		bits := random()
		if s.Kind == ir.DeclFloat {
			bits = s.encode(math.Ldexp(float64(bits>>(64-precision[s.Size])), -precision[s.Size]))
		}
		s.setBits(to, bits)
	}
}

func product(shape []int) int {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return n
}
