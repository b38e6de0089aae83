// Numbers. Assembly text writes infinities and NaNs as hexadecimal floats whose
// exponent is one above the largest, which keeps a NaN's payload.

package asmtext

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
)

// A format is the layout of a binary floating-point number.
type format struct{ exponent, fraction int }

func (f format) bias() int { return 1<<(f.exponent-1) - 1 }

func formatOf(typ grammar.Meaning) (format, bool) {
	switch typ {
	case grammar.Meaning{Class: grammar.EncodedFloat, Width: 16}: // bfloat16
		return format{8, 7}, true
	case grammar.Meaning{Class: grammar.Float, Width: 16}:
		return format{5, 10}, true
	case grammar.Meaning{Class: grammar.Float, Width: 32}:
		return format{8, 23}, true
	case grammar.Meaning{Class: grammar.Float, Width: 64}:
		return format{11, 52}, true
	}
	return format{}, false
}

func isInteger(typ grammar.Meaning) bool {
	return typ.Width <= 64 && (typ.Class == grammar.Signed || typ.Class == grammar.Unsigned)
}

// extend fills the rest of a narrow literal's words as the specification asks.
func extend(value uint64, typ grammar.Meaning) uint64 {
	unused := 64 - typ.Width
	if typ.Class == grammar.Signed {
		return uint64(int64(value<<unused) >> unused)
	}
	return value << unused >> unused
}

// FormatNumber spells a literal of the given type. It reports false if no
// spelling would give back the same words.
func FormatNumber(words []uint32, typ grammar.Meaning) (string, bool) {
	f, isFloat := formatOf(typ)
	if !isFloat && !isInteger(typ) {
		return "", false
	}
	value := uint64(words[0])
	if len(words) == 2 {
		value |= uint64(words[1]) << 32
	}
	value = extend(value, typ)
	switch {
	case uint32(value>>(32*(len(words)-1))) != words[len(words)-1]:
		return "", false
	case typ.Class == grammar.Signed:
		return strconv.FormatInt(int64(value), 10), true
	case typ.Class == grammar.Unsigned:
		return strconv.FormatUint(value, 10), true
	}
	return f.format(value), true
}

// format uses decimal only where every reader rounds it alike.
func (f format) format(value uint64) string {
	exponent := int(value>>f.fraction) & (1<<f.exponent - 1)
	fraction := value & (1<<f.fraction - 1)
	zero := exponent == 0 && fraction == 0
	if zero || exponent != 0 && exponent != 1<<f.exponent-1 {
		switch f.fraction {
		case 23:
			return strconv.FormatFloat(float64(math.Float32frombits(uint32(value))), 'g', -1, 32)
		case 52:
			return strconv.FormatFloat(math.Float64frombits(value), 'g', -1, 64)
		}
	}
	sign := "-"[:value>>(f.exponent+f.fraction)]
	if zero {
		return sign + "0x0p+0"
	}
	fraction <<= 64 - f.fraction
	if exponent == 0 {
		exponent = -bits.LeadingZeros64(fraction)
		fraction <<= 1 - exponent
	}
	return fmt.Sprintf("%s0x1%sp%+d", sign, strings.TrimRight(fmt.Sprintf(".%016x", fraction), ".0"), exponent-f.bias())
}

// AppendNumber appends the words of a literal of the given type.
func AppendNumber(words []uint32, text string, typ grammar.Meaning) ([]uint32, error) {
	var value uint64
	var err error
	switch f, isFloat := formatOf(typ); {
	case isFloat:
		value, err = f.parse(text)
	case isInteger(typ):
		value, err = parseInteger(text, typ)
	default:
		return nil, errors.New("numbers of this type have no spelling; give their words, as in !0x1")
	}
	if err != nil {
		what := "a floating-point number"
		switch typ.Class {
		case grammar.Signed:
			what = "a signed integer"
		case grammar.Unsigned:
			what = "an unsigned integer"
		}
		if errors.Is(err, strconv.ErrRange) {
			return nil, fmt.Errorf("%.40s is out of range for %s of %d bits", text, what, typ.Width)
		}
		return nil, fmt.Errorf("expected %s of %d bits, found %.40q", what, typ.Width, text)
	}
	if words = append(words, uint32(value)); typ.Width > 32 {
		words = append(words, uint32(value>>32))
	}
	return words, nil
}

func cutSign(text string) (rest string, negative bool) {
	if rest, negative = strings.CutPrefix(text, "-"); !negative {
		rest = strings.TrimPrefix(text, "+")
	}
	return rest, negative
}

func isHex(text string) bool { return strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0X") }

func parseInteger(text string, typ grammar.Meaning) (uint64, error) {
	digits, negative := cutSign(text)
	value, err := strconv.ParseUint(digits, 0, int(typ.Width))
	signBit := uint64(1) << (typ.Width - 1)
	switch signed := typ.Class == grammar.Signed; {
	case err != nil:
		return 0, err
	case negative && (!signed || value > signBit), !negative && signed && value >= signBit && !isHex(digits):
		return 0, strconv.ErrRange
	case negative:
		value = -value
	}
	return extend(value, typ), nil
}

// parse rounds a decimal float or double to nearest. Like SPIRV-Tools, it drops
// the excess bits of a hexadecimal number, and of a float that it narrows.
func (f format) parse(text string) (uint64, error) {
	digits, negative := cutSign(text)
	var sign uint64
	if negative {
		sign = 1 << (f.exponent + f.fraction)
	}
	if isHex(digits) {
		mantissa, exponent, err := parseHex(digits[2:])
		if err != nil {
			return 0, err
		}
		value, err := f.pack(mantissa, exponent, f.bias()+1)
		return sign | value, err
	}
	if digits == "" || !strings.Contains(".0123456789", digits[:1]) { // ParseFloat takes "inf" and "nan"
		return 0, strconv.ErrSyntax
	}
	if f.fraction == 52 {
		x, err := strconv.ParseFloat(digits, 64)
		return sign | math.Float64bits(x), err
	}
	x, err := strconv.ParseFloat(digits, 32)
	if err != nil {
		return 0, err
	}
	fraction, exponent := math.Frexp(x)
	value, err := f.pack(uint64(fraction*(1<<24)), exponent-24, f.bias())
	return sign | value, err
}

// parseHex returns the value of text as mantissa × 2^exponent.
func parseHex(text string) (mantissa uint64, exponent int, err error) {
	digits, power, _ := strings.Cut(strings.ToLower(text), "p")
	scale, err := strconv.ParseInt(power, 10, 24)
	if err != nil {
		return 0, 0, err
	}
	whole, fraction, _ := strings.Cut(digits, ".")
	exponent = int(scale) - 4*len(fraction)
	if digits = whole + fraction; digits == "" || strings.Trim(digits, "0123456789abcdef") != "" {
		return 0, 0, strconv.ErrSyntax
	}
	digits = strings.TrimLeft(digits, "0")
	kept := min(len(digits), 16)
	mantissa, err = strconv.ParseUint("0"+digits[:kept], 16, 64)
	return mantissa, exponent + 4*(len(digits)-kept), err
}

// pack encodes mantissa × 2^exponent, which must be below 2^(limit+1).
func (f format) pack(mantissa uint64, exponent, limit int) (uint64, error) {
	if mantissa == 0 {
		return 0, nil
	}
	exponent += bits.Len64(mantissa) - 1
	if exponent > limit {
		return 0, strconv.ErrRange
	}
	mantissa = mantissa << bits.LeadingZeros64(mantissa) >> (63 - f.fraction)
	biased := exponent + f.bias()
	if biased <= 0 {
		return mantissa >> (1 - biased), nil
	}
	return uint64(biased)<<f.fraction | mantissa&^(1<<f.fraction), nil
}
