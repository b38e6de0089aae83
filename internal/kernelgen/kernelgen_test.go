package kernelgen

import (
	"reflect"
	"testing"
)

// The command in ./seeds runs more, and reduces what fails.
func TestKernelsAgree(t *testing.T) {
	t.Parallel()
	reference, all := Reference(), OnCPU()
	for seed := range uint64(300) {
		chosen := []Configuration{reference}
		for _, c := range Sample(all, seed, 3) {
			chosen = append(chosen, Verified(c))
		}
		if failure := Compare(Generate(seed), chosen); failure != nil {
			t.Errorf("seed %d: %v", seed, failure)
		}
	}
}

func TestSeedDecidesTheKernel(t *testing.T) {
	t.Parallel()
	for seed := range uint64(100) {
		if a, b := Generate(seed).Launch(), Generate(seed).Launch(); !reflect.DeepEqual(a, b) {
			t.Fatalf("seed %d gave two launches", seed)
		}
	}
}

func TestSamplesCoverEveryConfiguration(t *testing.T) {
	t.Parallel()
	all := make([]Configuration, 12)
	for i := range all {
		all[i].Name = string(rune('a' + i))
	}
	turns := map[string]int{}
	for seed := range uint64(11) {
		distinct := map[string]bool{}
		for _, c := range Sample(all, 1000+seed, 3) {
			distinct[c.Name] = true
			turns[c.Name]++
		}
		if len(distinct) != 4 || !distinct["a"] {
			t.Errorf("seed %d has %v", seed, distinct)
		}
	}
	for _, c := range all[1:] {
		if turns[c.Name] != 3 {
			t.Errorf("%s ran %d times, not 3", c.Name, turns[c.Name])
		}
	}
}
