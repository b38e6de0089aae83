package ir

// This file finds natural loops, and puts them in the form that the loop passes expect.

import "slices"

// Loop is a natural loop.
type Loop struct {
	Header   BlockID
	Parent   *Loop
	Children []*Loop
	Depth    int       // 1 for an outermost loop
	Blocks   []BlockID // with those of inner loops, in reverse postorder
	Latches  []BlockID // the blocks that jump back to the header, in order
}

// LoopForest holds a function's natural loops. It is stale once an edge changes.
type LoopForest struct {
	Loops       []*Loop // each before the loop around it
	Of          []*Loop // the innermost loop of each block, or nil
	Irreducible bool    // some cycle has two entries, and is not among Loops
}

// FindLoops finds the natural loops of f.
func FindLoops(f *Func, dom *DomTree) *LoopForest {
	forest := &LoopForest{Of: make([]*Loop, len(f.Blocks))}
	later := make([]bool, len(f.Blocks))
	for _, header := range slices.Backward(dom.Order) {
		later[header] = true
		var latches []BlockID
		for _, pred := range f.Blocks[header].Preds {
			if dom.Dominates(header, pred) {
				latches = append(latches, pred)
			} else if later[pred] {
				forest.Irreducible = true
			}
		}
		if latches != nil {
			slices.Sort(latches)
			forest.collect(f, dom, &Loop{Header: header, Latches: latches})
		}
	}
	for _, loop := range slices.Backward(forest.Loops) {
		loop.Depth = 1
		if loop.Parent != nil {
			loop.Depth += loop.Parent.Depth
			loop.Parent.Children = append(loop.Parent.Children, loop)
		}
	}
	for _, b := range dom.Order {
		for loop := forest.Of[b]; loop != nil; loop = loop.Parent {
			loop.Blocks = append(loop.Blocks, b)
		}
	}
	return forest
}

// collect walks back from the latches to the header, and adopts the loops that it meets.
func (forest *LoopForest) collect(f *Func, dom *DomTree, loop *Loop) {
	forest.Loops = append(forest.Loops, loop)
	forest.Of[loop.Header] = loop
	work := slices.Clone(loop.Latches)
	for len(work) > 0 {
		b := work[len(work)-1]
		work = work[:len(work)-1]
		inner := forest.Of[b]
		if inner == nil {
			if dom.Dominates(loop.Header, b) {
				forest.Of[b] = loop
				work = append(work, f.Blocks[b].Preds...)
			}
			continue
		}
		for inner.Parent != nil {
			inner = inner.Parent
		}
		if inner != loop {
			inner.Parent = loop
			work = append(work, f.Blocks[inner.Header].Preds...)
		}
	}
}

// Contains reports whether b is in loop, or in a loop within it. The nil loop is the whole function.
func (forest *LoopForest) Contains(loop *Loop, b BlockID) bool {
	if loop == nil || b == NoBlock {
		return loop == nil
	}
	inner := forest.Of[b]
	for inner != nil && inner.Depth > loop.Depth {
		inner = inner.Parent
	}
	return inner == loop
}

// Depth is the number of loops around b.
func (forest *LoopForest) Depth(b BlockID) int {
	if loop := forest.Of[b]; loop != nil {
		return loop.Depth
	}
	return 0
}

func (loop *Loop) isLatch(b BlockID) bool {
	_, found := slices.BinarySearch(loop.Latches, b)
	return found
}

// Preheader returns the one block outside the loop that leads to its header, if that block leads
// nowhere else; or NoBlock.
func (loop *Loop) Preheader(f *Func) BlockID {
	preds := f.Blocks[loop.Header].Preds
	if len(preds) != len(loop.Latches)+1 {
		return NoBlock
	}
	for _, pred := range preds {
		if !loop.isLatch(pred) && len(f.Blocks[pred].Succs) == 1 {
			return pred
		}
	}
	return NoBlock
}

// CanonicalLoops gives every natural loop a preheader and a single latch, sorts the blocks, and
// returns the analyses of the result.
func CanonicalLoops(f *Func) (*DomTree, *LoopForest) {
	f.SortBlocks()
	dom := Dominators(f)
	forest := FindLoops(f, dom)
	count := len(f.Blocks)
	for _, loop := range forest.Loops {
		if loop.Preheader(f) == NoBlock {
			f.MergePreds(loop.Header, slices.DeleteFunc(slices.Clone(f.Blocks[loop.Header].Preds), loop.isLatch))
		}
		if len(loop.Latches) > 1 {
			f.MergePreds(loop.Header, loop.Latches)
		}
	}
	if len(f.Blocks) == count {
		return dom, forest
	}
	f.SortBlocks()
	dom = Dominators(f)
	return dom, FindLoops(f, dom)
}
