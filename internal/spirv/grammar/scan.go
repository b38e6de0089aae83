// Splitting an instruction's words into operands.

package grammar

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"
)

// A Class is what an id stands for, as far as that affects encoding.
type Class uint8

// The classes. A value has the class of its type.
const (
	Other Class = iota
	Unsigned
	Signed
	Float
	EncodedFloat // not an IEEE 754 binary format
	SemanticSet
	NonSemanticSet
)

// A Meaning is what a Scanner remembers of an id.
type Meaning struct {
	Class Class
	Set   Kind   // of an imported instruction set
	Width uint16 // of a number, in bits
}

// Words returns the length of a literal of the type.
func (m Meaning) Words() int { return (int(m.Width) + 31) / 32 }

// String names a number's type, as OpenCL C does where it has the type.
func (m Meaning) String() string {
	size := slices.Index([]uint16{8, 16, 32, 64}, m.Width)
	switch integers := [...]string{"char", "short", "int", "long"}; {
	case m.Class == Signed && size >= 0:
		return integers[size]
	case m.Class == Unsigned && size >= 0:
		return "u" + integers[size]
	case m.Class == Float && size >= 1:
		return [...]string{1: "half", "float", "double"}[size]
	case m.Class == Signed:
		return fmt.Sprint("i", m.Width)
	case m.Class == Unsigned:
		return fmt.Sprint("u", m.Width)
	}
	return fmt.Sprint("fp", m.Width)
}

// A Field is one operand of an instruction: the words args[Start:End].
type Field struct {
	Kind       Kind
	Start, End int
}

// A Scanner finds the operands of a module's instructions, which it must be
// shown in order. The zero Scanner is ready for use.
type Scanner struct {
	meanings []Meaning // by id
	pattern  Pattern
	fields   []Field
}

// MaxBound is the specification's universal limit on a module's id bound.
const MaxBound = 1<<22 - 1

const (
	opExtInstImport = 11
	opTypeInt       = 21
	opTypeFloat     = 22
	opSwitch        = 251
)

// Meaning returns what is known of id so far.
func (s *Scanner) Meaning(id uint32) Meaning {
	if uint64(id) < uint64(len(s.meanings)) {
		return s.meanings[id]
	}
	return Meaning{}
}

// Number returns the type of an instruction's context-dependent numbers.
func (s *Scanner) Number(e *Entry, typ uint32, args []uint32) (Meaning, error) {
	if e.Value == opSwitch {
		if m := s.Meaning(args[0]); m.Class == Unsigned || m.Class == Signed {
			return m, nil
		}
		return Meaning{}, errors.New("the selector is not an integer that is defined earlier")
	}
	if m := s.Meaning(typ); m.Width != 0 {
		return m, nil
	}
	return Meaning{}, errors.New("the result type is not an integer or floating-point type that is declared earlier")
}

// InstructionSet returns the set of an extended instruction.
func (s *Scanner) InstructionSet(args []uint32) (Meaning, error) {
	if m := s.Meaning(args[0]); m.Class == SemanticSet || m.Class == NonSemanticSet {
		return m, nil
	}
	return Meaning{}, errors.New("the instruction set is not the result of an earlier OpExtInstImport")
}

// Scan returns the operands in args, the words that follow an instruction's
// result type and result. The slice is valid until the next call.
//
// Words whose meaning is unknown have the kind Raw: the operands of an
// instruction set that has no table, and of a debug instruction that departs
// from its table. Producers write those, and they do not affect results.
func (s *Scanner) Scan(e *Entry, typ, result uint32, args []uint32) ([]Field, error) {
	if err := s.split(e, typ, args); err != nil {
		if len(s.fields) < 2 || s.fields[1].Kind != LiteralExtInstInteger {
			return nil, err
		}
		if !isDebugInfo(s.Meaning(args[0]).Set) {
			return nil, err
		}
		s.fields = s.fields[:2]
		for i := 2; i < len(args); i++ {
			s.fields = append(s.fields, Field{Raw, i, i + 1})
		}
	}
	return s.fields, s.remember(e, typ, result, args)
}

func (s *Scanner) split(e *Entry, typ uint32, args []uint32) error {
	s.fields = s.fields[:0]
	s.pattern.Reset(e.Arguments()...)
	for at := 0; at < len(args); {
		kind := s.pattern.Next()
		if kind == 0 {
			return fmt.Errorf("too many operands: %d of its words are left over", len(args)-at)
		}
		n, err := s.length(e, typ, args, at, kind)
		if err != nil {
			return err
		}
		s.fields = append(s.fields, Field{kind, at, at + n})
		if err := s.Follow(&s.pattern, kind, args[:at+n]); err != nil {
			return err
		}
		at += n
	}
	if kind := s.pattern.Missing(); kind != 0 {
		return fmt.Errorf("too few operands: %s is missing", kind.Describe())
	}
	return nil
}

// Follow adds to p the operands that must follow the last one in args, which
// is of the given kind.
func (s *Scanner) Follow(p *Pattern, kind Kind, args []uint32) error {
	switch category := kind.Category(); {
	case category == ValueEnum, category == BitEnum:
		return p.Enumerant(kind, args[len(args)-1])
	case kind == LiteralSpecConstantOpInteger:
		return p.Specialized(args[0])
	case kind == LiteralExtInstInteger:
		set, err := s.InstructionSet(args)
		if err != nil {
			return err
		}
		return p.Extended(set, args[1])
	}
	return nil
}

// length returns the number of words in the operand at args[at].
func (s *Scanner) length(e *Entry, typ uint32, args []uint32, at int, kind Kind) (int, error) {
	switch kind {
	case LiteralString:
		for i, word := range args[at:] {
			if n := textBytes(word); n < 4 {
				if bits.Len32(word) > 8*n {
					return 0, errors.New("a string's padding is not zero")
				}
				return i + 1, nil
			}
		}
		return 0, errors.New("a string has no terminating zero")
	case LiteralContextDependentNumber:
		number, err := s.Number(e, typ, args)
		if err == nil && at+number.Words() > len(args) {
			err = fmt.Errorf("too few operands: a %d-bit number takes %d words", number.Width, number.Words())
		}
		return number.Words(), err
	}
	return 1, nil
}

func (s *Scanner) remember(e *Entry, typ, result uint32, args []uint32) error {
	var m Meaning
	switch e.Value {
	case opTypeInt, opTypeFloat:
		if args[0] == 0 || args[0] > math.MaxUint16 {
			return fmt.Errorf("a number cannot be %d bits wide", args[0])
		}
		m.Width = uint16(args[0])
		switch {
		case e.Value == opTypeFloat && len(args) > 1:
			m.Class = EncodedFloat
		case e.Value == opTypeFloat:
			m.Class = Float
		case args[1] != 0:
			m.Class = Signed
		default:
			m.Class = Unsigned
		}
	case opExtInstImport:
		name, _ := String(args)
		m = Meaning{Class: SemanticSet, Set: Set(name)}
		if strings.HasPrefix(name, "NonSemantic.") {
			m.Class = NonSemanticSet
		}
	default:
		if m = s.Meaning(typ); m.Width == 0 {
			return nil
		}
	}
	if result >= MaxBound {
		return fmt.Errorf("id %d is over the limit of %d", result, MaxBound-1)
	}
	if n := int(result) + 1; n > len(s.meanings) {
		s.meanings = slices.Grow(s.meanings, n-len(s.meanings))[:n]
	}
	s.meanings[result] = m
	return nil
}

// textBytes returns the number of bytes in word before the first zero.
func textBytes(word uint32) int {
	n := 0
	for ; word&0xff != 0; word >>= 8 {
		n++
	}
	return n
}

// String returns the literal string at the start of words, and the words after it.
func String(words []uint32) (string, []uint32) {
	text := make([]byte, 0, 64)
	for i, word := range words {
		for shift := 0; shift < 32; shift += 8 {
			if byte(word>>shift) == 0 {
				return string(text), words[i+1:]
			}
			text = append(text, byte(word>>shift))
		}
	}
	return string(text), nil
}
