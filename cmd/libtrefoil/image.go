//go:build linux && cgo

package main

// This file has the entry points of images and samplers.

import (
	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

// imageDesc is cl_image_desc.
type imageDesc struct {
	imageType                    uint32
	width, height, depth, layers uint64
	rowPitch, slicePitch         uint64
	mipLevels, samples           uint32
	from                         uintptr
}

func clCreateImageWithProperties(c *runtime.Context, list *uint64, flags uint64, format *runtime.ImageFormat,
	d *imageDesc, host *byte,
) (*runtime.Mem, error) {
	var desc *runtime.ImageDesc
	if d != nil {
		from, ok := handles.lookup(d.from).(*runtime.Mem)
		if !ok && d.from != 0 {
			return nil, runtime.Errorf(cl.InvalidImageDescriptor, "mem_object (%#x) is not a memory object", d.from)
		}
		desc = &runtime.ImageDesc{
			Type: d.imageType, Width: d.width, Height: d.height, Depth: d.depth, Layers: d.layers,
			RowPitch: d.rowPitch, SlicePitch: d.slicePitch, MipLevels: d.mipLevels, Samples: d.samples, From: from,
		}
	}
	return c.NewImage(properties(list), flags, format, desc, memory(host, unbounded))
}

func clCreateImage(c *runtime.Context, flags uint64, format *runtime.ImageFormat, desc *imageDesc, host *byte) (*runtime.Mem, error) {
	return clCreateImageWithProperties(c, nil, flags, format, desc, host)
}

func clCreateImage2D(c *runtime.Context, flags uint64, format *runtime.ImageFormat, width, height, rowPitch uint64,
	host *byte,
) (*runtime.Mem, error) {
	desc := runtime.ImageDesc{Type: cl.MemObjectImage2D, Width: width, Height: height, RowPitch: rowPitch}
	return c.NewLegacyImage(flags, format, &desc, memory(host, unbounded))
}

func clCreateImage3D(c *runtime.Context, flags uint64, format *runtime.ImageFormat,
	width, height, depth, rowPitch, slicePitch uint64, host *byte,
) (*runtime.Mem, error) {
	desc := runtime.ImageDesc{
		Type: cl.MemObjectImage3D, Width: width, Height: height, Depth: depth, RowPitch: rowPitch, SlicePitch: slicePitch,
	}
	return c.NewLegacyImage(flags, format, &desc, memory(host, unbounded))
}

func clGetSupportedImageFormats(c *runtime.Context, flags uint64, imageType, room uint32, out *runtime.ImageFormat,
	count *uint32,
) error {
	formats, err := c.ImageFormats(flags, imageType)
	if err != nil {
		return err
	}
	if room == 0 && out != nil {
		return invalidValue("the array for the answer has no room")
	}
	copy(list(out, room), formats)
	store(count, uint32(len(formats)))
	return nil
}

func clGetImageInfo(m *runtime.Mem, param uint32, out answer) error {
	return out.give(m.ImageInfo(param))
}

func clEnqueueReadImage(q *runtime.Queue, m *runtime.Mem, origin, region *uint64, rowPitch, slicePitch uint64,
	host *byte, when runtime.When,
) (*runtime.Event, error) {
	if err := notNull(origin, region); err != nil {
		return nil, err
	}
	return q.ReadImage(m, triple(origin), triple(region), rowPitch, slicePitch, memory(host, unbounded), when)
}

func clEnqueueWriteImage(q *runtime.Queue, m *runtime.Mem, origin, region *uint64, rowPitch, slicePitch uint64,
	host *byte, when runtime.When,
) (*runtime.Event, error) {
	if err := notNull(origin, region); err != nil {
		return nil, err
	}
	return q.WriteImage(m, triple(origin), triple(region), rowPitch, slicePitch, memory(host, unbounded), when)
}

func clEnqueueCopyImage(q *runtime.Queue, src, dst *runtime.Mem, srcOrigin, dstOrigin, region *uint64,
	when runtime.When,
) (*runtime.Event, error) {
	if err := notNull(srcOrigin, dstOrigin, region); err != nil {
		return nil, err
	}
	return q.CopyImage(src, dst, triple(srcOrigin), triple(dstOrigin), triple(region), when)
}

func clEnqueueCopyImageToBuffer(q *runtime.Queue, src, dst *runtime.Mem, origin, region *uint64, offset uint64,
	when runtime.When,
) (*runtime.Event, error) {
	if err := notNull(origin, region); err != nil {
		return nil, err
	}
	return q.CopyImageToBuffer(src, dst, triple(origin), triple(region), offset, when)
}

func clEnqueueCopyBufferToImage(q *runtime.Queue, src, dst *runtime.Mem, offset uint64, origin, region *uint64,
	when runtime.When,
) (*runtime.Event, error) {
	if err := notNull(origin, region); err != nil {
		return nil, err
	}
	return q.CopyBufferToImage(src, dst, offset, triple(origin), triple(region), when)
}

func clEnqueueFillImage(q *runtime.Queue, m *runtime.Mem, color *byte, origin, region *uint64, when runtime.When) (*runtime.Event, error) {
	if err := notNull(origin, region); err != nil {
		return nil, err
	}
	return q.FillImage(m, memory(color, unbounded), triple(origin), triple(region), when)
}

func clEnqueueMapImage(q *runtime.Queue, m *runtime.Mem, flags uint64, origin, region, rowPitch, slicePitch *uint64,
	when runtime.When,
) ([]byte, *runtime.Event, error) {
	if err := notNull(origin, region); err != nil {
		return nil, nil, err
	}
	row, slice := m.Pitches()
	if row != 0 && rowPitch == nil || slice != 0 && slicePitch == nil {
		return nil, nil, invalidValue("the place for a pitch that the image has is null")
	}
	mapped, event, err := q.MapImage(m, flags, triple(origin), triple(region), when)
	if err == nil {
		*rowPitch = row
		store(slicePitch, slice)
	}
	return mapped, event, err
}

func clCreateSampler(c *runtime.Context, normalized, addressing, filter uint32) (*runtime.Sampler, error) {
	if normalized > cl.True {
		return nil, invalidValue("normalized_coords is neither CL_TRUE nor CL_FALSE")
	}
	return c.NewSampler(normalized == cl.True, addressing, filter)
}

func clCreateSamplerWithProperties(c *runtime.Context, list *uint64) (*runtime.Sampler, error) {
	return c.NewSamplerWithProperties(properties(list))
}

func clRetainSampler(s *runtime.Sampler) error { return s.Retain() }

func clReleaseSampler(s *runtime.Sampler) error { return s.Release() }

func clGetSamplerInfo(s *runtime.Sampler, param uint32, out answer) error {
	return out.give(s.Info(param))
}
