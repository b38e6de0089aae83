package cpu

// This file tunes the variants that a program keeps busy. The best width, and much else, depends on
// the data and the processor, which no estimate knows. Compiling is cheap, so other builds are made
// in the background, one change at a time, and each races the best so far.

import (
	"cmp"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// build is a variant's code with one tuning.
type build struct {
	executable
	facts  abi.Facts
	leeway abi.Leeway
	merged uint64 // how many of the launch's groups it runs as one
}

func (b *build) String() string {
	text := fmt.Sprint("width ", b.leeway.Width)
	if b.merged > 1 {
		text += fmt.Sprintf(", %d groups as one", b.merged)
	}
	if b.facts.Tuning.OtherGathers {
		text += ", other gathers"
	}
	if b.facts.Tuning.OtherOrder {
		text += ", other loop order"
	}
	if b.facts.Tuning.Prefetch {
		text += ", prefetching"
	}
	return text
}

// change alters the facts of the best build, and reports whether that is worth a race.
type change func(t *tuner, facts *abi.Facts, leeway abi.Leeway) bool

// changes are tried in order, each for as long as it wins.
var changes = [...]change{
	func(t *tuner, f *abi.Facts, l abi.Leeway) bool { return l.NearScalar && t.setWidth(f, l, 1) },
	func(_ *tuner, f *abi.Facts, l abi.Leeway) bool { return l.Order && turnOn(&f.Tuning.OtherOrder) },
	func(t *tuner, f *abi.Facts, l abi.Leeway) bool { return l.AnyWidth && t.merge(f, shortRow) },
	// Long rows suit the prefetchers, and tiles the caches.
	func(t *tuner, f *abi.Facts, l abi.Leeway) bool {
		return l.AnyWidth && f.LocalSize[1]*f.LocalSize[2] > 1 && t.merge(f, 256)
	},
	func(t *tuner, f *abi.Facts, l abi.Leeway) bool {
		if l.Width == 1 {
			return t.setWidth(f, l, t.registerLanes) || t.setWidth(f, l, t.registerLanes/2)
		}
		if l.AnyWidth && f.MergedFrom != 0 && 2*l.Width <= t.widest() {
			t.merge(f, uint32(2*l.Width)) // if the row is shorter
		}
		return t.setWidth(f, l, 2*l.Width)
	},
	func(t *tuner, f *abi.Facts, l abi.Leeway) bool { return l.Width > 4 && t.setWidth(f, l, l.Width/2) },
	func(_ *tuner, f *abi.Facts, l abi.Leeway) bool { return l.Gathers && turnOn(&f.Tuning.OtherGathers) },
	func(_ *tuner, f *abi.Facts, l abi.Leeway) bool { return l.Prefetch && turnOn(&f.Tuning.Prefetch) },
	func(t *tuner, f *abi.Facts, l abi.Leeway) bool { return t.setWidth(f, l, 1) },
}

// shortRow fills the widest vector that a first guess may have.
const shortRow = abi.MaxWidth / 2

func turnOn(choice *bool) (changed bool) {
	changed, *choice = !*choice, true
	return changed
}

// tuner is the executable of a variant that may yet be improved.
type tuner struct {
	race     atomic.Pointer[race]
	settled  atomic.Bool
	patience atomic.Int64 // thread time until the next challenger is compiled, while it is positive
	private  atomic.Int64 // the most that any build needs

	first          *build
	firstCompiling time.Duration
	clock          func() time.Duration
	compile        func(abi.Facts) *build // gives nil if it fails
	background     func(func())
	canMerge       func() bool
	registerLanes  int
	lapSlot        uint32
	report         func(challenger *build, ratio float64, won bool)
	rowGroups      atomic.Uint64

	// These belong to whoever is choosing the next challenger.
	builds       []*build
	next         int // of changes
	nextPatience time.Duration
	triedWidths  int // a bit for each, with the best build's groups
}

// patienceFor keeps compiling to a small share of the time: smaller where it takes long enough to notice.
func patienceFor(compiling time.Duration) time.Duration {
	const unnoticed = 5 * time.Millisecond
	return 4*max(compiling, time.Millisecond) + 16*max(0, compiling-unnoticed)
}

// tune puts a new variant's code in the hands of a tuner, if it may have one.
func (k *kernel) tune(v *variant, compiling time.Duration) {
	p := k.program
	code, ok := v.code.(tunable)
	if !ok || !p.cpu.tunes || v.Prints || !p.source.Optimise || p.source.Debug.Any() {
		return
	}
	t := &tuner{clock: now, background: p.tuning.Go, canMerge: k.canMerge, lapSlot: p.cpu.tuners.Add(1) % lapSlots, registerLanes: p.cpu.engine.vectorBytes / 4}
	if p.cpu.logsTuning {
		t.report = func(b *build, ratio float64, won bool) {
			warn("kernel '%s': %v took %.2f times as long, and %s", k.source.Name, b, ratio, map[bool]string{true: "stays", false: "goes"}[won])
		}
	}
	t.compile = func(facts abi.Facts) *build {
		other := &variant{facts: facts}
		if k.compile(other) != nil {
			return nil
		}
		if other.LocalBytes != v.LocalBytes { // arguments are placed after it
			other.code.free()
			return nil
		}
		return &build{executable: other.code, facts: facts, leeway: other.code.(tunable).leeway()}
	}
	t.start(&build{v.code, v.facts, code.leeway(), 1}, compiling)
	v.code = t
}

func (t *tuner) start(first *build, compiling time.Duration) {
	t.first, t.builds, t.firstCompiling = first, []*build{first}, compiling
	t.private.Store(int64(first.privateBytes([3]uint64{})))
	t.race.Store(newRace(first, nil))
	t.patience.Store(int64(patienceFor(compiling)))
}

func (t *tuner) privateBytes([3]uint64) int { return int(t.private.Load()) }

func (t *tuner) free() {
	for _, b := range t.builds {
		b.free()
	}
}

func (t *tuner) run(th *thread) error {
	g := &th.Group
	for first, end := g.GroupID[0], g.GroupID[0]+g.Count; first < end; {
		r, l := t.race.Load(), &th.laps[t.lapSlot]
		runner := r.holder
		if g.PrivateBytes < uint64(t.private.Load()) { // the launch began before that was known
			return t.runRow(th, t.first, first, end)
		}
		if t.settled.Load() {
			return t.runRow(th, runner, first, end)
		}
		if l.race != r.serial {
			*l = lap{race: r.serial, length: r.lapTime, slice: 1}
		}
		if r.challenger != nil && l.side() == 1 {
			runner = r.challenger
		}
		unit := r.grain()
		stop := min(end, (first+l.slice+unit-1)/unit*unit)
		began := t.clock()
		if err := t.runRow(th, runner, first, stop); err != nil {
			return err
		}
		if l.add(stop-first, t.clock()-began) {
			t.rowGroups.Store(g.NumGroups[0])
			t.finishLap(r, l)
		}
		first = stop
	}
	return nil
}

func (t *tuner) finishLap(r *race, l *lap) {
	spent := int64(l.spent)
	switch ratio, paired := l.finish(); {
	case r.challenger != nil && paired:
		if median, over := r.record(ratio); over {
			t.decide(r, median)
		}
	case r.challenger == nil && t.patience.Load() > 0:
		if left := t.patience.Add(-spent); left <= 0 && left+spent > 0 {
			t.background(t.challenge)
		}
	}
}

func (t *tuner) decide(r *race, ratio float64) {
	if ratio > winningRatio && r.lapTime == lapTime && r.challenger.facts.Tuning.Prefetch != r.holder.facts.Tuning.Prefetch {
		again := newRace(r.holder, r.challenger)
		again.lapTime = longLapTime
		t.race.Store(again)
		return
	}
	winner := r.challenger
	if ratio > winningRatio {
		winner = r.holder
		t.next++
	}
	if t.report != nil {
		t.report(r.challenger, ratio, winner == r.challenger)
	}
	t.race.Store(newRace(winner, nil))
	t.patience.Store(int64(t.nextPatience))
}

// challenge starts the next race, if any change is left to try.
func (t *tuner) challenge() {
	holder := t.race.Load().holder
	t.triedWidths |= holder.leeway.Width
	for ; t.next < len(changes); t.next++ {
		facts := holder.facts
		if !changes[t.next](t, &facts, holder.leeway) {
			continue
		}
		began := t.clock()
		challenger := t.compile(facts)
		if challenger == nil {
			break
		}
		challenger.merged = uint64(max(facts.LocalSize[0], 1) / max(t.first.facts.LocalSize[0], 1))
		// In the background a compilation waits for a processor, which is no part of its cost.
		t.builds, t.nextPatience = append(t.builds, challenger), patienceFor(min(t.clock()-began, 2*t.firstCompiling))
		t.private.Store(max(t.private.Load(), int64(challenger.privateBytes([3]uint64{}))))
		t.race.Store(newRace(holder, challenger))
		return
	}
	t.settled.Store(true)
}

// widest is four registers, which hide the latency of any instruction.
func (t *tuner) widest() int { return min(4*t.registerLanes, abi.MaxWidth) }

func (t *tuner) setWidth(f *abi.Facts, l abi.Leeway, width int) bool {
	if row := int(f.LocalSize[0]); !l.AnyWidth || t.triedWidths&width != 0 || width > t.widest() || row != 0 && width >= 2*row {
		return false
	}
	t.triedWidths |= width
	f.Tuning.Width = uint8(width)
	return true
}

// merge joins as many groups of a row as come to a size in dimension 0.
func (t *tuner) merge(f *abi.Facts, size uint32) bool {
	given := t.first.facts.LocalSize
	if given[0] == 0 {
		return false
	}
	count := min(size/given[0], abi.MaxGroupSize/(given[0]*given[1]*given[2]), uint32(min(t.rowGroups.Load(), uint64(size))))
	if count*given[0] <= f.LocalSize[0] || !t.canMerge() {
		return false
	}
	f.MergedFrom, f.LocalSize[0] = cmp.Or(f.MergedFrom, given[0]), count*given[0]
	t.triedWidths = 0
	return true
}

// runRow runs the groups of a row from first up to end. What a merged build cannot take goes to the first.
func (t *tuner) runRow(th *thread, b *build, first, end uint64) error {
	g, n := &th.Group, b.merged
	run := func(b *build, first, end uint64) error {
		if first == end {
			return nil
		}
		g.GroupID[0], g.Count = first, end-first
		return b.run(th)
	}
	if n == 1 {
		return run(b, first, end)
	}
	from := min(end, (first+n-1)/n*n)
	to := max(from, end/n*n)
	if err := run(t.first, first, from); err != nil {
		return err
	}
	if err := run(b, from/n, to/n); err != nil {
		return err
	}
	return run(t.first, to, end)
}
