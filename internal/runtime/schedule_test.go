package runtime

import (
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/trefoil-cl/trefoil/internal/cl"
)

func TestInOrder(t *testing.T) {
	f := newFixture(t)
	var got, want []int
	for i := range 5000 {
		call(f.queue, When{}, func() { got = append(got, i) })
		want = append(want, i)
		if i%700 == 0 {
			f.queue.Flush()
		}
	}
	f.ok(f.queue.Finish())
	f.equal(got, want)
}

func TestProgressWithoutWaiting(t *testing.T) {
	f := newFixture(t)
	ran := make(chan bool)
	call(f.queue, When{}, func() { ran <- true })
	f.queue.Flush()
	receive(t, ran)

	call(f.queue, When{}, func() { ran <- true })
	receive(t, ran) // not even flushed

	// What a waiting thread leaves behind goes on too.
	gate := f.context.NewUserEvent()
	first := call(f.queue, after(gate), func() {})
	call(f.queue, When{}, func() { ran <- true })
	f.ok(gate.SetStatus(cl.Complete))
	f.ok(Wait(first))
	receive(t, ran)
}

func TestWaiterRunsOnlyWhatItNeeds(t *testing.T) {
	f := newFixture(t)
	q := f.newQueue(cl.QueueOutOfOrderExecModeEnable)
	release := make(chan bool)
	call(q, When{}, func() { <-release })
	f.ok(Wait(call(q, When{}, func() {})))
	close(release)
	f.ok(q.Finish())
}

func TestMarkersAndBarriers(t *testing.T) {
	f := newFixture(t)
	q := f.newQueue(cl.QueueOutOfOrderExecModeEnable)
	gate := f.context.NewUserEvent()
	call(q, after(gate), func() {})
	marker := must(q.Marker(When{}))
	free := call(q, blocking, func() {}) // a marker holds nothing back
	must(q.Barrier(after(free)))
	call(q, blocking, func() {}) // nor does a barrier whose list has ended
	must(q.Barrier(When{}))
	held := call(q, When{}, func() {})
	q.Flush()
	if marker.ended() || held.ended() {
		t.Error("a command passed one that it must wait for")
	}
	f.ok(gate.SetStatus(cl.Complete))
	f.ok(Wait(held))
	f.equal(marker.ended(), true)
}

// Threads build one random graph over several queues, and wait for random parts of it.
func TestRandomGraphs(t *testing.T) {
	f := newFixture(t)
	queues := []*Queue{f.queue, f.newQueue(0), f.newQueue(cl.QueueOutOfOrderExecModeEnable)}
	var mu sync.Mutex
	events := []*Event{must(f.queue.Marker(When{}))}
	var runs atomic.Int32
	const threads, each = 8, 400
	var group sync.WaitGroup
	for seed := range uint64(threads) {
		group.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for range each {
				var list []*Event
				mu.Lock()
				for range random.IntN(3) {
					list = append(list, events[max(len(events)-1-random.IntN(20), 0)])
				}
				mu.Unlock()
				q := queues[random.IntN(len(queues))]
				e := call(q, When{After: list, Block: random.IntN(30) == 0}, func() {
					runs.Add(1)
					for _, earlier := range list {
						if !earlier.ended() {
							t.Error("a command ran before its wait list ended")
						}
					}
				})
				mu.Lock()
				events = append(events, e)
				mu.Unlock()
				switch random.IntN(40) {
				case 0:
					q.Flush()
				case 1:
					must(q.Barrier(When{}))
				case 2:
					if err := q.Finish(); err != nil || !e.ended() {
						t.Errorf("Finish gave %v, and left a command with status %d", err, e.status.Load())
					}
				}
			}
		})
	}
	group.Wait()
	for _, q := range queues {
		f.ok(q.Finish())
	}
	f.equal(runs.Load(), int32(threads*each))
}

func TestUserEventFailure(t *testing.T) {
	f := newFixture(t)
	gate := f.context.NewUserEvent()
	doomed := call(f.queue, after(gate), func() { t.Error("a command ran after its wait list failed") })
	elsewhere := must(f.newQueue(0).Marker(after(doomed)))
	unrelated := call(f.queue, When{}, func() {})
	statuses := make(chan int32, 1)
	f.ok(doomed.OnStatus(cl.Complete, func(status int32) { statuses <- status }))

	f.fails(gate.SetStatus(cl.Running), cl.InvalidValue)
	f.fails(doomed.SetStatus(cl.Complete), cl.InvalidEvent)
	f.ok(gate.SetStatus(-1000))
	f.fails(gate.SetStatus(cl.Complete), cl.InvalidOperation)

	f.fails(Wait(elsewhere), cl.ExecStatusErrorForEventsInWaitList, "user event")
	f.ok(Wait(unrelated))
	f.equal(must(gate.Info(cl.EventCommandExecutionStatus)), int32(-1000))
	f.equal(receive(t, statuses), int32(cl.ExecStatusErrorForEventsInWaitList))
	f.fails(errOf(f.queue.Marker(When{After: []*Event{gate}, Block: true})), cl.ExecStatusErrorForEventsInWaitList)
}

func TestFailureCancelsUntilTold(t *testing.T) {
	f := newFixture(t)
	failed := call(f.queue, When{}, func() { panic("on purpose") })
	f.queue.Flush()
	f.fails(Errorf(cl.OutOfResources, "%s", receive(t, f.told)), cl.OutOfResources, "on purpose")
	call(f.queue, When{}, func() { t.Error("a command ran on the results of one that failed") })
	f.fails(f.queue.Finish(), cl.OutOfResources, "on purpose")
	f.equal(must(failed.Info(cl.EventCommandExecutionStatus)), int32(cl.OutOfResources))

	ran := false
	call(f.queue, When{}, func() { ran = true })
	f.ok(f.queue.Finish())
	f.equal(ran, true)
}

func TestCallbacksReenter(t *testing.T) {
	f := newFixture(t)
	done := make(chan bool)
	var chain func(left int)
	chain = func(left int) {
		if left == 0 {
			close(done)
			return
		}
		e := must(f.queue.Marker(When{}))
		must(0, e.OnStatus(cl.Complete, func(int32) { chain(left - 1) }))
		must(0, e.Release())
	}
	chain(200)
	receive(t, done)
}

func TestWaitsLetCallbacksRun(t *testing.T) {
	defer func(old time.Duration) { callbackPatience = old }(callbackPatience)
	callbackPatience = time.Minute
	f := newFixture(t)
	for _, wait := range []func(*Event) error{
		func(*Event) error { return f.queue.Finish() },
		func(e *Event) error { return Wait(e) },
		func(*Event) error { return errOf(f.queue.Marker(When{Block: true})) },
	} {
		gate, called := f.context.NewUserEvent(), false
		e := must(f.queue.Marker(after(gate)))
		f.ok(e.OnStatus(cl.Complete, func(int32) {
			time.Sleep(time.Millisecond)
			called = true
		}))
		f.ok(gate.SetStatus(cl.Complete))
		f.ok(wait(e))
		f.equal(called, true)
	}
}

func TestCallbackMayWantTheWaitersLock(t *testing.T) {
	f := newFixture(t)
	var lock sync.Mutex
	statuses := make(chan int32, 3)
	gate := f.context.NewUserEvent()
	e := must(f.queue.Marker(after(gate)))
	for _, status := range []int32{cl.Submitted, cl.Running, cl.Complete} {
		f.ok(e.OnStatus(status, func(status int32) {
			lock.Lock()
			defer lock.Unlock()
			statuses <- status
		}))
	}
	lock.Lock()
	f.ok(gate.SetStatus(cl.Complete))
	f.ok(f.queue.Finish())
	lock.Unlock()
	f.equal([]int32{receive(t, statuses), receive(t, statuses), receive(t, statuses)}, []int32{cl.Submitted, cl.Running, cl.Complete})
	f.fails(e.OnStatus(cl.Queued, func(int32) {}), cl.InvalidValue)
}

func TestReleasedWhileInUse(t *testing.T) {
	f := newFixture(t)
	gone := make(chan string, 4)
	parent := f.buffer(ramp(256))
	sub := must(parent.NewSubBuffer(0, 128, 4))
	f.ok(f.context.OnDestroy(func() { gone <- "context" }))
	f.ok(parent.OnDestroy(func() { gone <- "parent, first registered" }))
	f.ok(parent.OnDestroy(func() { gone <- "parent, last registered" }))
	f.ok(sub.OnDestroy(func() { gone <- "sub-buffer" }))

	gate := f.context.NewUserEvent()
	got := make([]byte, 4)
	read := must(f.queue.ReadBuffer(sub, 0, got, after(gate)))
	for _, o := range []interface{ Release() error }{parent, sub, f.queue, f.context, read} {
		f.ok(o.Release())
	}
	f.fails(parent.Release(), cl.InvalidMemObject)
	f.equal(len(gone), 0)

	f.ok(gate.SetStatus(cl.Complete))
	f.ok(gate.Release())
	for _, want := range []string{"sub-buffer", "parent, last registered", "parent, first registered", "context"} {
		f.equal(receive(t, gone), want)
	}
	f.equal(got, []byte{128, 129, 130, 131})
	f.fails(sub.Retain(), cl.InvalidMemObject)
}

func TestProfiling(t *testing.T) {
	f := newFixture(t)
	f.fails(errOf(must(f.queue.Marker(blocking)).Profile(cl.ProfilingCommandEnd)), cl.ProfilingInfoNotAvailable)

	clock, gate := testPlatform(), f.context.NewUserEvent()
	var during uint64
	before := clock.Now()
	e := call(f.newQueue(cl.QueueProfilingEnable), after(gate), func() { during = clock.Now() })
	f.fails(errOf(e.Profile(cl.ProfilingCommandQueued)), cl.ProfilingInfoNotAvailable)
	f.ok(gate.SetStatus(cl.Complete))
	f.ok(Wait(e))
	at := func(param uint32) uint64 { return must(e.Profile(param)) }
	times := []uint64{
		before, at(cl.ProfilingCommandQueued), at(cl.ProfilingCommandSubmit), at(cl.ProfilingCommandStart), during,
		at(cl.ProfilingCommandEnd), at(cl.ProfilingCommandComplete), clock.Now(),
	}
	if !slices.IsSorted(times) {
		t.Errorf("the times %v are out of order", times)
	}
}

func TestWaitListErrors(t *testing.T) {
	f, other := newFixture(t), newFixture(t)
	mine, foreign := f.context.NewUserEvent(), other.context.NewUserEvent()
	f.fails(errOf(f.queue.Marker(after(nil))), cl.InvalidEventWaitList)
	f.fails(errOf(f.queue.Marker(after(foreign))), cl.InvalidContext)
	f.fails(errOf(f.queue.WaitForEvents([]*Event{nil})), cl.InvalidEvent)
	f.fails(Wait(), cl.InvalidValue)
	f.fails(Wait(mine, foreign), cl.InvalidContext)
}
