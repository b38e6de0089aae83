package widen

// The width is chosen for each kernel: 1 where vectors would lose, otherwise one register, or
// several where there are registers to spare, to hide latency and spread the cost of scalar work.

import (
	"math"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

const (
	minWidth = 4
	// maxGuessedWidth leaves the greatest to the tuner, since it seldom pays.
	maxGuessedWidth = abi.MaxWidth / 2
)

// isSlow reports whether an op takes many times as long as an addition.
func isSlow(op ir.Op) bool {
	switch op {
	case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem, ir.OpFDiv, ir.OpSqrt:
		return true
	}
	return false
}

// spansRows reports whether vectors should follow the linear id instead of the rows of a group.
func (w *widener) spansRows() bool {
	x, y, z := w.Facts.LocalSize[0], w.Facts.LocalSize[1], w.Facts.LocalSize[2]
	if w.subGroups {
		return x == 0 || y*z > 1 && x%abi.SubGroupSize != 0
	}
	return x != 0 && x < minWidth && x*y*z >= 2*minWidth && w.Width != 1
}

// Choice is a kernel's width.
type Choice struct {
	Width  int
	Reason string // for the author, unless it is the usual one
	// Free says that any other would do as well, if perhaps not as fast.
	Free bool
	// AnyOrder says that nothing hints that work-items count on the order in which they run.
	AnyOrder bool
	// NearScalar says that width 1 was not far behind in the guess.
	NearScalar bool
	// Tables says that Tuning.OtherGathers would turn some lookup into a gather.
	Tables bool
	// Reorders says that Tuning.OtherOrder would change some loop.
	Reorders bool
}

func (w *widener) chooseWidth(m *ir.Module, kernel *structure, withVectors *ir.Module) Choice {
	row := w.loopSizes()[0]
	switch {
	case w.subGroups:
		return Choice{Width: abi.SubGroupSize, Reason: "that is the size of a sub-group"}
	case w.Width != 0:
		return Choice{Width: w.Width}
	case row != 0 && row < minWidth-1:
		return Choice{Width: 1, Reason: "its work-groups are too narrow for a vector"}
	case waitsForOthers(m):
		return Choice{Width: 1, Reason: "a loop waits on memory, and its lanes would wait for each other"}
	case slices.ContainsFunc(m.Funcs, hasLongWaits):
		return Choice{Width: 1, Reason: "its control flow is too tangled for vectors"}
	case !w.Optimise && anyOp(m, ir.OpAtomicRMW): // calls and slots hide whether it polls
		return Choice{Width: 1, Reason: "it has atomics and is not optimised"}
	}
	choice := Choice{Width: int(w.Facts.Tuning.Width)}
	if choice.Width == 0 {
		choice = w.guessWidth(kernel, withVectors)
	}
	if w.privateBytes(m, kernel.f)*float64(choice.Width) > maxWidePrivate {
		return Choice{Width: 1, Reason: "its private memory is too large to have a copy for each lane"}
	}
	choice.Free = !hasVolatileLoads(m)
	return choice
}

// hasVolatileLoads finds code that may count on lanes running in step, as a warp's do. It should not
// change its luck as it runs.
func hasVolatileLoads(m *ir.Module) bool {
	return slices.ContainsFunc(m.Funcs, func(f *ir.Func) bool {
		return f.AnyValue(func(v ir.Value) bool { return f.Op(v) == ir.OpLoad && f.Instr(v).Flags&ir.Volatile != 0 })
	})
}

func (w *widener) guessWidth(kernel *structure, withVectors *ir.Module) Choice {
	row, register := w.loopSizes()[0], w.Machine.RegisterBytes/4
	cost := estimate(w.analyseKernel(kernel), register)
	switch {
	case withVectors != nil && cost.vector > float64(register)*ownVectorsCost(withVectors.Funcs[len(withVectors.Funcs)-1], register):
		return Choice{Width: 1, Reason: "its own vectors fill the registers better"}
	case cost.vector > cost.scalar:
		return Choice{Width: 1, Reason: "most of its work is on scattered addresses"}
	}
	width := register
	if cost.wordShare < 0.25 && cost.pressure > w.Machine.Registers {
		width = max(minWidth, register/2)
	}
	for width < maxGuessedWidth && cost.size < maxUnrolledSize && !cost.calls && row%(2*width) == 0 && (row != 0 || !w.barriers) &&
		cost.pressure*2*width/register <= w.Machine.Registers {
		width *= 2
	}
	for row != 0 && width > minWidth && width >= 2*row {
		width /= 2
	}
	// Loops in groups of one work-item were written for a CPU, and may do better with trips as lanes.
	forCPU := w.Facts.MergedFrom == 1 && slices.Max(kernel.depth) > 0
	return Choice{Width: width, NearScalar: forCPU || withVectors != nil || 3*cost.vector > cost.scalar}
}

// maxWidePrivate keeps the copies of private variables for idle lanes from exhausting a target's stack.
const maxWidePrivate = 1 << 29

// privateBytes bounds the private memory of one lane. In groups of unknown size, every work-item
// may be in a vector of its own, and a barrier keeps all their variables.
func (w *widener) privateBytes(m *ir.Module, kernel *ir.Func) (total float64) {
	for _, f := range m.Funcs {
		copies := 1.0
		if f == kernel && w.barriers && w.Facts.LocalSize[0] == 0 {
			copies = abi.MaxGroupSize
		}
		for _, slot := range f.Slots {
			total += copies * float64(slot.Size)
		}
	}
	return total
}

// maxUnrolledSize is the size of kernel beyond which more than one register costs more to compile
// than it gains.
const maxUnrolledSize = 1000

// cost compares running one register of work-items at once with running them in turn.
type cost struct {
	scalar, vector float64
	memory         float64 // the part of vector that is loads and stores
	wordShare      float64 // of the varying work, the part that has lanes of 32 bits or less
	pressure       int     // vector registers that the hottest code needs
	size           int
	calls          bool
}

func estimate(a *analysis, lanes int) cost {
	var c cost
	var words, all float64
	f := a.f
	for b := range ir.BlockID(len(f.Blocks)) {
		if f.Blocks[b].Cold {
			continue
		}
		weight := loopWeight(int(a.depth[b]))
		idling := 1.0
		if a.inDivergentLoop(b) {
			idling = 1 + float64(lanes)/8 // a vector runs as long as its slowest lane
		}
		var groups map[ir.Value]*accessGroup
		if a.hot {
			groups = a.groupsOf(b)
		}
		for _, v := range f.Blocks[b].Values {
			scalar, vector := a.opCost(v, float64(lanes))
			if g := groups[v]; g != nil {
				vector = 2 * g.cost / float64(len(g.members))
			}
			c.scalar += weight * scalar * float64(lanes)
			c.vector += weight * vector * idling
			if op := f.Op(v); op == ir.OpLoad || op == ir.OpStore {
				c.memory += weight * vector * idling
			}
			c.size++
			c.calls = c.calls || f.Op(v) == ir.OpCall
			if t := f.Type(v); a.shape(v).kind == varying && t != ir.Void && !t.IsPtr() {
				if all += weight; t.Bits() <= 32 {
					words += weight
				}
			}
		}
	}
	c.wordShare, c.pressure = words/max(all, 1), a.pressure()
	return c
}

// loopWeight guesses how often code within some loops runs.
func loopWeight(depth int) float64 { return math.Pow(8, float64(min(depth, 6))) }

// ownVectorsCost is the cost of one work-item that keeps its short vectors.
func ownVectorsCost(f *ir.Func, wordsPerRegister int) (total float64) {
	const unhiddenLatency = 1.5
	loops := ir.FindLoops(f, ir.Dominators(f))
	one := analysis{structure: &structure{f: f}, scalar: true}
	for b := range ir.BlockID(len(f.Blocks)) {
		for _, v := range f.Blocks[b].Values {
			each, _ := one.opCost(v, 1)
			switch t := f.AccessType(v); {
			case f.Blocks[b].Cold:
				each = 0
			case t.Lanes() < minWidth || f.Op(v) == ir.OpVector:
				each *= float64(t.Lanes())
			default:
				each *= max(1, float64(t.Lanes()*max(1, t.Bits()/32)/wordsPerRegister))
			}
			total += loopWeight(loops.Depth(b)) * each
		}
	}
	return total * unhiddenLatency
}

// inDivergentLoop reports whether lanes may have left the innermost loop around b.
func (a *analysis) inDivergentLoop(b ir.BlockID) bool {
	if a.depth[b] == 0 {
		return false
	}
	return a.blocks[a.header[b]].ownMask
}

// opCost returns the rough cost of v for one work-item, and for a register of them.
func (a *analysis) opCost(v ir.Value, lanes float64) (scalar, vector float64) {
	f, op := a.f, a.f.Op(v)
	switch op {
	case ir.OpPhi, ir.OpPtrAdd, ir.OpSExt, ir.OpZExt, ir.OpTrunc, ir.OpShl, ir.OpJump:
		return 0.25, 0.5
	case ir.OpCall:
		return 50, 100
	case ir.OpAtomicRMW, ir.OpAtomicCAS:
		if op == ir.OpAtomicRMW && !a.scalar && a.shape(f.Arg(v, 0)).isUniform() {
			return 3, 15
		}
		return 3, 5 * lanes
	case ir.OpLoad, ir.OpStore:
		switch s := a.shape(f.Arg(v, 0)); {
		case isConsecutive(s, f.AccessType(v)) && a.depth[f.Instr(v).Block] > 0:
			return 10, 1 // one work-item's loop would walk down a column, a cache line at each step
		case s.isUniform() || s.isLikelyUniform() || isConsecutive(s, f.AccessType(v)):
			return 1, 1
		case s.kind == strided && s.stride > 0 && s.stride <= maxFields*4:
			return 1, 5
		case op == ir.OpLoad:
			if a.hot {
				addr := a.address(f.Arg(v, 0))
				if t, ok := a.tableOf(v, &addr); ok {
					return 1, 2 + float64(a.tableRegisters(&t))
				}
			}
			return 1, 1.5 * lanes
		}
		return 1, 3 * lanes
	}
	switch t := f.Type(v); {
	case a.shape(v).kind != varying:
		return 1, 1
	case t == ir.I64 && (isSlow(op) || op == ir.OpUMulHi || op == ir.OpSMulHi):
		return 4, 6 * lanes
	case isSlow(op):
		return 4, 8
	case t.Bits() == 64:
		return 1, 2
	}
	return 1, 1
}

// pressure estimates how many registers the varying values of the deepest loops need at once. It
// leaves out those that such a loop only reads, which can stay in memory.
func (a *analysis) pressure() int {
	f := a.f
	deepest := slices.Max(a.depth)
	lastUse := make([]ir.Value, f.NumValues())
	for b := range f.Blocks {
		if a.depth[b] == deepest {
			for _, v := range f.Blocks[b].Values[len(f.Phis(ir.BlockID(b))):] {
				for _, arg := range f.Args(v) {
					lastUse[arg] = v
				}
			}
		}
	}
	registers := func(v ir.Value) int {
		in := f.Instr(v)
		if in.Block == ir.NoBlock || a.depth[in.Block] != deepest || a.shape(v).kind != varying || in.Type == ir.Void || in.Type.IsPtr() {
			return 0
		}
		return max(1, in.Type.Bits()/32)
	}
	live, most := 0, 0
	for b := range ir.BlockID(len(f.Blocks)) {
		if a.depth[b] != deepest || a.f.IsLoopHeader(b) {
			live = 0
		}
		masks := min(2, len(a.blocks[b].waiting))
		for _, v := range f.Blocks[b].Values {
			for _, arg := range f.Args(v) {
				if lastUse[arg] == v {
					lastUse[arg], live = ir.None, live-registers(arg)
				}
			}
			live += registers(v)
			if a.depth[b] == deepest {
				most = max(most, live+masks)
			}
		}
	}
	return max(most, 1)
}
