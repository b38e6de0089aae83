package widen

// What lives across a barrier and differs within the work-group is kept in a frame: an array with
// an element for each vector.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// frameType is the type in which x is stored.
func (d *driver) frameType(x *carried) ir.Type {
	if x.t.IsBool() {
		return d.formType(x.t.WithElem(ir.I32), x.shape)
	}
	return d.formType(x.t, x.shape)
}

func (d *driver) frameAddress(x *carried, at position) ir.Value {
	t := d.frameType(x)
	if d.frames[x] == ir.None {
		d.frames[x] = d.F.NewSlot(wideSlot(ir.Slot{Size: int64(t.Size()), Align: t.ElemSize()}, d.maxVectors()))
	}
	return d.element(d.frames[x], t, at.number)
}

func (d *driver) restore(x *carried, at position) ir.Value {
	t := d.frameType(x)
	value := d.Load(t, d.frameAddress(x, at), t.ElemSize())
	if x.t.IsBool() {
		return d.OpImm(ir.OpNe, value, 0)
	}
	return value
}

// save writes every lane, since a lane that is off has returned and needs nothing.
func (d *driver) save(x *carried, at position, value ir.Value) {
	t := d.frameType(x)
	if x.t.IsBool() {
		value = d.Resize(t, value, true)
	}
	d.Store(d.frameAddress(x, at), value, t.ElemSize())
}

// reachBarrier ends the region from for one vector, at the barrier before region number to.
func (d *driver) reachBarrier(e *emitter, call ir.Value, from *region, to int, at position) {
	for i, x := range d.regions[to].carried {
		arg := e.src.Arg(call, i)
		if d.isUnchanged(from, arg, x) {
			continue
		}
		if value := e.asShape(arg, x.shape); x.shared {
			d.vars.write(d.shared[x], d.Block, value)
		} else {
			d.save(x, at, value)
		}
	}
	if d.ragged {
		d.save(&d.alive, at, e.mask)
	}
	d.vars.write(d.next, d.Block, d.F.ConstInt(ir.I32, int64(to)))
}

// isUnchanged reports whether a value of a region is what the region was given as x.
func (d *driver) isUnchanged(r *region, v ir.Value, x *carried) bool {
	in := r.f.Instr(v)
	return in.Op == ir.OpParam && int(in.Aux) >= len(d.shapes) && r.carried[int(in.Aux)-len(d.shapes)] == x
}

// regionAfter returns the number of the region that follows the call which stands for a barrier.
func (d *driver) regionAfter(f *ir.Func, exit ir.Value) int {
	return slices.IndexFunc(d.regions, func(r *region) bool { return r.exit == f.Callee(exit) })
}

// asShape is inForm for a shape that the whole kernel shows, though this region alone may not.
func (e *emitter) asShape(v ir.Value, s shape) ir.Value {
	if s.kind == varying || e.a.shape(v) == s || e.src.Op(v) == ir.OpUndef {
		return e.inForm(v, s)
	}
	lane := e.Resize(ir.I64, e.Op(ir.OpCtz, e.maskBits(e.mask)), false)
	value, t := e.lanesOf(e.vector(v))(lane), e.src.Type(v)
	switch back := e.times(lane, -s.stride); {
	case s.stride == 0:
		return value
	case t.IsPtr():
		return e.Op(ir.OpPtrAdd, value, back)
	default:
		return e.Op(ir.OpAdd, value, e.Resize(t, back, true))
	}
}

// takeAlive returns the lanes of a vector that have not returned, and marks them as returned until
// they reach a barrier. If there are none, the code goes to the block skip, which the caller ends.
func (d *driver) takeAlive(at position, resumed bool) (mask ir.Value, skip ir.BlockID) {
	mask, skip = at.mask, ir.NoBlock
	if resumed {
		mask, skip = d.restore(&d.alive, at), d.F.NewBlock()
		run, some := d.F.NewBlock(), mask
		if d.width > 1 {
			some = d.anyLane(mask)
		} else {
			mask = d.fullMask()
		}
		d.Branch(some, run, skip)
		d.Block = run
	}
	d.save(&d.alive, at, d.F.Const(d.maskType(), 0))
	return mask, skip
}
