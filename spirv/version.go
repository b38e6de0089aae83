// The version of text that names none. The latest would always be right, but
// few OpenCL drivers take it.

package spirv

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
)

// lowestVersion returns the first version that has all that m uses, but for
// what m's extensions provide. m must be well formed.
func (m *Module) lowestVersion() Version {
	extensions := map[string]bool{}
	definitions := map[uint32]*Instruction{}
	for i := range m.Instructions {
		in := &m.Instructions[i]
		definitions[uint32(in.Result)] = in
		if in.Op == OpExtension {
			name, _ := CutString(in.Args)
			extensions[name] = true
		}
	}
	var minor uint8
	need := func(kind grammar.Kind, e *grammar.Entry) {
		if e.Since > minor && e.Since != grammar.Never && !kind.InVersion(e, minor, func(name string) bool { return extensions[name] }) {
			minor = e.Since
		}
	}
	var scanner grammar.Scanner
	for i := range m.Instructions {
		in := &m.Instructions[i]
		fields, _ := in.scan(&scanner, m.Bound)
		need(grammar.Opcode, grammar.Opcode.Lookup(uint32(in.Op)))
		for _, f := range fields {
			for e := range f.Kind.Enumerants(in.Args[f.Start]) {
				need(f.Kind, e)
			}
		}
		if needsVersion14(in, fields, definitions) {
			minor = max(minor, 4)
		}
	}
	return Version10 | Version(minor)<<8
}

// needsVersion14 finds what SPIR-V 1.4 allowed without a change to the grammar.
func needsVersion14(in *Instruction, fields []grammar.Field, definitions map[uint32]*Instruction) bool {
	opOf := func(id ID) Op {
		if def := definitions[uint32(id)]; def != nil {
			return def.Op
		}
		return OpNop
	}
	switch in.Op {
	case OpEntryPoint: // an interface with more than inputs and outputs
		return slices.ContainsFunc(in.Args[fields[2].End:], func(id uint32) bool {
			if opOf(ID(id)) != OpVariable {
				return false
			}
			class := StorageClass(definitions[id].Args[0])
			return class != StorageClassInput && class != StorageClassOutput
		})
	case OpCopyMemory, OpCopyMemorySized: // a mask each for target and source
		isMask := func(f grammar.Field) bool { return f.Kind == grammar.MemoryAccess }
		return slices.ContainsFunc(fields[slices.IndexFunc(fields, isMask)+1:], isMask)
	case OpSelect: // one condition for a whole composite
		condition, result := definitions[in.Args[0]], opOf(in.Type)
		return condition != nil && opOf(condition.Type) == OpTypeBool && (result == OpTypeVector || result == OpTypeArray || result == OpTypeStruct)
	}
	return false
}
