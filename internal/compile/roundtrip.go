package compile

// This file takes a program through SPIR-V and back, for the tools that look for faults on that way.

import (
	"fmt"

	"github.com/trefoil-cl/trefoil/internal/spirv/validate"
	"github.com/trefoil-cl/trefoil/internal/spirvir"
	"github.com/trefoil-cl/trefoil/spirv"
)

// RoundTrip writes the program as a module, and reads that back.
func (p *Program) RoundTrip() (*Program, error) {
	module, err := p.SPIRV(spirvir.ExportOptions{Lines: true})
	if err != nil {
		return nil, err
	}
	back, err := ReadBack(module, p.Units[0].Options)
	if err == nil {
		back.Debug = p.Debug
	}
	return back, err
}

// ReadBack encodes a module that Trefoil wrote, validates it and makes a program of it.
func ReadBack(module *spirv.Module, options *Options) (*Program, error) {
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
	unit, log, err := Import("", module, nil, options)
	if err != nil {
		return nil, fmt.Errorf("%w:\n%s", err, log)
	}
	back, log, err := Link([]*Unit{unit}, options)
	if err != nil {
		return nil, fmt.Errorf("%w:\n%s", err, log)
	}
	return back, nil
}
