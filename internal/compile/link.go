package compile

// This file joins units into one module. Units are shared, so all that changes is a copy.

import (
	"fmt"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Link joins units into a program or, with CreateLibrary, into a library, which may leave symbols
// undefined.
func Link(units []*Unit, options *Options) (program *Program, log string, err error) {
	options = options.orDefault()
	program = &Program{Units: slices.Clone(units), Optimise: options.Optimise, Faults: new(FaultLog)}
	for _, u := range units {
		program.Optimise = program.Optimise && u.Options.orDefault().Optimise
	}
	l := &linker{units: units, files: map[*Unit][]*diag.File{}}
	guard(&l.r, "the linker", func() {
		if len(units) == 1 {
			l.module, program.dump = units[0].Module, units[0].dump
		} else {
			l.join()
			program.dump = newDump("link")
			program.dump.put("linked.ir", l.module.String)
		}
		if !options.CreateLibrary && !l.r.HasErrors() {
			l.checkReachable()
		}
	})
	if log = l.r.Log(); l.r.HasErrors() {
		program.dump.put("link-log.txt", func() string { return log })
		return nil, log, newFailure(&l.r, log, nil)
	}
	program.Module = l.module
	return program, log, nil
}

type linker struct {
	units  []*Unit
	r      diag.Reporter
	module *ir.Module
	files  map[*Unit][]*diag.File // once a message needs them

	// The module has the copies. Each stands for its original, and for declarations of it.
	funcs   map[*ir.Func]*ir.Func
	globals map[*ir.Global]*ir.Global
	origins map[*ir.Func]*Unit // of the copies
	names   map[string]int     // how often each is used
}

// symbol is a function or a variable of a unit.
type symbol struct {
	unit   *Unit
	fn     *ir.Func
	global *ir.Global

	name    string
	pos     diag.Pos
	linkage ir.Linkage
	defined bool
}

// strength ranks the symbols of one name: the strongest stands for the others.
func (s symbol) strength() int {
	switch {
	case !s.defined:
		return 0
	case s.linkage == ir.Weak:
		return 1
	}
	return 2
}

func (l *linker) symbols() []symbol {
	var all []symbol
	for _, u := range l.units {
		for _, g := range u.Module.Globals {
			all = append(all, symbol{u, nil, g, g.Name, g.Pos, g.Linkage, !g.Imported})
		}
		for _, f := range u.Module.Funcs {
			all = append(all, symbol{u, f, nil, f.Name, f.Pos, f.Linkage, f.Defined()})
		}
	}
	return all
}

func (l *linker) loc(u *Unit, pos diag.Pos) diag.Loc {
	if l.r.Full() {
		return 0
	}
	if l.files[u] == nil {
		l.files[u] = u.readFiles()
	}
	return l.r.Restore(pos, l.files[u])
}

func (l *linker) join() {
	l.module, l.names = &ir.Module{}, map[string]int{}
	l.funcs, l.globals, l.origins = map[*ir.Func]*ir.Func{}, map[*ir.Global]*ir.Global{}, map[*ir.Func]*Unit{}
	all := l.symbols()
	strongest := map[string]int{}
	for i, s := range all {
		if s.linkage == ir.Internal {
			continue
		}
		l.names[s.name] = 1
		switch best, seen := strongest[s.name]; {
		case !seen || s.strength() > all[best].strength():
			strongest[s.name] = i
		case s.strength() == 2:
			l.r.Errorf(l.loc(s.unit, s.pos), "duplicate definition of '%s'", s.name).
				Notef(l.loc(all[best].unit, all[best].pos), "another unit defines it here")
		}
	}
	var replaced []symbol
	for i, s := range all {
		switch best := strongest[s.name]; {
		// Without an external definition, each unit keeps its own inline one: they may differ.
		case s.linkage == ir.Internal, i != best && s.strength() == 1 && all[best].strength() == 1:
			l.add(s, l.privateName(s.name))
		case i == best:
			l.add(s, s.name)
		default:
			replaced = append(replaced, s)
		}
	}
	for _, s := range replaced {
		l.replace(s, all[strongest[s.name]])
	}
	if !l.r.HasErrors() {
		l.retarget()
	}
}

func (l *linker) privateName(name string) string {
	n := l.names[name]
	l.names[name]++
	if n == 0 {
		return name
	}
	return l.privateName(fmt.Sprintf("%s.%d", name, n))
}

func (l *linker) add(s symbol, name string) {
	if s.fn != nil {
		f := s.fn.Clone()
		f.Name = name
		l.funcs[s.fn], l.origins[f] = f, s.unit
		l.module.Funcs = append(l.module.Funcs, f)
		return
	}
	g := *s.global
	g.Name, g.Relocs = name, slices.Clone(g.Relocs)
	l.globals[s.global] = &g
	l.module.Globals = append(l.module.Globals, &g)
}

func (l *linker) replace(s, with symbol) {
	if conflict := conflict(s, with); conflict != "" {
		l.r.Errorf(l.loc(s.unit, s.pos), "conflicting types for '%s': %s", s.name, conflict).
			Notef(l.loc(with.unit, with.pos), "another unit has it here")
	} else if s.fn != nil {
		l.funcs[s.fn] = l.funcs[with.fn]
	} else {
		l.globals[s.global] = l.globals[with.global]
	}
}

func (l *linker) retarget() {
	for _, g := range l.module.Globals {
		for i := range g.Relocs {
			g.Relocs[i].Target = copyOf(l.globals, g.Relocs[i].Target)
		}
	}
	for _, f := range l.module.Funcs {
		f.Retarget(
			func(callee *ir.Func) *ir.Func { return copyOf(l.funcs, callee) },
			func(g *ir.Global) *ir.Global { return copyOf(l.globals, g) })
	}
}

// copyOf leaves alone what a function still lists but its module has dropped.
func copyOf[T comparable](copies map[T]T, original T) T {
	if c, ok := copies[original]; ok {
		return c
	}
	return original
}

// conflict says how two symbols of one name differ, if code for one cannot work with the other.
func conflict(a, b symbol) string {
	switch {
	case (a.fn == nil) != (b.fn == nil):
		return "one is a function and the other a variable"
	case a.fn != nil:
		return funcConflict(a.fn, b.fn)
	case a.global.Space != b.global.Space:
		return fmt.Sprintf("it is %s here and %s there", a.global.Space, b.global.Space)
	case a.global.Size != b.global.Size && a.global.Size != 0 && b.global.Size != 0: // an array may lack its length
		return fmt.Sprintf("it has %d bytes here and %d there", a.global.Size, b.global.Size)
	}
	return ""
}

func funcConflict(a, b *ir.Func) string {
	if a.Result != b.Result {
		return "the results differ"
	}
	if len(a.Params) != len(b.Params) {
		return "the numbers of parameters differ"
	}
	for i := range a.Params {
		p, q := &a.Params[i], &b.Params[i]
		switch declared := p.Decl != nil && q.Decl != nil; {
		case p.Type.IsPtr() && q.Type.IsPtr() && p.Type != q.Type:
			return fmt.Sprintf("parameter %d is a %s pointer here and a %s pointer there", i+1, p.Type.Space, q.Type.Space)
		case p.Type != q.Type, declared && p.Decl.Size != q.Decl.Size:
			return fmt.Sprintf("the types of parameter %d differ", i+1)
		}
	}
	return ""
}
