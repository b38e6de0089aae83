package ir

// This file has the types of values: scalars, pointers, and vectors of them.

import "strconv"

// Kind is the type of one lane. Integers have no sign: operations do.
type Kind uint8

// The kinds.
const (
	KindVoid Kind = iota
	KindBool
	KindI8
	KindI16
	KindI32
	KindI64
	KindF16
	KindF32
	KindF64
	KindPtr
)

var kinds = [...]struct {
	name string
	bits uint8
}{
	KindVoid: {"void", 0}, KindBool: {"bool", 1},
	KindI8: {"i8", 8}, KindI16: {"i16", 16}, KindI32: {"i32", 32}, KindI64: {"i64", 64},
	KindF16: {"f16", 16}, KindF32: {"f32", 32}, KindF64: {"f64", 64},
	KindPtr: {"ptr", 64},
}

func (k Kind) String() string { return kinds[k].name }

// Space is an address space.
type Space uint8

// The address spaces.
const (
	SpacePrivate Space = iota
	SpaceGlobal
	SpaceConstant
	SpaceLocal
	SpaceGeneric
)

func (s Space) String() string {
	return [...]string{"private", "global", "constant", "local", "generic"}[s]
}

// Type is the type of an SSA value: a scalar or a vector. Aggregates live only in memory, and a
// pointer has no pointee type. Types compare with ==.
type Type struct {
	Kind  Kind
	Space Space  // of a pointer; zero otherwise
	extra uint16 // lanes beyond the first, so that the zero Type is Void
}

// The scalar types other than pointers.
var (
	Void = Type{}
	Bool = Type{Kind: KindBool}
	I8   = Type{Kind: KindI8}
	I16  = Type{Kind: KindI16}
	I32  = Type{Kind: KindI32}
	I64  = Type{Kind: KindI64}
	F16  = Type{Kind: KindF16}
	F32  = Type{Kind: KindF32}
	F64  = Type{Kind: KindF64}
)

// Ptr returns the type of pointers into space. Every pointer takes 8 bytes, and null is 0.
func Ptr(space Space) Type { return Type{Kind: KindPtr, Space: space} }

// Int returns the integer type of 8, 16, 32 or 64 bits.
func Int(bits int) Type {
	switch bits {
	case 8:
		return I8
	case 16:
		return I16
	case 32:
		return I32
	case 64:
		return I64
	}
	panic("ir: no integer type has " + strconv.Itoa(bits) + " bits")
}

// Lanes is 1 for a scalar.
func (t Type) Lanes() int { return int(t.extra) + 1 }

// Vec returns the type with n lanes of t's element.
func (t Type) Vec(n int) Type { return Type{t.Kind, t.Space, uint16(n - 1)} }

// Elem returns the type of one lane.
func (t Type) Elem() Type { return Type{Kind: t.Kind, Space: t.Space} }

// WithElem returns the type with t's lanes of elem.
func (t Type) WithElem(elem Type) Type { return Type{elem.Kind, elem.Space, t.extra} }

// MaskBits returns the type that has a bit for each of t's lanes.
func (t Type) MaskBits() Type {
	if t.Lanes() > 32 {
		return I64
	}
	return I32
}

// IsVector reports whether t has more than one lane.
func (t Type) IsVector() bool { return t.extra != 0 }

// IsBool reports whether t's lanes are truth values.
func (t Type) IsBool() bool { return t.Kind == KindBool }

// IsInt reports whether t's lanes are integers of 8 bits or more.
func (t Type) IsInt() bool { return t.Kind >= KindI8 && t.Kind <= KindI64 }

// IsFloat reports whether t's lanes are floating-point numbers.
func (t Type) IsFloat() bool { return t.Kind >= KindF16 && t.Kind <= KindF64 }

// IsPtr reports whether t's lanes are pointers.
func (t Type) IsPtr() bool { return t.Kind == KindPtr }

// Bits is the width of one lane.
func (t Type) Bits() int { return int(kinds[t.Kind].bits) }

// ElemSize is the number of bytes in one lane. Bools are never in memory.
func (t Type) ElemSize() int { return t.Bits() / 8 }

// Size is the number of bytes that a load or store of t touches: 12 for three floats.
func (t Type) Size() int { return t.ElemSize() * t.Lanes() }

// Ones has every bit of one lane set.
func (t Type) Ones() uint64 { return ^uint64(0) >> (64 - t.Bits()) }

// Signed reads the bits of one lane as a two's complement number.
func (t Type) Signed(bits uint64) int64 {
	shift := 64 - t.Bits()
	return int64(bits<<shift) >> shift
}

// String gives the text form: i32, f32x4, ptr.global.
func (t Type) String() string {
	s := t.Kind.String()
	if t.IsVector() {
		s += "x" + strconv.Itoa(t.Lanes())
	}
	if t.IsPtr() {
		s += "." + t.Space.String()
	}
	return s
}
