// Package cpu is the device that runs kernels on the host's processors: as generated code where there
// is a native target, and on the interpreter elsewhere.
package cpu

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// Options chooses how kernels run. A zero field is taken from the environment, or else from the machine.
type Options struct {
	Target  string // one of Targets; TREFOIL_ISA
	Threads int    // that run one launch; TREFOIL_THREADS
}

const (
	localMemory  = 512 << 10
	maxThreads   = 1024
	minMemoryMiB = 256
)

type cpu struct {
	info    device.Info
	engine  *engine
	pool    pool
	runners runnerList
}

// New returns the device. It starts no thread until a launch can use one; those then last as long as
// the process. An option that cannot be met is reported on standard error and ignored, since an
// OpenCL host has no other way to learn why its platform is missing.
func New(options Options) device.Device {
	m := describeMachine()
	c := &cpu{engine: chooseEngine(cmp.Or(options.Target, os.Getenv("TREFOIL_ISA")))}
	threads := options.Threads
	if threads <= 0 {
		threads = setting("TREFOIL_THREADS", 1, m.processors)
	}
	c.pool.threads = min(threads, maxThreads)
	// Programs such as hashcat and the Khronos suite size their work by the device's memory.
	megabytes := int(m.memory >> 20)
	m.memory = int64(min(megabytes, setting("TREFOIL_MEMORY_MIB", minMemoryMiB, megabytes))) << 20
	c.info = device.Info{
		Name: m.name, Vendor: m.vendor, VendorID: m.vendorID,
		Target: c.engine.name, ComputeUnits: c.pool.threads, ClockMHz: m.clockMHz, VectorBytes: c.engine.vectorBytes,
		GlobalMemory: m.memory, MaxAlloc: m.memory / 2 &^ (1<<20 - 1), LocalMemory: localMemory,
		CacheSize: m.cacheSize, CacheLine: m.cacheLine,
		MaxGroupSize: abi.MaxGroupSize, SubGroupSize: abi.SubGroupSize, PrintfBuffer: abi.PrintfCapacity,
	}
	return c
}

func warn(format string, args ...any) { fmt.Fprintf(os.Stderr, "trefoil: "+format+"\n", args...) }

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

// setting returns the number in an environment variable, or else usual.
func setting(name string, least, usual int) int {
	text := os.Getenv(name)
	if text == "" {
		return usual
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < least {
		warn("%s is %q, not a whole number of %d or more; using %d", name, text, least, usual)
		return usual
	}
	return n
}

func (c *cpu) Info() *device.Info { return &c.info }

func (c *cpu) Alloc(size int) (device.Memory, error) {
	block, err := hostmem.Alloc(size)
	if err != nil {
		return nil, err
	}
	return block, nil
}

func (c *cpu) Load(source *compile.Program) (device.Program, error) {
	return &program{cpu: c, source: source, kernels: map[*ir.Func]*kernel{}}, nil
}
