package cpu

// This file spreads a launch's work-groups over threads.
//
// The thread that launches always works, so a launch never waits for a worker. It offers its job to the
// pool only if that is worth the microseconds that it costs. The groups are dealt into one share for each
// thread, so that repeated launches find their data in the same core's cache. A thread claims ever
// smaller chunks of its own share, and then of the others.

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

const (
	// spinTime is how long a thread looks for news before it sleeps.
	spinTime = 50 * time.Microsecond
	// worthSharing is the least work for which help pays.
	worthSharing = 10 * time.Microsecond
	// worthClaiming is the least work for which claiming a chunk is cheap.
	worthClaiming = 2 * time.Microsecond
)

// job is a launch in progress.
type job struct {
	code                     executable
	group                    abi.Group // the fields that all groups have in common
	lastSize                 [3]uint64 // of the last group in each dimension
	groups                   uint64
	privateBytes, localBytes int

	shares   []share
	minChunk uint64
	divisor  uint64 // a chunk is this part of what is left of a share

	failed atomic.Bool
	err    error // belongs to the thread that set failed
	// helpers counts the workers that may be reading the job. One that is slow to see that a job is
	// over may count itself in during the next, so nothing resets it.
	helpers event
}

// share is a range of group numbers, alone in its cache line and the one that is fetched with it.
type share struct {
	next atomic.Uint64
	end  uint64
	_    [112]byte
}

type pool struct {
	threads int
	start   sync.Once
	offered atomic.Pointer[job]
	offers  event // counts them
}

var epoch = time.Now()

func now() time.Duration { return time.Since(epoch) }

// run runs j to its end on t and on the workers that are free. It reads and updates itemCost.
func (p *pool) run(j *job, t *thread, itemCost *atomic.Int64) error {
	if err := t.enter(j); err != nil {
		return err
	}
	defer t.leave()
	if j.groups == 1 || p.threads == 1 {
		return t.runGroups(j, 0, j.groups)
	}
	size := j.group.EnqueuedSize
	groupSize, lastCost := float64(size[0]*size[1]*size[2]), itemCost.Load()
	groupCost := float64(lastCost) / 1000 * groupSize
	alone := lastCost != 0 && groupCost*float64(j.groups) < float64(worthSharing)
	j.deal(p.threads, groupCost, alone)

	offered := !alone && p.offer(j)
	began, done := now(), uint64(0)
	var spent time.Duration
	for visited := 0; ; {
		first, end := j.claim(&visited, 0)
		if first == end {
			break
		}
		j.fail(t.runGroups(j, first, end))
		spent, done = now()-began, done+end-first
		// The estimate may have been wrong, or another launch may have had the pool.
		if !offered && spent > worthSharing && done < j.groups {
			j.minChunk = 1
			offered = p.offer(j)
		}
	}
	if offered {
		p.offered.CompareAndSwap(j, nil)
		for n := j.helpers.value.Load(); n != 0; n = j.helpers.value.Load() {
			j.helpers.await(n)
		}
	}
	if done > 0 {
		// The estimate falls slowly, for kernels whose cheap launches alternate with costly ones.
		cost := min(float64(spent)*1000/(float64(done)*groupSize), math.MaxInt64/2)
		itemCost.Store(max(int64(cost), lastCost/2, 1))
	}
	return j.err
}

// deal divides the groups into shares. groupCost is in nanoseconds, and 0 if unknown.
func (j *job) deal(threads int, groupCost float64, alone bool) {
	const chunksPerShare = 4
	count := min(uint64(threads), j.groups)
	j.minChunk, j.divisor = 1, chunksPerShare
	switch {
	case alone:
		count, j.minChunk, j.divisor = 1, (j.groups+chunksPerShare-1)/chunksPerShare, uint64(threads*chunksPerShare)
	case groupCost > 0:
		j.minChunk = max(min(uint64(float64(worthClaiming)/groupCost), j.groups/count/chunksPerShare), 1)
	}
	j.shares = slices.Grow(j.shares[:0], int(count))[:count]
	first := uint64(0)
	for i := range j.shares {
		j.shares[i].next.Store(first)
		first += (j.groups - first) / (count - uint64(i))
		j.shares[i].end = first
	}
	j.failed.Store(false)
}

// claim returns the next chunk for a thread that has exhausted *visited shares, starting from its
// own. The chunk is empty once there is no more to do.
func (j *job) claim(visited *int, own int) (first, end uint64) {
	for *visited < len(j.shares) && !j.failed.Load() {
		s := &j.shares[(own+*visited)%len(j.shares)]
		first = s.next.Load()
		left := s.end - first
		if left == 0 {
			*visited++
			continue
		}
		end = first + min(max(left/j.divisor, j.minChunk), left)
		if s.next.CompareAndSwap(first, end) {
			return first, end
		}
	}
	return 0, 0
}

func (j *job) fail(err error) {
	if err != nil && j.failed.CompareAndSwap(false, true) {
		j.err = err
	}
}

// offer asks the workers to help with j. It fails while another job has unclaimed groups.
func (p *pool) offer(j *job) bool {
	if !p.offered.CompareAndSwap(nil, j) {
		return false
	}
	p.start.Do(func() {
		for id := 1; id < p.threads; id++ {
			go p.work(id)
		}
	})
	p.offers.value.Add(1)
	p.offers.wake(int(min(j.groups, uint64(p.threads))) - 1)
	return true
}

func (p *pool) work(id int) {
	t := &thread{}
	for {
		seen := p.offers.value.Load()
		j := p.offered.Load()
		if j == nil {
			p.offers.await(seen)
			continue
		}
		j.helpers.value.Add(1)
		// Only now is j sure to stay as it is.
		if p.offered.Load() == j {
			j.help(t, id)
			p.offered.CompareAndSwap(j, nil)
		}
		if j.helpers.value.Add(math.MaxUint32) == 0 {
			j.helpers.wake(1)
		}
	}
}

func (j *job) help(t *thread, id int) {
	j.fail(t.enter(j))
	defer t.leave()
	for visited := 0; ; {
		first, end := j.claim(&visited, id)
		if first == end {
			return
		}
		j.fail(t.runGroups(j, first, end))
	}
}

// event is a number that threads can wait on.
type event struct {
	value    atomic.Uint32
	sleepers atomic.Int32
	parking  parking
}

// await returns once the value is not old, or sooner.
func (e *event) await(old uint32) {
	for deadline := now() + spinTime; e.value.Load() == old; {
		// Reading the clock is pause enough between two looks.
		if now() > deadline {
			e.sleepers.Add(1)
			e.parking.sleep(&e.value, old)
			e.sleepers.Add(-1)
			return
		}
	}
}

// wake follows a change of the value, and rouses up to count sleepers.
func (e *event) wake(count int) {
	if e.sleepers.Load() > 0 {
		e.parking.wake(&e.value, count)
	}
}
