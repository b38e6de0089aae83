// Package load builds programs from files of any kind, for the command line and the Go API alike:
// OpenCL C, SPIR-V as binary or text, and program binaries.
package load

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/runtime"
	"github.com/trefoil-cl/trefoil/internal/spirv/validate"
)

// MaxFileBytes bounds a program's file of any kind.
const MaxFileBytes = 128 << 20

// CheckSize refuses a file that is larger than MaxFileBytes.
func CheckSize(name string, size int64) error {
	if size > MaxFileBytes {
		return fmt.Errorf("%s exceeds the limit of %d MiB for a program's file", name, MaxFileBytes>>20)
	}
	return nil
}

// Files builds a program of OpenCL C and SPIR-V, or of one program binary.
func Files(context *runtime.Context, device *runtime.Device, files []compile.Source, buildArgs []string) (program *runtime.Program, log string, err error) {
	switch i := slices.IndexFunc(files, IsProgramBinary); {
	case i >= 0 && len(files) > 1:
		return nil, "", fmt.Errorf("%s is a program binary, which cannot be linked with other files", files[i].Name)
	case i >= 0:
		program, err = programBinary(context, device, files[0], buildArgs)
		return program, "", err
	}
	linked, log, err := Sources(files, buildArgs, false)
	if err == nil {
		program, err = context.LoadProgram(linked)
	}
	return program, log, err
}

// Sources compiles OpenCL C and SPIR-V, and links them. The error joins those of all the sources.
func Sources(sources []compile.Source, buildArgs []string, library bool) (program *compile.Program, log string, err error) {
	options, err := compile.ParseArgs(buildArgs)
	if err != nil {
		return nil, "", err
	}
	options.CreateLibrary = library
	if len(sources) == 1 && !isSPIRV(sources[0]) { // Build skips what no kernel reaches
		return compile.Build(sources[0], options)
	}
	var units []*compile.Unit
	var failures []error
	for _, source := range sources {
		unit, unitLog, err := compileUnit(source, options)
		units, log, failures = append(units, unit), log+unitLog, append(failures, err)
	}
	if err := errors.Join(failures...); err != nil {
		return nil, log, err
	}
	program, linkLog, err := compile.Link(units, options)
	return program, log + linkLog, err
}

func compileUnit(source compile.Source, options *compile.Options) (unit *compile.Unit, log string, err error) {
	if !isSPIRV(source) {
		return compile.Compile(source, options)
	}
	file, err := ParseModule(source)
	if err != nil {
		return nil, "", err
	}
	unit, log, err = compile.Import(source.Name, file.Module, nil, options)
	if fault, ok := errors.AsType[*validate.Error](err); ok && file.text != "" {
		return nil, file.Locate(fault).Error() + "\n", err
	}
	return unit, log, err
}

// IsProgramBinary reports whether a file is one that Files takes, and Sources does not.
func IsProgramBinary(file compile.Source) bool { return runtime.IsBinary(file.Text) && !isSPIRV(file) }

func programBinary(context *runtime.Context, device *runtime.Device, file compile.Source, buildArgs []string) (*runtime.Program, error) {
	if len(buildArgs) > 0 {
		return nil, fmt.Errorf("%s is a binary, which keeps the options that it was built with: drop %s", file.Name, buildArgs[0])
	}
	program, _, err := context.NewProgramFromBinaries([]*runtime.Device{device}, [][]byte{[]byte(file.Text)})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	if err := program.Build("", nil); err != nil {
		return nil, errors.Join(err, program.Release())
	}
	return program, nil
}
