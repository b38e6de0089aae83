package spirvir

// This file writes the IR's arithmetic. Where SPIR-V leaves undefined what the IR defines, as for a
// long shift or a division by zero, the operands are made safe first.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
	"github.com/trefoil-cl/trefoil/spirv"
)

// exportedOps holds the instruction for each op that has one with the same operands.
var exportedOps = [ir.NumOps]spirv.Op{
	ir.OpAdd: spirv.OpIAdd, ir.OpSub: spirv.OpISub, ir.OpMul: spirv.OpIMul,
	ir.OpSDiv: spirv.OpSDiv, ir.OpUDiv: spirv.OpUDiv, ir.OpSRem: spirv.OpSRem, ir.OpURem: spirv.OpUMod,
	ir.OpAnd: spirv.OpBitwiseAnd, ir.OpOr: spirv.OpBitwiseOr, ir.OpXor: spirv.OpBitwiseXor,
	ir.OpShl: spirv.OpShiftLeftLogical, ir.OpLShr: spirv.OpShiftRightLogical, ir.OpAShr: spirv.OpShiftRightArithmetic,
	ir.OpFAdd: spirv.OpFAdd, ir.OpFSub: spirv.OpFSub, ir.OpFMul: spirv.OpFMul, ir.OpFDiv: spirv.OpFDiv,
	ir.OpFNeg: spirv.OpFNegate,

	ir.OpEq: spirv.OpIEqual, ir.OpNe: spirv.OpINotEqual, ir.OpSLt: spirv.OpSLessThan, ir.OpSLe: spirv.OpSLessThanEqual,
	ir.OpULt: spirv.OpULessThan, ir.OpULe: spirv.OpULessThanEqual,
	ir.OpFEq: spirv.OpFOrdEqual, ir.OpFNe: spirv.OpFUnordNotEqual, ir.OpFLt: spirv.OpFOrdLessThan,
	ir.OpFLe: spirv.OpFOrdLessThanEqual, ir.OpFUnordered: spirv.OpUnordered,

	ir.OpTrunc: spirv.OpUConvert, ir.OpZExt: spirv.OpUConvert, ir.OpSExt: spirv.OpSConvert,
	ir.OpFExt: spirv.OpFConvert, ir.OpFTrunc: spirv.OpFConvert, ir.OpSToF: spirv.OpConvertSToF,
	ir.OpUToF: spirv.OpConvertUToF, ir.OpFToS: spirv.OpConvertFToS, ir.OpFToU: spirv.OpConvertFToU,
	ir.OpBitcast: spirv.OpBitcast, ir.OpIntToPtr: spirv.OpConvertUToPtr, ir.OpVector: spirv.OpCompositeConstruct,
}

// exportedExtOps is exportedOps for OpenCL.std.
var exportedExtOps = [ir.NumOps]string{
	ir.OpSMulHi: "s_mul_hi", ir.OpUMulHi: "u_mul_hi", ir.OpRotL: "rotate",
	ir.OpSMin: "s_min", ir.OpSMax: "s_max", ir.OpUMin: "u_min", ir.OpUMax: "u_max",
	ir.OpAbs: "s_abs", ir.OpClz: "clz", ir.OpCtz: "ctz", ir.OpPopcount: "popcount",
	ir.OpFMA: "fma", ir.OpFAbs: "fabs", ir.OpSqrt: "sqrt", ir.OpFloor: "floor", ir.OpCeil: "ceil",
	ir.OpRoundZero: "trunc", ir.OpRoundEven: "rint",
}

// extended writes an instruction of OpenCL.std.
func (e *funcExporter) extended(name string, t *outType, args ...uint32) outValue {
	entry := grammar.OpenCLStd.Named(name)
	if entry == nil {
		e.fail("it has no instruction for '%s'", name)
	}
	if e.openCLStd == 0 {
		e.openCLStd = e.newID()
	}
	return e.emit(spirv.OpExtInst, t, append([]uint32{e.openCLStd, entry.Value}, args...)...)
}

func (e *funcExporter) instruction(v ir.Value) outValue {
	in, args := e.f.Instr(v), e.f.Args(v)
	switch in.Op {
	case ir.OpPtrAdd, ir.OpSpaceCast, ir.OpInSpace, ir.OpLoad, ir.OpStore, ir.OpCopy, ir.OpFill:
		return e.memory(v)
	case ir.OpAtomicLoad, ir.OpAtomicStore, ir.OpAtomicRMW, ir.OpAtomicCAS, ir.OpFence, ir.OpBarrier, ir.OpSubGroupBarrier:
		return e.synchronise(v)
	case ir.OpCall:
		return e.call(v)
	case ir.OpPrintf:
		return e.printf(args)
	case ir.OpQuery:
		return e.query(in.Query())
	case ir.OpPtrToInt:
		return e.emit(spirv.OpConvertPtrToU, e.typeOf(ir.I64), e.value(args[0]).id)
	case ir.OpSelect:
		t, condition := e.typeFor(v, args[1]), e.value(args[0])
		return e.emit(spirv.OpSelect, t, e.splat(condition, in.Type.Lanes()).id, e.as(args[1], t), e.as(args[2], t))
	}

	t, ids := e.typeOf(in.Type), make([]uint32, len(args))
	for i, arg := range args {
		switch {
		case e.f.Type(arg).IsPtr(): // before version 1.4, only integers compare
			ids[i] = e.emit(spirv.OpConvertPtrToU, e.typeOf(ir.I64), e.value(arg).id).id
		case e.Exact:
			ids[i] = e.id(arg)
		case i == 1 && in.Op >= ir.OpShl && in.Op <= ir.OpAShr:
			ids[i] = e.shiftCount(arg)
		case i == 1 && in.Op >= ir.OpSDiv && in.Op <= ir.OpURem:
			ids[i] = e.divisor(ids[0], arg, in.Op == ir.OpSDiv || in.Op == ir.OpSRem)
		default:
			ids[i] = e.id(arg)
		}
	}
	if result := e.irregular(v, t, ids); result.t != nil {
		return result
	}
	if name := exportedExtOps[in.Op]; name != "" {
		return e.extended(name, t, ids...)
	}
	if exportedOps[in.Op] == 0 {
		e.fail("it has no instruction for '%v'", in.Op)
	}
	result := e.emit(exportedOps[in.Op], t, ids...)
	e.qualify(result.id, in)
	return result
}

// irregular writes v unless the tables serve for it.
func (e *funcExporter) irregular(v ir.Value, t *outType, ids []uint32) outValue {
	switch in := e.f.Instr(v); in.Op {
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		if in.Type.IsBool() {
			return e.emit([...]spirv.Op{spirv.OpLogicalAnd, spirv.OpLogicalOr, spirv.OpLogicalNotEqual}[in.Op-ir.OpAnd], t, ids...)
		}
	case ir.OpZExt, ir.OpSExt:
		if e.f.Type(e.f.Arg(v, 0)).IsBool() {
			return e.truthAsInteger(ids[0], in.Type, in.Op == ir.OpSExt)
		}
	case ir.OpFMA:
		if in.Flags&ir.Contracted != 0 {
			return e.extended("mad", t, ids...)
		}
	case ir.OpFMin, ir.OpFMax: // fmin and fmax may give either zero
		truth, compare := e.typeOf(in.Type.WithElem(ir.Bool)), spirv.OpFOrdLessThan
		if in.Op == ir.OpFMax {
			compare = spirv.OpFOrdGreaterThan
		}
		first := e.emit(spirv.OpLogicalOr, truth, e.emit(compare, truth, ids...).id, e.emit(spirv.OpIsNan, truth, ids[1]).id)
		return e.emit(spirv.OpSelect, t, first.id, ids[0], ids[1])
	case ir.OpSplat:
		return e.splat(e.value(e.f.Arg(v, 0)), in.Type.Lanes())
	case ir.OpExtract:
		return e.emit(spirv.OpCompositeExtract, t, ids[0], uint32(in.Aux))
	case ir.OpInsert:
		return e.emit(spirv.OpCompositeInsert, t, ids[1], ids[0], uint32(in.Aux))
	case ir.OpShuffle:
		for _, lane := range e.f.Indices(v) {
			ids = append(ids, uint32(lane))
		}
		return e.emit(spirv.OpVectorShuffle, t, ids...)
	case ir.OpSubGroupShuffle:
		return e.subGroupShuffle(spirv.OpGroupNonUniformShuffle, t, ids[0], ids[1])
	}
	return outValue{}
}

// qualify passes an instruction's flags on, as far as the version allows.
func (e *funcExporter) qualify(id uint32, in *ir.Instr) {
	if in.Flags&ir.NoSignedWrap != 0 && e.Version >= spirv.Version14 && (in.Op <= ir.OpMul || in.Op == ir.OpShl) {
		e.decorate(id, spirv.DecorationNoSignedWrap)
	}
	if in.Op < ir.OpFAdd || in.Op > ir.OpFDiv {
		return
	}
	var mode spirv.FPFastMathMode
	if in.Flags&ir.FiniteMath != 0 {
		mode |= spirv.FPFastMathModeNotNaN | spirv.FPFastMathModeNotInf
	}
	if in.Flags&ir.NoSignedZeros != 0 {
		mode |= spirv.FPFastMathModeNSZ
	}
	if in.Flags&ir.UnsafeMath != 0 {
		if mode |= spirv.FPFastMathModeAllowRecip; in.Flags&ir.FiniteMath != 0 { // Fast implies all the others
			mode |= spirv.FPFastMathModeFast
		}
	}
	if mode != 0 {
		e.decorate(id, spirv.DecorationFPFastMathMode, uint32(mode))
	}
}

func (e *funcExporter) shiftCount(count ir.Value) uint32 {
	t := e.f.Type(count)
	mask := uint64(t.Bits() - 1)
	if bits, known := e.f.ConstBits(count); known {
		return e.constant(t, bits&mask).id
	}
	return e.emit(spirv.OpBitwiseAnd, e.typeOf(t), e.id(count), e.constant(t, mask).id).id
}

// divisor returns d, or 1 where the division could trap. That gives just the IR's results.
func (e *funcExporter) divisor(dividend uint32, d ir.Value, signed bool) uint32 {
	t, id := e.f.Type(d), e.id(d)
	if n, known := e.f.ConstSigned(d); known && n != 0 && (n != -1 || !signed) {
		return id
	}
	truth := e.typeOf(t.WithElem(ir.Bool))
	equals := func(id uint32, bits uint64) uint32 {
		return e.emit(spirv.OpIEqual, truth, id, e.constant(t, bits).id).id
	}
	traps := equals(id, 0)
	if signed {
		overflows := e.emit(spirv.OpLogicalAnd, truth, equals(dividend, 1<<(t.Bits()-1)), equals(id, t.Ones()))
		traps = e.emit(spirv.OpLogicalOr, truth, traps, overflows.id).id
	}
	return e.emit(spirv.OpSelect, e.typeOf(t), traps, e.constant(t, 1).id, id).id
}

// truthAsInteger gives 0 for false, and for true 1 or all ones.
func (e *funcExporter) truthAsInteger(truth uint32, t ir.Type, allOnes bool) outValue {
	bits := uint64(1)
	if allOnes {
		bits = t.Ones()
	}
	return e.emit(spirv.OpSelect, e.typeOf(t), truth, e.constant(t, bits).id, e.constant(t, 0).id)
}

// splat repeats a scalar, and leaves a vector as it is.
func (e *funcExporter) splat(x outValue, lanes int) outValue {
	if lanes == 1 || x.t.value.IsVector() {
		return x
	}
	return e.emit(spirv.OpCompositeConstruct, e.typeOf(x.t.value.Vec(lanes)), slices.Repeat([]uint32{x.id}, lanes)...)
}

func (e *funcExporter) call(v ir.Value) outValue {
	callee := e.funcs[e.f.Callee(v)]
	if callee == nil {
		return e.builtin(e.f.Callee(v), e.f.Args(v))
	}
	ids := []uint32{callee.id}
	for i, arg := range e.f.Args(v) {
		ids = append(ids, e.as(arg, callee.params[i]))
	}
	e.out.uses = append(e.out.uses, callee.uses...)
	return e.emit(spirv.OpFunctionCall, callee.result, ids...)
}

func (e *funcExporter) printf(args []ir.Value) outValue {
	ids := make([]uint32, len(args))
	for i, arg := range args {
		ids[i] = e.id(arg)
	}
	return e.extended("printf", e.typeOf(ir.I32), ids...)
}
