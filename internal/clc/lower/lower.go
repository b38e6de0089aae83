// Package lower translates the typed tree into IR. Every variable gets memory, which the optimiser
// takes away again, and only what the roots of the unit reach is translated.
package lower

import (
	"slices"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clc/lang"
	"github.com/trefoil-cl/trefoil/internal/clc/slab"
	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Roots says what a module must hold, besides whatever that refers to.
type Roots uint8

// The choices.
const (
	Exported Roots = iota // all that another unit could refer to
	Kernels
)

type lowerer struct {
	config    *lang.Config
	report    *diag.Reporter
	mathFlags ir.Flags

	module    ir.Module
	funcs     []*typed.Func // behind those of the module
	funcOf    map[funcKey]*ir.Func
	globalOf  map[*typed.Var]*ir.Global
	unfilled  []*typed.Var // globals whose contents are yet to be made
	nameUses  map[string]int
	declTypes declTypes

	body
	spare []ir.Value // the blocks of all functions list their values here, one after another
	edges slab.Slab[ir.BlockID]
	stack []ir.Value // of the operands of calls and vectors
}

// funcKey names a function of the module. A kernel gets its struct arguments in constant memory,
// which no caller has, so calls of such a kernel go to a second, ordinary function.
type funcKey struct {
	source *typed.Func
	called bool
}

// Unit translates a unit that has no errors. It may yet report some, such as a call of an undefined static function.
func Unit(unit *typed.Unit, roots Roots, config *lang.Config, report *diag.Reporter) *ir.Module {
	l := &lowerer{
		config: config, report: report, mathFlags: mathFlags(config),
		funcOf: map[funcKey]*ir.Func{}, globalOf: map[*typed.Var]*ir.Global{}, nameUses: map[string]int{},
	}
	for _, f := range unit.Funcs {
		if f.Kernel != nil {
			l.function(funcKey{source: f})
		}
		if roots == Exported && f.Linkage != ir.Internal {
			l.callee(f)
		}
	}
	for _, v := range unit.Vars {
		if v.Defined && (roots == Exported && v.Linkage != ir.Internal || v.Type.Space() == ir.SpaceGlobal) {
			l.global(v)
		}
	}
	for i := 0; i < len(l.funcs); i++ {
		if f := l.funcs[i]; f.Body != nil {
			l.define(f, l.module.Funcs[i])
		}
	}
	for i := 0; i < len(l.unfilled); i++ {
		l.fill(l.unfilled[i])
	}
	return &ir.Module{Funcs: l.module.Funcs, Globals: l.module.Globals}
}

func mathFlags(config *lang.Config) (flags ir.Flags) {
	if config.FiniteMath {
		flags |= ir.FiniteMath
	}
	if config.NoSignedZeros {
		flags |= ir.NoSignedZeros
	}
	if config.UnsafeMath {
		flags |= ir.UnsafeMath
	}
	return flags
}

// callee returns the function that calls of f go to.
func (l *lowerer) callee(f *typed.Func) *ir.Func {
	return l.function(funcKey{f, f.Kernel != nil && slices.ContainsFunc(f.Type.Signature().Params, types.Type.IsAggregate)})
}

// function returns a function of the module. Its body is made later.
func (l *lowerer) function(key funcKey) *ir.Func {
	f := l.funcOf[key]
	if f == nil {
		f = l.declare(key)
		l.funcOf[key], l.funcs, l.module.Funcs = f, append(l.funcs, key.source), append(l.module.Funcs, f)
	}
	return f
}

func (l *lowerer) declare(key funcKey) *ir.Func {
	source, sig := key.source, key.source.Type.Signature()
	if source.Builtin != nil {
		return source.Builtin.Declare()
	}
	f := &ir.Func{Name: source.Name, Linkage: source.Linkage, Inline: source.Inline, Result: sig.Result.IR()}
	f.Pos = l.report.Pos(source.Loc)
	if source.Body == nil && f.Linkage == ir.Weak {
		f.Linkage = ir.External
	}
	if source.Overloadable || key.called {
		f.Name = overloadName(source)
	} else {
		f.Kernel = source.Kernel
	}
	f.Params = make([]ir.Param, 0, len(sig.Params)+1)
	if sig.Result.IsAggregate() {
		f.Params = append(f.Params, ir.Param{Name: "result", Type: ir.Ptr(ir.SpacePrivate)})
	}
	for i, t := range sig.Params {
		name := ""
		if source.Body != nil {
			name, t = source.Params[i].Name, source.Params[i].Type
		}
		f.Params = append(f.Params, l.param(name, t, f.Kernel != nil))
	}
	return f
}

func overloadName(f *typed.Func) string {
	var params []string
	for _, t := range f.Type.Signature().Params {
		params = append(params, t.Canonical())
	}
	return f.Name + "(" + strings.Join(params, ",") + ")"
}

func (l *lowerer) param(name string, t types.Type, ofKernel bool) ir.Param {
	p := ir.Param{Name: name, Type: t.IR(), Decl: l.declTypes.of(t), Access: t.Access()}
	switch {
	case t.Kind == types.Pointer:
		p.Const, p.Volatile = t.Elem().ReadOnly(), t.Elem().Quals()&types.Volatile != 0
		p.Restrict = t.Quals()&types.Restrict != 0
		p.NoAlias = p.Restrict
	case t.IsAggregate() && ofKernel:
		p.Type = ir.Ptr(ir.SpaceConstant)
	case t.IsAggregate():
		p.Type = ir.Ptr(ir.SpacePrivate)
	}
	if ofKernel {
		p.TypeName = t.ArgName()
	}
	return p
}

// global returns the global for a static variable, or for the constant value of a private one.
func (l *lowerer) global(v *typed.Var) *ir.Global {
	if g := l.globalOf[v]; g != nil {
		return g
	}
	g := &ir.Global{
		Name: v.Name, Space: ir.SpaceConstant, Linkage: ir.Internal, Size: v.Type.Size(), Align: v.Align,
		Decl: l.declTypes.of(v.Type), Pos: l.report.Pos(v.Loc),
	}
	if v.Static {
		g.Space, g.Linkage, g.Imported = v.Type.Space(), v.Linkage, !v.Defined
	}
	isConst := v.Type.Quals()&(types.Const|types.Volatile) == types.Const
	g.ReadOnly = g.Space == ir.SpaceConstant || g.Space == ir.SpaceGlobal && isConst
	if v.Owner != nil {
		g.Name = v.Owner.Name + "." + v.Name
	}
	if g.Linkage == ir.Internal {
		l.nameUses[g.Name]++
		if n := l.nameUses[g.Name]; n > 1 {
			g.Name += "." + strconv.Itoa(n)
		}
	}
	l.globalOf[v], l.module.Globals = g, append(l.module.Globals, g)
	if v.Data != nil {
		l.unfilled = append(l.unfilled, v)
	}
	return g
}

func (l *lowerer) fill(v *typed.Var) {
	g := l.globalOf[v]
	g.Init = v.Data.Bytes
	for _, r := range v.Data.Relocs {
		g.Relocs = append(g.Relocs, ir.Reloc{Offset: r.Offset, Target: l.global(r.Target), Addend: r.Addend})
	}
}
