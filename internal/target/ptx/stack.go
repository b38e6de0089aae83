package ptx

// Stacking makes one block of threads run several neighbouring work-groups in step, each instruction once
// for each. A thread then has several loads under way at once, which is what a small kernel needs to fill
// the memory bus. What does not depend on the group is done once for all: barriers, branches on local ids,
// and loads that the groups share.
//
// Where the groups may branch differently, both sides run, and a mask for each group guards its accesses.

import (
	"errors"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// ErrCannotStack says that a kernel cannot be compiled with Facts.Stack.
var ErrCannotStack = errors.New("its work-groups cannot run in step")

const (
	maxStackedSize = 2000 // instructions; a larger kernel has enough to do, and takes long to compile
	maxStackDepth  = 64   // of branches and loops within each other
	// A side of a branch up to this size runs even if no group takes it.
	maxUnguardedSize = 12
)

// copies holds a value for each group.
type copies []ir.Value

func (c copies) same() bool {
	return !slices.ContainsFunc(c, func(v ir.Value) bool { return v != c[0] })
}

// scope is the circumstances in which blocks run.
type scope struct {
	masks     copies // nil if all the groups run them
	maybeNone bool   // no mask need be true
	loop      *ir.Loop
	depth     int
}

type stacker struct {
	ir.Builder
	facts  Facts
	source *ir.Func
	flow   *divergence
	values []copies
	done   []bool // by block of the source
	failed bool
}

// StackGroups rewrites the kernel, the module's last function, as facts.Stack asks.
func StackGroups(m *ir.Module, facts Facts) error {
	if facts.Stack.Count == 0 {
		return nil
	}
	kernel := m.Funcs[len(m.Funcs)-1]
	if kernel.Compact(); kernel.NumValues()*int(facts.Stack.Count) > maxStackedSize {
		return ErrCannotStack
	}
	ir.CanonicalLoops(kernel)
	s := &stacker{facts: facts, source: kernel, values: make([]copies, kernel.NumValues()), done: make([]bool, len(kernel.Blocks))}
	for _, f := range m.Funcs[:len(m.Funcs)-1] {
		for v := ir.Value(1); int(v) < f.NumValues(); v++ {
			s.failed = s.failed || s.belongsToGroup(f, v)
		}
	}
	s.flow = findDivergence(kernel, func(v ir.Value) bool { return s.belongsToGroup(kernel, v) || runsForEach(kernel.Instr(v)) })
	if s.failed || s.flow.loops.Irreducible || len(kernel.Slots) > 0 || !facts.OneGrid || !facts.SmallIDs || facts.LocalSize[0] == 0 {
		return ErrCannotStack
	}
	s.F = &ir.Func{Name: kernel.Name, Linkage: kernel.Linkage, Kernel: kernel.Kernel, Params: kernel.Params, Pos: kernel.Pos}
	s.Block = s.F.NewBlock()
	s.leaves()
	var outermost scope
	if facts.Stack.Ragged {
		first, groups := s.firstGroup(), s.query(ir.QueryNumGroups, abi.SmallIDLimit)
		outermost.masks = s.each(func(i int) ir.Value { return s.Op(ir.OpSLt, s.OpImm(ir.OpAdd, first, int64(i)), groups) })
		outermost.masks[0] = s.F.ConstBool(true)
	}
	if s.walk(0, nil, ir.NoBlock, outermost); s.failed {
		return ErrCannotStack
	}
	s.Return(ir.None)
	s.F.SortBlocks()
	*kernel = *s.F
	return nil
}

func (s *stacker) belongsToGroup(f *ir.Func, v ir.Value) bool {
	switch in := f.Instr(v); in.Op {
	case ir.OpQuery:
		q := in.Query()
		return q.Dim == s.facts.Stack.Dim && (q.Kind == ir.QueryGroupID || q.Kind == ir.QueryGlobalID)
	case ir.OpGlobal:
		return in.Type.Space == ir.SpaceLocal
	case ir.OpParam:
		return f == s.source && in.Type == ir.Ptr(ir.SpaceLocal)
	}
	return false
}

// runsForEach reports whether doing an instruction once is not the same as doing it for each group.
func runsForEach(in *ir.Instr) bool {
	return in.Op == ir.OpCall || in.Op >= ir.OpAtomicLoad && in.Op <= ir.OpAtomicCAS || in.Flags&ir.Volatile != 0
}

func (s *stacker) each(value func(i int) ir.Value) copies {
	c := make(copies, s.facts.Stack.Count)
	for i := range c {
		c[i] = value(i)
	}
	return c
}

func (s *stacker) shared(v ir.Value) copies {
	return slices.Repeat(copies{v}, int(s.facts.Stack.Count))
}

func (s *stacker) leaves() {
	for v := ir.Value(1); int(v) < len(s.values); v++ {
		switch in, own := s.source.Instr(v), s.belongsToGroup(s.source, v); {
		case !in.Op.Has(ir.Leaf):
		case in.Op == ir.OpParam && own:
			s.values[v] = s.each(func(i int) ir.Value {
				return s.Offset(s.F.Param(int(in.Aux)), int64(i)*int64(s.facts.Stack.ArgumentBytes))
			})
		case in.Op == ir.OpParam:
			s.values[v] = s.shared(s.F.Param(int(in.Aux)))
		case own:
			s.values[v] = s.each(func(int) ir.Value { return s.F.GlobalAddr(new(*s.source.Global(v))) })
		default:
			s.values[v] = s.shared(s.F.ImportLeaf(s.source, v))
		}
	}
}

// walk writes the blocks from b up to stop. It takes the values that b's phis get, and returns those of stop's.
func (s *stacker) walk(b ir.BlockID, phis []copies, stop ir.BlockID, in scope) []copies {
	for b != stop && !s.failed {
		switch loop := s.flow.loops.Of[b]; {
		case loop != in.loop && loop != nil && loop.Header == b && loop.Parent == in.loop:
			b, phis = s.walkLoop(loop, phis, in)
		case loop != in.loop:
			s.failed = true
		default:
			s.body(b, phis, in)
			b, phis = s.leave(b, in)
		}
	}
	return phis
}

// edge returns what the phis of to get from a predecessor.
func (s *stacker) edge(from, to ir.BlockID) (phis []copies) {
	for _, phi := range s.source.Phis(to) {
		phis = append(phis, s.values[s.source.Arg(phi, s.source.PredIndex(to, from))])
	}
	return phis
}

func (s *stacker) condition(b ir.BlockID) copies {
	return s.values[s.source.Arg(s.source.Terminator(b), 0)]
}

// leave writes all from b's terminator to where its paths meet again.
func (s *stacker) leave(b ir.BlockID, in scope) (next ir.BlockID, phis []copies) {
	succs, join := s.source.Blocks[b].Succs, s.flow.joins[b]
	in.depth++
	switch {
	case len(succs) == 0:
		return ir.NoBlock, nil
	case len(succs) == 1:
		return succs[0], s.edge(b, succs[0])
	case in.depth > maxStackDepth || s.failed:
		s.failed = true
		return ir.NoBlock, nil
	case s.condition(b).same():
		side := func(i int) func() []copies {
			return func() []copies { return s.walk(succs[i], s.edge(b, succs[i]), join, in) }
		}
		return join, s.either(s.condition(b)[0], side(0), side(1))
	}
	conds := s.condition(b)
	taken := s.maskedSide(b, succs[0], conds, in)
	phis = s.maskedSide(b, succs[1], s.each(func(i int) ir.Value { return s.Not(conds[i]) }), in)
	for j := 0; j < len(phis) && !s.failed; j++ {
		other := phis[j]
		phis[j] = s.each(func(i int) ir.Value { return s.Select(conds[i], taken[j][i], other[i]) })
	}
	return join, phis
}

// either writes a real branch. A second side that is nil leaves the values undefined.
func (s *stacker) either(cond ir.Value, first, second func() []copies) []copies {
	f := s.F
	blocks, join := [2]ir.BlockID{f.NewBlock(), f.NewBlock()}, f.NewBlock()
	s.Branch(cond, blocks[0], blocks[1])
	var sides [2][]copies
	for i, side := range [2]func() []copies{first, second} {
		if s.Block = blocks[i]; side != nil {
			sides[i] = side()
		}
		s.Jump(join)
	}
	s.Block = join
	for j := 0; j < len(sides[0]) && !s.failed; j++ {
		x, y := sides[0][j], s.shared(f.Undef(f.Type(sides[0][j][0])))
		if second != nil {
			y = sides[1][j]
		}
		if phi := func(i int) ir.Value { return f.NewPhi(join, f.Type(x[i]), x[i], y[i]) }; x.same() && y.same() {
			sides[0][j] = s.shared(phi(0))
		} else {
			sides[0][j] = s.each(phi)
		}
	}
	return sides[0]
}

func (s *stacker) maskedSide(from, to ir.BlockID, conds copies, in scope) []copies {
	join, block := s.flow.joins[from], &s.source.Blocks[to]
	if outer := in.masks; outer != nil {
		in.masks = s.each(func(i int) ir.Value { return s.Op(ir.OpAnd, outer[i], conds[i]) })
	} else {
		in.masks = conds
	}
	side := func() []copies { return s.walk(to, s.edge(from, to), join, in) }
	in.maybeNone = to == join || len(block.Values) <= maxUnguardedSize && !s.synchronises(to) &&
		(len(block.Succs) == 0 || len(block.Succs) == 1 && block.Succs[0] == join)
	if in.maybeNone {
		return side()
	}
	return s.either(s.any(in.masks), side, nil)
}

func (s *stacker) synchronises(b ir.BlockID) bool {
	return slices.ContainsFunc(s.source.Blocks[b].Values, func(v ir.Value) bool {
		return s.source.Op(v).Has(ir.Convergent) && s.source.Op(v) != ir.OpCall
	})
}

func (s *stacker) any(masks copies) ir.Value {
	some := masks[0]
	for _, mask := range masks[1:] {
		some = s.Op(ir.OpOr, some, mask)
	}
	return some
}

// onlyExit returns the one edge out of a loop, if every trip passes it.
func (s *stacker) onlyExit(loop *ir.Loop) (from, to ir.BlockID, ok bool) {
	exits := 0
	for _, b := range loop.Blocks {
		for _, succ := range s.source.Blocks[b].Succs {
			if !s.flow.loops.Contains(loop, succ) {
				from, to, exits = b, succ, exits+1
			}
		}
	}
	return from, to, exits == 1 && s.flow.loops.Of[from] == loop && s.flow.dom.Dominates(from, loop.Latches[0])
}

// walkLoop writes a loop that all the groups leave together.
func (s *stacker) walkLoop(loop *ir.Loop, initial []copies, in scope) (next ir.BlockID, phis []copies) {
	f := s.F
	exiting, exit, ok := s.onlyExit(loop)
	if in.loop, in.depth = loop, in.depth+1; !ok || in.depth > maxStackDepth {
		s.failed = true
		return ir.NoBlock, nil
	}
	header := f.NewBlock()
	f.Blocks[header].Unroll = s.source.Blocks[loop.Header].Unroll
	s.Jump(header)
	s.Block = header
	carried := make([]copies, len(initial))
	for j, old := range s.source.Phis(loop.Header) {
		if phi := func(i int) ir.Value { return f.NewPhi(header, s.source.Type(old), initial[j][i]) }; s.flow.varies[old] || !initial[j].same() {
			carried[j] = s.each(phi)
		} else {
			carried[j] = s.shared(phi(0))
		}
	}
	s.body(exiting, s.walk(loop.Header, carried, exiting, in), in)
	if s.failed = s.failed || !s.condition(exiting).same(); s.failed {
		return ir.NoBlock, nil
	}
	succs, made := s.source.Blocks[exiting].Succs, [2]ir.BlockID{f.NewBlock(), f.NewBlock()}
	s.Branch(s.condition(exiting)[0], made[0], made[1])
	leaves := slices.Index(succs, exit)
	s.Block = made[1-leaves]
	again := s.walk(succs[1-leaves], s.edge(exiting, succs[1-leaves]), loop.Header, in)
	for j := 0; j < len(carried) && !s.failed; j++ {
		if carried[j].same() {
			s.failed, carried[j] = !again[j].same(), carried[j][:1]
		}
		for i, phi := range carried[j] {
			f.AddArg(phi, again[j][i])
		}
	}
	s.Jump(header)
	s.Block = made[leaves]
	return exit, s.edge(exiting, exit)
}
