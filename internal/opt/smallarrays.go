package opt

// A private array of a few elements, or a vector, that is indexed at run time would keep its slot
// in memory, where each access by widened code is a gather or a scatter. A select for each element
// is cheaper, and lets the slot be promoted.

import "github.com/trefoil-cl/trefoil/internal/ir"

const maxSelectedElements = 4

// indexedAccess is a load or store at slot + offset + index*stride, for an index from first to last.
type indexedAccess struct {
	slot, index    ir.Value
	offset, stride int64
	first, last    int64
}

// SelectElements replaces the computed indices of small private arrays by selects, and promotes them.
func SelectElements(f *ir.Func) {
	if len(f.Slots) == 0 {
		return
	}
	f.SortBlocks()
	survey := surveySlots(f)
	stays := make([]bool, len(f.Slots))
	var indexed []ir.Value
	for _, v := range survey.accesses {
		_, fixedSize := accessSize(f, v)
		for _, arg := range f.Args(v) {
			at := survey.address(arg)
			if at.slot == 0 || at.offset != unknownOffset && fixedSize {
				continue
			}
			if _, ok := matchIndexed(f, v); ok && !survey.uses[at.slot-1].escapes {
				indexed = append(indexed, v)
			} else {
				stays[at.slot-1] = true
			}
		}
	}
	chosen, found := make([]bool, f.NumValues()), false
	for _, v := range indexed {
		chosen[v] = !stays[survey.address(f.Arg(v, 0)).slot-1]
		found = found || chosen[v]
	}
	if !found {
		return
	}
	rewriteBlocks(f, func(b *ir.Builder, v ir.Value) {
		if chosen[v] {
			selectElement(b, nodeOf(f, v))
		}
	})
	f.ResolveAliases()
	Promote(f)
	Combine(f)
}

func matchIndexed(f *ir.Func, access ir.Value) (a indexedAccess, ok bool) {
	if op := f.Op(access); op != ir.OpLoad && op != ir.OpStore {
		return a, false
	}
	base, offset := f.SplitOffset(f.Arg(access, 0))
	sum := nodeOf(f, base)
	if sum.op != ir.OpPtrAdd || f.Op(sum.x) != ir.OpSlot {
		return a, false
	}
	a = indexedAccess{slot: sum.x, index: sum.y, offset: offset, stride: 1}
	if index, factor, ok := scaled(f, sum.y); ok {
		a.index, a.stride = index, int64(factor)
	}
	size, _ := accessSize(f, access)
	room := f.Slots[f.Instr(a.slot).Aux].Size - size
	if a.stride < size || !smallOffset(a.stride) || !smallOffset(offset) {
		return a, false
	}
	a.first, a.last = -floorDiv(offset, a.stride), floorDiv(room-offset, a.stride)
	return a, a.first <= a.last && a.last-a.first < maxSelectedElements
}

func floorDiv(x, positive int64) int64 {
	if x < 0 {
		x -= positive - 1
	}
	return x / positive
}

func selectElement(b *ir.Builder, n node) {
	f := b.F
	a, _ := matchIndexed(f, n.v)
	result := ir.None
	for i := a.first; i <= a.last; i++ {
		ptr, hit := b.Offset(a.slot, a.offset+i*a.stride), b.OpImm(ir.OpEq, a.index, i)
		switch {
		case n.op == ir.OpStore:
			b.Store(ptr, b.Select(hit, n.y, b.Load(f.Type(n.y), ptr, 1)), 1)
		case result == ir.None:
			result = b.Load(n.t, ptr, 1)
		default:
			result = b.Select(hit, b.Load(n.t, ptr, 1), result)
		}
	}
	if n.op == ir.OpStore {
		f.Delete(n.v)
	} else {
		f.Replace(n.v, result)
	}
}
