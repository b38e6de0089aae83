// Package check finds faults in kernels as they run: accesses out of bounds or misaligned, races,
// divergent barriers, misused async copies and uninitialised values.
//
// It is a device that wraps the CPU. At a kernel's first launch it adds checks to the unoptimised IR,
// which the CPU then compiles like any other kernel. The checks call a small library in OpenCL C (lib/),
// which leaves the faults in memory; they are put into words after the launch.
package check

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// Device runs kernels with their checks. A fault does not make a launch fail.
type Device struct {
	device.Device
	// Report, if it is set before the first launch, takes findings in place of Findings: after each
	// launch that has any, and during one that is long. A count is of the repeats since the last call.
	Report func([]Finding)
	// Unoptimised makes checked kernels far slower, and their findings independent of the optimiser.
	Unoptimised bool

	info     device.Info
	patience time.Duration // between looks at a launch that is still running
	tally    Tally
}

// New returns a device that checks what runs on cpu.
func New(cpu device.Device) *Device {
	d := &Device{Device: cpu, info: *cpu.Info(), patience: 2 * time.Second}
	d.info.Checks = true
	go func() { _, _ = library() }() // while the host builds its program; a launch reports any error
	return d
}

// Info is that of the CPU.
func (d *Device) Info() *device.Info { return &d.info }

// Findings returns what has been found since the last call.
func (d *Device) Findings() []Finding { return d.tally.Take() }

// Load readies a program. Its checked kernels are optimised whatever its options say: the checks come first.
func (d *Device) Load(source *compile.Program) (device.Program, error) {
	loaded, err := d.Device.Load(&compile.Program{
		Module: source.Module, Optimise: !d.Unoptimised, Faults: source.Faults,
		Debug: compile.Debug{Width: 1, Verify: source.Debug.Verify, After: source.Debug.After},
	})
	if err != nil {
		return nil, err
	}
	return &program{Program: loaded, device: d, source: source, kernels: map[*ir.Func]*kernel{}}, nil
}

type program struct {
	device.Program
	device    *Device
	source    *compile.Program
	variables hostmem.Variables

	mu      sync.Mutex
	kernels map[*ir.Func]*kernel
}

func (p *program) Kernel(f *ir.Func) (device.Kernel, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.kernels[f] == nil {
		plain, err := p.Program.Kernel(f)
		if err != nil {
			return nil, err
		}
		p.kernels[f] = &kernel{Kernel: plain, program: p, source: f, variants: map[situation]*variant{}}
	}
	return p.kernels[f], nil
}

// ReadVariable serves captures.
func (p *program) ReadVariable(g *ir.Global) (uint64, []byte, error) { return p.variables.Read(g) }

func (p *program) Free() {
	p.Program.Free()
	p.variables.Free()
}

// kernel answers questions as the plain kernel does, which never runs.
type kernel struct {
	device.Kernel
	program *program
	source  *ir.Func

	mu       sync.Mutex // also guards the variants' analyses, which change as they are asked
	prepared *prepared
	reads    []bool // for each parameter: the kernel may read what it points to
	variants map[situation]*variant
}

// variant is a kernel with the checks for one situation.
type variant struct {
	*instrumented
	loaded  device.Kernel
	reaches []byte    // of each site
	classes []*class  // that of pointers from memory, and then that of each shared object
	placed  []*object // the variables that the checker holds
}

func (k *kernel) Prepare(*device.Launch) {}

func (k *kernel) Run(l *device.Launch) error {
	if len(l.Args) != len(k.source.Params) || slices.Contains(l.Global[:], 0) || slices.Contains(l.Local[:], 0) {
		return k.Kernel.Run(l) // which runs nothing
	}
	r := &run{owner: k, launch: *l}
	defer r.free()
	if err := r.begin(); err != nil {
		return fmt.Errorf("cannot check kernel '%s': %w", k.source.Name, err)
	}
	stop := r.watch()
	err := r.loaded.Run(&r.launch)
	stop()
	r.deliver(r.findings(true))
	return err
}

func (k *kernel) variant(args []argument) (v *variant, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error in the checker: %v", cause)
		}
	}()
	variables := k.program.source.Module.Globals
	if k.prepared == nil {
		prepared, err := prepare(k.source)
		if err != nil {
			return nil, err
		}
		k.reads = make([]bool, len(args))
		o := findOrigins(prepared, variables, k.situation(make([]argument, len(args))))
		for i, target := range o.ofParam {
			k.reads[i] = target != nil && !target.isImage() && o.classAt(target.node).modes&^(1<<modeWrite) != 0
		}
		k.prepared = prepared
	}
	s := k.situation(args)
	if k.variants[s] != nil {
		return k.variants[s], nil
	}
	v = &variant{}
	if v.instrumented, err = instrument(k.prepared, variables, s); err != nil {
		return nil, err
	}
	if v.loaded, err = k.program.Program.Kernel(v.entry); err != nil {
		return nil, err
	}
	for _, site := range v.sites {
		v.reaches = append(v.reaches, site.reach)
	}
	v.classes = []*class{v.classAt(kept)}
	for _, o := range v.shared[1:] {
		if v.classes = append(v.classes, v.classAt(o.node)); v.isPlaced(o) {
			v.placed = append(v.placed, o)
		}
	}
	k.variants[s] = v
	return v, nil
}

func (k *kernel) situation(args []argument) (s situation) {
	var aliases []byte
	fresh := make([]byte, len(args))
	for i, arg := range args {
		for j := range i {
			if start, other := hostmem.Address(arg.whole), args[j].whole; start < endOf(other) && hostmem.Address(other) < endOf(arg.whole) {
				aliases = binary.LittleEndian.AppendUint32(aliases, uint32(i<<16|j))
			}
		}
		if arg.fresh && k.reads[i] {
			fresh[i] = 1
		}
		if start := hostmem.Address(arg.whole); arg.Value == nil {
			s.irregular = s.irregular || start%abi.MaxAlign != 0 || start != hostmem.Address(arg.Memory)
		}
	}
	s.aliases, s.fresh = string(aliases), string(fresh)
	return s
}
