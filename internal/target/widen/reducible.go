package widen

// A cycle with several entries becomes a natural loop: every edge to one of the entries goes to a
// new header instead, with a number that says where it was going. No code is copied.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// KeepLanesTogether gives one entry to the cycles of a function with sub-group operations. It comes
// early, since a pass that folds an entry away may leave a nest of loops in which the lanes drift apart.
func KeepLanesTogether(f *ir.Func) {
	if hasSubGroupOps(f) {
		JoinEntries(f)
	}
}

// JoinEntries gives one entry to every cycle.
func JoinEntries(f *ir.Func) {
	f.SortBlocks()
	if ir.FindLoops(f, ir.Dominators(f)).Irreducible {
		makeReducible(f)
		f.SortBlocks()
	}
}

func makeReducible(f *ir.Func) {
	// Values are tracked as variables while the edges move, since dominance changes.
	vars := newVariables(f)
	demote(f, vars)
	flattenTangles(f, vars)
	for work := [][]ir.BlockID{f.ReversePostorder()}; len(work) > 0; {
		outer := work[len(work)-1]
		work = work[:len(work)-1]
		for _, cycle := range cycles(f, outer) {
			if entries := entriesOf(f, cycle); len(entries) > 1 {
				joinEntries(f, vars, entries)
			} else {
				cycle = slices.DeleteFunc(cycle, func(b ir.BlockID) bool { return b == entries[0] })
			}
			work = append(work, cycle)
		}
	}
	vars.finish()
}

// demote turns every phi, and every value that is used outside its block, into a variable.
func demote(f *ir.Func, vars *variables) {
	for b := range ir.BlockID(len(f.Blocks)) {
		if len(f.Phis(b)) == 0 {
			continue
		}
		for _, pred := range slices.Clone(f.Blocks[b].Preds) {
			f.SplitEdge(pred, b)
		}
	}
	of := make([]variable, f.NumValues())
	eachOperand(f, func(user ir.Value, i int, arg ir.Value) {
		home, at := f.Instr(arg).Block, operandBlock(f, user, i)
		if home == ir.NoBlock || home == at {
			return
		}
		if of[arg] == 0 {
			of[arg] = vars.declare(f.Type(arg))
			vars.write(of[arg], home, arg)
		}
		f.SetArg(user, i, vars.readAtEntry(of[arg], at))
	})
	for b := range ir.BlockID(len(f.Blocks)) {
		phis := f.Phis(b)
		for _, phi := range phis {
			x := vars.declare(f.Type(phi))
			for i, pred := range f.Blocks[b].Preds {
				vars.write(x, pred, f.Arg(phi, i))
			}
			f.Replace(phi, vars.readAtEntry(x, b))
		}
		f.Blocks[b].Values = f.Blocks[b].Values[len(phis):]
	}
}

// cycles returns the strongly connected components of a region that have more than one block, by
// Kosaraju's two walks.
func cycles(f *ir.Func, region []ir.BlockID) [][]ir.BlockID {
	const unseen, seen, placed = 1, 2, 3
	state := make(map[ir.BlockID]int, len(region))
	for _, b := range region {
		state[b] = unseen
	}
	var postorder []ir.BlockID
	for _, root := range region {
		if state[root] != unseen {
			continue
		}
		state[root] = seen
		for stack := []ir.BlockID{root}; len(stack) > 0; {
			succs := f.Blocks[stack[len(stack)-1]].Succs
			if i := slices.IndexFunc(succs, func(b ir.BlockID) bool { return state[b] == unseen }); i >= 0 {
				state[succs[i]] = seen
				stack = append(stack, succs[i])
			} else {
				postorder, stack = append(postorder, stack[len(stack)-1]), stack[:len(stack)-1]
			}
		}
	}
	var found [][]ir.BlockID
	for _, root := range slices.Backward(postorder) {
		if state[root] != seen {
			continue
		}
		state[root] = placed
		component := []ir.BlockID{root}
		for i := 0; i < len(component); i++ {
			for _, pred := range f.Blocks[component[i]].Preds {
				if state[pred] == seen {
					state[pred] = placed
					component = append(component, pred)
				}
			}
		}
		if len(component) > 1 {
			found = append(found, component)
		}
	}
	return found
}

func entriesOf(f *ir.Func, cycle []ir.BlockID) []ir.BlockID {
	slices.Sort(cycle)
	outside := func(b ir.BlockID) bool {
		_, inside := slices.BinarySearch(cycle, b)
		return !inside
	}
	return slices.DeleteFunc(slices.Clone(cycle), func(b ir.BlockID) bool {
		return !slices.ContainsFunc(f.Blocks[b].Preds, outside)
	})
}

func joinEntries(f *ir.Func, vars *variables, entries []ir.BlockID) {
	header, choice := f.NewBlock(), vars.declare(ir.I32)
	for i, entry := range entries {
		for _, pred := range slices.Clone(f.Blocks[entry].Preds) {
			edge := f.SplitEdge(pred, entry)
			vars.write(choice, edge, f.ConstInt(ir.I32, int64(i)))
			f.Blocks[edge].Succs = nil
			f.AddEdge(edge, header)
		}
		f.Blocks[entry].Preds = nil
	}
	dispatch(ir.NewBuilder(f, header), vars.readAtEntry(choice, header), entries)
}

// dispatch ends a block with a jump to targets[choice].
func dispatch(b *ir.Builder, choice ir.Value, targets []ir.BlockID) {
	var between func(low, high int)
	between = func(low, high int) {
		if high-low == 1 {
			b.Jump(targets[low])
			return
		}
		middle, below, above := (low+high)/2, b.F.NewBlock(), b.F.NewBlock()
		b.Branch(b.OpImm(ir.OpSLt, choice, int64(middle)), below, above)
		b.Block = below
		between(low, middle)
		b.Block = above
		between(middle, high)
	}
	between(0, len(targets))
}
