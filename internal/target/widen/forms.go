package widen

// A varying value is held as a vector. Any other is held as the scalar of lane 0, and its vector
// is made where it is needed; value numbering and invariant motion tidy up afterwards.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// form is what stands for a source value in the output.
type form struct {
	defined ir.Value // at the definition
	// These are made on demand, and serve only within one output block.
	block          ir.BlockID
	scalar, vector ir.Value
}

// ramp names the constant vector 0, stride, 2*stride ...
type ramp struct {
	t      ir.Type
	stride int64
}

func (out *output) wide(t ir.Type) ir.Type { return t.Vec(out.width) }

func (out *output) maskType() ir.Type { return out.wide(ir.Bool) }

func (out *output) formType(t ir.Type, s shape) ir.Type {
	if s.kind == varying {
		return out.wide(t)
	}
	return t
}

// resultShape is that of what every call returns.
func (w *widener) resultShape() shape {
	if w.width == 1 {
		return uniformShape
	}
	return varyingShape
}

func (out *output) fullMask() ir.Value { return out.F.Const(out.maskType(), 1) }

func (out *output) isFull(mask ir.Value) bool { return out.F.IsConst(mask, 1) }

func (out *output) maskBits(mask ir.Value) ir.Value {
	t := out.maskType().MaskBits()
	if out.isFull(mask) {
		return out.F.Const(t, 1<<out.width-1)
	}
	return out.Emit(ir.OpMaskBits, t, 0, mask)
}

func (out *output) anyLane(mask ir.Value) ir.Value {
	return out.OpImm(ir.OpNe, out.maskBits(mask), 0)
}

func (out *output) allLanes(mask ir.Value) ir.Value {
	return out.OpImm(ir.OpEq, out.maskBits(mask), 1<<out.width-1)
}

// within limits a condition to the lanes that are running.
func (e *emitter) within(cond ir.Value) ir.Value {
	if e.isFull(e.mask) {
		return cond
	}
	return e.Op(ir.OpAnd, e.mask, cond)
}

// constantVector makes a vector of constants of the type t, once for the whole function.
func (out *output) constantVector(t ir.Type, lane func(int) int64) ir.Value {
	lanes := make([]ir.Value, out.width)
	for i := range lanes {
		lanes[i] = out.F.ConstInt(t, lane(i))
	}
	return ir.NewBuilder(out.F, 0).Vector(lanes...)
}

func (out *output) ramp(t ir.Type, stride int64) ir.Value {
	key := ramp{t, stride}
	if out.ramps[key] == ir.None {
		out.ramps[key] = out.constantVector(t, func(lane int) int64 { return int64(lane) * stride })
	}
	return out.ramps[key]
}

// progression is the vector first, first+stride ...
func (out *output) progression(first ir.Value, stride int64) ir.Value {
	t, all := out.F.Type(first), out.Splat(first, out.width)
	switch {
	case stride == 0:
		return all
	case t.IsPtr():
		return out.Op(ir.OpPtrAdd, all, out.ramp(ir.I64, stride))
	}
	return out.Op(ir.OpAdd, all, out.ramp(t, stride))
}

func (e *emitter) define(v, as ir.Value) { e.forms[v].defined = as }

func (e *emitter) local(v ir.Value) *form {
	f := &e.forms[v]
	if f.block != e.Block {
		f.block, f.scalar, f.vector = e.Block, ir.None, ir.None
	}
	return f
}

// defined returns what stands for v at its definition, or None for an address that moves.
func (e *emitter) defined(v ir.Value) ir.Value {
	if e.forms[v].defined == ir.None {
		switch in := e.src.Instr(v); {
		case in.Op == ir.OpParam:
			e.define(v, e.params[in.Aux])
		case in.Op == ir.OpSlot:
			e.define(v, e.F.NewSlot(wideSlot(e.src.Slots[in.Aux], e.width)))
		case in.Op.Has(ir.Leaf):
			e.define(v, e.F.ImportLeaf(e.src, v))
		}
	}
	return e.forms[v].defined
}

// scalar returns lane 0 of a value that is not varying, as it would be if that lane were active.
func (e *emitter) scalar(v ir.Value) ir.Value {
	if x := e.defined(v); x != ir.None {
		return x
	}
	f := e.local(v)
	if f.scalar == ir.None {
		addr := e.a.address(v)
		f.scalar = e.Convert(ir.OpSpaceCast, e.src.Type(v), e.firstAddress(&addr))
	}
	return f.scalar
}

func (e *emitter) vector(v ir.Value) ir.Value {
	s := e.a.shape(v)
	if s.kind == varying {
		return e.defined(v)
	}
	f := e.local(v)
	switch {
	case f.vector != ir.None:
	case s.kind == likely:
		f.vector = e.copyOp(v, e.wide(e.src.Type(v)), e.vector)
	case s.kind == patterned:
		steps := e.constantVector(e.src.Type(v), func(lane int) int64 { return e.a.patterns[v][lane] })
		f.vector = e.Op(ir.OpAdd, e.Splat(e.scalar(v), e.width), steps)
	default:
		f.vector = e.progression(e.scalar(v), s.stride)
	}
	return f.vector
}

// inForm returns v as a value of shape s is held.
func (e *emitter) inForm(v ir.Value, s shape) ir.Value {
	if s.kind == varying {
		return e.vector(v)
	}
	return e.scalar(v)
}

// holds returns whether a likely value is strided in this vector, or None if it always is.
func (e *emitter) holds(v ir.Value) ir.Value {
	s := e.a.shape(v)
	if s.kind != likely {
		return ir.None
	}
	all, moves := ir.None, slices.ContainsFunc(e.src.Args(v), func(arg ir.Value) bool { return e.a.shape(arg).stride != 0 })
	switch op := e.src.Op(v); {
	case op == ir.OpPtrAdd:
		addr := e.a.address(v)
		return e.addressHolds(&addr)
	case !moves:
	case op >= ir.OpSMin && op <= ir.OpUMax, op == ir.OpAnd:
		return e.allLanes(e.Op(ir.OpEq, e.vector(v), e.progression(e.scalar(v), s.stride)))
	case op >= ir.OpSDiv && op <= ir.OpURem, op == ir.OpLShr, op == ir.OpAShr:
		all = e.inOnePeriod(op, e.src.Arg(v, 0), e.src.Arg(v, 1))
	case op == ir.OpSExt, op == ir.OpZExt:
		// The lanes between the first and the last cannot wrap unless the last does.
		span := int64(e.width-1) * s.stride
		last := e.Convert(op, e.src.Type(v), e.OpImm(ir.OpAdd, e.scalar(e.src.Arg(v, 0)), span))
		all = e.Op(ir.OpEq, last, e.OpImm(ir.OpAdd, e.scalar(v), span))
	}
	for _, arg := range e.src.Args(v) {
		all = e.both(all, e.holds(arg))
	}
	return all
}

// inOnePeriod tests whether the lanes of a rising x all give one quotient when op divides them by y.
func (e *emitter) inOnePeriod(op ir.Op, x, y ir.Value) ir.Value {
	span, first, by := int64(e.width-1)*e.a.shape(x).stride, e.scalar(x), e.scalar(y)
	last := e.OpImm(ir.OpAdd, first, span)
	positive := e.OpImm(ir.OpSLt, e.Not(e.Op(ir.OpOr, e.Op(ir.OpOr, first, last), by)), 0)
	if op == ir.OpLShr || op == ir.OpAShr {
		return e.both(positive, e.Op(ir.OpEq, e.Op(op, first, by), e.Op(op, last, by)))
	}
	rest := ir.OpURem
	if op == ir.OpSDiv || op == ir.OpSRem {
		rest = ir.OpSRem
	}
	return e.both(positive, e.Op(ir.OpULt, e.OpImm(ir.OpAdd, e.Op(rest, first, by), span), by))
}

// both joins two conditions, of which None always holds.
func (out *output) both(x, y ir.Value) ir.Value {
	if x == ir.None || y == ir.None {
		return max(x, y)
	}
	return out.Op(ir.OpAnd, x, y)
}

// either emits usual where cond holds and rare where it does not, and returns the result of
// whichever ran. A cond of None always holds.
func (out *output) either(cond ir.Value, usual, rare func() ir.Value) ir.Value {
	listed := func(side func() ir.Value) func() []ir.Value {
		return func() []ir.Value { return []ir.Value{side()} }
	}
	if cond == ir.None {
		return usual()
	}
	return out.eitherOf(cond, listed(usual), listed(rare))[0]
}

// eitherOf is either for any number of results.
func (out *output) eitherOf(cond ir.Value, usual, rare func() []ir.Value) []ir.Value {
	if cond == ir.None {
		return usual()
	}
	sides := [2]ir.BlockID{newBlockLike(&out.Builder), out.F.NewBlock()}
	join := newBlockLike(&out.Builder)
	out.F.Blocks[sides[1]].Cold = true
	out.Branch(cond, sides[0], sides[1])
	var results [2][]ir.Value
	for i, side := range [2]func() []ir.Value{usual, rare} {
		out.Block = sides[i]
		results[i] = side()
		out.Jump(join)
	}
	out.Block = join
	for i, x := range results[0] {
		if t := out.F.Type(x); t != ir.Void {
			results[0][i] = out.F.NewPhi(join, t, x, results[1][i])
		}
	}
	return results[0]
}
