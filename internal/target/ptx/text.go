package ptx

// This file holds operands and lines of text. Selection writes each value in every form that a user
// might want, such as both halves of an address and only the low one; the lines that nothing needs
// are dropped here.

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// class is the size of a register. Values of 8 and 16 bits, halves too, take the low bits of a word.
type class uint8

const (
	predicate class = iota
	short           // only as the operand of an instruction that takes 8 or 16 bits
	word
	long
	numClasses
)

var classes = [numClasses]struct{ prefix, suffix string }{{"%p", ".pred"}, {"%h", ".b16"}, {"%r", ".b32"}, {"%l", ".b64"}}

func classOf(t ir.Type) class {
	switch t.Bits() {
	case 1:
		return predicate
	case 64:
		return long
	}
	return word
}

// extension is a set of ways in which a wide value follows from a narrow one.
type extension uint8

const (
	zeroExtended extension = 1 << iota
	signExtended
)

// register numbers start at 1.
type register int32

// operand is one lane of a value: a register, or else a constant.
type operand struct {
	class class
	// extended is what fills a word above an 8- or 16-bit value, or a long above low.
	extended extension
	reg      register
	low      register // of a long: a word with its low half, if there is one
	// modified is the same float by way of neg or abs. These cost arithmetic nothing, but may change a NaN.
	modified register
	highOf   register // of a 16-bit value: the word whose upper half it is
	bits     uint64
}

func constant(c class, bits uint64) operand {
	if c == word {
		bits = uint64(uint32(bits))
	}
	return operand{class: c, bits: bits}
}

func number(n int) operand { return constant(word, uint64(n)) }

func (x operand) isConstant() bool { return x.reg == 0 }

// line is an instruction or a label. Its text and registers end where those of the next begin.
type line struct {
	text, registers int32
	results         int32 // the first registers; a line without any is always kept
}

// text is the body of a function.
type text struct {
	buffer    []byte
	lines     []line
	mentioned []register
	names     []registerName
	counts    [numClasses]int32
}

type registerName struct {
	class class
	index int32
}

func (t *text) newRegister(c class) operand {
	t.names = append(t.names, registerName{c, t.counts[c]})
	t.counts[c]++
	return operand{class: c, reg: register(len(t.names))}
}

// op computes a new register from operands.
func (t *text) op(c class, opcode string, args ...operand) operand {
	const places = " _, _, _, _, _"
	return t.compute(c, opcode+places[:2+3*len(args)], args...)
}

// compute is op for a whole line, whose first place takes the result.
func (t *text) compute(c class, format string, args ...operand) operand {
	result := t.newRegister(c)
	t.write(1, format, append([]operand{result}, args...)...)
	return result
}

// effect writes a line that is kept whatever it computes.
func (t *text) effect(format string, args ...operand) { t.write(0, format, args...) }

func (t *text) move(to, from operand) { t.write(1, "mov"+classes[to.class].suffix+" _, _", to, from) }

// narrow takes the low half of a word. PTX lets the word stand for it, but where that holds a float, the
// driver of CUDA 13.0 converts its value instead of cutting its bits.
func (t *text) narrow(x operand) operand {
	if x.isConstant() {
		return operand{class: short, bits: uint64(uint16(x.bits))}
	}
	if x.highOf != 0 { // in this form, arithmetic on halves reads it in place
		low, high := t.newRegister(short), t.newRegister(short)
		t.write(2, "mov.b32 {_, _}, _", low, high, operand{class: word, reg: x.highOf})
		return high
	}
	return t.op(short, "cvt.u16.u32", x)
}

func (t *text) inRegister(x operand) operand {
	if !x.isConstant() {
		return x
	}
	return t.op(x.class, "mov"+classes[x.class].suffix, x)
}

// write adds a line, with an operand for each underscore that stands alone in format. It is kept if
// one of the first few, its results, is needed.
func (t *text) write(results int, format string, args ...operand) {
	t.lines = append(t.lines, line{int32(len(t.buffer)), int32(len(t.mentioned)), int32(results)})
	opcode, _, _ := strings.Cut(format, " ")
	float := strings.HasSuffix(opcode, ".f32") || strings.HasSuffix(opcode, ".f64")
	t.buffer = append(t.buffer, '\t')
	for _, x := range args {
		at := nextPlace(format)
		t.buffer, format = append(t.buffer, format[:at]...), format[at+1:]
		t.operand(x, float)
	}
	t.buffer = append(append(t.buffer, format...), ";\n"...)
}

// nextPlace passes over the underscores in names such as acq_rel.
func nextPlace(format string) (at int) {
	for format[at] != '_' || at > 0 && format[at-1] >= 'a' && format[at-1] <= 'z' {
		at++
	}
	return at
}

func (t *text) operand(x operand, float bool) {
	switch {
	case !x.isConstant():
		if float && x.modified != 0 {
			x.reg = x.modified
		}
		name := t.names[x.reg-1]
		t.buffer = strconv.AppendInt(append(t.buffer, classes[name.class].prefix...), int64(name.index), 10)
		t.mentioned = append(t.mentioned, x.reg)
	case float && x.class == word:
		t.buffer = fmt.Appendf(t.buffer, "0f%08X", x.bits)
	case float:
		t.buffer = fmt.Appendf(t.buffer, "0d%016X", x.bits)
	case x.class == word:
		t.buffer = strconv.AppendInt(t.buffer, int64(int32(x.bits)), 10)
	default:
		t.buffer = strconv.AppendInt(t.buffer, int64(x.bits), 10)
	}
}

// raw adds a label, a brace or a directive.
func (t *text) raw(s string) {
	t.lines = append(t.lines, line{text: int32(len(t.buffer)), registers: int32(len(t.mentioned))})
	t.buffer = append(append(t.buffer, s...), '\n')
}

// lastMentions returns, by register, the last line that has it.
func (t *text) lastMentions() []int {
	last, i := make([]int, len(t.names)+1), 0
	for at, r := range t.mentioned {
		for i+1 < len(t.lines) && int(t.lines[i+1].registers) <= at {
			i++
		}
		last[r] = i
	}
	return last
}

// writeTo declares the registers and writes the lines that are needed.
func (t *text) writeTo(out *bytes.Buffer) {
	for c, count := range t.counts {
		if count > 0 {
			fmt.Fprintf(out, "\t.reg %s %s<%d>;\n", classes[c].suffix, classes[c].prefix, count)
		}
	}
	t.raw("") // to end the last
	for i, kept := range t.needed() {
		if kept {
			out.Write(t.buffer[t.lines[i].text:t.lines[i+1].text])
		}
	}
}

func (t *text) needed() []bool {
	registers := func(i int32) []register { return t.mentioned[t.lines[i].registers:t.lines[i+1].registers] }
	// The lines that set each register form a list, through the places where they mention it.
	type setter struct{ line, next int32 }
	first, setters := slices.Repeat([]int32{-1}, len(t.names)+1), make([]setter, len(t.mentioned))
	kept := make([]bool, len(t.lines)-1)
	var work []int32
	for i := range int32(len(kept)) {
		if t.lines[i].results == 0 {
			kept[i], work = true, append(work, i)
		}
		for j, r := range registers(i)[:t.lines[i].results] {
			at := t.lines[i].registers + int32(j)
			setters[at], first[r] = setter{i, first[r]}, at
		}
	}
	for next := 0; next < len(work); next++ {
		for _, r := range registers(work[next])[t.lines[work[next]].results:] {
			for ; first[r] >= 0; first[r] = setters[first[r]].next {
				if i := setters[first[r]].line; !kept[i] {
					kept[i], work = true, append(work, i)
				}
			}
		}
	}
	return kept
}
