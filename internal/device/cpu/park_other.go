//go:build !linux

package cpu

// This file puts idle workers to sleep, and wakes them, where there is no futex.

import (
	"sync"
	"sync/atomic"
)

type parking struct {
	mu      sync.Mutex
	changed sync.Cond
}

// sleep returns at once unless the value is old.
func (p *parking) sleep(value *atomic.Uint32, old uint32) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.changed.L == nil {
		p.changed.L = &p.mu
	}
	if value.Load() == old {
		p.changed.Wait()
	}
}

func (p *parking) wake(_ *atomic.Uint32, count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for range count {
		p.changed.Signal()
	}
}
