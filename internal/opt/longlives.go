package opt

// Liveness costs a step for each block that a value passes through, which is quadratic where thousands
// of values pass through thousands of blocks. They could not stay in registers anyway. So in such a
// function, one that is seldom used for its length of life is stored when made and loaded when used.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

const (
	// stepsPerUse is how much of the work of liveness one operand pays for.
	stepsPerUse = 32
	// With fewer blocks than this, liveness is cheap whatever they hold.
	fewBlocks = 128
)

type life struct{ blocks, uses int32 }

// measureLives estimates how many blocks each value passes through. It reports whether they are too many.
func measureLives(f *ir.Func) (lives []life, excessive bool) {
	f.SortBlocks()
	loops := ir.FindLoops(f, ir.Dominators(f))
	lives = make([]life, f.NumValues())
	credit := 0
	eachOperandAt(f, func(_ ir.Value, _ int, arg ir.Value, at ir.BlockID) {
		credit += stepsPerUse
		home := f.Instr(arg).Block
		if home == ir.NoBlock || f.Op(arg) == ir.OpContext {
			return
		}
		last := at
		for loop := loops.Of[at]; loop != nil && loop.Header > home; loop = loop.Parent {
			last = loop.Blocks[len(loop.Blocks)-1]
		}
		lives[arg] = life{max(lives[arg].blocks, int32(last-home)), lives[arg].uses + 1}
	})
	for _, l := range lives {
		credit -= int(l.blocks)
	}
	return lives, credit < 0
}

// eachOperandAt visits every operand, with the block that needs it: for a phi, the predecessor.
func eachOperandAt(f *ir.Func, visit func(user ir.Value, i int, arg ir.Value, at ir.BlockID)) {
	for b := range ir.BlockID(len(f.Blocks)) {
		for _, v := range f.Blocks[b].Values {
			for i, arg := range f.Args(v) {
				if f.Op(v) == ir.OpPhi {
					visit(v, i, arg, f.Blocks[b].Preds[i])
				} else {
					visit(v, i, arg, b)
				}
			}
		}
	}
}

// ShortenLives prepares a function for an analysis of liveness. It changes only huge ones.
func ShortenLives(f *ir.Func) {
	if len(f.Blocks) < fewBlocks {
		return
	}
	if lives, excessive := measureLives(f); excessive {
		shelve(f, func(v ir.Value, at ir.BlockID) bool {
			return lives[v].blocks/stepsPerUse > lives[v].uses && at != f.Instr(v).Block
		})
	}
}

// LightenExits prepares a function for phis that hold all that leaves a loop, with an operand for each
// way out. Where those would be too many, the values leave through memory.
func LightenExits(f *ir.Func) {
	const manyExits, manyOperands = 32, 1 << 14
	if len(f.Blocks) < fewBlocks {
		return
	}
	f.SortBlocks()
	loops := ir.FindLoops(f, ir.Dominators(f))
	exits, leaving := make([]int, len(f.Blocks)), make([]int, len(f.Blocks)) // by header
	for b, loop := range loops.Of {
		for _, succ := range f.Blocks[b].Succs {
			if !loops.Contains(loop, succ) {
				exits[loop.Header]++
			}
		}
	}
	if slices.Max(exits) <= manyExits {
		return
	}
	// left returns the header of the loop that v leaves to reach a block, or 0.
	left := func(v ir.Value, at ir.BlockID) ir.BlockID {
		if home := f.Instr(v).Block; home != ir.NoBlock && !loops.Contains(loops.Of[home], at) {
			return loops.Of[home].Header
		}
		return 0
	}
	// The ways out share phis for what each makes in its own last block.
	counts := func(v ir.Value, at ir.BlockID) bool {
		preds := f.Blocks[at].Preds
		return left(v, at) != 0 && (len(preds) != 1 || preds[0] != f.Instr(v).Block)
	}
	counted := make([]bool, f.NumValues())
	eachOperandAt(f, func(_ ir.Value, _ int, arg ir.Value, at ir.BlockID) {
		if !counted[arg] && counts(arg, at) {
			counted[arg] = true
			leaving[left(arg, at)]++
		}
	})
	shelve(f, func(v ir.Value, at ir.BlockID) bool {
		header := left(v, at)
		return counted[v] && exits[header] > manyExits && exits[header]*leaving[header] > manyOperands
	})
}

// shelve has a block load the operands that are chosen for it.
func shelve(f *ir.Func, chosen func(v ir.Value, at ir.BlockID) bool) {
	type use struct {
		user ir.Value
		i    int
	}
	usesIn := make([][]use, len(f.Blocks))
	eachOperandAt(f, func(user ir.Value, i int, arg ir.Value, at ir.BlockID) {
		if chosen(arg, at) {
			usesIn[at] = append(usesIn[at], use{user, i})
		}
	})
	kept, loaded := shelf{f: f, offsets: make([]int64, f.NumValues())}, make([]ir.Value, f.NumValues())
	for at, uses := range usesIn {
		// The loads go first in the block, after its phis.
		block, phis := &f.Blocks[at], f.Phis(ir.BlockID(at))
		rest, b := block.Values[len(phis):], ir.Builder{F: f, Block: ir.BlockID(at)}
		block.Values = phis
		for _, u := range uses {
			v := f.Arg(u.user, u.i)
			if loaded[v] == ir.None || f.Instr(loaded[v]).Block != b.Block {
				b.Pos = f.Instr(u.user).Pos
				loaded[v] = kept.load(&b, v)
			}
			f.SetArg(u.user, u.i, loaded[v])
		}
		block.Values = append(block.Values, rest...)
	}
}

// shelf holds values in memory. There is one variable for each size of element, since variables
// have their price too, and one that is accessed in a single size widens well.
type shelf struct {
	f       *ir.Func
	slots   [9]ir.Value
	offsets []int64 // just past each value that is kept
}

// load reads v, which the first time it stores at the end of its block.
func (s *shelf) load(b *ir.Builder, v ir.Value) ir.Value {
	f, t := s.f, s.f.Type(v)
	if t.IsBool() {
		t = t.WithElem(ir.I32)
	}
	unit, size := t.ElemSize(), int64(t.Size())
	if s.slots[unit] == ir.None {
		s.slots[unit] = f.NewSlot(ir.Slot{Align: unit})
	}
	if s.offsets[v] == 0 {
		slot := &f.Slots[f.Instr(s.slots[unit]).Aux]
		slot.Size += size
		s.offsets[v] = slot.Size
		home, stored := ir.Builder{F: f, Block: f.Instr(v).Block, Pos: f.Instr(v).Pos}, v
		if t != f.Type(v) {
			stored = home.Resize(t, v, true)
		}
		home.Store(home.Offset(s.slots[unit], s.offsets[v]-size), stored, unit)
	}
	value := b.Load(t, b.Offset(s.slots[unit], s.offsets[v]-size), unit)
	if t != f.Type(v) {
		return b.OpImm(ir.OpNe, value, 0)
	}
	return value
}
