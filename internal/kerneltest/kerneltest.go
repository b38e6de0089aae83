// Package kerneltest runs kernels for tests: on every target that the machine has, a GPU included,
// optimised and not, and once by way of SPIR-V. The IR is verified after each pass, and every buffer
// has guards around it.
package kerneltest

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/device/cpu"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/internal/target/ptx"
)

// Launch is a program and one run of a kernel of it.
type Launch struct {
	Source  string // OpenCL C
	Options string
	IR      string           // the text form, in place of Source
	Program *compile.Program // or a program that is already built
	Kernel  string           // may be empty if there is only one

	Global, Local, Offset []int // the last two are optional

	// Args holds a slice for each buffer, nil for a null pointer, a Local or an Image; and for the
	// rest a number, array or struct with the kernel's layout. A slice that is passed twice is one buffer.
	Args []any
	// Output, if not nil, is set to what the kernel prints.
	Output *string
	// EveryWidth also runs generated code at each width, not only at the one that the compiler chooses.
	// It also has a simulated GPU run all that a real one would.
	EveryWidth bool
	// Indirect says that the kernel may reach memory beyond its arguments, which may overlap or be huge.
	Indirect bool
	// CPUOnly is for a kernel that needs what only the CPU has, such as sub-groups of abi.SubGroupSize.
	CPUOnly bool
	// GPUOnly is for one that needs sub-groups of ptx.WarpSize.
	GPUOnly bool
	// Approximate says that a GPU may give other bits, so that Run only asks it not to fail.
	Approximate bool
}

// Local is the number of bytes behind a local pointer.
type Local int

// Image is an image argument. Its Data is filled in.
type Image struct {
	abi.Image
	Pixels []byte
}

// configuration is a way to run kernels.
type configuration struct {
	name     string
	device   device.Device
	optimise bool
	width    int
	tuning   abi.Tuning
	hot      bool
	stack    ptx.Stack
	detour   func(*compile.Program, *ir.Func) (*compile.Program, error) // writes the program and reads it back
}

// configurations starts with the reference: the interpreter, without optimisation.
var configurations = sync.OnceValue(func() (all []configuration) {
	for _, target := range slices.Backward(cpu.Targets()) {
		d := cpu.New(cpu.Options{Target: target, Threads: 2, Poison: true})
		all = append(all, configuration{name: target + "-unoptimised", device: d}, configuration{name: target, device: d, optimise: true})
	}
	return all
})

func (l *Launch) configurations(t testing.TB) []configuration {
	t.Helper()
	if l.GPUOnly {
		return l.gpuConfigurations(t)
	}
	all := slices.Clone(configurations())
	fastest := all[len(all)-1]
	if l.Source != "" {
		all = slices.Insert(all, len(all)-1,
			configuration{name: "spirv", device: fastest.device, optimise: true, detour: throughSPIRV},
			configuration{name: "binary", device: fastest.device, optimise: true, detour: throughBinary})
	}
	all = slices.Insert(all, len(all)-1, configuration{name: fastest.name + "-hot", device: fastest.device, optimise: true, hot: true})
	for i, c := range configurations() {
		if l.EveryWidth && c.optimise && c.device.Info().Target != "interp" {
			for j, width := range abi.Widths {
				all = append(all, configuration{name: fmt.Sprintf("%s-width-%d", c.name, width), device: c.device, optimise: true, width: width})
				if (i/2+j)%2 == 0 { // the targets share out the widths
					all = append(all, configuration{name: fmt.Sprintf("%s-hot-width-%d", c.name, width), device: c.device, optimise: true, width: width, hot: true})
				}
			}
			tuning := abi.OtherChoices(16)
			all = append(all, configuration{name: c.name + "-tuned", device: c.device, optimise: true, tuning: tuning, hot: true})
		}
	}
	return slices.Insert(all, 1, l.gpuConfigurations(t)...)
}

// Run runs the launch in every configuration, each time from the slices as they were, and leaves the
// results in them. The test fails unless all give the same bits, though any two NaNs agree in a
// buffer of floats. Output is that of the last.
func Run(t testing.TB, l Launch) {
	t.Helper()
	r := prepare(t, l)
	var reference [][]byte
	for i, c := range l.configurations(t) {
		if err := r.run(c); err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		for j, b := range r.buffers {
			if i == 0 {
				reference = append(reference, bytes.Clone(b.host))
			} else if difference := b.difference(reference[j]); difference != "" && (!l.Approximate || !c.onGPU()) {
				t.Errorf("%s disagrees with %s: %s", c.name, configurations()[0].name, difference)
			}
		}
	}
}

// Each runs the launch in a subtest for each configuration, from the slices as they were, and then
// calls check. It is for results that may differ.
func Each(t *testing.T, l Launch, check func(t *testing.T)) {
	t.Helper()
	each(t, l, func(t *testing.T, err error) {
		if err != nil {
			t.Fatal(err)
		}
		check(t)
	})
}

// EachOutcome is Each for launches that may fail. It leaves out the GPU, which a fault would ruin for
// the rest of the process.
func EachOutcome(t *testing.T, l Launch, check func(t *testing.T, err error)) {
	t.Helper()
	l.CPUOnly = true
	each(t, l, check)
}

func each(t *testing.T, l Launch, check func(t *testing.T, err error)) {
	t.Helper()
	r := prepare(t, l)
	for _, c := range l.configurations(t) {
		t.Run(c.name, func(t *testing.T) { check(t, r.run(c)) })
	}
}

// lastBuild saves building again for each kernel of one program.
var lastBuild struct {
	sync.Mutex
	source, options string
	program         *compile.Program
}

func build(l *Launch) (*compile.Program, error) {
	if l.Program != nil {
		program := *l.Program
		return &program, nil
	}
	if l.IR != "" {
		m, err := ir.Parse(l.IR)
		return &compile.Program{Module: m, Optimise: true}, err
	}
	lastBuild.Lock()
	defer lastBuild.Unlock()
	if lastBuild.program != nil && lastBuild.source == l.Source && lastBuild.options == l.Options {
		return lastBuild.program, nil
	}
	options, err := compile.ParseOptions(l.Options)
	if err != nil {
		return nil, err
	}
	program, log, err := compile.Build(compile.Source{Text: l.Source}, options)
	if err != nil {
		return nil, fmt.Errorf("%w:\n%s", err, log)
	}
	lastBuild.source, lastBuild.options, lastBuild.program = l.Source, l.Options, program
	return program, nil
}

// prepared is a launch that is ready to run any number of times.
type prepared struct {
	program *compile.Program
	kernel  *ir.Func
	launch  device.Launch
	buffers []*buffer
	output  *string
}

func prepare(t testing.TB, l Launch) *prepared {
	t.Helper()
	program, err := build(&l)
	if err != nil {
		t.Fatal(err)
	}
	r := &prepared{program: program, kernel: program.Module.Func(l.Kernel), output: l.Output}
	if kernels := program.Module.Kernels(); l.Kernel == "" && len(kernels) == 1 {
		r.kernel = kernels[0]
	}
	if r.kernel == nil {
		t.Fatalf("the name %q does not pick one kernel", l.Kernel)
	}
	if len(l.Args) != len(r.kernel.Params) || len(l.Global) < 1 || len(l.Global) > 3 {
		t.Fatalf("kernel '%s' needs %d arguments, and a range of 1 to 3 dimensions", r.kernel.Name, len(r.kernel.Params))
	}
	r.launch = device.Launch{Dims: len(l.Global), Indirect: l.Indirect, Global: padded(l.Global, 1), Offset: padded(l.Offset, 0)}
	if l.Local != nil {
		r.launch.Local = padded(l.Local, 1)
	}
	t.Cleanup(func() {
		for _, b := range r.buffers {
			b.region.Free()
		}
	})
	for i, value := range l.Args {
		arg, err := r.bind(&r.kernel.Params[i], value)
		if err != nil {
			t.Fatalf("argument %d (%s): %v", i, r.kernel.Params[i].Name, err)
		}
		r.launch.Args = append(r.launch.Args, arg)
	}
	return r
}

func padded(sizes []int, filler uint64) [3]uint64 {
	all := [3]uint64{filler, filler, filler}
	for dim, size := range sizes {
		all[dim] = uint64(size)
	}
	return all
}

func (r *prepared) run(c configuration) error {
	program, function := *r.program, r.kernel
	if c.detour != nil {
		back, err := c.detour(r.program, r.kernel)
		if err != nil {
			return err
		}
		program, function = *back, back.Module.Func(r.kernel.Name)
	}
	program.Optimise, program.Debug.Verify = program.Optimise && c.optimise, true
	program.Debug.Width, program.Debug.Tuning, program.Debug.Exact = c.width, c.tuning, c.onGPU()
	program.Debug.Hot, program.Debug.Stack = c.hot, c.stack
	loaded, err := c.device.Load(&program)
	if err != nil {
		return err
	}
	defer loaded.Free()
	kernel, err := loaded.Kernel(function)
	if err != nil {
		return err
	}
	var output bytes.Buffer
	launch := r.launch
	if launch.Output = &output; launch.Local[0] == 0 {
		launch.Local = kernel.SuggestLocalSize(launch.Global)
	}
	for _, b := range r.buffers {
		b.reset()
	}
	if session, ok := c.device.(device.Session); ok {
		err = r.runOnCard(session, kernel, &launch)
	} else {
		err = kernel.Run(&launch)
	}
	if r.output != nil {
		*r.output = output.String()
	}
	for _, b := range r.buffers {
		if damage := b.collect(); err == nil {
			err = damage
		}
	}
	return err
}
