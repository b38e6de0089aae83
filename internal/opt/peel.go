package opt

// Peeling gives one edge its own copy of the region that it enters. Unrolling peels a loop once for
// each trip, rotation peels a loop's header, and jump threading peels a join.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// peeler needs the values that leave a region to have been demoted to variables.
type peeler struct {
	f      *ir.Func
	values []ir.Value   // the copy of each value of the region, or None
	blocks []ir.BlockID // the copy of each block of the region but the first, or 0
}

func (p *peeler) value(v ir.Value) ir.Value {
	if int(v) < len(p.values) && p.values[v] != ir.None {
		return p.values[v]
	}
	return v
}

// peel copies a region, whose first block is its only way in, for the edge from pred. Edges that
// leave the copy, or go back to the first block, lead to the originals. The copies have the
// region's order, starting at the block returned.
func (p *peeler) peel(region []ir.BlockID, pred ir.BlockID) ir.BlockID {
	f := p.f
	head, first := region[0], ir.BlockID(len(f.Blocks))
	p.values = append(p.values, make([]ir.Value, f.NumValues()-len(p.values))...)
	p.blocks = append(p.blocks, make([]ir.BlockID, len(f.Blocks)-len(p.blocks))...)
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
			if in := *f.Instr(v); in.Op == ir.OpPhi && b == head {
				p.values[v] = f.Arg(v, entry)
			} else {
				in.Block = p.blocks[b]
				p.values[v] = f.NewValue(in, f.Args(v)...)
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
		args := f.Args(v)
		for i, arg := range args {
			args[i] = p.value(arg)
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

func (p *peeler) linkSuccs(b, twin ir.BlockID) {
	f := p.f
	for i, succ := range f.Blocks[twin].Succs {
		if p.blocks[succ] != 0 {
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
