package opt

// Dead code is whatever no effect depends on. Marking from the effects, instead of counting uses,
// also finds cycles of phis that feed only each other.

import "github.com/trefoil-cl/trefoil/internal/ir"

// DeadCode removes the instructions that have no effect and whose results are not needed.
func DeadCode(f *ir.Func) { new(liveMarks).sweepDead(f) }

// liveMarks is the storage that marking needs.
type liveMarks struct {
	live []bool
	work []ir.Value
}

func (m *liveMarks) sweepDead(f *ir.Func) {
	m.live = zeroed(m.live, f.NumValues())
	live, work := m.live, m.work[:0]
	for b := range f.Blocks {
		for _, root := range f.Blocks[b].Values {
			if in := f.Instr(root); !in.Op.Has(ir.Writes|ir.Terminator) && in.Flags&ir.Volatile == 0 || live[root] {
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
	m.work = work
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
