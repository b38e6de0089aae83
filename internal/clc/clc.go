// Package clc is the front end for OpenCL C: it turns preprocessed tokens into IR.
//
// Package syntax parses one declaration at a time, package check makes a typed tree of it, and
// package lower translates the functions that are needed once the whole unit is known to be right.
package clc

import (
	"github.com/trefoil-cl/trefoil/internal/clc/check"
	"github.com/trefoil-cl/trefoil/internal/clc/lang"
	"github.com/trefoil-cl/trefoil/internal/clc/lower"
	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Compile translates a unit that may be linked with others. It returns nil if report has errors.
func Compile(tokens []token.Token, config *lang.Config, report *diag.Reporter) *ir.Module {
	return compile(tokens, config, report, standardOverloads(config), lower.Exported)
}

// CompileProgram is Compile for a unit that is a whole program. It leaves out the functions that no
// kernel reaches.
func CompileProgram(tokens []token.Token, config *lang.Config, report *diag.Reporter) *ir.Module {
	return compile(tokens, config, report, standardOverloads(config), lower.Kernels)
}

// CompileLibrary is Compile with another table of built-in functions.
func CompileLibrary(tokens []token.Token, config *lang.Config, report *diag.Reporter, overloads check.Overloads) *ir.Module {
	return compile(tokens, config, report, overloads, lower.Exported)
}

func standardOverloads(config *lang.Config) check.Overloads {
	return func(name string) []clstd.Signature { return clstd.Overloads(name, config) }
}

func compile(tokens []token.Token, config *lang.Config, report *diag.Reporter, overloads check.Overloads, roots lower.Roots) *ir.Module {
	unit := check.Unit(tokens, config, report, overloads)
	if report.HasErrors() {
		return nil
	}
	if m := lower.Unit(unit, roots, config, report); !report.HasErrors() {
		return m
	}
	return nil
}

// HasAttribute answers __has_attribute.
func HasAttribute(name string) bool { return check.HasAttribute(name) }

// HasBuiltin answers __has_builtin.
func HasBuiltin(name string) bool { return check.HasBuiltin(name) }
