package runtime

// This file has events: their status, their callbacks, and waiting for them.

import (
	"slices"
	"sync/atomic"

	"github.com/trefoil-cl/trefoil/internal/cl"
)

// Event is a command and its progress, or a user event. It starts as CL_SUBMITTED.
type Event struct {
	counted
	queue   *Queue // nil for a user event
	command uint32
	status  atomic.Int32
	work    func() error
	uses    []*counted
	flight  *flight // on a card's queue, in place of work

	queuedAt, startedAt, endedAt uint64

	// The scheduler's lock guards the rest.
	number     uint64      // in its queue
	blockers   int         // unfinished events that it waits for
	after      []*Event    // those events, and some that have ended
	dependents []dependent // the events that wait for it
	awaited    bool        // a thread sleeps until it ends
	failure    error
	callbacks  []eventCallback

	// Most commands wait for one event and have one waiting, and so need no more than this.
	firstAfter     [1]*Event
	firstDependent [1]dependent
}

type dependent struct {
	event *Event
	// listed: it waits by its wait list, not just by its place in a queue, and so shares a failure.
	listed bool
}

type eventCallback struct {
	status int32
	call   func(status int32)
}

func (q *Queue) newEvent(command uint32, uses []*counted, work func() error, f *flight) *Event {
	var e *Event
	if f != nil {
		e = &f.event
	} else {
		e = new(Event)
	}
	e.queue, e.command, e.uses, e.work, e.flight = q, command, uses, work, f
	e.begin(q.context)
	e.hold() // until the command ends
	q.hold()
	e.queuedAt = e.timestamp()
	return e
}

// NewUserEvent returns an event that ends when SetStatus says so.
func (c *Context) NewUserEvent() *Event {
	e := &Event{command: cl.CommandUser}
	e.begin(c)
	c.hold()
	return e
}

func (e *Event) begin(c *Context) {
	e.init(e, c)
	e.status.Store(cl.Submitted)
	e.after, e.dependents = e.firstAfter[:0], e.firstDependent[:0]
}

func (e *Event) invalid() cl.Code { return cl.InvalidEvent }

func (e *Event) destroy() {
	if e.flight != nil {
		e.flight.free()
	}
	if e.queue != nil {
		e.queue.drop()
	} else {
		e.context.drop()
	}
}

func (e *Event) ended() bool { return e.status.Load() <= cl.Complete }

// untaken reports whether no thread has begun to run the command.
func (e *Event) untaken() bool {
	return e.status.Load() == cl.Submitted && (e.flight == nil || !e.flight.taken)
}

func (e *Event) profiled() bool { return e.queue != nil && e.queue.profiling() }

func (e *Event) timestamp() uint64 {
	if !e.profiled() {
		return 0
	}
	return e.context.platform().Now()
}

// SetStatus ends a user event, with CL_COMPLETE or a negative number.
func (e *Event) SetStatus(status int32) error {
	if e.queue != nil {
		return Errorf(cl.InvalidEvent, "the event is not a user event")
	}
	if status > cl.Complete {
		return Errorf(cl.InvalidValue, "status %d is neither CL_COMPLETE nor negative", status)
	}
	s := &e.context.scheduler
	s.mu.Lock()
	if e.ended() {
		s.mu.Unlock()
		return Errorf(cl.InvalidOperation, "the event's status has been set before")
	}
	if status < cl.Complete {
		e.failure = Errorf(cl.Code(status), "a user event was given this status")
	}
	callbacks := e.callbacks
	e.callbacks = nil
	s.end(e, nil)
	s.mu.Unlock()
	for _, c := range callbacks {
		e.call(c)
	}
	return nil
}

// OnStatus has f called once the event has reached status, or has failed. If that is so already, f
// is called before OnStatus returns.
func (e *Event) OnStatus(status int32, f func(status int32)) error {
	if f == nil {
		return Errorf(cl.InvalidValue, "the callback is null")
	}
	if status != cl.Submitted && status != cl.Running && status != cl.Complete {
		return Errorf(cl.InvalidValue, "status %d is none of CL_SUBMITTED, CL_RUNNING and CL_COMPLETE", status)
	}
	callback := eventCallback{status, f}
	e.hold() // until the callback returns
	s := &e.context.scheduler
	s.mu.Lock()
	reached := e.status.Load() <= status
	if !reached {
		e.callbacks = append(e.callbacks, callback)
		if e.queue != nil {
			e.queue.flush()
			e.hurry()
		}
	}
	s.mu.Unlock()
	if reached {
		e.call(callback)
	}
	return nil
}

func (e *Event) call(c eventCallback) {
	if status := e.status.Load(); status < cl.Complete {
		c.call(status)
	} else {
		c.call(c.status)
	}
	e.drop()
}

// advance changes the status, and sends off the callbacks that are due.
func (e *Event) advance(status int32) {
	e.status.Store(status)
	if len(e.callbacks) == 0 {
		return
	}
	e.callbacks = slices.DeleteFunc(e.callbacks, func(c eventCallback) bool {
		due := status <= c.status
		if due {
			e.context.callbacks.add(func() { e.call(c) })
		}
		return due
	})
}

// Wait runs or waits for the events' commands, and fails if one of them did.
func Wait(events ...*Event) error {
	if err := checkEvents(events); err != nil {
		return err
	}
	defer events[0].context.callbacks.settle()
	s := &events[0].context.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	var first error
	for _, e := range events {
		s.await(e)
		if e.queue != nil {
			e.queue.attend()
		}
		if err := e.takeFailure(); first == nil {
			first = err
		}
	}
	return first
}

func checkEvents(events []*Event) error {
	if len(events) == 0 {
		return Errorf(cl.InvalidValue, "the list of events is empty")
	}
	for i, e := range events {
		if e == nil {
			return Errorf(cl.InvalidEvent, "entry %d of the list is not an event", i)
		}
		if e.context != events[0].context {
			return Errorf(cl.InvalidContext, "events 0 and %d belong to different contexts", i)
		}
	}
	return nil
}

// takeFailure returns the error for a wait on an event that has ended.
func (e *Event) takeFailure() error {
	if e.failure == nil {
		return nil
	}
	if e.queue != nil {
		_ = e.queue.takeFailure() // this error tells the application
	}
	return failedWait(e.failure)
}

// failedWait is the failure of whatever waited for an event that failed with cause.
func failedWait(cause error) error {
	if CodeOf(cause) == cl.ExecStatusErrorForEventsInWaitList {
		return cause
	}
	return &caused{Errorf(cl.ExecStatusErrorForEventsInWaitList, "%v", cause), cause}
}

// Info answers a cl_event_info query.
func (e *Event) Info(param uint32) (any, error) {
	switch param {
	case cl.EventCommandQueue:
		return orNil(e.queue), nil
	case cl.EventContext:
		return e.context, nil
	case cl.EventCommandType:
		return e.command, nil
	case cl.EventReferenceCount:
		return e.references(), nil
	case cl.EventCommandExecutionStatus:
		if e.status.Load() == cl.Submitted && e.queue != nil {
			e.queue.poll() // as the caller is likely to be doing
		}
		return e.status.Load(), nil
	}
	return nil, unknownQuery("an event", param)
}

// Profile answers a cl_profiling_info query, in nanoseconds.
func (e *Event) Profile(param uint32) (uint64, error) {
	if !e.profiled() {
		return 0, Errorf(cl.ProfilingInfoNotAvailable, "the event is not of a queue with CL_QUEUE_PROFILING_ENABLE")
	}
	if e.status.Load() != cl.Complete {
		return 0, Errorf(cl.ProfilingInfoNotAvailable, "the command has not completed")
	}
	switch param {
	case cl.ProfilingCommandQueued, cl.ProfilingCommandSubmit:
		return e.queuedAt, nil
	case cl.ProfilingCommandStart:
		return e.startedAt, nil
	case cl.ProfilingCommandEnd, cl.ProfilingCommandComplete:
		return e.endedAt, nil
	}
	return 0, unknownQuery("an event's profile", param)
}
