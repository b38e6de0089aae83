// The exported constants of package spirv. They are kept for good, so they
// leave out what is provisional, a single vendor's, or an extension for
// graphics. The tables know all of those.

package main

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
)

var exported = []string{
	"AccessQualifier", "AddressingModel", "BuiltIn", "Capability", "Decoration", "Dim",
	"ExecutionMode", "ExecutionModel", "FPFastMathMode", "FPRoundingMode", "FunctionControl",
	"FunctionParameterAttribute", "GroupOperation", "ImageFormat", "ImageOperands", "LinkageType",
	"LoopControl", "MemoryAccess", "MemoryModel", "MemorySemantics", "SamplerAddressingMode",
	"SamplerFilterMode", "Scope", "SelectionControl", "SourceLanguage", "StorageClass",
}

var vendor = regexp.MustCompile(`(AMDX?|ALTERA|ARM|GOOGLE|HUAWEI|INTEL|NVX?|QCOM|VALVE)$`)

func names(kinds []kind) *bytes.Buffer {
	capability := &kinds[find(kinds, "", "Capability")]
	var forGraphics func(e *entry) bool
	forGraphics = func(e *entry) bool {
		return e.Name == "Shader" || len(e.Capabilities) > 0 &&
			!slices.ContainsFunc(e.Capabilities, func(c string) bool { return !forGraphics(capability.named(c)) })
	}
	out := bytes.NewBufferString("package spirv\n\nimport \"github.com/trefoil-cl/trefoil/internal/spirv/grammar\"\n")
	constants := func(k *kind, typ, prefix, verb string) {
		fmt.Fprintf(out, "\n// The values of %s.\nconst (\n", typ)
		for _, e := range k.Entries {
			if !e.Provisional && !vendor.MatchString(e.Name) && (e.Version != "None" || !forGraphics(&e)) {
				fmt.Fprintf(out, "%s%s %s = "+verb+"\n", prefix, e.Name, typ, uint32(e.Value))
			}
		}
		fmt.Fprintln(out, ")")
	}
	constants(&kinds[0], "Op", "", "%d")
	for _, name := range exported {
		k := &kinds[find(kinds, "", name)]
		what, verb := "an enumeration", "%d"
		if k.Category == "BitEnum" {
			what, verb = "a bit mask", "%#x"
		}
		fmt.Fprintf(out, "\n// %s is %s that the specification defines under this name.\ntype %[1]s uint32\n", name, what)
		fmt.Fprintf(out, "\n// String returns v as assembly text spells it.\nfunc (v %s) String() string { return grammar.%[1]s.Format(uint32(v)) }\n", name)
		constants(k, name, name, verb)
	}
	return out
}
