package main

// This file describes a SPIR-V module for trefoil spirv info.

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/load"
	"github.com/trefoil-cl/trefoil/internal/spirv/validate"
	"github.com/trefoil-cl/trefoil/internal/spirv/view"
	"github.com/trefoil-cl/trefoil/spirv"
)

// describeModule says what it can of an invalid module too, and returns the fault.
func describeModule(f *load.Module) (string, error) {
	m, err := view.New(f.Module)
	if err != nil {
		return "", err
	}
	lists := map[string][]string{}
	add := func(list, item string) { lists[list] = append(lists[list], item) }
	attributes := map[spirv.ID]string{}
	for _, in := range m.Instructions {
		switch in.Op {
		case spirv.OpCapability:
			add("capabilities", spirv.Capability(in.Args[0]).String())
		case spirv.OpExtension:
			name, _ := spirv.CutString(in.Args)
			add("extensions", name)
		case spirv.OpExtInstImport:
			name, _ := spirv.CutString(in.Args)
			add("instruction sets", name)
		case spirv.OpExecutionMode:
			if spirv.ExecutionMode(in.Args[1]) == spirv.ExecutionModeLocalSize {
				attributes[spirv.ID(in.Args[0])] = fmt.Sprintf(" __attribute__((reqd_work_group_size(%d, %d, %d)))", in.Args[2], in.Args[3], in.Args[4])
			}
		}
		if id, found := m.Decoration(in.Result, spirv.DecorationSpecId); found && in.Type != 0 {
			add("specialisation constants", fmt.Sprintf("%d (%s)", id[0], strings.TrimSpace(m.TypeName(in.Type)+" "+m.Name(in.Result))))
		}
		_, builtIn := m.Decoration(in.Result, spirv.DecorationBuiltIn)
		if name, kind, found := m.Linkage(in.Result); found && kind != spirv.LinkageTypeImport {
			add("exports", name)
		} else if found && !builtIn {
			add("imports", name)
		}
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s: SPIR-V %v, %v\n", f.Name, m.Version, m.Addressing)
	for _, list := range []string{"capabilities", "extensions", "instruction sets", "specialisation constants", "exports", "imports"} {
		if len(lists[list]) > 0 {
			fmt.Fprintf(&out, "%s: %s\n", list, strings.Join(lists[list], ", "))
		}
	}
	if len(m.EntryPoints) == 0 {
		out.WriteString("no kernels\n")
	}
	for _, entry := range m.EntryPoints {
		if i := m.FunctionIndex(entry.Function); i >= 0 {
			fmt.Fprintf(&out, "kernel void %s(%s)%s\n", entry.Name, describeParams(m, m.Functions[i]), attributes[entry.Function])
		}
	}
	cure := fmt.Sprintf("trefoil spirv opt %s -o OUT.spv", f.Name)
	for _, entry := range m.EntryPoints {
		if len(m.Twins(entry)) > 0 {
			fmt.Fprintf(&out, "warning: the kernel '%s' is a wrapper beside a function of the same name. Some drivers rename it '%[1]s.1', "+
				"and clCreateKernel fails with CL_INVALID_KERNEL_NAME.\n  Cure: %s\n", entry.Name, cure)
		}
	}
	if m.Addressing == spirv.AddressingModelPhysical32 {
		fmt.Fprintf(&out, "warning: the addressing is Physical32, which other drivers' 64-bit devices refuse or crash on.\n"+
			"  Cure: rebuild with clang -target spir64, or %s\n", cure)
	}
	return out.String(), validate.Module(f.Module)
}

func describeParams(m *view.Module, f view.Function) string {
	named := f // a wrapper's parameters have no names
	if i := m.FunctionIndex(m.Wrapped(f)); i >= 0 && len(m.Functions[i].Params) == len(f.Params) {
		named = m.Functions[i]
	}
	params := make([]string, len(f.Params))
	for i, p := range f.Params {
		text := m.TypeName(p.Type)
		if t := m.Def(p.Type); t.Op == spirv.OpTypePointer && m.HasAttribute(p.Result, spirv.FunctionParameterAttributeByVal) {
			text = m.TypeName(spirv.ID(t.Args[1]))
		}
		name := cmp.Or(m.Name(p.Result), m.Name(named.Params[i].Result))
		if name != "" && !strings.HasSuffix(text, "*") {
			text += " "
		}
		params[i] = text + name
	}
	return strings.Join(params, ", ")
}
