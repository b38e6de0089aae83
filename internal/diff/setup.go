package diff

// This file runs a launch on Trefoil in one of its many ways. That too happens in a child process:
// wrong code may hang, or write anywhere.

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/check"
	"github.com/trefoil-cl/trefoil/internal/child"
	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/clhost"
	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/device/cpu"
	"github.com/trefoil-cl/trefoil/internal/device/cuda"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/runtime"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/internal/target/ptx"
)

const interpreter = "interp"

// setup is a way to run a launch on Trefoil.
type setup struct {
	Device    int    // among the platform's; 0 is the CPU
	Target    string // of the CPU
	OneThread bool
	Optimise  bool

	Hot       bool // as a kernel that has run for long
	Tuned     bool // with the choices that a race between builds may make
	General   bool // as a kernel of whose launch nothing is known
	Width     int
	RoundTrip bool // by way of SPIR-V
	// With Cut, the passes from step Steps on are left out.
	Cut   bool
	Steps int

	Probe probe
	Check bool
}

func (s setup) isNative() bool { return s.Device == 0 && s.Target != interpreter }

func (s setup) String() string {
	words := []string{optimisation(s.Optimise)}
	if s.Hot {
		words = append(words, "hot")
	}
	if s.Tuned {
		words = append(words, "tuned")
	}
	if s.Width != 0 {
		words = append(words, fmt.Sprint("width ", s.Width))
	}
	if s.RoundTrip {
		words = append(words, "by SPIR-V")
	}
	return strings.Join(words, ", ")
}

func optimisation(optimise bool) string {
	if optimise {
		return "optimised"
	}
	return "-cl-opt-disable"
}

type request struct {
	Launch *capture.Launch
	Setup  setup
}

// results is all that a launch leaves.
type results struct {
	Contents  capture.Contents
	Variables map[string][]byte
	Printed   string
}

type reply struct {
	Results *results
	Failure string
	Refused bool // the failure is no fault: the device cannot run this

	Passes    []pass // that may be left out
	Undefined []string
	Faults    []check.Finding
}

type pass struct {
	Step int
	Name string
}

// Tests change these, to plant faults and to stand in for a GPU.
var (
	tamper    func(*compile.Program, setup)
	findCards = cuda.Cards
)

func role() child.Role[request, reply] {
	s := &server{cpus: map[setup]device.Device{}}
	return child.Role[request, reply]{Name: "diff", Handle: s.handle}
}

// ServeIfChild must come first in the main, or TestMain, of a program that uses this package.
func ServeIfChild() {
	clhost.ServeIfChild()
	role().ServeIfChild()
}

// server keeps its devices, since their threads last as long as the process.
type server struct{ cpus map[setup]device.Device }

func (s *server) handle(r *request, begin func(string)) *reply {
	key := setup{Target: r.Setup.Target, OneThread: r.Setup.OneThread}
	if s.cpus[key] == nil {
		s.cpus[key] = newCPU(key)
	}
	answer, host := &reply{}, s.cpus[key]
	if r.Setup.Check {
		checker := check.New(host)
		checker.Unoptimised = !r.Setup.Optimise
		host, checker.Report = checker, func(found []check.Finding) { answer.Faults = found }
	}
	if err := answer.run(platformOf(host), r.Launch, r.Setup, begin); err != nil {
		answer.Failure = runtime.WithoutCodes(err)
	}
	return answer
}

func newPlatform(s setup) *runtime.Platform { return platformOf(newCPU(s)) }

func newCPU(s setup) device.Device {
	options := cpu.Options{Target: s.Target, Poison: true}
	if s.OneThread {
		options.Threads = 1
	}
	return cpu.New(options)
}

func platformOf(host device.Device) *runtime.Platform {
	return runtime.NewPlatform(host).WithCards(runtime.Cards{Find: findCards})
}

func devicesOf(p *runtime.Platform) []*runtime.Device {
	devices, _ := p.Devices(cl.DeviceTypeAll) // there is always the CPU
	return devices
}

func openContext(p *runtime.Platform, index int, output io.Writer) (*runtime.Context, *runtime.Device, error) {
	devices, _ := p.Devices(cl.DeviceTypeCPU) // so that a GPU's driver starts only if it is wanted
	if index > 0 {
		devices = devicesOf(p)
	}
	if index >= len(devices) {
		return nil, nil, errors.New("the device has gone")
	}
	context, err := p.NewContext(devices[index:index+1], runtime.ContextOptions{Notify: func(string) {}, Output: output})
	return context, devices[index], err
}

func (a *reply) run(platform *runtime.Platform, l *capture.Launch, s setup, begin func(string)) error {
	begin(clhost.Building)
	a.Refused = true
	linked, err := build(l, s)
	if err != nil {
		return err
	}
	var undefined watch
	if s.Probe == findUndefined {
		if undefined.hits, err = hostmem.Alloc(maxSites + 1); err != nil {
			return err
		}
		clear(undefined.hits.Bytes())
		defer undefined.hits.Free()
		defer func() { a.Undefined = undefined.found() }()
	}
	linked.Debug = a.debug(s, &undefined)
	if tamper != nil {
		tamper(linked, s)
	}
	var printed strings.Builder
	context, on, err := openContext(platform, s.Device, &printed)
	if err != nil {
		return err
	}
	defer func() { _ = context.Release() }() // this is the one reference
	replay, err := l.Prepare(context, on, linked)
	if err != nil {
		return err
	}
	defer replay.Close()
	begin(clhost.Running)
	err = replay.Run()
	a.Refused = exceedsLimit(err)
	if err = errors.Join(err, replay.CheckEnds()); err != nil {
		return err
	}
	a.Results = &results{Variables: map[string][]byte{}, Printed: printed.String()}
	for _, g := range ir.Reachable(linked.Module.Func(l.Kernel)).Globals {
		if isState(g) {
			if a.Results.Variables[g.Name], err = replay.Variable(g); err != nil {
				return err
			}
		}
	}
	a.Results.Contents, err = replay.Contents()
	return err
}

// exceedsLimit reports whether a launch failed because the device has no room for its groups.
func exceedsLimit(err error) bool {
	code := runtime.CodeOf(err)
	return code == cl.InvalidWorkGroupSize || code == cl.InvalidWorkItemSize || code == cl.MemObjectAllocationFailure ||
		code == cl.OutOfResources && strings.Contains(err.Error(), "bytes of local memory")
}

func build(l *capture.Launch, s setup) (*compile.Program, error) {
	linked, log, err := withOptimisation(l, s.Optimise).Program.Build()
	if err != nil {
		return nil, &buildError{log, err}
	}
	if s.RoundTrip {
		linked.Module = &ir.Module{Funcs: []*ir.Func{linked.Module.Func(l.Kernel)}}
		return linked.RoundTrip()
	}
	return linked, nil
}

type buildError struct {
	log   string
	cause error
}

func (e *buildError) Error() string {
	return (&clhost.Refusal{Log: e.log, Reason: e.cause.Error()}).Error()
}

// withOptimisation takes a launch whose options are known to be right.
func withOptimisation(l *capture.Launch, optimise bool) *capture.Launch {
	changed := *l
	changed.Program, _ = l.Program.WithOptions(func(o *compile.Options) error {
		o.Optimise = optimise
		return nil
	})
	changed.Program.LinkOptions = ""
	return &changed
}

func (a *reply) debug(s setup, undefined *watch) compile.Debug {
	var tuning abi.Tuning
	var stack ptx.Stack
	if s.Tuned {
		tuning, stack = abi.OtherChoices(s.Width), ptx.Stack{Count: 2}
	}
	return compile.Debug{
		Width: s.Width, Hot: s.Hot, General: s.General, Tuning: tuning, Stack: stack, Eager: s.Tuned,
		Skip: func(step int, name string) bool {
			if p := (pass{step, name}); !slices.Contains(a.Passes, p) {
				a.Passes = append(a.Passes, p)
			}
			return s.Cut && step >= s.Steps
		},
		After: func(pass string, m *ir.Module) {
			switch {
			case pass == "builtins" && s.Probe == reverseOrder:
				reverse(m)
			case pass != "extract":
			case s.Probe == roundUp:
				nudge(m, 1)
			case s.Probe == roundDown:
				nudge(m, -1)
			case s.Probe == findUndefined:
				undefined.instrument(m)
			case s.Probe == spoilUndefined:
				spoil(m)
			}
		},
	}
}
