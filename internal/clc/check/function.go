package check

// This file declares and defines functions, and holds the rules for kernels.

import (
	"cmp"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/clc/lang"
	"github.com/trefoil-cl/trefoil/internal/clc/syntax"
	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// MaxParams bounds the parameters of a function and the arguments of a call.
const MaxParams = 1 << 12

// MaxOverloads bounds the functions of one name, each of which is compared with those before it.
const MaxOverloads = 1 << 12

// function is the state of the checker within one function.
type function struct {
	fn         *typed.Func
	inFunction bool
	undeclared []uint32 // the IDs of names that were reported as such
	jumps
}

func (c *checker) defineFunction(decl *syntax.Decl, base types.Type) {
	d := decl.Declarators[0]
	if decl.Storage == syntax.Typedef {
		c.errorf(decl.StorageAt, "a function definition cannot be a typedef")
	}
	// The parameters come first, since they are part of the type, but their scope is that of the body.
	outer := c.function
	var params []*typed.Var
	c.openScope()
	t := c.declaredType(base, d, &params)
	inner := slices.Clone(c.innermost())
	c.closeScope()
	if t.Kind != types.Func {
		return
	}

	f := c.declareFunction(decl, d, t)
	if f.Body != nil {
		c.errorf(d.Name, "redefinition of '%s'", f.Name).Notef(f.Loc, "previous definition is here")
		f = &typed.Func{Name: f.Name, Kernel: f.Kernel}
	}
	f.Loc, f.Type, f.Params, f.NumVars, f.End = c.loc(d.Name), t, params, len(params), c.loc(decl.Body.Last)
	for i, v := range params {
		v.Owner, v.Index = f, i
		c.needSize(v)
	}
	if result := t.Signature().Result; result.Kind == types.Struct && !result.Complete() {
		c.errorf(d.Name, "function returns incomplete type %s", result.Quoted())
	}
	if f.Kernel != nil {
		c.kernelParams(f)
	}

	c.function = function{fn: f, inFunction: true}
	c.openScope()
	for _, s := range inner {
		slot := c.slot(s)
		s.shadowed, *slot, c.bound = *slot, s, append(c.bound, s)
	}
	f.Body = c.items(decl.Body.List, decl.Body.At)
	c.closeScope()
	c.finishLabels()
	f.NumNodes = int(decl.Body.Last-decl.Body.At) + 3*len(params)
	c.function = outer
	c.unit.Funcs = append(c.unit.Funcs, f)
}

// innermost returns the symbols of the innermost scope.
func (c *checker) innermost() []*symbol {
	start := len(c.bound)
	for start > 0 && c.bound[start-1].level == c.level {
		start--
	}
	return c.bound[start:]
}

// declareFunction declares a function, and merges it with earlier declarations.
func (c *checker) declareFunction(decl *syntax.Decl, d *syntax.Declarator, t types.Type) *typed.Func {
	attrs := c.attributes(onFunction, decl.Attrs, d.Attrs)
	fresh := &typed.Func{Name: c.text(d.Name), Loc: c.loc(d.Name), Type: t, Overloadable: attrs.overloadable, Linkage: ir.Weak}
	c.functionRules(decl, d, fresh, &attrs)

	f, funcs := fresh, c.functionsNamed(d.Name)
	if old := c.earlierDeclaration(*funcs, fresh); old != nil {
		f = old
	} else if len(*funcs) == MaxOverloads {
		c.errorf(d.Name, "'%s' exceeds the limit of %d overloads", f.Name, MaxOverloads)
	} else {
		*funcs, c.declared = append(*funcs, f), append(c.declared, f)
	}

	// A function stays weak for as long as all its declarations are plain inline ones.
	switch {
	case decl.Storage == syntax.Static && f.Linkage == ir.External:
		c.errorf(d.Name, "static declaration of '%s' follows non-static declaration", f.Name).
			Notef(f.Loc, "previous declaration is here")
	case decl.Storage == syntax.Static:
		f.Linkage = ir.Internal
	case f.Linkage == ir.Weak && !attrs.weak && (!decl.Inline || decl.Storage == syntax.Extern || decl.Kernel):
		f.Linkage = ir.External
	}
	f.Inline = max(f.Inline, attrs.inline)
	if decl.Kernel && f.Kernel == nil {
		f.Kernel = &ir.KernelInfo{NonUniform: c.config.NonUniform()}
	}
	switch more := attrs.kernel; {
	case more == nil:
	case f.Kernel == nil:
		c.errorf(attrs.kernelAt, "attribute '%s' applies only to kernels", c.text(attrs.kernelAt))
	default:
		f.Kernel.RequiredSize = cmp.Or(more.RequiredSize, f.Kernel.RequiredSize)
		f.Kernel.SizeHint = cmp.Or(more.SizeHint, f.Kernel.SizeHint)
		f.Kernel.Attributes = addWords(f.Kernel.Attributes, more.Attributes)
	}
	return f
}

// functionRules checks what one declaration of a function can get wrong by itself.
func (c *checker) functionRules(decl *syntax.Decl, d *syntax.Declarator, f *typed.Func, attrs *attributes) {
	sig := f.Type.Signature()
	switch {
	case f.Name == "main":
		c.errorf(d.Name, "a function cannot be called 'main' in OpenCL C")
	case sig.Variadic && (f.Name != "printf" || decl.Body != nil):
		c.errorf(d.Name, "variadic functions are not allowed in OpenCL C")
	case len(sig.Params) > MaxParams:
		c.errorf(d.Name, "function exceeds the limit of %d parameters", MaxParams)
	case decl.Storage == syntax.Static && c.level > 0:
		c.errorf(decl.StorageAt, "a function declared within a block cannot be static")
	case !decl.Kernel:
	case decl.Storage == syntax.Static:
		c.errorf(decl.StorageAt, "a kernel cannot be static")
	case sig.Result.Valid() && sig.Result.Kind != types.Void:
		c.errorf(d.Name, "a kernel must return void")
	case attrs.overloadable:
		c.errorf(d.Name, "a kernel cannot be overloadable")
	}
}

// functionsNamed binds a name to the program's functions of that name, and returns their list.
func (c *checker) functionsNamed(name syntax.Tok) *[]*typed.Func {
	b, old := c.binding(name), c.inThisScope(name)
	if old == nil {
		old = b.linked
	}
	if old != nil && old.kind != functionSymbol {
		c.redefinition(name, old, functionSymbol)
		old = nil
	}
	switch {
	case old == nil:
		b.linked = c.bind(symbol{kind: functionSymbol, name: name, funcs: new([]*typed.Func)})
	case old != b.ordinary || old.level != c.level:
		c.bind(symbol{kind: functionSymbol, name: name, funcs: old.funcs})
	}
	return b.ordinary.funcs
}

// earlierDeclaration returns the function that f declares again, if any. Of the functions of one
// name, all but one must be overloadable.
func (c *checker) earlierDeclaration(funcs []*typed.Func, f *typed.Func) *typed.Func {
	sig := f.Type.Signature()
	i := slices.IndexFunc(funcs, func(old *typed.Func) bool { return sameOverload(old.Type.Signature(), sig) })
	if i < 0 && !f.Overloadable {
		i = slices.IndexFunc(funcs, func(old *typed.Func) bool { return !old.Overloadable })
	}
	if i < 0 {
		return nil
	}
	old := funcs[i]
	if !types.Identical(old.Type, f.Type) && validSignature(sig) && validSignature(old.Type.Signature()) {
		d := c.report.Errorf(f.Loc, "conflicting types for '%s'", f.Name).
			Notef(old.Loc, "previous declaration is '%s'", old.Type.Declare(old.Name))
		if !f.Overloadable && old.Body != nil {
			d.Notef(0, "functions can share a name if they have __attribute__((overloadable))")
		}
		return nil
	}
	return old
}

// sameOverload is stricter than compatibility: an enum and its kind of integer overload each other.
func sameOverload(a, b *types.Signature) bool {
	return a.SameParams(b) && slices.EqualFunc(a.Params, b.Params, func(x, y types.Type) bool { return x.Enum() == y.Enum() })
}

func validSignature(sig *types.Signature) bool {
	return sig.Result.Valid() && !slices.ContainsFunc(sig.Params, func(t types.Type) bool { return !t.Valid() })
}

func (c *checker) kernelParams(f *typed.Func) {
	for _, v := range f.Params {
		t := v.Type.Unqualified()
		switch {
		case t.Kind == types.Pointer:
			c.kernelPointer(v.Loc, t)
		case !c.passable(t):
			c.report.Errorf(v.Loc, "%s cannot be the type of a kernel parameter: the host cannot know its form", t.Quoted())
		case t.Kind == types.Struct:
			if field := c.unpassableField(t.Record(), map[*types.Record]bool{}); field != nil {
				c.report.Errorf(v.Loc, "%s cannot be the type of a kernel parameter", t.Quoted()).
					Notef(field.Loc, "its member '%s' has type %s", field.Name, field.Type.Quoted())
			}
		}
	}
}

func (c *checker) kernelPointer(loc diag.Loc, t types.Type) {
	if t.Elem().Kind == types.Pointer && c.config.Version < lang.CL20 {
		c.report.Errorf(loc, "a kernel parameter cannot be a pointer to a pointer before OpenCL C 2.0")
	}
	if space := t.Elem().Space(); space == ir.SpacePrivate || space == ir.SpaceGeneric {
		c.report.Errorf(loc, "a kernel's pointer parameter must point to global, constant or local memory")
	}
}

// passable reports whether the host can pass a value of a type, whatever members it has.
func (c *checker) passable(t types.Type) bool {
	switch t.Kind {
	case types.Bool, types.Event:
		return false
	case types.Pointer:
		return c.config.Version >= lang.CL20
	}
	return !t.IsSizeType()
}

func (c *checker) unpassableField(record *types.Record, seen map[*types.Record]bool) *types.Field {
	seen[record] = true
	for field := range record.Members() {
		t := field.Type.Innermost()
		if !c.passable(t) {
			return field
		}
		if t.Kind == types.Struct && !seen[t.Record()] {
			if inner := c.unpassableField(t.Record(), seen); inner != nil {
				return inner
			}
		}
	}
	return nil
}
