package sim

// This file runs the groups of a grid, one after another, and brings threads together where they must meet.

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/hostmem"
)

const (
	warpSize = 32
	garbage  = 0xa5a5a5a5a5a5a5a5
)

// Errors that a card would report too.
var (
	ErrAddress    = errors.New("illegal address")
	ErrMisaligned = errors.New("misaligned address")
)

type launch struct {
	*Module
	block, shared []byte
	threads       []thread
	// touched says of global addresses whether they were written, or else read as never changing.
	touched map[uint64]bool
}

type thread struct {
	*launch
	id      int
	values  []uint64
	private []byte
	next    int
	returns []int
	state   state
	waits   *step
}

type state uint8

const (
	running state = iota
	yielding
	atBarrier
	atWarp
	exited
)

func (t *thread) get(x operand) uint64 {
	if x.negated {
		return t.values[x.register] ^ 1
	}
	return t.values[x.register] + x.offset
}

func (t *thread) set(x operand, bits uint64) { t.values[x.register] = bits }

// Launch runs a kernel as cuLaunchKernel would, with one parameter.
func (m *Module) Launch(entry string, groups, threads [3]uint32, sharedBytes int, block []byte) (err error) {
	f := m.functions[entry]
	switch {
	case f == nil:
		return fmt.Errorf("there is no entry '%s'", entry)
	case f.threads != [3]uint32{} && f.threads != threads:
		return fmt.Errorf("'%s' needs groups of %v, not %v", entry, f.threads, threads)
	case len(block) < f.blockBytes:
		return fmt.Errorf("'%s' needs %d bytes of arguments, not %d", entry, f.blockBytes, len(block))
	}
	l := &launch{Module: m, block: block, shared: make([]byte, sharedBytes), touched: map[uint64]bool{}}
	l.threads = make([]thread, threads[0]*threads[1]*threads[2])
	for i := range l.threads {
		l.threads[i] = thread{launch: l, id: i, values: slices.Repeat([]uint64{garbage}, m.registers), private: make([]byte, m.privateBytes)}
	}
	count := uint64(groups[0]) * uint64(groups[1]) * uint64(groups[2])
	if address, faulted := hostmem.Try(func() {
		for group := uint64(0); group < count && err == nil; group++ {
			l.startGroup(f, threads, coordinates(group, groups))
			err = l.runGroup()
		}
	}); faulted {
		return fmt.Errorf("%w %#x", ErrAddress, address)
	}
	return err
}

func coordinates(n uint64, size [3]uint32) [3]uint64 {
	x, y := uint64(size[0]), uint64(size[1])
	return [3]uint64{n % x, n / x % y, n / x / y}
}

func (l *launch) startGroup(f *function, size [3]uint32, group [3]uint64) {
	for i := range l.shared {
		l.shared[i] = garbage & 0xff
	}
	for i := range l.threads {
		t, id := &l.threads[i], coordinates(uint64(i), size)
		t.next, t.state, t.returns = f.start, running, t.returns[:0]
		copy(t.values, []uint64{0, id[0], id[1], id[2], uint64(size[0]), uint64(size[1]), uint64(size[2]), group[0], group[1], group[2]})
	}
}

// fault is what a step panics with.
type fault struct{ error }

func (l *launch) runGroup() (err error) {
	var t *thread
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case fault:
			err = fmt.Errorf("thread %d at '%s': %w", t.id, l.steps[t.next-1].text, cause.error)
		default:
			panic(cause)
		}
	}()
	for {
		ran := false
		for i := range l.threads {
			if t = &l.threads[i]; t.state <= yielding {
				t.resume()
				ran = true
			}
		}
		for warp := range slices.Chunk(l.threads, warpSize) {
			ran = meetInWarp(warp) || ran
		}
		if !ran {
			if done, err := l.meetAtBarrier(); done {
				return err
			}
		}
	}
}

func (t *thread) resume() {
	for t.state = running; t.state == running; {
		s := &t.steps[t.next]
		if t.next++; t.get(s.guard) != 0 {
			s.run(t, s)
		}
	}
}

func (l *launch) meetAtBarrier() (done bool, err error) {
	done = true
	for i := range l.threads {
		switch t := &l.threads[i]; t.state {
		case atWarp:
			return true, fmt.Errorf("thread %d waits for ever at '%s'", i, t.waits.text)
		case atBarrier:
			t.state, done = running, false
		}
	}
	return done, nil
}

// meetInWarp lets each set of lanes go on that has all come to one step. Those that ask which lanes are
// active go on last, and the earliest in the text first.
func meetInWarp(warp []thread) (met bool) {
	var asking *thread
	busy := false
	for i := range warp {
		switch t := &warp[i]; {
		case t.state != atWarp:
			busy = busy || t.state <= yielding
		case t.waits.words[0] != "activemask":
			mask := uint32(t.get(t.waits.operands[len(t.waits.operands)-1]))
			if present, gone := lanesAt(warp, t.waits); mask>>i&1 != 0 && mask&^(present|gone) == 0 {
				exchange(warp, t.waits, mask&present)
				met = true
			}
		case asking == nil || t.next < asking.next:
			asking = t
		}
	}
	if met || busy || asking == nil {
		return met
	}
	present, _ := lanesAt(warp, asking.waits)
	exchange(warp, asking.waits, present)
	return true
}

func lanesAt(warp []thread, s *step) (present, gone uint32) {
	gone = ^uint32(1<<len(warp) - 1)
	for i := range warp {
		if t := &warp[i]; t.state == exited {
			gone |= 1 << i
		} else if t.state == atWarp && t.waits == s {
			present |= 1 << i
		}
	}
	return present, gone
}

func exchange(warp []thread, s *step, lanes uint32) {
	var votes uint64
	for i := range warp {
		if lanes>>i&1 != 0 && s.words[0] == "vote" {
			votes |= warp[i].get(s.operands[1]) << i
		}
	}
	for i := range warp {
		if lanes>>i&1 == 0 {
			continue
		}
		t := &warp[i]
		switch t.state = running; s.words[0] {
		case "activemask":
			t.set(s.operands[0], uint64(lanes))
		case "vote":
			t.set(s.operands[0], votes)
		case "shfl":
			t.set(s.operands[0], garbage>>32)
			if from := t.get(s.operands[2]) % warpSize; lanes>>from&1 != 0 {
				t.set(s.operands[0], warp[from].get(s.operands[1]))
			}
		}
	}
}
