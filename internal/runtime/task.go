package runtime

// This file has the commands of a context with cards, as tasks that say which memory they use.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/device"
)

// task is the work of a command. On a card's queue, work adds it to the stream.
type task struct {
	accesses []access
	work     func() error // may be nil
	// waits says that work waits for the card, and so is not for a call that should return at once.
	waits bool
}

// use adds an access, unless the part is the application's own memory.
func (t *task) use(m *copies, part []byte, at *card, mode accessMode) {
	if m != nil && len(part) > 0 {
		t.accesses = append(t.accesses, access{m, part, at, mode})
	}
}

// overwrite adds the access that sets all of a box. What lies between its rows must be kept.
func (t *task) overwrite(b *box, at *card) {
	if b.dense() {
		t.use(b.in, b.data, at, writes)
	} else {
		t.use(b.in, b.data, at, updates)
	}
}

func (t *task) gather(q *Queue) error {
	for i := range t.accesses {
		if err := t.accesses[i].begin(q); err != nil {
			return err
		}
	}
	return nil
}

func (t *task) prompt() bool {
	return !t.waits && !slices.ContainsFunc(t.accesses, func(a access) bool { return !a.ready() })
}

// onHost returns the task of doing work on the host, once the queue's earlier commands are done.
func (q *Queue) onHost(work func() error) task {
	if q.card == nil || work == nil {
		return task{work: work}
	}
	return task{waits: true, work: func() error {
		if err := q.stream.Wait(); err != nil {
			return err
		}
		return work()
	}}
}

func (q *Queue) enqueueTask(command uint32, when When, uses []*counted, t task) (*Event, error) {
	if q.card != nil {
		return q.add(command, when, uses, nil, newFlight(t, !when.Unwatched))
	}
	if len(t.accesses) == 0 {
		return q.enqueue(command, when, uses, t.work)
	}
	return q.enqueue(command, when, uses, q.afterGathering(t))
}

func (q *Queue) afterGathering(t task) func() error {
	return func() error {
		if err := t.gather(q); err != nil || t.work == nil {
			return err
		}
		return t.work()
	}
}

// submit is enqueueTask for the results of a function that makes a task.
func (q *Queue) submit(command uint32, when When, uses []*counted) func(task, error) (*Event, error) {
	return func(t task, err error) (*Event, error) {
		if err != nil {
			return nil, err
		}
		return q.enqueueTask(command, when, uses, t)
	}
}

// locate returns a box as the queue's card sees it.
func (q *Queue) locate(b *box) (p device.Place, err error) {
	p = device.Place{RowPitch: b.rowPitch, SlicePitch: b.slicePitch}
	if b.in == nil {
		p.Host = b.data
	} else {
		p.Address, err = b.in.address(q.card, b.data)
	}
	return p, err
}

func (b *box) size() device.Extent { return device.Extent{b.width, b.rows, b.slices} }

func (q *Queue) copyTask(dst, src box) (t task, err error) {
	if q.card == nil || dst.in == nil && src.in == nil {
		t = q.onHost(func() error { return copyBox(&dst, &src) })
	} else {
		to, err := q.locate(&dst)
		if err != nil {
			return t, err
		}
		from, err := q.locate(&src)
		if err != nil {
			return t, err
		}
		size := dst.size()
		t = task{waits: q.stream.CopyWaits(to, from, size), work: func() error { return q.stream.Copy(to, from, size) }}
	}
	t.use(src.in, src.data, q.card, reads)
	t.overwrite(&dst, q.card)
	return t, nil
}

func (q *Queue) fillTask(dst box, pattern []byte) (t task, err error) {
	if q.card == nil || dst.in == nil {
		t = q.onHost(func() error { return fillBox(&dst, pattern) })
	} else {
		to, err := q.locate(&dst)
		if err != nil {
			return t, err
		}
		t.work = func() error { return q.stream.Fill(to, dst.size(), pattern) }
	}
	t.overwrite(&dst, q.card)
	return t, nil
}

// mapTask brings a region to the host's copy, which is what a map gives.
func (q *Queue) mapTask(region box, flags uint64) (t task, err error) {
	m := region.in
	if m == nil || m.inPlace {
		return t, nil
	}
	if q.card != nil {
		m.pinForMap(q.card, region.width*region.allRows())
	}
	switch {
	case flags == cl.MapWriteInvalidateRegion:
	case q.card == nil || region.dense():
		t.use(m, region.data, nil, reads)
	default: // the bytes between its rows may be many, and may be mapped too
		return q.copyTask(region.owned(nil), region)
	}
	return t, nil
}

// unmapTask takes what the host has written in a region to the queue's device.
func (q *Queue) unmapTask(written box) (t task, err error) {
	m := written.in
	switch {
	case m == nil || m.inPlace:
	case q.card == nil && written.dense():
		t.use(m, written.data, nil, writes)
	case q.card == nil:
		for i := range written.allRows() {
			t.use(m, written.row(i), nil, writes)
		}
	default:
		if t, err = q.copyTask(written, written.owned(nil)); err != nil || !written.dense() {
			return t, err
		}
		upload := t.work
		t.work = func() error {
			m.alsoOnHost(written.data)
			return upload()
		}
	}
	return t, nil
}

// migrate adds the move of a part to the queue's device, or with CL_MIGRATE_MEM_OBJECT_HOST to the host.
func (q *Queue) migrate(t *task, m *copies, part []byte, flags uint64) error {
	at, mode := q.card, reads
	if flags&cl.MigrateMemObjectHost != 0 {
		at = nil
	}
	if flags&cl.MigrateMemObjectContentUndefined != 0 {
		mode = writes
	}
	if m == nil || m.unwatched { // that is where it must stay
		return nil
	}
	t.use(m, part, at, mode)
	if at == nil {
		return nil
	}
	_, err := m.address(at, part)
	return err
}
