package cpu

// These tests check how a launch's work-groups are run, and what becomes of one that fails.

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

func TestEveryWorkItemRunsOnce(t *testing.T) {
	shapes := [][2][3]uint64{
		{{1, 1, 1}, {1, 1, 1}}, {{1000, 1, 1}, {8, 1, 1}}, {{1001, 1, 1}, {8, 1, 1}}, {{3, 1, 1}, {8, 1, 1}},
		{{12, 30, 1}, {12, 1, 1}}, {{13, 9, 7}, {4, 2, 3}}, {{1, 1, 100}, {1, 1, 3}},
	}
	// A launch's offset says which counts are its own.
	counts := make([][1001]atomic.Int32, len(shapes))
	k := load(t, fakeDevice(4, func(g *abi.Group) error {
		size := g.LocalSize
		for i := range g.Count * size[0] * size[1] * size[2] {
			group, local := i/(size[0]*size[1]*size[2]), i%(size[0]*size[1]*size[2])
			x := (g.GroupID[0]+group)*g.EnqueuedSize[0] + local%size[0]
			y := g.GroupID[1]*g.EnqueuedSize[1] + local/size[0]%size[1]
			z := g.GroupID[2]*g.EnqueuedSize[2] + local/size[0]/size[1]
			counts[g.GlobalOffset[0]][(z*g.GlobalSize[1]+y)*g.GlobalSize[0]+x].Add(1)
		}
		return nil
	}), emptyKernel)
	var hosts sync.WaitGroup
	for i, shape := range shapes {
		hosts.Go(func() {
			for range 200 {
				if err := k.Run(&device.Launch{Dims: 3, Global: shape[0], Local: shape[1], Offset: [3]uint64{uint64(i)}}); err != nil {
					t.Error(err)
				}
				for item := range counts[i] {
					if n := counts[i][item].Swap(0); n > 1 || (n == 1) != (uint64(item) < shape[0][0]*shape[0][1]*shape[0][2]) {
						t.Errorf("%v: work-item %d ran %d times", shape, item, n)
						return
					}
				}
			}
		})
	}
	hosts.Wait()
}

// Each group waits for all the others, so the launch ends only if every thread joins in.
func TestSleepingWorkersAllWake(t *testing.T) {
	const threads = 4
	var arrived sync.WaitGroup
	d := fakeDevice(threads, func(*abi.Group) error {
		arrived.Done()
		arrived.Wait()
		time.Sleep(worthSharing)
		return nil
	})
	k := load(t, d, emptyKernel)
	for range 3 {
		arrived.Add(threads)
		if err := k.Run(line(threads, 1)); err != nil {
			t.Fatal(err)
		}
		for d.(*cpu).pool.offers.sleepers.Load() < threads-1 {
			time.Sleep(spinTime)
		}
	}
}

func TestLaunchThoughtTinyStillGetsHelp(t *testing.T) {
	d := fakeDevice(2, func(*abi.Group) error {
		time.Sleep(2 * worthSharing)
		return nil
	})
	k, l := load(t, d, emptyKernel), line(8, 1)
	k.variant(k.facts(l)).itemCost.Store(1)
	if err := k.Run(l); err != nil || d.(*cpu).pool.offers.value.Load() != 1 {
		t.Errorf("the pool was not asked (%v)", err)
	}
}

func TestFailureEndsTheLaunchOnly(t *testing.T) {
	broken := errors.New("broken")
	k := load(t, fakeDevice(3, func(g *abi.Group) error {
		if g.GroupID[0]+g.Count > 900 {
			return broken
		}
		return nil
	}), emptyKernel)
	for range 50 {
		if err := k.Run(line(1000*8, 8)); !errors.Is(err, broken) {
			t.Fatalf("got %v", err)
		}
		if err := k.Run(line(900*8, 8)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestLaunchAllocatesNothing(t *testing.T) {
	k := load(t, fakeDevice(2, func(*abi.Group) error { return nil }), "kernel @k(%p ptr.global, %n i32) {\nreturn\n}")
	l := line(4096, 16, device.Arg{Memory: make([]byte, 8)}, device.Arg{Value: make([]byte, 4)})
	if n := testing.AllocsPerRun(200, func() { _ = k.Run(l) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestArgumentsAndVariables(t *testing.T) {
	eachTarget(t, func(t *testing.T, d device.Device) {
		k := load(t, d, `global @calls global size 1 hex 0a
			global @own local size 200 align 8
			kernel @k(%c i8, %s ptr.constant struct 32 16, %a ptr.local, %v i8x3, %b ptr.local, %out ptr.global) {
				fill @own, 1, 200
				fill %a, 2, 130
				fill %b, 3, 1
				%calls = load i8 @calls
				%more = add i8 %calls, 1
				store @calls, %more
				%ownEnd = ptradd ptr.local @own, 199
				%aEnd = ptradd ptr.local %a, 128
				%sEnd = ptradd ptr.constant %s, 31
				%x = load i8 %ownEnd volatile
				%y = load i8 %aEnd volatile
				%z = load i8 %b volatile
				%field = load i8 %sEnd
				%lane = extract i8 %v lane 2
				%all = vector i8x8 %x, %y, %z, %c, %field, %lane, %more, 0
				store %out, %all
				return
			}`)
		out := alloc(t, d, 8)
		for size := range uint64(2) { // two variants, of one variable
			err := k.Run(line(1, 1+size, device.Arg{Value: []byte{4}}, device.Arg{Value: append(make([]byte, 31), 5)}, device.Arg{LocalSize: 130},
				device.Arg{Value: []byte{0, 0, 6, 0}}, device.Arg{LocalSize: 1}, device.Arg{Memory: out}))
			if want := []byte{1, 2, 3, 4, 5, 6, 11 + byte(size), 0}; err != nil || !slices.Equal(out, want) {
				t.Errorf("got %v, %v; want %v", out, err, want)
			}
		}
		if k.Info().LocalMemory != 200 {
			t.Errorf("%+v", k.Info())
		}
	})
}

func TestFaultNamesKernelAndLine(t *testing.T) {
	eachTarget(t, func(t *testing.T, d device.Device) {
		k := load(t, d, "kernel @k(%p ptr.global) {\nstore %p, i32 1 at \"k.cl\" 12 3\nreturn\n}")
		err := k.Run(line(64, 8, device.Arg{}))
		if err == nil || !strings.HasPrefix(err.Error(), "kernel 'k': k.cl:12:3: invalid memory access") {
			t.Errorf("got %v", err)
		}
	})
}

func BenchmarkLaunch(b *testing.B) {
	k, l := load(b, New(Options{}), emptyKernel), line(64, 16)
	for b.Loop() {
		if err := k.Run(l); err != nil {
			b.Fatal(err)
		}
	}
}
