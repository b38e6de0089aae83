package main

// This file reads and writes SPIR-V modules, binary or text.

import (
	"os"
	"path/filepath"

	"github.com/trefoil-cl/trefoil/internal/bind"
	"github.com/trefoil-cl/trefoil/internal/load"
	"github.com/trefoil-cl/trefoil/internal/spirv/validate"
	"github.com/trefoil-cl/trefoil/spirv"
)

// readModule reads a binary module or assembly text.
func readModule(path string) (*load.Module, error) {
	source, err := readSource(path)
	if err != nil {
		return nil, err
	}
	return load.ParseModule(source)
}

// readValidModule reads a module that can be run.
func readValidModule(path string) (*load.Module, error) {
	f, err := readModule(path)
	if err != nil {
		return nil, err
	}
	return f, f.Locate(validate.Module(f.Module))
}

// writeModule writes text to a .spvasm file, and the binary form to any other.
func writeModule(path string, m *spirv.Module) error {
	var data []byte
	var err error
	if filepath.Ext(path) == ".spvasm" {
		data, err = m.Disassemble(nil)
	} else {
		data, err = m.Encode()
	}
	if err != nil {
		return err
	}
	return bind.WriteFile(path, data, os.Stdout)
}
