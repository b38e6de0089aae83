package ir

// This file computes dominator trees.

import "slices"

// DomTree is a function's dominator tree. It is stale once an edge changes.
type DomTree struct {
	Order  []BlockID // the reachable blocks, in reverse postorder
	Parent []BlockID // NoBlock for the entry and for unreachable blocks

	firstChild, nextSibling []BlockID
	enter, size             []int32 // each subtree is a range of preorder numbers
}

// Dominators computes the tree. One sweep of the iteration of Cooper, Harvey and Kennedy serves
// unless a cycle has two entries.
func Dominators(f *Func) *DomTree {
	n := len(f.Blocks)
	links, numbers := slices.Repeat([]BlockID{NoBlock}, 3*n), make([]int32, 4*n)
	d := &DomTree{
		Order: f.ReversePostorder(), Parent: links[:n:n], firstChild: links[n : 2*n], nextSibling: links[2*n:],
		enter: numbers[:n], size: numbers[n : 2*n],
	}
	// A block that an earlier predecessor's walk has passed is below the answer so far. Stopping
	// there keeps a join of many exits from one long chain linear.
	rank, passed := numbers[2*n:3*n], numbers[3*n:]
	for i, b := range d.Order {
		rank[b] = int32(i)
	}
	d.Parent[0] = 0
	for _, b := range d.Order[1:] {
		parent, walk := NoBlock, rank[b]
		for _, pred := range f.Blocks[b].Preds {
			if d.Parent[pred] == NoBlock {
				continue
			}
			for parent != NoBlock && pred != parent {
				switch {
				case passed[pred] == walk:
					pred = parent
				case rank[pred] > rank[parent]:
					passed[pred], pred = walk, d.Parent[pred]
				default:
					passed[parent], parent = walk, d.Parent[parent]
				}
			}
			parent = pred
		}
		d.Parent[b] = parent
	}
	// The sweep passes over the edges that go back, and is right if each goes to a dominator.
	if d.number(); d.reducible(f, rank) {
		return d
	}
	clear(d.size)
	for b := range d.firstChild {
		d.firstChild[b] = NoBlock
	}
	findDominators(f, d.Parent)
	d.number()
	return d
}

func (d *DomTree) reducible(f *Func, rank []int32) bool {
	for _, b := range d.Order[1:] {
		for _, pred := range f.Blocks[b].Preds {
			if rank[pred] > rank[b] && !d.Dominates(b, pred) {
				return false
			}
		}
	}
	return true
}

func (d *DomTree) number() {
	d.Parent[0] = NoBlock
	for _, b := range slices.Backward(d.Order) {
		d.size[b]++
		if parent := d.Parent[b]; parent != NoBlock {
			d.size[parent] += d.size[b]
			d.nextSibling[b], d.firstChild[parent] = d.firstChild[parent], b
		}
	}
	d.enter[0] = 1
	for _, b := range d.Order {
		next := d.enter[b] + 1
		for child := d.firstChild[b]; child != NoBlock; child = d.nextSibling[child] {
			d.enter[child] = next
			next += d.size[child]
		}
	}
}

// Dominates reports whether every path to b passes a. A block dominates itself, and NoBlock, where
// leaves are, dominates all.
func (d *DomTree) Dominates(a, b BlockID) bool {
	return a == NoBlock || uint32(d.enter[b]-d.enter[a]) < uint32(d.size[a])
}

// Preorder lists the reachable blocks so that each is followed by all that it dominates.
func (d *DomTree) Preorder() []BlockID {
	order := make([]BlockID, len(d.Order))
	for _, b := range d.Order {
		order[d.enter[b]-1] = b
	}
	return order
}
