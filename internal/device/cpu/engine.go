package cpu

// This file is the seam between the device and the targets that run a kernel's IR.

import (
	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/jit"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/internal/target/interp"
)

// engine is a target.
type engine struct {
	name        string
	vectorBytes int
	build       func(*request) (executable, error)
	// axisCosts is needed only if its executables are tunable.
	axisCosts func(*compile.Program, *ir.Func) [3]float64
	// buildCached, if not nil, goes by way of the disk cache. Its request has no module, and the kernel as linked.
	buildCached func(*request) (executable, compile.Summary, error)
}

// request asks an engine for one variant of a kernel.
type request struct {
	// module is the engine's to change, but for its local variables: arguments are placed after
	// those that abi.LocalLayout finds in it now.
	module  *ir.Module
	kernel  *ir.Func
	facts   abi.Facts
	source  *compile.Program
	address func(*ir.Global) (uint64, error) // of a global or constant variable
}

// executable is a variant's code. Many threads run it at once.
type executable interface {
	// privateBytes returns the least Group.PrivateBytes for groups up to a size.
	privateBytes(localSize [3]uint64) int
	// run runs the groups that t.Group describes. It may change Count, GroupID and Variables, and no other field.
	run(t *thread) error
	free()
}

// tunable is an executable that other tunings may better.
type tunable interface{ leeway() abi.Leeway }

// thread is what one thread needs to run work-groups.
type thread struct {
	jit.Context
	interpreter    interp.Machine
	laps           [lapSlots]lap
	private, local hostmem.Guarded
	brake          *brake // of the job, or nil
	loan           loan   // the last of the brake's that it ran
}

// engines lists those that work here, fastest first.
func engines() []*engine {
	return append(nativeEngines(), &engine{name: "interp", vectorBytes: 16, build: buildInterpreted})
}

// Targets lists what can run kernels on this machine, fastest first.
func Targets() []string {
	var names []string
	for _, e := range engines() {
		names = append(names, e.name)
	}
	return names
}

type interpreted struct{ program *interp.Program }

func buildInterpreted(r *request) (executable, error) {
	program, err := interp.Decode(r.module, r.kernel, interp.Options{Address: r.address})
	return interpreted{program}, err
}

func (i interpreted) privateBytes(localSize [3]uint64) int { return i.program.PrivateBytes(localSize) }

func (i interpreted) run(t *thread) error {
	t.interpreter.Stop = t.brake.flag()
	return t.interpreter.Run(i.program, &t.Group)
}

func (interpreted) free() {}
