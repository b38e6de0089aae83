package spirvir

// This file lays out types as OpenCL C does, and describes them to the IR.

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/spirv"
)

const (
	maxTypeSize = 1 << 40
	// maxTypeDepth is the specification's limit on the nesting of structs. It bounds every recursion here.
	maxTypeDepth = 255
)

type typ struct {
	op    spirv.Op
	value ir.Type    // of a value of the type; Void for an aggregate, which is kept in memory
	std   clstd.Type // as a built-in would take it; integers are signed
	decl  *ir.DeclType

	size  int64
	align int // 0 if the type cannot be in memory

	elem    *typ   // of a vector or array; a pointee, if known; a function's result
	count   int64  // of elements or members
	members []*typ // of a struct; a function's parameters
	offsets []int64

	depth        int
	holdsPointer bool
}

func (t *typ) isAggregate() bool { return t.op == spirv.OpTypeStruct || t.op == spirv.OpTypeArray }

func (t *typ) isPointer() bool { return t.op == spirv.OpTypePointer }

// part returns the type and offset of a member or element.
func (t *typ) part(i int64) (*typ, int64) {
	if t.op == spirv.OpTypeStruct {
		return t.members[i], t.offsets[i]
	}
	return t.elem, i * t.elem.size
}

// part is t.part for an index that the module gives.
func (im *importer) part(t *typ, i int64) (*typ, int64) {
	if i < 0 || i >= t.count {
		im.fail("%s has no part %d", t.decl.Name, i)
	}
	return t.part(i)
}

func (im *importer) typ(id spirv.ID) *typ {
	t := im.entry(id).typ
	if t == nil || im.definition(id).Type != 0 {
		im.fail("%%%d is not a type that has been declared", id)
	}
	return t
}

// sized returns t if it can be in memory.
func (im *importer) sized(t *typ) *typ {
	if t == nil {
		im.fail("the type that the pointer points to is not known")
	}
	if t.align == 0 {
		im.fail("the type %s has no size", t.decl.Name)
	}
	return t
}

func (im *importer) declareType(e *entry, in *spirv.Instruction) {
	if in.Op == spirv.OpTypePointer || in.Op == spirv.OpTypeUntypedPointerKHR {
		im.declarePointer(e, spirv.StorageClass(in.Args[0]))
		if in.Op == spirv.OpTypePointer {
			im.setPointee(e.typ, im.typ(spirv.ID(in.Args[1])))
		} else if im.physical32 {
			im.needs64Bits("untyped pointers hide which objects hold pointers")
		}
		return
	}
	t := &typ{op: in.Op, decl: &ir.DeclType{Name: "void"}}
	switch in.Op {
	case spirv.OpTypeVoid:
	case spirv.OpTypeBool:
		t.setPlain(ir.DeclBool, clstd.Scalar(clstd.Bool))
	case spirv.OpTypeInt:
		t.setPlain(ir.DeclSigned, im.numberOfWidth(in.Args, clstd.Char, clstd.Short, clstd.Int, clstd.Long))
	case spirv.OpTypeFloat:
		if len(in.Args) > 1 {
			im.unsupported("floats other than those of IEEE 754")
		}
		t.setPlain(ir.DeclFloat, im.numberOfWidth(in.Args, clstd.Half, clstd.Float, clstd.Double))
	case spirv.OpTypeVector:
		t.elem, t.count = im.typ(spirv.ID(in.Args[0])), int64(in.Args[1])
		if t.elem.op > spirv.OpTypeFloat || t.elem.op == spirv.OpTypeVoid || !slices.Contains([]int64{2, 3, 4, 8, 16}, t.count) {
			im.fail("a vector has 2, 3, 4, 8 or 16 numbers or bools")
		}
		t.setPlain(t.elem.decl.Kind, clstd.Vector(t.elem.std.Kind, int(t.count)))
	case spirv.OpTypeSampler:
		t.setPlain(ir.DeclSampler, clstd.Scalar(clstd.Sampler))
	case spirv.OpTypeEvent:
		t.setPlain(ir.DeclEvent, clstd.Scalar(clstd.Event))
	case spirv.OpTypeImage:
		t.setPlain(ir.DeclImage, im.imageType(in.Args))
		t.decl.Name = t.std.Kind.String()
	case spirv.OpTypeSampledImage:
		t.elem, t.decl.Name = im.typ(spirv.ID(in.Args[0])), "sampled image"
	case spirv.OpTypeOpaque:
		name, _ := spirv.CutString(in.Args)
		t.decl.Kind, t.decl.Name = ir.DeclStruct, tagName(name, in.Result)
	case spirv.OpTypeArray:
		im.layOutArray(t, in)
	case spirv.OpTypeStruct:
		im.layOutStruct(t, e, in)
	case spirv.OpTypeFunction:
		t.elem, t.decl.Name = im.typ(spirv.ID(in.Args[0])), "function"
		for _, id := range in.Args[1:] {
			t.members = append(t.members, im.typ(spirv.ID(id)))
		}
	default:
		im.unsupported(in.Op)
	}
	im.checkDepth(t)
	t.decl.Size, t.decl.Align = t.size, max(t.align, 1)
	e.typ = t
}

func (im *importer) checkDepth(t *typ) {
	if t.depth > maxTypeDepth {
		im.fail("types are nested deeper than the limit of %d", maxTypeDepth)
	}
}

func (im *importer) numberOfWidth(args []uint32, kinds ...clstd.Kind) clstd.Type {
	i := slices.IndexFunc(kinds, func(k clstd.Kind) bool { return k.Bits() == int(args[0]) })
	if i < 0 {
		im.fail("OpenCL has no such type of %d bits", args[0])
	}
	return clstd.Scalar(kinds[i])
}

func (t *typ) setPlain(kind ir.DeclKind, std clstd.Type) {
	t.std, t.value = std, std.IR()
	lanes := int(std.Lanes)
	if lanes == 3 {
		lanes = 4
	}
	t.align = max(t.value.ElemSize(), 1) * lanes
	t.size = int64(t.align)
	t.decl.Kind, t.decl.Name, t.decl.Count = kind, std.String(), int64(std.Lanes)
}

func (im *importer) imageType(args []uint32) clstd.Type {
	dim, depth, arrayed, multisampled := spirv.Dim(args[1]), args[2] == 1, args[3] == 1, args[4] == 1
	if len(args) < 8 {
		im.fail("an image type for OpenCL needs an access qualifier")
	}
	for _, row := range imageKinds {
		if row.dim == dim && row.depth == depth && row.arrayed == arrayed && !multisampled {
			return clstd.Type{Kind: row.kind, Lanes: 1, Access: choose(im, imageAccesses[:], grammar.AccessQualifier, args[7])}
		}
	}
	im.unsupported("this kind of image")
	return clstd.Type{}
}

// declarePointer makes a pointer type, unless OpTypeForwardPointer has. Built-in variables, which are
// Input, are copied to private memory where their address is taken.
func (im *importer) declarePointer(e *entry, class spirv.StorageClass) {
	if e.typ != nil {
		return
	}
	space := ir.SpacePrivate
	if i := slices.Index(storageClasses[:], class); i >= 0 {
		space = ir.Space(i)
	} else if class != spirv.StorageClassInput {
		im.fail("OpenCL has no storage class %v", class)
	}
	e.typ = &typ{
		op: spirv.OpTypePointer, value: ir.Ptr(space), size: 8, align: 8, holdsPointer: true,
		std: clstd.Type{Lanes: 1, Pointer: true, Space: space},
		decl: &ir.DeclType{
			Kind: ir.DeclPointer, Name: "void*", Size: 8, Align: 8, Count: 1, Space: space,
			Elem: &ir.DeclType{Name: "void", Align: 1},
		},
	}
}

func (im *importer) setPointee(t, pointee *typ) {
	t.elem, t.decl.Elem, t.decl.Name = pointee, pointee.decl, pointee.decl.Name+"*"
	if pointee.op != spirv.OpTypeStruct { // whose name does not grow with its depth
		t.depth = pointee.depth + 1
		im.checkDepth(t)
	}
	if pointee.value != ir.Void && !pointee.isPointer() {
		t.std.Kind, t.std.Lanes = pointee.std.Kind, pointee.std.Lanes
	}
}

func (im *importer) layOutArray(t *typ, in *spirv.Instruction) {
	t.elem = im.sized(im.typ(spirv.ID(in.Args[0])))
	count := im.number(in.Args[1])
	if count > maxTypeSize/uint64(max(t.elem.size, 1)) {
		im.fail("the array is larger than the limit of %d bytes", maxTypeSize)
	}
	t.count = int64(count)
	t.size, t.align = t.count*t.elem.size, t.elem.align
	t.depth, t.holdsPointer = t.elem.depth+1, t.elem.holdsPointer
	*t.decl = ir.DeclType{Kind: ir.DeclArray, Name: fmt.Sprintf("%s[%d]", t.elem.decl.Name, count), Count: t.count, Elem: t.elem.decl}
}

func (im *importer) layOutStruct(t *typ, e *entry, in *spirv.Instruction) {
	packed := e.has(spirv.DecorationCPacked)
	im.hasPacked = im.hasPacked || packed
	t.align, t.count = 1, int64(len(in.Args))
	t.decl.Kind, t.decl.Name = ir.DeclStruct, tagName(e.name, in.Result)
	for i, id := range in.Args {
		member := im.sized(im.typ(spirv.ID(id)))
		if !packed {
			t.size, t.align = abi.AlignUp(t.size, member.align), max(t.align, member.align)
		}
		name := im.memberNames[[2]uint32{uint32(in.Result), uint32(i)}]
		if name == "" {
			name = "m" + strconv.Itoa(i)
		}
		t.members, t.offsets = append(t.members, member), append(t.offsets, t.size)
		t.decl.Fields = append(t.decl.Fields, ir.DeclField{Name: name, Offset: t.size, Type: member.decl})
		t.depth, t.holdsPointer = max(t.depth, member.depth+1), t.holdsPointer || member.holdsPointer
		if t.size += member.size; t.size > maxTypeSize {
			im.fail("the struct is larger than the limit of %d bytes", maxTypeSize)
		}
	}
	t.size = abi.AlignUp(t.size, t.align)
}

// tagName turns LLVM's "struct.point" into "struct point".
func tagName(name string, id spirv.ID) string {
	if keyword, tag, _ := strings.Cut(name, "."); tag != "" && (keyword == "struct" || keyword == "union" || keyword == "class") {
		return keyword + " " + tag
	}
	if name == "" {
		name = "s" + strconv.Itoa(int(id))
	}
	return "struct " + name
}
