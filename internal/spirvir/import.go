// Package spirvir translates between SPIR-V for the OpenCL environment and the IR.
//
// Import gives what the front end would have given for the same program: variables are slots, and
// built-ins are calls of clstd's declarations. Only what the entry points and exports reach is translated.
package spirvir

import (
	"fmt"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clc/lang"
	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
	"github.com/trefoil-cl/trefoil/internal/spirv/validate"
	"github.com/trefoil-cl/trefoil/spirv"
)

// Error says why a valid module cannot be imported.
type Error struct {
	Pos   diag.Pos // in the module's source, if it has debug instructions
	Cause *validate.Error
}

func (e *Error) Error() string { return e.Cause.Error() }

func (e *Error) Unwrap() error { return e.Cause }

// entry is what is known of one instruction's result.
type entry struct {
	name        string
	decorations []decoration

	typ      *typ      // the type that it declares, or else that of its result
	constant *constant // also the address of a module's variable
	builtIn  int       // of a built-in variable: its row of workItemVariables, plus 1
	set      grammar.Kind

	local
}

type decoration struct {
	kind spirv.Decoration
	args []uint32
}

type importer struct {
	source      *spirv.Module
	config      *lang.Config
	specialised map[uint32][]byte

	places  []int32 // for each id, the index of the instruction that defines it, plus 1
	entries []entry // for each instruction
	at      int     // the index of the instruction that is being translated

	constantBytes, constantParts int64 // spent so far
	kernelInstructions           int   // of all entry points, with their modes

	physical32  bool
	hasPacked   bool // some struct is packed, so an access that states no alignment may have none
	exact       bool // it was written with ExportOptions.Exact
	entryPoints []int
	modes       map[spirv.ID][]int
	memberNames map[[2]uint32]string
	notes       map[string]string // by topic and kernel; see noteString

	module      ir.Module
	names       map[string]bool // of the module's functions and variables
	kernelNames map[string]bool
	callees     map[spirv.ID]*function
	pending     []*function
	builtins    map[*clstd.Signature]*ir.Func

	body
}

// Import validates and translates a module. The config gives the build options, and
// specialised the bytes of specialisation constants by their SpecId.
func Import(m *spirv.Module, config *lang.Config, specialised map[uint32][]byte) (module *ir.Module, err error) {
	if err := validate.Module(m); err != nil {
		return nil, err
	}
	im := newImporter(m)
	im.config, im.specialised = config, specialised
	defer im.catch(&err)
	im.index()
	im.declare()
	im.addRoots()
	for i := 0; i < len(im.pending); i++ {
		im.define(im.pending[i])
	}
	return &ir.Module{Funcs: im.module.Funcs, Globals: im.module.Globals}, nil
}

// SpecConstants returns the size in bytes of each specialisation constant, by its SpecId. A bool takes one.
func SpecConstants(m *spirv.Module) (sizes map[uint32]int, err error) {
	if err := validate.Module(m); err != nil {
		return nil, err
	}
	im := newImporter(m)
	defer im.catch(&err)
	im.index()
	sizes = map[uint32]int{}
	for im.at = range m.Instructions {
		id, ok := im.entries[im.at].decoration(spirv.DecorationSpecId)
		switch in := im.current(); {
		case !ok:
		case in.Op == spirv.OpSpecConstant:
			sizes[id[0]] = int(im.definition(in.Type).Args[0] / 8)
		case in.Op == spirv.OpSpecConstantTrue || in.Op == spirv.OpSpecConstantFalse:
			sizes[id[0]] = 1
		}
	}
	return sizes, nil
}

func newImporter(m *spirv.Module) *importer {
	return &importer{
		source: m, places: make([]int32, m.Bound), entries: make([]entry, len(m.Instructions)),
		modes: map[spirv.ID][]int{}, memberNames: map[[2]uint32]string{}, notes: map[string]string{},
		names: map[string]bool{}, callees: map[spirv.ID]*function{}, builtins: map[*clstd.Signature]*ir.Func{},
	}
}

// problem is what fail panics with.
type problem string

// fail ends the import with an error about the current instruction.
func (im *importer) fail(format string, args ...any) { panic(problem(fmt.Sprintf(format, args...))) }

func (im *importer) unsupported(what any) { im.fail("Trefoil does not support %v", what) }

func (im *importer) catch(err *error) {
	cause := recover()
	if cause == nil {
		return
	}
	text, ok := cause.(problem)
	if !ok {
		text = problem(fmt.Sprintf("internal compiler error: %v\n%s", cause, debug.Stack()))
	}
	*err = &Error{im.Pos, validate.Errorf(im.source, im.at, "%s", text)}
}

func (im *importer) current() *spirv.Instruction { return &im.source.Instructions[im.at] }

func (im *importer) place(id spirv.ID) int {
	if int(id) >= len(im.places) || im.places[id] == 0 {
		im.fail("%%%d is never defined", id)
	}
	return int(im.places[id] - 1)
}

func (im *importer) entry(id spirv.ID) *entry { return &im.entries[im.place(id)] }

func (im *importer) definition(id spirv.ID) *spirv.Instruction {
	return &im.source.Instructions[im.place(id)]
}

// choose returns the row of a table that an enumerant picks.
func choose[T any](im *importer, table []T, kind grammar.Kind, value uint32) T {
	if int(value) >= len(table) {
		im.unsupported(fmt.Sprintf("the %v %s", kind, kind.Format(value)))
	}
	return table[value]
}

// index finds each id's instruction, and gives it its name and decorations.
func (im *importer) index() {
	instructions := im.source.Instructions
	for im.at = range instructions {
		if id := im.current().Result; id != 0 {
			if im.places[id] != 0 {
				im.fail("%%%d is defined twice", id)
			}
			im.places[id] = int32(im.at + 1)
		}
	}
	for im.at = range instructions {
		switch in := im.current(); in.Op {
		case spirv.OpName:
			if place := im.places[in.Args[0]]; place != 0 { // producers leave names of what they dropped
				im.entries[place-1].name, _ = spirv.CutString(in.Args[1:])
			}
		case spirv.OpMemberName:
			im.memberNames[[2]uint32(in.Args)], _ = spirv.CutString(in.Args[2:])
		case spirv.OpDecorate, spirv.OpDecorateId:
			im.entry(spirv.ID(in.Args[0])).decorate(decoration{spirv.Decoration(in.Args[1]), in.Args[2:]})
		case spirv.OpGroupDecorate:
			group := im.entry(spirv.ID(in.Args[0])).decorations
			for _, id := range in.Args[1:] {
				for _, d := range group {
					im.entry(spirv.ID(id)).decorate(d)
				}
			}
		case spirv.OpFunction:
			return
		}
	}
}

// decorate drops repeats, which keeps the list short whatever the module says.
func (e *entry) decorate(d decoration) {
	for _, old := range e.decorations {
		if old.kind == d.kind && (d.kind != spirv.DecorationFuncParamAttr || old.args[0] == d.args[0]) {
			return
		}
	}
	e.decorations = append(e.decorations, d)
}

func (e *entry) decoration(kind spirv.Decoration) (args []uint32, ok bool) {
	for _, d := range e.decorations {
		if d.kind == kind {
			return d.args, true
		}
	}
	return nil, false
}

func (e *entry) has(kind spirv.Decoration) bool {
	_, ok := e.decoration(kind)
	return ok
}

func (e *entry) hasAttribute(attribute spirv.FunctionParameterAttribute) bool {
	for _, d := range e.decorations {
		if d.kind == spirv.DecorationFuncParamAttr && d.args[0] == uint32(attribute) {
			return true
		}
	}
	return false
}

// linkage returns the name by which other modules know a function or variable, or "".
func (e *entry) linkage() (string, spirv.LinkageType) {
	args, ok := e.decoration(spirv.DecorationLinkageAttributes)
	if !ok {
		return "", 0
	}
	name, rest := spirv.CutString(args)
	return name, spirv.LinkageType(rest[0])
}

// declare reads all that comes before the functions.
func (im *importer) declare() {
	for im.at = range im.source.Instructions {
		if name, _ := im.entries[im.at].linkage(); name != "" {
			im.names[name] = true
		}
	}
	for im.at = range im.source.Instructions {
		in, e := im.current(), &im.entries[im.at]
		switch in.Op {
		case spirv.OpFunction:
			return
		case spirv.OpMemoryModel:
			im.setMemoryModel(spirv.AddressingModel(in.Args[0]), spirv.MemoryModel(in.Args[1]))
		case spirv.OpExtInstImport:
			name, _ := spirv.CutString(in.Args)
			e.name, e.set = name, grammar.Set(name)
		case spirv.OpEntryPoint:
			name, _ := spirv.CutString(in.Args[2:])
			im.entryPoints, im.names[name] = append(im.entryPoints, im.at), true
		case spirv.OpExecutionMode, spirv.OpExecutionModeId:
			im.modes[spirv.ID(in.Args[0])] = append(im.modes[spirv.ID(in.Args[0])], im.at)
		case spirv.OpModuleProcessed:
			process, _ := spirv.CutString(in.Args)
			im.exact = im.exact || process == exactMark
		case spirv.OpString:
			im.noteString(e, in)
		case spirv.OpLine, spirv.OpNoLine:
			im.setLine(in)
		case spirv.OpVariable, spirv.OpUntypedVariableKHR:
			im.declareVariable(e, in)
		case spirv.OpTypeForwardPointer:
			im.declarePointer(im.entry(spirv.ID(in.Args[0])), spirv.StorageClass(in.Args[1]))
		case spirv.OpExtInst, spirv.OpExtInstWithForwardRefsKHR, spirv.OpDecorationGroup:
		default:
			if in.Type != 0 {
				e.typ = im.typ(in.Type)
				e.constant = im.declareConstant(e, in)
			} else if in.Result != 0 {
				im.declareType(e, in)
			}
		}
	}
}

func (im *importer) setMemoryModel(addressing spirv.AddressingModel, memory spirv.MemoryModel) {
	im.physical32 = addressing == spirv.AddressingModelPhysical32
	if memory != spirv.MemoryModelOpenCL || !im.physical32 && addressing != spirv.AddressingModelPhysical64 {
		im.fail("this is not a module for OpenCL, which needs Physical64 or Physical32 addressing and the OpenCL memory model")
	}
}

// A string that starts with one of these goes on with a kernel's name, a dot and something about it.
// The first two are llvm-spirv's: "kernel_arg_type.NAME.float*,int,".
const (
	argTypesNote      = "kernel_arg_type."
	argQualifiersNote = "kernel_arg_type_qual."
	attributesNote    = "kernel_attributes."
)

func (im *importer) noteString(e *entry, in *spirv.Instruction) {
	e.name, _ = spirv.CutString(in.Args)
	if dot := strings.LastIndexByte(e.name, '.'); dot >= 0 && strings.HasPrefix(e.name, "kernel_") {
		im.notes[e.name[:dot]] = e.name[dot+1:]
	}
}

// privateName returns a name that nothing else in the module has.
func (im *importer) privateName(name, otherwise string, id spirv.ID) string {
	if name == "" {
		name = otherwise + "." + strconv.Itoa(int(id))
	}
	for im.names[name] {
		name += "." + strconv.Itoa(int(id))
	}
	im.names[name] = true
	return name
}

// setLine follows OpLine and OpNoLine.
func (im *importer) setLine(in *spirv.Instruction) {
	if im.Pos = 0; in.Op == spirv.OpLine {
		im.Pos = diag.MakePos(diag.NameFile(im.entry(spirv.ID(in.Args[0])).name), int(in.Args[1]), int(in.Args[2]))
	}
}

// debugInstruction follows the lines of NonSemantic.Shader.DebugInfo. The other debug sets use OpLine.
// An instruction that departs from its table changes no result, and is passed over.
func (im *importer) debugInstruction(set grammar.Kind, number uint32, args []uint32) {
	const debugSource, debugLine, debugNoLine = 35, 103, 104
	if set != grammar.ShaderDebugInfo || number != debugLine && number != debugNoLine {
		return
	}
	if im.Pos = 0; number == debugNoLine || len(args) < 4 {
		return
	}
	source, line, column := im.definition(spirv.ID(args[0])), im.entry(spirv.ID(args[1])).constant, im.entry(spirv.ID(args[3])).constant
	if source.Op == spirv.OpExtInst && len(source.Args) > 2 && source.Args[1] == debugSource && line != nil && column != nil {
		im.Pos = diag.MakePos(diag.NameFile(im.entry(spirv.ID(source.Args[2])).name), int(line.bits), int(column.bits))
	}
}
