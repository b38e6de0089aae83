package cuda

// This file has streams, and the marks that tell how far one has come.

import (
	"slices"
	"sync"
	"time"

	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/device/cuda/driver"
)

type stream struct {
	session *session
	handle  driver.Stream
	running runningKernels

	mu      sync.Mutex
	scratch []byte // for what the driver takes a copy of: arguments, and small writes

	printing sync.Mutex
	output   device.Allocation // once a kernel has printed
}

func (s *session) NewStream() (device.Stream, error) {
	created, err := s.newStream()
	if err != nil {
		return nil, err
	}
	return created, nil
}

func (s *session) newStream() (*stream, error) {
	created := &stream{session: s}
	err := s.do(func() (err error) {
		created.handle, err = s.api.NewStream()
		return err
	})
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.streams = append(s.streams, created)
	return created, nil
}

func (st *stream) Close() {
	s := st.session
	if st.output != nil {
		st.output.Free()
	}
	s.release("a stream", func() error { return s.api.DestroyStream(st.handle) })
	s.mu.Lock()
	defer s.mu.Unlock()
	s.streams = slices.DeleteFunc(s.streams, func(other *stream) bool { return other == st })
}

// borrow returns scratch memory. It needs the stream's lock.
func (st *stream) borrow(size int) []byte {
	st.scratch = slices.Grow(st.scratch[:0], size)
	return st.scratch[:size]
}

func (st *stream) Wait() error {
	return st.reach(st.running.count(), func() error { return st.session.api.WaitStream(st.handle) })
}

func (st *stream) Done() (bool, error) {
	return done(st.reach(st.running.count(), func() error { return st.session.api.QueryStream(st.handle) }))
}

// reach makes a call whose success shows that so many launches have ended.
func (st *stream) reach(launches uint64, call func() error) error {
	err := st.session.do(call)
	if err == nil {
		st.running.end(launches)
	}
	return err
}

// done interprets a query. When the process exits, its work is left as it is.
func done(err error) (bool, error) {
	if result := driver.ResultOf(err); result == driver.NotReady || result == driver.Deinitialized {
		return false, nil
	}
	return err == nil, err
}

type mark struct {
	stream   *stream
	event    driver.Event
	pool     *pool[driver.Event]
	launches uint64 // before it
}

func (st *stream) Mark(timed bool) (device.Mark, error) {
	s := st.session
	m := &mark{stream: st, pool: &s.events[0], launches: st.running.count()}
	if timed {
		m.pool = &s.events[1]
	}
	err := s.do(func() (err error) {
		if m.event, err = m.pool.get(func() (driver.Event, error) { return s.api.NewEvent(timed) }); err != nil {
			return err
		}
		if err = s.api.Record(m.event, st.handle); err != nil {
			m.Free()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (m *mark) Wait() error {
	return m.stream.reach(m.launches, func() error { return m.stream.session.api.WaitEvent(m.event) })
}

func (m *mark) Done() (bool, error) {
	return done(m.stream.reach(m.launches, func() error { return m.stream.session.api.QueryEvent(m.event) }))
}

func (m *mark) Since(earlier device.Mark) (time.Duration, error) {
	var milliseconds float32
	s := m.stream.session
	err := s.do(func() (err error) {
		milliseconds, err = s.api.Milliseconds(earlier.(*mark).event, m.event)
		return err
	})
	return time.Duration(float64(milliseconds) * float64(time.Millisecond)), err
}

func (m *mark) Free() { m.pool.put(m.event) }

// runningKernels remembers which kernels may still be running, for the message if one faults.
type runningKernels struct {
	mu       sync.Mutex
	launches uint64
	kernels  []lastLaunch
}

type lastLaunch struct {
	name   string
	number uint64
}

func (r *runningKernels) add(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.launches++
	if i := slices.IndexFunc(r.kernels, func(k lastLaunch) bool { return k.name == name }); i >= 0 {
		r.kernels[i].number = r.launches
	} else {
		r.kernels = append(r.kernels, lastLaunch{name, r.launches})
	}
}

func (r *runningKernels) count() uint64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.launches
}

func (r *runningKernels) end(launches uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.kernels = slices.DeleteFunc(r.kernels, func(k lastLaunch) bool { return k.number <= launches })
}

func (r *runningKernels) list() (names []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, k := range r.kernels {
		names = append(names, k.name)
	}
	return names
}
