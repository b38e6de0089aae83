package array

// This file reads and writes the data of NumPy's .npy files. npyheader.go has their header.

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// DecodeNPY reads a file in either order and byte order. Its numbers must have the types of t's, in
// sequence, but may be grouped and padded otherwise. A nil t stands for the file's own scalar.
func (limit Limit) DecodeNPY(t *Type, file []byte) (*Array, error) {
	h, data, err := readNPYHeader(file)
	if err != nil {
		return nil, err
	}
	if t == nil {
		t = Vector(h.slots[0].Scalar, 1)
	}
	shape := slices.Clone(h.shape)
	slices.Reverse(shape)
	if len(h.slots) > 1 {
		shape = slices.Insert(shape, 0, len(h.slots))
	}
	read := t
	if _, lanes := laneOf(t.decl); lanes == 3 && len(shape) > 1 && shape[0] == 4 {
		read = Vector(t.slots[0].Scalar, 4) // with its padding, as PyOpenCL saves it
	}
	if err := h.matches(read); err != nil {
		return nil, err
	}
	if shape, err = groupShape(shape, read); err != nil {
		return nil, err
	}
	a, err := limit.New(read, shape...)
	if err != nil {
		return nil, err
	}
	h.copyTo(a, data)
	a.Type = t
	return a, nil
}

// groupShape turns the shape of some numbers into that of the elements that they make.
func groupShape(shape []int, t *Type) ([]int, error) {
	if total := product(shape); total%t.Numbers() != 0 {
		return nil, fmt.Errorf("each %s takes %d numbers, but the file has %d", t, t.Numbers(), total)
	}
	rest := shape
	for n := 1; n != t.Numbers(); rest = rest[1:] {
		if n *= rest[0]; len(shape) == 1 {
			return []int{n / t.Numbers()}, nil
		}
		if t.Numbers()%n != 0 {
			return nil, fmt.Errorf("each %s takes %d numbers, but the file's last axis has %d; reshape it", t, t.Numbers(), shape[0])
		}
	}
	if len(rest) == 0 {
		return []int{1}, nil
	}
	return rest, nil
}

func (h *npyHeader) matches(t *Type) error {
	for i := range max(len(h.slots), len(t.slots)) {
		if h.slots[i%len(h.slots)].Scalar == t.slots[i%len(t.slots)].Scalar {
			continue
		}
		have := h.descr
		if h.descr == "|b1" {
			have = "bool"
		} else if len(h.slots) == 1 {
			have = h.slots[0].String()
		}
		if s, uniform := t.Scalar(); uniform {
			return fmt.Errorf("the file has dtype %s, but %s needs %s; convert it with astype('%[3]s')", have, t, s)
		}
		return fmt.Errorf("the file has dtype %s, but %s needs %s", have, t, describeNPY(t.decl))
	}
	return nil
}

// copyTo puts the file's numbers into a, in C order.
func (h *npyHeader) copyTo(a *Array, data []byte) {
	dense := len(h.slots) == 1 && h.itemSize == h.slots[0].Size && len(data) == len(a.Data)
	if dense && !h.fortran && !h.slots[0].swapped {
		copy(a.Data, data)
		return
	}
	for item := range product(h.shape) {
		at := item
		if h.fortran {
			at = 0
			for rest, axis := item, len(h.shape)-1; axis >= 0; axis-- {
				at, rest = at*h.shape[axis]+rest%h.shape[axis], rest/h.shape[axis]
			}
		}
		for i, s := range h.slots {
			_, to := a.number(item*len(h.slots) + i)
			if copy(to, data[at*h.itemSize+s.offset:]); s.swapped {
				slices.Reverse(to)
			}
		}
	}
}

// EncodeNPY returns a file in C order. A vector's lanes become the last axis, and a struct a structured dtype.
func (a *Array) EncodeNPY() ([]byte, error) {
	shape, data := slices.Clone(a.Shape), a.Data
	slices.Reverse(shape)
	decl, inner := peelArrays(a.Type.decl)
	shape = append(shape, inner...)
	descr := describeNPY(decl)
	if decl.Fields == nil {
		s, lanes := laneOf(decl)
		if descr = "'" + s.code() + "'"; lanes > 1 {
			shape = append(shape, lanes)
		}
		if lanes == 3 {
			data = make([]byte, 0, len(a.Data))
			for padded := range slices.Chunk(a.Data, 4*s.Size) {
				data = append(data, padded[:3*s.Size]...)
			}
		}
	}
	header := fmt.Sprintf("{'descr': %s, 'fortran_order': False, 'shape': %s, }", descr, tuple(shape))
	const prefixSize, alignment = len(npyMagic) + 4, 64
	header += strings.Repeat(" ", -(prefixSize+len(header)+1)&(alignment-1)) + "\n"
	if len(header) > 0xffff {
		return nil, errors.New("the struct has too many members for a .npy file")
	}
	prefix := binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(header)))
	return bytes.Join([][]byte{prefix, []byte(header), data}, nil), nil
}

func peelArrays(decl *ir.DeclType) (elem *ir.DeclType, shape []int) {
	for ; decl.Kind == ir.DeclArray; decl = decl.Elem {
		shape = append(shape, int(decl.Count))
	}
	return decl, shape
}

// describeNPY returns the descr of a type, padding included. It takes a vector for its lane.
func describeNPY(decl *ir.DeclType) string {
	if decl, _ = peelArrays(decl); decl.Fields == nil {
		s, _ := laneOf(decl)
		return "'" + s.code() + "'"
	}
	var entries []string
	var end int64
	padTo := func(offset int64) {
		if offset > end {
			entries = append(entries, fmt.Sprintf("('', '|V%d')", offset-end))
		}
	}
	for i, field := range members(decl) {
		padTo(field.Offset)
		end = field.Offset + field.Type.Size
		name := field.Name
		if name == "" {
			name = fmt.Sprintf("member%d", i)
		}
		elem, shape := peelArrays(field.Type)
		if s, lanes := laneOf(elem); lanes == 3 && shape == nil {
			shape, end = []int{3}, end-int64(s.Size)
		} else if lanes > 1 {
			shape = append(shape, int(elem.Size)/s.Size)
		}
		entry := fmt.Sprintf("(%+q, %s", name, describeNPY(elem))
		if shape != nil {
			entry += ", " + tuple(shape)
		}
		entries = append(entries, strings.ReplaceAll(entry, `"`, "'")+")")
	}
	padTo(decl.Size)
	return "[" + strings.Join(entries, ", ") + "]"
}

func (s Scalar) code() string {
	order := '<'
	if s.Size == 1 {
		order = '|'
	}
	return fmt.Sprintf("%c%c%d", order, s.String()[0], s.Size)
}

func tuple(shape []int) string {
	if len(shape) == 1 {
		return fmt.Sprintf("(%d,)", shape[0])
	}
	return "(" + strings.ReplaceAll(FormatShape(shape), "x", ", ") + ")"
}

// DecodeRaw takes bytes that are laid out as the kernel has them.
func DecodeRaw(t *Type, data []byte) (*Array, error) {
	if len(data) == 0 || len(data)%t.Size() != 0 {
		return nil, fmt.Errorf("the file has %s, but each %s takes %d", diag.Count(len(data), "byte"), t, t.Size())
	}
	return &Array{t, []int{len(data) / t.Size()}, data}, nil
}
