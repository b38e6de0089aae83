package array

// This file reads and writes numbers as text.

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// splitList takes commas, semicolons or blanks between numbers. Brackets of any kind may group them.
func splitList(text string) ([]string, error) {
	if strings.Contains(text, ";") && strings.Contains(text, ",") {
		return nil, errors.New("with both ';' and ',' a comma could be a decimal mark; write 1.5, not 1,5, and use one separator")
	}
	if lone := regexp.MustCompile(`\(([\d.]+)\)`).FindStringSubmatch(text); lone != nil && lone[0] != text {
		return nil, fmt.Errorf("%s could mean -%s, as in a spreadsheet; write it without brackets", lone[0], lone[1])
	}
	var words []string
	for part := range strings.SplitSeq(strings.TrimSuffix(strings.ReplaceAll(text, ";", ","), ","), ",") {
		fields := strings.FieldsFunc(part, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("()[]{}", r) })
		if len(fields) == 0 {
			return nil, errors.New("a number is missing")
		}
		for _, word := range fields {
			if len(word) > 2 && word[0] == '"' && word[len(word)-1] == '"' {
				word = word[1 : len(word)-1]
			}
			words = append(words, word)
		}
	}
	return words, nil
}

// ParseList reads the numbers of any count of elements.
func ParseList(t *Type, text string) (*Array, error) {
	words, err := splitList(text)
	if err != nil {
		return nil, err
	}
	a := &Array{t, []int{len(words) / t.Numbers()}, nil}
	if len(words)%t.Numbers() != 0 {
		return nil, fmt.Errorf("each %s takes %d numbers, but the list has %d", t, t.Numbers(), len(words))
	}
	a.Data = make([]byte, a.Shape[0]*t.Size())
	return a, a.parse(words)
}

// ParseValue reads the numbers of one element. For a vector, one number may stand for all lanes.
func ParseValue(t *Type, text string) (*Array, error) {
	words, err := splitList(text)
	if err != nil {
		return nil, err
	}
	if len(words) != t.Numbers() && (len(words) != 1 || t.decl.Fields != nil) {
		return nil, fmt.Errorf("%s takes %s, not %d", t, diag.Count(t.Numbers(), "number"), len(words))
	}
	a := &Array{t, []int{1}, make([]byte, t.Size())}
	return a, a.parse(words)
}

func (a *Array) parse(words []string) error {
	for i := range a.numbers() {
		s, to := a.number(i)
		parse := s.parseInteger
		if s.Kind == ir.DeclFloat {
			parse = s.parseFloat
		}
		bits, err := parse(words[i%len(words)])
		if err != nil {
			return err
		}
		s.setBits(to, bits)
	}
	return nil
}

func (s Scalar) parseFloat(word string) (uint64, error) {
	size := max(8*s.Size, 32)
	x, err := strconv.ParseFloat(word, size)
	if errors.Is(err, strconv.ErrSyntax) {
		x, err = strconv.ParseFloat(strings.TrimRight(word, "fFhH"), size) // the suffixes of OpenCL C
	}
	if errors.Is(err, strconv.ErrSyntax) { // a whole number after 0x or 0b, which is a value and not a float's bits
		if n, intErr := strconv.ParseInt(word, 0, 64); intErr == nil {
			x, err = float64(n), nil
		}
	}
	bits := s.encode(x)
	switch {
	case errors.Is(err, strconv.ErrSyntax):
		return 0, fmt.Errorf("'%s' is not a number", word)
	case err != nil || math.IsInf(s.value(bits), 0) && !math.IsInf(x, 0):
		return 0, fmt.Errorf("%s is too large for %s", word, s)
	}
	return bits, nil
}

// parseInteger takes decimal, 0x and 0b, and whole numbers such as 1e6. A leading zero is not octal.
func (s Scalar) parseInteger(word string) (uint64, error) {
	const enoughBits = 256
	x, _, err := big.ParseFloat(strings.TrimRight(word, "uUlL"), 0, enoughBits, big.ToNearestEven)
	if err != nil {
		return 0, fmt.Errorf("'%s' is not a number", word)
	}
	if !x.IsInt() {
		return 0, fmt.Errorf("%s is not a whole number", word)
	}
	ones := ir.Int(8 * s.Size).Ones()
	if s.Kind == ir.DeclUnsigned {
		if n, accuracy := x.Uint64(); accuracy == big.Exact && n <= ones {
			return n, nil
		}
		return 0, fmt.Errorf("%s is outside the range 0 to %d", word, ones)
	}
	if n, accuracy := x.Int64(); accuracy == big.Exact && n == s.signed(uint64(n)) {
		return uint64(n), nil
	}
	return 0, fmt.Errorf("%s is outside the range %d to %d", word, ^int64(ones>>1), ones>>1)
}

// appendNumber writes the fewest digits that read back as the same number.
func (s Scalar) appendNumber(out, from []byte) []byte {
	bits := s.bits(from)
	switch s.Kind {
	case ir.DeclSigned:
		return strconv.AppendInt(out, s.signed(bits), 10)
	case ir.DeclUnsigned:
		return strconv.AppendUint(out, bits, 10)
	}
	x, size := s.value(bits), max(8*s.Size, 32)
	for digits := 1; s.Size == 2 && digits <= 5 && math.Abs(x) < 1024; digits++ {
		if short, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64); s.encode(short) == bits {
			x = short
			break
		}
	}
	if magnitude := math.Abs(x); magnitude >= 1e-4 && magnitude < 1e9 {
		return strconv.AppendFloat(out, x, 'f', -1, size)
	}
	return strconv.AppendFloat(out, x, 'g', -1, size)
}

// appendElement writes a vector in parentheses and an aggregate in braces.
func appendElement(out []byte, decl *ir.DeclType, from []byte) []byte {
	list := func(brackets string, n int, item func(i int)) []byte {
		out = append(out, brackets[0])
		for i := range n {
			if i > 0 {
				out = append(out, ", "...)
			}
			item(i)
		}
		return append(out, brackets[1])
	}
	switch decl.Kind {
	case ir.DeclStruct, ir.DeclUnion:
		fields := members(decl)
		return list("{}", len(fields), func(i int) { out = appendElement(out, fields[i].Type, from[fields[i].Offset:]) })
	case ir.DeclArray:
		return list("{}", int(decl.Count), func(i int) { out = appendElement(out, decl.Elem, from[int64(i)*decl.Elem.Size:]) })
	}
	s, lanes := laneOf(decl)
	if lanes == 1 {
		return s.appendNumber(out, from)
	}
	return list("()", lanes, func(i int) { out = s.appendNumber(out, from[i*s.Size:]) })
}

func (a *Array) appendElement(out []byte, i int) []byte {
	return appendElement(out, a.Type.decl, a.Data[i*a.Type.Size():])
}

// Text returns every element, one to a line.
func (a *Array) Text() []byte {
	var out []byte
	for i := range a.Len() {
		out = append(a.appendElement(out, i), '\n')
	}
	return out
}

// String gives the elements on one line; of a long array, only those at its ends.
func (a *Array) String() string {
	const wholeNumbers, endNumbers = 64, 8
	n := a.Len()
	shown := max(endNumbers/a.Type.Numbers(), 1)
	cut := a.numbers() > wholeNumbers && n > 2*shown
	var out []byte
	for i := 0; i < n; i++ {
		if i > 0 {
			out = append(out, ", "...)
		}
		if cut && i == shown {
			out, i = append(out, "..., "...), n-shown
		}
		out = a.appendElement(out, i)
	}
	if cut {
		out = fmt.Appendf(out, " (%s elements)", FormatShape(a.Shape))
	}
	return string(out)
}
