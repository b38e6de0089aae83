package ir

// This file reads the text form, which has one item on each line:
//
//	global @table constant size 16 align 8 internal readonly hex 01020304 reloc 8 @name 0
//	global @name constant size 3 align 1 text "hi"
//	func @"abs(int)"(%x i32) i32 builtin           ; a declaration
//
//	kernel @sum(%out ptr.global noalias, %n i32) {
//		slot $total size 4 align 4
//	entry:
//		store $total, i32 0 align 4            ; a literal names its type where the op implies none
//		jump loop
//	loop: unroll 4
//		%i = phi i32 entry: 0, loop: %next
//		%abs = call i32 @"abs(int)" %i
//		%next = add i32 %i, 1 nsw
//		%more = slt bool %next, %n
//		branch %more, loop, done
//	done: cold
//		%id = query i64 globalid 0 below 1024
//		%old = atomicrmw i32 %out, 1 add relaxed device
//		barrier seqcst workgroup localmem
//		return
//	}
//
// A literal fills every lane. It is a number, #bits in hexadecimal, true, false, null or undef.
// The first label and alignments may be left out. An instruction's position is its line in the text,
// unless it ends in: at "file" line column. Of declared types, only a struct parameter's size and
// alignment are kept.

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/diag"
)

// Parse reads a module's text form. It does not verify the module.
func Parse(text string) (m *Module, err error) {
	p := &parser{module: &Module{}, globals: map[string]*Global{}, funcs: map[string]*Func{}, file: diag.NameFile("<ir>")}
	defer func() {
		if failure := recover(); failure != nil {
			problem, ok := failure.(syntaxError)
			if !ok {
				panic(failure)
			}
			m, err = nil, problem.error
		}
	}()
	p.declarations(splitLines(text))
	for _, finish := range p.deferred {
		finish()
	}
	return p.module, nil
}

// MustParse parses and verifies a module that a test spells out, and panics if it is faulty.
func MustParse(text string) *Module {
	m, err := Parse(text)
	if err == nil {
		err = Verify(m)
	}
	if err != nil {
		panic(err)
	}
	return m
}

type syntaxError struct{ error }

// line holds the words of a line that are yet to be read.
type line struct {
	number int
	words  []string
}

const (
	punctuation = ",():{}="
	wordEnders  = punctuation + "\"; \t\r\n"
)

func splitLines(text string) []*line {
	var lines []*line
	number := 0
	for rest := range strings.Lines(text) {
		number++
		l := &line{number: number}
		for rest = strings.TrimSpace(rest); rest != "" && rest[0] != ';'; rest = strings.TrimSpace(rest) {
			end := strings.IndexAny(rest, wordEnders)
			switch {
			case end < 0:
				end = len(rest)
			case rest[end] == '"':
				quoted, err := strconv.QuotedPrefix(rest[end:])
				if err != nil {
					l.fail("malformed string")
				}
				end += len(quoted)
			case end == 0:
				end = 1
			}
			l.words, rest = append(l.words, rest[:end]), rest[end:]
		}
		if len(l.words) > 0 {
			lines = append(lines, l)
		}
	}
	return lines
}

func (l *line) fail(format string, args ...any) {
	panic(syntaxError{fmt.Errorf("line %d: %s", l.number, fmt.Sprintf(format, args...))})
}

func (l *line) more() bool { return len(l.words) > 0 }

func (l *line) peek() string {
	if !l.more() {
		return ""
	}
	return l.words[0]
}

func (l *line) next() string {
	if !l.more() {
		l.fail("unexpected end of line")
	}
	word := l.words[0]
	l.words = l.words[1:]
	return word
}

func (l *line) accept(word string) bool {
	found := l.peek() == word
	if found {
		l.next()
	}
	return found
}

func (l *line) expect(word string) {
	if !l.accept(word) {
		l.fail("expected %s, found %q", word, l.peek())
	}
}

func (l *line) unexpected() { l.fail("unexpected %s", l.peek()) }

func (l *line) end() {
	if l.more() {
		l.unexpected()
	}
}

// oneOf reads one of the words, if one is next, and stores its index.
func oneOf[T ~uint8](l *line, words []string, index *T) bool {
	i := slices.Index(words, l.peek())
	if i >= 0 {
		l.next()
		*index = T(i)
	}
	return i >= 0
}

func (l *line) integer() int64 {
	word := l.next()
	n, err := strconv.ParseInt(word, 0, 64)
	if err != nil {
		l.fail("expected a number, found %s", word)
	}
	return n
}

func (l *line) atNumber() bool { return l.more() && l.peek()[0] >= '0' && l.peek()[0] <= '9' }

// name reads a word that starts with sigil, and returns the rest, unquoted.
func (l *line) name(sigil string) string {
	word := l.next()
	name, ok := strings.CutPrefix(word, sigil)
	if !ok {
		l.fail("expected %sname, found %s", sigil, word)
	}
	if strings.HasPrefix(name, `"`) {
		name, _ = strconv.Unquote(name) // splitLines checked it
	}
	return name
}

// typ reads a type if one is next, and otherwise returns Void.
func (l *line) typ() Type {
	word, space, hasSpace := strings.Cut(l.peek(), ".")
	word, count, hasCount := strings.Cut(word, "x")
	var t Type
	for kind := range kinds {
		if kinds[kind].name == word {
			t.Kind = Kind(kind)
		}
	}
	if t == Void {
		return Void
	}
	lanes, err := strconv.ParseUint(count, 10, 15)
	spaceIndex := slices.Index(spaceWords, space)
	if hasCount && (err != nil || lanes == 0) || hasSpace != t.IsPtr() || hasSpace && spaceIndex < 0 {
		l.fail("malformed type %s", l.peek())
	}
	l.next()
	t.Space = Space(max(spaceIndex, 0))
	return t.Vec(max(int(lanes), 1))
}

// extent reads: "size" number ["align" number].
func (l *line) extent() (size int64, align int) {
	l.expect("size")
	size, align = l.integer(), 1
	if l.accept("align") {
		align = int(l.integer())
	}
	return size, align
}

type parser struct {
	module   *Module
	globals  map[string]*Global
	funcs    map[string]*Func
	file     diag.FileName
	deferred []func() // what needs every symbol to be known
}

func (p *parser) pos(l *line) diag.Pos { return diag.MakePos(p.file, l.number, 1) }

func (p *parser) declarations(lines []*line) {
	for len(lines) > 0 {
		l := lines[0]
		lines = lines[1:]
		if l.accept("global") {
			p.global(l)
			continue
		}
		f := p.header(l)
		if l.accept("{") {
			end := slices.IndexFunc(lines, func(l *line) bool { return l.peek() == "}" })
			if end < 0 {
				l.fail("@%s has no closing brace", f.Name)
			}
			body := lines[:end]
			p.deferred = append(p.deferred, func() { p.body(f, body) })
			lines = lines[end+1:]
		}
		l.end()
	}
}

func (p *parser) newSymbol(l *line) string {
	name := l.name("@")
	if p.globals[name] != nil || p.funcs[name] != nil {
		l.fail("@%s is defined twice", name)
	}
	return name
}

func lookUp[T any](l *line, table map[string]T, sigil, name string) T {
	found, ok := table[name]
	if !ok {
		l.fail("%s%s is not defined", sigil, name)
	}
	return found
}

func (p *parser) global(l *line) {
	g := &Global{Name: p.newSymbol(l), Pos: p.pos(l)}
	p.globals[g.Name] = g
	p.module.Globals = append(p.module.Globals, g)
	if !oneOf(l, spaceWords, &g.Space) {
		l.fail("expected an address space, found %q", l.peek())
	}
	g.Size, g.Align = l.extent()
	for l.more() {
		switch {
		case oneOf(l, linkageWords, &g.Linkage):
		case l.accept("imported"):
			g.Imported = true
		case l.accept("readonly"):
			g.ReadOnly = true
		case l.accept("text"):
			g.Init = []byte(l.name(""))
		case l.accept("hex"):
			var err error
			if g.Init, err = hex.DecodeString(l.next()); err != nil {
				l.fail("%v", err)
			}
		case l.accept("reloc"):
			offset, target, addend := l.integer(), l.name("@"), l.integer()
			p.deferred = append(p.deferred, func() {
				g.Relocs = append(g.Relocs, Reloc{offset, lookUp(l, p.globals, "@", target), addend})
			})
		default:
			l.unexpected()
		}
	}
}

func (p *parser) header(l *line) *Func {
	f := &Func{Pos: p.pos(l)}
	if l.accept("kernel") {
		f.Kernel = &KernelInfo{}
	} else {
		l.expect("func")
	}
	f.Name = p.newSymbol(l)
	p.funcs[f.Name] = f
	p.module.Funcs = append(p.module.Funcs, f)
	l.expect("(")
	for !l.accept(")") {
		if len(f.Params) > 0 {
			l.expect(",")
		}
		param := Param{Name: l.name("%"), Type: l.typ(), NoAlias: l.accept("noalias")}
		if param.Type == Void {
			l.fail("%%%s has no type", param.Name)
		}
		if l.accept("struct") {
			param.Decl = &DeclType{Kind: DeclStruct, Size: l.integer(), Align: int(l.integer())}
		}
		f.Params = append(f.Params, param)
	}
	f.Result = l.typ()
	for {
		switch {
		case oneOf(l, linkageWords, &f.Linkage), oneOf(l, inlineWords, &f.Inline):
		case f.Kernel != nil && l.accept("size"):
			f.Kernel.RequiredSize = [3]int{int(l.integer()), int(l.integer()), int(l.integer())}
		case f.Kernel != nil && l.accept("nonuniform"):
			f.Kernel.NonUniform = true
		default:
			return f
		}
	}
}
