package widen

// What a work-item asks about its launch is answered from the abi.Group, except for its ids, which
// the loops around the kernel supply: they become parameters of every function that needs them.

import (
	"slices"
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// id is a global, local or group id in one dimension.
type id struct {
	kind ir.QueryKind
	dim  int
}

func isID(kind ir.QueryKind) bool {
	return kind == ir.QueryGlobalID || kind == ir.QueryLocalID || kind == ir.QueryGroupID
}

var group abi.Group // only its layout is used

var queryFields = [ir.NumQueryKinds]uintptr{
	ir.QueryGroupID:           unsafe.Offsetof(group.GroupID),
	ir.QueryGlobalSize:        unsafe.Offsetof(group.GlobalSize),
	ir.QueryGlobalOffset:      unsafe.Offsetof(group.GlobalOffset),
	ir.QueryNumGroups:         unsafe.Offsetof(group.NumGroups),
	ir.QueryLocalSize:         unsafe.Offsetof(group.LocalSize),
	ir.QueryEnqueuedLocalSize: unsafe.Offsetof(group.EnqueuedSize),
	ir.QueryWorkDim:           unsafe.Offsetof(group.WorkDim),
	ir.QueryPrintfBuffer:      unsafe.Offsetof(group.Printf),
}

func groupField(b *ir.Builder, t ir.Type, offset uintptr) ir.Value {
	return b.Emit(ir.OpContext, t, uint64(offset))
}

// launchValue answers a query that is the same for all work-items of a call.
func launchValue(b *ir.Builder, facts *abi.Facts, kind ir.QueryKind, dim int) ir.Value {
	switch {
	case kind == ir.QuerySubGroupSize:
		return b.F.Const(ir.I64, abi.SubGroupSize)
	case kind == ir.QueryGlobalOffset && facts.ZeroOffset:
		return b.F.Const(ir.I64, 0)
	case (kind == ir.QueryLocalSize || kind == ir.QueryEnqueuedLocalSize) && facts.LocalSize[dim] != 0:
		return b.F.Const(ir.I64, uint64(facts.LocalSize[dim]))
	}
	return groupField(b, ir.I64, queryFields[kind]+8*uintptr(dim))
}

// firstGlobalID is the global id of a group's first work-item.
func firstGlobalID(b *ir.Builder, facts *abi.Facts, groupID ir.Value, dim int) ir.Value {
	if size := facts.LocalSize[dim]; facts.Hot && facts.SmallIDs && size != 0 {
		groupID = b.OpImm(ir.OpUMin, groupID, int64(abi.SmallIDLimit/size)) // which shows that no id wraps
	}
	before := b.Op(ir.OpMul, groupID, launchValue(b, facts, ir.QueryEnqueuedLocalSize, dim))
	return b.Op(ir.OpAdd, before, launchValue(b, facts, ir.QueryGlobalOffset, dim))
}

// lineariseIDs lets vectors span the rows of a work-group: afterwards the only local id asked for
// is that of dimension 0, and it stands for the linear id.
func lineariseIDs(m *ir.Module, facts *abi.Facts) {
	for _, f := range m.Funcs {
		f.Rewrite(func(b *ir.Builder, v ir.Value) ir.Value {
			q := f.Instr(v).Query()
			if f.Op(v) != ir.OpQuery || q.Kind != ir.QueryLocalID && q.Kind != ir.QueryGlobalID {
				return v
			}
			dim := int(q.Dim)
			size := func(dim int) ir.Value { return b.Resize(ir.I32, launchValue(b, facts, ir.QueryLocalSize, dim), false) }
			rest := b.Resize(ir.I32, b.Query(ir.QueryLocalID, 0), false)
			for d := range dim {
				rest = b.Op(ir.OpUDiv, rest, size(d))
			}
			local := b.Resize(ir.I64, b.Op(ir.OpURem, rest, size(dim)), false)
			if q.Kind == ir.QueryLocalID {
				return local
			}
			return b.Op(ir.OpAdd, firstGlobalID(b, facts, b.Query(ir.QueryGroupID, dim), dim), local)
		})
	}
}

// lowerQueries removes every query. It returns the ids that the kernel's last parameters stand for.
func lowerQueries(m *ir.Module, facts *abi.Facts) []id {
	needs := make(map[*ir.Func][]id, len(m.Funcs))
	var ids []id
	for _, f := range m.Funcs {
		ids = nil
		first := len(f.Params)
		param := func(wanted id) ir.Value {
			i := slices.Index(ids, wanted)
			if i < 0 {
				i, ids = len(ids), append(ids, wanted)
				f.Params = append(f.Params, ir.Param{Name: "id", Type: ir.I64})
			}
			return f.Param(first + i)
		}
		f.Rewrite(func(b *ir.Builder, v ir.Value) ir.Value {
			switch in := *f.Instr(v); in.Op {
			case ir.OpQuery:
				q := in.Query()
				if isID(q.Kind) {
					return param(id{q.Kind, int(q.Dim)})
				}
				return launchValue(b, facts, q.Kind, int(q.Dim))
			case ir.OpInSpace:
				return inSpace(b, f.Arg(v, 0), ir.Space(in.Aux))
			case ir.OpCall:
				for _, wanted := range needs[f.Callee(v)] {
					f.AddArg(v, param(wanted))
				}
			}
			return v
		})
		needs[f] = ids
	}
	return ids
}

func inSpace(b *ir.Builder, ptr ir.Value, space ir.Space) ir.Value {
	within := func(start, size uintptr) ir.Value {
		offset := b.Op(ir.OpSub, toBits(b, ptr), groupField(b, ir.I64, start))
		return b.Op(ir.OpULt, offset, groupField(b, ir.I64, size))
	}
	local := within(unsafe.Offsetof(group.Local), unsafe.Offsetof(group.LocalBytes))
	private := within(unsafe.Offsetof(group.Private), unsafe.Offsetof(group.PrivateBytes))
	switch space {
	case ir.SpaceLocal:
		return local
	case ir.SpacePrivate:
		return private
	}
	return b.Not(b.Op(ir.OpOr, local, private))
}

// argument is where one of the kernel's parameters, once split into scalars, is in the argument block.
type argument struct {
	offset  int64
	inBlock bool
}

func kernelArguments(kernel *ir.Func) []argument {
	offsets, _ := abi.ArgLayout(kernel)
	var args []argument
	for i := range kernel.Params {
		p := &kernel.Params[i]
		for lane := range p.Type.Lanes() {
			args = append(args, argument{int64(offsets[i] + lane*p.Type.ElemSize()), abi.InBlock(p)})
		}
	}
	return args
}

// bindArguments makes the entry read its parameters from the argument block. It comes last, since
// parameters tell alias analysis more than loads do.
func bindArguments(entry *ir.Func, args []argument) {
	rest := entry.SplitBlock(0, 0)
	b := ir.NewBuilder(entry, 0)
	block := groupField(b, ir.Ptr(ir.SpaceConstant), unsafe.Offsetof(group.Args))
	for i, arg := range args {
		t, value := entry.Params[i].Type, b.Offset(block, arg.offset)
		switch {
		case arg.inBlock:
		case t == ir.Ptr(ir.SpaceLocal):
			value = b.Op(ir.OpPtrAdd, groupField(b, t, unsafe.Offsetof(group.Local)), b.Load(ir.I64, value, 8))
		default:
			value = b.Load(t, value, t.Size())
		}
		entry.Replace(entry.Param(i), value)
	}
	b.Jump(rest)
	entry.Params = nil
	entry.ResolveAliases()
}

// bindGlobals gives program-scope and local variables their addresses.
func (w *widener) bindGlobals(f *ir.Func) {
	var base ir.Value
	var prologue []ir.Value
	prepend := func(op ir.Op, t ir.Type, aux uint64, args ...ir.Value) ir.Value {
		prologue = append(prologue, f.NewValue(ir.Instr{Op: op, Type: t, Aux: aux}, args...))
		return prologue[len(prologue)-1]
	}
	eachOperand(f, func(_ ir.Value, _ int, arg ir.Value) {
		if f.Op(arg) != ir.OpGlobal {
			return
		}
		g, t := f.Global(arg), f.Type(arg)
		if g.Space != ir.SpaceLocal && w.Facts.VariableTable {
			table := prepend(ir.OpContext, ir.Ptr(ir.SpaceConstant), uint64(unsafe.Offsetof(group.Variables)))
			f.Replace(arg, prepend(ir.OpLoad, t, 8, prepend(ir.OpPtrAdd, f.Type(table), 0, table, f.Const(ir.I64, 8*w.Address(g)))))
			return
		}
		if g.Space != ir.SpaceLocal {
			f.Replace(arg, f.Const(t, w.Address(g)))
			return
		}
		if base == ir.None {
			base = prepend(ir.OpContext, t, uint64(unsafe.Offsetof(group.Local)))
		}
		f.Replace(arg, prepend(ir.OpPtrAdd, t, 0, base, f.ConstInt(ir.I64, int64(w.Locals[g]))))
	})
	f.Blocks[0].Values = append(prologue, f.Blocks[0].Values...)
	f.ResolveAliases()
}
