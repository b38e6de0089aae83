package cpu

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/internal/testenv"
)

// Threads take turns by a clock of the test's own, so the result is the dealing's and not the machine's.
func TestUnevenWorkIsBalanced(t *testing.T) {
	const groups = 8000
	for name, cost := range map[string]func(group uint64) float64{
		"even":       func(uint64) float64 { return 1 },
		"triangular": func(group uint64) float64 { return float64(groups - group) },
		"one tenth":  func(group uint64) float64 { return float64(1 + 1000*(1-min(1, (group-groups/2)/(groups/10)))) },
	} {
		for _, threads := range []int{2, 16, 64} {
			j := job{groups: groups}
			j.deal(threads, 0, false)
			clocks, visited := make([]float64, threads), make([]int, threads)
			var total, finish float64
			for claims := 0; ; claims++ {
				next := 0
				for i := range clocks {
					if clocks[i] < clocks[next] {
						next = i
					}
				}
				first, end := j.claim(&visited[next], next)
				if first == end {
					if claims > 128*threads {
						t.Errorf("%s: %d claims for %d threads", name, claims, threads)
					}
					break
				}
				for group := first; group < end; group++ {
					clocks[next], total = clocks[next]+cost(group), total+cost(group)
				}
				finish = max(finish, clocks[next])
			}
			if efficiency := total / float64(threads) / finish; efficiency < 0.9 {
				t.Errorf("%s: %d threads are %.2f busy", name, threads, efficiency)
			}
		}
	}
}

func TestSleepersAreWokenInProportionToTheWork(t *testing.T) {
	p, at := &pool{threads: 16}, time.Second
	rouse := func(groups uint64, work, gap time.Duration) int {
		count := p.worthRousing(groups, work, at+gap)
		at += gap + work
		p.streakEnd.Store(int64(at))
		return count
	}
	for _, test := range []struct {
		groups uint64
		work   time.Duration
		want   int
	}{{1000, worthSharing, 0}, {1000, 3 * worthWaking, 3}, {1000, unknownWork, 15}, {4, unknownWork, 3}} {
		if got := rouse(test.groups, test.work, time.Millisecond); got != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
	got := rouse(1000, worthSharing, time.Millisecond)
	for range 16 * worthWaking / worthSharing {
		got = rouse(1000, worthSharing, spinTime/2)
	}
	if got != 15 {
		t.Errorf("a streak of short launches wakes %d", got)
	}
}

// The launcher's later groups wait for a worker, so the launch ends only if one is woken after all.
func TestLaunchThoughtShortStillWakesSleepers(t *testing.T) {
	helped, armed := make(chan bool), false
	d := fakeDevice(2, func(g *abi.Group) error {
		switch first := g.GroupID[0]; {
		case !armed:
		case first == 0:
			time.Sleep(4 * worthWaking)
		case first == 1:
			<-helped
		case first == 2:
			close(helped)
		}
		return nil
	})
	k, l, p := load(t, d, emptyKernel), line(32, 8), &d.(*cpu).pool
	if err := k.Run(l); err != nil {
		t.Fatal(err)
	}
	for time.Sleep(spinTime); p.offers.sleepers.Load() == 0; {
		time.Sleep(spinTime)
	}
	armed = true
	k.variant(k.facts(l)).itemCost.Store(int64(worthSharing+time.Microsecond) * 1000 / 32)
	if err := k.Run(l); err != nil {
		t.Fatal(err)
	}
}

func TestAffinityLimitsTheThreads(t *testing.T) {
	if os.Getenv("CPU_TEST_PINNED") != "" {
		if n := New(Options{}).Info().ComputeUnits; n != 1 {
			t.Errorf("%d threads", n)
		}
		return
	}
	const pin = `exec "$0" -c "$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)" "$@"`
	child := exec.Command("sh", "-c", pin, testenv.Tool(t, "taskset"), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "CPU_TEST_PINNED=1", "TREFOIL_THREADS=")
	if output, err := child.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

// BenchmarkSharing shows from what size a launch gains by the pool, with workers awake and asleep.
func BenchmarkSharing(b *testing.B) {
	const source = `kernel void k(global uint *p, uint n) { uint x = p[get_global_id(0)]; while (n--) x = x * x + n; p[get_global_id(0)] = x; }`
	b.Setenv("TREFOIL_TUNE", "0")
	for _, gap := range []time.Duration{0, 4 * spinTime} {
		for _, rounds := range []uint32{2, 4, 8, 16, 32, 64, 128, 512} {
			for _, threads := range []int{1, 0} {
				d := New(Options{Threads: threads})
				b.Run(fmt.Sprintf("gap=%v/rounds=%d/threads=%d", gap, rounds, d.Info().ComputeUnits), func(b *testing.B) {
					k := loadSource(b, d, source)
					l := line(8192, 64, buffer(b, d, 4*8192), device.Arg{Value: binary.LittleEndian.AppendUint32(nil, rounds)})
					var times []time.Duration
					for b.Loop() {
						for until := now() + gap; now() < until; {
						}
						began := now()
						if err := k.Run(l); err != nil {
							b.Fatal(err)
						}
						times = append(times, now()-began)
					}
					slices.Sort(times)
					b.ReportMetric(float64(times[len(times)/2]), "ns/op")
				})
			}
		}
	}
}

func TestChunksKeepMergedGroupsTogether(t *testing.T) {
	const row, rows, merged, threads = 43, 50, 4, 16
	code := &tuner{}
	code.race.Store(newRace(&build{merged: merged}, nil))
	j := &job{code: code, groups: row * rows, group: abi.Group{NumGroups: [3]uint64{row, rows, 1}}}
	j.deal(threads, 1000, false)
	claimed := make([]int, j.groups)
	for visited := 0; ; {
		first, end := j.claim(&visited, 5)
		if first == end {
			break
		}
		if first%row%merged != 0 || end%row%merged != 0 {
			t.Errorf("a chunk from %d to %d in rows of %d", first, end, row)
		}
		for group := first; group < end; group++ {
			claimed[group]++
		}
	}
	if slices.Min(claimed) != 1 || slices.Max(claimed) != 1 {
		t.Errorf("groups were claimed from %d to %d times", slices.Min(claimed), slices.Max(claimed))
	}
}
