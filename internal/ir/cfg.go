package ir

// This file edits and orders a function's blocks, and keeps the phis in step with the edges.

import (
	"slices"
	"sync/atomic"
)

// NewBlock adds an empty block. Pointers into f.Blocks are stale afterwards.
func (f *Func) NewBlock() BlockID {
	f.Blocks = append(f.Blocks, Block{})
	return BlockID(len(f.Blocks) - 1)
}

// Terminator returns b's last instruction, or None while b is unfinished.
func (f *Func) Terminator(b BlockID) Value {
	values := f.Blocks[b].Values
	if n := len(values); n > 0 && f.Op(values[n-1]).Has(Terminator) {
		return values[n-1]
	}
	return None
}

// Phis returns the phis at the start of b. While a pass has replacements pending, aliases and
// deleted values may be among them.
func (f *Func) Phis(b BlockID) []Value {
	values, end := f.Blocks[b].Values, 0
	for i, v := range values {
		if op := f.Op(v); op == OpPhi {
			end = i + 1
		} else if op != OpAlias && op != OpInvalid {
			break
		}
	}
	return values[:end:end]
}

// NewPhi adds a phi to b.
func (f *Func) NewPhi(b BlockID, t Type, args ...Value) Value {
	v := f.NewValue(Instr{Op: OpPhi, Type: t, Block: b}, args...)
	f.Blocks[b].Values = slices.Insert(f.Blocks[b].Values, len(f.Phis(b)), v)
	return v
}

// shortList is the longest list that is simply searched from its start.
const shortList = 32

// predHints help PredIndex with long lists. They may be stale, and change even in a shared function.
type predHints struct {
	found    [2]int32 // where it last found the block's predecessors, latest first
	searched int32    // how far it has looked among those since it last noted their places
	places   [2]int32 // of the block itself, among the predecessors of each successor
}

// PredIndex returns the place of pred among b's predecessors, and so among its phis' operands; or -1.
func (f *Func) PredIndex(b, pred BlockID) int {
	preds, hints := f.Blocks[b].Preds, &f.Blocks[b].hints
	n := len(preds)
	if n <= shortList {
		return slices.Index(preds, pred)
	}
	read := func(hint *int32) int { return int(atomic.LoadInt32(hint)) % n }
	last := read(&hints.found[0])
	for _, i := range [2]int{last, read(&hints.found[1])} { // a caller may have put another block there
		atomic.StoreInt32(f.placeHint(b, preds[i]), int32(i))
	}
	// Passes often ask in the order of the list, or its reverse, so the search spreads from the last find too.
	first, second := read(&f.Blocks[pred].hints.places[0]), read(&f.Blocks[pred].hints.places[1])
	for distance := range n {
		for _, i := range [4]int{first - distance, second - distance, last - distance, last + distance} {
			if uint(i) >= uint(n) || preds[i] != pred {
				continue
			}
			atomic.StoreInt32(&hints.found[1], int32(last))
			atomic.StoreInt32(&hints.found[0], int32(i))
			if distance > shortList && int(atomic.AddInt32(&hints.searched, int32(distance))) > n {
				f.notePlaces(b)
			}
			return i
		}
	}
	return -1
}

func (f *Func) placeHint(b, pred BlockID) *int32 {
	block := &f.Blocks[pred]
	if len(block.Succs) > 1 && block.Succs[1] == b {
		return &block.hints.places[1]
	}
	return &block.hints.places[0]
}

func (f *Func) notePlaces(b BlockID) {
	atomic.StoreInt32(&f.Blocks[b].hints.searched, 0)
	for i, pred := range f.Blocks[b].Preds {
		atomic.StoreInt32(f.placeHint(b, pred), int32(i))
	}
}

// ShieldsPhis reports whether the phis of b's only successor would be huge if b's predecessors went there directly.
func (f *Func) ShieldsPhis(b BlockID) bool {
	const manyOperands = 1 << 13
	succ, added := f.Blocks[b].Succs[0], len(f.Blocks[b].Preds)-1
	edges := added + len(f.Blocks[succ].Preds)
	if added <= 0 || edges <= shortList {
		return false
	}
	phis := len(f.Phis(succ))
	return phis > shortList && edges*phis > manyOperands
}

// AddEdge adds an edge. The caller gives each phi of to its new operand.
func (f *Func) AddEdge(from, to BlockID) {
	f.Blocks[from].Succs = append(f.Blocks[from].Succs, to)
	f.Blocks[to].Preds = append(f.Blocks[to].Preds, from)
}

// RemovePred drops predecessor i of b with its phi operands. The caller mends the other end. Those
// before it keep their places; in a long list, the last takes its place.
func (f *Func) RemovePred(b BlockID, i int) {
	preds := f.Blocks[b].Preds
	last := len(preds) - 1
	from := i + 1
	if last > shortList {
		from = last
		*f.placeHint(b, preds[last]) = int32(i)
	}
	copy(preds[i:], preds[from:])
	f.Blocks[b].Preds = preds[:last]
	for _, phi := range f.Phis(b) {
		if f.Op(phi) == OpPhi {
			args := f.Args(phi)
			copy(args[i:], args[from:])
			args[len(args)-1] = spare
			f.instrs[phi].argCount--
		}
	}
}

// SplitEdge puts a new block on an edge and returns it.
func (f *Func) SplitEdge(from, to BlockID) BlockID {
	mid := f.NewBlock()
	jump := f.NewValue(Instr{Op: OpJump, Block: mid, Pos: f.Instr(f.Terminator(from)).Pos})
	f.Blocks[mid] = Block{Values: []Value{jump}, Preds: []BlockID{from}, Succs: []BlockID{to}}
	f.Blocks[from].Succs[slices.Index(f.Blocks[from].Succs, to)] = mid
	f.Blocks[to].Preds[f.PredIndex(to, from)] = mid
	return mid
}

// SplitBlock moves b's instructions from index at onward, and its successors, to a new block. It
// leaves b without a terminator.
func (f *Func) SplitBlock(b BlockID, at int) BlockID {
	rest := f.NewBlock()
	head, tail := &f.Blocks[b], &f.Blocks[rest]
	tail.Values, tail.Succs, tail.Cold = head.Values[at:], head.Succs, head.Cold
	head.Values, head.Succs = head.Values[:at:at], nil
	for _, v := range tail.Values {
		f.instrs[v].Block = rest
	}
	for _, succ := range tail.Succs {
		f.Blocks[succ].Preds[f.PredIndex(succ, b)] = rest
	}
	return rest
}

// MergePreds routes the edges from preds to b through one new block, with phis where they are
// needed, and returns it.
func (f *Func) MergePreds(b BlockID, preds []BlockID) BlockID {
	preds = slices.Sorted(slices.Values(preds))
	mid := f.NewBlock()
	var moved, kept []int
	for i, pred := range f.Blocks[b].Preds {
		if _, found := slices.BinarySearch(preds, pred); found {
			moved = append(moved, i)
		} else {
			kept = append(kept, i)
		}
	}
	for _, phi := range f.Phis(b) {
		args := pick(f.Args(phi), moved)
		merged := args[0]
		if slices.ContainsFunc(args, func(arg Value) bool { return arg != merged }) {
			merged = f.NewPhi(mid, f.Type(phi), args...)
		}
		f.SetArgs(phi, append(pick(f.Args(phi), kept), merged)...)
	}
	f.Blocks[mid].Preds = pick(f.Blocks[b].Preds, moved)
	f.Blocks[b].Preds = pick(f.Blocks[b].Preds, kept)
	for _, pred := range preds {
		f.Blocks[pred].Succs[slices.Index(f.Blocks[pred].Succs, b)] = mid
	}
	NewBuilder(f, mid).Jump(b)
	return mid
}

func pick[T any](from []T, places []int) []T {
	picked := make([]T, len(places), len(places)+1)
	for i, place := range places {
		picked[i] = from[place]
	}
	return picked
}

// ReversePostorder lists the blocks that the entry reaches. A branch's true side comes first.
func (f *Func) ReversePostorder() []BlockID {
	type frame struct {
		block BlockID
		left  int32
	}
	order := make([]BlockID, 0, len(f.Blocks))
	seen := make([]bool, len(f.Blocks))
	stack := make([]frame, 1, 32)
	stack[0], seen[0] = frame{0, int32(len(f.Blocks[0].Succs))}, true
	for len(stack) > 0 {
		top := &stack[len(stack)-1]
		if top.left == 0 {
			order = append(order, top.block)
			stack = stack[:len(stack)-1]
			continue
		}
		top.left--
		if succ := f.Blocks[top.block].Succs[top.left]; !seen[succ] {
			seen[succ] = true
			stack = append(stack, frame{succ, int32(len(f.Blocks[succ].Succs))})
		}
	}
	slices.Reverse(order)
	return order
}

// Reorder renumbers the blocks as order lists them, and drops the others with their edges.
func (f *Func) Reorder(order []BlockID) {
	place := slices.Repeat([]BlockID{NoBlock}, len(f.Blocks))
	for i, b := range order {
		place[b] = BlockID(i)
	}
	blocks := make([]Block, len(order), len(order)+len(order)/4+4)
	for i, b := range order {
		for p := len(f.Blocks[b].Preds) - 1; p >= 0; p-- {
			if pred := place[f.Blocks[b].Preds[p]]; pred == NoBlock {
				f.RemovePred(b, p)
			} else {
				f.Blocks[b].Preds[p] = pred
			}
		}
		block := f.Blocks[b]
		for s, succ := range block.Succs {
			block.Succs[s] = place[succ]
		}
		if b != BlockID(i) {
			for _, v := range block.Values {
				f.instrs[v].Block = BlockID(i)
			}
		}
		blocks[i] = block
	}
	f.Blocks = blocks
}

// SortBlocks drops the unreachable blocks and numbers the rest in reverse postorder, so that a
// walk over f.Blocks meets every definition before its uses, but for those in phis.
func (f *Func) SortBlocks() {
	order := f.ReversePostorder()
	if len(order) < len(f.Blocks) || !slices.IsSorted(order) {
		f.Reorder(order)
	}
}
