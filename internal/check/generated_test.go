package check_test

// These tests run the checker on random kernels, with and without a planted fault.

import (
	"flag"
	"slices"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/check"
	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device/cpu"
	"github.com/trefoil-cl/trefoil/internal/kernelgen"
)

var (
	seeds     = flag.Uint64("seeds", 24, "how many generated kernels each test runs")
	firstSeed = flag.Uint64("first-seed", 1, "the seed of the first")
)

func verified(p *compile.Program) error {
	p.Debug.Verify = true
	return nil
}

// A kernel without faults has no report, and gives what it gives unchecked.
func TestGeneratedKernelsAreClean(t *testing.T) {
	checker := check.New(cpu.New(cpu.Options{Threads: 2}))
	ways := []kernelgen.Configuration{
		kernelgen.On("unchecked", cpu.New(cpu.Options{Target: "interp", Threads: 1}), verified),
		kernelgen.On("checked", checker, verified),
	}
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		if failure := kernelgen.Compare(kernelgen.Generate(seed), ways); failure != nil {
			t.Errorf("seed %d: %v", seed, failure)
		}
		if findings := checker.Findings(); findings != nil {
			t.Errorf("seed %d: false report:\n%s", seed, findings[0])
		}
	}
}

func TestPlantedFaultsAreFound(t *testing.T) {
	b := newBench("", 2)
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		k, fault := kernelgen.GenerateFaulty(seed, kernelgen.FaultKinds[seed%uint64(len(kernelgen.FaultKinds))])
		launch := k.Launch()
		program, log, err := launch.Program.Build()
		if err != nil {
			t.Fatalf("seed %d: %s", seed, log)
		}
		if _, err := launch.Run(b.context, b.device, program); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
		findings, found := b.Findings(), false
		for _, f := range findings {
			lines := []int{f.Line}
			if f.Other != nil {
				lines = append(lines, f.Other.Line)
			}
			if string(f.Kind) != string(fault.Kind) || !slices.ContainsFunc(lines, func(line int) bool { return slices.Contains(fault.Lines, line) }) {
				t.Errorf("seed %d, %+v: a report of something else:\n%s", seed, fault, f)
			}
			found = found || !slices.ContainsFunc(fault.Lines, func(line int) bool { return !slices.Contains(lines, line) })
		}
		if !found {
			t.Errorf("seed %d: %+v is not among %v", seed, fault, findings)
		}
	}
}
