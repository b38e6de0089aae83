package check_test

// The kernels in testdata mark each line that must be reported, as in "// FAULT: race: words of the
// message". No other may be. A kernel runs with 32 work-items in groups of 16, buffers of 64 rising
// numbers and scalars of 1, but for what a "// LAUNCH" line before it says.

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/bind"
	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/check"
	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device/cpu"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

// bench is a context of a checker.
type bench struct {
	*check.Device
	context *runtime.Context
	device  *runtime.Device
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newBench(target string, threads int) *bench {
	b := &bench{Device: check.New(cpu.New(cpu.Options{Target: target, Threads: threads}))}
	platform := runtime.NewPlatform(b.Device)
	devices := must(platform.Devices(cl.DeviceTypeAll))
	b.context, b.device = must(platform.NewContext(devices, runtime.ContextOptions{})), devices[0]
	return b
}

func build(t testing.TB, name, text string) *compile.Program {
	t.Helper()
	program, log, err := capture.SourceProgram(name, text, "-cl-std=CL3.0 -w").Build()
	if err != nil {
		t.Fatal(log)
	}
	program.Debug.Verify = true
	return program
}

func throughSPIRV(t *testing.T, program *compile.Program) *compile.Program {
	unit, log, err := compile.Import("", program.Units[0].Stored(false), nil, program.Units[0].Options)
	if err != nil {
		t.Fatal(log)
	}
	linked, _, err := compile.Link([]*compile.Unit{unit}, nil)
	return must(linked, err)
}

func launchOf(t testing.TB, kernel *ir.Func, words string) *capture.Launch {
	t.Helper()
	values := map[string]string{"global": "32", "local": "16"}
	for _, p := range kernel.Params {
		switch {
		case p.Decl.Kind != ir.DeclPointer:
			values[p.Name] = "1"
		case p.Type.Space == ir.SpaceLocal:
			values[p.Name] = "64"
		default:
			values[p.Name] = "range:64"
		}
	}
	for word := range strings.FieldsSeq(words) {
		name, value, _ := strings.Cut(word, "=")
		values[name] = value
	}
	l := &capture.Launch{Program: capture.SourceProgram("built already", "", ""), Kernel: kernel.Name}
	for name, sizes := range map[string]*[]uint64{"global": &l.Global, "local": &l.Local} {
		for _, n := range must(bind.ParseSize(values[name])) {
			*sizes = append(*sizes, uint64(n))
		}
	}
	var request bind.Request
	for _, p := range kernel.Params {
		request.Values = append(request.Values, p.Name+"="+values[p.Name])
	}
	if _, err := bind.Set(l, kernel, 1<<30, request); err != nil {
		t.Fatalf("%s: %v", kernel.Name, err)
	}
	return l
}

var (
	faultMark  = regexp.MustCompile(`// FAULT: ([\w-]+):? ?(.*?)( // SOURCE ONLY)?$`)
	sourceOnly = regexp.MustCompile(`// FAULT.*// SOURCE ONLY`)
	launchMark = regexp.MustCompile(`// LAUNCH (.*)\nkernel void (\w+)`)
)

// compareMarks checks the words of the marks only if the order of work-groups is known.
func compareMarks(t *testing.T, text string, findings []check.Finding, words bool) {
	t.Helper()
	lines, met := strings.Split(text, "\n"), map[int]bool{}
	for _, f := range findings {
		for _, place := range []*check.Place{&f.Place, f.Other} {
			if place == nil {
				continue
			}
			mark := faultMark.FindStringSubmatch(lines[max(place.Line, 1)-1])
			if mark == nil || mark[1] != string(f.Kind) {
				t.Errorf("false report:\n%s", f)
			} else if !words || strings.Contains(f.Message, mark[2]) {
				met[place.Line] = true
			}
		}
	}
	for i, line := range lines {
		if faultMark.MatchString(line) && !met[i+1] {
			near := slices.DeleteFunc(slices.Clone(findings), func(f check.Finding) bool { return f.Line != i+1 })
			t.Errorf("line %d is not reported as marked: %s\n%v", i+1, line, near)
		}
	}
}

func TestMarkedKernels(t *testing.T) {
	fastest := cpu.Targets()[0]
	for _, path := range must(filepath.Glob("testdata/*.cl")) {
		text, launches := string(must(os.ReadFile(path))), map[string]string{}
		for _, mark := range launchMark.FindAllStringSubmatch(text, -1) {
			launches[mark[2]] = mark[1]
		}
		for _, way := range []struct {
			name, target string
			threads      int
		}{{"native", fastest, 1}, {"interpreted", "interp", 2}, {"spirv", fastest, 2}} {
			t.Run(filepath.Base(path)+"/"+way.name, func(t *testing.T) {
				b, source := newBench(way.target, way.threads), build(t, path, text)
				program, text := source, text
				if way.name == "spirv" {
					program, text = throughSPIRV(t, source), sourceOnly.ReplaceAllString(text, "")
				}
				for _, kernel := range source.Module.Kernels() {
					if _, err := launchOf(t, kernel, launches[kernel.Name]).Run(b.context, b.device, program); err != nil {
						t.Errorf("%s: %v", kernel.Name, err)
					}
				}
				compareMarks(t, text, b.Findings(), way.threads == 1)
			})
		}
	}
}
