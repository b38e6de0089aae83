package runtime

// This file creates images. Pixels lie in rows and slices, as the application would lay them out.

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

const (
	maxImage2D     = 16384 // of 1D images and arrays too
	maxImage3D     = 2048
	maxImageLayers = 2048
	maxPixelSize   = 16
)

func maxImageBuffer(maxAlloc uint64) uint64 { return min(maxAlloc/maxPixelSize, 1<<27) }

// ImageDesc is a cl_image_desc. The sizes that its type lacks are ignored.
type ImageDesc struct {
	Type                         uint32
	Width, Height, Depth, Layers uint64
	RowPitch, SlicePitch         uint64
	MipLevels, Samples           uint32
	From                         *Mem // the buffer or image whose memory it shares
}

// shape is what a type of image has beside a width.
type shape struct {
	name                  string
	height, depth, layers bool
}

func shapeOf(imageType uint32) (shape, bool) {
	switch imageType {
	case cl.MemObjectImage1D:
		return shape{name: "image1d"}, true
	case cl.MemObjectImage1DBuffer:
		return shape{name: "image1d_buffer"}, true
	case cl.MemObjectImage1DArray:
		return shape{name: "image1d_array", layers: true}, true
	case cl.MemObjectImage2D:
		return shape{name: "image2d", height: true}, true
	case cl.MemObjectImage2DArray:
		return shape{name: "image2d_array", height: true, layers: true}, true
	case cl.MemObjectImage3D:
		return shape{name: "image3d", height: true, depth: true}, true
	}
	return shape{}, false
}

func (s shape) sliced() bool { return s.depth || s.layers }

// image is the layout of an image. A size that its shape lacks is 1.
type image struct {
	shape                 shape
	format                ImageFormat
	pixelSize             uint64
	width, height, slices uint64 // slices are planes or layers
	rowPitch, slicePitch  uint64
	typeName              string // in OpenCL C
	descriptor            []byte // the abi.Image
}

func (im *image) paddedSize() uint64 { return mul(im.slicePitch, im.slices) }

// whole returns the box of all pixels, without its data.
func (im *image) whole() box {
	return box{nil, im.width * im.pixelSize, im.height, im.slices, im.rowPitch, im.slicePitch, nil}
}

func (im *image) unpadded() bool { return im.slicePitch == im.width*im.pixelSize*im.height }

// NewImage returns an image. host goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR.
func (c *Context) NewImage(properties Properties, flags uint64, format *ImageFormat, desc *ImageDesc, host []byte) (*Mem, error) {
	if err := checkMemOptions(properties, flags); err != nil {
		return nil, err
	}
	if format == nil {
		return nil, Errorf(cl.InvalidImageFormatDescriptor, "the format is null")
	}
	if format.describe() == nil {
		return nil, Errorf(cl.InvalidImageFormatDescriptor, "there is no format of channel order %#x and type %#x",
			format.Order, format.Type)
	}
	im, err := c.layOutImage(*format, desc, host != nil)
	if err != nil {
		return nil, err
	}
	m := &Mem{kind: desc.Type, flags: flags, image: im, parent: desc.From}
	whole := im.whole()
	if m.parent != nil {
		if err := m.shareParent(c); err != nil {
			return nil, err
		}
	}
	if err := checkHostPointer(flags, host, whole.extent()); err != nil {
		return nil, err
	}
	if !format.supportedFor(desc.Type, m.flags) {
		return nil, Errorf(cl.ImageFormatNotSupported, "%s does not support channel order %#x and type %#x with flags %#x",
			im.typeName, format.Order, format.Type, m.flags)
	}
	if m.parent == nil {
		if err := m.providePixels(c, host); err != nil {
			return nil, err
		}
	}
	im.descriptor = im.describe(m.data)
	return m.publish(c, properties), nil
}

// NewLegacyImage is NewImage by the rules of OpenCL 1.1, where a 3D image has more than one plane and
// a bad pitch is a bad size.
func (c *Context) NewLegacyImage(flags uint64, format *ImageFormat, desc *ImageDesc, host []byte) (*Mem, error) {
	if desc.Type == cl.MemObjectImage3D && desc.Depth == 1 {
		return nil, Errorf(cl.InvalidImageSize, "the depth must be more than 1")
	}
	m, err := c.NewImage(nil, flags, format, desc, host)
	if e, ok := errors.AsType[*Error](err); ok && e.Code == cl.InvalidImageDescriptor {
		e.Code = cl.InvalidImageSize
	}
	return m, err
}

func (c *Context) layOutImage(format ImageFormat, desc *ImageDesc, fromHost bool) (*image, error) {
	if desc == nil {
		return nil, Errorf(cl.InvalidImageDescriptor, "the description is null")
	}
	s, ok := shapeOf(desc.Type)
	switch {
	case !ok:
		return nil, Errorf(cl.InvalidImageDescriptor, "%#x is not a type of image", desc.Type)
	case desc.MipLevels != 0 || desc.Samples != 0:
		return nil, Errorf(cl.InvalidImageDescriptor, "mipmaps and multisampling are not supported")
	case desc.From == nil && desc.Type == cl.MemObjectImage1DBuffer:
		return nil, Errorf(cl.InvalidImageDescriptor, "a 1D buffer image needs a buffer")
	}
	im := &image{shape: s, format: format, pixelSize: format.pixelSize(), width: desc.Width, height: 1, slices: 1}
	im.typeName = s.name + "_t"
	if format.Order == cl.Depth {
		im.typeName = s.name + "_depth_t"
	}
	limit, sliceLimit := uint64(maxImage2D), uint64(maxImageLayers)
	if s.height {
		im.height = desc.Height
	}
	switch {
	case s.depth:
		im.slices, limit, sliceLimit = desc.Depth, maxImage3D, maxImage3D
	case s.layers:
		im.slices = desc.Layers
	case desc.Type == cl.MemObjectImage1DBuffer:
		limit = maxImageBuffer(c.maxAlloc())
	}
	if min(im.width, im.height, im.slices) == 0 || max(im.width, im.height) > limit || im.slices > sliceLimit {
		return nil, Errorf(cl.InvalidImageSize,
			"the %s is %d by %d by %d; width and height go from 1 to %d, and depth or layers from 1 to %d",
			im.typeName, im.width, im.height, im.slices, limit, sliceLimit)
	}
	return im, im.setPitches(desc, fromHost)
}

func (im *image) setPitches(desc *ImageDesc, fromHost bool) error {
	im.rowPitch = desc.RowPitch
	if im.shape.sliced() {
		im.slicePitch = desc.SlicePitch
	}
	if !fromHost && desc.From == nil && im.rowPitch|im.slicePitch != 0 {
		return Errorf(cl.InvalidImageDescriptor, "an image has no pitch of its own choosing without host memory")
	}
	rowSize := im.width * im.pixelSize
	if im.rowPitch == 0 {
		im.rowPitch = rowSize
		if desc.From != nil && desc.From.image != nil {
			im.rowPitch = desc.From.image.rowPitch
		}
	}
	sliceSize := mul(im.rowPitch, im.height)
	if im.slicePitch == 0 {
		im.slicePitch = sliceSize
	}
	if im.rowPitch < rowSize || im.rowPitch%im.pixelSize != 0 {
		return Errorf(cl.InvalidImageDescriptor, "the row pitch is %d; it must be a multiple of %d, and at least %d",
			im.rowPitch, im.pixelSize, rowSize)
	}
	if im.slicePitch < sliceSize || im.slicePitch%im.rowPitch != 0 {
		return Errorf(cl.InvalidImageDescriptor, "the slice pitch is %d; it must be a multiple of %d, and at least %d",
			im.slicePitch, im.rowPitch, sliceSize)
	}
	return nil
}

// shareParent makes an image a view of a buffer or of another image.
func (m *Mem) shareParent(c *Context) (err error) {
	im, parent := m.image, m.parent
	switch {
	case parent.context != c:
		return Errorf(cl.InvalidImageDescriptor, "the memory object belongs to another context")
	case parent.image == nil && (m.kind == cl.MemObjectImage1DBuffer || m.kind == cl.MemObjectImage2D):
		if im.paddedSize() > uint64(len(parent.data)) {
			return Errorf(cl.InvalidImageSize, "the image needs %d bytes, but the buffer has %d", im.paddedSize(), len(parent.data))
		}
	case parent.kind == cl.MemObjectImage2D && m.kind == cl.MemObjectImage2D:
		if other := parent.image; im.width != other.width || im.height != other.height || im.rowPitch != other.rowPitch {
			return Errorf(cl.InvalidImageDescriptor, "the view's size or pitch differs from the image's")
		}
		if !im.format.canView(parent.image.format) {
			return Errorf(cl.InvalidImageFormatDescriptor, "a view may only switch sRGB on or off, or show CL_R as CL_DEPTH")
		}
	default:
		return Errorf(cl.InvalidImageDescriptor, "an %s cannot be made from this memory object", im.typeName)
	}
	m.data, m.copies = parent.data, parent.copies
	m.flags, err = parent.inheritFlags(m.flags)
	return err
}

func (f ImageFormat) canView(other ImageFormat) bool {
	views := [][2]uint32{{cl.SRGBA, cl.RGBA}, {cl.RGBA, cl.SRGBA}, {cl.SBGRA, cl.BGRA}, {cl.BGRA, cl.SBGRA}, {cl.Depth, cl.R}}
	return f == other || f.Type == other.Type && slices.Contains(views, [2]uint32{f.Order, other.Order})
}

func (m *Mem) providePixels(c *Context, host []byte) error {
	pixels := m.image.whole()
	size := pixels.extent()
	if most := c.maxAlloc(); size > most && m.flags&cl.MemUseHostPtr == 0 {
		return Errorf(cl.MemObjectAllocationFailure, "the image needs %d bytes; the most is %d", size, most)
	}
	return m.provide(c, size, host, func() error {
		source := pixels
		pixels.data, source.data = m.data, host[:size]
		return copyBox(&pixels, &source)
	})
}

func (im *image) describe(data []byte) []byte {
	d := abi.Image{
		Data: uint64(Address(data)), RowPitch: im.rowPitch, SlicePitch: im.slicePitch,
		Width: uint32(im.width), Height: uint32(im.height), Depth: 1, Layers: 1,
		Order: im.format.Order, ChannelType: im.format.Type,
		Channels: uint32(len(im.format.describe().channels)), PixelSize: uint32(im.pixelSize),
	}
	if im.shape.depth {
		d.Depth = uint32(im.slices)
	} else {
		d.Layers = uint32(im.slices)
	}
	descriptor, _ := binary.Append(nil, binary.LittleEndian, &d) // all fields have fixed sizes
	return descriptor
}

// Pitches returns the distances between an image's rows and slices. The second is 0 if the image is
// neither 3D nor an array, and both are for a buffer.
func (m *Mem) Pitches() (row, slice uint64) {
	if m.image == nil {
		return 0, 0
	}
	return m.image.rowPitch, bitsIf(m.image.shape.sliced(), m.image.slicePitch)
}

// ImageInfo answers a cl_image_info query.
func (m *Mem) ImageInfo(param uint32) (any, error) {
	im := m.image
	if im == nil {
		return nil, Errorf(cl.InvalidMemObject, "the memory object is not an image")
	}
	rowPitch, slicePitch := m.Pitches()
	switch param {
	case cl.ImageFormat:
		return im.format, nil
	case cl.ImageElementSize:
		return im.pixelSize, nil
	case cl.ImageRowPitch:
		return rowPitch, nil
	case cl.ImageSlicePitch:
		return slicePitch, nil
	case cl.ImageWidth:
		return im.width, nil
	case cl.ImageHeight:
		return bitsIf(im.shape.height, im.height), nil
	case cl.ImageDepth:
		return bitsIf(im.shape.depth, im.slices), nil
	case cl.ImageArraySize:
		return bitsIf(im.shape.layers, im.slices), nil
	case cl.ImageBuffer:
		if m.parent != nil && m.parent.image == nil {
			return m.parent, nil
		}
		return nil, nil
	case cl.ImageNumMipLevels, cl.ImageNumSamples:
		return uint32(0), nil
	}
	return nil, unknownQuery("an image", param)
}
