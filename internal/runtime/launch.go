package runtime

// This file checks a launch and enqueues it.

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// Range is the index space of a launch. Each slice is nil or has Dims entries. Without Global the
// launch is empty, and without Local the device chooses.
type Range struct {
	Dims                  int
	Offset, Global, Local []uint64
}

// Launch enqueues a kernel with the arguments that it has now.
func (q *Queue) Launch(k *Kernel, r Range, when When) (*Event, error) {
	return q.launch(cl.CommandNDRangeKernel, k, r, when)
}

// Task enqueues one work-item of a kernel.
func (q *Queue) Task(k *Kernel, when When) (*Event, error) {
	return q.launch(cl.CommandTask, k, Range{Dims: 1, Global: []uint64{1}, Local: []uint64{1}}, when)
}

func (q *Queue) launch(command uint32, k *Kernel, r Range, when When) (*Event, error) {
	var launch *device.Launch
	var room *launchRoom
	if len(q.context.cards) == 0 {
		launch = new(device.Launch)
	} else {
		if room = k.takeRoom(); room.holds(q, k, &r) && q.context.platform().observer == nil {
			b := room.binding
			room.Output = cmp.Or(k.output, q.context.options.Output)
			e, err := room.enqueue(command, when)
			return e, k.explain(err, b)
		}
		launch = &room.Launch
	}
	b, err := q.plan(launch, k, r)
	if err != nil {
		return nil, err
	}
	if volume(launch.Global) == 0 {
		return q.enqueue(command, when, nil, nil)
	}
	loaded := k.on(q.device).loaded
	if err := q.checkLocalMemory(k, loaded, b); err != nil {
		return nil, err
	}
	if q.profiling() && q.card == nil {
		loaded.Prepare(launch) // so that the profile times the kernel, not the compiler
	}
	if q.context.platform().observer != nil {
		if seen := q.observe(k, b, r, when.After); seen != nil {
			defer func() { _ = seen.Release() }() // this is the one reference
			when.After = append(slices.Clip(when.After), seen)
		}
	}
	if q.context.checks {
		launch.Host = checkedLaunch{q.context, b}
	}
	var e *Event
	if room == nil {
		e, err = q.enqueue(command, when, b.uses, runner(loaded, launch))
	} else if err = room.furnish(q, k, b, &r); err == nil {
		e, err = room.enqueue(command, when)
	}
	return e, k.explain(err, b)
}

// explain names the argument that made a launch fail, if one is gone.
func (k *Kernel) explain(err error, b *binding) error {
	if err != nil {
		if i := slices.IndexFunc(b.states, func(s argState) bool { return s.owner != nil && s.owner.counts.Load() == 0 }); i >= 0 {
			return k.argError(CodeOf(err), uint32(i), "was released or freed after it was set")
		}
	}
	return err
}

func (q *Queue) checkLocalMemory(k *Kernel, loaded device.Kernel, b *binding) error {
	need, most := add(uint64(loaded.Info().LocalMemory), b.localMemory), q.device.Describe().LocalMemory
	if need > uint64(most) {
		return Errorf(cl.OutOfResources, "kernel %s needs %d bytes of local memory, and the device has %d",
			k.function.Name, need, most)
	}
	return nil
}

func runner(k device.Kernel, launch *device.Launch) func() error {
	return func() error { return resourceError(k.Run(launch)) }
}

// SuggestLocalSize returns the local size that Launch would choose for r.
func (q *Queue) SuggestLocalSize(k *Kernel, r Range) ([]uint64, error) {
	r.Local = nil
	return q.LocalSize(k, r)
}

// LocalSize returns the local size that Launch would use for r, or why it would refuse.
func (q *Queue) LocalSize(k *Kernel, r Range) ([]uint64, error) {
	var launch device.Launch
	if _, err := q.plan(&launch, k, r); err != nil {
		return nil, err
	}
	if volume(launch.Global) == 0 {
		return nil, Errorf(cl.InvalidGlobalWorkSize, "the global size is null or empty")
	}
	return launch.Local[:r.Dims], nil
}

// plan checks a launch and fills it in. It leaves the local size out of an empty one.
func (q *Queue) plan(launch *device.Launch, k *Kernel, r Range) (*binding, error) {
	if err := q.checkContext("kernel", k); err != nil {
		return nil, err
	}
	v := k.on(q.device)
	if v == nil {
		return nil, Errorf(cl.InvalidProgramExecutable, "kernel %s has not been built for the queue's device", k.function.Name)
	}
	b := k.snapshot()
	if b.firstUnset >= 0 {
		return nil, k.argError(cl.InvalidKernelArgs, uint32(b.firstUnset), "has not been set")
	}
	if r.Dims < 1 || r.Dims > maxDimensions {
		return nil, Errorf(cl.InvalidWorkDimension, "the launch has %d dimensions; it may have 1 to %d", r.Dims, maxDimensions)
	}
	*launch = device.Launch{
		Dims: r.Dims, Global: padded(r.Global, 1), Offset: padded(r.Offset, 0), Local: padded(r.Local, 1),
		Args: b.args, SVM: q.context.svm.used.Load(), Output: cmp.Or(k.output, q.context.options.Output), Context: k.cancel,
	}
	if r.Global == nil {
		launch.Global[0] = 0
	}
	for i, size := range launch.Global {
		if launch.Offset[i] > math.MaxUint64-size {
			return nil, Errorf(cl.InvalidGlobalOffset, "in dimension %d, offset %d plus size %d overflows", i, launch.Offset[i], size)
		}
	}
	switch items := volume(launch.Global); {
	case items == 0:
		return b, nil
	case items > math.MaxInt64:
		return nil, Errorf(cl.InvalidGlobalWorkSize, "the global size %v has too many work-items to count", launch.Global)
	}
	if r.Local == nil {
		if launch.Local = v.requiredSize(); launch.Local[0] == 0 && v.function.Kernel.SubGroups != 0 {
			launch.Local = [3]uint64{uint64(v.function.Kernel.SubGroups * q.device.Describe().SubGroupSize), 1, 1}
		} else if launch.Local[0] == 0 {
			launch.Local = v.loaded.SuggestLocalSize(launch.Global)
		}
	}
	count, size := uint64(v.function.Kernel.SubGroups), uint64(q.device.Describe().SubGroupSize)
	if required := uint64(k.function.Kernel.SubGroupSize); required != 0 && required != size {
		return nil, Errorf(cl.InvalidWorkGroupSize, "kernel %s requires sub-groups of %d, and the device's have %d work-items", k.function.Name, required, size)
	}
	if count != 0 && add(volume(launch.Local), size-1)/size != count {
		return nil, Errorf(cl.InvalidWorkGroupSize, "the local size is %v, but kernel %s requires %d sub-groups of %d", launch.Local, v.function.Name, count, size)
	}
	return b, v.checkLocalSize(launch, q.device.maxGroupSizes())
}

func (v *version) checkLocalSize(launch *device.Launch, most [3]uint64) error {
	global, local, required := launch.Global, launch.Local, v.requiredSize()
	items := volume(local)
	switch {
	case items == 0:
		return Errorf(cl.InvalidWorkGroupSize, "the local size %v is empty", local)
	case required[0] != 0 && local != required:
		return Errorf(cl.InvalidWorkGroupSize, "the local size is %v, but kernel %s requires %v", local, v.function.Name, required)
	case !v.function.Kernel.NonUniform && global[0]%local[0]|global[1]%local[1]|global[2]%local[2] != 0:
		return Errorf(cl.InvalidWorkGroupSize,
			"the local size %v does not divide the global size %v, which takes -cl-std=CL2.0 or later and no -cl-uniform-work-group-size",
			local, global)
	case local[0] > most[0] || local[1] > most[1] || local[2] > most[2]:
		return Errorf(cl.InvalidWorkItemSize, "the local size is %v; the most in each dimension is %v", local, most)
	case items > most[0]:
		return Errorf(cl.InvalidWorkGroupSize, "the local size %v has %d work-items; the most is %d", local, items, most[0])
	}
	return nil
}

// NativeArg asks for the address of a buffer at an offset in a native kernel's arguments.
type NativeArg struct {
	Buffer *Mem
	Offset uint64
}

// Native enqueues a call of a function of the host, which gets its own copy of args.
func (q *Queue) Native(function func(args []byte), args []byte, buffers []NativeArg, when When) (*Event, error) {
	if function == nil {
		return nil, Errorf(cl.InvalidValue, "the function is null")
	}
	if q.device.card != nil {
		return nil, Errorf(cl.InvalidOperation, "a GPU cannot run native kernels")
	}
	var copied []byte
	if args != nil {
		padded := make([]byte, len(args)+abi.MaxAlign)
		copied = padded[-Address(padded)%abi.MaxAlign:][:len(args)]
		copy(copied, args)
	}
	t := task{work: func() error {
		function(copied)
		return nil
	}}
	uses := make([]*counted, len(buffers))
	for i, arg := range buffers {
		if arg.Buffer == nil {
			return nil, Errorf(cl.InvalidMemObject, "entry %d of the list is not a buffer", i)
		}
		if err := q.checkBuffers(arg.Buffer); err != nil {
			return nil, err
		}
		if add(arg.Offset, handleSize) > uint64(len(args)) {
			return nil, Errorf(cl.InvalidValue, "the place for buffer %d is outside the arguments", i)
		}
		binary.NativeEndian.PutUint64(copied[arg.Offset:], uint64(Address(arg.Buffer.data)))
		uses[i] = &arg.Buffer.counted
		t.use(arg.Buffer.copies, arg.Buffer.data, nil, updates)
	}
	return q.enqueueTask(cl.CommandNativeKernel, when, uses, t)
}
