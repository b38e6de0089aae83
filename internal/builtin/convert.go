package builtin

// This file writes out the convert_* functions. The IR rounds only to nearest, so a directed
// rounding converts back, compares, and steps to the neighbour where the result is on the wrong side.

import (
	"math"

	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

func conversionOf(sig clstd.Signature) emitFunc {
	c, ok := clstd.ParseConversion(sig.Name)
	if !ok {
		return nil
	}
	from := sig.Params[0].Kind
	return func(e *emitter) ir.Value {
		x := e.args[0]
		switch {
		case from.IsFloat() && c.To.Kind.IsFloat():
			return e.floatToFloat(x, c.To.IR(), c.Rounding)
		case from.IsFloat():
			return e.floatToInt(x, c)
		case c.To.Kind.IsFloat():
			return e.intToFloat(x, from, c.To.IR(), c.Rounding)
		case c.Saturate:
			least, most := limits(c.To.Kind)
			x = e.clampInt(x, from, least, most)
		}
		return e.Resize(c.To.IR(), x, from.IsSigned())
	}
}

// limits returns the range of an integer type.
func limits(kind clstd.Kind) (least int64, most uint64) {
	most = ir.Int(kind.Bits()).Ones()
	if kind.IsSigned() {
		return -1 << (kind.Bits() - 1), most >> 1
	}
	return 0, most
}

// clampInt leaves out a bound that no value of the kind can pass.
func (e *emitter) clampInt(x ir.Value, kind clstd.Kind, least int64, most uint64) ir.Value {
	lowest, highest := limits(kind)
	if lowest < least {
		x = e.OpImm(ir.OpSMax, x, least)
	}
	if highest > most {
		x = e.OpImm(singleOp("min", kind), x, int64(most))
	}
	return x
}

func (e *emitter) floatToInt(x ir.Value, c clstd.Conversion) ir.Value {
	if t := e.F.Type(x); t.Kind == ir.KindF16 {
		x = e.Convert(ir.OpFExt, t.WithElem(ir.F32), x)
	}
	switch c.Rounding {
	case clstd.RoundEven:
		x = e.Op(ir.OpRoundEven, x)
	case clstd.RoundUp:
		x = e.Op(ir.OpCeil, x)
	case clstd.RoundDown:
		x = e.Op(ir.OpFloor, x)
	}
	to, signed := c.To.IR(), c.To.Kind.IsSigned()
	truncate := func(x ir.Value) ir.Value {
		if to.Bits() < 32 {
			return e.Convert(ir.OpTrunc, to, e.Convert(ir.OpFToS, to.WithElem(ir.I32), x))
		}
		return e.Convert(byKind(c.To.Kind, ir.OpFToS, ir.OpFToU, 0), to, x)
	}
	if !c.Saturate {
		return truncate(x)
	}

	// The lower bound is a float exactly, and also takes the place of a NaN.
	least, most := limits(c.To.Kind)
	raised := e.Op(ir.OpFMax, x, e.float(x, float64(least)))
	var result ir.Value
	if to.Bits() <= precision(e.F.Type(x)) {
		result = truncate(e.Op(ir.OpFMin, raised, e.float(x, float64(most))))
	} else {
		result = e.Select(e.beyond(x, c.To.Kind), e.F.Const(to, most), truncate(raised))
	}
	if signed {
		result = e.Select(e.Op(ir.OpFUnordered, x, x), e.F.Const(to, 0), result)
	}
	return result
}

// beyond tests whether the float x is too large for an integer kind.
func (e *emitter) beyond(x ir.Value, kind clstd.Kind) ir.Value {
	limit := math.Ldexp(1, byKind(kind, kind.Bits()-1, kind.Bits(), 0))
	return e.Op(ir.OpFLe, e.float(x, limit), x)
}

func (e *emitter) intToFloat(x ir.Value, from clstd.Kind, to ir.Type, mode clstd.Rounding) ir.Value {
	words := to.WithElem(ir.I32)
	if to.Kind == ir.KindF16 {
		// Beyond this bound all integers round alike, and within it each is a float.
		const bound = 1 << 17
		x = e.Resize(words, e.clampInt(x, from, -bound, bound), from.IsSigned())
		return e.floatToFloat(e.Convert(ir.OpSToF, to.WithElem(ir.F32), x), to, mode)
	}
	if from.Bits() < 32 {
		return e.Convert(ir.OpSToF, to, e.Resize(words, x, from.IsSigned()))
	}
	nearest := e.Convert(byKind(from, ir.OpSToF, ir.OpUToF, 0), to, x)
	if mode <= clstd.RoundEven || from.Bits() <= precision(to) {
		return nearest
	}
	back := e.Convert(byKind(from, ir.OpFToS, ir.OpFToU, 0), e.F.Type(x), nearest)
	overflows, less := e.beyond(nearest, from), byKind(from, ir.OpSLt, ir.OpULt, 0)
	above := e.Op(ir.OpOr, overflows, e.Op(less, x, back))
	below := e.Op(ir.OpAnd, e.Not(overflows), e.Op(less, back, x))
	return e.redirect(nearest, above, below, mode)
}

func (e *emitter) floatToFloat(x ir.Value, to ir.Type, mode clstd.Rounding) ir.Value {
	from := e.F.Type(x)
	if to.Bits() >= from.Bits() {
		return e.Convert(ir.OpFExt, to, x)
	}
	nearest := e.Convert(ir.OpFTrunc, to, x)
	if mode <= clstd.RoundEven {
		return nearest
	}
	back := e.Convert(ir.OpFExt, from, nearest)
	return e.redirect(nearest, e.Op(ir.OpFLt, x, back), e.Op(ir.OpFLt, back, x), mode)
}

// redirect turns the nearest float into the one that mode asks for, given on which side of the exact
// value it lies. Neighbouring floats of one sign have neighbouring bits, infinity included.
func (e *emitter) redirect(nearest, above, below ir.Value, mode clstd.Rounding) ir.Value {
	bits := e.bits(nearest)
	t := e.F.Type(bits)
	upward := e.OpImm(ir.OpOr, e.OpImm(ir.OpAShr, bits, int64(t.Bits()-1)), 1)
	var wrong, neighbour ir.Value
	switch mode {
	case clstd.RoundUp:
		wrong, neighbour = below, e.Op(ir.OpAdd, bits, upward)
	case clstd.RoundDown:
		wrong, neighbour = above, e.Op(ir.OpSub, bits, upward)
	default:
		wrong, neighbour = e.Select(e.negative(bits), below, above), e.OpImm(ir.OpSub, bits, 1)
	}
	return e.Convert(ir.OpBitcast, e.F.Type(nearest), e.Select(wrong, neighbour, bits))
}
