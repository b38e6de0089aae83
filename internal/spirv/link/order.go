// Applying an editor's changes, and putting the instructions in order.

package link

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
	"github.com/trefoil-cl/trefoil/internal/spirv/view"
	"github.com/trefoil-cl/trefoil/spirv"
)

// assemble returns the edited module.
func (e *editor) assemble() (*spirv.Module, error) {
	var sections [view.Functions][]spirv.Instruction
	var debug, declarations, definitions, function, lines []spirv.Instruction
	once := map[string]bool{}
	for i, in := range e.Instructions {
		section := view.SectionOf(in.Op)
		switch {
		case in.Op == spirv.OpFunction || function != nil:
			if function = append(function, e.before[i]...); in.Op != spirv.OpNop {
				function = append(function, in)
			}
			if in.Op != spirv.OpFunctionEnd {
				continue
			}
			switch {
			case e.dropped[function[0].Result]:
			case slices.ContainsFunc(function, func(in spirv.Instruction) bool { return in.Op == spirv.OpLabel }):
				definitions = append(append(definitions, lines...), function...)
			default:
				declarations = append(declarations, function...)
			}
			function, lines = nil, nil
		case in.Op == spirv.OpLine, in.Op == spirv.OpNoLine: // kept only for the function that follows
			lines = []spirv.Instruction{in}
		case in.Op == spirv.OpNop, e.dropped[in.Result]:
		case section == view.Functions:
			debug = append(debug, in)
		case e.keeps(&in, once):
			sections[section], lines = append(sections[section], in), nil
		}
	}
	for _, in := range e.globals {
		if section := view.SectionOf(in.Op); e.keeps(&in, once) {
			sections[section] = append(sections[section], in)
		}
	}
	var err error
	if sections[view.Globals], err = e.sortGlobals(sections[view.Globals]); err != nil {
		return nil, err
	}
	return e.renumber(&spirv.Module{
		Version: e.Version, Bound: e.Bound,
		Instructions: slices.Concat(slices.Concat(sections[:]...), debug, declarations, definitions),
	})
}

// keeps reports whether an instruction outside functions is still wanted.
func (e *editor) keeps(in *spirv.Instruction, once map[string]bool) bool {
	switch section := view.SectionOf(in.Op); {
	case section == view.Names, section == view.Annotations:
		id := spirv.ID(in.Args[0])
		if e.dropped[id] || e.Index(id) < 0 || section == view.Names && e.nameless[id] {
			return false
		}
	case section > view.MemoryModel && section != view.ExecutionModes && (in.Op != spirv.OpSource || len(in.Args) > 2), in.Result != 0:
		return true
	}
	key := fmt.Sprint(in.Op, in.Args)
	repeated := once[key]
	once[key] = true
	return !repeated
}

// sortGlobals puts each global after those that it uses. An import may have been
// replaced by a variable of a later module.
func (e *editor) sortGlobals(pending []spirv.Instruction) ([]spirv.Instruction, error) {
	waiting := map[spirv.ID]bool{}
	for _, in := range pending {
		waiting[in.Result] = in.Result != 0
	}
	ahead := map[spirv.ID]bool{}
	var sorted []spirv.Instruction
	for len(pending) > 0 {
		var later []spirv.Instruction
		for _, in := range pending {
			if in.Op == spirv.OpTypeForwardPointer {
				if id := spirv.ID(in.Args[0]); waiting[id] && !ahead[id] {
					ahead[id], sorted = true, append(sorted, in)
				}
				continue
			}
			ready := !waiting[in.Type]
			if i := e.Index(in.Result); i >= 0 {
				for _, f := range e.Fields(i) {
					if f.Kind.Category() == grammar.ID {
						id := e.final(spirv.ID(in.Args[f.Start]))
						ready = ready && (!waiting[id] || ahead[id] && view.IsType(in.Op))
					}
				}
			} // what the editor added comes after the types that it uses
			if ready {
				waiting[in.Result], sorted = false, append(sorted, in)
			} else {
				later = append(later, in)
			}
		}
		if len(later) == len(pending) {
			return nil, errors.New("the initialisers of some variables hold each other's addresses, which one module cannot express")
		}
		pending = later
	}
	return sorted, nil
}

// renumber applies the replacements, and closes the gaps that they leave.
func (e *editor) renumber(m *spirv.Module) (*spirv.Module, error) {
	v, err := view.New(m)
	if err != nil {
		return nil, err
	}
	ids := make([]spirv.ID, m.Bound)
	m.Bound = 1
	for i := range m.Instructions {
		in := &m.Instructions[i]
		rename(in, v.Fields(i), func(id spirv.ID) spirv.ID {
			if id = e.final(id); id != 0 && ids[id] == 0 {
				ids[id] = m.NewID()
			}
			return ids[id]
		})
		if in.Op == spirv.OpLessOrGreater && m.Version >= spirv.Version16 { // which has only this name for it
			in.Op = spirv.OpFOrdNotEqual
		}
	}
	if v, err = view.New(m); err != nil {
		return nil, err
	}
	for _, entry := range v.EntryPoints {
		in := &m.Instructions[entry.Index]
		in.Args = slices.Concat(in.Args[:len(in.Args)-len(entry.Interface)], v.Interface(entry.Function, m.Version))
	}
	return m, nil
}
