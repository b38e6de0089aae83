package opt

// The frame for rewrite rules: dispatch, matching and emitting. A rule returns the value that takes
// the instruction's place, or None. The rules themselves are in the rules_*.go files.

import "github.com/trefoil-cl/trefoil/internal/ir"

// node is a copy of an instruction with its first three operands, which stays good while rules
// make new values.
type node struct {
	op      ir.Op
	flags   ir.Flags
	t       ir.Type
	v       ir.Value
	x, y, z ir.Value
	aux     uint64
}

func nodeOf(f *ir.Func, v ir.Value) node {
	in := f.Instr(v)
	n := node{op: in.Op, flags: in.Flags, t: in.Type, v: v, aux: in.Aux}
	switch args := f.Args(v); len(args) {
	default:
		n.z = args[2]
		fallthrough
	case 2:
		n.y = args[1]
		fallthrough
	case 1:
		n.x = args[0]
	case 0:
	}
	return n
}

func (s *simplifier) node(v ir.Value) node { return nodeOf(s.f, v) }

func (s *simplifier) rewrite(v ir.Value) ir.Value {
	f := s.f
	op := f.Op(v)
	class := op.Info().Class
	if class != ir.ClassOther {
		if folded := s.fold(v); folded != ir.None {
			return folded
		}
		if args := f.Args(v); op.Has(ir.Commutes) && s.isConstant(args[0]) {
			args[0], args[1] = args[1], args[0]
		}
	}
	n := s.node(v)
	switch class {
	case ir.ClassInt:
		return s.rewriteInt(n)
	case ir.ClassBitwise:
		return s.rewriteBitwise(n)
	case ir.ClassIntCompare:
		return s.rewriteCompare(n)
	case ir.ClassFloat, ir.ClassFloatCompare:
		return s.rewriteFloat(n)
	case ir.ClassConvert:
		return s.rewriteConvert(n)
	}
	switch op {
	case ir.OpSelect:
		return s.rewriteSelect(n)
	case ir.OpVector, ir.OpSplat, ir.OpExtract, ir.OpInsert, ir.OpShuffle, ir.OpMaskBits:
		return s.rewriteVector(n)
	case ir.OpPtrAdd:
		return s.rewritePtrAdd(n)
	case ir.OpInSpace:
		return s.rewriteInSpace(n)
	case ir.OpLoad, ir.OpStore, ir.OpCopy, ir.OpFill, ir.OpAtomicLoad, ir.OpAtomicStore, ir.OpAtomicRMW, ir.OpAtomicCAS:
		return s.rewriteAccess(n)
	}
	return ir.None
}

// emit adds an instruction in front of the one being rewritten, and returns its simplest form.
func (s *simplifier) emit(op ir.Op, t ir.Type, aux uint64, flags ir.Flags, args ...ir.Value) ir.Value {
	v := s.f.NewValue(ir.Instr{Op: op, Flags: flags, Type: t, Aux: aux, Block: s.block, Pos: s.pos}, args...)
	result := s.visit(v)
	if result != v {
		s.f.Delete(v)
	}
	return result
}

// flagged emits an op whose type follows from its first operand.
func (s *simplifier) flagged(op ir.Op, flags ir.Flags, args ...ir.Value) ir.Value {
	t := s.f.Type(args[0])
	if class := op.Info().Class; class == ir.ClassIntCompare || class == ir.ClassFloatCompare {
		t = t.WithElem(ir.Bool)
	}
	return s.emit(op, t, 0, flags, args...)
}

func (s *simplifier) op(op ir.Op, args ...ir.Value) ir.Value { return s.flagged(op, 0, args...) }

// imm emits an op whose second operand is a constant.
func (s *simplifier) imm(op ir.Op, x ir.Value, bits uint64) ir.Value {
	return s.op(op, x, s.f.Const(s.f.Type(x), bits))
}

func (s *simplifier) not(x ir.Value) ir.Value { return s.imm(ir.OpXor, x, ^uint64(0)) }

func (s *simplifier) negate(x ir.Value) ir.Value {
	return s.op(ir.OpSub, s.f.Const(s.f.Type(x), 0), x)
}

func (s *simplifier) choose(cond, x, y ir.Value) ir.Value {
	return s.emit(ir.OpSelect, s.f.Type(x), 0, 0, cond, x, y)
}

func (s *simplifier) convert(op ir.Op, t ir.Type, x ir.Value) ir.Value {
	if s.f.Type(x) == t {
		return x
	}
	return s.emit(op, t, 0, 0, x)
}

// resize truncates x to t, or extends it by ext.
func (s *simplifier) resize(ext ir.Op, t ir.Type, x ir.Value) ir.Value {
	if t.Bits() < s.f.Type(x).Bits() {
		ext = ir.OpTrunc
	}
	return s.convert(ext, t, x)
}

func (s *simplifier) truth(t ir.Type, truth bool) ir.Value {
	if truth {
		return s.f.Const(t, 1)
	}
	return s.f.Const(t, 0)
}

// operandOf matches the unary op.
func (s *simplifier) operandOf(v ir.Value, op ir.Op) (x ir.Value, ok bool) {
	if s.f.Op(v) != op {
		return ir.None, false
	}
	return s.f.Arg(v, 0), true
}

// withConst matches op(x, constant).
func (s *simplifier) withConst(v ir.Value, op ir.Op) (x ir.Value, bits uint64, ok bool) {
	if s.f.Op(v) != op {
		return ir.None, 0, false
	}
	bits, ok = s.f.ConstBits(s.f.Arg(v, 1))
	return s.f.Arg(v, 0), bits, ok
}

// inverted matches ^x.
func (s *simplifier) inverted(v ir.Value) (x ir.Value, ok bool) {
	x, bits, ok := s.withConst(v, ir.OpXor)
	return x, ok && bits == s.f.Type(v).Ones()
}

// negated matches 0-x.
func (s *simplifier) negated(v ir.Value) (x ir.Value, ok bool) {
	if s.f.Op(v) != ir.OpSub || !s.f.IsConst(s.f.Arg(v, 0), 0) {
		return ir.None, false
	}
	return s.f.Arg(v, 1), true
}

func (s *simplifier) noWrap(v ir.Value) ir.Flags { return s.f.Instr(v).Flags & ir.NoSignedWrap }

func isExtension(op ir.Op) bool { return op == ir.OpZExt || op == ir.OpSExt }
