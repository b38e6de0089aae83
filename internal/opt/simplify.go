package opt

// The simplifier walks the dominator tree once. Each instruction meets the rewrite rules with its
// operands already in their simplest form, gets a range, and is shared with an equal one that
// dominates it. What a rule emits goes the same way, so one sweep reaches a fixed point but for what
// flows round loops.

import (
	"slices"
	"sync"

	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Simplify folds constants and branches, applies the algebraic identities, shares equal values,
// merges blocks and removes dead code. It leaves the blocks sorted. It forms no idiom, so a target
// may call it on code that it has expanded.
func Simplify(f *ir.Func) { simplify(f, levelClean) }

// Combine is Simplify, and also forms rotations, minima, maxima and shuffles, narrows arithmetic
// to 32 bits, and moves the constant part of each address outermost.
func Combine(f *ir.Func) { simplify(f, levelCombine) }

// ExpandDivisions is Combine, and also turns division and remainder by constants into
// multiplications. That hides their ranges, so it comes late.
func ExpandDivisions(f *ir.Func) { simplify(f, levelCombine|levelExpand) }

// SimplifyDivisions is Simplify, and also expands division and remainder by constants.
func SimplifyDivisions(f *ir.Func) { simplify(f, levelExpand) }

// Finish is ExpandDivisions for a function that only loop passes have changed since Combine.
func Finish(f *ir.Func) {
	divides := func(v ir.Value) bool { return f.Op(v) >= ir.OpSDiv && f.Op(v) <= ir.OpURem }
	if f.SortBlocks(); hasCycle(f) || slices.ContainsFunc(f.Blocks, func(b ir.Block) bool { return slices.ContainsFunc(b.Values, divides) }) {
		ExpandDivisions(f)
	}
}

// level says which rules apply besides the basic ones.
type level uint8

const (
	levelClean   level = 0
	levelCombine level = 1
	levelExpand  level = 2
)

const (
	maxSweeps = 4
	// maxRewriteDepth bounds the recursion of rules that emit instructions for other rules.
	maxRewriteDepth = 48
)

type simplifier struct {
	f       *ir.Func
	level   level // levelClean or levelCombine
	expands bool
	dom     *ir.DomTree

	block ir.BlockID
	pos   diag.Pos
	out   []ir.Value // the block's instructions so far
	depth int

	again   bool // another sweep would find more
	rewired bool // the sweep has changed an edge

	numbers valueTable
	marks   liveMarks
	facts   []fact
	undo    []narrowing
	scopes  []scope
	terms   []term
	swept   []bool // by block
}

// scope is an ancestor in the dominator tree, with the length of the undo log on its entry.
type scope struct {
	block ir.BlockID
	mark  int
}

var simplifiers = sync.Pool{New: func() any { return new(simplifier) }}

func simplify(f *ir.Func, l level) {
	s := simplifiers.Get().(*simplifier)
	s.f, s.level, s.expands, s.again, s.depth = f, l&levelCombine, l&levelExpand != 0, true, 0
	f.SortBlocks()
	for sweeps := 0; s.again && sweeps < maxSweeps; sweeps++ {
		s.again, s.rewired = false, false
		complete := s.sweep()
		if s.rewired {
			f.SortBlocks()
		}
		// A complete sweep has resolved every operand but those of phis.
		if removeTrivialPhis(f) || !complete {
			s.again = true
			f.ResolveAliases()
		}
		s.marks.sweepDead(f)
		if tidyBlocks(f) {
			s.again = true
			s.marks.sweepDead(f)
		}
		if s.level == levelCombine && sweeps < maxSweeps-1 && s.narrowPhis() {
			s.again = true
		}
	}
	s.f, s.dom = nil, nil
	simplifiers.Put(s)
}

func (s *simplifier) sweep() (complete bool) {
	f := s.f
	s.dom = ir.Dominators(f)
	s.numbers.reset(size(f))
	s.facts = zeroed(s.facts, f.NumValues())
	s.swept = zeroed(s.swept, len(f.Blocks))
	s.undo, s.scopes = s.undo[:0], s.scopes[:0]
	for _, b := range s.dom.Preorder() {
		preds := f.Blocks[b].Preds
		switch {
		case b == 0 || slices.ContainsFunc(preds, func(pred ir.BlockID) bool { return s.swept[pred] }):
			s.enter(b)
			s.sweepBlock(b)
			s.swept[b] = true
		case slices.ContainsFunc(preds, func(pred ir.BlockID) bool { return !s.dom.Dominates(b, pred) }):
			// A cycle has lost one of its two entries, so definitions no longer come before uses.
			return false
		default:
			for _, succ := range f.Blocks[b].Succs {
				f.RemovePred(succ, f.PredIndex(succ, b))
			}
			f.Blocks[b].Succs = nil
		}
	}
	return true
}

// enter forgets what held only in the blocks that do not dominate b, and learns from the branch to it.
func (s *simplifier) enter(b ir.BlockID) {
	for len(s.scopes) > 0 && !s.dom.Dominates(s.scopes[len(s.scopes)-1].block, b) {
		s.forget(pop(&s.scopes).mark)
	}
	s.scopes = append(s.scopes, scope{b, len(s.undo)})
	s.block = b
	if preds := s.f.Blocks[b].Preds; len(preds) == 1 {
		if succs := s.f.Blocks[preds[0]].Succs; len(succs) == 2 {
			s.assume(s.f.Arg(s.f.Terminator(preds[0]), 0), succs[0] == b, 0)
		}
	}
}

func (s *simplifier) sweepBlock(b ir.BlockID) {
	f := s.f
	s.out = s.out[:0]
	for _, v := range f.Blocks[b].Values {
		var result ir.Value
		if in := f.Instr(v); in.Op == ir.OpPhi {
			result = s.visitPhi(v)
		} else {
			s.pos = in.Pos
			for i, arg := range f.Args(v) {
				if now := s.current(arg); now != arg {
					f.SetArg(v, i, now)
				}
			}
			result = s.visit(v)
		}
		if result != v {
			f.Replace(v, result)
		}
	}
	f.Blocks[b].Values = append(f.Blocks[b].Values[:0], s.out...)
	s.foldBranch(b)
}

// current returns what an operand has become: a constant, if the branches taken leave it one value.
func (s *simplifier) current(v ir.Value) ir.Value {
	if s.f.Op(v) == ir.OpAlias {
		v = s.f.Resolve(v)
	}
	if int(v) < len(s.facts) {
		if k := &s.facts[v]; k.known && k.lo == k.hi {
			return s.f.ConstInt(s.f.Type(v), k.lo)
		}
	}
	return v
}

// visit returns the value that stands for v, which is v if it has joined the block.
func (s *simplifier) visit(v ir.Value) ir.Value {
	if s.depth < maxRewriteDepth {
		s.depth++
		result := s.rewrite(v)
		s.depth--
		if result != ir.None {
			return result
		}
	}
	if s.f.Op(v).Pure() {
		k := s.derive(v)
		if k.known && k.lo == k.hi {
			return s.f.ConstInt(s.f.Type(v), k.lo)
		}
		if twin := s.numbers.share(s.f, s.dom, v); twin != v {
			if k.known {
				s.narrow(twin, k)
			}
			return twin
		}
		s.record(v, k)
	}
	s.out = append(s.out, v)
	return v
}

func (s *simplifier) visitPhi(phi ir.Value) ir.Value {
	f := s.f
	only, sawUndef := onlyPhiArg(f, phi)
	if only == ir.None {
		return f.Undef(f.Type(phi))
	}
	if home := f.Instr(only).Block; only != phi && (!sawUndef || home != s.block && s.dom.Dominates(home, s.block)) {
		return only
	}
	if twin := s.numbers.share(f, s.dom, phi); twin != phi {
		return twin
	}
	s.record(phi, s.derivePhi(phi))
	s.out = append(s.out, phi)
	return phi
}

// onlyPhiArg resolves the operands of a phi. It returns the one that is neither undefined nor the
// phi itself: None if there is none, and the phi if there are several.
func onlyPhiArg(f *ir.Func, phi ir.Value) (only ir.Value, sawUndef bool) {
	args := f.Args(phi)
	for i, arg := range args {
		arg = f.Resolve(arg)
		args[i] = arg
		switch {
		case f.Op(arg) == ir.OpUndef:
			sawUndef = true
		case arg == phi || arg == only:
		case only == ir.None:
			only = arg
		default:
			only = phi
		}
	}
	return only, sawUndef
}

// removeTrivialPhis finds the phis whose later operands have turned out to add nothing. It goes
// backwards, since a loop's phi often waits on that of a loop within it.
func removeTrivialPhis(f *ir.Func) (found bool) {
	for b := len(f.Blocks) - 1; b > 0; b-- {
		for _, phi := range f.Phis(ir.BlockID(b)) {
			if f.Op(phi) != ir.OpPhi {
				continue
			}
			if only, sawUndef := onlyPhiArg(f, phi); only != phi && only != ir.None && !sawUndef {
				f.Replace(phi, only)
				found = true
			}
		}
	}
	return found
}

func (s *simplifier) foldBranch(b ir.BlockID) {
	f := s.f
	succs := f.Blocks[b].Succs
	if len(succs) != 2 {
		return
	}
	branch := f.Terminator(b)
	if inner, ok := s.inverted(f.Arg(branch, 0)); ok {
		f.SetArg(branch, 0, inner)
		succs[0], succs[1], s.rewired = succs[1], succs[0], true
	}
	if cond := f.Instr(f.Arg(branch, 0)); cond.Op == ir.OpConst || cond.Op == ir.OpUndef {
		lost := succs[cond.Aux]
		s.again = s.again || s.swept[lost] && len(f.Phis(lost)) > 0 || lost == b
		dropEdge(f, b, lost)
		s.rewired = true
	}
}
