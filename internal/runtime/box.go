package runtime

// This file has the geometry of rectangular commands. Sizes come from the application, so
// arithmetic saturates: a result that overflowed fails any check against a bound.

import (
	"math"
	"math/bits"

	"github.com/trefoil-cl/trefoil/internal/cl"
)

func add(a, b uint64) uint64 {
	if sum, carry := bits.Add64(a, b, 0); carry == 0 {
		return sum
	}
	return math.MaxUint64
}

func mul(a, b uint64) uint64 {
	if high, low := bits.Mul64(a, b); high == 0 {
		return low
	}
	return math.MaxUint64
}

// Rect places a region in a buffer or in host memory. Origin counts bytes, rows and slices. A pitch
// of zero means no padding.
type Rect struct {
	Origin               [3]uint64
	RowPitch, SlicePitch uint64
}

// box is a region in memory: slices of rows of bytes, at rising addresses.
type box struct {
	data                 []byte // from the first byte of the region to the last
	width, rows, slices  uint64
	rowPitch, slicePitch uint64
	in                   *copies // nil for the application's memory, and in a context without cards
}

// owned returns the box as a part of an object's copies.
func (b box) owned(in *copies) box {
	b.in = in
	return b
}

// linear returns the box of a plain range of bytes.
func linear(data []byte) box {
	n := uint64(len(data))
	return box{data, n, 1, 1, n, n, nil}
}

// in returns the box that r and region make of memory, which messages call what.
func (r Rect) in(memory []byte, region [3]uint64, what string) (box, error) {
	b := box{nil, region[0], region[1], region[2], r.RowPitch, r.SlicePitch, nil}
	if b.rowPitch == 0 {
		b.rowPitch = b.width
	}
	if b.slicePitch == 0 {
		b.slicePitch = mul(b.rows, b.rowPitch)
	}
	switch {
	case memory == nil:
		return b, Errorf(cl.InvalidValue, "the pointer to the %s is null", what)
	case b.width == 0 || b.rows == 0 || b.slices == 0:
		return b, Errorf(cl.InvalidValue, "the region %v is empty", region)
	case b.rowPitch < b.width:
		return b, Errorf(cl.InvalidValue, "the %s's row pitch is %d, but a row has %d bytes", what, b.rowPitch, b.width)
	case b.slicePitch < mul(b.rows, b.rowPitch):
		return b, Errorf(cl.InvalidValue, "the %s's slice pitch is %d, but a slice has %d rows of %d bytes",
			what, b.slicePitch, b.rows, b.rowPitch)
	}
	start := b.offset(r.Origin[0], r.Origin[1], r.Origin[2])
	end := add(start, b.extent())
	if end > uint64(len(memory)) {
		return b, Errorf(cl.InvalidValue, "the region %v at %v does not fit in the %s", region, r.Origin, what)
	}
	b.data = memory[start:end]
	return b, nil
}

// inWholeRows is in, with the further rule that buffer commands have.
func (r Rect) inWholeRows(memory []byte, region [3]uint64, what string) (box, error) {
	b, err := r.in(memory, region, what)
	if err == nil && b.slicePitch%b.rowPitch != 0 {
		err = Errorf(cl.InvalidValue, "the %s's slice pitch %d is not a multiple of its row pitch %d",
			what, b.slicePitch, b.rowPitch)
	}
	return b, err
}

func (b *box) offset(x, y, z uint64) uint64 {
	return add(x, add(mul(y, b.rowPitch), mul(z, b.slicePitch)))
}

// extent is the distance from the first byte to just past the last.
func (b *box) extent() uint64 { return b.offset(b.width, b.rows-1, b.slices-1) }

// allRows counts the rows of all slices.
func (b *box) allRows() uint64 { return b.rows * b.slices }

// row returns one of allRows.
func (b *box) row(i uint64) []byte {
	return b.data[i%b.rows*b.rowPitch+i/b.rows*b.slicePitch:][:b.width]
}

func (b *box) dense() bool { return uint64(len(b.data)) == b.width*b.allRows() }

// overlaps reports whether two boxes share a byte. The rows of one may pass between those of the other.
func (b *box) overlaps(other *box) bool {
	if !overlap(b.data, other.data) {
		return false
	}
	for i, j := uint64(0), uint64(0); i < b.allRows() && j < other.allRows(); {
		mine, theirs := b.row(i), other.row(j)
		switch {
		case overlap(mine, theirs):
			return true
		case Address(mine) < Address(theirs):
			i++
		default:
			j++
		}
	}
	return false
}

func overlap(a, b []byte) bool {
	return len(a) > 0 && len(b) > 0 &&
		Address(a) < Address(b)+uintptr(len(b)) && Address(b) < Address(a)+uintptr(len(a))
}
