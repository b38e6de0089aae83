package runtime

// This file makes memory follow the commands that use it. In a context with cards an object still has
// its range of host memory, which names its bytes and costs nothing until it is touched. It gets a copy
// on each card that uses it.

import (
	"sync"
	"sync/atomic"

	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
)

// copies is the bytes of an object, and of all that are made from it, in every memory.
type copies struct {
	context *Context
	host    []byte
	// pages is what can be pinned: all of host, or nil.
	pages []byte
	// inPlace says that the host's pages are pinned, and that cards work on them directly.
	inPlace bool
	// unwatched says that kernels may write the card's copy without naming it, so that the host's is
	// never known to be current.
	unwatched bool

	allocating sync.Mutex
	onCard     []cardCopy
	freed      bool
	unpin      func()
	unpinned   uint64 // bytes that maps may still take through staging

	moving sync.Mutex
	spans  spans
}

type cardCopy struct {
	storage device.Allocation
	address atomic.Uint64 // of the first byte, or 0
}

// newCopies returns nil in a context without cards. storage is nil for the application's memory.
func (c *Context) newCopies(host []byte, storage *hostmem.Block, current places) *copies {
	if len(c.cards) == 0 {
		return nil
	}
	size := uint64(len(host))
	m := &copies{context: c, host: host, onCard: make([]cardCopy, len(c.cards)), spans: newSpans(size, current), unpinned: size}
	if storage != nil {
		m.pages = storage.Pages()
	}
	return m
}

func (m *copies) free() {
	if m == nil {
		return
	}
	m.moving.Lock()
	defer m.moving.Unlock()
	m.allocating.Lock()
	defer m.allocating.Unlock()
	m.freed = true
	if m.unpin != nil {
		m.unpin()
	}
	for i := range m.onCard {
		if c := &m.onCard[i]; c.storage != nil {
			c.storage.Free()
		}
	}
}

func (m *copies) offset(part []byte) uint64 { return uint64(Address(part) - Address(m.host)) }

// address returns where a part of the host's range is on a card, which gets its copy now if need be.
func (m *copies) address(g *card, part []byte) (uint64, error) {
	if m.inPlace {
		return uint64(Address(part)), nil
	}
	c := &m.onCard[g.index]
	if first := c.address.Load(); first != 0 {
		return first + m.offset(part), nil
	}
	m.allocating.Lock()
	defer m.allocating.Unlock()
	if c.storage == nil && !m.freed { // a command that uses freed memory is refused later
		storage, err := g.session.Alloc(len(m.host))
		if err != nil {
			return 0, allocationError(uint64(len(m.host)), err)
		}
		c.storage = storage
		c.address.Store(storage.Address())
	}
	return c.address.Load() + m.offset(part), nil
}

// pinForMap pins the host's copy once maps have moved as many bytes as it has, which is about what
// pinning costs.
func (m *copies) pinForMap(g *card, bytes uint64) {
	m.allocating.Lock()
	defer m.allocating.Unlock()
	if m.pages == nil || m.freed {
		return
	}
	if bytes <= m.unpinned {
		m.unpinned -= bytes
		return
	}
	m.unpin, _ = g.session.Pin(m.pages) // without it, copies are only slower
	m.pages = nil
}

// access is a command's use of some bytes.
type access struct {
	copies *copies
	part   []byte
	at     *card // nil for the host
	mode   accessMode
}

type accessMode uint8

const (
	reads   accessMode = 1 << iota // what the bytes were matters
	writes                         // other copies become stale
	updates = reads | writes
)

func (a *access) bounds() (from, to uint64) {
	from = a.copies.offset(a.part)
	return from, from + uint64(len(a.part))
}

// ready reports whether begin would return at once.
func (a *access) ready() bool {
	m := a.copies
	if !m.moving.TryLock() {
		return false
	}
	defer m.moving.Unlock()
	from, to := a.bounds()
	_, _, elsewhere := m.spans.missing(from, to, a.at.place())
	return a.mode&reads == 0 || elsewhere == 0
}

// begin brings the bytes to their place, for a command of q that is about to run.
func (a *access) begin(q *Queue) error {
	m, at := a.copies, a.at.place()
	m.moving.Lock()
	defer m.moving.Unlock()
	if m.inPlace || m.freed {
		return nil
	}
	from, to := a.bounds()
	for next := from; a.mode&reads != 0 && next < to; {
		start, end, current := m.spans.missing(next, to, at)
		if err := m.move(q, m.host[start:end], current, a.at); err != nil {
			return err
		}
		next = end
	}
	switch {
	case m.unwatched:
	case a.mode&writes != 0:
		m.spans.change(from, to, 0, at)
	default:
		m.spans.change(from, to, ^places(0), at)
	}
	return nil
}

// move copies a part to a card or the host. From one card to another it goes by way of the host.
func (m *copies) move(q *Queue, part []byte, current places, to *card) error {
	if len(part) == 0 {
		return nil
	}
	for _, from := range m.context.cards {
		if current&onHost == 0 && current&from.place() != 0 {
			if err := m.exchange(q, from, part, toHost); err != nil {
				return err
			}
			break
		}
	}
	if to == nil {
		return nil
	}
	return m.exchange(q, to, part, fromHost)
}

// exchange copies between the host and a card. It waits, since commands of other queues will trust the result.
func (m *copies) exchange(q *Queue, g *card, part []byte, way direction) error {
	address, err := m.address(g, part)
	if err != nil {
		return err
	}
	stream := g.service
	if q != nil && q.card == g {
		stream = q.stream // behind the queue's earlier commands
	}
	to, from := device.Place{Address: address}, device.Place{Host: part}
	if way == toHost {
		to, from = from, to
	}
	if err := stream.Copy(to, from, device.Linear(len(part))); err != nil {
		return resourceError(err)
	}
	return resourceError(stream.Wait())
}

// alsoOnHost records that the host's copy of a part is current too.
func (m *copies) alsoOnHost(part []byte) {
	m.moving.Lock()
	defer m.moving.Unlock()
	if from := m.offset(part); !m.unwatched {
		m.spans.change(from, from+uint64(len(part)), ^places(0), onHost)
	}
}

// initialise gives a new object its first contents.
func (m *copies) initialise(g *card, source []byte) error {
	address, err := m.address(g, m.host)
	if err != nil || source == nil {
		return err
	}
	m.spans = newSpans(uint64(len(m.host)), g.place())
	if err := g.service.Copy(device.Place{Address: address}, device.Place{Host: source}, device.Linear(len(m.host))); err != nil {
		return resourceError(err)
	}
	return resourceError(g.service.Wait())
}
