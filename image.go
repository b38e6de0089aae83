package trefoil

// This file turns Image and Sampler arguments into the runtime's objects.

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

// An Image is the argument for an image of 1 to 3 dimensions, or an array of images. Its pixels are
// treated as a slice argument is, and may overlap another argument only if the kernel writes neither.
type Image struct {
	// Pix is a slice of float32, or of integers of 8 to 32 bits: the channels of each pixel, row after row.
	Pix any
	// Width, Height and Depth are in pixels. Depth also counts the images of an array. A size that the
	// parameter's type lacks is 0.
	Width, Height, Depth int
	// Channels is 1 (R), 2 (RG) or 4 (RGBA).
	Channels int
	// Normalized makes integers of 8 or 16 bits stand for fractions, which read_imagef reads.
	Normalized bool
}

// A Sampler is the argument for a sampler_t.
type Sampler struct {
	// Normalized makes coordinates run from 0 to 1.
	Normalized bool
	// Linear interpolates between pixels, instead of taking the nearest.
	Linear bool
	// Address is what lies outside the image: "clamp-to-edge" (the default), "clamp", "none" and, with
	// Normalized, "repeat" or "mirrored-repeat".
	Address string
}

type imageArg struct {
	format runtime.ImageFormat
	desc   runtime.ImageDesc
	region [3]uint64
}

func (c *call) setImage(index int, p *ir.Param, arg any) error {
	im, ok := arg.(Image)
	if !ok {
		return fmt.Errorf("it takes a trefoil.Image, not %T", arg)
	}
	data, elem := memoryOf(im.Pix)
	placed := new(imageArg)
	if err := placed.setFormat(im, elem); err != nil {
		return err
	}
	if err := placed.setShape(im, p.Decl.Name); err != nil {
		return err
	}
	pixelSize, r := im.Channels*int(elem.Size()), placed.region
	if float64(len(data)) != float64(r[0])*float64(r[1])*float64(r[2])*float64(pixelSize) { // which cannot overflow
		return fmt.Errorf("its Pix has %d elements, for %d by %d by %d pixels of %d channels",
			len(data)/int(elem.Size()), r[0], r[1], r[2], im.Channels)
	}
	c.addSlice(slice{index: index, data: data, align: pixelSize, written: p.Access != ir.AccessRead, image: placed})
	return nil
}

func (a *imageArg) setFormat(im Image, elem reflect.Type) error {
	var plain, normalized uint32
	if elem != nil {
		switch elem.Kind() {
		case reflect.Float32:
			plain, normalized = cl.Float, cl.Float
		case reflect.Uint8:
			plain, normalized = cl.UnsignedInt8, cl.UnormInt8
		case reflect.Uint16:
			plain, normalized = cl.UnsignedInt16, cl.UnormInt16
		case reflect.Uint32:
			plain = cl.UnsignedInt32
		case reflect.Int8:
			plain, normalized = cl.SignedInt8, cl.SnormInt8
		case reflect.Int16:
			plain, normalized = cl.SignedInt16, cl.SnormInt16
		case reflect.Int32:
			plain = cl.SignedInt32
		}
	}
	if a.format.Type = plain; im.Normalized {
		a.format.Type = normalized
	}
	a.format.Order = map[int]uint32{1: cl.R, 2: cl.RG, 4: cl.RGBA}[im.Channels]
	switch {
	case plain == 0:
		return fmt.Errorf("its Pix must be a slice of float32, or of integers of 8 to 32 bits, not %T", im.Pix)
	case a.format.Type == 0:
		return fmt.Errorf("%v cannot be Normalized", elem)
	case a.format.Order == 0:
		return fmt.Errorf("its Channels must be 1, 2 or 4, not %d", im.Channels)
	}
	return nil
}

func (a *imageArg) setShape(im Image, typeName string) error {
	width, height, depth := uint64(max(im.Width, 0)), uint64(max(im.Height, 0)), uint64(max(im.Depth, 0))
	a.desc = runtime.ImageDesc{Width: width, Height: height, Depth: depth, Layers: depth}
	var lacking int // the largest of the sizes that the type lacks
	switch typeName {
	case "image1d_t":
		a.desc.Type, a.region, lacking = cl.MemObjectImage1D, [3]uint64{width, 1, 1}, max(im.Height, im.Depth)
	case "image1d_array_t":
		a.desc.Type, a.region, lacking = cl.MemObjectImage1DArray, [3]uint64{width, depth, 1}, im.Height
	case "image2d_t":
		a.desc.Type, a.region, lacking = cl.MemObjectImage2D, [3]uint64{width, height, 1}, im.Depth
	case "image2d_array_t":
		a.desc.Type, a.region = cl.MemObjectImage2DArray, [3]uint64{width, height, depth}
	case "image3d_t":
		a.desc.Type, a.region = cl.MemObjectImage3D, [3]uint64{width, height, depth}
	default:
		return errors.New("the Go API has no depth images, nor images of buffers")
	}
	if lacking > 1 || min(a.region[0], a.region[1], a.region[2]) == 0 {
		return fmt.Errorf("an %s cannot have Width %d, Height %d and Depth %d", typeName, im.Width, im.Height, im.Depth)
	}
	return nil
}

func (c *call) placeImage(s *slice, inPlace bool) error {
	flags := uint64(cl.MemCopyHostPtr)
	if inPlace {
		flags = cl.MemUseHostPtr
	}
	memory, err := c.session.context.NewImage(nil, flags, &s.image.format, &s.image.desc, s.data)
	if err != nil {
		return err
	}
	if c.objects = append(c.objects, memory); !inPlace {
		s.copy = memory
	}
	return c.bound.SetMem(uint32(s.index), memory)
}

func (c *call) setSampler(index int, arg any) error {
	s, ok := arg.(Sampler)
	if !ok {
		return fmt.Errorf("it takes a trefoil.Sampler, not %T", arg)
	}
	addressing := map[string]uint32{
		"": cl.AddressClampToEdge, "clamp-to-edge": cl.AddressClampToEdge, "clamp": cl.AddressClamp,
		"none": cl.AddressNone, "repeat": cl.AddressRepeat, "mirrored-repeat": cl.AddressMirroredRepeat,
	}[s.Address]
	switch {
	case addressing == 0:
		return fmt.Errorf("its Address %q is none of clamp-to-edge, clamp, none, repeat and mirrored-repeat", s.Address)
	case !s.Normalized && (addressing == cl.AddressRepeat || addressing == cl.AddressMirroredRepeat):
		return errors.New("a sampler repeats only Normalized coordinates")
	}
	filter := uint32(cl.FilterNearest)
	if s.Linear {
		filter = cl.FilterLinear
	}
	sampler, err := c.session.context.NewSampler(s.Normalized, addressing, filter)
	if err != nil {
		return err
	}
	c.objects = append(c.objects, sampler)
	return c.bound.SetSampler(uint32(index), sampler)
}
