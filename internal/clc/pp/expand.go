package pp

// This file expands macros. The result of an expansion is pushed as a frame and read again. Its
// macro stays active until a token from below the frame is read, and a name that is read while its
// macro is active is marked, so that it never expands.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/diag"
)

// frame is a list of tokens that are read before the rest of the input.
type frame struct {
	rest   []token.Token
	buffer []token.Token // to free afterwards
	macro  *macro
	// The end of a sealed frame is an EOF at end. Arguments and directives are expanded in these.
	sealed bool
	end    diag.Loc
}

// argument is an argument of a macro that is being expanded.
type argument struct {
	raw      []token.Token
	expanded []token.Token // a buffer, once needed
}

type expansionState struct {
	frames  []frame
	args    []argument // of all the calls in progress
	buffers [][]token.Token
	space   token.Flags // that a macro's name hands to the next token
	held    int         // tokens in the buffers of the frames
	work    int
	defined int // tokens in all definitions so far
	counter int // __COUNTER__
}

func (p *preprocessor) newBuffer() []token.Token {
	n := len(p.buffers) - 1
	if n < 0 {
		return make([]token.Token, 0, 32)
	}
	buffer := p.buffers[n]
	p.buffers = p.buffers[:n]
	return buffer
}

func (p *preprocessor) freeBuffer(buffer []token.Token) {
	const maxKept = 1 << 12
	if buffer != nil && cap(buffer) <= maxKept {
		p.buffers = append(p.buffers, buffer[:0])
	}
}

func (p *preprocessor) push(f frame, at diag.Loc) {
	if len(p.frames) == MaxNesting {
		p.fatalf(at, "macros are nested deeper than the limit of %d", MaxNesting)
	}
	p.frames, p.held = append(p.frames, f), p.held+len(f.buffer)
	if f.macro != nil {
		f.macro.active = true
	}
}

// popTo leaves n frames.
func (p *preprocessor) popTo(n int) {
	for i := n; i < len(p.frames); i++ {
		f := &p.frames[i]
		if f.macro != nil {
			f.macro.active = false
		}
		p.held -= len(f.buffer)
		p.freeBuffer(f.buffer)
		*f = frame{}
	}
	p.frames = p.frames[:n]
}

// raw reads the next token without expanding it. The end of each file is an EOF.
func (p *preprocessor) raw(t *token.Token) {
	for {
		n := len(p.frames) - 1
		if n < 0 {
			p.lex.read(t)
			if t.Kind == token.Hash && t.Flags&token.StartsLine != 0 {
				p.directive(*t)
				continue
			}
			if t.Kind != token.EOF {
				p.noteContent()
			}
			return
		}
		f := &p.frames[n]
		if len(f.rest) > 0 {
			*t = f.rest[0]
			f.rest = f.rest[1:]
			if m := p.macroOf(t); m != nil && m.active {
				t.Flags |= token.NoExpand
			}
			return
		}
		if f.sealed {
			*t = token.Token{Kind: token.EOF, Loc: f.end}
			return
		}
		p.popTo(n)
	}
}

// expanded reads the next token that is not the use of a macro.
func (p *preprocessor) expanded(t *token.Token) {
	for {
		p.raw(t)
		t.Flags |= p.space
		p.space = 0
		m := p.macroOf(t)
		switch {
		case m == nil || t.Flags&token.NoExpand != 0 || m.function && !p.parenFollows():
			return
		case m.computed != nil:
			*t = p.compute(m, *t)
			return
		}
		p.expand(m, *t)
	}
}

func (p *preprocessor) parenFollows() bool {
	for i := len(p.frames) - 1; i >= 0; i-- {
		if f := &p.frames[i]; len(f.rest) > 0 {
			return f.rest[0].Kind == token.LParen
		} else if f.sealed {
			return false
		}
	}
	return p.lex.peek() == '('
}

// expand reads the arguments of a macro whose name has been read, and pushes its expansion.
func (p *preprocessor) expand(m *macro, name token.Token) {
	c := call{p: p, macro: m, at: name.Loc, firstArg: len(p.args)}
	var copied []token.Token
	ok := true
	if m.function {
		var list []token.Token
		list, copied = p.readArguments(m, name)
		ok = list != nil && c.splitArguments(list)
	}
	if !ok { // something in its place spares the parser's echo of the error
		p.emit(token.Token{Kind: token.Number, Text: "0", Loc: name.Loc})
	} else if len(m.body) > 0 {
		if !m.used {
			m.id, m.used = p.r.AddMacro(m.name), true
		}
		p.spend(expansionSteps, 0, name.Loc)
		c.expansion = p.r.AddExpansion(m.id, name.Loc)
		result := c.substitute(p.newBuffer(), m.body)
		if len(result) > 0 {
			result[0].Flags &^= token.SpaceBefore
		}
		p.push(frame{rest: result, buffer: result, macro: m}, name.Loc)
	}
	for _, arg := range p.args[c.firstArg:] {
		p.freeBuffer(arg.expanded)
	}
	p.args = slices.Delete(p.args, c.firstArg, len(p.args)) // which clears them for the collector
	p.freeBuffer(copied)
	p.space = name.Flags & token.SpaceBefore
}

// readArguments reads from a call's opening parenthesis to its closing one. The list is nil after
// an error. If it had to be copied, it is also returned as a buffer to free.
func (p *preprocessor) readArguments(m *macro, name token.Token) (list, copied []token.Token) {
	if n := len(p.frames); n > 0 {
		// A list within one frame can stay there: the frame outlives the substitution.
		f := &p.frames[n-1]
		if end := closingParen(f.rest); end >= 0 {
			p.spend(end/8, 0, name.Loc)
			list, f.rest = f.rest[:end+1], f.rest[end+1:]
			return list, nil
		}
	}
	list = p.newBuffer()
	p.inArguments++
	defer func() { p.inArguments-- }()
	for depth := 0; ; {
		list = append(list, token.Token{})
		t := &list[len(list)-1]
		p.raw(t)
		p.spend(1, len(list), name.Loc)
		switch t.Kind {
		case token.EOF:
			p.noteDefinition(p.errorf(name.Loc, "unterminated call of macro '%s': missing ')'", m.name), m)
			return nil, list
		case token.LParen:
			depth++
		case token.RParen:
			if depth--; depth == 0 {
				return list, list
			}
		}
	}
}

func (p *preprocessor) noteDefinition(d *diag.Diagnostic, m *macro) {
	if m.loc != 0 {
		d.Notef(m.loc, "macro '%s' defined here", m.name)
	}
}

// expandList appends the full expansion of tokens, taken alone, to out.
func (p *preprocessor) expandList(out, tokens []token.Token, at diag.Loc) []token.Token {
	depth := len(p.frames)
	p.push(frame{rest: tokens, sealed: true, end: at}, at)
	for {
		n := len(out)
		out = append(out, token.Token{})
		if p.expanded(&out[n]); out[n].Kind == token.EOF {
			p.popTo(depth)
			return out[:n]
		}
		p.spend(1+len(out[n].Text)/longToken, len(out), at)
	}
}
