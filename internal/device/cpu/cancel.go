package cpu

// This file ends a launch whose context is cancelled, even inside a work-group. The interpreter polls.
// Generated code does not: the launch runs a copy of it that no other launch is using, and that copy is revoked.

import (
	"context"
	"sync"
	"sync/atomic"
)

// brake stops the threads of one launch.
type brake struct {
	pulled atomic.Bool

	mu    sync.Mutex
	loans []loan
}

// loan is code that only one launch runs, until it gives it back.
type loan interface {
	revoke()
	giveBack(revoked bool)
}

// runUntil is run for a launch that can be cancelled. Whatever it returns, no thread is still in the kernel.
func (p *pool) runUntil(ctx context.Context, j *job, t *thread, itemCost *atomic.Int64) error {
	if ctx == nil {
		return p.run(j, t, itemCost)
	}
	if err := ctx.Err(); err != nil { // compiling took a while
		return err
	}
	b := new(brake)
	j.brake = b
	defer b.release()
	defer context.AfterFunc(ctx, b.pull)()
	err := p.run(j, t, itemCost)
	if err != nil && b.pulled.Load() {
		return ctx.Err()
	}
	return err
}

func (b *brake) pull() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pulled.Store(true)
	for _, l := range b.loans {
		l.revoke()
	}
}

// release leaves nothing for a pull that comes late.
func (b *brake) release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, l := range b.loans {
		l.giveBack(b.pulled.Load())
	}
	b.loans = nil
}

// flag returns what the interpreter polls, or nil.
func (b *brake) flag() *atomic.Bool {
	if b == nil {
		return nil
	}
	return &b.pulled
}
