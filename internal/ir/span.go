package ir

// This file bounds an integer by looking a few operations back, for code that has no analysis at hand.

import (
	"math"
	"math/bits"
)

// Span bounds the lanes of an integer, read as signed.
type Span struct{ Low, High int64 }

// Within reports whether all of r is from low to high.
func (r Span) Within(low, high int64) bool { return r.Low >= low && r.High <= high }

// Span bounds v by the operations up to depth steps behind it.
func (f *Func) Span(v Value, depth int) Span {
	t, op := f.Type(v), f.Op(v)
	whole := Span{math.MinInt64 >> (64 - t.Bits()), math.MaxInt64 >> (64 - t.Bits())}
	if n, ok := f.ConstSigned(v); ok {
		return Span{n, n}
	}
	r := whole
	switch class := op.Info().Class; {
	case depth == 0:
	case op == OpSplat, op == OpSExt, op == OpTrunc:
		r = f.Span(f.Arg(v, 0), depth-1)
	case op == OpZExt:
		if r = f.Span(f.Arg(v, 0), depth-1); r.Low < 0 || f.Type(f.Arg(v, 0)).IsBool() {
			r = Span{0, int64(f.Type(f.Arg(v, 0)).Ones())}
		}
	case op == OpSelect && !t.IsBool():
		x, y := f.Span(f.Arg(v, 1), depth-1), f.Span(f.Arg(v, 2), depth-1)
		r = Span{min(x.Low, y.Low), max(x.High, y.High)}
	case (class == ClassInt || class == ClassBitwise) && len(f.Args(v)) == 2 && !t.IsBool():
		r = combineSpans(op, t, whole, f.Span(f.Arg(v, 0), depth-1), f.Span(f.Arg(v, 1), depth-1))
	}
	if !r.Within(whole.Low, whole.High) || t.IsBool() {
		return whole
	}
	return r
}

// combineSpans may give more than the type holds, where the operation wraps.
func combineSpans(op Op, t Type, whole, x, y Span) Span {
	short := x.Within(math.MinInt32, math.MaxInt32) && y.Within(math.MinInt32, math.MaxInt32)
	shifts, natural := y.Low == y.High && y.Within(1, int64(t.Bits()-1)), x.Low >= 0 && y.Low >= 0
	switch {
	case (op == OpAnd || op == OpUMin) && natural:
		return Span{0, min(x.High, y.High)}
	case (op == OpAnd || op == OpUMin) && y.Low >= 0:
		return Span{0, y.High}
	case op == OpURem && y.Low > 0:
		return Span{0, y.High - 1}
	case op == OpSMin:
		return Span{min(x.Low, y.Low), min(x.High, y.High)}
	case op == OpSMax:
		return Span{max(x.Low, y.Low), max(x.High, y.High)}
	case op == OpLShr && shifts && x.Low < 0:
		return Span{0, int64(t.Ones() >> y.Low)}
	case (op == OpLShr || op == OpAShr) && shifts:
		return Span{x.Low >> y.Low, x.High >> y.Low}
	case !short:
	case (op == OpOr || op == OpXor) && natural:
		return Span{0, 1<<bits.Len64(uint64(x.High|y.High)) - 1}
	case op == OpShl && shifts && y.Low < 32:
		return Span{x.Low << y.Low, x.High << y.Low}
	case op == OpMul && natural:
		return Span{x.Low * y.Low, x.High * y.High}
	case op == OpAdd:
		return Span{x.Low + y.Low, x.High + y.High}
	case op == OpSub:
		return Span{x.Low - y.High, x.High - y.Low}
	}
	return whole
}
