package typed

// This file holds statements, and the functions and variables of a translation unit.

import (
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Unit is a translation unit.
type Unit struct {
	Funcs []*Func // those with a body, in source order
	Vars  []*Var  // those at program scope
}

// Func is a function, with all its declarations merged.
type Func struct {
	Name         string
	Loc          diag.Loc
	Type         types.Type
	Linkage      ir.Linkage
	Inline       ir.Inline
	Overloadable bool
	Kernel       *ir.KernelInfo   // nil for other functions
	Builtin      *clstd.Signature // nil for the program's own

	Params    []*Var
	Body      *Stmt
	End       diag.Loc // of the closing brace
	NumVars   int
	NumLabels int
	NumNodes  int // roughly
	// TrustEnd says that control may seem to reach the end where the author knows better, as after a
	// switch over all the values of an enum.
	TrustEnd bool
}

// Var is a variable, a parameter, or an unnamed object such as a string.
type Var struct {
	Name    string
	Loc     diag.Loc
	Type    types.Type // with its address space
	Align   int
	Static  bool // it is not in private memory
	Defined bool // if static
	Linkage ir.Linkage
	Owner   *Func // nil at program scope
	Index   int   // among the private variables of its owner

	Init []Init // of a private variable
	Data *Data  // its initial value, if that is constant
	// Value is the constant that a read-only scalar always holds.
	Value *Expr
	// Uses counts the mentions of the variable other than plain reads of it or its parts.
	Uses int
}

// Init is one step in initialising an object. Whatever no step covers is zero.
type Init struct {
	Offset int64
	Size   int64
	Value  *Expr // nil to clear what earlier steps wrote
}

// Data is a constant value in memory.
type Data struct {
	Bytes  []byte  // the first ones; the rest are zero
	Relocs []Reloc // by rising offset
}

// Reloc puts the address of Target, plus Addend, at Offset.
type Reloc struct {
	Offset int64
	Target *Var
	Addend int64
}

// StmtKind is the form of a statement.
type StmtKind uint8

// The forms, with the fields of Stmt that each uses. A nil Stmt does nothing.
const (
	Sequence     StmtKind = iota // Body, and those that follow it by Next
	Evaluate                     // X
	Declare                      // the private variable Var, which has an initialiser
	DeclareUnset                 // the private variable Var, which has none
	If                           // if (X) Body else Else
	While                        // for (; X; Y) Body, where either may be nil
	DoWhile                      // do Body while (X)
	Switch                       // on X to one of Cases, within Body
	Goto                         // to Label; also break and continue
	Mark                         // the place of Label; also case and default
	Return                       // X, which may be nil
)

// Label numbers a place within a function, from 1.
type Label int32

// Stmt is a statement.
type Stmt struct {
	Kind    StmtKind
	Entered bool // a jump from elsewhere may land within it
	// Label is also the place after a loop or switch, and Other is where a loop continues or where
	// a switch goes by default.
	Label, Other     Label
	Unroll           ir.Unroll
	Loc              diag.Loc
	X, Y             *Expr
	Body, Else, Next *Stmt
	Var              *Var
	Cases            []Case // in rising order
}

// Case sends the values from Low to High, as Expr.Int gives them, to a label.
type Case struct {
	Low, High int64
	Label     Label
	Loc       diag.Loc
}
