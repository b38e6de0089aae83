package opt

// Accesses that both arms of a diamond make. They run whichever way the branch goes, so they do not
// stand in the way of if-conversion: if (c) p[i] = x; else p[i] = y; becomes one store of a select.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

const (
	maxPairedAccesses = 8
	maxPairingDepth   = 6
)

// accessPairs holds, for each arm, the loads and then the stores that the other arm has too.
type accessPairs [2][]ir.Value

// pairAccesses returns no pairs unless the arms make the same accesses in the same order.
func pairAccesses(f *ir.Func, arms [2]ir.BlockID) (pairs accessPairs) {
	for side, arm := range arms {
		if len(f.Blocks[arm].Values) > maxSpeculated {
			return accessPairs{}
		}
		stored := false
		for _, v := range f.Blocks[arm].Values {
			op := f.Op(v)
			if op != ir.OpLoad && op != ir.OpStore {
				continue
			}
			if isVolatile(f, v) || stored && op == ir.OpLoad || len(pairs[side]) == maxPairedAccesses {
				return accessPairs{}
			}
			pairs[side], stored = append(pairs[side], v), op == ir.OpStore
		}
	}
	if !slices.EqualFunc(pairs[0], pairs[1], func(x, y ir.Value) bool {
		a, b := nodeOf(f, x), nodeOf(f, y)
		return a.op == b.op && a.t == b.t && a.aux == b.aux && f.Type(a.y) == f.Type(b.y) && pairs.same(f, a.x, b.x, 0)
	}) {
		return accessPairs{}
	}
	return pairs
}

// same reports whether the first arm computes x just as the second computes y.
func (pairs *accessPairs) same(f *ir.Func, x, y ir.Value, depth int) bool {
	if x, y = f.Resolve(x), f.Resolve(y); x == y {
		return true
	}
	if i := slices.Index(pairs[0], x); i >= 0 {
		return i == slices.Index(pairs[1], y)
	}
	a, b := f.Instr(x), f.Instr(y)
	return depth < maxPairingDepth && a.Op.Pure() && a.Op == b.Op && a.Type == b.Type && a.Aux == b.Aux && a.Flags == b.Flags &&
		slices.EqualFunc(f.Args(x), f.Args(y), func(x, y ir.Value) bool { return pairs.same(f, x, y, depth+1) })
}

// merge makes one access of each pair, once b has taken in all of the arms but their stores.
func (pairs *accessPairs) merge(f *ir.Func, b ir.BlockID) {
	cond := f.Arg(f.Terminator(b), 0)
	for i, first := range pairs[0] {
		if f.Op(first) == ir.OpLoad {
			f.Replace(pairs[1][i], first)
			continue
		}
		builder := ir.Builder{F: f, Block: b, Pos: f.Instr(first).Pos}
		f.SetArg(first, 1, builder.Select(cond, f.Arg(first, 1), f.Arg(pairs[1][i], 1)))
		moveToEnd(f, first, b)
	}
}
