package runtime

// This file turns the order of a queue into dependencies between events. schedule.go runs them.

import (
	"math"
	"slices"
	"time"

	"github.com/trefoil-cl/trefoil/internal/cl"
)

// Queue is a command queue on the host.
type Queue struct {
	counted
	device     *Device
	flags      uint64
	properties Properties
	streamState

	// The scheduler's lock guards the rest.
	issued  uint64   // commands so far; they are numbered from 1
	flushed uint64   // commands up to this one start as soon as they can
	fence   *Event   // every later command waits for it
	open    []*Event // out of order only: the commands that no later one is known to wait for
	ready   readyList
	working bool // a goroutine is running the ready commands
	timer   *time.Timer
	timing  bool   // the timer is set
	timed   uint64 // issued, when it was set

	// After a command fails, those behind it in an in-order queue would compute from its missing
	// results. They are cancelled, until a wait has told the application.
	failure       error // not yet told
	cancelThrough uint64
}

// When says when a command may start, and whether the call waits for its end.
type When struct {
	After []*Event // a nil event is an invalid one
	Block bool
	// Unwatched says that the event will only be released, so that a card need not mark its place.
	Unwatched bool
}

// NewQueue returns a queue with the given cl_command_queue_properties bits.
func (c *Context) NewQueue(d *Device, flags uint64) (*Queue, error) {
	if err := c.CheckDevices(d); err != nil {
		return nil, err
	}
	const onDevice = cl.QueueOnDevice | cl.QueueOutOfOrderExecModeEnable
	switch {
	case flags&^hostQueueProperties == 0:
	case flags&^(hostQueueProperties|cl.QueueOnDevice|cl.QueueOnDeviceDefault) == 0 && flags&onDevice == onDevice:
		return nil, Errorf(cl.InvalidQueueProperties, "device-side enqueue is not supported")
	default:
		return nil, Errorf(cl.InvalidValue, "%#x is not a valid set of queue properties", flags)
	}
	q := &Queue{device: d, flags: flags}
	if q.card = c.cardOf(d); q.card != nil {
		var err error
		if q.stream, err = q.card.session.NewStream(); err != nil {
			return nil, resourceError(err)
		}
	}
	q.init(q, c)
	c.hold()
	return q, nil
}

// NewQueueWithProperties is NewQueue with a list of cl_queue_properties.
func (c *Context) NewQueueWithProperties(d *Device, properties Properties) (*Queue, error) {
	if err := c.CheckDevices(d); err != nil {
		return nil, err
	}
	var flags uint64
	var sized bool
	err := properties.each(cl.InvalidValue, func(name, value uint64) bool {
		if name == cl.QueueProperties {
			flags = value
			return true
		}
		sized = true
		return name == cl.QueueSize
	})
	if err != nil {
		return nil, err
	}
	if sized && flags&cl.QueueOnDevice == 0 {
		return nil, Errorf(cl.InvalidValue, "only a queue on the device has a CL_QUEUE_SIZE")
	}
	q, err := c.NewQueue(d, flags)
	if err == nil {
		q.properties = slices.Clone(properties)
	}
	return q, err
}

func (q *Queue) invalid() cl.Code { return cl.InvalidCommandQueue }

func (q *Queue) destroy() {
	if q.anchor != nil {
		q.anchor.Free()
	}
	if q.stream != nil {
		q.stream.Close()
	}
	q.context.drop()
}

// Release flushes the queue, and takes away a reference.
func (q *Queue) Release() error {
	q.Flush()
	return q.counted.Release()
}

// Info answers a cl_command_queue_info query.
func (q *Queue) Info(param uint32) (any, error) {
	switch param {
	case cl.QueueContext:
		return q.context, nil
	case cl.QueueDevice:
		return q.device, nil
	case cl.QueueReferenceCount:
		return q.references(), nil
	case cl.QueueProperties:
		return q.flags, nil
	case cl.QueuePropertiesArray:
		return []uint64(q.properties), nil
	case cl.QueueDeviceDefault:
		return nil, nil
	case cl.QueueSize:
		return nil, Errorf(cl.InvalidCommandQueue, "only a queue on the device has a CL_QUEUE_SIZE")
	}
	return nil, unknownQuery("a queue", param)
}

func (q *Queue) inOrder() bool { return q.flags&cl.QueueOutOfOrderExecModeEnable == 0 }

func (q *Queue) profiling() bool { return q.flags&cl.QueueProfilingEnable != 0 }

// Flush starts the commands enqueued so far, without waiting for them.
func (q *Queue) Flush() {
	s := &q.context.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	q.flush()
}

// poll flushes the queue, and finds out how far a card has come.
func (q *Queue) poll() {
	s := &q.context.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	q.flush()
	s.poll(q)
}

func (q *Queue) flush() {
	q.flushed = q.issued
	q.attend()
}

// Finish runs the commands enqueued so far. It returns the first failure among them of which the
// application has not been told.
func (q *Queue) Finish() error {
	defer q.context.callbacks.settle()
	s := &q.context.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	open := slices.Clone(q.open)
	if last := q.fence; last != nil && !last.ended() {
		last.hold() // or it might be recycled meanwhile
		s.await(last)
		s.drop(last)
	}
	for _, e := range open {
		s.await(e)
	}
	q.attend()
	return q.takeFailure()
}

func (q *Queue) recordFailure(err error) {
	if q.failure == nil {
		q.failure = err
	}
	if q.inOrder() {
		q.cancelThrough = math.MaxUint64
	}
}

func (q *Queue) takeFailure() error {
	err := q.failure
	q.failure, q.cancelThrough = nil, min(q.cancelThrough, q.issued)
	return err
}

// Marker enqueues a command that ends after the given events, or after all earlier commands if
// there are none.
func (q *Queue) Marker(when When) (*Event, error) {
	return q.enqueue(cl.CommandMarker, when, nil, nil)
}

// Barrier is a Marker that also holds back every later command.
func (q *Queue) Barrier(when When) (*Event, error) {
	return q.enqueue(cl.CommandBarrier, when, nil, nil)
}

// WaitForEvents is the Barrier of OpenCL 1.0, which needs events and has error codes of its own.
func (q *Queue) WaitForEvents(events []*Event) (*Event, error) {
	if err := checkEvents(events); err != nil {
		return nil, err
	}
	return q.Barrier(When{After: events})
}

// enqueue adds a command, which holds the objects that it uses until it ends. work may be nil.
func (q *Queue) enqueue(command uint32, when When, uses []*counted, work func() error) (*Event, error) {
	if q.card != nil {
		return q.enqueueTask(command, when, uses, q.onHost(work))
	}
	return q.add(command, when, uses, work, nil)
}

func (q *Queue) add(command uint32, when When, uses []*counted, work func() error, f *flight) (*Event, error) {
	if err := q.checkWaitList(when.After); err != nil {
		return nil, err
	}
	if err := holdAll(uses); err != nil {
		return nil, err
	}
	if q.context.notesUse() && len(uses) > 0 {
		work = notingUse(uses, work)
	}
	e := q.newEvent(command, uses, work, f)
	prompt := f != nil && f.prompt()

	s := &q.context.scheduler
	s.mu.Lock()
	q.issued++
	e.number = q.issued
	for _, earlier := range when.After {
		e.dependOn(earlier, true)
	}
	q.order(e, len(when.After) == 0)
	if e.blockers == 0 && prompt && !q.issuing {
		f.private = !f.watched && q.inOrder()
		s.issue(e, q)
	} else if e.blockers == 0 {
		q.ready.push(e)
	}
	var err error
	if when.Block {
		s.await(e)
		err = e.takeFailure()
	}
	q.attend()
	s.mu.Unlock()
	if when.Block {
		q.context.callbacks.settle()
	}

	if err != nil {
		_ = e.Release() // it has the reference that was meant for the caller
		return nil, err
	}
	return e, nil
}

func (q *Queue) checkWaitList(events []*Event) error {
	for i, e := range events {
		if e == nil {
			return Errorf(cl.InvalidEventWaitList, "entry %d of the wait list is not an event, or the count is wrong", i)
		}
		if e.context != q.context {
			return Errorf(cl.InvalidContext, "event %d of the wait list belongs to another context", i)
		}
	}
	return nil
}

// order makes e wait for the commands that its place in the queue puts before it.
func (q *Queue) order(e *Event, emptyWaitList bool) {
	if q.fence != nil {
		e.dependOn(q.fence, false)
	}
	if q.inOrder() {
		q.fence = e
		return
	}
	if emptyWaitList && (e.command == cl.CommandMarker || e.command == cl.CommandBarrier) {
		for _, earlier := range q.open {
			e.dependOn(earlier, false)
		}
		q.open = nil
	}
	if e.command == cl.CommandBarrier {
		q.fence = e
	}
	if len(q.open) == cap(q.open) {
		q.open = slices.DeleteFunc(q.open, (*Event).ended)
		q.open = slices.Grow(q.open, len(q.open)) // so that pruning stays linear overall
	}
	q.open = append(q.open, e)
}

// checkContext fails if one of a command's objects belongs to another context.
func (q *Queue) checkContext(what string, o Object) error {
	if o.Context() != q.context {
		return Errorf(cl.InvalidContext, "the %s and the queue belong to different contexts", what)
	}
	return nil
}
