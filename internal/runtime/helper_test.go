package runtime

// This file has what the package's tests share.

import (
	"bytes"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/google/go-cmp/cmp"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/device/cpu"
)

var (
	blocking     = When{Block: true}
	testPlatform = sync.OnceValue(func() *Platform { return NewPlatform(cpu.New(cpu.Options{})) })
)

// fixture is a context with an in-order queue.
type fixture struct {
	testing.TB
	device  *Device
	context *Context
	queue   *Queue
	printed bytes.Buffer
	told    chan string
}

func newFixture(t testing.TB) *fixture { return newFixtureOf(t, testPlatform().devices[0]) }

// newFixtureOf returns a fixture whose queue is on the first of its devices.
func newFixtureOf(t testing.TB, devices ...*Device) *fixture {
	f := &fixture{TB: t, device: devices[0], told: make(chan string, 16)}
	options := ContextOptions{Output: &f.printed, Notify: func(message string) { f.told <- message }}
	f.context = must(f.device.platform.NewContext(devices, options))
	f.queue = f.newQueue(0)
	return f
}

// must is for set-up, where a panic's trace says as much as a message could.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errOf[T any](_ T, err error) error { return err }

func mapErr(_ []byte, _ *Event, err error) error { return err }

func after(events ...*Event) When { return When{After: events} }

func (f *fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// fails checks an error's code, and that its text has the given words.
func (f *fixture) fails(err error, code cl.Code, words ...string) {
	f.Helper()
	if CodeOf(err) != code {
		f.Errorf("got %v, want %v", err, code)
		return
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			f.Errorf("%q does not mention %q", err, word)
		}
	}
}

func (f *fixture) equal(got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		f.Errorf("(-want +got):\n%s", diff)
	}
}

func (f *fixture) newQueue(flags uint64) *Queue { return must(f.context.NewQueue(f.device, flags)) }

func (f *fixture) buffer(data []byte) *Mem {
	return must(f.context.NewBuffer(nil, cl.MemCopyHostPtr, uint64(len(data)), data))
}

func (f *fixture) read(m *Mem) []byte {
	data := make([]byte, len(m.data))
	must(f.queue.ReadBuffer(m, 0, data, blocking))
	return data
}

func (f *fixture) build(source, options string) *Program {
	f.Helper()
	p := f.context.NewProgram("test.cl", source)
	f.ok(p.Build(options, nil))
	return p
}

// call enqueues a Go function.
func call(q *Queue, when When, function func()) *Event {
	return must(q.Native(func([]byte) { function() }, nil, nil, when))
}

// receive waits for what must come. The limit is only there to end a hang.
func receive[T any](t testing.TB, c <-chan T) T {
	t.Helper()
	select {
	case value := <-c:
		return value
	case <-time.After(time.Minute):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

// ramp returns the bytes 0, 1, 2 and so on, with a period that is no power of two.
func ramp(n int) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(i % 251)
	}
	return data
}

func asBytes[T any](values ...T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), len(values)*int(unsafe.Sizeof(values[0])))
}
