package widen

// Each loop gets one exit block, which then sends each work-item on the way that it took. The phis
// there hold every value that leaves the loop, since lanes may leave at different times.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// closedLoop is a loop that has been given its one exit.
type closedLoop struct {
	exit    ir.BlockID
	sources []ir.BlockID // of the edges that led out, in the order of the exit's Preds
	// ways numbers the blocks at which those edges go on, if they do not all go to one.
	ways map[ir.BlockID]int

	exported map[exportKey]ir.Value
	shared   []ir.Value
}

type exportKey struct {
	v   ir.Value
	way int
}

const anyWay = -1

// JoinInnerExits serves a target whose lanes meet again only where all their ways do. If a function has
// sub-group operations and an inner loop that leads to several places, it gets the form of structure.go.
func JoinInnerExits(f *ir.Func) {
	if !hasSubGroupOps(f) {
		return
	}
	loops, leadsTo := ir.FindLoops(f, ir.Dominators(f)), make([]ir.BlockID, len(f.Blocks)) // by header
	for b, innermost := range loops.Of {
		for _, succ := range f.Blocks[b].Succs {
			for loop := innermost; !loops.Contains(loop, succ) && loop.Parent != nil; loop = loop.Parent {
				if other := leadsTo[loop.Header]; other != 0 && other != succ {
					restructure(f)
					return
				}
				leadsTo[loop.Header] = succ
			}
		}
	}
}

// closeLoops gives their latches and exits to the loops at one depth.
func closeLoops(f *ir.Func, dom *ir.DomTree, loops *ir.LoopForest, depth int) {
	owner := make([]*closedLoop, len(f.Blocks))
	for _, loop := range loops.Loops {
		if loop.Depth != depth {
			continue
		}
		closed := mergeExits(f, loops, loop)
		closed.exported = map[exportKey]ir.Value{}
		for _, b := range loop.Blocks {
			owner[b] = closed
		}
		if latch := loop.Latches[0]; len(f.Blocks[latch].Succs) > 1 {
			bare := f.SplitEdge(latch, loop.Header)
			owner = append(owner, make([]*closedLoop, int(bare)+1-len(owner))...)
			owner[bare] = closed
		}
	}
	owner = append(owner, make([]*closedLoop, len(f.Blocks)-len(owner))...)

	type use struct {
		user ir.Value
		i    int
	}
	var outside []use
	eachOperand(f, func(user ir.Value, i int, arg ir.Value) {
		if home := f.Instr(arg).Block; home != ir.NoBlock && owner[home] != nil && owner[home] != owner[operandBlock(f, user, i)] {
			outside = append(outside, use{user, i})
		}
	})
	for _, u := range outside {
		v := f.Arg(u.user, u.i)
		f.SetArg(u.user, u.i, owner[f.Instr(v).Block].export(f, dom, v, operandBlock(f, u.user, u.i)))
	}
}

// export returns the phi that holds v after the loop, for a use in the block at.
func (l *closedLoop) export(f *ir.Func, dom *ir.DomTree, v ir.Value, at ir.BlockID) ir.Value {
	t, way := f.Type(v), l.wayTo(f, dom, at)
	if phi := l.exported[exportKey{v, way}]; phi != ir.None {
		return phi
	}
	undefined := func() ir.Value { return f.NewPhi(l.exit, t, slices.Repeat([]ir.Value{f.Undef(t)}, len(l.sources))...) }
	var phi ir.Value
	if way == anyWay {
		phi = undefined()
		for i, source := range l.sources {
			if dom.Dominates(f.Instr(v).Block, source) {
				f.SetArg(phi, i, v)
			}
		}
	} else {
		// The ways share phis, or a loop with many would carry a value for each.
		free := slices.IndexFunc(l.shared, func(phi ir.Value) bool { return f.Type(phi) == t && f.Op(f.Arg(phi, way)) == ir.OpUndef })
		if free < 0 {
			free, l.shared = len(l.shared), append(l.shared, undefined())
		}
		phi = l.shared[free]
		f.SetArg(phi, way, v)
	}
	l.exported[exportKey{v, way}] = phi
	return phi
}

// wayTo returns the one way out of the loop that leads to a nearby block, or anyWay.
func (l *closedLoop) wayTo(f *ir.Func, dom *ir.DomTree, b ir.BlockID) int {
	const nearby = 32
	for range nearby {
		way, found := l.ways[b]
		switch preds := f.Blocks[b].Preds; {
		case found:
			return way
		case len(preds) == 1:
			b = preds[0]
		case b == 0 || int(b) >= len(dom.Parent):
			return anyWay
		default:
			b = dom.Parent[b]
		}
	}
	return anyWay
}

func mergeExits(f *ir.Func, loops *ir.LoopForest, loop *ir.Loop) *closedLoop {
	var sources, targets []ir.BlockID
	for _, b := range loop.Blocks {
		for _, succ := range f.Blocks[b].Succs {
			if !loops.Contains(loop, succ) {
				sources, targets = append(sources, b), append(targets, succ)
			}
		}
	}
	switch {
	case len(targets) == 0:
		return &closedLoop{}
	case !slices.ContainsFunc(targets, func(b ir.BlockID) bool { return b != targets[0] }):
		exit := f.MergePreds(targets[0], sources)
		return &closedLoop{exit: exit, sources: f.Blocks[exit].Preds}
	}
	exit, ways := f.NewBlock(), make(map[ir.BlockID]int, len(sources))
	pads, choices := make([]ir.BlockID, len(sources)), make([]ir.Value, len(sources))
	for i, source := range sources {
		pads[i], choices[i] = f.SplitEdge(source, targets[i]), f.ConstInt(ir.I32, int64(i))
		f.Blocks[pads[i]].Preds, ways[pads[i]] = nil, i
		f.Blocks[source].Succs[slices.Index(f.Blocks[source].Succs, pads[i])] = exit
	}
	f.Blocks[exit].Preds = slices.Clone(sources)
	dispatch(ir.NewBuilder(f, exit), f.NewPhi(exit, ir.I32, choices...), pads)
	return &closedLoop{exit: exit, sources: sources, ways: ways}
}
