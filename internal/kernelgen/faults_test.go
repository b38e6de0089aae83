package kernelgen

import "testing"

func TestFaultyKernelsBuildAndMarkTheirLines(t *testing.T) {
	t.Parallel()
	for _, kind := range FaultKinds {
		varieties := map[string]bool{}
		for seed := range uint64(60) {
			k, fault := GenerateFaulty(seed, kind)
			if _, log, err := k.Launch().Program.Build(); err != nil {
				t.Fatalf("%s, seed %d: %s\n%v", kind, seed, log, k)
			}
			if n := len(fault.Lines); n != 1 && (n != 2 || kind != Race) {
				t.Fatalf("%s, seed %d is marked at the lines %v of\n%s", kind, seed, fault.Lines, k.Source)
			}
			varieties[fault.Variety] = true
		}
		for _, b := range bugs[kind] {
			if !varieties[b.variety] {
				t.Errorf("no seed gave %s of the variety %q", kind, b.variety)
			}
		}
	}
}
