package cpu

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

func load(t testing.TB, d device.Device, text string) *kernel {
	t.Helper()
	return loadProgram(t, d, &compile.Program{Module: ir.MustParse(text), Optimise: true})
}

func loadProgram(t testing.TB, d device.Device, built *compile.Program) *kernel {
	t.Helper()
	p, err := d.Load(built)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Free)
	k, err := p.Kernel(built.Module.Func("k"))
	if err != nil {
		t.Fatal(err)
	}
	return k.(*kernel)
}

func alloc(t testing.TB, _ device.Device, size int) []byte {
	t.Helper()
	memory, err := hostmem.Alloc(size)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(memory.Free)
	return memory.Bytes()
}

func line(global, local uint64, args ...device.Arg) *device.Launch {
	return &device.Launch{Dims: 1, Global: [3]uint64{global, 1, 1}, Local: [3]uint64{local, 1, 1}, Args: args}
}

func eachTarget(t *testing.T, test func(t *testing.T, d device.Device)) {
	for _, target := range Targets() {
		t.Run(target, func(t *testing.T) { test(t, New(Options{Target: target, Threads: 3})) })
	}
}

const emptyKernel = "kernel @k() {\nreturn\n}"

// fake is code that calls a function for each run of groups.
type fake func(*abi.Group) error

func (fake) privateBytes([3]uint64) int { return 0 }
func (f fake) run(t *thread) error      { return f(&t.Group) }
func (fake) free()                      {}

func fakeDevice(threads int, code fake) device.Device {
	c := New(Options{Threads: threads}).(*cpu)
	c.engine = &engine{name: "fake", build: func(*request) (executable, error) { return code, nil }}
	return c
}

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

func TestFacts(t *testing.T) {
	d := fakeDevice(1, nil)
	const text = "kernel @k(%a ptr.global, %b ptr.global) {\n%x = load i8 @v\nreturn\n}\nglobal @v global size "
	k, memory := load(t, d, text+"4"), make([]byte, 64)
	all := abi.Facts{LocalSize: [3]uint32{8, 1, 1}, ZeroOffset: true, SmallIDs: true, SmallObjects: true, NoAlias: true}
	for name, change := range map[string]func(*device.Launch, *abi.Facts){
		"adjacent":    func(*device.Launch, *abi.Facts) {},
		"null":        func(l *device.Launch, _ *abi.Facts) { l.Args[0].Memory, l.Args[1].Memory = nil, nil },
		"overlap":     func(l *device.Launch, f *abi.Facts) { l.Args[1].Memory, f.NoAlias = memory[31:], false },
		"end pointer": func(l *device.Launch, f *abi.Facts) { l.Args[1].Memory, f.NoAlias = memory[32:32], false },
		"indirect":    func(l *device.Launch, f *abi.Facts) { l.Indirect, f.NoAlias, f.SmallObjects = true, false, false },
		"non-uniform": func(l *device.Launch, f *abi.Facts) { l.Global[0], f.LocalSize = 65, [3]uint32{} },
		"offset":      func(l *device.Launch, f *abi.Facts) { l.Offset[1], f.ZeroOffset = 1, false },
		"large":       func(l *device.Launch, f *abi.Facts) { l.Global[2], f.SmallIDs = 1<<31, false },
		"far": func(l *device.Launch, f *abi.Facts) {
			l.Offset[0], f.ZeroOffset, f.SmallIDs = abi.SmallIDLimit-8, false, false
		},
	} {
		l, want := line(64, 8, device.Arg{Memory: memory[:32]}, device.Arg{Memory: memory[32:]}), all
		if change(l, &want); k.facts(l) != want {
			t.Errorf("%s: got %+v", name, k.facts(l))
		}
	}
	const keeper = "kernel @k() {\n%p = load ptr.global @v\nstore %p, i32 1\nreturn\n}\nglobal @v global size 8"
	if load(t, d, keeper).facts(line(8, 8)).NoAlias {
		t.Error("NoAlias, though it follows a pointer in a variable")
	}
}

func TestVariantsAreCapped(t *testing.T) {
	eachTarget(t, func(t *testing.T, d device.Device) {
		k := load(t, d, "kernel @k(%out ptr.global) {\n%n = query i64 localsize 0\nstore %out, %n\nreturn\n}")
		out := alloc(t, d, 8)
		for i := range uint64(6 * maxSizedVariants) {
			size := 1 + i%(3*maxSizedVariants)
			if err := k.Run(line(size, size, device.Arg{Memory: out})); err != nil || binary.LittleEndian.Uint64(out) != size {
				t.Fatalf("size %d: got %v, %v", size, out, err)
			}
		}
		if n := len(*k.variants.Load()); n != maxSizedVariants+1 {
			t.Errorf("%d variants", n)
		}
	})
}

func TestBulkyKernelsGetFewerVariants(t *testing.T) {
	body := strings.Repeat("store %out, i8 1 volatile\n", bulkyValues)
	k := load(t, fakeDevice(1, func(*abi.Group) error { return nil }), "kernel @k(%out ptr.global) {\n"+body+"return\n}")
	for size := range uint64(maxSizedVariants) {
		if err := k.Run(line(size+1, size+1, device.Arg{})); err != nil {
			t.Fatal(err)
		}
	}
	if n := len(*k.variants.Load()); n != maxSizedVariants/2+1 {
		t.Errorf("%d variants", n)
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

func TestSuggestLocalSize(t *testing.T) {
	for global, want := range map[[3]uint64][3]uint64{
		{1 << 20, 1, 1}: {256, 1, 1}, {1920, 1080, 1}: {192, 1, 1}, {1000000, 1, 1}: {160, 1, 1}, {1000, 1000, 1}: {250, 1, 1},
		{256, 1, 1}: {32, 1, 1}, {64, 1, 1}: {16, 1, 1}, {1, 1, 1}: {1, 1, 1}, {2 * 1009, 100, 1}: {2018, 1, 1},
		{4, 4, 4096}: {4, 4, 16}, {1, 1 << 16, 1}: {1, 256, 1}, {1 << 40, 1 << 40, 1}: {256, 1, 1},
	} {
		if got := suggestLocalSize(global, 4); got != want {
			t.Errorf("%v: got %v, want %v", global, got, want)
		}
	}
	for n := uint64(1); n < 20000; n += 7 {
		global := [3]uint64{n, n%13 + 1, n%5 + 1}
		local := suggestLocalSize(global, int(n%9)+1)
		if global[0]%local[0]+global[1]%local[1]+global[2]%local[2] != 0 || local[0]*local[1]*local[2] > abi.MaxGroupSize {
			t.Fatalf("%v for %v", local, global)
		}
	}
}

func TestMachineHonoursControlGroups(t *testing.T) {
	for name, files := range map[string]map[string]string{
		"version 2": {
			"proc/self/cgroup":             "0::/a/b\n",
			"sys/fs/cgroup/a/b/cpu.max":    "max 100000\n",
			"sys/fs/cgroup/a/b/memory.max": "1048576\n",
			"sys/fs/cgroup/a/cpu.max":      "250000 100000\n",
			"sys/fs/cgroup/a/memory.max":   "max\n",
		},
		"version 2, in a namespace, with the least limit innermost": {
			"proc/self/cgroup":         "0::/a\n",
			"sys/fs/cgroup/a/cpu.max":  "20100 10000\n",
			"sys/fs/cgroup/cpu.max":    "800000 100000\n",
			"sys/fs/cgroup/memory.max": "1048576\n",
		},
		"version 1, nested in a container": {
			"proc/self/cgroup":                                 "3:cpuacct,cpu:/docker/x/inner\n2:memory:/docker/x/inner\n0::/\n",
			"sys/fs/cgroup/cpu/cpu.cfs_quota_us":               "-1\n",
			"sys/fs/cgroup/cpu/cpu.cfs_period_us":              "100000\n",
			"sys/fs/cgroup/cpu/inner/cpu.cfs_quota_us":         "300000\n",
			"sys/fs/cgroup/cpu/inner/cpu.cfs_period_us":        "100000\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes":       "9223372036854771712\n",
			"sys/fs/cgroup/memory/inner/memory.limit_in_bytes": "1048576\n",
		},
		"version 1": {
			"proc/self/cgroup":                            "3:cpu,cpuacct:/docker/x\n2:memory:/docker/x\n",
			"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us":  "150000\n",
			"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "50000\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes":  "1048576\n",
		},
	} {
		files["proc/cpuinfo"] = "vendor_id\t: AuthenticAMD\nmodel name\t: Chip: 9\ncpu MHz\t\t: 2999.9\n\nmodel name\t: other\n"
		files["proc/meminfo"] = "MemTotal:       16000000 kB\n"
		files["sys/devices/system/cpu/cpu0/cache/index2/size"] = "512K\n"
		root := fstest.MapFS{}
		for path, text := range files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		got := machine{processors: 64}
		got.read(root)
		if want := (machine{"Chip: 9", "AuthenticAMD", 0x1022, 3, 3000, 1 << 20, 512 << 10, 0}); got != want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestEnvironmentOverrides(t *testing.T) {
	t.Setenv("TREFOIL_THREADS", "7")
	t.Setenv("TREFOIL_ISA", "interp")
	if info := New(Options{}).Info(); info.ComputeUnits != 7 || info.Target != "interp" {
		t.Errorf("%+v", info)
	}
	if info := New(Options{Threads: 2, Target: Targets()[0]}).Info(); info.ComputeUnits != 2 || info.Target != Targets()[0] {
		t.Errorf("%+v", info)
	}
}

func BenchmarkLaunch(b *testing.B) {
	k, l := load(b, New(Options{}), emptyKernel), line(64, 16)
	for b.Loop() {
		if err := k.Run(l); err != nil {
			b.Fatal(err)
		}
	}
}

func TestMemorySetting(t *testing.T) {
	all := New(Options{}).Info().GlobalMemory
	for text, want := range map[string]int64{"300": 300 << 20, "2G": all, "1": all, "999999999": all} {
		t.Setenv("TREFOIL_MEMORY_MIB", text)
		if info := New(Options{}).Info(); info.GlobalMemory != want || info.MaxAlloc > want/2 {
			t.Errorf("%s: %d bytes of memory, %d in one buffer; want %d", text, info.GlobalMemory, info.MaxAlloc, want)
		}
	}
}
