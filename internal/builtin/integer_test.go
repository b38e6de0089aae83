package builtin_test

// These tests are of the integer functions.

import (
	"math/big"
	"math/bits"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/clstd"
)

func onIntegers(sig clstd.Signature) bool { return sig.Params[0].Kind.IsInteger() && sampled(sig) }

func TestIntegerFunctions(t *testing.T) {
	const names = "abs abs_diff add_sat sub_sat hadd rhadd max min clamp mul_hi mad_hi mad_sat rotate clz ctz " +
		"popcount upsample mul24 mad24 bit_reverse"
	checkValues(t, overloads(names, onIntegers), anyAwkward, exactly(integerFunction))
}

func integerFunction(sig clstd.Signature, args []number) (number, bool) {
	kind, width := sig.Result.Kind, args[0].kind.Bits()
	x, y, z := args[0].int(), args[min(1, len(args)-1)].int(), args[len(args)-1].int()
	raw, r := args[0].bits, new(big.Int)
	switch sig.Name {
	case "abs":
		r.Abs(x)
	case "abs_diff":
		r.Abs(r.Sub(x, y))
	case "add_sat":
		return saturated(kind, r.Add(x, y)), true
	case "sub_sat":
		return saturated(kind, r.Sub(x, y)), true
	case "mad_sat":
		return saturated(kind, r.Add(r.Mul(x, y), z)), true
	case "hadd":
		r.Rsh(r.Add(x, y), 1)
	case "rhadd":
		r.Rsh(r.Add(r.Add(x, y), big.NewInt(1)), 1)
	case "max", "min":
		if r = x; x.Cmp(y) < 0 == (sig.Name == "max") {
			r = y
		}
	case "clamp":
		if r = x; x.Cmp(y) < 0 {
			r = y
		} else if x.Cmp(z) > 0 {
			r = z
		}
		return fromInt(kind, r), y.Cmp(z) <= 0
	case "mul_hi":
		r.Rsh(r.Mul(x, y), uint(width))
	case "mad_hi":
		r.Add(r.Rsh(r.Mul(x, y), uint(width)), z)
	case "mul24":
		return fromInt(kind, r.Mul(x, y)), x.BitLen() < 24 && y.BitLen() < 24
	case "mad24":
		return fromInt(kind, r.Add(r.Mul(x, y), z)), x.BitLen() < 24 && y.BitLen() < 24
	case "rotate":
		count := args[1].bits % uint64(width)
		r.SetUint64(raw<<count | raw>>(uint64(width)-count))
	case "clz":
		r.SetInt64(int64(width - bits.Len64(raw)))
	case "ctz":
		r.SetInt64(int64(min(width, bits.TrailingZeros64(raw))))
	case "popcount":
		r.SetInt64(int64(bits.OnesCount64(raw)))
	case "upsample":
		r.Add(r.Lsh(x, uint(width)), y)
	case "bit_reverse":
		r.SetUint64(bits.Reverse64(raw) >> (64 - width))
	default:
		panic("no reference for " + sig.Name)
	}
	return fromInt(kind, r), true
}

func TestBitFields(t *testing.T) {
	small := func(first int) source {
		return func(kind clstd.Kind, i int, random *rand.Rand) number {
			if i < first {
				return awkward(kind, random)
			}
			return number{kind, []uint64{0, 0, 0, 1, 3, 5, 8, 11, 16, 29, 32, 64}[random.IntN(12)]}
		}
	}
	want := exactly(func(sig clstd.Signature, args []number) (number, bool) {
		offset, count := int(args[len(args)-2].bits), int(args[len(args)-1].bits)
		width, result := args[0].kind.Bits(), number{kind: sig.Result.Kind}
		for i := range width {
			var bit uint64
			switch {
			case sig.Name == "bitfield_insert" && i >= offset && i < offset+count:
				bit = args[1].bits >> (i - offset)
			case sig.Name == "bitfield_insert":
				bit = args[0].bits >> i
			case i < count || count > 0 && result.kind.IsSigned():
				bit = args[0].bits >> (offset + min(i, count-1))
			}
			result.bits |= bit & 1 << i
		}
		return result, offset+count <= width
	})
	checkValues(t, overloads("bitfield_insert", sampled), small(2), want)
	checkValues(t, overloads("bitfield_extract_signed bitfield_extract_unsigned", sampled), small(1), want)
}

func TestIntegerDotProducts(t *testing.T) {
	names := "dot dot_acc_sat"
	for _, signs := range []string{"uu_uint", "ss_int", "us_int", "su_int"} {
		names += " dot_4x8packed_" + signs + " dot_acc_sat_4x8packed_" + signs
	}
	sigs := overloads(names, func(sig clstd.Signature) bool { return sig.Result.Kind.IsInteger() })
	checkValues(t, sigs, anyAwkward, func(sig clstd.Signature, args [][]number, got []number) string {
		byteOf := func(arg, i int) *big.Int {
			_, signs, packed := strings.Cut(sig.Name, "packed_")
			if !packed {
				return args[arg][i].int()
			}
			kind := map[byte]clstd.Kind{'s': clstd.Char, 'u': clstd.UChar}[signs[arg]]
			return number{kind, args[arg][0].bits >> (8 * i) & 0xff}.int()
		}
		sum := new(big.Int)
		if len(args) == 3 {
			sum = args[2][0].int()
		}
		for i := range 4 {
			sum.Add(sum, new(big.Int).Mul(byteOf(0, i), byteOf(1, i)))
		}
		if want := saturated(sig.Result.Kind, sum); got[0] != want {
			return "want " + want.String()
		}
		return ""
	})
}
