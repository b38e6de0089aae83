package pp

// This file does translation phases 1 and 2 ahead of the lexer, which therefore never meets an
// encoding, a carriage return, a trigraph or a line splice.

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// text is a source file ready for the lexer.
type text struct {
	shown string // what diagnostics quote: UTF-8 with plain line ends
	clean string // the same, without splices and trigraphs
	cuts  []cut
}

// cut says that from an offset in the clean text onward, the shown text is further on by shift.
type cut struct{ from, shift int32 }

func newText(saved string) text {
	shown := strings.TrimPrefix(Decode(saved), "\ufeff")
	if strings.Contains(shown, "\r") {
		for _, lineEnd := range [...]string{"\r\r\n", "\r\n", "\r"} { // the first is CRLF converted twice
			shown = strings.ReplaceAll(shown, lineEnd, "\n")
		}
	}
	t := text{shown: shown, clean: shown}
	t.removeSplices()
	return t
}

// Decode turns UTF-16 into UTF-8 and drops final NULs, so that texts can be joined. Other bytes stay
// as they are: they matter only in string literals, whose bytes a program should get unchanged.
func Decode(s string) string {
	if order, ok := orderOfUTF16(s); ok && !isCutUTF16(s) {
		// The decoder replaces what is invalid, and so cannot fail.
		s, _ = unicode.UTF16(order, unicode.UseBOM).NewDecoder().String(s[:len(s)&^1])
	}
	return strings.TrimRight(s, "\x00")
}

func orderOfUTF16(s string) (order unicode.Endianness, ok bool) {
	switch {
	case strings.HasPrefix(s, "\xff\xfe"), len(s) >= 4 && s[0] != 0 && s[1] == 0 && s[2] != 0 && s[3] == 0:
		return unicode.LittleEndian, true
	case strings.HasPrefix(s, "\xfe\xff"), len(s) >= 4 && s[0] == 0 && s[1] != 0 && s[2] == 0 && s[3] != 0:
		return unicode.BigEndian, true
	}
	return order, false
}

// isCutUTF16 reports whether s is what is left of UTF-16 that was taken for a C string.
func isCutUTF16(s string) bool { return len(s) == 3 && strings.HasPrefix(s, "\xff\xfe") }

func (t *text) removeSplices() {
	s := t.shown
	special := `\`
	if strings.Contains(s, "??") {
		special = `\?`
	}
	var clean strings.Builder
	copied := 0
	for at := 0; ; {
		n := strings.IndexAny(s[at:], special)
		if n < 0 {
			break
		}
		at += n
		char, end := s[at:at+1], at+1
		if strings.HasPrefix(s[at:], "??") && at+2 < len(s) {
			if i := strings.IndexByte(`=()/'<>!-`, s[at+2]); i >= 0 {
				char, end = `#[]\^{}|~`[i:i+1], at+3
			}
		}
		if char == `\` {
			rest := trimBlanks(s[end:])
			if (rest == "" || rest[0] == '\n') && !endsInLeadByte(s[:at]) {
				char, end = "", min(len(s)-len(rest)+1, len(s))
			}
		}
		if len(char) != end-at {
			if copied == 0 {
				clean.Grow(len(s))
			}
			clean.WriteString(s[copied:at])
			clean.WriteString(char)
			copied = end
			if n := len(t.cuts); n > 0 && int(t.cuts[n-1].from) == clean.Len() {
				t.cuts = t.cuts[:n-1] // one splice follows another
			}
			t.cuts = append(t.cuts, cut{int32(clean.Len()), int32(end - clean.Len())})
		}
		at = end
	}
	if copied > 0 {
		clean.WriteString(s[copied:])
		t.clean = clean.String()
	}
}

// trimBlanks drops leading spaces, with the no-break space of UTF-8 and of Latin-1.
func trimBlanks(s string) string {
	for {
		rest := strings.TrimPrefix(strings.TrimLeft(s, " \t\f\v\u00a0"), "\xa0")
		if len(rest) == len(s) {
			return s
		}
		s = rest
	}
}

// endsInLeadByte reports whether a backslash after s is really the second half of a character, as
// it can be in Shift JIS, GBK and Big5. At the end of a comment it would swallow the next line.
func endsInLeadByte(s string) bool {
	if s == "" || s[len(s)-1] < utf8.RuneSelf {
		return false
	}
	line := s[strings.LastIndexByte(s, '\n')+1:]
	return strings.Contains(line, "//") && !utf8.ValidString(line)
}
