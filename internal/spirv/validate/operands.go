// The types of the operands and results of instructions that compute values.

package validate

import (
	"math"

	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
	"github.com/trefoil-cl/trefoil/spirv"
)

func (v *validator) checkOperands() {
	if v.in.Op == spirv.OpSpecConstantOp {
		v.checkSpecialized()
	}
	switch in := v.in; in.Op {
	case spirv.OpUndef, spirv.OpConstantNull:
		v.result(anyValue)
	case spirv.OpConstantTrue, spirv.OpConstantFalse, spirv.OpSpecConstantTrue, spirv.OpSpecConstantFalse:
		v.result(boolean)
	case spirv.OpConstant, spirv.OpSpecConstant:
		v.result(integer | float)
	case spirv.OpConstantSampler:
		v.result(sampler)
	case spirv.OpVariable, spirv.OpUntypedVariableKHR:
		v.checkVariable()
	case spirv.OpLine:
		v.require(v.Def(v.arg(0)).Op == spirv.OpString, "operand 1 must be an OpString")
	case spirv.OpMemberDecorate, spirv.OpMemberName:
		t := v.Def(v.arg(0))
		v.require(t.Op == spirv.OpTypeStruct && uint64(in.Args[1]) < uint64(len(t.Args)), "operand 1 must be a struct type with such a member")
	case spirv.OpGroupDecorate, spirv.OpGroupMemberDecorate:
		v.require(v.Def(v.arg(0)).Op == spirv.OpDecorationGroup, "operand 1 must be an OpDecorationGroup")

	case spirv.OpSNegate, spirv.OpIAdd, spirv.OpISub, spirv.OpIMul, spirv.OpUDiv, spirv.OpSDiv, spirv.OpUMod, spirv.OpSRem, spirv.OpSMod,
		spirv.OpNot, spirv.OpBitwiseAnd, spirv.OpBitwiseOr, spirv.OpBitwiseXor, spirv.OpBitReverse:
		v.valuesAre(0, v.result(anyInteger).Result)
	case spirv.OpFNegate, spirv.OpFAdd, spirv.OpFSub, spirv.OpFMul, spirv.OpFDiv, spirv.OpFRem, spirv.OpFMod, spirv.OpFmaKHR, spirv.OpQuantizeToF16:
		v.valuesAre(0, v.result(anyFloat).Result)
	case spirv.OpLogicalEqual, spirv.OpLogicalNotEqual, spirv.OpLogicalOr, spirv.OpLogicalAnd, spirv.OpLogicalNot:
		v.valuesAre(0, v.result(anyBoolean).Result)
	case spirv.OpCopyObject, spirv.OpExpectKHR:
		v.valuesAre(0, in.Type)
	case spirv.OpShiftLeftLogical, spirv.OpShiftRightLogical, spirv.OpShiftRightArithmetic:
		v.lanewise(1, anyInteger, v.result(anyInteger))
		v.valueIs(0, in.Type)
	case spirv.OpBitCount:
		v.lanewise(0, anyInteger, v.result(anyInteger))
	case spirv.OpBitFieldInsert, spirv.OpBitFieldSExtract, spirv.OpBitFieldUExtract:
		n := len(in.Args)
		v.valueIs(0, v.result(anyInteger).Result)
		v.valueIs(n-3, in.Type)
		v.value(n-2, integer)
		v.value(n-1, integer)
	case spirv.OpIAddCarry, spirv.OpISubBorrow, spirv.OpUMulExtended, spirv.OpSMulExtended:
		t, operand := v.typ(in.Type), v.value(0, anyInteger).Result
		v.valueIs(1, operand)
		v.require(t.Op == spirv.OpTypeStruct && len(t.Args) == 2 && v.same(spirv.ID(t.Args[0]), operand) && v.same(spirv.ID(t.Args[1]), operand),
			"the result type must be a struct of two members of the operands' type")
	case spirv.OpVectorTimesScalar:
		v.valueIs(1, v.result(floats).component)
		v.valueIs(0, in.Type)
	case spirv.OpDot:
		v.resultIs(v.value(0, floats).component)
		v.valueIs(1, v.value(0, floats).Result)
	case spirv.OpSDot, spirv.OpUDot, spirv.OpSUDot, spirv.OpSDotAccSat, spirv.OpUDotAccSat, spirv.OpSUDotAccSat:
		v.result(integer)
		v.valueIs(1, v.value(0, anyInteger).Result)
		if in.Op >= spirv.OpSDotAccSat {
			v.valueIs(2, in.Type)
		}

	case spirv.OpIEqual, spirv.OpINotEqual, spirv.OpUGreaterThan, spirv.OpSGreaterThan, spirv.OpUGreaterThanEqual, spirv.OpSGreaterThanEqual,
		spirv.OpULessThan, spirv.OpSLessThan, spirv.OpULessThanEqual, spirv.OpSLessThanEqual:
		v.valueIs(1, v.lanewise(0, anyInteger, v.result(anyBoolean)).Result)
	case spirv.OpIsNan, spirv.OpIsInf, spirv.OpIsFinite, spirv.OpIsNormal, spirv.OpSignBitSet, spirv.OpLessOrGreater, spirv.OpOrdered, spirv.OpUnordered,
		spirv.OpFOrdEqual, spirv.OpFUnordEqual, spirv.OpFOrdNotEqual, spirv.OpFUnordNotEqual, spirv.OpFOrdLessThan, spirv.OpFUnordLessThan,
		spirv.OpFOrdGreaterThan, spirv.OpFUnordGreaterThan, spirv.OpFOrdLessThanEqual, spirv.OpFUnordLessThanEqual,
		spirv.OpFOrdGreaterThanEqual, spirv.OpFUnordGreaterThanEqual:
		v.valuesAre(1, v.lanewise(0, anyFloat, v.result(anyBoolean)).Result)
	case spirv.OpAny, spirv.OpAll:
		v.result(boolean)
		v.value(0, booleans)
	case spirv.OpSelect:
		t := v.result(anyValue)
		if v.value(0, anyBoolean).class == booleans {
			v.lanewise(0, booleans, t)
		} else {
			v.prefer(t.class&(vector|aggregate) == 0 || v.Version >= spirv.Version14, "selecting a composite by one bool needs SPIR-V 1.4")
		}
		v.valuesAre(1, in.Type)

	case spirv.OpConvertFToU, spirv.OpConvertFToS:
		v.lanewise(0, anyFloat, v.result(anyInteger))
	case spirv.OpConvertSToF, spirv.OpConvertUToF:
		v.lanewise(0, anyInteger, v.result(anyFloat))
	case spirv.OpSatConvertSToU, spirv.OpSatConvertUToS:
		v.lanewise(0, anyInteger, v.result(anyInteger))
	case spirv.OpUConvert, spirv.OpSConvert:
		v.checkResize(anyInteger)
	case spirv.OpFConvert:
		v.checkResize(anyFloat)
	case spirv.OpBitcast:
		v.checkBitcast()

	case spirv.OpPhi:
		v.result(anyValue)
		for i := 0; i < len(in.Args); i += 2 {
			v.valueIs(i, in.Type)
		}
	case spirv.OpBranchConditional:
		v.value(0, boolean)
		v.require(len(in.Args) == 3 || len(in.Args) == 5, "a branch has two weights or none")
	case spirv.OpAssumeTrueKHR:
		v.value(0, boolean)
	case spirv.OpSwitch:
		v.checkSwitch()
	case spirv.OpFunctionCall:
		v.checkCall()
	case spirv.OpExtInst:
		if !v.isDebug() {
			v.checkOpenCLStd()
		}
	default:
		v.checkComposite()
		v.checkMemory()
		v.checkAtomic()
		v.checkGroup()
		v.checkImage()
	}
}

// checkSpecialized leaves v.in at the operation within an OpSpecConstantOp.
func (v *validator) checkSpecialized() {
	op := spirv.Op(v.in.Args[0])
	switch {
	case spirv.OpConvertFToU <= op && op <= spirv.OpBitcast && op != spirv.OpSatConvertSToU && op != spirv.OpSatConvertUToS && op != spirv.OpGenericCastToPtrExplicit,
		spirv.OpSNegate <= op && op <= spirv.OpFMod, spirv.OpLogicalEqual <= op && op <= spirv.OpSLessThanEqual,
		spirv.OpShiftRightLogical <= op && op <= spirv.OpNot,
		op == spirv.OpVectorShuffle, op == spirv.OpCompositeExtract, op == spirv.OpCompositeInsert, isAccessChain(op):
	default:
		v.fail("%v cannot be the operation of a specialisation constant", op)
	}
	for _, f := range v.Fields(v.index) {
		if f.Kind == grammar.IDRef && (f.Start > 1 || op < spirv.OpTypeUntypedPointerKHR) { // an untyped chain starts with a type
			v.checkConstantOperand(f.Start)
		}
	}
	v.in = &spirv.Instruction{Op: op, Type: v.in.Type, Result: v.in.Result, Args: v.in.Args[1:]}
}

func (v *validator) checkResize(c class) {
	t := v.result(c)
	v.prefer(v.lanewise(0, c, t).width != t.width, "the conversion must change the width")
}

func (v *validator) checkBitcast() {
	to := v.result(anyNumber | pointer)
	if from := v.value(0, anyValue); !v.strict && to.class == integer && from.class == booleans && from.lanes == to.width {
		return
	}
	from := v.value(0, anyNumber|pointer)
	if to.class == pointer && from.class == pointer {
		v.require(to.storage() == from.storage(), "OpBitcast cannot change a pointer's storage class")
		return
	}
	size := func(t typ) uint32 {
		if t.class == pointer {
			return v.sizeWidth()
		}
		return t.width * t.lanes
	}
	if size(to) != size(from) {
		v.fail("OpBitcast cannot make the %d bits of %s from the %d of %s", size(to), v.TypeName(to.Result), size(from), v.TypeName(from.Result))
	}
}

func (v *validator) checkSwitch() {
	v.value(0, integer)
	seen := map[[2]uint32]bool{}
	for _, f := range v.Fields(v.index) {
		if f.Kind == grammar.LiteralContextDependentNumber {
			value := [2]uint32{v.in.Args[f.Start], v.in.Args[f.End-1]}
			v.require(!seen[value], "two cases have the same value")
			seen[value] = true
		}
	}
}

func (v *validator) checkCall() {
	callee := v.Def(v.arg(0))
	v.require(callee.Op == spirv.OpFunction, "operand 2 must be a function")
	types := v.signature(callee)
	if len(types) != len(v.in.Args) {
		v.fail("the function has %d parameters, and the call %d arguments", len(types)-1, len(v.in.Args)-1)
	}
	v.resultIs(spirv.ID(types[0]))
	for i := 1; i < len(types); i++ {
		v.valueIs(i, spirv.ID(types[i]))
	}
}

func (v *validator) checkComposite() {
	switch in := v.in; in.Op {
	case spirv.OpConstantComposite, spirv.OpSpecConstantComposite:
		for i := range in.Args {
			v.checkConstantOperand(i)
		}
		v.checkConstituents(v.result(vector | aggregate))
	case spirv.OpCompositeConstruct:
		t := v.result(vector | aggregate)
		if t.class == aggregate {
			v.checkConstituents(t)
			break
		}
		var lanes uint32
		for i := range in.Args {
			part := v.value(i, anyValue)
			if lanes += part.lanes; !v.same(part.component, t.component) {
				v.valueIs(i, t.component)
			}
		}
		if lanes != t.lanes {
			v.fail("%s needs %d components, and gets %d", v.TypeName(in.Type), t.lanes, lanes)
		}
	case spirv.OpCompositeExtract:
		v.resultIs(v.part(v.value(0, vector|aggregate), in.Args[1:]))
	case spirv.OpCompositeInsert:
		v.valueIs(0, v.part(v.result(vector|aggregate), in.Args[2:]))
		v.valueIs(1, in.Type)
	case spirv.OpCopyLogical:
		v.require(v.matchLogically(v.result(aggregate).Result, v.value(0, aggregate).Result, map[[2]spirv.ID]bool{}),
			"the operand and the result must have the same shape")
	case spirv.OpVectorExtractDynamic:
		v.resultIs(v.value(0, vector).component)
		v.value(1, integer)
	case spirv.OpVectorInsertDynamic:
		v.valueIs(1, v.result(vector).component)
		v.valueIs(0, in.Type)
		v.value(2, integer)
	case spirv.OpVectorShuffle:
		t, a, b := v.result(vector), v.value(0, vector), v.value(1, vector)
		v.require(v.same(a.component, t.component) && v.same(b.component, t.component), "both vectors must have the result's component type")
		v.require(len(in.Args)-2 == int(t.lanes), "there must be one index for each component of the result")
		for _, index := range in.Args[2:] {
			if index >= a.lanes+b.lanes && index != math.MaxUint32 {
				v.fail("index %d is beyond the %d components of the two vectors", index, a.lanes+b.lanes)
			}
		}
	}
}

// count returns the number of a composite's parts. An array's may be known only after specialisation.
func (v *validator) count(t typ) (n uint64, known bool) {
	switch t.Op {
	case spirv.OpTypeArray:
		return v.Integer(spirv.ID(t.Args[1]))
	case spirv.OpTypeStruct:
		return uint64(len(t.Args)), true
	}
	return uint64(t.lanes), true
}

// member returns the type of a composite's part.
func (v *validator) member(t typ, index uint64) spirv.ID {
	if t.class&(vector|aggregate) == 0 {
		v.fail("there are too many indices: %s has no parts", v.TypeName(t.Result))
	}
	if n, known := v.count(t); known && index >= n {
		v.fail("index %d is beyond the %d parts of %s", index, n, v.TypeName(t.Result))
	}
	if t.Op == spirv.OpTypeStruct {
		return spirv.ID(t.Args[index])
	}
	return spirv.ID(t.Args[0])
}

func (v *validator) part(t typ, indices []uint32) spirv.ID {
	v.require(len(indices) > 0, "there must be at least one index")
	for _, index := range indices {
		t = v.typ(v.member(t, uint64(index)))
	}
	return t.Result
}

func (v *validator) checkConstituents(t typ) {
	if n, known := v.count(t); known && n != uint64(len(v.in.Args)) {
		v.fail("%s needs %d constituents, and gets %d", v.TypeName(t.Result), n, len(v.in.Args))
	}
	for i := range v.in.Args {
		v.valueIs(i, v.member(t, uint64(i)))
	}
}

func (v *validator) matchLogically(a, b spirv.ID, matched map[[2]spirv.ID]bool) bool {
	s, t := v.typ(a), v.typ(b)
	if s.class != aggregate || matched[[2]spirv.ID{a, b}] {
		return s.class == aggregate || v.same(a, b)
	}
	m, _ := v.count(s)
	if n, _ := v.count(t); s.Op != t.Op || m != n {
		return false
	}
	if s.Op == spirv.OpTypeArray {
		m = 1
	}
	for i := range m {
		if !v.matchLogically(spirv.ID(s.Args[i]), spirv.ID(t.Args[i]), matched) {
			return false
		}
	}
	matched[[2]spirv.ID{a, b}] = true
	return true
}
