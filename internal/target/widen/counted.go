package widen

// A counted loop can be given a lead: a copy that runs first, for as long as some test shows that
// several trips remain, and leaves the rest to the original. leads.go says what that is for.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// counted is a loop with one test, at the bottom: that a rising counter is below a limit.
type counted struct {
	f                              *ir.Func
	preheader, header, test, latch ir.BlockID
	exit                           ir.BlockID
	counter, limit                 ir.Value
	step                           int64
	op                             ir.Op
	size                           int
}

const maxStep = 1 << 24

// inductionStep returns the constant that each trip adds to a phi of the header.
func (l *counted) inductionStep(phi ir.Value) (step int64, ok bool) {
	f := l.f
	if f.Op(phi) != ir.OpPhi || f.Instr(phi).Block != l.header {
		return 0, false
	}
	next := l.next(phi)
	if f.Op(next) != ir.OpAdd && f.Op(next) != ir.OpPtrAdd || f.Arg(next, 0) != phi {
		return 0, false
	}
	return f.ConstSigned(f.Arg(next, 1))
}

func (l *counted) contains(v ir.Value) bool {
	b := l.f.Instr(v).Block
	return b >= l.header && b <= l.latch
}

func (l *counted) first(phi ir.Value) ir.Value {
	return l.f.Arg(phi, l.f.PredIndex(l.header, l.preheader))
}

func (l *counted) next(phi ir.Value) ir.Value {
	return l.f.Arg(phi, l.f.PredIndex(l.header, l.latch))
}

// inverse returns the comparison that holds, with its operands swapped, where op does not.
func inverse(op ir.Op) ir.Op {
	return map[ir.Op]ir.Op{
		ir.OpSLt: ir.OpSLe, ir.OpSLe: ir.OpSLt, ir.OpULt: ir.OpULe, ir.OpULe: ir.OpULt, ir.OpEq: ir.OpNe, ir.OpNe: ir.OpEq,
	}[op]
}

// countedAt describes the loop that starts at a header, or returns nil.
func (s *structure) countedAt(header ir.BlockID, maxSize int) *counted {
	f := s.f
	l := &counted{f: f, header: header, preheader: slices.Min(f.Blocks[header].Preds), latch: slices.Max(f.Blocks[header].Preds)}
	latch := &f.Blocks[l.latch]
	if len(latch.Values) != 1 || len(latch.Preds) != 1 || len(f.Blocks[latch.Preds[0]].Succs) != 2 || f.Blocks[header].Cold {
		return nil
	}
	l.test = latch.Preds[0]
	succs, cond := f.Blocks[l.test].Succs, f.Arg(f.Terminator(l.test), 0)
	l.exit = succs[0] + succs[1] - l.latch
	if l.exit <= l.latch || len(f.Blocks[l.exit].Preds) != 1 || f.Op(cond).Info().Class != ir.ClassIntCompare {
		return nil
	}
	l.op, l.counter, l.limit = f.Op(cond), f.Arg(cond, 0), f.Arg(cond, 1)
	if succs[1] == l.latch {
		l.op, l.counter, l.limit = inverse(l.op), l.limit, l.counter
	}
	if l.op == ir.OpNe && l.contains(l.limit) {
		l.counter, l.limit = l.limit, l.counter
	}
	tested := l.counter
	if f.Op(tested) == ir.OpAdd {
		l.counter = f.Arg(tested, 0)
	}
	var steps bool
	l.step, steps = l.inductionStep(l.counter)
	if t := f.Type(l.counter); !steps || l.step <= 0 || l.step > maxStep || !t.IsInt() || t.Bits() < 32 || l.contains(l.limit) || l.op == ir.OpEq ||
		tested != l.counter && !f.IsConst(f.Arg(tested, 1), uint64(l.step)) {
		return nil
	}
	if l.op == ir.OpNe {
		l.op = ir.OpSLt // which implies it
	}
	for _, block := range f.Blocks[header:l.latch] {
		l.size += len(block.Values)
		if l.size > maxSize || slices.ContainsFunc(block.Values, func(v ir.Value) bool { return f.Op(v).Has(ir.Convergent) }) {
			return nil
		}
	}
	return l
}

// stepOf returns how far v moves on each trip. With small, it is part of an address in a small
// object, so that an index of 32 bits cannot wrap between two valid accesses.
func (l *counted) stepOf(v ir.Value, small bool, depth int) (step int64, ok bool) {
	const maxDepth = 10
	if !l.contains(v) || depth == maxDepth {
		return 0, depth < maxDepth
	}
	op, args := l.f.Op(v), l.f.Args(v)
	switch op {
	case ir.OpPhi:
		if inner := l.f.Instr(v).Block; inner != l.header && l.f.IsLoopHeader(inner) { // on its first trip
			return l.stepOf(args[l.f.PredIndex(inner, slices.Min(l.f.Blocks[inner].Preds))], small, depth+1)
		}
		return l.inductionStep(v)
	case ir.OpSExt, ir.OpZExt, ir.OpTrunc:
		step, ok = l.stepOf(args[0], small, depth+1)
		return step, ok && small && min(l.f.Type(args[0]).Bits(), l.f.Type(v).Bits()) == 32
	case ir.OpMul, ir.OpShl:
		n, constant := l.f.ConstSigned(args[1])
		factor, _ := linearFactor(op, l.f.Type(v), n)
		step, ok = l.stepOf(args[0], small, depth+1)
		return step * factor, ok && constant
	case ir.OpAdd, ir.OpSub, ir.OpPtrAdd:
		step, ok = l.stepOf(args[0], small, depth+1)
		other, known := l.stepOf(args[1], small, depth+1)
		if op == ir.OpSub {
			other = -other
		}
		return step + other, ok && known
	}
	return 0, false
}

// lead describes the copy to put in front of a loop.
type lead struct {
	*counted
	trips int // in each of its own
	// across turns the test for enough trips into one that several work-items pass or fail together.
	across func(b *ir.Builder, op ir.Op, x, y ir.Value) ir.Value
	// inStep says that the counter is as far from the limit in every lane.
	inStep bool
	// entry, if set, is a further test in front of the lead.
	entry func(b *ir.Builder) ir.Value
	// walks holds the steps of the accesses that keep the address of the first trip, plus a constant.
	walks map[ir.Value]int64
	// instead, if set, builds a lead that is no plain copy.
	instead func()
}

// growth estimates the instructions that a lead adds.
func (l *lead) growth() int {
	if l.instead != nil {
		return 4 * l.size
	}
	return l.trips * l.size
}

// eachByItself is the plainest lead.across.
func eachByItself(b *ir.Builder, op ir.Op, x, y ir.Value) ir.Value { return b.Op(op, x, y) }

// open leads to a new block if the loop has more trips to go after its first. That is so for as long
// as its counter passes the test against bound.
func (l *lead) open(more int) (b *ir.Builder, bound ir.Value) {
	f := l.f
	b = &ir.Builder{F: f, Block: l.preheader, Pos: f.Instr(f.Terminator(l.test)).Pos}
	bound = b.OpImm(ir.OpSub, l.limit, int64(more)*l.step)
	noWrap := ir.OpSLe
	if l.op == ir.OpULt || l.op == ir.OpULe {
		noWrap = ir.OpULe
	}
	enters := b.Op(ir.OpAnd, b.Op(noWrap, bound, l.limit), l.across(b, l.op, l.first(l.counter), bound))
	if l.entry != nil {
		enters = b.Op(ir.OpAnd, enters, l.entry(b))
	}
	top := f.NewBlock()
	removeTerminator(f, l.preheader)
	b.Emit(ir.OpBranch, ir.Void, 0, enters)
	f.Blocks[l.preheader].Succs, f.Blocks[top].Preds = []ir.BlockID{top, l.header}, []ir.BlockID{l.preheader}
	b.Block = top
	return b, bound
}

// build adds the lead, and returns a builder in front of its last branch.
func (l *lead) build() *ir.Builder {
	f, phis := l.f, slices.Clone(l.f.Phis(l.header))
	b, bound := l.open(l.trips - 1)
	top, after := b.Block, f.NewBlock()
	state := make([]ir.Value, len(phis))
	for i, phi := range phis {
		state[i] = f.NewPhi(top, f.Type(phi), l.first(phi))
	}
	c, topPhis := loopCopier{counted: l.counted}, slices.Clone(state)
	addresses := map[ir.Value]ir.Value{}
	for trip := range int64(l.trips) {
		c.copyTrip(b, state, func(access, ptr ir.Value) ir.Value {
			step, walks := l.walks[access]
			if !walks || trip == 0 {
				addresses[access] = ptr
				return ptr
			}
			return b.Offset(addresses[access], trip*step)
		})
		for i, phi := range phis {
			state[i] = c.value(l.next(phi))
		}
	}
	last := b.Block
	if counter := state[slices.Index(phis, l.counter)]; l.inStep {
		// The counter started below the bound, so their distance is safe to go by.
		b.Branch(b.Op(ir.OpSLt, f.Const(f.Type(counter), 0), b.Op(ir.OpSub, bound, counter)), top, after)
	} else {
		b.Branch(l.across(b, l.op, counter, bound), top, after)
	}
	b.Block = after
	goesOn := c.value(f.Arg(f.Terminator(l.test), 0))
	if f.Blocks[l.test].Succs[0] == l.exit {
		goesOn = b.Not(goesOn)
	}
	b.Branch(goesOn, l.header, l.exit)
	for i, phi := range phis {
		f.AddArg(topPhis[i], state[i])
		f.AddArg(phi, state[i])
	}
	for _, phi := range f.Phis(l.exit) {
		f.AddArg(phi, c.value(f.Arg(phi, 0)))
	}
	b.Block = last
	return b
}

type loopCopier struct {
	*counted
	copies map[ir.Value]ir.Value
}

func (c *loopCopier) value(v ir.Value) ir.Value {
	if c.contains(v) {
		return c.copies[v]
	}
	return v
}

// copyTrip appends one trip, without its test, given the values of the header's phis. address may
// change that of each load and store.
func (c *loopCopier) copyTrip(b *ir.Builder, state []ir.Value, address func(access, ptr ir.Value) ir.Value) {
	f, pos := c.f, b.Pos
	c.copies = make(map[ir.Value]ir.Value, c.size)
	blocks := map[ir.BlockID]ir.BlockID{c.header: b.Block}
	for from := c.header + 1; from < c.latch; from++ {
		blocks[from] = f.NewBlock()
		f.Blocks[blocks[from]].Cold = f.Blocks[from].Cold
	}
	var innerPhis []ir.Value
	for from := c.header; from < c.latch; from++ {
		b.Block = blocks[from]
		for i, v := range f.Blocks[from].Values {
			in, args := *f.Instr(v), slices.Clone(f.Args(v))
			switch {
			case in.Op == ir.OpPhi && from == c.header:
				c.copies[v] = state[i]
				continue
			case in.Op.Has(ir.Terminator) && from == c.test:
				continue
			case in.Op == ir.OpPhi:
				innerPhis = append(innerPhis, v)
			default:
				for j, arg := range args {
					args[j] = c.value(arg)
				}
			}
			if b.Pos = in.Pos; in.Op == ir.OpLoad || in.Op == ir.OpStore {
				args[0] = address(v, args[0])
			}
			c.copies[v] = b.Flag(b.Emit(in.Op, in.Type, in.Aux, args...), in.Flags)
		}
		source, twin := &f.Blocks[from], &f.Blocks[b.Block]
		for _, pred := range source.Preds {
			if from != c.header {
				twin.Preds = append(twin.Preds, blocks[pred])
			}
		}
		for _, succ := range source.Succs {
			if from != c.test {
				twin.Succs = append(twin.Succs, blocks[succ])
			}
		}
	}
	for _, phi := range innerPhis {
		for i, arg := range f.Args(phi) {
			f.SetArg(c.copies[phi], i, c.value(arg))
		}
	}
	b.Block, b.Pos = blocks[c.test], pos
}
