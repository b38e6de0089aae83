package clstd

// This file holds the built-ins whose names spell out a type, a width or a rounding mode. There are
// hundreds of such names, so they are parsed and not listed.

import (
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Rounding is the rounding mode in a built-in's name.
type Rounding uint8

// The rounding modes.
const (
	RoundDefault Rounding = iota // toward zero to an integer, and to nearest even to a float
	RoundEven
	RoundZero
	RoundUp
	RoundDown
)

var roundingSuffixes = [...]string{"", "_rte", "_rtz", "_rtp", "_rtn"}

// Suffix is the end of a name that asks for the mode, such as "_rtz".
func (r Rounding) Suffix() string { return roundingSuffixes[r] }

func parseRounding(suffix string) (Rounding, bool) {
	for r, s := range roundingSuffixes {
		if s == suffix {
			return Rounding(r), true
		}
	}
	return 0, false
}

// Conversion is what the name of a convert_* function says.
type Conversion struct {
	To       Type
	Saturate bool
	Rounding Rounding
}

// ParseConversion reads a name such as convert_uchar4_sat_rte.
func ParseConversion(name string) (c Conversion, ok bool) {
	rest, ok := strings.CutPrefix(name, "convert_")
	if !ok {
		return c, false
	}
	c.To, rest = cutType(rest)
	if !strings.HasPrefix(name[len("convert_"):], c.To.Kind.String()) { // not size_t
		return c, false
	}
	if c.To.Kind.IsInteger() {
		rest, c.Saturate = strings.CutPrefix(rest, "_sat")
	} else if !c.To.Kind.IsFloat() {
		return c, false
	}
	c.Rounding, ok = parseRounding(rest)
	return c, ok
}

func (c Conversion) overloads(name string) []Signature {
	all := make([]Signature, 0, Double-Char+1)
	params := make([]Type, 0, cap(all))
	for k := Char; k <= Double; k++ {
		params = append(params, Vector(k, int(c.To.Lanes)))
		all = append(all, Signature{name, params[len(all):len(params):len(params)], c.To})
	}
	return all
}

// Transfer is what the name of a vload* or vstore* function says.
type Transfer struct {
	Store    bool
	Half     bool // memory holds halves, and the value is float or double
	Aligned  bool // to the vector's size; three lanes take the room of four
	Lanes    int
	Rounding Rounding
}

// ParseTransfer reads a name such as vload4 or vstorea_half8_rtz.
func ParseTransfer(name string) (t Transfer, ok bool) {
	rest, ok := strings.CutPrefix(name, "vload")
	if !ok {
		if rest, t.Store = strings.CutPrefix(name, "vstore"); !t.Store {
			return t, false
		}
	}
	rest, t.Aligned = strings.CutPrefix(rest, "a")
	rest, t.Half = strings.CutPrefix(rest, "_half")
	t.Lanes, rest = cutLanes(rest)
	t.Rounding, ok = parseRounding(rest)
	if !t.Half {
		return t, rest == "" && !t.Aligned && t.Lanes > 1
	}
	return t, rest == "" || ok && t.Store
}

func (t Transfer) overloads(name string) []Signature {
	first, last := Char, Double
	if t.Half {
		if first = Float; !t.Store {
			last = Float
		}
	}
	var all []Signature
	for k := first; k <= last; k++ {
		value, pointer := Vector(k, t.Lanes), Type{Kind: k, Lanes: 1, Pointer: true, Const: !t.Store}
		if t.Half {
			pointer.Kind = Half
		}
		for pointer.Space = range ir.SpaceGeneric + 1 {
			if !t.Store {
				all = append(all, Signature{name, []Type{Scalar(ULong), pointer}, value})
			} else if pointer.Space != ir.SpaceConstant {
				all = append(all, Signature{name, []Type{value, Scalar(ULong), pointer}, Scalar(Void)})
			}
		}
	}
	return all
}

// shuffleOverloads serves shuffle and shuffle2, which have a second width that T cannot express.
func shuffleOverloads(name string) []Signature {
	var all []Signature
	for k := Char; k <= Double; k++ {
		for from := 2; from <= 16; from *= 2 {
			for to := 2; to <= 16; to *= 2 {
				params := []Type{Vector(k, from), Vector(k, from), Vector(k.Unsigned(), to)}
				if name == "shuffle" {
					params = params[1:]
				}
				all = append(all, Signature{name, params, Vector(k, to)})
			}
		}
	}
	return all
}

// familyNames lists every name that this file serves.
func familyNames() []string {
	names := []string{"shuffle", "shuffle2"}
	for _, lanes := range append([]int{1}, vectorWidths[:]...) {
		width := ""
		if lanes > 1 {
			width = strconv.Itoa(lanes)
			names = append(names, "vload"+width, "vstore"+width)
		}
		names = append(names, "vload_half"+width, "vloada_half"+width)
		for _, rounding := range roundingSuffixes {
			names = append(names, "vstore_half"+width+rounding, "vstorea_half"+width+rounding)
			for k := Char; k <= Double; k++ {
				stem := "convert_" + k.String() + width
				names = append(names, stem+rounding)
				if k.IsInteger() {
					names = append(names, stem+"_sat"+rounding)
				}
			}
		}
	}
	return names
}
