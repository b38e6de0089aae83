package runtime

// This file decides who runs a command. Waking another thread costs many times what a small launch
// does, so:
//
//   - a thread that waits runs the commands that it waits for, and no others;
//   - a flush starts a goroutine, one to a queue, which runs commands while any is ready;
//   - a command that is neither waited for nor flushed is started by a timer.
//
// On a card's queue, to run a command is only to issue it; see stream.go.

import (
	"sync"
	"time"

	"github.com/trefoil-cl/trefoil/internal/cl"
)

// patience is how long a command is left for a waiting thread to take. It may be left twice as long.
const patience = time.Millisecond

// scheduler guards the graph of a context's events. All functions in this file need its lock.
type scheduler struct {
	mu       sync.Mutex
	finished sync.Cond // an awaited event has ended
}

func (e *Event) dependOn(earlier *Event, listed bool) {
	if earlier.releases(e) {
		e.inherit(earlier, listed)
		return
	}
	if earlier.flight != nil {
		earlier.flight.private = false
	}
	e.blockers++
	e.after = append(e.after, earlier)
	earlier.dependents = append(earlier.dependents, dependent{e, listed})
	earlier.hurry()
}

// unblock lets e go on without an event that it waited for.
func (e *Event) unblock(earlier *Event, listed bool) (ready bool) {
	e.inherit(earlier, listed)
	if e.blockers--; e.blockers == 0 {
		e.queue.ready.push(e)
	}
	return e.blockers == 0
}

func (e *Event) inherit(earlier *Event, listed bool) {
	if earlier.failure == nil || e.failure != nil {
		return
	}
	if listed || e.number <= e.queue.cancelThrough {
		e.failure = failedWait(earlier.failure)
	}
}

// await returns when target has ended. It leaves the caller to attend to target's queue.
func (s *scheduler) await(target *Event) {
	var buffer [8]*Event
	path := append(buffer[:0], target) // each waits for the next
	for !target.ended() {
		e := path[len(path)-1]
		switch {
		case len(path) > 1 && e.releases(path[len(path)-2]):
			path = path[:len(path)-1]
		case e.blockers > 0:
			for e.after[0].releases(e) {
				e.after = e.after[1:]
			}
			path = append(path, e.after[0])
		case e.inFlight():
			e.queue.attend()
			s.land(e)
		case e.queue != nil && e.untaken() && !e.queue.issuing:
			s.run(e, target.queue)
		default:
			s.sleep(path)
		}
	}
}

// sleep leaves a path that is held up, by another thread or a user event, to the queues' goroutines.
func (s *scheduler) sleep(path []*Event) {
	for _, e := range path {
		if e.queue != nil {
			e.queue.flush()
		}
	}
	target := path[0]
	target.awaited = true
	for !target.ended() {
		s.finished.Wait()
	}
}

// run runs a ready command, without the lock meanwhile. The caller attends to the queue named own.
func (s *scheduler) run(e *Event, own *Queue) {
	if e.flight != nil {
		s.issue(e, own)
		return
	}
	cancelled := e.failure != nil
	e.advance(cl.Running)
	e.queue.ready.first() // lets go of e, as nothing else might for a long time
	s.mu.Unlock()

	var err error
	e.startedAt = e.timestamp()
	if e.work != nil && !cancelled {
		err = Guard(e.work)
	}
	e.endedAt = e.timestamp()
	if err != nil {
		e.context.reportFailure(err)
	}
	// A buffer that was released while in use is gone by the time a wait returns.
	dropAll(e.uses)
	e.work, e.uses = nil, nil

	s.mu.Lock()
	if err != nil {
		e.failure = err
		e.queue.recordFailure(err)
	}
	s.end(e, own)
	s.drop(e) // the hold that an event has on itself until it ends
}

// drop gives up a hold on an event.
func (s *scheduler) drop(e *Event) {
	if e.counts.Add(^uint64(oneHold-1)) != 0 {
		return
	}
	// The event may be all that keeps its context alive, whose destructors may call anything.
	s.mu.Unlock()
	e.dispose()
	s.mu.Lock()
	if e.flight != nil {
		e.flight.recycle()
	}
}

// end gives an event its last status, and readies the commands that waited only for it.
func (s *scheduler) end(e *Event, own *Queue) {
	e.advance(int32(CodeOf(e.failure)))
	for _, d := range e.dependents {
		if d.event.unblock(e, d.listed) && d.event.queue != own {
			d.event.queue.attend()
		}
	}
	e.after, e.dependents = nil, nil
	e.firstAfter[0], e.firstDependent[0] = nil, dependent{}
	if e.awaited {
		s.finished.Broadcast()
	}
}

// attend makes sure that the queue's ready commands will run even if nobody waits for them.
func (q *Queue) attend() {
	first := q.ready.first()
	switch {
	case first == nil || q.working || q.issuing:
	case first.number <= q.flushed:
		q.working = true
		go q.work()
	case !q.timing:
		q.timing, q.timed = true, q.issued
		if q.timer == nil {
			q.timer = time.AfterFunc(patience, q.losePatience)
		} else {
			q.timer.Reset(patience)
		}
	}
}

// losePatience flushes only the commands that were there when the timer was set, so that it never
// takes one from a thread that is about to wait for it.
func (q *Queue) losePatience() {
	s := &q.context.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	q.timing = false
	q.flushed = max(q.flushed, q.timed)
	q.attend()
}

func (q *Queue) work() {
	s := &q.context.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	for e := q.ready.first(); e != nil && !q.issuing; e = q.ready.first() {
		s.run(e, q)
	}
	q.working = false
}

// readyList holds the commands that wait for nothing, oldest first. A waiting thread may start one
// from the middle, which is then skipped.
type readyList struct {
	events []*Event
	head   int
}

func (l *readyList) push(e *Event) {
	if l.head > len(l.events)/2 {
		kept := copy(l.events, l.events[l.head:])
		clear(l.events[kept:])
		l.events, l.head = l.events[:kept], 0
	}
	l.events = append(l.events, e)
}

func (l *readyList) first() *Event {
	for ; l.head < len(l.events); l.head++ {
		if e := l.events[l.head]; e.untaken() {
			return e
		}
		l.events[l.head] = nil
	}
	return nil
}
