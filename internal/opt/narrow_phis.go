package opt

// Narrowing of phis. A flag that C keeps in a char or an int becomes a bool, which widens to a mask,
// and a 64-bit counter that fits 32 bits becomes an i32. Each turns into an extension of a narrow
// phi, and the next sweep cancels that against its users.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// maxNarrowedWeb bounds the phis and selects that are searched from one phi.
const maxNarrowedWeb = 24

// narrowPhis runs after a sweep, with its facts. It reports whether it changed any.
func (s *simplifier) narrowPhis() (changed bool) {
	f := s.f
	s.forget(0)
	type narrowed struct {
		phi ir.Value
		t   ir.Type
	}
	var chosen []narrowed
	var web [maxNarrowedWeb]ir.Value
	for b := range ir.BlockID(len(f.Blocks)) {
		for _, phi := range f.Phis(b) {
			switch t := f.Type(phi); {
			case t.IsVector() || !t.IsInt():
			case s.isExtended(phi, ir.Bool, &phiWeb{web[:0]}):
				chosen = append(chosen, narrowed{phi, ir.Bool})
			case t == ir.I64 && (f.IsLoopHeader(b) && s.fact(phi).fits(ir.I32) || s.isExtended(phi, ir.I32, &phiWeb{web[:0]})):
				chosen = append(chosen, narrowed{phi, ir.I32})
			}
		}
	}
	for _, c := range chosen {
		s.narrowPhi(c.phi, c.t)
	}
	return len(chosen) > 0
}

// phiWeb holds the values that are assumed narrow while that is being shown.
type phiWeb struct{ assumed []ir.Value }

// isExtended reports whether v only ever chooses among values that were extended from type t.
func (s *simplifier) isExtended(v ir.Value, t ir.Type, web *phiWeb) bool {
	f := s.f
	n, operands := s.node(v), f.Args(v)
	switch {
	case n.op == ir.OpUndef:
		return true
	case t.IsBool() && n.op == ir.OpConst:
		return n.aux <= 1
	case t.IsBool() && n.op == ir.OpZExt:
		return f.Type(n.x).IsBool()
	case !t.IsBool() && (n.op == ir.OpConst || n.op == ir.OpQuery || isExtension(n.op)):
		return n.op == ir.OpSExt || s.fact(v).fits(t)
	case n.op == ir.OpSelect:
		operands = operands[1:]
	case n.op != ir.OpPhi && n.op.Info().Class != ir.ClassBitwise:
		return false
	}
	if slices.Contains(web.assumed, v) {
		return true
	}
	if len(web.assumed) == maxNarrowedWeb {
		return false
	}
	web.assumed = append(web.assumed, v)
	for _, operand := range operands {
		if !s.isExtended(operand, t, web) {
			return false
		}
	}
	return true
}

func (s *simplifier) narrowPhi(phi ir.Value, t ir.Type) {
	f := s.f
	home, ext := f.Instr(phi).Block, ir.OpSExt
	twin := f.NewValue(ir.Instr{Op: ir.OpPhi, Type: t, Block: home}, f.Args(phi)...)
	for i, pred := range f.Blocks[home].Preds {
		b, arg := ir.Builder{F: f, Block: pred}, f.Arg(phi, i)
		switch n := s.node(arg); {
		case n.op == ir.OpUndef:
			arg = f.Undef(t)
		case t.IsBool():
			arg = b.OpImm(ir.OpNe, arg, 0)
		case n.op == ir.OpAdd && n.x == phi && s.fact(arg).fits(t) && s.fact(n.y).fits(t):
			// Only now is it known that the step cannot overflow the narrow type.
			arg = b.Flag(b.Op(ir.OpAdd, twin, b.Convert(ir.OpTrunc, t, n.y)), ir.NoSignedWrap)
		default:
			arg = b.Convert(ir.OpTrunc, t, arg)
		}
		f.SetArg(twin, i, arg)
	}
	if t.IsBool() {
		ext = ir.OpZExt
	}
	phis := f.Phis(home)
	phis[slices.Index(phis, phi)] = twin
	f.Instr(phi).Op = ext
	f.SetArgs(phi, twin)
	f.Blocks[home].Values = slices.Insert(f.Blocks[home].Values, len(phis), phi)
}
