package widen

// The emitter writes the wide form of one function's control flow. Masks and phis are variables
// that the edges assign; a block runs only while its mask has a lane on, which is what makes its
// uniform loads and stores safe.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// output is a wide function under construction, which several emitters may add to.
type output struct {
	*widener
	ir.Builder
	vars  *variables
	ramps map[ramp]ir.Value
}

func (w *widener) newOutput(f *ir.Func) *output {
	f.NewBlock()
	out := &output{widener: w, Builder: ir.Builder{F: f, Pos: f.Pos}, vars: newVariables(f), ramps: map[ramp]ir.Value{}}
	// The entry block is kept for constants.
	body := f.NewBlock()
	out.Jump(body)
	out.Block = body
	return out
}

type emitter struct {
	*output
	a   *analysis
	src *ir.Func

	params []ir.Value // in the form that their shapes call for
	forms  []form
	starts []ir.BlockID // where the code of each source block begins
	done   ir.BlockID
	seldom []bool // the blocks that a shortcut has made cold
	copied int
	masks  []ir.Value
	maskOf []variable
	phiOf  []variable
	mask   ir.Value // of the block being emitted
	groups map[ir.Value]*accessGroup
	used   []bool // made on demand

	bundled     map[*bundle][]ir.Value
	bundledPhis map[*bundle][]variable

	// onExit, if set, handles a call of a function without a body: the end of a barrier region.
	onExit func(e *emitter, call ir.Value)
	result ir.Value
}

func (out *output) newEmitter(a *analysis, params []ir.Value) *emitter {
	values, blocks := a.f.NumValues(), len(a.f.Blocks)
	out.F.Reserve(2 * values)
	e := &emitter{
		output: out, a: a, src: a.f, params: params,
		forms: make([]form, values), phiOf: make([]variable, values),
		starts: make([]ir.BlockID, blocks), masks: make([]ir.Value, blocks), maskOf: make([]variable, blocks),
		seldom: make([]bool, blocks),
	}
	if a.hot && !a.scalar {
		a.bundles, e.bundled, e.bundledPhis = a.planBundles(), map[*bundle][]ir.Value{}, map[*bundle][]variable{}
	}
	return e
}

// emit appends the function, run under mask, and leaves the builder where it returns.
func (e *emitter) emit(mask ir.Value) {
	e.done = e.F.NewBlock()
	e.emitTree(0, mask)
	e.Block = e.done
}

// emitTree appends the blocks that root dominates, for the lanes of mask, which is not empty.
func (e *emitter) emitTree(root ir.BlockID, mask ir.Value) {
	end := e.a.end
	for b := root; b < end[root]; b++ {
		e.starts[b], e.seldom[b] = e.F.NewBlock(), false
	}
	e.seldom[root] = e.F.Blocks[e.Block].Cold
	e.Jump(e.starts[root])
	for b := root; b < end[root]; b++ {
		e.Block, e.mask = e.starts[b], mask
		if b != root {
			e.enter(b)
		}
		e.masks[b] = e.mask
		e.F.Blocks[e.Block].Cold = e.seldom[b] || e.src.Blocks[b].Cold
		for child := b + 1; child < end[b]; child = end[child] {
			e.seldom[child] = e.seldom[b]
			e.declare(child)
		}
		e.body(b)
		e.leave(b)
	}
}

// declare starts the variables of a block afresh, so that no loop carries them.
func (e *emitter) declare(b ir.BlockID) {
	e.declareBundles(b)
	if e.a.blocks[b].ownMask {
		e.maskOf[b] = e.vars.declare(e.maskType())
		e.vars.write(e.maskOf[b], e.Block, e.F.Const(e.maskType(), 0))
	}
	for _, phi := range e.src.Phis(b) {
		t := e.formType(e.src.Type(phi), e.a.shape(phi))
		e.phiOf[phi] = e.vars.declare(t)
		e.vars.write(e.phiOf[phi], e.Block, e.F.Undef(t))
	}
}

// enter finds b's mask, and goes on only if that has a lane.
func (e *emitter) enter(b ir.BlockID) {
	plan := &e.a.blocks[b]
	e.mask = e.masks[e.a.parent[b]]
	e.F.Blocks[e.Block].Cold = e.seldom[b]
	if !plan.ownMask {
		return
	}
	e.mask = e.vars.read(e.maskOf[b], e.Block)
	if !e.src.IsLoopHeader(b) && !e.isCheapWhenIdle(b) {
		body := e.F.NewBlock()
		e.Branch(e.anyLane(e.mask), body, e.starts[plan.waiting[0].at])
		e.Block = body
	}
}

// maxIdleWork is the most instructions that are run with an empty mask to save testing it.
const maxIdleWork = 4

func (e *emitter) isCheapWhenIdle(b ir.BlockID) bool {
	block := &e.src.Blocks[b]
	if block.Cold || e.a.end[b] > b+1 || len(block.Succs) != 1 || e.a.isLatch(b) || len(block.Values) > maxIdleWork+1 {
		return false
	}
	return !slices.ContainsFunc(block.Values, func(v ir.Value) bool {
		op := e.src.Op(v)
		return op.Has(ir.Reads|ir.Writes|ir.Convergent) || isSlow(op)
	})
}

func (e *emitter) body(b ir.BlockID) {
	values := e.src.Blocks[b].Values
	e.groups = e.a.groupsOf(b)
	for _, v := range values[:len(values)-1] {
		e.Pos = e.src.Instr(v).Pos
		if e.instruction(v); e.a.bundles != nil {
			e.emitBundles(v)
		}
	}
}

func (e *emitter) leave(b ir.BlockID) {
	last, succs, waiting := e.src.Terminator(b), e.src.Blocks[b].Succs, e.a.blocks[b].waiting
	e.Pos = e.src.Instr(last).Pos
	follow := func(targets ...ir.BlockID) {
		next, _ := waiting.next(b, targets...)
		e.Jump(e.starts[next])
	}
	switch {
	case len(succs) == 0:
		if args := e.src.Args(last); len(args) > 0 {
			e.result = e.inForm(args[0], e.resultShape())
		}
		e.Jump(e.done)
	case len(succs) == 1:
		e.edge(b, succs[0], e.mask)
		follow(succs[0])
	case e.a.diverges(b):
		for _, succ := range e.shortcuts(b, e.src.Arg(last, 0)) {
			e.seldom[succ] = true
		}
		cond := e.vector(e.src.Arg(last, 0))
		e.edge(b, succs[0], e.within(cond))
		e.edge(b, succs[1], e.within(e.Not(cond)))
		follow(succs...)
	default:
		sides := [2]ir.BlockID{newBlockLike(&e.Builder), newBlockLike(&e.Builder)}
		e.Branch(e.scalar(e.src.Arg(last, 0)), sides[0], sides[1])
		for i, succ := range succs {
			e.Block = sides[i]
			e.edge(b, succ, e.mask)
			follow(succ)
		}
	}
}

// edge sends the lanes of mask to a block, beside any that are waiting there.
func (e *emitter) edge(from, to ir.BlockID, mask ir.Value) {
	others := e.a.blocks[from].waiting.has(to)
	pred := e.src.PredIndex(to, from)
	e.sendBundles(to, pred, others)
	for _, phi := range e.src.Phis(to) {
		arg := e.src.Arg(phi, pred)
		if e.src.Op(arg) == ir.OpUndef && !e.a.isLatch(from) {
			continue
		}
		x := e.inForm(arg, e.a.shape(phi))
		if others {
			// Running lanes that go elsewhere will bring their own value, if they come.
			x = e.Select(e.mask, x, e.vars.read(e.phiOf[phi], e.Block))
		}
		e.vars.write(e.phiOf[phi], e.Block, x)
	}
	if x := e.maskOf[to]; x != 0 {
		if others {
			mask = e.Op(ir.OpOr, mask, e.vars.read(x, e.Block))
		}
		e.vars.write(x, e.Block, mask)
	}
}

func (e *emitter) instruction(v ir.Value) {
	in := *e.src.Instr(v)
	switch in.Op {
	case ir.OpPhi:
		e.define(v, e.vars.read(e.phiOf[v], e.Block))
	case ir.OpLoad:
		e.load(v)
	case ir.OpStore:
		e.store(v)
	case ir.OpAtomicLoad, ir.OpAtomicStore, ir.OpAtomicRMW, ir.OpAtomicCAS:
		e.atomic(v)
	case ir.OpCall:
		if e.src.Callee(v).Defined() {
			e.call(v)
		} else {
			e.onExit(e, v)
		}
	case ir.OpSubGroupShuffle:
		e.subGroupShuffle(v)
	case ir.OpFence, ir.OpSubGroupBarrier:
		// Lanes run in step, so a sub-group's barrier only orders memory.
		e.Emit(ir.OpFence, ir.Void, in.Aux)
	default:
		switch s := e.a.shape(v); {
		case s.kind == varying:
			e.define(v, e.copyOp(v, e.wide(in.Type), e.vector))
		case in.Op != ir.OpPtrAdd || s.isUniform() && e.a.shape(e.src.Arg(v, 1)).isUniform():
			// Steps that move are left to scalar, even if they cancel: in an idle lane 0 one may have wrapped.
			e.define(v, e.copyOp(v, in.Type, e.scalar))
			if s.kind == likely && isSlow(in.Op) {
				e.vector(v) // here, and not again by each cold path in a loop
			}
		}
	}
}

// copyOp emits v's op with another type and the operands that form gives.
func (e *emitter) copyOp(v ir.Value, t ir.Type, form func(ir.Value) ir.Value) ir.Value {
	in, operands := e.F.Import(e.src, v), e.src.Args(v)
	args := make([]ir.Value, 0, 16) // a list of lanes may need more
	for _, arg := range operands {
		args = append(args, form(arg))
	}
	if e.width > 1 {
		in.Flags &^= ir.NoSignedWrap // an idle lane may overflow, and lane 0 stands for the others
	}
	return e.Flag(e.Emit(in.Op, t, in.Aux, args...), in.Flags)
}

func (e *emitter) subGroupShuffle(v ir.Value) {
	x, index := e.src.Arg(v, 0), e.src.Arg(v, 1)
	if e.a.shape(x).isUniform() {
		e.define(v, e.scalar(x))
		return
	}
	picked := e.Emit(ir.OpPermute, e.wide(e.src.Type(v)), 0, e.vector(x), e.vector(index))
	if e.a.shape(v).isUniform() {
		picked = e.Extract(picked, 0)
	}
	e.define(v, picked)
}
