package trefoil

// This file decides when a device, program or buffer is freed: once it is closed, by its owner, its
// device or the collector, and no call is using it.

import (
	"fmt"
	"maps"
	"runtime"
	"sync"
	"sync/atomic"
)

// resource never refers to the value that owns it, or the collector could not close it.
type resource struct {
	// state is twice the number of calls that use it, plus 1 while it is open.
	state atomic.Int64
	free  func()
}

// newResource returns an open resource that is closed when owner becomes unreachable.
func newResource[T any](owner *T, free func()) *resource {
	r := &resource{free: free}
	r.state.Store(1)
	// Freeing may wait for a GPU, and must not hold up the program's other cleanups.
	runtime.AddCleanup(owner, func(r *resource) {
		if r.state.Load()&1 != 0 {
			go r.close()
		}
	}, r)
	return r
}

// acquire keeps r from being freed until release. It fails if r is closed, or nil.
func (r *resource) acquire() bool {
	for r != nil {
		state := r.state.Load()
		if state&1 == 0 {
			break
		}
		if r.state.CompareAndSwap(state, state+2) {
			return true
		}
	}
	return false
}

func (r *resource) release() {
	if r.state.Add(-2) == 0 {
		r.dispose()
	}
}

// close reports whether r was open.
func (r *resource) close() bool {
	if r == nil {
		return false
	}
	state := r.state.And(^1)
	if state == 1 {
		r.dispose()
	}
	return state&1 != 0
}

func (r *resource) dispose() {
	r.free()
	r.free = nil
}

func closedError(what string) error { return fmt.Errorf("trefoil: %s: %w", what, ErrClosed) }

// resourceSet is the programs and buffers of a device.
type resourceSet struct {
	mu      sync.Mutex
	members map[*resource]struct{}
	closed  bool
}

// adopt is newResource for a member of a set. If the set is closed, so is the resource.
func adopt[T any](s *resourceSet, owner *T, free func()) *resource {
	var r *resource
	s.mu.Lock()
	r = newResource(owner, func() {
		s.mu.Lock()
		delete(s.members, r)
		s.mu.Unlock()
		free()
	})
	s.members[r] = struct{}{}
	closed := s.closed
	s.mu.Unlock()
	if closed {
		r.close()
	}
	return r
}

func (s *resourceSet) close() {
	s.mu.Lock()
	s.closed = true
	members := maps.Clone(s.members)
	s.mu.Unlock()
	for r := range members {
		r.close()
	}
}
