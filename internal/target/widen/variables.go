package widen

import (
	"maps"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// variables turns assignments into SSA form, after Braun et al. (CC 2013). Reads are answered with
// placeholders, so the control flow need not be complete until finish.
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

// placePhis gives each read its operands, and returns the reads with the further phis that this
// takes. A variable may pass through every block, so each in turn gets tables instead of the maps.
func (s *variables) placePhis() (phis []ir.Value) {
	f := s.f
	writes := slices.SortedFunc(maps.Keys(s.current), byVariable)
	slices.SortStableFunc(s.pending, byVariable)
	type entry struct {
		x     variable
		value ir.Value
	}
	atEnd := make([]entry, len(f.Blocks))
	var args []ir.Value
	var chain []ir.BlockID
	for reads := s.pending; len(reads) > 0; {
		x, first := reads[0].x, len(phis)
		for ; len(reads) > 0 && reads[0].x == x; reads = reads[1:] {
			phis = append(phis, s.atEntry[reads[0]])
			atEnd[reads[0].block] = entry{x, phis[len(phis)-1]}
		}
		for ; len(writes) > 0 && writes[0].x <= x; writes = writes[1:] {
			if writes[0].x == x {
				atEnd[writes[0].block] = entry{x, s.current[writes[0]]}
			}
		}
		for i := first; i < len(phis); i++ {
			args = args[:0]
			for _, b := range f.Blocks[f.Instr(phis[i]).Block].Preds {
				// The bound ends a cycle that nothing reaches.
				for chain = chain[:0]; atEnd[b].x != x && len(f.Blocks[b].Preds) == 1 && len(chain) < len(f.Blocks); {
					chain, b = append(chain, b), f.Blocks[b].Preds[0]
				}
				if atEnd[b].x != x {
					phis = append(phis, f.NewValue(ir.Instr{Op: ir.OpPhi, Type: s.types[x], Block: b}))
					atEnd[b] = entry{x, phis[len(phis)-1]}
				}
				for _, passed := range chain {
					atEnd[passed] = atEnd[b]
				}
				args = append(args, atEnd[b].value)
			}
			f.SetArgs(phis[i], args...)
		}
	}
	return phis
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
