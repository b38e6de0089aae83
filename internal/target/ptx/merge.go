package ptx

// This file makes one wide access of several narrow ones that lie side by side. Where each work-item has
// its own record, that saves the memory system a pass over the warp's addresses for each field.

import (
	"cmp"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// MergeAccesses also raises the alignment of each access to what is known of its address. The kernel is
// the module's last function.
func MergeAccesses(m *ir.Module, facts Facts) {
	for i, f := range m.Funcs {
		var launch *Facts
		if i == len(m.Funcs)-1 {
			launch = &facts
		}
		f.SortBlocks()
		g := merger{f: f, aligns: findAlignments(f, launch), origins: findOrigins(f), runs: make([]*run, f.NumValues())}
		for b := range f.Blocks {
			g.scan(f.Blocks[b].Values)
		}
		f.Rewrite(g.rewrite)
	}
}

type merger struct {
	f       *ir.Func
	aligns  alignments
	origins []ir.Value
	open    []group
	runs    []*run // by access
}

type access struct {
	v      ir.Value
	t      ir.Type
	offset int64
	order  int // in its block
	stored ir.Value
}

// group holds loads, or stores, from one base, with nothing between them that must keep its order with them.
type group struct {
	base     ir.Value
	stores   bool
	accesses []access
}

// run is accesses that become one: at the first load, or the last store.
type run struct {
	base     ir.Value
	accesses []access // by offset
	at       ir.Value
	t        ir.Type
	align    int
	loaded   ir.Value
}

// These bound the work for each access, and how far one moves.
const (
	maxOpenGroups = 16
	maxGroupSize  = 64
)

func (g *merger) scan(values []ir.Value) {
	f := g.f
	for order, v := range values {
		in := f.Instr(v)
		if in.Op != ir.OpLoad && in.Op != ir.OpStore || in.Flags&ir.Volatile != 0 {
			if in.Op.Has(ir.Reads | ir.Writes | ir.Terminator) {
				g.close(func(*group) bool { return true })
			}
			continue
		}
		ptr, stores, t := f.Arg(v, 0), in.Op == ir.OpStore, in.Type
		if in.Aux = max(in.Aux, uint64(g.aligns.of(ptr))); stores {
			t = f.Type(f.Arg(v, 1))
		}
		base, offset := f.SplitOffset(ptr)
		overlaps := func(a access) bool { return a.offset < offset+int64(t.Size()) && offset < a.offset+int64(a.t.Size()) }
		// A load would move up past this store, if it joined an open group; a store down past this access.
		g.close(func(other *group) bool {
			switch {
			case !stores && !other.stores:
				return len(other.accesses) == maxGroupSize
			case other.base == base && other.stores:
				return len(other.accesses) == maxGroupSize || slices.ContainsFunc(other.accesses, overlaps)
			}
			return !g.apart(base, other.base)
		})
		if t.IsPtr() {
			continue
		}
		i := slices.IndexFunc(g.open, func(other group) bool { return other.base == base && other.stores == stores })
		if i < 0 {
			if len(g.open) == maxOpenGroups {
				g.findRuns(&g.open[0])
				g.open = g.open[1:]
			}
			i, g.open = len(g.open), append(g.open, group{base: base, stores: stores})
		}
		g.open[i].accesses = append(g.open[i].accesses, access{v: v, t: t, offset: offset, order: order})
	}
}

// apart reports whether two pointers lead to different objects.
func (g *merger) apart(x, y ir.Value) bool {
	f := g.f
	if a, b := f.Type(x).Space, f.Type(y).Space; a != b && a != ir.SpaceGeneric && b != ir.SpaceGeneric {
		return true
	}
	x, y = g.origins[x], g.origins[y]
	alone := func(origin ir.Value) bool { return f.Op(origin) == ir.OpParam && f.Params[f.Instr(origin).Aux].NoAlias }
	return x != ir.None && y != ir.None && x != y && (alone(x) || alone(y) || f.Op(x) != ir.OpParam && f.Op(y) != ir.OpParam)
}

func (g *merger) close(ends func(*group) bool) {
	g.open = slices.DeleteFunc(g.open, func(other group) bool {
		closed := ends(&other)
		if closed {
			g.findRuns(&other)
		}
		return closed
	})
}

func (g *merger) findRuns(of *group) {
	left := of.accesses
	slices.SortStableFunc(left, func(a, b access) int { return cmp.Compare(a.offset, b.offset) })
	for len(left) > 0 {
		first, count, size := left[0], 1, 0
		align, bytes := min(int(g.f.Instr(first.v).Aux), BufferAlign), 0
		for i, a := range left {
			if a.offset != first.offset+int64(bytes) || a.t.Bits() != first.t.Bits() || bytes+a.t.Size() > align {
				break
			}
			if bytes += a.t.Size(); bytes&(bytes-1) == 0 || bytes == 3*first.t.ElemSize() && !of.stores {
				count, size = i+1, bytes
			}
		}
		if count > 1 {
			byOrder := func(a, b access) int { return a.order - b.order }
			r := &run{base: of.base, accesses: left[:count], t: first.t.Vec(size / first.t.ElemSize()), align: align}
			if r.at = slices.MinFunc(r.accesses, byOrder).v; of.stores {
				r.at = slices.MaxFunc(r.accesses, byOrder).v
			}
			for _, a := range r.accesses {
				g.runs[a.v] = r
			}
		}
		left = left[count:]
	}
}

func (g *merger) rewrite(b *ir.Builder, v ir.Value) ir.Value {
	f, r := g.f, g.runs[v]
	if r == nil {
		return v
	}
	start := r.accesses[0].offset
	address := func() ir.Value { return b.Offset(f.Resolve(r.base), start) }
	var lanes []ir.Value
	if f.Op(v) == ir.OpStore {
		if r.accesses[r.index(v)].stored = f.Arg(v, 1); v != r.at {
			return ir.None
		}
		for _, a := range r.accesses {
			x := b.Convert(ir.OpBitcast, a.t.WithElem(r.t), a.stored)
			for lane := range a.t.Lanes() {
				lanes = append(lanes, b.Extract(x, lane))
			}
		}
		b.Store(address(), b.Vector(lanes...), r.align)
		return ir.None
	}
	if v == r.at {
		r.loaded = b.Load(r.t, address(), r.align)
	}
	a := r.accesses[r.index(v)]
	for lane := range a.t.Lanes() {
		lanes = append(lanes, b.Extract(r.loaded, int(a.offset-start)/a.t.ElemSize()+lane))
	}
	if len(lanes) > 1 {
		lanes[0] = b.Vector(lanes...)
	}
	return b.Convert(ir.OpBitcast, a.t, lanes[0])
}

func (r *run) index(v ir.Value) int {
	return slices.IndexFunc(r.accesses, func(a access) bool { return a.v == v })
}
