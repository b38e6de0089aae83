package cuda

// This file copies and fills boxes of memory that the card reaches. staging.go serves the rest.

import (
	"bytes"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/device/cuda/driver"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
)

const (
	// smallWrite is the most that the driver takes from any memory without waiting.
	smallWrite = 64 << 10
	// fillSeed is how much of a long pattern the host writes: more takes longer than doubling it.
	fillSeed = 8 << 10
)

// transfer is a copy of a box.
type transfer struct {
	to, from device.Place
	size     device.Extent
}

func volume(size device.Extent) uint64 { return size[0] * size[1] * size[2] }

// span is the distance from the first byte of a box to just past its last.
func span(p device.Place, size device.Extent) uint64 {
	return size[0] + (size[1]-1)*p.RowPitch + (size[2]-1)*p.SlicePitch
}

// moved returns the place of the byte, row and slice at origin.
func moved(p device.Place, origin device.Extent) device.Place {
	offset := origin[0] + origin[1]*p.RowPitch + origin[2]*p.SlicePitch
	if p.Host != nil {
		p.Host = p.Host[offset:]
	} else {
		p.Address += offset
	}
	return p
}

// packed returns the place of a box without padding.
func packed(memory []byte, size device.Extent) device.Place {
	return device.Place{Host: memory, RowPitch: size[0], SlicePitch: size[0] * size[1]}
}

// simplify gives the box as few dimensions as its pitches allow.
func (t *transfer) simplify() {
	for range 2 {
		switch width, rows := t.size[0], t.size[1]; {
		case rows == 1 || t.to.RowPitch == width && t.from.RowPitch == width:
			t.size = device.Extent{width * rows, t.size[2], 1}
			t.to.RowPitch, t.from.RowPitch = t.to.SlicePitch, t.from.SlicePitch
		case t.to.SlicePitch == rows*t.to.RowPitch && t.from.SlicePitch == rows*t.from.RowPitch:
			t.size = device.Extent{width, rows * t.size[2], 1}
		}
	}
}

// direct reports whether the card reaches both sides.
func (st *stream) direct(t *transfer) bool {
	reaches := func(p device.Place) bool { return p.Host == nil || st.session.pinned.hold(p.Host, span(p, t.size)) }
	return reaches(t.to) && reaches(t.from)
}

func (t *transfer) isSmallWrite() bool {
	return t.from.Host != nil && t.size[1] == 1 && t.size[2] == 1 && t.size[0] <= smallWrite
}

func (st *stream) CopyWaits(to, from device.Place, size device.Extent) bool {
	t := transfer{to, from, size}
	t.simplify()
	return !t.isSmallWrite() && !st.direct(&t)
}

func (st *stream) Copy(to, from device.Place, size device.Extent) error {
	if volume(size) == 0 {
		return nil
	}
	t := transfer{to, from, size}
	t.simplify()
	switch {
	case st.direct(&t):
		return st.session.doOnStream(copying, func() error { return st.start(t) })
	case t.isSmallWrite():
		return st.session.doOnStream(copying, func() error { return st.writeSmall(to.Address, from.Host[:t.size[0]]) })
	}
	return st.copyStaged(t)
}

// writeSmall hands the driver a copy of data. Given data itself, it would crash on a bad pointer, and
// take the host's side of shared memory for the card's.
func (st *stream) writeSmall(address uint64, data []byte) error {
	st.mu.Lock()
	defer st.mu.Unlock()
	size := device.Linear(len(data))
	st.scratch = slices.Grow(st.scratch[:0], len(data))
	copied := device.Place{Host: st.scratch[:len(data)]}
	if err := copyOnHost(transfer{copied, device.Place{Host: data}, size}); err != nil {
		return err
	}
	return st.start(transfer{device.Place{Address: address}, copied, size})
}

// start adds a direct transfer to the stream. It splits a box whose pitches the driver cannot take.
func (st *stream) start(t transfer) error {
	t.simplify()
	whole := t.size
	if max(t.to.RowPitch, t.from.RowPitch) > driver.MaxPitch {
		t.size[1], t.size[2] = 1, 1
	} else if t.size[2] > 1 && t.to.SlicePitch%t.to.RowPitch|t.from.SlicePitch%t.from.RowPitch != 0 {
		t.size[2] = 1
	}
	side := func(p device.Place) driver.Side {
		s := driver.Side{Address: p.Address, Pitch: p.RowPitch, Height: t.size[1]}
		if p.Host != nil {
			s.Address, s.OnHost = hostmem.Address(p.Host), true
		}
		if t.size[2] > 1 {
			s.Height = p.SlicePitch / p.RowPitch
		}
		return s
	}
	for slice := uint64(0); slice < whole[2]; slice += t.size[2] {
		for row := uint64(0); row < whole[1]; row += t.size[1] {
			origin := device.Extent{0, row, slice}
			if err := st.count(st.session.api.Copy(st.handle, driver.Copy{
				To: side(moved(t.to, origin)), From: side(moved(t.from, origin)),
				Width: t.size[0], Rows: t.size[1], Slices: t.size[2],
			})); err != nil {
				return err
			}
		}
	}
	return nil
}

// Fill sets the start of the box, and then doubles what is done, one dimension after another. That
// takes a few dozen copies at most, where a kernel would first cost a compilation.
func (st *stream) Fill(to device.Place, size device.Extent, pattern []byte) error {
	if volume(size) == 0 {
		return nil
	}
	whole := transfer{to, to, size}
	whole.simplify()
	for half := len(pattern) / 2; half > 0 && bytes.Equal(pattern[:half], pattern[half:]); half /= 2 {
		pattern = pattern[:half]
	}
	return st.session.do(func() (err error) {
		filled := device.Extent{whole.size[0], 1, 1}
		if len(pattern) <= 4 {
			err = st.count(st.session.api.Set(st.handle, to.Address, pattern, filled[0]/uint64(len(pattern))))
		} else {
			filled[0] = min(filled[0], fillSeed)
			err = st.writeSmall(to.Address, bytes.Repeat(pattern, int(filled[0])/len(pattern)))
		}
		for dim := range filled {
			for err == nil && filled[dim] < whole.size[dim] {
				var origin device.Extent
				more := filled
				origin[dim], more[dim] = filled[dim], min(filled[dim], whole.size[dim]-filled[dim])
				err = st.start(transfer{moved(whole.to, origin), whole.to, more})
				filled[dim] += more[dim]
			}
		}
		return err
	})
}
