package check

// This file readies a kernel for instrumentation. It must not optimise: that could delete a faulty
// access, or give an uninitialised variable a value.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/builtin"
	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/opt"
)

// role says how a call of a function is instrumented.
type role uint8

const (
	roleUser       role = iota // its body is instrumented
	rolePure                   // a built-in whose result depends on all lanes of its arguments
	roleLaneWise               // one whose result depends on the same lane of each
	roleImageRead              // any read_image
	roleImageWrite             // any write_image
	roleCopy                   // an async copy
	roleWait                   // wait_group_events
	roleUnset                  // stands for the first value of the scalar variable that it is named after
	roleAligned                // requires that its pointer be aligned to its constant
	roleDeclare                // begins the life of the variable in memory that it is passed
)

// prepared is a kernel with its built-ins linked, its scalar variables in SSA form, and all that
// reaches a barrier inlined.
type prepared struct {
	funcs []*ir.Func // those of roleUser, callees first
	roles map[*ir.Func]role
}

func (p *prepared) kernel() *ir.Func { return p.funcs[len(p.funcs)-1] }

func (p *prepared) roleOf(f *ir.Func, v ir.Value) (role, bool) {
	if f.Op(v) != ir.OpCall {
		return 0, false
	}
	return p.roles[f.Callee(v)], true
}

func builtinName(f *ir.Func) string {
	name, _, _ := strings.Cut(f.Name, "(")
	return name
}

func hasAnyPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// maxInlined bounds the values that inlining copies: a tree of calls that reach a barrier may double at each level.
const maxInlined = 1 << 21

func prepare(kernel *ir.Func) (*prepared, error) {
	m := ir.Extract(kernel)
	root := m.Funcs[len(m.Funcs)-1]
	p := &prepared{roles: map[*ir.Func]role{}}
	user := map[*ir.Func]bool{}
	for _, f := range m.Funcs {
		switch name := builtinName(f); {
		case f.Linkage != ir.Builtin:
			user[f] = true
			p.markDemands(f)
		case strings.HasPrefix(name, "async_work_group"):
			f.Linkage, p.roles[f] = ir.External, roleCopy // and so not linked
		case name == "wait_group_events":
			f.Linkage, p.roles[f] = ir.External, roleWait
		}
	}
	if err := builtin.Link(m); err != nil {
		return nil, err
	}
	declare := &ir.Func{Name: "declare", Params: []ir.Param{{Type: ir.Ptr(ir.SpacePrivate)}}}
	p.roles[declare] = roleDeclare
	inlined, copied := map[*ir.Func]bool{}, 0
	for _, f := range ir.Reachable(root).Funcs {
		if !f.Defined() {
			continue
		}
		meets := f.AnyValue(func(v ir.Value) bool {
			role, isCall := p.roleOf(f, v)
			if isCall {
				return inlined[f.Callee(v)] && !takesPointer(f.Callee(v), user) || role == roleCopy || role == roleWait
			}
			return f.Op(v).Has(ir.Convergent)
		})
		if !user[f] && !meets {
			if p.roles[f] = libraryRole(f); p.roles[f] != roleUser {
				continue
			}
		}
		inlined[f] = meets || !user[f]
		p.promoteScalars(f, declare)
		opt.InlineCalls(f, func(callee *ir.Func) bool {
			if inlined[callee] {
				copied += callee.NumValues()
			}
			return inlined[callee] && copied <= maxInlined
		})
		if copied > maxInlined {
			return nil, fmt.Errorf("the functions that reach a barrier must be inlined, but their copies exceed the limit of %d instructions", maxInlined)
		}
		f.SortBlocks()
	}
	p.list(root, map[*ir.Func]bool{})
	return p, nil
}

// takesPointer reports whether f is a built-in that is inlined for its accesses, and has no barrier.
func takesPointer(f *ir.Func, user map[*ir.Func]bool) bool {
	return !user[f] && slices.ContainsFunc(f.Params, func(p ir.Param) bool { return p.Type.IsPtr() })
}

// list recurses no deeper than compile.MaxCallDepth.
func (p *prepared) list(f *ir.Func, seen map[*ir.Func]bool) {
	seen[f] = true
	f.EachValue(func(v ir.Value) {
		if role, isCall := p.roleOf(f, v); isCall && role == roleUser && !seen[f.Callee(v)] {
			p.list(f.Callee(v), seen)
		}
	})
	p.funcs = append(p.funcs, f)
}

func libraryRole(f *ir.Func) role {
	switch name := builtinName(f); {
	case strings.HasPrefix(name, "read_image"):
		return roleImageRead
	case strings.HasPrefix(name, "write_image"):
		return roleImageWrite
	case hasAnyPrefix(name, "get_image", "cross", "normalize", "fast_normalize"):
		return rolePure
	case takesPointer(f, nil) && isStandard(f):
		return roleUser
	}
	return roleLaneWise
}

// isStandard tells a built-in from the library's own helpers.
func isStandard(f *ir.Func) bool {
	return clstd.Overloads(strings.TrimPrefix(builtinName(f), "relaxed_"), nil) != nil
}

// markDemands makes calls of the front end's notes on alignment, and puts a barrier that fences nothing
// before each call that a whole sub-group must make.
func (p *prepared) markDemands(f *ir.Func) {
	f.Rewrite(func(b *ir.Builder, v ir.Value) ir.Value {
		if in := *f.Instr(v); in.Note() > ir.NoteUnset {
			aligned := &ir.Func{Name: "aligned", Params: []ir.Param{{Type: in.Type}, {Type: ir.I64}}}
			p.roles[aligned] = roleAligned
			b.Call(aligned, f.Arg(v, 0), f.Const(ir.I64, in.Aux))
		}
		if f.Op(v) == ir.OpCall && f.Callee(v).Linkage == ir.Builtin &&
			hasAnyPrefix(f.Callee(v).Name, "sub_group_reduce", "sub_group_scan", "sub_group_all(", "sub_group_any(") {
			b.Emit(ir.OpSubGroupBarrier, ir.Void, ir.Sync{Scope: ir.ScopeSubGroup}.Aux())
		}
		return v
	})
}

// promoteScalars promotes the variables that are only ever loaded and stored whole, and marks the
// start of every variable's life.
func (p *prepared) promoteScalars(f, declare *ir.Func) {
	types, inMemory := make([]ir.Type, len(f.Slots)), make([]bool, len(f.Slots))
	f.EachValue(func(v ir.Value) {
		for i, arg := range f.Args(v) {
			if f.Op(arg) != ir.OpSlot || f.Instr(v).Note() == ir.NoteUnset {
				continue
			}
			slot, t := f.Instr(arg).Aux, ir.Void
			if i == 0 && (f.Op(v) == ir.OpLoad || f.Op(v) == ir.OpStore) {
				t = f.AccessType(v)
			}
			if t == ir.Void || int64(t.Size()) > f.Slots[slot].Size || types[slot] != ir.Void && types[slot] != t {
				inMemory[slot] = true
			}
			types[slot] = t
		}
	})
	// Promotion leaves volatile accesses alone, and keeps them though their results are not used.
	var shielded []ir.Value
	f.EachValue(func(v ir.Value) {
		in := f.Instr(v)
		in.Flags &^= ir.NoSignedWrap // an index that overflows must be the same in the check and in the access
		if in.Op < ir.OpLoad || in.Op > ir.OpFill {
			return
		}
		if base := f.Instr(f.Arg(v, 0)); base.Op == ir.OpSlot && !inMemory[base.Aux] {
			in.Flags &^= ir.Volatile
		} else if in.Flags&ir.Volatile == 0 {
			in.Flags, shielded = in.Flags|ir.Volatile, append(shielded, v)
		}
	})
	rest := f.SplitBlock(0, 0)
	entry := ir.NewBuilder(f, 0)
	for i := range f.Slots {
		entry.Note(f.SlotAddr(i), ir.NoteUnset)
	}
	entry.Jump(rest)
	f.Rewrite(func(b *ir.Builder, v ir.Value) ir.Value {
		if f.Instr(v).Note() != ir.NoteUnset {
			return v
		}
		slot := f.Arg(v, 0)
		if i := f.Instr(slot).Aux; inMemory[i] {
			b.Call(declare, slot)
		} else if types[i] != ir.Void {
			unset := &ir.Func{Name: f.Slots[i].Name, Result: types[i]}
			p.roles[unset] = roleUnset
			b.Store(slot, b.Call(unset), 1)
		}
		return ir.None
	})
	opt.Promote(f)
	if len(f.Slots) > len(inMemory) { // where promotion keeps the variables of a huge function
		rest := f.SplitBlock(0, 0)
		for i := len(inMemory); i < len(f.Slots); i++ {
			entry.Call(declare, f.SlotAddr(i))
		}
		entry.Jump(rest)
	}
	for _, v := range shielded {
		f.Instr(v).Flags &^= ir.Volatile
	}
	f.Compact()
}
