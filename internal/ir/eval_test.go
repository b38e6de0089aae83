package ir

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var (
	intTypes   = []Type{I8, I16, I32, I64}
	floatTypes = []Type{F16, F32, F64}
)

func intSamples(t Type) []uint64 {
	sign := uint64(1) << (t.Bits() - 1)
	samples := []uint64{0, 1, 2, 7, uint64(t.Bits()), uint64(t.Bits()) + 1, sign - 1, sign, sign + 1, t.Ones() - 1, t.Ones()}
	random := rand.New(rand.NewPCG(1, 2))
	for range 12 {
		samples = append(samples, random.Uint64()&t.Ones())
	}
	return samples
}

func unsigned(bits uint64) *big.Int { return new(big.Int).SetUint64(bits) }

func signed(t Type, bits uint64) *big.Int {
	n := unsigned(bits)
	if n.Bit(t.Bits()-1) == 1 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(t.Bits())))
	}
	return n
}

func wrapped(t Type, n *big.Int) uint64 { return new(big.Int).And(n, unsigned(t.Ones())).Uint64() }

func TestIntegerOps(t *testing.T) {
	for _, typ := range intTypes {
		width, z := uint(typ.Bits()), func() *big.Int { return new(big.Int) }
		for _, a := range intSamples(typ) {
			for _, b := range intSamples(typ) {
				ua, ub, sa, sb, count := unsigned(a), unsigned(b), signed(typ, a), signed(typ, b), uint(b%uint64(width))
				digits := ua.Text(2)
				digits = strings.Repeat("0", int(width)-len(digits)) + digits
				rotated, _ := z().SetString(digits[count:]+digits[:count], 2)
				number := func(n int) *big.Int { return big.NewInt(int64(n)) }
				truth := func(holds bool) *big.Int { return unsigned(boolBits(holds)) }
				signedPair, unsignedPair := []*big.Int{sa, sb}, []*big.Int{ua, ub}
				want := map[Op]*big.Int{
					OpAdd: z().Add(ua, ub), OpSub: z().Sub(ua, ub), OpMul: z().Mul(ua, ub),
					OpSDiv: sa, OpUDiv: ua, OpSRem: z(), OpURem: z(),
					OpSMulHi: z().Rsh(z().Mul(sa, sb), width), OpUMulHi: z().Rsh(z().Mul(ua, ub), width),
					OpAnd: z().And(ua, ub), OpOr: z().Or(ua, ub), OpXor: z().Xor(ua, ub),
					OpShl: z().Lsh(ua, count), OpLShr: z().Rsh(ua, count), OpAShr: z().Rsh(sa, count), OpRotL: rotated,
					OpSMin: slices.MinFunc(signedPair, (*big.Int).Cmp), OpSMax: slices.MaxFunc(signedPair, (*big.Int).Cmp),
					OpUMin: slices.MinFunc(unsignedPair, (*big.Int).Cmp), OpUMax: slices.MaxFunc(unsignedPair, (*big.Int).Cmp),
					OpAbs: z().Abs(sa), OpPopcount: number(strings.Count(digits, "1")),
					OpClz: number(len(digits) - len(strings.TrimLeft(digits, "0"))),
					OpCtz: number(len(digits) - len(strings.TrimRight(digits, "0"))),
					OpEq:  truth(ua.Cmp(ub) == 0), OpNe: truth(ua.Cmp(ub) != 0),
					OpSLt: truth(sa.Cmp(sb) < 0), OpSLe: truth(sa.Cmp(sb) <= 0),
					OpULt: truth(ua.Cmp(ub) < 0), OpULe: truth(ua.Cmp(ub) <= 0),
				}
				if b != 0 {
					want[OpSDiv], want[OpSRem] = z().QuoRem(sa, sb, z())
					want[OpUDiv], want[OpURem] = z().QuoRem(ua, ub, z())
				}
				for op, exact := range want {
					result := typ
					if op.Info().Class == ClassIntCompare {
						result = Bool
					}
					if got := Eval(op, result, typ, a, b, 0); got != wrapped(typ, exact) {
						t.Fatalf("%s %s %#x, %#x: got %#x, want %#x", op, typ, a, b, got, wrapped(typ, exact))
					}
				}
			}
		}
	}
}

func mantissaBits(t Type) int { return map[Type]int{F16: 10, F32: 23, F64: 52}[t] }

func infinity(t Type) uint64 { return t.Ones() >> 1 >> mantissaBits(t) << mantissaBits(t) }

// exactly decodes a float by the standard's formula. Infinity reads as the next power of two.
func exactly(t Type, bits uint64) *big.Float {
	places := mantissaBits(t)
	exponent, mantissa := int(bits&infinity(t)>>places), bits&(1<<places-1)
	if exponent > 0 {
		mantissa |= 1 << places
	}
	x := wide().SetUint64(mantissa)
	x.SetMantExp(x, max(exponent, 1)-int(infinity(t)>>places>>1)-places)
	if bits>>(t.Bits()-1) != 0 {
		x.Neg(x)
	}
	return x
}

// wide has room for any sum of products of doubles.
func wide() *big.Float { return new(big.Float).SetPrec(4400) }

// roundsTo reports whether bits are the float nearest to x, with ties to even.
func roundsTo(t Type, x *big.Float, bits uint64) bool {
	size, target := bits&(t.Ones()>>1), wide().Abs(x)
	if size > infinity(t) || x.Signbit() != (size != bits) {
		return false
	}
	distance := func(candidate uint64) *big.Float {
		d := wide().Sub(exactly(t, candidate), target)
		return d.Abs(d)
	}
	for _, neighbour := range []uint64{size - 1, size + 1} {
		if neighbour > infinity(t) {
			continue
		}
		if order := distance(size).Cmp(distance(neighbour)); order > 0 || order == 0 && size%2 != 0 {
			return false
		}
	}
	return true
}

// randomFloat is finite, and often has few digits and a middling exponent, which makes ties.
func randomFloat(t Type, random *rand.Rand) uint64 {
	bits := random.Uint64() % infinity(t)
	if random.IntN(2) == 0 {
		bits = FloatBits(t, math.Ldexp(1+random.Float64(), random.IntN(28)-14))
	}
	return min(bits&^(1<<random.IntN(mantissaBits(t))-1), infinity(t)-1) | random.Uint64N(2)<<(t.Bits()-1)
}

func TestFloatOpsRoundOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, typ := range floatTypes {
		for i := range 1500 {
			a, b, c := randomFloat(typ, random), randomFloat(typ, random), randomFloat(typ, random)
			x, y, z := exactly(typ, a), exactly(typ, b), exactly(typ, c)
			want := map[Op]*big.Float{
				OpFAdd: wide().Add(x, y), OpFSub: wide().Sub(x, y), OpFMul: wide().Mul(x, y),
				OpFMA: wide().Add(wide().Mul(x, y), z), OpFNeg: wide().Neg(x), OpFAbs: wide().Abs(x),
			}
			if y.Sign() != 0 {
				want[OpFDiv] = wide().Quo(x, y)
			}
			if x.Sign() > 0 && i%4 == 0 {
				want[OpSqrt] = new(big.Float).SetPrec(256).Sqrt(x)
			}
			for op, exact := range want {
				if got := Eval(op, typ, typ, a, b, c); !roundsTo(typ, exact, got) {
					t.Fatalf("%s %s %#x, %#x, %#x: got %#x, want %.20g", op, typ, a, b, c, got, exact)
				}
			}
			for _, to := range floatTypes {
				if got := Eval(OpFTrunc, to, typ, a, 0, 0); !roundsTo(to, x, got) {
					t.Fatalf("%s %#x to %s: got %#x", typ, a, to, got)
				}
			}
			whole, _ := x.Int(nil)
			for _, to := range intTypes {
				bits := wrapped(to, whole)
				for op, back := range map[Op]*big.Int{OpFToS: signed(to, bits), OpFToU: unsigned(bits)} {
					if got := Eval(op, to, typ, a, 0, 0); back.Cmp(whole) == 0 && got != bits {
						t.Fatalf("%s %s %#x to %s: got %#x, want %d", op, typ, a, to, got, whole)
					}
				}
			}
		}
	}
}

func TestIntegerToFloatRoundsOnce(t *testing.T) {
	for _, from := range intTypes {
		samples := intSamples(from)
		for _, to := range floatTypes {
			// Beside a tie, by less than a float64 can tell.
			for top := mantissaBits(to) + 2; top < from.Bits(); top++ {
				tie := uint64(1)<<top | 1<<(top-mantissaBits(to)-1)
				samples = append(samples, tie-1, tie, tie+1, -(tie+1)&from.Ones())
			}
			for _, a := range samples {
				for op, n := range map[Op]*big.Int{OpSToF: signed(from, a), OpUToF: unsigned(a)} {
					if got := Eval(op, to, from, a, 0, 0); !roundsTo(to, wide().SetInt(n), got) {
						t.Fatalf("%s %s %d to %s: got %#x", op, from, n, to, got)
					}
				}
			}
		}
	}
}

func TestEveryHalfAndTieConverts(t *testing.T) {
	for bits := range infinity(F16) {
		x, next := FloatValue(F16, bits), min(FloatValue(F16, bits+1), 65536)
		tie := (x + next) / 2
		if want, _ := exactly(F16, bits).Float64(); x != want || FloatValue(F16, bits|0x8000) != -x {
			t.Fatalf("%#x is %g, not %g", bits, want, x)
		}
		for y, want := range map[float64]uint64{x: bits, math.Nextafter(tie, 0): bits, tie: bits + bits%2, math.Nextafter(tie, next): bits + 1} {
			if FloatBits(F16, y) != want || FloatBits(F16, -y) != want|0x8000 {
				t.Fatalf("%g became %#x, not %#x", y, FloatBits(F16, y), want)
			}
		}
	}
}

func TestEdgeCases(t *testing.T) {
	const nan, minusZero, one = 0x7fc00001, 0x80000000, 0x3f800000
	f := func(x float64) uint64 { return FloatBits(F32, x) }
	for _, test := range []struct {
		op            Op
		result, from  Type
		a, b, c, want uint64
	}{
		// The product is a tie, which only the tiny addend breaks.
		{OpFMA, F32, F32, f(1 + 0x1p-12), f(1 + 0x1p-12), f(0x1p-100), f(1 + 0x1p-11 + 0x1p-23)},
		{OpFMA, F32, F32, f(1 + 0x1p-12), f(1 + 0x1p-12), f(-0x1p-100), f(1 + 0x1p-11)},
		{OpFMA, F32, F32, f(math.Inf(1)), one, one, f(math.Inf(1))},
		{OpFMA, F32, F32, minusZero, one, minusZero, minusZero},
		{OpFDiv, F32, F32, 0, 0, 0, 0xffc00000}, // these are the same on every host
		{OpFMul, F16, F16, 0, 0x7c00, nan, 0xfe00},
		{OpSqrt, F64, F64, 0xbff << 52, 0, 0, 0xfff8 << 48},
		{OpFAdd, F32, F32, nan, nan + 1, 0, nan},
		{OpFAdd, F64, F64, 0x7ff8<<48 | 1, 0x7ff<<52 | 2, 0, 0x7ff8<<48 | 1},
		{OpFMA, F32, F32, one, 0x7f800001, nan + 1, nan},
		{OpFMin, F32, F32, one, nan, 0, one},
		{OpFMin, F32, F32, nan, one, 0, one},
		{OpFMin, F32, F32, minusZero, 0, 0, 0},
		{OpFMin, F32, F32, f(-2), one, 0, f(-2)},
		{OpFMax, F32, F32, one, nan, 0, one},
		{OpFMax, F32, F32, f(2), one, 0, f(2)},
		{OpFNeg, F32, F32, 0x7f800001, 0, 0, 0xff800001},
		{OpFloor, F32, F32, f(-0.5), 0, 0, f(-1)},
		{OpCeil, F32, F32, f(-0.5), 0, 0, minusZero},
		{OpRoundZero, F32, F32, f(-1.75), 0, 0, f(-1)},
		{OpRoundEven, F32, F32, f(2.5), 0, 0, f(2)},
		{OpFEq, Bool, F32, minusZero, 0, 0, 1},
		{OpFEq, Bool, F32, nan, nan, 0, 0},
		{OpFNe, Bool, F32, nan, nan, 0, 1},
		{OpFLt, Bool, F32, f(-1), one, 0, 1},
		{OpFLe, Bool, F32, nan, one, 0, 0},
		{OpFUnordered, Bool, F32, one, nan, 0, 1},
		{OpFExt, F32, F16, 0xfc00, 0, 0, 0xff800000},
		{OpFTrunc, F16, F32, 0x7fc00000, 0, 0, 0x7e00},
		{OpFToU, I64, F32, f(0x1.8p63), 0, 0, 3 << 62},
		{OpSExt, I16, Bool, 1, 0, 0, 0xffff},
		{OpSExt, I32, I8, 0x80, 0, 0, 0xffffff80},
		{OpZExt, I32, I8, 0x80, 0, 0, 0x80},
		{OpTrunc, I8, I32, 0x1234, 0, 0, 0x34},
		{OpXor, Bool, Bool, 1, 1, 0, 0},
		{OpSelect, I32, Bool, 0, 5, 6, 6},
	} {
		if got := Eval(test.op, test.result, test.from, test.a, test.b, test.c); got != test.want {
			t.Errorf("%s %#x, %#x, %#x: got %#x, want %#x", test.op, test.a, test.b, test.c, got, test.want)
		}
	}
}

func TestBitcastIsLittleEndian(t *testing.T) {
	shorts, longs := []uint64{1, 2, 3, 4, 5, 6, 7, 0xffff}, make([]uint64, 2)
	if EvalBitcast(I64.Vec(2), I16.Vec(8), longs, shorts); longs[0] != 0x0004000300020001 || longs[1] != 0xffff000700060005 {
		t.Errorf("got %#x", longs)
	}
	back := make([]uint64, 8)
	if EvalBitcast(I16.Vec(8), I64.Vec(2), back, longs); !slices.Equal(back, shorts) {
		t.Errorf("got %#x", back)
	}
}
