package x86

// Division. Vectors of integers have no instruction for it, and that for floats is slow, so both go
// by way of a reciprocal where they can. That of a divisor which stays the same leaves the loop.

import "github.com/trefoil-cl/trefoil/internal/ir"

func (l legaliser) divide(op ir.Op, x, y ir.Value) ir.Value {
	f, t := l.F, l.F.Type(x)
	signed := op == ir.OpSDiv || op == ir.OpSRem
	switch {
	case !t.IsVector():
		return l.Op(op, x, l.safeDivisor(x, y, signed))
	case t.Bits() == 64 && !l.AVX512:
		return l.laneByLane(op, t, x, y)
	}
	if f.Op(y) == ir.OpSplat {
		y = f.Arg(y, 0)
	}
	y = l.safeDivisor(x, y, signed)
	var quotient ir.Value
	if t.Bits() == 32 {
		quotient = l.quotient32(x, y, signed)
	} else if quotient = l.quotient64(l.magnitude(x, signed), l.magnitude(y, signed)); signed {
		differ := l.imm(ir.OpSLt, l.op(ir.OpXor, x, l.like(x, y)), 0)
		quotient = l.Select(differ, l.op(ir.OpSub, f.Const(t, 0), quotient), quotient)
	}
	if op == ir.OpSDiv || op == ir.OpUDiv {
		return quotient
	}
	return l.op(ir.OpSub, x, l.op(ir.OpMul, quotient, l.like(x, y)))
}

// safeDivisor is y, or 1 where that would trap.
func (l legaliser) safeDivisor(x, y ir.Value, signed bool) ir.Value {
	t := l.F.Type(y)
	if n, ok := l.F.ConstSigned(y); ok && n != 0 && n != -1 {
		return y
	}
	traps := l.imm(ir.OpEq, y, 0)
	if signed && !l.F.Type(x).IsVector() {
		overflows := l.op(ir.OpAnd, l.imm(ir.OpEq, x, 1<<(t.Bits()-1)), l.imm(ir.OpEq, y, -1))
		traps = l.op(ir.OpOr, traps, overflows)
	}
	return l.Select(traps, l.F.Const(t, 1), y)
}

// like returns y with as many lanes as x.
func (l legaliser) like(x, y ir.Value) ir.Value {
	if l.F.Type(y).IsVector() {
		return y
	}
	return l.Splat(y, l.F.Type(x).Lanes())
}

func (l legaliser) magnitude(x ir.Value, signed bool) ir.Value {
	if signed {
		return l.op(ir.OpAbs, x)
	}
	return x
}

// quotient32 works in doubles. They have bits enough that a quotient which is up to 2^-33 too large
// never reaches the next integer; and one that is a little too large never falls short of its own.
func (l legaliser) quotient32(x, y ir.Value, signed bool) ir.Value {
	const overOne = 1 + 0x1p-37
	toFloat, toInt := ir.OpUToF, ir.OpFToU
	if signed {
		toFloat, toInt = ir.OpSToF, ir.OpFToS
	}
	dividend, divisor := l.to(toFloat, ir.F64, x), l.to(toFloat, ir.F64, y)
	t := l.F.Type(divisor)
	var reciprocal ir.Value
	switch {
	case !t.IsVector():
		reciprocal = l.like(x, l.op(ir.OpFDiv, l.F.ConstFloat(t, overOne), divisor))
	case l.AVX512:
		// One step of the third order takes 14 bits to 41.
		guess := l.to(ir.OpFExt, ir.F64, l.guess(ir.EstimateQuotient, l.to(toFloat, ir.F32, y)))
		miss := l.minusProduct(l.F.ConstFloat(t, overOne), divisor, guess)
		reciprocal = l.Op(ir.OpFMA, l.Op(ir.OpFMA, miss, miss, miss), guess, guess)
	default:
		return l.to(toInt, ir.I32, l.op(ir.OpFDiv, dividend, divisor))
	}
	return l.to(toInt, ir.I32, l.op(ir.OpFMul, dividend, reciprocal))
}

// quotient64 is unsigned. Each of two steps takes some 49 bits of the quotient, and never too much,
// since the reciprocal is smaller than four roundings can make up for. At most 1 is then left.
func (l legaliser) quotient64(x, y ir.Value) ir.Value {
	divisor := l.to(ir.OpUToF, ir.F64, y)
	reciprocal := l.like(x, l.op(ir.OpFDiv, l.F.ConstFloat(l.F.Type(divisor), 1-0x1p-50), divisor))
	y = l.like(x, y)
	var parts [2]ir.Value
	for i := range parts {
		parts[i] = l.to(ir.OpFToU, ir.I64, l.op(ir.OpFMul, l.to(ir.OpUToF, ir.F64, x), reciprocal))
		x = l.op(ir.OpSub, x, l.op(ir.OpMul, parts[i], y))
	}
	return l.op(ir.OpAdd, l.op(ir.OpAdd, parts[0], parts[1]), l.to(ir.OpZExt, ir.I64, l.op(ir.OpULe, y, x)))
}

// guess gives 14 bits (with AVX2, 11) of a reciprocal, or of that of a root. In legal IR, OpEstimate means that instruction.
func (l legaliser) guess(kind ir.Estimate, x ir.Value) ir.Value {
	t := l.F.Type(x)
	if kind == ir.EstimateQuotient {
		return l.Emit(ir.OpEstimate, t, uint64(kind), l.F.ConstFloat(t, 1), x)
	}
	return l.Emit(ir.OpEstimate, t, uint64(kind), x)
}

func (l legaliser) minusProduct(from, x, y ir.Value) ir.Value {
	return l.Op(ir.OpFMA, l.Op(ir.OpFNeg, x), y, from)
}

// estimate doubles the bits of AVX-512's guess by one step of Newton's method. That of AVX2 has fewer
// bits and no denormals, and beats the divider only where it saves both a root and a quotient.
func (l legaliser) estimate(in ir.Instr, args []ir.Value) ir.Value {
	kind, x, y := ir.Estimate(in.Aux).Function(), args[0], args[len(args)-1]
	number := func(n float64) ir.Value { return l.F.ConstFloat(in.Type, n) }
	// The guess is exact where it is zero or infinite, and the miss is then NaN or minus infinity.
	better := func(guess, miss, slope ir.Value) ir.Value {
		return l.Select(l.op(ir.OpFLt, number(-1), miss), l.Op(ir.OpFMA, slope, miss, guess), guess)
	}
	switch {
	case kind == ir.EstimateRsqrt && (l.AVX512 || ir.Estimate(in.Aux)&ir.Rough != 0):
		g, share := l.guess(kind, x), number(0.5)
		miss := l.minusProduct(number(1), l.Op(ir.OpFMul, x, g), g)
		if !l.AVX512 { // a step of the third order
			share = l.Op(ir.OpFMA, miss, number(0.375), share)
		}
		return better(g, miss, l.Op(ir.OpFMul, g, share))
	case kind == ir.EstimateRsqrt:
		return l.Op(ir.OpFDiv, number(1), l.Op(ir.OpSqrt, x))
	case !l.AVX512 && kind == ir.EstimateQuotient:
		return l.Op(ir.OpFDiv, x, y)
	case !l.AVX512:
		return l.Op(ir.OpSqrt, x)
	case kind == ir.EstimateSqrt:
		g := l.guess(ir.EstimateRsqrt, x)
		root := l.Op(ir.OpFMul, x, g)
		// Zero and infinity give NaN so far, and are their own roots.
		root = l.Select(l.op(ir.OpFEq, root, root), l.Op(ir.OpFMA, l.Op(ir.OpFMul, g, number(0.5)), l.minusProduct(x, root, root), root), x)
		if in.Flags&ir.FiniteMath != 0 {
			return root
		}
		return l.Select(l.op(ir.OpFLt, x, number(0)), g, root) // which is then NaN
	}
	g := l.guess(kind, y)
	if in.Flags&ir.FiniteMath != 0 {
		quotient := l.Op(ir.OpFMul, x, g)
		refined := l.Op(ir.OpFMA, l.minusProduct(x, quotient, y), g, quotient)
		// Programs count on 1 / (1 + exp(-x)) being 0 where the divisor overflows, whatever their options promise.
		return l.Select(l.op(ir.OpFEq, refined, refined), refined, quotient)
	}
	return l.Op(ir.OpFMul, x, better(g, l.minusProduct(number(1), y, g), g))
}
