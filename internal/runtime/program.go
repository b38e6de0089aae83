package runtime

// This file creates programs and answers for them. build.go compiles and links them.

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/spirv"
)

// Program is source, SPIR-V, a binary or the result of a link.
type Program struct {
	counted
	source *compile.Source // nil unless it was created from source
	il     *intermediate   // nil unless it was created from SPIR-V, be it as a binary
	builds []*build        // for each of its devices

	mu      sync.Mutex // guards the builds too
	kernels int        // that are attached
}

// build is a program on one device, which may have its own options or binary.
type build struct {
	device  *Device
	given   *recipe // nil unless the program was created from binaries
	status  int32   // cl_build_status
	options string
	log     string
	product
}

// product is what the last build, compilation or link left.
type product struct {
	recipe     *recipe // nil if it left nothing
	units      []*compile.Unit
	executable *executable
}

// executable is a linked program on a device. Commands hold it, since a program may be built
// again or released while they run.
type executable struct {
	counted
	linked  *compile.Program
	argInfo bool // a unit was compiled with -cl-kernel-arg-info
	loaded  device.Program
}

func (x *executable) invalid() cl.Code { return cl.InvalidProgramExecutable }

func (x *executable) destroy() { x.loaded.Free() }

// newProgram returns a program of some devices, or else of all the context's.
func (c *Context) newProgram(devices ...*Device) *Program {
	if len(devices) == 0 {
		devices = c.devices
	}
	p := new(Program)
	for _, d := range devices {
		if p.buildOn(d) == nil {
			p.builds = append(p.builds, &build{device: d, status: cl.BuildNone})
		}
	}
	p.init(p, c)
	c.hold()
	return p
}

// NewProgram returns a program of OpenCL C, not yet built. Messages call the source by name.
func (c *Context) NewProgram(name, text string) *Program {
	p := c.newProgram()
	p.source = &compile.Source{Name: name, Text: text}
	return p
}

// NewProgramFromBinaries takes what CL_PROGRAM_BINARIES gave, one binary for each of the devices.
// If it gets as far as reading them, it also returns the outcome for each.
func (c *Context) NewProgramFromBinaries(devices []*Device, binaries [][]byte) (*Program, []error, error) {
	if len(devices) == 0 {
		return nil, nil, Errorf(cl.InvalidValue, "the list of devices is empty")
	}
	if err := c.CheckDevices(devices...); err != nil {
		return nil, nil, err
	}
	if len(binaries) != len(devices) {
		return nil, nil, Errorf(cl.InvalidValue, "there are %d binaries for %d devices", len(binaries), len(devices))
	}
	var failure error
	given, outcomes := make([]*recipe, len(binaries)), make([]error, len(binaries))
	for i, data := range binaries {
		if i > 0 && bytes.Equal(data, binaries[i-1]) {
			given[i], outcomes[i] = given[i-1], outcomes[i-1]
		} else if given[i], outcomes[i] = decodeBinary(data); failure == nil {
			failure = outcomes[i]
		}
	}
	if failure != nil {
		return nil, outcomes, failure
	}
	p := c.newProgram(devices...)
	for i, d := range devices {
		b := p.buildOn(d)
		b.given, b.recipe = given[i], given[i]
	}
	if spirv.IsBinary(binaries[0]) && given[0] == given[len(given)-1] {
		p.il = &intermediate{module: given[0].units[0].module}
	}
	return p, outcomes, nil
}

func (p *Program) invalid() cl.Code { return cl.InvalidProgram }

func (p *Program) destroy() {
	for _, b := range p.builds {
		b.discard()
	}
	p.context.drop()
}

func (p product) discard() {
	if p.executable != nil {
		_ = p.executable.Release() // the product has the one reference
	}
}

// buildOn returns nil for a device that is not the program's.
func (p *Program) buildOn(d *Device) *build {
	if i := slices.IndexFunc(p.builds, func(b *build) bool { return b.device == d }); i >= 0 {
		return p.builds[i]
	}
	return nil
}

// buildsOn returns the builds of some devices, or else of all.
func (p *Program) buildsOn(devices ...*Device) ([]*build, error) {
	for _, d := range devices {
		if p.buildOn(d) == nil {
			return nil, Errorf(cl.InvalidDevice, "the device is not one of the program's")
		}
	}
	unwanted := func(b *build) bool { return len(devices) > 0 && !slices.Contains(devices, b.device) }
	return slices.DeleteFunc(slices.Clone(p.builds), unwanted), nil
}

// current returns a copy of a build.
func (p *Program) current(b *build) build {
	p.mu.Lock()
	defer p.mu.Unlock()
	return *b
}

// Log returns what the last build, compilation or link for the first device had to say.
func (p *Program) Log() string { return p.current(p.builds[0]).log }

// Linked returns the program of the first device's executable, or nil if there is none.
func (p *Program) Linked() *compile.Program {
	if x := p.current(p.builds[0]).executable; x != nil {
		return x.linked
	}
	return nil
}

// KernelNames returns the names of the kernels, in the order of the source.
func (p *Program) KernelNames() ([]string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.kernelNames()
}

func (p *Program) kernelNames() (names []string, err error) {
	var seen *compile.Program
	for _, b := range p.builds {
		if b.executable == nil || b.executable.linked == seen {
			continue
		}
		known := names
		seen = b.executable.linked
		for _, f := range seen.Module.Kernels() {
			if !slices.Contains(known, f.Name) {
				names = append(names, f.Name)
			}
		}
	}
	if seen == nil {
		return nil, Errorf(cl.InvalidProgramExecutable, "the program has not been built into an executable")
	}
	return names, nil
}

// Binary returns the first device's build in a form that NewProgramFromBinaries takes, or nil if there
// is none. The caller must not change it.
func (p *Program) Binary() []byte { return p.binary(p.builds[0]) }

func (p *Program) binary(b *build) []byte {
	if r := p.current(b).recipe; r != nil {
		return r.data()
	}
	return nil
}

func eachBuild[T any](p *Program, answer func(*build) T) []T {
	answers := make([]T, len(p.builds))
	for i, b := range p.builds {
		answers[i] = answer(b)
	}
	return answers
}

// Info answers a cl_program_info query. The answer to CL_PROGRAM_BINARIES is a [][]byte.
func (p *Program) Info(param uint32) (any, error) {
	switch param {
	case cl.ProgramReferenceCount:
		return p.references(), nil
	case cl.ProgramContext:
		return p.context, nil
	case cl.ProgramNumDevices:
		return uint32(len(p.builds)), nil
	case cl.ProgramDevices:
		return eachBuild(p, func(b *build) *Device { return b.device }), nil
	case cl.ProgramSource:
		if p.source == nil {
			return "", nil
		}
		return p.source.Text, nil
	case cl.ProgramIL:
		if p.il == nil {
			return []byte{}, nil
		}
		return p.il.data, nil
	case cl.ProgramBinarySizes:
		return eachBuild(p, func(b *build) uint64 { return uint64(len(p.binary(b))) }), nil
	case cl.ProgramBinaries:
		return eachBuild(p, p.binary), nil
	case cl.ProgramNumKernels:
		names, err := p.KernelNames()
		return uint64(len(names)), err
	case cl.ProgramKernelNames:
		names, err := p.KernelNames()
		return strings.Join(names, ";"), err
	case cl.ProgramScopeGlobalCtorsPresent, cl.ProgramScopeGlobalDtorsPresent:
		_, err := p.KernelNames()
		return false, err
	}
	return nil, unknownQuery("a program", param)
}

// BuildInfo answers a cl_program_build_info query.
func (p *Program) BuildInfo(d *Device, param uint32) (any, error) {
	builds, err := p.buildsOn(d)
	if err != nil {
		return nil, err
	}
	b := p.current(builds[0])
	switch param {
	case cl.ProgramBuildStatus:
		return b.status, nil
	case cl.ProgramBuildOptions:
		return b.options, nil
	case cl.ProgramBuildLog:
		if b.executable != nil {
			return b.log + b.executable.linked.Faults.String(), nil
		}
		return b.log, nil
	case cl.ProgramBinaryType:
		if b.recipe == nil {
			return uint32(cl.ProgramBinaryTypeNone), nil
		}
		return b.recipe.binaryType, nil
	case cl.ProgramBuildGlobalVariableTotalSize:
		var total uint64
		if b.executable != nil {
			for _, g := range b.executable.linked.Module.Globals {
				total += bitsIf(g.Space == ir.SpaceGlobal, uint64(g.Size))
			}
		}
		return total, nil
	}
	return nil, unknownQuery("a program's build", param)
}
