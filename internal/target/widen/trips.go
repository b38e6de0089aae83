package widen

// A kernel written for CPUs has few work-items, each with a long loop over consecutive memory. At
// width 1 such a loop gets a lead (see counted.go) whose lanes are trips. Only integers are summed
// out of order, so the results stay the same. Branches within a trip become masks.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// tripLead is a lead with a trip in each lane.
type tripLead struct {
	lead
	reductions map[ir.Value]ir.Op // by phi

	b                *ir.Builder
	scalars, vectors map[ir.Value]ir.Value // the first trip, and all
	masks            map[ir.BlockID]ir.Value
	// roots has the small object of each access that some trips skip.
	roots map[ir.Value]ir.Value
}

func (w *widener) widenTrips(kernel *structure) *structure {
	if slices.Max(kernel.depth) == 0 {
		return kernel
	}
	a := w.analyseKernel(kernel)
	return addLeads(kernel, func(loop *counted) *lead {
		l := &tripLead{lead: lead{counted: loop, trips: loop.tripsAtOnce(w.Machine.RegisterBytes / 4)}, reductions: map[ir.Value]ir.Op{}, roots: map[ir.Value]ir.Value{}}
		isCold := func(b ir.Block) bool { return b.Cold }
		if kernel.hasInnerLoop(loop) || slices.ContainsFunc(kernel.f.Blocks[loop.header:loop.latch], isCold) || !l.accessesFit(a) || !l.phisFit() || !l.valuesFit() {
			return nil
		}
		l.across, l.instead = eachByItself, l.build
		return &l.lead
	}, func(*lead, *ir.Builder) {})
}

// tripsAtOnce is four registers for a short body that is known to have many trips, and else one.
func (l *counted) tripsAtOnce(lanes int) int {
	const shortBody, manyTrips = 32, 1024
	f, first := l.f, l.first(l.counter)
	from, fixed := f.ConstSigned(first)
	to, known := f.ConstSigned(l.limit)
	if f.Op(l.limit) == ir.OpAdd && f.Arg(l.limit, 0) == first {
		to, known = f.ConstSigned(f.Arg(l.limit, 1))
		from, fixed = 0, true
	}
	if trips := (to - from) / l.step; fixed && known && l.size <= shortBody && (trips >= manyTrips || trips%int64(4*lanes) == 0) {
		return 4 * lanes
	}
	return lanes
}

// body lists what a trip does, but for the header's phis and the last branch.
func (l *tripLead) body() (values []ir.Value) {
	for _, block := range l.f.Blocks[l.header:l.latch] {
		values = append(values, block.Values...)
	}
	f := l.f
	return slices.DeleteFunc(values[len(f.Phis(l.header)):], func(v ir.Value) bool { return v == f.Terminator(l.test) })
}

// accessesFit reports whether every access is consecutive, and no trip touches what another writes.
func (l *tripLead) accessesFit(a *analysis) bool {
	f := l.f
	var accesses, roots []ir.Value
	for _, v := range l.body() {
		op := f.Op(v)
		if op.Pure() || op == ir.OpPhi || op.Has(ir.Terminator) {
			continue
		}
		if op != ir.OpLoad && op != ir.OpStore || f.Instr(v).Flags&ir.Volatile != 0 {
			return false
		}
		addr, t := a.address(f.Arg(v, 0)), f.AccessType(v)
		if step, ok := l.stepOf(f.Arg(v, 0), addr.narrow, 0); !ok || step != int64(t.Size()) || t.IsPtr() || t.IsVector() {
			return false
		}
		if l.maySkip(f.Instr(v).Block) {
			if !a.machine.FastMasked(ir.OpMaskedLoad, t.Vec(l.trips)) {
				return false
			}
			if addr.narrow {
				l.roots[v] = addr.root
			}
		}
		if _, steps := l.inductionStep(addr.root); steps {
			addr = a.address(l.first(addr.root))
		}
		for i, other := range accesses {
			sameElement := computeAlike(f, f.Arg(other, 0), f.Arg(v, 0), 5)
			if (op == ir.OpStore || f.Op(other) == ir.OpStore) && !sameElement && a.mayOverlap(roots[i], addr.root) {
				return false
			}
		}
		accesses, roots = append(accesses, v), append(roots, addr.root)
	}
	return len(accesses) > 0
}

// computeAlike sees through the twins that value numbering leaves in the two arms of a branch.
func computeAlike(f *ir.Func, x, y ir.Value, depth int) bool {
	p, q := f.Instr(x), f.Instr(y)
	return x == y || depth > 0 && p.Op.LaneWise() && p.Op == q.Op && p.Type == q.Type && p.Aux == q.Aux &&
		slices.EqualFunc(f.Args(x), f.Args(y), func(x, y ir.Value) bool { return computeAlike(f, x, y, depth-1) })
}

// phisFit reports whether each phi is a counter, or gathers integers by one operation and serves nothing else.
func (l *tripLead) phisFit() bool {
	f := l.f
	var taken []ir.Value // by earlier chains
	for _, phi := range f.Phis(l.header) {
		if _, counts := l.inductionStep(phi); counts {
			continue
		}
		chain, kind := []ir.Value{phi}, ir.OpInvalid
		for _, v := range l.body() {
			has := func(i int) bool { return slices.Contains(chain, f.Arg(v, i)) }
			switch op := f.Op(v); {
			case !slices.ContainsFunc(f.Args(v), func(arg ir.Value) bool { return slices.Contains(chain, arg) }):
				continue
			case slices.Contains(taken, v):
				return false
			case op == ir.OpSelect && has(1) && has(2):
			case op == ir.OpPhi && !slices.ContainsFunc(f.Args(v), func(arg ir.Value) bool { return !slices.Contains(chain, arg) }):
			case isAssociative(op) && has(0) != has(1) && (kind == op || kind == ir.OpInvalid):
				kind = op
			default:
				return false
			}
			chain = append(chain, v)
		}
		if t := f.Type(phi); kind == ir.OpInvalid || !t.IsInt() || t.IsVector() || !slices.Contains(chain, l.next(phi)) {
			return false
		}
		l.reductions[phi], taken = kind, append(taken, chain...)
	}
	return true
}

func isAssociative(op ir.Op) bool {
	return op == ir.OpAdd || op == ir.OpAnd || op == ir.OpOr || op == ir.OpXor || op >= ir.OpSMin && op <= ir.OpUMax
}

// neutral returns the operand with which an associative op changes nothing.
func neutral(op ir.Op, t ir.Type) uint64 {
	switch op {
	case ir.OpAnd, ir.OpUMin:
		return t.Ones()
	case ir.OpSMin:
		return t.Ones() >> 1
	case ir.OpSMax:
		return t.Ones()>>1 + 1
	}
	return 0
}

// valuesFit reports whether all but the addresses have a vector form.
func (l *tripLead) valuesFit() bool {
	f := l.f
	return !slices.ContainsFunc(l.body(), func(v ir.Value) bool {
		op := f.Op(v)
		if op == ir.OpPtrAdd || op == ir.OpLoad || op == ir.OpStore || op.Has(ir.Terminator) {
			return false
		}
		unfit := func(x ir.Value) bool { return f.Type(x).IsPtr() || f.Type(x).IsVector() }
		return !op.LaneWise() && op != ir.OpPhi || unfit(v) || slices.ContainsFunc(f.Args(v), unfit)
	})
}

// canFinish reports whether the lead can supply all that is used after the loop.
func (l *tripLead) canFinish() bool {
	f := l.f
	return !slices.ContainsFunc(f.Phis(l.exit), func(out ir.Value) bool { return l.contains(f.Arg(out, 0)) && l.fedBy(f.Arg(out, 0)) < 0 })
}

// fedBy returns the index of a phi whose next value is v, or -1.
func (l *tripLead) fedBy(v ir.Value) int {
	return slices.IndexFunc(l.f.Phis(l.header), func(phi ir.Value) bool { return l.next(phi) == v })
}

// build leaves the last trip to the loop, unless it can finish.
func (l *tripLead) build() {
	f, phis, lanes := l.f, slices.Clone(l.f.Phis(l.header)), l.trips
	finishes, more := l.canFinish(), lanes
	if finishes {
		more--
	}
	b, bound := l.open(more)
	l.masks = map[ir.BlockID]ir.Value{}
	top, after := b.Block, f.NewBlock()
	l.b, l.scalars, l.vectors = b, map[ir.Value]ir.Value{}, map[ir.Value]ir.Value{}
	for _, phi := range phis {
		if t := f.Type(phi); l.reductions[phi] != ir.OpInvalid {
			l.vectors[phi] = f.NewPhi(top, t.Vec(lanes), f.Const(t.Vec(lanes), neutral(l.reductions[phi], t)))
		} else {
			l.scalars[phi] = f.NewPhi(top, t, l.first(phi))
		}
	}
	for _, v := range l.body() {
		if op := f.Op(v); op == ir.OpLoad || op == ir.OpStore {
			l.access(v)
		}
	}
	ends := make([]ir.Value, len(phis))
	for i, phi := range phis {
		if step, counts := l.inductionStep(phi); counts {
			next := l.next(phi)
			ends[i] = b.Op(f.Op(next), l.scalars[phi], f.ConstInt(f.Type(f.Arg(next, 1)), step*int64(lanes)))
			f.AddArg(l.scalars[phi], ends[i])
		} else {
			ends[i] = l.vector(l.next(phi))
			f.AddArg(l.vectors[phi], ends[i])
		}
	}
	b.Branch(b.Op(l.op, ends[slices.Index(phis, l.counter)], bound), top, after)
	b.Block = after
	for i, phi := range phis {
		total := ends[i]
		if op := l.reductions[phi]; op != ir.OpInvalid {
			total = l.first(phi)
			for lane := range lanes {
				total = b.Op(op, total, b.Extract(ends[i], lane))
			}
		}
		f.AddArg(phi, total)
		ends[i] = total
	}
	if !finishes {
		b.Jump(l.header)
		return
	}
	for _, out := range f.Phis(l.exit) {
		value := f.Arg(out, 0)
		if l.contains(value) {
			value = ends[l.fedBy(value)]
		}
		f.AddArg(out, value)
	}
	// The loop's own test, as the last trip would have made it.
	counter := ends[slices.Index(phis, l.counter)]
	l.scalars = map[ir.Value]ir.Value{l.counter: b.OpImm(ir.OpSub, counter, l.step)}
	goesOn := l.scalar(f.Arg(f.Terminator(l.test), 0))
	if f.Blocks[l.test].Succs[0] == l.exit {
		goesOn = b.Not(goesOn)
	}
	b.Branch(goesOn, l.header, l.exit)
}

func (l *tripLead) access(v ir.Value) {
	f, b, in := l.f, l.b, *l.f.Instr(v)
	b.Pos = in.Pos
	ptr := l.scalar(f.Arg(v, 0))
	if root := l.roots[v]; root != ir.None {
		// The index of a trip that is skipped may have wrapped; see address.go.
		root = l.scalar(root)
		offset := b.Resize(ir.I32, b.Op(ir.OpSub, toBits(b, ptr), toBits(b, root)), true)
		ptr = b.Op(ir.OpPtrAdd, root, b.Resize(ir.I64, offset, true))
	}
	switch t := in.Type.Vec(l.trips); {
	case in.Op == ir.OpLoad && l.maySkip(in.Block):
		l.vectors[v] = b.Emit(ir.OpMaskedLoad, t, 0, ptr, l.mask(in.Block))
	case in.Op == ir.OpLoad:
		l.vectors[v] = b.Load(t, ptr, 1)
	case l.maySkip(in.Block):
		b.Emit(ir.OpMaskedStore, ir.Void, 0, ptr, l.vector(f.Arg(v, 1)), l.mask(in.Block))
	default:
		b.Store(ptr, l.vector(f.Arg(v, 1)), 1)
	}
}

func (l *tripLead) maySkip(b ir.BlockID) bool { return b != l.header && b != l.test }

// mask returns the trips that run a block.
func (l *tripLead) mask(b ir.BlockID) ir.Value {
	if l.masks[b] == ir.None {
		runs := l.f.Const(ir.Bool.Vec(l.trips), 1)
		if l.maySkip(b) {
			runs = l.f.Const(ir.Bool.Vec(l.trips), 0)
			for _, pred := range l.f.Blocks[b].Preds {
				runs = l.b.Op(ir.OpOr, runs, l.edge(pred, b))
			}
		}
		l.masks[b] = runs
	}
	return l.masks[b]
}

// edge returns the trips that go from one block to another.
func (l *tripLead) edge(from, to ir.BlockID) ir.Value {
	succs := l.f.Blocks[from].Succs
	if len(succs) == 1 {
		return l.mask(from)
	}
	cond := l.vector(l.f.Arg(l.f.Terminator(from), 0))
	if succs[1] == to {
		cond = l.b.Not(cond)
	}
	return l.b.Op(ir.OpAnd, l.mask(from), cond)
}

func (l *tripLead) scalar(v ir.Value) ir.Value {
	if !l.contains(v) {
		return v
	}
	if l.scalars[v] == ir.None {
		l.scalars[v] = l.copy(v, l.f.Type(v), l.scalar)
	}
	return l.scalars[v]
}

func (l *tripLead) vector(v ir.Value) ir.Value {
	f, b := l.f, l.b
	switch step, counts := l.inductionStep(v); {
	case l.vectors[v] != ir.None:
	case !l.contains(v):
		l.vectors[v] = b.Splat(v, l.trips)
	case counts:
		steps := make([]ir.Value, l.trips)
		for lane := range steps {
			steps[lane] = f.ConstInt(f.Type(v), int64(lane)*step)
		}
		l.vectors[v] = b.Op(ir.OpAdd, b.Splat(l.scalars[v], l.trips), b.Vector(steps...))
	case f.Op(v) == ir.OpPhi:
		join, chosen := f.Instr(v).Block, l.vector(f.Arg(v, 0))
		for i, pred := range f.Blocks[join].Preds[1:] {
			chosen = b.Select(l.edge(pred, join), l.vector(f.Arg(v, i+1)), chosen)
		}
		l.vectors[v] = chosen
	default:
		l.vectors[v] = l.copy(v, f.Type(v).Vec(l.trips), l.vector)
	}
	return l.vectors[v]
}

func (l *tripLead) copy(v ir.Value, t ir.Type, form func(ir.Value) ir.Value) ir.Value {
	in, args := *l.f.Instr(v), slices.Clone(l.f.Args(v))
	for i, arg := range args {
		args[i] = form(arg)
	}
	return l.b.Flag(l.b.Emit(in.Op, t, in.Aux, args...), in.Flags&^ir.NoSignedWrap)
}
