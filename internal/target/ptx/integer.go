package ptx

// This file selects integer arithmetic. The bits above an 8- or 16-bit value are cleaned only for the
// ops that read them. The hardware has 32 bits, so a 64-bit value that comes from words keeps a word with
// its low half, and a product of two extended words is one instruction.

import (
	"math"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

var integerOps = [ir.NumOps]struct {
	opcode string    // without the width
	reads  extension // what the bits above a narrow operand must be, if it matters
}{
	ir.OpAdd: {"add.s", 0}, ir.OpSub: {"sub.s", 0}, ir.OpMul: {"mul.lo.s", 0},
	ir.OpAnd: {"and.b", 0}, ir.OpOr: {"or.b", 0}, ir.OpXor: {"xor.b", 0},
	ir.OpSDiv: {"div.s", signExtended}, ir.OpUDiv: {"div.u", zeroExtended},
	ir.OpSRem: {"rem.s", signExtended}, ir.OpURem: {"rem.u", zeroExtended},
	ir.OpSMulHi: {"mul.hi.s", signExtended}, ir.OpUMulHi: {"mul.hi.u", zeroExtended},
	ir.OpSMin: {"min.s", signExtended}, ir.OpSMax: {"max.s", signExtended},
	ir.OpUMin: {"min.u", zeroExtended}, ir.OpUMax: {"max.u", zeroExtended},
	ir.OpShl: {"shl.b", 0}, ir.OpLShr: {"shr.u", zeroExtended}, ir.OpAShr: {"shr.s", signExtended},
	ir.OpRotL: {"", zeroExtended}, ir.OpAbs: {"abs.s", signExtended},
	ir.OpClz: {"clz.b", zeroExtended}, ir.OpCtz: {"", 0}, ir.OpPopcount: {"popc.b", zeroExtended},
	ir.OpEq: {"setp.eq.b", zeroExtended}, ir.OpNe: {"setp.ne.b", zeroExtended},
	ir.OpSLt: {"setp.lt.s", signExtended}, ir.OpSLe: {"setp.le.s", signExtended},
	ir.OpULt: {"setp.lt.u", zeroExtended}, ir.OpULe: {"setp.le.u", zeroExtended},
}

func integerOpcode(op ir.Op, c class) string { return integerOps[op].opcode + classes[c].suffix[2:] }

// clean fills the bits of a word above a value of type t.
func (f *function) clean(x operand, t ir.Type, how extension) operand {
	switch {
	case t.Bits() >= 32 || how == 0 || x.extended&how != 0:
		return x
	case x.isConstant() && how == signExtended:
		x = constant(word, uint64(t.Signed(x.bits)))
	case x.isConstant():
		x = constant(word, x.bits&t.Ones())
	case how == signExtended:
		x = f.op(word, "cvt.s32.s"+strconv.Itoa(t.Bits()), f.narrow(x))
	default:
		x = f.op(word, "and.b32", x, constant(word, t.Ones()))
	}
	x.extended = how
	return x
}

func hasLow(x operand) bool { return x.isConstant() || x.low != 0 }

func (f *function) lowHalf(x operand) operand {
	switch {
	case x.class == word:
		return x
	case hasLow(x):
		return operand{class: word, reg: x.low, bits: uint64(uint32(x.bits))}
	}
	return f.op(word, "cvt.u32.u64", x)
}

// widen makes a long of a word. If how has both kinds, the word must not be negative.
func (f *function) widen(x operand, how extension) operand {
	opcode, bits := "cvt.u64.u32", x.bits
	if how == signExtended {
		opcode, bits = "cvt.s64.s32", uint64(ir.I32.Signed(x.bits))
	}
	if x.isConstant() {
		return constant(long, bits)
	}
	result := f.op(long, opcode, x)
	result.low, result.extended = x.reg, how
	return result
}

// fromLow returns the ways in which a long follows from its low half.
func fromLow(x operand) (how extension) {
	if !x.isConstant() {
		if x.low == 0 {
			return 0
		}
		return x.extended
	}
	if x.bits <= math.MaxUint32 {
		how = zeroExtended
	}
	if int64(x.bits) == int64(int32(x.bits)) {
		how |= signExtended
	}
	return how
}

func (f *function) integer(op ir.Op, t ir.Type, x, y operand) operand {
	if t.IsBool() {
		return f.op(predicate, op.String()+".pred", x, y)
	}
	c, reads := x.class, integerOps[op].reads
	x = f.clean(x, t, reads)
	switch op {
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		return f.shift(op, t, x, f.count(y, t))
	case ir.OpRotL:
		return f.rotate(t, x, y)
	case ir.OpAbs:
		return f.op(c, integerOpcode(op, c), x)
	case ir.OpClz, ir.OpCtz, ir.OpPopcount:
		return f.countBits(op, t, x)
	}
	y = f.clean(y, t, reads)
	switch op {
	case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem:
		if !y.isConstant() || y.bits == 0 {
			y = f.choose(f.op(predicate, integerOpcode(ir.OpEq, c), y, constant(c, 0)), constant(c, 1), y)
		}
	case ir.OpSMulHi, ir.OpUMulHi:
		if t.Bits() < 32 {
			return f.op(word, "shr.u32", f.op(word, "mul.lo.s32", x, y), number(t.Bits()))
		}
		if c == word {
			// The driver fuses mul.hi.s32 into a chain of sums that use it, and loses a term.
			_, high := f.split(f.op(long, strings.Replace(integerOpcode(op, c), "hi", "wide", 1), x, y))
			return high
		}
	}
	var result operand
	switch both := fromLow(x) & fromLow(y); {
	case op != ir.OpMul || c != long || both == 0:
		result = f.op(c, integerOpcode(op, c), x, y)
	case both == zeroExtended:
		result = f.op(long, "mul.wide.u32", f.lowHalf(x), f.lowHalf(y))
	default:
		result = f.op(long, "mul.wide.s32", f.lowHalf(x), f.lowHalf(y))
	}
	switch {
	case c == long && reads == 0 && hasLow(x) && hasLow(y):
		result.low = f.op(word, integerOpcode(op, word), f.lowHalf(x), f.lowHalf(y)).reg
	case c == word && op >= ir.OpSMin && op <= ir.OpUMax:
		result.extended = reads
	}
	return result
}

// count takes a shift's count modulo the width.
func (f *function) count(n operand, t ir.Type) operand {
	if n.isConstant() {
		return number(int(n.bits % uint64(t.Bits())))
	}
	return f.op(word, "and.b32", f.lowHalf(n), number(t.Bits()-1))
}

func (f *function) shift(op ir.Op, t ir.Type, x, n operand) operand {
	if op == ir.OpShl && x.class == long && hasLow(x) && n.isConstant() && n.bits < 31 {
		return f.integer(ir.OpMul, t, x, constant(long, 1<<n.bits))
	}
	result := f.op(x.class, integerOpcode(op, x.class), x, n)
	if x.class == word {
		result.extended = integerOps[op].reads
	}
	return result
}

func (f *function) rotate(t ir.Type, x, n operand) operand {
	funnel := func(low, high operand) operand { return f.op(word, "shf.l.wrap.b32", low, high, n) }
	switch t.Bits() {
	case 32:
		return funnel(x, x)
	case 64:
		low, high := f.split(x)
		if n = f.lowHalf(n); !n.isConstant() {
			swaps := f.op(predicate, "setp.ne.b32", f.op(word, "and.b32", n, number(32)), number(0))
			low, high = f.choose(swaps, high, low), f.choose(swaps, low, high)
		} else if n.bits&32 != 0 {
			low, high = high, low
		}
		return f.join(funnel(high, low), funnel(low, high), 32)
	}
	moved := f.op(word, "shl.b32", x, f.count(n, t))
	return f.op(word, "or.b32", moved, f.op(word, "shr.u32", moved, number(t.Bits())))
}

func (f *function) countBits(op ir.Op, t ir.Type, x operand) operand {
	c, narrow := x.class, t.Bits() < 32
	var n operand
	if op == ir.OpCtz {
		if narrow {
			x = f.op(word, "or.b32", x, number(1<<t.Bits()))
		}
		n = f.op(word, integerOpcode(ir.OpClz, c), f.op(c, "brev"+classes[c].suffix, x))
	} else if n = f.op(word, integerOpcode(op, c), x); op == ir.OpClz && narrow {
		n = f.op(word, "sub.s32", n, number(32-t.Bits()))
	}
	if c == long {
		return f.widen(n, zeroExtended|signExtended)
	}
	n.extended = zeroExtended | signExtended
	return n
}

func (f *function) compareIntegers(op ir.Op, t ir.Type, x, y operand) operand {
	reads := integerOps[op].reads
	return f.op(predicate, integerOpcode(op, x.class), f.clean(x, t, reads), f.clean(y, t, reads))
}

func (f *function) resize(op ir.Op, to, from ir.Type, x operand) operand {
	how := zeroExtended
	switch op {
	case ir.OpTrunc:
		x = f.lowHalf(x)
		return operand{class: word, reg: x.reg, bits: x.bits & to.Ones()}
	case ir.OpSExt:
		how = signExtended
	}
	if from.IsBool() {
		truth := 1
		if how == signExtended {
			truth = -1
		}
		x = f.op(word, "selp.b32", number(truth), number(0), x)
	} else {
		x = f.clean(x, from, how)
	}
	if how == zeroExtended && from.Bits() < 32 {
		how |= signExtended
	}
	if to.Bits() == 64 {
		return f.widen(x, how)
	}
	return operand{class: word, extended: how, reg: x.reg, bits: x.bits}
}
