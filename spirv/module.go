// Package spirv reads, writes, assembles and disassembles SPIR-V 1.0 to 1.6.
//
// A [Module] is a header and a flat list of instructions, as in the binary
// form. Whatever reads or writes one checks that it is well formed: each
// instruction has the operands that the grammar gives it, and each id is within
// the bound. So code may index the [Instruction.Args] of a module that it has
// read without checking their number. (The operands of an extended instruction
// are the exception, unless its set is OpenCL.std or GLSL.std.450.) Whether a
// module is valid, with its ids defined and its types in agreement, is not
// checked here.
//
// Constants are named as in the specification, after their type. There are
// constants for the core and for the KHR and EXT extensions that do not depend
// on the Shader capability. The rest of Khronos' grammar is read, written and
// printed all the same.
package spirv

//go:generate go run ../internal/spirv/gen $SPIRV_GRAMMAR

import (
	"fmt"

	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
)

// A Module is a SPIR-V module.
type Module struct {
	Version      Version
	Generator    uint32 // the producer's registered number and its version, 16 bits each; or 0
	Bound        ID     // greater than every id in the module; at most 4,194,303
	Instructions []Instruction
}

// An Instruction is one instruction of a module.
type Instruction struct {
	Op     Op
	Type   ID       // the result type, or 0 if Op has none
	Result ID       // the result, or 0 if Op has none
	Args   []uint32 // the words of the other operands
}

// An ID names the result of an instruction. No result has the id 0.
type ID uint32

// NewID returns an id that m does not use yet, and raises m.Bound.
func (m *Module) NewID() ID {
	m.Bound = max(m.Bound, 1) + 1
	return m.Bound - 1
}

// An Op is an instruction's opcode.
type Op uint16

// String returns the instruction's name, such as "OpLoad".
func (op Op) String() string {
	if e := grammar.Opcode.Lookup(uint32(op)); e != nil {
		return e.Name()
	}
	return fmt.Sprintf("opcode %d", uint16(op))
}

// A Version is a version of SPIR-V, as a module's header holds it. Later
// versions compare greater.
type Version uint32

// The versions of SPIR-V.
const (
	Version10 Version = 1<<16 | iota<<8
	Version11
	Version12
	Version13
	Version14
	Version15
	Version16
)

// String returns the version in the form "1.4".
func (v Version) String() string { return fmt.Sprintf("%d.%d", uint32(v>>16), uint8(v>>8)) }

// AppendString appends s to words as a literal string operand, which ends at
// the first zero byte.
func AppendString(words []uint32, s string) []uint32 {
	var word uint32
	for i := 0; i < len(s) && s[i] != 0; i++ {
		word |= uint32(s[i]) << (i % 4 * 8)
		if i%4 == 3 {
			words, word = append(words, word), 0
		}
	}
	return append(words, word)
}

// CutString returns the literal string operand at the start of words, and the
// words that follow it.
func CutString(words []uint32) (s string, rest []uint32) { return grammar.String(words) }
