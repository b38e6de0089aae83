// Package syntax parses OpenCL C. It knows which names are types, as C's grammar demands, and
// nothing more about their meaning.
package syntax

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Tok is the index of a token. The tree holds no text: names and literals are read from the tokens.
type Tok int32

// NoTok stands for a name that was left out.
const NoTok Tok = -1

// ExprKind is the form of an expression.
type ExprKind uint8

// The forms, with the fields of Expr that each uses.
const (
	BadExpr     ExprKind = iota
	Name                 // At
	Number               // At
	CharConst            // At
	String               // the adjacent literals from First to Last
	True                 //
	False                //
	Paren                // (X)
	Unary                // Op X
	Postfix              // X Op
	Binary               // X Op Y, where Op may be a comma
	Assign               // X Op Y
	Cond                 // X ? Y : Z, where Y may be nil
	Cast                 // (Type) X
	Literal              // (Type) X, where X is an InitList
	Call                 // X(List)
	Index                // X[Y]
	Member               // X Op At
	Sizeof               // of X or Type, as are the next two
	Alignof              //
	VecStep              //
	TypeArg              // Type, as an argument
	StmtExpr             // (Body)
	Generic              // _Generic(X, List), a list of Association
	Association          // Type: X, or default: X

	InitList        // {List}
	Designated      // List = X, a list of the next two
	FieldDesignator // .At
	IndexDesignator // [X] or [X ... Y]
)

// Expr is an expression or an initialiser.
type Expr struct {
	Kind        ExprKind
	Op          token.Kind
	Contract    bool // FP_CONTRACT is on
	At          Tok  // where a caret belongs
	First, Last Tok
	X, Y, Z     *Expr
	List        []*Expr
	Type        *Decl
	Body        *Stmt
}

// StmtKind is the form of a statement.
type StmtKind uint8

// The forms, with the fields of Stmt that each uses. A label is a statement of its own.
const (
	Empty    StmtKind = iota
	BadStmt           // stands for what was skipped after an error
	Block             // {List}; Last is the closing brace
	DeclStmt          // Decl
	ExprStmt          // X;
	If                // if (X) Body else Else
	Switch            // switch (X) Body
	While             // while (X) Body
	Do                // do Body while (X);
	For               // for (Init X; Y) Body
	Goto              // goto At;
	Continue          //
	Break             //
	Return            // return X;
	Label             // At:
	Case              // case X: or case X ... Y:
	Default           //
)

// Stmt is a statement.
type Stmt struct {
	Kind             StmtKind
	At, Last         Tok
	X, Y             *Expr
	Init, Body, Else *Stmt
	List             []*Stmt
	Decl             *Decl
	Attrs            []Attr // #pragma unroll and nounroll are among them, by those names
}

// Attr is an attribute.
type Attr struct {
	Name string // without surrounding underscores
	At   Tok
	Args []*Expr
}

// Decl is a declaration, a function definition or a static assertion. A parameter or a type name
// is a Decl with one declarator.
type Decl struct {
	Specs
	Declarators []*Declarator
	Body        *Stmt // of a function
	Assert      *Expr // a Call of the condition and the message, if any
}

// Storage is a storage class.
type Storage uint8

// The storage classes.
const (
	NoStorage Storage = iota
	Typedef
	Extern
	Static
)

// Specs is what comes before the declarators. The type is given by one of Basic, Named, Tagged
// and Typeof, and by none after an error.
type Specs struct {
	At, StorageAt  Tok
	Storage        Storage
	Inline, Kernel bool
	Quals          types.Quals
	Access         ir.Access
	Attrs          []Attr

	Basic  types.Kind
	Named  Tok
	Tagged *Tagged
	Typeof *Expr
}

// TagKind tells structs, unions and enums apart.
type TagKind uint8

// The kinds of tag.
const (
	StructTag TagKind = iota
	UnionTag
	EnumTag
)

func (k TagKind) String() string { return [...]string{"struct", "union", "enum"}[k] }

// Tagged is a struct, union or enum specifier.
type Tagged struct {
	Kind        TagKind
	HasBody     bool
	Broken      bool // members were lost to an error
	At, Name    Tok
	Pack        int // from #pragma pack, or 0
	Attrs       []Attr
	Members     []*Decl
	Enumerators []*Declarator
	Underlying  *Decl // the type after the colon of an enum
}

// Declarator declares one name.
type Declarator struct {
	At, Name Tok
	Steps    []Step // from the type of the specifiers to that of the name
	Attrs    []Attr
	Init     *Expr
}

// StepKind is a way to derive one type from another.
type StepKind uint8

// The ways.
const (
	PointerStep StepKind = iota
	ArrayStep
	FuncStep
)

// Step derives a type.
type Step struct {
	Kind     StepKind
	Quals    types.Quals // after the * or within the []
	Variadic bool
	At       Tok
	Length   *Expr // nil for []
	Params   []*Decl
}

// Function returns the step that makes d declare a function, or nil.
func (d *Declarator) Function() *Step {
	if n := len(d.Steps); n > 0 && d.Steps[n-1].Kind == FuncStep {
		return &d.Steps[n-1]
	}
	return nil
}

// IsPointer reports whether d derives a pointer from the type of the specifiers, or from an array of it.
func (d *Declarator) IsPointer() bool {
	return slices.ContainsFunc(d.Steps, func(s Step) bool { return s.Kind == PointerStep })
}
