package cpu

import (
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// course is a tuner whose builds take the time that a test says, by a clock of its own.
type course struct {
	*tuner
	time     time.Duration
	ran      []int // how often each work-item of the row has
	compiled int
}

func newCourse(leeway abi.Leeway, groups int, itemTime func(facts abi.Facts, width int, group uint64) time.Duration) *course {
	const local = 8
	c := &course{ran: make([]int, groups*local)}
	compile := func(facts abi.Facts) *build {
		c.compiled++
		own := leeway
		if facts.Tuning.Width != 0 {
			own.Width = int(facts.Tuning.Width)
		}
		size := uint64(facts.LocalSize[0])
		return &build{facts: facts, leeway: own, merged: 1, executable: fake(func(g *abi.Group) error {
			for item := g.GroupID[0] * size; item < (g.GroupID[0]+g.Count)*size; item++ {
				c.ran[item]++
				c.time += itemTime(facts, own.Width, item/local)
			}
			return nil
		})}
	}
	c.tuner = &tuner{
		clock: func() time.Duration { return c.time }, compile: compile, background: func(f func()) { f() },
		canMerge: func() bool { return true }, registerLanes: 16,
	}
	c.start(compile(abi.Facts{LocalSize: [3]uint32{local, 2, 1}}), 0)
	return c
}

// settle launches, in two uneven chunks, until there is nothing left to try.
func (c *course) settle(t *testing.T) *build {
	t.Helper()
	th, groups := &thread{}, uint64(len(c.ran)/8)
	for launches, done := 1, false; !done; launches++ {
		done = c.settled.Load()
		for _, chunk := range [][2]uint64{{0, 37}, {37, groups}} {
			th.Group = abi.Group{GroupID: [3]uint64{chunk[0]}, Count: chunk[1] - chunk[0], NumGroups: [3]uint64{groups}}
			if err := c.run(th); err != nil {
				t.Fatal(err)
			}
		}
		if slices.Min(c.ran) != launches || slices.Max(c.ran) != launches || launches > 2000 {
			t.Fatalf("after %d launches, work-items have run from %d to %d times", launches, slices.Min(c.ran), slices.Max(c.ran))
		}
	}
	return c.race.Load().holder
}

func TestTunerFindsTheFastestBuild(t *testing.T) {
	free := abi.Leeway{Width: 8, AnyWidth: true, Prefetch: true, Gathers: true}
	for want, gain := range map[string]func(abi.Facts, int) bool{
		"width 8":                   func(abi.Facts, int) bool { return false },
		"width 1":                   func(_ abi.Facts, width int) bool { return width == 1 },
		"width 4":                   func(_ abi.Facts, width int) bool { return width == 4 },
		"width 8, prefetching":      func(f abi.Facts, _ int) bool { return f.Tuning.Prefetch },
		"width 8, other gathers":    func(f abi.Facts, _ int) bool { return f.Tuning.OtherGathers },
		"width 8, 4 groups as one":  func(f abi.Facts, _ int) bool { return f.MergedFrom == 8 },
		"width 8, 32 groups as one": func(f abi.Facts, _ int) bool { return f.LocalSize[0] == 256 },
	} {
		c := newCourse(free, 1003, func(facts abi.Facts, width int, group uint64) time.Duration {
			// Work grows along the row, which must not pass for a difference between builds.
			cost := 100 + time.Duration(group)
			if gain(facts, width) {
				return cost * 7 / 10
			}
			return cost
		})
		if got := c.settle(t).String(); got != want {
			t.Errorf("chose %q, want %q", got, want)
		}
	}
}

func TestTunerMergesMoreGroupsForAWiderVector(t *testing.T) {
	c := newCourse(abi.Leeway{Width: 8, AnyWidth: true}, 1003, func(facts abi.Facts, width int, _ uint64) time.Duration {
		if facts.MergedFrom == 0 {
			return 200
		}
		return time.Duration(150 - 2*width)
	})
	if got := c.settle(t).String(); got != "width 64, 8 groups as one" {
		t.Errorf("chose %q", got)
	}
}

func TestTunerStartsWithWidthOneIfThatWasClose(t *testing.T) {
	c := newCourse(abi.Leeway{Width: 8, AnyWidth: true, NearScalar: true, Prefetch: true}, 1003, func(facts abi.Facts, width int, _ uint64) time.Duration {
		switch {
		case width > 1:
			return 100
		case facts.Tuning.Prefetch:
			return 50
		}
		return 70
	})
	if got := c.settle(t).String(); got != "width 1, prefetching" || c.builds[1].leeway.Width != 1 {
		t.Errorf("chose %q, and tried %q first", got, c.builds[1])
	}
}

func TestTunerSeesWhatPrefetchingDoesForLaterGroups(t *testing.T) {
	const ahead = 3600 // work-items, and so several short laps
	var prefetched []bool
	c := newCourse(abi.Leeway{Width: 8, Prefetch: true}, 1003, func(facts abi.Facts, _ int, _ uint64) time.Duration {
		if prefetched = append(prefetched, facts.Tuning.Prefetch); len(prefetched) > ahead && prefetched[len(prefetched)-1-ahead] {
			return 70
		}
		return 100
	})
	if got := c.settle(t).String(); got != "width 8, prefetching" {
		t.Errorf("chose %q", got)
	}
}

func TestTunerKeepsAWidthThatMatters(t *testing.T) {
	c := newCourse(abi.Leeway{Width: 8}, 100, func(abi.Facts, int, uint64) time.Duration { return time.Microsecond })
	if c.settle(t); c.compiled != 1 {
		t.Errorf("%d builds of a kernel that leaves no choice", c.compiled)
	}
}

func TestTuningKeepsResults(t *testing.T) {
	const source = `kernel void k(global int *out, global const int *in) {
		int x = get_global_id(0), y = get_global_id(1), i = y * get_global_size(0) + x;
		out[i] += in[i * 7 % 1000] + get_group_id(0) * 100 + get_local_id(0) + get_num_groups(0) * get_local_size(0) + y;
	}`
	const width, height, local = 8 * 43, 8, 8
	for _, target := range Targets()[:len(Targets())-1] {
		d := New(Options{Target: target, Threads: 3})
		k, out, in := loadSource(t, d, source), buffer(t, d, 4*width*height), buffer(t, d, 4*1000)
		for i := range 1000 {
			binary.LittleEndian.PutUint32(in.Memory[4*i:], uint32(i))
		}
		l := &device.Launch{Dims: 2, Global: [3]uint64{width, height, 1}, Local: [3]uint64{local, 2, 1}, Args: []device.Arg{out, in}}
		first, launches := k.choose(l), 0
		const slow = 1e9 // picoseconds for a work-item
		first.heat.itemTime.Store(slow)
		tuner := k.hottest(first, l).code.(*tuner)
		for ; !tuner.settled.Load(); launches++ {
			first.heat.itemTime.Store(slow)
			if err := k.Run(l); err != nil {
				t.Fatal(err)
			}
		}
		if len(tuner.builds) < 5 {
			t.Errorf("%s: only %d builds were tried", target, len(tuner.builds))
		}
		for i := range width * height {
			x, y := i%width, i/width
			if got, want := binary.LittleEndian.Uint32(out.Memory[4*i:]), uint32(launches*(i*7%1000+x/local*100+x%local+width+y)); got != want {
				t.Fatalf("%s: out[%d] is %d after %d launches, want %d", target, i, got, launches, want)
			}
		}
	}
}

func TestRaceOutlastsUnevenWork(t *testing.T) {
	for _, test := range []struct {
		ratios []float64 // repeated
		pairs  int
		wins   bool
	}{
		{[]float64{8}, 3, false},
		{[]float64{1}, usualPairs, false},
		{[]float64{0.8}, usualPairs, true},
		{[]float64{3, 4, 0.3, 0.7, 0.5}, mostPairs, true},
	} {
		r, pairs, median, over := &race{}, 0, 0.0, false
		for ; !over; pairs++ {
			median, over = r.record(test.ratios[pairs%len(test.ratios)])
		}
		if pairs != test.pairs || median <= winningRatio != test.wins {
			t.Errorf("%v: a median of %g after %d pairs", test.ratios, median, pairs)
		}
	}
}
