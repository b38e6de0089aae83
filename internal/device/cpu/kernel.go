package cpu

// This file holds programs and their kernels, and compiles a kernel's variants as launches need them.

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

type program struct {
	cpu       *cpu
	source    *compile.Program
	variables hostmem.Variables
	tuning    sync.WaitGroup // builds in the background

	mu      sync.Mutex
	kernels map[*ir.Func]*kernel
}

func (p *program) Kernel(f *ir.Func) (device.Kernel, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.kernels[f] == nil {
		if f == nil || f.Kernel == nil || !f.Defined() {
			return nil, errors.New("not a kernel with a body")
		}
		p.kernels[f] = newKernel(p, f)
	}
	return p.kernels[f], nil
}

func (p *program) ReadVariable(g *ir.Global) (uint64, []byte, error) {
	return p.variables.Read(g)
}

func (p *program) Free() {
	p.tuning.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, k := range p.kernels {
		for _, v := range *k.variants.Swap(new([]*variant)) {
			if v.err == nil {
				v.code.free()
			}
			v.heat.free()
		}
	}
	p.variables.Free()
}

type kernel struct {
	program    *program
	source     *ir.Func
	info       device.KernelInfo
	argOffsets []int
	argBytes   int
	traits     device.Traits
	canMerge   func() bool

	suggester device.Suggester
	axes      axes
	compiling sync.Mutex
	variants  atomic.Pointer[[]*variant] // replaced, never changed
}

// variant is a kernel compiled for the launches of which its facts hold.
type variant struct {
	facts abi.Facts
	code  executable
	err   error
	compile.Summary
	// itemCost is the picoseconds that a work-item has lately taken, or 0 before the first launch.
	itemCost atomic.Int64
	heat     heat
}

const (
	// maxSizedVariants caps the variants for one local size each. The other facts have few combinations.
	maxSizedVariants = 16
	// A variant counts once more for each bulkyValues of its IR, so that a host that tries many local
	// sizes does not wait for many long compilations.
	bulkyValues = 4096
)

func newKernel(p *program, f *ir.Func) *kernel {
	k := &kernel{program: p, source: f}
	k.variants.Store(new([]*variant))
	k.canMerge = sync.OnceValue(func() bool { return p.source.CanMergeGroups(f) })
	k.argOffsets, k.argBytes = abi.ArgLayout(f)
	k.traits = device.TraitsOf(f)
	k.info = device.KernelInfo{LocalMemory: k.traits.LocalMemory, PrivateMemory: k.traits.PrivateMemory, PreferredMultiple: abi.SubGroupSize}
	return k
}

func (k *kernel) Info() device.KernelInfo { return k.info }

// facts returns all that can be promised of a launch.
func (k *kernel) facts(l *device.Launch) abi.Facts {
	facts := abi.Facts{ZeroOffset: l.Offset == [3]uint64{}, SmallIDs: true, Tuning: k.program.source.Debug.Tuning}
	facts.SmallObjects, facts.NoAlias = k.traits.MemoryFacts(l)
	uniform := true
	for dim, size := range l.Global {
		uniform = uniform && size%l.Local[dim] == 0
		facts.LocalSize[dim] = uint32(l.Local[dim])
		facts.SmallIDs = facts.SmallIDs && size < abi.SmallIDLimit && l.Offset[dim] < abi.SmallIDLimit-size
	}
	if !uniform {
		facts.LocalSize = [3]uint32{}
	}
	return facts
}

// variant returns the variant for facts. Finding one that exists takes no lock.
func (k *kernel) variant(facts abi.Facts) *variant {
	if v, _ := k.lookUp(facts); v != nil {
		return v
	}
	k.compiling.Lock()
	defer k.compiling.Unlock()
	v, facts := k.lookUp(facts)
	if v == nil {
		v = &variant{facts: facts}
		v.err = k.compile(v)
		grown := append(slices.Clip(*k.variants.Load()), v)
		k.variants.Store(&grown)
	}
	return v
}

// lookUp returns a variant that serves facts, or else the facts to compile one for.
func (k *kernel) lookUp(facts abi.Facts) (*variant, abi.Facts) {
	unsized := facts
	unsized.LocalSize = [3]uint32{}
	var fallback *variant
	sized := 0
	for _, v := range *k.variants.Load() {
		switch {
		case v.facts == facts:
			return v, facts
		case v.facts == unsized:
			fallback = v
		case v.facts.LocalSize[0] != 0:
			sized += 1 + v.Values/bulkyValues
		}
	}
	if sized < maxSizedVariants {
		return nil, facts
	}
	return fallback, unsized
}

func (k *kernel) compile(v *variant) (err error) {
	p := k.program
	defer func() {
		if failure := recover(); failure != nil {
			err = p.source.Faults.Add(v.facts, "in the %s target: %v", p.cpu.engine.name, failure)
		}
	}()
	if build := p.cpu.engine.buildCached; build != nil && p.source.Caches(k.source) {
		v.code, v.Summary, err = build(&request{kernel: k.source, facts: v.facts, source: p.source, address: p.variables.Address})
		return err
	}
	m, err := p.source.Kernel(k.source, v.facts)
	if err != nil {
		return err
	}
	v.Summary = compile.Summarise(m)
	v.code, err = p.cpu.engine.build(&request{
		module: m, kernel: m.Funcs[len(m.Funcs)-1], facts: v.facts, source: p.source,
		address: p.variables.Address,
	})
	return err
}
