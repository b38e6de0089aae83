// Package compile drives the compiler: build options, front end, linking and the pipeline of passes.
package compile

import (
	"errors"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// ErrBuild says that compiling or linking failed. The log says why.
var ErrBuild = errors.New("build failed")

// Program is a linked program, not optimised. Nothing changes it: each kernel is compiled from a copy.
type Program struct {
	Module *ir.Module
	// Optimise is false under -cl-opt-disable.
	Optimise bool
	// Units is what was linked. To link against a library is to link its units.
	Units []*Unit
	Debug Debug
	// Faults is the rest of the build log.
	Faults *FaultLog

	dump *Dump
}

// Build compiles one source and links it alone. The log may hold warnings even without an error.
func Build(source Source, options *Options) (program *Program, log string, err error) {
	unit, log, err := compileUnit(source, options, options == nil || !options.CreateLibrary)
	if err != nil {
		return nil, log, err
	}
	program, linkLog, err := Link([]*Unit{unit}, options)
	return program, log + linkLog, err
}
