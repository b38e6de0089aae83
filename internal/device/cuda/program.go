package cuda

// This file holds programs, and their variables on the card.

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

type program struct {
	session *session
	source  *compile.Program

	mu        sync.Mutex
	kernels   map[*ir.Func]*kernel
	variables map[*ir.Global]device.Allocation
}

func (s *session) Load(source *compile.Program) (device.Program, error) {
	return &program{session: s, source: source, kernels: map[*ir.Func]*kernel{}, variables: map[*ir.Global]device.Allocation{}}, nil
}

func (p *program) Kernel(f *ir.Func) (device.Kernel, error) {
	if f == nil || f.Kernel == nil || !f.Defined() {
		return nil, errors.New("not a kernel with a body")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	k := p.kernels[f]
	if k == nil {
		k = newKernel(p, f)
		p.kernels[f] = k
	}
	return k, nil
}

func (p *program) Free() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, k := range p.kernels {
		p.session.mu.Lock()
		delete(p.session.kernels, k)
		p.session.mu.Unlock()
		for _, v := range slices.Concat(k.variants, k.tuned) {
			v.tuner.free()
			p.session.release("a kernel", func() error { return p.session.api.Unload(v.module) })
		}
	}
	for _, memory := range p.variables {
		memory.Free()
	}
	clear(p.kernels)
	clear(p.variables)
}

// place returns the addresses of variables. They and all that they point to are initialised.
func (p *program) place(wanted []*ir.Global) (addresses []uint64, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var added []*ir.Global
	defer func() {
		if err != nil {
			for _, g := range added {
				p.variables[g].Free()
				delete(p.variables, g)
			}
		}
	}()
	// All are allocated first, because they may point to each other.
	for work := append([]*ir.Global(nil), wanted...); len(work) > 0; work = work[1:] {
		g := work[0]
		if p.variables[g] != nil {
			continue
		}
		if g.Imported {
			return nil, fmt.Errorf("variable '%s' is declared at %s but never defined", g.Name, g.Pos)
		}
		memory, err := p.session.Alloc(int(min(g.Size, math.MaxInt/2)) + max(g.Align-abi.MaxAlign, 0))
		if err != nil {
			return nil, fmt.Errorf("variable '%s': %w", g.Name, err)
		}
		p.variables[g], added = memory, append(added, g)
		for _, r := range g.Relocs {
			work = append(work, r.Target)
		}
	}
	if err := p.initialise(added); err != nil {
		return nil, err
	}
	for _, g := range wanted {
		addresses = append(addresses, p.address(g))
	}
	return addresses, nil
}

func (p *program) ReadVariable(g *ir.Global) (uint64, []byte, error) {
	addresses, err := p.place([]*ir.Global{g})
	if err != nil {
		return 0, nil, err
	}
	data, service := make([]byte, g.Size), p.session.service
	if err := service.Copy(device.Place{Host: data}, device.Place{Address: addresses[0]}, device.Linear(len(data))); err != nil {
		return 0, nil, err
	}
	return addresses[0], data, service.Wait()
}

func (p *program) address(g *ir.Global) uint64 {
	return uint64(abi.AlignUp(int(p.variables[g].Address()), max(g.Align, 1)))
}

func (p *program) initialise(variables []*ir.Global) error {
	if len(variables) == 0 {
		return nil
	}
	service := p.session.service
	for _, g := range variables {
		size := len(g.Init)
		for _, r := range g.Relocs {
			size = max(size, int(r.Offset)+8)
		}
		data := make([]byte, size)
		copy(data, g.Init)
		for _, r := range g.Relocs {
			binary.LittleEndian.PutUint64(data[r.Offset:], p.address(r.Target)+uint64(r.Addend))
		}
		if err := service.Copy(device.Place{Address: p.address(g)}, device.Place{Host: data}, device.Linear(size)); err != nil {
			return err
		}
		rest := device.Place{Address: p.address(g) + uint64(size)}
		if err := service.Fill(rest, device.Linear(max(int(g.Size)-size, 0)), []byte{0}); err != nil {
			return err
		}
	}
	return service.Wait()
}
