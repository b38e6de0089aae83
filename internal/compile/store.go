package compile

// This file gives the SPIR-V that stands for a unit in a program binary. No pass has run on it, so it
// gains from later releases, and the checker still finds in it all that the source did.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/spirvir"
	"github.com/trefoil-cl/trefoil/spirv"
)

// Stored returns a module of which Import, with the unit's options, makes the unit again; or nil if
// SPIR-V cannot express it. Unless linkable is set, only the kernels keep their linkage.
func (u *Unit) Stored(linkable bool) *spirv.Module {
	if u.SPIRV != nil {
		return u.SPIRV
	}
	alone := Program{Module: u.Module, Units: []*Unit{u}}
	module, err := alone.SPIRV(spirvir.ExportOptions{Version: spirv.Version14, Lines: true, Library: linkable, Exact: true})
	if err != nil {
		return nil
	}
	// A binary that did not load would be found out when the source is long gone.
	back, err := spirvir.Import(module, &u.Options.Lang, nil)
	if err != nil || !slices.EqualFunc(u.Module.Kernels(), back.Kernels(), sameKernel) || !keepsVariables(u.Module, back) {
		return nil
	}
	return module
}

// Restore is Import for what Stored gave. The unit keeps the source, for tools to show.
func Restore(source Source, module *spirv.Module, options *Options) (unit *Unit, log string, err error) {
	if unit, log, err = Import(source.Name, module, nil, options); err == nil {
		unit.Source = source
		unit.dump.put("source.cl", func() string { return source.Text })
		unit.dump.putHeaders(source)
	}
	return unit, log, err
}

// sameKernel reports whether the host can tell no difference between two declarations.
func sameKernel(a, b *ir.Func) bool {
	return a.Name == b.Name && *a.Kernel == *b.Kernel && slices.EqualFunc(a.Params, b.Params, func(p, q ir.Param) bool {
		sameSize := p.Decl.Size == q.Decl.Size
		p.Decl, q.Decl = nil, nil
		return sameSize && p == q
	})
}

// keepsVariables catches a variable of no or unknown size, which SPIR-V gives a byte.
func keepsVariables(m, back *ir.Module) bool {
	sizes := map[string]int64{}
	for _, g := range back.Globals {
		sizes[g.Name] = g.Size
	}
	return !slices.ContainsFunc(m.Globals, func(g *ir.Global) bool {
		size, named := sizes[g.Name]
		return named && size != g.Size
	})
}
