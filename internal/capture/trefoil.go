package capture

// This file is Trefoil's runtime as a Host.

import (
	"bytes"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/runtime"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

type trefoilHost struct {
	context *runtime.Context
	queue   *runtime.Queue
	kernel  *runtime.Kernel
	checks  bool                    // the device is the checker
	slack   map[*runtime.Mem][]byte // after small buffers
	cleanup []func()
}

var blocking = runtime.When{Block: true}

func finished(e *runtime.Event, err error) error {
	if err != nil {
		return err
	}
	return e.Release()
}

func (h *trefoilHost) own(object interface{ Release() error }) {
	h.cleanup = append(h.cleanup, func() { _ = object.Release() }) // this is the one reference
}

func (h *trefoilHost) ownMemory(m *runtime.Mem, err error) (*runtime.Mem, error) {
	if err == nil {
		h.own(m)
	}
	return m, err
}

func (h *trefoilHost) close() {
	for _, free := range slices.Backward(h.cleanup) {
		free()
	}
	h.cleanup = nil
}

const (
	// maxGuarded leaves large buffers where the device puts them, so that they time as in any program.
	maxGuarded = 1 << 20
	slackByte  = 0xa5
)

// NewBuffer ends a small buffer at a guard page, but for the slack that alignment leaves, which it
// marks. The commonest slip on a command line is a list that is shorter than the launch, and a
// kernel that runs off its end should fail instead of writing over the process.
func (h *trefoilHost) NewBuffer(memory Memory, access Access) (*runtime.Mem, error) {
	data := memory.Data
	if memory.Unwritten && h.checks {
		return h.ownMemory(h.context.NewBuffer(nil, access.Flags(), uint64(len(data)), nil))
	}
	if len(data) > maxGuarded {
		return h.ownMemory(h.context.NewBuffer(nil, access.Flags()|cl.MemCopyHostPtr, uint64(len(data)), data))
	}
	padded, guarded := abi.AlignUp(len(data), abi.MaxAlign), new(hostmem.Guarded)
	pages, err := guarded.Reserve(padded)
	if err != nil {
		return nil, err
	}
	h.cleanup = append(h.cleanup, guarded.Free)
	place := pages[len(pages)-padded:]
	slack := place[copy(place, data):]
	for i := range slack {
		slack[i] = slackByte
	}
	m, err := h.ownMemory(h.context.NewBuffer(nil, access.Flags()|cl.MemUseHostPtr, uint64(len(data)), place))
	if h.slack == nil {
		h.slack = map[*runtime.Mem][]byte{}
	}
	h.slack[m] = slack
	return m, err
}

func (h *trefoilHost) overran(m *runtime.Mem) bool {
	return bytes.Count(h.slack[m], []byte{slackByte}) != len(h.slack[m])
}

func (h *trefoilHost) NewSubBuffer(of *runtime.Mem, offset, size uint64, access Access) (*runtime.Mem, error) {
	return h.ownMemory(of.NewSubBuffer(access.Flags(), offset, size))
}

func (h *trefoilHost) newImage(im *Image, flags uint64, from *runtime.Mem, pixels []byte) (*runtime.Mem, error) {
	format := im.Format()
	return h.ownMemory(h.context.NewImage(nil, flags, &format, &runtime.ImageDesc{
		Type: im.Type, Width: im.Width, Height: im.Height, Depth: im.Slices, Layers: im.Slices,
		RowPitch: im.RowPitch, SlicePitch: im.SlicePitch, From: from,
	}, pixels))
}

func (h *trefoilHost) NewImage(im *Image, pixels []byte, access Access) (*runtime.Mem, error) {
	return h.newImage(im, access.Flags()|cl.MemCopyHostPtr, nil, pixels)
}

func (h *trefoilHost) NewImageOnBuffer(im *Image, buffer *runtime.Mem, access Access) (*runtime.Mem, error) {
	return h.newImage(im, access.Flags(), buffer, nil)
}

func (h *trefoilHost) Transfer(m *runtime.Mem, im *Image, data []byte, write bool) error {
	buffer, image := h.queue.ReadBuffer, h.queue.ReadImage
	if write {
		buffer, image = h.queue.WriteBuffer, h.queue.WriteImage
	}
	if im == nil {
		return finished(buffer(m, 0, data, blocking))
	}
	row, slice := im.Pitches()
	return finished(image(m, [3]uint64{}, im.Region(), row, slice, data, blocking))
}

func (h *trefoilHost) NewSVM(size int) (uint64, error) {
	data, err := h.context.SVMAlloc(cl.MemReadWrite, uint64(size), 0)
	if err != nil {
		return 0, err
	}
	h.cleanup = append(h.cleanup, func() { _ = h.context.SVMFree(runtime.Address(data)) }) // nothing else frees it
	return hostmem.Address(data), nil
}

func (h *trefoilHost) TransferSVM(address uint64, data []byte, write bool) error {
	to, from := data, hostmem.Bytes(address, len(data))
	if write {
		to, from = from, to
	}
	return finished(h.queue.SVMCopy(to, from, blocking))
}

func (h *trefoilHost) SetValue(index uint32, value []byte) error {
	return h.kernel.SetValue(index, value)
}

func (h *trefoilHost) SetLocal(index uint32, size uint64) error {
	return h.kernel.SetLocal(index, size)
}

func (h *trefoilHost) SetMemory(index uint32, m *runtime.Mem) error { return h.kernel.SetMem(index, m) }

func (h *trefoilHost) SetSVM(index uint32, address uint64) error {
	return h.kernel.SetSVM(index, uintptr(address))
}

func (h *trefoilHost) SetSampler(index uint32, s *Sampler) error {
	sampler, err := h.context.NewSampler(s.Normalized, s.Addressing, s.Filter)
	if err != nil {
		return err
	}
	h.own(sampler)
	return h.kernel.SetSampler(index, sampler)
}
