// Types as OpenCL C would spell them, for messages and signatures.

package view

import (
	"fmt"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
	"github.com/trefoil-cl/trefoil/spirv"
)

// IsType reports whether op declares a type.
func IsType(op spirv.Op) bool {
	return op != spirv.OpTypeForwardPointer && strings.HasPrefix(op.String(), "OpType")
}

// IsConstant reports whether op declares a constant or a specialisation constant.
func IsConstant(op spirv.Op) bool {
	name := op.String()
	return strings.HasPrefix(name, "OpConstant") || strings.HasPrefix(name, "OpSpecConstant")
}

// IsDebugSet reports whether the extended instruction set of that name has no effect on results.
func IsDebugSet(name string) bool {
	return name == "DebugInfo" || name == "OpenCL.DebugInfo.100" || name == "SPIRV.debug" || strings.HasPrefix(name, "NonSemantic.")
}

// TypeName spells a type. SPIR-V for OpenCL does not tell signed integers from
// unsigned ones, and all come out as unsigned.
func (m *Module) TypeName(id spirv.ID) string { return m.typeName(id, 8) }

func (m *Module) typeName(id spirv.ID, depth int) string {
	if depth == 0 {
		return "..."
	}
	t := m.Def(id)
	part := func(i int) string { return m.typeName(spirv.ID(t.Args[i]), depth-1) }
	switch t.Op {
	case spirv.OpTypeInt:
		if t.Args[1] != 0 {
			return grammar.Meaning{Class: grammar.Signed, Width: uint16(t.Args[0])}.String()
		}
		return grammar.Meaning{Class: grammar.Unsigned, Width: uint16(t.Args[0])}.String()
	case spirv.OpTypeFloat:
		return grammar.Meaning{Class: grammar.Float, Width: uint16(t.Args[0])}.String()
	case spirv.OpTypeVoid:
		return "void"
	case spirv.OpTypeBool:
		return "bool"
	case spirv.OpTypeSampler:
		return "sampler_t"
	case spirv.OpTypeEvent:
		return "event_t"
	case spirv.OpTypeVector:
		return fmt.Sprint(part(0), t.Args[1])
	case spirv.OpTypeArray:
		if n, known := m.Integer(spirv.ID(t.Args[1])); known {
			return fmt.Sprintf("%s[%d]", part(0), n)
		}
		return part(0) + "[]"
	case spirv.OpTypeStruct:
		if name := m.Name(id); name != "" {
			return "struct " + strings.TrimPrefix(name, "struct.")
		}
		return fmt.Sprintf("struct %%%d", id)
	case spirv.OpTypePointer:
		if pointee := part(1); strings.HasSuffix(pointee, "*") {
			return pointee + space(t.Args[0]) + " *"
		}
		return space(t.Args[0]) + " " + part(1) + " *"
	case spirv.OpTypeUntypedPointerKHR:
		return space(t.Args[0]) + " void *"
	case spirv.OpTypeImage:
		return imageName(t.Args)
	case spirv.OpNop:
		return fmt.Sprintf("%%%d", id)
	}
	return t.Op.String()
}

func space(class uint32) string {
	switch spirv.StorageClass(class) {
	case spirv.StorageClassCrossWorkgroup:
		return "global"
	case spirv.StorageClassWorkgroup:
		return "local"
	case spirv.StorageClassUniformConstant:
		return "constant"
	case spirv.StorageClassFunction:
		return "private"
	case spirv.StorageClassGeneric:
		return "generic"
	}
	return spirv.StorageClass(class).String()
}

func imageName(args []uint32) string {
	name := "image" + strings.ToLower(spirv.Dim(args[1]).String())
	if spirv.Dim(args[1]) == spirv.DimBuffer {
		name = "image1d_buffer"
	}
	if args[3] == 1 {
		name += "_array"
	}
	if args[2] == 1 {
		name += "_depth"
	}
	if len(args) > 7 {
		name = [...]string{"read_only ", "write_only ", "read_write "}[args[7]] + name
	}
	return name + "_t"
}
