package opt

// Dead code is whatever no effect depends on. Marking from the effects, instead of counting uses,
// also finds cycles of phis that feed only each other.

import "github.com/trefoil-cl/trefoil/internal/ir"

// DeadCode removes the instructions that have no effect and whose results are not needed.
func DeadCode(f *ir.Func) {
	live := make([]bool, f.NumValues())
	work := make([]ir.Value, 0, 64)
	for b := range f.Blocks {
		for _, root := range f.Blocks[b].Values {
			if !f.Op(root).Has(ir.Writes|ir.Terminator) && !isVolatile(f, root) || live[root] {
				continue
			}
			live[root] = true
			for work = append(work, root); len(work) > 0; {
				for _, arg := range f.Args(pop(&work)) {
					if !live[arg] {
						live[arg] = true
						work = append(work, arg)
					}
				}
			}
		}
	}
	for b := range f.Blocks {
		kept := f.Blocks[b].Values[:0]
		for _, v := range f.Blocks[b].Values {
			if live[v] {
				kept = append(kept, v)
			} else {
				f.Delete(v)
			}
		}
		f.Blocks[b].Values = kept
	}
}
