package trefoil

// These tests end launches by their contexts, on the CPU and on a GPU.

import (
	"context"
	"errors"
	"io"
	"math"
	goruntime "runtime"
	"runtime/pprof"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/trefoil-cl/trefoil/internal/device/cuda/cudatest"
)

// Each kernel counts in state[0] until state[1] is set.
const spinners = `
kernel void spin(volatile global int *state) { do atomic_inc(state); while (!atomic_or(state + 1, 0)); }
kernel void barriers(volatile global int *state) {
	for (;;) { atomic_inc(state); barrier(CLK_GLOBAL_MEM_FENCE); }
}
kernel void silent(volatile global int *state) { atomic_inc(state); for (;;) {} }
kernel void chatty(volatile global int *state) { for (;;) if (atomic_inc(state) < 50000u) printf("%d %s\n", 1, "text"); }
kernel void many(volatile global int *state) { atomic_inc(state); }`

type spinner struct {
	state  []int32
	cancel context.CancelFunc
	result chan error
}

// startSpinner returns once the kernel is running.
func startSpinner(ctx context.Context, p *Program, kernel string, launch Launch) *spinner {
	s := &spinner{state: make([]int32, 2), result: make(chan error, 1)}
	if ctx.Done() != nil {
		ctx, s.cancel = context.WithCancel(ctx)
	}
	launch.Output = io.Discard
	go func() { s.result <- p.Run(ctx, kernel, launch, s.state) }()
	for atomic.LoadInt32(&s.state[0]) == 0 && len(s.result) == 0 {
		time.Sleep(100 * time.Microsecond)
	}
	return s
}

func (s *spinner) stop(t *testing.T) {
	t.Helper()
	s.cancel()
	if err := <-s.result; err != context.Canceled { //nolint:errorlint // it is not wrapped
		t.Errorf("got %v", err)
	}
	count := s.state[0]
	time.Sleep(time.Millisecond)
	equal(t, atomic.LoadInt32(&s.state[0]), count)
}

func (s *spinner) finish(t *testing.T) {
	t.Helper()
	atomic.StoreInt32(&s.state[1], 1)
	ok(t, <-s.result)
}

func TestCancel(t *testing.T) {
	if pprof.StartCPUProfile(io.Discard) == nil { // its signals must change nothing
		defer pprof.StopCPUProfile()
	}
	eachCPU(t, func(t *testing.T, d *Device) {
		p := build(t, d, spinners)
		for _, kernel := range []string{"spin", "barriers", "silent", "chatty"} {
			for _, launch := range []Launch{Range(1), {Global: []int{256}, Local: []int{16}}} {
				s := startSpinner(t.Context(), p, kernel, launch)
				goruntime.GC()
				s.stop(t)
			}
		}
		startSpinner(t.Context(), p, "many", Range(1<<30, 1<<20)).stop(t)
		startSpinner(t.Context(), p, "spin", Range(1)).finish(t)
	})
}

func TestCancelSparesOtherLaunches(t *testing.T) {
	eachCPU(t, func(t *testing.T, d *Device) {
		p := build(t, d, spinners)
		plain, cancellable := startSpinner(context.Background(), p, "spin", Range(1)), startSpinner(t.Context(), p, "spin", Range(1))
		for range 3 {
			startSpinner(t.Context(), p, "spin", Range(1)).stop(t)
		}
		plain.finish(t)
		cancellable.finish(t)
	})
}

// A busy kernel is compiled again and again, and a launch may run several of those builds.
func TestCancelWhileTuning(t *testing.T) {
	p := build(t, openOn(t, fastest()), `kernel void k(global uint *x, uint n) {
		uint v = get_global_id(0);
		for (uint i = 0; i < n; i++) v = v * v + i;
		x[get_global_id(0)] = v;
	}`)
	const n = 16
	got, want := make([]uint32, 1<<12), make([]uint32, 1<<12)
	for id := range want {
		want[id] = uint32(id)
		for i := range uint32(n) {
			want[id] = want[id]*want[id] + i
		}
	}
	for range 10 {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		if err := p.Run(ctx, "k", Range(len(got)), got, math.MaxUint32); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		cancel()
		ok(t, p.Run(t.Context(), "k", Range(len(got)), got, n))
		equal(t, slices.Equal(got, want), true)
	}
}

func TestDeadlineAtAnyMoment(t *testing.T) {
	defer goruntime.GOMAXPROCS(goruntime.GOMAXPROCS(1))
	eachCPU(t, func(t *testing.T, d *Device) {
		p := build(t, d, spinners)
		for i := range 20 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i*i)*time.Microsecond)
			if err := p.Run(ctx, "spin", Launch{Global: []int{8}, Local: []int{1}}, make([]int32, 2)); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v", err)
			}
			cancel()
		}
	})
}

func TestCancelOnGPU(t *testing.T) {
	driver := cudatest.New(1)
	d := openOn(t, fastest(), driver.Cards()...)
	p, y := build(t, d, saxpy), must(NewBuffer[float32](d, 1))
	ok(t, y.CopyFrom([]float32{1}, 0))
	resume := driver.Pause()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for driver.Calls("Launch") == 0 {
			time.Sleep(100 * time.Microsecond)
		}
		cancel()
	}()
	if err := p.Run(ctx, "saxpy", Range(1), 2, y, y); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	got := []float32{5}
	ctx, cancel = context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if err := p.Run(ctx, "saxpy", Range(1), 2, got, got); !errors.Is(err, context.DeadlineExceeded) || got[0] != 5 {
		t.Errorf("behind an abandoned kernel: got %v, %v", got, err)
	}
	ok(t, p.Close())
	time.AfterFunc(time.Millisecond, resume)
	ok(t, y.CopyTo(got, 0))
	equal(t, got, []float32{3})
}

// cancelledAt runs saxpy on slices too large for a slab, and cancels it as the driver gets a call. If
// holds, the driver stays in that call until Run has returned.
func cancelledAt(t *testing.T, method string, holds bool) (driver *cudatest.Driver, y []float32, err error) {
	defer func(usual int) { copyPiece = usual }(copyPiece)
	copyPiece = 1 << 16
	driver = cudatest.New(1)
	d := openOn(t, fastest(), driver.Cards()...)
	p := build(t, d, saxpy)
	ctx, cancel := context.WithCancel(t.Context())
	returned := make(chan struct{})
	driver.BeforeNext(method, func() {
		if cancel(); holds {
			<-returned
		}
	})
	y = slices.Repeat([]float32{1}, 1<<18)
	err = p.Run(ctx, "saxpy", Range(1), 2, y, y)
	close(returned)
	// This waits for whatever was abandoned, and shows that the device is unharmed.
	launches, later := driver.Calls("Launch"), []float32{1}
	ok(t, p.Run(t.Context(), "saxpy", Range(1), 2, later, later))
	equal(t, later, []float32{3})
	equal(t, driver.Calls("Launch"), launches+1)
	return driver, y, err
}

func TestCancelOnGPUBeforeTheLaunch(t *testing.T) {
	for method, holds := range map[string]bool{"Copy": false, "Load": true} {
		driver, y, err := cancelledAt(t, method, holds)
		if err != context.Canceled || y[0] != 1 || driver.Calls("Launch") != 1 { //nolint:errorlint // it is not wrapped
			t.Errorf("cancelled at %s: got %v and %v, after %d launches", method, err, y[0], driver.Calls("Launch")-1)
		}
		if copies := driver.Calls("Copy"); method == "Copy" && copies > 3 {
			t.Errorf("%d copies, where one piece and the later launch take 3", copies)
		}
	}
}

func TestCancelOnGPUWhileFreeing(t *testing.T) {
	_, y, err := cancelledAt(t, "Free", true)
	ok(t, err)
	equal(t, y[:2], []float32{3, 1})
}

func TestSlicesAreCopiedInPieces(t *testing.T) {
	defer func(usual int) { copyPiece = usual }(copyPiece)
	copyPiece = 12
	x, y := []float32{1, 2, 3, 4, 5, 6, 7}, make([]float32, 7)
	ok(t, build(t, openOn(t, fastest(), cudatest.New(1).Cards()...), saxpy).Run(t.Context(), "saxpy", Range(7), 1, x, y))
	equal(t, y, x)
}
