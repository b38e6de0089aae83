package types

// This file knows the names of types that every program has without declaring them.

import (
	"iter"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clc/lang"
)

// The types that OpenCL C declares as typedefs and enums.
var (
	Size    = Type{ULong, 1, modifiers{named: true}, &info{typedef: "size_t", sizedLike: true}}
	PtrDiff = Type{Long, 1, modifiers{named: true}, &info{typedef: "ptrdiff_t", sizedLike: true}}
	intPtr  = Type{Long, 1, modifiers{named: true}, &info{typedef: "intptr_t", sizedLike: true}}
	uintPtr = Type{ULong, 1, modifiers{named: true}, &info{typedef: "uintptr_t", sizedLike: true}}

	MemoryOrder = Type{UInt, 1, modifiers{}, &info{enum: &Enum{Typedef: "memory_order"}}}
	MemoryScope = Type{UInt, 1, modifiers{}, &info{enum: &Enum{Typedef: "memory_scope"}}}
)

// Predeclared returns the type that a name stands for, and the first version of the language that
// has it. The type is invalid for any other name.
func Predeclared(name string) (t Type, since lang.Version) {
	switch name {
	case "size_t":
		return Size, lang.CL10
	case "ptrdiff_t":
		return PtrDiff, lang.CL10
	case "intptr_t":
		return intPtr, lang.CL10
	case "uintptr_t":
		return uintPtr, lang.CL10
	case "cl_mem_fence_flags":
		return Basic(UInt), lang.CL10
	case "memory_order":
		return MemoryOrder, lang.CL10
	case "memory_scope":
		return MemoryScope, lang.CL10
	case "atomic_flag":
		return Basic(AtomicInt), lang.CL20
	case "atomic_intptr_t", "atomic_ptrdiff_t":
		return Basic(AtomicLong), lang.CL20
	case "atomic_uintptr_t", "atomic_size_t":
		return Basic(AtomicULong), lang.CL20
	}
	if len(name) < len("int") {
		return Type{}, 0
	}
	stem := strings.TrimRight(name, "0123456789")
	for k := Char; k <= Image3D; k++ {
		switch {
		case k.String() != stem:
		case stem == name && k.IsAtomic():
			return Basic(k), lang.CL20
		case stem == name:
			return Basic(k), lang.CL10
		case k.IsNumber() && name[len(stem)] != '0':
			if n, _ := strconv.Atoi(name[len(stem):]); ValidLanes(n) {
				return Vector(k, n), lang.CL10
			}
		}
	}
	return Type{}, 0
}

// PredeclaredNames yields the commoner names of types, for suggestions.
func PredeclaredNames() iter.Seq[string] {
	return func(yield func(string) bool) {
		names := []string{"size_t", "ptrdiff_t", "intptr_t", "uintptr_t", "memory_order", "memory_scope"}
		for k := Void; k <= Image3D; k++ {
			names = append(names, k.String())
			for n := range MaxLanes + 1 {
				if k > Bool && k.IsNumber() && ValidLanes(n) {
					names = append(names, Vector(k, n).String())
				}
			}
		}
		for _, name := range names {
			if !yield(name) {
				return
			}
		}
	}
}
