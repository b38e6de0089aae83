package cpu

// This file readies a launch, and runs ranges of its work-groups on a thread.

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"os"
	"sync"
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/printf"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// runner is what the thread that calls Run needs. Runners are reused, so that a launch allocates nothing.
type runner struct {
	thread thread
	job    job
	args   hostmem.Guarded
	output hostmem.Guarded
}

// runnerList is not a sync.Pool, which would drop runners without unmapping their memory.
type runnerList struct {
	mu   sync.Mutex
	idle []*runner
}

func (l *runnerList) get() *runner {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.idle) == 0 {
		return &runner{}
	}
	r := l.idle[len(l.idle)-1]
	l.idle = l.idle[:len(l.idle)-1]
	return r
}

func (l *runnerList) put(r *runner) {
	r.job.code, r.job.err, r.job.brake = nil, nil, nil
	l.mu.Lock()
	defer l.mu.Unlock()
	l.idle = append(l.idle, r)
}

func (k *kernel) Prepare(l *device.Launch) {
	tiled := *l
	k.choose(&tiled)
}

// choose returns the variant for a launch, whose shape it changes to the variant's.
func (k *kernel) choose(l *device.Launch) *variant {
	if k.program.source.Debug.General {
		return k.variant(abi.Facts{})
	}
	if axis := k.bestAxis(l); axis != 0 {
		turned := *l
		if v := k.chooseAlong(&turned, axis); v.mayTurn() {
			*l = turned
			return v
		}
	}
	return k.chooseAlong(l, 0)
}

func (k *kernel) chooseAlong(l *device.Launch, axis int) *variant {
	exchangeAxes(l, axis)
	var mergedFrom uint32
	if size := k.mergedSize(l); size != 0 {
		mergedFrom, l.Local[0] = uint32(l.Local[0]), size
	}
	facts := k.facts(l)
	facts.Axis, facts.MergedFrom = uint8(axis), mergedFrom
	return k.variant(facts)
}

func (k *kernel) Run(l *device.Launch) error {
	if err := k.run(l); err != nil {
		return fmt.Errorf("kernel '%s': %w", k.source.Name, err)
	}
	return nil
}

func (k *kernel) run(l *device.Launch) error {
	if len(l.Args) != len(k.source.Params) {
		return fmt.Errorf("%d arguments for %d parameters", len(l.Args), len(k.source.Params))
	}
	if l.Global[0] == 0 || l.Global[1] == 0 || l.Global[2] == 0 {
		return nil
	}
	if size := l.Local[0] * l.Local[1] * l.Local[2]; size == 0 || max(size, l.Local[0], l.Local[1], l.Local[2]) > abi.MaxGroupSize {
		return fmt.Errorf("a work-group of %v is not possible", l.Local)
	}
	tiled, studied := *l, k.axes.costs.Load() != nil
	first := k.choose(&tiled)
	if !studied && first.err == nil && k.studyAxes(first, l) {
		tiled = *l
		first = k.choose(&tiled)
	}
	if l = &tiled; first.err != nil {
		return first.err
	}
	v := k.hottest(first, l)
	if v.err != nil {
		return v.err
	}
	defer first.heat.record(l, now())
	c := k.program.cpu
	r := c.runners.get()
	defer c.runners.put(r)
	if err := r.job.describe(l, v); err != nil {
		return err
	}
	r.job.poisons = c.poisons
	if err := r.bindArguments(k, v, l.Args); err != nil {
		return err
	}
	if !v.Prints {
		return c.pool.runUntil(l.Context, &r.job, &r.thread, &v.itemCost)
	}
	buffer, err := r.output.Reserve(printf.BufferSize)
	if err != nil {
		return fmt.Errorf("printf: %w", err)
	}
	r.job.group.Printf = hostmem.Address(buffer)
	defer k.print(buffer, l) // also after a fault, when it is wanted most
	return c.pool.runUntil(l.Context, &r.job, &r.thread, &v.itemCost)
}

func (k *kernel) print(buffer []byte, l *device.Launch) {
	text, complete := printf.Drain(buffer)
	output := l.Output
	if output == nil {
		output = os.Stdout
	}
	if len(text) > 0 {
		_, _ = output.Write(text) // as in C, lost output does not stop the program
	}
	if !complete {
		device.WarnOfLostOutput(k.source.Name)
	}
}

func (j *job) describe(l *device.Launch, v *variant) error {
	j.code, j.privateBytes = v.code, v.code.privateBytes(l.Local)
	j.group = abi.Group{WorkDim: uint64(l.Dims), GlobalSize: l.Global, GlobalOffset: l.Offset, EnqueuedSize: l.Local}
	j.groups = 1
	for dim, size := range l.Global {
		j.group.NumGroups[dim] = (size-1)/l.Local[dim] + 1
		j.lastSize[dim] = (size-1)%l.Local[dim] + 1
		var overflow uint64
		if overflow, j.groups = bits.Mul64(j.groups, j.group.NumGroups[dim]); overflow != 0 {
			return errors.New("the launch has 2^64 work-groups or more")
		}
	}
	return nil
}

const imageBytes = int(unsafe.Sizeof(abi.Image{}))

// bindArguments fills the argument block, which the descriptions of images follow, and lays out local memory.
func (r *runner) bindArguments(k *kernel, v *variant, args []device.Arg) error {
	nextImage := abi.AlignUp(k.argBytes, 8)
	block, err := r.args.Reserve(nextImage + len(args)*imageBytes)
	if err != nil {
		return fmt.Errorf("arguments: %w", err)
	}
	localBytes := v.LocalBytes
	for i := range args {
		arg, param, place := &args[i], &k.source.Params[i], block[k.argOffsets[i]:]
		switch {
		case !param.Type.IsPtr() || abi.InBlock(param):
			size, _ := abi.ArgSize(param)
			clear(place[copy(place[:size], arg.Value):size])
		case param.Type.Space == ir.SpaceLocal:
			localBytes = abi.AlignUp(localBytes, abi.MaxAlign)
			binary.LittleEndian.PutUint64(place, uint64(localBytes))
			localBytes = device.AddSizes(localBytes, int64(arg.LocalSize))
		case param.Decl != nil && param.Decl.Kind == ir.DeclImage:
			image := block[nextImage:][:imageBytes]
			nextImage += imageBytes
			copy(image, arg.Value)
			binary.LittleEndian.PutUint64(image[unsafe.Offsetof(abi.Image{}.Data):], hostmem.Address(arg.Memory))
			binary.LittleEndian.PutUint64(place, hostmem.Address(image))
		default:
			binary.LittleEndian.PutUint64(place, hostmem.Address(arg.Memory))
		}
	}
	r.job.group.Args, r.job.localBytes = hostmem.Address(block), localBytes
	return nil
}

const (
	// Memory starts at minScratch, so that it seldom has to grow. Above maxScratch it is not kept.
	minScratch = 256 << 10
	maxScratch = 64 << 20
)

// enter readies t for j's groups.
func (t *thread) enter(j *job) error {
	private, err := t.private.Reserve(max(j.privateBytes, minScratch))
	if err != nil {
		return fmt.Errorf("private memory: %w", err)
	}
	local, err := t.local.Reserve(max(j.localBytes, minScratch))
	if err != nil {
		return fmt.Errorf("local memory: %w", err)
	}
	if j.poisons {
		poison(local[:j.localBytes])
		poison(private[len(private)-min(j.privateBytes, minScratch):])
	}
	t.Group, t.brake = j.group, j.brake
	t.Group.Private, t.Group.PrivateBytes = hostmem.Address(private), uint64(len(private))
	t.Group.Local, t.Group.LocalBytes = hostmem.Address(local), uint64(len(local))
	return nil
}

func poison(memory []byte) {
	for done := copy(memory, "\xa5"); done < len(memory); done *= 2 {
		copy(memory[done:], memory[:done])
	}
}

func (t *thread) leave() {
	t.brake, t.loan = nil, nil // or an idle thread would keep a released program
	if t.private.Size() > maxScratch {
		t.private.Free()
	}
}

// runGroups runs the groups numbered from first up to end, in runs that have one size and lie in one row.
func (t *thread) runGroups(j *job, first, end uint64) error {
	g, counts := &t.Group, &j.group.NumGroups
	row := first / counts[0]
	id := [3]uint64{first % counts[0], row % counts[1], row / counts[1]}
	for first < end {
		g.GroupID, g.LocalSize = id, g.EnqueuedSize
		for dim := range id {
			if id[dim] == counts[dim]-1 {
				g.LocalSize[dim] = j.lastSize[dim]
			}
		}
		count := counts[0] - id[0]
		if g.LocalSize[0] != j.lastSize[0] {
			count--
		}
		count = min(count, end-first)
		g.Count = count
		if err := j.code.run(t); err != nil {
			return err
		}
		first, id[0] = first+count, id[0]+count
		for dim := 0; dim < 2 && id[dim] == counts[dim]; dim++ {
			id[dim], id[dim+1] = 0, id[dim+1]+1
		}
	}
	return nil
}
