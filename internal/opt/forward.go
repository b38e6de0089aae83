package opt

// Load forwarding. Each point of a function has a chain of the writes before it, which follows the
// dominator tree: a join adds one link for all that may be written since its dominator. A load
// walks back along the chain to a store that gives its value, or to an equal load.

import "github.com/trefoil-cl/trefoil/internal/ir"

// Bounds that keep the pass linear.
const (
	maxForwardSteps = 96
	maxJoinedBlocks = 128
	maxJoinedWrites = 256
)

// memoryLink is a store, fill or copy, or else a set of writes. Link 0 is the function's entry.
type memoryLink struct {
	previous int32
	write    ir.Value
	at       location
	join     ir.BlockID // if not 0, writes is worked out on first use
	writes   *writeSet
}

type seenLoad struct {
	load ir.Value
	link int32
}

type forwarder struct {
	f       *ir.Func
	dom     *ir.DomTree
	aliases *aliases
	links   []memoryLink
	link    int32
	loads   []seenLoad      // by pointer
	writers lists[ir.Value] // by block
	visited []ir.BlockID    // by block: the last join that searched it
	b       ir.Builder
	changed bool
}

// Forward replaces loads by values that are at hand, and removes stores that change nothing or
// that are overwritten unread.
func Forward(f *ir.Func) {
	f.SortBlocks()
	w := forwarder{
		f: f, dom: ir.Dominators(f), aliases: findAliases(f), links: make([]memoryLink, 1, 16),
		loads: make([]seenLoad, f.NumValues()), writers: newLists[ir.Value](len(f.Blocks)), visited: make([]ir.BlockID, len(f.Blocks)),
	}
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Values {
			if f.Op(v).Has(ir.Writes) {
				w.writers.add(b, v)
			}
		}
	}
	w.b.F = f
	ends := make([]int32, len(f.Blocks))
	var old []ir.Value
	for _, b := range w.dom.Preorder() {
		if b != 0 {
			w.link = ends[w.dom.Parent[b]]
		}
		if len(f.Blocks[b].Preds) > 1 {
			w.extend(memoryLink{join: b})
		}
		w.b.Block = b
		old = rewriteBlock(&w.b, old, w.visit)
		ends[b] = w.link
	}
	if w.changed {
		f.ResolveAliases()
	}
	if dropDeadStores(f, w.aliases) || w.changed {
		f.ResolveAliases()
		Promote(f)
		Combine(f)
	}
}

func (w *forwarder) extend(l memoryLink) {
	l.previous, w.link = w.link, int32(len(w.links))
	w.links = append(w.links, l)
}

func (w *forwarder) visit(_ *ir.Builder, v ir.Value) {
	f := w.f
	op, plain := f.Op(v), !isVolatile(f, v)
	switch {
	case op == ir.OpLoad && plain:
		if x := w.available(v, f.Type(v)); x != ir.None {
			f.Replace(v, x)
			w.changed = true
		} else if ptr := f.Resolve(f.Arg(v, 0)); int(ptr) < len(w.loads) {
			w.loads[ptr] = seenLoad{v, w.link}
		}
	case op == ir.OpStore && plain && w.restores(v):
		f.Delete(v)
		w.changed = true
	case (op == ir.OpStore || op == ir.OpFill || op == ir.OpCopy) && plain:
		w.extend(memoryLink{write: v, at: w.aliases.locate(v, 0)})
	case op.Has(ir.Writes):
		writes := new(writeSet)
		writes.add(w.aliases, v)
		w.extend(memoryLink{writes: writes})
	}
}

// restores reports whether a store writes back what was loaded from there.
func (w *forwarder) restores(store ir.Value) bool {
	f := w.f
	x := f.Resolve(f.Arg(store, 1))
	return f.Op(x) == ir.OpLoad && f.Resolve(f.Arg(x, 0)) == f.Resolve(f.Arg(store, 0)) && w.available(store, f.Type(x)) == x
}

// available returns what the memory of a load or store holds just before it, or None.
func (w *forwarder) available(access ir.Value, t ir.Type) ir.Value {
	f := w.f
	var seen seenLoad
	if ptr := f.Resolve(f.Arg(access, 0)); int(ptr) < len(w.loads) {
		seen = w.loads[ptr]
	}
	if seen.load == ir.None || f.Type(seen.load) != t || !w.dom.Dominates(f.Instr(seen.load).Block, w.b.Block) {
		seen = seenLoad{}
	}
	l := w.aliases.locate(access, 0)
	if w.aliases.immutable(l) {
		return seen.load
	}
	for at, steps := w.link, 0; at != seen.link; at, steps = w.links[at].previous, steps+1 {
		link := &w.links[at]
		switch {
		case steps == maxForwardSteps:
			return ir.None
		case link.write == ir.None:
			if w.writesOf(link).touches(w.aliases, l) {
				return ir.None
			}
		case link.at.covers(l) && f.Op(link.write) == ir.OpStore:
			return readBytes(&w.b, f.Resolve(f.Arg(link.write, 1)), int(l.offset-link.at.offset), t)
		case link.at.covers(l) && f.Op(link.write) == ir.OpFill:
			return repeatByte(&w.b, f.Resolve(f.Arg(link.write, 1)), t)
		case w.aliases.overlap(link.at, l):
			return ir.None
		}
	}
	return seen.load
}

// writesOf searches back from a join to its dominator, the first time that it is asked.
func (w *forwarder) writesOf(link *memoryLink) *writeSet {
	if link.writes != nil {
		return link.writes
	}
	set := new(writeSet)
	link.writes = set
	blocks, writes := 0, 0
	for work := []ir.BlockID{link.join}; len(work) > 0; {
		for _, b := range w.f.Blocks[pop(&work)].Preds {
			if b == w.dom.Parent[link.join] || w.visited[b] == link.join {
				continue
			}
			w.visited[b], work, blocks = link.join, append(work, b), blocks+1
			for v := range w.writers.all(int(b)) {
				if writes++; writes > maxJoinedWrites {
					break
				}
				set.add(w.aliases, v)
			}
			if set.all = set.all || blocks > maxJoinedBlocks || writes > maxJoinedWrites; set.all {
				return set
			}
		}
	}
	return set
}
