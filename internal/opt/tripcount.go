package opt

// Trip counts, found by running a loop's counters. That serves any recurrence, and counters that
// start and end at constant distances from an unknown base, as in for (j = y-1; j <= y+1; j++).

import "github.com/trefoil-cl/trefoil/internal/ir"

const (
	maxTrips = 1024
	// maxCounterSteps bounds the instructions that are run for each trip.
	maxCounterSteps = 32
)

// estimate is base+bits, or just bits if base is None.
type estimate struct {
	bits  uint64
	base  ir.Value
	known bool
}

// bound says that a loop is left by the branch of a block, at the latest after some full trips.
type bound struct {
	exiting ir.BlockID
	trips   int
	exact   bool // that branch is never taken earlier
}

type tripCounter struct {
	f      *ir.Func
	dom    *ir.DomTree
	forest *ir.LoopForest

	loop   *ir.Loop
	values []estimate
	listed []ir.BlockID // by value: 1 + the exiting block whose test was last found to depend on it
	steps  []ir.Value   // operands first
	phis   []ir.Value
	nexts  []estimate
}

func newTripCounter(f *ir.Func, dom *ir.DomTree, forest *ir.LoopForest) *tripCounter {
	return &tripCounter{f: f, dom: dom, forest: forest, values: make([]estimate, f.NumValues()), listed: make([]ir.BlockID, f.NumValues())}
}

// count returns the lowest bound that a test on every trip gives a canonical loop.
func (c *tripCounter) count(loop *ir.Loop) (best bound, found bool) {
	c.loop, best.trips = loop, maxTrips+1
	const maxTests = 4
	tests := 0
	for _, b := range loop.Blocks {
		if c.forest.Of[b] != loop || !c.dom.Dominates(b, loop.Latches[0]) || loopExit(c.f, c.forest, loop, b) == ir.NoBlock {
			continue
		}
		if limit, ok := c.run(b, best.trips); ok {
			best, found = limit, true
		}
		if tests++; tests == maxTests {
			break
		}
	}
	return best, found
}

// list finds what v depends on within the loop.
func (c *tripCounter) list(v ir.Value, exiting ir.BlockID, depth int) {
	f := c.f
	if c.listed[v] == exiting+1 {
		return
	}
	c.listed[v], c.values[v] = exiting+1, estimate{}
	switch in := f.Instr(v); {
	case in.Type.IsVector():
	case !c.forest.Contains(c.loop, in.Block):
		c.values[v] = invariantEstimate(f, v)
	case len(c.steps)+len(c.phis)+depth > maxCounterSteps:
	case in.Op == ir.OpPhi && in.Block == c.loop.Header:
		c.phis = append(c.phis, v)
	case in.Op.LaneWise() && !f.Type(f.Arg(v, 0)).IsVector():
		for _, arg := range f.Args(v) {
			c.list(arg, exiting, depth+1)
		}
		c.steps = append(c.steps, v)
	}
}

// displaces reports whether n adds to its first operand without wrapping.
func displaces(n node) bool {
	return n.op == ir.OpPtrAdd || n.op == ir.OpAdd && n.flags&ir.NoSignedWrap != 0
}

func invariantEstimate(f *ir.Func, v ir.Value) estimate {
	n := nodeOf(f, v)
	if n.op == ir.OpConst {
		return estimate{bits: n.aux, known: true}
	}
	if c, ok := f.ConstSigned(n.y); ok && displaces(n) && smallOffset(c) {
		return estimate{uint64(c), n.x, true}
	}
	return estimate{0, v, true}
}

func (c *tripCounter) run(exiting ir.BlockID, below int) (limit bound, found bool) {
	f := c.f
	header := c.loop.Header
	back, cond := f.PredIndex(header, c.loop.Latches[0]), f.Arg(f.Terminator(exiting), 0)
	c.steps, c.phis = c.steps[:0], c.phis[:0]
	c.list(cond, exiting, 0)
	for i := 0; i < len(c.phis); i++ {
		c.list(f.Arg(c.phis[i], back), exiting, 0)
	}
	for _, phi := range c.phis {
		c.values[phi] = invariantEstimate(f, f.Arg(phi, 1-back))
	}
	leavesIfTrue := !c.forest.Contains(c.loop, f.Blocks[exiting].Succs[0])
	limit = bound{exiting: exiting, exact: true}
	for ; limit.trips < below; limit.trips++ {
		compared := false
		for _, v := range c.steps {
			c.values[v] = c.evaluate(nodeOf(f, v))
			compared = compared || c.values[v].known && f.Type(v).IsBool()
		}
		switch test := c.values[cond]; {
		case test.known && test.base == ir.None && (test.bits != 0) == leavesIfTrue:
			return limit, true
		case test.known && test.base == ir.None:
		case compared:
			limit.exact = false
		default:
			return limit, false
		}
		c.nexts = c.nexts[:0]
		for _, phi := range c.phis {
			c.nexts = append(c.nexts, c.values[f.Arg(phi, back)])
		}
		for i, phi := range c.phis {
			c.values[phi] = c.nexts[i]
		}
	}
	return limit, false
}

func (c *tripCounter) evaluate(n node) estimate {
	x, y, z := c.values[n.x], c.values[n.y], c.values[n.z]
	fixed := func(v ir.Value, e estimate) bool { return v == ir.None || e.known && e.base == ir.None }
	from := c.f.Type(n.x)
	switch {
	case fixed(n.x, x) && fixed(n.y, y) && fixed(n.z, z):
		return estimate{bits: ir.Eval(n.op, n.t, from, x.bits, y.bits, z.bits), known: true}
	case n.t.IsBool() && (n.op == ir.OpAnd || n.op == ir.OpOr):
		decisive := estimate{known: true}
		if n.op == ir.OpOr {
			decisive.bits = 1
		}
		if x == decisive || y == decisive {
			return decisive
		}
	case !x.known || !y.known:
	case displaces(n) && y.base == ir.None && smallOffset(c.f.Type(n.y).Signed(y.bits)):
		return estimate{x.bits + uint64(c.f.Type(n.y).Signed(y.bits)), x.base, true}
	case n.op.Info().Class == ir.ClassIntCompare && x.base == y.base && (from.IsPtr() || n.op != ir.OpULt && n.op != ir.OpULe):
		const middle = 1 << 62 // a base at which both orders agree
		return estimate{bits: ir.Eval(n.op, n.t, ir.I64, middle+x.bits, middle+y.bits, 0), known: true}
	}
	return estimate{}
}
