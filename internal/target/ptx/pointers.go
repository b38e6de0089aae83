package ptx

// This file finds where pointers lead. In memory, as an integer, and wherever its origin is unknown, a
// pointer is a generic address, so null is 0 and casts are free. One that is known to derive from a
// variable or argument is held as a 32-bit offset into that memory's window.

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// window is one of PTX's state spaces.
type window int32

const (
	generic window = iota
	global
	shared
	private
	arguments
	tables
)

func (w window) suffix() string {
	return [...]string{"", ".global", ".shared", ".local", ".param", ".const"}[w]
}

// short reports whether pointers into w are held as offsets.
func (w window) short() bool { return w > global }

// tableLimit leaves some of the 64 KiB of constant memory to the driver.
const tableLimit = 56 << 10

// place is where a variable is: at an offset in shared memory, in a numbered table, or in global memory
// with its address at an index of Code.Variables.
type place struct {
	window window
	at     int
}

// sources returns the operands that the pointer v is derived from, if it is.
func sources(f *ir.Func, v ir.Value) []ir.Value {
	if t := f.Type(v); !t.IsPtr() || t.IsVector() {
		return nil
	}
	switch f.Op(v) {
	case ir.OpPtrAdd, ir.OpSpaceCast:
		return f.Args(v)[:1]
	case ir.OpSelect:
		return f.Args(v)[1:]
	case ir.OpPhi:
		return f.Args(v)
	}
	return nil
}

// trace gives each pointer the label that all of its roots share, or the zero label.
func trace[L ~int32](f *ir.Func, root func(ir.Value) L) []L {
	const open = -1
	labels := make([]L, f.NumValues())
	var derived []ir.Value
	for v := ir.Value(1); int(v) < len(labels); v++ {
		if t := f.Type(v); f.Op(v) != ir.OpInvalid && t.IsPtr() && !t.IsVector() && len(sources(f, v)) == 0 {
			labels[v] = root(v)
		}
	}
	f.EachValue(func(v ir.Value) {
		if len(sources(f, v)) > 0 {
			labels[v], derived = open, append(derived, v)
		}
	})
	for changed := true; changed; {
		changed = false
		for _, v := range derived {
			label := L(open)
			for _, source := range sources(f, v) {
				switch from := labels[source]; {
				case from == open, f.Op(source) == ir.OpUndef && f.Op(v) == ir.OpPhi:
				case label == open:
					label = from
				case label != from:
					label = 0
				}
			}
			changed, labels[v] = changed || labels[v] != label, label
		}
	}
	for _, v := range derived {
		labels[v] = max(labels[v], 0)
	}
	return labels
}

// findOrigins returns the variable, parameter or slot behind each pointer, or None.
func findOrigins(f *ir.Func) []ir.Value {
	return trace(f, func(v ir.Value) ir.Value {
		if op := f.Op(v); op == ir.OpGlobal || op == ir.OpParam || op == ir.OpSlot {
			return v
		}
		return ir.None
	})
}

// usage is a set of things that a function does with an object.
type usage uint8

const (
	scattered usage = 1 << iota // work-items read different places at once
	exposed                     // anything but plain loads
)

func (f *function) findUsage() {
	f.origins, f.usage = findOrigins(f.Func), make([]usage, f.NumValues())
	f.EachValue(func(v ir.Value) {
		for _, arg := range f.Args(v) {
			switch origin, in := f.origins[arg], f.Instr(v); {
			case origin == ir.None, origin == f.origins[v]:
			case in.Op != ir.OpLoad && in.Op != ir.OpMaskedLoad || in.Flags&ir.Volatile != 0:
				f.usage[origin] |= exposed
			case f.flow.varies[arg]:
				f.usage[origin] |= scattered
			}
		}
	})
}

// placeVariables returns the variables that the text itself holds. These are in constant memory, which
// is fastest if a warp reads one address, and slowest if not.
func (g *generator) placeVariables(m *ir.Module) (embedded []*ir.Global, err error) {
	uses := map[*ir.Global]usage{}
	for _, f := range g.functions {
		for v, use := range f.usage {
			switch v := ir.Value(v); {
			case v == ir.None:
			case f.Op(v) == ir.OpGlobal:
				uses[f.Global(v)] |= use
			case f.Op(v) == ir.OpParam && f.isKernel() && use&exposed != 0:
				g.blockEscapes = g.blockEscapes || inBlock(&f.Params[f.Instr(v).Aux])
			}
		}
	}
	g.places = make(map[*ir.Global]place, len(m.Globals))
	c, room := g.code, int64(tableLimit)
	for _, v := range m.Globals {
		use, named := uses[v]
		switch padded := v.Size + int64(max(v.Align, BufferAlign)); {
		case !named:
		case v.Space == ir.SpaceLocal:
			at := abi.AlignUp(c.LocalBytes, variableAlign(v.Size, v.Align))
			if v.Size > int64(maxLocal-at) {
				return nil, fmt.Errorf("%s: '%s' is too large for local memory", v.Pos, v.Name)
			}
			g.places[v], c.LocalBytes = place{shared, at}, at+int(v.Size)
		case use == 0 && v.ReadOnly && !v.Imported && len(v.Relocs) == 0 && padded <= room:
			g.places[v], embedded, room = place{tables, len(embedded)}, append(embedded, v), room-padded
		default:
			g.places[v], c.Variables = place{global, len(c.Variables)}, append(c.Variables, v)
		}
	}
	return embedded, nil
}

// variableAlign is the alignment that a local or private variable gets: enough for wide accesses, where
// that adds no padding between arrays.
func variableAlign(size int64, align int) int {
	return max(align, int(min(size&-size, BufferAlign)), 1)
}

func (f *function) findWindows() {
	f.windows = trace(f.Func, func(v ir.Value) window {
		in := f.Instr(v)
		switch isArgument := in.Op == ir.OpParam && f.isKernel(); {
		case in.Op == ir.OpSlot:
			return private
		case in.Op == ir.OpGlobal:
			return f.places[f.Global(v)].window
		case isArgument && inBlock(&f.Params[in.Aux]):
			return arguments
		case isArgument && in.Type.Space == ir.SpaceLocal:
			return shared
		case isArgument, f.surelyGlobal(in.Type):
			return global
		}
		return generic
	})
}

func (f *function) surelyGlobal(pointer ir.Type) bool {
	return !f.blockEscapes && slices.Contains([]ir.Space{ir.SpaceGlobal, ir.SpaceConstant}, pointer.Space)
}

// immutable reports whether nothing writes what ptr leads to while the kernel runs.
func (f *function) immutable(ptr ir.Value) bool {
	switch origin := f.origins[ptr]; {
	case f.Type(ptr).Space == ir.SpaceConstant:
		return true
	case origin == ir.None:
		return false
	case f.Op(origin) == ir.OpGlobal:
		return f.Global(origin).ReadOnly
	default:
		return f.isKernel() && f.Op(origin) == ir.OpParam && f.Params[f.Instr(origin).Aux].NoAlias && f.usage[origin]&exposed == 0
	}
}

// address is the operand of an access.
type address struct {
	window window
	base   operand
	offset int64
}

func (f *function) address(ptr ir.Value) address {
	const maxOffset = 1 << 23
	a := address{window: f.windows[ptr]}
	if a.window == generic && f.surelyGlobal(f.Type(ptr)) {
		a.window = global
	}
	if base, offset := f.SplitOffset(ptr); offset > -maxOffset && offset < maxOffset {
		ptr, a.offset = base, offset
	}
	a.base = f.inRegister(f.held(ptr)[0])
	return a
}

// at returns the text of the address so many bytes further on, with a place for its base.
func (a address) at(bytes int) string {
	if n := a.offset + int64(bytes); n != 0 {
		return "[_+" + strconv.FormatInt(n, 10) + "]"
	}
	return "[_]"
}

// toGeneric extends the sign, since an offset may lie just before its window.
func (f *function) toGeneric(w window, offset operand) operand {
	return f.op(long, "cvta"+w.suffix()+".u64", f.op(long, "cvt.s64.s32", offset))
}

func (f *function) inSpace(ptr operand, space ir.Space) operand {
	is := func(w window) operand { return f.op(predicate, "isspacep"+w.suffix(), f.inRegister(ptr)) }
	switch space {
	case ir.SpaceLocal:
		return is(shared)
	case ir.SpacePrivate:
		return is(private)
	}
	return f.op(predicate, "not.pred", f.op(predicate, "or.pred", is(shared), is(private)))
}
