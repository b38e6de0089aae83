package runtime

import (
	"math"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/cl"
)

var oneByte = &ImageFormat{cl.R, cl.UnsignedInt8}

func TestEncodePixel(t *testing.T) {
	f := newFixture(t)
	color := asBytes[float32](1, 0.5, -1, 0.25)
	for _, c := range []struct {
		format      ImageFormat
		color, want []byte
	}{
		{ImageFormat{cl.RGBA, cl.UnormInt8}, color, []byte{255, 128, 0, 64}},
		{ImageFormat{cl.BGRA, cl.SnormInt8}, color, []byte{0x81, 64, 127, 32}},
		{ImageFormat{cl.ARGB, cl.UnormInt8}, color, []byte{64, 255, 128, 0}},
		{ImageFormat{cl.SRGBA, cl.UnormInt8}, color, []byte{255, 188, 0, 64}},
		{ImageFormat{cl.RA, cl.HalfFloat}, color, asBytes[uint16](0x3c00, 0x3400)},
		{ImageFormat{cl.A, cl.Float}, color, asBytes[float32](0.25)},
		{ImageFormat{cl.RGB, cl.UnormShort565}, color, asBytes[uint16](31<<11 | 32<<5)},
		{ImageFormat{cl.RGBA, cl.UnormInt1010102}, color, asBytes[uint32](1023<<22 | 512<<12 | 1)},
		{ImageFormat{cl.Depth, cl.UnormInt16}, asBytes[float32](2), asBytes[uint16](65535)},
		{ImageFormat{cl.R, cl.UnormInt8}, asBytes(float32(math.NaN())), []byte{0}},
		{ImageFormat{cl.RG, cl.SignedInt16}, asBytes[int32](-40000, 40000), asBytes[int16](-32768, 32767)},
		{ImageFormat{cl.RG, cl.UnsignedInt8}, asBytes[uint32](7, 1<<31), []byte{7, 255}},
	} {
		f.equal(c.format.encode(c.color), c.want)
		f.equal(c.format.pixelSize(), uint64(len(c.want)))
	}
}

func TestNewImageErrors(t *testing.T) {
	f := newFixture(t)
	small := f.buffer(ramp(15))
	for _, c := range []struct {
		format *ImageFormat
		desc   *ImageDesc
		want   cl.Code
	}{
		{nil, &ImageDesc{Type: cl.MemObjectImage1D, Width: 4}, cl.InvalidImageFormatDescriptor},
		{&ImageFormat{cl.RGB, cl.Float}, &ImageDesc{Type: cl.MemObjectImage1D, Width: 4}, cl.InvalidImageFormatDescriptor},
		{&ImageFormat{cl.Depth, cl.Float}, &ImageDesc{Type: cl.MemObjectImage1D, Width: 4}, cl.ImageFormatNotSupported},
		{oneByte, nil, cl.InvalidImageDescriptor},
		{oneByte, &ImageDesc{Type: cl.MemObjectBuffer, Width: 4}, cl.InvalidImageDescriptor},
		{oneByte, &ImageDesc{Type: cl.MemObjectImage1D, Width: 4, RowPitch: 8}, cl.InvalidImageDescriptor},
		{oneByte, &ImageDesc{Type: cl.MemObjectImage1DBuffer, Width: 4}, cl.InvalidImageDescriptor},
		{oneByte, &ImageDesc{Type: cl.MemObjectImage1D, Width: 4, From: small}, cl.InvalidImageDescriptor},
		{oneByte, &ImageDesc{Type: cl.MemObjectImage2D, Width: 4}, cl.InvalidImageSize},
		{oneByte, &ImageDesc{Type: cl.MemObjectImage3D, Width: 1, Height: 1, Depth: maxImage3D + 1}, cl.InvalidImageSize},
		{oneByte, &ImageDesc{Type: cl.MemObjectImage2D, Width: 4, Height: 4, From: small}, cl.InvalidImageSize},
	} {
		f.fails(errOf(f.context.NewImage(nil, 0, c.format, c.desc, nil)), c.want)
	}
}

func TestImageCommands(t *testing.T) {
	f := newFixture(t)
	// Pixel (x, y, z) starts as x + 5y + 20z, and pixel x of the array's layer l as x + 10l.
	volume := must(f.context.NewImage(nil, cl.MemCopyHostPtr, oneByte,
		&ImageDesc{Type: cl.MemObjectImage3D, Width: 4, Height: 3, Depth: 2, RowPitch: 5, SlicePitch: 20}, ramp(40)))
	host := ramp(30)
	array := must(f.context.NewImage(nil, cl.MemUseHostPtr, oneByte,
		&ImageDesc{Type: cl.MemObjectImage1DArray, Width: 4, Layers: 3, RowPitch: 5, SlicePitch: 10}, host))
	square := [3]uint64{2, 2, 1}
	read := func(m *Mem, origin [3]uint64) []byte {
		got := make([]byte, 4)
		must(f.queue.ReadImage(m, origin, square, 0, 0, got, blocking))
		return got
	}
	f.equal(read(volume, [3]uint64{2, 1, 1}), []byte{27, 28, 32, 33})
	f.equal(read(array, [3]uint64{1, 1, 0}), []byte{11, 12, 21, 22})

	must(f.queue.CopyImage(volume, array, [3]uint64{2, 1, 1}, [3]uint64{0, 1, 0}, square, When{}))
	must(f.queue.FillImage(array, asBytes[uint32](99, 0, 0, 0), [3]uint64{1, 0, 0}, [3]uint64{1, 2, 1}, blocking))
	f.equal([][]byte{host[:3], host[10:13], host[20:23]}, [][]byte{{0, 99, 2}, {27, 99, 12}, {32, 33, 22}})

	buffer := f.buffer(make([]byte, 5))
	must(f.queue.CopyImageToBuffer(array, buffer, [3]uint64{0, 1, 0}, square, 1, When{}))
	must(f.queue.CopyBufferToImage(buffer, volume, 0, [3]uint64{}, square, When{}))
	f.equal(read(volume, [3]uint64{}), []byte{0, 27, 99, 32})

	mapped, _, err := f.queue.MapImage(array, cl.MapRead, [3]uint64{1, 1, 0}, square, blocking)
	f.ok(err)
	f.equal(Address(mapped), Address(host[11:]))

	f.fails(errOf(f.queue.ReadImage(array, [3]uint64{0, 2, 0}, square, 0, 0, host, blocking)), cl.InvalidValue)
	f.fails(errOf(f.queue.ReadImage(buffer, [3]uint64{}, square, 0, 0, host, blocking)), cl.InvalidMemObject)
	f.fails(errOf(f.queue.ReadBuffer(array, 0, host[:1], blocking)), cl.InvalidMemObject)
	f.fails(errOf(f.queue.CopyImage(volume, volume, [3]uint64{}, [3]uint64{1, 1, 0}, square, When{})), cl.MemCopyOverlap)
	f.fails(errOf(f.queue.CopyImageToBuffer(volume, buffer, [3]uint64{}, square, 2, When{})), cl.InvalidValue)
}

func TestImageViews(t *testing.T) {
	f := newFixture(t)
	desc := ImageDesc{Type: cl.MemObjectImage2D, Width: 1, Height: 2, RowPitch: 8, From: f.buffer(ramp(16))}
	desc.From = must(f.context.NewImage(nil, 0, &ImageFormat{cl.RGBA, cl.UnormInt8}, &desc, nil))
	view := must(f.context.NewImage(nil, 0, &ImageFormat{cl.SRGBA, cl.UnormInt8}, &desc, nil))
	got := make([]byte, 8)
	must(f.queue.ReadImage(view, [3]uint64{}, [3]uint64{1, 2, 1}, 0, 0, got, blocking))
	f.equal(got, []byte{0, 1, 2, 3, 8, 9, 10, 11})
	f.fails(errOf(f.context.NewImage(nil, 0, &ImageFormat{cl.BGRA, cl.UnormInt8}, &desc, nil)), cl.InvalidImageFormatDescriptor)
	f.fails(errOf(f.queue.CopyImage(view, desc.From, [3]uint64{}, [3]uint64{}, [3]uint64{1, 1, 1}, When{})), cl.ImageFormatMismatch)
}
