package runtime

// This file has the commands that read, write, copy and fill images. An origin or region counts
// pixels, rows and slices; for a 1D array it counts pixels and layers.

import "github.com/trefoil-cl/trefoil/internal/cl"

// imageBox returns a region of an image.
func (q *Queue) imageBox(m *Mem, origin, region [3]uint64) (box, error) {
	if err := q.checkImages(m); err != nil {
		return box{}, err
	}
	im := m.image
	size := im.turn([3]uint64{im.width, im.height, im.slices})
	for i := range size {
		if region[i] == 0 || add(origin[i], region[i]) > size[i] {
			return box{}, Errorf(cl.InvalidValue, "the region %v at %v is empty, or not within an image of %v", region, origin, size)
		}
	}
	return Rect{im.inBytes(origin), im.rowPitch, im.slicePitch}.in(m.data, im.inBytes(region), "image")
}

// turn changes between the coordinates of commands and those of memory, where a layer is always a slice.
func (im *image) turn(v [3]uint64) [3]uint64 {
	if im.shape.layers && !im.shape.height {
		return [3]uint64{v[0], v[2], v[1]}
	}
	return v
}

func (im *image) inBytes(v [3]uint64) [3]uint64 {
	v[0] *= im.pixelSize
	return im.turn(v)
}

func (q *Queue) checkImages(images ...*Mem) error {
	for _, m := range images {
		if err := q.checkContext("image", m); err != nil {
			return err
		}
		if m.image == nil {
			return Errorf(cl.InvalidMemObject, "the command needs an image, not a buffer")
		}
	}
	return nil
}

// ReadImage copies a region to host memory with the given pitches, where 0 means no padding.
func (q *Queue) ReadImage(m *Mem, origin, region [3]uint64, rowPitch, slicePitch uint64, host []byte, when When) (*Event, error) {
	inHost := Rect{RowPitch: rowPitch, SlicePitch: slicePitch}
	return q.transferImage(cl.CommandReadImage, toHost, m, origin, region, inHost, host, when)
}

// WriteImage is the reverse of ReadImage.
func (q *Queue) WriteImage(m *Mem, origin, region [3]uint64, rowPitch, slicePitch uint64, host []byte, when When) (*Event, error) {
	inHost := Rect{RowPitch: rowPitch, SlicePitch: slicePitch}
	return q.transferImage(cl.CommandWriteImage, fromHost, m, origin, region, inHost, host, when)
}

func (q *Queue) transferImage(command uint32, way direction, m *Mem, origin, region [3]uint64, inHost Rect,
	host []byte, when When,
) (*Event, error) {
	pixels, err := q.imageBox(m, origin, region)
	if err != nil {
		return nil, err
	}
	if inHost.SlicePitch != 0 && !m.image.shape.sliced() {
		return nil, Errorf(cl.InvalidValue, "the slice pitch must be 0 for an %s", m.image.typeName)
	}
	hostBox, err := inHost.in(host, m.image.inBytes(region), "host memory")
	if err != nil {
		return nil, err
	}
	return q.transfer(command, way, m, pixels, hostBox, when)
}

// CopyImage copies a region between images of one format.
func (q *Queue) CopyImage(src, dst *Mem, srcOrigin, dstOrigin, region [3]uint64, when When) (*Event, error) {
	if err := q.checkImages(src, dst); err != nil {
		return nil, err
	}
	if src.image.format != dst.image.format {
		return nil, Errorf(cl.ImageFormatMismatch, "the images have different formats")
	}
	from, err := q.imageBox(src, srcOrigin, region)
	if err != nil {
		return nil, err
	}
	to, err := q.imageBox(dst, dstOrigin, region)
	if err != nil {
		return nil, err
	}
	return q.copyObjects(cl.CommandCopyImage, src, dst, from, to, when)
}

// CopyImageToBuffer copies a region into a buffer, without padding.
func (q *Queue) CopyImageToBuffer(src, dst *Mem, origin, region [3]uint64, offset uint64, when When) (*Event, error) {
	pixels, packed, err := q.imageAndBuffer(src, dst, origin, region, offset)
	if err != nil {
		return nil, err
	}
	return q.copyObjects(cl.CommandCopyImageToBuffer, src, dst, pixels, packed, when)
}

// CopyBufferToImage is the reverse of CopyImageToBuffer.
func (q *Queue) CopyBufferToImage(src, dst *Mem, offset uint64, origin, region [3]uint64, when When) (*Event, error) {
	pixels, packed, err := q.imageAndBuffer(dst, src, origin, region, offset)
	if err != nil {
		return nil, err
	}
	return q.copyObjects(cl.CommandCopyBufferToImage, src, dst, packed, pixels, when)
}

func (q *Queue) imageAndBuffer(m, buffer *Mem, origin, region [3]uint64, offset uint64) (pixels, packed box, err error) {
	if err := q.checkBuffers(buffer); err != nil {
		return box{}, box{}, err
	}
	if m.kind == cl.MemObjectImage1DBuffer && m.parent == buffer {
		return box{}, box{}, Errorf(cl.InvalidMemObject, "the image was made from this very buffer")
	}
	if pixels, err = q.imageBox(m, origin, region); err == nil {
		packed, err = Rect{Origin: [3]uint64{offset}}.in(buffer.data, m.image.inBytes(region), "buffer")
	}
	return pixels, packed, err
}

// FillImage sets a region to one colour: four floats, ints or uints, or one float for a depth image.
func (q *Queue) FillImage(m *Mem, color []byte, origin, region [3]uint64, when When) (*Event, error) {
	pixels, err := q.imageBox(m, origin, region)
	if err != nil {
		return nil, err
	}
	format := m.image.format
	if len(color) < 4 || len(color) < 16 && format.Order != cl.Depth {
		return nil, Errorf(cl.InvalidValue, "the colour is null or too short")
	}
	return q.enqueueFill(cl.CommandFillImage, when, m.alone[:], pixels.owned(m.copies), format.encode(color))
}
