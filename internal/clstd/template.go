package clstd

// This file reads declarations that are written with the specification's generic type names.

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Template is a declaration that stands for many signatures, as those of the specification do. It
// is written as in C, with or without parameter names, and may use these words:
//
//	T             the generic type; atomic_T is its atomic form
//	S             T's scalar element
//	I, U          the signed and unsigned integers of T's width and lanes
//	W             the integer like T but twice as wide
//	R             the result of a relation on T: int for a scalar, else I
//	C, F          the integer and float coordinates of the image type T
//	intN, ...     that type with T's lanes
//	SPACE         each of global, local, private and generic
//	ANY_SPACE     those and constant
//	SHARED_SPACE  each of global, local and generic
//	READABLE      read_only and read_write; WRITABLE and ANY_ACCESS are like it
//
// The last two groups vary independently in each parameter.
type Template struct {
	Name   string
	result pattern
	params []pattern
}

// pattern is a parameter or result of a template.
type pattern struct {
	base     Type
	variable byte  // one of TSIUWRCFN, or 0
	options  uint8 // a set of ir.Space for a pointer, and of ir.Access for an image
}

const (
	sharedSpaces   = 1<<ir.SpaceGlobal | 1<<ir.SpaceLocal | 1<<ir.SpaceGeneric
	writableSpaces = sharedSpaces | 1<<ir.SpacePrivate
)

// ParseTemplate reads a declaration such as "T fract(T x, SPACE T *whole)".
func ParseTemplate(text string) (Template, error) {
	head, list, opened := strings.Cut(text, "(")
	list, closed := strings.CutSuffix(list, ")")
	cut := strings.LastIndexAny(head, " *") + 1
	if !opened || !closed || cut == 0 || cut == len(head) {
		return Template{}, fmt.Errorf("%q is not a function's declaration", text)
	}
	t := Template{Name: head[cut:]}
	var err error
	if t.result, err = parsePattern(head[:cut]); err != nil || list == "" || list == "void" {
		return t, err
	}
	t.params = make([]pattern, 0, strings.Count(list, ",")+1)
	for param := range strings.SplitSeq(list, ",") {
		p, err := parsePattern(param)
		if err != nil {
			return Template{}, err
		}
		t.params = append(t.params, p)
	}
	return t, nil
}

// parsePattern reads qualifiers, then a type, and ignores what follows but for a star.
func parsePattern(text string) (pattern, error) {
	var p pattern
	words, _, pointer := strings.Cut(text, "*")
	p.base.Pointer = pointer
	for word := range strings.FieldsSeq(words) {
		switch options := optionsOf(word); {
		case word == "const":
			p.base.Const = pointer
		case word == "volatile":
			p.base.Volatile = pointer
		case options != 0:
			p.options = options
		default:
			if !p.setType(word) {
				return p, fmt.Errorf("unknown type %q", word)
			}
			if (p.options != 0) != (pointer || p.base.Kind.IsImage()) && p.variable != 'T' {
				return p, fmt.Errorf("in %q: a pointer needs a space and an image its access", text)
			}
			return p, nil
		}
	}
	return p, fmt.Errorf("%q has no type", text)
}

func optionsOf(word string) uint8 {
	switch word {
	case "private":
		return 1 << ir.SpacePrivate
	case "global":
		return 1 << ir.SpaceGlobal
	case "constant":
		return 1 << ir.SpaceConstant
	case "local":
		return 1 << ir.SpaceLocal
	case "generic":
		return 1 << ir.SpaceGeneric
	case "SPACE":
		return writableSpaces
	case "ANY_SPACE":
		return writableSpaces | 1<<ir.SpaceConstant
	case "SHARED_SPACE":
		return sharedSpaces
	case "read_only":
		return 1 << ir.AccessRead
	case "write_only":
		return 1 << ir.AccessWrite
	case "read_write":
		return 1 << ir.AccessReadWrite
	case "READABLE":
		return 1<<ir.AccessRead | 1<<ir.AccessReadWrite
	case "WRITABLE":
		return 1<<ir.AccessWrite | 1<<ir.AccessReadWrite
	case "ANY_ACCESS":
		return 1<<ir.AccessRead | 1<<ir.AccessWrite | 1<<ir.AccessReadWrite
	}
	return 0
}

func (p *pattern) setType(word string) bool {
	if word != "atomic_flag" {
		word, p.base.Atomic = strings.CutPrefix(word, "atomic_")
	}
	if len(word) == 1 && strings.Contains("TSIUWRCF", word) {
		p.variable = word[0]
		return true
	}
	if name, ok := strings.CutSuffix(word, "N"); ok {
		word, p.variable = name, 'N'
	}
	t, rest := cutType(word)
	p.base.Kind, p.base.Lanes = t.Kind, t.Lanes
	return t.Lanes != 0 && rest == ""
}

// cutType reads a type's name from the front of text. Without one it returns the zero Type.
func cutType(text string) (t Type, rest string) {
	if rest, ok := strings.CutPrefix(text, "size_t"); ok {
		return Scalar(ULong), rest
	}
	if rest, ok := strings.CutPrefix(text, "cl_mem_fence_flags"); ok {
		return Scalar(UInt), rest
	}
	for k := range NumKinds {
		if rest, ok := strings.CutPrefix(text, k.String()); ok {
			if !k.IsInteger() && !k.IsFloat() {
				return Scalar(k), rest
			}
			lanes, rest := cutLanes(rest)
			return Vector(k, lanes), rest
		}
	}
	return Type{}, text
}

var vectorWidths = [...]int{2, 3, 4, 8, 16}

// cutLanes reads a vector's width from the front of text, or gives 1.
func cutLanes(text string) (lanes int, rest string) {
	for _, n := range vectorWidths {
		if rest, ok := strings.CutPrefix(text, strconv.Itoa(n)); ok {
			return n, rest
		}
	}
	return 1, text
}

// ParseTypes reads the list of types that a template's T runs over. A word is a type, or one of the
// sets signed, unsigned, integer, real and number. Further words give the widths to take each in:
// numbers, "vectors" for 2 to 16, or "all" for 1 to 16.
func ParseTypes(list string) ([]Type, error) {
	var types []Type
	var widths []int
	addKinds := func(first, last, step Kind) {
		for k := first; k <= last; k += step {
			types = append(types, Scalar(k))
		}
	}
	for word := range strings.FieldsSeq(list) {
		switch word {
		case "signed":
			addKinds(Char, Long, 2)
		case "unsigned":
			addKinds(UChar, ULong, 2)
		case "integer":
			addKinds(Char, ULong, 1)
		case "real":
			addKinds(Half, Double, 1)
		case "number":
			addKinds(Char, Double, 1)
		case "all":
			widths = append(append(widths, 1), vectorWidths[:]...)
		case "vectors":
			widths = append(widths, vectorWidths[:]...)
		case "1", "2", "3", "4", "8", "16":
			lanes, _ := cutLanes(word)
			widths = append(widths, lanes)
		default:
			t, rest := cutType(word)
			if rest != "" {
				return nil, fmt.Errorf("unknown type %q", word)
			}
			types = append(types, t)
		}
	}
	if widths == nil {
		return types, nil
	}
	product := make([]Type, 0, len(types)*len(widths))
	for _, t := range types {
		for _, n := range widths {
			product = append(product, Vector(t.Kind, n))
		}
	}
	return product, nil
}

// Generic reports whether the template depends on T.
func (t *Template) Generic() bool {
	return t.result.variable != 0 ||
		slices.ContainsFunc(t.params, func(p pattern) bool { return p.variable != 0 })
}

// Expand appends the signatures that the template has where T is generic.
func (t *Template) Expand(to []Signature, generic Type) []Signature {
	count := 1
	for _, p := range t.params {
		count *= p.choices()
	}
	store := make([]Type, count*len(t.params))
	for choice := range count {
		params := store[:len(t.params):len(t.params)]
		store = store[len(params):]
		for i, p := range t.params {
			params[i] = p.instance(generic, choice%p.choices())
			choice /= p.choices()
		}
		to = append(to, Signature{t.Name, params, t.result.instance(generic, 0)})
	}
	return to
}

func (p pattern) choices() int { return max(1, bits.OnesCount8(p.options)) }

func (p pattern) instance(generic Type, choice int) Type {
	t := p.base
	if p.variable != 0 {
		derived := generic.Derive(p.variable)
		t.Lanes = derived.Lanes
		if p.variable != 'N' {
			t.Kind = derived.Kind
		}
	}
	options := p.options
	for range choice {
		options &= options - 1
	}
	if option := bits.TrailingZeros8(options); t.Pointer {
		t.Space = ir.Space(option)
	} else if options != 0 {
		t.Access = ir.Access(option)
	}
	return t
}

// Derive returns what a template's S, I, U, W, R, C or F stands for where T is t.
func (t Type) Derive(variable byte) Type {
	switch variable {
	case 'S':
		t.Lanes = 1
	case 'I':
		t.Kind = t.Kind.Signed()
	case 'U':
		t.Kind = t.Kind.Unsigned()
	case 'W':
		t.Kind += Short - Char
	case 'R':
		if t.Kind = t.Kind.Signed(); t.Lanes == 1 {
			t.Kind = Int
		}
	case 'C':
		t = Vector(Int, coordinateLanes(t.Kind))
	case 'F':
		t = Vector(Float, coordinateLanes(t.Kind))
	}
	return t
}

func coordinateLanes(image Kind) int {
	switch image {
	case Image1D, Image1DBuffer:
		return 1
	case Image1DArray, Image2D, Image2DDepth:
		return 2
	}
	return 4
}
