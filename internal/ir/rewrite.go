package ir

// This file is the walk on which most instruction-by-instruction passes are built.

// Rewrite offers each instruction in turn to replace, with a builder that puts new instructions
// in front of it. The result is the instruction itself to keep it, another value to stand for it,
// or None to drop it. Operands are up to date if the blocks are sorted, except in phis.
//
// To add control flow, replace ends the builder's block and leaves the builder at a new one, which
// takes the rest of the old block.
func (f *Func) Rewrite(replace func(b *Builder, v Value) Value) {
	b := &Builder{F: f}
	for id := range BlockID(len(f.Blocks)) {
		values, succs := f.Blocks[id].Values, f.Blocks[id].Succs
		f.Blocks[id].Values, f.Blocks[id].Succs = make([]Value, 0, len(values)), nil
		b.Block = id
		for _, v := range values {
			args := f.Args(v)
			for i, arg := range args {
				args[i] = f.Resolve(arg)
			}
			b.Pos = f.instrs[v].Pos
			switch with := replace(b, v); with {
			case v:
				f.instrs[v].Block = b.Block
				f.Blocks[b.Block].Values = append(f.Blocks[b.Block].Values, v)
			case None:
				f.Delete(v)
			default:
				f.Replace(v, with)
			}
		}
		f.Blocks[b.Block].Succs = succs
		if b.Block != id {
			for _, succ := range succs {
				f.Blocks[succ].Preds[f.PredIndex(succ, id)] = b.Block
			}
		}
	}
	f.ResolveAliases()
}
