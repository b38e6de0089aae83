package kerneltest

// This file takes a kernel through SPIR-V and back, so that every execution test tries both ways.

import (
	"errors"
	"fmt"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/spirv/validate"
	"github.com/trefoil-cl/trefoil/internal/spirvir"
	"github.com/trefoil-cl/trefoil/spirv"
)

func throughSPIRV(whole *compile.Program, kernel *ir.Func) (*compile.Program, error) {
	program := *whole
	program.Module, program.Debug.Verify = &ir.Module{Funcs: []*ir.Func{kernel}}, true
	module, err := program.SPIRV(spirvir.ExportOptions{Lines: true})
	if err != nil {
		return nil, err
	}
	return readBack(module, whole.Units[0].Options)
}

// throughBinary takes the kernel the way that a program binary does.
func throughBinary(whole *compile.Program, kernel *ir.Func) (*compile.Program, error) {
	unit := *whole.Units[0]
	unit.Module = ir.Reachable(kernel)
	module := unit.Stored(false)
	if module == nil {
		return nil, errors.New("a program binary would hold no SPIR-V")
	}
	return readBack(module, unit.Options)
}

func readBack(module *spirv.Module, options *compile.Options) (*compile.Program, error) {
	data, err := module.Encode()
	if err != nil {
		return nil, err
	}
	if module, err = spirv.Decode(data); err != nil {
		return nil, err
	}
	if err := validate.Strict(module); err != nil {
		return nil, err
	}
	unit, log, err := compile.Import("", module, nil, options)
	if err != nil {
		return nil, fmt.Errorf("%w:\n%s", err, log)
	}
	back, log, err := compile.Link([]*compile.Unit{unit}, options)
	if err != nil {
		return nil, fmt.Errorf("%w:\n%s", err, log)
	}
	return back, nil
}
