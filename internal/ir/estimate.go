package ir

// This file lists the functions that hardware approximates with one instruction.

import "math"

// Estimate is the Aux of OpEstimate: a function that hardware has an instruction for. The result is within
// 2 ULP; for the logarithm near 1 and for angles, within about 2^-21 instead. It is never folded, so
// that a kernel's variants agree.
type Estimate uint8

// The estimates. Only the first takes two operands.
const (
	EstimateQuotient Estimate = iota
	EstimateSqrt
	EstimateRsqrt
	EstimateExp2
	EstimateLog2
	EstimateSin
	EstimateCos
	NumEstimates

	// Rough may be added to any: denormals count as zero, and so may the reciprocal of a huge divisor.
	Rough Estimate = 1 << 7
)

var estimateWords = []string{"quotient", "sqrt", "rsqrt", "exp2", "log2", "sin", "cos"}

// Function returns e without Rough.
func (e Estimate) Function() Estimate { return e &^ Rough }

// Eval returns one lane of a result that the estimate may have.
func (e Estimate) Eval(a, b uint64) uint64 {
	flushed := func(bits uint64) uint64 {
		if e&Rough != 0 && bits&0x7f800000 == 0 {
			return bits & (1 << 31)
		}
		return bits
	}
	x := FloatValue(F32, flushed(a))
	switch e.Function() {
	case EstimateQuotient:
		x /= FloatValue(F32, flushed(b))
	case EstimateSqrt:
		x = math.Sqrt(x)
	case EstimateRsqrt:
		x = 1 / math.Sqrt(x)
	case EstimateExp2:
		x = math.Exp2(x)
	case EstimateLog2:
		x = math.Log2(x)
	case EstimateSin:
		x = math.Sin(x)
	default:
		x = math.Cos(x)
	}
	return flushed(FloatBits(F32, x))
}
