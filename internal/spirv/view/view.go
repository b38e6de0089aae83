// Package view indexes a SPIR-V module, for code that looks things up by id.
// The module must be well formed, but need not be valid.
package view

import (
	"fmt"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
	"github.com/trefoil-cl/trefoil/spirv"
)

// A Module is a module and its index. Adding or removing instructions makes the index stale.
type Module struct {
	*spirv.Module
	Addressing  spirv.AddressingModel
	EntryPoints []EntryPoint
	Functions   []Function

	definitions []int32 // by id: 1 + the index of the first instruction with that result
	fields      []grammar.Field
	firstField  []int32 // by instruction
	annotations map[spirv.ID][]*spirv.Instruction
	byName      map[string][]spirv.ID // functions; made on demand
}

// An EntryPoint is a kernel.
type EntryPoint struct {
	Index     int // of the OpEntryPoint
	Function  spirv.ID
	Name      string
	Interface []uint32
}

// A Function is the instructions from an OpFunction to its OpFunctionEnd.
type Function struct {
	ID         spirv.ID
	Start, End int // End is past the OpFunctionEnd
	Params     []*spirv.Instruction
	Defined    bool // it has a body
}

// New indexes m.
func New(m *spirv.Module) (*Module, error) {
	v := &Module{
		Module:      m,
		definitions: make([]int32, m.Bound),
		fields:      make([]grammar.Field, 0, 3*len(m.Instructions)),
		firstField:  make([]int32, len(m.Instructions)+1),
		annotations: map[spirv.ID][]*spirv.Instruction{},
	}
	var scanner grammar.Scanner
	var f Function
	for i := range m.Instructions {
		in := &m.Instructions[i]
		fields, err := scanner.Scan(grammar.Opcode.Lookup(uint32(in.Op)), uint32(in.Type), uint32(in.Result), in.Args)
		if err != nil {
			return nil, fmt.Errorf("instruction %d (%v): %w", i+1, in.Op, err)
		}
		v.fields = append(v.fields, fields...)
		v.firstField[i+1] = int32(len(v.fields))
		if in.Result != 0 && v.definitions[in.Result] == 0 {
			v.definitions[in.Result] = int32(i + 1)
		}
		switch in.Op {
		case spirv.OpMemoryModel:
			v.Addressing = spirv.AddressingModel(in.Args[0])
		case spirv.OpEntryPoint:
			name, rest := spirv.CutString(in.Args[2:])
			v.EntryPoints = append(v.EntryPoints, EntryPoint{i, spirv.ID(in.Args[1]), name, rest})
		case spirv.OpName, spirv.OpDecorate, spirv.OpDecorateId, spirv.OpDecorateString:
			v.annotate(in.Args[:1], in)
		case spirv.OpGroupDecorate:
			v.annotate(in.Args[1:], in)
		case spirv.OpFunction:
			f = Function{ID: in.Result, Start: i}
		case spirv.OpFunctionParameter:
			f.Params = append(f.Params, in)
		case spirv.OpLabel:
			f.Defined = true
		case spirv.OpFunctionEnd:
			if f.End = i + 1; f.ID != 0 {
				v.Functions = append(v.Functions, f)
			}
			f = Function{}
		}
	}
	return v, nil
}

func (m *Module) annotate(targets []uint32, in *spirv.Instruction) {
	for _, id := range targets {
		m.annotations[spirv.ID(id)] = append(m.annotations[spirv.ID(id)], in)
	}
}

// Index returns the index of the instruction that defines id, or -1.
func (m *Module) Index(id spirv.ID) int {
	if uint64(id) >= uint64(len(m.definitions)) {
		return -1
	}
	return int(m.definitions[id]) - 1
}

var undefined spirv.Instruction

// Def returns the instruction that defines id, or an OpNop.
func (m *Module) Def(id spirv.ID) *spirv.Instruction {
	if i := m.Index(id); i >= 0 {
		return &m.Instructions[i]
	}
	return &undefined
}

// Fields returns the operands in the Args of the instruction with the given index.
func (m *Module) Fields(index int) []grammar.Field {
	return m.fields[m.firstField[index]:m.firstField[index+1]]
}

// FunctionIndex returns the place in Functions of the function id, or -1.
func (m *Module) FunctionIndex(id spirv.ID) int {
	i, found := slices.BinarySearchFunc(m.Functions, m.Index(id), func(f Function, start int) int { return f.Start - start })
	if !found {
		return -1
	}
	return i
}

// Name returns what OpName calls id, or "".
func (m *Module) Name(id spirv.ID) string {
	for _, in := range m.annotations[id] {
		if in.Op == spirv.OpName {
			name, _ := spirv.CutString(in.Args[1:])
			return name
		}
	}
	return ""
}

// Decorations calls visit with the operands of each of id's decorations, be it
// given directly or through a group.
func (m *Module) Decorations(id spirv.ID, visit func(d spirv.Decoration, operands []uint32)) {
	direct := func(in *spirv.Instruction) {
		if in.Op != spirv.OpName && in.Op != spirv.OpGroupDecorate {
			visit(spirv.Decoration(in.Args[1]), in.Args[2:])
		}
	}
	for _, in := range m.annotations[id] {
		direct(in)
		if in.Op == spirv.OpGroupDecorate {
			for _, shared := range m.annotations[spirv.ID(in.Args[0])] {
				direct(shared)
			}
		}
	}
}

// Decoration returns the operands of id's last decoration of the given kind.
func (m *Module) Decoration(id spirv.ID, kind spirv.Decoration) (operands []uint32, found bool) {
	m.Decorations(id, func(d spirv.Decoration, args []uint32) {
		if d == kind {
			operands, found = args, true
		}
	})
	return operands, found
}

// HasAttribute reports whether a function parameter has the attribute.
func (m *Module) HasAttribute(id spirv.ID, attribute spirv.FunctionParameterAttribute) (found bool) {
	m.Decorations(id, func(d spirv.Decoration, args []uint32) {
		found = found || d == spirv.DecorationFuncParamAttr && args[0] == uint32(attribute)
	})
	return found
}

// Linkage returns the name under which id is exported or imported.
func (m *Module) Linkage(id spirv.ID) (name string, kind spirv.LinkageType, found bool) {
	args, found := m.Decoration(id, spirv.DecorationLinkageAttributes)
	if !found {
		return "", 0, false
	}
	name, rest := spirv.CutString(args)
	return name, spirv.LinkageType(rest[0]), true
}

// Integer returns the value of an integer constant, zero-extended. A
// specialisation constant has none.
func (m *Module) Integer(id spirv.ID) (value uint64, known bool) {
	in := m.Def(id)
	typ := m.Def(in.Type)
	if typ.Op != spirv.OpTypeInt || typ.Args[0] > 64 || in.Op != spirv.OpConstant && in.Op != spirv.OpConstantNull {
		return 0, false
	}
	for i, word := range in.Args {
		value |= uint64(word) << (32 * i)
	}
	return value & (1<<typ.Args[0] - 1), true
}

// Import returns the name of the instruction set that an extended instruction
// is from, or "" for any other instruction.
func (m *Module) Import(in *spirv.Instruction) string {
	if in.Op != spirv.OpExtInst && in.Op != spirv.OpExtInstWithForwardRefsKHR {
		return ""
	}
	name, _ := spirv.CutString(m.Def(spirv.ID(in.Args[0])).Args)
	return name
}

// Interface returns the variables that an entry point for the function must
// list in the given version: those that it or its callees use, and before
// SPIR-V 1.4 only the inputs among them.
func (m *Module) Interface(function spirv.ID, version spirv.Version) []uint32 {
	var variables []uint32
	seen := map[spirv.ID]bool{function: true}
	for work := []spirv.ID{function}; len(work) > 0; work = work[1:] {
		start, end := m.Index(work[0]), m.Index(work[0])+1
		if f := m.FunctionIndex(work[0]); f >= 0 {
			end = m.Functions[f].End
		}
		for i := start; i < end; i++ {
			in := &m.Instructions[i]
			if IsDebugSet(m.Import(in)) {
				continue
			}
			for _, field := range m.Fields(i) {
				id := spirv.ID(in.Args[field.Start])
				if field.Kind.Category() != grammar.ID || seen[id] {
					continue
				}
				switch def := m.Def(id); def.Op {
				case spirv.OpVariable, spirv.OpUntypedVariableKHR:
					if class := spirv.StorageClass(def.Args[0]); class == spirv.StorageClassInput || class != spirv.StorageClassFunction && version >= spirv.Version14 {
						variables = append(variables, uint32(id))
					}
					fallthrough // to its initialiser
				case spirv.OpFunction, spirv.OpSpecConstantOp, spirv.OpConstantComposite, spirv.OpSpecConstantComposite:
					seen[id], work = true, append(work, id)
				}
			}
		}
	}
	return variables
}

// Twins returns the functions, other than its own, that go by a kernel's name.
// Some drivers then rename the kernel.
func (m *Module) Twins(entry EntryPoint) []spirv.ID {
	if m.byName == nil {
		m.byName = map[string][]spirv.ID{}
		for _, f := range m.Functions {
			name, _, exported := m.Linkage(f.ID)
			if !exported {
				name = m.Name(f.ID)
			}
			m.byName[name] = append(m.byName[name], f.ID)
		}
	}
	return slices.DeleteFunc(slices.Clone(m.byName[entry.Name]), func(id spirv.ID) bool { return id == entry.Function })
}

// Wrapped returns the function that f does nothing but pass its parameters to, or 0.
func (m *Module) Wrapped(f Function) spirv.ID {
	var call *spirv.Instruction
	for i := f.Start + 1 + len(f.Params); i < f.End; i++ {
		switch in := &m.Instructions[i]; {
		case in.Op == spirv.OpFunctionCall && call == nil:
			call = in
		case in.Op == spirv.OpLabel, in.Op == spirv.OpReturn, in.Op == spirv.OpFunctionEnd, in.Op == spirv.OpLine, in.Op == spirv.OpNoLine:
		default:
			return 0
		}
	}
	if call == nil || !slices.EqualFunc(call.Args[1:], f.Params, func(arg uint32, p *spirv.Instruction) bool { return spirv.ID(arg) == p.Result }) {
		return 0
	}
	return spirv.ID(call.Args[0])
}
