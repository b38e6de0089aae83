package printf

// This file formats one call, as C99 does with OpenCL C's vector specifier. Go's fmt differs from C in
// too many corners to serve. Where C leaves the result undefined, the output shows the mistake.

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// maxField bounds a width or precision, which would otherwise let one call exhaust memory.
const maxField = 1 << 16

// spec is: "%" flags [width] ["." precision] ["v" lanes] [length] verb.
type spec struct {
	flags     string
	width     int
	precision int // negative if absent
	lanes     int
	bits      int // of an integer, by the length modifier
	verb      byte
}

func (s *spec) has(flag byte) bool { return strings.IndexByte(s.flags, flag) >= 0 }

// converts reports whether the verb takes an argument.
func (s *spec) converts() bool { return strings.IndexByte("diouxXfFeEgGaAcsp", s.verb) >= 0 }

type formatter struct {
	rest string
	args []argument
}

func appendFormat(out []byte, format string, args []argument, stringAt Strings) []byte {
	f := formatter{format, args}
	for {
		plain, rest, found := strings.Cut(f.rest, "%")
		if out = append(out, plain...); !found {
			return out
		}
		f.rest = rest
		switch s := f.spec(); {
		case s.verb == '%':
			out = append(out, '%')
		case !s.converts():
			out = append(append(out, '%'), rest[:len(rest)-len(f.rest)]...)
		case len(f.args) == 0:
			out = fmt.Appendf(out, "%%!%c(missing)", s.verb)
		default:
			out, f.args = s.appendArgument(out, f.args[0], stringAt), f.args[1:]
		}
	}
}

func (f *formatter) accept(prefix string) (found bool) {
	f.rest, found = strings.CutPrefix(f.rest, prefix)
	return found
}

func (f *formatter) number() (n int) {
	if len(f.args) > 0 && f.accept("*") {
		n, f.args = int(int32(f.args[0].lane(0))), f.args[1:]
		return min(max(n, -maxField), maxField)
	}
	for ; f.rest != "" && f.rest[0] >= '0' && f.rest[0] <= '9'; f.rest = f.rest[1:] {
		n = min(10*n+int(f.rest[0]-'0'), maxField)
	}
	return n
}

func (f *formatter) spec() spec {
	s := spec{precision: -1, lanes: 1, bits: 32}
	afterFlags := strings.TrimLeft(f.rest, "-+ #0")
	s.flags, f.rest = f.rest[:len(f.rest)-len(afterFlags)], afterFlags
	if s.width = f.number(); s.width < 0 {
		s.flags, s.width = s.flags+"-", -s.width
	}
	if f.accept(".") {
		s.precision = f.number()
	}
	if f.accept("v") {
		s.lanes, s.bits = f.number(), 64 // without a length, the lanes' own width
	}
	switch {
	case f.accept("hh"):
		s.bits = 8
	case f.accept("hl"):
		s.bits = 32
	case f.accept("h"):
		s.bits = 16
	case f.accept("ll"), f.accept("l"), f.accept("z"), f.accept("t"), f.accept("j"):
		s.bits = 64
	}
	if f.rest != "" {
		s.verb, f.rest = f.rest[0], f.rest[1:]
	}
	return s
}

func (s *spec) appendArgument(out []byte, arg argument, stringAt Strings) []byte {
	t := arg.typ
	if wantsFloat := strings.IndexByte("fFeEgGaA", s.verb) >= 0; wantsFloat != t.IsFloat() || s.lanes > t.Lanes() {
		return fmt.Appendf(out, "%%!%c(%s)", s.verb, typeName(t))
	}
	for i := range s.lanes {
		if i > 0 {
			out = append(out, ',')
		}
		switch bits := arg.lane(i); {
		case t.IsFloat():
			out = s.appendFloat(out, ir.FloatValue(t, bits))
		case s.verb == 'c':
			out = s.appendPadded(out, "", string([]byte{byte(bits)}), false)
		case s.verb == 's' && t.Kind == ir.KindI8:
			text, _, _ := strings.Cut(string(arg.data[:min(uint(s.precision), uint(t.Size()))]), "\x00")
			out = s.appendPadded(out, "", text, false)
		case s.verb == 's':
			out = s.appendPadded(out, "", stringAt(bits, int(min(uint(s.precision), math.MaxInt))), false)
		case s.verb == 'p':
			out = s.appendPadded(out, "0x", strconv.FormatUint(bits, 16), s.has('0'))
		default:
			out = s.appendInteger(out, ir.Int(min(s.bits, t.Bits())), bits)
		}
	}
	return out
}

func typeName(t ir.Type) string {
	name := [...]string{
		ir.KindI8: "char", ir.KindI16: "short", ir.KindI32: "int", ir.KindI64: "long",
		ir.KindF16: "half", ir.KindF32: "float", ir.KindF64: "double", ir.KindPtr: "pointer",
	}[t.Kind]
	if t.IsVector() {
		name += strconv.Itoa(t.Lanes())
	}
	return name
}

// appendPadded fills the width: with zeros between prefix and body, or else with spaces.
func (s *spec) appendPadded(out []byte, prefix, body string, zeros bool) []byte {
	room := max(s.width-len(prefix)-len(body), 0)
	switch {
	case s.has('-'):
		body += strings.Repeat(" ", room)
	case zeros:
		prefix += strings.Repeat("0", room)
	default:
		prefix = strings.Repeat(" ", room) + prefix
	}
	if strings.IndexByte("XFEGA", s.verb) >= 0 {
		prefix, body = strings.ToUpper(prefix), strings.ToUpper(body)
	}
	return append(append(out, prefix...), body...)
}

func (s *spec) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case s.has('+'):
		return "+"
	case s.has(' '):
		return " "
	}
	return ""
}

func (s *spec) appendInteger(out []byte, t ir.Type, bits uint64) []byte {
	size, base, prefix := bits&t.Ones(), 10, ""
	switch s.verb {
	case 'd', 'i':
		n := t.Signed(bits)
		size, prefix = uint64(max(n, -n)), s.sign(n < 0)
	case 'o':
		base = 8
	case 'x', 'X':
		if base = 16; s.has('#') && size != 0 {
			prefix = "0x"
		}
	}
	digits := strconv.FormatUint(size, base)
	if size == 0 && s.precision == 0 {
		digits = ""
	}
	digits = strings.Repeat("0", max(s.precision-len(digits), 0)) + digits
	if s.verb == 'o' && s.has('#') && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	return s.appendPadded(out, prefix, digits, s.has('0') && s.precision < 0)
}

func (s *spec) appendFloat(out []byte, x float64) []byte {
	prefix := s.sign(math.Signbit(x) && !math.IsNaN(x)) // which NaN an operation gives is open
	switch x = math.Abs(x); {
	case math.IsNaN(x):
		return s.appendPadded(out, prefix, "nan", false)
	case math.IsInf(x, 0):
		return s.appendPadded(out, prefix, "inf", false)
	}
	precision := s.precision
	if precision < 0 {
		precision = 6
	}
	var digits, exponent string
	switch verb := s.verb | 0x20; verb {
	case 'a':
		prefix += "0x"
		digits, exponent = hexadecimal(x, s.precision)
	case 'g':
		digits, exponent = general(x, max(precision, 1))
		if !s.has('#') && strings.Contains(digits, ".") {
			digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
		}
	default:
		digits, exponent = decimal(x, verb, precision)
	}
	if s.has('#') && !strings.Contains(digits, ".") {
		digits += "."
	}
	return s.appendPadded(out, prefix, digits+exponent, s.has('0'))
}

func decimal(x float64, verb byte, precision int) (digits, exponent string) {
	text := strconv.FormatFloat(x, verb, precision, 64)
	if i := strings.IndexByte(text, 'e'); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}

func general(x float64, significant int) (digits, exponent string) {
	digits, exponent = decimal(x, 'e', significant-1)
	if power, _ := strconv.Atoi(exponent[1:]); power >= -4 && power < significant {
		return decimal(x, 'f', significant-1-power)
	}
	return digits, exponent
}

// hexadecimal keeps the exponent of x when rounding carries, and so may lead with 2, as C libraries do.
func hexadecimal(x float64, precision int) (digits, exponent string) {
	const places = 13
	mantissa, power := math.Float64bits(x)&(1<<52-1), int(math.Float64bits(x)>>52)-1023
	switch {
	case x == 0:
		power = 0
	case power == -1023:
		power++
	default:
		mantissa |= 1 << 52
	}
	if precision >= 0 && precision < places {
		dropped := 4 * (places - precision)
		mantissa = uint64(math.RoundToEven(math.Ldexp(float64(mantissa), -dropped))) << dropped
	}
	digits = fmt.Sprintf("%014x", mantissa)
	fraction := strings.TrimRight(digits[1:], "0")
	fraction += strings.Repeat("0", max(precision-len(fraction), 0))
	return strings.TrimSuffix(digits[:1]+"."+fraction, "."), fmt.Sprintf("p%+d", power)
}
