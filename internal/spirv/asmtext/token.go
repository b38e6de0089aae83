// Package asmtext has the lexical side of SPIR-V assembly text: its tokens, and
// the spelling of numbers and strings.
package asmtext

import "strings"

// A Token is a word of the text, or a string with its quotes.
type Token struct {
	Text   string // empty at the end of the text
	Offset int
}

// IsID reports whether t names an id.
func (t Token) IsID() bool { return len(t.Text) > 1 && t.Text[0] == '%' }

// IsOpcode reports whether t is spelled as an instruction is. "OpenCL" is not.
func (t Token) IsOpcode() bool {
	return len(t.Text) > 2 && t.Text[:2] == "Op" && 'A' <= t.Text[2] && t.Text[2] <= 'Z'
}

// A Lexer reads tokens, and looks two ahead.
type Lexer struct {
	text  string
	at    int
	ahead [2]Token
}

// NewLexer returns a Lexer at the start of text.
func NewLexer(text string) *Lexer {
	l := &Lexer{text: text, at: len(text) - len(strings.TrimPrefix(text, "\ufeff"))}
	l.Next()
	l.Next()
	return l
}

// Peek returns the token that Next will.
func (l *Lexer) Peek() Token { return l.ahead[0] }

// Next takes a token.
func (l *Lexer) Next() Token {
	t := l.ahead[0]
	l.ahead[0], l.ahead[1] = l.ahead[1], l.scan()
	return t
}

// AtBoundary reports whether an instruction, or the end, comes next. Line breaks mean nothing.
func (l *Lexer) AtBoundary() bool {
	return l.ahead[0].Text == "" || l.ahead[0].IsOpcode() || l.ahead[1].Text == "="
}

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

func (l *Lexer) scan() Token {
	text, at := l.text, l.at
	for comment := false; at < len(text) && (comment || isSpace(text[at]) || text[at] == ';'); at++ {
		comment = text[at] == ';' || comment && text[at] != '\n' && text[at] != '\r'
	}
	start := at
	switch {
	case at == len(text):
	case text[at] == '=':
		at++
	case text[at] == '"':
		for at++; at < len(text) && text[at] != '"'; at++ {
			if text[at] == '\\' {
				at++
			}
		}
		at = min(at+1, len(text))
	default:
		for at < len(text) && !isSpace(text[at]) && text[at] != ';' && text[at] != '=' {
			at++
		}
	}
	l.at = at
	return Token{text[start:at], start}
}

// Position returns the line and the column, in bytes, of an offset. Both count from 1.
func Position(text string, offset int) (line, column int) {
	before := text[:offset]
	return 1 + strings.Count(before, "\n"), offset - strings.LastIndexByte(before, '\n')
}

// Instruction finds the instruction with the given index in text that
// assembles. It returns its offset, and its tokens joined by spaces.
func Instruction(text string, index int) (offset int, source string) {
	l := NewLexer(text)
	var words []string
	for range index + 1 {
		words, offset = words[:0], l.Peek().Offset
		for opcode := false; l.Peek().Text != "" && (!opcode || !l.AtBoundary()); {
			opcode = opcode || l.Peek().IsOpcode()
			words = append(words, l.Next().Text)
		}
	}
	return offset, strings.Join(words, " ")
}

// Unquote returns the value of a string token. A backslash stands for the
// character after it, whichever that is.
func Unquote(token string) (s string, closed bool) {
	value := make([]byte, 0, len(token))
	for i := 1; i < len(token); i++ {
		if token[i] == '"' {
			return string(value), true
		}
		if token[i] == '\\' && i+1 < len(token) {
			i++
		}
		value = append(value, token[i])
	}
	return "", false
}

// AppendQuoted appends s as a string token.
func AppendQuoted(text []byte, s string) []byte {
	text = append(text, '"')
	for _, c := range []byte(s) {
		if c == '"' || c == '\\' {
			text = append(text, '\\')
		}
		text = append(text, c)
	}
	return append(text, '"')
}
