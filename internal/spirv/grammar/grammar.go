// Package grammar says which operands each SPIR-V instruction takes, and what
// each instruction and enumerant is called and needs.
//
// An instruction set is treated as one more enumeration, whose enumerants'
// parameters are the instructions' operands.
package grammar

import (
	"iter"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
)

// A Kind is a kind of operand, or an instruction set.
type Kind uint8

// A Category groups the kinds that are encoded alike.
type Category uint8

// The categories.
const (
	Literal Category = iota
	ID
	ValueEnum
	BitEnum
	Composite // a pair of operands
	Instructions
)

// A Quantifier says how often an operand occurs.
type Quantifier uint8

// The quantifiers.
const (
	One Quantifier = iota
	Optional
	Many // any number, or none
)

// An Operand is a place for an operand in an instruction.
type Operand struct {
	Kind       Kind
	Quantifier Quantifier
}

// Never is a minor version later than all others.
const Never = 255

// An Entry describes an instruction or an enumerant.
type Entry struct {
	Value                                    uint32
	name, operands, capabilities, extensions span

	// Since and Until are the first and last minor versions of SPIR-V whose
	// core has the entry.
	Since, Until uint8
}

type span struct{ at, len uint16 }

func cut[T any](pool []T, s span) []T { return pool[s.at:][:s.len:s.len] }

type kindInfo struct {
	name, entries span
	category      Category
}

// Name returns the entry's name in assembly text.
func (e *Entry) Name() string { return names[e.name.at:][:e.name.len] }

// Operands returns an instruction's operands, or those that follow an enumerant.
func (e *Entry) Operands() []Operand { return cut(operands[:], e.operands) }

// Capabilities returns those of which a module needs one to use the entry. For
// a capability, it returns those that it implies.
func (e *Entry) Capabilities() []uint32 { return cut(capabilities[:], e.capabilities) }

// Extensions returns those that bring the entry to versions that lack it.
func (e *Entry) Extensions() []string {
	return strings.Fields(extensions[e.extensions.at:][:e.extensions.len])
}

// InVersion reports whether a module may use the entry, as far as its minor
// version and its extensions go. An extension's entry that names no extension
// comes with its capability, which does.
func (k Kind) InVersion(e *Entry, minor uint8, hasExtension func(string) bool) bool {
	if minor >= e.Since {
		return minor <= e.Until
	}
	if e.extensions.len == 0 {
		return k != Capability && e.capabilities.len > 0 && (e.Since == Never || e.Value >= firstExtensionValue)
	}
	return slices.ContainsFunc(e.Extensions(), hasExtension)
}

// Khronos keeps the values below this one for the core.
const firstExtensionValue = 4096

// Results reports whether an instruction has a result type and a result.
func (e *Entry) Results() (hasType, hasResult bool) {
	operands := e.Operands()
	if len(operands) == 0 {
		return false, false
	}
	hasType = operands[0].Kind == IDResultType
	return hasType, hasType || operands[0].Kind == IDResult
}

// Arguments returns an instruction's operands but for result type and result.
func (e *Entry) Arguments() []Operand {
	operands := e.Operands()
	for len(operands) > 0 && (operands[0].Kind == IDResultType || operands[0].Kind == IDResult) {
		operands = operands[1:]
	}
	return operands
}

// Describe names an operand of the kind in an error message.
func (k Kind) Describe() string {
	switch {
	case k.Category() == ID:
		return "an id"
	case k == LiteralString:
		return "a string"
	case k == LiteralExtInstInteger, k == LiteralSpecConstantOpInteger:
		return "the name of an operation"
	case k.Category() == Literal:
		return "a number"
	}
	return "a value of " + k.String()
}

func (k Kind) String() string { return names[kinds[k].name.at:][:kinds[k].name.len] }

// Category returns how operands of the kind are encoded.
func (k Kind) Category() Category { return kinds[k].category }

// Entries returns the kind's entries by value, each one before its aliases.
func (k Kind) Entries() []Entry { return cut(entries[:], kinds[k].entries) }

// Lookup returns the entry with the given value, or nil.
func (k Kind) Lookup(value uint32) *Entry {
	all := k.Entries()
	i := sort.Search(len(all), func(i int) bool { return all[i].Value >= value })
	if i == len(all) || all[i].Value != value {
		return nil
	}
	return &all[i]
}

// Enumerants yields the entry of a value, or of each bit of a mask, and nothing
// if the kind is not an enumeration.
func (k Kind) Enumerants(value uint32) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		switch k.Category() {
		case ValueEnum:
			if e := k.Lookup(value); e != nil {
				yield(e)
			}
		case BitEnum:
			for rest := value; rest != 0; rest &= rest - 1 {
				if e := k.Lookup(rest & -rest); e != nil && !yield(e) {
					return
				}
			}
		}
	}
}

var byName [len(kinds)]struct {
	once    sync.Once
	entries map[string]*Entry
}

// Named returns the entry with the given name or alias, or nil.
func (k Kind) Named(name string) *Entry {
	index := &byName[k]
	index.once.Do(func() {
		all := k.Entries()
		index.entries = make(map[string]*Entry, len(all))
		for i := range all {
			index.entries[all[i].Name()] = &all[i]
		}
	})
	return index.entries[name]
}

// Format returns the name of an enumerant, or the names of a mask's bits
// joined by "|". What has no name is given as a number.
func (k Kind) Format(value uint32) string {
	if e := k.Lookup(value); e != nil {
		return e.Name()
	}
	if lowest := value & -value; k.Category() == BitEnum && lowest != value {
		return k.Format(lowest) + "|" + k.Format(value^lowest)
	}
	return strconv.FormatUint(uint64(value), 10)
}

// Set returns the extended instruction set that is imported by the given name,
// or 0 if there is no table for it.
func Set(name string) Kind {
	switch name {
	case "OpenCL.std":
		return OpenCLStd
	case "GLSL.std.450":
		return GLSLStd
	case "DebugInfo":
		return DebugInfo
	case "OpenCL.DebugInfo.100":
		return OpenCLDebugInfo
	case "NonSemantic.Shader.DebugInfo.100":
		return ShaderDebugInfo
	}
	return 0
}
