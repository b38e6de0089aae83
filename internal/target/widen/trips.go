package widen

// A kernel written for CPUs has few work-items, each with a long loop over consecutive memory. At
// width 1 such a loop gets a lead (see counted.go) whose lanes are trips. Only integers are summed
// out of order, so the results stay the same.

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
}

func (w *widener) widenTrips(kernel *structure) *structure {
	if slices.Max(kernel.depth) == 0 {
		return kernel
	}
	a := w.analyseKernel(kernel)
	return addLeads(kernel, func(loop *counted) *lead {
		l := &tripLead{lead: lead{counted: loop, trips: w.Machine.RegisterBytes / 4}, reductions: map[ir.Value]ir.Op{}}
		if loop.test != loop.header || !l.accessesFit(a) || !l.phisFit() || !l.valuesFit() {
			return nil
		}
		l.across, l.instead = eachByItself, l.build
		return &l.lead
	}, func(*lead, *ir.Builder) {})
}

func (l *tripLead) body() []ir.Value {
	values := l.f.Blocks[l.header].Values
	return values[len(l.f.Phis(l.header)) : len(values)-1]
}

// accessesFit reports whether every access is consecutive, and no trip touches what another writes.
func (l *tripLead) accessesFit(a *analysis) bool {
	f := l.f
	var accesses, roots []ir.Value
	for _, v := range l.body() {
		op := f.Op(v)
		if op.Pure() {
			continue
		}
		if op != ir.OpLoad && op != ir.OpStore || f.Instr(v).Flags&ir.Volatile != 0 {
			return false
		}
		addr, t := a.address(f.Arg(v, 0)), f.AccessType(v)
		if step, ok := l.stepOf(f.Arg(v, 0), addr.narrow, 0); !ok || step != int64(t.Size()) || t.IsPtr() || t.IsVector() {
			return false
		}
		if _, steps := l.inductionStep(addr.root); steps {
			addr = a.address(l.first(addr.root))
		}
		for i, other := range accesses {
			sameElement := f.Arg(other, 0) == f.Arg(v, 0)
			if (op == ir.OpStore || f.Op(other) == ir.OpStore) && !sameElement && a.mayOverlap(roots[i], addr.root) {
				return false
			}
		}
		accesses, roots = append(accesses, v), append(roots, addr.root)
	}
	return len(accesses) > 0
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
		if op == ir.OpPtrAdd || op == ir.OpLoad || op == ir.OpStore {
			return false
		}
		unfit := func(x ir.Value) bool { return f.Type(x).IsPtr() || f.Type(x).IsVector() }
		return !op.LaneWise() || unfit(v) || slices.ContainsFunc(f.Args(v), unfit)
	})
}

// build leaves the last trip to the loop, so that it alone supplies what is used afterwards.
func (l *tripLead) build() {
	f, phis, lanes := l.f, slices.Clone(l.f.Phis(l.header)), l.trips
	b, bound := l.open(lanes)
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
		switch b.Pos = f.Instr(v).Pos; f.Op(v) {
		case ir.OpLoad:
			l.vectors[v] = b.Load(f.Type(v).Vec(lanes), l.scalar(f.Arg(v, 0)), 1)
		case ir.OpStore:
			b.Store(l.scalar(f.Arg(v, 0)), l.vector(f.Arg(v, 1)), 1)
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
	}
	b.Jump(l.header)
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
