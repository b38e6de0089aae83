// Package typed is the tree that the checker makes of a program: names are resolved, every
// conversion is explicit, and constant scalars are folded. Lowering needs no rule of the language.
package typed

import (
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Op is the form of an expression.
type Op uint8

// The forms, with the fields of Expr that each uses.
const (
	Bad Op = iota

	// These designate objects.
	Variable  // Var
	Literal   // Var, a compound literal, initialised anew each time
	Temporary // a copy of the value X, to take a part of
	Deref     // *X
	Member    // the part of X that is Bits bytes in
	Lane      // X[Y] of a vector, where Y is not constant
	Swizzle   // the lanes of X that Selected gives; a value if X is one

	Const   // Bits, as the IR has them, in every lane
	Load    // the value of the object X
	Old     // as Load, within the Y of an Update of X
	Addr    // the address of the object X, or of its first element
	Offset  // the pointer X, plus the integer Y times the signed Bits bytes
	Convert // X as another number in each lane, another pointer, or void
	Bitcast // the bytes of X
	Splat   // the scalar X in every lane
	Vector  // the lanes of Args, end to end
	Compute // Instr of X and, if it takes two, Y
	Compare // Instr of X and Y: 1 or 0 for scalars, -1 or 0 in each lane of vectors
	Not     // this and the next three test scalars against zero
	AndAnd
	OrOr
	Cond   // X ? Y : Z
	Select // Y in the lanes where X is negative, and Z in the others
	Assign // X = Y
	Update // Y, which holds one Old, is stored to the object of that Old
	Comma  // X, then Y
	Call   // Func with Args
	Printf // Args
	Block  // Body, then X if there is one

	Expect      // X, which is likely to equal Bits
	Unreachable //
	Copy        // Z bytes from the pointer Y to the pointer X, giving X
	Fill        // Z bytes at the pointer X with the byte Y, giving X
)

// Flags qualify an expression.
type Flags uint8

// The flags.
const (
	Lvalue     Flags = 1 << iota
	NoWrap           // Compute: signed overflow is undefined
	Contract         // Compute: a sum may fuse with a product among its operands
	RightFirst       // Compute, Offset: Y is evaluated before X
	Reversed         // Compare: Instr takes Y, then X
	Postfix          // Update: the result is the old value
)

// Expr is an expression. Any of type Invalid is Bad.
type Expr struct {
	Op    Op
	Instr ir.Op
	Flags Flags
	// Missing has a bit for each lane of a Swizzle that lies beyond its three-lane operand.
	Missing     uint16
	First, Last int32 // tokens, for the checker's messages
	Loc         diag.Loc
	Type        types.Type
	Bits        uint64
	X, Y, Z     *Expr
	Var         *Var
	*Parts
}

// Parts holds what few expressions have.
type Parts struct {
	Args []*Expr
	Func *Func
	Body *Stmt
}

// IsLvalue reports whether e designates an object.
func (e *Expr) IsLvalue() bool { return e.Flags&Lvalue != 0 }

// Selected returns the lane of its operand that lane i of a Swizzle is, or -1 if that is missing.
func (e *Expr) Selected(i int) int {
	if e.Missing>>i&1 != 0 {
		return -1
	}
	return int(e.Bits >> (4 * i) & 15)
}

// SetSelected is the inverse of Selected, for a lane that is not set yet.
func (e *Expr) SetSelected(i, lane int) {
	if lane < 0 {
		e.Missing |= 1 << i
	} else {
		e.Bits |= uint64(lane) << (4 * i)
	}
}

// Int returns the value of an integer Const. An ulong may come out negative.
func (e *Expr) Int() int64 {
	if e.Type.Kind.IsSigned() {
		return e.Type.IR().Signed(e.Bits)
	}
	return int64(e.Bits)
}

// Conversion returns the op that turns lanes of one type into another, or OpInvalid if the bits
// stay as they are. Converting to bool, or from a pointer to a narrow integer and back, takes more.
func Conversion(from, to types.Type) ir.Op {
	f, t := from.IR().Elem(), to.IR().Elem()
	switch {
	case f == t:
		return ir.OpInvalid
	case f.IsPtr():
		return pick(t.IsPtr(), ir.OpSpaceCast, ir.OpPtrToInt)
	case t.IsPtr():
		return ir.OpIntToPtr
	case f.IsFloat() && t.IsFloat():
		return pick(t.Bits() > f.Bits(), ir.OpFExt, ir.OpFTrunc)
	case f.IsFloat():
		return pick(to.Kind.IsSigned(), ir.OpFToS, ir.OpFToU)
	case t.IsFloat():
		return pick(from.Kind.IsSigned(), ir.OpSToF, ir.OpUToF)
	case t.Bits() < f.Bits():
		return ir.OpTrunc
	}
	return pick(from.Kind.IsSigned(), ir.OpSExt, ir.OpZExt)
}

func pick(first bool, a, b ir.Op) ir.Op {
	if first {
		return a
	}
	return b
}
