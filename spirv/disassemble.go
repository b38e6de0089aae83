// The disassembler.

package spirv

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/spirv/asmtext"
	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
)

// DisassembleOptions adjusts the text that [Module.Disassemble] writes.
type DisassembleOptions struct {
	// RawIDs writes each id as its number, so that [Assemble] gives back the
	// same words. Otherwise ids are named after their OpName, type or value.
	RawIDs bool
}

// opcodeColumn is where instructions' names line up.
const opcodeColumn = 15

// Disassemble returns m as assembly text, in the syntax of SPIRV-Tools. The
// options may be nil. It fails if m is not well formed.
func (m *Module) Disassemble(options *DisassembleOptions) ([]byte, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	var p printer
	if options == nil || !options.RawIDs {
		p.names = friendlyNames(m)
	}
	p.text = fmt.Appendf(make([]byte, 0, 64*len(m.Instructions)), "; SPIR-V\n; Version: %v\n; Generator: %d; %d\n; Bound: %d\n; Schema: 0\n",
		m.Version, m.Generator>>16, uint16(m.Generator), m.Bound)
	for i := range m.Instructions {
		in := &m.Instructions[i]
		indent := opcodeColumn
		if in.Result != 0 {
			indent -= len(p.names.of(in.Result)) + len("% = ")
		}
		for range indent {
			p.text = append(p.text, ' ')
		}
		p.instruction(in)
		p.text = append(p.text, '\n')
	}
	return p.text, nil
}

// String returns the instruction as assembly text, with ids as numbers.
// Operands that cannot be read without the rest of the module are shown as
// raw words, such as !7.
func (in Instruction) String() string {
	var p printer
	p.instruction(&in)
	return string(p.text)
}

type printer struct {
	text    []byte
	names   idNames
	scanner grammar.Scanner
}

func (p *printer) word(s string) { p.text = append(append(p.text, ' '), s...) }

func (p *printer) id(id ID) { p.text = append(append(p.text, " %"...), p.names.of(id)...) }

func (p *printer) raw(words []uint32) {
	for _, word := range words {
		p.text = strconv.AppendUint(append(p.text, " !"...), uint64(word), 10)
	}
}

func (p *printer) instruction(in *Instruction) {
	if in.Result != 0 {
		p.text = append(append(append(p.text, '%'), p.names.of(in.Result)...), " = "...)
	}
	p.text = append(p.text, in.Op.String()...)
	if in.Type != 0 {
		p.id(in.Type)
	}
	fields, err := in.scan(&p.scanner, grammar.MaxBound)
	if err != nil {
		p.raw(in.Args)
		return
	}
	raw := false // assemblers read no typed literal after a raw word
	for _, f := range fields {
		words := in.Args[f.Start:f.End]
		if f.Kind.Category() == grammar.ID {
			p.id(ID(words[0]))
		} else if raw = raw || !p.literal(in, f.Kind, words); raw {
			p.raw(words)
		}
	}
}

// literal writes an operand that is not an id, if it has a spelling.
func (p *printer) literal(in *Instruction, kind grammar.Kind, words []uint32) bool {
	switch {
	case kind == grammar.Raw:
		return false
	case kind.Category() != grammar.Literal:
		p.word(kind.Format(words[0]))
	case kind == grammar.LiteralString:
		s, _ := CutString(words)
		p.text = asmtext.AppendQuoted(append(p.text, ' '), s)
	case kind == grammar.LiteralExtInstInteger:
		p.word(p.scanner.Meaning(in.Args[0]).Set.Format(words[0]))
	case kind == grammar.LiteralSpecConstantOpInteger:
		p.word(strings.TrimPrefix(grammar.Opcode.Format(words[0]), "Op"))
	default:
		number := literalType(kind)
		if kind == grammar.LiteralContextDependentNumber {
			number, _ = p.scanner.Number(grammar.Opcode.Lookup(uint32(in.Op)), uint32(in.Type), in.Args)
		}
		s, ok := asmtext.FormatNumber(words, number)
		if !ok {
			return false
		}
		p.word(s)
	}
	return true
}
