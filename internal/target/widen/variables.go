package widen

// This file builds SSA form for code whose control flow is still being emitted, which package opt's construction
// cannot take. reaching.go places the phis.

import (
	"maps"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// variables turns assignments into SSA form. Reads are answered with placeholders, so the control
// flow need not be complete until finish.
type variables struct {
	f       *ir.Func
	types   []ir.Type
	current map[assignment]ir.Value // the latest value in a block
	atEntry map[assignment]ir.Value
	pending []assignment
}

// variable counts from 1, so that the zero value means none.
type variable int32

type assignment struct {
	x     variable
	block ir.BlockID
}

func newVariables(f *ir.Func) *variables {
	return &variables{f: f, types: []ir.Type{ir.Void}, current: map[assignment]ir.Value{}, atEntry: map[assignment]ir.Value{}}
}

func (s *variables) declare(t ir.Type) variable {
	s.types = append(s.types, t)
	return variable(len(s.types) - 1)
}

func (s *variables) write(x variable, b ir.BlockID, v ir.Value) { s.current[assignment{x, b}] = v }

// read returns x after the writes made so far in b.
func (s *variables) read(x variable, b ir.BlockID) ir.Value {
	if v, ok := s.current[assignment{x, b}]; ok {
		return v
	}
	return s.readAtEntry(x, b)
}

func (s *variables) readAtEntry(x variable, b ir.BlockID) ir.Value {
	key := assignment{x, b}
	v, ok := s.atEntry[key]
	if !ok {
		v = s.f.NewValue(ir.Instr{Op: ir.OpPhi, Type: s.types[x], Block: b})
		s.atEntry[key] = v
		s.pending = append(s.pending, key)
	}
	return v
}

// finish gives every read its value, and places the phis that are needed.
func (s *variables) finish() {
	f := s.f
	phis := s.placePhis()
	for count := -1; count != len(phis); {
		count = len(phis)
		slices.Reverse(phis)
		phis = slices.DeleteFunc(phis, s.dissolve)
	}
	slices.Sort(phis)
	added := make([][]ir.Value, len(f.Blocks))
	for _, phi := range phis {
		b := f.Instr(phi).Block
		added[b] = append(added[b], phi)
	}
	for b, list := range added {
		if list != nil {
			f.Blocks[b].Values = append(list, f.Blocks[b].Values...)
		}
	}
	f.ResolveAliases()
}

// placePhis answers each read, and returns the phis that this takes.
func (s *variables) placePhis() []ir.Value {
	if len(s.pending) == 0 {
		return nil
	}
	writes := slices.SortedFunc(maps.Keys(s.current), byVariable)
	slices.SortStableFunc(s.pending, byVariable)
	r := newReaching(s)
	for reads := s.pending; len(reads) > 0; {
		x := reads[0].x
		r.resolve(x, takeRun(&writes, x), takeRun(&reads, x))
	}
	return r.phis
}

// takeRun returns those of a sorted list that are about x, and leaves the list at those after.
func takeRun(list *[]assignment, x variable) []assignment {
	start, end := 0, 0
	for ; end < len(*list) && (*list)[end].x <= x; end++ {
		if (*list)[end].x < x {
			start++
		}
	}
	run := (*list)[start:end]
	*list = (*list)[end:]
	return run
}

func byVariable(a, b assignment) int { return int(a.x - b.x) }

// dissolve replaces a phi that has only one value besides itself.
func (s *variables) dissolve(phi ir.Value) bool {
	only := ir.None
	for _, arg := range s.f.Args(phi) {
		if arg = s.f.Resolve(arg); arg != phi && arg != only {
			if only != ir.None {
				return false
			}
			only = arg
		}
	}
	if only == ir.None {
		only = s.f.Undef(s.f.Type(phi))
	}
	s.f.Replace(phi, only)
	return true
}
