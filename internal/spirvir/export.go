package spirvir

// This file writes a module as SPIR-V for the OpenCL environment, and keeps what its functions
// share. Each capability is noted where something needs it, so a module declares no other.

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/spirv"
)

// ExportOptions adjusts what Export writes.
type ExportOptions struct {
	Version  spirv.Version // or 0, for the lowest that serves
	Lines    bool          // keep source positions
	Library  bool          // let other modules link to what has external linkage
	Language int           // the version of OpenCL C, such as 120; or 0

	// Exact writes for Import alone, which then gives back the same operations. Nothing is guarded
	// against what only SPIR-V leaves undefined, and images and samplers may be held in memory.
	Exact bool
}

// exactMark is the OpModuleProcessed by which Import knows such a module. Program binaries hold it.
const exactMark = "trefoil-exact"

// Exports reports whether other modules may link to a definition. An inline one serves its own module.
func (o ExportOptions) Exports(linkage ir.Linkage) bool {
	return o.Library && (linkage == ir.External || o.Exact && linkage == ir.Weak)
}

// Export translates a module in which callees come before their callers, no function calls a kernel
// that has a body, and no image or sampler is held in memory. It changes the functions.
func Export(m *ir.Module, options ExportOptions) (module *spirv.Module, err error) {
	x := &exporter{
		ExportOptions: options, version: cmp.Or(options.Version, spirv.Version10), bound: 1,
		declared: map[string]uint32{}, types: map[uint32]*outType{}, valueTypes: map[ir.Type]*outType{},
		declTypes: map[*ir.DeclType]*outType{}, variables: map[*ir.Global]outValue{},
		inputs: map[spirv.BuiltIn]outValue{}, funcs: map[*ir.Func]*outFunc{}, files: map[string]uint32{},
		computed: map[uint32]bool{}, targets: map[uint32][]outValue{},
	}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case exportError:
			module, err = nil, cause.error
		default:
			panic(cause)
		}
	}()
	x.need(spirv.CapabilityAddresses)
	x.need(spirv.CapabilityKernel)
	for _, g := range m.Globals {
		x.variable(g)
	}
	for _, f := range m.Funcs {
		if f.Linkage != ir.Builtin {
			x.function(f)
		}
	}
	return x.finish(), nil
}

// exportError unwinds the exporter.
type exportError struct{ error }

type exporter struct {
	ExportOptions
	version      spirv.Version
	bound        uint32
	capabilities []spirv.Capability
	openCLStd    uint32
	linksOnce    bool
	pos          diag.Pos // of what is being written, for errors

	// The sections, in the order of the module.
	modes, strings, names, decorations, globals, prototypes, bodies outSection

	key        []byte
	declared   map[string]uint32 // types and constants, by their words
	computed   map[uint32]bool   // the constants that have an operation in them
	types      map[uint32]*outType
	valueTypes map[ir.Type]*outType
	declTypes  map[*ir.DeclType]*outType
	variables  map[*ir.Global]outValue
	targets    map[uint32][]outValue // what each variable's initialiser points to
	inputs     map[spirv.BuiltIn]outValue
	funcs      map[*ir.Func]*outFunc
	files      map[string]uint32
	fillers    [256]*ir.Global
	kernels    []*outFunc
}

// outValue is a result of the module that is being written.
type outValue struct {
	id uint32
	t  *outType
}

type outSection []spirv.Instruction

func (s *outSection) add(op spirv.Op, t, result uint32, args ...uint32) {
	*s = append(*s, spirv.Instruction{Op: op, Type: spirv.ID(t), Result: spirv.ID(result), Args: args})
}

func (x *exporter) fail(format string, args ...any) {
	message := "cannot write SPIR-V: " + fmt.Sprintf(format, args...)
	if x.pos != 0 {
		message = x.pos.String() + ": " + message
	}
	panic(exportError{fmt.Errorf("%s", message)})
}

func (x *exporter) newID() uint32 {
	x.bound++
	return x.bound - 1
}

func (x *exporter) need(c spirv.Capability) {
	if !slices.Contains(x.capabilities, c) {
		x.capabilities = append(x.capabilities, c)
	}
}

func (x *exporter) needVersion(v spirv.Version, what string) {
	if x.Version != 0 && x.Version < v {
		x.fail("%s needs version %v, and %v was asked for", what, v, x.Version)
	}
	x.version = max(x.version, v)
}

// declare returns the one id for a type or constant.
func (x *exporter) declare(op spirv.Op, t uint32, args ...uint32) uint32 {
	x.key = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint16(x.key[:0], uint16(op)), t)
	for _, word := range args {
		x.key = binary.LittleEndian.AppendUint32(x.key, word)
	}
	id := x.declared[string(x.key)]
	if id == 0 {
		id = x.newID()
		x.declared[string(x.key)] = id
		x.globals.add(op, t, id, slices.Clone(args)...)
	}
	return id
}

func (x *exporter) decorate(id uint32, d spirv.Decoration, args ...uint32) {
	x.decorations.add(spirv.OpDecorate, 0, 0, append([]uint32{id, uint32(d)}, args...)...)
}

// longestExportedNote bounds names and strings that only inform, so that none overflows its instruction.
const longestExportedNote = 1 << 16

func (x *exporter) name(id uint32, name string) {
	if name != "" && len(name) < longestExportedNote {
		x.names.add(spirv.OpName, 0, 0, spirv.AppendString([]uint32{id}, name)...)
	}
}

func (x *exporter) text(s string) uint32 {
	id := x.newID()
	x.strings.add(spirv.OpString, 0, id, spirv.AppendString(nil, s[:min(len(s), longestExportedNote)])...)
	return id
}

// link gives a function or variable its linkage, and reports whether it has any.
func (x *exporter) link(id uint32, name string, linkage ir.Linkage, defined bool) bool {
	kind := spirv.LinkageTypeImport
	switch {
	case !defined:
	case !x.Exports(linkage):
		return false
	case linkage == ir.Weak:
		kind, x.linksOnce = spirv.LinkageTypeLinkOnceODR, true
	default:
		kind = spirv.LinkageTypeExport
	}
	x.need(spirv.CapabilityLinkage)
	x.decorate(id, spirv.DecorationLinkageAttributes, append(spirv.AppendString(nil, name), uint32(kind))...)
	return true
}

func (x *exporter) finish() *spirv.Module {
	if len(x.kernels) == 0 {
		x.need(spirv.CapabilityLinkage)
	}
	slices.Sort(x.capabilities)
	var head outSection
	for _, c := range x.capabilities {
		if c != spirv.CapabilityFloat16Buffer || !slices.Contains(x.capabilities, spirv.CapabilityFloat16) {
			head.add(spirv.OpCapability, 0, 0, uint32(c))
		}
	}
	if x.linksOnce {
		head.add(spirv.OpExtension, 0, 0, spirv.AppendString(nil, "SPV_KHR_linkonce_odr")...)
	}
	if x.Exact {
		x.names.add(spirv.OpModuleProcessed, 0, 0, spirv.AppendString(nil, exactMark)...)
	}
	if x.openCLStd != 0 {
		head.add(spirv.OpExtInstImport, 0, x.openCLStd, spirv.AppendString(nil, "OpenCL.std")...)
	}
	head.add(spirv.OpMemoryModel, 0, 0, uint32(spirv.AddressingModelPhysical64), uint32(spirv.MemoryModelOpenCL))
	for _, k := range x.kernels {
		head.add(spirv.OpEntryPoint, 0, 0, x.entryPoint(k)...)
	}
	if x.Language != 0 {
		version := x.Language/100*100000 + x.Language%100*100
		x.strings.add(spirv.OpSource, 0, 0, uint32(spirv.SourceLanguageOpenCL_C), uint32(version))
	}
	return &spirv.Module{
		Version: x.version, Bound: spirv.ID(x.bound),
		Instructions: slices.Concat(head, x.modes, x.strings, x.names, x.decorations, x.globals, x.prototypes, x.bodies),
	}
}

// entryPoint returns the operands of a kernel's OpEntryPoint. From version 1.4 they list every
// variable that it uses, if only through another's initialiser; and before that only the inputs.
func (x *exporter) entryPoint(k *outFunc) []uint32 {
	args := spirv.AppendString([]uint32{uint32(spirv.ExecutionModelKernel), k.id}, k.name)
	listed := map[uint32]bool{}
	for work := slices.Clone(k.uses); len(work) > 0; work = work[1:] {
		if v := work[0]; !listed[v.id] && (x.version >= spirv.Version14 || v.t.class == spirv.StorageClassInput) {
			listed[v.id], args, work = true, append(args, v.id), append(work, x.targets[v.id]...)
		}
	}
	return args
}
