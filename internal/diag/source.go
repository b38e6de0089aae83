package diag

// This file maps the locations that tokens carry back to files, lines and macros.

import (
	"sort"
	"strings"
)

// Loc is where a token is spelled, how long it is there, and which macro expansion brought it. It
// means something only to the Sources that it came from. The zero Loc is nowhere.
type Loc uint64

const (
	offsetBits = 29
	lengthBits = 8
	maxLength  = 1<<lengthBits - 1

	// MaxSourceBytes bounds all the text of one compilation, a file counting each time it is included.
	MaxSourceBytes = 1<<offsetBits - 1
	// MaxExpansions bounds the macro expansions of one compilation.
	MaxExpansions = 1<<(64-offsetBits-lengthBits) - 1
)

// Expansion names one use of a macro. Zero is none.
type Expansion uint32

// In returns l as it appears in an expansion of the macro whose body holds it.
func (l Loc) In(e Expansion) Loc { return l.spelling() | Loc(e)<<(offsetBits+lengthBits) }

// Expansion returns the innermost use of a macro whose body holds the token. A macro's arguments
// keep their own locations.
func (l Loc) Expansion() Expansion { return Expansion(l >> (offsetBits + lengthBits)) }

// FromMacro reports whether the token comes from the body of a macro.
func (l Loc) FromMacro() bool { return l.Expansion() != 0 }

// End is the place just after the token, where a missing ';' belongs.
func (l Loc) End() Loc { return (l + Loc(l.length())) &^ (maxLength << offsetBits) }

func (l Loc) spelling() Loc { return l & (1<<(offsetBits+lengthBits) - 1) }
func (l Loc) offset() int   { return int(l & MaxSourceBytes) }
func (l Loc) length() int   { return int(l >> offsetBits & maxLength) }

// File is one reading of a source file, whose lines end in \n.
type File struct {
	Name, Text string

	includedAt Loc
	base       int
	id         FileName
	lineStarts []int32 // made on first use
	lastLine   int     // positions are mostly asked for in order
	renamings  []renaming
	fixed      Pos // of all of it, if it stands for text that is not known
}

// renaming is the effect of a #line directive from a line onward.
type renaming struct {
	from, number int
	name         FileName
}

// Loc returns the location of length bytes at offset.
func (f *File) Loc(offset, length int) Loc {
	return Loc(f.base+offset) | Loc(min(length, maxLength))<<offsetBits
}

// Renumber says that the line after the one that holds offset has the given number and file name.
// Calls come in the order of their offsets.
func (f *File) Renumber(offset, number int, name string) {
	f.renamings = append(f.renamings, renaming{f.lineOf(offset) + 1, number, NameFile(name)})
}

// lineOf returns the index of the line that holds offset.
func (f *File) lineOf(offset int) int {
	if f.lineStarts == nil {
		f.id = NameFile(f.Name)
		f.lineStarts = make([]int32, 1, strings.Count(f.Text, "\n")+2)
		for at := 0; ; {
			n := strings.IndexByte(f.Text[at:], '\n')
			if n < 0 {
				break
			}
			at += n + 1
			f.lineStarts = append(f.lineStarts, int32(at))
		}
		f.lineStarts = append(f.lineStarts, MaxSourceBytes+1)
	}
	starts := f.lineStarts
	if offset < int(starts[f.lastLine]) || offset >= int(starts[f.lastLine+1]) {
		f.lastLine = sort.Search(len(starts), func(i int) bool { return int(starts[i]) > offset }) - 1
	}
	return f.lastLine
}

func (f *File) pos(offset int) Pos {
	if f.fixed != 0 {
		return f.fixed
	}
	line := f.lineOf(offset)
	name, number := f.id, line+1
	if len(f.renamings) > 0 {
		if i := sort.Search(len(f.renamings), func(i int) bool { return f.renamings[i].from > line }); i > 0 {
			r := f.renamings[i-1]
			name, number = r.name, r.number+line-r.from
		}
	}
	return MakePos(name, number, offset-int(f.lineStarts[line])+1)
}

// Sources holds the files and macro expansions of one compilation. The zero value is empty. It is
// not safe for concurrent use.
type Sources struct {
	files      []*File
	lastFile   *File
	size       int
	macros     []string
	expansions []expansion
}

// expansion holds no Go pointer, since there may be millions.
type expansion struct {
	call  Loc
	root  uint32 // the offset of the outermost call
	macro Macro
}

// Macro stands for the name of a macro.
type Macro uint32

// AddFile adds a file, which the directive at includedAt, if any, brought in. It returns nil once
// the files exceed MaxSourceBytes.
func (s *Sources) AddFile(name, text string, includedAt Loc) *File {
	if s.size+len(text)+1 > MaxSourceBytes {
		return nil
	}
	f := &File{Name: name, Text: text, includedAt: includedAt, base: s.size + 1}
	s.size += len(text) + 1
	s.files = append(s.files, f)
	return f
}

// AddMacro returns a Macro for the name.
func (s *Sources) AddMacro(name string) Macro {
	s.macros = append(s.macros, name)
	return Macro(len(s.macros) - 1)
}

// AddExpansion records a use of a macro, whose name is at call. There may be MaxExpansions.
func (s *Sources) AddExpansion(macro Macro, call Loc) Expansion {
	s.expansions = append(s.expansions, expansion{call, uint32(s.rootOffset(call)), macro})
	return Expansion(len(s.expansions))
}

func (s *Sources) rootOffset(l Loc) int {
	if e := l.Expansion(); e != 0 {
		return int(s.expansions[e-1].root)
	}
	return l.offset()
}

// Pos returns the position of a token: for one from a macro's body, that of the outermost use of a macro.
func (s *Sources) Pos(l Loc) Pos { return s.posAt(s.rootOffset(l)) }

func (s *Sources) posAt(offset int) Pos {
	f := s.fileAt(offset)
	if f == nil {
		return 0
	}
	return f.pos(offset - f.base)
}

func (s *Sources) fileAt(offset int) *File {
	if f := s.lastFile; f != nil && offset >= f.base && offset <= f.base+len(f.Text) {
		return f
	}
	i := sort.Search(len(s.files), func(i int) bool { return s.files[i].base > offset })
	if i == 0 {
		return nil
	}
	s.lastFile = s.files[i-1]
	return s.lastFile
}

// Files returns the files, for a later Restore.
func (s *Sources) Files() []*File { return s.files }

// Restore returns a location for a position in the files of an earlier compilation, so that later
// stages can quote the source too. It does not change those files.
func (s *Sources) Restore(pos Pos, files []*File) Loc {
	if pos == 0 {
		return 0
	}
	name := pos.File()
	for _, old := range files {
		if old.Name != name || old.renamings != nil {
			continue
		}
		f := s.AddFile(name, old.Text, 0)
		if f == nil {
			return 0
		}
		if f.lineOf(0); pos.Line() > 0 && pos.Line() < len(f.lineStarts) {
			return f.Loc(min(int(f.lineStarts[pos.Line()-1])+max(pos.Column()-1, 0), len(f.Text)), 0)
		}
	}
	f := s.AddFile(name, "", 0)
	if f == nil {
		return 0
	}
	f.fixed = pos
	return f.Loc(0, 0)
}
