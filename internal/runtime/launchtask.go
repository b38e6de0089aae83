package runtime

// This file makes a task of a launch in a context with cards. A card starts a small kernel in a few
// microseconds, so what the host spends here shows.

import (
	"slices"
	"sync/atomic"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// launchRoom is what a launch needs until it has started. Its kernel then keeps it for the next, which
// needs no planning if it is the same.
type launchRoom struct {
	device.Launch
	task
	addresses []uint64
	loaded    device.Kernel
	start     func() error

	// What it was planned for, if Serial is not 0.
	queue   *Queue
	binding *binding
	asked   Range
}

var launchSerials atomic.Uint64

func (k *Kernel) takeRoom() *launchRoom {
	room := k.room.Swap(nil)
	if room == nil {
		room = new(launchRoom)
		room.work = func() error {
			defer k.room.Store(room)
			return room.start()
		}
	}
	return room
}

// holds reports whether the room has this very launch planned.
func (room *launchRoom) holds(q *Queue, k *Kernel, r *Range) bool {
	asked := &room.asked
	return room.Serial != 0 && room.queue == q && room.binding == k.snapshot() && room.SVM == q.context.svm.used.Load() &&
		asked.Dims == r.Dims && slices.Equal(asked.Global, r.Global) && slices.Equal(asked.Local, r.Local) && slices.Equal(asked.Offset, r.Offset)
}

// furnish completes a room whose launch has been planned.
func (room *launchRoom) furnish(q *Queue, k *Kernel, b *binding, r *Range) (err error) {
	room.queue, room.binding, room.loaded, room.accesses = q, b, k.on(q.device).loaded, room.accesses[:0]
	if q.card != nil {
		room.addresses = append(room.addresses[:0], make([]uint64, len(b.args))...)
		room.Addresses = room.addresses
	}
	for i, state := range b.states {
		if state.owner == nil {
			continue
		}
		var m *copies
		switch owner := state.owner.self.(type) {
		case *Mem:
			m = owner.copies
			room.use(m, owner.data, q.card, owner.accessBy(&k.function.Params[i]))
		case *svmAllocation:
			m = owner.copies
			room.use(m, owner.data, q.card, updates)
		}
		if q.card != nil {
			if room.Addresses[i], err = m.address(q.card, b.args[i].Memory); err != nil {
				return err
			}
		}
	}
	for _, a := range b.indirect {
		room.use(a.copies, a.data, q.card, updates)
	}
	old := &room.asked
	room.asked = Range{r.Dims, append(old.Offset[:0], r.Offset...), append(old.Global[:0], r.Global...), append(old.Local[:0], r.Local...)}
	room.Serial = launchSerials.Add(1)
	return nil
}

func (room *launchRoom) enqueue(command uint32, when When) (_ *Event, err error) {
	q := room.queue
	if q.card == nil {
		room.start, room.waits = runner(room.loaded, &room.Launch), false
	} else if room.start, room.waits, err = q.stream.Prepare(room.loaded, &room.Launch); err != nil {
		return nil, resourceError(err)
	}
	return q.enqueueTask(command, when, room.binding.uses, room.task)
}

// accessBy returns what a kernel may do with an argument. Programs do write to buffers that they have
// called read-only, so the flag is believed only where something is gained.
func (m *Mem) accessBy(p *ir.Param) accessMode {
	believed := len(m.context.devices) > 1 || m.flags&cl.MemUseHostPtr != 0
	if p.Access == ir.AccessRead || p.Type.Space == ir.SpaceConstant || believed && m.flags&cl.MemReadOnly != 0 {
		return reads
	}
	return updates
}
