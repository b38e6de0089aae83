package capture

// This file holds a launch's program as what it was compiled from, and builds it again.

import (
	"fmt"
	"maps"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/spirv"
)

// Program is the units of a program, to be compiled and linked.
type Program struct {
	Units       []Unit
	LinkOptions string
}

// Unit is OpenCL C or, if it has IL, a SPIR-V module. Source.Files holds all that was included: a
// unit never reads the disk.
type Unit struct {
	Source    compile.Source // of a module, only the name
	IL        []byte
	Constants map[uint32][]byte // specialisation constants, by SpecId
	Options   string
}

// SourceProgram returns the program of one text that includes no files.
func SourceProgram(name, text, options string) Program {
	return Program{Units: []Unit{{Source: compile.Source{Name: name, Text: text}, Options: options}}}
}

// ProgramOf returns what builds a linked program again.
func ProgramOf(linked *compile.Program) (Program, error) {
	var p Program
	optimised := true
	for _, u := range linked.Units {
		unit := Unit{Source: u.Source, Constants: maps.Clone(u.Specialised), Options: u.Options.String()}
		if u.SPIRV != nil && u.Source.Text == "" {
			var err error
			if unit.IL, err = u.SPIRV.Encode(); err != nil {
				return p, fmt.Errorf("%s: %w", u.Source.Name, err)
			}
		}
		p.Units, optimised = append(p.Units, unit), optimised && u.Options.Optimise
	}
	if optimised && !linked.Optimise {
		p.LinkOptions = "-cl-opt-disable"
	}
	return p, nil
}

// HasIL reports whether any unit is SPIR-V.
func (p Program) HasIL() bool {
	return slices.ContainsFunc(p.Units, func(u Unit) bool { return u.IL != nil })
}

// WithOptions returns the program with the options of every unit changed.
func (p Program) WithOptions(change func(*compile.Options) error) (Program, error) {
	p.Units = slices.Clone(p.Units)
	for i := range p.Units {
		options, err := compile.ParseOptions(p.Units[i].Options)
		if err == nil {
			err = change(options)
		}
		if err != nil {
			return p, err
		}
		p.Units[i].Options = options.String()
	}
	return p, nil
}

// Build compiles and links. With compile.ErrBuild, the log says why.
func (p Program) Build() (linked *compile.Program, log string, err error) {
	linkOptions, err := compile.ParseLinkOptions(p.LinkOptions)
	if err != nil {
		return nil, "", err
	}
	linkOptions.CreateLibrary = false
	var units []*compile.Unit
	for _, u := range p.Units {
		options, err := compile.ParseOptions(u.Options)
		if err != nil {
			return nil, log, err
		}
		if u.Source.Files == nil {
			u.Source.Files = map[string]string{}
		}
		if len(p.Units) == 1 && u.IL == nil && p.LinkOptions == "" { // Build skips what no kernel reaches
			return compile.Build(u.Source, options)
		}
		unit, unitLog, err := u.compile(options)
		if log += unitLog; err != nil {
			return nil, log, err
		}
		units = append(units, unit)
	}
	linked, linkLog, err := compile.Link(units, linkOptions)
	return linked, log + linkLog, err
}

func (u *Unit) compile(options *compile.Options) (*compile.Unit, string, error) {
	if u.IL == nil {
		return compile.Compile(u.Source, options)
	}
	module, err := spirv.Decode(u.IL)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", u.Source.Name, err)
	}
	return compile.Import(u.Source.Name, module, u.Constants, options)
}
