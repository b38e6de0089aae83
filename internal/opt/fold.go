package opt

// Constant folding, by the evaluator that the interpreter uses. An undefined operand counts as zero.

import (
	"encoding/binary"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// isConstant reports whether every lane of v is a constant or undefined.
func (s *simplifier) isConstant(v ir.Value) bool {
	switch s.f.Op(v) {
	case ir.OpConst, ir.OpUndef:
		return true
	case ir.OpVector:
		for _, lane := range s.f.Args(v) {
			if op := s.f.Op(lane); op != ir.OpConst && op != ir.OpUndef {
				return false
			}
		}
		return true
	}
	return false
}

// laneBits returns a lane of a value that isConstant.
func (s *simplifier) laneBits(v ir.Value, lane int) uint64 {
	if s.f.Op(v) == ir.OpVector {
		v = s.f.Arg(v, lane)
	}
	return s.f.Instr(v).Aux
}

// constant builds a scalar or vector from the bits of each lane.
func (s *simplifier) constant(t ir.Type, bits func(lane int) uint64) ir.Value {
	if !t.IsVector() {
		return s.f.Const(t, bits(0))
	}
	return s.vector(t, func(lane int) ir.Value { return s.f.Const(t.Elem(), bits(lane)) })
}

// constantFromBytes reads a constant as a load would.
func (s *simplifier) constantFromBytes(t ir.Type, data []byte) ir.Value {
	return s.constant(t, func(lane int) uint64 {
		var word [8]byte
		copy(word[:t.ElemSize()], data[min(lane*t.ElemSize(), len(data)):])
		return binary.LittleEndian.Uint64(word[:])
	})
}

// fold evaluates arithmetic, a comparison or a conversion, if its operands are constant.
func (s *simplifier) fold(v ir.Value) ir.Value {
	f := s.f
	args, uniform := f.Args(v), true
	for _, arg := range args {
		if !s.isConstant(arg) {
			return ir.None
		}
		uniform = uniform && f.Op(arg) != ir.OpVector
	}
	n, from := s.node(v), f.Type(args[0])
	switch {
	case f.Op(n.x) == ir.OpUndef && (n.op == ir.OpBitcast || n.op == ir.OpTrunc):
		return f.Undef(n.t)
	case n.op == ir.OpBitcast && from.Lanes() != n.t.Lanes():
		data := make([]byte, 0, from.Size()+8)
		for lane := range from.Lanes() {
			data = binary.LittleEndian.AppendUint64(data, s.laneBits(n.x, lane))[:len(data)+from.ElemSize()]
		}
		return s.constantFromBytes(n.t, data)
	}
	evaluate := func(lane int) uint64 {
		return ir.Eval(n.op, n.t, from, s.laneBits(n.x, lane), s.laneBits(n.y, lane), s.laneBits(n.z, lane))
	}
	if uniform {
		return f.Const(n.t, evaluate(0))
	}
	return s.constant(n.t, evaluate)
}
