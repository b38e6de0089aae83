package x86

// Arithmetic in vector registers: integer vectors, and floats whether vectors or scalars.

import "github.com/trefoil-cl/trefoil/internal/ir"

// byLane is an instruction for 32-bit lanes, and one for 64-bit lanes.
type byLane [2]opcode

func (ops byLane) in(l layout) opcode {
	if l.double {
		return ops[1]
	}
	return ops[0]
}

var vectorForms = [ir.NumOps]byLane{
	ir.OpAdd: {opVpaddd, opVpaddq}, ir.OpPtrAdd: {1: opVpaddq}, ir.OpSub: {opVpsubd, opVpsubq},
	ir.OpAnd: {opVpand, opVpand}, ir.OpOr: {opVpor, opVpor}, ir.OpXor: {opVpxor, opVpxor},
	ir.OpShl: {opVpsllvd, opVpsllvq}, ir.OpLShr: {opVpsrlvd, opVpsrlvq}, ir.OpAShr: {opVpsravd, opVpsravq},
	ir.OpRotL: {opVprolv, opVprolv}, ir.OpClz: {opVplzcnt, opVplzcnt}, ir.OpPopcount: {opVpopcnt, opVpopcnt},
	ir.OpSMin: {opVpminsd, opVpminsq}, ir.OpSMax: {opVpmaxsd, opVpmaxsq}, ir.OpAbs: {opVpabsd, opVpabsq},
	ir.OpUMin: {opVpminud, opVpminuq}, ir.OpUMax: {opVpmaxud, opVpmaxuq},
}

// narrowForms gives the instructions for bytes and for words. They do the lowest of each lane rightly.
var narrowForms = [ir.NumOps][2]opcode{
	ir.OpSMin: {opVpminsb, opVpminsw}, ir.OpSMax: {opVpmaxsb, opVpmaxsw}, ir.OpAbs: {opVpabsb, opVpabsw},
	ir.OpUMin: {opVpminub, opVpminuw}, ir.OpUMax: {opVpmaxub, opVpmaxuw},
	ir.OpMul: {opVpmullw, opVpmullw}, ir.OpSMulHi: {1: opVpmulhw}, ir.OpUMulHi: {1: opVpmulhuw},
	ir.OpLShr: {1: opVpsrlw}, ir.OpAShr: {1: opVpsraw},
}

// narrowForm returns the instruction for an op on a vector of bytes or words whose last operand is y.
func narrowForm(f *ir.Func, op ir.Op, y ir.Value) opcode {
	t := f.Type(y)
	if !t.IsVector() || t.Bits() > 16 {
		return opNone
	}
	form := narrowForms[op][t.Bits()/16]
	if form.has(imm8) && f.Op(y) != ir.OpConst {
		return opNone
	}
	return form
}

var constantShifts = [ir.NumOps]byLane{
	ir.OpShl: {opVpslld, opVpsllq}, ir.OpLShr: {opVpsrld, opVpsrlq}, ir.OpAShr: {opVpsrad, opVpsraq}, ir.OpRotL: {opVprol, opVprol},
}

func (s *selector) vectorInteger(v ir.Value) []vreg {
	f, op, args := s.f, s.f.Op(v), s.f.Args(v)
	l, x, y := s.layoutOf(f.Type(v)), args[0], args[len(args)-1]
	n, constant := f.ConstSigned(y)
	if s.AVX512 && op.Info().Class == ir.ClassBitwise {
		if parts := s.ternaryLogic(v); parts != nil {
			return parts
		}
	}
	switch narrow := narrowForm(f, op, y); {
	case narrow != opNone:
		return s.lanewise(narrow, l, n&15, s.regs(x), s.regs(y))
	case op == ir.OpRotL && !s.AVX512:
		return s.rotateBytes(l, s.regs(x), int(n/8))
	case constant && constantShifts[op] != byLane{}:
		return s.lanewise(constantShifts[op].in(l), l, n&63, s.regs(x))
	case op == ir.OpAdd && s.isCount(y):
		return s.countUp(l, x, f.Arg(y, 0))
	case op == ir.OpAdd && s.isCount(x):
		return s.countUp(l, y, f.Arg(x, 0))
	case op == ir.OpMul && l.double:
		return s.multiply64(l, x, y)
	case op == ir.OpMul:
		return s.multiply32(l, x, y)
	case op == ir.OpSMulHi:
		return s.halfOfProducts(opVpmuldq, l, x, y, true)
	case op == ir.OpUMulHi:
		return s.halfOfProducts(opVpmuludq, l, x, y, true)
	case op == ir.OpAnd && s.inverseOf(x) != ir.None:
		return s.lanewise(opVpandn, l, 0, s.regs(s.inverseOf(x)), s.regs(y))
	case op == ir.OpAnd && s.inverseOf(y) != ir.None:
		return s.lanewise(opVpandn, l, 0, s.regs(s.inverseOf(y)), s.regs(x))
	case vectorForms[op].in(l) == opNone:
		panic(s.unexpected(v))
	}
	return s.lanewise(vectorForms[op].in(l), l, 0, s.regs(x), s.regs(y))
}

func (s *selector) isCount(v ir.Value) bool {
	return s.isLocal(v, ir.OpZExt) && isMask(s.f.Type(s.f.Arg(v, 0)))
}

// countUp adds 1 to the lanes of x that a mask has on.
func (s *selector) countUp(l layout, x, mask ir.Value) []vreg {
	on, sum, one := s.plainMask(mask, l.laneBytes()), s.regs(x), s.repeated(l, 1)
	if !s.AVX512 {
		return s.lanewise(vectorForms[ir.OpSub].in(l), l, 0, sum, on)
	}
	return s.each(l.count, func(i int) vreg {
		return s.def(vector, inst{op: vectorForms[ir.OpAdd].in(l), size: l.size, merges: true, src: [numSources]vreg{sum[i], one[i], sum[i], srcMask: on[i]}})
	})
}

func (s *selector) rotateBytes(l layout, x []vreg, by int) []vreg {
	last := 3
	if l.double {
		last = 7
	}
	order := s.table(l.size, 1, func(i int) uint64 { return uint64(i&15&^last | (i-by)&last) })
	return s.each(l.count, func(i int) vreg { return s.vec(opVpshufb, l.size, 0, x[i], order) })
}

// packed is the layout for an instruction that has no scalar form.
func (l layout) packed() layout {
	l.size = max(l.size, 16)
	return l
}

var floatForms = [ir.NumOps]opcode{ir.OpFAdd: opVadd, ir.OpFSub: opVsub, ir.OpFMul: opVmul, ir.OpFDiv: opVdiv}

func (s *selector) float(v ir.Value) []vreg {
	op, t, args := s.f.Op(v), s.f.Type(v), s.f.Args(v)
	l, x, sign := s.layoutOf(t), s.regs(args[0]), uint64(1)<<(t.Bits()-1)
	switch op {
	case ir.OpFNeg:
		return s.lanewise(opVxor, l.packed(), 0, x, s.repeated(l, sign))
	case ir.OpFAbs:
		return s.lanewise(opVand, l.packed(), 0, x, s.repeated(l, sign-1))
	case ir.OpEstimate:
		if len(args) == 2 {
			return s.lanewise(opVrcp14, l.packed(), 0, s.regs(args[1]))
		}
		if !s.AVX512 {
			return s.lanewise(opVrsqrt, l.packed(), 0, x)
		}
		return s.lanewise(opVrsqrt14, l.packed(), 0, x)
	case ir.OpSqrt:
		if t.IsVector() {
			return s.lanewise(opVsqrt, l, 0, x)
		}
		return s.lanewise(opVsqrtScalar, l, 0, x, x)
	case ir.OpRoundEven, ir.OpFloor, ir.OpCeil, ir.OpRoundZero:
		const quietly = 8
		mode := [ir.NumOps]int64{ir.OpFloor: 1, ir.OpCeil: 2, ir.OpRoundZero: 3}
		return s.lanewise(byLane{opVroundps, opVroundpd}.in(l), l.packed(), mode[op]|quietly, x)
	case ir.OpFMA:
		var operands [3][]vreg
		var negated opcode
		for i, arg := range args {
			if s.isLocal(arg, ir.OpFNeg) {
				arg = s.f.Arg(arg, 0)
				negated ^= [3]opcode{opVfnmadd, opVfnmadd, opVfmsub}[i] - opVfmadd
			}
			operands[i] = s.regs(arg)
		}
		return s.lanewise(opVfmadd+negated, l, 0, operands[:]...)
	}
	return s.lanewise(floatForms[op], l, 0, x, s.regs(args[1]))
}

// choose selects a Select of anything but masks.
func (s *selector) choose(v ir.Value) []vreg {
	f, t := s.f, s.f.Type(v)
	l, c, x, y := s.layoutOf(t), f.Arg(v, 0), f.Arg(v, 1), f.Arg(v, 2)
	if classOf(t) == general {
		in := inst{op: opCmov, size: l.size, src: [numSources]vreg{s.reg(y), s.reg(x)}}
		in.cond = s.flags(c)
		return s.single(s.def(general, in))
	}
	if f.Op(c) == ir.OpFLt {
		switch low, upper := f.Arg(c, 0), f.Arg(c, 1); {
		case low == x && upper == y:
			return s.lanewise(opVmin, l, 0, s.regs(x), s.regs(y))
		case low == y && upper == x:
			return s.lanewise(opVmax, l, 0, s.regs(x), s.regs(y))
		}
	}
	var mask []vreg
	switch in := f.Instr(c); {
	case t.IsVector():
		var inverted bool
		if mask, inverted = s.mask(c, laneSize(t)); inverted {
			x, y = y, x
		}
	case in.Op.Info().Class == ir.ClassFloatCompare && in.Block == s.current && f.Type(f.Arg(c, 0)) == t:
		mask = s.compareFloats(c)
	case s.AVX512:
		mask = s.single(s.vec(opKmovIn, 4, 0, s.reg(c)))
	default:
		mask = s.single(s.vec(opVmovq, 8, 0, s.spread(c, 8)))
	}
	switch l = l.packed(); {
	case s.AVX512:
		return s.each(l.count, func(i int) vreg { return s.chooseByOpmask(l, mask[i], x, y, i) })
	case f.IsConst(y, 0):
		return s.lanewise(opVpand, l, 0, mask, s.regs(x))
	case f.IsConst(x, 0):
		return s.lanewise(opVpandn, l, 0, mask, s.regs(y))
	}
	return s.lanewise(opVblendvps, l, 0, s.regs(y), s.regs(x), mask)
}

// spread turns a scalar bool into all ones or zeros.
func (s *selector) spread(v ir.Value, size uint8) vreg {
	return s.gpr(opNeg, size, 0, s.zeroExtend32(s.reg(v)))
}
