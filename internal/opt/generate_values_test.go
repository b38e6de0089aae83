package opt_test

// The expressions of random kernels. They favour the constants and shapes that rewrite rules look for.

import (
	"math"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

func (g *generator) intType() ir.Type {
	if g.favourite != ir.Void && g.oneIn(2) {
		return g.favourite
	}
	return pick(g, ir.I8, ir.I16, ir.I32, ir.I32, ir.I32, ir.I64, ir.I64)
}

func (g *generator) floatType() ir.Type {
	return pick(g, ir.F32, ir.F32, ir.F32, ir.F64, ir.F64, ir.F16)
}

func (g *generator) anyType() ir.Type {
	t := g.intType()
	if g.oneIn(5) {
		t = g.floatType()
	}
	if g.oneIn(5) {
		t = t.Vec(min(pick(g, 2, 3, 4, 4, 8), maxElement/t.Size()))
	}
	return t
}

func (g *generator) constant(t ir.Type) ir.Value {
	if t.IsFloat() {
		return g.f.ConstFloat(t, pick(g, 0, math.Copysign(0, -1), 1, -1, 2, 0.5, 3, 0.1, 1e-40, math.Inf(1), 0x1p127, g.NormFloat64()))
	}
	bit := uint64(1) << g.IntN(t.Bits())
	small := g.Uint64N(12)
	return g.f.Const(t, pick(g, 0, 1, small, small, -small, bit, bit-1, -bit, t.Ones()>>1, t.Ones()>>1+1, g.Uint64N(70), g.Uint64()))
}

// storable replaces NaNs, whose bits no op fixes.
func (g *generator) storable(x ir.Value) ir.Value {
	if t := g.f.Type(x); t.IsFloat() {
		return g.b.Select(g.b.Op(ir.OpFUnordered, x, x), g.f.ConstFloat(t, 7), x)
	}
	return x
}

func (g *generator) value(t ir.Type, depth int) ir.Value {
	if depth <= 0 {
		return g.leaf(t)
	}
	var x ir.Value
	switch kind := g.IntN(24); {
	case kind == 0:
		x = g.b.Select(g.value(pick(g, ir.Bool, t.WithElem(ir.Bool)), depth-1), g.value(t, depth-1), g.value(t, depth-1))
	case kind == 1:
		x = g.conditional(t, depth)
	case kind == 2 && !t.IsVector():
		x = g.b.Extract(g.value(t.Vec(4), depth-1), g.IntN(4))
	case kind <= 8 && t.IsVector():
		x = g.vector(t, depth)
	case kind == 9 && !t.IsBool():
		x = g.reinterpreted(t, depth)
	case kind == 10:
		x = g.call(t, depth)
	case kind == 11 && len(g.objects) > 0 && !t.IsVector() && !t.IsFloat():
		x = g.aboutPointers(t)
	case t.IsBool():
		x = g.truth(t, depth)
	case t.IsFloat():
		x = g.float(t, depth)
	default:
		x = g.integer(t, depth)
	}
	g.values = append(g.values, x)
	return x
}

func (g *generator) leaf(t ir.Type) ir.Value {
	if g.oneIn(5) {
		return g.constant(t)
	}
	if g.oneIn(2) {
		for range 8 {
			if x := g.values[len(g.values)-1-g.IntN(min(len(g.values), pick(g, 3, 8, 1000)))]; g.f.Type(x) == t {
				return x
			}
		}
	}
	switch {
	case t.IsBool():
		operand := t.WithElem(g.intType())
		return g.b.Op(pick(g, ir.OpSLt, ir.OpULe, ir.OpNe), g.leaf(operand), g.constant(operand))
	case len(g.objects) == 0:
		return g.fromParameter(t)
	case g.inLaunch() && t.Size() <= maxElement && g.oneIn(4):
		return g.stridedLoad(t)
	case t.IsInt() && !t.IsVector() && len(g.counters) > 0 && g.oneIn(4):
		return g.b.Resize(t, g.b.Load(ir.I32, pick(g, g.counters...).slot, 4), g.oneIn(2))
	}
	for range 6 {
		switch o := g.object(false); {
		case o.t == t || o.punned && t.Size() <= o.size:
			return g.b.Load(t, g.address(o, t.Size()), 1)
		case o.t.IsInt() && t.IsInt() && o.t.Lanes() == t.Lanes():
			return g.b.Resize(t, g.b.Load(o.t, g.address(o, o.t.Size()), 1), g.oneIn(2))
		}
	}
	return g.constant(t)
}

func (g *generator) fromParameter(t ir.Type) ir.Value {
	x := g.f.Param(g.IntN(len(g.f.Params)))
	if t.IsFloat() {
		return g.b.Splat(g.b.Convert(ir.OpSToF, t.Elem(), x), t.Lanes())
	}
	return g.b.Splat(g.b.Resize(t.Elem(), x, g.oneIn(2)), t.Lanes())
}

// operand is the second of a binary op.
func (g *generator) operand(t ir.Type, depth int) ir.Value {
	if g.oneIn(2) {
		return g.constant(t)
	}
	return g.value(t, depth-1)
}

var (
	commonOps = []ir.Op{ir.OpAdd, ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpShl, ir.OpLShr, ir.OpAShr}
	rarerOps  = []ir.Op{
		ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem, ir.OpSMulHi, ir.OpUMulHi, ir.OpRotL, ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax,
	}
	comparisons = []ir.Op{ir.OpEq, ir.OpNe, ir.OpSLt, ir.OpSLe, ir.OpULt, ir.OpULe}
)

func (g *generator) integer(t ir.Type, depth int) ir.Value {
	b := g.b
	switch g.IntN(16) {
	case 0, 1, 2, 3:
		return b.Resize(t, g.value(t.WithElem(pick(g, g.intType(), g.intType(), ir.Bool)), depth), g.oneIn(2))
	case 4, 5:
		return b.Op(pick(g, rarerOps...), g.value(t, depth-1), g.operand(t, depth))
	case 6:
		return b.Op(pick(g, ir.OpAbs, ir.OpClz, ir.OpCtz, ir.OpPopcount), g.value(t, depth-1))
	case 7:
		return g.idiom(t, g.value(t, depth-1), g.operand(t, depth))
	case 10:
		if t == ir.I64 {
			return g.offset(depth)
		}
	case 8:
		return b.Op(pick(g, commonOps...), g.constant(t), g.value(t, depth-1))
	case 9:
		from := t.WithElem(g.floatType())
		x := b.Op(ir.OpFMin, b.Op(ir.OpFAbs, g.storable(g.value(from, depth-1))), g.f.ConstFloat(from, 100))
		return b.Convert(pick(g, ir.OpFToS, ir.OpFToU), t, x)
	}
	return b.Op(pick(g, commonOps...), g.value(t, depth-1), g.operand(t, depth))
}

func (g *generator) near(v ir.Value) ir.Value {
	return g.b.OpImm(ir.OpAdd, v, int64(pick(g, 0, 0, 0, 1, -1)))
}

// offset passes affine arithmetic through an address, where its constants are moved about.
func (g *generator) offset(depth int) ir.Value {
	b := g.b
	var affine func(t ir.Type, terms int) ir.Value
	affine = func(t ir.Type, terms int) ir.Value {
		switch kind := g.IntN(5); {
		case terms == 0:
			return b.OpImm(pick(g, ir.OpAdd, ir.OpAShr, ir.OpAShr, ir.OpLShr), g.value(t, depth-2), int64(g.IntN(8)))
		case kind == 0 && t == ir.I64:
			return b.Resize(t, affine(pick(g, ir.I8, ir.I32), terms), !g.oneIn(4))
		case kind <= 2:
			return b.OpImm(pick(g, ir.OpAdd, ir.OpAdd, ir.OpMul, ir.OpShl), affine(t, terms-1), int64(g.IntN(9)-3))
		}
		return b.Op(pick(g, ir.OpAdd, ir.OpSub), affine(t, terms-1), affine(t, terms-1))
	}
	base := b.Convert(ir.OpIntToPtr, ir.Ptr(ir.SpaceGlobal), g.leaf(ir.I64))
	return b.Convert(ir.OpPtrToInt, ir.I64, b.Op(ir.OpPtrAdd, base, affine(ir.I64, 3)))
}

// idiom makes a rotation, minimum or absolute value, or something close to one.
func (g *generator) idiom(t ir.Type, x, y ir.Value) ir.Value {
	b := g.b
	near := g.near
	arms := []ir.Value{x, near(y)}
	switch g.IntN(6) {
	case 0:
		rest := b.Op(ir.OpSub, near(g.f.ConstInt(t, int64(t.Bits()))), y)
		return b.Op(pick(g, ir.OpOr, ir.OpXor, ir.OpAdd), b.Op(ir.OpShl, x, y), b.Op(ir.OpLShr, x, rest))
	case 1:
		return b.Op(pick(g, commonOps...), b.Op(pick(g, commonOps...), x, y), pick(g, x, y))
	case 3:
		arms[1] = near(x)
	case 2:
		y = near(g.f.Const(t, 0))
		arms[1] = b.Op(ir.OpSub, g.f.Const(t, 0), x)
	}
	if g.oneIn(2) {
		x, y = y, x
	}
	first := g.IntN(2)
	return b.Select(b.Op(pick(g, comparisons...), x, y), arms[first], arms[1-first])
}

func (g *generator) truth(t ir.Type, depth int) ir.Value {
	switch g.IntN(8) {
	case 0, 1:
		return g.b.Op(pick(g, ir.OpAnd, ir.OpOr, ir.OpXor), g.value(t, depth-1), g.value(t, depth-1))
	case 2:
		return g.b.Not(g.value(t, depth))
	case 3:
		operand := t.WithElem(g.floatType())
		return g.b.Op(pick(g, ir.OpFEq, ir.OpFNe, ir.OpFLt, ir.OpFLe, ir.OpFUnordered), g.value(operand, depth-1), g.operand(operand, depth))
	}
	operand := t.WithElem(g.intType())
	x, y := g.value(operand, depth-1), g.operand(operand, depth)
	if last := g.compared; g.oneIn(3) && slices.Contains(g.values, last[0]) && slices.Contains(g.values, last[1]) && g.f.Type(last[0]).Lanes() == t.Lanes() {
		x, y = g.near(last[0]), g.near(last[1])
	}
	if g.oneIn(3) {
		x, y = y, x
	}
	g.compared, g.values = [2]ir.Value{x, y}, append(g.values, x, y)
	return g.b.Op(pick(g, comparisons...), x, y)
}

func (g *generator) float(t ir.Type, depth int) ir.Value {
	b := g.b
	switch g.IntN(8) {
	case 0:
		return b.Convert(pick(g, ir.OpSToF, ir.OpUToF), t, g.value(t.WithElem(g.intType()), depth-1))
	case 1, 2:
		from := t.WithElem(g.floatType())
		if from.Bits() <= t.Bits() {
			return b.Convert(ir.OpFExt, t, g.value(from, depth-1))
		}
		return b.Convert(ir.OpFTrunc, t, g.value(from, depth))
	case 3:
		return b.Op(pick(g, ir.OpFNeg, ir.OpFNeg, ir.OpFAbs, ir.OpSqrt, ir.OpFloor, ir.OpRoundEven), g.value(t, depth-1))
	case 4:
		return b.Op(ir.OpFMA, g.value(t, depth-1), g.operand(t, depth), g.operand(t, depth))
	}
	return b.Op(pick(g, ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv, ir.OpFMin, ir.OpFMax), g.value(t, depth-1), g.operand(t, depth))
}

func (g *generator) vector(t ir.Type, depth int) ir.Value {
	switch g.IntN(4) {
	case 0:
		return g.b.Splat(g.value(t.Elem(), depth-1), t.Lanes())
	case 1:
		return g.b.Insert(g.value(t, depth), g.IntN(t.Lanes()), g.operand(t.Elem(), depth))
	case 2:
		from, indices := t.Vec(pick(g, 2, 4)), make([]int16, t.Lanes())
		for i := range indices {
			indices[i] = int16(g.IntN(2 * from.Lanes()))
		}
		return g.b.Shuffle(g.value(from, depth-1), g.value(from, depth-1), indices)
	}
	lanes, source := make([]ir.Value, t.Lanes()), g.value(t, depth-1)
	kind := g.IntN(3)
	for i := range lanes {
		if lanes[i] = g.operand(t.Elem(), 1); kind == 0 {
			lanes[i] = g.b.Extract(source, pick(g, i, g.IntN(t.Lanes())))
		}
	}
	return g.b.Vector(lanes...)
}

func (g *generator) reinterpreted(t ir.Type, depth int) ir.Value {
	for {
		elem := pick(g, g.intType(), g.floatType())
		if lanes := t.Size() / elem.Size(); t.Size()%elem.Size() == 0 && (lanes <= 4 || lanes == 8) {
			return g.b.Convert(ir.OpBitcast, t, g.storable(g.value(elem.Vec(lanes), depth-1)))
		}
	}
}

// aboutPointers compares or subtracts two pointers into one object, or asks for its space.
func (g *generator) aboutPointers(t ir.Type) ir.Value {
	b, o, generic := g.b, g.object(true), ir.Ptr(ir.SpaceGeneric)
	p, q := b.Convert(ir.OpSpaceCast, generic, g.address(o, 1)), b.Convert(ir.OpSpaceCast, generic, g.address(o, 1))
	switch {
	case t.IsInt():
		return b.Resize(t, b.Op(ir.OpSub, b.Convert(ir.OpPtrToInt, ir.I64, p), b.Convert(ir.OpPtrToInt, ir.I64, q)), true)
	case g.oneIn(3):
		return b.Emit(ir.OpInSpace, t, uint64(pick(g, ir.SpacePrivate, ir.SpaceGlobal, ir.SpaceLocal)), p)
	}
	return b.Op(pick(g, ir.OpEq, ir.OpNe, ir.OpULt, ir.OpULe), p, pick(g, q, q, g.f.Const(generic, 0)))
}

// conditional is c ? x : y by branches, which for bools takes in && and ||.
func (g *generator) conditional(t ir.Type, depth int) ir.Value {
	arms, join := [2]ir.BlockID{g.f.NewBlock(), g.f.NewBlock()}, g.f.NewBlock()
	g.b.Branch(g.value(ir.Bool, depth-1), arms[0], arms[1])
	var results []ir.Value
	for _, arm := range arms {
		g.within(arm, false, func() {
			results = append(results, g.operand(t, depth))
			g.b.Jump(join)
		})
	}
	g.b.Block = join
	return g.f.NewPhi(join, t, results...)
}

func (g *generator) call(t ir.Type, depth int) ir.Value {
	for _, callee := range g.callees {
		o := g.object(true)
		space := g.f.Type(o.address).Space
		fits := callee.Result == t || callee.Result.IsInt() && t.IsInt() && callee.Result.Lanes() == t.Lanes()
		if o.pointer != ir.Void {
			space = o.pointer.Space
		}
		if want := callee.Params[0].Type; fits && o.size >= 8 && (space == want.Space || want.Space == ir.SpaceGeneric) {
			ptr := g.b.Convert(ir.OpSpaceCast, want, g.address(o, 8))
			result := g.b.Call(callee, ptr, g.value(callee.Params[1].Type, depth-1), g.operand(ir.I32, depth))
			return g.b.Resize(t, result, true)
		}
	}
	return g.leaf(t)
}
