package x86

// Any function of three vectors, bit by bit, is one vpternlog, whose immediate is its truth table.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// truthInputs are the truth tables of the operands themselves.
var truthInputs = [3]uint8{srcA: 0xf0, srcC: 0xcc, srcB: 0xaa}

// applyTruth applies a function to three others.
func applyTruth(table uint8, inputs [3]uint8) (result uint8) {
	for row := range 8 {
		index := inputs[srcA]>>row&1<<2 | inputs[srcC]>>row&1<<1 | inputs[srcB]>>row&1
		result |= table >> index & 1 << row
	}
	return result
}

// cut is a way to see a bitwise expression as a function of at most three values.
type cut struct {
	leaves [3]ir.Value
	count  int
	saved  int // in halves of an instruction
}

func (c cut) union(d cut) (cut, bool) {
	c.saved += d.saved
	for _, leaf := range d.leaves[:d.count] {
		if slices.Contains(c.leaves[:c.count], leaf) {
			continue
		}
		if c.count == len(c.leaves) {
			return c, false
		}
		c.leaves[c.count] = leaf
		c.count++
	}
	return c, true
}

// maxLogicDepth reaches the leaves of the choice and majority functions, however they are written.
const maxLogicDepth = 3

// innerCuts appends the cuts below a bitwise operation.
func (s *selector) innerCuts(cuts []cut, v ir.Value, depth int) []cut {
	// The cuts of each operand go on top of the list, and their unions take their place.
	bounds := [3]int{len(cuts)}
	for i, arg := range s.f.Args(v) {
		cuts = append(cuts, cut{leaves: [3]ir.Value{arg}, count: 1})
		switch in := s.f.Instr(arg); {
		case s.f.IsConst(arg, ^uint64(0)):
			cuts[bounds[i]] = cut{}
		case depth > 1 && in.Op.Info().Class == ir.ClassBitwise && in.Block == s.current && s.uses[arg] <= 2:
			cuts = s.innerCuts(cuts, arg, depth-1)
			for j := bounds[i] + 1; j < len(cuts); j++ {
				cuts[j].saved += 2 / int(s.uses[arg])
			}
		}
		bounds[i+1] = len(cuts)
	}
	for _, x := range cuts[bounds[0]:bounds[1]] {
		for _, y := range cuts[bounds[1]:bounds[2]] {
			if both, ok := x.union(y); ok {
				cuts = append(cuts, both)
			}
		}
	}
	return slices.Delete(cuts, bounds[0], bounds[2])
}

func (s *selector) truthTable(v ir.Value, c *cut) uint8 {
	if i := slices.Index(c.leaves[:c.count], v); i >= 0 {
		return truthInputs[i]
	}
	if s.f.Op(v) == ir.OpConst {
		return 0xff
	}
	x, y := s.truthTable(s.f.Arg(v, 0), c), s.truthTable(s.f.Arg(v, 1), c)
	return uint8(ir.Eval(s.f.Op(v), ir.I8, ir.I8, uint64(x), uint64(y), 0))
}

// ternaryLogic selects v together with some of its operands, or returns nil.
func (s *selector) ternaryLogic(v ir.Value) []vreg {
	s.cuts = s.innerCuts(s.cuts[:0], v, maxLogicDepth)
	best := slices.MaxFunc(s.cuts, func(x, y cut) int { return x.saved - y.saved })
	if best.saved < 2 || best.count == 0 {
		return nil
	}
	table := s.truthTable(v, &best)
	for i := range 2 {
		if best.count == 2 && table == ^truthInputs[i]&truthInputs[1-i] { // this overwrites no operand
			return s.lanewise(opVpandn, s.layoutOf(s.f.Type(v)), 0, s.regs(best.leaves[i]), s.regs(best.leaves[1-i]))
		}
	}
	var operands [3][]vreg
	for i := range operands {
		operands[i] = s.regs(best.leaves[min(i, best.count-1)])
	}
	return s.lanewise(opVpternlog, s.layoutOf(s.f.Type(v)), int64(table), operands[:]...)
}
