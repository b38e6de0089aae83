package spirvir

// This file writes the image functions.

import (
	"strings"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/spirv"
)

func (x *exporter) literalSampler(s abi.Sampler) uint32 {
	x.need(spirv.CapabilityLiteralSampler)
	filter := spirv.SamplerFilterModeNearest
	if s&abi.FilterLinear != 0 {
		filter = spirv.SamplerFilterModeLinear
	}
	addressing := s & (abi.AddressRepeat | abi.AddressMirroredRepeat) / abi.AddressClampToEdge // the modes are in one order
	if addressing > abi.Sampler(spirv.SamplerAddressingModeRepeatMirrored) {
		x.fail("a sampler has more than one addressing mode")
	}
	return x.declare(spirv.OpConstantSampler, x.samplerType().id, uint32(addressing), uint32(s&abi.SamplerNormalized), uint32(filter))
}

func (c *builtinExporter) image() outValue {
	ids := c.operands()
	// Only from version 1.4 can an access say whether its integers are signed.
	var extend spirv.ImageOperands
	switch name := c.sig.Name; {
	case strings.HasPrefix(name, "get_"):
		return c.imageQuery(ids[0])
	case c.Version < spirv.Version14:
	case strings.HasSuffix(name, "ui"):
		extend = spirv.ImageOperandsZeroExtend
	case strings.HasSuffix(name, "i"):
		extend = spirv.ImageOperandsSignExtend
	}
	if c.sig.Params[1].Kind == clstd.Sampler {
		both := c.intern(outType{op: spirv.OpTypeSampledImage}, c.value(c.args[0]).t.id)
		texel := c.emit(spirv.OpImageSampleExplicitLod, c.typeOf(c.result.Vec(4)), c.emit(spirv.OpSampledImage, both, ids[0], ids[1]).id,
			ids[2], uint32(spirv.ImageOperandsLod|extend), c.constant(ir.F32, 0).id)
		if !c.result.IsVector() { // a depth
			return c.emit(spirv.OpCompositeExtract, c.typeOf(c.result), texel.id, 0)
		}
		return texel
	}
	if extend != 0 {
		ids = append(ids, uint32(extend))
	}
	if c.result == ir.Void {
		return c.emit(spirv.OpImageWrite, nil, ids...)
	}
	return c.emit(spirv.OpImageRead, c.typeOf(c.result), ids...)
}

func (c *builtinExporter) imageQuery(image uint32) outValue {
	word, what := c.typeOf(ir.I32), strings.TrimPrefix(c.sig.Name, "get_image_")
	switch what { // SPIR-V numbers these from 0
	case "channel_data_type":
		return c.emit(spirv.OpIAdd, word, c.emit(spirv.OpImageQueryFormat, word, image).id, c.word(cl.SnormInt8))
	case "channel_order":
		return c.emit(spirv.OpIAdd, word, c.emit(spirv.OpImageQueryOrder, word, image).id, c.word(cl.R))
	}
	form := exportedImages[c.sig.Params[0].Kind]
	if form.dim == spirv.DimBuffer {
		return c.emit(spirv.OpImageQuerySize, word, image)
	}
	size := c.emit(spirv.OpImageQuerySizeLod, c.typeOf(ir.I32.Vec(form.sides+int(form.arrayed))), image, c.word(0))
	lane := func(i int) outValue { return c.emit(spirv.OpCompositeExtract, word, size.id, uint32(i)) }
	switch {
	case size.t.value == c.result:
		return size
	case what == "width":
		return lane(0)
	case what == "height":
		return lane(1)
	case what == "depth":
		return lane(2)
	case what == "array_size":
		return c.emit(spirv.OpUConvert, c.typeOf(c.result), lane(form.sides).id)
	case form.sides == 2:
		return c.emit(spirv.OpVectorShuffle, c.typeOf(c.result), size.id, size.id, 0, 1)
	}
	return c.emit(spirv.OpVectorShuffle, c.typeOf(c.result), size.id, c.constant(size.t.value, 0).id, 0, 1, 2, 3)
}
