package lower

// This file begins and ends a function's body, and strings its blocks together.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// body is the state of the lowerer within one function. The builder's block is NoBlock where
// control cannot be, and there whole statements are skipped.
type body struct {
	ir.Builder
	loc    diag.Loc     // that the builder's position stands for
	vars   []ir.Value   // the address of each private variable, once it has one
	labels []ir.BlockID // 0 until a label has its block
	loops  int          // around the statement

	// The object that an Update is changing, and its old value.
	updated place
	old     ir.Value
}

func (l *lowerer) define(source *typed.Func, f *ir.Func) {
	l.body = body{
		Builder: ir.Builder{F: f, Block: ir.NoBlock, Pos: f.Pos},
		vars:    make([]ir.Value, source.NumVars), labels: make([]ir.BlockID, source.NumLabels+1),
	}
	f.Reserve(source.NumNodes)
	f.Slots = make([]ir.Slot, 0, source.NumVars)
	f.Blocks = make([]ir.Block, 0, 2*source.NumLabels+4)
	l.open(l.newBlock())

	first := len(f.Params) - len(source.Params)
	for i, v := range source.Params {
		l.at(v.Loc)
		switch arg := f.Param(first + i); {
		case !v.Type.IsAggregate():
			l.store(l.variable(v), arg)
		case f.Kernel == nil && v.Align <= v.Type.Align() || f.Kernel != nil && v.Uses == 0:
			l.vars[v.Index] = arg
		default:
			l.copy(l.variable(v), object(arg, v.Type))
		}
	}
	l.stmt(source.Body)

	end, result := l.Block, source.Type.Signature().Result
	if end != ir.NoBlock {
		l.at(source.End)
		if f.Result == ir.Void {
			l.Return(ir.None)
		} else {
			l.Return(f.Const(f.Result, 0))
		}
		l.close()
	}
	order := f.ReversePostorder()
	if result.Kind != types.Void && !source.TrustEnd && slices.Contains(order, end) {
		l.report.Warnf(source.End, "non-void function '%s' can reach its end without returning a value", source.Name)
	}
	if len(order) < len(f.Blocks) || !slices.IsSorted(order) {
		f.Reorder(order)
	}
}

// at gives the instructions that follow a position.
func (l *lowerer) at(loc diag.Loc) {
	if loc != l.loc {
		l.loc, l.Pos = loc, l.report.Pos(loc)
	}
}

func (l *lowerer) newBlock() ir.BlockID {
	b := l.F.NewBlock()
	edges := l.edges.Make(4)
	l.F.Blocks[b].Preds, l.F.Blocks[b].Succs = edges[:0:2], edges[2:2]
	return b
}

func (l *lowerer) labelBlock(label typed.Label) ir.BlockID {
	if l.labels[label] == 0 {
		l.labels[label] = l.newBlock()
	}
	return l.labels[label]
}

// open makes b the block that is being filled.
func (l *lowerer) open(b ir.BlockID) {
	const leastRoom, batch = 32, 256
	if cap(l.spare) < leastRoom {
		l.spare = make([]ir.Value, 0, batch)
	}
	l.Block, l.F.Blocks[b].Values = b, l.spare
}

// close ends the block that is being filled, which has its terminator.
func (l *lowerer) close() {
	values := &l.F.Blocks[l.Block].Values
	l.spare, *values = (*values)[len(*values):], slices.Clip(*values)
	l.Block = ir.NoBlock
}

// resume goes on in b, if anything leads there.
func (l *lowerer) resume(b ir.BlockID) {
	if len(l.F.Blocks[b].Preds) > 0 {
		l.open(b)
	}
}

// ensureBlock gives instructions somewhere to go, even if control cannot be there.
func (l *lowerer) ensureBlock() {
	if l.Block == ir.NoBlock {
		l.open(l.newBlock())
	}
}

// jump ends the current block, if there is one.
func (l *lowerer) jump(to ir.BlockID) {
	if l.Block != ir.NoBlock {
		l.Jump(to)
		l.close()
	}
}

func (l *lowerer) fork(cond ir.Value, ifTrue, ifFalse ir.BlockID) {
	l.Branch(cond, ifTrue, ifFalse)
	l.close()
}

// phi opens a block where values meet, one for each of its predecessors.
func (l *lowerer) phi(b ir.BlockID, t ir.Type, values ...ir.Value) ir.Value {
	l.open(b)
	return l.Emit(ir.OpPhi, t, 0, values...)
}
