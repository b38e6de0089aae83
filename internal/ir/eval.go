package ir

// This file says what each lane-wise op computes. Folding and the interpreter both use it.

import (
	"math"
	"math/bits"
)

// LaneWise reports whether Eval knows the op. OpBitcast is lane-wise only where it keeps the number
// of lanes; EvalBitcast serves for all.
func (op Op) LaneWise() bool {
	return ops[op].Class != ClassOther || op == OpSelect || op == OpPtrAdd
}

// Eval returns one lane of the result of a lane-wise op, from that lane of its operands. All are
// bits, zero-extended. from is the type of the first operand; only the kinds of the types matter.
func Eval(op Op, result, from Type, a, b, c uint64) uint64 {
	switch ops[op].Class {
	case ClassInt, ClassBitwise:
		return evalInt(op, result, a, b) & result.Ones()
	case ClassFloat:
		return settleNaN(op, result, evalFloat(op, result, a, b, c), a, b, c)
	case ClassIntCompare:
		return boolBits(compareInts(op, from, a, b))
	case ClassFloatCompare:
		return boolBits(compareFloats(op, FloatValue(from, a), FloatValue(from, b)))
	case ClassConvert:
		return evalConvert(op, result, from, a) & result.Ones()
	}
	switch {
	case op == OpPtrAdd:
		return a + b
	case op != OpSelect:
		panic("ir: " + op.String() + " is not lane-wise")
	case a != 0:
		return b
	}
	return c
}

// EvalBitcast fills the lanes of a value of type to from those of a value of type from.
func EvalBitcast(to, from Type, result, operand []uint64) {
	toBits, fromBits := to.Bits(), from.Bits()
	for lane := range to.Lanes() {
		var x uint64
		for done := 0; done < toBits; done += fromBits {
			at := lane*toBits + done
			x |= operand[at/fromBits] >> (at % fromBits) << done
		}
		result[lane] = x & to.Ones()
	}
}

func boolBits(truth bool) uint64 {
	if truth {
		return 1
	}
	return 0
}

// evalInt may leave bits beyond the width.
func evalInt(op Op, t Type, a, b uint64) uint64 {
	width := uint64(t.Bits())
	count := b & (width - 1)
	switch op {
	case OpAdd:
		return a + b
	case OpSub:
		return a - b
	case OpMul:
		return a * b
	case OpSDiv, OpUDiv, OpSRem, OpURem:
		return divide(op, t, a, b)
	case OpSMulHi:
		if width < 64 {
			return uint64(t.Signed(a) * t.Signed(b) >> width)
		}
		high, _ := bits.Mul64(a, b)
		return high - a>>63*b - b>>63*a
	case OpUMulHi:
		if width < 64 {
			return a * b >> width
		}
		high, _ := bits.Mul64(a, b)
		return high
	case OpAnd:
		return a & b
	case OpOr:
		return a | b
	case OpXor:
		return a ^ b
	case OpShl:
		return a << count
	case OpLShr:
		return a >> count
	case OpAShr:
		return uint64(t.Signed(a) >> count)
	case OpRotL:
		return a<<count | a>>(width-count)
	case OpSMin:
		return uint64(min(t.Signed(a), t.Signed(b)))
	case OpSMax:
		return uint64(max(t.Signed(a), t.Signed(b)))
	case OpUMin:
		return min(a, b)
	case OpUMax:
		return max(a, b)
	case OpAbs:
		return uint64(max(t.Signed(a), -t.Signed(a)))
	case OpClz:
		return width - uint64(bits.Len64(a))
	case OpCtz:
		return min(width, uint64(bits.TrailingZeros64(a)))
	case OpPopcount:
		return uint64(bits.OnesCount64(a))
	}
	panic("ir: no evaluation for " + op.String())
}

func divide(op Op, t Type, a, b uint64) uint64 {
	if b == 0 {
		b = 1
	}
	switch op {
	case OpSDiv:
		return uint64(t.Signed(a) / t.Signed(b))
	case OpSRem:
		return uint64(t.Signed(a) % t.Signed(b))
	case OpUDiv:
		return a / b
	}
	return a % b
}

// evalFloat computes in float64. That has more than twice the digits of the narrower types, so
// rounding a sum, product, quotient or root a second time changes nothing (Figueroa, 1995).
func evalFloat(op Op, t Type, a, b, c uint64) uint64 {
	x, y := FloatValue(t, a), FloatValue(t, b)
	switch op {
	case OpFAdd:
		return FloatBits(t, x+y)
	case OpFSub:
		return FloatBits(t, x-y)
	case OpFMul:
		return FloatBits(t, x*y)
	case OpFDiv:
		return FloatBits(t, x/y)
	case OpFMin:
		return Eval(OpSelect, t, Bool, boolBits(x < y || math.IsNaN(y)), a, b)
	case OpFMax:
		return Eval(OpSelect, t, Bool, boolBits(x > y || math.IsNaN(y)), a, b)
	case OpFMA:
		if t.Kind == KindF64 {
			return math.Float64bits(math.FMA(x, y, math.Float64frombits(c)))
		}
		return FloatBits(t, sumToOdd(float64(x*y), FloatValue(t, c))) // the product is exact
	case OpFNeg:
		return a ^ 1<<(t.Bits()-1)
	case OpFAbs:
		return a &^ (1 << (t.Bits() - 1))
	case OpSqrt:
		return FloatBits(t, math.Sqrt(x))
	case OpFloor:
		return FloatBits(t, math.Floor(x))
	case OpCeil:
		return FloatBits(t, math.Ceil(x))
	case OpRoundZero:
		return FloatBits(t, math.Trunc(x))
	case OpRoundEven:
		return FloatBits(t, math.RoundToEven(x))
	}
	panic("ir: no evaluation for " + op.String())
}

// settleNaN makes the NaN of arithmetic the same on every host, as x86-64 has it: the first NaN among
// the operands, made quiet, or else a negative one.
func settleNaN(op Op, t Type, result, a, b, c uint64) uint64 {
	if !math.IsNaN(FloatValue(t, result)) {
		return result
	}
	operands := []uint64{a, b, c}
	switch op {
	case OpFMin, OpFMax, OpFNeg, OpFAbs:
		return result
	case OpFMA:
	case OpFAdd, OpFSub, OpFMul, OpFDiv:
		operands = operands[:2]
	default:
		operands = operands[:1]
	}
	const quiet = 1 << 51
	for _, operand := range operands {
		if x := FloatValue(t, operand); math.IsNaN(x) {
			return FloatBits(t, math.Float64frombits(math.Float64bits(x)|quiet))
		}
	}
	return FloatBits(t, math.Float64frombits(0xfff<<52|quiet))
}

// sumToOdd rounds an inexact x+y to the neighbour whose last bit is set. A later rounding to fewer
// digits then gives what one rounding of the exact sum would (Boldo and Melquiond, 2008).
func sumToOdd(x, y float64) float64 {
	sum := x + y
	yPart := sum - x
	lost := (x - (sum - yPart)) + (y - yPart)
	if lost == 0 || math.IsNaN(lost) || math.Float64bits(sum)&1 != 0 {
		return sum
	}
	return math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
}

func compareInts(op Op, t Type, a, b uint64) bool {
	switch op {
	case OpEq:
		return a == b
	case OpNe:
		return a != b
	case OpSLt:
		return t.Signed(a) < t.Signed(b)
	case OpSLe:
		return t.Signed(a) <= t.Signed(b)
	case OpULt:
		return a < b
	}
	return a <= b
}

func compareFloats(op Op, x, y float64) bool {
	switch op {
	case OpFEq:
		return x == y
	case OpFNe:
		return x != y
	case OpFLt:
		return x < y
	case OpFLe:
		return x <= y
	}
	return math.IsNaN(x) || math.IsNaN(y)
}

func evalConvert(op Op, to, from Type, a uint64) uint64 {
	switch op {
	case OpSExt:
		return uint64(from.Signed(a))
	case OpFExt, OpFTrunc:
		return FloatBits(to, FloatValue(from, a))
	case OpSToF:
		if n := from.Signed(a); n < 0 {
			return FloatBits(to, -roundable(to, uint64(-n)))
		}
		return FloatBits(to, roundable(to, a))
	case OpUToF:
		return FloatBits(to, roundable(to, a))
	case OpFToS:
		return truncateFloat(FloatValue(from, a), max(to.Bits(), 32))
	case OpFToU:
		x := FloatValue(from, a)
		if x >= 0x1p63 && x < 0x1p64 {
			return uint64(x)
		}
		return truncateFloat(x, 64)
	}
	return a
}

// roundable returns a float64 that rounds to the float type t as n does.
func roundable(t Type, n uint64) float64 {
	const dropped = 1<<11 - 1
	if t.Kind != KindF64 && n >= 1<<53 && n&dropped != 0 {
		n = n&^dropped | (dropped + 1)
	}
	return float64(n)
}

// truncateFloat gives the most negative number for all that is out of range, where Go's own
// conversion depends on the host.
func truncateFloat(x float64, width int) uint64 {
	if limit := float64(uint64(1) << (width - 1)); x > -limit && x < limit {
		return uint64(int64(x))
	}
	return 1 << (width - 1)
}
