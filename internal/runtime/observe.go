package runtime

// This file shows chosen launches to a tool, at the moment when each could start.

import (
	"errors"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Observer is asked as each launch is enqueued. If it returns a function, the launch waits until that
// has seen it.
type Observer func(kernel string) func(*Snapshot)

// Observe gives a platform that is not yet in use an observer, which may be nil.
func (p *Platform) Observe(o Observer) { p.observer = o }

// Snapshot is a launch that is about to start. Its bytes are the application's own, and last only
// while the observer has it.
type Snapshot struct {
	Program *compile.Program
	Kernel  *ir.Func
	Range   Range
	Args    []SnapshotArg
	SVM     [][]byte // the allocations that the kernel may reach

	loaded device.Program
}

// SnapshotArg is an argument, with what the runtime knows of its memory object.
type SnapshotArg struct {
	device.Arg
	Flags     uint64
	Unwritten bool // no command has touched it
	Format    ImageFormat
	Image     *ImageDesc // with 1 for the sizes that its type lacks, and the number of slices as Depth
}

// Variable returns where a program-scope variable is on the launch's device, and its contents.
func (s *Snapshot) Variable(g *ir.Global) (address uint64, data []byte, err error) {
	return readVariable(s.loaded, g)
}

// Variable returns the contents of a program-scope variable on a device that the kernel was built for.
// No launch of the program may be running there.
func (k *Kernel) Variable(d *Device, g *ir.Global) ([]byte, error) {
	_, data, err := readVariable(k.on(d).executable.loaded, g)
	return data, err
}

func readVariable(p device.Program, g *ir.Global) (address uint64, data []byte, err error) {
	if reader, ok := p.(device.VariableReader); ok {
		return reader.ReadVariable(g)
	}
	return 0, nil, errors.New("the device does not show its variables")
}

// observe enqueues a command that shows a launch to the observer. It returns nil if there is no call
// for one, or if the launch is going to be refused.
func (q *Queue) observe(k *Kernel, b *binding, r Range, after []*Event) *Event {
	if q.checkWaitList(after) != nil {
		return nil
	}
	look := q.context.platform().observer(k.function.Name)
	if look == nil {
		return nil
	}
	v := k.on(q.device)
	s := &Snapshot{
		Program: v.executable.linked, Kernel: v.function, loaded: v.executable.loaded,
		Range: Range{r.Dims, slices.Clone(r.Offset), slices.Clone(r.Global), slices.Clone(r.Local)},
	}
	t := q.onHost(func() error {
		for i := 0; i < len(s.Args) && q.context.notesUse(); i++ {
			_, s.Args[i].Unwritten = checkedLaunch{q.context, b}.Buffer(i)
		}
		look(s)
		return nil
	})
	shared := slices.Clone(b.indirect)
	if len(q.context.cards) == 0 { // a kernel then reaches all, listed or not
		q.context.svm.mu.RLock()
		shared = slices.Clone(q.context.svm.allocations)
		q.context.svm.mu.RUnlock()
	}
	for i, state := range b.states {
		s.Args = append(s.Args, SnapshotArg{Arg: b.args[i]})
		if state.owner == nil {
			continue
		}
		switch owner := state.owner.self.(type) {
		case *Mem:
			t.use(owner.copies, owner.data, nil, reads)
			s.Args[i].describe(owner)
		case *svmAllocation:
			shared = append(shared, owner)
		}
	}
	uses := slices.Clone(b.uses)
	for _, a := range shared {
		if a.addIfAlive(oneHold) { // another thread may be freeing it
			defer a.drop()
			t.use(a.copies, a.data, nil, reads)
			uses, s.SVM = append(uses, &a.counted), append(s.SVM, a.data)
		}
	}
	e, _ := q.enqueueTask(cl.CommandNativeKernel, When{After: after}, uses, t) // the launch meets any error too
	return e
}

func (a *SnapshotArg) describe(m *Mem) {
	a.Flags = m.flags
	if im := m.image; im != nil {
		a.Format = im.format
		a.Image = &ImageDesc{Type: m.kind, Width: im.width, Height: im.height, Depth: im.slices, RowPitch: im.rowPitch, SlicePitch: im.slicePitch}
	}
}
