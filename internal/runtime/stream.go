package runtime

// This file runs the commands of a card's queue. A command is issued, which puts it in the queue's
// stream and lets those behind it follow. It is then in flight, and it lands, and ends, when the card
// is known to have passed it:
//
//   - a thread that waits for it waits on the card;
//   - if a callback or another queue waits for it, a goroutine does;
//   - otherwise a thread that enqueues more looks now and then, or else a timer.
//
// All functions here but those of flight need the scheduler's lock.

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/trefoil-cl/trefoil/internal/device"
)

const (
	sweepPeriod = 5 * time.Millisecond
	anchorLife  = 10 * time.Millisecond
	// A mark costs about as much as a launch. One in markPeriod commands gets one unasked, so that those
	// of a stream that never runs dry land too.
	markPeriod = 64
)

// flight is a command of a card's queue.
type flight struct {
	event Event // so that both take one allocation
	task
	watched       bool // the application has its event
	taken, issued bool
	// private says that only its queue's list of commands in flight, and its fence, know the event.
	private bool

	start, end device.Mark // either may be nil
	issuedAt   uint64
	previous   *Event // for a profile: the command that was in flight before it
}

// spareFlights spares a run of launches from touching fresh memory, which would be a large part of
// their cost on the host.
var spareFlights = sync.Pool{New: func() any { return new(flight) }}

func newFlight(t task, watched bool) *flight {
	f := spareFlights.Get().(*flight)
	f.task, f.watched = t, watched
	return f
}

// recycle takes an event that has been disposed of.
func (f *flight) recycle() {
	e := &f.event
	if !f.private || e.failure != nil {
		return
	}
	if e.queue.fence == e {
		e.queue.fence = nil
	}
	*f = flight{}
	spareFlights.Put(f)
}

// streamState is the part of a queue that only a card's has.
type streamState struct {
	card   *card
	stream device.Stream

	// The scheduler's lock guards the rest.
	flying   []*Event // in the stream's order
	spare    []*Event // for flying to go on in, when it runs empty
	issuing  bool     // a thread is adding to the stream
	retiring bool     // a thread is ending the first of flying
	watching bool     // a goroutine is landing what others wait for
	sweeper  *time.Timer
	sweeping bool   // the timer is set
	swept    uint64 // issued, when it was set
	told     string // the last failure that the context heard of

	// For profiles: a mark whose time on the host's clock is known, and when the last command ended.
	anchor              device.Mark
	anchoredAt, lastEnd uint64
}

func (e *Event) inFlight() bool { return e.flight != nil && e.flight.issued && !e.ended() }

// releases reports whether a later command need not wait for e any more.
func (e *Event) releases(later *Event) bool {
	return e.ended() || e.flight != nil && e.flight.issued && e.queue == later.queue
}

// issue is run for a card's queue.
func (s *scheduler) issue(e *Event, own *Queue) {
	q, f := e.queue, e.flight
	cancelled := e.failure != nil
	f.taken, q.issuing = true, true
	q.ready.first() // lets go of e
	if n := len(q.flying); n > 0 && q.profiling() {
		f.previous = q.flying[n-1]
		f.previous.hold()
	}
	s.mu.Unlock()

	var err error
	if !cancelled {
		err = resourceError(Guard(func() error { return f.enter(q, e.number%markPeriod == 0) }))
	}
	if err != nil {
		e.context.reportFailure(err)
	}

	s.mu.Lock()
	if err != nil {
		e.failure, q.told = err, err.Error()
		q.recordFailure(err)
	}
	f.issued, q.issuing = true, false
	q.flying = append(q.flying, e)
	e.dependents = slices.DeleteFunc(e.dependents, func(d dependent) bool {
		if d.event.queue == q {
			d.event.unblock(e, d.listed)
		}
		return d.event.queue == q
	})
	e.hurry()
	q.sweepLater()
	if q != own {
		q.attend()
	}
	if e.number%markPeriod == 0 {
		s.poll(q)
	}
}

// enter puts the command in the stream. A profile leaves out the moves that it needs first.
func (f *flight) enter(q *Queue, marked bool) (err error) {
	if err := f.gather(q); err != nil {
		return err
	}
	timed := q.profiling()
	if timed {
		if err := q.renewAnchor(f); err != nil {
			return err
		}
		f.issuedAt = q.context.platform().Now()
		if f.start, err = q.stream.Mark(true); err != nil {
			return err
		}
	}
	if f.work != nil {
		if err := f.work(); err != nil {
			return err
		}
	}
	if f.watched || timed || marked {
		f.end, err = q.stream.Mark(timed)
	}
	return err
}

func (f *flight) free() {
	for _, mark := range [...]device.Mark{f.start, f.end} {
		if mark != nil {
			mark.Free()
		}
	}
}

// wanted reports whether something waits for e that will not itself wait on the card.
func (e *Event) wanted() bool { return e.awaited || len(e.callbacks) > 0 || len(e.dependents) > 0 }

// hurry makes sure that a command that is wanted ends as soon as it can.
func (e *Event) hurry() {
	if q := e.queue; e.inFlight() && e.wanted() && !q.watching {
		q.watching = true
		go q.watch()
	}
}

func (q *Queue) watch() {
	s := &q.context.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		i := slices.IndexFunc(q.flying, (*Event).wanted)
		if i < 0 {
			q.watching = false
			return
		}
		s.land(q.flying[i])
	}
}

// progress returns what tells that a command in flight is done, and the last command of which it tells.
func (e *Event) progress() (device.Progress, *Event) {
	if e.flight.end != nil {
		return e.flight.end, e
	}
	return e.queue.stream, e.queue.flying[len(e.queue.flying)-1]
}

// land waits for a command in flight, and ends it.
func (s *scheduler) land(e *Event) {
	q := e.queue
	progress, last := e.progress()
	last.hold()
	s.mu.Unlock()
	err := progress.Wait()
	s.mu.Lock()
	for q.retiring && !last.ended() {
		s.finished.Wait()
	}
	s.retire(last, err)
	s.drop(last)
}

// poll ends the commands that the card has passed, without waiting.
func (s *scheduler) poll(q *Queue) {
	for landed := true; landed && len(q.flying) > 0; {
		marked := max(slices.IndexFunc(q.flying, func(e *Event) bool { return e.flight.end != nil }), 0)
		progress, last := q.flying[marked].progress()
		last.hold()
		s.mu.Unlock()
		done, err := progress.Done()
		s.mu.Lock()
		if landed = (done || err != nil) && !q.retiring; landed {
			s.retire(last, err)
		}
		s.drop(last)
	}
}

func (q *Queue) sweepLater() {
	switch {
	case q.sweeping || len(q.flying) == 0:
		return
	case q.sweeper == nil:
		q.sweeper = time.AfterFunc(sweepPeriod, q.sweep)
	default:
		q.sweeper.Reset(sweepPeriod)
	}
	q.sweeping, q.swept = true, q.issued
}

func (q *Queue) sweep() {
	s := &q.context.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	if q.swept == q.issued { // a thread that is still enqueuing looks for itself, and is not held up
		s.poll(q)
	}
	q.sweeping = false
	q.sweepLater()
}

// retire ends the commands in flight up to last. If the card failed, it is not known at which of them.
func (s *scheduler) retire(last *Event, err error) {
	if last.ended() {
		return
	}
	q := last.queue
	landed := q.flying[:slices.Index(q.flying, last)+1]
	q.retiring = true
	told := q.told
	s.mu.Unlock()

	for _, e := range landed {
		if err == nil && e.flight.start != nil && e.flight.end != nil {
			err = e.measure()
		}
		dropAll(e.uses)
		if previous := e.flight.previous; previous != nil {
			previous.drop()
		}
		e.uses, e.flight.task, e.flight.previous = nil, task{}, nil
	}
	if err = resourceError(err); err != nil && err.Error() != told {
		q.context.reportFailure(err)
	}

	s.mu.Lock()
	if err != nil {
		q.told = err.Error()
		q.recordFailure(err)
	}
	for _, e := range landed {
		e.failure = cmp.Or(e.failure, err)
		s.end(e, nil)
	}
	q.flying, q.retiring = q.flying[len(landed):], false
	emptied := len(q.flying) == 0
	if emptied {
		q.flying, q.spare = q.spare, nil
	}
	s.finished.Broadcast()
	for _, e := range landed {
		s.drop(e)
	}
	if clear(landed); emptied {
		q.spare = landed[:0]
	}
}

// renewAnchor compares the card's clock with the host's, if no command is in flight and they have had
// time to drift.
func (q *Queue) renewAnchor(f *flight) error {
	clock := q.context.platform()
	if q.anchor != nil && (f.previous != nil || clock.Now()-q.anchoredAt < uint64(anchorLife)) {
		return nil
	}
	mark, err := q.stream.Mark(true)
	if err != nil {
		return err
	}
	if q.anchor != nil {
		q.anchor.Free()
	}
	err = mark.Wait()
	q.anchor, q.anchoredAt = mark, clock.Now()
	return err
}

// measure puts a command's times on the host's clock. The card only tells the time between marks, and
// less exactly the longer that is, so it counts from the command before if that was in flight.
func (e *Event) measure() error {
	q, f := e.queue, e.flight
	base, baseAt := q.anchor, q.anchoredAt
	if p := f.previous; p != nil && p.endedAt != 0 {
		base, baseAt = p.flight.end, p.endedAt
	}
	gap, gapErr := f.start.Since(base)
	took, err := f.end.Since(f.start)
	if err := cmp.Or(gapErr, err); err != nil {
		return err
	}
	duration, now := uint64(max(took, 1)), q.context.platform().Now()
	e.startedAt = max(min(baseAt+uint64(max(gap, 0)), now-min(duration, now)), f.issuedAt, q.lastEnd)
	e.endedAt = e.startedAt + duration
	q.lastEnd = e.endedAt
	return nil
}
