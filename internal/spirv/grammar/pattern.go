// Which operand comes next depends on those before it: an enumerant brings its
// parameters, and OpExtInst the operands of the instruction that it names. The
// binary reader and the assembler share that logic here.

package grammar

import (
	"fmt"
	"math/bits"
	"slices"
)

// A Pattern holds the operands that an instruction has yet to be given.
type Pattern struct {
	stack []Operand // the next operand is last
	debug bool      // of a debug instruction, where producers put values of their own
}

// Reset makes the pattern expect the given operands and no more.
func (p *Pattern) Reset(operands ...Operand) {
	p.stack, p.debug = p.stack[:0], false
	p.push(operands...)
}

func (p *Pattern) push(operands ...Operand) {
	for _, o := range slices.Backward(operands) {
		p.stack = append(p.stack, o)
	}
}

// Next takes the next operand and returns its kind, or 0 if there is no room
// for another. A pair comes as its two halves.
func (p *Pattern) Next() Kind {
	if len(p.stack) == 0 {
		return 0
	}
	o := p.stack[len(p.stack)-1]
	if o.Quantifier != Many {
		p.stack = p.stack[:len(p.stack)-1]
	}
	switch o.Kind {
	case PairLiteralIntegerIDRef: // only OpSwitch, whose cases are as wide as its selector
		p.push(Operand{Kind: IDRef})
		return LiteralContextDependentNumber
	case PairIDRefLiteralInteger:
		p.push(Operand{Kind: LiteralInteger})
		return IDRef
	case PairIDRefIDRef:
		p.push(Operand{Kind: IDRef})
		return IDRef
	}
	return o.Kind
}

// Missing returns the kind of the next operand if the instruction cannot end
// without it, or else 0.
func (p *Pattern) Missing() Kind {
	if n := len(p.stack); n > 0 && p.stack[n-1].Quantifier == One {
		return p.stack[n-1].Kind
	}
	return 0
}

// Enumerant adds the parameters of an enumerant, or of each bit of a mask.
func (p *Pattern) Enumerant(kind Kind, value uint32) error {
	if kind.Category() == ValueEnum {
		e := kind.Lookup(value)
		if e == nil && p.debug {
			return nil
		}
		if e == nil {
			return fmt.Errorf("%d is not a known %v", value, kind)
		}
		p.push(e.Operands()...)
		return nil
	}
	for value != 0 { // the lowest bit's parameters come first, so are pushed last
		bit := uint32(1) << (bits.Len32(value) - 1)
		if e := kind.Lookup(bit); e != nil {
			p.push(e.Operands()...)
		} else if !p.debug {
			return fmt.Errorf("%#x is not a known bit of %v", bit, kind)
		}
		value ^= bit
	}
	return nil
}

// Extended makes the pattern expect the operands of an extended instruction.
func (p *Pattern) Extended(set Meaning, number uint32) error {
	e := set.Set.Lookup(number)
	switch {
	case set.Class == NonSemanticSet: // all operands are ids, and later revisions add some
		p.Reset(Operand{IDRef, Many})
	case e != nil:
		p.Reset(e.Operands()...)
		p.debug = isDebugInfo(set.Set)
	case set.Set == 0, isDebugInfo(set.Set):
		p.Reset(Operand{Raw, Many})
	default:
		return fmt.Errorf("the instruction set has no instruction %d", number)
	}
	return nil
}

func isDebugInfo(set Kind) bool { return set == DebugInfo || set == OpenCLDebugInfo }

// Specialized makes the pattern expect the operands of the operation that an
// OpSpecConstantOp names.
func (p *Pattern) Specialized(opcode uint32) error {
	e := Opcode.Lookup(opcode)
	if e == nil {
		return fmt.Errorf("%d is not a known opcode", opcode)
	}
	hasType, _ := e.Results()
	if !hasType || slices.ContainsFunc(e.Operands(), needsContext) {
		return fmt.Errorf("%s cannot be the operation of a specialization constant", e.Name())
	}
	p.Reset(e.Operands()[2:]...)
	return nil
}

func needsContext(o Operand) bool {
	return o.Kind == LiteralContextDependentNumber || o.Kind == LiteralExtInstInteger || o.Kind == LiteralSpecConstantOpInteger
}
