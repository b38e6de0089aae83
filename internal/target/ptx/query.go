package ptx

// This file answers questions about the launch: from the hardware's registers where one grid is the
// whole range, and otherwise from the Range.

import (
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

func (f *function) query(q ir.Query) operand {
	var r Range
	special := func(name string) operand {
		return f.widen(f.compute(word, "mov.u32 _, %"+name+"."+"xyz"[q.Dim:][:1]), zeroExtended|signExtended)
	}
	field := func(offset uintptr) operand {
		at := f.code.RangeAt + int(offset) + 8*int(q.Dim)
		x := f.fromBlock(long, at)
		x.low = f.fromBlock(word, at).reg
		return x
	}
	part := func(kind ir.QueryKind) operand { return f.query(ir.Query{Kind: kind, Dim: q.Dim}) }
	var x operand
	switch size := f.Facts.LocalSize[q.Dim]; q.Kind {
	case ir.QueryLocalID:
		return special("tid")
	case ir.QueryLocalSize, ir.QueryEnqueuedLocalSize:
		hardware := q.Kind == ir.QueryLocalSize || f.Facts.OneGrid
		if hardware && size != 0 {
			return constant(long, uint64(size))
		} else if hardware {
			return special("ntid")
		}
		x = field(unsafe.Offsetof(r.EnqueuedSize))
	case ir.QueryGroupID:
		if x = special("ctaid"); !f.Facts.OneGrid {
			x = f.integer(ir.OpAdd, ir.I64, x, field(unsafe.Offsetof(r.FirstGroup)))
		}
	case ir.QueryGlobalID:
		first := f.integer(ir.OpMul, ir.I64, part(ir.QueryGroupID), part(ir.QueryEnqueuedLocalSize))
		if x = f.integer(ir.OpAdd, ir.I64, first, part(ir.QueryLocalID)); !f.Facts.ZeroOffset {
			x = f.integer(ir.OpAdd, ir.I64, x, part(ir.QueryGlobalOffset))
		}
	case ir.QueryGlobalSize:
		x = field(unsafe.Offsetof(r.GlobalSize))
	case ir.QueryGlobalOffset:
		x = field(unsafe.Offsetof(r.GlobalOffset))
	case ir.QueryNumGroups:
		x = field(unsafe.Offsetof(r.NumGroups))
	case ir.QueryWorkDim:
		x = field(unsafe.Offsetof(r.WorkDim))
	case ir.QuerySubGroupSize:
		return constant(long, WarpSize)
	case ir.QueryPrintfBuffer:
		f.code.Prints = true
		return field(unsafe.Offsetof(r.Printf))
	}
	if f.Facts.SmallIDs {
		return f.widen(f.lowHalf(x), zeroExtended|signExtended)
	}
	return x
}
