package capture

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/trefoil-cl/trefoil/internal/check"
	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/device/cpu"
	"github.com/trefoil-cl/trefoil/internal/device/cuda/cudatest"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/runtime"
	"github.com/trefoil-cl/trefoil/spirv"
)

func must[T any](value T, err error) T {
	ok(err)
	return value
}

func ok(err error) {
	if err != nil {
		panic(err)
	}
}

func encoded(values any) []byte { return must(binary.Append(nil, binary.LittleEndian, values)) }

func ints(data []byte) []int32 {
	values := make([]int32, len(data)/4)
	must(binary.Decode(data, binary.LittleEndian, values))
	return values
}

// application is a program on Trefoil whose every launch is recorded.
type application struct {
	*runtime.Context
	device *runtime.Device
	queue  *runtime.Queue
	last   *Launch
}

func newApplication(queueFlags uint64) *application {
	return newApplicationOn(cl.DeviceTypeCPU, queueFlags)
}

func newApplicationOn(deviceType, queueFlags uint64) *application {
	a := &application{}
	platform := runtime.NewPlatform(cpu.New(cpu.Options{Threads: 1})).WithCards(runtime.Cards{Find: func() []device.Card { return cudatest.New(1).Cards() }})
	platform.Observe(func(string) func(*runtime.Snapshot) {
		return func(s *runtime.Snapshot) { a.last = must(Record(s)) }
	})
	devices := must(platform.Devices(deviceType))
	a.Context, a.device = must(platform.NewContext(devices, runtime.ContextOptions{})), devices[0]
	a.queue = must(a.NewQueue(a.device, queueFlags))
	return a
}

func (a *application) build(text string) *runtime.Program {
	p := a.NewProgram("k.cl", text)
	ok(p.Build("-cl-std=CL3.0", nil))
	return p
}

func (a *application) buffer(flags uint64, values ...int32) *runtime.Mem {
	return must(a.NewBuffer(nil, flags|cl.MemCopyHostPtr, uint64(4*len(values)), encoded(values)))
}

func (a *application) task(k *runtime.Kernel) { ok(finished(a.queue.Task(k, blocking))) }

func (a *application) read(m *runtime.Mem, count int) []int32 {
	data := make([]byte, 4*count)
	ok(finished(a.queue.ReadBuffer(m, 0, data, blocking)))
	return ints(data)
}

// replay runs a launch in a new context, and returns its first argument.
func replay(l *Launch) []int32 {
	a := newApplication(0)
	linked, log, err := l.Program.Build()
	if err != nil {
		panic(err.Error() + log)
	}
	return ints(must(l.Run(a.Context, a.device, linked)).Of(&l.Args[0]))
}

func stored(l *Launch) []byte {
	var file bytes.Buffer
	ok(l.Encode(&file))
	return file.Bytes()
}

func decode(file []byte) (*Launch, error) {
	return Decode(bytes.NewReader(file), int64(len(file)), 1<<20)
}

// expect checks what the application got, and what the stored form of its last launch gives.
func (a *application) expect(t *testing.T, out *runtime.Mem, want ...int32) {
	t.Helper()
	if diff := cmp.Diff(want, a.read(out, len(want))); diff != "" {
		t.Errorf("the application's result:\n%s", diff)
	}
	if diff := cmp.Diff(want, replay(must(decode(stored(a.last))))); diff != "" {
		t.Errorf("the replay's result:\n%s", diff)
	}
}

const everyArgument = `#include "node.h"
global int launches = 100;

kernel void every(global int *out, global int *whole, global int *same, global int *part, constant int *table,
                  global int *nothing, local int *tile, Pair pair, global Node *list,
                  read_only image2d_t picture, sampler_t sampler, read_only image1d_buffer_t row, write_only image2d_t canvas) {
    whole[0] = 7;
    whole[32] = 8;
    tile[3] = SEVEN + get_global_offset(0);
    int sum = 0;
    for (global Node *n = list; n; n = n->next)
        sum += n->value;
    list->next = list;
    out[0] = same[0];
    out[1] = part[0] + part[1];
    out[2] = table[1];
    out[3] = nothing == 0;
    out[4] = tile[3];
    out[5] = pair.small + pair.large;
    out[6] = sum;
    out[7] = read_imageui(picture, sampler, (float2)(1.75f, 0.75f)).y;
    out[8] = read_imagei(row, 0).z;
    out[9] = ++launches;
    write_imagei(canvas, (int2)(1, 0), (int4)(1, 2, 3, 4));
}
`

var everyResult = []int32{7, 8 + 33, 20, 1, 7 + 5, 3 + 40, 1 + 20 + 300, 17, 3, 102}

// launchEvery makes a launch with every kind of argument. It is the second, so a variable has changed.
func launchEvery() (*application, *runtime.Mem) {
	a := newApplication(0)
	p, header := a.NewProgram("k.cl", everyArgument), a.NewProgram("", `
typedef struct Node { global struct Node *next; int value; } Node;
typedef struct { char small; long large; } Pair;
`)
	ok(p.Compile(`-cl-std=CL3.0 -D "SEVEN=3 + 4"`, []runtime.Header{{Name: "node.h", Program: header}}, nil))
	k := must(must(a.Link([]*runtime.Program{p}, "")).NewKernel("every"))

	counting := make([]int32, 64)
	for i := range counting {
		counting[i] = int32(i)
	}
	out, whole, table := a.buffer(0, make([]int32, 10)...), a.buffer(0, counting...), a.buffer(cl.MemReadOnly, 10, 20)
	pixels := []byte{0, 1, 2, 3, 4, 5, 6, 7, 0, 0, 0, 0, 12, 13, 14, 15, 16, 17, 18, 19}
	picture := must(a.NewImage(nil, cl.MemReadOnly|cl.MemCopyHostPtr, &runtime.ImageFormat{Order: cl.RGBA, Type: cl.UnsignedInt8},
		&runtime.ImageDesc{Type: cl.MemObjectImage2D, Width: 2, Height: 2, RowPitch: 12}, pixels))
	format := &runtime.ImageFormat{Order: cl.RGBA, Type: cl.SignedInt32}
	row := must(a.NewImage(nil, cl.MemReadOnly, format, &runtime.ImageDesc{Type: cl.MemObjectImage1DBuffer, Width: 1, From: a.buffer(0, 1, 2, 3, 4)}, nil))
	canvas := must(a.NewImage(nil, cl.MemWriteOnly|cl.MemCopyHostPtr, format, &runtime.ImageDesc{Type: cl.MemObjectImage2D, Width: 2, Height: 1}, make([]byte, 32)))
	for i, m := range map[uint32]*runtime.Mem{
		0: out, 1: whole, 2: whole, 3: must(whole.NewSubBuffer(0, 128, 8)), 4: table, 5: nil, 9: picture, 11: row, 12: canvas,
	} {
		ok(k.SetMem(i, m))
	}
	ok(k.SetLocal(6, 16))
	ok(k.SetValue(7, encoded([]int64{3, 40})))
	ok(k.SetSampler(10, must(a.NewSampler(true, cl.AddressRepeat, cl.FilterNearest))))

	first, second := must(a.SVMAlloc(cl.MemReadWrite, 32, 0)), must(a.SVMAlloc(cl.MemReadWrite, 16, 0))
	must(a.SVMAlloc(cl.MemReadWrite, 1<<16, 0)) // which nothing reaches
	ok(k.SetSVM(8, runtime.Address(first[16:])))
	for range 2 {
		copy(first, encoded([]uint64{0, 300, hostmem.Address(second), 1}))
		copy(second, encoded([]uint64{hostmem.Address(first), 20}))
		ok(finished(a.queue.Launch(k, runtime.Range{Dims: 1, Global: []uint64{1}, Offset: []uint64{5}}, blocking)))
	}
	return a, out
}

func TestEveryKindOfArgument(t *testing.T) {
	a, out := launchEvery()
	a.expect(t, out, everyResult...)
	l := a.last
	if i := slices.IndexFunc(l.Memory, func(m Memory) bool { return len(m.Data) > 256 }); i >= 0 {
		t.Errorf("memory %d is shared virtual memory that the kernel cannot reach", i)
	}
	if l.Args[4].Access != ReadOnly || l.Args[12].Access != WriteOnly || l.Local != nil {
		t.Errorf("the flags or the open local size are lost in %+v", l)
	}

	linked, _, err := l.Program.Build()
	ok(err)
	after, list := must(l.Run(a.Context, a.device, linked)), &l.Args[8]
	if got, want := binary.LittleEndian.Uint64(after.Of(list)), l.Memory[list.Memory].Address+16; got != want {
		t.Errorf("a pointer that the kernel stored reads %#x, not its captured address %#x", got, want)
	}
}

const specialisable = `
	OpCapability Addresses
	OpCapability Kernel
	OpCapability Linkage
	OpMemoryModel Physical64 OpenCL
	OpDecorate %n SpecId 7
	OpDecorate %get LinkageAttributes "get" Export
	%int = OpTypeInt 32 0
	%type = OpTypeFunction %int
	%n = OpSpecConstant %int 5
	%get = OpFunction %int None %type
	%start = OpLabel
	OpReturnValue %n
	OpFunctionEnd`

// launchLinked links SPIR-V with OpenCL C whose variables point to each other, and takes it through a binary.
func launchLinked() (*application, *runtime.Mem) {
	a := newApplication(0)
	module := must(a.NewProgramFromIL(must(must(spirv.Assemble([]byte(specialisable))).Encode())))
	ok(module.Specialise(7, encoded(int32(42))))
	ok(module.Compile("", nil, nil))
	source := a.NewProgram("k.cl", `
int get(void);
global int left[2] = {1, 2}, right[2] = {3, 4}, untouched = 9;
global int *global chosen = left;
kernel void choose(void) { chosen = right + 1; }
kernel void linked(global int *out) {
    static global int calls;
    out[0] = get(); out[1] = *chosen; out[2] = ++calls; out[3] = untouched;
}
`)
	ok(source.Compile("-cl-std=CL3.0", nil, nil))
	binary := must(a.Link([]*runtime.Program{source, module}, "")).Binary()
	p, _, err := a.NewProgramFromBinaries([]*runtime.Device{a.device}, [][]byte{binary})
	ok(err)
	ok(p.Build("", nil))
	k, out := must(p.NewKernel("linked")), a.buffer(0, 0, 0, 0, 0)
	ok(k.SetMem(0, out))
	a.task(k)
	a.task(must(p.NewKernel("choose")))
	a.task(k)
	return a, out
}

var linkedResult = []int32{42, 4, 2, 9}

func TestLinkedProgramWithVariables(t *testing.T) {
	a, out := launchLinked()
	a.expect(t, out, linkedResult...)
	var names []string
	for _, v := range a.last.Variables {
		names = append(names, v.Name)
	}
	slices.Sort(names)
	if diff := cmp.Diff([]string{"chosen", "linked.calls", "right"}, names); diff != "" {
		t.Errorf("variables:\n%s", diff)
	}
	if units := a.last.Program.Units; units[0].IL != nil || units[1].IL == nil {
		t.Error("each unit should be what it began as")
	}
}

func TestBuffersThatOverlapInHostMemory(t *testing.T) {
	a := newApplication(0)
	k := must(a.build("kernel void k(global int *a, global int *b) { b[0] += 10; a[0] = a[1]; }").NewKernel("k"))
	host := encoded([]int32{1, 2, 3})
	out := must(a.NewBuffer(nil, cl.MemUseHostPtr, 8, host))
	ok(k.SetMem(0, out))
	ok(k.SetMem(1, must(a.NewBuffer(nil, cl.MemUseHostPtr, 8, host[4:]))))
	a.task(k)
	a.expect(t, out, 12, 12)
}

func TestCheckerSeesThatABufferWasNeverWritten(t *testing.T) {
	a := newApplication(0)
	k := must(a.build("kernel void k(global int *sum) { *sum += 1; }").NewKernel("k"))
	ok(k.SetMem(0, must(a.NewBuffer(nil, 0, 4, nil))))
	for _, want := range []int{1, 0} {
		a.task(k)
		checker := check.New(cpu.New(cpu.Options{Threads: 1}))
		platform := runtime.NewPlatform(checker)
		devices := must(platform.Devices(cl.DeviceTypeAll))
		l := must(decode(stored(a.last)))
		linked, _, err := l.Program.Build()
		ok(err)
		must(l.Run(must(platform.NewContext(devices, runtime.ContextOptions{})), devices[0], linked))
		if found := checker.Findings(); len(found) != want {
			t.Errorf("got %v, want %d findings", found, want)
		}
	}
}

func TestLaunchOnAGPU(t *testing.T) {
	a := newApplicationOn(cl.DeviceTypeGPU, 0)
	k := must(a.build("global int total; kernel void k(global int *a) { a[0] *= 2; a[1] = total += a[0]; }").NewKernel("k"))
	out := a.buffer(0, 3, 0)
	ok(k.SetMem(0, out))
	must(a.queue.Task(k, runtime.When{}))
	a.task(k)
	a.expect(t, out, 12, 18)
}

func TestVariableThatKeepsABuffer(t *testing.T) {
	a := newApplication(0)
	k := must(a.build("global int *global kept; kernel void k(global int *a) { if (kept) ++*kept; kept = a + 1; }").NewKernel("k"))
	out := a.buffer(0, 5, 6)
	ok(k.SetMem(0, out))
	a.task(k)
	a.task(k)
	a.expect(t, out, 5, 7)
}

func TestContentsAreThoseWhenTheLaunchStarts(t *testing.T) {
	a := newApplication(cl.QueueOutOfOrderExecModeEnable)
	k := must(a.build("kernel void k(global int *a) { a[0] *= 2; }").NewKernel("k"))
	out, gate := a.buffer(0, 1), a.NewUserEvent()
	ok(k.SetMem(0, out))
	written := must(a.queue.WriteBuffer(out, 0, encoded(int32(21)), runtime.When{After: []*runtime.Event{gate}}))
	must(a.queue.Task(k, runtime.When{After: []*runtime.Event{written}}))
	ok(gate.SetStatus(cl.Complete))
	ok(a.queue.Finish())
	a.expect(t, out, 42)
}
