package device_test

import (
	"testing"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

func traitsOf(t *testing.T, body string) device.Traits {
	t.Helper()
	options, _ := compile.ParseOptions("-cl-std=CL3.0")
	program, log, err := compile.Build(compile.Source{Text: `typedef struct { global int *to; } link;
		global int *kept;
		void put(global int *p, int x) { *p = x; }
		kernel void k(global int *p, global link *q, link r) {` + body + "}"}, options)
	if err != nil {
		t.Fatal(log)
	}
	return device.TraitsOf(program.Module.Kernels()[0])
}

func TestSVMCostsFactsOnlyWherePointersAreFollowed(t *testing.T) {
	for body, follows := range map[string]bool{
		"global int *mine = p + get_global_id(0); put(mine, max(*mine, 1));": false,
		"q->to = p; kept = p;":                   false,
		"put(q->to, 1);":                         true,
		"*r.to = 1;":                             true,
		"*kept = 1;":                             true,
		"link copy = *q; *copy.to = 1;":          true,
		"*(global int *)*(global ulong *)p = 1;": true,
		"union { ulong n; global int *to; } u = {*p}; *u.to = 1;":       true,
		"link all[99]; all[*p] = *q; all[p[1]] = r; *all[p[2]].to = 1;": true,
	} {
		traits := traitsOf(t, body)
		if small, noAlias := traits.MemoryFacts(&device.Launch{SVM: true}); small == follows || noAlias == follows {
			t.Errorf("%s: small objects %v, no alias %v", body, small, noAlias)
		}
	}
}

func TestAnArgumentReachesBackToTheStartOfItsObject(t *testing.T) {
	traits, memory := traitsOf(t, "p[-1] = 1;"), make([]byte, 64)
	for before, want := range map[int]bool{0: true, 16: true, 17: false} {
		l := &device.Launch{Args: []device.Arg{{Memory: memory[32:], Before: before}, {Memory: memory[:16]}}}
		if _, noAlias := traits.MemoryFacts(l); noAlias != want {
			t.Errorf("with %d bytes before, no alias is %v", before, noAlias)
		}
	}
	if small, _ := traits.MemoryFacts(&device.Launch{Args: []device.Arg{{Memory: memory, Before: abi.SmallObjectLimit}}}); small {
		t.Error("the end of a huge object counts as small")
	}
}
