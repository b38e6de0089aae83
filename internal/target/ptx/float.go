package ptx

// This file selects float arithmetic and conversions. Every operation names its rounding, which stops the
// driver from contracting it. Halves are added and multiplied in pairs; for the rest they go through
// float, which has enough digits that rounding twice changes nothing.

import (
	"fmt"
	"slices"
	"strconv"
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

var floatOps = [ir.NumOps]string{
	ir.OpFAdd: "add.rn", ir.OpFSub: "sub.rn", ir.OpFMul: "mul.rn", ir.OpFDiv: "div.rn", ir.OpFMA: "fma.rn",
	ir.OpFMin: "min", ir.OpFMax: "max", ir.OpFNeg: "neg", ir.OpFAbs: "abs", ir.OpSqrt: "sqrt.rn",
	ir.OpFloor: "cvt.rmi", ir.OpCeil: "cvt.rpi", ir.OpRoundZero: "cvt.rzi", ir.OpRoundEven: "cvt.rni",
	ir.OpFEq: "setp.eq", ir.OpFNe: "setp.neu", ir.OpFLt: "setp.lt", ir.OpFLe: "setp.le", ir.OpFUnordered: "setp.nan",
}

var pairedOps = [ir.NumOps]string{
	ir.OpFAdd: "add.rn.f16x2", ir.OpFSub: "sub.rn.f16x2", ir.OpFMul: "mul.rn.f16x2", ir.OpFMA: "fma.rn.f16x2",
}

func floatSuffix(t ir.Type) string { return "." + t.Kind.String() }

func (f *function) pairedHalves(opcode string, operands [][]operand) (result []operand) {
	lanes := len(operands[0])
	for lane := 0; lane < lanes; lane += 2 {
		pairs := make([]operand, len(operands))
		for i, x := range operands {
			if pairs[i] = x[lane]; lane+1 < lanes {
				pairs[i] = f.join(x[lane], x[lane+1], 16)
			}
			pairs[i] = f.inRegister(pairs[i])
		}
		result = append(result, f.regroup([]operand{f.op(word, opcode, pairs...)}, 32, 16)...)
	}
	return result[:lanes]
}

func (f *function) float(op ir.Op, t ir.Type, x []operand) operand {
	c, suffix := x[0].class, floatSuffix(t)
	switch {
	case op == ir.OpFNeg || op == ir.OpFAbs:
		return f.changeSign(op, t, x[0])
	case t == ir.F16:
		for i := range x {
			x[i] = f.convert(ir.OpFExt, ir.F32, t, x[i])
		}
		return f.convert(ir.OpFTrunc, t, ir.F32, f.float(op, ir.F32, x))
	case f.Exact && (op == ir.OpFMin || op == ir.OpFMax):
		// The instruction takes -0 to be less than +0.
		return f.choose(f.compareFloats(ir.OpFEq, t, x[0], x[1]), x[1], f.op(c, floatOps[op]+suffix, x...))
	case op >= ir.OpFloor && op <= ir.OpRoundEven:
		suffix += suffix
	}
	return f.op(c, floatOps[op]+suffix, x...)
}

func (f *function) changeSign(op ir.Op, t ir.Type, x operand) operand {
	bitwise, mask := ir.OpXor, uint64(1)<<(t.Bits()-1)
	if op == ir.OpFAbs {
		bitwise, mask = ir.OpAnd, mask-1
	}
	result := f.op(x.class, integerOpcode(bitwise, x.class), x, constant(x.class, mask))
	if t != ir.F16 {
		result.modified = f.op(x.class, floatOps[op]+floatSuffix(t), x).reg
	}
	return result
}

func (f *function) compareFloats(op ir.Op, t ir.Type, x, y operand) operand {
	if t == ir.F16 {
		x, y, t = f.convert(ir.OpFExt, ir.F32, t, x), f.convert(ir.OpFExt, ir.F32, t, y), ir.F32
	}
	return f.op(predicate, floatOps[op]+floatSuffix(t), x, y)
}

func (f *function) convert(op ir.Op, to, from ir.Type, x operand) operand {
	sign, how := ".u", zeroExtended
	if op == ir.OpSToF || op == ir.OpFToS {
		sign, how = ".s", signExtended
	}
	integer := func(t ir.Type) string { return sign + strconv.Itoa(max(t.Bits(), 32)) }
	var opcode string
	switch op {
	case ir.OpFExt:
		opcode = "cvt" + floatSuffix(to) + floatSuffix(from)
	case ir.OpFTrunc:
		opcode = "cvt.rn" + floatSuffix(to) + floatSuffix(from)
	case ir.OpSToF, ir.OpUToF:
		opcode, x = "cvt.rn"+floatSuffix(to)+integer(from), f.clean(x, from, how)
	case ir.OpFToS, ir.OpFToU:
		opcode = "cvt.rzi" + integer(to) + floatSuffix(from)
	default:
		return f.resize(op, to, from, x)
	}
	if x.isConstant() && op != ir.OpFToS && op != ir.OpFToU {
		return constant(classOf(to), ir.Eval(op, to, from, x.bits&from.Ones(), 0, 0))
	}
	if from == ir.F16 {
		x = f.narrow(x)
	}
	if to == ir.F16 {
		return f.op(word, "cvt.u32.u16", f.op(short, opcode, f.inRegister(x)))
	}
	return f.op(classOf(to), opcode, f.inRegister(x))
}

var estimateOps = [ir.NumEstimates]string{
	ir.EstimateQuotient: "div.full", ir.EstimateSqrt: "sqrt.approx", ir.EstimateRsqrt: "rsqrt.approx",
	ir.EstimateExp2: "ex2.approx", ir.EstimateLog2: "lg2.approx", ir.EstimateSin: "sin.approx", ir.EstimateCos: "cos.approx",
}

func (f *function) estimate(in *ir.Instr, x []operand) operand {
	kind, rough := ir.Estimate(in.Aux).Function(), ir.Estimate(in.Aux)&ir.Rough != 0
	opcode, flush := estimateOps[kind], ""
	if rough {
		flush = ".ftz"
	}
	switch {
	case kind != ir.EstimateQuotient:
	case x[0].isConstant() && x[0].bits == ir.FloatBits(ir.F32, 1):
		opcode, x = "rcp.approx", x[1:]
	case rough:
		opcode = "div.approx"
	}
	x = slices.Clone(x)
	if last := &x[len(x)-1]; last.isConstant() {
		// The driver would fold it to the exact value, which a variant without the constant does not give.
		zero := f.fromBlock(word, f.code.RangeAt+int(unsafe.Offsetof(Range{}.WorkDim))+4)
		*last = f.op(word, "or.b32", zero, *last)
	}
	return f.op(word, fmt.Sprint(opcode, flush, ".f32"), x...)
}
