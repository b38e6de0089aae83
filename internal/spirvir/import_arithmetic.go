package spirvir

// This file translates arithmetic, comparisons and conversions.

import (
	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
	"github.com/trefoil-cl/trefoil/spirv"
)

// mathFlags returns what the build options and an instruction's decoration allow.
func (im *importer) mathFlags(e *entry) (flags ir.Flags) {
	const finite = spirv.FPFastMathModeNotNaN | spirv.FPFastMathModeNotInf
	const unsafe = spirv.FPFastMathModeNSZ | spirv.FPFastMathModeAllowRecip | spirv.FPFastMathModeAllowContract |
		spirv.FPFastMathModeAllowReassoc | spirv.FPFastMathModeAllowTransform
	var mode spirv.FPFastMathMode
	if args, ok := e.decoration(spirv.DecorationFPFastMathMode); ok {
		mode = spirv.FPFastMathMode(args[0])
	}
	if mode&spirv.FPFastMathModeFast != 0 {
		mode = finite | unsafe
	}
	if im.config.FiniteMath || mode&finite == finite {
		flags |= ir.FiniteMath
	}
	if im.config.NoSignedZeros || mode&spirv.FPFastMathModeNSZ != 0 {
		flags |= ir.NoSignedZeros
	}
	if im.config.UnsafeMath || mode&unsafe == unsafe {
		flags |= ir.UnsafeMath
	}
	return flags
}

// binaryOp returns the op that does just what an instruction with two operands does.
func binaryOp(op spirv.Op) ir.Op {
	switch op {
	case spirv.OpIAdd:
		return ir.OpAdd
	case spirv.OpISub:
		return ir.OpSub
	case spirv.OpIMul:
		return ir.OpMul
	case spirv.OpSDiv:
		return ir.OpSDiv
	case spirv.OpUDiv:
		return ir.OpUDiv
	case spirv.OpSRem:
		return ir.OpSRem
	case spirv.OpUMod:
		return ir.OpURem
	case spirv.OpBitwiseAnd, spirv.OpLogicalAnd:
		return ir.OpAnd
	case spirv.OpBitwiseOr, spirv.OpLogicalOr:
		return ir.OpOr
	case spirv.OpBitwiseXor, spirv.OpLogicalNotEqual:
		return ir.OpXor
	case spirv.OpShiftLeftLogical:
		return ir.OpShl
	case spirv.OpShiftRightLogical:
		return ir.OpLShr
	case spirv.OpShiftRightArithmetic:
		return ir.OpAShr
	case spirv.OpFAdd:
		return ir.OpFAdd
	case spirv.OpFSub:
		return ir.OpFSub
	case spirv.OpFMul:
		return ir.OpFMul
	case spirv.OpFDiv:
		return ir.OpFDiv
	}
	return ir.OpInvalid
}

func (im *importer) float(op ir.Op, args ...ir.Value) ir.Value {
	return im.Flag(im.Op(op, args...), im.flags)
}

func (im *importer) binary(e *entry, op ir.Op, ids []uint32) ir.Value {
	if x, y, ok := im.addresses(ids); ok && op == ir.OpSub {
		return im.Resize(e.typ.value, im.Op(op, x, y), true)
	}
	x, y := im.value(ids[0]), im.value(ids[1])
	if op == ir.OpShl || op == ir.OpLShr || op == ir.OpAShr { // the count may have another width
		y = im.Resize(im.F.Type(x), y, false)
	}
	if value := im.plainForm(op, x, y); value != ir.None {
		return value
	}
	switch {
	case e.typ.value.IsFloat():
		return im.float(op, x, y)
	case (op == ir.OpAdd || op == ir.OpSub || op == ir.OpMul || op == ir.OpShl) && e.has(spirv.DecorationNoSignedWrap):
		return im.Flag(im.Op(op, x, y), ir.NoSignedWrap)
	}
	return im.Op(op, x, y)
}

func (im *importer) arithmetic(e *entry, in *spirv.Instruction) (ir.Value, bool) {
	if op := binaryOp(in.Op); op != ir.OpInvalid {
		return im.binary(e, op, in.Args), true
	}
	if row, ok := findOp(plainOps, in.Op); ok {
		return im.callPlain(row, e.typ.value, in.Args), true
	}
	arg := func(i int) ir.Value { return im.value(in.Args[i]) }
	var value ir.Value
	switch in.Op {
	case spirv.OpSNegate:
		value = im.Op(ir.OpSub, im.F.Const(e.typ.value, 0), arg(0))
	case spirv.OpFNegate:
		value = im.float(ir.OpFNeg, arg(0))
	case spirv.OpNot, spirv.OpLogicalNot:
		value = im.Not(arg(0))
	case spirv.OpLogicalEqual:
		value = im.Not(im.Op(ir.OpXor, arg(0), arg(1)))
	case spirv.OpBitCount:
		value = im.Resize(e.typ.value, im.Op(ir.OpPopcount, arg(0)), false)
	case spirv.OpSMod: // the remainder with the divisor's sign
		y := arg(1)
		r := im.Op(ir.OpSRem, arg(0), y)
		differ := im.Op(ir.OpAnd, im.OpImm(ir.OpNe, r, 0), im.OpImm(ir.OpSLt, im.Op(ir.OpXor, r, y), 0))
		value = im.Select(differ, im.Op(ir.OpAdd, r, y), r)
	case spirv.OpFMod:
		t, args := e.typ.value, im.arguments(floatNumbers, in.Args)
		r := im.callBuiltin("fmod", t, args...)
		signed := im.callBuiltin("copysign", t, argument{r, e.typ.std}, args[1])
		value = im.Select(im.Op(ir.OpFEq, r, signed), signed, im.float(ir.OpFAdd, r, args[1].value))
	case spirv.OpVectorTimesScalar:
		value = im.float(ir.OpFMul, arg(0), im.Splat(arg(1), e.typ.value.Lanes()))
	case spirv.OpDot:
		if im.typeOf(in.Args[0]).count <= 4 {
			return im.callBuiltin("dot", e.typ.value, im.arguments(floatNumbers, in.Args)...), true
		}
		value = im.reduce(ir.OpFAdd, im.float(ir.OpFMul, arg(0), arg(1)))
	case spirv.OpAny:
		value = im.reduce(ir.OpOr, arg(0))
	case spirv.OpAll:
		value = im.reduce(ir.OpAnd, arg(0))
	case spirv.OpIAddCarry, spirv.OpISubBorrow, spirv.OpUMulExtended, spirv.OpSMulExtended:
		low, high := im.extendedArithmetic(in.Op, arg(0), arg(1))
		value = im.assemble(e.typ, low, high)
	case spirv.OpSDot, spirv.OpUDot, spirv.OpSUDot, spirv.OpSDotAccSat, spirv.OpUDotAccSat, spirv.OpSUDotAccSat:
		value = im.integerDot(e.typ, in)
	default:
		return ir.None, false
	}
	return value, true
}

func (im *importer) reduce(op ir.Op, vector ir.Value) ir.Value {
	value := im.Extract(vector, 0)
	for lane := 1; lane < im.F.Type(vector).Lanes(); lane++ {
		value = im.Op(op, value, im.Extract(vector, lane))
	}
	return value
}

func (im *importer) extendedArithmetic(op spirv.Op, x, y ir.Value) (low, high ir.Value) {
	switch t := im.F.Type(x); op {
	case spirv.OpIAddCarry:
		low = im.Op(ir.OpAdd, x, y)
		return low, im.Convert(ir.OpZExt, t, im.Op(ir.OpULt, low, x))
	case spirv.OpISubBorrow:
		return im.Op(ir.OpSub, x, y), im.Convert(ir.OpZExt, t, im.Op(ir.OpULt, x, y))
	case spirv.OpUMulExtended:
		return im.Op(ir.OpMul, x, y), im.Op(ir.OpUMulHi, x, y)
	}
	return im.Op(ir.OpMul, x, y), im.Op(ir.OpSMulHi, x, y)
}

func (im *importer) integerDot(t *typ, in *spirv.Instruction) ir.Value {
	unsigned := in.Op == spirv.OpUDot || in.Op == spirv.OpUDotAccSat
	factor := func(id uint32, signed bool) ir.Value {
		value := im.value(id)
		if im.F.Type(value) == ir.I32 { // four packed bytes
			value = im.Convert(ir.OpBitcast, ir.I8.Vec(4), value)
		}
		return im.Resize(im.F.Type(value).WithElem(t.value), value, signed)
	}
	x, y := factor(in.Args[0], !unsigned), factor(in.Args[1], in.Op == spirv.OpSDot || in.Op == spirv.OpSDotAccSat)
	sum := im.reduce(ir.OpAdd, im.Op(ir.OpMul, x, y))
	if in.Op == spirv.OpSDot || in.Op == spirv.OpUDot || in.Op == spirv.OpSUDot {
		return sum
	}
	std := t.std
	if unsigned {
		std.Kind = std.Kind.Unsigned()
	}
	return im.callBuiltin("add_sat", t.value, argument{sum, std}, argument{im.value(in.Args[2]), std})
}

// relation is a comparison as one of the IR's, perhaps with its operands swapped or its result inverted.
type relation struct {
	op           ir.Op
	swap, invert bool
}

func relationOf(op spirv.Op) relation {
	switch op {
	case spirv.OpIEqual, spirv.OpPtrEqual:
		return relation{op: ir.OpEq}
	case spirv.OpINotEqual, spirv.OpPtrNotEqual:
		return relation{op: ir.OpNe}
	case spirv.OpSLessThan, spirv.OpSGreaterThan:
		return relation{op: ir.OpSLt, swap: op == spirv.OpSGreaterThan}
	case spirv.OpSLessThanEqual, spirv.OpSGreaterThanEqual:
		return relation{op: ir.OpSLe, swap: op == spirv.OpSGreaterThanEqual}
	case spirv.OpULessThan, spirv.OpUGreaterThan:
		return relation{op: ir.OpULt, swap: op == spirv.OpUGreaterThan}
	case spirv.OpULessThanEqual, spirv.OpUGreaterThanEqual:
		return relation{op: ir.OpULe, swap: op == spirv.OpUGreaterThanEqual}
	case spirv.OpFOrdEqual:
		return relation{op: ir.OpFEq}
	case spirv.OpFUnordNotEqual:
		return relation{op: ir.OpFNe}
	case spirv.OpFOrdLessThan, spirv.OpFOrdGreaterThan:
		return relation{op: ir.OpFLt, swap: op == spirv.OpFOrdGreaterThan}
	case spirv.OpFOrdLessThanEqual, spirv.OpFOrdGreaterThanEqual:
		return relation{op: ir.OpFLe, swap: op == spirv.OpFOrdGreaterThanEqual}
	case spirv.OpFUnordGreaterThanEqual, spirv.OpFUnordLessThanEqual:
		return relation{op: ir.OpFLt, swap: op == spirv.OpFUnordLessThanEqual, invert: true}
	case spirv.OpFUnordGreaterThan, spirv.OpFUnordLessThan:
		return relation{op: ir.OpFLe, swap: op == spirv.OpFUnordLessThan, invert: true}
	case spirv.OpUnordered, spirv.OpOrdered:
		return relation{op: ir.OpFUnordered, invert: op == spirv.OpOrdered}
	}
	return relation{}
}

func (im *importer) comparison(_ *entry, in *spirv.Instruction) (ir.Value, bool) {
	var value ir.Value
	r := relationOf(in.Op)
	switch {
	case in.Op == spirv.OpFOrdNotEqual || in.Op == spirv.OpLessOrGreater || in.Op == spirv.OpFUnordEqual:
		x, y := im.value(in.Args[0]), im.value(in.Args[1])
		value = im.Op(ir.OpOr, im.float(ir.OpFLt, x, y), im.float(ir.OpFLt, y, x))
		r.invert = in.Op == spirv.OpFUnordEqual
	case r.op == ir.OpInvalid:
		return ir.None, false
	default:
		x, y, ok := im.addresses(in.Args)
		if !ok {
			x, y = im.value(in.Args[0]), im.value(in.Args[1])
		}
		x, y = im.comparedPointers(x, y)
		if r.swap {
			x, y = y, x
		}
		if value = im.Op(r.op, x, y); im.F.Type(x).IsFloat() {
			im.Flag(value, im.flags)
		}
	}
	if r.invert {
		value = im.Not(value)
	}
	return value, true
}

func (im *importer) conversion(e *entry, in *spirv.Instruction) (ir.Value, bool) {
	switch in.Op {
	case spirv.OpConvertFToS, spirv.OpConvertSToF, spirv.OpSConvert, spirv.OpFConvert:
		return im.convert(e, in, signedNumbers, signedNumbers), true
	case spirv.OpConvertFToU, spirv.OpConvertUToF, spirv.OpUConvert:
		return im.convert(e, in, unsignedNumbers, unsignedNumbers), true
	case spirv.OpSatConvertSToU:
		return im.convert(e, in, signedNumbers, unsignedNumbers), true
	case spirv.OpSatConvertUToS:
		return im.convert(e, in, unsignedNumbers, signedNumbers), true
	case spirv.OpBitcast, spirv.OpPtrCastToGeneric, spirv.OpGenericCastToPtr, spirv.OpConvertPtrToU, spirv.OpConvertUToPtr:
		return im.cast(e, in), true
	case spirv.OpGenericCastToPtrExplicit:
		return im.callBuiltin("to_"+e.typ.value.Space.String(), e.typ.value, im.arguments(anyNumbers, in.Args[:1])...), true
	case spirv.OpGenericPtrMemSemantics:
		flags := im.callBuiltin("get_fence", ir.I32, im.arguments(anyNumbers, in.Args)...)
		return im.OpImm(ir.OpMul, flags, int64(spirv.MemorySemanticsWorkgroupMemory)/int64(ir.FenceLocal)), true
	}
	return ir.None, false
}

// convert converts a number. The classes say how integers are read and written.
func (im *importer) convert(e *entry, in *spirv.Instruction, fromClass, toClass operandClass) ir.Value {
	arg := im.arguments(fromClass, in.Args)[0]
	from, to, signed := im.F.Type(arg.value), e.typ.value, toClass == signedNumbers
	suffix := ""
	if to.IsInt() && (fromClass != toClass || e.has(spirv.DecorationSaturatedConversion)) {
		suffix = "_sat"
	}
	if mode, ok := e.decoration(spirv.DecorationFPRoundingMode); ok {
		suffix += choose(im, roundings[:], grammar.FPRoundingMode, mode[0]).Suffix()
	}
	op := ir.OpFExt
	switch {
	case suffix != "":
		return im.callBuiltin("convert_"+withClass(e.typ.std, toClass).String()+suffix, to, arg)
	case from.IsInt() && to.IsInt():
		return im.Resize(to, arg.value, signed)
	case from.IsInt() && from.Bits() < 32: // as C promotes it
		op, arg.value = ir.OpSToF, im.Resize(from.WithElem(ir.I32), arg.value, signed)
	case from.IsInt() && signed:
		op = ir.OpSToF
	case from.IsInt():
		op = ir.OpUToF
	case to.IsInt() && signed:
		op = ir.OpFToS
	case to.IsInt():
		op = ir.OpFToU
	case to.Bits() < from.Bits():
		op = ir.OpFTrunc
	}
	return im.Convert(op, to, arg.value)
}

func withClass(t clstd.Type, class operandClass) clstd.Type {
	if class == unsignedNumbers && t.Kind.IsInteger() {
		t.Kind = t.Kind.Unsigned()
	}
	return t
}

// cast translates the conversions that keep bits.
func (im *importer) cast(e *entry, in *spirv.Instruction) ir.Value {
	id := in.Args[0]
	from, to := im.typeOf(id).value, e.typ.value
	switch {
	case from.IsPtr() && to.IsPtr() && im.physical32:
		return im.castPointer32(e, id)
	case from.IsPtr() && to.IsPtr():
		return im.Convert(ir.OpSpaceCast, to, im.value(id))
	case from.IsPtr() && im.physical32:
		e.limit = asInteger
		return im.addressOf(im.valueOf(im.operand(id), id))
	case to.IsPtr() && im.physical32:
		im.needs64Bits(asInteger.String())
	case in.Op == spirv.OpConvertPtrToU:
		return im.Resize(to, im.addressOf(im.value(id)), false)
	case in.Op == spirv.OpConvertUToPtr:
		return im.Convert(ir.OpIntToPtr, to, im.widen(id, false))
	case from.IsPtr():
		return im.Convert(ir.OpBitcast, to, im.addressOf(im.value(id)))
	case to.IsPtr():
		return im.Convert(ir.OpIntToPtr, to, im.Convert(ir.OpBitcast, ir.I64, im.value(id)))
	case from.IsBool(): // llvm-spirv lets this through, though SPIR-V has no such cast
		bools := im.value(id)
		return im.reduce(ir.OpOr, im.byLane(from.Lanes(), func(lane int) ir.Value {
			return im.Select(im.Extract(bools, lane), im.F.Const(to, 1<<lane), im.F.Const(to, 0))
		}))
	}
	return im.Convert(ir.OpBitcast, to, im.value(id))
}
