package clhost

// This file is another platform as a capture.Host.

import (
	"errors"

	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/cl"
)

// host has what was made for one launch.
type host struct {
	*openDevice
	kernel  handle
	cleanup []func()
}

func (h *host) newMemory(name string, args ...any) (handle, error) {
	return h.own("clReleaseMemObject")(h.create(name, args...))
}

func (h *host) NewBuffer(m capture.Memory, access capture.Access) (handle, error) {
	return h.newMemory("clCreateBuffer", h.context, access.Flags()|cl.MemCopyHostPtr, len(m.Data), m.Data)
}

func (h *host) NewSubBuffer(of handle, offset, size uint64, access capture.Access) (handle, error) {
	return h.newMemory("clCreateSubBuffer", of, access.Flags(), cl.BufferCreateTypeRegion, []uint64{offset, size})
}

// imageDesc is cl_image_desc.
type imageDesc struct {
	kind                         uint32
	width, height, depth, layers uint64
	rowPitch, slicePitch         uint64
	_, _                         uint32
	from                         handle
}

func (h *host) newImage(im *capture.Image, flags uint64, from handle, pixels []byte) (handle, error) {
	if h.Version < 120 {
		return 0, errors.New("it has no clCreateImage")
	}
	desc := &imageDesc{kind: im.Type, width: im.Width, height: im.Height, depth: im.Slices, layers: im.Slices, from: from}
	if im.Type != cl.MemObjectImage1DBuffer {
		desc.rowPitch, desc.slicePitch = im.Pitches()
	}
	return h.newMemory("clCreateImage", h.context, flags, []uint32{im.Order, im.ChannelType}, desc, pixels)
}

func (h *host) NewImage(im *capture.Image, pixels []byte, access capture.Access) (handle, error) {
	return h.newImage(im, access.Flags()|cl.MemCopyHostPtr, 0, pixels)
}

func (h *host) NewImageOnBuffer(im *capture.Image, buffer handle, access capture.Access) (handle, error) {
	return h.newImage(im, access.Flags(), buffer, nil)
}

func (h *host) Transfer(m handle, im *capture.Image, data []byte, write bool) error {
	name := "clEnqueueRead"
	if write {
		name = "clEnqueueWrite"
	}
	if im == nil {
		return h.call(name+"Buffer", h.queue, m, true, 0, len(data), data, 0, nil, nil)
	}
	row, slice := im.Pitches()
	return h.call(name+"Image", h.queue, m, true, new([3]uint64), new(im.Region()), row, slice, data, 0, nil, nil)
}

func (h *host) NewSVM(size int) (uint64, error) {
	capabilities := new(uint64)
	if h.call("clGetDeviceInfo", h.id, cl.DeviceSVMCapabilities, 8, capabilities, nil) != nil || *capabilities == 0 || h.Version < 200 {
		return 0, errors.New("it has none")
	}
	address, err := h.invoke("clSVMAlloc", h.context, cl.MemReadWrite, size, 0)
	if address == 0 {
		return 0, errors.Join(err, errors.New("clSVMAlloc failed"))
	}
	h.cleanup = append(h.cleanup, func() { _, _ = h.invoke("clSVMFree", h.context, address) }) // it returns nothing
	return uint64(address), nil
}

func (h *host) TransferSVM(address uint64, data []byte, write bool) error {
	var to, from any = data, address
	if write {
		to, from = from, to
	}
	return h.call("clEnqueueSVMMemcpy", h.queue, true, to, from, len(data), 0, nil, nil)
}

func (h *host) SetValue(index uint32, value []byte) error {
	return h.call("clSetKernelArg", h.kernel, index, len(value), value)
}

func (h *host) SetLocal(index uint32, size uint64) error {
	return h.call("clSetKernelArg", h.kernel, index, size, nil)
}

func (h *host) SetMemory(index uint32, m handle) error {
	return h.call("clSetKernelArg", h.kernel, index, 8, &m)
}

func (h *host) SetSampler(index uint32, s *capture.Sampler) error {
	sampler, err := h.own("clReleaseSampler")(h.create("clCreateSampler", h.context, s.Normalized, s.Addressing, s.Filter))
	if err != nil {
		return err
	}
	return h.call("clSetKernelArg", h.kernel, index, 8, &sampler)
}

func (h *host) SetSVM(index uint32, address uint64) error {
	return h.call("clSetKernelArgSVMPointer", h.kernel, index, address)
}
