package load

// This file tells SPIR-V from OpenCL C, and reads it as binary or text.

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/runtime"
	"github.com/trefoil-cl/trefoil/internal/spirv/asmtext"
	"github.com/trefoil-cl/trefoil/internal/spirv/validate"
	"github.com/trefoil-cl/trefoil/spirv"
)

// Module is a module and where it came from.
type Module struct {
	*spirv.Module
	Name string
	text string // if it was assembly text
}

// isSPIRV reports whether a file is a SPIR-V binary, or assembly text by its name or its first instruction.
func isSPIRV(source compile.Source) bool {
	if spirv.IsBinary([]byte(source.Text[:min(len(source.Text), 4)])) {
		return true
	}
	if runtime.IsBinary(source.Text) {
		return false
	}
	if extension := filepath.Ext(source.Name); extension == ".spv" || extension == ".spvasm" {
		return true
	}
	for line := range strings.Lines(source.Text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != ';' {
			return strings.HasPrefix(line, "OpCapability ")
		}
	}
	return false
}

// ParseModule reads a binary module or assembly text.
func ParseModule(source compile.Source) (f *Module, err error) {
	f = &Module{Name: source.Name}
	switch data := []byte(source.Text); {
	case len(data) > diag.MaxSourceBytes:
		err = fmt.Errorf("the file is larger than %d bytes", diag.MaxSourceBytes)
	case spirv.IsBinary(data) || len(data) == 0 || bytes.IndexByte(data, 0) >= 0:
		f.Module, err = spirv.Decode(data)
	default:
		f.text = source.Text
		f.Module, err = spirv.Assemble(data)
	}
	return f, f.Locate(err)
}

// Locate adds the file's name to an error, and the line if the file is text.
func (f *Module) Locate(err error) error {
	if err == nil {
		return nil
	}
	if _, ok := errors.AsType[*spirv.SyntaxError](err); ok {
		return fmt.Errorf("%s:%w", f.Name, err)
	}
	if fault, ok := errors.AsType[*validate.Error](err); ok && f.text != "" && fault.Index >= 0 {
		offset, instruction := asmtext.Instruction(f.text, fault.Index)
		line, column := asmtext.Position(f.text, offset)
		return fmt.Errorf("%s:%d:%d: %s\n    %.300s", f.Name, line, column, fault.Rule, instruction)
	}
	return fmt.Errorf("%s: %w", f.Name, err)
}
