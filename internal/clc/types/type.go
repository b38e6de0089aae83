// Package types represents the types of OpenCL C and lays them out in memory.
package types

import (
	"slices"
	"sync"

	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Limits on types.
const (
	// MaxDepth bounds the nesting of pointers, arrays, functions and structs within one type.
	MaxDepth = 256
	// MaxSize bounds the bytes in one type.
	MaxSize = 1 << 40
	// MaxAlign bounds an alignment that a program asks for.
	MaxAlign = 1 << 16
	// LargestAlign is the alignment of long16, the largest of any built-in type.
	LargestAlign = 128
	// MaxLanes is the length of the longest vector.
	MaxLanes = 16
)

// Unsized is the length of an array declared with [].
const Unsized = -1

// Type is a qualified type. It is a small value, and making a scalar or a vector, or changing
// qualifiers, allocates nothing. Compare types with Identical. The zero Type is invalid.
type Type struct {
	Kind  Kind
	Lanes uint8 // 1 for all but vectors
	mod   modifiers
	info  *info
}

type modifiers struct {
	quals   Quals // an array has those of its elements
	pointee Quals
	access  ir.Access
	named   bool // info describes a typedef of this very type
}

// info is the part of a type that is shared. It never changes.
type info struct {
	elem   Type // without qualifiers, so that an array and a pointer into it share one info
	length int64
	record *Record
	enum   *Enum
	sig    *Signature

	typedef   string
	align     int32 // of the typedef, if it has one of its own
	depth     int16
	sizedLike bool // the typedef leads to size_t or one of its kin
}

// Enum is an enumerated type.
type Enum struct {
	Tag     string
	Typedef string // the first name given to one without a tag
	Values  []int64
}

// Signature is a function type.
type Signature struct {
	Result   Type
	Params   []Type // without qualifiers
	Variadic bool
}

// Basic returns the type of a kind that needs no more description.
func Basic(k Kind) Type { return Type{Kind: k, Lanes: 1} }

// Vector returns the type with n lanes of k, which is a scalar if n is 1.
func Vector(k Kind, n int) Type { return Type{Kind: k, Lanes: uint8(n)} }

// ValidLanes reports whether there are vectors of n lanes.
func ValidLanes(n int) bool { return n == 2 || n == 3 || n == 4 || n == 8 || n == 16 }

// plainInfos spares an allocation for each pointer to a scalar or vector.
var plainInfos = sync.OnceValue(func() *[Event + 1][MaxLanes/4 + 4]info {
	var table [Event + 1][MaxLanes/4 + 4]info
	for k := range table {
		for _, n := range [...]int{1, 2, 3, 4, 8, 16} {
			table[k][laneClass(n)] = info{elem: Vector(Kind(k), n), depth: 1}
		}
	}
	return &table
})

func laneClass(n int) int { return min(n, 3+n/4) }

// PointerTo returns the type of pointers to elem, which names its address space.
func PointerTo(elem Type) Type {
	t := Type{Kind: Pointer, Lanes: 1, mod: modifiers{pointee: elem.Quals()}}
	if elem.info == nil && elem.Kind <= Event {
		t.info = &plainInfos()[elem.Kind][laneClass(int(elem.Lanes))]
	} else {
		t.info = &info{elem: elem.Unqualified(), depth: int16(elem.Depth() + 1)}
	}
	return t
}

// ArrayOf returns the type of arrays of length elements, which may be Unsized.
func ArrayOf(elem Type, length int64) Type {
	return Type{Array, 1, modifiers{quals: elem.Quals()},
		&info{elem: elem.Unqualified(), length: length, depth: int16(elem.Depth() + 1)}}
}

// FuncOf returns the type of functions with that signature.
func FuncOf(sig *Signature) Type {
	return Type{Kind: Func, Lanes: 1, info: &info{sig: sig, depth: int16(sig.Result.Depth() + 1)}}
}

// EnumOf returns the type of an enum whose values are of kind k.
func EnumOf(enum *Enum, k Kind) Type { return Type{Kind: k, Lanes: 1, info: &info{enum: enum}} }

// Typedef returns t under another name, and with another alignment unless align is 0.
func Typedef(name string, t Type, align int) Type {
	var own info
	if t.info != nil {
		own = *t.info
	}
	if !t.mod.named {
		own.align, own.sizedLike = 0, false
	}
	own.typedef = name
	if align != 0 {
		own.align = int32(align)
	}
	t.info, t.mod.named = &own, true
	return t
}

// Valid reports whether t is a type at all.
func (t Type) Valid() bool { return t.Kind != Invalid }

// IsVector reports whether t has more than one lane.
func (t Type) IsVector() bool { return t.Lanes > 1 }

// IsInteger reports whether t is a scalar integer, a bool or an enum.
func (t Type) IsInteger() bool { return t.Kind.IsInteger() && t.Lanes == 1 }

// IsArithmetic reports whether t is a scalar number.
func (t Type) IsArithmetic() bool { return t.Kind.IsNumber() && t.Lanes == 1 }

// IsScalar reports whether t is a scalar number or a pointer.
func (t Type) IsScalar() bool { return t.IsArithmetic() || t.Kind == Pointer }

// IsAggregate reports whether t is an array, struct or union, whose values live only in memory.
func (t Type) IsAggregate() bool { return t.Kind == Array || t.Kind == Struct }

// IsSizeType reports whether t is named after size_t, ptrdiff_t, intptr_t or uintptr_t.
func (t Type) IsSizeType() bool { return t.mod.named && t.info.sizedLike }

// Quals returns the qualifiers.
func (t Type) Quals() Quals { return t.mod.quals }

// Space returns the address space of an object of type t.
func (t Type) Space() ir.Space { return t.mod.quals.Space() }

// ReadOnly reports whether t is const or in the constant address space.
func (t Type) ReadOnly() bool { return t.mod.quals&Const != 0 || t.Space() == ir.SpaceConstant }

// With adds qualifiers.
func (t Type) With(q Quals) Type {
	t.mod.quals = t.mod.quals.With(q)
	return t
}

// Unqualified drops the qualifiers and the address space.
func (t Type) Unqualified() Type {
	t.mod.quals = 0
	return t
}

// Access returns the access qualifier of an image.
func (t Type) Access() ir.Access { return t.mod.access }

// WithAccess returns the image type t with an access qualifier.
func (t Type) WithAccess(access ir.Access) Type {
	t.mod.access = access
	return t
}

// Lane returns the type of one lane of a scalar or vector.
func (t Type) Lane() Type { return Basic(t.Kind) }

// WithKind returns the type with t's lanes of k.
func (t Type) WithKind(k Kind) Type { return Type{Kind: k, Lanes: t.Lanes} }

// Elem returns what a pointer points to, or an array's element.
func (t Type) Elem() Type {
	elem := t.info.elem
	elem.mod.quals = t.mod.quals
	if t.Kind == Pointer {
		elem.mod.quals = t.mod.pointee
	}
	return elem
}

// Decay returns the type of a pointer to the first element of the array t.
func (t Type) Decay() Type {
	return Type{Pointer, 1, modifiers{pointee: t.Quals().With(In(t.Space()))}, t.info}
}

// Len returns the length of an array, which may be Unsized.
func (t Type) Len() int64 { return t.info.length }

// Innermost returns the element of an array of any number of dimensions, and any other type as it is.
func (t Type) Innermost() Type {
	for t.Kind == Array {
		t = t.Elem()
	}
	return t
}

// Record returns the description of a struct or union.
func (t Type) Record() *Record { return t.info.record }

// Signature returns the description of a function type.
func (t Type) Signature() *Signature { return t.info.sig }

// Enum returns the description of an enum, and nil for other types.
func (t Type) Enum() *Enum {
	if t.info == nil {
		return nil
	}
	return t.info.enum
}

// Depth is how deeply other types nest within t. A pointer hides what a struct holds.
func (t Type) Depth() int {
	switch {
	case t.info == nil:
		return 0
	case t.Kind == Struct:
		return t.info.record.depth
	}
	return int(t.info.depth)
}

// Complete reports whether the size of t is known.
func (t Type) Complete() bool {
	switch t.Kind {
	case Void, Func:
		return false
	case Array:
		return t.info.length != Unsized
	case Struct:
		return t.info.record.Complete
	}
	return true
}

// Size is what sizeof gives. A vector of three lanes is as large as one of four.
func (t Type) Size() int64 {
	switch {
	case t.Kind == Array:
		return max(t.info.length, 0) * t.info.elem.Size()
	case t.Kind == Struct:
		return t.info.record.Size
	case t.Lanes == 3:
		return 4 * int64(t.Kind.Bits()/8)
	}
	return int64(t.Lanes) * int64(t.Kind.Bits()/8)
}

// Align is what _Alignof gives.
func (t Type) Align() int {
	switch {
	case t.mod.named && t.info.align != 0:
		return int(t.info.align)
	case t.Kind == Array:
		return t.info.elem.Align()
	case t.Kind == Struct:
		return t.info.record.Align
	}
	return max(int(t.Size()), 1)
}

// IR returns the type of an SSA value of type t. It is void for an aggregate.
func (t Type) IR() ir.Type {
	if t.Kind == Pointer {
		return ir.Ptr(t.mod.pointee.Space())
	}
	return clstd.Vector(t.Kind.std(), int(t.Lanes)).IR()
}

// Identical reports whether two types are compatible in C's sense, their own qualifiers aside: an
// enum matches its kind of integer, and an unsized array matches any length.
func Identical(a, b Type) bool {
	if a.Kind != b.Kind || a.Lanes != b.Lanes || a.mod.access != b.mod.access {
		return false
	}
	switch a.Kind {
	case Pointer:
		return a.mod.pointee == b.mod.pointee && Identical(a.info.elem, b.info.elem)
	case Array:
		sameLength := a.Len() == b.Len() || a.Len() == Unsized || b.Len() == Unsized
		return sameLength && Identical(a.info.elem, b.info.elem)
	case Struct:
		return a.info.record == b.info.record
	case Func:
		x, y := a.info.sig, b.info.sig
		return x.SameParams(y) && Identical(x.Result, y.Result)
	}
	return a.Enum() == b.Enum() || a.Enum() == nil || b.Enum() == nil
}

// SameParams reports whether two signatures take the same arguments.
func (s *Signature) SameParams(other *Signature) bool {
	return s.Variadic == other.Variadic && slices.EqualFunc(s.Params, other.Params, Identical)
}
