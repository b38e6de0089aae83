package main

// This file reads and writes SPIR-V modules, binary or text.

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/trefoil-cl/trefoil/internal/bind"
	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/spirv/asmtext"
	"github.com/trefoil-cl/trefoil/internal/spirv/validate"
	"github.com/trefoil-cl/trefoil/spirv"
)

// A moduleFile is a module and where it came from.
type moduleFile struct {
	*spirv.Module
	name string
	text string // if it was assembly text
}

// readModule reads a binary module or assembly text.
func readModule(path string) (*moduleFile, error) {
	source, err := readSource(path)
	if err != nil {
		return nil, err
	}
	return parseModule(source)
}

func parseModule(source compile.Source) (f *moduleFile, err error) {
	f = &moduleFile{name: source.Name}
	switch data := []byte(source.Text); {
	case len(data) > diag.MaxSourceBytes:
		err = fmt.Errorf("the file is larger than %d bytes", diag.MaxSourceBytes)
	case spirv.IsBinary(data) || len(data) == 0 || bytes.IndexByte(data, 0) >= 0:
		f.Module, err = spirv.Decode(data)
	default:
		f.text = source.Text
		f.Module, err = spirv.Assemble(data)
	}
	return f, f.locate(err)
}

// locate adds the file's name to an error, and the line if the file is text.
func (f *moduleFile) locate(err error) error {
	if err == nil {
		return nil
	}
	if _, ok := errors.AsType[*spirv.SyntaxError](err); ok {
		return fmt.Errorf("%s:%w", f.name, err)
	}
	if fault, ok := errors.AsType[*validate.Error](err); ok && f.text != "" && fault.Index >= 0 {
		offset, instruction := asmtext.Instruction(f.text, fault.Index)
		line, column := asmtext.Position(f.text, offset)
		return fmt.Errorf("%s:%d:%d: %s\n    %.300s", f.name, line, column, fault.Rule, instruction)
	}
	return fmt.Errorf("%s: %w", f.name, err)
}

// readValidModule reads a module that can be run.
func readValidModule(path string) (*moduleFile, error) {
	f, err := readModule(path)
	if err != nil {
		return nil, err
	}
	return f, f.locate(validate.Module(f.Module))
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
