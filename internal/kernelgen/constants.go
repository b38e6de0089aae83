package kernelgen

// This file makes literals and the contents of buffers. Both favour the values where compilers go wrong.

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/x448/float16"

	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

func (g *generator) integerBits(bits int) uint64 {
	bit, small := uint64(1)<<g.IntN(bits), g.Uint64N(12)
	top := uint64(1) << (bits - 1)
	return pick(g, 0, 1, small, small, small, -small, bit, bit-1, -bit, top, top-1, g.Uint64N(300), g.Uint64(), g.Uint64())
}

// floatValue is exact in a float of so many bits. It is never a NaN.
func (g *generator) floatValue(bits int) float64 {
	x := float64(g.IntN(33)-16) / 4
	switch g.IntN(12) {
	case 0:
		x = pick(g, 0, math.Copysign(0, -1), 1, -1, 0.5, 2, math.Inf(1), math.Inf(-1))
	case 1:
		x = math.Ldexp(pick(g, 1, -1, 1+g.Float64()), pick(g, -1060, -140, -126, -20, -14, 7, 8, 15, 16, 23, 24, 31, 32, 52, 63, 64, 127))
	case 2, 3, 4, 5, 6:
		x = (g.Float64() - 0.4) * pick(g, 1.0, 10, 1000)
	}
	switch bits {
	case 16:
		return float64(float16.Fromfloat32(float32(x)).Float32())
	case 32:
		return float64(float32(x))
	}
	return x
}

// integerLiteral has exactly the type t, a scalar.
func integerLiteral(t *ctype, bits uint64) string {
	unused := 64 - t.bits
	n := int64(bits<<unused) >> unused
	switch {
	case t == tUint:
		return fmt.Sprint(uint32(bits), "u")
	case t == tUlong:
		return fmt.Sprint(bits, "UL")
	case t == tInt && n >= 0:
		return fmt.Sprint(n)
	case t == tInt && n > math.MinInt32:
		return fmt.Sprintf("(%d)", n)
	case n == math.MinInt64:
		return "LONG_MIN"
	case t == tLong:
		return fmt.Sprintf("(%dL)", n)
	}
	return fmt.Sprintf("(%s)%d", t.name, n)
}

func floatLiteral(t *ctype, x float64) string {
	digits := strconv.FormatFloat(math.Abs(x), 'x', -1, 64)
	if math.IsInf(x, 0) {
		digits = "(" + t.name + ")INFINITY"
	} else if t == tFloat {
		digits += "f"
	} else if t == tHalf {
		digits = "(half)" + digits + "f"
	}
	if math.Signbit(x) {
		return "(-" + digits + ")"
	}
	return digits
}

// literal spells a small whole number in any type of number.
func literal(t *ctype, n int) string {
	switch {
	case t.lanes > 1:
		return fmt.Sprintf("(%s)(%s)", t.name, literal(t.element(), n))
	case t.kind == floating:
		return floatLiteral(t, float64(n))
	}
	return integerLiteral(t, uint64(n))
}

func (g *generator) constant(t *ctype) *node {
	lanes := make([]string, pick(g, 1, t.lanes))
	for i := range lanes {
		if t.kind == floating {
			lanes[i] = floatLiteral(t.element(), g.floatValue(t.bits))
		} else {
			lanes[i] = integerLiteral(t.element(), g.integerBits(t.bits))
		}
	}
	if t.lanes == 1 {
		return valueOf(t, lanes[0])
	}
	return valueOf(t, fmt.Sprintf("(%s)(%s)", t.name, strings.Join(lanes, ", ")))
}

// contents returns the bytes of count values of a type.
func (g *generator) contents(t *ctype, count int) []byte {
	data := make([]byte, 0, count*t.size+8)
	for range count {
		data = g.appendValue(data, t)
	}
	return data
}

func (g *generator) appendValue(data []byte, t *ctype) []byte {
	end := len(data) + t.size
	switch t.kind {
	case array:
		for range t.length {
			data = g.appendValue(data, t.members[0])
		}
	case union:
		data = g.appendValue(data, t.members[0])
	case structure:
		for _, m := range t.members {
			data = g.appendValue(append(data, make([]byte, abi.AlignUp(len(data), m.align)-len(data))...), m)
		}
	default:
		for range t.lanes {
			data = binary.LittleEndian.AppendUint64(data, g.scalarBits(t))[:len(data)+t.bits/8]
		}
	}
	return append(data, make([]byte, end-len(data))...)
}

func (g *generator) scalarBits(t *ctype) uint64 {
	switch {
	case t.isInteger() && g.oneIn(2):
		return g.Uint64()
	case t.isInteger():
		return g.integerBits(t.bits)
	case t.bits == 16:
		return uint64(float16.Fromfloat32(float32(g.floatValue(16))).Bits())
	case t.bits == 32:
		return uint64(math.Float32bits(float32(g.floatValue(32))))
	}
	return math.Float64bits(g.floatValue(64))
}
