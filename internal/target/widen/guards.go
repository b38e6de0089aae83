package widen

// A branch that compares ids with a bound sends nearly every vector one way. So it is first tested
// with scalars, on the lanes at the ends, and where all lanes agree they run a copy of the code
// that needs no mask. The masked code is left for the vector at the edge.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

const (
	// maxGuardCopies bounds the instructions that are copied for one function.
	maxGuardCopies = 600
	maxGuardDepth  = 8
)

// isGuard reports whether scalars may show that a condition is want in every lane.
func (a *analysis) isGuard(cond ir.Value, want bool, depth int) bool {
	f := a.f
	if a.shape(cond).isUniform() || depth == maxGuardDepth {
		return depth < maxGuardDepth
	}
	switch op, args := f.Op(cond), f.Args(cond); op {
	case ir.OpXor:
		return f.IsConst(args[1], 1) && a.isGuard(args[0], !want, depth+1)
	case ir.OpAnd, ir.OpOr:
		x, y := a.isGuard(args[0], want, depth+1), a.isGuard(args[1], want, depth+1)
		if (op == ir.OpAnd) == want {
			return x && y
		}
		return x || y
	case ir.OpEq, ir.OpNe, ir.OpSLt, ir.OpSLe, ir.OpULt, ir.OpULe:
		x, y := a.shape(args[0]), a.shape(args[1])
		if x.isUniform() {
			x, y = y, x
		}
		allEqual := op == ir.OpEq && want || op == ir.OpNe && !want
		return f.Type(args[0]).IsInt() && f.Type(args[0]).Bits() >= 32 && y.isUniform() && x.kind == strided && isShortStride(x) && !allEqual
	}
	return false
}

// require goes on only if a guard is want in every lane, and otherwise, or if in doubt, to fail.
func (e *emitter) require(cond ir.Value, want bool, fail ir.BlockID, depth int) {
	if e.a.shape(cond).isUniform() {
		e.check(e.scalar(cond), want, fail)
		return
	}
	op, x, y := e.src.Op(cond), e.src.Arg(cond, 0), e.src.Arg(cond, 1)
	switch {
	case op == ir.OpXor:
		e.require(x, !want, fail, depth+1)
	case op != ir.OpAnd && op != ir.OpOr:
		e.requireOrder(op, x, y, want, fail)
	case (op == ir.OpAnd) == want:
		e.require(x, want, fail, depth+1)
		e.require(y, want, fail, depth+1)
	case !e.a.isGuard(x, want, depth+1):
		e.require(y, want, fail, depth+1)
	case !e.a.isGuard(y, want, depth+1):
		e.require(x, want, fail, depth+1)
	default:
		other, done := newBlockLike(&e.Builder), newBlockLike(&e.Builder)
		e.require(x, want, other, depth+1)
		e.Jump(done)
		e.Block = other
		e.require(y, want, fail, depth+1)
		e.Jump(done)
		e.Block = done
	}
}

func (e *emitter) check(cond ir.Value, want bool, fail ir.BlockID) {
	pass := newBlockLike(&e.Builder)
	if want {
		e.Branch(cond, pass, fail)
	} else {
		e.Branch(cond, fail, pass)
	}
	e.Block = pass
}

// requireOrder is require for a comparison of a strided value with a uniform one.
func (e *emitter) requireOrder(op ir.Op, x, y ir.Value, want bool, fail ir.BlockID) {
	moving, bound := x, y
	if e.a.shape(x).isUniform() {
		moving, bound = y, x
	}
	span := int64(e.width-1) * e.a.shape(moving).stride
	low, high := e.OpImm(ir.OpAdd, e.scalar(moving), min(span, 0)), e.OpImm(ir.OpAdd, e.scalar(moving), max(span, 0))
	if op == ir.OpEq || op == ir.OpNe {
		e.check(e.OpImm(ir.OpULe, e.Op(ir.OpSub, e.scalar(bound), low), max(span, -span)), false, fail)
		return
	}
	// Of the lanes, the one nearest to the bound decides, if they do not wrap around.
	nearest := low
	if (moving == x) == want {
		nearest = high
	}
	if moving == x {
		e.check(e.Op(op, nearest, e.scalar(bound)), want, fail)
	} else {
		e.check(e.Op(op, e.scalar(bound), nearest), want, fail)
	}
	e.check(e.Op(op, low, high), true, fail)
}

// shortcuts emits, for a branch that may diverge, the cases in which it does not. It returns the
// blocks that are then seldom reached.
func (e *emitter) shortcuts(b ir.BlockID, cond ir.Value) (seldom []ir.BlockID) {
	if !e.Optimise || !e.isFull(e.mask) {
		return nil
	}
	succs, taken := e.src.Blocks[b].Succs, 0
	ownsCode := func(side int) bool { return len(e.src.Blocks[succs[side]].Preds) == 1 }
	sides := [2]int{0, 1}
	if !ownsCode(0) {
		sides = [2]int{1, 0}
	}
	for _, side := range sides {
		to := succs[side]
		if !e.a.isGuard(cond, side == 0, 0) || ownsCode(side) && !e.affordsCopy(to) {
			continue
		}
		fail := newBlockLike(&e.Builder)
		e.require(cond, side == 0, fail, 0)
		e.edge(b, to, e.mask)
		if ownsCode(side) {
			e.copyUnmasked(to, succs[1-side])
			seldom = append(seldom, to)
		} else {
			next, _ := e.a.blocks[b].waiting.next(b, to)
			e.Jump(e.starts[next])
		}
		e.Block, e.mask = fail, e.fullMask()
		taken++
	}
	if taken == 2 && e.a.isBound(cond) {
		e.F.Blocks[e.Block].Cold = true
		return seldom
	}
	return nil
}

// isBound reports whether a condition has no equality that one lane of every row is likely to meet.
func (a *analysis) isBound(cond ir.Value) bool {
	switch op := a.f.Op(cond); {
	case a.shape(cond).isUniform():
		return true
	case op == ir.OpAnd || op == ir.OpOr || op == ir.OpXor:
		return a.isGuard(cond, true, 0) && a.isGuard(cond, false, 0) && a.isBound(a.f.Arg(cond, 0)) && a.isBound(a.f.Arg(cond, 1))
	default:
		return op != ir.OpEq && op != ir.OpNe
	}
}

// affordsCopy charges for a copy of the blocks that root dominates, if it can be had.
func (e *emitter) affordsCopy(root ir.BlockID) bool {
	size := 0
	for _, block := range e.src.Blocks[root:e.a.end[root]] {
		if size += len(block.Values); e.copied+size > maxGuardCopies || len(block.Succs) == 0 || block.Cold && size == len(block.Values) {
			return false
		}
	}
	e.copied += size
	return true
}

// copyUnmasked emits the blocks that root dominates once more, for when no lane went to sibling.
func (e *emitter) copyUnmasked(root, sibling ir.BlockID) {
	usual := slices.Clone(e.starts[root:e.a.end[root]])
	defer func(start ir.BlockID) {
		copy(e.starts[root:], usual)
		e.starts[sibling] = start
	}(e.starts[sibling])
	if plan := &e.a.blocks[sibling]; sibling > root && len(e.src.Blocks[sibling].Preds) == 1 && plan.ownMask {
		e.starts[sibling] = e.starts[plan.waiting[0].at]
	}
	e.emitTree(root, e.fullMask())
}
