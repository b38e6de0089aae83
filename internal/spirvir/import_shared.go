package spirvir

// SPIR-V gives each work-item its own copy of a struct that a kernel takes by value. This file
// removes the copies that are only read.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// readInPlace replaces the slot that a copy fills with the constant memory that it is filled from,
// if nothing else could write the slot. The blocks must be sorted.
func readInPlace(f *ir.Func, fill ir.Value) {
	slot, argument := f.Arg(fill, 0), f.Arg(fill, 1)
	inside := make([]bool, f.NumValues())
	inside[slot] = true
	var addresses []ir.Value
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Values {
			if f.Op(v) == ir.OpPtrAdd && inside[f.Arg(v, 0)] {
				inside[v], addresses = true, append(addresses, v)
			}
		}
	}
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Values {
			for i, arg := range f.Args(v) {
				op := f.Op(v)
				if reads := op == ir.OpPtrAdd || op == ir.OpLoad || op == ir.OpCopy && i == 1; inside[arg] && !reads && v != fill {
					return
				}
			}
		}
	}
	for _, v := range addresses {
		f.Instr(v).Type = f.Type(argument)
	}
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Values {
			if i := slices.Index(f.Args(v), slot); i >= 0 && v != fill {
				f.Args(v)[i] = argument
			}
		}
	}
	f.Blocks[0].Values = slices.DeleteFunc(f.Blocks[0].Values, func(v ir.Value) bool { return v == fill })
}
