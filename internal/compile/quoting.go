package compile

// This file splits an option string into arguments. The specification gives no rules, and a
// shell's would be wrong for what applications write: `-D C='x'` is a character constant, a lone
// backslash belongs to a path or an escape sequence, and # and $ mean nothing.

import "strings"

const blanks = " \t\r\n\v\f\x00"

func splitOptions(text string) ([]string, error) {
	var args []string
	for {
		if text = strings.TrimLeft(text, blanks); text == "" {
			return args, nil
		}
		arg, rest, ok := cutOption(text)
		if !ok {
			return nil, optionError("missing closing quote in %s", text)
		}
		args, text = append(args, arg), rest
	}
}

// cutOption removes the quoting from the first argument of text.
func cutOption(text string) (arg, rest string, ok bool) {
	var out []byte
	quoted := false
	for i := 0; i < len(text); i++ {
		escapable := `"' `
		if quoted {
			escapable = `"\`
		}
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text) && strings.IndexByte(escapable, text[i+1]) >= 0:
			i++
			out = append(out, text[i])
		case c == '"':
			quoted = !quoted
		case quoted:
			out = append(out, c)
		case c == '\'':
			n, keep := singleQuoted(text[i:])
			if keep {
				out = append(out, text[i:i+n]...)
			} else {
				out = append(out, text[i+1:i+n-1]...)
			}
			i += n - 1
		case strings.IndexByte(blanks, c) >= 0:
			return string(out), text[i:], true
		default:
			out = append(out, c)
		}
	}
	return string(out), "", !quoted
}

// singleQuoted returns the length of what the apostrophe at the start of s opens, and whether the
// apostrophes are to be kept: those of a character constant are, and so is a lone one.
func singleQuoted(s string) (n int, keep bool) {
	if strings.HasPrefix(s, `'\''`) {
		return len(`'\''`), true
	}
	content, _, closed := strings.Cut(s[1:], "'")
	if !closed {
		return 1, true
	}
	return len(content) + 2, len(content) == 1 || strings.HasPrefix(content, `\`) && len(content) <= len(`\xff`)
}

func quoteOption(arg string) string {
	if arg != "" && !strings.ContainsAny(arg, blanks+`"'\`) {
		return arg
	}
	return `"` + strings.ReplaceAll(strings.ReplaceAll(arg, `\`, `\\`), `"`, `\"`) + `"`
}
