package cpu

// This file times two builds of a kernel against each other on the launches that the program makes
// anyway. Each thread runs neighbouring work-groups with one and then the other, so that both meet
// the same work and the same noise.

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// lapTime is long enough for the caches and prefetchers to settle.
	lapTime = 100 * time.Microsecond
	// longLapTime serves prefetching, whose gain may fall to groups that run much later, in the other's lap.
	longLapTime = 10 * lapTime
	// A challenger must be clearly faster, or noise would choose.
	winningRatio = 0.95
)

// earlyLosses ends a race after so many pairs of laps, if in three quarters of them the challenger took
// so many times as long as the holder.
var earlyLosses = [usualPairs]float64{3: 2.5, 7: 1.3, 15: 1.05}

// A race takes more pairs if their quartiles lie far apart, as they do where groups differ in their work.
const (
	usualPairs, mostPairs = 31, 151
	steadySpread          = 1.2
)

// race is the holder of a variant's place, and the challenger for it if there is one.
type race struct {
	holder, challenger *build
	lapTime            time.Duration
	serial             uint64

	mu     sync.Mutex
	ratios []float64 // in order
	over   bool
}

var raceSerials atomic.Uint64

func newRace(holder, challenger *build) *race {
	return &race{holder: holder, challenger: challenger, lapTime: lapTime, serial: raceSerials.Add(1)}
}

// grain is how many groups of a row its builds run as one, at most.
func (r *race) grain() uint64 {
	if r.challenger != nil {
		return max(r.holder.merged, r.challenger.merged)
	}
	return r.holder.merged
}

// record takes the ratio of one pair of laps. It returns their median, once, when the race is over.
func (r *race) record(ratio float64) (median float64, over bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.over {
		return 0, false
	}
	at, _ := slices.BinarySearch(r.ratios, ratio)
	r.ratios = slices.Insert(r.ratios, at, ratio)
	n := len(r.ratios)
	low, high := r.ratios[n/4], r.ratios[n*3/4]
	if n < usualPairs {
		r.over = earlyLosses[n] != 0 && low > earlyLosses[n]
	} else {
		r.over = n == mostPairs || high < low*steadySpread || low > 1 || high < winningRatio
	}
	if r.lapTime == longLapTime { // such laps meet different work, so three quarters must agree
		return high, r.over
	}
	return r.ratios[n/2], r.over
}

// lapSlots is how many races a thread can keep up with, since programs launch kernels in turn.
const lapSlots = 64

// lap is a thread's part in a race.
type lap struct {
	race   uint64 // its serial: threads outlive programs, and a pointer would keep one with its source
	length time.Duration
	number int
	slice  uint64 // groups to run between two looks at the clock
	spent  time.Duration
	groups uint64
	pace   [2]float64 // of the holder and the challenger
}

// side is 1 in the challenger's laps. The order is 0, 1, 1, 0, so that neither always follows the other.
func (l *lap) side() int { return (l.number + 1) / 2 % 2 }

// add counts a slice, and reports whether it ends the lap.
func (l *lap) add(groups uint64, took time.Duration) bool {
	switch {
	case took < lapTime/4 && groups >= l.slice:
		l.slice *= 2
	case took > lapTime:
		l.slice = max(l.slice/2, 1)
	}
	l.spent, l.groups = l.spent+took, l.groups+groups
	return l.spent >= l.length
}

// finish starts the next lap. After each second one, it returns the challenger's time over the holder's.
func (l *lap) finish() (ratio float64, paired bool) {
	l.pace[l.side()] = float64(l.spent) / float64(l.groups)
	l.number, l.spent, l.groups = l.number+1, 0, 0
	return l.pace[1] / l.pace[0], l.number%2 == 0
}
