package builtin

// This file writes out the built-ins that are one query of the launch. Those that are computed from
// several are in lib/work_item.cl.

import (
	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

func workItemOf(sig clstd.Signature) emitFunc {
	switch sig.Name {
	case "get_global_id":
		return byDimension(ir.QueryGlobalID, 0)
	case "get_local_id":
		return byDimension(ir.QueryLocalID, 0)
	case "get_group_id":
		return byDimension(ir.QueryGroupID, 0)
	case "get_global_offset":
		return byDimension(ir.QueryGlobalOffset, 0)
	case "get_global_size":
		return byDimension(ir.QueryGlobalSize, 1)
	case "get_local_size":
		return byDimension(ir.QueryLocalSize, 1)
	case "get_enqueued_local_size":
		return byDimension(ir.QueryEnqueuedLocalSize, 1)
	case "get_num_groups":
		return byDimension(ir.QueryNumGroups, 1)
	case "get_work_dim":
		return narrowQuery(ir.QueryWorkDim)
	case "get_max_sub_group_size":
		return narrowQuery(ir.QuerySubGroupSize)
	case "sub_group_shuffle", "sub_group_broadcast":
		return (*emitter).subGroupShuffle
	}
	return nil
}

const dimensions = 3

// byDimension answers a query, with beyond for a dimension that no launch has.
func byDimension(kind ir.QueryKind, beyond int64) emitFunc {
	return func(e *emitter) ir.Value {
		dim, answer := e.args[0], e.F.ConstInt(ir.I64, beyond)
		if known, ok := e.F.ConstBits(dim); ok {
			if known < dimensions {
				return e.Query(kind, int(known))
			}
			return answer
		}
		for d := dimensions - 1; d >= 0; d-- {
			answer = e.Select(e.OpImm(ir.OpEq, dim, int64(d)), e.Query(kind, d), answer)
		}
		return answer
	}
}

func narrowQuery(kind ir.QueryKind) emitFunc {
	return func(e *emitter) ir.Value { return e.Convert(ir.OpTrunc, ir.I32, e.Query(kind, 0)) }
}

func (e *emitter) subGroupShuffle() ir.Value {
	t := e.F.Type(e.args[0])
	return gather(&e.Builder, t.Lanes(), func(lane int) ir.Value {
		return e.Emit(ir.OpSubGroupShuffle, t.Elem(), 0, e.Extract(e.args[0], lane), e.args[1])
	})
}

// gather builds a value lane by lane. Lanes of no type give none.
func gather(b *ir.Builder, count int, lane func(int) ir.Value) ir.Value {
	lanes := make([]ir.Value, count)
	for i := range lanes {
		lanes[i] = lane(i)
	}
	if count == 1 || b.F.Type(lanes[0]) == ir.Void {
		return lanes[0]
	}
	return b.Vector(lanes...)
}
