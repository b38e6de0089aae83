package opt_test

// A generator of random kernels with no undefined behaviour, in the form that the front end gives:
// variables in slots, and control flow as written. This file has the statements, and
// generate_values_test.go the expressions.

import (
	"fmt"
	"math/rand/v2"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

const (
	windowBytes = 512 // of the output buffer, for each work-item
	scratchSize = 128 // the start of each window, which the kernel reads and writes at random
	inputBytes  = 256
)

// object is memory that the generated code may use.
type object struct {
	address  ir.Value
	size     int
	t        ir.Type // that most accesses have
	holds    ir.Type // that its integers are often extended from
	indexed  bool    // offsets may be computed
	punned   bool
	readOnly bool
	pointer  ir.Type // if not void, address is that of a variable of this type, which points to the object
}

type generator struct {
	*rand.Rand
	module      *ir.Module
	table       *ir.Global
	launch      *launch // nil if the code is for one work-item alone
	shared      *ir.Global
	columnTypes [columnRows]ir.Type
	favourite   ir.Type // if not void, the most common integer type
	callees     []*ir.Func

	f        *ir.Func
	b        *ir.Builder
	objects  []object
	counters []counter
	values   []ir.Value  // that dominate the current block
	compared [2]ir.Value // the last operands of a comparison
	loops    []loopTargets
	fuel     ir.Value // the slot that bounds loops with no counter
	budget   int      // of statements
	uniform  bool     // all work-items get here together
}

type counter struct {
	slot  ir.Value
	limit int // it is not negative, and is below this
}

type loopTargets struct{ next, done ir.BlockID }

// generate makes a module that ends in the kernel (out, in, i32, i64).
func generate(seed uint64, l *launch) *ir.Module {
	return generateSized(seed, l, 4+int(seed%31))
}

func generateSized(seed uint64, l *launch, statements int) *ir.Module {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1)), module: &ir.Module{}, launch: l}
	g.table = &ir.Global{Name: "table", Space: ir.SpaceConstant, Size: 64, Align: 16, ReadOnly: true, Init: make([]byte, 60)}
	for i := range g.table.Init {
		g.table.Init[i] = byte(g.Uint32())
	}
	g.module.Globals = append(g.module.Globals, g.table)
	if l != nil {
		for i := range g.columnTypes {
			g.columnTypes[i] = g.anyType()
		}
		g.shared = &ir.Global{Name: "shared", Space: ir.SpaceLocal, Size: 4 * int64(l.groupSize()), Align: 4}
		g.module.Globals = append(g.module.Globals, g.shared)
	}
	for i := range g.IntN(3) {
		g.helper(fmt.Sprint("helper", i))
	}
	g.kernel(statements)
	return g.module
}

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g *generator) begin(f *ir.Func, budget int) {
	g.module.Funcs = append(g.module.Funcs, f)
	g.f, g.b, g.budget = f, ir.NewBuilder(f, f.NewBlock()), budget
	g.objects = []object{{address: f.GlobalAddr(g.table), size: 64, t: ir.I32, indexed: true, punned: true, readOnly: true}}
	g.counters, g.values, g.loops, g.uniform = nil, nil, nil, false
	g.compared = [2]ir.Value{}
	for i, p := range f.Params {
		if !p.Type.IsPtr() {
			g.values = append(g.values, f.Param(i))
		}
	}
	g.fuel = f.NewSlot(ir.Slot{Name: "fuel", Size: 4, Align: 4})
	g.b.Store(g.fuel, f.ConstInt(ir.I32, 12), 4)
}

func (g *generator) helper(name string) {
	space := pick(g, ir.SpacePrivate, ir.SpaceGeneric)
	f := &ir.Func{
		Name: name, Linkage: ir.Internal, Result: g.anyType(), Inline: pick(g, ir.InlineDefault, ir.InlineAlways, ir.InlineNever),
		Params: []ir.Param{{Name: "p", Type: ir.Ptr(space)}, {Name: "x", Type: g.anyType()}, {Name: "y", Type: ir.I32}},
	}
	g.begin(f, 2+g.IntN(6))
	g.objects = append(g.objects, object{address: f.Param(0), size: 8, t: ir.I32, indexed: g.oneIn(4), punned: g.oneIn(2)})
	g.declare(1 + g.IntN(2))
	g.statements(2)
	g.b.Return(g.value(f.Result, 2))
	g.callees = append(g.callees, f)
}

func (g *generator) kernel(statements int) {
	global := ir.Ptr(ir.SpaceGlobal)
	f := &ir.Func{Name: "random", Kernel: &ir.KernelInfo{}, Params: []ir.Param{
		{Name: "out", Type: global}, {Name: "in", Type: global}, {Name: "a", Type: ir.I32}, {Name: "b", Type: ir.I64},
	}}
	if g.launch != nil {
		f.Params = append(f.Params, ir.Param{Name: "strided", Type: global}, ir.Param{Name: "columns", Type: global}, ir.Param{Name: "totals", Type: global})
	}
	g.begin(f, statements)
	b := g.b
	id := g.linearID(ir.QueryGlobalID, ir.I64)
	window := b.Op(ir.OpPtrAdd, f.Param(0), b.OpImm(ir.OpMul, id, windowBytes))
	g.values = append(g.values, id, b.Resize(ir.I32, id, false), b.Query(ir.QueryLocalID, 0), b.Query(ir.QueryGroupID, 0))
	g.objects = append(g.objects,
		object{address: f.Param(1), size: inputBytes, t: g.anyType(), indexed: true, punned: true, readOnly: true},
		object{address: window, size: scratchSize, t: g.anyType(), indexed: true, punned: g.oneIn(2)})
	first := len(g.objects)
	g.declare(2 + g.IntN(4))
	declared := g.objects[first:]
	if g.oneIn(2) {
		g.declarePointer()
	}
	g.uniform = g.launch != nil && g.launch.together
	for g.budget > 0 {
		g.statement(3)
	}
	at := scratchSize
	for _, o := range declared {
		if !g.oneIn(6) {
			b.Copy(b.Offset(window, int64(at)), o.address, int64(o.size), 1)
		}
		at += o.size
	}
	b.Return(ir.None)
}

// declare adds variables of up to 64 bytes, and gives every byte a value.
func (g *generator) declare(count int) {
	for range count {
		o := object{t: g.anyType(), indexed: g.oneIn(4), punned: g.oneIn(3)}
		o.size = o.t.Size()
		if g.oneIn(2) {
			o.size *= min(pick(g, 2, 4, 8), 64/o.size)
		}
		o.address = g.f.NewSlot(ir.Slot{Name: "v", Size: int64(o.size), Align: 16})
		o.holds = pick(g, ir.Void, ir.Void, ir.Void, ir.Bool, ir.I32)
		switch kind := g.IntN(5); {
		case o.holds != ir.Void:
			g.b.Zero(o.address, int64(o.size), 1)
		case kind == 0:
			g.b.Emit(ir.OpFill, ir.Void, 1, o.address, g.value(ir.I8, 0), g.f.ConstInt(ir.I64, int64(o.size)))
		case kind == 1:
			g.b.Copy(o.address, g.b.Offset(g.f.GlobalAddr(g.table), int64(g.IntN(65-o.size))), int64(o.size), 1)
			o.readOnly = g.oneIn(2)
		default:
			for at := 0; at < o.size; at += o.t.Size() {
				g.b.Store(g.b.Offset(o.address, int64(at)), g.storable(g.value(o.t, 1)), 1)
			}
		}
		g.objects = append(g.objects, o)
	}
}

// declarePointer adds a pointer to 8 bytes of another object.
func (g *generator) declarePointer() {
	o := object{size: 8, t: g.intType(), indexed: g.oneIn(4), pointer: ir.Ptr(pick(g, ir.SpaceGlobal, ir.SpaceGeneric, ir.SpaceGeneric))}
	o.address = g.f.NewSlot(ir.Slot{Name: "p", Size: 8, Align: 8})
	g.aim(o)
	g.objects = append(g.objects, o)
}

func (g *generator) aim(pointer object) {
	for {
		o := g.object(true)
		if o.size < 8 || o.pointer == ir.Void && pointer.pointer.Space == ir.SpaceGlobal && g.f.Type(o.address) != pointer.pointer {
			continue
		}
		ptr := g.b.Convert(ir.OpSpaceCast, pointer.pointer, g.address(o, 8))
		if g.oneIn(5) {
			ptr = g.b.Convert(ir.OpPtrToInt, ir.I64, ptr)
		}
		g.b.Store(pointer.address, ptr, 8)
		return
	}
}

func (g *generator) statements(depth int) {
	for range 1 + g.IntN(3) {
		g.statement(depth)
	}
}

// within generates into a block. What is defined there does not outlive it.
func (g *generator) within(block ir.BlockID, uniform bool, body func()) {
	values, wasUniform := len(g.values), g.uniform
	g.b.Block, g.uniform = block, g.uniform && uniform
	body()
	g.values, g.uniform = g.values[:values], wasUniform
}

func (g *generator) statement(depth int) {
	g.budget--
	kind := g.IntN(20)
	if depth == 0 || g.budget <= 0 {
		kind = 9 + g.IntN(11)
	}
	switch kind {
	case 0, 1, 2, 3:
		g.ifStatement(depth)
	case 4, 5, 6:
		g.countedLoop(depth)
	case 7:
		g.fuelledLoop(depth)
	case 8:
		g.leave()
	case 9:
		g.copyOrFill()
	case 10, 15, 16:
		if g.inLaunch() {
			g.groupStatement()
		}
	case 11, 12:
		g.update()
	case 14:
		g.storeEitherWay()
	case 13:
		if o := g.objects[len(g.objects)-1]; o.pointer != ir.Void {
			g.aim(o)
		}
	default:
		o := g.object(true)
		t := g.accessType(o)
		x := g.storable(g.value(t, 1+g.IntN(3)))
		if t.IsInt() && o.holds != ir.Void && !g.oneIn(8) {
			x = g.b.Resize(t, g.value(t.WithElem(o.holds), g.IntN(2)), o.holds != ir.Bool)
		}
		if store := g.b.Store(g.address(o, t.Size()), x, 1); g.oneIn(100) {
			g.b.Flag(store, ir.Volatile)
		}
	}
}

// update is x += y, a few times over.
func (g *generator) update() {
	o := g.object(true)
	t := g.accessType(o)
	address := g.address(o, t.Size())
	accumulate := func() {
		op := ir.OpFAdd
		if t.IsInt() {
			op = pick(g, ir.OpAdd, ir.OpXor, ir.OpMul)
		}
		g.b.Store(address, g.storable(g.b.Op(op, g.b.Load(t, address, 1), g.value(t, 1))), 1)
	}
	if accumulate(); g.oneIn(2) && len(g.counters) < 3 {
		g.repeat(false, accumulate)
	}
}

// storeEitherWay makes both arms of a branch update memory, most often at the same address.
func (g *generator) storeEitherWay() {
	arms, join := [2]ir.BlockID{g.f.NewBlock(), g.f.NewBlock()}, g.f.NewBlock()
	g.b.Branch(g.value(ir.Bool, 1), arms[0], arms[1])
	random, seed := g.Rand, g.Uint64()
	for _, arm := range arms {
		g.within(arm, false, func() {
			g.Rand = rand.New(rand.NewPCG(seed, random.Uint64N(8)/7))
			o := g.object(true)
			address := g.address(o, o.t.Size())
			g.Rand = random
			x := g.constant(o.t)
			if o.t.IsInt() {
				x = g.b.Op(pick(g, commonOps...), g.b.Load(o.t, address, 1), x)
			}
			g.b.Store(address, x, 1)
			g.b.Jump(join)
		})
	}
	g.b.Block = join
}

func (g *generator) ifStatement(depth int) {
	then, otherwise, join := g.f.NewBlock(), g.f.NewBlock(), g.f.NewBlock()
	g.f.Blocks[then].Cold = g.oneIn(10)
	g.within(g.b.Block, true, func() { g.branch(then, otherwise, 2) })
	for _, arm := range []ir.BlockID{then, otherwise} {
		g.within(arm, false, func() {
			if arm == then || g.oneIn(2) {
				g.statements(depth - 1)
			}
			g.b.Jump(join)
		})
	}
	g.b.Block = join
}

// branch ends the block with a test that may be joined by && and ||.
func (g *generator) branch(ifTrue, ifFalse ir.BlockID, depth int) {
	if depth == 0 || g.oneIn(2) {
		g.b.Branch(g.value(ir.Bool, 2), ifTrue, ifFalse)
		return
	}
	second := g.f.NewBlock()
	g.within(g.b.Block, true, func() {
		if g.oneIn(2) {
			g.branch(second, ifFalse, depth-1)
		} else {
			g.branch(ifTrue, second, depth-1)
		}
	})
	g.within(second, true, func() { g.branch(ifTrue, ifFalse, depth-1) })
}

func (g *generator) countedLoop(depth int) { g.repeat(true, func() { g.statements(depth - 1) }) }

// repeat makes a for loop that counts up or down, from 0 or from a computed base.
func (g *generator) repeat(mayLeave bool, body func()) {
	f, b := g.f, g.b
	head, first, next, done := f.NewBlock(), f.NewBlock(), f.NewBlock(), f.NewBlock()
	f.Blocks[head].Unroll = pick(g, ir.UnrollDefault, ir.UnrollDefault, ir.UnrollFully, ir.UnrollNever, 2)
	c := counter{slot: f.NewSlot(ir.Slot{Name: "i", Size: 8, Align: 8}), limit: 1 + g.IntN(8)}
	low, high := f.ConstInt(ir.I32, int64(g.IntN(3))), f.ConstInt(ir.I32, int64(c.limit))
	uniform := g.oneIn(2)
	switch kind := g.IntN(5); {
	case uniform:
	case kind == 0:
		high = b.OpImm(ir.OpURem, g.value(ir.I32, 1), int64(c.limit+1))
	case kind == 1:
		low = b.OpImm(ir.OpAnd, g.value(ir.I32, 1), 3)
		high = b.Flag(b.OpImm(ir.OpAdd, low, int64(c.limit)), ir.NoSignedWrap)
		c.limit += 3
	case kind == 2 && len(g.counters) > 0:
		low = b.Load(ir.I32, pick(g, g.counters...).slot, 4)
	}
	t := pick(g, ir.I32, ir.I32, ir.I64) // others read the counter's low half
	low, high = b.Resize(t, low, true), b.Resize(t, high, true)
	down, step := g.oneIn(4), int64(pick(g, 1, 1, 1, 2, 3))
	if down {
		b.Store(c.slot, b.OpImm(ir.OpSub, high, 1), 4)
		step = -step
	} else {
		b.Store(c.slot, low, 4)
	}
	b.Jump(head)
	b.Block = head
	if i := b.Load(t, c.slot, 4); down {
		b.Branch(b.Op(ir.OpSLt, i, low), done, first)
	} else {
		b.Branch(b.Op(pick(g, ir.OpSLt, ir.OpULt), i, high), first, done)
	}
	outer := g.loops
	g.counters, g.loops = append(g.counters, c), append(g.loops, loopTargets{next, done})
	if g.uniform && uniform || !mayLeave {
		g.loops = nil // no work-item may leave a loop that holds a barrier
	}
	g.within(first, uniform, func() { body(); b.Jump(next) })
	g.counters, g.loops = g.counters[:len(g.counters)-1], outer
	b.Block = next
	b.Store(c.slot, b.Flag(b.OpImm(ir.OpAdd, b.Load(t, c.slot, 4), step), pick(g, ir.NoSignedWrap, ir.NoSignedWrap, 0)), 4)
	b.Jump(head)
	b.Block = done
}

// fuelledLoop makes a loop with a computed test, which a goto may enter in the middle.
func (g *generator) fuelledLoop(depth int) {
	f, b := g.f, g.b
	top, middle, test, again, done := f.NewBlock(), f.NewBlock(), f.NewBlock(), f.NewBlock(), f.NewBlock()
	if g.oneIn(3) {
		b.Branch(g.value(ir.Bool, 1), top, middle)
	} else {
		b.Jump(pick(g, top, test))
	}
	g.loops = append(g.loops, loopTargets{test, done})
	g.within(top, false, func() { g.statements(depth - 1); b.Jump(middle) })
	g.within(middle, false, func() { g.statement(depth - 1); b.Jump(test) })
	g.loops = g.loops[:len(g.loops)-1]
	b.Block = test
	left := b.OpImm(ir.OpSub, b.Load(ir.I32, g.fuel, 4), 1)
	b.Store(g.fuel, left, 4)
	b.Branch(b.OpImm(ir.OpSLe, left, 0), done, again)
	g.within(again, false, func() { g.branch(top, done, 1) })
	b.Block = done
}

// leave makes a conditional break or continue of any loop around, or a return.
func (g *generator) leave() {
	mayReturn := g.f.Kernel == nil || g.launch != nil && !g.launch.together
	if len(g.loops) == 0 && !mayReturn {
		return
	}
	away, stay := g.f.NewBlock(), g.f.NewBlock()
	g.b.Branch(g.value(ir.Bool, 2), away, stay)
	g.within(away, false, func() {
		switch {
		case len(g.loops) > 0 && (!mayReturn || !g.oneIn(4)):
			loop := pick(g, g.loops...)
			g.b.Jump(pick(g, loop.next, loop.done))
		case g.f.Kernel != nil:
			g.b.Return(ir.None)
		default:
			g.b.Return(g.value(g.f.Result, 1))
		}
	})
	g.b.Block = stay
}

func (g *generator) copyOrFill() {
	to, from := g.object(true), g.object(false)
	size := 1 + g.IntN(min(to.size, from.size))
	if g.oneIn(2) {
		size = min(to.size, from.size)
	}
	if to == from || to.pointer != from.pointer || g.oneIn(4) {
		g.b.Emit(ir.OpFill, ir.Void, 1, g.address(to, size), g.value(ir.I8, 1), g.f.ConstInt(ir.I64, int64(size)))
	} else {
		g.b.Copy(g.address(to, size), g.address(from, size), int64(size), 1)
	}
}

func (g *generator) object(writable bool) object {
	for {
		if o := pick(g, g.objects...); !writable || !o.readOnly {
			return o
		}
	}
}

func (g *generator) accessType(o object) ir.Type {
	if t := g.anyType(); o.punned && t.Size() <= o.size && g.oneIn(2) {
		return t
	}
	return o.t
}

// address points to size bytes within o.
func (g *generator) address(o object, size int) ir.Value {
	b, ptr, places := g.b, o.address, o.size/size
	if o.pointer != ir.Void {
		ptr = b.Load(o.pointer, ptr, 8)
	}
	if g.oneIn(8) && g.f.Type(ptr).Space != ir.SpaceConstant {
		ptr = b.Convert(ir.OpSpaceCast, ir.Ptr(ir.SpaceGeneric), ptr)
	}
	var index ir.Value
	switch kind := g.IntN(6); {
	case kind == 0 && o.punned:
		return b.Offset(ptr, int64(g.IntN(o.size-size+1)))
	case kind <= 2 && len(g.counters) > 0 && (o.indexed || g.oneIn(2)):
		c := pick(g, g.counters...)
		if index = b.Load(ir.I32, c.slot, 4); c.limit > places {
			index = b.OpImm(ir.OpSRem, index, int64(places))
		} else {
			index = b.Flag(b.OpImm(ir.OpAdd, index, int64(g.IntN(places-c.limit+1))), ir.NoSignedWrap)
		}
	case kind <= 3 && o.indexed:
		span := 1 + g.IntN(places)
		index = b.OpImm(ir.OpAdd, b.OpImm(ir.OpURem, g.value(ir.I32, 1), int64(span)), int64(g.IntN(places-span+1)))
	case kind == 4 && o.indexed && g.oneIn(2):
		return b.Select(g.value(ir.Bool, 1), ptr, b.Offset(ptr, int64(o.size-size)))
	default:
		return b.Offset(ptr, int64(g.IntN(places)*size))
	}
	return b.Op(ir.OpPtrAdd, ptr, b.OpImm(ir.OpMul, b.Resize(ir.I64, index, g.oneIn(2)), int64(size)))
}
