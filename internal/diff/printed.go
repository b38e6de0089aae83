package diff

// This file compares what two runs printed. Work-items call printf in no fixed order, so the text is cut
// into pieces that no call can leave half written, and only the number of each piece counts.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/array"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// printedName stands where a difference in memory has its buffer's name.
const printedName = "printf"

// maxPrinted is too little text to fill printf's buffer, after which the order decides what is lost.
const maxPrinted = 256 << 10

// piece is a unit of text, from the largest.
type piece uint8

const (
	line piece = iota
	word
	character
)

func (p piece) String() string { return [...]string{"line", "word", "character"}[p] }

// sorted returns the pieces of a text.
func (p piece) sorted(text string) (pieces []string) {
	switch p {
	case line:
		for l := range strings.Lines(text) {
			pieces = append(pieces, strings.TrimSuffix(l, "\n"))
		}
	case word:
		pieces = strings.Fields(text)
	default:
		pieces = strings.Split(text, "")
	}
	slices.Sort(pieces)
	return pieces
}

// printing sums up a kernel's calls of printf.
type printing struct {
	any      bool
	whole    piece // the largest that every call ends
	floats   bool
	pointers bool
}

func (p *printing) note(f *ir.Func, call ir.Value) {
	args, format := f.Args(call), ""
	if f.Op(args[0]) == ir.OpGlobal {
		format, _, _ = strings.Cut(string(f.Global(args[0]).Init), "\x00")
	}
	switch p.any = true; {
	case strings.HasSuffix(format, "\n"):
	case strings.HasSuffix(format, " "), strings.HasSuffix(format, "\t"):
		p.whole = max(p.whole, word)
	default:
		p.whole = character
	}
	for _, arg := range args[1:] {
		p.floats = p.floats || f.Type(arg).IsFloat()
		p.pointers = p.pointers || f.Type(arg).IsPtr() && f.Type(arg).Space != ir.SpaceConstant // which has the strings
	}
}

// whyTextIsIgnored returns nothing if the text of other runs can be compared with this.
func (r *round) whyTextIsIgnored(want string) string {
	switch {
	case r.prints.pointers || r.seesAddresses:
		return "it may hold addresses"
	case len(want) > maxPrinted:
		return fmt.Sprintf("there is more than %d KiB of it", maxPrinted>>10)
	}
	return ""
}

func (r *round) comparePrinted(want, got string) comparison {
	if !r.prints.any || want == got || r.whyTextIsIgnored(want) != "" {
		return nil
	}
	unit := r.prints.whole
	wanted := unit.sorted(want)
	missing, extra := unmatched(wanted, unit.sorted(got))
	count := max(len(missing), len(extra))
	var text string
	switch {
	case count == 0:
		return nil
	case len(extra) == 0:
		text = fmt.Sprintf("printf lacks %.60q", missing[0])
	case len(missing) == 0:
		text = fmt.Sprintf("printf has an extra %.60q", extra[0])
	default:
		text = fmt.Sprintf("printf has %.60q, and lacks %.60q", extra[0], missing[0])
	}
	text += fmt.Sprintf(" (%d wrong, where the reference has %s)", count, diag.Count(len(wanted), unit.String()))
	return comparison{{Difference: array.Difference{Count: count}, name: printedName, text: text}}
}

// unmatched returns what each of two sorted lists has beyond the other.
func unmatched(a, b []string) (onlyA, onlyB []string) {
	for len(a) > 0 && len(b) > 0 {
		switch strings.Compare(a[0], b[0]) {
		case -1:
			onlyA, a = append(onlyA, a[0]), a[1:]
		case 1:
			onlyB, b = append(onlyB, b[0]), b[1:]
		default:
			a, b = a[1:], b[1:]
		}
	}
	return append(onlyA, a...), append(onlyB, b...)
}

// withoutEchoes drops a difference in the text if memory differs too: memory is the better evidence.
func (c comparison) withoutEchoes() comparison {
	if rest := slices.DeleteFunc(slices.Clone(c), func(d difference) bool { return d.name == printedName }); !rest.agrees() {
		return rest
	}
	return c
}

// onlyPrintsDifferently takes a comparison that has no echoes.
func (c comparison) onlyPrintsDifferently() bool {
	d := c.first()
	return d != nil && d.name == printedName
}
