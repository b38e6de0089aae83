package cpu

import (
	"encoding/binary"
	"math"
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

// Kernels for GPUs count on a warp running in step. One that gets away with it must go on doing so.
func TestHotVariantsKeepAWidthThatMatters(t *testing.T) {
	const items, rows = 256, 64
	eachTarget(t, func(t *testing.T, d device.Device) {
		k := loadSource(t, d, `kernel void k(global float *out, global const float *in, uint n) {
			volatile local float sums[256];
			uint id = get_local_id(0);
			float4 own = 1;
			for (uint i = id; i < n; i += get_global_size(0)) own += vload4(i, in);
			sums[id] = own.x + own.y + own.z + own.w;
			barrier(CLK_LOCAL_MEM_FENCE);
			if (id < 32) {
				sums[id] += sums[id + 32]; sums[id] += sums[id + 16]; sums[id] += sums[id + 8];
				sums[id] += sums[id + 4]; sums[id] += sums[id + 2]; sums[id] += sums[id + 1];
			}
			if (id == 0) *out = sums[0];
		}`)
		out := buffer(t, d, 4)
		l := line(items, items, out, buffer(t, d, 16*items*rows), device.Arg{Value: binary.LittleEndian.AppendUint32(nil, items*rows)})
		heat := &k.choose(l).heat
		sum := func(itemTime time.Duration) float32 {
			heat.itemTime.Store(1000 * int64(itemTime))
			if err := k.Run(l); err != nil {
				t.Fatal(err)
			}
			return math.Float32frombits(binary.LittleEndian.Uint32(out.Memory))
		}
		if first, hot := sum(time.Nanosecond), sum(time.Second); first != hot || len(heat.variants) != 1 {
			t.Errorf("the sum was %v, and with %d hot variants it is %v", first, len(heat.variants), hot)
		}
	})
}
