package builtin

// This file writes out vector loads and stores, shuffles, and the questions about generic pointers.

import (
	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

func memoryOf(sig clstd.Signature) emitFunc {
	if transfer, ok := clstd.ParseTransfer(sig.Name); ok {
		return func(e *emitter) ir.Value { return e.transfer(transfer) }
	}
	switch sig.Name {
	case "shuffle", "shuffle2":
		return (*emitter).shuffle
	case "prefetch":
		return func(*emitter) ir.Value { return ir.None }
	case "to_global", "to_local", "to_private":
		return func(e *emitter) ir.Value {
			t := sig.Result.IR()
			return e.Select(e.inSpace(t.Space), e.Convert(ir.OpSpaceCast, t, e.args[0]), e.F.Const(t, 0))
		}
	case "get_fence":
		return func(e *emitter) ir.Value {
			local, global := e.F.Const(ir.I32, uint64(ir.FenceLocal)), e.F.Const(ir.I32, uint64(ir.FenceGlobal))
			return e.Select(e.inSpace(ir.SpaceLocal), local, global)
		}
	}
	return nil
}

func (e *emitter) inSpace(space ir.Space) ir.Value {
	return e.Emit(ir.OpInSpace, ir.Bool, uint64(space), e.args[0])
}

func (e *emitter) transfer(t clstd.Transfer) ir.Value {
	last := len(e.args) - 1
	stored := e.sig.Params[last].Pointee().IR().Vec(t.Lanes)
	stride := stored.Size()
	if t.Aligned && t.Lanes == 3 {
		stride += stored.ElemSize()
	}
	align := stored.ElemSize()
	if t.Aligned {
		align = stride
	}
	address := e.element(e.args[last], e.args[last-1], stride)
	if t.Store {
		if t.Half {
			e.args[0] = e.floatToFloat(e.args[0], stored, t.Rounding)
		}
		return e.Store(address, e.args[0], align)
	}
	return e.Convert(ir.OpFExt, e.sig.Result.IR(), e.Load(stored, address, align))
}

// element returns the address of an array's element.
func (e *emitter) element(array, index ir.Value, size int) ir.Value {
	return e.Op(ir.OpPtrAdd, array, e.Flag(e.OpImm(ir.OpMul, index, int64(size)), ir.NoSignedWrap))
}

// mostSelectedLanes is the most lanes that a shuffle chooses among with selects. With more, it
// indexes a private copy. A constant mask folds either way.
const mostSelectedLanes = 8

func (e *emitter) shuffle() ir.Value {
	sources, mask := e.args[:len(e.args)-1], e.args[len(e.args)-1]
	source, lanes := e.F.Type(sources[0]), e.F.Type(mask).Lanes()
	choices := len(sources) * source.Lanes()
	if choices <= mostSelectedLanes {
		var pick func(first, count int) ir.Value
		pick = func(first, count int) ir.Value {
			if count == 1 {
				return e.Splat(e.Extract(sources[first/source.Lanes()], first%source.Lanes()), lanes)
			}
			half := count / 2
			upper := e.OpImm(ir.OpNe, e.OpImm(ir.OpAnd, mask, int64(half)), 0)
			return e.Select(upper, pick(first+half, half), pick(first, half))
		}
		return pick(0, choices)
	}

	size := source.ElemSize()
	table := e.F.NewSlot(ir.Slot{Name: "shuffled", Size: int64(choices * size), Align: source.Size()})
	for i, x := range sources {
		e.Store(e.Offset(table, int64(i*source.Size())), x, source.Size())
	}
	return gather(&e.Builder, lanes, func(lane int) ir.Value {
		index := e.Resize(ir.I64, e.OpImm(ir.OpAnd, e.Extract(mask, lane), int64(choices-1)), false)
		return e.Load(source.Elem(), e.element(table, index, size), size)
	})
}
