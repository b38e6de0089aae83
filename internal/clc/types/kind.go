package types

// This file lists the kinds of type and the qualifiers.

import (
	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Kind is the form of a type. A vector has the kind of its lanes, and an enum that of its values.
type Kind uint8

// The kinds. Those from Bool to Double are in order of OpenCL's conversion rank.
const (
	Invalid Kind = iota // of something in error, about which no more is said
	Void
	Bool
	Char
	UChar
	Short
	UShort
	Int
	UInt
	Long
	ULong
	Half
	Float
	Double

	AtomicInt
	AtomicUInt
	AtomicLong
	AtomicULong
	AtomicFloat
	AtomicDouble
	Event
	Sampler

	Image1D
	Image1DBuffer
	Image1DArray
	Image2D
	Image2DArray
	Image2DDepth
	Image2DArrayDepth
	Image3D

	Pointer
	Array
	Struct // or union
	Func
)

// OfStd returns the kind of a built-in's number, event, sampler or image.
func OfStd(k clstd.Kind) Kind {
	if k >= clstd.Event {
		return Event + Kind(k-clstd.Event)
	}
	return Void + Kind(k)
}

// std returns the kind whose name and form package clstd knows: for an atomic, that of its value.
func (k Kind) std() clstd.Kind {
	switch {
	case k.IsAtomic():
		k = k.Plain()
	case k == Invalid || k >= Pointer:
		return clstd.Void
	case k >= Event:
		return clstd.Event + clstd.Kind(k-Event)
	}
	return clstd.Kind(k - Void)
}

func (k Kind) String() string {
	switch {
	case k == Invalid:
		return "<invalid>"
	case k >= Pointer:
		return [...]string{"pointer", "array", "struct", "function"}[k-Pointer]
	case k.IsAtomic():
		return [...]string{"atomic_int", "atomic_uint", "atomic_long", "atomic_ulong", "atomic_float", "atomic_double"}[k-AtomicInt]
	}
	return k.std().String()
}

// IsInteger reports whether k is bool or an integer.
func (k Kind) IsInteger() bool { return k >= Bool && k <= ULong }

// IsSigned reports whether k is a signed integer.
func (k Kind) IsSigned() bool { return k >= Char && k <= ULong && (k-Char)%2 == 0 }

// IsFloat reports whether k is half, float or double.
func (k Kind) IsFloat() bool { return k >= Half && k <= Double }

// IsNumber reports whether k is an integer or a float.
func (k Kind) IsNumber() bool { return k >= Bool && k <= Double }

// IsAtomic reports whether k is one of the atomic types.
func (k Kind) IsAtomic() bool { return k >= AtomicInt && k <= AtomicDouble }

// IsImage reports whether k is one of the image types.
func (k Kind) IsImage() bool { return k >= Image1D && k <= Image3D }

// Bits is the width in memory of a scalar of kind k.
func (k Kind) Bits() int {
	switch k {
	case Pointer:
		return 64
	case Array, Struct:
		return 0
	}
	return max(k.std().Bits(), 8) // GNU C does arithmetic on pointers to void and to functions
}

// Signed returns the signed integer that is as wide as the number k.
func (k Kind) Signed() Kind {
	switch {
	case k.IsFloat():
		return Short + 2*(k-Half)
	case k == Bool:
		return Char
	}
	return k - (k-Char)%2
}

// Unsigned returns the unsigned integer that is as wide as the number k.
func (k Kind) Unsigned() Kind { return k.Signed() + 1 }

// Promoted returns the number k after the integer promotions.
func (k Kind) Promoted() Kind { return max(k, Int) }

// Plain returns the kind of the value that an atomic holds.
func (k Kind) Plain() Kind {
	if k >= AtomicFloat {
		return Float + k - AtomicFloat
	}
	return Int + k - AtomicInt
}

// Atomic returns the atomic type that holds a number of 32 or 64 bits.
func (k Kind) Atomic() Kind {
	if k.IsFloat() {
		return AtomicFloat + k - Float
	}
	return AtomicInt + k - Int
}

// Quals is a set of qualifiers, with at most one address space.
type Quals uint8

// The qualifiers other than address spaces.
const (
	Const Quals = 1 << iota
	Volatile
	Restrict

	spaceShift = iota
)

// In returns the qualifier for an address space.
func In(space ir.Space) Quals { return Quals(space+1) << spaceShift }

// HasSpace reports whether q names an address space.
func (q Quals) HasSpace() bool { return q>>spaceShift != 0 }

// Space returns the address space, which is private if none is named.
func (q Quals) Space() ir.Space { return ir.Space(max(q>>spaceShift, 1) - 1) }

// WithoutSpace keeps const, volatile and restrict.
func (q Quals) WithoutSpace() Quals { return q & (Const | Volatile | Restrict) }

// With adds more qualifiers. An address space among them replaces that of q.
func (q Quals) With(more Quals) Quals {
	if more.HasSpace() {
		q = q.WithoutSpace()
	}
	return q | more
}
