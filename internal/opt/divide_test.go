package opt_test

// This file tests division by constants against the interpreter.

import (
	"math/rand/v2"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/opt"
	"github.com/trefoil-cl/trefoil/internal/target/interp"
)

// TestDivisionByConstants tries the dividends where a reciprocal is most likely to be off by one:
// the largest, and those next to multiples of the divisor.
func TestDivisionByConstants(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, typ := range []ir.Type{ir.I8, ir.I16, ir.I32, ir.I64} {
		ones := typ.Ones()
		divisors := []uint64{ones, ones - 1, ones >> 1, ones>>1 + 1, ones>>1 + 2, 641, 1000000007}
		for d := range uint64(20) {
			divisors = append(divisors, d, -d, random.Uint64(), random.Uint64()&ones>>random.IntN(typ.Bits()))
		}
		for _, d := range divisors {
			for _, mask := range []uint64{ones, ones >> 1, ones >> (typ.Bits() / 2)} {
				checkDivision(t, random, typ, d&ones, mask)
			}
		}
	}
}

func checkDivision(t *testing.T, random *rand.Rand, typ ir.Type, d, mask uint64) {
	t.Helper()
	ops := []ir.Op{ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem}
	f := &ir.Func{Name: "divide", Params: []ir.Param{{Name: "x", Type: typ}}, Result: typ.Vec(len(ops))}
	b := ir.NewBuilder(f, f.NewBlock())
	var results []ir.Value
	for _, op := range ops {
		results = append(results, b.Op(op, b.Op(ir.OpAnd, f.Param(0), f.Const(typ, mask)), f.Const(typ, d)))
	}
	b.Return(b.Vector(results...))
	opt.ExpandDivisions(f)
	for _, v := range f.Blocks[0].Values {
		if op := f.Op(v); op >= ir.OpSDiv && op <= ir.OpURem {
			t.Fatalf("a division by %d is left:\n%s", d, f)
		}
	}
	caller, err := interp.NewCaller(f)
	if err != nil {
		t.Fatal(err)
	}
	top := typ.Ones() >> 1
	for _, near := range []uint64{0, mask, top, random.Uint64() & mask} {
		signedMultiple := near - ir.Eval(ir.OpSRem, typ, typ, near, d, 0)
		for _, centre := range []uint64{near, near - near%max(d, 1), signedMultiple, -signedMultiple} {
			for _, x := range []uint64{centre - 1, centre, centre + 1} {
				got, err := caller.Call(x)
				if err != nil {
					t.Fatal(err)
				}
				for i, op := range ops {
					if want := ir.Eval(op, typ, typ, x&mask, d, 0); got[i] != want {
						t.Fatalf("%s %s %d, %d = %d, want %d", op, typ, x&mask, d, got[i], want)
					}
				}
			}
		}
	}
}
