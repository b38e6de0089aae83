package cuda

// This file builds a busy kernel again, for the arguments that have stopped changing and with its groups
// stacked in several ways, and times the builds on the program's own launches. All give the same results,
// so the fastest simply stays.

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/device/cuda/driver"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/internal/target/ptx"
)

const (
	// A kernel earns a race by running for half as long as it took to compile, and at least this long.
	// Each further race costs four times as much.
	leastPrice = 8 * time.Millisecond
	maxRaces   = 4
	// worthTuning is the shortest launch that better code would speed up.
	worthTuning = 8 * time.Microsecond
	leastItems  = 1 << 10
	// probeEvery is how many launches share one measurement while no race is on.
	probeEvery = 64
	// An entrant is timed at least twice, since its first launch may load it.
	leastLaps, mostLaps, enoughTime = 2, 7, time.Millisecond
)

// tuner follows the launches that one first variant serves.
type tuner struct {
	mu       sync.Mutex
	launches int
	itemTime float64 // nanoseconds, in the latest launch that was timed
	watch    device.Watch
	paid     time.Duration // the clock at the last race
	laps     []lap         // under way
	races    []*race
}

// race holds builds that serve the same launches.
type race struct {
	known      [][]byte // by part, or nil
	localBytes int      // of arguments
	entrants   []*entrant
	laps       int // for each
	winner     *variant
}

type entrant struct {
	*variant
	started   int
	itemTimes []float64
}

// lap is a timed launch.
type lap struct {
	tuner      *tuner
	entrant    *entrant // or nil
	items      float64
	start, end device.Mark
}

// tune may give a launch a faster variant than its first, and a lap to time.
func (l *launch) tune() error {
	source, first, items := l.kernel.program.source, l.variant, float64(volume(l.Global))
	t := &first.tuner
	if source.Debug.Hot && source.Optimise {
		return l.force()
	}
	if items < leastItems || !l.stream.session.tunes || !source.Optimise || source.Debug.Any() || first.code.Prints {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.collect()
	expected := time.Duration(t.itemTime * items)
	t.watch.See(l.kernel.source, l.Launch, expected)
	r := t.raceFor(l)
	price := max(leastPrice, first.compileTime/2) << (2 * len(t.races))
	if r == nil && expected >= worthTuning && t.watch.Clock-t.paid >= price && len(t.races) < maxRaces {
		r = t.newRace(l, price)
		r.laps = int(min(max(enoughTime/expected, leastLaps), mostLaps))
	}
	switch t.launches++; {
	case r == nil:
		if len(t.races) < maxRaces && (t.launches == 2 || t.launches%probeEvery == 0) {
			l.lap = &lap{tuner: t, items: items}
		}
	case r.winner != nil || r.judge(l):
		l.variant = r.winner
	default:
		e := slices.MinFunc(r.entrants, func(a, b *entrant) int { return a.started - b.started })
		if e.started < r.laps || len(t.laps) == 0 {
			e.started++
			l.variant, l.lap = e.variant, &lap{tuner: t, entrant: e, items: items}
		}
	}
	return nil
}

// collect reads the laps that have ended.
func (t *tuner) collect() {
	for ; len(t.laps) > 0; t.laps = t.laps[1:] {
		l := &t.laps[0]
		if done, _ := l.end.Done(); !done { // the stream's owner hears of any error
			return
		}
		took, err := l.end.Since(l.start)
		l.start.Free()
		l.end.Free()
		if err != nil {
			continue
		}
		if t.itemTime == 0 {
			t.watch.Clock += took * time.Duration(t.launches)
		}
		if t.itemTime = float64(took) / l.items; l.entrant != nil {
			l.entrant.itemTimes = append(l.entrant.itemTimes, t.itemTime)
		}
	}
}

func (t *tuner) free() {
	for _, l := range t.laps {
		l.start.Free()
		l.end.Free()
	}
}

// time runs a launch between two marks. Without them it runs all the same.
func (l *lap) time(st *stream, run func() error) (err error) {
	if l.start, err = st.Mark(true); err != nil {
		return run()
	}
	if err = run(); err == nil {
		l.end, _ = st.Mark(true)
	}
	if l.end == nil {
		l.start.Free()
		return err
	}
	l.tuner.mu.Lock()
	defer l.tuner.mu.Unlock()
	l.tuner.laps = append(l.tuner.laps, *l)
	return nil
}

// raceFor returns the race whose builds serve the latest launch, or nil.
func (t *tuner) raceFor(l *launch) *race {
	for _, r := range t.races {
		serves := func(known, latest []byte) bool { return known == nil || bytes.Equal(known, latest) }
		if slices.EqualFunc(r.known, t.watch.Latest, serves) && l.argumentBytes() <= r.localBytes {
			t.paid = t.watch.Clock // only launches that no race serves save up for another
			return r
		}
	}
	return nil
}

// argumentBytes is the local memory of one group's arguments.
func (l *launch) argumentBytes() (total int) {
	for i := range l.Args {
		total = abi.AlignUp(device.AddSizes(total, int64(l.Args[i].LocalSize)), abi.MaxAlign)
	}
	return total
}

// newRace takes for constant what has not changed while the kernel earned the race, but in the last.
func (t *tuner) newRace(l *launch, price time.Duration) *race {
	first := l.variant
	r := &race{known: make([][]byte, len(t.watch.Parts)), localBytes: l.argumentBytes(), entrants: []*entrant{{variant: first}}}
	facts := first.facts
	facts.Hot = true
	steady := t.watch.Steady(price)
	for i, p := range t.watch.Parts {
		if steady>>i&1 != 0 && len(t.races) < maxRaces-1 {
			r.known[i] = bytes.Clone(t.watch.Latest[i])
			p.Assume(&facts.Facts, l.Launch)
		}
	}
	stacks := l.stacks(facts)
	built := make([]*variant, len(stacks))
	var group sync.WaitGroup
	for i, stack := range stacks {
		group.Go(func() { built[i], _ = l.buildStacked(facts, stack) }) // the first variant still runs
	}
	group.Wait()
	for _, v := range built {
		if v != nil {
			r.entrants = append(r.entrants, &entrant{variant: v})
		}
	}
	t.races, t.paid = append(t.races, r), t.watch.Clock
	return r
}

// stacks lists the ways of stacking that leave every multiprocessor several blocks, after the zero Stack.
func (l *launch) stacks(facts ptx.Facts) []ptx.Stack {
	stacks, groups := []ptx.Stack{{}}, l.space.NumGroups
	for _, s := range []ptx.Stack{{Count: 2}, {Count: 4}, {Count: 8}, {Count: 2, Dim: 1}, {Count: 4, Dim: 1}} {
		count := uint64(s.Count)
		if groups[s.Dim] >= count && volume(groups)/count >= uint64(l.stream.session.card.properties.Multiprocessors) {
			stacks = append(stacks, s)
		}
	}
	return stacks
}

func (l *launch) buildStacked(facts ptx.Facts, stack ptx.Stack) (*variant, error) {
	if count := int(stack.Count); count > 0 {
		if l.layOut(nil)+abi.MaxAlign > driver.UsualShared/count {
			return nil, ptx.ErrCannotStack
		}
		stack.Ragged = facts.GlobalSize[0] == 0 || l.space.NumGroups[stack.Dim]%uint64(count) != 0
		stack.ArgumentBytes = uint32(l.argumentBytes())
	}
	facts.Stack = stack
	code, err := l.kernel.generate(facts)
	if err != nil {
		return nil, err
	}
	v, err := l.kernel.load(code, facts)
	if err == nil {
		l.kernel.mu.Lock()
		defer l.kernel.mu.Unlock()
		l.kernel.tuned = append(l.kernel.tuned, v)
	}
	return v, err
}

func (e *entrant) itemTime() float64 {
	slices.Sort(e.itemTimes)
	return e.itemTimes[(len(e.itemTimes)-1)/2]
}

// judge reports whether the race has ended.
func (r *race) judge(l *launch) bool {
	for _, e := range r.entrants {
		if len(e.itemTimes) < r.laps {
			return false
		}
	}
	best := r.entrants[0]
	var log strings.Builder
	for _, e := range r.entrants {
		if e.itemTime() < best.itemTime() {
			best = e
		}
		fmt.Fprintf(&log, ", %s %.1f µs", e.name(), e.itemTime()*float64(volume(l.Global))/1000)
	}
	if r.winner = best.variant; l.stream.session.logsTuning {
		device.Warn("kernel '%s' keeps %s%s", l.kernel.source.Name, best.name(), log.String())
	}
	return true
}

func (v *variant) name() string {
	switch s := v.facts.Stack; {
	case s.Count > 0:
		return fmt.Sprintf("%d groups in %c", s.Count, "xyz"[s.Dim])
	case v.facts.Hot:
		return "known arguments"
	}
	return "its first build"
}

// force serves compile.Debug.Hot: all is known, and the groups are stacked as asked if they can be.
func (l *launch) force() error {
	facts := l.variant.facts
	facts.Hot = true
	for _, p := range device.WatchedParts(l.kernel.source) {
		p.Assume(&facts.Facts, l.Launch)
	}
	v, err := l.buildStacked(facts, l.kernel.program.source.Debug.Stack)
	if errors.Is(err, ptx.ErrCannotStack) {
		v, err = l.buildStacked(facts, ptx.Stack{})
	}
	l.variant = v
	return err
}
