package builtin

// This file, with workitem.go, convert.go, memory.go and atomic.go, writes out the built-ins that are
// only a few instructions. Most kernels call no other, and so compile nothing from the library.

import (
	"math"

	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// emitter builds the instructions that stand for one call.
type emitter struct {
	ir.Builder
	sig  *clstd.Signature
	args []ir.Value
}

// emitFunc returns the call's value, or ir.None.
type emitFunc func(*emitter) ir.Value

// replace makes a call of a declaration use the overload. The builder must stand just before the call.
func (e *emitter) replace(call ir.Value, o *overload) {
	f := e.F
	if o.body != nil {
		aux := f.CalleeAux(o.body)
		f.Instr(call).Aux, f.Instr(call).Flags = aux, 0
		return
	}
	e.Pos, e.sig, e.args = f.Instr(call).Pos, &o.Signature, e.args[:0]
	for _, arg := range f.Args(call) {
		e.args = append(e.args, f.Resolve(arg))
	}
	if result := o.direct(e); f.Type(call) == ir.Void {
		f.Delete(call)
	} else {
		if f.Op(result) == ir.OpSqrt {
			f.Instr(result).Flags = f.Instr(call).Flags
		}
		f.Replace(call, result)
	}
}

// directOf returns what writes out an overload, or nil for one that the library defines.
func directOf(sig clstd.Signature) emitFunc {
	for _, family := range [...]func(clstd.Signature) emitFunc{
		workItemOf, arithmeticOf, relationOf, conversionOf, memoryOf, atomicOf,
	} {
		if emit := family(sig); emit != nil {
			return emit
		}
	}
	return nil
}

func arithmeticOf(sig clstd.Signature) emitFunc {
	if len(sig.Params) == 0 {
		return nil
	}
	kind := sig.Params[0].Kind
	if op := singleOp(sig.Name, kind); op != ir.OpInvalid {
		return func(e *emitter) ir.Value { return e.Op(op, e.splatArgs()...) }
	}
	switch sig.Name {
	case "abs":
		if !kind.IsSigned() {
			return func(e *emitter) ir.Value { return e.args[0] }
		}
		return func(e *emitter) ir.Value { return e.Op(ir.OpAbs, e.args[0]) }
	case "clamp":
		return chain(singleOp("max", kind), singleOp("min", kind))
	case "mad24":
		return chain(ir.OpMul, ir.OpAdd)
	case "mad_hi":
		return chain(singleOp("mul_hi", kind), ir.OpAdd)
	case "mad":
		return func(e *emitter) ir.Value { return e.Flag(e.Op(ir.OpFMA, e.args...), ir.Contracted) }
	case "half_recip":
		return func(e *emitter) ir.Value { return e.Op(ir.OpFDiv, e.float(e.args[0], 1), e.args[0]) }
	case "copysign":
		return func(e *emitter) ir.Value {
			t := e.F.Type(e.args[0])
			sign := e.OpImm(ir.OpAnd, e.bits(e.args[1]), -1<<(t.Bits()-1))
			return e.Convert(ir.OpBitcast, t, e.Op(ir.OpOr, e.bits(e.Op(ir.OpFAbs, e.args[0])), sign))
		}
	}
	return nil
}

// singleOp returns the op that is the whole of a built-in, if there is one.
func singleOp(name string, kind clstd.Kind) ir.Op {
	switch name {
	case "min", "fmin":
		return byKind(kind, ir.OpSMin, ir.OpUMin, ir.OpFMin)
	case "max", "fmax":
		return byKind(kind, ir.OpSMax, ir.OpUMax, ir.OpFMax)
	case "mul_hi":
		return byKind(kind, ir.OpSMulHi, ir.OpUMulHi, ir.OpInvalid)
	case "mul24":
		return ir.OpMul
	case "rotate":
		return ir.OpRotL
	case "clz":
		return ir.OpClz
	case "ctz":
		return ir.OpCtz
	case "popcount":
		return ir.OpPopcount
	case "sqrt", "half_sqrt":
		return ir.OpSqrt
	case "half_divide":
		return ir.OpFDiv
	case "fabs":
		return ir.OpFAbs
	case "floor":
		return ir.OpFloor
	case "ceil":
		return ir.OpCeil
	case "trunc":
		return ir.OpRoundZero
	case "rint":
		return ir.OpRoundEven
	case "fma":
		return ir.OpFMA
	}
	return ir.OpInvalid
}

func byKind[T any](kind clstd.Kind, signed, unsigned, float T) T {
	switch {
	case kind.IsFloat():
		return float
	case kind.IsSigned():
		return signed
	}
	return unsigned
}

// chain gives second(first(a, b), c).
func chain(first, second ir.Op) emitFunc {
	return func(e *emitter) ir.Value {
		args := e.splatArgs()
		return e.Op(second, e.Op(first, args[0], args[1]), args[2])
	}
}

func relationOf(sig clstd.Signature) emitFunc {
	switch sig.Name {
	case "isequal", "isnotequal", "isless", "islessequal", "isgreater", "isgreaterequal", "islessgreater",
		"isordered", "isunordered", "isfinite", "isinf", "isnan", "isnormal", "signbit":
		// Truth is 1 in a scalar and -1 in a vector.
		return func(e *emitter) ir.Value { return e.Resize(sig.Result.IR(), e.relation(), sig.Result.Lanes > 1) }
	case "any", "all":
		return func(e *emitter) ir.Value {
			op := ir.OpOr
			if sig.Name == "all" {
				op = ir.OpAnd
			}
			return e.Resize(ir.I32, e.negative(reduce(&e.Builder, op, e.args[0])), false)
		}
	case "select":
		return func(e *emitter) ir.Value {
			if sig.Result.Lanes == 1 {
				return e.Select(e.OpImm(ir.OpNe, e.args[2], 0), e.args[1], e.args[0])
			}
			return e.Select(e.negative(e.args[2]), e.args[1], e.args[0])
		}
	case "bitselect":
		return func(e *emitter) ir.Value {
			x, y, mask := e.bits(e.args[0]), e.bits(e.args[1]), e.bits(e.args[2])
			mixed := e.Op(ir.OpXor, x, e.Op(ir.OpAnd, e.Op(ir.OpXor, x, y), mask))
			return e.Convert(ir.OpBitcast, sig.Result.IR(), mixed)
		}
	}
	return nil
}

func (e *emitter) relation() ir.Value {
	x, y := e.args[0], e.args[len(e.args)-1]
	switch e.sig.Name {
	case "isequal":
		return e.Op(ir.OpFEq, x, y)
	case "isnotequal":
		return e.Op(ir.OpFNe, x, y)
	case "isless":
		return e.Op(ir.OpFLt, x, y)
	case "islessequal":
		return e.Op(ir.OpFLe, x, y)
	case "isgreater":
		return e.Op(ir.OpFLt, y, x)
	case "isgreaterequal":
		return e.Op(ir.OpFLe, y, x)
	case "islessgreater":
		return e.Op(ir.OpOr, e.Op(ir.OpFLt, x, y), e.Op(ir.OpFLt, y, x))
	case "isordered":
		return e.Not(e.Op(ir.OpFUnordered, x, y))
	case "isunordered", "isnan":
		return e.Op(ir.OpFUnordered, x, y)
	case "signbit":
		return e.negative(e.bits(x))
	}
	size, infinity := e.Op(ir.OpFAbs, x), e.float(x, math.Inf(1))
	if e.sig.Name == "isinf" {
		return e.Op(ir.OpFEq, size, infinity)
	}
	finite := e.Op(ir.OpFLt, size, infinity)
	if e.sig.Name == "isfinite" {
		return finite
	}
	t := e.F.Type(x)
	leastNormal := e.F.Const(t, 1<<(precision(t)-1))
	return e.Op(ir.OpAnd, finite, e.Op(ir.OpFLe, leastNormal, size))
}

// splatArgs gives every argument as many lanes as the result.
func (e *emitter) splatArgs() []ir.Value {
	for i, arg := range e.args {
		if !e.F.Type(arg).IsVector() {
			e.args[i] = e.Splat(arg, int(e.sig.Result.Lanes))
		}
	}
	return e.args
}

// float returns a constant of the same type as like.
func (e *emitter) float(like ir.Value, x float64) ir.Value { return e.F.ConstFloat(e.F.Type(like), x) }

// bits returns x as an integer of the same width.
func (e *emitter) bits(x ir.Value) ir.Value {
	t := e.F.Type(x)
	return e.Convert(ir.OpBitcast, t.WithElem(ir.Int(t.Bits())), x)
}

func (e *emitter) negative(x ir.Value) ir.Value { return e.OpImm(ir.OpSLt, x, 0) }

// reduce joins the lanes of x.
func reduce(b *ir.Builder, op ir.Op, x ir.Value) ir.Value {
	joined := b.Extract(x, 0)
	for lane := 1; lane < b.F.Type(x).Lanes(); lane++ {
		joined = b.Op(op, joined, b.Extract(x, lane))
	}
	return joined
}

// precision is the number of significant bits in a float type.
func precision(t ir.Type) int {
	switch t.Kind {
	case ir.KindF16:
		return 11
	case ir.KindF32:
		return 24
	}
	return 53
}
