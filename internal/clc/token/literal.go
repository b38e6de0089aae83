package token

// This file reads the literals that both #if and the parser need.

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Integer is an integer constant.
type Integer struct {
	Value    uint64
	Decimal  bool
	Unsigned bool // has the suffix u
	Longs    int  // 1 with the suffix l, 2 with ll
}

// IsFloat reports whether the text of a Number has the form of a floating constant.
func IsFloat(text string) bool {
	if len(text) > 1 && text[1]|0x20 == 'x' {
		return strings.ContainsAny(text, ".pP")
	}
	rest := strings.TrimLeft(text, "0123456789")
	return rest != "" && (rest[0] == '.' || rest[0]|0x20 == 'e')
}

// ParseInteger reads the text of a Number: decimal, octal, hexadecimal or binary.
func ParseInteger(text string) (Integer, error) {
	base, name, digits := 10, "decimal", text
	switch {
	case len(text) > 2 && text[0] == '0' && text[1]|0x20 == 'x' && digitValue(text[2]) < 16:
		base, name, digits = 16, "hexadecimal", text[2:]
	case len(text) > 2 && text[0] == '0' && text[1]|0x20 == 'b' && digitValue(text[2]) < 2:
		base, name, digits = 2, "binary", text[2:]
	case text[0] == '0':
		base, name = 8, "octal"
	}
	end := 0
	for ; end < len(digits) && digitValue(digits[end]) < max(base, 10); end++ {
		if digitValue(digits[end]) >= base {
			return Integer{}, fmt.Errorf("invalid digit '%c' in %s constant", digits[end], name)
		}
	}
	n := Integer{Decimal: base == 10}
	for suffix := digits[end:]; suffix != ""; {
		switch {
		case suffix[0]|0x20 == 'u' && !n.Unsigned:
			n.Unsigned, suffix = true, suffix[1:]
		case n.Longs == 0 && (strings.HasPrefix(suffix, "ll") || strings.HasPrefix(suffix, "LL")):
			n.Longs, suffix = 2, suffix[2:]
		case n.Longs == 0 && suffix[0]|0x20 == 'l':
			n.Longs, suffix = 1, suffix[1:]
		default:
			return Integer{}, fmt.Errorf("invalid suffix '%s' on integer constant", digits[end:])
		}
	}
	var err error
	if n.Value, err = strconv.ParseUint(digits[:end], base, 64); err != nil {
		return Integer{}, errors.New("integer literal is too large to be represented in any integer type")
	}
	return n, nil
}

func digitValue(c byte) int {
	switch {
	case c >= '0' && c <= '9':
		return int(c - '0')
	case c|0x20 >= 'a' && c|0x20 <= 'f':
		return int(c|0x20-'a') + 10
	}
	return 16
}

// CharValue returns the value, of type int, of the text of a Char.
func CharValue(text string) (int32, error) {
	content, err := Unquote(text)
	switch {
	case err != nil:
		return 0, err
	case content == "":
		return 0, errors.New("empty character constant")
	case len(content) == 1:
		return int32(int8(content[0])), nil
	case text[0] != '\'':
		r, _ := utf8.DecodeRuneInString(content)
		return r, nil
	}
	var value int32
	for i := range len(content) {
		value = value<<8 | int32(content[i])
	}
	return value, nil
}

// Unquote returns the bytes that the text of a String or Char stands for, without a final NUL.
func Unquote(text string) (string, error) {
	rest := text[strings.IndexAny(text, `"'`)+1 : len(text)-1]
	if !strings.Contains(rest, `\`) {
		return rest, nil
	}
	out := make([]byte, 0, len(rest))
	for {
		plain, escape, found := strings.Cut(rest, `\`)
		out = append(out, plain...)
		if !found || escape == "" {
			return string(out), nil
		}
		var err error
		if out, rest, err = appendEscape(out, escape); err != nil {
			return "", err
		}
	}
}

// appendEscape reads the escape sequence whose backslash came just before s.
func appendEscape(out []byte, s string) (result []byte, rest string, err error) {
	switch c := s[0]; {
	case c >= '0' && c <= '7':
		value, n := readDigits(s, 8, 3)
		if value > 0xff {
			return nil, "", errors.New("octal escape sequence out of range")
		}
		return append(out, byte(value)), s[n:], nil
	case c == 'x':
		value, n := readDigits(s[1:], 16, len(s))
		if n == 0 {
			return nil, "", errors.New(`\x used with no following hex digits`)
		} else if value > 0xff {
			return nil, "", errors.New("hex escape sequence out of range")
		}
		return append(out, byte(value)), s[1+n:], nil
	case c == 'u' || c == 'U':
		want := 4
		if c == 'U' {
			want = 8
		}
		value, n := readDigits(s[1:], 16, want)
		if n < want || !utf8.ValidRune(rune(value)) {
			return nil, "", errors.New("invalid universal character name")
		}
		return utf8.AppendRune(out, rune(value)), s[1+n:], nil
	}
	if i := strings.IndexByte("abefnrtv", s[0]); i >= 0 {
		return append(out, "\a\b\x1b\f\n\r\t\v"[i]), s[1:], nil
	}
	return append(out, s[0]), s[1:], nil
}

// readDigits reads up to limit digits. The value saturates above the last code point.
func readDigits(s string, base, limit int) (value, n int) {
	for ; n < min(len(s), limit) && digitValue(s[n]) < base; n++ {
		value = min(value*base+digitValue(s[n]), utf8.MaxRune+1)
	}
	return value, n
}
