// Names for ids in disassembly, in the style that readers of SPIRV-Tools'
// output know.

package spirv

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/spirv/asmtext"
	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
)

// maxNameLength keeps the text in proportion to the module: a name is repeated
// at each use, and a type's name holds those of its parts.
const maxNameLength = 200

type idNames map[ID]string

func (n idNames) of(id ID) string {
	if name, ok := n[id]; ok {
		return name
	}
	return strconv.Itoa(int(id))
}

// friendlyNames names the ids of a well-formed module.
func friendlyNames(m *Module) idNames {
	names := idNames{}
	taken := map[string]int{} // a name, and the next suffix to try on it
	var scanner grammar.Scanner
	for i := range m.Instructions {
		in := &m.Instructions[i]
		fields, _ := in.scan(&scanner, m.Bound)
		if n := len(fields); n > 0 && fields[n-1].Kind == grammar.Raw {
			return nil // the word may be an id, which must then keep its number
		}
		id, base := names.suggest(in, &scanner)
		if base == "" || len(base) > maxNameLength || names[id] != "" {
			continue
		}
		base = sanitize(base)
		name := base
		for _, clash := taken[name]; clash; _, clash = taken[name] {
			name = base + "_" + strconv.Itoa(taken[base])
			taken[base]++
		}
		names[id], taken[name] = name, 0
	}
	return names
}

// sanitize returns a name that is legal, and is not a number.
func sanitize(name string) string {
	name = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
	if strings.Trim(name, "0123456789") == "" {
		return "_" + name
	}
	return name
}

// suggest returns an id that the instruction says something about, and a name for it.
func (n idNames) suggest(in *Instruction, scanner *grammar.Scanner) (ID, string) {
	arg := func(i int) string { return n.of(ID(in.Args[i])) }
	var name string
	switch in.Op {
	case OpName:
		name, _ = CutString(in.Args[1:])
		return ID(in.Args[0]), name
	case OpDecorate:
		if Decoration(in.Args[1]) == DecorationBuiltIn {
			return ID(in.Args[0]), BuiltIn(in.Args[2]).String()
		}
	case OpTypeVoid, OpTypeBool:
		name = strings.ToLower(strings.TrimPrefix(in.Op.String(), "OpType"))
	case OpTypeEvent, OpTypeDeviceEvent, OpTypeReserveId, OpTypeQueue, OpTypeSampler:
		name = strings.TrimPrefix(in.Op.String(), "OpType")
	case OpTypeInt, OpTypeFloat:
		name = scanner.Meaning(uint32(in.Result)).String()
	case OpTypeVector:
		name = fmt.Sprintf("v%d%s", in.Args[1], arg(0))
	case OpTypeArray:
		name = "_arr_" + arg(0) + "_" + arg(1)
	case OpTypeStruct:
		name = "_struct_" + n.of(in.Result)
	case OpTypeOpaque:
		name, _ = CutString(in.Args)
		name = "Opaque_" + name
	case OpTypePointer:
		name = "_ptr_" + StorageClass(in.Args[0]).String() + "_" + arg(1)
	case OpTypeUntypedPointerKHR:
		name = "_ptr_" + StorageClass(in.Args[0]).String()
	case OpConstantTrue:
		name = "true"
	case OpConstantFalse:
		name = "false"
	case OpConstant:
		if value, ok := asmtext.FormatNumber(in.Args, scanner.Meaning(uint32(in.Type))); ok {
			name = n.of(in.Type) + "_" + strings.ReplaceAll(value, "-", "n")
		}
	}
	return in.Result, name
}
