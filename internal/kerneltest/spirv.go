package kerneltest

// This file takes a kernel through SPIR-V and back, so that every execution test tries both ways.

import (
	"errors"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

func throughSPIRV(whole *compile.Program, kernel *ir.Func) (*compile.Program, error) {
	program := *whole
	program.Module, program.Debug.Verify = &ir.Module{Funcs: []*ir.Func{kernel}}, true
	return program.RoundTrip()
}

// throughBinary takes the kernel the way that a program binary does.
func throughBinary(whole *compile.Program, kernel *ir.Func) (*compile.Program, error) {
	unit := *whole.Units[0]
	unit.Module = ir.Reachable(kernel)
	module := unit.Stored(false)
	if module == nil {
		return nil, errors.New("a program binary would hold no SPIR-V")
	}
	return compile.ReadBack(module, unit.Options)
}
