package runtime

// These tests hold up a simulated GPU, or make it fail.

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/device/cuda/cudatest"
	"github.com/trefoil-cl/trefoil/internal/device/cuda/driver"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

func TestCommandsDoNotWaitForTheCard(t *testing.T) {
	m, gpu := simulated()
	f := newFixtureOf(t, m.gpu)
	buffer := f.buffer(make([]byte, 4))
	k := f.kernelWith(increment, buffer)
	resume := gpu.Pause()
	must(f.queue.WriteBuffer(buffer, 0, []byte{1}, When{}))
	first := must(f.queue.Launch(k, line(4), When{}))
	for range 99 {
		must(f.queue.Launch(k, line(4), When{Unwatched: true}))
	}
	got := make([]byte, 4)
	must(f.queue.ReadBuffer(buffer, 0, got, When{}))
	f.equal(gpu.Calls("Launch"), 100)
	f.equal(must(first.Info(cl.EventCommandExecutionStatus)), int32(cl.Submitted))
	resume()
	f.ok(f.queue.Finish())
	f.equal(got, []byte{101, 100, 100, 100})
	if marks := gpu.Calls("Record"); marks > 10 {
		t.Errorf("%d marks for three events that can be watched", marks)
	}
}

func TestCardCommandsEndWithoutAWaiter(t *testing.T) {
	eachGPU(t, func(t *testing.T, m machine) {
		f := newFixtureOf(t, m.gpu, m.cpu)
		buffer, happened := f.buffer(make([]byte, 4)), make(chan string, 1)
		k := f.kernelWith(increment, buffer)
		launch := func(when When) *Event { return must(f.queue.Launch(k, line(4), when)) }

		f.ok(launch(When{}).OnStatus(cl.Complete, func(int32) { happened <- "callback" }))
		f.equal(receive(t, happened), "callback")

		gate, onCPU := f.context.NewUserEvent(), must(f.context.NewQueue(m.cpu, 0))
		call(onCPU, after(launch(after(gate))), func() { happened <- "another queue" })
		f.ok(gate.SetStatus(cl.Complete))
		f.equal(receive(t, happened), "another queue")

		for e := launch(When{}); must(e.Info(cl.EventCommandExecutionStatus)) != int32(cl.Complete); {
			time.Sleep(time.Microsecond)
		}

		launch(When{Unwatched: true})
		f.ok(buffer.OnDestroy(func() { happened <- "release" }))
		f.ok(buffer.Release())
		f.equal(receive(t, happened), "release")
	})
}

func TestOutOfMemoryOnACard(t *testing.T) {
	m, _ := simulated()
	const half = cudatest.Memory / 2
	f := newFixtureOf(t, m.gpu)
	first := must(f.context.NewBuffer(nil, 0, half, nil))
	must(f.context.NewBuffer(nil, 0, half/2, nil))
	f.fails(errOf(f.context.NewBuffer(nil, 0, half, nil)), cl.MemObjectAllocationFailure, "Simulated GPU is out of memory")
	f.fails(errOf(f.context.SVMAlloc(0, half, 0)), cl.MemObjectAllocationFailure)

	// With a choice of devices, a buffer takes a card's memory only when it is used there.
	both := newFixtureOf(t, m.gpu, m.cpu)
	late := must(both.context.NewBuffer(nil, 0, half, nil))
	k := both.kernelWith(increment, late)
	f.fails(errOf(both.queue.Launch(k, line(1), blocking)), cl.MemObjectAllocationFailure)
	f.ok(first.Release())
	must(both.queue.Launch(k, line(1), blocking))
}

// tour uses most of the driver. It stops at the first error, and frees all that it made.
func tour(f *fixture, gpu *Device) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = failure.(error)
		}
	}()
	type releaser interface{ Release() error }
	var made []releaser
	defer func() {
		for _, o := range made {
			f.ok(o.Release())
		}
	}()
	keep := func(o releaser, err error) releaser {
		made = append(made, must(o, err))
		return o
	}
	const size = 2 << 20
	c := keep(gpu.platform.NewContext([]*Device{gpu}, ContextOptions{Notify: func(string) {}, Output: &f.printed})).(*Context)
	q := keep(c.NewQueue(gpu, cl.QueueProfilingEnable)).(*Queue)
	defer func() { _ = q.Finish() }() // so that its commands let go
	buffer := keep(c.NewBuffer(nil, cl.MemCopyHostPtr, size, ramp(size))).(*Mem)
	must(c.SVMAlloc(0, size, 0))
	p := keep(c.NewProgram("", `kernel void k(global uchar *p, local int *l) { printf("%d", *p); }`), nil).(*Program)
	must(0, p.Build("", nil))
	k := keep(p.NewKernel("k")).(*Kernel)
	must(0, errors.Join(k.SetMem(0, buffer), k.SetLocal(1, 4)))
	keep(q.FillBuffer(buffer, []byte{7}, 0, 8, When{}))
	keep(q.Task(k, When{}))
	must(0, q.Finish())
	return nil
}

func TestEveryDriverCallIsChecked(t *testing.T) {
	const unknown = 999
	for _, method := range strings.Fields(`NewContext Push Alloc AllocPinned Overlay NewStream WaitStream Copy Set Launch
		NewEvent Record WaitEvent Milliseconds Load AllowShared`) {
		t.Run(method, func(t *testing.T) {
			f := newFixture(t)
			m, gpu := simulated()
			gpu.FailNext(method, unknown)
			if err := tour(f, m.gpu); err == nil || !strings.Contains(err.Error(), "CUDA error 999 in "+method) {
				t.Errorf("got %v", err)
			}
			f.printed.Reset()
			f.ok(tour(f, m.gpu))
			f.equal(f.printed.String(), "7")
		})
	}
}

func TestCardsMemoryIsGivenBack(t *testing.T) {
	m, gpu := simulated()
	f := newFixtureOf(t, m.gpu)
	f.ok(tour(f, m.gpu))
	before, _ := gpu.InUse()
	f.ok(tour(f, m.gpu))
	pinned := must(f.context.NewBuffer(nil, cl.MemAllocHostPtr, 4<<20, nil))
	_, _, err := f.queue.MapBuffer(pinned, cl.MapRead, 0, 8, blocking)
	f.ok(errors.Join(err, pinned.Release()))
	allocated, stillPinned := gpu.InUse()
	f.equal([]int{allocated, stillPinned, gpu.Calls("Pin"), gpu.Calls("Unload")}, []int{before, 0, 1, gpu.Calls("Load")})
}

func TestBadPointerInATransfer(t *testing.T) {
	eachGPU(t, func(t *testing.T, m machine) {
		f := newFixtureOf(t, m.gpu)
		var region hostmem.Guarded
		defer region.Free()
		pages := must(region.Reserve(1 << 20))
		buffer, beyond := f.buffer(ramp(2<<20)), hostmem.Bytes(hostmem.Address(pages), len(pages)+8)
		f.fails(errOf(f.queue.WriteBuffer(buffer, 0, beyond[len(pages):], blocking)), cl.ExecStatusErrorForEventsInWaitList, "pointer")
		f.fails(errOf(f.queue.ReadBuffer(buffer, 0, beyond, blocking)), cl.ExecStatusErrorForEventsInWaitList, "pointer")
		f.same("afterwards", f.read(buffer), ramp(2<<20))
	})
}

// ruin makes a kernel fault, and checks all that must follow. It returns the error of a new context.
func ruin(t *testing.T, m machine) error {
	f := newFixtureOf(t, m.gpu, m.cpu)
	onCPU, lost, kept := must(f.context.NewQueue(m.cpu, 0)), f.buffer(ramp(4)), f.buffer(ramp(4))
	shared := must(f.context.SVMAlloc(0, 8, 0))
	e := must(f.queue.Task(f.kernelWith(`kernel void k(global int *p) { p[1L << 40] = 1; }`, lost), When{}))
	f.fails(f.queue.Finish(), cl.OutOfResources, "kernel 'k' faulted", "illegal")
	f.equal(must(e.Info(cl.EventCommandExecutionStatus)), int32(cl.OutOfResources))
	if told := receive(t, f.told); !strings.Contains(told, "kernel 'k' faulted") {
		t.Errorf("the context was told %q", told)
	}
	f.fails(errOf(f.queue.Launch(f.kernelWith(increment, lost), line(4), blocking)), cl.OutOfResources, "faulted")
	f.fails(errOf(onCPU.ReadBuffer(lost, 0, make([]byte, 4), blocking)), cl.ExecStatusErrorForEventsInWaitList, "lost")

	must(onCPU.Launch(f.kernelWith(increment, kept), line(4), When{}))
	got := make([]byte, 4)
	must(onCPU.ReadBuffer(kept, 0, got, blocking))
	f.equal(got, []byte{1, 2, 3, 4})
	beside := tour(f, m.gpu)
	t.Log("a new context, while the old one has SVM:", beside)
	shared[0] = 1 // the host's side is still there
	f.ok(f.context.SVMFree(Address(shared)))
	return tour(f, m.gpu)
}

func TestFaultOnASimulatedCard(t *testing.T) {
	m, gpu := simulated()
	f := newFixture(t)
	f.ok(ruin(t, m))
	gpu.FailNext("WaitStream", driver.IllegalAddress)
	f.fails(tour(f, m.gpu), cl.OutOfResources, "faulted")
	gpu.FailNext("NewContext", driver.IllegalAddress)
	f.fails(tour(f, m.gpu), cl.DeviceNotAvailable, "refuses")
}

// A fault may cost the process its GPU, so this test starts another.
func TestFaultOnACard(t *testing.T) {
	card := kerneltest.Card(t)
	const inChild = "TREFOIL_TEST_FAULT"
	if os.Getenv(inChild) == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestFaultOnACard$", "-test.v")
		child.Env = append(os.Environ(), inChild+"=1")
		output, err := child.CombinedOutput()
		if t.Logf("%s", output); err != nil {
			t.Error(err)
		}
		return
	}
	if err := ruin(t, newMachine(card, card)); err != nil {
		t.Log("a new context:", err)
		newFixture(t).fails(err, cl.DeviceNotAvailable, "refuses")
	}
}

// Launches that nobody watches use their events again, which no waiter may notice.
func TestThreadsShareACardsQueue(t *testing.T) {
	eachGPU(t, func(t *testing.T, m machine) {
		f := newFixtureOf(t, m.gpu)
		buffer := f.buffer([]byte{0})
		k := f.kernelWith(increment, buffer)
		var group sync.WaitGroup
		for thread := range 4 {
			group.Go(func() {
				for i := range 500 {
					when := When{Unwatched: true, Block: i%50 == thread}
					if i%100 == 7 {
						gate := f.context.NewUserEvent()
						when.After = []*Event{gate}
						time.AfterFunc(time.Microsecond, func() { _ = gate.SetStatus(cl.Complete) })
					}
					must(0, must(f.queue.Launch(k, line(1), when)).Release())
					if i%(thread+2) == 0 {
						must(0, f.queue.Finish())
					}
				}
			})
		}
		group.Wait()
		f.equal(f.read(buffer), []byte{4 * 500 % 256})
	})
}

func TestWriteFromFineGrainedSVMKeepsItsTurn(t *testing.T) {
	m, gpu := simulated()
	f := newFixtureOf(t, m.gpu, m.cpu, m.second)
	shared, buffer := must(f.context.SVMAlloc(cl.MemSVMFineGrainBuffer, 4, 0)), f.buffer(ramp(4))
	q, k := must(f.context.NewQueue(m.second, 0)), f.kernelWith(increment)
	f.ok(k.SetSVM(0, Address(shared)))
	resume := gpu.Pause()
	must(q.Launch(k, line(4), When{}))
	must(q.WriteBuffer(buffer, 0, shared, When{}))
	resume()
	f.ok(q.Finish())
	f.equal(f.read(buffer), []byte{1, 1, 1, 1})
}
