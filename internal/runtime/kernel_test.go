package runtime

import (
	"errors"
	"io/fs"
	"math"
	"path/filepath"
	"sync"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/device/cpu"
)

func (f *fixture) kernel(source, options string) *Kernel {
	f.Helper()
	return must(f.build(source, options).NewKernels())[0]
}

func line(global uint64, local ...uint64) Range {
	return Range{Dims: 1, Global: []uint64{global}, Local: local}
}

const addSource = "kernel void add(global int *out, int n) { out[get_global_id(0)] += n; }"

func TestLaunchKeepsItsArguments(t *testing.T) {
	f := newFixture(t)
	k, out, gate := f.kernel(addSource, ""), f.buffer(make([]byte, 12)), f.context.NewUserEvent()
	f.ok(k.SetMem(0, out))
	f.fails(errOf(f.queue.Launch(k, line(3), When{})), cl.InvalidKernelArgs, "int n")
	f.ok(k.SetValue(1, asBytes[int32](1)))
	must(f.queue.Launch(k, line(3), after(gate)))
	clone := k.Clone()
	f.ok(k.SetValue(1, asBytes[int32](10)))
	must(f.queue.Launch(k, Range{Dims: 1, Offset: []uint64{1}, Global: []uint64{2}}, When{}))
	must(f.queue.Task(clone, When{}))
	must(f.queue.Launch(k, line(0), When{}))
	f.ok(gate.SetStatus(cl.Complete))
	f.equal(f.read(out), asBytes[int32](2, 11, 11))

	f.ok(out.Release())
	f.fails(errOf(f.queue.Launch(k, line(3), When{})), cl.InvalidMemObject, "out", "released")
}

func TestArguments(t *testing.T) {
	f := newFixture(t)
	k := f.kernel(`
		typedef struct { char c; int i; } pair;
		kernel void k(global int *restrict out, constant int *table, local volatile int *scratch, int3 v, pair p,
				read_only image2d_t image, sampler_t sampler) {
			scratch[1] = v.z;
			out[0] = scratch[1] + p.c + p.i + (table == 0);
			out[1] = read_imageui(image, sampler, (int2)(5, 1)).x;
		}`, "-cl-kernel-arg-info")
	f.fails(errOf(f.kernel(addSource, "").ArgInfo(0, cl.KernelArgName)), cl.KernelArgInfoNotAvailable, "-cl-kernel-arg-info")
	desc := &ImageDesc{Type: cl.MemObjectImage2D, Width: 2, Height: 2}
	objects := []Object{
		nil, f.buffer(make([]byte, 8)), must(f.context.NewImage(nil, cl.MemCopyHostPtr, oneByte, desc, []byte{1, 2, 3, 4})),
		must(f.context.NewSampler(false, cl.AddressClampToEdge, cl.FilterNearest)),
		must(f.context.NewImage(nil, cl.MemWriteOnly, oneByte, desc, nil)), newFixture(t).buffer(ramp(8)),
	}
	const buffer, image, sampler, writeOnly, foreign = 1, 2, 3, 4, 5
	set := func(index uint32, value []byte) error {
		return k.SetArg(index, uint64(len(value)), value, func(handle uintptr) Object { return objects[handle] })
	}
	handle := func(h uint64) []byte { return asBytes(h) }

	f.fails(set(7, handle(buffer)), cl.InvalidArgIndex)
	f.fails(set(0, handle(buffer)[:4]), cl.InvalidArgSize)
	f.fails(set(0, handle(image)), cl.InvalidMemObject)
	f.fails(set(0, handle(sampler)), cl.InvalidMemObject)
	f.fails(set(0, handle(foreign)), cl.InvalidContext)
	f.fails(set(2, handle(buffer)), cl.InvalidArgValue)
	f.ok(set(2, nil)) // since OpenCL 3.1
	f.fails(set(3, ramp(12)), cl.InvalidArgSize, "int3 v", "16 bytes")
	f.fails(set(3, nil), cl.InvalidArgValue)
	f.fails(set(5, handle(0)), cl.InvalidMemObject)
	f.fails(set(5, handle(buffer)), cl.InvalidMemObject)
	f.fails(set(5, handle(writeOnly)), cl.InvalidArgValue)
	f.fails(set(6, handle(image)), cl.InvalidSampler)

	for index, value := range map[uint32][]byte{
		0: handle(buffer), 1: handle(0), 3: asBytes[int32](0, 0, 1000, 0), 4: asBytes[int32](100, 10),
		5: handle(image), 6: handle(sampler),
	} {
		f.ok(set(index, value))
	}
	f.ok(k.SetLocal(2, 1<<40))
	f.fails(errOf(f.queue.Task(k, When{})), cl.OutOfResources, "local memory")
	f.ok(k.SetLocal(2, 8))
	f.equal(must(k.WorkGroupInfo(nil, cl.KernelLocalMemSize)), uint64(8))
	must(f.queue.Task(k, When{}))
	f.equal(f.read(objects[buffer].(*Mem)), asBytes[int32](1111, 4))

	for index, want := range [][]any{
		{"out", "int*", uint32(cl.KernelArgAddressGlobal), uint64(cl.KernelArgTypeRestrict), uint32(cl.KernelArgAccessNone)},
		{"table", "int*", uint32(cl.KernelArgAddressConstant), uint64(cl.KernelArgTypeConst), uint32(cl.KernelArgAccessNone)},
		{"scratch", "int*", uint32(cl.KernelArgAddressLocal), uint64(cl.KernelArgTypeVolatile), uint32(cl.KernelArgAccessNone)},
		{"v", "int3", uint32(cl.KernelArgAddressPrivate), uint64(0), uint32(cl.KernelArgAccessNone)},
		{"p", "pair", uint32(cl.KernelArgAddressPrivate), uint64(0), uint32(cl.KernelArgAccessNone)},
		{"image", "image2d_t", uint32(cl.KernelArgAddressGlobal), uint64(0), uint32(cl.KernelArgAccessReadOnly)},
	} {
		var got []any
		for _, param := range []uint32{
			cl.KernelArgName, cl.KernelArgTypeName, cl.KernelArgAddressQualifier, cl.KernelArgTypeQualifier, cl.KernelArgAccessQualifier,
		} {
			got = append(got, must(k.ArgInfo(uint32(index), param)))
		}
		f.equal(got, want)
	}
}

func TestRanges(t *testing.T) {
	f := newFixture(t)
	k := f.kernel("kernel void k() {}", "")
	most := uint64(f.device.Describe().MaxGroupSize)
	for _, c := range []struct {
		r    Range
		want cl.Code
	}{
		{Range{}, cl.InvalidWorkDimension},
		{Range{Dims: 4}, cl.InvalidWorkDimension},
		{Range{Dims: 1}, cl.Success},
		{line(10, 4), cl.InvalidWorkGroupSize},
		{line(10, 0), cl.InvalidWorkGroupSize},
		{line(2*most, 2*most), cl.InvalidWorkItemSize},
		{Range{Dims: 2, Global: []uint64{most, 2}, Local: []uint64{most, 2}}, cl.InvalidWorkGroupSize},
		{Range{Dims: 1, Global: []uint64{2}, Offset: []uint64{math.MaxUint64 - 1}}, cl.InvalidGlobalOffset},
		{Range{Dims: 2, Global: []uint64{1 << 40, 1 << 40}}, cl.InvalidGlobalWorkSize},
	} {
		f.fails(errOf(f.queue.Launch(k, c.r, blocking)), c.want)
	}

	required := f.kernel("kernel __attribute__((reqd_work_group_size(20, 1, 1))) void k() {}", "")
	f.fails(errOf(f.queue.Launch(required, line(40, 10), When{})), cl.InvalidWorkGroupSize, "requires")
	f.equal(must(f.queue.SuggestLocalSize(required, line(40))), []uint64{20})
	f.equal(must(required.SubGroupInfo(nil, cl.KernelMaxNumSubGroups, nil, 0)), uint64(3))
	f.equal(must(required.SubGroupInfo(nil, cl.KernelLocalSizeForSubGroupCount, []uint64{2}, 1)), []uint64{0})
	f.equal(must(k.SubGroupInfo(nil, cl.KernelLocalSizeForSubGroupCount, []uint64{2}, 2)), []uint64{16, 1})
	f.equal(must(k.SubGroupInfo(nil, cl.KernelSubGroupCountForNDRange, []uint64{3, 3}, 1)), uint64(2))

	ragged := f.kernel("kernel void k(global char *out) { out[get_global_id(0)] = get_local_size(0); }", "-cl-std=CL3.0")
	out := f.buffer(make([]byte, 6))
	f.ok(ragged.SetMem(0, out))
	must(f.queue.Launch(ragged, line(5, 3), When{}))
	f.equal(f.read(out), []byte{3, 3, 3, 2, 2, 0})
}

func TestKernelFollowsSVMPointers(t *testing.T) {
	f := newFixture(t)
	k := f.kernel("kernel void k(global ulong *links) { *(global char *)links[0] = 7; }", "")
	links, target := must(f.context.SVMAlloc(0, 16, 0)), must(f.context.SVMAlloc(0, 1, 0))
	copy(links[8:], asBytes(Address(target)))
	f.fails(k.SetSVM(0, Address(links)+17), cl.InvalidArgValue)
	f.ok(k.SetSVM(0, Address(links)+16))
	f.ok(k.SetSVM(0, Address(links)+8))
	must(f.queue.Task(k, blocking))
	f.equal(target[0], byte(7))
}

func TestKernelFault(t *testing.T) {
	f := newFixture(t)
	k, out := f.kernel(addSource, ""), f.buffer(make([]byte, 4))
	f.ok(k.SetMem(0, nil))
	f.ok(k.SetValue(1, asBytes[int32](5)))
	must(f.queue.Task(k, When{}))
	f.fails(errOf(f.queue.ReadBuffer(out, 0, make([]byte, 4), blocking)), cl.ExecStatusErrorForEventsInWaitList, "add", "test.cl:1")
	receive(t, f.told)

	f.ok(k.SetMem(0, out))
	must(f.queue.Task(k, When{}))
	f.equal(f.read(out), asBytes[int32](5))
}

func TestPrintf(t *testing.T) {
	f := newFixture(t)
	must(f.queue.Task(f.kernel(`kernel void k() { printf("%d\n", 42); }`, ""), blocking))
	f.equal(f.printed.String(), "42\n")
}

func TestThreadsShareAProgram(t *testing.T) {
	f := newFixture(t)
	p := f.build(addSource, "")
	var group sync.WaitGroup
	for n := range int32(8) {
		group.Go(func() {
			k, out := must(p.NewKernel("add")), f.buffer(make([]byte, 4))
			must(0, errors.Join(k.SetMem(0, out), k.SetValue(1, asBytes(n))))
			for range 100 {
				must(0, must(f.queue.Task(k, When{})).Release())
			}
			f.equal(f.read(out), asBytes(100*n))
			must(0, errors.Join(k.Release(), out.Release()))
		})
	}
	group.Wait()
	f.ok(p.Build("", nil)) // no kernel is left attached
}

func TestProfileLeavesOutTheCompiler(t *testing.T) {
	f, dump := newFixture(t), t.TempDir()
	t.Setenv("TREFOIL_DUMP", dump)
	files := func() int {
		count := 0
		f.ok(filepath.WalkDir(dump, func(string, fs.DirEntry, error) error { count++; return nil }))
		return count
	}
	k, gate := f.kernel("kernel void k() {}", ""), f.context.NewUserEvent()
	built := files()
	e := must(f.newQueue(cl.QueueProfilingEnable).Task(k, after(gate)))
	enqueued := files()
	f.ok(errors.Join(gate.SetStatus(cl.Complete), Wait(e)))
	if ran := files(); enqueued == built || ran != enqueued {
		t.Errorf("the compiler had dumped %d files after the build, %d after enqueuing and %d after the run", built, enqueued, ran)
	}
}

func TestTwoDevices(t *testing.T) {
	f := newFixture(t)
	p := NewPlatform(f.device.driver, cpu.New(cpu.Options{Target: "interp", Threads: 1}))
	f.context = must(p.NewContextOfType(cl.DeviceTypeAll, ContextOptions{}))
	k, out := f.kernel(addSource, ""), f.buffer(make([]byte, 4))
	f.ok(errors.Join(k.SetMem(0, out), k.SetValue(1, asBytes[int32](21))))
	f.fails(errOf(k.WorkGroupInfo(nil, cl.KernelWorkGroupSize)), cl.InvalidDevice)
	f.fails(errOf(f.context.NewQueue(f.device, 0)), cl.InvalidDevice) // it is the other platform's

	first := must(must(f.context.NewQueue(p.devices[0], 0)).Task(k, When{}))
	f.queue = must(f.context.NewQueue(p.devices[1], 0))
	must(f.queue.Task(k, after(first)))
	f.equal(f.read(out), asBytes[int32](42))
}

func BenchmarkLaunchAndFinish(b *testing.B) {
	f := newFixture(b)
	k, r := f.kernel(addSource, ""), line(1)
	f.ok(errors.Join(k.SetMem(0, f.buffer(make([]byte, 4))), k.SetValue(1, asBytes[int32](1))))
	b.ReportAllocs()
	for b.Loop() {
		must(0, must(f.queue.Launch(k, r, When{})).Release())
		must(0, f.queue.Finish())
	}
}

func BenchmarkCopy(b *testing.B) {
	f := newFixture(b)
	const size = 64 << 20
	src, dst := f.buffer(ramp(size)), f.buffer(ramp(size))
	b.SetBytes(size)
	for b.Loop() {
		must(f.queue.CopyBuffer(src, dst, 0, 0, size, blocking))
	}
}

func BenchmarkFill(b *testing.B) {
	f := newFixture(b)
	const size = 64 << 20
	dst := f.buffer(ramp(size))
	b.SetBytes(size)
	for b.Loop() {
		must(f.queue.FillBuffer(dst, []byte{1, 2, 3, 4}, 0, size, blocking))
	}
}

// Each allocation is a twentieth of the time that a launch takes, so a new one needs a reason.
func TestLaunchAndFinishAllocateLittle(t *testing.T) {
	const most = 3 // the launch, its work and its event
	f := newFixture(t)
	k, r := f.kernel(addSource, "-cl-opt-disable"), line(1) // or a slow machine finds it hot, and compiles it again
	f.ok(errors.Join(k.SetMem(0, f.buffer(make([]byte, 4))), k.SetValue(1, asBytes[int32](1))))
	if n := testing.AllocsPerRun(200, func() {
		must(0, must(f.queue.Launch(k, r, When{})).Release())
		must(0, f.queue.Finish())
	}); n > most {
		t.Errorf("%v allocations", n)
	}
}
