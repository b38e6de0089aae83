package runtime

// This file knows the image formats: which exist, which are supported, and how a colour is stored.

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/x448/float16"

	"github.com/trefoil-cl/trefoil/internal/cl"
)

// ImageFormat is a cl_image_format.
type ImageFormat struct {
	Order, Type uint32
}

var (
	byteTypes       = []uint32{cl.UnormInt8, cl.SnormInt8, cl.SignedInt8, cl.UnsignedInt8}
	fractionalTypes = []uint32{cl.UnormInt8, cl.UnormInt16, cl.SnormInt8, cl.SnormInt16, cl.HalfFloat, cl.Float}
	packedTypes     = []uint32{cl.UnormShort565, cl.UnormShort555, cl.UnormInt101010}
	plainTypes      = []uint32{
		cl.UnormInt8, cl.UnormInt16, cl.SnormInt8, cl.SnormInt16, cl.SignedInt8, cl.SignedInt16, cl.SignedInt32,
		cl.UnsignedInt8, cl.UnsignedInt16, cl.UnsignedInt32, cl.HalfFloat, cl.Float,
	}
)

type channelOrder struct {
	order     uint32
	channels  string   // as they are stored; x is padding
	types     []uint32 // that the specification allows with it
	supported bool
}

var channelOrders = []channelOrder{
	{cl.R, "r", plainTypes, true},
	{cl.A, "a", plainTypes, true},
	{cl.RG, "rg", plainTypes, true},
	{cl.RA, "ra", plainTypes, true},
	{cl.RGB, "rgb", packedTypes, true},
	{cl.RGBA, "rgba", plainTypes, true},
	{cl.RGBA, "rgba", []uint32{cl.UnormInt1010102}, true},
	{cl.BGRA, "bgra", byteTypes, true},
	{cl.ARGB, "argb", byteTypes, true},
	{cl.ABGR, "abgr", byteTypes, true},
	{cl.Intensity, "r", fractionalTypes, true},
	{cl.Luminance, "r", fractionalTypes, true},
	{cl.Depth, "r", []uint32{cl.UnormInt16, cl.Float}, true},
	{cl.SRGBA, "rgba", []uint32{cl.UnormInt8}, true},
	{cl.SBGRA, "bgra", []uint32{cl.UnormInt8}, true},
	{cl.Rx, "rx", plainTypes, false},
	{cl.RGx, "rgx", plainTypes, false},
	{cl.RGBx, "rgbx", packedTypes, false},
	{cl.SRGB, "rgb", []uint32{cl.UnormInt8}, false},
	{cl.SRGBx, "rgbx", []uint32{cl.UnormInt8}, false},
}

// describe returns nil for a format that the specification does not define.
func (f ImageFormat) describe() *channelOrder {
	for i := range channelOrders {
		if o := &channelOrders[i]; o.order == f.Order && slices.Contains(o.types, f.Type) {
			return o
		}
	}
	return nil
}

func (f ImageFormat) isSRGB() bool {
	return f.Order == cl.SRGBA || f.Order == cl.SBGRA || f.Order == cl.SRGB || f.Order == cl.SRGBx
}

func (f ImageFormat) supportedFor(imageType uint32, flags uint64) bool {
	switch {
	case f.Order == cl.Depth:
		return imageType == cl.MemObjectImage2D || imageType == cl.MemObjectImage2DArray
	case f.isSRGB() && flags&(cl.MemWriteOnly|cl.MemKernelReadAndWrite) != 0:
		return f.describe().supported && hasExtension("cl_khr_srgb_image_writes")
	}
	return f.describe().supported
}

// ImageFormats returns the formats in which images of a type can be made with these flags.
func (c *Context) ImageFormats(flags uint64, imageType uint32) ([]ImageFormat, error) {
	if err := checkMemFlags(flags); err != nil {
		return nil, err
	}
	if _, ok := shapeOf(imageType); !ok {
		return nil, Errorf(cl.InvalidValue, "%#x is not a type of image", imageType)
	}
	var formats []ImageFormat
	for _, o := range channelOrders {
		for _, t := range o.types {
			if f := (ImageFormat{o.order, t}); f.supportedFor(imageType, flags) {
				formats = append(formats, f)
			}
		}
	}
	return formats, nil
}

// packedBits returns the widths of a packed type's channels, from the high bits down; or nil.
func (f ImageFormat) packedBits() []int {
	switch f.Type {
	case cl.UnormShort565:
		return []int{5, 6, 5}
	case cl.UnormShort555:
		return []int{5, 5, 5}
	case cl.UnormInt101010:
		return []int{10, 10, 10}
	case cl.UnormInt1010102:
		return []int{10, 10, 10, 2}
	}
	return nil
}

// wordSize is the number of bytes in a channel or, for a packed type, in a pixel.
func (f ImageFormat) wordSize() int {
	switch f.Type {
	case cl.UnormInt8, cl.SnormInt8, cl.SignedInt8, cl.UnsignedInt8:
		return 1
	case cl.UnormInt16, cl.SnormInt16, cl.SignedInt16, cl.UnsignedInt16, cl.HalfFloat, cl.UnormShort565, cl.UnormShort555:
		return 2
	}
	return 4
}

// Layout returns how many words a pixel has, and their size. A format that does not exist has none.
func (f ImageFormat) Layout() (words, wordSize int) {
	switch order := f.describe(); {
	case order == nil:
		return 0, 0
	case f.packedBits() == nil:
		return len(order.channels), f.wordSize()
	}
	return 1, f.wordSize()
}

func (f ImageFormat) pixelSize() uint64 {
	words, wordSize := f.Layout()
	return uint64(words * wordSize)
}

// encode returns the pixel that write_image would store. color holds floats, ints or uints, as the
// format has them; for a depth image it need only hold one.
func (f ImageFormat) encode(color []byte) []byte {
	var pixel []byte
	var packed uint32
	widths := f.packedBits()
	for i, channel := range f.describe().channels {
		value := binary.LittleEndian.Uint32(color[4*strings.IndexRune("rgba", channel):])
		if f.isSRGB() && channel != 'a' {
			value = math.Float32bits(toSRGB(math.Float32frombits(value)))
		}
		if widths != nil {
			packed = packed<<widths[i] | normalize(value, 0, 1<<widths[i]-1)
		} else {
			pixel = appendWord(pixel, f.encodeChannel(value), f.wordSize())
		}
	}
	if widths != nil {
		return appendWord(nil, packed, f.wordSize())
	}
	return pixel
}

func appendWord(pixel []byte, word uint32, size int) []byte {
	return binary.LittleEndian.AppendUint32(pixel, word)[:len(pixel)+size]
}

func (f ImageFormat) encodeChannel(value uint32) uint32 {
	most := uint32(math.MaxUint32) >> (32 - 8*f.wordSize())
	switch f.Type {
	case cl.UnormInt8, cl.UnormInt16:
		return normalize(value, 0, most)
	case cl.SnormInt8, cl.SnormInt16:
		return normalize(value, -float32(most/2)-1, most/2)
	case cl.SignedInt8, cl.SignedInt16:
		return uint32(min(max(int32(value), -int32(most/2)-1), int32(most/2)))
	case cl.UnsignedInt8, cl.UnsignedInt16:
		return min(value, most)
	case cl.HalfFloat:
		return uint32(float16.Fromfloat32(math.Float32frombits(value)).Bits())
	}
	return value
}

// normalize scales the float in bits by most, and rounds it to an integer from least to most.
func normalize(bits uint32, least float32, most uint32) uint32 {
	scaled := float64(min(max(math.Float32frombits(bits)*float32(most), least), float32(most)))
	if math.IsNaN(scaled) {
		return 0
	}
	return uint32(int32(math.RoundToEven(scaled)))
}

func toSRGB(linear float32) float32 {
	if linear < 0.0031308 {
		return 12.92 * linear
	}
	return float32(float64(1.055*math.Pow(float64(linear), 1/2.4)) - 0.055)
}
