// Package clstd is the table of OpenCL C's built-in functions: their names, their overloads, and the
// versions and features that have them. A name's overloads are made when it is first asked for.
package clstd

import (
	"strconv"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Kind is a type without its lanes, qualifiers or pointer. size_t is ULong, and
// cl_mem_fence_flags is UInt.
type Kind uint8

// The kinds. Each unsigned integer follows its signed twin.
const (
	Void Kind = iota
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

	AtomicFlag // 32 bits
	MemoryOrder
	MemoryScope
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

	NumKinds
)

var kinds = [NumKinds]struct {
	name string
	ir   ir.Kind
}{
	Void: {"void", ir.KindVoid}, Bool: {"bool", ir.KindBool},
	Char: {"char", ir.KindI8}, UChar: {"uchar", ir.KindI8},
	Short: {"short", ir.KindI16}, UShort: {"ushort", ir.KindI16},
	Int: {"int", ir.KindI32}, UInt: {"uint", ir.KindI32},
	Long: {"long", ir.KindI64}, ULong: {"ulong", ir.KindI64},
	Half: {"half", ir.KindF16}, Float: {"float", ir.KindF32}, Double: {"double", ir.KindF64},

	AtomicFlag:  {"atomic_flag", ir.KindI32},
	MemoryOrder: {"memory_order", ir.KindI32},
	MemoryScope: {"memory_scope", ir.KindI32},
	Event:       {"event_t", ir.KindI64},
	Sampler:     {"sampler_t", ir.KindI32},

	Image1D:           {"image1d_t", ir.KindPtr},
	Image1DBuffer:     {"image1d_buffer_t", ir.KindPtr},
	Image1DArray:      {"image1d_array_t", ir.KindPtr},
	Image2D:           {"image2d_t", ir.KindPtr},
	Image2DArray:      {"image2d_array_t", ir.KindPtr},
	Image2DDepth:      {"image2d_depth_t", ir.KindPtr},
	Image2DArrayDepth: {"image2d_array_depth_t", ir.KindPtr},
	Image3D:           {"image3d_t", ir.KindPtr},
}

func (k Kind) String() string { return kinds[k].name }

// IsInteger reports whether k is one of the eight integer types.
func (k Kind) IsInteger() bool { return k >= Char && k <= ULong }

// IsSigned reports whether k is a signed integer type.
func (k Kind) IsSigned() bool { return k.IsInteger() && (k-Char)%2 == 0 }

// IsFloat reports whether k is half, float or double.
func (k Kind) IsFloat() bool { return k >= Half && k <= Double }

// IsImage reports whether k is an image type.
func (k Kind) IsImage() bool { return k >= Image1D }

// Bits is the width of a number of kind k.
func (k Kind) Bits() int { return ir.Type{Kind: kinds[k].ir}.Bits() }

// Signed returns the signed integer that is as wide as the number k.
func (k Kind) Signed() Kind {
	if k.IsFloat() {
		return Short + 2*(k-Half)
	}
	return k - (k-Char)%2
}

// Unsigned returns the unsigned integer that is as wide as the number k.
func (k Kind) Unsigned() Kind { return k.Signed() + 1 }

// Type is the type of a built-in's parameter or result. Types compare with ==.
type Type struct {
	Kind   Kind
	Lanes  uint8     // 1 for all but vectors
	Atomic bool      // atomic_int and the like; not set for AtomicFlag
	Access ir.Access // of an image

	// If Pointer is set, the fields above describe the pointee.
	Pointer         bool
	Space           ir.Space
	Const, Volatile bool
}

// Scalar returns the plain type of kind k.
func Scalar(k Kind) Type { return Type{Kind: k, Lanes: 1} }

// Vector returns the type with n lanes of k.
func Vector(k Kind, n int) Type { return Type{Kind: k, Lanes: uint8(n)} }

// Pointee returns the unqualified type that a pointer points to, and any other type as it is.
func (t Type) Pointee() Type {
	return Type{Kind: t.Kind, Lanes: t.Lanes, Atomic: t.Atomic, Access: t.Access}
}

// IR returns the type of the value in a call: bool is ir.Bool, and the enums are 32-bit integers.
func (t Type) IR() ir.Type {
	switch {
	case t.Pointer:
		return ir.Ptr(t.Space)
	case t.Kind.IsImage():
		return ir.Ptr(ir.SpaceGlobal)
	}
	return ir.Type{Kind: kinds[t.Kind].ir}.Vec(int(t.Lanes))
}

var accessNames = [...]string{
	ir.AccessRead: "read_only", ir.AccessWrite: "write_only", ir.AccessReadWrite: "read_write",
}

// String spells the type as OpenCL C does: "const global float4*".
func (t Type) String() string { return string(t.append(nil)) }

func (t Type) append(text []byte) []byte {
	if t.Const {
		text = append(text, "const "...)
	}
	if t.Volatile {
		text = append(text, "volatile "...)
	}
	if t.Pointer {
		text = append(append(text, t.Space.String()...), ' ')
	}
	if t.Access != ir.AccessNone {
		text = append(append(text, accessNames[t.Access]...), ' ')
	}
	if t.Atomic {
		text = append(text, "atomic_"...)
	}
	text = append(text, t.Kind.String()...)
	if t.Lanes > 1 {
		text = strconv.AppendInt(text, int64(t.Lanes), 10)
	}
	if t.Pointer {
		text = append(text, '*')
	}
	return text
}

// The values of memory_order. They and the scopes are those that other compilers give, since a
// program may pass them in from the host.
const (
	OrderRelaxed = 0
	OrderAcquire = 2
	OrderRelease = 3
	OrderAcqRel  = 4
	OrderSeqCst  = 5
)

// The values of memory_scope.
const (
	ScopeWorkItem   = 0
	ScopeWorkGroup  = 1
	ScopeDevice     = 2
	ScopeAllDevices = 3
	ScopeSubGroup   = 4
)
