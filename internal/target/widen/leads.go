package widen

// The loops of a hot kernel get a lead (see counted.go) for one of three reasons.
//
//   - Each lane walks along a row of its own. The lead does several trips at once, so that their
//     accesses make a record, which is cheaper than a gather for each.
//   - The lanes walk down neighbouring columns, far apart in memory, as a grid-stride loop does. The
//     lead has a barrier, so that the whole work-group finishes some rows before it starts the next.
//   - The lanes leave at different trips, but only just. The lead runs while none does, without masks.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/opt"
)

const (
	// maxLeadSize bounds the instructions of one lead, and maxLeadGrowth those of all.
	maxLeadSize   = 640
	maxLeadGrowth = 4 * maxLeadSize
	// A column walk has steps that no prefetcher follows. The guess is that a new order pays
	// where it spans more memory than the nearer caches hold.
	farStep, farSpan = 1024, 1 << 20
	// rowsAtOnce is how many rows of a column walk the prefetchers are given to follow.
	rowsAtOnce = 4
)

// addLeads offers each counted loop to plan, outer ones first, and returns the kernel with the leads
// that it chose. built sees the end of each.
func addLeads(kernel *structure, plan func(*counted) *lead, built func(*lead, *ir.Builder)) *structure {
	f, growth := kernel.f, 0
	var leads []*lead
	for b := ir.BlockID(1); int(b) < len(f.Blocks) && growth < maxLeadGrowth; b++ {
		if kernel.header[b] != b {
			continue
		}
		if loop := kernel.countedAt(b, maxLeadSize/2); loop != nil {
			if l := plan(loop); l != nil {
				leads, growth, b = append(leads, l), growth+l.growth(), l.latch
			}
		}
	}
	if leads == nil {
		return kernel
	}
	for _, l := range leads {
		if l.instead != nil {
			l.instead()
		} else {
			built(l, l.build())
		}
	}
	opt.Combine(f)
	return restructure(f)
}

func (s *structure) hasInnerLoop(l *counted) bool {
	return slices.Max(s.depth[l.header:l.latch]) > s.depth[l.header]
}

// eachWalk visits the loads and stores of a loop whose addresses move by a constant.
func (a *analysis) eachWalk(l *counted, visit func(access ir.Value, addr *address, step int64)) {
	for _, block := range a.f.Blocks[l.header:l.latch] {
		for _, v := range block.Values {
			if op := a.f.Op(v); op != ir.OpLoad && op != ir.OpStore || block.Cold || a.f.Type(a.f.Arg(v, 0)).Space == ir.SpacePrivate {
				continue
			}
			addr := a.address(a.f.Arg(v, 0))
			if step, ok := l.stepOf(a.f.Arg(v, 0), addr.narrow, 0); ok && step != 0 && max(step, -step) <= maxStep {
				visit(v, &addr, step)
			}
		}
	}
}

// unrollRowWalks comes before the choice of width, which it changes.
func (w *widener) unrollRowWalks(kernel *structure) *structure {
	a := w.analyseKernel(kernel)
	return addLeads(kernel, func(loop *counted) *lead {
		// Rows whose lengths are data are mostly short, and all different.
		if loop.test != loop.header || a.inDivergentLoop(loop.header) && isLoaded(a.f, loop.limit, 3) {
			return nil
		}
		l := &lead{counted: loop, across: eachByItself, walks: map[ir.Value]int64{}}
		l.inStep = a.diverges(loop.test) && a.shape(loop.counter).kind == strided && a.shape(loop.counter) == a.shape(loop.limit)
		a.eachWalk(loop, func(access ir.Value, addr *address, step int64) {
			t := a.f.AccessType(access)
			if row := rowUnits * int64(max(t.Size(), 4)); a.mayLead(addr, t) && max(step, -step) <= row/2 {
				l.walks[access], l.trips = step, max(l.trips, int(row/max(step, -step)))
			}
		})
		for l.trips*l.size > maxLeadSize {
			l.trips /= 2
		}
		if l.trips < 2 {
			return nil
		}
		return l
	}, func(*lead, *ir.Builder) {})
}

func isLoaded(f *ir.Func, v ir.Value, depth int) bool {
	return f.Op(v) == ir.OpLoad || depth > 0 && slices.ContainsFunc(f.Args(v), func(arg ir.Value) bool { return isLoaded(f, arg, depth-1) })
}

// orderLoops needs the width. It reports whether it had a choice of order.
func (w *widener) orderLoops(m *ir.Module, kernel *structure) (_ *structure, chose bool) {
	if slices.Max(kernel.depth) == 0 {
		return kernel, false
	}
	f := kernel.f
	o := orderer{widener: w, kernel: kernel}
	for dim := range o.localIDs {
		o.localIDs[dim] = w.idParam(f, id{ir.QueryLocalID, dim})
	}
	o.inVector = w.analyseKernel(kernel)
	// A barrier would need a copy of every private variable, and could keep a lock from being freed.
	mayWait := len(f.Slots) == 0 && !w.linear && w.Facts.LocalSize[0] != 0 && w.maxVectors() > 1 &&
		!slices.ContainsFunc(m.Funcs, func(f *ir.Func) bool { return f.AnyValue(func(v ir.Value) bool { return isPoll(f, v) }) })
	kernel = addLeads(kernel, func(loop *counted) *lead {
		if span := o.columnSpan(loop); mayWait && span > 0 {
			if l := o.groupLead(loop); l != nil {
				if chose = true; (span >= farSpan) != w.Facts.Tuning.OtherOrder {
					return l
				}
			}
		}
		return o.vectorLead(loop)
	}, func(l *lead, b *ir.Builder) {
		if l.entry != nil {
			w.barriers = true
			w.reachedByAll = append(w.reachedByAll, b.Emit(ir.OpBarrier, ir.Void, ir.Sync{Scope: ir.ScopeWorkGroup}.Aux()))
		}
	})
	return kernel, chose
}

type orderer struct {
	*widener
	kernel   *structure
	localIDs [3]ir.Value
	inVector *analysis
	along    [3]*analysis // made on demand
}

// vectorLead serves an innermost loop in which each lane is one step ahead of the one before.
func (o *orderer) vectorLead(loop *counted) *lead {
	a := o.inVector
	if !a.diverges(loop.test) || a.shape(loop.counter) != stridedShape(1) || !a.shape(loop.limit).isUniform() ||
		loop.step < int64(o.width) || a.hasInnerLoop(loop) {
		return nil
	}
	return &lead{counted: loop, trips: 1, across: func(b *ir.Builder, op ir.Op, x, y ir.Value) ir.Value {
		return holdsForRun(b, op, x, y, true, b.OpImm(ir.OpAnd, o.localIDs[0], int64(o.width-1)), o.width)
	}}
}

// holdsForRun compares x with y for count work-items, of which this is at a place. Each has one more
// than the one before in x, or else in y.
func holdsForRun(b *ir.Builder, op ir.Op, x, y ir.Value, xMoves bool, place ir.Value, count int) ir.Value {
	moving := y
	if xMoves {
		moving = x
	}
	first := b.Op(ir.OpSub, moving, b.Resize(b.F.Type(moving), place, false))
	last := b.OpImm(ir.OpAdd, first, int64(count-1))
	if xMoves {
		return b.Op(ir.OpAnd, b.Op(op, first, last), b.Op(op, last, y))
	}
	return b.Op(ir.OpAnd, b.Op(op, first, last), b.Op(op, x, first))
}

// columnSpan returns the most bytes that a loop goes down a column, or 0.
func (o *orderer) columnSpan(loop *counted) (span int64) {
	f, trips := loop.f, int64(farSpan)
	if limit, known := f.ConstSigned(loop.limit); known {
		first, _ := f.ConstSigned(loop.first(loop.counter))
		trips = min(trips, (limit-first)/loop.step)
	}
	o.inVector.eachWalk(loop, func(access ir.Value, addr *address, step int64) {
		step = max(step, -step)
		if addr.shape.kind == strided && addr.shape.stride > 0 && addr.shape.stride <= maxRecordBytes &&
			f.Type(addr.root).Space != ir.SpaceLocal && step >= farStep && trips >= 2*rowsAtOnce {
			span = max(span, step*trips)
		} else if o.Eager {
			span = max(span, 1)
		}
	})
	return span
}

// alongGroup returns the shapes across a work-group, in which a stride counts along one dimension.
func (o *orderer) alongGroup(dim int) *analysis {
	if o.along[dim] == nil {
		shapes := idShapes(o.args, o.ids, true)
		for i, id := range o.ids {
			if id.kind != ir.QueryGroupID && id.dim == dim {
				shapes[o.args+i] = stridedShape(1)
			} else if o.Facts.LocalSize[id.dim] == 1 {
				shapes[o.args+i] = uniformShape
			}
		}
		o.along[dim] = (&analysis{structure: o.kernel, params: shapes, acrossGroup: true, synchronises: true}).run()
	}
	return o.along[dim]
}

// groupTest emits whether something holds for the whole work-group.
type groupTest func(b *ir.Builder) ir.Value

// groupOrder returns what compares values that have the shapes of x and y for the whole group, or nil.
func (o *orderer) groupOrder(x, y ir.Value) func(b *ir.Builder, op ir.Op, x, y ir.Value) ir.Value {
	if t := o.kernel.f.Type(x); !t.IsInt() || t.Bits() < 32 {
		return nil
	}
	for dim, size := range o.Facts.LocalSize {
		switch p, q := o.alongGroup(dim).shape(x), o.alongGroup(dim).shape(y); {
		case p.isUniform() && q.isUniform():
			return eachByItself
		case size > 1 && (p == stridedShape(1) && q.isUniform() || q == stridedShape(1) && p.isUniform()):
			return func(b *ir.Builder, op ir.Op, x, y ir.Value) ir.Value {
				return holdsForRun(b, op, x, y, q.isUniform(), o.localIDs[dim], int(size))
			}
		}
	}
	return nil
}

// require lists the tests that show a condition to be want in the whole group, given that it is here.
func (o *orderer) require(tests *[]groupTest, cond ir.Value, want bool, depth int) (possible bool) {
	f := o.kernel.f
	switch op, args := f.Op(cond), f.Args(cond); {
	case o.alongGroup(0).shape(cond).isUniform():
		return true
	case depth == maxGuardDepth:
	case op == ir.OpXor:
		return f.IsConst(args[1], 1) && o.require(tests, args[0], !want, depth+1)
	case op == ir.OpAnd && want, op == ir.OpOr && !want:
		return o.require(tests, args[0], want, depth+1) && o.require(tests, args[1], want, depth+1)
	case op >= ir.OpSLt && op <= ir.OpULe:
		x, y := args[0], args[1]
		if !want {
			op, x, y = inverse(op), y, x
		}
		compare := o.groupOrder(x, y)
		*tests = append(*tests, func(b *ir.Builder) ir.Value { return compare(b, op, x, y) })
		return compare != nil
	}
	return false
}

// groupLead plans a lead that the whole work-group enters and leaves together, if that can be tested.
func (o *orderer) groupLead(loop *counted) *lead {
	f, l := loop.f, &lead{counted: loop, trips: rowsAtOnce, across: o.groupOrder(loop.counter, loop.limit)}
	var tests []groupTest
	for b := loop.preheader; len(o.alongGroup(0).blocks[b].waiting) > 0; b = f.Blocks[b].Preds[0] {
		if len(f.Blocks[b].Preds) != 1 {
			return nil
		}
		from := f.Blocks[b].Preds[0]
		if succs := f.Blocks[from].Succs; len(succs) == 2 && !o.require(&tests, f.Arg(f.Terminator(from), 0), succs[0] == b, 0) {
			return nil
		}
	}
	if l.across == nil || !o.alongGroup(0).shape(loop.limit).isUniform() {
		return nil
	}
	for l.trips > 1 && (l.trips*l.size > maxLeadSize/2 || o.kernel.hasInnerLoop(loop)) {
		l.trips /= 2
	}
	l.entry = func(b *ir.Builder) ir.Value {
		all := f.ConstBool(true)
		for _, test := range tests {
			all = b.Op(ir.OpAnd, all, test(b))
		}
		return all
	}
	return l
}
