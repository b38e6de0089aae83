package x86

// Scalar integers and conditions. A bool in a register is exactly 0 or 1.

import "github.com/trefoil-cl/trefoil/internal/ir"

func scalarSize(t ir.Type) uint8 { return uint8(laneSize(t)) }

// smallConstant returns v if it is a constant that fits an instruction.
func (s *selector) smallConstant(v ir.Value) (int64, bool) {
	n, ok := s.f.ConstSigned(v)
	if s.f.Type(v).IsBool() {
		n &= 1
	}
	return n, ok && fitsInt32(n)
}

// scalarForms gives the instruction for two registers, and that for a constant.
var scalarForms = [ir.NumOps][2]opcode{
	ir.OpAdd: {opAdd, opAddImm}, ir.OpSub: {opSub}, ir.OpMul: {opImul, opImulImm},
	ir.OpAnd: {opAnd, opAndImm}, ir.OpOr: {opOr, opOrImm}, ir.OpXor: {opXor, opXorImm},
	ir.OpShl: {opShlx, opShlImm}, ir.OpLShr: {opShrx, opShrImm}, ir.OpAShr: {opSarx, opSarImm},
	ir.OpClz: {opLzcnt}, ir.OpCtz: {opTzcnt}, ir.OpPopcount: {opPopcnt},
}

// The imm of opDivide and opMulHigh.
const (
	signedOperands = 1 << iota
	wantRemainder
)

func (s *selector) scalarInteger(v ir.Value) vreg {
	f, op, args := s.f, s.f.Op(v), s.f.Args(v)
	size, x, y := scalarSize(f.Type(v)), args[0], args[len(args)-1]
	if op.Has(ir.Commutes) && f.Op(x) == ir.OpConst {
		x, y = y, x
	}
	n, constant := s.smallConstant(y)
	forms := scalarForms[op]
	switch op {
	case ir.OpEq, ir.OpNe, ir.OpSLt, ir.OpSLe, ir.OpULt, ir.OpULe, ir.OpFLt, ir.OpFLe, ir.OpFUnordered:
		return s.def(general, inst{op: opSet, size: 4, cond: s.compare(v)})
	case ir.OpFEq, ir.OpFNe:
		if s.AVX512 {
			return s.gpr(opKmovOut, 4, 0, s.compareFloats(v)[0])
		}
		return s.gpr(opAndImm, 4, 1, s.gpr(opVmovdOut, 4, 0, s.compareFloats(v)[0]))
	case ir.OpPtrAdd:
		return s.def(general, s.addressOf(v, true).apply(inst{op: opLea, size: 8}))
	case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem:
		mode := [ir.NumOps]int64{ir.OpSDiv: signedOperands, ir.OpURem: wantRemainder, ir.OpSRem: signedOperands | wantRemainder}
		return s.gpr(opDivide, size, mode[op], s.reg(x), s.reg(y))
	case ir.OpSMulHi:
		return s.gpr(opMulHigh, size, signedOperands, s.reg(x), s.reg(y))
	case ir.OpUMulHi:
		return s.gpr(opMulHigh, size, 0, s.reg(x), s.reg(y))
	case ir.OpClz, ir.OpCtz, ir.OpPopcount:
		return s.gpr(forms[0], size, 0, s.reg(x))
	case ir.OpShl, ir.OpLShr, ir.OpAShr, ir.OpRotL:
		count, constant := f.ConstSigned(y)
		switch last := 8*int64(size) - 1; {
		case op == ir.OpRotL:
			return s.gpr(opRorx, size, -count&last, s.reg(x))
		case constant:
			return s.gpr(forms[1], size, count&last, s.reg(x))
		}
		return s.gpr(forms[0], size, 0, s.reg(y), s.reg(x))
	case ir.OpSub:
		if f.IsConst(x, 0) {
			return s.gpr(opNeg, size, 0, s.reg(y))
		}
		if constant && fitsInt32(-n) {
			return s.gpr(opAddImm, size, -n, s.reg(x))
		}
	case ir.OpAnd:
		if r := s.andIdiom(x, y, size); r != 0 {
			return r
		}
	}
	switch {
	case forms[0] == opNone:
		panic(s.unexpected(v))
	case constant && forms[1] != opNone:
		return s.gpr(forms[1], size, n, s.reg(x))
	}
	return s.gpr(forms[0], size, 0, s.reg(x), s.reg(y))
}

// inverseOf returns x if v is its complement, made in this block.
func (s *selector) inverseOf(v ir.Value) ir.Value {
	if s.isLocal(v, ir.OpXor) && s.f.IsConst(s.f.Arg(v, 1), ^uint64(0)) {
		return s.f.Arg(v, 0)
	}
	return ir.None
}

// andIdiom selects x & ~y and x & (x-1), or returns 0.
func (s *selector) andIdiom(x, y ir.Value, size uint8) vreg {
	for range 2 {
		if inverse := s.inverseOf(y); inverse != ir.None {
			return s.gpr(opAndn, size, 0, s.reg(inverse), s.reg(x))
		}
		if s.isLocal(y, ir.OpAdd) && s.f.Arg(y, 0) == x && s.f.IsConst(s.f.Arg(y, 1), ^uint64(0)) {
			return s.gpr(opBlsr, size, 0, s.reg(x))
		}
		x, y = y, x
	}
	return 0
}

// flags sets the flags from a bool, and returns the condition under which it is true.
func (s *selector) flags(v ir.Value) cond {
	if inverse := s.inverseOf(v); inverse != ir.None {
		return s.flags(inverse).not()
	}
	in := s.f.Instr(v)
	class := in.Op.Info().Class
	if in.Block == s.current && (class == ir.ClassIntCompare || class == ir.ClassFloatCompare && in.Op != ir.OpFEq && in.Op != ir.OpFNe) {
		return s.compare(v)
	}
	s.do(inst{op: opCmpImm, size: 4, src: [numSources]vreg{srcB: s.reg(v)}})
	return condNE
}

// conditions gives that of each comparison, and that with its operands exchanged.
var conditions = [ir.NumOps][2]cond{
	ir.OpEq: {condE, condE}, ir.OpNe: {condNE, condNE},
	ir.OpSLt: {condL, condG}, ir.OpSLe: {condLE, condGE}, ir.OpULt: {condB, condA}, ir.OpULe: {condBE, condAE},
	ir.OpFLt: {1: condA}, ir.OpFLe: {1: condAE}, ir.OpFUnordered: {1: condP},
}

func (s *selector) compare(v ir.Value) cond {
	f, x, y := s.f, s.f.Arg(v, 0), s.f.Arg(v, 1)
	t, conds := f.Type(x), conditions[f.Op(v)]
	size := scalarSize(t)
	if t.IsFloat() {
		// "Above" is the one order that is false for NaN.
		op := opVucomiss
		if t == ir.F64 {
			op = opVucomisd
		}
		s.do(inst{op: op, size: size, src: [numSources]vreg{s.reg(y), s.reg(x)}})
		return conds[1]
	}
	c := conds[0]
	if f.Op(x) == ir.OpConst {
		x, y, c = y, x, conds[1]
	}
	n, constant := s.smallConstant(y)
	switch {
	case !constant:
		s.do(inst{op: opCmp, size: size, src: [numSources]vreg{s.reg(x), s.reg(y)}})
	case (c == condE || c == condNE) && f.Op(x) == ir.OpMaskBits && (n == 0 || uint64(n)&t.Ones() == 1<<f.Type(f.Arg(x, 0)).Lanes()-1):
		return s.testMask(f.Arg(x, 0), n != 0) ^ (c ^ condE)
	default:
		s.do(inst{op: opCmpImm, size: size, imm: int32(n), src: [numSources]vreg{srcB: s.reg(x)}})
	}
	return c
}
