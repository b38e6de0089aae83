package opt

// Address-space inference. The simplifier moves casts to the generic space outward through offsets
// and selects, and drops them at accesses. This pass takes them through phis, where a loop's pointer
// has to be assumed to stay in its space before that can be shown.

import "github.com/trefoil-cl/trefoil/internal/ir"

// spaceUnset is the space of a pointer of which nothing is known yet. Null is in every space.
const spaceUnset = ir.SpaceGeneric + 1

// maxSpaceSweeps bounds the nesting of loops that a conflict is carried out through.
const maxSpaceSweeps = 8

// InferSpaces gives a named space to the generic pointers that can only be in one.
func InferSpaces(f *ir.Func) {
	f.SortBlocks()
	generic := ir.Ptr(ir.SpaceGeneric)
	var derived []ir.Value
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Values {
			if op := f.Op(v); f.Type(v) == generic && (op == ir.OpPhi || op == ir.OpSelect || op == ir.OpPtrAdd) {
				derived = append(derived, v)
			}
		}
	}
	if len(derived) == 0 {
		return
	}
	spaces := make([]ir.Space, f.NumValues())
	for v := range ir.Value(len(spaces)) {
		switch n := nodeOf(f, v); {
		case n.op == ir.OpSpaceCast:
			spaces[v] = f.Type(n.x).Space
		case n.op == ir.OpUndef || f.IsConst(v, 0):
			spaces[v] = spaceUnset
		default:
			spaces[v] = ir.SpaceGeneric
		}
	}
	for _, v := range derived {
		spaces[v] = spaceUnset
	}
	if settleSpaces(f, derived, spaces) && nameSpaces(f, spaces) {
		Combine(f)
	}
}

func settleSpaces(f *ir.Func, derived []ir.Value, spaces []ir.Space) (settled bool) {
	for sweep := 0; !settled && sweep < maxSpaceSweeps; sweep++ {
		settled = true
		for _, v := range derived {
			space := spaces[v]
			for _, arg := range f.Args(v) {
				switch {
				case !f.Type(arg).IsPtr() || spaces[arg] == spaceUnset:
				case space == spaceUnset:
					space = spaces[arg]
				case space != spaces[arg]:
					space = ir.SpaceGeneric
				}
			}
			if space == spaceUnset {
				space = ir.SpaceGeneric // an offset from null may be any address
			}
			spaces[v], settled = space, settled && space == spaces[v]
		}
	}
	return settled
}

// nameSpaces makes each inferred pointer the cast of a twin in its named space.
func nameSpaces(f *ir.Func, spaces []ir.Space) (found bool) {
	var twins, old, casts []ir.Value
	for b := range f.Blocks {
		old = append(old[:0], f.Blocks[b].Values...)
		values := f.Blocks[b].Values[:0]
		for _, v := range old {
			in := *f.Instr(v)
			if in.Op != ir.OpPhi {
				values, casts = append(values, casts...), casts[:0]
			}
			if in.Op == ir.OpSpaceCast || spaces[v] >= ir.SpaceGeneric {
				values = append(values, v)
				continue
			}
			in.Type = ir.Ptr(spaces[v])
			twin := f.NewValue(in, f.Args(v)...)
			f.Instr(v).Op = ir.OpSpaceCast
			f.SetArgs(v, twin)
			values, twins, casts = append(values, twin), append(twins, twin), append(casts, v)
		}
		f.Blocks[b].Values = values
	}
	for _, twin := range twins {
		for i := range f.Args(twin) {
			switch arg := nodeOf(f, f.Arg(twin, i)); {
			case !arg.t.IsPtr():
			case arg.op == ir.OpSpaceCast:
				f.SetArg(twin, i, arg.x)
			default:
				f.SetArg(twin, i, f.Const(f.Type(twin), 0))
			}
		}
	}
	return len(twins) > 0
}
