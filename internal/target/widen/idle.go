package widen

// In most steps of a reduction only the first few work-items of a group have anything to do. Running
// a region on paper for the last ones shows where its loop over the vectors may stop.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// maxIdleSteps bounds the instructions that an idle work-item passes.
const maxIdleSteps = 64

// busyItems returns how many work-items must run a region, or 0 if all must. The first always does,
// for the sake of the values that the group shares.
func (d *driver) busyItems(r *region) int {
	size, param := d.loopSizes(), slices.Index(d.ids, id{ir.QueryLocalID, 0})
	if !d.Optimise || !d.Facts.Hot || d.ragged || param < 0 || size[0] <= d.width || size[1]*size[2] != 1 {
		return 0
	}
	t := tracer{driver: d, region: r, localID: r.f.Param(d.args + param), stands: map[ir.Value]ir.Value{}}
	t.bits, t.knownFor = make([]uint64, r.f.NumValues()), make([]int, r.f.NumValues())
	for t.item = size[0] - 1; t.item > 0 && t.isIdle(); {
		t.item--
	}
	return min(size[0], t.item-t.item%d.width+d.width)
}

// tracer follows one work-item through a region, knowing only its local id.
type tracer struct {
	*driver
	region   *region
	localID  ir.Value
	item     int
	bits     []uint64
	knownFor []int                 // the work-item for which bits holds
	stands   map[ir.Value]ir.Value // what each phi took
}

func (t *tracer) resolve(v ir.Value) ir.Value {
	if t.region.f.Op(v) == ir.OpPhi {
		return t.stands[v]
	}
	return v
}

func (t *tracer) value(v ir.Value) (bits uint64, known bool) {
	switch v = t.resolve(v); {
	case v == t.localID:
		return uint64(t.item), true
	case t.knownFor[v] == t.item:
		return t.bits[v], true
	}
	return t.region.f.ConstBits(v)
}

func (t *tracer) evaluate(v ir.Value) {
	f := t.region.f
	if in := f.Instr(v); in.Type.IsVector() || !in.Op.LaneWise() || !f.Type(f.Arg(v, 0)).IsInt() && !f.Type(f.Arg(v, 0)).IsBool() {
		return
	}
	var bits [3]uint64
	for i, arg := range f.Args(v) {
		var known bool
		if bits[i], known = t.value(arg); !known || f.Type(arg).IsVector() {
			return
		}
	}
	t.bits[v], t.knownFor[v] = ir.Eval(f.Op(v), f.Type(v), f.Type(f.Arg(v, 0)), bits[0], bits[1], bits[2]), t.item
}

func (t *tracer) isIdle() bool {
	f, from, steps := t.region.f, ir.NoBlock, 0
	for b := ir.BlockID(0); !f.IsLoopHeader(b); {
		next := ir.NoBlock
		for _, v := range f.Blocks[b].Values {
			switch in := f.Instr(v); {
			case steps == maxIdleSteps:
				return false
			case in.Op == ir.OpCall && !f.Callee(v).Defined():
				return t.savesNothing(v)
			case in.Op.Has(ir.Writes|ir.Convergent) || in.Flags&ir.Volatile != 0:
				return false
			case in.Op == ir.OpPhi:
				t.stands[v] = t.resolve(f.Arg(v, f.PredIndex(b, from)))
			case in.Op == ir.OpJump:
				next = f.Blocks[b].Succs[0]
			case in.Op == ir.OpBranch:
				taken, known := t.value(f.Arg(v, 0))
				if !known {
					return false
				}
				next = f.Blocks[b].Succs[1-taken]
			case in.Op.Has(ir.Terminator):
				return true
			default:
				t.evaluate(v)
			}
			steps++
		}
		from, b = b, next
	}
	return false
}

func (t *tracer) savesNothing(exit ir.Value) bool {
	f := t.region.f
	for i, x := range t.regions[t.regionAfter(f, exit)].carried {
		if !x.shared && !t.isUnchanged(t.region, t.resolve(f.Arg(exit, i)), x) {
			return false
		}
	}
	return true
}
