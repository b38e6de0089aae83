package diff

// This file prints a line for each run as it ends, since some take seconds.

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/trefoil-cl/trefoil/internal/diag"
)

type table struct {
	out    io.Writer
	widths [3]int
	folded []*row // minor rows that agree, not yet printed
}

const longestDevice = 24

func (r *row) cells() [3]string {
	device := []rune(r.device)
	if len(device) > longestDevice {
		device = append(device[:longestDevice-3], []rune("...")...)
	}
	return [3]string{r.who, string(device), r.setup.String()}
}

func (t *table) start(out io.Writer, rows []*row) {
	heading := [3]string{"PLATFORM", "DEVICE", "BUILD"}
	*t = table{out: out}
	t.widen(heading)
	t.widen([3]string{2: variantsCell(len(rows))})
	for _, r := range rows {
		if !r.minor {
			t.widen(r.cells())
		}
	}
	t.print(heading, "RESULT")
}

func (t *table) widen(cells [3]string) {
	for i, cell := range cells {
		t.widths[i] = max(t.widths[i], utf8.RuneCountInString(cell))
	}
}

func (t *table) print(cells [3]string, result string) {
	for i, cell := range cells {
		fmt.Fprintf(t.out, "%-*s  ", t.widths[i], cell)
	}
	result, _, _ = strings.Cut(result, "\n")
	fmt.Fprintln(t.out, result)
}

func (t *table) line(r *row, result string) {
	t.finish()
	t.print(r.cells(), result)
}

func (t *table) add(r *row) {
	switch {
	case !r.minor:
		t.line(r, r.String())
	case r.wrong():
		t.print(r.cells(), r.String())
	case r.err == nil:
		t.folded = append(t.folded, r)
	}
}

func variantsCell(n int) string { return diag.Count(n, "other variant") }

// finish prints the minor rows that agree as one.
func (t *table) finish() {
	if len(t.folded) == 0 {
		return
	}
	var all outcome
	for _, r := range t.folded {
		all.comparison = append(all.comparison, r.comparison...)
	}
	cells := t.folded[0].cells()
	cells[2] = variantsCell(len(t.folded))
	t.print(cells, all.String())
	t.folded = nil
}

func (o *outcome) String() string {
	switch {
	case o.refused:
		return "cannot run it: " + o.err.Error()
	case o.err != nil:
		return "FAILS: " + o.err.Error()
	case !o.comparison.agrees():
		return "DIFFERS: " + o.comparison.first().String()
	case len(o.comparison) > 0:
		return fmt.Sprintf("agrees, to %.1g", o.comparison.largestError())
	}
	return "same"
}

// symptom is what went wrong.
func (o *outcome) symptom() string {
	if o.err != nil {
		return o.err.Error()
	}
	return o.comparison.first().String()
}
