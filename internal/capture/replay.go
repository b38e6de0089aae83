package capture

// This file runs a launch on Trefoil, in this process.

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

// Replay is a launch that is ready to run on one of Trefoil's devices.
type Replay struct {
	*Placed[*runtime.Mem]
	trefoil *trefoilHost
	device  *runtime.Device
}

// Prepare readies the launch. linked is what Program.Build gave, perhaps with Optimise or Debug
// changed. If the launch has Variables, they become its initial values.
func (l *Launch) Prepare(context *runtime.Context, device *runtime.Device, linked *compile.Program) (*Replay, error) {
	function, err := l.Function(linked)
	if err != nil {
		return nil, err
	}
	queue, err := context.NewQueue(device, 0)
	if err != nil {
		return nil, err
	}
	r := &Replay{device: device, trefoil: &trefoilHost{context: context, queue: queue, checks: device.Describe().Checks}}
	r.trefoil.own(queue)
	if err := r.prepare(l, linked, function); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Function returns the launch's kernel in its program.
func (l *Launch) Function(linked *compile.Program) (*ir.Func, error) {
	f := linked.Module.Func(l.Kernel)
	if f == nil || f.Kernel == nil || !f.Defined() {
		return nil, fmt.Errorf("the program has no kernel '%s'", l.Kernel)
	}
	if len(f.Params) != len(l.Args) {
		return nil, fmt.Errorf("kernel '%s' has %s, but the launch has %s", f.Name,
			diag.Count(len(f.Params), "parameter"), diag.Count(len(l.Args), "argument"))
	}
	return f, nil
}

func (r *Replay) prepare(l *Launch, linked *compile.Program, function *ir.Func) (err error) {
	h := r.trefoil
	if r.Placed, err = NewPlaced(l, h); err != nil {
		return err
	}
	if err := restoreVariables(l.Variables, linked.Module, r.moved); err != nil {
		return err
	}
	program, err := h.context.LoadProgram(linked)
	if err != nil {
		return err
	}
	h.own(program)
	if h.kernel, err = program.NewKernel(function.Name); err != nil {
		return err
	}
	h.own(h.kernel)
	return r.SetArgs()
}

// restoreVariables gives a module's variables the captured state as their initial values, which
// every device knows how to load.
func restoreVariables(variables []Variable, m *ir.Module, svm moves) error {
	var places moves
	for _, v := range variables {
		i := slices.IndexFunc(m.Globals, func(g *ir.Global) bool { return g.Name == v.Name && g.Space != ir.SpaceLocal })
		if i < 0 || len(v.Data) > 0 && (m.Globals[i].Size != int64(len(v.Data)) || m.Globals[i].ReadOnly) {
			return fmt.Errorf("the program has no variable '%s' of %s", v.Name, diag.Count(len(v.Data), "byte"))
		}
		places = append(places, move{v.Address, uint64(i), uint64(m.Globals[i].Size)})
	}
	unsorted := slices.Clone(places)
	places = slices.DeleteFunc(places, func(m move) bool { return m.from == 0 })
	places.sort()
	for i, v := range variables {
		if len(v.Data) == 0 {
			continue
		}
		g := m.Globals[unsorted[i].to]
		g.Init, g.Relocs = svm.apply(v.Data), nil
		places.eachPointer(v.Data, func(at int, target move, offset uint64) {
			g.Relocs = append(g.Relocs, ir.Reloc{Offset: int64(at), Target: m.Globals[target.to], Addend: int64(offset)})
		})
	}
	return nil
}

func (r *Replay) space() runtime.Range {
	l := r.launch
	return runtime.Range{Dims: len(l.Global), Global: l.Global, Local: l.Local, Offset: l.Offset}
}

// LocalSize returns the size of the work-groups that Run will use, or why it cannot.
func (r *Replay) LocalSize() ([]uint64, error) {
	return r.trefoil.queue.LocalSize(r.trefoil.kernel, r.space())
}

// Run runs the kernel to its end.
func (r *Replay) Run() error {
	return finished(r.trefoil.queue.Launch(r.trefoil.kernel, r.space(), runtime.When{Block: true}))
}

// CheckEnds fails if the kernel has written just past the end of a small buffer.
func (r *Replay) CheckEnds() error {
	var errs []error
	for i, a := range r.launch.Args {
		if a.Kind != KindBuffer || a.Offset+a.Size != uint64(len(r.launch.Memory[a.Memory].Data)) ||
			!r.trefoil.overran(r.blocks[a.Memory].object) {
			continue
		}
		p := r.trefoil.kernel.Function().Params[i]
		elements := int(a.Size / uint64(max(p.Decl.Elem.Size, 1)))
		errs = append(errs, fmt.Errorf("the kernel wrote past the end of %s, which has %s", p.Name, diag.Count(elements, "element")))
	}
	return errors.Join(errs...)
}

// Variable returns the contents of a global variable of the program that Prepare was given.
func (r *Replay) Variable(g *ir.Global) ([]byte, error) {
	return r.trefoil.kernel.Variable(r.device, g)
}

// Close frees all that Prepare made.
func (r *Replay) Close() { r.trefoil.close() }

// Run runs the launch once, and returns the memory after it.
func (l *Launch) Run(context *runtime.Context, device *runtime.Device, linked *compile.Program) (Contents, error) {
	r, err := l.Prepare(context, device, linked)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	if err := errors.Join(r.Run(), r.CheckEnds()); err != nil {
		return nil, err
	}
	return r.Contents()
}
