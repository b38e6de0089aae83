package opt

// The mechanics of inlining. The callee is only read, so it may be shared.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// InlineCalls inlines each call in f whose callee has a body and is wanted, but not the calls that
// those bodies bring.
func InlineCalls(f *ir.Func, wanted func(callee *ir.Func) bool) {
	inlineWhere(f, func(call ir.Value, _ bool) bool { return f.Callee(call).Defined() && wanted(f.Callee(call)) })
}

func inlineWhere(f *ir.Func, wanted func(call ir.Value, cold bool) bool) (changed bool) {
	var c bodyCopier
	for b := range ir.BlockID(len(f.Blocks)) {
		old := f.Blocks[b]
		at, split := b, false // where the rest of the block goes, once a call is inlined
		for i, v := range old.Values {
			switch {
			case f.Op(v) == ir.OpCall && wanted(v, old.Cold):
				if !split {
					f.Blocks[b].Values, f.Blocks[b].Succs, split = old.Values[:i:i], nil, true
				}
				at = c.inline(f, v, at)
			case split:
				f.Instr(v).Block = at
				f.Blocks[at].Values = append(f.Blocks[at].Values, v)
			}
		}
		if split {
			changed = true
			f.Blocks[at].Succs = old.Succs
			for _, succ := range old.Succs {
				f.Blocks[succ].Preds[f.PredIndex(succ, b)] = at
			}
		}
	}
	if changed {
		f.ResolveAliases()
	}
	return changed
}

// bodyCopier holds the storage that each inlining needs.
type bodyCopier struct {
	values []ir.Value // by value of the callee
	copies []ir.Value
}

// inline appends the callee to the unfinished block at, and returns the unfinished block that follows it.
func (c *bodyCopier) inline(f *ir.Func, call ir.Value, at ir.BlockID) ir.BlockID {
	from, pos, cold := f.Callee(call), f.Instr(call).Pos, f.Blocks[at].Cold
	c.values, c.copies = zeroed(c.values, from.NumValues()), c.copies[:0]
	first := ir.BlockID(len(f.Blocks)) - 1
	place := func(b ir.BlockID) ir.BlockID {
		if b == 0 {
			return at
		}
		return first + b
	}
	placed := func(blocks []ir.BlockID) []ir.BlockID {
		blocks = slices.Clone(blocks)
		for i, b := range blocks {
			blocks[i] = place(b)
		}
		return blocks
	}
	var exits []ir.BlockID
	var results []ir.Value
	for b := range ir.BlockID(len(from.Blocks)) {
		source := &from.Blocks[b]
		if b > 0 {
			f.Blocks = append(f.Blocks, ir.Block{Preds: placed(source.Preds), Unroll: source.Unroll, Cold: source.Cold || cold})
		}
		block := &f.Blocks[place(b)]
		block.Succs, block.Values = placed(source.Succs), slices.Grow(block.Values, len(source.Values))
		for _, v := range source.Values {
			if from.Op(v) == ir.OpReturn {
				exits, results = append(exits, place(b)), append(results, from.Args(v)...)
				continue
			}
			in := f.Import(from, v)
			if in.Block = place(b); in.Pos == 0 {
				in.Pos = pos
			}
			c.values[v] = f.NewValue(in, from.Args(v)...)
			c.copies = append(c.copies, c.values[v])
			block.Values = append(block.Values, c.values[v])
		}
	}
	for _, v := range c.copies {
		for i := range f.Args(v) {
			arg := c.translate(f, call, f.Arg(v, i))
			f.SetArg(v, i, arg)
		}
	}
	for i, result := range results {
		results[i] = c.translate(f, call, result)
	}
	return joinExits(f, call, exits, results, cold)
}

func (c *bodyCopier) translate(f *ir.Func, call, v ir.Value) ir.Value {
	if c.values[v] == ir.None {
		if from := f.Callee(call); from.Op(v) == ir.OpParam {
			c.values[v] = f.Arg(call, int(from.Instr(v).Aux))
		} else {
			c.values[v] = f.ImportLeaf(from, v)
		}
	}
	return c.values[v]
}

// joinExits brings the returns of an inlined call together, and replaces the call by their result.
func joinExits(f *ir.Func, call ir.Value, exits []ir.BlockID, results []ir.Value, cold bool) (after ir.BlockID) {
	if len(exits) == 1 {
		after = exits[0]
	} else {
		after = f.NewBlock()
		for _, exit := range exits {
			(&ir.Builder{F: f, Block: exit, Pos: f.Instr(call).Pos}).Jump(after)
		}
	}
	f.Blocks[after].Cold = cold
	switch t := f.Type(call); {
	case t == ir.Void:
		f.Delete(call)
	case len(results) == 0:
		f.Replace(call, f.Undef(t))
	case len(results) == 1:
		f.Replace(call, results[0])
	default:
		f.Replace(call, f.NewPhi(after, t, results...))
	}
	return after
}
