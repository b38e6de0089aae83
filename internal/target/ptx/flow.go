package ptx

// This file writes blocks and phis. A predecessor sets the registers of a phi just before it branches. In
// a loop the old value may be needed after that, so the header starts by copying them.

import (
	"slices"
	"strconv"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// phi holds the registers of one.
type phi struct {
	incoming, copies []operand
	setAt            []int // the line on which the latch sets each of incoming
	inPlace          bool  // it needs no copies
}

func label(b ir.BlockID) string { return "$L" + strconv.Itoa(int(b)) }

func (f *function) block(b ir.BlockID) {
	block := &f.Blocks[b]
	if b != 0 {
		f.raw(label(b) + ":")
	}
	isHeader := slices.ContainsFunc(block.Preds, func(pred ir.BlockID) bool { return pred >= b })
	if isHeader && block.Unroll == ir.UnrollNever {
		f.effect(`.pragma "nounroll"`)
	}
	if f.masks != nil {
		f.enterMask(b)
	}
	for _, v := range block.Values {
		switch op := f.Op(v); {
		case op == ir.OpPhi:
			f.values[v] = f.enterPhi(v, isHeader)
		case op.Has(ir.Terminator):
			f.leave(b, v)
		default:
			f.values[v] = f.instruction(v)
		}
	}
}

// inPairs reports whether a phi of type t keeps two lanes in each word, as arithmetic on halves does.
func inPairs(t ir.Type) bool { return t.Kind == ir.KindF16 && t.Lanes()%2 == 0 }

func (f *function) phi(v ir.Value) *phi {
	p, t := &f.phis[v], f.Type(v)
	if p.incoming != nil {
		return p
	}
	if f.windows[v].short() {
		t = ir.I32
	} else if inPairs(t) {
		t = ir.I32.Vec(t.Lanes() / 2)
	}
	p.setAt = make([]int, t.Lanes())
	for range t.Lanes() {
		p.incoming = append(p.incoming, f.newRegister(classOf(t)))
	}
	return p
}

func (f *function) enterPhi(v ir.Value, isHeader bool) []operand {
	p := f.phi(v)
	lanes := p.incoming
	if isHeader && !p.inPlace {
		for _, x := range lanes {
			p.copies = append(p.copies, f.op(x.class, "mov"+classes[x.class].suffix, x))
		}
		lanes = p.copies
	}
	if inPairs(f.Type(v)) {
		return f.regroup(lanes, 32, 16)
	}
	return lanes
}

// dropCopies reports whether a second draft can do without the copies of some phis, which the driver
// would leave in the loop. Those are the ones that no line reads after the latch has set the next value.
func (f *function) dropCopies() (some bool) {
	lastRead := f.lastMentions()
	for v := range f.phis {
		p := &f.phis[v]
		needless := p.copies != nil && !f.flow.loops.Irreducible
		for i, x := range p.copies {
			needless = needless && lastRead[x.reg] <= p.setAt[i]
		}
		*p, some = phi{inPlace: needless}, some || needless
	}
	return some
}

func (f *function) setPhis(from, to ir.BlockID) {
	edge := f.PredIndex(to, from)
	for _, v := range f.Phis(to) {
		arg, p := f.Arg(v, edge), f.phi(v)
		if f.Op(arg) == ir.OpUndef {
			continue
		}
		lanes := f.heldLike(arg, v)
		if inPairs(f.Type(v)) {
			lanes = f.regroup(lanes, 16, 32)
		}
		for i, x := range lanes {
			p.setAt[i] = len(f.lines)
			f.move(p.incoming[i], x)
		}
	}
}

func (f *function) leave(b ir.BlockID, last ir.Value) {
	succs := slices.Clone(f.Blocks[b].Succs)
	for _, succ := range succs {
		f.setPhis(b, succ)
	}
	if f.masks != nil {
		f.passMask(b)
	}
	switch f.Op(last) {
	case ir.OpReturn:
		if f.Result != ir.Void {
			f.storeParam("result", f.Arg(last, 0))
		}
		f.effect("ret")
		return
	case ir.OpUnreachable:
		f.effect("exit") // a trap would cost the process its use of the card
		return
	case ir.OpBranch:
		guard := "@_ bra "
		if succs[0] == b+1 {
			guard, succs[0], succs[1] = "@!_ bra ", succs[1], succs[0]
		}
		f.effect(guard+label(succs[0]), f.scalar(f.Arg(last, 0)))
	}
	if next := succs[len(succs)-1]; next != b+1 {
		f.effect("bra " + label(next))
	}
}
