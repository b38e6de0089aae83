package check

// This file checks calls of the program's functions and of the built-in ones.

import (
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clc/syntax"
	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

func (c *checker) call(e *syntax.Expr) *typed.Expr {
	callee := e.X
	for callee.Kind == syntax.Paren {
		callee = callee.X
	}
	if callee.Kind == syntax.Generic {
		if callee = c.selection(callee); callee == nil {
			return c.bad()
		}
		call := *e
		call.X, call.At = callee, callee.At
		return c.call(&call)
	}
	if len(e.List) > MaxParams {
		c.errorf(e.At, "call exceeds the limit of %d arguments", MaxParams)
		return c.bad()
	}
	if callee.Kind == syntax.Name {
		e.At = callee.At
		switch s := c.binding(callee.At).ordinary; {
		case s == nil:
			return c.builtinCall(e, c.text(callee.At))
		case s.kind == functionSymbol:
			return c.userCall(e, *s.funcs)
		}
	}
	if x := c.expr(callee); x.Op != typed.Bad {
		d := c.errorIn(x, "called object of type %s is not a function", x.Type.Quoted())
		if x.Op == typed.Variable {
			d.Notef(x.Var.Loc, "'%s' is declared here", x.Var.Name)
		}
	}
	return c.bad()
}

func (c *checker) arguments(e *syntax.Expr) []*typed.Expr {
	args := c.lists.Make(len(e.List))
	for i, arg := range e.List {
		args[i] = c.value(arg)
	}
	return args
}

// userCall calls one of the functions that the program declares under a name. Overloadable ones
// join the built-ins of that name. Any other hides them, for the calls that it can take.
func (c *checker) userCall(e *syntax.Expr, funcs []*typed.Func) *typed.Expr {
	f := funcs[0]
	if f.Type.Signature().Variadic && f.Name == "printf" {
		return c.printf(e)
	}
	args := c.arguments(e)
	if anyBad(args...) || slices.ContainsFunc(funcs, func(f *typed.Func) bool { return !validSignature(f.Type.Signature()) }) {
		return c.bad()
	}
	builtins := c.overloads(f.Name)
	if len(funcs) == 1 && (builtins == nil || !f.Overloadable && c.accepts(f, args)) {
		return c.callOf(f, args, e)
	}
	return c.resolve(e, f.Name, args, funcs, builtins)
}

func (c *checker) accepts(f *typed.Func, args []*typed.Expr) bool {
	return slices.EqualFunc(args, f.Type.Signature().Params, func(x *typed.Expr, t types.Type) bool {
		return c.fit(x, t) < wrongSpace
	})
}

func (c *checker) builtinCall(e *syntax.Expr, name string) *typed.Expr {
	if builtins := c.overloads(name); builtins != nil {
		return c.resolve(e, name, c.arguments(e), nil, builtins)
	}
	if rest, ok := strings.CutPrefix(name, "as_"); ok {
		if t, _ := types.Predeclared(rest); t.Kind.IsNumber() {
			if !c.hasArguments(e, 1) {
				return c.bad()
			}
			return c.reinterpret(c.value(e.List[0]), t, e.At)
		}
	}
	if name == "printf" {
		return c.printf(e)
	}
	if rest, ok := strings.CutPrefix(name, intrinsicPrefix); ok {
		if check := intrinsic(rest); check != nil {
			return check(c, e)
		}
	}
	builtins := func(yield func(string) bool) { slices.Values(append(clstd.Names(), "printf"))(yield) }
	c.undeclaredName(e.At, "use of undeclared function '%s'", c.visible(functionSymbol), builtins)
	return c.bad()
}

// hasArguments reports whether a call has n arguments, and says so if it has not.
func (c *checker) hasArguments(e *syntax.Expr, n int) bool {
	if len(e.List) != n {
		c.wrongArgumentCount(e, n, nil)
	}
	return len(e.List) == n
}

func (c *checker) wrongArgumentCount(e *syntax.Expr, want int, f *typed.Func) {
	at, how := e.Last, "few"
	if len(e.List) > want {
		at, how = e.List[want].First, "many"
	}
	d := c.errorf(at, "too %s arguments to '%s': expected %d, have %d", how, c.text(e.At), want, len(e.List))
	if f != nil {
		d.Notef(f.Loc, "declared as '%s'", f.Type.Declare(f.Name))
	}
}

// callOf calls a function that is decided on.
func (c *checker) callOf(f *typed.Func, args []*typed.Expr, e *syntax.Expr) *typed.Expr {
	sig := f.Type.Signature()
	if len(args) != len(sig.Params) {
		c.wrongArgumentCount(e, len(sig.Params), f)
		return c.bad()
	}
	if sig.Result.Kind == types.Struct && !sig.Result.Complete() {
		c.errorf(e.At, "'%s' returns incomplete type %s", f.Name, sig.Result.Quoted())
		return c.bad()
	}
	x := c.newExpr(typed.Call, sig.Result, e.At)
	if f.Builtin != nil && f.Builtin.KeepsPointee() && args[0].Type.Kind == types.Pointer {
		x.Type = types.PointerTo(args[0].Type.Elem().With(types.In(f.Builtin.Result.Space)))
	}
	for i, arg := range args {
		args[i] = c.assigned(arg, sig.Params[i], passing)
	}
	x.Parts = c.parts.New(typed.Parts{Func: f, Args: args})
	return x
}

// builtinFunc returns the one function that stands for an overload of a built-in.
func (c *checker) builtinFunc(s *clstd.Signature) *typed.Func {
	if f := c.builtins[s]; f != nil {
		return f
	}
	if c.builtins == nil {
		c.builtins = map[*clstd.Signature]*typed.Func{}
	}
	f := &typed.Func{Name: s.Name, Type: types.FuncOf(builtinSignature(s)), Linkage: ir.Builtin, Builtin: s}
	c.builtins[s] = f
	return f
}

// restatedBuiltin returns the built-in that a function without a body declares again, or nil.
func (c *checker) restatedBuiltin(f *typed.Func) *clstd.Signature {
	builtins := c.overloads(f.Name)
	for i := range builtins {
		if types.Identical(f.Type, types.FuncOf(builtinSignature(&builtins[i]))) {
			return &builtins[i]
		}
	}
	return nil
}

func builtinSignature(s *clstd.Signature) *types.Signature {
	sig := &types.Signature{Result: builtinType(s.Result), Params: make([]types.Type, len(s.Params))}
	for i, p := range s.Params {
		sig.Params[i] = builtinType(p)
	}
	return sig
}

// builtinType translates a type of the table of built-ins.
func builtinType(from clstd.Type) (t types.Type) {
	switch kind := types.OfStd(from.Kind); {
	case from.Atomic:
		t = types.Basic(kind.Atomic())
	case from.Kind <= clstd.Double:
		t = types.Vector(kind, int(from.Lanes))
	case from.Kind == clstd.AtomicFlag:
		t = types.Basic(types.AtomicInt)
	case from.Kind == clstd.MemoryOrder:
		t = types.MemoryOrder
	case from.Kind == clstd.MemoryScope:
		t = types.MemoryScope
	default:
		t = types.Basic(kind).WithAccess(from.Access)
	}
	if !from.Pointer {
		return t
	}
	quals := types.In(from.Space)
	if from.Const {
		quals |= types.Const
	}
	if from.Volatile {
		quals |= types.Volatile
	}
	return types.PointerTo(t.With(quals))
}
