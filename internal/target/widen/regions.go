package widen

// Barriers cut a kernel into regions: all that can run after the start, or after one barrier,
// before the next. Each becomes a function that takes what is live at its start as parameters, and
// ends by calling a stand-in for the barrier that it reached, with what is live there. A block
// that several regions reach is copied into each.

import (
	"fmt"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/opt"
)

// carried is a value that is kept across barriers.
type carried struct {
	t     ir.Type
	shape shape // within a vector
	// shared: it is the same in the whole work-group, and needs no place in each vector's frame.
	shared bool
}

// region is the code from one barrier, or from the start, to the next.
type region struct {
	f       *ir.Func
	exit    *ir.Func // the stand-in for its barrier
	start   ir.BlockID
	headers []ir.BlockID // of the loops that it enters by; see resume.go
	live    []ir.Value   // in the kernel: what is carried into it
	carried []*carried   // one for each of live
	remade  []ir.Value   // what is computed again at its start, operands first
}

// cut is a kernel in regions. The first is the start.
type cut struct {
	regions []*region
	// ragged: for all the analysis knows, a barrier is reached by only part of a work-group. That
	// is undefined, but common in kernels written for GPUs: work-items that return stay out.
	ragged bool
}

type cutter struct {
	cut
	f               *ir.Func
	inVector, whole *analysis // the shapes within a vector, and within a work-group
	resumes         []*region // for each block that ends at a barrier: the region after it
	carriedAs       map[ir.Value]*carried
}

// cutAtBarriers takes the shapes of the kernel's parameters within a vector and within a
// work-group. The kernel has no slots.
func (w *widener) cutAtBarriers(f *ir.Func, inVector, whole []shape) cut {
	isolateBarriers(f)
	s := restructure(f)
	group := &analysis{structure: s, params: whole, acrossGroup: true, synchronises: w.synchronises, racing: opt.RacingLoads(f)}
	c := cutter{
		f: f, inVector: w.analyse(s, inVector, w.idLows(), nil), whole: group,
		resumes: make([]*region, len(f.Blocks)), carriedAs: map[ir.Value]*carried{},
	}
	if c.ragged = hasLongWaits(f); c.ragged { // too costly to follow, so assume the worst
		group.shapes, group.blocks = slices.Repeat([]shape{varyingShape}, f.NumValues()), make([]blockPlan, len(f.Blocks))
	} else {
		group.run()
	}
	c.regions = []*region{{}}
	kept := w.loopsToKeep(s)
	for b := range ir.BlockID(len(f.Blocks)) {
		if values := f.Blocks[b].Values; len(values) > 1 && f.Op(values[len(values)-2]) == ir.OpBarrier {
			c.resumes[b] = &region{start: f.Blocks[b].Succs[0], headers: kept[b]}
			c.regions = append(c.regions, c.resumes[b])
			c.ragged = c.ragged || len(c.whole.blocks[b].waiting) > 0 && !slices.Contains(w.reachedByAll, values[len(values)-2])
		}
	}
	c.findLive()
	for i, r := range c.regions {
		c.planRestore(r)
		r.exit = &ir.Func{Name: fmt.Sprintf("barrier.%d", i)}
		for _, x := range r.carried {
			r.exit.Params = append(r.exit.Params, ir.Param{Type: x.t})
		}
	}
	copier := regionCopier{cutter: &c, values: make([]ir.Value, f.NumValues()), vars: make([]variable, f.NumValues())}
	for i, r := range c.regions {
		r.f = copier.copy(r, fmt.Sprintf("%s.region%d", f.Name, i))
	}
	return c.cut
}

// manyBarriers is where it begins to matter that each has a list of all that lives across it.
const manyBarriers = 64

func countOps(f *ir.Func, op ir.Op) (count int) {
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Values {
			if f.Op(v) == op {
				count++
			}
		}
	}
	return count
}

// isolateBarriers makes each barrier the end of its block, with a jump to a block of its own.
func isolateBarriers(f *ir.Func) {
	for b := range ir.BlockID(len(f.Blocks)) {
		next := ir.NoBlock
		goOn := func(from ir.BlockID) {
			if next != ir.NoBlock {
				ir.NewBuilder(f, from).Jump(next)
			}
			next = from
		}
		for i, v := range slices.Backward(f.Blocks[b].Values) { // so that each value moves once
			if f.Op(v) == ir.OpBarrier {
				goOn(f.SplitBlock(b, i+1))
			}
		}
		goOn(b)
	}
}

// findLive walks back from every use to its definition, and notes the barriers on the way.
func (c *cutter) findLive() {
	f := c.f
	usedIn := make([][]ir.BlockID, f.NumValues())
	eachOperand(f, func(user ir.Value, i int, arg ir.Value) {
		if home, at := f.Instr(arg).Block, operandBlock(f, user, i); home != ir.NoBlock && home != at {
			usedIn[arg] = append(usedIn[arg], at)
		}
	})
	visited := make([]ir.Value, len(f.Blocks))
	for i, work := range usedIn {
		v := ir.Value(i)
		for len(work) > 0 {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			if visited[b] == v || b == f.Instr(v).Block {
				continue
			}
			visited[b] = v
			for _, pred := range f.Blocks[b].Preds {
				if r := c.resumes[pred]; r != nil {
					r.live = append(r.live, v)
				}
				work = append(work, pred)
			}
		}
	}
}

// planRestore decides, for what is live at the start of r, whether to keep or to recompute it.
func (c *cutter) planRestore(r *region) {
	wanted := r.live
	r.live = nil
	planned := map[ir.Value]bool{}
	var plan func(v ir.Value)
	plan = func(v ir.Value) {
		if planned[v] || c.f.Instr(v).Block == ir.NoBlock {
			return
		}
		planned[v] = true
		if budget := maxRemade; c.canRemake(v, &budget) {
			for _, arg := range c.f.Args(v) {
				plan(arg)
			}
			r.remade = append(r.remade, v)
			return
		}
		if c.carriedAs[v] == nil {
			x := &carried{c.f.Type(v), uniformShape, c.whole.shape(v).isUniform()}
			if c.carriedAs[v] = x; !x.shared {
				x.shape = c.inVector.shape(v).exact()
			}
		}
		r.live, r.carried = append(r.live, v), append(r.carried, c.carriedAs[v])
	}
	for _, v := range wanted {
		plan(v)
	}
}

// maxRemade bounds the instructions behind one value that is recomputed.
const maxRemade = 24

// canRemake picks index arithmetic, whose shapes would be lost in memory, and what is made from it
// in one step, as a bounds test is. A load is never repeated: the barrier may have changed it.
func (c *cutter) canRemake(v ir.Value, budget *int) bool {
	if op := c.f.Op(v); !op.Pure() || isSlow(op) || c.whole.shape(v).isUniform() {
		return false
	}
	*budget--
	for _, arg := range c.f.Args(v) {
		if c.inVector.shape(arg).kind == varying {
			return false
		}
		if *budget > 0 && c.f.Instr(arg).Block != ir.NoBlock {
			c.canRemake(arg, budget)
		}
	}
	return *budget > 0
}

// regionCopier copies regions out of the kernel, one after another.
type regionCopier struct {
	*cutter
	out    *ir.Func
	ssa    *variables
	values []ir.Value // the copy of each value defined in this region
	vars   []variable // for a value that is live at the start, and so may have two definitions
}

func (c *regionCopier) copy(r *region, name string) *ir.Func {
	c.out = &ir.Func{Name: name, Params: slices.Concat(c.f.Params, r.exit.Params), Pos: c.f.Pos}
	c.ssa = newVariables(c.out)
	c.restore(r)
	blocks, copies := c.copyBlocks(r.start)
	for _, b := range blocks {
		c.copyOperands(b, copies)
	}
	c.ssa.finish()
	var headers []ir.BlockID
	for _, header := range r.headers {
		if twin, reached := copies[header]; reached {
			headers = append(headers, twin)
		}
	}
	if headers != nil {
		enterByHeaders(c.out, headers)
	}
	for _, v := range slices.Concat(r.live, r.remade) {
		c.vars[v] = 0
	}
	return c.out
}

// restore fills the entry block with what is live at the start.
func (c *regionCopier) restore(r *region) {
	b := ir.NewBuilder(c.out, c.out.NewBlock())
	define := func(v, as ir.Value) {
		c.vars[v] = c.ssa.declare(c.f.Type(v))
		c.ssa.write(c.vars[v], b.Block, as)
	}
	for i, v := range r.live {
		define(v, c.out.Param(len(c.f.Params)+i))
	}
	for _, v := range r.remade {
		var args []ir.Value
		for _, arg := range c.f.Args(v) {
			args = append(args, c.valueAtEnd(arg, b.Block))
		}
		in := c.out.Import(c.f, v)
		b.Pos = in.Pos
		define(v, b.Flag(b.Emit(in.Op, in.Type, in.Aux, args...), in.Flags))
	}
}

// copyBlocks copies the blocks and instructions of a region, without operands.
func (c *regionCopier) copyBlocks(start ir.BlockID) ([]ir.BlockID, map[ir.BlockID]ir.BlockID) {
	blocks, copies := []ir.BlockID{start}, map[ir.BlockID]ir.BlockID{start: c.out.NewBlock()}
	ir.NewBuilder(c.out, 0).Jump(copies[start])
	for i := 0; i < len(blocks); i++ {
		b := blocks[i]
		to := copies[b]
		c.out.Blocks[to].Cold = c.f.Blocks[b].Cold
		for _, v := range c.f.Blocks[b].Values {
			in := c.out.Import(c.f, v)
			in.Block = to
			if next := c.resumes[b]; next != nil && in.Op == ir.OpBarrier {
				in.Op, in.Aux = ir.OpCall, c.out.CalleeAux(next.exit)
			} else if next != nil && in.Op == ir.OpJump {
				in.Op = ir.OpReturn
			}
			c.values[v] = c.out.NewValue(in)
			c.out.Blocks[to].Values = append(c.out.Blocks[to].Values, c.values[v])
			if c.vars[v] != 0 {
				c.ssa.write(c.vars[v], to, c.values[v])
			}
		}
		if c.resumes[b] != nil {
			continue
		}
		for _, succ := range c.f.Blocks[b].Succs {
			if _, seen := copies[succ]; !seen {
				blocks, copies[succ] = append(blocks, succ), c.out.NewBlock()
			}
			c.out.AddEdge(to, copies[succ])
		}
	}
	return blocks, copies
}

func (c *regionCopier) copyOperands(b ir.BlockID, copies map[ir.BlockID]ir.BlockID) {
	to := copies[b]
	var args []ir.Value
	for _, v := range c.f.Blocks[b].Values {
		operands := c.f.Args(v)
		if c.f.Op(v) == ir.OpBarrier {
			operands = c.resumes[b].live
		}
		args = args[:0]
		if c.f.Op(v) == ir.OpPhi {
			args = slices.Grow(args, len(operands))[:len(c.out.Blocks[to].Preds)]
			for i, pred := range c.f.Blocks[b].Preds {
				if from, copied := copies[pred]; copied {
					args[c.out.PredIndex(to, from)] = c.valueAtEnd(operands[i], from)
				}
			}
		} else {
			for _, arg := range operands {
				args = append(args, c.valueAtEnd(arg, to))
			}
		}
		c.out.SetArgs(c.values[v], args...)
	}
}

// valueAtEnd serves within a block too, since a definition there comes before the uses.
func (c *regionCopier) valueAtEnd(v ir.Value, b ir.BlockID) ir.Value {
	switch in := c.f.Instr(v); {
	case c.vars[v] != 0:
		return c.ssa.read(c.vars[v], b)
	case in.Op == ir.OpParam:
		return c.out.Param(int(in.Aux))
	case in.Block == ir.NoBlock:
		return c.out.ImportLeaf(c.f, v)
	}
	return c.values[v]
}
