// What a module declares, and whether that covers what it uses.

package validate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
	"github.com/trefoil-cl/trefoil/internal/spirv/view"
	"github.com/trefoil-cl/trefoil/spirv"
)

func (v *validator) readDeclaration() {
	switch v.in.Op {
	case spirv.OpCapability:
		v.declare(v.in.Args[0])
	case spirv.OpExtension:
		name, _ := spirv.CutString(v.in.Args)
		v.extensions[name] = true
	case spirv.OpExtInstImport:
		name, _ := spirv.CutString(v.in.Args)
		v.debugSets[v.in.Result] = view.IsDebugSet(name)
	}
}

// declare adds a capability and those that it implies.
func (v *validator) declare(capability uint32) {
	v.capabilities[spirv.Capability(capability)] = true
	for _, implied := range grammar.Capability.Lookup(capability).Capabilities() {
		v.declare(implied)
	}
}

func (v *validator) checkNotGraphics() {
	switch in := v.in; {
	case in.Op == spirv.OpCapability && spirv.Capability(in.Args[0]) == spirv.CapabilityShader,
		in.Op == spirv.OpMemoryModel && spirv.MemoryModel(in.Args[1]) != spirv.MemoryModelOpenCL,
		in.Op == spirv.OpEntryPoint && spirv.ExecutionModel(in.Args[0]) != spirv.ExecutionModelKernel:
		v.fail("this is a Vulkan or OpenGL shader, and OpenCL takes only kernels; " +
			"give Trefoil the OpenCL C source, or compile that with clang -target spir64 and llvm-spirv, not with clspv or a shader compiler")
	}
}

func (v *validator) checkAvailable() {
	v.available(grammar.Opcode, grammar.Opcode.Lookup(uint32(v.in.Op)))
	if v.isDebug() {
		return
	}
	for _, f := range v.Fields(v.index) {
		if category := f.Kind.Category(); category == grammar.ValueEnum || category == grammar.BitEnum {
			for e := range f.Kind.Enumerants(v.in.Args[f.Start]) {
				v.available(f.Kind, e)
			}
		}
	}
	switch v.in.Op {
	case spirv.OpMemoryModel:
		v.require(v.Addressing == spirv.AddressingModelPhysical32 || v.Addressing == spirv.AddressingModelPhysical64,
			"OpenCL needs the addressing model Physical64 or Physical32")
		v.needs("a module for OpenCL", spirv.CapabilityKernel)
	case spirv.OpExtInstImport:
		name, _ := spirv.CutString(v.in.Args)
		v.require(name == "OpenCL.std" || view.IsDebugSet(name), "OpenCL has no such instruction set; its built-in functions are in OpenCL.std")
		v.prefer(!strings.HasPrefix(name, "NonSemantic.") || v.Version >= spirv.Version16 || v.extensions["SPV_KHR_non_semantic_info"],
			"a non-semantic instruction set needs SPIR-V 1.6 or the extension SPV_KHR_non_semantic_info")
	}
}

func (v *validator) available(kind grammar.Kind, e *grammar.Entry) {
	name := func() string {
		if kind == grammar.Opcode {
			return e.Name()
		}
		return kind.String() + " " + e.Name()
	}
	minor := uint8(v.Version >> 8)
	if !kind.InVersion(e, minor, func(name string) bool { return v.extensions[name] }) {
		var ways []string
		if minor > e.Until {
			ways = append(ways, fmt.Sprintf("SPIR-V 1.%d or earlier", e.Until))
		} else if e.Since != grammar.Never {
			ways = append(ways, fmt.Sprintf("SPIR-V 1.%d", e.Since))
		}
		for _, extension := range e.Extensions() {
			ways = append(ways, fmt.Sprintf("OpExtension %q", extension))
		}
		if ways == nil {
			v.fail("%s is reserved", name())
		}
		v.fail("%s needs %s, and the module is SPIR-V %v", name(), strings.Join(ways, " or "), v.Version)
	}
	options := e.Capabilities()
	if kind == grammar.Capability || len(options) == 0 ||
		slices.ContainsFunc(options, func(c uint32) bool { return v.capabilities[spirv.Capability(c)] }) {
		return
	}
	var names []string
	for _, c := range options {
		names = append(names, spirv.Capability(c).String())
	}
	v.fail("%s needs OpCapability %s", name(), strings.Join(names, " or "))
}

// needs checks for a capability that the grammar does not mention.
func (v *validator) needs(what string, capability spirv.Capability) {
	if !v.capabilities[capability] {
		v.fail("%s needs OpCapability %v", what, capability)
	}
}
