package array

// This file reads the header of a .npy file, which is a Python literal.

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"text/scanner"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

const npyMagic = "\x93NUMPY"

type npyHeader struct {
	descr    string // as written
	slots    []npySlot
	itemSize int
	fortran  bool
	shape    []int
}

type npySlot struct {
	slot
	swapped bool
}

var errNPYHeader = errors.New("the .npy header is damaged")

// readNPYHeader also returns the data, which it has checked to be as long as the header says.
func readNPYHeader(file []byte) (*npyHeader, []byte, error) {
	rest, ok := bytes.CutPrefix(file, []byte(npyMagic))
	switch {
	case bytes.HasPrefix(file, []byte("PK")):
		return nil, nil, errors.New("this is an .npz archive; save one array with numpy.save")
	case !ok || len(rest) < 6:
		return nil, nil, errors.New("this is not a .npy file")
	case rest[0] < 1 || rest[0] > 3:
		return nil, nil, fmt.Errorf("version %d of .npy is not known", rest[0])
	}
	length := Uint32
	if rest[0] == 1 {
		length = Uint16
	}
	size, rest := length.bits(rest[2:]), rest[2+length.Size:]
	if size > uint64(len(rest)) {
		return nil, nil, errNPYHeader
	}
	h, data := &npyHeader{}, rest[size:]
	if err := h.parse(string(rest[:size])); err != nil {
		return nil, nil, err
	}
	need := h.itemSize
	for _, n := range h.shape {
		if n == 0 {
			return nil, nil, errors.New("the array is empty")
		}
		if need > len(data)/n {
			need = len(data) + 1
			break
		}
		need *= n
	}
	if need > len(data) {
		return nil, nil, fmt.Errorf("the file is cut short: %d bytes of data cannot hold shape %s", len(data), tuple(h.shape))
	}
	return h, data[:need], nil
}

// literal is a word, a number or a string; or a list, tuple or dictionary, with keys and values in turn.
type literal struct {
	text  string // of a list, as written
	items []literal
}

type literalParser struct {
	scanner.Scanner
	source string
	failed bool
}

// value reads the literal whose first token has been scanned.
func (p *literalParser) value(first rune, depth int) literal {
	const maxDepth = 64
	start := p.Offset
	switch open := strings.IndexRune("([{", first); {
	case first == scanner.Ident || first == scanner.Int:
		return literal{text: p.TokenText()}
	case first == '\'' || first == '"':
		for c := p.Next(); c != scanner.EOF; c = p.Next() {
			if c == first {
				return literal{text: p.source[start+1 : p.Pos().Offset-1]}
			}
		}
	case open >= 0 && depth < maxDepth:
		items := []literal{}
		for t := p.Scan(); !p.failed; t = p.Scan() {
			if t == rune(")]}"[open]) {
				return literal{p.source[start : p.Offset+1], items}
			}
			if t != ',' && t != ':' && p.TokenText() != "L" { // Python 2 wrote 3L
				items = append(items, p.value(t, depth+1))
			}
		}
	}
	p.failed = true
	return literal{}
}

func (h *npyHeader) parse(text string) (err error) {
	p := literalParser{source: text}
	p.Init(strings.NewReader(text))
	p.Mode, p.Error = scanner.ScanIdents|scanner.ScanInts, func(*scanner.Scanner, string) {}
	dict := p.value(p.Scan(), 0).items
	if p.failed || len(dict) != 6 {
		return errNPYHeader
	}
	for i := 0; i < len(dict) && err == nil; i += 2 {
		switch value := dict[i+1]; dict[i].text {
		case "descr":
			h.descr, err = value.text, h.addDescr(value)
		case "fortran_order":
			h.fortran = value.text == "True"
		case "shape":
			h.shape, err = parseShape(value)
		default:
			err = errNPYHeader
		}
	}
	if err == nil && (len(h.slots) == 0 || h.shape == nil) {
		return errNPYHeader
	}
	return err
}

func parseShape(value literal) ([]int, error) {
	shape := []int{}
	for _, item := range value.items {
		n, err := strconv.Atoi(item.text)
		if err != nil {
			return nil, errNPYHeader
		}
		shape = append(shape, n)
	}
	return shape, nil
}

// addDescr adds the numbers of a type code, or of a list of (name, descr[, shape]).
func (h *npyHeader) addDescr(descr literal) error {
	if descr.items == nil {
		return h.addCode(descr.text)
	}
	for _, field := range descr.items {
		if len(field.items) < 2 {
			return errNPYHeader
		}
		count := 1
		if len(field.items) > 2 {
			shape, err := parseShape(field.items[2])
			if count = product(shape); err != nil || count < 0 {
				return errNPYHeader
			}
		}
		for range count {
			before := h.itemSize
			if err := h.addDescr(field.items[1]); err != nil {
				return err
			}
			if h.itemSize == before || h.itemSize > 8*maxSlots {
				return errNPYHeader
			}
		}
	}
	return nil
}

// addCode adds the numbers of a code such as "<f4". A complex number is two floats.
func (h *npyHeader) addCode(code string) error {
	kind := strings.TrimLeft(code, "<>|=")
	s, count := Scalar{Kind: ir.DeclFloat}, 1
	s.Size, _ = strconv.Atoi(kind[min(len(kind), 1):])
	switch kind {
	case "i1", "i2", "i4", "i8":
		s.Kind = ir.DeclSigned
	case "b1", "u1", "u2", "u4", "u8":
		s.Kind = ir.DeclUnsigned
	case "f2", "f4", "f8":
	case "c8", "c16":
		s.Size, count = s.Size/2, 2
	default:
		if s.Size <= 0 || s.Size > 8*maxSlots || kind[0] != 'V' {
			return fmt.Errorf("the file has dtype '%s', which is no number of OpenCL C", code)
		}
		h.itemSize += s.Size // padding
		return nil
	}
	for range count {
		h.slots = append(h.slots, npySlot{slot{s, h.itemSize}, code[0] == '>'})
		h.itemSize += s.Size
	}
	return nil
}
