package trefoil

import (
	"errors"
	goruntime "runtime"
	"testing"
	"time"
	"weak"

	"github.com/trefoil-cl/trefoil/internal/device/cuda/cudatest"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

func TestUseAfterClose(t *testing.T) {
	eachDevice(t, func(t *testing.T, d *Device) {
		closed := func(err error, text string) {
			t.Helper()
			if fails(t, err, text+": already closed"); !errors.Is(err, ErrClosed) {
				t.Errorf("%v is not ErrClosed", err)
			}
		}
		p, other := build(t, d, saxpy), build(t, d, saxpy)
		b, kept := must(NewBuffer[float32](d, 1)), must(NewBuffer[float32](d, 1))
		ok(t, b.Close())
		closed(b.Close(), "buffer")
		closed(b.CopyTo(nil, 0), "buffer")
		closed(p.Run(t.Context(), "saxpy", Range(1), 1, kept, b), "argument 3 (float* y): buffer")
		ok(t, p.Close())
		closed(p.Close(), "program")
		closed(p.Run(t.Context(), "saxpy", Range(1), 1, kept, kept), "program")
		_, err := p.MarshalBinary()
		closed(err, "program")

		gone := destruction(t, d)
		ok(t, d.Close())
		equal(t, len(gone), 1)
		closed(d.Close(), "device")
		closed(other.Run(t.Context(), "saxpy", Range(1), 1, nil, nil), "device")
		closed(kept.CopyFrom(nil, 0), "device")
		_, err = d.Build(saxpy, nil)
		closed(err, "device")
		_, err = NewBuffer[int32](d, 1)
		closed(err, "device")
		closed(new(Program).Run(t.Context(), "k", Range(1)), "program")
	})
}

// destruction reports when all that a device held has been freed, since each object holds the context.
func destruction(t *testing.T, d *Device) chan bool {
	gone := make(chan bool, 1)
	ok(t, d.session.context.OnDestroy(func() { gone <- true }))
	return gone
}

func TestCloseDuringRun(t *testing.T) {
	eachCPU(t, func(t *testing.T, d *Device) {
		gone, s := destruction(t, d), startSpinner(t.Context(), build(t, d, spinners), "spin", Range(1))
		ok(t, d.Close())
		equal(t, len(gone), 0)
		s.finish(t)
		equal(t, len(gone), 1)
	})
}

func collectUntil(t *testing.T, what string, done func() bool) {
	t.Helper()
	for range 1000 {
		if goruntime.GC(); done() {
			return
		}
		time.Sleep(time.Millisecond)
	}
	t.Fatalf("the collector did not free %s", what)
}

func TestCollector(t *testing.T) {
	p := runtime.NewPlatform(fastest()).WithCards(runtime.Cards{Find: cudatest.New(1).Cards})
	for _, name := range []string{"cpu", "gpu"} {
		t.Run(name, func(t *testing.T) { testCollector(t, must(open(p, name))) })
	}
}

func testCollector(t *testing.T, d *Device) {
	gone, owned := destruction(t, d), &d.session.owned
	p, x := build(t, d, saxpy), make([]float32, 64)
	ok(t, p.Run(t.Context(), "saxpy", Range(1), 1, x, must(NewBuffer[float32](d, 1))))
	slice := weak.Make(&x[0])
	collectUntil(t, "the buffer and the slice", func() bool {
		owned.mu.Lock()
		defer owned.mu.Unlock()
		return len(owned.members) == 1 && slice.Value() == nil
	})
	// The program alone keeps its device open.
	ok(t, p.Run(t.Context(), "saxpy", Range(0), 1, nil, nil))
	collectUntil(t, "the device", func() bool { return len(gone) == 1 })
}
