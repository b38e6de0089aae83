package bind

// This file makes images and samplers.

import (
	"fmt"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/array"
	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

// imageTypes gives each type of image its number of dimensions, layers included.
var imageTypes = [...]struct {
	name string
	kind uint32
	dims int
}{
	{"image1d_t", cl.MemObjectImage1D, 1},
	{"image1d_buffer_t", cl.MemObjectImage1DBuffer, 1},
	{"image1d_array_t", cl.MemObjectImage1DArray, 2},
	{"image2d_t", cl.MemObjectImage2D, 2},
	{"image2d_array_t", cl.MemObjectImage2DArray, 3},
	{"image3d_t", cl.MemObjectImage3D, 3},
}

// channelTypes says how each dtype is stored for read_imagef and for read_imagei or read_imageui.
var channelTypes = [...]struct {
	dtype          string
	float, integer uint32
}{
	{"uint8", cl.UnormInt8, cl.UnsignedInt8},
	{"uint16", cl.UnormInt16, cl.UnsignedInt16},
	{"uint32", 0, cl.UnsignedInt32},
	{"int8", cl.SnormInt8, cl.SignedInt8},
	{"int16", cl.SnormInt16, cl.SignedInt16},
	{"int32", 0, cl.SignedInt32},
	{"float16", cl.HalfFloat, 0},
	{"float32", cl.Float, 0},
}

func (args *Arguments) setImage(a *argument) (err error) {
	im, dims := &capture.Image{}, 0
	for _, t := range imageTypes {
		if t.name == strings.Replace(a.Decl.Name, "_depth", "", 1) {
			im.Type, dims = t.kind, t.dims
		}
	}
	access := accessedAs(args.kernel, a.index, map[passedImage]bool{})
	if access == (array.Scalar{}) {
		access = array.Float32
	}
	isDepth := strings.Contains(a.Decl.Name, "_depth")
	pixel := array.Vector(access, 4)
	var fileType *array.Type
	if path, _ := cutChannels(a.value); isDepth {
		pixel = array.Vector(access, 1)
		fileType = pixel
	} else if formatOf(path) == pngFormat && access == array.Int32 {
		fileType = pixel
	}
	if a.initial, err = args.readArray(a, pixel, fileType); err != nil {
		return err
	}
	shape, channels := a.initial.Shape, a.initial.Type.Numbers()
	if channels == 1 && len(shape) == dims+1 {
		shape, channels = shape[1:], shape[0]
	}
	format, err := imageFormat(a.initial.Type, channels, access)
	if err != nil {
		return err
	}
	if isDepth {
		format.Order = cl.Depth
	}
	size := [3]uint64{1, 1, 1}
	for i, n := range shape {
		if i < dims {
			size[i] = uint64(n)
		} else if n > 1 {
			return fmt.Errorf("an %s cannot have the size %s", a.Decl.Name, array.FormatShape(shape))
		}
	}
	if im.Type == cl.MemObjectImage1DArray {
		size[1], size[2] = 1, size[1]
	}
	im.Order, im.ChannelType, im.Width, im.Height, im.Slices = format.Order, format.Type, size[0], size[1], size[2]
	im.RowPitch = im.Width * im.PixelSize()
	im.SlicePitch = im.RowPitch * im.Height
	*a.arg = args.launch.AddMemory(a.initial.Data)
	a.arg.Kind, a.arg.Image = capture.KindImage, im
	return nil
}

// imageView gives pixels the type in which they are stored.
func imageView(im *capture.Image, pixels []byte) *array.Array {
	words, wordSize := im.Format().Layout()
	stored := array.Scalar{Kind: ir.DeclUnsigned, Size: wordSize}
	switch im.ChannelType {
	case cl.SnormInt8, cl.SnormInt16, cl.SignedInt8, cl.SignedInt16, cl.SignedInt32:
		stored.Kind = ir.DeclSigned
	case cl.HalfFloat, cl.Float:
		stored.Kind = ir.DeclFloat
	}
	view := &array.Array{Type: array.Vector(stored, words), Data: pixels}
	region := im.Region()
	for _, t := range imageTypes {
		for i := 0; t.kind == im.Type && i < t.dims; i++ {
			view.Shape = append(view.Shape, int(region[i]))
		}
	}
	return view
}

func imageFormat(t *array.Type, channels int, access array.Scalar) (*runtime.ImageFormat, error) {
	format := &runtime.ImageFormat{Order: map[int]uint32{1: cl.R, 2: cl.RG, 4: cl.RGBA}[channels]}
	if format.Order == 0 {
		return nil, fmt.Errorf("an image has 1, 2 or 4 channels, not %d", channels)
	}
	stored, _ := t.Scalar()
	for _, c := range channelTypes {
		if c.dtype == stored.String() && access.Kind == ir.DeclFloat {
			format.Type = c.float
		} else if c.dtype == stored.String() && access.Kind == stored.Kind {
			format.Type = c.integer
		}
	}
	if format.Type == 0 {
		return nil, fmt.Errorf("the file has dtype %s, but the kernel uses the image as %s; convert it with astype('%[2]s')", stored, access)
	}
	return format, nil
}

type passedImage struct {
	f     *ir.Func
	param int
}

// accessedAs finds whether a function reads or writes an image parameter as floats, ints or uints,
// which decides its format but is not part of its type. It returns the zero Scalar if it does neither.
func accessedAs(f *ir.Func, param int, seen map[passedImage]bool) array.Scalar {
	if seen[passedImage{f, param}] {
		return array.Scalar{}
	}
	seen[passedImage{f, param}] = true
	holds := make([]bool, f.NumValues()) // the image; for a slot, its contents do
	isImage := func(v ir.Value) bool { return holds[v] || f.Op(v) == ir.OpParam && int(f.Instr(v).Aux) == param }
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Values {
			for i, arg := range f.Args(v) {
				switch {
				case !isImage(arg):
				case f.Op(v) == ir.OpStore:
					holds[f.Arg(v, 0)] = true
				case f.Op(v) != ir.OpCall:
					holds[v] = true
				default:
					if access := accessedBy(f.Callee(v), i, seen); access != (array.Scalar{}) {
						return access
					}
				}
			}
		}
	}
	return array.Scalar{}
}

func accessedBy(callee *ir.Func, param int, seen map[passedImage]bool) array.Scalar {
	if callee.Linkage != ir.Builtin {
		return accessedAs(callee, param, seen)
	}
	switch name, _, _ := strings.Cut(callee.Name, "("); name {
	case "read_imagef", "write_imagef", "read_imageh", "write_imageh":
		return array.Float32
	case "read_imagei", "write_imagei":
		return array.Int32
	case "read_imageui", "write_imageui":
		return array.Uint32
	}
	return array.Scalar{}
}

func (a *argument) setSampler() error {
	normalized, addressing, filter := false, uint32(cl.AddressClampToEdge), uint32(cl.FilterNearest)
	for word := range strings.SplitSeq(a.value, ",") {
		switch word {
		case "nearest":
			filter = cl.FilterNearest
		case "linear":
			filter = cl.FilterLinear
		case "normalized":
			normalized = true
		case "none":
			addressing = cl.AddressNone
		case "clamp-to-edge":
			addressing = cl.AddressClampToEdge
		case "clamp":
			addressing = cl.AddressClamp
		case "repeat":
			addressing = cl.AddressRepeat
		case "mirrored-repeat":
			addressing = cl.AddressMirroredRepeat
		default:
			return fmt.Errorf("'%s' is none of nearest, linear, normalized, none, clamp-to-edge, clamp, repeat and mirrored-repeat", word)
		}
	}
	if !normalized && (addressing == cl.AddressRepeat || addressing == cl.AddressMirroredRepeat) {
		return fmt.Errorf("a sampler repeats only normalized coordinates; write %s=%s,normalized", a.Name, a.value)
	}
	*a.arg = capture.Arg{Kind: capture.KindSampler, Sampler: &capture.Sampler{Normalized: normalized, Addressing: addressing, Filter: filter}}
	return nil
}
