package ir

import (
	"math/rand/v2"
	"testing"
)

// Random expressions are evaluated on random bytes and words, and must stay within their spans.
func TestSpanHoldsEveryValue(t *testing.T) {
	rng, narrower := rand.New(rand.NewPCG(1, 2)), 0
	ops := []Op{OpAnd, OpOr, OpXor, OpAdd, OpSub, OpMul, OpShl, OpLShr, OpAShr, OpURem, OpUMin, OpSMin, OpSMax, OpUMax}
	for range 50000 {
		of := []Type{I16, I32, I64}[rng.IntN(3)]
		f := &Func{Params: []Param{{Type: I8}, {Type: of}}}
		b, given := NewBuilder(f, f.NewBlock()), [2]uint64{rng.Uint64() & 255, rng.Uint64() & of.Ones()}
		var grow func(depth int) (Value, uint64)
		grow = func(depth int) (Value, uint64) {
			switch choice := rng.IntN(4 + 3*depth); choice {
			case 0, 1:
				op := []Op{OpZExt, OpSExt}[choice]
				return b.Convert(op, of, f.Param(0)), Eval(op, of, I8, given[0], 0, 0)
			case 2:
				return f.Param(1), given[1]
			case 3:
				n := uint64(int64(rng.Uint64())>>(56+rng.IntN(8))) & of.Ones()
				return f.Const(of, n), n
			}
			op := ops[rng.IntN(len(ops))]
			x, p := grow(depth - 1)
			y, q := grow(depth - 1)
			return b.Op(op, x, y), Eval(op, of, of, p, q, 0)
		}
		v, bits := grow(3)
		span := f.Span(v, 5)
		if n := of.Signed(bits); n < span.Low || n > span.High {
			t.Fatalf("%d is outside %v, for the last of\n%s", n, span, (&Module{Funcs: []*Func{f}}).Text(0))
		}
		if f.Op(v).Info().Arity == 2 && span.Within(0, 1023) {
			narrower++
		}
	}
	if narrower < 1000 {
		t.Errorf("only %d spans were narrow", narrower)
	}
}
