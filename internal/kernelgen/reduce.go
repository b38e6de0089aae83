package kernelgen

// This file shrinks a kernel. Every step swaps a part of the tree for another that its template allows,
// so what remains has one right result too, provided that it compiles.

import (
	"bytes"
	"slices"
)

// Reduce returns the smallest kernel that it can make from k of which fails holds. fails must be false
// of a kernel that the front end refuses: that is how a declaration still in use is kept.
func Reduce(k *Kernel, fails func(*Kernel) bool) *Kernel {
	best := *k
	best.root = k.root.clone(map[*node]*node{})
	try := func(n *node, replacement node) bool {
		was, candidate := *n, best
		*n = replacement
		if candidate.Source = best.root.source(); len(candidate.Source) < len(best.Source) && fails(&candidate) {
			best = candidate
			return true
		}
		*n = was
		return false
	}
	for size := 0; size != len(best.Source); {
		size = len(best.Source)
		shrink(best.root, try, true)
		shrink(best.root, try, false)
	}
	return &best
}

func (n *node) clone(copies map[*node]*node) *node {
	if copies[n] == nil {
		c := *n
		c.kids, copies[n] = nil, &c
		for _, kid := range n.kids {
			c.add(kid.clone(copies))
		}
	}
	return copies[n]
}

// shrink goes from the outside in, and from last to first so that uses go before their declarations.
func shrink(n *node, try func(*node, node) bool, statementsOnly bool) {
	if !statementsOnly || n.role == statement || n.role == wrapper {
		for slices.ContainsFunc(n.replacements(), func(r node) bool { return try(n, r) }) {
		}
	}
	for _, kid := range slices.Backward(n.kids) {
		shrink(kid, try, statementsOnly)
	}
}

func (n *node) replacements() []node {
	var all []node
	switch n.role {
	case statement, wrapper:
		all = append(all, node{})
		for _, kid := range n.kids {
			// A break or continue would come to mean another loop.
			block := kid.print(nil)
			if n.role == wrapper && bytes.HasPrefix(block, []byte("{\n")) && !bytes.Contains(block, []byte("break")) && !bytes.Contains(block, []byte("continue")) {
				all = append(all, *wrapperOf("$0", kid))
			}
		}
		return all
	case value:
		all = append(all, *valueOf(n.typ, literal(n.typ, 0)), *valueOf(n.typ, literal(n.typ, 1)))
	case index:
		all = append(all, *indexConstant(n.typ, n.low), *indexConstant(n.typ, n.high))
	default:
		return nil
	}
	n.walk(func(part *node) {
		if part != n && part.typ == n.typ && (n.role == value && part.role == value || part.role == index && (n.role == value || part.low >= n.low && part.high <= n.high)) {
			all = append(all, *part)
		}
	})
	return all
}
