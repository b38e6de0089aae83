package cuda

// This file copies between the card and host memory that is not pinned. The box is cut into pieces,
// which go through pinned stages. One core copies at a fraction of the bus's speed, so several workers
// take pieces, each with two stages: it fills or empties one while the card works on the other.

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/device/cuda/driver"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
)

const (
	minPiece       = 256 << 10 // repays the calls of the driver
	maxPiece       = 2 << 20
	bytesPerWorker = 2 << 20 // repays waking a thread
	maxWorkers     = 8
)

type stage struct {
	memory []byte
	copied driver.Event // the card is done with memory
}

func (s *session) newStage() (*stage, error) {
	event, err := s.api.NewEvent(false)
	if err != nil {
		return nil, err
	}
	memory, err := s.api.AllocPinned(maxPiece)
	if err != nil {
		return nil, errors.Join(err, s.api.DestroyEvent(event))
	}
	return &stage{memory, event}, nil
}

// pieces deals out the parts of a transfer.
type pieces struct {
	transfer
	piece, counts device.Extent
	taken         atomic.Uint64
}

func cut(t transfer, bytes uint64) *pieces {
	p := &pieces{transfer: t}
	for dim, size := range t.size {
		p.piece[dim] = min(size, max(bytes, 1))
		p.counts[dim] = (size-1)/p.piece[dim] + 1
		bytes /= size
	}
	return p
}

func (p *pieces) next() (t transfer, ok bool) {
	index := p.taken.Add(1) - 1
	if index >= volume(p.counts) {
		return t, false
	}
	var origin device.Extent
	for dim, count := range p.counts {
		origin[dim], index = index%count*p.piece[dim], index/count
		t.size[dim] = min(p.piece[dim], p.size[dim]-origin[dim])
	}
	t.to, t.from = moved(p.to, origin), moved(p.from, origin)
	return t, true
}

func (st *stream) copyStaged(t transfer) error {
	total := volume(t.size)
	if total <= minPiece && t.to.Host != nil {
		return st.readSmall(t)
	}
	workers := max(min(total/bytesPerWorker, maxWorkers, uint64(min(runtime.GOMAXPROCS(0), runtime.NumCPU()))), 1)
	parts := cut(t, min(max(total/workers/4&^4095, minPiece), maxPiece))
	work := func() error { return st.session.do(func() error { return st.carry(parts) }) }
	if workers == 1 {
		return work()
	}
	// Each worker would spin while it waited for the stream's earlier work.
	if err := st.Wait(); err != nil {
		return err
	}
	var group sync.WaitGroup
	errs := make([]error, workers)
	for i := range errs[1:] {
		group.Go(func() { errs[1+i] = work() })
	}
	errs[0] = work()
	group.Wait()
	return cmp.Or(errs...)
}

// readSmall needs no event, and leaves the stream known to be idle.
func (st *stream) readSmall(t transfer) error {
	s := st.session
	return s.do(func() error {
		stage, err := s.stages.get(s.newStage)
		if err != nil {
			return err
		}
		defer s.stages.put(stage)
		staged := packed(stage.memory, t.size)
		if err := cmp.Or(st.start(transfer{staged, t.from, t.size}), st.Wait()); err != nil {
			return err
		}
		return copyOnHost(transfer{t.to, staged, t.size})
	})
}

// carry is one worker.
func (st *stream) carry(parts *pieces) (err error) {
	s := st.session
	var lanes [2]lane
	for turn := 0; err == nil; turn = 1 - turn {
		piece, ok := parts.next()
		if !ok {
			lanes[0], lanes[1] = lanes[turn], lanes[1-turn] // the older first
			break
		}
		l := &lanes[turn]
		if l.stage == nil {
			l.stage, err = s.stages.get(s.newStage)
		} else {
			err = l.finish(s)
		}
		if err == nil {
			err = l.begin(st, piece)
		}
	}
	for _, l := range lanes {
		if l.stage != nil {
			err = cmp.Or(err, l.finish(s))
			s.stages.put(l.stage)
		}
	}
	return err
}

// lane is a stage in use.
type lane struct {
	*stage
	toHost transfer // what is left to do once the card has filled it
}

func (l *lane) begin(st *stream, piece transfer) error {
	staged, api := packed(l.memory, piece.size), st.session.api
	onCard, left := piece, transfer{}
	if piece.from.Host != nil {
		if err := copyOnHost(transfer{staged, piece.from, piece.size}); err != nil {
			return err
		}
		onCard.from = staged
	} else {
		onCard.to, left = staged, transfer{piece.to, staged, piece.size}
	}
	if err := cmp.Or(st.start(onCard), api.Record(l.copied, st.handle)); err != nil {
		return errors.Join(err, api.WaitStream(st.handle)) // the stage must not be in use when it is put back
	}
	l.toHost = left
	return nil
}

func (l *lane) finish(s *session) error {
	left := l.toHost
	l.toHost = transfer{}
	if err := s.api.WaitEvent(l.copied); err != nil {
		return err
	}
	return copyOnHost(left)
}

// copyOnHost turns a bad pointer of the application's into an error.
func copyOnHost(t transfer) error {
	address, faulted := hostmem.Try(func() {
		for slice := range t.size[2] {
			for row := range t.size[1] {
				origin := device.Extent{0, row, slice}
				copy(moved(t.to, origin).Host[:t.size[0]], moved(t.from, origin).Host)
			}
		}
	})
	if faulted {
		return fmt.Errorf("cannot reach the memory at %#x; a pointer or size is wrong", address)
	}
	return nil
}
