package trefoil

// This file gives a kernel the caller's memory: in place where it can, and otherwise as a copy. Slices
// that overlap share one copy, so that a kernel sees the same on every device.

import (
	"cmp"
	"errors"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/runtime"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// slice is memory of the caller's that an argument refers to.
type slice struct {
	index   int
	data    []byte
	align   int // that the parameter's type promises the compiler
	written bool
	image   *imageArg // or nil

	copy   *runtime.Mem // nil if it is used in place
	offset int          // in copy
}

func (s slice) start() uintptr { return runtime.Address(s.data) }

func (s slice) end() uintptr { return s.start() + uintptr(len(s.data)) }

func (s slice) misaligned() bool { return s.start()%uintptr(s.align) != 0 }

func (c *call) addSlice(s slice) {
	if c.slices == nil {
		c.slices = make([]slice, 0, len(c.kernel.function.Params)-s.index)
	}
	s.align = min(max(s.align, 1), abi.MaxAlign)
	c.slices = append(c.slices, s)
}

func (c *call) placeSlices() error {
	slices.SortFunc(c.slices, func(a, b slice) int { return cmp.Compare(a.start(), b.start()) })
	for rest := c.slices; len(rest) > 0; {
		n, end := 1, rest[0].end()
		for ; n < len(rest) && rest[n].start() < end; n++ {
			end = max(end, rest[n].end())
		}
		if err := c.placeOverlapping(rest[:n], end); err != nil {
			return c.kernel.argError(rest[0].index, err)
		}
		rest = rest[n:]
	}
	return nil
}

func (c *call) placeOverlapping(group []slice, end uintptr) error {
	inPlace := c.session.device.InHostMemory() && !slices.ContainsFunc(group, slice.misaligned)
	switch {
	case slices.ContainsFunc(group, func(s slice) bool { return s.image != nil }):
		return c.placeWithImage(group, inPlace)
	case !inPlace:
		return c.copyIn(group, end)
	}
	for _, s := range group {
		c.bound.SetHostMemory(uint32(s.index), s.data)
	}
	return nil
}

// placeWithImage places each slice alone, since an image shares no memory with other objects.
func (c *call) placeWithImage(group []slice, inPlace bool) (err error) {
	if len(group) > 1 && slices.ContainsFunc(group, func(s slice) bool { return s.written }) {
		return errors.New("an image overlaps another argument, and the kernel may write one of them")
	}
	for i := 0; i < len(group) && err == nil; i++ {
		if s := &group[i]; s.image != nil {
			err = c.placeImage(s, inPlace)
		} else {
			err = c.placeOverlapping(group[i:i+1], s.end())
		}
	}
	return err
}

func (c *call) copyIn(group []slice, end uintptr) error {
	start := group[0].start()
	strictest := slices.MaxFunc(group, func(a, b slice) int { return a.align - b.align })
	lead := int((start - strictest.start()) % uintptr(strictest.align))
	memory, err := c.session.context.NewBuffer(nil, cl.MemReadWrite, uint64(lead)+uint64(end-start), nil)
	if err != nil {
		return err
	}
	c.objects = append(c.objects, memory)
	copied := start
	for i := range group {
		s := &group[i]
		if s.copy, s.offset = memory, lead+int(s.start()-start); s.offset%s.align != 0 {
			return errors.New("it overlaps another argument, and no one copy has both aligned for their types")
		}
		if s.end() > copied {
			done := int(copied - s.start())
			if err := c.transfer((*runtime.Queue).WriteBuffer, memory, s.offset+done, s.data[done:]); err != nil {
				return err
			}
			copied = s.end()
		}
		c.bound.SetPart(uint32(s.index), memory, s.offset, len(s.data))
	}
	return nil
}

func (c *call) copyBack() (err error) {
	for i := 0; i < len(c.slices) && err == nil; i++ {
		switch s := &c.slices[i]; {
		case s.copy == nil || !s.written:
		case s.image != nil:
			err = finished(c.queue.ReadImage(s.copy, [3]uint64{}, s.image.region, 0, 0, s.data, blocking))
		default:
			err = c.transfer((*runtime.Queue).ReadBuffer, s.copy, s.offset, s.data)
		}
	}
	return err
}

// copyPiece is how much is copied between two looks at the context. Tests change it.
var copyPiece = 128 << 20

// transfer copies a slice in or out. Run must not return in the midst of a copy, so it goes in pieces.
func (c *call) transfer(command transfer, memory *runtime.Mem, offset int, data []byte) error {
	for piece := range slices.Chunk(data, copyPiece) {
		if err := c.ctx.Err(); err != nil {
			return err
		}
		if err := finished(command(c.queue, memory, uint64(offset), piece, blocking)); err != nil {
			return err
		}
		offset += len(piece)
	}
	return nil
}
