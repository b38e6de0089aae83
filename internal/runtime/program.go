package runtime

// This file creates programs and answers for them. build.go compiles and links them.

import (
	"slices"
	"strings"
	"sync"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/spirv"
)

// Program is source, SPIR-V, a binary or the result of a link. The front end does not depend on the device,
// so a program is built once for all devices of its context.
type Program struct {
	counted
	source *compile.Source // nil unless it was created from source
	il     *intermediate   // nil unless it was created from SPIR-V, be it as a binary
	given  *recipe         // nil unless it was created from a binary

	mu      sync.Mutex
	status  int32 // cl_build_status
	options string
	log     string
	product
	kernels int // that are attached
}

// product is what the last build, compilation or link left.
type product struct {
	recipe     *recipe // nil if it left nothing
	units      []*compile.Unit
	executable *executable
}

// executable is a linked program on its devices. Commands hold it, since a program may be built
// again or released while they run.
type executable struct {
	counted
	linked  *compile.Program
	module  *ir.Module
	argInfo bool             // a unit was compiled with -cl-kernel-arg-info
	loaded  []device.Program // by the context's devices
}

func (x *executable) invalid() cl.Code { return cl.InvalidProgramExecutable }

func (x *executable) destroy() {
	for _, p := range x.loaded {
		p.Free()
	}
}

func (c *Context) newProgram() *Program {
	p := &Program{status: cl.BuildNone}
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
	var given *recipe
	var failure error
	outcomes := make([]error, len(binaries))
	for i, data := range binaries {
		if given, outcomes[i] = decodeBinary(data); failure == nil {
			failure = outcomes[i]
		}
	}
	if failure != nil {
		return nil, outcomes, failure
	}
	p := c.newProgram()
	p.given, p.recipe = given, given
	if spirv.IsBinary(binaries[len(binaries)-1]) {
		p.il = &intermediate{module: given.units[0].module}
	}
	return p, outcomes, nil
}

func (p *Program) invalid() cl.Code { return cl.InvalidProgram }

func (p *Program) destroy() {
	p.discard()
	p.context.drop()
}

func (p product) discard() {
	if p.executable != nil {
		_ = p.executable.Release() // the product has the one reference
	}
}

// Log returns what the last build, compilation or link had to say.
func (p *Program) Log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log
}

// KernelNames returns the names of the kernels, in the order of the source.
func (p *Program) KernelNames() ([]string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.checkExecutable(); err != nil {
		return nil, err
	}
	return p.executable.kernelNames(), nil
}

// Linked returns the executable's program, or nil if there is none.
func (p *Program) Linked() *compile.Program {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.executable == nil {
		return nil
	}
	return p.executable.linked
}

func (x *executable) kernelNames() []string {
	var names []string
	for _, f := range x.module.Kernels() {
		names = append(names, f.Name)
	}
	return names
}

func (p *Program) checkExecutable() error {
	if p.executable == nil {
		return Errorf(cl.InvalidProgramExecutable, "the program has not been built into an executable")
	}
	return nil
}

// Binary returns the program in a form that NewProgramFromBinaries takes, or nil if it is not built.
// The caller must not change it.
func (p *Program) Binary() []byte {
	p.mu.Lock()
	r := p.recipe
	p.mu.Unlock()
	if r == nil {
		return nil
	}
	return r.data()
}

// Info answers a cl_program_info query. The answer to CL_PROGRAM_BINARIES is a [][]byte.
func (p *Program) Info(param uint32) (any, error) {
	devices := p.context.devices
	switch param {
	case cl.ProgramReferenceCount:
		return p.references(), nil
	case cl.ProgramContext:
		return p.context, nil
	case cl.ProgramNumDevices:
		return uint32(len(devices)), nil
	case cl.ProgramDevices:
		return devices, nil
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
		return slices.Repeat([]uint64{uint64(len(p.Binary()))}, len(devices)), nil
	case cl.ProgramBinaries:
		return slices.Repeat([][]byte{p.Binary()}, len(devices)), nil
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
	if err := p.context.CheckDevices(d); err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch param {
	case cl.ProgramBuildStatus:
		return p.status, nil
	case cl.ProgramBuildOptions:
		return p.options, nil
	case cl.ProgramBuildLog:
		return p.log, nil
	case cl.ProgramBinaryType:
		if p.recipe == nil {
			return uint32(cl.ProgramBinaryTypeNone), nil
		}
		return p.recipe.binaryType, nil
	case cl.ProgramBuildGlobalVariableTotalSize:
		var total uint64
		if p.executable != nil {
			for _, g := range p.executable.module.Globals {
				total += bitsIf(g.Space == ir.SpaceGlobal, uint64(g.Size))
			}
		}
		return total, nil
	}
	return nil, unknownQuery("a program's build", param)
}
