package check

// This file checks what the work-items of a group must do together: barriers and async copies.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// countRounds gives a counter to each loop that holds a barrier, since all work-items must come to
// it in the same round. A header with several ways back may stand for nested loops, and gets none.
func (w *writer) countRounds() {
	f := w.f
	meets := func(v ir.Value) bool {
		role, _ := w.roleOf(f, v)
		return f.Op(v) == ir.OpBarrier || f.Op(v) == ir.OpSubGroupBarrier || role == roleCopy || role == roleWait
	}
	w.rounds = slices.Repeat([]ir.Value{w.number(0)}, len(f.Blocks))
	if !f.AnyValue(meets) {
		return
	}
	forest := ir.FindLoops(f, ir.Dominators(f))
	counted := map[*ir.Loop]bool{}
	for b, loop := range forest.Of {
		if slices.ContainsFunc(f.Blocks[b].Values, meets) {
			for ; loop != nil && !counted[loop]; loop = loop.Parent {
				counted[loop] = true
			}
		}
	}
	// A loop's digest starts from that of the loop around it, so it takes one phi.
	const step = 0x2545f4914f6cdd1d
	for _, loop := range slices.Backward(forest.Loops) {
		if !counted[loop] || len(loop.Latches) != 1 {
			continue
		}
		outer, phi := w.rounds[loop.Header], f.NewPhi(loop.Header, ir.I64)
		for _, pred := range f.Blocks[loop.Header].Preds {
			if pred == loop.Latches[0] {
				f.AddArg(phi, ir.NewBuilder(f, pred).OpImm(ir.OpAdd, phi, step>>loop.Depth|1))
			} else {
				f.AddArg(phi, outer)
			}
		}
		for _, b := range loop.Blocks {
			w.rounds[b] = phi
		}
	}
}

// meet emits a barrier of the work-group, after which one work-item runs lead. A work-item that comes
// while others wait elsewhere ends there, since no target could go on with both.
func (w *writer) meet(site int, token ir.Value, lead func()) {
	arrive := "arrive"
	if w.subGroups {
		arrive = "arrive_serially"
	}
	end, rest := w.f.NewBlock(), w.f.NewBlock()
	w.f.Blocks[end].Cold = true
	w.Branch(w.call(arrive, w.thread, w.who(site), token), rest, end)
	w.Block = end
	w.Return(ir.None)
	w.Block = rest
	w.Emit(ir.OpBarrier, ir.Void, ir.Sync{Order: ir.AcquireRelease, Scope: ir.ScopeWorkGroup, Fenced: ir.FenceLocal | ir.FenceGlobal}.Aux())
	w.rarely(w.call("leads", w.thread, w.item), lead)
}

func (w *writer) open(fenced ir.Fenced) {
	w.call("open_barrier", w.thread, w.item, w.number(int64(fenced)))
}

func (w *writer) barrier(v ir.Value) {
	in := *w.f.Instr(v)
	if isWideBarrier(&in) {
		w.fence(ir.Sync{Order: ir.Release, Scope: ir.ScopeDevice})
	}
	if in.Op == ir.OpBarrier {
		w.meet(w.site(site{action: actBarrier}), w.rounds[w.block], func() { w.open(in.Sync().Fenced) })
	} else {
		who := w.who(w.site(site{action: actSubGroupBarrier}))
		w.call("arrive_in_sub_group", w.thread, who, w.rounds[w.block])
		w.repeat(v)
		w.call("pass_in_sub_group", w.thread, who, w.number(int64(in.Sync().Fenced)))
	}
	if isWideBarrier(&in) {
		w.fence(ir.Sync{Order: ir.Acquire, Scope: ir.ScopeDevice})
	}
}

// asyncCopy returns the event.
func (w *writer) asyncCopy(v ir.Value) ir.Value {
	args, token := slices.Clone(w.f.Args(v)), w.rounds[w.block]
	for _, arg := range args {
		w.requireSet(arg, useInCopy)
		token = w.mix(token, arg)
	}
	size, align := copyElement(w.f.Callee(v))
	event := args[len(args)-1]
	w.meet(w.site(site{action: actCopy}), token, func() {
		w.open(0)
		var ends []ir.Value
		for _, end := range args[:2] {
			p, stride := w.pointer(end), w.number(size)
			if strided := len(args) == 5; strided && w.f.Type(end).Space != ir.SpaceLocal {
				stride = w.Op(ir.OpMul, stride, args[3])
			}
			ends = append(ends, end, p.tag, p.offset, stride)
		}
		first := len(w.sites)
		for _, action := range []action{actCopyWrite, actCopyRead, useInStore} {
			w.sites = append(w.sites, site{pos: w.Pos, function: w.source, action: action, align: align})
		}
		place := w.record(w.temporary(1, 8*len(ends)), ends)
		w.call("begin_copy", w.thread, w.who(first), place, args[2], w.number(size), w.number(int64(align)), event)
	})
	return w.call("copy_event", w.thread, event)
}

// wait is also a barrier for all memory, as it is on the platforms that programs are tried on.
func (w *writer) wait(v ir.Value) {
	w.requireSet(w.f.Arg(v, 0), useInCopy)
	count, list := w.Resize(ir.I64, w.f.Arg(v, 0), true), w.f.Arg(v, 1)
	a, none := w.newAccess(list, w.OpImm(ir.OpShl, count, 3), 1, modeRead, ordered), w.number(0)
	count = w.guard(a, func() []ir.Value {
		return w.choose(w.isIn(a.pointer, hasShadow), false, func() []ir.Value {
			who := w.who(w.site(site{action: useInCopy}))
			return []ir.Value{w.Select(w.call("require_set", w.thread, who, w.shadowAddress(a.pointer), a.size, a.tag, a.offset), count, none)}
		}, func() []ir.Value { return []ir.Value{count} })
	}, func() []ir.Value { return []ir.Value{none} })[0]
	site := w.site(site{action: actWait})
	w.meet(site, w.mix(w.rounds[w.block], w.call("hash_events", list, count)), func() {
		w.call("wait_for_copies", w.thread, w.who(site), list, count)
		w.open(ir.FenceLocal | ir.FenceGlobal)
	})
}
