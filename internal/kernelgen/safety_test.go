package kernelgen

// These tests ask the checker whether kernels are as safe as the generator and the reducer claim.

import (
	"math/rand/v2"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/check"
	"github.com/trefoil-cl/trefoil/internal/device/cpu"
)

// The reducer is sent on a random walk, on which it may keep any kernel that builds.
func TestReductionKeepsKernelsSafe(t *testing.T) {
	t.Parallel()
	checker := check.New(cpu.New(cpu.Options{Threads: 1}))
	configurations := []Configuration{Reference(), On("checked", checker, asBuilt)}
	for seed := range uint64(12) {
		random, steps := rand.New(rand.NewPCG(seed, 0)), 0
		Reduce(Generate(seed), func(k *Kernel) bool {
			if random.IntN(4) != 0 || steps == 10 || t.Failed() {
				return false
			}
			failure := Compare(k, configurations)
			if failure != nil && failure.Configuration == FrontEnd {
				return false
			}
			if findings := checker.Findings(); failure != nil || len(findings) > 0 {
				t.Errorf("%v %v\n%v", failure, findings, k)
			}
			steps++
			return true
		})
		if steps == 0 {
			t.Errorf("seed %d was not reduced at all", seed)
		}
	}
}
