// Package opt holds the optimiser's passes. Each takes valid IR and leaves valid IR, in time that
// is linear in its size, and gives the same output for the same input. The order in which they run
// is the table in internal/compile.
//
// The passes serve a target that runs many work-items in the lanes of a vector. So they prefer
// 32-bit arithmetic, keep index arithmetic visibly affine, put the constant part of an address
// outermost, and do no strength reduction.
//
// Any pass may renumber a function's blocks. Only Unroll and Inline renumber its values.
package opt

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// zeroed returns n zero elements, in s's storage if that is large enough.
func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

// pop removes and returns the last element of a stack.
func pop[T any](stack *[]T) T {
	last := len(*stack) - 1
	top := (*stack)[last]
	*stack = (*stack)[:last]
	return top
}

// size counts the instructions of f.
func size(f *ir.Func) int {
	n := 0
	for b := range f.Blocks {
		n += len(f.Blocks[b].Values)
	}
	return n
}

// shrink compacts a large function that is mostly deleted values, which would crowd the caches.
func shrink(f *ir.Func) {
	const fitsInCache = 8192
	if n := f.NumValues(); n > fitsInCache && n > 2*size(f) {
		f.Compact()
	}
}

// rewriteBlocks calls visit for each instruction, with a builder that inserts in front of it.
func rewriteBlocks(f *ir.Func, visit func(b *ir.Builder, v ir.Value)) {
	var old []ir.Value
	b := &ir.Builder{F: f}
	for b.Block = 0; int(b.Block) < len(f.Blocks); b.Block++ {
		old = rewriteBlock(b, old, visit)
	}
}

// rewriteBlock is rewriteBlocks for the builder's block. It returns the scratch space for reuse.
func rewriteBlock(b *ir.Builder, scratch []ir.Value, visit func(b *ir.Builder, v ir.Value)) []ir.Value {
	block := &b.F.Blocks[b.Block]
	scratch, block.Values = append(scratch[:0], block.Values...), block.Values[:0]
	for _, v := range scratch {
		b.Pos = b.F.Instr(v).Pos
		visit(b, v)
		block.Values = append(block.Values, v)
	}
	return scratch
}

// isVolatile reports whether v is an access that must stay as it is.
func isVolatile(f *ir.Func, v ir.Value) bool { return f.Instr(v).Flags&ir.Volatile != 0 }

// otherSucc returns the successor of a branching block that is not succ.
func otherSucc(f *ir.Func, b, succ ir.BlockID) ir.BlockID {
	succs := f.Blocks[b].Succs
	if succs[0] == succ {
		return succs[1]
	}
	return succs[0]
}

// dropEdge turns the branch that ends b into a jump, by removing its edge to succ.
func dropEdge(f *ir.Func, b, succ ir.BlockID) {
	f.RemovePred(succ, f.PredIndex(succ, b))
	endInJump(f, b, otherSucc(f, b, succ))
}

// endInJump makes b's terminator a jump. The caller mends the predecessors of the other blocks.
func endInJump(f *ir.Func, b, to ir.BlockID) {
	last := f.Terminator(b)
	f.Instr(last).Op = ir.OpJump
	f.SetArgs(last)
	f.Blocks[b].Succs = append(f.Blocks[b].Succs[:0], to)
}

// replaceSucc points b's edge to old at another block. The caller mends the predecessors of both.
func replaceSucc(f *ir.Func, b, old, to ir.BlockID) {
	succs := f.Blocks[b].Succs
	succs[slices.Index(succs, old)] = to
}

// addPredLike makes pred a predecessor of b that brings its phis the same values as like does.
func addPredLike(f *ir.Func, b, pred, like ir.BlockID) {
	if phis := f.Phis(b); len(phis) > 0 {
		i := f.PredIndex(b, like)
		for _, phi := range phis {
			if f.Op(phi) == ir.OpPhi {
				f.AddArg(phi, f.Arg(phi, i))
			}
		}
	}
	f.Blocks[b].Preds = append(f.Blocks[b].Preds, pred)
}

// hasCycle reports whether f has any loop. The blocks must be sorted.
func hasCycle(f *ir.Func) bool {
	for b := range f.Blocks {
		if f.IsLoopHeader(ir.BlockID(b)) {
			return true
		}
	}
	return false
}
