// Package compile drives the compiler: build options, front end, linking and the pipeline of passes.
package compile

import "github.com/trefoil-cl/trefoil/internal/ir"

// Program is a linked program, not optimised. Nothing changes it: each kernel is compiled from a copy.
type Program struct {
	Module *ir.Module
	// Optimise is false under -cl-opt-disable.
	Optimise bool
}
