package kerneltest

// This file runs launches on a GPU, with a copy of each buffer and its guard bytes in the card's memory.

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/device/cuda"
	"github.com/trefoil-cl/trefoil/internal/device/cuda/cudatest"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/target/ptx"
)

// noCard is what tests say for want of one. CI has none, so this skip is allowed there too.
const noCard = "there is no NVIDIA GPU"

// card is the machine's first, or else a simulated one.
var card = sync.OnceValue(func() device.Card { return append(slices.Clip(cuda.Cards()), cudatest.New(1).Cards()...)[0] })

// maxSimulatedItems keeps the simulator's share of the tests' time small.
const maxSimulatedItems = 1 << 13

// Card returns the machine's first GPU, or skips the test.
func Card(t testing.TB) device.Card {
	t.Helper()
	if len(cuda.Cards()) == 0 {
		t.Skip(noCard)
	}
	return cuda.Cards()[0]
}

// gpuConfigurations returns the ways to run a launch on the card, if it suits one.
func (l *Launch) gpuConfigurations(t testing.TB) []configuration {
	t.Helper()
	if l.CPUOnly {
		return nil
	}
	session, err := card().Open() // a new one, if a test has faulted
	if err != nil {
		t.Fatal(err)
	}
	info, local, global := session.Info(), padded(l.Local, 1), padded(l.Global, 1)
	switch {
	case local[0]*local[1]*local[2] > uint64(info.MaxGroupSize) || local[2] > uint64(info.MaxGroupDepth):
		t.Log("skipped on the GPU: the work-group is too large")
		return nil
	case len(cuda.Cards()) == 0 && global[0]*global[1]*global[2] > maxSimulatedItems:
		t.Log("skipped on the GPU: the launch is too large to simulate, and", noCard)
		return nil
	}
	usual := configuration{name: info.Target, device: session, optimise: true}
	if len(cuda.Cards()) == 0 && !l.EveryWidth {
		return []configuration{usual}
	}
	return []configuration{
		{name: info.Target + "-unoptimised", device: session}, usual,
		{name: info.Target + "-stacked", device: session, optimise: true, hot: true, stack: ptx.Stack{Count: 2, Dim: uint8(len(l.Global) / 2)}},
	}
}

func (c *configuration) onGPU() bool {
	_, ok := c.device.(device.Session)
	return ok
}

func (r *prepared) runOnCard(session device.Session, kernel device.Kernel, launch *device.Launch) error {
	stream, err := session.NewStream()
	if err != nil {
		return err
	}
	defer stream.Close()
	launch.Addresses = make([]uint64, len(launch.Args))
	var fetches []func() error
	for _, b := range r.buffers {
		memory, err := session.Alloc(len(b.pages))
		if err != nil {
			return err
		}
		defer memory.Free()
		host, onCard, size := device.Place{Host: b.pages}, device.Place{Address: memory.Address()}, device.Linear(len(b.pages))
		if err := stream.Copy(onCard, host, size); err != nil {
			return err
		}
		fetches = append(fetches, func() error { return stream.Copy(host, onCard, size) })
		for i, arg := range launch.Args {
			if offset := hostmem.Address(arg.Memory) - hostmem.Address(b.pages); offset <= uint64(len(b.pages)) {
				launch.Addresses[i] = memory.Address() + offset
			}
		}
	}
	if err := cmp.Or(stream.Wait(), kernel.Run(launch)); err != nil {
		return err
	}
	for _, fetch := range fetches {
		err = errors.Join(err, fetch())
	}
	return err
}
