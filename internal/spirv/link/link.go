// Package link joins SPIR-V modules, and rewrites them for other drivers.
//
// The modules are first laid end to end, each with its own range of ids. Every
// later step replaces some ids by others and drops their definitions, and the
// last one puts what is left in order.
package link

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
	"github.com/trefoil-cl/trefoil/internal/spirv/validate"
	"github.com/trefoil-cl/trefoil/internal/spirv/view"
	"github.com/trefoil-cl/trefoil/spirv"
)

// An Input is a module that [validate.Module] accepts, and what to call it in errors.
type Input struct {
	Name   string
	Module *spirv.Module
}

// Link joins modules, and resolves their imports. Unless a library is asked
// for, the only imports that may be left in use are OpenCL's built-ins.
func Link(inputs []Input, library bool) (*spirv.Module, error) {
	e, err := join(inputs)
	if err != nil {
		return nil, err
	}
	if err := e.mergeTypes(); err != nil {
		return nil, err
	}
	if err := errors.Join(e.resolve(library), e.checkKernelNames()); err != nil {
		return nil, err
	}
	return e.finish()
}

// An editor changes a module without moving its instructions, so that the view stays good.
type editor struct {
	*view.Module
	inputs []Input
	ends   []spirv.ID // by input: past its ids

	replaced map[spirv.ID]spirv.ID
	dropped  map[spirv.ID]bool
	nameless map[spirv.ID]bool
	globals  []spirv.Instruction         // to add outside functions
	before   map[int][]spirv.Instruction // to add in functions, by the index of what follows
	declared map[string]spirv.ID         // what declare has made or found
}

// join copies the inputs into one module, whose sections are out of order.
func join(inputs []Input) (*editor, error) {
	e := &editor{inputs: inputs, replaced: map[spirv.ID]spirv.ID{}, dropped: map[spirv.ID]bool{}, nameless: map[spirv.ID]bool{}, before: map[int][]spirv.Instruction{}}
	all := &spirv.Module{Bound: 1}
	var addressing spirv.AddressingModel
	for i, input := range inputs {
		m, err := view.New(input.Module)
		if err != nil {
			return nil, err
		}
		if i > 0 && m.Addressing != addressing {
			return nil, fmt.Errorf("%s is %v, but %s is %v; make the Physical32 one Physical64 with 'trefoil spirv opt'",
				inputs[0].Name, addressing, input.Name, m.Addressing)
		}
		addressing, all.Version = m.Addressing, max(all.Version, m.Version)
		if err := appendModule(all, m); err != nil {
			return nil, err
		}
		if all.Bound > grammar.MaxBound {
			return nil, fmt.Errorf("the modules have more than %d ids", grammar.MaxBound)
		}
		e.ends = append(e.ends, all.Bound)
	}
	var err error
	e.Module, err = view.New(all)
	return e, err
}

// maxSpelledOut bounds the decorations that the groups of a module stand for.
const maxSpelledOut = 1 << 19

// appendModule copies m with new ids, and its decoration groups spelled out.
func appendModule(all *spirv.Module, m *view.Module) error {
	ids := make([]spirv.ID, m.Bound)
	renumber := func(id spirv.ID) spirv.ID {
		if id != 0 && ids[id] == 0 {
			ids[id] = all.NewID()
		}
		return ids[id]
	}
	keepDebug := debugIsSound(m)
	for i, in := range m.Instructions {
		switch section := view.SectionOf(in.Op); {
		case in.Op == spirv.OpDecorationGroup, !keepDebug && view.IsDebugSet(m.Import(&in)):
			continue
		case (section == view.Names || section == view.Annotations) && m.Def(spirv.ID(in.Args[0])).Op == spirv.OpDecorationGroup:
			continue
		}
		in.Args = slices.Clone(in.Args)
		rename(&in, m.Fields(i), renumber)
		all.Instructions = append(all.Instructions, in)
	}
	limit := len(all.Instructions) + maxSpelledOut
	for _, in := range m.Instructions {
		if in.Op != spirv.OpGroupDecorate && in.Op != spirv.OpGroupMemberDecorate {
			continue
		}
		op, width := spirv.OpDecorate, 1
		if in.Op == spirv.OpGroupMemberDecorate {
			op, width = spirv.OpMemberDecorate, 2
		}
		for target := range slices.Chunk(in.Args[1:], width) {
			m.Decorations(spirv.ID(in.Args[0]), func(d spirv.Decoration, operands []uint32) {
				out := spirv.Instruction{Op: op, Args: slices.Concat(target, []uint32{uint32(d)}, operands)}
				if params := grammar.Decoration.Lookup(uint32(d)).Operands(); width == 1 && len(params) > 0 && params[0].Kind.Category() == grammar.ID {
					out.Op = spirv.OpDecorateId
				}
				var scanner grammar.Scanner
				fields, _ := scanner.Scan(grammar.Opcode.Lookup(uint32(out.Op)), 0, 0, out.Args) // well formed, as the group's was
				rename(&out, fields, renumber)
				all.Instructions = append(all.Instructions, out)
			})
			if len(all.Instructions) > limit {
				return fmt.Errorf("the decorations that groups stand for exceed the limit of %d", maxSpelledOut)
			}
		}
	}
	return nil
}

// debugIsSound reports whether the ids in debug instructions can be told from other words.
func debugIsSound(m *view.Module) bool {
	for i := range m.Instructions {
		if fields := m.Fields(i); len(fields) > 0 && fields[len(fields)-1].Kind == grammar.Raw {
			return false
		}
	}
	return true
}

func rename(in *spirv.Instruction, fields []grammar.Field, to func(spirv.ID) spirv.ID) {
	in.Type, in.Result = to(in.Type), to(in.Result)
	for _, f := range fields {
		if f.Kind.Category() == grammar.ID {
			in.Args[f.Start] = uint32(to(spirv.ID(in.Args[f.Start])))
		}
	}
}

// origin returns the name of the input that id came from.
func (e *editor) origin(id spirv.ID) string {
	i, _ := slices.BinarySearch(e.ends, id+1)
	return e.inputs[i].Name
}

// final returns the id that stands for id after all replacements.
func (e *editor) final(id spirv.ID) spirv.ID {
	for e.replaced[id] != 0 {
		id = e.replaced[id]
	}
	return id
}

// drop removes the definition of id, with its names and decorations.
func (e *editor) drop(id spirv.ID) {
	e.dropped[id] = true
	if f := e.FunctionIndex(id); f >= 0 {
		for i := e.Functions[f].Start; i < e.Functions[f].End; i++ {
			e.dropped[e.Instructions[i].Result] = true
		}
		delete(e.dropped, 0)
	}
}

func (e *editor) replace(id, by spirv.ID) {
	e.replaced[id] = by
	e.drop(id)
}

// insert adds an instruction before the one with the given index, and returns its result.
func (e *editor) insert(index int, op spirv.Op, typ spirv.ID, args ...uint32) uint32 {
	in := spirv.Instruction{Op: op, Type: typ, Args: args}
	if _, hasResult := grammar.Opcode.Lookup(uint32(op)).Results(); hasResult {
		in.Result = e.NewID()
	}
	e.before[index] = append(e.before[index], in)
	return uint32(in.Result)
}

// declare returns a type with the given operands, which it adds if it must.
func (e *editor) declare(op spirv.Op, args ...uint32) spirv.ID {
	if e.declared == nil {
		e.declared = map[string]spirv.ID{}
		for _, in := range e.Instructions {
			if view.IsType(in.Op) && !e.dropped[in.Result] {
				e.declared[fmt.Sprint(in.Op, in.Args)] = in.Result
			}
		}
	}
	key := fmt.Sprint(op, args)
	if e.declared[key] == 0 {
		e.declared[key] = e.NewID()
		e.globals = append(e.globals, spirv.Instruction{Op: op, Result: e.declared[key], Args: args})
	}
	return e.declared[key]
}

// unlink removes the linkage decorations of the given ids.
func (e *editor) unlink(ids map[spirv.ID]bool) {
	for i, in := range e.Instructions {
		if in.Op == spirv.OpDecorate && ids[spirv.ID(in.Args[0])] && spirv.Decoration(in.Args[1]) == spirv.DecorationLinkageAttributes {
			e.remove(i)
		}
	}
}

// remove takes out an instruction that has no result.
func (e *editor) remove(index int) { e.Instructions[index].Op = spirv.OpNop }

// finish applies the edits and checks the result.
func (e *editor) finish() (*spirv.Module, error) {
	m, err := e.assemble()
	if err != nil {
		return nil, err
	}
	if err := validate.Module(m); err != nil {
		return nil, fmt.Errorf("the result would be invalid: %s", err.Error()) // not wrapped: its index is into no input
	}
	return m, nil
}
