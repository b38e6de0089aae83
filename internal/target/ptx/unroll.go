package ptx

// This file unrolls counted loops in part, so that several trips' loads are under way at once and
// neighbours among them can merge. A new loop runs the trips in batches, and the old one runs the rest.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

const (
	usualCopies = 4
	maxStep     = 1 << 30
	// These bound the instructions of a batch, and of all in a function.
	usualBatchSize, requestedBatchSize, maxUnrollGrowth = 200, 4000, 20000
)

// counted is a loop that is left only at its latch, and not before its counter reaches a limit.
type counted struct {
	*ir.Loop
	counter, step, limit ir.Value
	before               ir.Op // how a counter that is short of the limit compares with it
	copies               int
	exit                 ir.BlockID // which only the latch leads to
}

// UnrollInPart serves innermost loops that load, or whose source asks.
func UnrollInPart(f *ir.Func) {
	_, forest := ir.CanonicalLoops(f)
	var loops []*counted
	growth := 0
	for _, loop := range forest.Loops {
		if c := findCount(f, forest, loop); c != nil && growth < maxUnrollGrowth {
			if size := c.chooseCopies(f); c.copies > 1 {
				loops, growth = append(loops, c), growth+size*c.copies
			}
		}
	}
	if loops == nil {
		return
	}
	closeLoops(f, loops)
	u := unroller{f: f, values: make([]ir.Value, f.NumValues()), blocks: make([]ir.BlockID, len(f.Blocks))}
	for _, c := range loops {
		u.unroll(c)
	}
	f.SortBlocks()
}

func findCount(f *ir.Func, forest *ir.LoopForest, loop *ir.Loop) *counted {
	latch := loop.Latches[0]
	if len(loop.Children) > 0 || forest.Irreducible || len(f.Blocks[latch].Succs) != 2 {
		return nil
	}
	for _, b := range loop.Blocks {
		if b != latch && slices.ContainsFunc(f.Blocks[b].Succs, func(succ ir.BlockID) bool { return !forest.Contains(loop, succ) }) {
			return nil
		}
	}
	test := f.Arg(f.Terminator(latch), 0)
	op := f.Op(test)
	if op.Info().Class != ir.ClassIntCompare {
		return nil
	}
	x, y := f.Arg(test, 0), f.Arg(test, 1)
	if f.Blocks[latch].Succs[0] != loop.Header {
		x, y, op = y, x, map[ir.Op]ir.Op{ir.OpEq: ir.OpNe, ir.OpSLt: ir.OpSLe, ir.OpSLe: ir.OpSLt, ir.OpULt: ir.OpULe, ir.OpULe: ir.OpULt}[op]
	}
	rises := !forest.Contains(loop, f.Instr(y).Block)
	if !rises {
		x, y = y, x
	}
	if op == ir.OpInvalid || op == ir.OpEq || f.Op(x) != ir.OpAdd || f.Type(x).Bits() < 32 || forest.Contains(loop, f.Instr(y).Block) {
		return nil
	}
	c := &counted{Loop: loop, counter: f.Arg(x, 0), step: f.Arg(x, 1), limit: y, before: ir.OpSLt}
	if op == ir.OpULt || op == ir.OpULe {
		c.before = ir.OpULt
	}
	if forest.Contains(loop, f.Instr(c.step).Block) {
		c.counter, c.step = c.step, c.counter
	}
	approaches := rises && op != ir.OpNe && !forest.Contains(loop, f.Instr(c.step).Block)
	if step, fixed := f.ConstSigned(c.step); fixed {
		approaches = step != 0 && step >= -maxStep && step <= maxStep && (op == ir.OpNe || rises == (step > 0))
	}
	if !approaches || f.Op(c.counter) != ir.OpPhi || f.Instr(c.counter).Block != loop.Header || f.Arg(c.counter, f.PredIndex(loop.Header, latch)) != x {
		return nil
	}
	return c
}

func (c *counted) chooseCopies(f *ir.Func) (size int) {
	loads, apart := false, false
	for _, b := range c.Blocks {
		for _, v := range f.Blocks[b].Values {
			size++
			loads = loads || f.Op(v) == ir.OpLoad || f.Op(v) == ir.OpMaskedLoad
			apart = apart || f.Op(v).Has(ir.Convergent)
		}
	}
	// Work-items that run different numbers of trips must not meet at different copies of a shuffle.
	switch request := int(f.Blocks[c.Header].Unroll); {
	case apart:
	case request > 0:
		c.copies = min(request, requestedBatchSize/size)
	case loads && size*usualCopies <= usualBatchSize:
		c.copies = usualCopies
	case loads && size*2 <= usualBatchSize:
		c.copies = 2
	}
	return size
}

// closeLoops gives each loop an exit block, through whose phis its values reach the rest.
func closeLoops(f *ir.Func, loops []*counted) {
	owner := make([]*counted, len(f.Blocks)+len(loops))
	for _, c := range loops {
		succs := f.Blocks[c.Latches[0]].Succs
		c.exit = f.SplitEdge(c.Latches[0], succs[0]+succs[1]-c.Header)
		for _, b := range c.Blocks {
			owner[b] = c
		}
	}
	phis := make([]ir.Value, f.NumValues())
	outside := func(v ir.Value, user ir.BlockID) ir.Value {
		home := f.Instr(v).Block
		if home == ir.NoBlock || owner[home] == nil || owner[home] == owner[user] || owner[home].exit == user {
			return v
		}
		if phis[v] == ir.None {
			phis[v] = f.NewPhi(owner[home].exit, f.Type(v), v)
		}
		return phis[v]
	}
	f.EachValue(func(v ir.Value) {
		for i := range f.Args(v) {
			f.SetArg(v, i, outside(f.Arg(v, i), f.Instr(v).Block))
		}
	})
	for _, c := range loops {
		c.step, c.limit = outside(c.step, c.Header), outside(c.limit, c.Header)
	}
}

type unroller struct {
	f      *ir.Func
	values []ir.Value // the latest copy of each value of the loop
	blocks []ir.BlockID
}

func (u *unroller) value(v ir.Value) ir.Value {
	if int(v) < len(u.values) && u.values[v] != ir.None {
		return u.values[v]
	}
	return v
}

// countdown says how many batches surely run: one while more than rest is left, and each takes cost.
type countdown struct{ left, rest, cost ir.Value }

// countdown counts batches if the step is a constant, which lets the driver unroll further. Otherwise it
// measures the distance to the limit, and saves a division.
func (c *counted) countdown(b *ir.Builder, start ir.Value) countdown {
	t, from, to, copies := b.F.Type(start), start, c.limit, int64(c.copies)
	zero := b.F.Const(t, 0)
	step, fixed := b.F.ConstSigned(c.step)
	if !fixed {
		fits := b.Op(ir.OpAnd, b.Op(c.before, from, to), b.OpImm(ir.OpULt, b.OpImm(ir.OpSub, c.step, 1), maxStep/copies))
		return countdown{b.Select(fits, b.Op(ir.OpSub, to, from), zero), b.OpImm(ir.OpMul, c.step, copies-1), b.OpImm(ir.OpMul, c.step, copies)}
	}
	if step < 0 {
		from, to, step = to, from, -step
	}
	trips := b.OpImm(ir.OpAdd, b.OpImm(ir.OpUDiv, b.OpImm(ir.OpSub, b.Op(ir.OpSub, to, from), 1), step), 1)
	return countdown{b.Select(b.Op(c.before, from, to), b.OpImm(ir.OpUDiv, trips, copies), zero), zero, b.F.Const(t, 1)}
}

// next returns what is left after a batch, and whether that is enough for another.
func (n countdown) next(b *ir.Builder, left ir.Value) (fewer, enough ir.Value) {
	fewer = b.Op(ir.OpSub, left, n.cost)
	if b.F.IsConst(n.rest, 0) {
		return fewer, b.OpImm(ir.OpNe, fewer, 0)
	}
	return fewer, b.Op(ir.OpULt, b.Op(ir.OpAdd, n.rest, n.cost), left)
}

func (u *unroller) unroll(c *counted) {
	f, latch := u.f, c.Latches[0]
	back := f.PredIndex(c.Header, latch)
	phis, last := slices.Clone(f.Phis(c.Header)), f.Terminator(latch)
	// The old preheader will choose between the loops, and the new one leads to the rest of the trips.
	before := f.Blocks[c.Header].Preds[1-back]
	rest, top := f.SplitEdge(before, c.Header), f.NewBlock()
	b := &ir.Builder{F: f, Block: before, Pos: f.Instr(last).Pos}
	batches := c.countdown(b, f.Arg(c.counter, 1-back))
	some := b.Op(ir.OpULt, batches.rest, batches.left)
	f.Instr(f.Terminator(before)).Op = ir.OpBranch
	f.SetArgs(f.Terminator(before), some)
	f.Blocks[before].Succs, f.Blocks[top].Preds = []ir.BlockID{top, rest}, []ir.BlockID{before}

	left, carried := f.NewPhi(top, f.Type(batches.left), batches.left), make([]ir.Value, len(phis))
	for i, phi := range phis {
		carried[i] = f.NewPhi(top, f.Type(phi), f.Arg(phi, 1-back))
	}
	b.Block = top
	next := slices.Clone(carried)
	for range c.copies {
		for i, phi := range phis {
			u.values[phi] = next[i]
		}
		u.copyTrip(b, c)
		for i, phi := range phis {
			next[i] = u.value(f.Arg(phi, back))
		}
	}
	fewer, enough := batches.next(b, left)
	after := f.NewBlock()
	b.Branch(enough, top, after)
	f.AddArg(left, fewer)

	// The last trip's own test says whether any are left.
	b.Block = after
	if test := u.value(f.Arg(last, 0)); f.Blocks[latch].Succs[0] == c.Header {
		b.Branch(test, rest, c.exit)
	} else {
		b.Branch(test, c.exit, rest)
	}
	for i, phi := range phis {
		f.AddArg(carried[i], next[i])
		f.SetArg(phi, 1-back, f.NewPhi(rest, f.Type(phi), f.Arg(phi, 1-back), next[i]))
	}
	for _, phi := range f.Phis(c.exit) {
		f.AddArg(phi, u.value(f.Arg(phi, 0)))
	}
	f.Blocks[c.Header].Unroll = ir.UnrollNever
}

// copyTrip goes on from the builder's block, and leaves it at the end of the copy of the latch.
func (u *unroller) copyTrip(b *ir.Builder, c *counted) {
	f := u.f
	u.blocks[c.Header] = b.Block
	for _, old := range c.Blocks[1:] {
		u.blocks[old] = f.NewBlock()
		f.Blocks[u.blocks[old]].Cold = f.Blocks[old].Cold
	}
	copies := func(old []ir.BlockID) (made []ir.BlockID) {
		for _, id := range old {
			made = append(made, u.blocks[id])
		}
		return made
	}
	for _, old := range c.Blocks {
		values := f.Blocks[old].Values
		if b.Block = u.blocks[old]; old == c.Header {
			values = values[len(f.Phis(old)):]
		} else {
			f.Blocks[b.Block].Preds = copies(f.Blocks[old].Preds)
		}
		if old == c.Latches[0] {
			values = values[:len(values)-1]
		} else {
			f.Blocks[b.Block].Succs = copies(f.Blocks[old].Succs)
		}
		for _, v := range values {
			in, args := *f.Instr(v), slices.Clone(f.Args(v))
			for i, arg := range args {
				args[i] = u.value(arg)
			}
			b.Pos = in.Pos
			u.values[v] = b.Flag(b.Emit(in.Op, in.Type, in.Aux, args...), in.Flags)
		}
	}
}
