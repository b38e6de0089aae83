package check

// This file makes types of specifiers and declarators.

import (
	"github.com/trefoil-cl/trefoil/internal/clc/lang"
	"github.com/trefoil-cl/trefoil/internal/clc/syntax"
	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// specType returns the type that the specifiers of a declaration give.
func (c *checker) specType(d *syntax.Decl) types.Type {
	var t types.Type
	switch {
	case d.Named != syntax.NoTok:
		t = c.namedType(d.Named)
	case d.Tagged != nil:
		t = c.taggedType(d.Tagged, len(d.Declarators) == 0)
	case d.Typeof != nil && d.Typeof.Kind == syntax.TypeArg:
		t = c.typeName(d.Typeof.Type)
	case d.Typeof != nil:
		// Where the operand lives matters to a pointer to it, but not to a copy of it.
		if t = c.typeOf(d.Typeof); len(d.Declarators) == 0 || !d.Declarators[0].IsPointer() || d.Quals.HasSpace() {
			t = t.Unqualified().With(t.Quals().WithoutSpace())
		}
	default:
		t = types.Basic(d.Basic)
	}
	if t = c.vectorAttribute(t, d.Attrs); !t.Valid() {
		return t
	}
	if d.Quals.HasSpace() && t.Quals().HasSpace() && d.Quals.Space() != t.Space() {
		c.errorf(d.At, "multiple address spaces specified for type")
	}
	if d.Quals&types.Restrict != 0 && t.Innermost().Kind != types.Pointer {
		c.errorf(d.At, "restrict requires a pointer, and %s is not one", t.Quoted())
	}
	return c.withAccess(t, &d.Specs).With(d.Quals)
}

// withAccess applies an access qualifier. An image keeps none until it is the type of a parameter.
func (c *checker) withAccess(t types.Type, s *syntax.Specs) types.Type {
	switch {
	case s.Access == ir.AccessNone:
	case !t.Kind.IsImage():
		c.errorf(s.At, "an access qualifier applies only to images, not to %s", t.Quoted())
	case t.Access() != ir.AccessNone && t.Access() != s.Access:
		c.errorf(s.At, "multiple access qualifiers")
	case s.Access == ir.AccessReadWrite && !c.config.Has(lang.ReadWriteImages):
		c.errorf(s.At, "read_write images need -cl-std=CL2.0 or later")
		return types.Type{}
	default:
		return t.WithAccess(s.Access)
	}
	return t
}

func (c *checker) namedType(name syntax.Tok) types.Type {
	s := c.binding(name).ordinary
	if s != nil && s.kind == typedefSymbol {
		return s.typ
	}
	if t, since := types.Predeclared(c.text(name)); s == nil && t.Valid() && c.config.Version >= since {
		return t
	}
	if tag := c.binding(name).tag; tag != nil && s == nil && !c.doubtful(name) {
		c.errorf(name, "must use '%s' to refer to type '%s'", tag.tagKind, c.text(name)).Fix(tag.tagKind.String() + " ")
		return tag.typ
	}
	c.undeclaredName(name, "unknown type name '%s'", c.visible(typedefSymbol), types.PredeclaredNames())
	return types.Type{}
}

// typeOf returns the type of an expression that is not evaluated.
func (c *checker) typeOf(e *syntax.Expr) types.Type { return c.unevaluatedExpr(e).Type }

func (c *checker) unevaluatedExpr(e *syntax.Expr) *typed.Expr {
	c.unevaluated++
	x := c.expr(e)
	c.unevaluated--
	return x
}

// typeName returns the type in a cast or the like.
func (c *checker) typeName(d *syntax.Decl) types.Type {
	c.onlyType(&d.Specs, "a type name")
	return c.declaredType(c.specType(d), d.Declarators[0], nil)
}

// typeArg returns the type that an argument must be.
func (c *checker) typeArg(e *syntax.Expr) types.Type {
	switch e.Kind {
	case syntax.TypeArg:
		return c.typeName(e.Type)
	case syntax.Name:
		return c.namedType(e.At)
	}
	c.errorf(e.First, "expected a type")
	return types.Type{}
}

// onlyType refuses the specifiers that have no place in what is being declared.
func (c *checker) onlyType(s *syntax.Specs, what string) {
	if s.Storage != syntax.NoStorage {
		c.errorf(s.StorageAt, "%s cannot be '%s'", what, c.text(s.StorageAt))
	}
	c.noFunctionSpecs(s)
}

func (c *checker) noFunctionSpecs(s *syntax.Specs) {
	if s.Kernel {
		c.errorf(s.At, "only a function can be a kernel")
	} else if s.Inline {
		c.errorf(s.At, "only a function can be inline")
	}
}

// declaredType applies a declarator to the type of its specifiers. If params is not nil, the
// declarator begins a function definition, and the parameters are declared in the innermost scope.
func (c *checker) declaredType(t types.Type, d *syntax.Declarator, params *[]*typed.Var) types.Type {
	t = c.vectorAttribute(t, d.Attrs)
	for i := range d.Steps {
		switch step := &d.Steps[i]; step.Kind {
		case syntax.PointerStep:
			t = c.pointerTo(t, step.At).With(step.Quals)
		case syntax.ArrayStep:
			t = c.arrayOf(t, step)
		case syntax.FuncStep:
			if params != nil && i == len(d.Steps)-1 {
				t = c.functionType(t, step, params)
			} else {
				c.openScope()
				t = c.functionType(t, step, new([]*typed.Var))
				c.closeScope()
			}
		}
		t = c.withinDepth(t, d.At)
	}
	return t
}

func (c *checker) withinDepth(t types.Type, at syntax.Tok) types.Type {
	if t.Depth() > types.MaxDepth {
		c.errorf(at, "type exceeds the limit of %d levels of nesting", types.MaxDepth)
		return types.Type{}
	}
	return t
}

// defaultSpace is where a pointer points if its declaration does not say.
func (c *checker) defaultSpace() ir.Space {
	if c.config.Has(lang.GenericAddressSpace) {
		return ir.SpaceGeneric
	}
	return ir.SpacePrivate
}

func (c *checker) pointerTo(t types.Type, at syntax.Tok) types.Type {
	switch {
	case !t.Valid():
	case t.Kind == types.Func:
		c.errorf(at, "pointers to functions are not allowed in OpenCL C")
	case t.Kind.IsImage() || t.Kind == types.Sampler:
		c.errorf(at, "pointers to %s are not allowed", t.Quoted())
	case t.Quals().HasSpace():
		return types.PointerTo(t)
	default:
		return types.PointerTo(t.With(types.In(c.defaultSpace())))
	}
	return types.Type{}
}

func (c *checker) arrayOf(t types.Type, step *syntax.Step) types.Type {
	length := int64(types.Unsized)
	if step.Length != nil {
		var ok bool
		if length, ok = c.arrayLength(step.Length); !ok {
			return types.Type{}
		}
	}
	switch {
	case !t.Valid():
	case t.Kind == types.Func || t.Kind.IsImage() || t.Kind == types.Sampler:
		c.errorf(step.At, "arrays of %s are not allowed", t.Quoted())
	case !t.Complete():
		c.errorf(step.At, "array has incomplete element type %s", t.Quoted())
	case t.Size()%int64(t.Align()) != 0:
		c.errorf(step.At, "the size of array element %s is not a multiple of its alignment", t.Quoted())
	default:
		return c.sizedArray(t, length, step.At)
	}
	return types.Type{}
}

func (c *checker) sizedArray(elem types.Type, length int64, at syntax.Tok) types.Type {
	if length > types.MaxSize/max(elem.Size(), 1) {
		c.errorf(at, "array exceeds the limit of %d bytes", int64(types.MaxSize))
		return types.Type{}
	}
	return types.ArrayOf(elem, length)
}

func (c *checker) arrayLength(e *syntax.Expr) (length int64, ok bool) {
	x := c.folded(c.value(e))
	switch {
	case x.Op == typed.Bad:
	case !x.Type.IsInteger():
		c.errorIn(x, "size of array has non-integer type %s", x.Type.Quoted())
	case x.Op != typed.Const:
		c.errorIn(x, "variable length arrays are not supported in OpenCL C")
	case x.Int() < 0 && x.Type.Kind.IsSigned():
		c.errorIn(x, "array has a negative size")
	default:
		return int64(min(x.Bits, types.MaxSize+1)), true
	}
	return 0, false
}

// functionType declares the parameters in the innermost scope, and adds them to params.
func (c *checker) functionType(result types.Type, step *syntax.Step, params *[]*typed.Var) types.Type {
	sig := &types.Signature{Result: result.Unqualified(), Variadic: step.Variadic}
	sig.Params = make([]types.Type, 0, len(step.Params))
	*params = make([]*typed.Var, 0, len(step.Params))
	for _, d := range step.Params {
		if v := c.parameter(d, len(step.Params) == 1); v != nil {
			*params, sig.Params = append(*params, v), append(sig.Params, v.Type.Unqualified())
		}
	}
	switch {
	case result.Kind == types.Array || result.Kind == types.Func || result.Kind.IsImage() || result.Kind == types.Sampler:
		c.errorf(step.At, "a function cannot return %s", result.Quoted())
		sig.Result = types.Type{}
	case result.Valid() && result.Quals().HasSpace():
		c.errorf(step.At, "a return type cannot have an address space")
	}
	return types.FuncOf(sig)
}

// parameter declares a parameter. It returns nil for the void that stands for none.
func (c *checker) parameter(decl *syntax.Decl, alone bool) *typed.Var {
	d := decl.Declarators[0]
	c.onlyType(&decl.Specs, "a parameter")
	t := c.declaredType(c.specType(decl), d, nil)
	at := d.At
	if d.Name == syntax.NoTok {
		at = decl.At
	}
	switch {
	case t.Kind == types.Void && alone && d.Name == syntax.NoTok:
		return nil
	case t.Kind == types.Void:
		c.errorf(at, "a parameter cannot have type 'void'")
		t = types.Type{}
	case t.Kind == types.Func:
		t = c.pointerTo(t, at)
	case t.Kind == types.Array:
		if t = t.Decay(); len(d.Steps) > 0 {
			t = t.With(d.Steps[len(d.Steps)-1].Quals.WithoutSpace())
		}
	case t.Kind.IsImage() && t.Access() == ir.AccessNone:
		t = t.WithAccess(ir.AccessRead)
	}
	if t.Valid() && t.Space() != ir.SpacePrivate {
		c.errorf(at, "a parameter cannot be in the %s address space; only what it points to can", t.Space())
	}
	attrs := c.attributes(onVariable, decl.Attrs, d.Attrs)
	v := c.privateVar("", t, c.loc(at))
	v.Align = max(v.Align, attrs.layout.MinAlign)
	if d.Name != syntax.NoTok {
		v.Name = c.text(d.Name)
		c.bindNew(symbol{kind: variableSymbol, name: d.Name, variable: v})
	}
	return v
}
