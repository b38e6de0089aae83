package cpu

import (
	"encoding/binary"
	"testing"
	"time"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// warming launches one kernel as if each launch took a given time.
type warming struct {
	*testing.T
	kernel *kernel
}

func newWarming(t *testing.T) warming {
	const source = `kernel void k(global int *out, int size, int step) { out[get_global_id(0)] = (int)get_global_id(0) % size + step; }`
	options, _ := compile.ParseOptions("")
	built, log, err := compile.Build(compile.Source{Text: source}, options)
	if err != nil {
		t.Fatal(log)
	}
	loaded, err := New(Options{Threads: 1}).Load(built)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(loaded.Free)
	k, err := loaded.Kernel(built.Module.Kernels()[0])
	if err != nil {
		t.Fatal(err)
	}
	return warming{t, k.(*kernel)}
}

// launch checks the results, and returns the facts of the variant that gave them.
func (w warming) launch(takes time.Duration, size, step uint32) abi.Facts {
	const count = 64
	out := make([]byte, 4*count)
	l := &device.Launch{Dims: 1, Global: [3]uint64{count, 1, 1}, Local: [3]uint64{32, 1, 1}, Args: []device.Arg{
		{Memory: out}, {Value: binary.LittleEndian.AppendUint32(nil, size)}, {Value: binary.LittleEndian.AppendUint32(nil, step)},
	}}
	first := w.kernel.choose(l)
	first.heat.itemTime.Store(1000 * int64(takes) / count)
	facts := w.kernel.hottest(first, l).facts
	first.heat.itemTime.Store(1000 * int64(worthWatching) / count)
	if err := w.kernel.Run(l); err != nil {
		w.Fatal(err)
	}
	for i := range uint32(count) {
		if got := binary.LittleEndian.Uint32(out[4*i:]); got != i%size+step {
			w.Fatalf("with size %d and step %d, out[%d] = %d", size, step, i, got)
		}
	}
	return facts
}

func knows(facts abi.Facts, param int) bool {
	_, ok := facts.Known.Bytes(param, 0, 4)
	return ok
}

func TestShortLaunchesNeverMakeAKernelHot(t *testing.T) {
	w := newWarming(t)
	for range 20 {
		if w.launch(time.Microsecond, 7, 0).Hot {
			t.Fatal("a hot variant was compiled")
		}
	}
}

func TestOnlySteadyArgumentsBecomeConstants(t *testing.T) {
	w := newWarming(t)
	var facts abi.Facts
	for step := range uint32(20) {
		facts = w.launch(300*time.Microsecond, 7, step)
	}
	if !facts.Hot || !knows(facts, 1) || knows(facts, 2) || facts.GlobalSize != [3]uint32{64, 1, 1} {
		t.Errorf("want a hot variant that knows the sizes but not the step, got %+v", facts)
	}
	if facts = w.launch(300*time.Microsecond, 9, 0); knows(facts, 1) {
		t.Errorf("one launch with another size got %+v", facts)
	}
}

func TestHotVariantsAreCappedAndTheLastServesAll(t *testing.T) {
	w, seen := newWarming(t), map[abi.Facts]bool{}
	var facts abi.Facts
	for size := range uint32(3 * maxHotVariants) {
		facts = w.launch(time.Minute, size+1, 0)
		seen[facts] = true
	}
	if len(seen) != maxHotVariants || !facts.Hot || facts.Known != "" {
		t.Errorf("got %d variants, the last with %+v", len(seen), facts)
	}
}
