package pp

// This file numbers the identifiers. It is the only place where one is hashed: the preprocessor
// and the parser both work from the number.

import (
	"hash/maphash"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clc/token"
)

type symbol struct {
	name  string
	macro *macro
}

// symbolTable is an open hash table, which unlike a map costs nothing to set up and little to grow.
type symbolTable struct {
	list  []symbol // by ID
	slots []uint32 // IDs; at most half are used
	seed  maphash.Seed
}

// intern returns the ID of an identifier. A predefined macro comes to life at its first mention.
func (p *preprocessor) intern(name string) uint32 {
	s := &p.symbols
	if len(s.list) == cap(s.list) {
		s.grow()
	}
	slot := s.find(name)
	if *slot != 0 {
		return *slot
	}
	if strings.Contains(name, `\`) {
		spelled, _ := token.Unquote(`"` + name + `"`) // the lexer has checked the escapes
		return p.intern(spelled)
	}
	id := uint32(len(s.list))
	if id == MaxNames-1 { // 0 is no name, and the table stays at this size
		p.fatalf(p.lex.loc(p.lex.at, 0), "the program exceeds the limit of %d different names", MaxNames)
	}
	*slot = id
	s.list = append(s.list, symbol{name: name})
	if m := p.predefined(name); m != nil {
		s.list[id].macro = m
	}
	return id
}

func (s *symbolTable) find(name string) *uint32 {
	mask := uint64(len(s.slots) - 1)
	for i := maphash.String(s.seed, name); ; i++ {
		if slot := &s.slots[i&mask]; *slot == 0 || s.list[*slot].name == name {
			return slot
		}
	}
}

func (s *symbolTable) grow() {
	const firstSize = 64
	if s.list == nil {
		s.list, s.slots = make([]symbol, 1, firstSize), make([]uint32, 2*firstSize)
		s.seed = maphash.MakeSeed()
		return
	}
	size := 4 * len(s.list)
	s.list, s.slots = append(make([]symbol, 0, size), s.list...), make([]uint32, 2*size)
	for id := 1; id < len(s.list); id++ {
		*s.find(s.list[id].name) = uint32(id)
	}
}

// macroOf returns the macro that t names, or nil.
func (p *preprocessor) macroOf(t *token.Token) *macro {
	if t.Kind != token.Ident {
		return nil
	}
	return p.symbols.list[t.ID].macro
}
