package opt

// Value numbering: a hash table of the pure instructions met on a walk of the dominator tree.

import (
	"math/bits"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// valueTable is open-addressed. It holds one of each set of equal instructions, the latest: in
// preorder, one that does not dominate the current block dominates no later block either.
type valueTable struct {
	entries []ir.Value
	count   int
}

func (t *valueTable) reset(expected int) {
	t.entries, t.count = zeroed(t.entries, 2<<bits.Len(uint(expected+16))), 0
}

// entry returns the place of the instruction so described, which holds None if there is none.
func (t *valueTable) entry(f *ir.Func, in *ir.Instr, args []ir.Value) *ir.Value {
	const mix = 0x9e3779b97f4a7c15
	hash := (in.Aux ^ uint64(in.Op)<<40 ^ uint64(in.Type.Kind)<<48) * mix
	commutes, rest := in.Op.Has(ir.Commutes), args
	if commutes {
		hash, rest = (hash^uint64(min(args[0], args[1]))<<24^uint64(max(args[0], args[1])))*mix, args[2:]
	}
	for _, arg := range rest {
		hash = (bits.RotateLeft64(hash, 27) ^ uint64(arg)) * mix
	}
	if in.Op == ir.OpPhi {
		hash = (hash ^ uint64(in.Block)) * mix
	}
	mask := uint64(len(t.entries) - 1)
	for i := hash >> 32; ; i++ {
		entry := &t.entries[i&mask]
		if *entry == ir.None {
			return entry
		}
		other := f.Instr(*entry)
		if other.Op != in.Op || other.Aux != in.Aux || other.Type != in.Type || in.Op == ir.OpPhi && other.Block != in.Block {
			continue
		}
		others := f.Args(*entry)
		if slices.Equal(others, args) || commutes && others[0] == args[1] && others[1] == args[0] && slices.Equal(others[2:], rest) {
			return entry
		}
	}
}

// share returns an instruction equal to v that dominates it, or else enters v and returns that.
func (t *valueTable) share(f *ir.Func, dom *ir.DomTree, v ir.Value) ir.Value {
	in := f.Instr(v)
	entry := t.entry(f, in, f.Args(v))
	if *entry == ir.None {
		t.count++
	} else if twin := f.Instr(*entry); dom.Dominates(twin.Block, in.Block) {
		twin.Flags &= in.Flags // it now serves both, so it may promise only what both did
		return *entry
	}
	*entry = v
	if 2*t.count > len(t.entries) {
		t.grow(f)
	}
	return v
}

func (t *valueTable) grow(f *ir.Func) {
	old := t.entries
	t.entries = make([]ir.Value, 4*len(old))
	for _, v := range old {
		if v != ir.None {
			*t.entry(f, f.Instr(v), f.Args(v)) = v
		}
	}
}
