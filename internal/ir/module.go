// Package ir is Trefoil's intermediate representation: functions in SSA form over scalars, short
// vectors and untyped memory. It is private to a process; nothing that users store holds it.
package ir

import "github.com/trefoil-cl/trefoil/internal/diag"

// Module is a translation unit or a linked program.
type Module struct {
	Funcs   []*Func
	Globals []*Global
}

// Func returns the function of that name, or nil.
func (m *Module) Func(name string) *Func {
	for _, f := range m.Funcs {
		if f.Name == name {
			return f
		}
	}
	return nil
}

// Kernels returns the kernels that have a body, in source order.
func (m *Module) Kernels() []*Func {
	var kernels []*Func
	for _, f := range m.Funcs {
		if f.Kernel != nil && f.Defined() {
			kernels = append(kernels, f)
		}
	}
	return kernels
}

// Linkage says how a function or global meets those of the same name in other modules.
type Linkage uint8

// The linkages.
const (
	External Linkage = iota // one definition in a program
	Internal                // static
	Weak                    // a plain inline definition: any other takes its place
	Builtin                 // a declaration that the built-in library defines
)

// Global is a variable in the global, constant or local space. It does not change once its module
// is linked, so copies of a module share it, and its identity is its address in Go.
type Global struct {
	Name     string
	Space    Space
	Linkage  Linkage
	Size     int64
	Align    int
	Imported bool    // declared here, defined elsewhere
	ReadOnly bool    // nothing writes it, so loads may be folded
	Init     []byte  // the first bytes; the rest are zero. Local variables have none.
	Relocs   []Reloc // by rising offset
	Decl     *DeclType
	Pos      diag.Pos
}

// Reloc puts the address of Target, plus Addend, into the 8 bytes at Offset.
type Reloc struct {
	Offset int64
	Target *Global
	Addend int64
}

// Slot is a variable in private memory.
type Slot struct {
	Name  string
	Size  int64
	Align int
	Decl  *DeclType // nil for temporaries
	Pos   diag.Pos
}

// KernelInfo holds the attributes of a kernel.
type KernelInfo struct {
	RequiredSize [3]int // reqd_work_group_size, or zeros
	SizeHint     [3]int
	SubGroupSize int    // that the device must have, or 0; only SPIR-V can say
	SubGroups    int    // likewise, how many a work-group must have
	Attributes   string // as CL_KERNEL_ATTRIBUTES gives them
	NonUniform   bool   // the global size need not be a multiple of the local size
}

// Param is a function's parameter.
//
// A struct or union is passed as a pointer to a copy: for a kernel, a constant pointer to bytes
// that all work-items share; otherwise a private pointer to a copy that the callee may change. One
// is returned through a private pointer in front of the other parameters. An image is a global
// pointer to an abi.Image, a sampler an i32 of abi.Sampler bits, and an event an i64.
type Param struct {
	Name    string
	Type    Type
	NoAlias bool      // in this call, memory that is written and reached through it is reached no other way
	Decl    *DeclType // nil where there is no declaration, as for the result pointer

	// These are for argument info.
	TypeName                  string // as CL_KERNEL_ARG_TYPE_NAME gives it
	Const, Volatile, Restrict bool   // the first two, of the pointee
	Access                    Access // of an image
}

// Access says what a kernel may do to an image.
type Access uint8

// The access qualifiers.
const (
	AccessNone Access = iota
	AccessRead
	AccessWrite
	AccessReadWrite
)

// DeclKind is the form of a declared type.
type DeclKind uint8

// The forms.
const (
	DeclVoid DeclKind = iota
	DeclBool
	DeclSigned // this and the next two are scalars or vectors
	DeclUnsigned
	DeclFloat
	DeclPointer
	DeclArray
	DeclStruct
	DeclUnion
	DeclImage
	DeclSampler
	DeclEvent
)

// DeclType is a type as the source declared it. No pass reads it: it serves argument info and
// checks, export and messages. It may be cyclic through pointers.
type DeclType struct {
	Kind   DeclKind
	Name   string // without typedefs: "uint4", "struct point", "image2d_t"
	Size   int64  // as sizeof gives it
	Align  int
	Count  int64     // lanes of a scalar or vector, elements of an array
	Elem   *DeclType // of a pointer or array
	Space  Space     // that a pointer points into
	Fields []DeclField
}

// DeclField is a member of a struct or union.
type DeclField struct {
	Name   string
	Offset int64
	Type   *DeclType
}
