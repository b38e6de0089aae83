package ir

// Dominators of any graph in nearly linear time, by semidominators (Lengauer and Tarjan, 1979).
// Iterating to a fixed point could take a sweep for each cycle that has two entries.

// vertex is a reachable block. Vertices are numbered from 1, in the order of a depth-first walk.
type vertex struct {
	block              BlockID
	parent, semi, idom int32
	// ancestor is a link in the forest of finished vertices; least has the lowest semi on the way there.
	ancestor, least int32
	// bucket starts the list, through next, of the vertices whose semi this is.
	bucket, next int32
}

type semidominators struct {
	vertices []vertex
	path     []int32
}

// findDominators sets the parent of each reachable block but the entry.
func findDominators(f *Func, parents []BlockID) {
	vs, numbers := walkDepthFirst(f)
	s := semidominators{vertices: vs}
	for w := int32(len(vs) - 1); w > 1; w-- {
		for _, pred := range f.Blocks[vs[w].block].Preds {
			if v := numbers[pred]; v != 0 {
				vs[w].semi = min(vs[w].semi, vs[s.least(v)].semi)
			}
		}
		semi, parent := &vs[vs[w].semi], vs[w].parent
		vs[w].next, semi.bucket, vs[w].ancestor = semi.bucket, w, parent
		for v := vs[parent].bucket; v != 0; v = vs[v].next {
			if vs[v].idom = s.least(v); vs[vs[v].idom].semi == vs[v].semi {
				vs[v].idom = parent
			}
		}
		vs[parent].bucket = 0
	}
	for w := 2; w < len(vs); w++ {
		if vs[w].idom != vs[w].semi {
			vs[w].idom = vs[vs[w].idom].idom
		}
		parents[vs[w].block] = vs[vs[w].idom].block
	}
}

// walkDepthFirst returns the vertices, and the number of each block's.
func walkDepthFirst(f *Func) (vertices []vertex, numbers []int32) {
	vertices, numbers = make([]vertex, 1, len(f.Blocks)+1), make([]int32, len(f.Blocks))
	type edge struct {
		from int32
		to   BlockID
	}
	for work := []edge{{}}; len(work) > 0; {
		e, v := work[len(work)-1], int32(len(vertices))
		if work = work[:len(work)-1]; numbers[e.to] != 0 {
			continue
		}
		vertices, numbers[e.to] = append(vertices, vertex{block: e.to, parent: e.from, semi: v, least: v}), v
		for _, succ := range f.Blocks[e.to].Succs {
			work = append(work, edge{v, succ})
		}
	}
	return vertices, numbers
}

// least returns the vertex with the lowest semi from v to just below its root, and shortens that path.
func (s *semidominators) least(v int32) int32 {
	vs := s.vertices
	s.path = s.path[:0]
	for u := v; vs[vs[u].ancestor].ancestor != 0; u = vs[u].ancestor {
		s.path = append(s.path, u)
	}
	for i := len(s.path) - 1; i >= 0; i-- {
		u := &vs[s.path[i]]
		above := &vs[u.ancestor]
		if vs[above.least].semi < vs[u.least].semi {
			u.least = above.least
		}
		u.ancestor = above.ancestor
	}
	return vs[v].least
}
