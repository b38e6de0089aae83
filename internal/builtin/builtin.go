// Package builtin defines the built-in functions that package clstd declares.
//
// A built-in that is only a few instructions is written out in place of its call (direct.go). The
// others are OpenCL C under lib/ (listed in files.go). One of those is compiled when a kernel first
// calls it, and kept for the life of the process.
//
// # Writing the library
//
// Each top-level item starts in the first column, and is one of these:
//
//   - a function, which takes one line or ends with a brace in the first column;
//   - a #define;
//   - a constant table or a typedef, which ends at the first semicolon outside braces.
//
// Names are global and order is free. An item is compiled with each function that names it.
//
// A function's header is a [clstd.Template]. "#pragma types float double" gives the types that T
// runs over in the functions that follow. A body sees the template's words as macros, and also BITS
// (of a lane of T), T_MIN, T_MAX, and as_T, as_I and as_U.
//
// Only scalar forms need be written: vector and mixed forms are derived (vector.go), and so is a
// missing half form, from float (half.go). A function that clstd does not list is a helper that only
// the library can call. It is inlined unless its header starts with NOINLINE. One named relaxed_f
// stands in for f in programs built with unsafe maths.
//
// The library is widened across work-items like any other code, so every choice between pure
// computations becomes a select. Only a condition in RARELY keeps its branch. Nothing is contracted,
// and the program's fast-math options do not apply.
package builtin

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Link defines every built-in that m calls. The definitions are private to m, and come before its
// other functions, each after those that it calls.
func Link(m *ir.Module) error { return shared.link(m) }

func (lib *library) link(m *ir.Module) error {
	l := linker{find: lib.findLocking}
	m.Funcs = slices.DeleteFunc(m.Funcs, func(f *ir.Func) bool { return f.Linkage == ir.Builtin })
	for _, f := range m.Funcs {
		if err := l.link(f); err != nil {
			return err
		}
	}
	if len(l.called) == 0 {
		return nil
	}

	library := ir.Reachable(l.called...)
	copies := make(map[*ir.Func]*ir.Func, len(library.Funcs))
	for i, f := range library.Funcs {
		library.Funcs[i] = f.Clone()
		copies[f] = library.Funcs[i]
	}
	m.Funcs = append(library.Funcs, m.Funcs...)
	for _, f := range m.Funcs {
		f.Retarget(func(callee *ir.Func) *ir.Func {
			if private, ok := copies[callee]; ok {
				return private
			}
			return callee
		}, nil)
	}
	m.Globals = append(slices.Clip(m.Globals), library.Globals...)
	return nil
}

// linker replaces calls of declarations with instructions, or with calls of shared definitions.
type linker struct {
	find   func(request) (*overload, error)
	known  map[callSite]*overload
	called []*ir.Func
}

type callSite struct {
	callee  *ir.Func
	relaxed bool
}

func (l *linker) link(f *ir.Func) error {
	isBuiltinCall := func(v ir.Value) bool { return f.Op(v) == ir.OpCall && f.Callee(v).Linkage == ir.Builtin }
	e := emitter{Builder: ir.Builder{F: f}}
	changed := false
	for b := range f.Blocks {
		values := f.Blocks[b].Values
		if !slices.ContainsFunc(values, isBuiltinCall) {
			continue
		}
		changed, e.Block = true, ir.BlockID(b)
		f.Blocks[b].Values = make([]ir.Value, 0, len(values)+8)
		for _, v := range values {
			if isBuiltinCall(v) {
				o, err := l.overloadOf(callSite{f.Callee(v), f.Instr(v).Flags&ir.UnsafeMath != 0})
				if err != nil {
					return err
				}
				e.replace(v, o)
			}
			f.Blocks[b].Values = append(f.Blocks[b].Values, v)
		}
	}
	if changed {
		f.ResolveAliases()
	}
	return nil
}

func (l *linker) overloadOf(site callSite) (*overload, error) {
	if o := l.known[site]; o != nil {
		return o, nil
	}
	o, err := l.find(request{site.callee.Name, site.relaxed})
	if err != nil {
		return nil, err
	}
	if l.known == nil {
		l.known = map[callSite]*overload{}
	}
	l.known[site] = o
	if o.body != nil {
		l.called = append(l.called, o.body)
	}
	return o, nil
}
