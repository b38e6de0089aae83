package runtime

// This file has samplers.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// Sampler says how a kernel reads an image.
type Sampler struct {
	counted
	normalized         bool
	addressing, filter uint32
	bits               abi.Sampler
	properties         Properties
}

// NewSampler takes a cl_addressing_mode and a cl_filter_mode.
func (c *Context) NewSampler(normalized bool, addressing, filter uint32) (*Sampler, error) {
	s := &Sampler{normalized: normalized, addressing: addressing, filter: filter}
	if normalized {
		s.bits = abi.SamplerNormalized
	}
	switch addressing {
	case cl.AddressNone:
		s.bits |= abi.AddressNone
	case cl.AddressClampToEdge:
		s.bits |= abi.AddressClampToEdge
	case cl.AddressClamp:
		s.bits |= abi.AddressClamp
	case cl.AddressRepeat:
		s.bits |= abi.AddressRepeat
	case cl.AddressMirroredRepeat:
		s.bits |= abi.AddressMirroredRepeat
	default:
		return nil, Errorf(cl.InvalidValue, "%#x is not an addressing mode", addressing)
	}
	switch filter {
	case cl.FilterNearest:
		s.bits |= abi.FilterNearest
	case cl.FilterLinear:
		s.bits |= abi.FilterLinear
	default:
		return nil, Errorf(cl.InvalidValue, "%#x is not a filter mode", filter)
	}
	s.init(s, c)
	c.hold()
	return s, nil
}

// NewSamplerWithProperties is NewSampler with a list of cl_sampler_properties.
func (c *Context) NewSamplerWithProperties(properties Properties) (*Sampler, error) {
	normalized, addressing, filter := true, uint32(cl.AddressClamp), uint32(cl.FilterNearest)
	err := properties.each(cl.InvalidValue, func(name, value uint64) bool {
		switch name {
		case cl.SamplerNormalizedCoords:
			normalized = value == cl.True
			return value <= cl.True
		case cl.SamplerAddressingMode:
			addressing = uint32(value)
		case cl.SamplerFilterMode:
			filter = uint32(value)
		default:
			return false
		}
		return value == uint64(uint32(value))
	})
	if err != nil {
		return nil, err
	}
	s, err := c.NewSampler(normalized, addressing, filter)
	if err == nil {
		s.properties = slices.Clone(properties)
	}
	return s, err
}

func (s *Sampler) invalid() cl.Code { return cl.InvalidSampler }

func (s *Sampler) destroy() { s.context.drop() }

// Info answers a cl_sampler_info query.
func (s *Sampler) Info(param uint32) (any, error) {
	switch param {
	case cl.SamplerReferenceCount:
		return s.references(), nil
	case cl.SamplerContext:
		return s.context, nil
	case cl.SamplerNormalizedCoords:
		return s.normalized, nil
	case cl.SamplerAddressingMode:
		return s.addressing, nil
	case cl.SamplerFilterMode:
		return s.filter, nil
	case cl.SamplerProperties:
		return []uint64(s.properties), nil
	}
	return nil, unknownQuery("a sampler", param)
}
