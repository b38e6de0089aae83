package load

// This file tells SPIR-V from OpenCL C, and reads it as binary or text.

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clc/pp"
	"github.com/trefoil-cl/trefoil/internal/compile"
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

// assemblyText returns a file as UTF-8, or nothing if it is not text.
func assemblyText(source compile.Source) string {
	if spirv.IsBinary([]byte(source.Text[:min(len(source.Text), 4)])) {
		return ""
	}
	if text := pp.Decode(source.Text); !strings.Contains(text, "\x00") {
		return text
	}
	return ""
}

// ParseModule reads a binary module or assembly text.
func ParseModule(source compile.Source) (f *Module, err error) {
	f = &Module{Name: source.Name}
	if err := CheckSize(source.Name, int64(len(source.Text))); err != nil {
		return f, err
	}
	if text := assemblyText(source); text != "" {
		f.text = text
		f.Module, err = spirv.Assemble([]byte(text))
	} else {
		f.Module, err = spirv.Decode([]byte(source.Text))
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
