package opt

// Invariant motion takes what a loop computes again and again to the block in front of it, inner
// loops first.

import "github.com/trefoil-cl/trefoil/internal/ir"

// Hoist moves invariant instructions out of loops: those that are pure, and loads that no write
// in the loop may change and that are sure to run or cannot fault. Nothing leaves a Cold block,
// or what lies behind one. It leaves the blocks sorted, and each loop with a preheader and one latch.
func Hoist(f *ir.Func) {
	if f.SortBlocks(); !hasCycle(f) {
		return
	}
	h := hoister{f: f}
	h.dom, h.forest = ir.CanonicalLoops(f)
	h.aliases = findAliases(f)
	h.coldFrom = make([]ir.BlockID, len(f.Blocks))
	for _, b := range h.dom.Order[1:] {
		if h.coldFrom[b] = h.coldFrom[h.dom.Parent[b]]; f.Blocks[b].Cold {
			h.coldFrom[b] = b
		}
	}
	for _, loop := range h.forest.Loops {
		h.hoistLoop(loop)
	}
}

type hoister struct {
	f        *ir.Func
	dom      *ir.DomTree
	forest   *ir.LoopForest
	aliases  *aliases
	coldFrom []ir.BlockID // by block: the nearest Cold block that dominates it, or the entry

	loop      *ir.Loop
	preheader ir.Builder
	writes    writeSet
	lastSure  ir.BlockID
}

// lastSureBlock returns the last block that runs whenever the loop is entered. All that dominate it do too.
func lastSureBlock(f *ir.Func, dom *ir.DomTree, forest *ir.LoopForest, loop *ir.Loop) ir.BlockID {
	sure := loop.Latches[0]
	for _, b := range loop.Blocks {
		for _, succ := range f.Blocks[b].Succs {
			for !forest.Contains(loop, succ) && !dom.Dominates(sure, b) {
				sure = dom.Parent[sure]
			}
		}
	}
	return sure
}

func (h *hoister) hoistLoop(loop *ir.Loop) {
	f := h.f
	h.loop, h.preheader = loop, ir.Builder{F: f, Block: loop.Preheader(f)}
	h.lastSure = lastSureBlock(f, h.dom, h.forest, loop)
	h.writes.reset()
	for _, b := range loop.Blocks {
		for _, v := range f.Blocks[b].Values {
			h.writes.add(h.aliases, v)
		}
	}
	for _, b := range loop.Blocks {
		if h.forest.Of[b] != loop || h.forest.Contains(loop, h.coldFrom[b]) {
			continue
		}
		kept := f.Blocks[b].Values[:0]
		for _, v := range f.Blocks[b].Values {
			if h.movable(v, b) {
				h.move(v)
			} else {
				kept = append(kept, v)
			}
		}
		f.Blocks[b].Values = kept
	}
}

// isDisplacement reports whether v adds a constant to a pointer. An access does that for nothing,
// so outside the loop it would only take up a register.
func isDisplacement(f *ir.Func, v ir.Value) bool {
	return f.Op(v) == ir.OpPtrAdd && f.Op(f.Arg(v, 1)) == ir.OpConst
}

func (h *hoister) outside(v ir.Value) bool { return !h.forest.Contains(h.loop, h.f.Instr(v).Block) }

func (h *hoister) movable(v ir.Value, b ir.BlockID) bool {
	f := h.f
	op := f.Op(v)
	loads := op.Info().Traits == ir.Reads && !isVolatile(f, v)
	if !op.Pure() && !loads || isDisplacement(f, v) {
		return false
	}
	for _, arg := range f.Args(v) {
		if isDisplacement(f, arg) {
			arg = f.Arg(arg, 0)
		}
		if !h.outside(arg) {
			return false
		}
	}
	if !loads {
		return true
	}
	l := h.aliases.locate(v, 0)
	safe := h.dom.Dominates(b, h.lastSure) || l.base != ir.None && cannotFault(f, f.Arg(v, 0), l.size)
	return safe && !h.writes.touches(h.aliases, l)
}

func (h *hoister) move(v ir.Value) {
	f := h.f
	for i := range f.Args(v) {
		if arg := f.Arg(v, i); !h.outside(arg) {
			h.preheader.Pos = f.Instr(arg).Pos
			twin := h.preheader.Op(ir.OpPtrAdd, f.Arg(arg, 0), f.Arg(arg, 1))
			h.aliases.noteCopy(twin, arg)
			f.SetArg(v, i, twin)
		}
	}
	moveToEnd(f, v, h.preheader.Block)
}

// moveToEnd lists v in front of b's terminator. The caller takes it from its old list.
func moveToEnd(f *ir.Func, v ir.Value, b ir.BlockID) {
	values := f.Blocks[b].Values
	last := len(values) - 1
	values = append(values, values[last])
	values[last] = v
	f.Blocks[b].Values, f.Instr(v).Block = values, b
}
