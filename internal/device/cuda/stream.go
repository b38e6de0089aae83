package cuda

// This file has streams, and the marks that tell how far one has come.

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/device/cuda/driver"
)

type stream struct {
	session *session
	handle  driver.Stream
	// given counts the work that the stream has had, and finished how much of it is known to be done.
	given, finished atomic.Uint64

	mu      sync.Mutex
	scratch []byte // for small writes, of which the driver takes a copy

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
	return created, nil
}

func (st *stream) Close() {
	s := st.session
	if st.output != nil {
		st.output.Free()
	}
	s.release("a stream", func() error { return s.api.DestroyStream(st.handle) })
}

func (st *stream) Wait() error {
	return st.reach(st.given.Load(), func() error { return st.session.api.WaitStream(st.handle) })
}

func (st *stream) Done() (bool, error) {
	return done(st.reach(st.given.Load(), func() error { return st.session.api.QueryStream(st.handle) }))
}

// reach makes a call whose success shows that so much work is done, unless that is known.
func (st *stream) reach(work uint64, call func() error) error {
	known := st.finished.Load()
	if known >= work {
		return nil
	}
	err := st.session.doOnStream(waiting, call)
	if err == nil {
		st.finished.CompareAndSwap(known, work) // to know less only costs a call
	}
	return err
}

// count records that a call has given the stream work.
func (st *stream) count(err error) error {
	st.given.Add(1)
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
	stream *stream
	event  driver.Event
	pool   *pool[driver.Event]
	work   uint64 // up to it
}

func (st *stream) Mark(timed bool) (device.Mark, error) {
	s := st.session
	m := &mark{stream: st, pool: &s.events[0]}
	if timed {
		m.pool = &s.events[1]
	}
	var err error
	m.event, err = m.pool.get(func() (event driver.Event, err error) {
		err = s.do(func() error {
			event, err = s.api.NewEvent(timed)
			return err
		})
		return event, err
	})
	if err != nil {
		return nil, err
	}
	if err := s.doOnStream(recording, func() error { return s.api.Record(m.event, st.handle) }); err != nil {
		m.Free()
		return nil, err
	}
	m.work = st.given.Add(1)
	return m, nil
}

func (m *mark) Wait() error {
	return m.stream.reach(m.work, func() error { return m.stream.session.api.WaitEvent(m.event) })
}

func (m *mark) Done() (bool, error) {
	return done(m.stream.reach(m.work, func() error { return m.stream.session.api.QueryEvent(m.event) }))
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
