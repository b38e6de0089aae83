package opt

// A loop that adds to memory, as in out[i] += a[k] * b[k], waits on its own store at every trip.
// Where nothing else in the loop may touch that memory, it is loaded in front of the loop, kept in
// a value, and stored on the way out.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// maxAccumulatorTries bounds the stores of a loop that are compared with all its other accesses.
const maxAccumulatorTries = 32

// KeepAccumulators takes stores to invariant addresses out of loops. A store must be sure to run,
// so that no work-item comes to write what it would not have.
func KeepAccumulators(f *ir.Func) {
	if f.SortBlocks(); !hasCycle(f) {
		return
	}
	k := keeper{f: f, vars: variables{f: f}}
	k.dom, k.forest = ir.CanonicalLoops(f)
	k.aliases = findAliases(f)
	waits := make([]bool, len(f.Blocks))
	for _, loop := range k.forest.Loops {
		if (waits[loop.Header] || k.keepIn(loop)) && loop.Parent != nil {
			waits[loop.Parent.Header] = true
		}
	}
	if len(k.kept) == 0 {
		return
	}
	// The edges are split last, since the analyses do not know new blocks.
	for _, kept := range k.kept {
		for _, exit := range kept.exits {
			b := ir.Builder{F: f, Block: f.SplitEdge(exit.from, exit.to)}
			for _, a := range kept.accumulators {
				b.Pos = a.store.Pos
				b.Store(a.ptr, k.vars.get(&b, a.id), int(a.store.Aux))
			}
		}
	}
	k.vars.toSSA()
}

type edge struct{ from, to ir.BlockID }

type accumulator struct {
	id    int
	ptr   ir.Value
	store ir.Instr
}

type keptInLoop struct {
	exits        []edge
	accumulators []accumulator
}

type keeper struct {
	f       *ir.Func
	dom     *ir.DomTree
	forest  *ir.LoopForest
	aliases *aliases
	vars    variables
	kept    []keptInLoop
}

func (k *keeper) keepIn(loop *ir.Loop) bool {
	f := k.f
	var accesses []ir.Value
	var kept keptInLoop
	for _, b := range loop.Blocks {
		for _, v := range f.Blocks[b].Values {
			if op := f.Op(v); (op == ir.OpLoad || op == ir.OpStore) && !isVolatile(f, v) {
				accesses = append(accesses, v)
			} else if op.Has(ir.Reads | ir.Writes) {
				return false
			}
		}
		if exit := loopExit(f, k.forest, loop, b); exit != ir.NoBlock {
			kept.exits = append(kept.exits, edge{b, exit})
		}
	}
	lastSure, tries := lastSureBlock(f, k.dom, k.forest, loop), 0
	for _, v := range accesses {
		if f.Op(v) != ir.OpStore || isSet(f, v) || !k.dom.Dominates(f.Instr(v).Block, lastSure) {
			continue
		}
		l := k.aliases.locate(v, 0)
		if l.base == ir.None || k.forest.Contains(loop, f.Instr(l.base).Block) {
			continue
		}
		if tries++; tries > maxAccumulatorTries {
			break
		}
		if same := k.onlyAccesses(accesses, l, f.Type(f.Arg(v, 1))); same != nil {
			kept.accumulators = append(kept.accumulators, k.keep(loop, v, l, same))
		}
	}
	if len(kept.accumulators) == 0 {
		return false
	}
	k.kept = append(k.kept, kept)
	return true
}

// onlyAccesses returns the accesses to l, if all that may touch it are to the whole of it, as type t.
func (k *keeper) onlyAccesses(accesses []ir.Value, l location, t ir.Type) (same []ir.Value) {
	f := k.f
	for _, v := range accesses {
		if isGet(f, v) || isSet(f, v) {
			continue
		}
		switch other := k.aliases.locate(v, 0); {
		case other == l && (f.Type(v) == t || f.Op(v) == ir.OpStore && f.Type(f.Arg(v, 1)) == t):
			same = append(same, v)
		case k.aliases.overlap(other, l):
			return nil
		}
	}
	return same
}

func (k *keeper) keep(loop *ir.Loop, store ir.Value, l location, accesses []ir.Value) accumulator {
	f := k.f
	t := f.Type(f.Arg(store, 1))
	b := ir.Builder{F: f, Block: loop.Preheader(f), Pos: f.Instr(store).Pos}
	a := accumulator{id: k.vars.add(t), ptr: b.Offset(l.base, l.offset), store: *f.Instr(store)}
	k.vars.set(&b, a.id, b.Load(t, a.ptr, int(a.store.Aux)))
	for _, v := range accesses {
		f.SetArgs(v, slices.Clone(f.Args(v)[1:])...)
		f.Instr(v).Aux = uint64(a.id)
	}
	return a
}
