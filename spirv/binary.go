// The binary form, and the check that a module is well formed.

package spirv

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
)

const (
	magic       = 0x07230203
	headerWords = 5
)

// IsBinary reports whether data starts with SPIR-V's magic number, in either
// byte order.
func IsBinary(data []byte) bool {
	return len(data) >= 4 && (binary.LittleEndian.Uint32(data) == magic || binary.BigEndian.Uint32(data) == magic)
}

// Decode reads a module in binary form, in either byte order. The module does
// not refer to data.
func Decode(data []byte) (*Module, error) {
	switch {
	case !IsBinary(data):
		return nil, notBinary(data)
	case len(data) < 4*headerWords:
		return nil, fmt.Errorf("the module is truncated: it has %d bytes, and the header alone takes %d", len(data), 4*headerWords)
	}
	var order binary.ByteOrder = binary.LittleEndian
	if order.Uint32(data) != magic {
		order = binary.BigEndian
	}
	words := make([]uint32, len(data)/4)
	for i := range words {
		words[i] = order.Uint32(data[4*i:])
	}
	m := &Module{Version: Version(words[1]), Generator: words[2], Bound: ID(words[3])}
	if err := m.checkHeader(); err != nil {
		return nil, err
	}
	count := 0
	for at := headerWords; at < len(words) && words[at]>>16 != 0; at += int(words[at] >> 16) {
		count++
	}
	if err := checkCount(count); err != nil {
		return nil, err
	}
	m.Instructions = make([]Instruction, 0, count)
	var scanner grammar.Scanner
	for at := headerWords; at < len(words); at += int(words[at] >> 16) {
		in, err := decodeInstruction(words[at:])
		if err == nil {
			_, err = in.scan(&scanner, m.Bound)
		}
		if err != nil {
			return nil, fmt.Errorf("instruction %d (%v) at byte %d: %w", len(m.Instructions)+1, in.Op, 4*at, err)
		}
		m.Instructions = append(m.Instructions, in)
	}
	if len(data)%4 != 0 {
		return nil, fmt.Errorf("the module is truncated: its %d bytes are not a whole number of 4-byte words", len(data))
	}
	return m, nil
}

// maxInstructions bounds the memory of a module: an instruction may take ten times its size in a file.
const maxInstructions = 1 << 23

func checkCount(instructions int) error {
	if instructions > maxInstructions {
		return fmt.Errorf("the module exceeds the limit of %d instructions", maxInstructions)
	}
	return nil
}

// notBinary says what data is instead of a binary module.
func notBinary(data []byte) error {
	switch {
	case len(data) == 0:
		return errors.New("the module is empty")
	case isBitcode(data):
		return errBitcode()
	case bytes.Contains(data, []byte("OpCapability")):
		return errors.New("this is SPIR-V assembly text, not a binary module; assemble it with: trefoil spirv as FILE -o FILE.spv")
	}
	return fmt.Errorf("this is not SPIR-V: it starts with the bytes % x, not with the magic number %#08x", data[:min(len(data), 4)], magic)
}

func isBitcode(data []byte) bool {
	return bytes.HasPrefix(data, []byte("BC\xc0\xde")) || bytes.HasPrefix(data, []byte("\xde\xc0\x17\x0b"))
}

func errBitcode() error {
	return errors.New("this is LLVM bitcode (or SPIR 1.2), not SPIR-V; translate it with: llvm-spirv FILE.bc -o FILE.spv")
}

// decodeInstruction reads the instruction at the start of words.
func decodeInstruction(words []uint32) (Instruction, error) {
	in := Instruction{Op: Op(words[0])}
	n := int(words[0] >> 16)
	e := grammar.Opcode.Lookup(uint32(in.Op))
	switch {
	case n == 0:
		return in, errors.New("its word count is 0")
	case n > len(words):
		return in, fmt.Errorf("the module is truncated: it ends after %d of the instruction's %d words", len(words), n)
	case e == nil:
		return in, nil // scan reports it
	}
	in.Args = words[1:n:n]
	hasType, hasResult := e.Results()
	if hasType && len(in.Args) > 0 {
		in.Type, in.Args = ID(in.Args[0]), in.Args[1:]
	}
	if hasResult && len(in.Args) > 0 {
		in.Result, in.Args = ID(in.Args[0]), in.Args[1:]
	}
	if len(in.Args) == 0 {
		in.Args = nil
	}
	return in, nil
}

// Encode returns m in binary form, little-endian. It fails if m is not well formed.
func (m *Module) Encode() ([]byte, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	if err := checkCount(len(m.Instructions)); err != nil {
		return nil, err
	}
	size := headerWords
	for i := range m.Instructions {
		size += m.Instructions[i].words()
	}
	data := make([]byte, 0, 4*size)
	put := func(words ...uint32) {
		for _, word := range words {
			data = binary.LittleEndian.AppendUint32(data, word)
		}
	}
	put(magic, uint32(m.Version), m.Generator, uint32(m.Bound), 0)
	for _, in := range m.Instructions {
		put(uint32(in.words())<<16 | uint32(in.Op))
		if in.Type != 0 {
			put(uint32(in.Type))
		}
		if in.Result != 0 {
			put(uint32(in.Result))
		}
		put(in.Args...)
	}
	return data, nil
}

func (in *Instruction) words() int { return 1 + int(min(in.Type, 1)+min(in.Result, 1)) + len(in.Args) }

func (m *Module) checkHeader() error {
	switch {
	case m.Version&0xff != 0:
		return fmt.Errorf("the header's version word %#08x is malformed", uint32(m.Version))
	case m.Version < Version10 || m.Version > Version16:
		return fmt.Errorf("the module is SPIR-V %v; the known versions are %v to %v", m.Version, Version10, Version16)
	case m.Bound > grammar.MaxBound:
		return fmt.Errorf("the header's id bound %d is over the limit of %d", m.Bound, grammar.MaxBound)
	}
	return nil
}

// check reports why m is not well formed.
func (m *Module) check() error {
	if err := m.checkHeader(); err != nil {
		return err
	}
	var scanner grammar.Scanner
	for i := range m.Instructions {
		in := &m.Instructions[i]
		if _, err := in.scan(&scanner, m.Bound); err != nil {
			return fmt.Errorf("instruction %d (%v): %w", i+1, in.Op, err)
		}
	}
	return nil
}

// scan checks that the instruction is well formed, and returns the operands in its Args.
func (in *Instruction) scan(scanner *grammar.Scanner, bound ID) ([]grammar.Field, error) {
	e := grammar.Opcode.Lookup(uint32(in.Op))
	if e == nil {
		return nil, errors.New("the opcode is unknown")
	}
	switch hasType, hasResult := e.Results(); {
	case hasType && in.Type == 0:
		return nil, errors.New("it needs a result type")
	case hasResult && in.Result == 0:
		return nil, errors.New("it needs a result id")
	case !hasType && in.Type != 0:
		return nil, errors.New("it cannot have a result type")
	case !hasResult && in.Result != 0:
		return nil, errors.New("it cannot have a result id")
	case hasType && in.Type == in.Result:
		return nil, errors.New("its result is its own type")
	case in.words() > math.MaxUint16:
		return nil, fmt.Errorf("it has %d words, and the limit is %d", in.words(), math.MaxUint16)
	}
	fields, err := scanner.Scan(e, uint32(in.Type), uint32(in.Result), in.Args)
	if err != nil {
		return nil, err
	}
	highest := max(in.Type, in.Result)
	for _, f := range fields {
		if f.Kind.Category() == grammar.ID {
			if in.Args[f.Start] == 0 {
				return nil, errors.New("an operand is the id 0, which no result has")
			}
			highest = max(highest, ID(in.Args[f.Start]))
		}
	}
	if highest != 0 && highest >= bound {
		return nil, fmt.Errorf("id %d is not below the header's bound of %d", highest, bound)
	}
	return fields, nil
}
