package cpu

// This file spreads a launch's work-groups over threads.
//
// The thread that launches always works, so a launch never waits for a worker. It offers its job to the
// pool only if that is worth the microseconds that it costs. The groups are dealt into one share for each
// thread, so that repeated launches find their data in the same core's cache. A thread claims chunks
// of its own share, and then of the others. They shrink towards the end, and none is so large that it
// would hold up the launch if the work were all in a few groups.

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
	// worthWaking is the least work for each sleeping thread that is woken, which costs a system call.
	worthWaking = 25 * time.Microsecond
	// worthClaiming is the least work for which claiming a chunk is cheap, and ampleChunk that for
	// which it is free.
	worthClaiming = 2 * time.Microsecond
	ampleChunk    = 16 * time.Microsecond
	// unknownWork is enough for any number of threads.
	unknownWork = maxThreads * worthWaking
)

// job is a launch in progress.
type job struct {
	code                     executable
	group                    abi.Group // the fields that all groups have in common
	lastSize                 [3]uint64 // of the last group in each dimension
	groups                   uint64
	privateBytes, localBytes int
	poisons                  bool
	brake                    *brake // nil unless the launch can be cancelled

	shares             []share
	minChunk, maxChunk uint64
	grain              uint64 // chunks end at a multiple of so many groups in their row, or with the row
	divisor            uint64 // a chunk is this part of what is left of a share

	over   atomic.Bool // nothing is left to claim, or nothing should be
	failed atomic.Bool
	err    error // belongs to the thread that set failed

	_ apart
	// helpers counts the workers that may be reading the job. One that is slow to see that a job is
	// over may count itself in during the next, so nothing resets it.
	helpers event
	_       apart
}

// apart keeps what threads write out of the cache line of what they read, and the one fetched with it.
type apart [128]byte

// share is a range of group numbers, alone in its cache line and the one that is fetched with it.
type share struct {
	next atomic.Uint64
	end  uint64
	_    [112]byte
}

type pool struct {
	threads int
	start   sync.Once

	_       apart
	offered atomic.Pointer[job]
	offers  event // counts them
	_       apart

	// A streak is launches that follow each other too closely for a worker to fall asleep between them.
	streakEnd, streakWork atomic.Int64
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
	work := unknownWork
	if lastCost != 0 {
		work = time.Duration(min(groupCost*float64(j.groups), float64(unknownWork)))
	}
	alone := work < worthSharing
	j.deal(p.threads, groupCost, alone)

	offered := !alone && p.offer(j, work)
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
		switch {
		case done == j.groups:
		case !offered && spent > worthSharing:
			j.minChunk, work = 1, unknownWork
			offered = p.offer(j, work)
		case offered && spent > work+worthWaking && work < unknownWork:
			work = unknownWork
			p.offers.wake(p.threads)
		}
	}
	if offered {
		p.withdraw(j)
		for n := j.helpers.value.Load(); n != 0; n = j.helpers.value.Load() {
			j.helpers.await(n)
		}
		p.streakEnd.Store(int64(now()))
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
	const chunksPerShare, evenChunksPerShare = 4, 64
	count := min(uint64(threads), j.groups)
	j.minChunk, j.maxChunk, j.divisor = 1, j.groups/count/evenChunksPerShare, chunksPerShare
	switch {
	case alone:
		count, j.minChunk, j.divisor = 1, (j.groups+chunksPerShare-1)/chunksPerShare, uint64(threads*chunksPerShare)
	case groupCost > 0:
		j.minChunk = max(min(uint64(float64(worthClaiming)/groupCost), j.groups/count/chunksPerShare), 1)
		j.maxChunk = max(j.maxChunk, uint64(float64(ampleChunk)/groupCost))
	}
	j.grain = 1
	if t, ok := j.code.(*tuner); ok {
		if grain := t.race.Load().grain(); grain*count*chunksPerShare <= j.groups {
			j.grain = grain
		}
	}
	j.shares = slices.Grow(j.shares[:0], int(count))[:count]
	first := uint64(0)
	for i := range j.shares {
		j.shares[i].next.Store(first)
		first = j.roundUp(first + (j.groups-first)/(count-uint64(i)))
		j.shares[i].end = first
	}
	j.over.Store(false)
	j.failed.Store(false)
}

// roundUp moves the end of a chunk on, so that it parts no groups that run as one.
func (j *job) roundUp(end uint64) uint64 {
	if j.grain == 1 {
		return end
	}
	row := j.group.NumGroups[0]
	x := end % row
	return end - x + min(row, (x+j.grain-1)/j.grain*j.grain)
}

// claim returns the next chunk for a thread that has exhausted *visited shares, starting from its
// own. The chunk is empty once there is no more to do.
func (j *job) claim(visited *int, own int) (first, end uint64) {
	for !j.over.Load() {
		if *visited == len(j.shares) {
			j.over.Store(true) // which spares the others the round
			break
		}
		s := &j.shares[(own+*visited)%len(j.shares)]
		first = s.next.Load()
		left := s.end - first
		if left == 0 {
			*visited++
			continue
		}
		end = j.roundUp(first + min(max(min(left/j.divisor, j.maxChunk), j.minChunk), left))
		if s.next.CompareAndSwap(first, end) {
			return first, end
		}
	}
	return 0, 0
}

func (j *job) fail(err error) {
	if err != nil && j.failed.CompareAndSwap(false, true) {
		j.err = err
		j.over.Store(true)
	}
}

// offer asks the workers to help with j. It fails while another job has unclaimed groups.
func (p *pool) offer(j *job, work time.Duration) bool {
	if !p.offered.CompareAndSwap(nil, j) {
		return false
	}
	p.start.Do(func() {
		for id := 1; id < p.threads; id++ {
			go p.work(id)
		}
	})
	p.offers.value.Add(1)
	p.offers.wake(p.worthRousing(j.groups, work, now()))
	return true
}

// worthRousing returns how many sleepers to wake for a launch. Short launches that could not each
// repay that do so together.
func (p *pool) worthRousing(groups uint64, work, at time.Duration) int {
	if at-time.Duration(p.streakEnd.Load()) < spinTime {
		work = min(work+time.Duration(p.streakWork.Load()), unknownWork)
	}
	p.streakWork.Store(int64(work))
	return min(int(min(groups, uint64(p.threads)))-1, int(work/worthWaking))
}

func (p *pool) withdraw(j *job) {
	if p.offered.Load() == j { // even a swap that fails would take the cache line from every reader
		p.offered.CompareAndSwap(j, nil)
	}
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
			p.withdraw(j)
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
	if count > 0 && e.sleepers.Load() > 0 {
		e.parking.wake(&e.value, count)
	}
}
