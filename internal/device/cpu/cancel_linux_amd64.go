package cpu

// This file lends copies of generated code to launches that can be cancelled.

import (
	"context"
	"sync"

	"github.com/trefoil-cl/trefoil/internal/jit"
)

// lender keeps the copies of some code: as many as launches have needed at once.
type lender struct {
	original *jit.Code
	name     func(*jit.Code) // for a profiler

	mu   sync.Mutex
	idle []*codeLoan
}

type codeLoan struct {
	from *lender
	code *jit.Code
}

// lend returns the copy that the launch of a thread runs.
func (l *lender) lend(t *thread) (*jit.Code, error) {
	last, _ := t.loan.(*codeLoan)
	if last != nil && last.from == l {
		return last.code, nil
	}
	b := t.brake
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pulled.Load() {
		return nil, context.Canceled
	}
	for _, held := range b.loans {
		if held := held.(*codeLoan); held.from == l {
			t.loan = held
			return held.code, nil
		}
	}
	fresh, err := l.take()
	if err != nil {
		return nil, err
	}
	b.loans, t.loan = append(b.loans, fresh), fresh
	return fresh.code, nil
}

func (l *lender) take() (*codeLoan, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if n := len(l.idle); n > 0 {
		taken := l.idle[n-1]
		l.idle = l.idle[:n-1]
		return taken, nil
	}
	code, err := l.original.Clone()
	if err != nil {
		return nil, err
	}
	l.name(code)
	return &codeLoan{l, code}, nil
}

func (l *lender) free() {
	for _, c := range l.idle {
		c.code.Free()
	}
	l.idle = nil
}

func (c *codeLoan) revoke() {
	if err := c.code.Revoke(); err != nil {
		warn("cannot stop a kernel: %v", err)
	}
}

func (c *codeLoan) giveBack(revoked bool) {
	if revoked {
		c.code.Free()
		return
	}
	c.from.mu.Lock()
	defer c.from.mu.Unlock()
	c.from.idle = append(c.from.idle, c)
}
