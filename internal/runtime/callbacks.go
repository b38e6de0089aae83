package runtime

// This file calls the callbacks of commands' events.

import (
	"sync"
	"sync/atomic"
	"time"
)

// callbackQueue calls event callbacks in order, on a goroutine of their own. The thread that ran a
// command may be inside clFinish, holding a lock that the callback wants.
type callbackQueue struct {
	mu      sync.Mutex
	pending []func()
	calling atomic.Bool // changed only under mu
	stalled atomic.Bool // settle has waited in vain
}

// callbackPatience is how long settle waits.
var callbackPatience = 100 * time.Millisecond

func (q *callbackQueue) add(f func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pending = append(q.pending, f)
	if !q.calling.Swap(true) {
		go q.drain()
	}
}

func (q *callbackQueue) drain() {
	for {
		q.mu.Lock()
		batch := q.pending
		q.pending = nil
		q.calling.Store(len(batch) > 0)
		q.mu.Unlock()
		if len(batch) == 0 {
			return
		}
		for _, f := range batch {
			f()
		}
	}
}

// settle ends a wait by letting the callbacks that are due run. OpenCL does not promise that, but
// applications such as ImageMagick then free what their callbacks use. A callback may itself be
// waiting for the caller, so after one wait in vain there are no more.
func (q *callbackQueue) settle() {
	if !q.calling.Load() || q.stalled.Load() {
		return
	}
	done := make(chan struct{})
	q.add(func() { close(done) })
	select {
	case <-done:
	case <-time.After(callbackPatience):
		q.stalled.Store(true)
	}
}
