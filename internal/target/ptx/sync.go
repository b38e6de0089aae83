package ptx

// This file selects atomics, fences, barriers and shuffles. PTX's memory model has OpenCL's orders and
// scopes but for sequential consistency, which takes a fence in front (Lustig and others, ASPLOS 2019).

import "github.com/trefoil-cl/trefoil/internal/ir"

var scopes = [...]string{
	ir.ScopeWorkItem: ".cta", ir.ScopeSubGroup: ".cta", ir.ScopeWorkGroup: ".cta", ir.ScopeDevice: ".gpu", ir.ScopeAllDevices: ".sys",
}

var orders = [...]string{
	ir.Relaxed: ".relaxed", ir.Acquire: ".acquire", ir.Release: ".release", ir.AcquireRelease: ".acq_rel", ir.SeqCst: ".acq_rel",
}

var modifications = [...]string{
	ir.RMWExchange: ".exch.b", ir.RMWAdd: ".add.u", ir.RMWSub: ".add.u", ir.RMWAnd: ".and.b", ir.RMWOr: ".or.b", ir.RMWXor: ".xor.b",
	ir.RMWSMin: ".min.s", ir.RMWSMax: ".max.s", ir.RMWUMin: ".min.u", ir.RMWUMax: ".max.u",
}

func (f *function) atomic(v ir.Value) []operand {
	in, args := f.Instr(v), f.Args(v)
	sync, a := in.Sync(), f.address(args[0])
	if a.window > shared {
		a = address{base: f.scalar(args[0])}
	}
	if sync.Order == ir.SeqCst {
		f.effect("fence.sc" + scopes[sync.Scope])
	}
	qualifiers := func(order ir.Order) string {
		if sync.Order == ir.Relaxed {
			order = ir.Relaxed
		}
		return orders[order] + scopes[sync.Scope] + a.window.suffix()
	}
	if in.Op == ir.OpAtomicStore {
		x := f.scalar(args[1])
		f.effect("st"+qualifiers(ir.Release)+classes[x.class].suffix+" "+a.at(0)+", _", a.base, x)
		return nil
	}
	old := f.newRegister(classOf(in.Type))
	operands := classes[old.class].suffix[2:] + " _, " + a.at(0)
	switch in.Op {
	case ir.OpAtomicLoad:
		f.effect("ld"+qualifiers(ir.Acquire)+".b"+operands, old, a.base)
	case ir.OpAtomicCAS:
		f.effect("atom"+qualifiers(sync.Order)+".cas.b"+operands+", _, _", old, a.base, f.scalar(args[1]), f.scalar(args[2]))
	default:
		x := f.scalar(args[1])
		if sync.RMW == ir.RMWSub {
			x = f.op(x.class, integerOpcode(ir.OpSub, x.class), constant(x.class, 0), x)
		}
		f.effect("atom"+qualifiers(sync.Order)+modifications[sync.RMW]+operands+", _", old, a.base, x)
	}
	return []operand{old}
}

func (f *function) synchronise(in *ir.Instr) {
	sync := in.Sync()
	fence := func() {
		if sync.Order == ir.SeqCst {
			f.effect("fence.sc" + scopes[sync.Scope])
		} else if sync.Order != ir.Relaxed {
			f.effect("fence.acq_rel" + scopes[sync.Scope])
		}
	}
	// A barrier orders memory among those who meet at it.
	wider := sync.Fenced != 0 && (sync.Scope > ir.ScopeWorkGroup || in.Op == ir.OpSubGroupBarrier && sync.Scope == ir.ScopeWorkGroup)
	if wider || in.Op == ir.OpFence {
		fence()
	}
	switch {
	case in.Op == ir.OpFence:
		return
	case in.Op == ir.OpSubGroupBarrier:
		f.effect("bar.warp.sync _", f.masks[in.Block])
	case f.flow.parted[in.Block]:
		f.effect("barrier.sync 0") // unlike bar.sync, it allows some lanes of a warp to have returned
	default:
		f.effect("bar.sync 0")
	}
	if wider {
		fence()
	}
}

func (f *function) shuffle(x, lane, mask operand) operand {
	switch x.class {
	case predicate:
		return f.op(predicate, "setp.ne.b32", f.shuffle(f.choose(x, number(1), number(0)), lane, mask), number(0))
	case long:
		low, high := f.split(x)
		return f.join(f.shuffle(low, lane, mask), f.shuffle(high, lane, mask), 32)
	}
	return f.op(word, "shfl.sync.idx.b32", f.inRegister(x), lane, number(WarpSize-1), mask)
}
