package diff

import (
	"encoding/binary"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/child"
	"github.com/trefoil-cl/trefoil/internal/clhost"
	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/device/cpu"
	"github.com/trefoil-cl/trefoil/internal/device/cuda/cudatest"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// These reach the child processes.
const faultVariable, gpuVariable = "PLANTED_FAULT", "SIMULATED_GPU"

func TestMain(m *testing.M) {
	tamper = plant(os.Getenv(faultVariable))
	findCards = func() []device.Card {
		if os.Getenv(gpuVariable) == "" {
			return nil
		}
		return cudatest.New(1).Cards()
	}
	ServeIfChild()
	os.Exit(m.Run())
}

// plant breaks a part of Trefoil, which then takes a product for a sum.
func plant(fault string) func(*compile.Program, setup) {
	return func(p *compile.Program, s setup) {
		broken := map[string]bool{ // for the parts that have no hook of their own
			"gpu":      s.Device == 1,
			"writer":   s.RoundTrip,
			"widening": s.isNative() && s.Width >= 16,
			"target":   s.Target == cpu.Targets()[0] && s.Optimise,
			"facts":    s.isNative() && s.Optimise && !s.Check && !s.General && s.Width != 1,
		}[fault]
		after := p.Debug.After
		p.Debug.After = func(pass string, m *ir.Module) {
			after(pass, m)
			switch {
			case fault == "crash" && pass == "hoist":
				os.Exit(9)
			case pass == fault, fault == "gpu-hoist" && s.Device == 1 && pass == "hoist", broken && pass == "builtins":
				rewrite(m, func(b *ir.Builder, v ir.Value) ir.Value {
					if b.F.Op(v) == ir.OpMul && b.F.Type(v) == ir.I32 {
						return b.Op(ir.OpAdd, b.F.Arg(v, 0), b.F.Arg(v, 1))
					}
					return v
				})
			}
		}
	}
}

// launchOf has 64 work-items, and an int for each that counts up from 1.
func launchOf(body string) *capture.Launch {
	source := "kernel void k(global int *a) {\nint i = get_global_id(0);\n" + body + "\n}"
	l := &capture.Launch{Program: capture.SourceProgram("k.cl", source, ""), Kernel: "k", Global: []uint64{64}}
	var data []byte
	for i := range uint32(64) {
		data = binary.LittleEndian.AppendUint32(data, i+1)
	}
	l.Args = append(l.Args, l.AddMemory(data))
	return l
}

func expect(t *testing.T, l *capture.Launch, options Options, want Blame, pattern string) {
	t.Helper()
	if options.Tolerance = DefaultTolerance(); options.Limit == 0 {
		options.Limit = time.Minute
	}
	var out strings.Builder
	blame, err := Run(l, options, &out, &out)
	if err != nil || blame != want || !regexp.MustCompile("(?s)"+pattern).MatchString(out.String()) {
		t.Errorf("got blame %d and error %v; want blame %d and %s in:\n%s", blame, err, want, pattern, &out)
	}
}

func TestBisectionNamesTheBrokenPart(t *testing.T) {
	targets := cpu.Targets()
	for _, c := range []struct {
		fault, want string
		natives     int // targets that it takes to tell
	}{
		{"promote", `the pass 'promote' \(step \d+\)\n`, 0},
		{"unroll", `with optimisation\n  a\[0\] is 2, not 1 \(63 of 64 elements wrong\)\n  the fault is in the pass 'unroll' \(step \d+\)\n`, 0},
		{"rotate", `the pass 'rotate'`, 0},
		{"finish", `the pass 'finish'`, 0},
		{"specialise", `the pass 'specialise'`, 0},
		{"crash", `crashed while running.*the pass 'hoist'`, 0},
		{"writer", `the round trip through SPIR-V`, 0},
		{"facts", `at width 4, 8, 16, 32, 64, only under launch specialisation\n`, 1},
		{"widening", `the fault is in widening at width 16, 32, 64\n`, 2},
		{"target", `the fault is in code generation for ` + targets[0] + ` \(not \w+\) at every width\n`, 2},
	} {
		if c.natives < len(targets) {
			t.Run(c.fault, func(t *testing.T) {
				t.Setenv(faultVariable, c.fault)
				expect(t, launchOf("a[i] *= a[i];"), Options{}, Platform, `^checker: no faults.*verdict: Trefoil \([\w, ]+\) is at fault.*`+c.want)
			})
		}
	}
}

func TestBrokenPassDoesNotMakeTheCheckerAccuseTheKernel(t *testing.T) {
	t.Setenv(faultVariable, "promote")
	expect(t, launchOf("a[i * 1] = 0;"), Options{}, Platform, `^checker: no faults.*the pass 'promote'`)
}

func TestGPU(t *testing.T) {
	t.Setenv(gpuVariable, "1")
	l := launchOf("a[i] *= a[i];")
	expect(t, l, Options{}, AllAgree, `Simul[^\n]*-cl-opt-disable +same\n[^\n]*optimised +same\n`)
	t.Setenv(faultVariable, "gpu")
	expect(t, l, Options{}, Platform, `with and without optimisation.*the fault is in the GPU's target or device\n`)
	t.Setenv(faultVariable, "gpu-hoist")
	expect(t, l, Options{}, Platform, `with optimisation.*the fault is in the pass 'hoist'`)
}

func TestKernelWithAFault(t *testing.T) {
	l := launchOf("int next = a[(i + 1) % 64];\na[i] = next;")
	peers := []Peer{&impostor{name: "A"}}
	expect(t, l, Options{Peers: peers}, Kernel, `error: race.*checker: 1 fault\n\nverdict: the kernel is at fault\n  k.cl:[34]:\d+: race, with k.cl:[34]:\d+\n$`)
	expect(t, l, Options{Peers: peers, KeepGoing: true}, Kernel, `the reference.*A 1.0.*verdict: the kernel is at fault\n[^\n]*\n$`)
}

// impostor is Trefoil in another platform's name. It sees the macros OTHER and, with optimisation,
// OPTIMISED, so a kernel can say what the other platform makes of it.
type impostor struct {
	name      string
	optimised error // if set, the outcome with optimisation
	plain     error
}

func (p *impostor) Device() clhost.Device {
	return clhost.Device{Platform: p.name, Name: "cpu", Driver: "1.0"}
}

func (p *impostor) Close() {}

func (p *impostor) Run(l *capture.Launch, _ time.Duration) (*clhost.Result, error) {
	l.Program.Units = slices.Clone(l.Program.Units)
	u, failure := &l.Program.Units[0], p.plain
	if u.Options += " -DOTHER -D" + p.name; !strings.Contains(u.Options, "-cl-opt-disable") {
		u.Options, failure = u.Options+" -DOPTIMISED", p.optimised
	}
	if failure != nil {
		return nil, failure
	}
	var answer reply
	s := setup{Target: interpreter, OneThread: true}
	if strings.Contains(u.Source.Text, "backwards") {
		s.Probe = reverseOrder
	}
	if err := answer.run(newPlatform(s), l, s, func(string) {}); err != nil {
		return nil, err
	}
	return &clhost.Result{Contents: answer.Results.Contents, Printed: answer.Results.Printed, SubGroupSize: 16}, nil
}

// either is code for other platforms where a macro is defined, and code for the rest.
func either(macro, there, elsewhere string) string {
	return "\n#ifdef " + macro + "\n" + there + "\n#else\n" + elsewhere + "\n#endif\n"
}

func TestVerdicts(t *testing.T) {
	one, two := []Peer{&impostor{name: "A"}}, []Peer{&impostor{name: "A"}, &impostor{name: "B"}}
	crash, rejection := &child.Failure{Stage: clhost.Building, Status: "signal: aborted"}, &clhost.Refusal{Stage: clhost.Building, Log: "error: no"}
	const chaos = "for (int n = 0; n < 100; n++) x = 3.9f * x * (1 - x); a[i] = x * 1000;"
	for _, c := range []struct {
		name, body string
		peers      []Peer
		blame      Blame
		want       string
	}{
		{"alone", "a[i]++;", nil, AllAgree, `tolerance of 1e-05 for float.*every bit is the same\n  no other platform took part`},
		{"idle", "", one, AllAgree, `changes no memory`},
		{"local size", "a[i] = get_local_id(0);", one, AllAgree, `local size: \d+ on every device`},
		{
			"miscompiled", either("OPTIMISED", "a[i] = i % 9;", "a[i] = i;"), one, Platform,
			`verdict: A 1.0 \(cpu\) is at fault, with optimisation\n  a\[9\] is 0, not 9 \(55 of 64 elements wrong\)\n$`,
		},
		{"unconfirmed", either("A", "a[i] = 1;", "a[i] = 0;"), one, Platform, `with and without optimisation.*no other platform here confirms`},
		{"confirmed", either("A", "a[i] = 1;", "a[i] = 0;"), two, Platform, `verdict: A 1.0 [^\n]*\n[^\n]*\n$`},
		{"outvoted", either("OTHER", "a[i] = 1;", "a[i] = 0;"), two, Platform, `verdict: Trefoil is at fault, in its front end.*a\[0\] is 0, not 1`},
		{"crash", "a[i]++;", []Peer{&impostor{name: "A", optimised: crash}}, Platform, `with optimisation\n  crashed while building \(signal: aborted\)`},
		{"rejected", "a[i]++;", []Peer{&impostor{"A", rejection, rejection}}, AllAgree, `A 1.0 could not run it: error: no`},
		{"half rejected", "a[i]++;", []Peer{&impostor{name: "A", plain: rejection}}, Platform, `with -cl-opt-disable\n  error: no`},
		{
			"overflow", "int x = a[i] + (INT_MAX - 64);" + either("OPTIMISED", "a[i] = 1;", "a[i] = x + 1 > x;"), one, Kernel,
			`the kernel is at fault[^\n]*\n  k.cl:7:\d+: signed overflow\n  on A 1.0 \(cpu\), optimised: a\[63\] is 1, not 0`,
		},
		{"overflow that wraps", "a[i] = a[i] * INT_MAX" + either("OTHER", "+ 1;", ";"), one, Platform, `A 1.0 \(cpu\) is at fault`},
		{"division", either("OTHER", "a[i] = -5;", "a[i] = 100 / i;"), one, Kernel, `k.cl:7:\d+: integer division by zero`},
		{"conversion", either("OTHER", "a[i] = 0;", "a[i] = convert_int2((float2)(0, 1e30f)).y;"), one, Kernel, `conversion of a float`},
		{"mul24", either("OTHER", "a[i] = 0;", "a[i] = mul24(i << 18, -3);"), one, Kernel, `mul24 of more than 24 bits`},
		{
			"harmless arithmetic", "int2 q = (int2)100 / (int2)(i, 1); a[i] = q.y + mul24(-i, 1) + (int)-2147483648.0f / 2;" + either("OTHER", "a[i]++;", ""),
			one, Platform, `A 1.0 \(cpu\) is at fault`,
		},
		{"rounding", "float x = a[i] / 65.0f;" + either("OTHER", "x = nextafter(x, 1.0f);", "") + chaos, one, Undecided, `undecided: rounding`},
		{"more than rounding", "a[i] = sin(a[i] / 65.0f) * 1000;" + either("OTHER", "a[i] += 7;", ""), one, Platform, `A 1.0 \(cpu\) is at fault`},
		{"order", "/* backwards */ if (i) a[atomic_inc(a)] = i;", one, Undecided, `the order in which work-items reach their atomics`},
		{"atomics in any order", "/* backwards */ atomic_add(a, " + either("OTHER", "1", "i") + ");", one, Platform, `A 1.0 \(cpu\) is at fault`},
	} {
		t.Run(c.name, func(t *testing.T) { expect(t, launchOf(c.body), Options{Peers: c.peers}, c.blame, c.want) })
	}
}

func TestSubGroupsOfAnotherSize(t *testing.T) {
	l := launchOf(either("OTHER", "a[i] = 16;", "a[i] = get_max_sub_group_size();"))
	l.Program.Units[0].Options = "-cl-std=CL3.0"
	expect(t, l, Options{Peers: []Peer{&impostor{name: "A"}}}, Undecided, "sub-groups, whose size differs")
}

func TestRestrictArgumentsThatOverlap(t *testing.T) {
	l := launchOf("")
	l.Program = capture.SourceProgram("k.cl", "kernel void k(global int *restrict a, global int *b) { *a = 1; *b = 2; a[1] = *a; }", "")
	l.Global, l.Args = []uint64{1}, append(l.Args, l.Args[0])
	expect(t, l, Options{}, Kernel, `a is restrict, but overlaps b.*it shows with the pass '\w+'`)
}

func TestStandards(t *testing.T) {
	options := Options{Standards: []string{"CL1.2", "cl2.0", "3.0"}, Peers: []Peer{&impostor{name: "A"}}}
	expect(t, launchOf("#if defined OTHER && __OPENCL_C_VERSION__ == 200\na[i] = 0;\n#endif"), options, Platform,
		`^-cl-std=CL1.2\n.*\n-cl-std=CL2.0\n.*\n-cl-std=CL3.0\n.*A 1.0 \(cpu\) is at fault, with and without optimisation, under -cl-std=CL2.0\n`)
	options = Options{Standards: []string{"CL2.0"}}
	expect(t, launchOf("a[i] = __OPENCL_C_VERSION__;"), options, Undecided, `with -cl-std=CL2.0 for -cl-std=CL1.2, a\[0\] is 200, not 120`)
	expect(t, launchOf("int generic = 1; a[i] = generic;"), options, AllAgree, `not a program of this version: k.cl:3`)
}

func TestEndlessKernel(t *testing.T) {
	expect(t, launchOf("while (((volatile global int *)a)[i]);"), Options{Limit: 500 * time.Millisecond}, Undecided, "does not finish within 500ms")
}

func TestEveryKindOfArgument(t *testing.T) {
	for _, name := range []string{"every-v1.zip", "linked-v1.zip"} {
		l, err := capture.Load("../capture/testdata/"+name, 1<<20)
		if err != nil {
			t.Fatal(err)
		}
		expect(t, l, Options{}, AllAgree, "every bit is the same")
	}
}
