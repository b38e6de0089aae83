package cpu

// This file tests TREFOIL_PERF_MAP.

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/jit"
)

// The setting is read once, so the test runs itself again with it.
func TestPerfMapNamesKernelsAndCallees(t *testing.T) {
	if len(Targets()) == 1 {
		t.Skip("this processor runs no generated code")
	}
	if !jit.Profiled() {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "TREFOIL_PERF_MAP=1", "TREFOIL_ISA=")
		if os.Getenv("TREFOIL_PERF_MAP") == "1" {
			t.Fatal("the map could not be opened")
		} else if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	path := fmt.Sprintf("/tmp/perf-%d.map", os.Getpid())
	t.Cleanup(func() { _ = os.Remove(path) })
	d := New(Options{})
	var entries []uint64
	for range 2 { // the second would get the addresses of the first
		k := loadSource(t, d, "__attribute__((noinline)) int f(int x) { return x * x; }\nkernel void k(global int *p) { *p = f(*p); }")
		if err := k.Run(line(1, 1, buffer(t, d, 4))); err != nil {
			t.Fatal(err)
		}
		entries = append(entries, (*k.variants.Load())[0].code.(native).mapped.Address())
		k.program.Free()
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	var names []string
	var end uint64
	for i, line := range lines[max(len(lines)-4, 0):] { // an earlier process may have had this id
		var start, size uint64
		var name string
		if _, err := fmt.Sscanf(line, "%x %x %s", &start, &size, &name); err != nil || size == 0 || start < max(end, entries[i/2]) {
			t.Errorf("bad line %q (%v)", line, err)
		}
		name, _, _ = strings.Cut(name, ".") // a version of the function
		end, names = start+size, append(names, name)
	}
	if want := []string{"k:f", "k", "k:f", "k"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}
