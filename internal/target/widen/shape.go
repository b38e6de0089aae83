package widen

// The analysis finds how each value differs from lane to lane, and with that where lanes part and
// meet. Each depends on the other, so one walk does both, and is repeated until the loops settle.

import (
	"math/bits"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

type shapeKind uint8

const (
	unknown shapeKind = iota
	// strided: each active lane holds the lane before it plus the stride, with wrap-around. A
	// stride of 0 makes the value uniform.
	strided
	// patterned: each lane differs from lane 0 by a constant of its own. See patterns.go.
	patterned
	// likely: strided except at an edge, as after a clamp, a division or an extension. An access checks.
	likely
	varying
)

type shape struct {
	kind   shapeKind
	depth  uint8 // of the likely values that it is computed from
	stride int64
}

// maxLikelyDepth bounds the code that is emitted again wherever a likely value is used.
const maxLikelyDepth = 14

var (
	uniformShape = shape{kind: strided}
	varyingShape = shape{kind: varying}
)

func stridedShape(stride int64) shape { return shape{kind: strided, stride: stride} }

func (s shape) isUniform() bool { return s == uniformShape }

func (s shape) isLikelyUniform() bool { return s.kind == likely && s.stride == 0 }

// exact gives up what only an access could use.
func (s shape) exact() shape {
	if s.kind == likely || s.kind == patterned {
		return varyingShape
	}
	return s
}

// plus is the shape of s + factor*other, in type t.
func (s shape) plus(other shape, factor int64, t ir.Type) shape {
	sum := shape{max(s.kind, other.kind), s.depth + other.depth, t.Signed(uint64(s.stride + factor*other.stride))}
	if sum.kind == likely {
		sum.depth++
	}
	if sum.kind == varying || s.kind == patterned || other.kind == patterned || sum.depth > maxLikelyDepth {
		return varyingShape
	}
	return sum
}

// doubt is the shape of a value that follows s in most vectors.
func (s shape) doubt(t ir.Type) shape { return shape{kind: likely}.plus(s, 1, t) }

// analysis is a function as seen with certain shapes for its parameters.
type analysis struct {
	*structure
	params       []shape
	slotStrides  []int64
	scalar       bool // there is one lane, so that everything is uniform
	smallObjects bool
	width        int
	machine      *Machine
	hot          bool // patterns, quotients and records are worth looking for
	paramLows    []lowBits
	// acrossGroup: the lanes are a whole work-group, which does not run in step. If it also
	// synchronises other than by barriers, one address may give its work-items different values.
	acrossGroup, synchronises bool
	racing                    []bool // across a group: the loads of which the same is true in any case

	shapes   []shape
	blocks   []blockPlan
	lows     []lowBits
	patterns map[ir.Value]*pattern
	groups   []map[ir.Value]*accessGroup // made on demand
	bundles  *bundling
}

func (a *analysis) run() *analysis {
	f := a.f
	a.shapes, a.blocks = make([]shape, f.NumValues()), make([]blockPlan, len(f.Blocks))
	if a.scalar {
		return a
	}
	if a.hot {
		a.lows, a.patterns = make([]lowBits, f.NumValues()), map[ir.Value]*pattern{}
	}
	for again, sweeps := true, 0; again; sweeps++ {
		again = false
		if sweeps > manySweeps && sweeps*len(a.shapes) > longAnalysis {
			for _, header := range a.header {
				a.blocks[header].mixes = header != 0
			}
		}
		for b := range ir.BlockID(len(f.Blocks)) {
			a.planEntry(b)
			for _, v := range f.Blocks[b].Values {
				if a.shapes[v] = a.transfer(v); a.hot {
					if a.lows[v] = (lowBits{}); a.shapes[v].kind <= patterned {
						a.lows[v] = a.deriveLow(v)
					}
				}
			}
			again = a.planExit(b) || again
			if a.isLatch(b) {
				for _, phi := range f.Phis(f.Blocks[b].Succs[0]) {
					again = again || a.phiShape(phi) != a.shapes[phi] || a.hot && a.shapes[phi].kind == strided && a.phiLow(phi) != a.lows[phi]
				}
			}
		}
	}
	return a
}

// A sweep may take news through only one phi, as in a shift register of thousands of stages. After so many
// sweeps and so many values, all that loops carry is taken to vary.
const manySweeps, longAnalysis = 32, 1 << 21

func (a *analysis) shape(v ir.Value) shape {
	in := a.f.Instr(v)
	switch {
	case a.scalar:
	case in.Block != ir.NoBlock:
		return a.shapes[v]
	case in.Op == ir.OpParam:
		return a.params[in.Aux]
	case in.Op == ir.OpSlot:
		return stridedShape(a.slotStrides[in.Aux])
	}
	return uniformShape
}

func (a *analysis) phiShape(phi ir.Value) shape {
	if a.blocks[a.f.Instr(phi).Block].mixes {
		return varyingShape
	}
	joined := a.shapes[phi]
	for _, arg := range a.f.Args(phi) {
		s := a.shape(arg).exact()
		switch {
		case s.kind == unknown || a.f.Op(arg) == ir.OpUndef:
		case joined.kind == unknown:
			joined = s
		case joined != s:
			return varyingShape
		}
	}
	if joined.kind == unknown {
		return uniformShape
	}
	return joined
}

func (a *analysis) transfer(v ir.Value) shape {
	op := a.f.Op(v)
	switch op {
	case ir.OpPhi:
		return a.phiShape(v)
	case ir.OpCall, ir.OpAtomicRMW, ir.OpAtomicCAS:
		return varyingShape
	case ir.OpSubGroupShuffle:
		if a.shape(a.f.Arg(v, 0)).isUniform() || a.shape(a.f.Arg(v, 1)).isUniform() && !a.acrossGroup {
			return uniformShape
		}
		return varyingShape
	case ir.OpLoad, ir.OpAtomicLoad:
		if a.f.Type(a.f.Arg(v, 0)).Space != ir.SpaceConstant && (a.synchronises || a.acrossGroup && a.racing[v]) {
			return varyingShape
		}
	}
	worst, all, moves := uniformShape, uniformShape, false
	for _, arg := range a.f.Args(v) {
		all = all.plus(a.shape(arg), 0, ir.I64)
		moves = moves || a.shape(arg).stride != 0
		if s := a.shape(arg); !s.isUniform() && s.kind >= worst.kind {
			worst = s
		}
	}
	switch {
	case worst.isUniform() || worst.kind == varying:
		return worst
	case op == ir.OpPtrAdd:
		return a.address(v).shape
	case all.kind == likely && !moves && op.Pure() && a.f.Type(v).IsInt():
		return shape{likely, all.depth, 0}
	}
	s := varyingShape
	if all.kind != varying {
		s = a.arithmetic(v)
	}
	if a.hot && s.kind != strided && worst.kind <= patterned {
		if exact, found := a.exactShape(v); found {
			return exact
		}
	}
	return s
}

// arithmetic is the shape of an op whose operands are strided or likely, and not all uniform.
func (a *analysis) arithmetic(v ir.Value) shape {
	f, t, args := a.f, a.f.Type(v), a.f.Args(v)
	x := a.shape(args[0])
	var y shape
	var n int64
	var constant bool
	if len(args) > 1 {
		y = a.shape(args[1])
		n, constant = f.ConstSigned(args[1])
	}
	switch op := f.Op(v); op {
	case ir.OpAdd:
		return x.plus(y, 1, t)
	case ir.OpSub:
		return x.plus(y, -1, t)
	case ir.OpMul, ir.OpShl, ir.OpXor:
		if factor, ok := linearFactor(op, t, n); constant && ok {
			return uniformShape.plus(x, factor, t)
		}
	case ir.OpTrunc, ir.OpPtrToInt, ir.OpIntToPtr, ir.OpSpaceCast:
		return uniformShape.plus(x, 1, t)
	case ir.OpSExt, ir.OpZExt:
		if f.Type(args[0]).Bits() >= 16 && isShortStride(x) {
			return x.doubt(t)
		}
	case ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax:
		if x.isUniform() || y.isUniform() {
			return x.plus(y, 1, t).doubt(t)
		}
	case ir.OpAnd, ir.OpURem, ir.OpSRem:
		if y.isUniform() && x.stride == 1 && (!constant || isLongPeriod(op, n)) {
			return x.doubt(t)
		}
	case ir.OpUDiv, ir.OpSDiv, ir.OpLShr, ir.OpAShr:
		if op == ir.OpLShr || op == ir.OpAShr {
			n = 1 << min(n&int64(t.Bits()-1), 32)
		}
		if a.hot && y.isUniform() && x.stride == 1 && t.Bits() >= 32 && (!constant || n >= 2*int64(a.width)) {
			return shape{kind: likely}.plus(x, 0, t)
		}
	case ir.OpSelect:
		if x.isUniform() && y.kind == strided && y == a.shape(args[2]) {
			return y
		}
	}
	return varyingShape
}

// linearFactor says by what an op with the constant operand n multiplies a stride.
func linearFactor(op ir.Op, t ir.Type, n int64) (factor int64, ok bool) {
	switch op {
	case ir.OpMul:
		return n, true
	case ir.OpShl:
		return 1 << (n & int64(t.Bits()-1)), true
	}
	return -1, n == -1
}

// isShortStride reports whether a vector of such values spans less than half of a 16-bit range.
func isShortStride(s shape) bool { return max(s.stride, -s.stride) < 1<<15/abi.MaxWidth }

// isLongPeriod reports whether x&n or x%n counts up for several vectors before it starts again.
func isLongPeriod(op ir.Op, n int64) bool {
	if op == ir.OpAnd {
		return bits.TrailingZeros64(^uint64(n)) >= 4
	}
	return n >= 16
}
