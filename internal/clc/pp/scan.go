package pp

// This file recognises one token, and explains what is none.

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/trefoil-cl/trefoil/internal/clc/token"
)

// scan returns the kind and length of the token that starts s, which is not empty.
func scan(s string) (token.Kind, int) {
	switch c := s[0]; {
	case isDigit(c), c == '.' && len(s) > 1 && isDigit(s[1]):
		return token.Number, scanNumber(s)
	case c == '"' || c == '\'':
		return scanQuoted(s, 0)
	case c == 'L' && len(s) > 1 && (s[1] == '"' || s[1] == '\''):
		return scanQuoted(s, 1)
	case isWordByte(c), wideLetter(s) > 0:
		return token.Ident, scanWord(s)
	}
	return scanPunctuator(s)
}

func isDigit(c byte) bool { return c-'0' < 10 }

func isWordByte(c byte) bool { return (c|0x20)-'a' < 26 || c == '_' || isDigit(c) || c == '$' }

func scanWord(s string) int {
	for n := 0; ; {
		for n < len(s) && isWordByte(s[n]) {
			n++
		}
		if n == len(s) || s[n] < utf8.RuneSelf && s[n] != '\\' {
			return n
		}
		size := wideLetter(s[n:])
		if size == 0 {
			return n
		}
		n += size
	}
}

// wideLetter returns the size of the letter beyond ASCII, in UTF-8 or as a universal character
// name, that starts s; or 0.
func wideLetter(s string) int {
	if s[0] == '\\' && len(s) > 1 && s[1]|0x20 == 'u' {
		size := len(`\u0000`)
		if s[1] == 'U' {
			size = len(`\U00000000`)
		}
		if letter, err := token.Unquote(`"` + s[:min(size, len(s))] + `"`); err == nil && wideLetter(letter) > 0 {
			return size
		}
	} else if s[0] >= utf8.RuneSelf {
		if r, size := utf8.DecodeRuneInString(s); unicode.In(r, unicode.L, unicode.M, unicode.Nd) {
			return size
		}
	}
	return 0
}

func scanNumber(s string) int {
	n := 1
	for ; n < len(s); n++ {
		c, before := s[n], s[n-1]|0x20
		isExponentSign := (c == '+' || c == '-') && (before == 'e' || before == 'p')
		if !isWordByte(c) && c != '.' && !isExponentSign {
			break
		}
	}
	return n
}

// scanQuoted reads a literal whose quote is s[open]. One that is not closed takes the rest of the line.
func scanQuoted(s string, open int) (token.Kind, int) {
	n := open + 1
	for ; n < len(s) && s[n] != '\n'; n++ {
		switch {
		case s[n] == s[open] && s[n] == '"':
			return token.String, n + 1
		case s[n] == s[open]:
			return token.Char, n + 1
		case s[n] == '\\' && n+1 < len(s) && s[n+1] != '\n':
			n++
		}
	}
	return token.Invalid, n
}

// singles holds the punctuators of one character.
var singles = [256]token.Kind{
	'(': token.LParen, ')': token.RParen, '[': token.LBracket, ']': token.RBracket,
	'{': token.LBrace, '}': token.RBrace, '.': token.Dot, ',': token.Comma, ';': token.Semicolon,
	':': token.Colon, '?': token.Question, '#': token.Hash, '!': token.Not, '~': token.Tilde,
	'+': token.Plus, '-': token.Minus, '*': token.Star, '/': token.Slash, '%': token.Percent,
	'&': token.Amp, '|': token.Pipe, '^': token.Caret, '<': token.Less, '>': token.Greater,
	'=': token.Assign,
}

// doubles holds those that are one character twice.
var doubles = [256]token.Kind{
	'+': token.Inc, '-': token.Dec, '&': token.AndAnd, '|': token.OrOr, '<': token.Shl,
	'>': token.Shr, '#': token.HashHash,
}

// withEquals holds what each becomes when = follows it.
var withEquals = [token.NumKinds]token.Kind{
	token.Plus: token.PlusAssign, token.Minus: token.MinusAssign, token.Star: token.StarAssign,
	token.Slash: token.SlashAssign, token.Percent: token.PercentAssign, token.Amp: token.AmpAssign,
	token.Pipe: token.PipeAssign, token.Caret: token.CaretAssign, token.Shl: token.ShlAssign,
	token.Shr: token.ShrAssign, token.Less: token.LessEq, token.Greater: token.GreaterEq,
	token.Assign: token.Eq, token.Not: token.NotEq,
}

func scanPunctuator(s string) (token.Kind, int) {
	kind, n := singles[s[0]], 1
	if kind == token.EOF {
		return token.Invalid, scanStray(s)
	}
	if len(s) == 1 {
		return kind, 1
	}
	switch s[:2] {
	case "->":
		return token.Arrow, 2
	case "<:":
		return token.LBracket, 2
	case ":>":
		return token.RBracket, 2
	case "<%":
		return token.LBrace, 2
	case "%>":
		return token.RBrace, 2
	case "%:":
		if strings.HasPrefix(s, "%:%:") {
			return token.HashHash, 4
		}
		return token.Hash, 2
	case "..":
		if strings.HasPrefix(s, "...") {
			return token.Ellipsis, 3
		}
	}
	if s[1] == s[0] && doubles[s[0]] != token.EOF {
		kind, n = doubles[s[0]], 2
	}
	if n < len(s) && s[n] == '=' && withEquals[kind] != token.EOF {
		return withEquals[kind], n + 1
	}
	return kind, n
}

// scanStray takes one character, or a whole string in curly quotes.
func scanStray(s string) int {
	_, size := utf8.DecodeRuneInString(s)
	if strings.HasPrefix(s, "\u201c") {
		const maxLength = 256
		line, _, _ := strings.Cut(s[:min(len(s), maxLength)], "\n")
		if end := strings.Index(line, "\u201d"); end >= 0 {
			return end + len("\u201d")
		}
	}
	return size
}

// lookalikes holds what word processors, web pages and East Asian keyboards put in place of ASCII.
var lookalikes = [...]struct{ chars, name, meant string }{
	{"\u201c\u201d\u201e", "curly quote", `"`},
	{"\u2018\u2019", "curly quote", "'"},
	{"\u2010\u2011\u2012\u2013\u2014\u2212", "typographic dash", "-"},
	{"\u00d7\u2217", "multiplication sign", "*"},
	{"\u2026", "ellipsis", "..."},
	{"\u037e", "Greek question mark", ";"},
}

// reportInvalid explains an Invalid token. If it is clear what was meant, t becomes that, so that
// the parser does not echo the error.
func (p *preprocessor) reportInvalid(t *token.Token) (mended bool) {
	r, _ := utf8.DecodeRuneInString(strings.TrimPrefix(t.Text, "L"))
	name, meant := lookalike(r)
	switch c := t.Text[0]; {
	case meant != "":
		p.errorf(t.Loc, "%s %c (%U) in the program; write %s instead", name, r, r, meant).Fix(meant)
		if meant == `"` {
			meant = `""`
		}
		t.Kind, _ = scan(meant)
		t.Text = meant
		return t.Kind != token.Invalid && t.Kind != token.Ident
	case r == '"' || r == '\'':
		p.errorf(t.Loc, "missing terminating %c character", r)
	case c >= 0x91 && c <= 0x94:
		p.errorf(t.Loc, `curly quote (byte 0x%02X of Windows-1252) in the program; write " or ' instead`, c)
	case r == utf8.RuneError:
		p.errorf(t.Loc, "stray byte 0x%02X in the program; outside comments and strings, source must be UTF-8", c)
	case c < ' ':
		p.fatalf(t.Loc, "control character %U in the program; is this file OpenCL C?", r)
	case r < unicode.MaxASCII:
		p.errorf(t.Loc, "stray '%c' in the program", r)
	default:
		p.errorf(t.Loc, "unexpected character %#U in the program", r)
	}
	return false
}

// lookalike returns the kind of a character that stands for ASCII, and that ASCII; or nothing.
func lookalike(r rune) (name, meant string) {
	for _, l := range lookalikes {
		if strings.ContainsRune(l.chars, r) {
			return l.name, l.meant
		}
	}
	const firstFullWidth, lastFullWidth = '\uff01', '\uff5e'
	if r >= firstFullWidth && r <= lastFullWidth {
		return "full-width", string(r - firstFullWidth + '!')
	}
	return "", ""
}
