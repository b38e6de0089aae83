package widen

// Atomic operations have no vector form, so the active lanes take turns, unless they share an address.

import "github.com/trefoil-cl/trefoil/internal/ir"

func (e *emitter) atomic(v ir.Value) {
	op, t, args := e.src.Op(v), e.src.Type(v), e.src.Args(v)
	sameInEveryLane := true
	for _, arg := range args {
		sameInEveryLane = sameInEveryLane && e.a.shape(arg).isUniform()
	}
	var operands [3]ir.Value
	if e.width == 1 || sameInEveryLane && (op == ir.OpAtomicLoad || op == ir.OpAtomicStore) {
		for i, arg := range args {
			operands[i] = e.scalar(arg)
		}
		e.define(v, e.scalarAtomic(v, operands[:len(args)]))
		return
	}

	if in := e.src.Instr(v); e.Optimise && op == ir.OpAtomicRMW && in.Sync().RMW != ir.RMWExchange && e.a.shape(args[0]).isUniform() {
		e.combineAtomics(v)
		return
	}

	var fetch [3]func(lane ir.Value) ir.Value
	fetch[0] = e.laneAddress(args[0])
	for i, arg := range args[1:] {
		fetch[1+i] = e.laneValue(arg)
	}
	results := ir.None
	if t != ir.Void && e.isUsed(v) {
		results = e.laneArray(t)
	}
	// All operands come first: a processor may hold each load until it knows where earlier stores go.
	turns := func(lanes ...ir.Value) {
		var operands [lanesAtOnce][3]ir.Value
		for n, lane := range lanes {
			for i := range args {
				operands[n][i] = fetch[i](lane)
			}
		}
		for n, lane := range lanes {
			if old := e.scalarAtomic(v, operands[n][:len(args)]); results != ir.None {
				e.Store(e.element(results, t, lane), old, t.Size())
			}
		}
	}
	if e.Optimise && e.src.Type(args[0]).Space == ir.SpaceLocal && !e.F.Blocks[e.Block].Cold {
		e.forLanes(turns)
	} else {
		e.forEachLane(func(lane ir.Value) { turns(lane) })
	}
	if results != ir.None {
		e.define(v, e.Load(e.wide(t), results, t.Size()))
	}
}

// combineAtomics does the operations of all lanes on one address as one, and gives each lane the
// result that it would have had in its turn.
func (e *emitter) combineAtomics(v ir.Value) {
	t, op := e.src.Type(v), e.src.Instr(v).Sync().RMW.Op()
	combine := op
	if op == ir.OpSub {
		combine = ir.OpAdd
	}
	nothing := e.F.Const(e.wide(t), neutral(combine, t))
	earlier := func(x ir.Value, distance int) ir.Value {
		return e.pick(nothing, x, func(lane int) int { return e.width + lane - distance })
	}
	sums := e.Select(e.mask, e.vector(e.src.Arg(v, 1)), nothing)
	for distance := 1; distance < e.width; distance *= 2 {
		sums = e.Op(combine, sums, earlier(sums, distance))
	}
	old := e.scalarAtomic(v, []ir.Value{e.scalar(e.src.Arg(v, 0)), e.Extract(sums, e.width-1)})
	e.define(v, e.Op(op, e.Splat(old, e.width), earlier(sums, 1)))
}

func (e *emitter) isUsed(v ir.Value) bool {
	if e.used == nil {
		e.used = make([]bool, e.src.NumValues())
		eachOperand(e.src, func(_ ir.Value, _ int, arg ir.Value) { e.used[arg] = true })
	}
	return e.used[v]
}

// scalarAtomic does v's operation for one work-item. One thread runs a whole work-group, so on
// local memory plain accesses serve.
func (e *emitter) scalarAtomic(v ir.Value, args []ir.Value) ir.Value {
	in := *e.src.Instr(v)
	if e.src.Type(e.src.Arg(v, 0)).Space != ir.SpaceLocal {
		return e.Emit(in.Op, in.Type, in.Aux, args...)
	}
	if in.Op == ir.OpAtomicStore {
		return e.Store(args[0], args[1], e.F.Type(args[1]).Size())
	}
	old := e.Load(in.Type, args[0], in.Type.Size())
	var next ir.Value
	switch combine := in.Sync().RMW.Op(); {
	case in.Op == ir.OpAtomicLoad:
		return old
	case in.Op == ir.OpAtomicCAS:
		next = e.Select(e.Op(ir.OpEq, old, args[1]), args[2], old)
	case combine == ir.OpInvalid:
		next = args[1]
	default:
		next = e.Op(combine, old, args[1])
	}
	e.Store(args[0], next, in.Type.Size())
	return old
}

// forEachLane runs body with the i64 number of each active lane, lowest first.
func (e *emitter) forEachLane(body func(lane ir.Value)) {
	first, header := e.maskBits(e.mask), newBlockLike(&e.Builder)
	e.Jump(header)
	e.Block = header
	left := e.F.NewPhi(header, e.F.Type(first), first)
	body(e.Resize(ir.I64, e.Op(ir.OpCtz, left), false))
	rest, done := e.Op(ir.OpAnd, left, e.OpImm(ir.OpAdd, left, -1)), newBlockLike(&e.Builder)
	e.Branch(e.OpImm(ir.OpNe, rest, 0), header, done)
	e.F.AddArg(left, rest)
	e.Block = done
}

const lanesAtOnce = 8

// forLanes is forEachLane for a body that costs less than finding the next lane. When all lanes are
// active, it takes several at once.
func (e *emitter) forLanes(body func(lanes ...ir.Value)) {
	lanes := make([]ir.Value, min(e.width, lanesAtOnce))
	all, some, done := newBlockLike(&e.Builder), newBlockLike(&e.Builder), newBlockLike(&e.Builder)
	e.Branch(e.allLanes(e.mask), all, some)
	e.Block = all
	countedLoop(&e.Builder, e.F.ConstInt(ir.I64, int64(e.width)), int64(len(lanes)), func(first ir.Value) {
		for i := range lanes {
			lanes[i] = e.OpImm(ir.OpAdd, first, int64(i))
		}
		body(lanes...)
	})
	e.Jump(done)
	e.Block = some
	e.forEachLane(func(lane ir.Value) { body(lane) })
	e.Jump(done)
	e.Block = done
}

func (out *output) laneArray(t ir.Type) ir.Value {
	return out.F.NewSlot(wideSlot(ir.Slot{Size: int64(t.Size()), Align: t.Size()}, out.width))
}

func (out *output) element(array ir.Value, t ir.Type, lane ir.Value) ir.Value {
	return out.Op(ir.OpPtrAdd, array, out.times(lane, int64(t.Size())))
}

// lanesOf returns a function that fetches the lane of a vector that a run-time number names.
func (out *output) lanesOf(vector ir.Value) func(lane ir.Value) ir.Value {
	t := out.F.Type(vector).Elem()
	if t.IsBool() {
		fetch := out.lanesOf(out.Resize(out.wide(ir.I32), vector, true))
		return func(lane ir.Value) ir.Value { return out.OpImm(ir.OpNe, fetch(lane), 0) }
	}
	array := out.laneArray(t)
	out.Store(array, vector, t.Size())
	return func(lane ir.Value) ir.Value { return out.Load(t, out.element(array, t, lane), t.Size()) }
}

func (e *emitter) laneValue(v ir.Value) func(lane ir.Value) ir.Value {
	if e.a.shape(v).isUniform() {
		x := e.scalar(v)
		return func(ir.Value) ir.Value { return x }
	}
	return e.lanesOf(e.vector(v))
}

func (e *emitter) laneAddress(ptr ir.Value) func(lane ir.Value) ir.Value {
	addr := e.a.address(ptr)
	if addr.shape.kind == strided {
		first := e.scalar(ptr)
		return func(lane ir.Value) ir.Value { return e.Op(ir.OpPtrAdd, first, e.times(lane, addr.shape.stride)) }
	}
	pointer, indices, scale := e.indexed(ptr, &addr)
	index := e.lanesOf(indices)
	return func(lane ir.Value) ir.Value {
		return e.Op(ir.OpPtrAdd, pointer, e.times(e.Resize(ir.I64, index(lane), true), int64(scale)))
	}
}
