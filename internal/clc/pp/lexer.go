package pp

// This file splits clean text into preprocessing tokens.

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/diag"
)

type lexer struct {
	p     *preprocessor
	file  *diag.File // nil for text that is spelled nowhere
	src   string
	at    int
	flags token.Flags // for the next token
	cuts  []cut       // those that lie ahead
	shift int

	inDirective bool // the end of the line is EOF
}

// offset maps a place in src, not before the last one asked for, to the text that users see.
func (l *lexer) offset(at int) int {
	for len(l.cuts) > 0 && int(l.cuts[0].from) <= at {
		l.shift, l.cuts = int(l.cuts[0].shift), l.cuts[1:]
	}
	return at + l.shift
}

func (l *lexer) loc(at, length int) diag.Loc {
	if l.file == nil {
		return 0
	}
	return l.file.Loc(l.offset(at), length)
}

func (l *lexer) next() (t token.Token) {
	l.read(&t)
	return t
}

// read is next for the hot paths. A token is too large to travel in registers, and copying it from
// call to call took a third of the time.
func (l *lexer) read(t *token.Token) {
	l.skipSpace()
	start := l.at
	kind, n := token.EOF, 0
	if start < len(l.src) && l.src[start] != '\n' {
		kind, n = scan(l.src[start:])
	}
	t.Kind, t.Text, t.Loc, t.Flags, t.ID = kind, l.src[start:start+n], l.loc(start, n), l.flags, 0
	l.at, l.flags = start+n, 0
	if kind == token.Ident {
		t.ID = l.p.intern(t.Text)
	}
}

// peek returns the first byte of the next token, or 0 at the end.
func (l *lexer) peek() byte {
	l.skipSpace()
	if l.at == len(l.src) || l.src[l.at] == '\n' {
		return 0
	}
	return l.src[l.at]
}

// skipSpace passes white space and comments, but in a directive not the end of the line.
func (l *lexer) skipSpace() {
	src, at := l.src, l.at
scan:
	for at < len(src) {
		switch c := src[at]; {
		case c == ' ':
			at++
		case c == '\n':
			if l.inDirective {
				break scan
			}
			l.flags |= token.StartsLine
			at++
		case c == '/':
			end := l.commentEnd(at)
			if end == at {
				break scan
			}
			at = end
		case c > ' ' && c < utf8.RuneSelf:
			break scan
		default:
			n := rareSpace(src[at:])
			if n == 0 {
				break scan
			}
			at += n
		}
	}
	if at > l.at {
		l.at = at
		l.flags |= token.SpaceBefore
	}
}

// rareSpace returns the size of the blank that starts s, or 0. It takes the blanks that come with
// code pasted from a web page, and the marks left where several saved files were joined.
func rareSpace(s string) int {
	switch s[0] {
	case '\t', '\v', '\f', '\r', 0, '\x1a', '\xa0':
		return 1
	}
	r, size := utf8.DecodeRuneInString(s)
	if unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' {
		return size
	}
	return 0
}

// commentEnd returns the end of the comment that starts with the slash at at, or at if none does.
func (l *lexer) commentEnd(at int) int {
	rest := l.src[at+1:]
	switch {
	case strings.HasPrefix(rest, "/"):
		if n := strings.IndexByte(rest, '\n'); n >= 0 {
			return at + 1 + n
		}
	case strings.HasPrefix(rest, "*"):
		if n := strings.Index(rest[1:], "*/"); n >= 0 {
			return at + n + len("/**/")
		}
		l.p.errorf(l.loc(at, len("/*")), "unterminated /* comment")
	default:
		return at
	}
	return len(l.src)
}

// skipLine goes to the end of the line without making tokens.
func (l *lexer) skipLine() {
	src, at := l.src, l.at
	for at < len(src) && src[at] != '\n' {
		switch src[at] {
		case '/':
			at = max(l.commentEnd(at), at+1)
		case '"', '\'':
			_, n := scanQuoted(src[at:], 0)
			at += n
		default:
			at++
		}
	}
	l.at = at
}

// headerName reads "name" or <name>, in which backslashes and slashes mean nothing special.
func (l *lexer) headerName() (token.Token, bool) {
	closers := "\"\n"
	switch l.peek() {
	case '"':
	case '<':
		closers = ">\n"
	default:
		return token.Token{}, false
	}
	rest := l.src[l.at:]
	end := strings.IndexAny(rest[1:], closers) + 1
	if end == 0 || rest[end] == '\n' {
		return token.Token{}, false
	}
	t := token.Token{Kind: token.String, Text: rest[:end+1], Loc: l.loc(l.at, end+1)}
	l.at += end + 1
	return t, true
}
