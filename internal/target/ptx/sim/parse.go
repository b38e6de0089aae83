// Package sim runs the PTX that package ptx writes, on the host's memory, for tests on machines without a
// card. It is slow, and stricter than the hardware: the lanes of a warp run apart until they must meet,
// registers start as garbage, and breaking a rule of alignment, bounds or read-only loads is an error.
package sim

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// Module is parsed PTX. There is no recursion, so every register and private variable of every function
// has a place of its own in a thread.
type Module struct {
	// Global, if set, stands in for the host's memory. It returns nil for an illegal address.
	Global func(address uint64, size int) []byte

	steps        []step
	functions    map[string]*function
	symbols      map[string]symbol
	constants    []byte
	registers    int
	privateBytes int
}

type function struct {
	start      int
	params     []symbol
	result     symbol
	threads    [3]uint32 // from .reqntid
	blockBytes int
}

type space uint8

const (
	generic space = iota
	global
	shared
	local
	param
	constant
)

var spaces = map[string]space{"global": global, "shared": shared, "local": local, "param": param, "const": constant}

type symbol struct {
	space    space
	at, size int
}

// operand is a register plus a constant. Register 0 is always zero.
type operand struct {
	register int
	offset   uint64
	negated  bool
	space    space // of the symbol that it names
}

type step struct {
	text     string
	words    []string // of the opcode
	guard    operand
	operands []operand // with vectors spread out
	label    string
	run      func(*thread, *step)
}

// specials are the first registers after the zero.
var specials = []string{"%tid.x", "%tid.y", "%tid.z", "%ntid.x", "%ntid.y", "%ntid.z", "%ctaid.x", "%ctaid.y", "%ctaid.z"}

type parser struct {
	*Module
	current *function
	banks   map[string]int // the first register of %p, %r and so on
	labels  map[string]int
}

// Load parses a module.
func Load(text []byte) (m *Module, err error) {
	p := parser{Module: &Module{functions: map[string]*function{}, symbols: map[string]symbol{}, registers: 1 + len(specials)}}
	var line string
	defer func() {
		if cause := recover(); cause != nil {
			m, err = nil, fmt.Errorf("cannot simulate '%s': %v", strings.TrimSpace(line), cause)
		}
	}()
	for line = range strings.Lines(string(text)) {
		p.line(line)
	}
	return p.Module, nil
}

func fields(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune(" \t\n,;(){}<>=", c) })
}

func integer(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		panic(err)
	}
	return n
}

func (p *parser) line(line string) {
	words := fields(line)
	if line == "}\n" {
		for i := p.current.start; i < len(p.steps); i++ {
			if s := &p.steps[i]; s.label != "" {
				s.operands = []operand{{offset: uint64(p.labels[s.label])}}
			}
		}
	}
	if len(words) == 0 {
		return
	}
	switch words[0] {
	case "//", ".version", ".target", ".address_size", ".pragma", ".maxntid":
	case ".extern":
		p.symbols[strings.TrimSuffix(words[len(words)-1], "[]")] = symbol{space: shared}
	case ".const":
		at := abi.AlignUp(len(p.constants), integer(words[2]))
		p.constants = append(p.constants, make([]byte, at-len(p.constants))...)
		name, _, _ := strings.Cut(words[4], "[")
		p.symbols[name] = symbol{space: constant, at: at}
		for _, word := range words[5:] {
			p.constants = binary.LittleEndian.AppendUint32(p.constants, uint32(integer(word)))
		}
	case ".visible":
		name, size := sized(words[len(words)-1])
		p.begin(words[2]).blockBytes, p.symbols[name] = size, symbol{space: param}
	case ".reqntid":
		p.current.threads = [3]uint32{uint32(integer(words[1])), uint32(integer(words[2])), uint32(integer(words[3]))}
	case ".func":
		p.function(words[1:])
	case ".reg":
		p.banks[words[2]] = p.registers
		p.registers += integer(words[3])
	case ".local", ".param":
		p.variable(words)
	default:
		if label, ok := strings.CutSuffix(words[0], ":"); ok {
			p.labels[label] = len(p.steps)
		} else {
			p.instruction(strings.TrimSpace(line), words)
		}
	}
}

func sized(declarator string) (name string, size int) {
	name, count, isArray := strings.Cut(declarator, "[")
	if !isArray {
		return name, 8
	}
	return name, integer(strings.TrimSuffix(count, "]"))
}

func (p *parser) begin(name string) *function {
	p.current, p.banks, p.labels = &function{start: len(p.steps)}, map[string]int{}, map[string]int{}
	p.functions[name] = p.current
	return p.current
}

// variable places the first declaration among words, with no more alignment than it asks for.
func (p *parser) variable(words []string) (s symbol, rest []string) {
	align := 8
	if words[1] == ".align" {
		align, words = integer(words[2]), words[2:]
	}
	name, size := sized(words[2])
	s = symbol{local, abi.AlignUp(p.privateBytes, align) | align, size}
	p.symbols[name], p.privateBytes = s, s.at+size
	return s, words[3:]
}

func (p *parser) function(words []string) {
	var result symbol
	if words[0] == ".param" {
		result, words = p.variable(words)
	}
	f := p.begin(words[0])
	for f.result, words = result, words[1:]; len(words) > 0; {
		var s symbol
		s, words = p.variable(words)
		f.params = append(f.params, s)
	}
}

func (p *parser) instruction(text string, words []string) {
	s := step{text: text, guard: operand{offset: 1}}
	if guard, ok := strings.CutPrefix(words[0], "@"); ok {
		s.guard, words = p.operand(guard), words[1:]
	}
	switch s.words = strings.Split(words[0], "."); s.words[0] {
	case "bra":
		s.label, s.run = words[1], func(t *thread, s *step) { t.next = int(s.operands[0].offset) }
	case "call":
		p.call(&s, words[1:])
		return
	default:
		for _, word := range words[1:] {
			s.operands = append(s.operands, p.operand(word))
		}
		s.run = decode(&s)
	}
	p.steps = append(p.steps, s)
}

func (p *parser) call(s *step, words []string) {
	var result symbol
	if p.functions[words[0]] == nil {
		result, words = p.symbols[words[0]], words[1:]
	}
	callee := p.functions[words[0]]
	var args []symbol
	for _, name := range words[1:] {
		args = append(args, p.symbols[name])
	}
	pass := func(t *thread, to, from symbol) { copy(t.private[to.at:][:to.size], t.private[from.at:][:from.size]) }
	s.run = func(t *thread, _ *step) {
		for i, arg := range args {
			pass(t, callee.params[i], arg)
		}
		t.returns, t.next = append(t.returns, t.next), callee.start
	}
	after := *s
	after.run = func(t *thread, _ *step) { pass(t, result, callee.result) }
	p.steps = append(p.steps, *s, after)
}

func (p *parser) operand(text string) (x operand) {
	text, x.negated = strings.CutPrefix(strings.Trim(text, "[]"), "!")
	text, offset, hasOffset := strings.Cut(text, "+")
	if hasOffset {
		x.offset = uint64(integer(offset))
	}
	named, isSymbol := p.symbols[text]
	switch {
	case isSymbol:
		x.space, x.offset = named.space, x.offset+uint64(named.at)
	case slices.Contains(specials, text):
		x.register = 1 + slices.Index(specials, text)
	case text[0] == '%':
		x.register = p.banks[text[:2]] + integer(text[2:])
	case strings.HasPrefix(text, "0f"), strings.HasPrefix(text, "0d"):
		bits, err := strconv.ParseUint(text[2:], 16, 64)
		if x.offset = bits; err != nil {
			panic(err)
		}
	default:
		x.offset = uint64(integer(text))
	}
	return x
}
