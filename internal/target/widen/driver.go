package widen

// The driver is the entry function: a loop over work-groups, and within it, for each region of
// the kernel, a loop over the vectors of the group. All vectors finish a region before any starts
// the next, which is all that a barrier asks.

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/opt"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

type driver struct {
	*output
	cut
	shapes      []shape
	slotStrides []int64    // of a kernel without barriers
	private     []ir.Value // for each slot of a kernel with barriers: the copies of all vectors
	vectorBytes []int64    // and the size of one vector's

	shared map[*carried]variable
	frames map[*carried]ir.Value
	alive  carried  // in a ragged kernel, the lanes that reached the last barrier
	next   variable // the region to run next, or 0 at the end
}

// position is the vector being run.
type position struct {
	group, local [3]ir.Value
	number       ir.Value // counts the group's vectors
	mask         ir.Value
}

// idShapes lists the shapes of the kernel's parameters: within one vector, or across a work-group.
func idShapes(args int, ids []id, acrossGroup bool) []shape {
	shapes := slices.Repeat([]shape{uniformShape}, args+len(ids))
	for i, id := range ids {
		switch {
		case id.kind == ir.QueryGroupID:
		case acrossGroup:
			shapes[args+i] = varyingShape
		case id.dim == 0:
			shapes[args+i] = stridedShape(1)
		}
	}
	return shapes
}

// idLows tells, for each of the kernel's parameters, how a vector's first id is aligned.
func (w *widener) idLows() []lowBits {
	lows := make([]lowBits, w.args+len(w.ids))
	for i, id := range w.ids {
		switch size := w.Facts.LocalSize[0]; {
		case id.dim != 0:
		case id.kind == ir.QueryLocalID:
			lows[w.args+i] = lowBitsOf(bits.TrailingZeros(uint(w.width)), 0)
		case id.kind == ir.QueryGlobalID && w.Facts.ZeroOffset && size != 0:
			lows[w.args+i] = lowBitsOf(bits.TrailingZeros(uint(w.width)|uint(size)), 0)
		}
	}
	return lows
}

// idParam returns the kernel's parameter for an id, which it adds if need be.
func (w *widener) idParam(kernel *ir.Func, wanted id) ir.Value {
	if !slices.Contains(w.ids, wanted) {
		w.ids, kernel.Params = append(w.ids, wanted), append(kernel.Params, ir.Param{Name: "id", Type: ir.I64})
	}
	return kernel.Param(w.args + slices.Index(w.ids, wanted))
}

func (w *widener) emitKernel(kernel *structure) *ir.Func {
	f := kernel.f
	entry := &ir.Func{Name: f.Name, Params: slices.Clone(f.Params[:w.args]), Pos: f.Pos}
	d := driver{output: w.newOutput(entry), shapes: idShapes(w.args, w.ids, false)}
	d.slotStrides = interleaveSlots(f, w.width)
	if w.barriers {
		d.cutKernel(f)
	}
	var groupID [3]ir.Value
	for dim := range groupID {
		groupID[dim] = launchValue(&d.Builder, &w.Facts, ir.QueryGroupID, dim)
	}
	first := groupID[0]
	countedLoop(&d.Builder, groupField(&d.Builder, ir.I64, unsafe.Offsetof(group.Count)), 1, func(i ir.Value) {
		groupID[0] = d.Op(ir.OpAdd, first, i)
		if w.barriers {
			d.runRegions(groupID)
			return
		}
		a := w.analyse(kernel, d.shapes, w.idLows(), d.slotStrides)
		d.forEachVector(groupID, 0, func(at position) { d.newEmitter(a, d.kernelParams(at)).emit(at.mask) })
	})
	d.Return(ir.None)
	d.finish()
	return entry
}

// cutKernel gives each vector its own private variables, as parameters, and finds the regions.
func (d *driver) cutKernel(f *ir.Func) {
	acrossGroup := idShapes(d.args, d.ids, true)
	eachOperand(f, func(_ ir.Value, _ int, arg ir.Value) {
		if f.Op(arg) != ir.OpSlot {
			return
		}
		i := f.Instr(arg).Aux
		vector := wideSlot(f.Slots[i], d.width)
		d.private = append(d.private, d.F.NewSlot(wideSlot(vector, d.maxVectors())))
		d.vectorBytes = append(d.vectorBytes, laneBytes(vector))
		d.shapes, acrossGroup = append(d.shapes, stridedShape(d.slotStrides[i])), append(acrossGroup, varyingShape)
		f.Params = append(f.Params, ir.Param{Name: f.Slots[i].Name, Type: f.Type(arg), NoAlias: true})
		f.Replace(arg, f.Param(len(f.Params)-1))
	})
	f.ResolveAliases()
	d.cut = d.cutAtBarriers(f, d.shapes, acrossGroup)
	d.shared, d.frames = map[*carried]variable{}, map[*carried]ir.Value{}
	d.alive, d.next = carried{t: ir.Bool, shape: d.resultShape()}, d.vars.declare(ir.I32)
}

// loopSizes returns the extents of the loops over a group. 0 is a size known only at run time.
func (w *widener) loopSizes() [3]int {
	x, y, z := int(w.Facts.LocalSize[0]), int(w.Facts.LocalSize[1]), int(w.Facts.LocalSize[2])
	if w.linear {
		return [3]int{x * y * z, 1, 1}
	}
	return [3]int{x, y, z}
}

func (w *widener) maxVectors() int {
	switch size := w.loopSizes(); {
	case size[0] != 0:
		return (size[0] + w.width - 1) / w.width * size[1] * size[2]
	case w.linear:
		return abi.MaxGroupSize / w.width
	}
	return abi.MaxGroupSize
}

// forEachVector stops after a number of work-items, unless that is 0.
func (d *driver) forEachVector(groupID [3]ir.Value, items int, body func(position)) {
	var size [3]ir.Value
	for dim := range size {
		size[dim] = launchValue(&d.Builder, &d.Facts, ir.QueryLocalSize, dim)
	}
	known := d.loopSizes()
	if d.linear {
		one := d.F.Const(ir.I64, 1)
		size = [3]ir.Value{d.Op(ir.OpMul, d.Op(ir.OpMul, size[0], size[1]), size[2]), one, one}
		if known[0] != 0 {
			size[0] = d.F.ConstInt(ir.I64, int64(known[0]))
		}
	}
	if items != 0 {
		size[0], known[0] = d.F.ConstInt(ir.I64, int64(items)), items
	}
	count := d.vars.declare(ir.I64)
	d.vars.write(count, d.Block, d.F.Const(ir.I64, 0))
	countedLoop(&d.Builder, size[2], 1, func(z ir.Value) {
		countedLoop(&d.Builder, size[1], 1, func(y ir.Value) {
			countedLoop(&d.Builder, size[0], int64(d.width), func(x ir.Value) {
				at := position{groupID, [3]ir.Value{x, y, z}, d.vars.read(count, d.Block), d.fullMask()}
				if d.width > 1 && (known[0] == 0 || known[0]%d.width != 0) {
					left := d.Resize(ir.I32, d.Op(ir.OpSub, size[0], x), false)
					at.mask = d.Op(ir.OpSLt, d.ramp(ir.I32, 1), d.Splat(left, d.width))
				}
				body(at)
				d.vars.write(count, d.Block, d.OpImm(ir.OpAdd, at.number, 1))
			})
		})
	})
}

func (d *driver) kernelParams(at position) []ir.Value {
	var params []ir.Value
	for i := range d.args {
		params = append(params, d.F.Param(i))
	}
	for _, id := range d.ids {
		value := at.local[id.dim]
		switch id.kind {
		case ir.QueryGroupID:
			value = at.group[id.dim]
		case ir.QueryGlobalID:
			value = d.Op(ir.OpAdd, firstGlobalID(&d.Builder, &d.Facts, at.group[id.dim], id.dim), value)
		}
		params = append(params, value)
	}
	for i, slot := range d.private {
		params = append(params, d.Op(ir.OpPtrAdd, slot, d.times(at.number, d.vectorBytes[i])))
	}
	return params
}

func (d *driver) runRegions(groupID [3]ir.Value) {
	// Region 0 is never resumed, so starts[0] stands for the end.
	starts := make([]ir.BlockID, len(d.regions))
	for i, r := range d.regions {
		starts[i] = d.F.NewBlock()
		for _, x := range r.carried {
			if x.shared && d.shared[x] == 0 {
				d.shared[x] = d.vars.declare(x.t)
				d.vars.write(d.shared[x], d.Block, d.F.Undef(x.t))
			}
		}
	}
	for i, r := range d.regions {
		if i > 0 {
			d.Block = starts[i]
		}
		exits := d.runRegion(r, i > 0, groupID)
		for _, exit := range exits[:len(exits)-1] {
			other := d.F.NewBlock()
			d.Branch(d.OpImm(ir.OpEq, d.vars.read(d.next, d.Block), int64(exit)), starts[exit], other)
			d.Block = other
		}
		d.Jump(starts[exits[len(exits)-1]])
	}
	d.Block = starts[0]
}

// runRegion runs a region for every vector. It returns the values that next may then have.
func (d *driver) runRegion(r *region, resumed bool, groupID [3]ir.Value) []int {
	if d.Optimise {
		opt.Simplify(r.f)
	}
	shapes, incoming := slices.Clone(d.shapes), make([]ir.Value, len(r.carried))
	for i, x := range r.carried {
		if shapes = append(shapes, x.shape); x.shared {
			incoming[i] = d.vars.read(d.shared[x], d.Block)
		}
	}
	var exits []int
	if d.ragged || returns(r.f) {
		exits = append(exits, 0)
	}
	a := d.analyse(restructure(r.f), shapes, d.idLows(), nil)
	d.vars.write(d.next, d.Block, d.F.Const(ir.I32, 0))
	d.forEachVector(groupID, d.busyItems(r), func(at position) {
		skip := ir.NoBlock
		if d.ragged {
			at.mask, skip = d.takeAlive(at, resumed)
		}
		for i, x := range r.carried {
			if !x.shared {
				incoming[i] = d.restore(x, at)
			}
		}
		e := d.newEmitter(a, append(d.kernelParams(at), incoming...))
		e.onExit = func(e *emitter, call ir.Value) {
			to := d.regionAfter(e.src, call)
			d.reachBarrier(e, call, r, to, at)
			if !slices.Contains(exits, to) {
				exits = append(exits, to)
			}
		}
		e.emit(at.mask)
		if skip != ir.NoBlock {
			d.Jump(skip)
			d.Block = skip
		}
	})
	if len(exits) == 0 { // the region never ends
		return []int{0}
	}
	return exits
}

// returns reports whether a region can end other than at a barrier.
func returns(f *ir.Func) bool {
	reached := make([]bool, len(f.Blocks))
	for _, b := range f.ReversePostorder() {
		block := &f.Blocks[b]
		reached[b] = b == 0 || slices.ContainsFunc(block.Preds, func(pred ir.BlockID) bool { return reached[pred] })
		if slices.ContainsFunc(block.Values, func(v ir.Value) bool { return f.Op(v) == ir.OpCall && !f.Callee(v).Defined() }) {
			reached[b] = false
		}
		if reached[b] && len(block.Succs) == 0 {
			return true
		}
	}
	return false
}
