// Package widen turns a kernel, which describes one work-item, into a function that runs whole
// work-groups with a work-item in each lane of its vectors. It knows no instruction set.
//
// Every vector in the result has one lane for each work-item; but at width 1, the kernel's own
// vectors of 4, 8 or 16 remain. The result asks nothing of its target but OpContext: it has no
// queries, barriers, globals, copies or parameters at its entry.
package widen

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/opt"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// Machine is what widening needs to know of a target.
type Machine struct {
	Registers     int // vector registers
	RegisterBytes int
	// FastMasked reports whether an OpMaskedLoad or OpMaskedStore of a type costs about as much as
	// a plain access.
	FastMasked func(op ir.Op, t ir.Type) bool
	// ShuffleCost is the cycles that it takes to fill a register with any lanes of two others.
	ShuffleCost float64
	// TableRegisters is the most that a table may fill, for an OpPermute of it to beat a gather.
	TableRegisters int
}

// Options says how to widen a kernel.
type Options struct {
	Machine  Machine
	Facts    abi.Facts
	Optimise bool
	// Width is one of abi.Widths, or 0 to choose. Sub-group operations override it.
	Width int
	// Eager takes every walk through memory for a short one down a column.
	Eager bool
	// Locals holds the offset of each local variable, and Address gives the place of any other global.
	Locals  map[*ir.Global]int
	Address func(*ir.Global) uint64
	// Diverges, if set, is told of each branch that the lanes may take differently.
	Diverges func(diag.Pos)
	// After, if set, sees the module after each step.
	After func(step string, m *ir.Module)
}

type widener struct {
	Options
	width          int
	barriers       bool
	subGroups      bool
	synchronises   bool // the kernel has atomics or volatile loads
	hasLargeTables bool
	linear         bool // vectors span the rows of a group
	callees        map[*ir.Func]*callee
	serial         *widener // of width 1, for the functions that lanes call in turn

	// The kernel's parameters are its arguments, then ids, then any slots.
	args int
	ids  []id
	// reachedByAll lists the barriers that a work-group is known to reach whole or not at all.
	reachedByAll []ir.Value
}

// Kernel widens the last function of m, and uses m up. The last function of the result is the
// entry, which runs the work-groups that the abi.Group names.
func Kernel(m *ir.Module, options Options) (wide *ir.Module, choice Choice) {
	kernel := m.Funcs[len(m.Funcs)-1]
	w := &widener{Options: options, callees: map[*ir.Func]*callee{}}
	w.barriers = anyOp(m, ir.OpBarrier)
	w.subGroups = anyOp(m, subGroupOps...)
	w.synchronises = slices.ContainsFunc(m.Funcs, func(f *ir.Func) bool {
		return f.AnyValue(func(v ir.Value) bool { return f.Op(v) == ir.OpAtomicRMW || isPoll(f, v) })
	})
	w.linear = w.spansRows()
	args := kernelArguments(kernel)

	// A kernel that ends up one work-item wide is better off with its own vectors and loops.
	var original, withVectors *ir.Module
	hot, ownVectors := w.Optimise && w.Facts.Hot, w.Optimise && slices.ContainsFunc(m.Funcs, hasVectors)
	if w.Width <= 1 && w.Facts.Tuning.Width <= 1 && (hot || ownVectors) {
		if original = ir.Extract(kernel); ownVectors {
			withVectors = original
		}
	}
	body := w.prepare(m, false)
	w.width = w.Machine.RegisterBytes / 4 // for the analyses that come before the choice
	if hot && slices.Max(body.depth) > 0 {
		body = w.unrollRowWalks(body)
	}
	choice = w.chooseWidth(m, body, withVectors)
	choice.AnyOrder = choice.Free || !w.subGroups && !hasVolatileLoads(m) && !waitsForOthers(m)
	w.width = choice.Width
	if w.width == 1 && original != nil {
		m = original
		body = w.prepare(m, true)
	}
	if hot && w.width > 1 {
		body, choice.Reorders = w.orderLoops(m, body)
	} else if hot {
		body = w.widenTrips(body)
	}
	w.after("structure", m)

	entry := w.emitKernel(body)
	wide, choice.Tables = ir.Reachable(entry), w.hasLargeTables
	w.after("widen", wide)

	for _, f := range wide.Funcs {
		if w.Optimise {
			opt.SimplifyDivisions(f)
			sink(f)
			opt.Hoist(f)
		} else {
			opt.DeadCode(f)
		}
	}
	bindArguments(entry, args)
	for _, f := range wide.Funcs {
		w.bindGlobals(f)
		opt.ShortenLives(f)
	}
	wide.Globals = nil
	w.after("bind", wide)
	return wide, choice
}

// prepare brings a module to the form that is widened, and returns its kernel.
func (w *widener) prepare(m *ir.Module, keepVectors bool) *structure {
	before := make([]int, len(m.Funcs))
	for i, f := range m.Funcs {
		before[i] = f.NumValues()
	}
	scalarise(m, keepVectors)
	expandCopies(m)
	if w.linear {
		lineariseIDs(m, &w.Facts)
	}
	for i, f := range m.Funcs {
		if w.Optimise && f.NumValues() != before[i] {
			opt.ExpandDivisions(f)
		}
		if keepVectors && hasVectors(f) {
			joinLaneTests(f)
			joinLaneBuilds(f)
		}
		opt.LightenExits(f)
	}
	kernel := m.Funcs[len(m.Funcs)-1]
	w.args = len(kernel.Params)
	w.ids = lowerQueries(m, &w.Facts)
	barriers := countOps(kernel, ir.OpBarrier)
	if barriers > manyBarriers {
		isolateBarriers(kernel)
		opt.ShortenLives(kernel)
	}
	s := restructure(kernel)
	if regionsOverlap(kernel, barriers) && len(w.loopsToKeep(s)) == 0 { // one barrier would lead into their midst
		joinBarriers(kernel)
		s = restructure(kernel)
	}
	return s
}

// analyse serves code that is about to be emitted.
func (w *widener) analyse(s *structure, params []shape, lows []lowBits, slotStrides []int64) *analysis {
	a := w.newAnalysis(s, params, lows, slotStrides).run()
	if w.Diverges != nil {
		a.eachDivergence(w.Diverges)
	}
	return a
}

// analyseKernel serves a kernel whose slots have not been interleaved yet.
func (w *widener) analyseKernel(kernel *structure) *analysis {
	return w.newAnalysis(kernel, idShapes(w.args, w.ids, false), w.idLows(), findSlotUse(kernel.f).strides(kernel.f)).run()
}

func (w *widener) newAnalysis(s *structure, params []shape, lows []lowBits, slotStrides []int64) *analysis {
	return &analysis{
		structure: s, params: params, paramLows: lows, slotStrides: slotStrides, scalar: w.width == 1,
		smallObjects: w.Facts.SmallObjects, width: w.width, machine: &w.Machine, hot: w.Optimise && w.Facts.Hot,
	}
}

func (w *widener) after(step string, m *ir.Module) {
	if w.After != nil {
		w.After(step, m)
	}
}

// finish completes a function that has been emitted.
func (out *output) finish() {
	out.vars.finish()
	out.F.SortBlocks()
}
