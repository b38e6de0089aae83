package runtime

// This file makes programs of SPIR-V, and says which SPIR-V the devices take.

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/spirvir"
	"github.com/trefoil-cl/trefoil/spirv"
)

// intermediate is the SPIR-V that a program was created from.
type intermediate struct {
	data   []byte // as it was given to NewProgramFromIL
	module *spirv.Module

	// The program's lock guards these.
	sizes       map[uint32]int    // of the specialisation constants, once one has been set
	specialised map[uint32][]byte // replaced and never changed, since builds keep it
}

// NewProgramFromIL returns a program of a binary SPIR-V module, not yet built. Only the module's form
// is checked here: a build checks the rest, since it has a log.
func (c *Context) NewProgramFromIL(data []byte) (*Program, error) {
	if len(data) == 0 {
		return nil, Errorf(cl.InvalidValue, "the module is null or empty")
	}
	module, err := spirv.Decode(data)
	if err != nil {
		return nil, Unlogged{Errorf(cl.InvalidValue, "%v", err)}
	}
	p := c.newProgram()
	p.il = &intermediate{data: bytes.Clone(data), module: module}
	return p, nil
}

// Specialise sets a specialisation constant for later builds.
func (p *Program) Specialise(id uint32, value []byte) error {
	if p.il == nil {
		return Errorf(cl.InvalidProgram, "the program was not created from SPIR-V")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.il.sizes == nil {
		sizes, err := spirvir.SpecConstants(p.il.module)
		if err != nil {
			return Errorf(cl.InvalidProgram, "%v", err)
		}
		p.il.sizes = sizes
	}
	switch size, ok := p.il.sizes[id]; {
	case !ok:
		return Errorf(cl.InvalidSpecID, "no constant has the SpecId %d; the module has %v", id, slices.Sorted(maps.Keys(p.il.sizes)))
	case value == nil:
		return Errorf(cl.InvalidValue, "the value is null")
	case len(value) != size:
		return Errorf(cl.InvalidValue, "the constant with SpecId %d has %d bytes, not %d", id, size, len(value))
	}
	values := map[uint32][]byte{}
	maps.Copy(values, p.il.specialised)
	values[id] = bytes.Clone(value)
	p.il.specialised = values
	return nil
}

// ilUnit returns what a build that starts now would compile.
func (p *Program) ilUnit() unitRecipe {
	p.mu.Lock()
	defer p.mu.Unlock()
	return unitRecipe{module: p.il.module, specialised: p.il.specialised}
}

// Strings is an answer that C gets as pointers to strings which are never freed.
type Strings []string

func ilInfo(param uint32) any {
	const latestMinor = int(spirv.Version16-spirv.Version10) >> 8
	switch param {
	case cl.DeviceILVersion, cl.DeviceILsWithVersion:
		var names, versions []NameVersion
		for minor := range latestMinor + 1 {
			names = append(names, NameVersion{Name: fmt.Sprintf("SPIR-V_1.%d", minor)})
			versions = append(versions, NameVersion{"SPIR-V", packVersion(1, minor)})
		}
		if param == cl.DeviceILVersion {
			return joinNames(names)
		}
		return versions
	case cl.DeviceSPIRVExtendedInstructionSets:
		return Strings(spirvir.InstructionSets)
	case cl.DeviceSPIRVExtensions:
		return Strings(spirvir.Extensions)
	case cl.DeviceSPIRVCapabilities:
		words := make([]uint32, len(spirvir.Capabilities))
		for i, c := range spirvir.Capabilities {
			words[i] = uint32(c)
		}
		return words
	}
	return nil
}
