package check

// This file declares typedefs and variables.

import (
	"strconv"

	"github.com/trefoil-cl/trefoil/internal/clc/lang"
	"github.com/trefoil-cl/trefoil/internal/clc/syntax"
	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// MaxVariableSize bounds the bytes in one variable.
const MaxVariableSize = 1 << 30

// declaration checks a declaration, and adds to out what it does at run time, if it is in a block.
func (c *checker) declaration(decl *syntax.Decl, out *sequence) {
	if decl.Assert != nil {
		c.staticAssert(decl.Assert)
		return
	}
	base := c.specType(decl)
	if decl.Body != nil {
		c.defineFunction(decl, base)
		return
	}
	if len(decl.Declarators) == 0 && decl.Tagged == nil && base.Valid() {
		c.warnf(decl.At, "declaration does not declare anything")
	} else if len(decl.Declarators) == 0 {
		c.attributes(onOther, decl.Attrs)
	}
	for _, d := range decl.Declarators {
		t := c.declaredType(base, d, nil)
		if d.Init != nil && (decl.Storage == syntax.Typedef || t.Kind == types.Func) {
			c.errorf(d.Name, "only a variable can have an initializer")
		}
		switch {
		case decl.Storage == syntax.Typedef:
			c.typedef(decl, d, t)
		case t.Kind == types.Func:
			c.declareFunction(decl, d, t)
		default:
			c.variable(decl, d, t, out)
		}
	}
}

func (c *checker) staticAssert(e *syntax.Expr) {
	if len(e.List) == 0 || len(e.List) > 2 || len(e.List) == 2 && e.List[1].Kind != syntax.String {
		c.errorf(e.At, "'_Static_assert' takes a condition and a string literal")
		return
	}
	if x := c.integerExpr(e.List[0]); x.Op == typed.Const && x.Bits == 0 {
		message := ""
		if len(e.List) == 2 {
			text, _ := c.stringValue(e.List[1])
			message = ": " + strconv.Quote(text)
		}
		c.errorIn(x, "static assertion failed%s", message)
	}
}

func (c *checker) typedef(decl *syntax.Decl, d *syntax.Declarator, t types.Type) {
	c.noFunctionSpecs(&decl.Specs)
	name, align := c.text(d.Name), c.attributes(onTypedef, decl.Attrs, d.Attrs).layout.MinAlign
	if decl.Tagged != nil && decl.Tagged.Name == syntax.NoTok {
		if t.Kind == types.Struct && t.Record().Typedef == "" {
			t.Record().Typedef = name
		} else if t.Enum() != nil && t.Enum().Typedef == "" {
			t.Enum().Typedef = name
		}
	}
	if t.Valid() {
		t = types.Typedef(name, t, align)
	}
	switch old := c.inThisScope(d.Name); {
	case old == nil:
	case old.kind != typedefSymbol:
		c.redefinition(d.Name, old, typedefSymbol)
	case t.Valid() && old.typ.Valid() && (!types.Identical(old.typ, t) || old.typ.Quals() != t.Quals()):
		c.errorf(d.Name, "typedef redefinition with different types ('%s' and '%s')", t.Canonical(), old.typ.Canonical()).
			Notef(c.loc(old.name), "previous definition is here")
	}
	c.bind(symbol{kind: typedefSymbol, name: d.Name, typ: t})
}

// privateVar makes a private variable of the current function.
func (c *checker) privateVar(name string, t types.Type, loc diag.Loc) *typed.Var {
	c.fn.NumVars++
	return c.vars.New(typed.Var{
		Name: name, Loc: loc, Type: t.With(types.In(ir.SpacePrivate)), Align: t.Align(), Owner: c.fn, Index: c.fn.NumVars - 1,
	})
}

// staticVar makes a variable that only this unit can name. Its type gives its address space.
func (c *checker) staticVar(name string, t types.Type, loc diag.Loc) *typed.Var {
	v := c.vars.New(typed.Var{Name: name, Loc: loc, Type: t, Align: t.Align(), Static: true, Defined: true, Linkage: ir.Internal})
	if c.inFunction {
		v.Owner = c.fn
	}
	return v
}

func (c *checker) variable(decl *syntax.Decl, d *syntax.Declarator, t types.Type, out *sequence) {
	c.noFunctionSpecs(&decl.Specs)
	attrs := c.attributes(onVariable, decl.Attrs, d.Attrs)
	linked := c.level == 0 || decl.Storage == syntax.Extern
	t = c.placed(t, d.Name, linked || decl.Storage == syntax.Static)

	var v *typed.Var
	if linked {
		v = c.linkedVariable(decl, d, t, attrs.weak)
	} else {
		if t.Space() == ir.SpacePrivate {
			v = c.privateVar(c.text(d.Name), t, c.loc(d.Name))
		} else {
			v = c.staticVar(c.text(d.Name), t, c.loc(d.Name))
		}
		c.bindNew(symbol{kind: variableSymbol, name: d.Name, variable: v})
	}

	switch {
	case d.Init == nil:
		if !linked && t.Space() == ir.SpaceConstant && t.Valid() {
			c.errorf(d.Name, "a variable in the constant address space must be initialized")
		}
		if !v.Static && out != nil {
			out.add(c.stmts.New(typed.Stmt{Kind: typed.DeclareUnset, Loc: v.Loc, Var: v}))
		}
	case t.Space() == ir.SpaceLocal:
		c.errorf(d.Name, "a variable in the local address space cannot have an initializer")
	case linked && c.level > 0:
		c.errorf(d.Name, "an extern variable within a function cannot have an initializer")
	default:
		if c.initialize(v, d.Init); !v.Static && out != nil {
			out.add(c.stmts.New(typed.Stmt{Kind: typed.Declare, Loc: v.Loc, Var: v}))
		}
	}
	if !linked || d.Init != nil {
		c.needSize(v)
	}
	v.Align = max(v.Align, v.Type.Align(), attrs.layout.MinAlign)
}

// placed returns the type of a variable with its address space, or the invalid type if there can be
// no such variable here. One that lasts is at program scope, static or extern.
func (c *checker) placed(t types.Type, name syntax.Tok, lasts bool) types.Type {
	kind, space := t.Innermost().Kind, t.Space()
	switch {
	case !lasts || t.Quals().HasSpace():
	case kind == types.Sampler && t.ReadOnly():
		space = ir.SpaceConstant
	case c.config.Has(lang.ProgramScopeVariables):
		space = ir.SpaceGlobal
	}
	problem := c.spaceProblem(space, lasts)
	switch {
	case !t.Valid():
		return types.Type{}
	case kind.IsImage():
		problem = "an image can only be a parameter"
	case kind == types.Sampler && lasts && space != ir.SpaceConstant:
		problem = "a sampler at program scope must be const or in the constant address space"
	case kind == types.Sampler && space != ir.SpacePrivate && space != ir.SpaceConstant:
		problem = "a sampler cannot be in the " + space.String() + " address space"
	case kind == types.Event && (lasts || space != ir.SpacePrivate):
		problem = "an event can only be a private variable"
	}
	if problem != "" {
		c.errorf(name, "%s", problem)
		return types.Type{}
	}
	return t.With(types.In(space))
}

// spaceProblem says why a variable declared here cannot be in an address space, or returns "".
func (c *checker) spaceProblem(space ir.Space, lasts bool) string {
	what := "a static or extern variable"
	if c.level == 0 {
		what = "a program-scope variable"
	}
	switch {
	case lasts && space == ir.SpaceConstant, !lasts && space == ir.SpacePrivate:
	case lasts && !c.config.Has(lang.ProgramScopeVariables):
		return what + " must be in the constant address space (global ones need -cl-std=CL2.0 or later)"
	case lasts && space != ir.SpaceGlobal:
		return what + " must be in the global or constant address space"
	case lasts:
	case space == ir.SpaceGlobal || space == ir.SpaceGeneric:
		return "a variable within a function cannot be in the " + space.String() + " address space"
	case c.config.Library:
	case c.fn.Kernel == nil:
		return "only a kernel can declare a variable in the " + space.String() + " address space"
	case c.level > 1:
		return "a variable in the " + space.String() + " address space must be declared in the outermost scope of a kernel"
	}
	return ""
}

// linkedVariable declares a variable that has linkage, and merges it with earlier declarations.
func (c *checker) linkedVariable(decl *syntax.Decl, d *syntax.Declarator, t types.Type, weak bool) *typed.Var {
	b, defines := c.binding(d.Name), decl.Storage != syntax.Extern || d.Init != nil
	if old := c.inThisScope(d.Name); old != nil && (old.kind != variableSymbol || old.variable.Owner != nil) {
		c.redefinition(d.Name, old, variableSymbol)
	} else if old := b.linked; old != nil && c.sameVariable(old, decl, d, t) {
		v := old.variable
		if v.Defined = v.Defined || defines; !v.Type.Complete() || !t.Valid() {
			v.Type = t
		}
		c.bind(symbol{kind: variableSymbol, name: d.Name, variable: v})
		return v
	}
	v := c.staticVar(c.text(d.Name), t, c.loc(d.Name))
	v.Owner, v.Defined = nil, defines
	if decl.Storage != syntax.Static {
		v.Linkage = ir.External
		if weak {
			v.Linkage = ir.Weak
		}
	}
	c.unit.Vars = append(c.unit.Vars, v)
	b.linked = c.bind(symbol{kind: variableSymbol, name: d.Name, variable: v})
	return v
}

// sameVariable reports whether a declaration agrees with an earlier one, and says why if it does not.
func (c *checker) sameVariable(old *symbol, decl *syntax.Decl, d *syntax.Declarator, t types.Type) bool {
	v := old.variable
	var problem *diag.Diagnostic
	switch {
	case old.kind != variableSymbol || v.Data != nil && d.Init != nil:
		c.redefinition(d.Name, old, variableSymbol)
	case !t.Valid() || !v.Type.Valid():
		return true
	case !types.Identical(v.Type, t) || v.Type.Quals() != t.Quals():
		problem = c.errorf(d.Name, "redeclaration of '%s' with a different type: %s, not %s", v.Name, t.Quoted(), v.Type.Quoted())
	case decl.Storage != syntax.Extern && (decl.Storage == syntax.Static) != (v.Linkage == ir.Internal):
		problem = c.errorf(d.Name, "'%s' is declared both static and not", v.Name)
	default:
		return true
	}
	problem.Notef(c.loc(old.name), "previous declaration is here")
	return false
}

// needSize checks that memory can be set aside for a variable.
func (c *checker) needSize(v *typed.Var) {
	switch {
	case !v.Type.Valid():
		return
	case v.Type.Kind == types.Array && !v.Type.Complete():
		c.report.Errorf(v.Loc, "an array needs a size or an initializer")
	case !v.Type.Complete():
		c.report.Errorf(v.Loc, "variable has incomplete type %s", v.Type.Quoted())
	case v.Type.Size() > MaxVariableSize:
		c.report.Errorf(v.Loc, "variable exceeds the limit of %d bytes", MaxVariableSize)
	default:
		return
	}
	v.Type = types.Type{}
}

// finishVariables checks the program-scope variables that no declaration initialised.
func (c *checker) finishVariables() {
	for _, v := range c.unit.Vars {
		if !v.Defined || v.Data != nil {
			continue
		}
		if c.needSize(v); v.Type.Valid() && v.Type.Space() == ir.SpaceConstant {
			c.report.Errorf(v.Loc, "a variable in the constant address space must be initialized")
		}
		v.Align = max(v.Align, v.Type.Align())
	}
}
