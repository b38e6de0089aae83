// Package cpu is the device that runs kernels on the host's processors: as generated code where there
// is a native target, and on the interpreter elsewhere.
package cpu

import (
	"cmp"
	"os"
	"strings"
	"sync/atomic"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// Options chooses how kernels run. A zero field is taken from the environment, or else from the machine.
type Options struct {
	Target  string // one of Targets; TREFOIL_ISA
	Threads int    // that run one launch; TREFOIL_THREADS
	// Poison fills local memory and the stack before a thread runs its groups, so that in a test a lost
	// store is not hidden by what an earlier launch left there.
	Poison bool
}

const (
	localMemory = 512 << 10
	maxThreads  = 1024
)

type cpu struct {
	poisons           bool
	info              device.Info
	engine            *engine
	tunes, logsTuning bool
	tuners            atomic.Uint32
	pool              pool
	runners           runnerList
}

// New returns the device. It starts no thread until a launch can use one; those then last as long as
// the process. An option that cannot be met is reported on standard error and ignored, since an
// OpenCL host has no other way to learn why its platform is missing.
func New(options Options) device.Device {
	m := describeMachine()
	c := &cpu{engine: chooseEngine(cmp.Or(options.Target, os.Getenv("TREFOIL_ISA")))}
	c.tunes, c.logsTuning = device.Tuning()
	c.poisons = options.Poison
	threads := options.Threads
	if threads <= 0 {
		threads = device.Setting("TREFOIL_THREADS", 1, m.processors)
	}
	c.pool.threads = min(threads, maxThreads)
	memory, maxAlloc := device.ReportedMemory(m.memory)
	c.info = device.Info{
		Name: m.name, Vendor: m.vendor, VendorID: m.vendorID,
		Target: c.engine.name, ComputeUnits: c.pool.threads, ClockMHz: m.clockMHz, VectorBytes: c.engine.vectorBytes,
		GlobalMemory: memory, MaxAlloc: maxAlloc, LocalMemory: localMemory,
		CacheSize: m.cacheSize, CacheLine: m.cacheLine,
		MaxGroupSize: abi.MaxGroupSize, SubGroupSize: abi.SubGroupSize, PrintfBuffer: abi.PrintfCapacity,
	}
	return c
}

var warn = device.Warn

func chooseEngine(name string) *engine {
	available := engines()
	for _, e := range available {
		if e.name == name || name == "" {
			return e
		}
	}
	warn("TREFOIL_ISA is %q, but this machine has only: %s; using %s", name, strings.Join(Targets(), ", "), available[0].name)
	return available[0]
}

func (c *cpu) Info() *device.Info { return &c.info }

func (c *cpu) Load(source *compile.Program) (device.Program, error) {
	return &program{cpu: c, source: source, kernels: map[*ir.Func]*kernel{}}, nil
}
