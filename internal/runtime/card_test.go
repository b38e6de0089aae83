package runtime

// These tests run on a simulated GPU, and where they can on the machine's own as well.

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/device/cuda/cudatest"
	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

// machine is a CPU and two GPUs.
type machine struct{ cpu, gpu, second *Device }

func newMachine(cards ...device.Card) machine {
	p := NewPlatform(testPlatform().devices[0].driver).WithCards(Cards{Find: func() []device.Card { return cards }})
	all := must(p.Devices(cl.DeviceTypeAll))
	return machine{all[0], all[1], all[2]}
}

func simulated() (machine, *cudatest.Driver) {
	driver := cudatest.New(2)
	return newMachine(driver.Cards()...), driver
}

func eachGPU(t *testing.T, test func(*testing.T, machine)) {
	t.Run("simulated", func(t *testing.T) {
		m, _ := simulated()
		test(t, m)
	})
	t.Run("simulated-old", func(t *testing.T) {
		m, driver := simulated()
		driver.Old = true
		test(t, m)
	})
	t.Run("card", func(t *testing.T) { test(t, newMachine(kerneltest.Card(t), kerneltest.Card(t))) })
}

// eachMix runs a test in contexts of one, two and three devices, with a queue on each. The first is a GPU's.
func eachMix(t *testing.T, test func(*fixture, []*Queue)) {
	eachGPU(t, func(t *testing.T, m machine) {
		for n := range 3 {
			t.Run(fmt.Sprint(n+1, "-devices"), func(t *testing.T) {
				f := newFixtureOf(t, []*Device{m.gpu, m.cpu, m.second}[:n+1]...)
				var queues []*Queue
				for _, d := range f.context.devices {
					queues = append(queues, must(f.context.NewQueue(d, 0)))
				}
				test(f, queues)
			})
		}
	})
}

func (f *fixture) same(what string, got, want []byte) {
	f.Helper()
	if !bytes.Equal(got, want) {
		at := 0
		for got[at] == want[at] {
			at++
		}
		f.Fatalf("%s: byte %d of %d is %d, not %d", what, at, len(want), got[at], want[at])
	}
}

func (f *fixture) kernelWith(source string, buffers ...*Mem) *Kernel {
	k := f.kernel(source, "-cl-std=CL3.0")
	for i, m := range buffers {
		f.ok(k.SetMem(uint32(i), m))
	}
	return k
}

const increment = `kernel void k(global uchar *p) { p[get_global_id(0)]++; }`

func TestCardsAreFoundOnlyWhenAskedFor(t *testing.T) {
	f, finds := newFixture(t), 0
	p := NewPlatform(f.device.driver).WithCards(Cards{Find: func() []device.Card {
		finds++
		return cudatest.New(1).Cards()
	}})
	must(p.Devices(cl.DeviceTypeCPU))
	f.equal(must(p.Devices(cl.DeviceTypeDefault))[0].deviceType(), uint64(cl.DeviceTypeCPU))
	f.equal(finds, 0)
	f.equal(len(must(p.Devices(cl.DeviceTypeAll))), 2)
	gpu := must(p.Devices(cl.DeviceTypeGPU))[0]
	f.equal(finds, 1)
	for query, want := range map[uint32]any{
		cl.DeviceType: uint64(cl.DeviceTypeGPU), cl.DeviceHostUnifiedMemory: false, cl.DeviceLocalMemType: uint32(cl.Local),
		cl.DeviceSVMCapabilities: uint64(cl.DeviceSVMCoarseGrainBuffer), cl.DeviceExecutionCapabilities: uint64(cl.ExecKernel),
		cl.DeviceMaxWorkGroupSizes: []uint64{1024, 1024, 64}, cl.DeviceMaxNumSubGroups: uint32(32),
	} {
		f.equal(must(gpu.Info(query)), want)
	}
	f = newFixtureOf(t, gpu)
	f.fails(errOf(f.context.SVMAlloc(cl.MemSVMFineGrainBuffer, 8, 0)), cl.InvalidValue, "fine-grained")
	f.fails(errOf(f.queue.Native(func([]byte) {}, nil, nil, When{})), cl.InvalidOperation, "native")
	f.fails(errOf(f.queue.Launch(f.kernelWith(increment, nil), Range{3, nil, []uint64{1, 1, 128}, []uint64{1, 1, 128}}, When{})),
		cl.InvalidWorkItemSize, "64")
}

func TestImagesOnCards(t *testing.T) {
	eachMix(t, func(f *fixture, queues []*Queue) {
		format, desc := &ImageFormat{cl.R, cl.UnsignedInt8}, &ImageDesc{Type: cl.MemObjectImage2D, Width: 8, Height: 4, RowPitch: 10}
		image := must(f.context.NewImage(nil, cl.MemCopyHostPtr, format, desc, ramp(40)))
		must(f.queue.FillImage(image, asBytes[uint32](99, 0, 0, 0), [3]uint64{1, 1, 0}, [3]uint64{2, 3, 1}, blocking))
		mapped, _, err := f.queue.MapImage(image, cl.MapRead|cl.MapWrite, [3]uint64{2, 0, 0}, [3]uint64{2, 2, 1}, blocking)
		f.ok(err)
		f.equal([]byte{mapped[0], mapped[1], mapped[10], mapped[11]}, []byte{2, 3, 99, 13})
		mapped[11] = 77
		must(f.queue.WriteImage(image, [3]uint64{7, 0, 0}, [3]uint64{1, 1, 1}, 0, 0, []byte{55}, blocking)) // between its rows
		must(queues[len(queues)/2].Unmap(image, Address(mapped), blocking))
		out := f.buffer(make([]byte, 16))
		must(f.queue.Launch(f.kernelWith(`kernel void k(read_only image2d_t in, global uchar *out) {
			int i = get_global_id(0);
			out[i] = read_imageui(in, (int2)(i % 8, i / 8)).x;
		}`, image, out), line(16), When{}))
		f.equal(f.read(out), []byte{0, 1, 2, 3, 4, 5, 6, 55, 10, 99, 99, 77, 14, 15, 16, 17})
	})
}

func TestSVMOnCards(t *testing.T) {
	eachMix(t, func(f *fixture, queues []*Queue) {
		const far = 3 << 20
		links, values := must(f.context.SVMAlloc(0, 16, 0)), must(f.context.SVMAlloc(0, far+8, 4096))
		f.equal(Address(values)%4096, uintptr(0))
		must(f.queue.SVMFill(values, []byte{0}, When{}))
		must(f.queue.SVMMap(cl.MapWrite, links, blocking))
		binary.LittleEndian.PutUint64(links, uint64(Address(values[far:])))
		must(f.queue.SVMUnmap(Address(links), blocking))
		k := f.kernelWith(`kernel void k(global ulong *links) { *(global int *)links[0] += 1; links[1] = links[0] + 4; }`)
		f.ok(k.SetSVM(0, Address(links)))
		if len(queues) > 1 {
			f.ok(k.SetExecInfo(cl.KernelExecInfoSVMPtrs, 8, asBytes(Address(values))))
		}
		for round, q := range slices.Concat(queues, queues) {
			must(q.Task(k, blocking))
			for _, memory := range [][]byte{links, values[far:]} {
				must(f.queue.SVMMap(cl.MapRead, memory, blocking))
			}
			f.equal(binary.LittleEndian.Uint64(links[8:]), uint64(Address(values[far+4:])))
			f.equal(values[far], byte(round+1))
			for _, memory := range [][]byte{links, values[far:]} {
				must(f.queue.SVMUnmap(Address(memory), blocking))
			}
		}
		over := must(f.context.NewBuffer(nil, cl.MemUseHostPtr, 8, values[far:]))
		must(f.queue.SVMCopy(values[far+1:][:2], []byte{8, 9}, When{}))
		f.equal(f.read(over)[:4], []byte{byte(2 * len(queues)), 8, 9, 0})
		f.ok(f.context.SVMFree(Address(values)))
		f.ok(over.Release())
	})
}

func TestKernelsOnCards(t *testing.T) {
	eachGPU(t, func(t *testing.T, m machine) {
		f := newFixtureOf(t, m.gpu)
		out := f.buffer(make([]byte, 8))
		for range 2 {
			must(f.queue.Launch(f.kernelWith(`constant char word[] = "far"; constant char *constant words[] = {word};
				kernel void k() { printf("%s %.2s %d;", "near", words[get_global_id(0) - 7], (int)get_global_id(0)); }`),
				Range{Dims: 1, Offset: []uint64{7}, Global: []uint64{1}}, blocking))
		}
		f.equal(f.printed.String(), "near fa 7;near fa 7;")

		counter := f.kernelWith(`int calls = 5, zeros[100000]; kernel void k(global int *out) { *out = ++calls + zeros[99999]++; }`, out)
		must(f.queue.Task(counter, When{}))
		must(f.queue.Launch(counter, Range{Dims: 1, Offset: []uint64{1}, Global: []uint64{1}}, When{})) // another variant
		f.equal(f.read(out), asBytes[int32](8, 0))

		most := uint64(m.gpu.Describe().LocalMemory)
		k := f.kernelWith(`kernel void k(global int *out, local int *l, int last) {
			l[last - get_local_id(0)] = 3 + get_local_id(0);
			barrier(CLK_LOCAL_MEM_FENCE);
			out[get_local_id(0)] = l[last - 1 + get_local_id(0)];
		}`, out)
		f.ok(k.SetLocal(1, most))
		f.ok(k.SetValue(2, asBytes(int32(most/4-1))))
		must(f.queue.Launch(k, line(2, 2), When{}))
		f.equal(f.read(out), asBytes[int32](4, 3))
		f.ok(k.SetLocal(1, most+1))
		f.fails(errOf(f.queue.Launch(k, line(2, 2), When{})), cl.OutOfResources, "local memory")

		// The groups are more than one grid can have, and the last is smaller.
		const rows = 2*66000 + 1
		marks := f.buffer(make([]byte, rows))
		must(f.queue.Launch(f.kernelWith(`kernel void k(global uchar *p) { p[get_global_id(1)] += get_local_size(1); }`, marks),
			Range{Dims: 2, Global: []uint64{1, rows}, Local: []uint64{1, 2}}, When{}))
		f.same("rows", f.read(marks), append(bytes.Repeat([]byte{2}, rows-1), 1))
	})
}

func TestProfilesOnCards(t *testing.T) {
	eachGPU(t, func(t *testing.T, m machine) {
		f := newFixtureOf(t, m.gpu)
		q, buffer := f.newQueue(cl.QueueProfilingEnable), f.buffer(ramp(1024))
		k := f.kernelWith(increment, buffer)
		var events []*Event
		for range 20 {
			events = append(events, must(q.Launch(k, line(1024), When{})), must(q.Marker(When{})))
		}
		events = append(events, must(q.ReadBuffer(buffer, 0, make([]byte, 8), blocking)))
		var previous uint64
		for i, e := range events {
			start, end := must(e.Profile(cl.ProfilingCommandStart)), must(e.Profile(cl.ProfilingCommandEnd))
			if queued := must(e.Profile(cl.ProfilingCommandQueued)); start < queued || start < previous || end <= start {
				t.Errorf("command %d was queued at %d, and ran from %d to %d, after one that ended at %d", i, queued, start, end, previous)
			}
			previous = end
		}
	})
}

func TestStandIn(t *testing.T) {
	driver, host := cudatest.New(1), testPlatform().devices[0].driver
	p := NewPlatform(host).WithCards(Cards{Find: driver.Cards, StandIn: host})
	f := newFixtureOf(t, must(p.Devices(cl.DeviceTypeGPU))[0])
	out := f.buffer(make([]byte, 4))
	must(f.queue.Task(f.kernelWith(`kernel void k(global uint *p) { *p = get_max_sub_group_size(); }`, out), When{}))
	f.equal(f.read(out), asBytes(uint32(f.device.Describe().SubGroupSize)))
	f.equal(driver.Calls("NewContext"), 0)
}

func TestEachDeviceHasItsOwnBuild(t *testing.T) {
	m, _ := simulated()
	f := newFixtureOf(t, m.gpu, m.cpu, m.second)
	const source = `kernel void k(global TYPE *p, TYPE n) { *p = N; }`
	results := func(p *Program) (got []byte) {
		k, out := must(p.NewKernel("k")), f.buffer([]byte{0})
		f.ok(errors.Join(k.SetMem(0, out), k.SetValue(1, []byte{0})))
		for _, d := range []*Device{m.gpu, m.cpu} {
			must(must(f.context.NewQueue(d, 0)).Task(k, blocking))
			got = append(got, f.read(out)...)
		}
		f.fails(errOf(must(f.context.NewQueue(m.second, 0)).Task(k, When{})), cl.InvalidProgramExecutable, "not been built")
		f.ok(k.Release())
		return got
	}
	p := f.context.NewProgram("", source)
	f.ok(p.Build("-DTYPE=char -DN=1", nil, m.gpu))
	f.equal(must(p.BuildInfo(m.cpu, cl.ProgramBuildStatus)), int32(cl.BuildNone))
	f.ok(p.Build("-DTYPE=char -DN=2", nil, m.cpu))
	f.fails(p.Build("", nil, m.second), cl.BuildProgramFailure)
	f.equal(results(p), []byte{1, 2})

	binaries := must(p.Info(cl.ProgramBinaries)).([][]byte)
	swapped, _, err := f.context.NewProgramFromBinaries([]*Device{m.cpu, m.gpu}, binaries[:2])
	f.ok(errors.Join(err, swapped.Build("", nil)))
	f.equal(results(swapped), []byte{2, 1})
	f.fails(swapped.Build("", nil, m.second), cl.InvalidDevice)

	object := f.context.NewProgram("", source)
	f.ok(errors.Join(object.Compile("-DTYPE=char -DN=3", nil, nil, m.gpu), object.Compile("-DTYPE=char -DN=4", nil, nil, m.cpu)))
	f.equal(results(must(f.context.Link([]*Program{object}, ""))), []byte{3, 4})

	f.ok(p.Build("-DTYPE=long -DN=2", nil, m.cpu))
	f.fails(errOf(p.NewKernel("k")), cl.InvalidKernelDefinition)
}

func TestLaunchesThatAreNearlyTheSame(t *testing.T) {
	eachMix(t, func(f *fixture, queues []*Queue) {
		random := rand.New(rand.NewPCG(5, 6))
		buffers, want := []*Mem{f.buffer(make([]byte, 16)), f.buffer(make([]byte, 16))}, [2][16]byte{}
		k := f.kernelWith(`kernel void k(global uchar *p, uchar n) { p[get_global_id(0)] += n * get_local_size(0); }`)
		var choices [6]uint64 // the queue, buffer, n, offset, and sizes
		for range 300 {
			if i := random.IntN(2 * len(choices)); i < len(choices) {
				choices[i] = random.Uint64N(2)
			}
			n, offset, global, local := byte(1+choices[2]), choices[3], 6+6*choices[4], 2+2*choices[5]
			f.ok(errors.Join(k.SetMem(0, buffers[choices[1]]), k.SetValue(1, []byte{n})))
			must(queues[int(choices[0])%len(queues)].Launch(k, Range{1, []uint64{offset}, []uint64{global}, []uint64{local}}, blocking))
			for i := range global {
				want[choices[1]][offset+i] += n * byte(min(local, global-i/local*local))
			}
		}
		for i, buffer := range buffers {
			f.equal(f.read(buffer), want[i][:])
		}
		f.ok(buffers[choices[1]].Release())
		f.fails(errOf(f.queue.Launch(k, line(1), When{})), cl.InvalidMemObject, "released")
	})
}
