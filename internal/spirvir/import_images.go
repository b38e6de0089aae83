package spirvir

// This file translates reads, writes and queries of images.

import (
	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/spirv"
)

func (im *importer) image(e *entry, in *spirv.Instruction) (ir.Value, bool) {
	args := in.Args
	switch in.Op {
	case spirv.OpSampledImage:
		e.extra = im.value(args[1])
		return im.value(args[0]), true
	case spirv.OpImage:
		return im.value(args[0]), true
	case spirv.OpImageSampleExplicitLod:
		sampled := im.operand(args[0])
		if sampled.typ.op != spirv.OpTypeSampledImage || sampled.extra == ir.None {
			im.fail("%%%d must be the result of OpSampledImage", args[0])
		}
		image := argument{sampled.value, sampled.typ.elem.std}
		sampler := argument{sampled.extra, clstd.Scalar(clstd.Sampler)}
		return im.readImage(e.typ, args[2:], image, sampler, im.coordinates(image, args[1])), true
	case spirv.OpImageRead, spirv.OpImageFetch:
		image := im.imageOperand(args[0])
		return im.readImage(e.typ, args[2:], image, im.coordinates(image, args[1])), true
	case spirv.OpImageWrite:
		image, t := im.imageOperand(args[0]), im.typeOf(args[2])
		texel := argument{im.value(args[2]), t.std}
		if isDepth(image) {
			texel = argument{im.Extract(texel.value, 0), clstd.Scalar(t.std.Kind)}
		}
		return im.callBuiltin("write_image"+im.texelSuffix(t, args[3:]), ir.Void, image, im.coordinates(image, args[1]), texel), true
	case spirv.OpImageQueryFormat:
		return im.imageEnumerant(e.typ, args[0], "get_image_channel_data_type", firstChannelDataType), true
	case spirv.OpImageQueryOrder:
		return im.imageEnumerant(e.typ, args[0], "get_image_channel_order", firstChannelOrder), true
	case spirv.OpImageQuerySize, spirv.OpImageQuerySizeLod:
		return im.imageSize(e.typ.value, im.imageOperand(args[0])), true
	}
	return ir.None, false
}

func (im *importer) imageOperand(id uint32) argument {
	t := im.typeOf(id)
	if t.op != spirv.OpTypeImage {
		im.fail("%%%d must be an image", id)
	}
	return argument{im.value(id), t.std}
}

func isDepth(image argument) bool {
	return image.std.Kind == clstd.Image2DDepth || image.std.Kind == clstd.Image2DArrayDepth
}

// coordinates gives an operand as many lanes as the built-ins take for the image.
func (im *importer) coordinates(image argument, id uint32) argument {
	value, given := im.value(id), im.typeOf(id).std
	lanes := int(image.std.Derive('C').Lanes)
	if int(given.Lanes) == lanes {
		return argument{value, given}
	}
	padded := im.byLane(lanes, func(lane int) ir.Value { return im.Extract(value, min(lane, int(given.Lanes)-1)) })
	return argument{padded, clstd.Vector(given.Kind, lanes)}
}

// texelSuffix ends the name of the built-in that reads or writes a t. Before SPIR-V 1.4 nothing says
// whether integers are signed. That is no loss: the built-ins go by the image's format.
func (im *importer) texelSuffix(t *typ, operands []uint32) string {
	var mask spirv.ImageOperands
	if len(operands) > 0 {
		mask = spirv.ImageOperands(operands[0])
	}
	const allowed = spirv.ImageOperandsLod | spirv.ImageOperandsSignExtend | spirv.ImageOperandsZeroExtend | spirv.ImageOperandsNontemporal
	if mask&^allowed != 0 { // an image has one level, so every Lod means that one
		im.unsupported("the image operand " + (mask &^ allowed).String())
	}
	switch {
	case t.std.Kind == clstd.Half:
		return "h"
	case t.std.Kind.IsFloat():
		return "f"
	case mask&spirv.ImageOperandsZeroExtend != 0:
		return "ui"
	}
	return "i"
}

func (im *importer) readImage(t *typ, operands []uint32, args ...argument) ir.Value {
	name := "read_image" + im.texelSuffix(t, operands)
	if isDepth(args[0]) { // llvm-spirv reads a vector, and takes its first lane
		return im.Splat(im.callBuiltin(name, t.value.Elem(), args...), t.value.Lanes())
	}
	return im.callBuiltin(name, t.value, args...)
}

func (im *importer) imageEnumerant(t *typ, id uint32, name string, first int64) ir.Value {
	return im.Resize(t.value, im.OpImm(ir.OpSub, im.callBuiltin(name, ir.I32, im.imageOperand(id)), first), false)
}

func (im *importer) imageSize(result ir.Type, image argument) ir.Value {
	var sizes []ir.Value
	for _, name := range [...]string{"get_image_width", "get_image_height", "get_image_depth", "get_image_array_size"} {
		for _, t := range [...]ir.Type{ir.I32, ir.I64} {
			if sig := im.overload(name, t, []argument{image}); sig != nil {
				sizes = append(sizes, im.Resize(result.Elem(), im.callOverload(sig, t, []argument{image}), false))
				break
			}
		}
	}
	return im.byLane(len(sizes), func(lane int) ir.Value { return sizes[lane] })
}
