package sim

// This file says what each instruction does, by the PTX manual. Where that is an op of the IR, ir.Eval
// does the arithmetic.

import (
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

type action = func(*thread, *step)

// formula computes a result from up to three operands.
type formula = func(a, b, c uint64) uint64

// dataType is a suffix such as .s32.
type dataType struct {
	ir.Type
	signed bool
}

func typeNamed(word string) dataType {
	if float, ok := map[string]ir.Type{"f16": ir.F16, "f16x2": ir.F16.Vec(2), "f32": ir.F32, "f64": ir.F64, "pred": ir.Bool}[word]; ok {
		return dataType{Type: float}
	}
	return dataType{ir.Int(integer(word[1:])), word[0] == 's'}
}

// operations has the op for signed, other and float types.
var operations = map[string][3]ir.Op{
	"add": {ir.OpAdd, ir.OpAdd, ir.OpFAdd}, "sub": {ir.OpSub, ir.OpSub, ir.OpFSub}, "mul": {2: ir.OpFMul},
	"lo": {ir.OpMul, ir.OpMul}, "hi": {ir.OpSMulHi, ir.OpUMulHi}, "div": {ir.OpSDiv, ir.OpUDiv, ir.OpFDiv}, "rem": {ir.OpSRem, ir.OpURem},
	"min": {ir.OpSMin, ir.OpUMin, ir.OpFMin}, "max": {ir.OpSMax, ir.OpUMax, ir.OpFMax}, "abs": {ir.OpAbs, 0, ir.OpFAbs},
	"and": {1: ir.OpAnd}, "or": {1: ir.OpOr}, "xor": {1: ir.OpXor}, "shl": {1: ir.OpShl}, "shr": {ir.OpAShr, ir.OpLShr},
	"clz": {1: ir.OpClz}, "popc": {1: ir.OpPopcount}, "neg": {2: ir.OpFNeg}, "fma": {2: ir.OpFMA}, "sqrt": {2: ir.OpSqrt},
	"eq": {ir.OpEq, ir.OpEq, ir.OpFEq}, "ne": {ir.OpNe, ir.OpNe}, "neu": {2: ir.OpFNe}, "nan": {2: ir.OpFUnordered},
	"lt": {ir.OpSLt, ir.OpULt, ir.OpFLt}, "le": {ir.OpSLe, ir.OpULe, ir.OpFLe},
	"rmi": {2: ir.OpFloor}, "rpi": {2: ir.OpCeil}, "rzi": {2: ir.OpRoundZero}, "rni": {2: ir.OpRoundEven},
}

func (t dataType) op(name string) ir.Op {
	column := 1
	if t.signed {
		column = 0
	} else if t.IsFloat() {
		column = 2
	}
	if operations[name][column] == ir.OpInvalid {
		panic("the operation is unknown")
	}
	return operations[name][column]
}

var estimates = map[string]ir.Estimate{
	"div": ir.EstimateQuotient, "rcp": ir.EstimateQuotient, "sqrt": ir.EstimateSqrt, "rsqrt": ir.EstimateRsqrt,
	"ex2": ir.EstimateExp2, "lg2": ir.EstimateLog2, "sin": ir.EstimateSin, "cos": ir.EstimateCos,
}

func decode(s *step) action {
	switch name := s.words[0]; {
	case name == "ret":
		return func(t *thread, _ *step) {
			if last := len(t.returns) - 1; last >= 0 {
				t.next, t.returns = t.returns[last], t.returns[:last]
			} else {
				t.state = exited
			}
		}
	case name == "exit":
		return func(t *thread, _ *step) { t.state = exited }
	case name == "fence":
		return func(*thread, *step) {}
	case name == "shfl", name == "vote", name == "activemask", name == "bar" && s.words[1] == "warp":
		return func(t *thread, s *step) { t.state, t.waits = atWarp, s }
	case name == "bar", name == "barrier":
		return func(t *thread, _ *step) { t.state = atBarrier }
	case name == "isspacep":
		where := spaces[s.words[1]]
		return apply(func(a, _, _ uint64) uint64 {
			return ir.Eval(ir.OpEq, ir.Bool, ir.I64, uint64(spaceOf(a)), uint64(where), 0)
		})
	}
	of := typeNamed(s.words[len(s.words)-1])
	switch name := s.words[0]; {
	case name == "ld":
		return decodeLoad(s, of.Size())
	case name == "st":
		return decodeStore(s, of.Size())
	case name == "atom":
		return decodeAtomic(s, of)
	case name == "mov" && strings.HasPrefix(strings.Fields(s.text)[1], "{"):
		half := ir.Int(of.Bits() / 2)
		return func(t *thread, s *step) {
			t.set(s.operands[0], t.get(s.operands[2])&half.Ones())
			t.set(s.operands[1], t.get(s.operands[2])>>half.Bits()&half.Ones())
		}
	case name == "cvt":
		return apply(conversion(s.words[1], typeNamed(s.words[len(s.words)-2]), of))
	case slices.Contains(s.words, "approx"), slices.Contains(s.words, "full"):
		return apply(estimate(s.words))
	}
	return apply(arithmetic(s, of))
}

func apply(compute formula) action {
	return func(t *thread, s *step) {
		var x [3]uint64
		for i, operand := range s.operands[1:] {
			x[i] = t.get(operand)
		}
		t.set(s.operands[0], compute(x[0], x[1], x[2]))
	}
}

func estimate(words []string) formula {
	kind := estimates[words[0]]
	if slices.Contains(words, "ftz") {
		kind |= ir.Rough
	}
	if words[0] == "rcp" {
		return func(a, _, _ uint64) uint64 { return kind.Eval(ir.FloatBits(ir.F32, 1), a) }
	}
	return func(a, b, _ uint64) uint64 { return kind.Eval(a, b) }
}

func arithmetic(s *step, of dataType) formula {
	const word = math.MaxUint32
	name, ones := s.words[0], of.Ones()
	switch name {
	case "mov":
		if len(s.operands) == 3 {
			half := ir.Int(of.Bits() / 2)
			return func(a, b, _ uint64) uint64 { return (a&half.Ones() | b<<half.Bits()) & ones }
		}
		return func(a, _, _ uint64) uint64 { return a & ones }
	case "cvta":
		return func(a, _, _ uint64) uint64 { return a + windowStart(spaces[s.words[1]]) }
	case "not":
		return func(a, _, _ uint64) uint64 { return ^a & ones }
	case "selp":
		return func(a, b, c uint64) uint64 { return ir.Eval(ir.OpSelect, of.Type, ir.Bool, c, a, b) & ones }
	case "brev":
		return func(a, _, _ uint64) uint64 { return bits.Reverse64(a) >> (64 - of.Bits()) }
	case "bfe":
		return func(a, b, c uint64) uint64 { return a & word >> b & (1<<c - 1) }
	case "shf":
		return func(a, b, c uint64) uint64 { return (b<<32 | a&word) << (c & 31) >> 32 }
	case "prmt":
		return func(a, b, c uint64) (picked uint64) {
			for i := range 4 {
				picked |= (b<<32 | a&word) >> (c >> (4 * i) & 7 * 8) & 0xff << (8 * i)
			}
			return picked
		}
	case "setp", "mul":
		if s.words[1] == "wide" {
			extend := conversion("", dataType{Type: ir.I64}, of)
			return func(a, b, _ uint64) uint64 { return extend(a, 0, 0) * extend(b, 0, 0) }
		} else if s.words[1] != "rn" {
			name = s.words[1]
		}
	}
	op, t := of.op(name), of.Elem()
	return func(a, b, c uint64) (result uint64) {
		for lane := range of.Lanes() {
			at := lane * t.Bits()
			result |= evaluate(op, t, a>>at&ones, b>>at&ones, c>>at&ones) << at
		}
		return result
	}
}

// evaluate differs from ir.Eval where PTX does, or leaves the result open.
func evaluate(op ir.Op, t ir.Type, a, b, c uint64) uint64 {
	switch width := uint64(t.Bits()); {
	case op >= ir.OpSDiv && op <= ir.OpURem && b == 0:
		return t.Ones()
	case op == ir.OpAShr:
		b = min(b&math.MaxUint32, width-1)
	case (op == ir.OpShl || op == ir.OpLShr) && b&math.MaxUint32 >= width:
		return 0
	case op == ir.OpFMin && a^b == 1<<(width-1) && a&b == 0:
		return a | b
	case op == ir.OpFMax && a^b == 1<<(width-1) && a&b == 0:
		return 0
	}
	result := ir.Eval(op, t, t, a, b, c)
	if op.Info().Class == ir.ClassFloat && math.IsNaN(ir.FloatValue(t, result)) {
		return t.Ones() >> 1
	}
	return result
}

func conversion(rounding string, to, from dataType) formula {
	op := ir.OpZExt // which also cuts
	switch {
	case to.IsFloat() && to == from:
		op = to.op(rounding)
	case to.IsFloat() && from.IsFloat():
		op = ir.OpFTrunc
	case from.IsFloat():
		return func(a, _, _ uint64) uint64 { return saturate(math.Trunc(ir.FloatValue(from.Type, a&from.Ones())), to) }
	case to.IsFloat() && from.signed:
		op = ir.OpSToF
	case to.IsFloat():
		op = ir.OpUToF
	case from.signed:
		op = ir.OpSExt
	}
	return func(a, _, _ uint64) uint64 { return ir.Eval(op, to.Type, from.Type, a&from.Ones(), 0, 0) }
}

func saturate(x float64, to dataType) uint64 {
	least, most := 0.0, to.Ones()
	if to.signed {
		least, most = -math.Ldexp(1, to.Bits()-1), most>>1
	}
	switch {
	case math.IsNaN(x):
		return 0
	case x >= float64(most):
		return most
	case x < 0:
		return uint64(int64(max(x, least))) & to.Ones()
	}
	return uint64(x)
}
