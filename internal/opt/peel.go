package opt

// Peeling gives one edge its own copy of the region that it enters. Unrolling peels a loop once for
// each trip, rotation peels a loop's header, and jump threading peels a join.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// peeler needs the values that leave a region to have been demoted to variables. It copies only
// blocks and values that the function had at its first use.
type peeler struct {
	f      *ir.Func
	values []ir.Value   // the copy of each value of the region, or None
	blocks []ir.BlockID // the copy of each block of the region but the first, or 0
	args   []ir.Value
}

func (p *peeler) value(v ir.Value) ir.Value {
	if int(v) < len(p.values) && p.values[v] != ir.None {
		return p.values[v]
	}
	return v
}

// peel copies a region, in reverse postorder and with one way in, for the edge from pred. Edges that
// leave the copy, or go back to the first block, lead to the originals. The copies have the
// region's order, starting at the block returned.
func (p *peeler) peel(region []ir.BlockID, pred ir.BlockID) ir.BlockID {
	f := p.f
	head, first := region[0], ir.BlockID(len(f.Blocks))
	if p.values == nil {
		p.values, p.blocks = make([]ir.Value, f.NumValues()), make([]ir.BlockID, len(f.Blocks))
	}
	count, edges := 0, 0
	for i, b := range region {
		p.blocks[b] = first + ir.BlockID(i)
		count += len(f.Blocks[b].Values)
		edges += len(f.Blocks[b].Preds) + len(f.Blocks[b].Succs)
	}
	values, links := make([]ir.Value, 0, count), make([]ir.BlockID, 0, edges)
	entry := f.PredIndex(head, pred)
	for _, b := range region {
		source, start := f.Blocks[b], len(values)
		for _, v := range source.Values {
			if b == head && f.Op(v) == ir.OpPhi {
				p.values[v] = f.Arg(v, entry)
			} else if p.values[v] = p.copyValue(v, p.blocks[b]); f.Op(p.values[v]) != ir.OpConst {
				values = append(values, p.values[v])
			}
		}
		twin := ir.Block{Values: slices.Clip(values[start:]), Unroll: source.Unroll, Cold: source.Cold}
		start = len(links)
		if b == head {
			links, twin.Unroll = append(links, pred), ir.UnrollDefault
		} else {
			for _, from := range source.Preds {
				links = append(links, p.blocks[from])
			}
		}
		twin.Preds, start = slices.Clip(links[start:]), len(links)
		links = append(links, source.Succs...)
		twin.Succs = slices.Clip(links[start:])
		f.Blocks = append(f.Blocks, twin)
	}
	for _, v := range values {
		if f.Op(v) == ir.OpPhi {
			for i, arg := range f.Args(v) {
				f.SetArg(v, i, p.value(arg))
			}
		}
	}
	replaceSucc(f, pred, head, first)
	f.RemovePred(head, entry)
	p.blocks[head] = 0
	for i, b := range region {
		p.linkSuccs(b, first+ir.BlockID(i))
	}
	for _, b := range region {
		p.blocks[b] = 0
		for _, v := range f.Blocks[b].Values {
			p.values[v] = ir.None
		}
	}
	return first
}

// copyValue folds what a counter has made constant, which is much of an unrolled loop. The operands
// of a phi are left for later.
func (p *peeler) copyValue(v ir.Value, b ir.BlockID) ir.Value {
	f := p.f
	in := *f.Instr(v)
	in.Block, p.args = b, append(p.args[:0], f.Args(v)...)
	if in.Op == ir.OpPhi {
		return f.NewValue(in, p.args...)
	}
	constant := in.Op.LaneWise() && in.Op != ir.OpBitcast
	var bits [3]uint64
	for i, arg := range p.args {
		p.args[i] = p.value(arg)
		if constant {
			bits[i], constant = f.ConstBits(p.args[i])
		}
	}
	if constant {
		return f.Const(in.Type, ir.Eval(in.Op, in.Type, f.Type(p.args[0]), bits[0], bits[1], bits[2]))
	}
	return f.NewValue(in, p.args...)
}

func (p *peeler) linkSuccs(b, twin ir.BlockID) {
	f := p.f
	for i, succ := range f.Blocks[twin].Succs {
		if int(succ) < len(p.blocks) && p.blocks[succ] != 0 {
			f.Blocks[twin].Succs[i] = p.blocks[succ]
			continue
		}
		addPredLike(f, succ, twin, b)
		last := len(f.Blocks[succ].Preds) - 1
		for _, phi := range f.Phis(succ) {
			f.SetArg(phi, last, p.value(f.Arg(phi, last)))
		}
	}
}

// copyable reports whether b has at most limit instructions besides its phis, none of them convergent.
func copyable(f *ir.Func, b ir.BlockID, limit int) bool {
	body := f.Blocks[b].Values[len(f.Phis(b)):]
	return len(body) <= limit && !slices.ContainsFunc(body, func(v ir.Value) bool { return f.Op(v).Has(ir.Convergent) })
}
