package widen

import (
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
	var phis, args []ir.Value
	for i := 0; i < len(s.pending); i++ {
		key := s.pending[i]
		args = args[:0]
		for _, pred := range f.Blocks[key.block].Preds {
			args = append(args, s.read(key.x, pred))
		}
		phi := s.atEntry[key]
		f.SetArgs(phi, args...)
		phis = append(phis, phi)
	}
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
