package trefoil

// This file builds programs, and lists their kernels.

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	goruntime "runtime"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/gotype"
	"github.com/trefoil-cl/trefoil/internal/load"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

// BuildOptions are the options of a build. A nil *BuildOptions stands for the zero value.
type BuildOptions struct {
	// Flags are OpenCL's build options, split as a shell would: "-DN=16", "-cl-std=CL3.0", "-I", "lib".
	Flags []string

	// Include is where #include looks: beside the file that asks, in each -I directory, and at the
	// root. If it is nil, that is the operating system's files, with the working directory as the root.
	Include fs.FS
}

// A File is OpenCL C, a SPIR-V module as binary or text, or a program binary. Its contents tell which.
type File struct {
	Name string // for messages, and for finding the headers beside it
	Data []byte
}

// A Program is a set of kernels, built for one device.
type Program struct {
	device   *Device
	program  *runtime.Program
	kernels  []*kernel
	log      string
	resource *resource
}

// KernelInfo describes a kernel.
type KernelInfo struct {
	Name      string
	Signature string // its declaration in OpenCL C
}

// Build builds OpenCL C. If the source is at fault, the error is a [*BuildError].
// A kernel's code is generated when it is first run.
func (d *Device) Build(source string, options *BuildOptions) (*Program, error) {
	return d.build([]compile.Source{{Text: source}}, options)
}

// BuildFiles is [Device.Build] for files of any kind, which it compiles apart and links. A program
// binary must come alone, and keeps the flags that it was built with.
func (d *Device) BuildFiles(files []File, options *BuildOptions) (*Program, error) {
	if len(files) == 0 {
		return nil, errors.New("trefoil: there is no file to build")
	}
	sources := make([]compile.Source, len(files))
	for i, f := range files {
		sources[i] = compile.Source{Name: f.Name, Text: string(f.Data)}
	}
	return d.build(sources, options)
}

func (d *Device) build(sources []compile.Source, options *BuildOptions) (*Program, error) {
	if !d.resource.acquire() {
		return nil, closedError("device")
	}
	defer d.resource.release()
	if options == nil {
		options = new(BuildOptions)
	}
	built, log, err := d.session.build(sources, options)
	if err != nil {
		return nil, buildError(err, log)
	}
	kernels, err := built.NewKernels()
	free := func() {
		for _, k := range kernels {
			releaseObject(k)
		}
		releaseObject(built)
	}
	if err != nil {
		free()
		return nil, publicError(err)
	}
	p := &Program{device: d, program: built, log: log}
	rules := gotype.Rules{Signless: slices.ContainsFunc(built.Linked().Units, func(u *compile.Unit) bool { return u.SPIRV != nil })}
	for _, k := range kernels {
		p.kernels = append(p.kernels, newKernel(k, rules))
	}
	p.resource = adopt(&d.session.owned, p, free)
	return p, nil
}

func (s *session) build(sources []compile.Source, options *BuildOptions) (built *runtime.Program, log string, err error) {
	for i := range sources {
		if sources[i].Name == "" {
			sources[i].Name = "<source>"
		}
		sources[i].FS = options.Include
	}
	return load.Files(s.context, s.device, sources, options.Flags)
}

// Kernels describes the program's kernels, in the order of the source.
func (p *Program) Kernels() []KernelInfo {
	list := make([]KernelInfo, len(p.kernels))
	for i, k := range p.kernels {
		list[i] = KernelInfo{k.function.Name, load.Signature(k.function)}
	}
	return list
}

func (p *Program) kernel(name string) (*kernel, error) {
	for _, k := range p.kernels {
		if k.function.Name == name {
			return k, nil
		}
	}
	names := []string{"none"}
	for i, k := range p.kernels {
		names = append(names[:i], k.function.Name)
	}
	return nil, fmt.Errorf("trefoil: there is no kernel %q; the program has %s", name, strings.Join(names, ", "))
}

// Log returns the compiler's warnings, as text.
func (p *Program) Log() string { return p.log }

// MarshalBinary returns a program binary, which [Device.BuildFiles] takes on any device and in any later
// release. It holds the source and all that it included.
func (p *Program) MarshalBinary() ([]byte, error) {
	if err := p.acquire(); err != nil {
		return nil, err
	}
	defer p.release()
	return bytes.Clone(p.program.Binary()), nil
}

// Close releases the program. Launches that are under way run to their end, and Close does not wait for them.
func (p *Program) Close() error {
	defer goruntime.KeepAlive(p) // or the collector might close it first
	if !p.resource.close() {
		return closedError("program")
	}
	return nil
}

func (p *Program) acquire() error { return acquireWithDevice(p.device, p.resource, "program") }

func (p *Program) release() { releaseWithDevice(p.device, p.resource) }

func acquireWithDevice(d *Device, r *resource, what string) error {
	if d != nil && !d.resource.acquire() {
		return closedError("device")
	}
	if r.acquire() {
		return nil
	}
	if d != nil {
		d.resource.release()
	}
	return closedError(what)
}

func releaseWithDevice(d *Device, r *resource) {
	r.release()
	d.resource.release()
}
