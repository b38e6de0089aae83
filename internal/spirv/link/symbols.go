// Matching imports with exports.

package link

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
	"github.com/trefoil-cl/trefoil/internal/spirv/view"
	"github.com/trefoil-cl/trefoil/spirv"
)

type symbol struct {
	id   spirv.ID
	name string
	kind spirv.LinkageType
}

func (e *editor) resolve(library bool) error {
	var faults []error
	var symbols []symbol
	definitions := map[string]symbol{}
	for _, in := range e.Instructions {
		name, kind, found := e.Linkage(in.Result)
		if !found {
			continue
		}
		s := symbol{in.Result, name, kind}
		symbols = append(symbols, s)
		switch first, defined := definitions[name]; {
		case kind == spirv.LinkageTypeImport:
		case !defined, first.kind == spirv.LinkageTypeLinkOnceODR && kind == spirv.LinkageTypeExport:
			definitions[name] = s
		case kind == spirv.LinkageTypeExport:
			faults = append(faults, fmt.Errorf("'%s' is defined in both %s and %s", name, e.origin(first.id), e.origin(s.id)))
		}
	}
	if faults != nil {
		return errors.Join(faults...)
	}
	used, adapters := e.used(), map[spirv.ID]bool{}
	imports := map[string]symbol{}
	for _, s := range symbols {
		target, defined := definitions[s.name]
		if !defined {
			if !library && used[s.id] && !e.isBuiltIn(s) {
				faults = append(faults, e.unresolved(s, definitions))
			}
			if target, defined = imports[s.name]; !defined {
				imports[s.name] = s
				continue
			}
		}
		switch {
		case s == target:
		case e.typeOf(s.id) == e.typeOf(target.id):
			e.replace(s.id, target.id)
		case s.kind == spirv.LinkageTypeImport && e.adapt(s.id, target.id):
			adapters[s.id] = true
		default:
			faults = append(faults, fmt.Errorf("'%s' is %s in %s, but %s in %s",
				s.name, e.describe(s.id), e.origin(s.id), e.describe(target.id), e.origin(target.id)))
		}
	}
	e.unlink(adapters)
	return errors.Join(faults...)
}

// used returns the ids that are operands of more than names and decorations.
func (e *editor) used() map[spirv.ID]bool {
	used := map[spirv.ID]bool{}
	for i, in := range e.Instructions {
		if view.SectionOf(in.Op) < view.Globals {
			continue
		}
		for _, f := range e.Fields(i) {
			if f.Kind.Category() == grammar.ID {
				used[spirv.ID(in.Args[f.Start])] = true
			}
		}
	}
	return used
}

func (e *editor) unresolved(s symbol, definitions map[string]symbol) error {
	hint := "add the module that does, or pass --library"
	if near := diag.Closest(s.name, slices.Values(slices.Sorted(maps.Keys(definitions)))); near != "" {
		hint = fmt.Sprintf("%s defines '%s'", e.origin(definitions[near].id), near)
	}
	return fmt.Errorf("%s uses '%s', which no module defines; %s", e.origin(s.id), s.name, hint)
}

// demangle returns the function's own name from an Itanium-mangled one, or "".
func demangle(name string) string {
	rest, mangled := strings.CutPrefix(name, "_Z")
	text := strings.TrimLeft(rest, "0123456789")
	if n, err := strconv.Atoi(rest[:len(rest)-len(text)]); mangled && err == nil && n <= len(text) {
		return text[:n]
	}
	return ""
}

// isBuiltIn reports whether drivers supply the import.
func (e *editor) isBuiltIn(s symbol) bool {
	if _, found := e.Decoration(s.id, spirv.DecorationBuiltIn); found || s.name == "printf" || strings.HasPrefix(s.name, "__spirv_") {
		return true
	}
	name := demangle(s.name)
	return name != "" && (strings.HasPrefix(name, "__spirv_") || slices.Contains(clstd.Names(), name))
}

// typeOf returns the type of a variable, or the function type of a function.
func (e *editor) typeOf(id spirv.ID) spirv.ID {
	if def := e.Def(id); def.Op == spirv.OpFunction {
		return spirv.ID(def.Args[1])
	}
	return e.Def(id).Type
}

func (e *editor) describe(id spirv.ID) string {
	t := e.Def(e.typeOf(id))
	if t.Op != spirv.OpTypeFunction {
		return "a variable at " + e.TypeName(t.Result)
	}
	var names []string
	for _, part := range t.Args {
		names = append(names, e.TypeName(spirv.ID(part)))
	}
	return fmt.Sprintf("a function %s(%s)", names[0], strings.Join(names[1:], ", "))
}

// adapt gives a declaration a body that calls the target, if their types differ
// only in what pointers point to. A producer with opaque pointers has to guess that.
func (e *editor) adapt(declaration, target spirv.ID) bool {
	from, to := e.Def(e.typeOf(declaration)), e.Def(e.typeOf(target))
	if from.Op != spirv.OpTypeFunction || to.Op != spirv.OpTypeFunction || !slices.EqualFunc(from.Args, to.Args, func(a, b uint32) bool {
		s, t := e.Def(spirv.ID(a)), e.Def(spirv.ID(b))
		return a == b || isPointer(s) && isPointer(t) && s.Args[0] == t.Args[0]
	}) {
		return false
	}
	f := e.Functions[e.FunctionIndex(declaration)]
	end := f.End - 1
	cast := func(value, from, to uint32) uint32 {
		if from == to {
			return value
		}
		return e.insert(end, spirv.OpBitcast, spirv.ID(to), value)
	}
	e.insert(end, spirv.OpLabel, 0)
	call := []uint32{uint32(target)}
	for i, param := range f.Params {
		call = append(call, cast(uint32(param.Result), from.Args[i+1], to.Args[i+1]))
	}
	result := e.insert(end, spirv.OpFunctionCall, spirv.ID(to.Args[0]), call...)
	if e.Def(spirv.ID(to.Args[0])).Op == spirv.OpTypeVoid {
		e.insert(end, spirv.OpReturn, 0)
	} else {
		e.insert(end, spirv.OpReturnValue, 0, cast(result, to.Args[0], from.Args[0]))
	}
	e.unname(declaration)
	return true
}

// unname takes id's name away, lest a driver take it for another function of that name.
func (e *editor) unname(id spirv.ID) { e.nameless[id] = true }

func isPointer(t *spirv.Instruction) bool {
	return t.Op == spirv.OpTypePointer || t.Op == spirv.OpTypeUntypedPointerKHR
}

func (e *editor) checkKernelNames() error {
	var faults []error
	first := map[string]spirv.ID{}
	for _, entry := range e.EntryPoints {
		if other, clash := first[entry.Name]; clash {
			faults = append(faults, fmt.Errorf("the kernel '%s' is in both %s and %s", entry.Name, e.origin(other), e.origin(entry.Function)))
		}
		first[entry.Name] = entry.Function
	}
	return errors.Join(faults...)
}
