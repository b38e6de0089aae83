package cudatest

// This file has streams, events and the work that goes into them.

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/trefoil-cl/trefoil/internal/device/cuda/driver"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/target/ptx/sim"
)

const (
	maxShared  = 227 << 10
	smallWrite = 64 << 10 // what the real driver takes from pageable memory without waiting
)

type stream struct {
	context     *context
	work        []func() driver.Result
	given, done uint64
}

// give adds work to a stream, which runs it without the lock.
func (d *Driver) give(s *stream, work func() driver.Result) {
	s.work, s.given = append(s.work, work), s.given+1
	if len(s.work) > 1 {
		return
	}
	go func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		for ; len(s.work) > 0; d.changed.Broadcast() {
			for d.paused {
				d.changed.Wait()
			}
			if next := s.work[0]; s.context.ruin == 0 {
				d.mu.Unlock()
				result := next()
				d.mu.Lock()
				s.context.ruin = max(s.context.ruin, result)
			}
			s.work, s.done = s.work[1:], s.done+1
		}
	}()
}

// point is a place in a stream. The zero point has been passed.
type point struct {
	stream *stream
	given  uint64
}

func (p point) passed() bool { return p.stream == nil || p.stream.done >= p.given }

func (p point) query() error {
	if !p.passed() {
		return driver.ErrNotReady
	}
	return nil
}

func (d *Driver) wait(method string, c *context, p point) error {
	for !p.passed() {
		d.changed.Wait()
	}
	return c.ruined(method)
}

func (d *Driver) waitForAll(c *context) {
	var ends []point
	for _, o := range d.handles {
		if s, ok := o.(owned[stream]); ok && s.context == c {
			ends = append(ends, point{s.object, s.object.given})
		}
	}
	for _, end := range ends {
		_ = d.wait("", c, end) // the next call meets any fault
	}
}

// NewStream makes a stream.
func (d *Driver) NewStream() (handle driver.Stream, err error) {
	err = d.inContext("NewStream", func(c *context) error {
		handle = driver.Stream(add(d, c, &stream{context: c}))
		return nil
	})
	return handle, err
}

// DestroyStream lets the stream's work run on.
func (d *Driver) DestroyStream(s driver.Stream) error { return destroy[stream](d, "DestroyStream", s) }

// QueryStream asks whether a stream is idle.
func (d *Driver) QueryStream(handle driver.Stream) error {
	return with(d, "QueryStream", handle, func(_ *context, s *stream) error { return point{s, s.given}.query() })
}

// WaitStream waits for the work so far.
func (d *Driver) WaitStream(handle driver.Stream) error {
	return with(d, "WaitStream", handle, func(c *context, s *stream) error { return d.wait("WaitStream", c, point{s, s.given}) })
}

type event struct {
	point
	timed bool
	at    *time.Time
}

// NewEvent makes an event.
func (d *Driver) NewEvent(timed bool) (handle driver.Event, err error) {
	err = d.inContext("NewEvent", func(c *context) error {
		handle = driver.Event(add(d, c, &event{timed: timed}))
		return nil
	})
	return handle, err
}

// DestroyEvent forgets an event.
func (d *Driver) DestroyEvent(e driver.Event) error { return destroy[event](d, "DestroyEvent", e) }

// Record puts an event in a stream.
func (d *Driver) Record(handle driver.Event, in driver.Stream) error {
	return with(d, "Record", handle, func(c *context, e *event) error {
		s, err := find[stream](d, c, "Record", in)
		if err != nil {
			return err
		}
		at := new(time.Time)
		d.give(s, func() driver.Result {
			*at = time.Now()
			return 0
		})
		e.point, e.at = point{s, s.given}, at
		return nil
	})
}

// QueryEvent asks whether an event has been passed.
func (d *Driver) QueryEvent(handle driver.Event) error {
	return with(d, "QueryEvent", handle, func(_ *context, e *event) error { return e.query() })
}

// WaitEvent waits until an event has been passed.
func (d *Driver) WaitEvent(handle driver.Event) error {
	return with(d, "WaitEvent", handle, func(c *context, e *event) error { return d.wait("WaitEvent", c, e.point) })
}

// Milliseconds returns the time between two events.
func (d *Driver) Milliseconds(from, to driver.Event) (elapsed float32, err error) {
	err = with(d, "Milliseconds", from, func(c *context, first *event) error {
		second, err := find[event](d, c, "Milliseconds", to)
		if err != nil || !first.timed || !second.timed || !first.passed() || !second.passed() {
			return invalid("Milliseconds", "an event is unknown, untimed or still ahead")
		}
		elapsed = float32(second.at.Sub(*first.at).Seconds() * 1000)
		return nil
	})
	return elapsed, err
}

// side returns the memory of one side of a copy. It refuses what would make the real driver wait.
func (d *Driver) side(c *context, s driver.Side, box *driver.Copy, source bool) ([]byte, error) {
	if box.Rows*box.Slices > 1 && (s.Pitch < box.Width || s.Pitch > driver.MaxPitch || s.Height < box.Rows) {
		return nil, invalid("Copy", "the pitches of %+v do not suit %+v", s, *box)
	}
	size := box.Width + (box.Rows-1+(box.Slices-1)*s.Height)*s.Pitch
	known := d.memory.find(s.Address, 1)
	switch memory := d.memory.reach(c, s.Address, size); {
	case memory != nil && (known.pinned || !s.OnHost):
		return memory, nil
	case s.OnHost && known == nil && source && size <= smallWrite:
		return bytes.Clone(hostmem.Bytes(s.Address, int(size))), nil
	}
	return nil, invalid("Copy", "the card cannot reach %d bytes of %+v", size, s)
}

// Copy copies a box.
func (d *Driver) Copy(handle driver.Stream, box driver.Copy) error {
	return with(d, "Copy", handle, func(c *context, s *stream) error {
		to, toErr := d.side(c, box.To, &box, false)
		from, fromErr := d.side(c, box.From, &box, true)
		if err := errors.Join(toErr, fromErr); err != nil {
			return err
		}
		d.give(s, func() driver.Result {
			for slice := range box.Slices {
				for row := range box.Rows {
					at := func(s driver.Side) uint64 { return (slice*s.Height + row) * s.Pitch }
					copy(to[at(box.To):][:box.Width], from[at(box.From):])
				}
			}
			return 0
		})
		return nil
	})
}

// Set repeats a pattern.
func (d *Driver) Set(handle driver.Stream, address uint64, pattern []byte, count uint64) error {
	return with(d, "Set", handle, func(c *context, s *stream) error {
		size := uint64(len(pattern))
		to := d.memory.reach(c, address, size*count)
		if to == nil || size != 1 && size != 2 && size != 4 || address%size != 0 {
			return invalid("Set", "cannot set %d times %d bytes at %#x", count, size, address)
		}
		pattern = bytes.Clone(pattern)
		d.give(s, func() driver.Result {
			for done := copy(to, pattern); done < len(to); {
				done += copy(to[done:], to[:done])
			}
			return 0
		})
		return nil
	})
}

// function is a module and its entry.
type function struct {
	module *sim.Module
	entry  string
	shared int
	length int // of its text
}

// Load reads a module. Its function has the same handle.
func (d *Driver) Load(text []byte, entry string) (m driver.Module, f driver.Function, err error) {
	const invalidPTX = 218
	module, err := sim.Load(text)
	if err = errors.Join(err, keep(text)); err != nil {
		return 0, 0, failure("Load", invalidPTX, "%v", err)
	}
	err = d.inContext("Load", func(c *context) error {
		m = driver.Module(add(d, c, &function{module, entry, driver.UsualShared, len(text)}))
		return nil
	})
	return m, driver.Function(m), err
}

// keep saves a module in the directory that TREFOIL_TEST_PTX names, for NVIDIA's assembler to check.
func keep(text []byte) error {
	dir := os.Getenv("TREFOIL_TEST_PTX")
	if dir == "" {
		return nil
	}
	return os.WriteFile(filepath.Join(dir, fmt.Sprintf("%x.ptx", sha256.Sum256(text))), text, 0o666)
}

// Unload forgets a module.
func (d *Driver) Unload(m driver.Module) error { return destroy[function](d, "Unload", m) }

// Registers claims one for every 100 bytes of text.
func (d *Driver) Registers(handle driver.Function) (count int, err error) {
	err = with(d, "Registers", handle, func(_ *context, f *function) error {
		count = min(f.length/100, 255)
		return nil
	})
	return count, err
}

// AllowShared raises a function's limit.
func (d *Driver) AllowShared(handle driver.Function, bytes int) error {
	return with(d, "AllowShared", handle, func(_ *context, f *function) error {
		if bytes > maxShared {
			return invalid("AllowShared", "%d bytes are too many", bytes)
		}
		f.shared = bytes
		return nil
	})
}

// Launch runs a grid. Whatever the simulator objects to is a fault.
func (d *Driver) Launch(in driver.Stream, handle driver.Function, groups, threads [3]uint32, sharedBytes int, block []byte) error {
	return with(d, "Launch", in, func(c *context, s *stream) error {
		f, err := find[function](d, c, "Launch", handle)
		if err != nil {
			return err
		}
		if sharedBytes > f.shared || threads[0]*threads[1]*threads[2] > 1024 || threads[2] > 64 ||
			groups[0] >= 1<<31 || max(groups[1], groups[2]) >= 1<<16 {
			return invalid("Launch", "%v groups of %v with %d shared bytes are too much", groups, threads, sharedBytes)
		}
		block = bytes.Clone(block)
		d.give(s, func() driver.Result {
			d.mu.Lock()
			memory, module := d.memory, *f.module
			d.mu.Unlock()
			module.Global = func(address uint64, size int) []byte { return memory.reach(c, address, uint64(size)) }
			err := module.Launch(f.entry, groups, threads, sharedBytes, block)
			if err == nil {
				return 0
			}
			d.mu.Lock()
			defer d.mu.Unlock()
			c.cause = err
			return driver.IllegalAddress
		})
		return nil
	})
}
