package cuda

// This file holds a CUDA context: the way into the driver, and what becomes of its errors.

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/device/cuda/driver"
)

// session has a context of its own, not the primary one, so that neither it nor a host that uses
// CUDA too can spoil the other's settings.
type session struct {
	card    *card
	api     driver.API
	context driver.Context
	service *stream // for the session's own copies

	tunes, logsTuning bool

	// The card's lock guards these.
	users     int
	destroyed bool

	inDriver atomic.Int32 // threads
	pushes   [streamCalls]atomic.Bool
	ruin     atomic.Pointer[error]

	plain, shared heap
	pinned        pinnedRanges
	stages        pool[*stage]
	events        [2]pool[driver.Event] // without timing, and with

	mu      sync.Mutex
	kernels map[*kernel]struct{} // that have been compiled
}

func newSession(c *card) (*session, error) {
	context, err := c.api.NewContext(c.ordinal)
	if err != nil {
		return nil, err
	}
	s := &session{card: c, api: c.api, context: context, kernels: map[*kernel]struct{}{}}
	s.tunes, s.logsTuning = device.Tuning()
	s.plain.session, s.shared.session, s.shared.overlaid = s, s, true
	if s.service, err = s.newStream(); err != nil {
		return nil, errors.Join(err, s.api.DestroyContext(context))
	}
	return s, nil
}

func (s *session) Info() *device.Info { return &s.card.info }

func (s *session) Close() {
	s.card.mu.Lock()
	defer s.card.mu.Unlock()
	if s.users--; s.users == 0 && s.fault() != nil {
		s.destroy()
	}
}

// destroy gives up a ruined context. It needs the card's lock.
func (s *session) destroy() {
	if s.destroyed {
		return
	}
	s.destroyed = true
	for s.inDriver.Load() > 0 { // each is about to meet the fault
		time.Sleep(time.Millisecond)
	}
	err := errors.Join(s.shared.removeOverlays(), s.api.DestroyContext(s.context))
	if result := driver.ResultOf(err); err != nil && !result.Ruins() && result != driver.Deinitialized {
		device.Warn("cannot destroy a CUDA context: %v", err)
	}
}

// fault returns what ruined the session, or nil.
func (s *session) fault() error {
	if err := s.ruin.Load(); err != nil {
		return *err
	}
	return nil
}

// do runs calls of the driver. A context belongs to a thread, and this may be one of the host's with a
// context of its own, which it gets back.
func (s *session) do(calls func() error) (err error) {
	s.inDriver.Add(1)
	defer s.inDriver.Add(-1)
	if err := s.fault(); err != nil {
		return err
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := s.api.Push(s.context); err != nil {
		return s.examine(err)
	}
	defer func() { err = s.examine(cmp.Or(err, s.api.Pop())) }()
	return calls()
}

// streamCall is a kind of call that names a stream or an event, and makes nothing.
type streamCall uint8

const (
	launching streamCall = iota
	copying
	recording
	waiting
	streamCalls
)

// doOnStream is do without the context, until the driver has refused that: pushing and popping it takes
// a quarter of the time that the host spends on a launch.
func (s *session) doOnStream(kind streamCall, calls func() error) error {
	if s.pushes[kind].Load() {
		return s.do(calls)
	}
	s.inDriver.Add(1)
	defer s.inDriver.Add(-1)
	if err := s.fault(); err != nil {
		return err
	}
	err := calls()
	if err == nil {
		return nil
	}
	if result := driver.ResultOf(err); result == driver.InvalidContext || result == driver.InvalidHandle {
		s.pushes[kind].Store(true)
		return s.do(calls)
	}
	return s.examine(err)
}

func (s *session) examine(err error) error {
	if err == nil || err == driver.ErrNotReady { //nolint:errorlint // never wrapped, and met at every poll
		return err
	}
	switch result := driver.ResultOf(err); {
	case result == driver.OutOfMemory && !errors.Is(err, device.ErrOutOfMemory):
		return fmt.Errorf("%s is %w: %w", s.card.info.Name, device.ErrOutOfMemory, err)
	case result.Ruins():
		cause, _ := errors.AsType[*driver.Error](err)
		fault := &device.Fault{Problem: fmt.Sprintf("%s faulted on %s: %s (CUDA error %d); all that was in the GPU's memory is lost",
			s.suspects(), s.card.info.Name, cause.Text, result)}
		ruin := fmt.Errorf("%w. TREFOIL_CHECK=1 can find the line", fault)
		s.ruin.CompareAndSwap(nil, &ruin)
		return s.fault()
	}
	return err
}

// suspects names the kernels that were not known to have ended. The driver does not say which faulted.
func (s *session) suspects() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var names []string
	for k := range s.kernels {
		if st := k.lastStream.Load(); st != nil && k.lastLaunch.Load() > st.finished.Load() {
			names = append(names, k.source.Name)
		}
	}
	slices.Sort(names)
	switch names = slices.Compact(names); len(names) {
	case 0:
		return "a command"
	case 1:
		return "kernel '" + names[0] + "'"
	}
	return "one of the kernels '" + strings.Join(names, "', '") + "'"
}

// release is do for calls that give something back, and have nobody to return an error to.
func (s *session) release(what string, calls func() error) {
	if err := s.do(calls); err != nil && s.fault() == nil && driver.ResultOf(err) != driver.Deinitialized {
		device.Warn("cannot release %s: %v", what, err)
	}
}

// pool keeps what is dear to make, and goes only with the context.
type pool[T any] struct {
	mu   sync.Mutex
	idle []T
}

func (p *pool[T]) get(create func() (T, error)) (T, error) {
	p.mu.Lock()
	n := len(p.idle)
	if n == 0 {
		p.mu.Unlock()
		return create()
	}
	defer p.mu.Unlock()
	item := p.idle[n-1]
	p.idle = p.idle[:n-1]
	return item, nil
}

func (p *pool[T]) put(item T) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, item)
}
