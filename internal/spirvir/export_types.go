package spirvir

// This file writes types. SPIR-V has no offsets in the OpenCL environment: a consumer lays a struct
// out as C does, so any other layout is spelt with packing and padding.

import (
	"math"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/spirv"
)

// outType is a type of the module that is being written. Equal types are one outType.
type outType struct {
	id          uint32
	op          spirv.Op
	size, align int64

	value   ir.Type            // of a scalar or vector
	elem    *outType           // of an array or pointer
	class   spirv.StorageClass // of a pointer
	members []outMember
	longest int64 // the most elements of any array in it
}

type outMember struct {
	offset int64
	t      *outType
	name   string
}

const (
	// deepestExportedType bounds nesting, below SPIR-V's limit of 255. What lies deeper is plain words.
	deepestExportedType = 64
	// mostExportedParts is the most members of a struct, and elements of a constant array.
	mostExportedParts = 16383
)

func (x *exporter) intern(t outType, args ...uint32) *outType {
	t.id = x.declare(t.op, 0, args...)
	if x.types[t.id] == nil {
		kept := t
		x.types[t.id] = &kept
	}
	return x.types[t.id]
}

// typeOf returns the type of a value. A pointer points to bytes.
func (x *exporter) typeOf(t ir.Type) *outType {
	if t.Kind == ir.KindF16 {
		x.need(spirv.CapabilityFloat16)
	}
	return x.stored(t)
}

// stored is typeOf for a type that may be only pointed to.
func (x *exporter) stored(t ir.Type) *outType {
	if known := x.valueTypes[t]; known != nil {
		return known
	}
	out := outType{value: t, size: int64(t.Size())}
	var args []uint32
	switch lanes := t.Lanes(); {
	case lanes > 1:
		if !exportableLanes(t) || t.IsPtr() {
			x.fail("it has no type like %v", t)
		}
		if lanes == 3 {
			out.size += int64(t.ElemSize())
		} else if lanes >= 8 {
			x.need(spirv.CapabilityVector16)
		}
		out.op, args = spirv.OpTypeVector, []uint32{x.stored(t.Elem()).id, uint32(lanes)}
	case t.IsPtr():
		return x.pointerTo(x.stored(ir.I8), x.classOf(t.Space))
	case t == ir.Void:
		out.op = spirv.OpTypeVoid
	case t.IsBool():
		out.op = spirv.OpTypeBool
	case t.IsInt():
		out.op, args = spirv.OpTypeInt, []uint32{uint32(t.Bits()), 0}
	default:
		out.op, args = spirv.OpTypeFloat, []uint32{uint32(t.Bits())}
	}
	if c := exportedCapabilities[t.Kind]; c != 0 {
		x.need(c)
	}
	out.align = out.size
	x.valueTypes[t] = x.intern(out, args...)
	return x.valueTypes[t]
}

var exportedCapabilities = [...]spirv.Capability{
	ir.KindI8: spirv.CapabilityInt8, ir.KindI16: spirv.CapabilityInt16, ir.KindI64: spirv.CapabilityInt64,
	ir.KindF16: spirv.CapabilityFloat16Buffer, ir.KindF64: spirv.CapabilityFloat64,
}

func exportableLanes(t ir.Type) bool { return t.Lanes() <= 4 || t.Lanes() == 8 || t.Lanes() == 16 }

func (x *exporter) classOf(space ir.Space) spirv.StorageClass {
	return [...]spirv.StorageClass{
		ir.SpacePrivate: spirv.StorageClassFunction, ir.SpaceGlobal: spirv.StorageClassCrossWorkgroup,
		ir.SpaceConstant: spirv.StorageClassUniformConstant, ir.SpaceLocal: spirv.StorageClassWorkgroup,
		ir.SpaceGeneric: spirv.StorageClassGeneric,
	}[space]
}

func (x *exporter) pointerTo(elem *outType, class spirv.StorageClass) *outType {
	if class == spirv.StorageClassGeneric {
		x.need(spirv.CapabilityGenericPointer)
	}
	return x.intern(outType{op: spirv.OpTypePointer, size: 8, align: 8, elem: elem, class: class}, uint32(class), elem.id)
}

func (x *exporter) arrayOf(elem *outType, count int64) *outType {
	length := ir.I32
	if count > math.MaxInt32 {
		length = ir.I64
	}
	t := outType{op: spirv.OpTypeArray, size: elem.size * count, align: elem.align, elem: elem, longest: max(count, elem.longest)}
	return x.intern(t, elem.id, x.constant(length, uint64(count)).id)
}

// words returns a type for memory of which only the size and alignment are known.
func (x *exporter) words(size, align int64) *outType {
	size = max(size, 1)
	all := size | max(align, 1) | 8
	unit := x.stored(ir.Int(8 * int(all&-all)))
	if size == unit.size {
		return unit
	}
	return x.arrayOf(unit, size/unit.size)
}

// structOf returns a new struct with members at those offsets.
func (x *exporter) structOf(members []outMember, size int64) *outType {
	t := &outType{op: spirv.OpTypeStruct, size: size, align: 1}
	packed := false
	for _, m := range members {
		t.align, t.longest = max(t.align, m.t.align), max(t.longest, m.t.longest)
		packed = packed || m.offset%m.t.align != 0 || size%m.t.align != 0
	}
	var end int64
	padTo := func(offset, align int64) {
		if packed && end < offset || abi.AlignUp(end, int(align)) < offset {
			t.members = append(t.members, outMember{offset: end, t: x.words(offset-end, 1)})
			t.longest = max(t.longest, offset-end)
		}
	}
	for _, m := range members {
		padTo(m.offset, m.t.align)
		t.members, end = append(t.members, m), m.offset+m.t.size
	}
	padTo(size, t.align)
	if len(t.members) > mostExportedParts {
		x.fail("a struct or initialiser has %d parts, and the limit is %d", len(t.members), mostExportedParts)
	}
	ids := make([]uint32, len(t.members))
	for i, m := range t.members {
		ids[i] = m.t.id
	}
	t.id = x.newID()
	x.globals.add(spirv.OpTypeStruct, 0, t.id, ids...)
	if packed {
		t.align = 1
		x.decorate(t.id, spirv.DecorationCPacked)
	}
	return t
}

// objectType returns the type of a variable, whose declaration may be unknown.
func (x *exporter) objectType(d *ir.DeclType, size int64, align int) *outType {
	if d == nil || d.Size != size {
		return x.words(size, int64(align))
	}
	return x.declaredType(d, 0)
}

// declaredType returns the type of an object in memory. One without a size is a byte.
func (x *exporter) declaredType(d *ir.DeclType, depth int) *outType {
	if d == nil || d.Size <= 0 || d.Kind == ir.DeclVoid {
		return x.stored(ir.I8)
	}
	t := x.declTypes[d]
	switch {
	case t != nil:
		return t
	case depth > deepestExportedType:
		return x.words(d.Size, int64(d.Align))
	case d.Kind == ir.DeclSigned, d.Kind == ir.DeclUnsigned, d.Kind == ir.DeclFloat:
		t = x.stored(exportedNumber(d))
	case d.Kind == ir.DeclEvent:
		t = x.eventType()
	case d.Kind == ir.DeclSampler && x.Exact:
		t = x.samplerType()
	case d.Kind == ir.DeclPointer:
		pointee := d.Elem
		if pointee != nil && pointee.Kind >= ir.DeclArray && pointee.Kind <= ir.DeclUnion {
			pointee = nil // which breaks every cycle
		}
		t = x.pointerTo(x.declaredType(pointee, depth+1), x.classOf(d.Space))
	case d.Kind == ir.DeclArray:
		t = x.arrayOf(x.declaredType(d.Elem, depth+1), d.Count)
	case d.Kind == ir.DeclStruct, d.Kind == ir.DeclUnion:
		t = x.recordType(d, depth)
	default:
		t = x.words(d.Size, int64(d.Align))
	}
	x.declTypes[d] = t
	return t
}

func (x *exporter) recordType(d *ir.DeclType, depth int) *outType {
	var members []outMember
	if d.Kind == ir.DeclUnion || 2*len(d.Fields) >= mostExportedParts {
		members = []outMember{{t: x.words(d.Size, int64(d.Align))}}
	} else {
		for _, field := range d.Fields {
			if field.Type.Size > 0 {
				members = append(members, outMember{field.Offset, x.declaredType(field.Type, depth+1), field.Name})
			}
		}
	}
	t := x.structOf(members, d.Size)
	x.name(t.id, strings.Replace(d.Name, " ", ".", 1))
	for i, m := range t.members {
		if x.Lines && m.name != "" && len(m.name) < longestExportedNote {
			x.names.add(spirv.OpMemberName, 0, 0, spirv.AppendString([]uint32{t.id, uint32(i)}, m.name)...)
		}
	}
	return t
}

// exportedNumber returns the type of a declared scalar or vector.
func exportedNumber(d *ir.DeclType) ir.Type {
	lanes := max(d.Count, 1)
	t := ir.Int(int(8 * d.Size / (lanes + lanes%2*(lanes/3)))) // three lanes take the room of four
	if d.Kind == ir.DeclFloat {
		t.Kind += ir.KindF16 - ir.KindI16
	}
	return t.Vec(int(lanes))
}

func (x *exporter) eventType() *outType {
	return x.intern(outType{op: spirv.OpTypeEvent, size: 8, align: 8})
}

func (x *exporter) samplerType() *outType { return x.intern(outType{op: spirv.OpTypeSampler}) }

// outImage is the form of an image type.
type outImage struct {
	dim            spirv.Dim
	sides          int
	depth, arrayed uint32
}

var exportedImages = [clstd.NumKinds]outImage{
	clstd.Image1D:           {spirv.Dim1D, 1, 0, 0},
	clstd.Image1DBuffer:     {spirv.DimBuffer, 1, 0, 0},
	clstd.Image1DArray:      {spirv.Dim1D, 1, 0, 1},
	clstd.Image2D:           {spirv.Dim2D, 2, 0, 0},
	clstd.Image2DArray:      {spirv.Dim2D, 2, 0, 1},
	clstd.Image2DDepth:      {spirv.Dim2D, 2, 1, 0},
	clstd.Image2DArrayDepth: {spirv.Dim2D, 2, 1, 1},
	clstd.Image3D:           {spirv.Dim3D, 3, 0, 0},
}

func (x *exporter) imageType(kind clstd.Kind, access ir.Access) *outType {
	image, qualifier := exportedImages[kind], spirv.AccessQualifierReadOnly
	x.need(spirv.CapabilityImageBasic)
	switch image.dim {
	case spirv.Dim1D:
		x.need(spirv.CapabilitySampled1D)
	case spirv.DimBuffer:
		x.need(spirv.CapabilitySampledBuffer)
	}
	switch access {
	case ir.AccessWrite:
		qualifier = spirv.AccessQualifierWriteOnly
	case ir.AccessReadWrite:
		qualifier = spirv.AccessQualifierReadWrite
		x.need(spirv.CapabilityImageReadWrite)
	}
	return x.intern(outType{op: spirv.OpTypeImage}, x.typeOf(ir.Void).id, uint32(image.dim), image.depth, image.arrayed,
		0, 0, uint32(spirv.ImageFormatUnknown), uint32(qualifier))
}

func (t *outType) isImageOrSampler() bool {
	return t.op == spirv.OpTypeImage || t.op == spirv.OpTypeSampler
}

func (x *exporter) paramType(p *ir.Param) *outType {
	switch d := p.Decl; {
	case d == nil:
	case d.Kind == ir.DeclImage:
		for kind := clstd.Image1D; kind < clstd.NumKinds; kind++ {
			if strings.HasSuffix(d.Name, kind.String()) {
				return x.imageType(kind, p.Access)
			}
		}
	case d.Kind == ir.DeclSampler:
		return x.samplerType()
	case d.Kind == ir.DeclEvent:
		return x.eventType()
	case !p.Type.IsPtr():
	case d.Kind == ir.DeclPointer:
		return x.pointerTo(x.declaredType(d.Elem, 0), x.classOf(p.Type.Space))
	default: // passed by value
		return x.pointerTo(x.declaredType(d, 0), spirv.StorageClassFunction)
	}
	return x.typeOf(p.Type)
}
