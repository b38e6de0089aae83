package ir

// This file frees the values that passes have left unused.

// Compact renumbers f's values and slots, and frees those that no block mentions, so that tables
// indexed by Value are small again. Values from before are meaningless afterwards. No replacement
// may be pending.
func (f *Func) Compact() {
	count, operands := 0, 0
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Values {
			count++
			operands += int(f.instrs[v].argCount)
		}
	}
	old := *f
	f.instrs = make([]Instr, 1, count+count/2+16)
	f.instrs[None].Block = NoBlock
	f.args = make([]Value, 0, operands+operands/4)
	f.Slots, f.callees, f.globals, f.indices, f.leaves = nil, nil, nil, nil, leafTable{}
	f.globalIndex = nil

	renamed := make([]Value, old.NumValues())
	for b := range f.Blocks {
		for i, v := range f.Blocks[b].Values {
			renamed[v] = f.NewValue(f.Import(&old, v), old.Args(v)...)
			f.Blocks[b].Values[i] = renamed[v]
		}
	}
	for i, arg := range f.args {
		switch {
		case renamed[arg] != None:
		case old.Op(arg) == OpParam:
			renamed[arg] = f.Param(int(old.instrs[arg].Aux))
		default:
			renamed[arg] = f.ImportLeaf(&old, arg)
		}
		f.args[i] = renamed[arg]
	}
}
