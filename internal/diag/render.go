package diag

// This file writes diagnostics as text, in the form that editors know from C compilers.

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

const (
	maxMacroNotes = 6   // more are cut from the middle
	maxShownBytes = 160 // of a source line: generated code has very long ones
	tabStop       = 8
)

// Log returns all the diagnostics as text, in the order of the source, which is empty if there are none.
func (r *Reporter) Log() string {
	if len(r.list) == 0 {
		return ""
	}
	p := printer{Sources: &r.Sources}
	// Each stage reports in turn, but the reader goes through the source once.
	inOrder := slices.Clone(r.list)
	slices.SortStableFunc(inOrder, func(a, b *Diagnostic) int { return slices.Compare(p.route(a.Loc), p.route(b.Loc)) })
	for _, d := range inOrder {
		p.diagnostic(d)
	}
	if r.Full() {
		p.printf("fatal error: too many errors, stopping now\n")
	}
	var counts []string
	if r.warnings > 0 {
		counts = append(counts, Count(r.warnings, "warning"))
	}
	if r.errors > 0 {
		counts = append(counts, Count(r.errors, "error"))
	}
	p.printf("%s generated.\n", strings.Join(counts, " and "))
	return p.out.String()
}

// Count gives "1 error" or "2 errors".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

type printer struct {
	*Sources
	out       strings.Builder
	lastShown *File
}

func (p *printer) printf(format string, args ...any) { fmt.Fprintf(&p.out, format, args...) }

// diagnostic shows the message where the user wrote the code, then each macro on the way to the token.
func (p *printer) diagnostic(d *Diagnostic) {
	chain := p.chain(d.Loc)
	if d.Severity != Note {
		p.includeStack(p.fileAt(chain[0].offset()))
	}
	p.message(d, chain[0], d.Severity, d.Message)
	// The body of a predefined macro is spelled nowhere.
	macros := slices.DeleteFunc(chain[1:], func(l Loc) bool { return p.fileAt(l.offset()) == nil })
	for i, loc := range macros {
		const half = maxMacroNotes / 2
		switch {
		case i < half || i >= len(macros)-half:
			p.message(d, loc, Note, "expanded from macro '"+p.macros[p.expansions[loc.Expansion()-1].macro]+"'")
		case i == half:
			p.printf("note: (skipping %s)\n", Count(len(macros)-maxMacroNotes, "expansion"))
		}
	}
	for _, note := range d.Notes {
		p.diagnostic(note)
	}
}

// chain returns the uses of macros that lead to loc, outermost first, and then loc.
func (p *printer) chain(loc Loc) []Loc {
	chain := []Loc{loc}
	for loc.FromMacro() {
		loc = p.expansions[loc.Expansion()-1].call
		chain = append(chain, loc)
	}
	slices.Reverse(chain)
	return chain
}

// route returns the offsets of the #include directives that lead to loc, and then its own. What
// has no location comes last.
func (p *printer) route(loc Loc) []int {
	if loc == 0 {
		return []int{MaxSourceBytes + 1}
	}
	var route []int
	for loc != 0 {
		route = append(route, p.rootOffset(loc))
		f := p.fileAt(p.rootOffset(loc))
		if f == nil {
			break
		}
		loc = f.includedAt
	}
	slices.Reverse(route)
	return route
}

func (p *printer) includeStack(f *File) {
	if f == nil || f == p.lastShown {
		return
	}
	p.lastShown = f
	var stack []Pos
	for ; f != nil && f.includedAt != 0; f = p.fileAt(p.rootOffset(f.includedAt)) {
		stack = append(stack, p.Pos(f.includedAt))
	}
	for _, pos := range slices.Backward(slices.Compact(stack)) {
		p.printf("In file included from %s:%d:\n", pos.File(), pos.Line())
	}
}

// message prints one step of a diagnostic's chain.
func (p *printer) message(d *Diagnostic, loc Loc, severity Severity, text string) {
	f := p.fileAt(loc.offset())
	if f == nil {
		p.printf("%s: %s\n", severity, text)
		return
	}
	pos := p.posAt(loc.offset())
	p.printf("%s: %s: %s\n", pos, severity, text)
	if f.fixed != 0 {
		return
	}

	start := int(f.lineStarts[f.lineOf(loc.offset()-f.base)])
	line, _, _ := strings.Cut(f.Text[start:], "\n")
	start += f.base
	e := excerpt{line: line, caret: loc.offset() - start}
	e.spans = append(e.spans, [2]int{e.caret, e.caret + loc.length()})
	for _, r := range d.ranges {
		first, last := p.within(r[0], loc.Expansion()), p.within(r[1], loc.Expansion())
		if first != 0 && last != 0 {
			e.spans = append(e.spans, [2]int{first.offset() - start, last.End().offset() - start})
		}
	}
	source, marks, column := e.draw()
	p.printf(excerptFormat, pos.Line(), source, marks)
	if d.fix != "" && loc == d.Loc {
		p.printf("      | %*s%s\n", column, "", d.fix)
	}
}

// within returns the token of an expansion, or of no expansion, that loc came from; or 0.
func (p *printer) within(loc Loc, e Expansion) Loc {
	for loc.Expansion() != e {
		if !loc.FromMacro() {
			return 0
		}
		loc = p.expansions[loc.Expansion()-1].call
	}
	return loc
}

const excerptFormat = "%5d | %s\n      | %s\n"

// Excerpt shows a line of source as a diagnostic does, with a caret under a column.
func Excerpt(text string, line, column int) string {
	e := excerpt{line: text, caret: min(max(column-1, 0), len(text))}
	source, marks, _ := e.draw()
	return fmt.Sprintf(excerptFormat, line, source, marks)
}

// excerpt is a source line, with byte offsets of what to mark in it.
type excerpt struct {
	line  string
	caret int
	spans [][2]int
}

// draw returns the line as a terminal should show it, the marks to put under it, and the caret's column.
func (e *excerpt) draw() (source, marks string, column int) {
	var top, bottom strings.Builder
	from := 0
	if len(e.line) > maxShownBytes && e.caret > maxShownBytes/2 {
		for from = e.caret - maxShownBytes/2; from < e.caret && !utf8.RuneStart(e.line[from]); {
			from++
		}
		top.WriteString("...")
		bottom.WriteString("   ")
	}
	for at := from; at < len(e.line); {
		if at >= from+maxShownBytes {
			top.WriteString("...")
			break
		}
		shown, size, cells := showChar(e.line[at:], bottom.Len())
		top.WriteString(shown)
		mark := " "
		if slices.ContainsFunc(e.spans, func(s [2]int) bool { return s[0] <= at && at < s[1] }) {
			mark = "~"
		}
		if at <= e.caret && e.caret < at+size {
			column = bottom.Len()
			bottom.WriteByte('^')
			cells--
		}
		bottom.WriteString(strings.Repeat(mark, max(cells, 0)))
		at += size
	}
	if e.caret >= len(e.line) {
		column = bottom.Len()
		bottom.WriteByte('^')
	}
	return top.String(), strings.TrimRight(bottom.String(), " "), column
}

// showChar returns how the first character of s looks at a column, its size in s, and its width.
func showChar(s string, column int) (shown string, size, cells int) {
	r, size := utf8.DecodeRuneInString(s)
	kind := width.LookupRune(r).Kind()
	switch {
	case r == '\t':
		shown = strings.Repeat(" ", tabStop-column%tabStop)
	case r == utf8.RuneError && size == 1:
		shown = fmt.Sprintf("<%02X>", s[0])
	case !unicode.IsPrint(r):
		shown = fmt.Sprintf("<%U>", r)
	case unicode.Is(unicode.Mn, r):
		return s[:size], size, 0
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return s[:size], size, 2
	default:
		return s[:size], size, 1
	}
	return shown, size, len(shown)
}
