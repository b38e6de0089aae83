// The assembler.

package spirv

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/spirv/asmtext"
	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
)

// A SyntaxError is a fault in assembly text.
type SyntaxError struct {
	Line, Column int // from 1; a column is a byte
	Msg          string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, e.Msg) }

// Assemble reads a module from assembly text, in the syntax of SPIRV-Tools.
// A fault in the text is reported as a [*SyntaxError].
//
// An id that is written as a number keeps that number. Those with names take
// the free numbers in order of appearance.
//
// A comment such as "; Version: 1.4" before the first instruction gives the
// version. Without one, the module gets the lowest version that has all it uses.
func Assemble(text []byte) (*Module, error) {
	switch {
	case isBitcode(text):
		return nil, errBitcode()
	case IsBinary(text):
		return nil, errors.New("this is a binary module, not assembly text")
	}
	a := &assembler{text: string(text), module: Module{Bound: 1}, ids: map[string]ID{}, numbered: map[ID]bool{}}
	a.module.Instructions = make([]Instruction, 0, min(bytes.Count(text, []byte("Op")), maxInstructions))
	a.reserveNumbers()
	a.lexer = asmtext.NewLexer(a.text)
	err := a.header()
	for err == nil && a.lexer.Peek().Text != "" {
		if err = checkCount(len(a.module.Instructions) + 1); err == nil {
			err = a.instruction()
		}
	}
	if err != nil {
		line, column := asmtext.Position(a.text, a.token.Offset)
		return nil, &SyntaxError{line, column, err.Error()}
	}
	m := a.module
	if m.Version == 0 {
		m.Version = m.lowestVersion()
	}
	return &m, nil
}

type assembler struct {
	text     string
	lexer    *asmtext.Lexer
	token    asmtext.Token // the last one taken, which an error is about
	module   Module
	ids      map[string]ID
	numbered map[ID]bool // the ids that are written as numbers
	lastID   ID          // the last one given to a name
	scanner  grammar.Scanner
	pattern  grammar.Pattern
}

func (a *assembler) next() string {
	a.token = a.lexer.Next()
	return a.token.Text
}

func (a *assembler) expected(what string) error {
	if a.token.Text == "" {
		return fmt.Errorf("expected %s, found the end of the text", what)
	}
	return fmt.Errorf("expected %s, found %.40q", what, a.token.Text)
}

func (a *assembler) reserveNumbers() {
	for l := asmtext.NewLexer(a.text); l.Peek().Text != ""; {
		if t := l.Next(); t.IsID() && '1' <= t.Text[1] && t.Text[1] <= '9' {
			if n, err := strconv.ParseUint(t.Text[1:], 10, 32); err == nil && n < grammar.MaxBound {
				a.ids[t.Text], a.numbered[ID(n)] = ID(n), true
			}
		}
	}
}

func (a *assembler) header() error {
	comments := a.text[:a.lexer.Peek().Offset]
	if !strings.Contains(comments, "Version:") {
		return nil
	}
	match := regexp.MustCompile(`(?m)^[\x{feff} \t]*;[ \t]*Version:[ \t]*(\d+\.\d+)\s*$`).FindStringSubmatchIndex(comments)
	if match == nil {
		return nil
	}
	a.token = asmtext.Token{Text: comments[match[2]:match[3]], Offset: match[2]}
	for v := Version10; v <= Version16; v += Version11 - Version10 {
		if v.String() == a.token.Text {
			a.module.Version = v
			return nil
		}
	}
	return a.expected(fmt.Sprintf("a version from %v to %v", Version10, Version16))
}

// id returns the id that the last token names.
func (a *assembler) id() (ID, error) {
	if !a.token.IsID() {
		return 0, a.expected("an id")
	}
	id, known := a.ids[a.token.Text]
	if !known {
		for a.lastID++; a.numbered[a.lastID]; {
			a.lastID++
		}
		id, a.ids[a.token.Text] = a.lastID, a.lastID
	}
	if id >= grammar.MaxBound {
		return 0, fmt.Errorf("a module has at most %d ids", grammar.MaxBound-1)
	}
	a.module.Bound = max(a.module.Bound, id+1)
	return id, nil
}

// instruction = [id "="] opcode {operand}
func (a *assembler) instruction() error {
	var result asmtext.Token
	if a.next(); a.token.IsID() && a.lexer.Peek().Text == "=" {
		result = a.token
		a.next()
		a.next()
	}
	if !a.token.IsOpcode() {
		return a.expected("an instruction")
	}
	opcode := a.token
	e, err := named(grammar.Opcode, "instruction", opcode.Text)
	if err != nil {
		return err
	}
	in := Instruction{Op: Op(e.Value)}
	hasType, hasResult := e.Results()
	switch {
	case hasResult && result.Text == "":
		return fmt.Errorf("%s has a result; write %%name = %[1]s", opcode.Text)
	case !hasResult && result.Text != "":
		return fmt.Errorf("%s has no result to name %.40s", opcode.Text, result.Text)
	case hasType && a.lexer.AtBoundary():
		return fmt.Errorf("%s: too few operands: the result type is missing", opcode.Text)
	case hasType:
		a.next()
		in.Type, err = a.id()
	}
	if err == nil && hasResult {
		a.token = result
		in.Result, err = a.id()
	}
	if err == nil {
		err = a.operands(e, &in)
	}
	if err == nil {
		a.token = opcode
		_, err = in.scan(&a.scanner, a.module.Bound)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", opcode.Text, err)
	}
	a.module.Instructions = append(a.module.Instructions, in)
	return nil
}

func (a *assembler) operands(e *grammar.Entry, in *Instruction) (err error) {
	a.pattern.Reset(e.Arguments()...)
	for raw := false; !a.lexer.AtBoundary(); {
		// After a raw word the grammar no longer says what comes next.
		if raw = strings.HasPrefix(a.next(), "!") || raw; raw {
			if in.Args, err = a.untyped(in.Args); err != nil {
				return err
			}
			continue
		}
		kind := a.pattern.Next()
		if kind == 0 {
			return a.expected("no more operands")
		}
		if in.Args, err = a.operand(e, in, kind); err != nil {
			return err
		}
		if err := a.scanner.Follow(&a.pattern, kind, in.Args); err != nil {
			return err
		}
	}
	return nil
}

// untyped appends an operand whose kind is told by its spelling alone.
func (a *assembler) untyped(args []uint32) ([]uint32, error) {
	switch text := a.token.Text; {
	case a.token.IsID():
		id, err := a.id()
		return append(args, uint32(id)), err
	case text[0] == '"':
		return a.string(args)
	default:
		return asmtext.AppendNumber(args, strings.TrimPrefix(text, "!"), literalType(grammar.Raw))
	}
}

func (a *assembler) string(args []uint32) ([]uint32, error) {
	if a.token.Text[0] != '"' {
		return nil, a.expected("a string in double quotes")
	}
	s, closed := asmtext.Unquote(a.token.Text)
	switch {
	case !closed:
		return nil, errors.New("the string has no closing quote")
	case strings.Contains(s, "\x00"):
		return nil, errors.New("a string cannot hold a zero byte")
	}
	return AppendString(args, s), nil
}

// literalType returns the type of a number that does not depend on its context.
func literalType(kind grammar.Kind) grammar.Meaning {
	if kind == grammar.LiteralFloat {
		return grammar.Meaning{Class: grammar.Float, Width: 32}
	}
	return grammar.Meaning{Class: grammar.Unsigned, Width: 32}
}

// operand returns in.Args with the last token appended as an operand of the given kind.
func (a *assembler) operand(e *grammar.Entry, in *Instruction, kind grammar.Kind) ([]uint32, error) {
	text := a.token.Text
	var word uint32
	var err error
	switch category := kind.Category(); {
	case category == grammar.ID:
		id, err := a.id()
		return append(in.Args, uint32(id)), err
	case category == grammar.ValueEnum:
		word, err = enumerant(kind, kind.String(), text)
	case category == grammar.BitEnum:
		for name := range strings.SplitSeq(text, "|") {
			bit, err := enumerant(kind, kind.String(), name)
			if err != nil {
				return nil, err
			}
			word |= bit
		}
	case kind == grammar.LiteralSpecConstantOpInteger:
		word, err = enumerant(grammar.Opcode, "instruction", "Op"+text)
	case kind == grammar.LiteralExtInstInteger:
		var set grammar.Meaning
		if set, err = a.scanner.InstructionSet(in.Args); err == nil {
			word, err = enumerant(set.Set, "extended instruction", text)
		}
	case kind == grammar.LiteralString:
		return a.string(in.Args)
	case kind == grammar.LiteralContextDependentNumber:
		typ, err := a.scanner.Number(e, uint32(in.Type), in.Args)
		if err != nil {
			return nil, err
		}
		return asmtext.AppendNumber(in.Args, text, typ)
	case kind == grammar.Raw:
		return a.untyped(in.Args)
	default:
		return asmtext.AppendNumber(in.Args, text, literalType(kind))
	}
	return append(in.Args, word), err
}

// enumerant returns the value of a name or a number.
func enumerant(kind grammar.Kind, what, text string) (uint32, error) {
	if text != "" && text[0] <= '9' {
		if n, err := strconv.ParseUint(text, 0, 32); err == nil {
			return uint32(n), nil
		}
	}
	e, err := named(kind, what, text)
	if err != nil {
		return 0, err
	}
	return e.Value, nil
}

func named(kind grammar.Kind, what, name string) (*grammar.Entry, error) {
	if e := kind.Named(name); e != nil {
		return e, nil
	}
	near := diag.Closest(name[:min(len(name), 80)], func(yield func(string) bool) {
		for _, e := range kind.Entries() {
			if !yield(e.Name()) {
				return
			}
		}
	})
	if near != "" {
		return nil, fmt.Errorf("unknown %s %.80q; did you mean %s?", what, name, near)
	}
	return nil, fmt.Errorf("unknown %s %.80q", what, name)
}
