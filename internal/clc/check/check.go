// Package check applies the rules of OpenCL C to a program's syntax, and makes its typed tree.
//
// Whatever is in error gets the invalid type, and nothing more is said about what is built on it.
package check

import (
	"github.com/trefoil-cl/trefoil/internal/clc/lang"
	"github.com/trefoil-cl/trefoil/internal/clc/slab"
	"github.com/trefoil-cl/trefoil/internal/clc/syntax"
	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/diag"
)

// Overloads returns the overloads of a built-in function, or nil for any other name.
type Overloads func(name string) []clstd.Signature

type checker struct {
	tokens    []token.Token
	config    *lang.Config
	report    *diag.Reporter
	parser    *syntax.Parser
	overloads Overloads

	unit     typed.Unit
	declared []*typed.Func // by the program, with or without a body
	builtins map[*clstd.Signature]*typed.Func
	strings  map[string]*typed.Var
	scopes
	function

	depth       int // of the recursion over the tree
	unevaluated int // within sizeof or the like
	dead        int // within code that a constant condition rules out
	expanded    int // initialisers made by designator ranges

	staticData, privateData int64 // bytes of initialisers that were worked out

	exprs    slab.Slab[typed.Expr]
	parts    slab.Slab[typed.Parts]
	lists    slab.Slab[*typed.Expr]
	stmts    slab.Slab[typed.Stmt]
	vars     slab.Slab[typed.Var]
	inits    slab.Slab[typed.Init]
	symbols  slab.Slab[symbol]
	matching resolver
}

// Unit parses and checks a translation unit. The result is of no use if report has errors.
func Unit(tokens []token.Token, config *lang.Config, report *diag.Reporter, overloads Overloads) *typed.Unit {
	c := &checker{tokens: tokens, config: config, report: report, overloads: overloads}
	c.parser = syntax.NewParser(tokens, config, report)
	c.bindings = make([]binding, c.parser.NumNames())
	c.fn = &typed.Func{} // owns the temporaries of expressions outside any function
	for d := c.parser.Next(); d != nil; d = c.parser.Next() {
		c.declaration(d, nil)
	}
	c.finishVariables()
	c.finishFunctions()
	return &c.unit
}

// finishFunctions settles what the functions that were declared but never defined stand for.
func (c *checker) finishFunctions() {
	for _, f := range c.declared {
		if f.Body == nil {
			f.Builtin = c.restatedBuiltin(f)
		}
	}
}

func (c *checker) loc(at syntax.Tok) diag.Loc { return c.tokens[at].Loc }

func (c *checker) text(at syntax.Tok) string { return c.tokens[at].Text }

func (c *checker) errorf(at syntax.Tok, format string, args ...any) *diag.Diagnostic {
	return c.report.Errorf(c.loc(at), format, args...)
}

func (c *checker) warnf(at syntax.Tok, format string, args ...any) *diag.Diagnostic {
	return c.report.Warnf(c.loc(at), format, args...)
}

// errorIn reports an error at the start of x, and underlines x.
func (c *checker) errorIn(x *typed.Expr, format string, args ...any) *diag.Diagnostic {
	return c.underline(c.report.Errorf(c.tokens[x.First].Loc, format, args...), x)
}

// warnIn is errorIn for warnings.
func (c *checker) warnIn(x *typed.Expr, format string, args ...any) *diag.Diagnostic {
	return c.underline(c.report.Warnf(c.tokens[x.First].Loc, format, args...), x)
}

func (c *checker) underline(d *diag.Diagnostic, operands ...*typed.Expr) *diag.Diagnostic {
	for _, x := range operands {
		d.Range(c.tokens[x.First].Loc, c.tokens[x.Last].Loc)
	}
	return d
}

// runs reports whether the code being checked can run, so that a warning about its effect is due.
func (c *checker) runs() bool { return c.unevaluated == 0 && c.dead == 0 }

// descend goes one level down the tree, unless that is too deep. The caller decrements depth.
func (c *checker) descend(at syntax.Tok) bool {
	if c.depth < syntax.MaxDepth {
		c.depth++
		return true
	}
	if !c.report.HasErrors() {
		c.errorf(at, "chain exceeds the limit of %d links", syntax.MaxDepth)
	}
	return false
}
