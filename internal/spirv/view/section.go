// The sections of a module's logical layout.

package view

import "github.com/trefoil-cl/trefoil/spirv"

// A Section is a part of a module.
type Section int

// The sections, in order.
const (
	Capabilities Section = iota
	Extensions
	Imports
	MemoryModel
	EntryPoints
	ExecutionModes
	Sources
	Names
	Processes
	Annotations
	Globals
	Functions
)

func (s Section) String() string {
	return [...]string{
		"capabilities", "extensions", "instruction set imports", "memory model", "entry points", "execution modes",
		"strings and sources", "names", "OpModuleProcessed", "decorations", "types, constants and variables", "functions",
	}[s]
}

// SectionOf returns the section where an instruction belongs. Variables, OpUndef
// and lines may also be in functions, and debug instructions among the globals.
func SectionOf(op spirv.Op) Section {
	switch op {
	case spirv.OpCapability:
		return Capabilities
	case spirv.OpExtension:
		return Extensions
	case spirv.OpExtInstImport:
		return Imports
	case spirv.OpMemoryModel:
		return MemoryModel
	case spirv.OpEntryPoint:
		return EntryPoints
	case spirv.OpExecutionMode, spirv.OpExecutionModeId:
		return ExecutionModes
	case spirv.OpString, spirv.OpSource, spirv.OpSourceContinued, spirv.OpSourceExtension:
		return Sources
	case spirv.OpName, spirv.OpMemberName:
		return Names
	case spirv.OpModuleProcessed:
		return Processes
	case spirv.OpDecorate, spirv.OpDecorateId, spirv.OpDecorateString, spirv.OpMemberDecorate, spirv.OpMemberDecorateString,
		spirv.OpDecorationGroup, spirv.OpGroupDecorate, spirv.OpGroupMemberDecorate:
		return Annotations
	case spirv.OpTypeForwardPointer, spirv.OpVariable, spirv.OpUntypedVariableKHR, spirv.OpUndef, spirv.OpLine, spirv.OpNoLine:
		return Globals
	}
	if IsType(op) || IsConstant(op) {
		return Globals
	}
	switch op.String() {
	case "OpAliasDomainDeclINTEL", "OpAliasScopeDeclINTEL", "OpAliasScopeListDeclINTEL", "OpAsmTargetINTEL", "OpAsmINTEL":
		return Globals
	}
	return Functions
}
