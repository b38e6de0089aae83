package builtin

// This file turns the choices in a library function into selects, whatever that costs: its author
// marks the branches that should stay.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// flatten reports whether it changed f, whose blocks must be sorted.
func flatten(f *ir.Func) bool {
	if len(f.Blocks) == 1 {
		return false
	}
	joinReturns(f)
	for b := ir.BlockID(len(f.Blocks) - 1); b >= 0; b-- {
		for {
			i := slices.IndexFunc(f.Blocks[b].Succs, func(next ir.BlockID) bool { return canAbsorb(f, b, next) })
			if i < 0 {
				break
			}
			absorb(f, b, i)
		}
	}
	f.SortBlocks()
	f.ResolveAliases()
	return true
}

// joinReturns leaves f one return, so that early returns are choices like any other.
func joinReturns(f *ir.Func) {
	exit := f.NewBlock()
	var results []ir.Value
	for b := range exit {
		if last := f.Terminator(b); f.Op(last) == ir.OpReturn {
			results = append(results, f.Args(last)...)
			f.Instr(last).Op = ir.OpJump
			f.SetArgs(last)
			f.AddEdge(b, exit)
		}
	}
	result := ir.None
	if results != nil {
		result = f.NewPhi(exit, f.Result, results...)
	}
	ir.NewBuilder(f, exit).Return(result)
}

// canAbsorb reports whether next may run as a part of b, leaving b at most two successors.
func canAbsorb(f *ir.Func, b, next ir.BlockID) bool {
	block, absorbed := &f.Blocks[b], &f.Blocks[next]
	if len(absorbed.Preds) != 1 {
		return false
	}
	if len(block.Succs) == 1 {
		return true
	}
	other := block.Succs[0] + block.Succs[1] - next
	isRare := func(succ ir.BlockID) bool { return f.Blocks[succ].Cold && !block.Cold }
	body := absorbed.Values[:len(absorbed.Values)-1]
	return !isRare(next) && !isRare(other) &&
		(len(absorbed.Succs) == 1 || slices.Contains(absorbed.Succs, other)) &&
		!slices.ContainsFunc(absorbed.Succs, func(succ ir.BlockID) bool { return succ <= b }) &&
		!slices.ContainsFunc(body, func(v ir.Value) bool { return !f.Op(v).Pure() && f.Op(v) != ir.OpPhi })
}

// absorb moves successor i of b into b.
func absorb(f *ir.Func, b ir.BlockID, i int) {
	block := &f.Blocks[b]
	next, branch := block.Succs[i], f.Terminator(b)
	absorbed := f.Blocks[next]
	f.Blocks[next] = ir.Block{}
	block.Values = block.Values[:len(block.Values)-1]
	for _, v := range absorbed.Values {
		if f.Instr(v).Block = b; f.Op(v) == ir.OpPhi {
			f.Replace(v, f.Arg(v, 0))
		}
		block.Values = append(block.Values, v)
	}
	last, other := f.Terminator(b), ir.NoBlock
	builder, taken := ir.NewBuilder(f, b), ir.None
	if len(block.Succs) == 2 {
		if other, taken = block.Succs[1-i], f.Arg(branch, 0); i == 1 {
			taken = builder.Not(taken)
		}
	}
	f.Delete(branch)

	block.Succs = absorbed.Succs
	for _, succ := range absorbed.Succs {
		from := f.PredIndex(succ, next)
		if succ != other {
			f.Blocks[succ].Preds[from] = b
			continue
		}
		direct := f.PredIndex(succ, b)
		for _, phi := range f.Phis(succ) {
			f.SetArg(phi, direct, builder.Select(taken, f.Arg(phi, from), f.Arg(phi, direct)))
		}
		f.RemovePred(succ, from)
	}

	switch {
	case other == ir.NoBlock:
	case !slices.Contains(block.Succs, other):
		block.Succs = append(block.Succs, other)
		f.Instr(last).Op = ir.OpBranch
		f.SetArgs(last, taken)
	case len(block.Succs) == 2:
		// Where the first choice went the other way, the second must go there too.
		f.SetArg(last, 0, builder.Select(taken, f.Arg(last, 0), f.ConstBool(block.Succs[0] == other)))
	}
}
