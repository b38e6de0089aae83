package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/device/cpu"
)

// Promotion leaves most variables of such a kernel in memory, where they must be followed all the same.
func TestVariablesOfAHugeKernel(t *testing.T) {
	const count = 300
	copies := func(text string) string {
		var all strings.Builder
		for i := range count {
			all.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i)) + "\n")
		}
		return all.String()
	}
	text := "kernel void k(global uint *p) { uint i = get_global_id(0), a = 0;\n" + copies("uint v# = #;") +
		"uint unset; global uint *q = p;\nfor (int k = 0; k < 9; k++) switch (i * 9 + k) {\n" + copies("case #: v# += k; break;") +
		"case 1000: unset = 1; break; case 1001: q++; }\n" + copies("a += v#;") + `p[i] = a;
		if (unset) p[i] = 0; // FAULT: uninitialized
		q[64 + i] = 0; // FAULT: out-of-bounds
		}`
	b, program := newBench(cpu.Targets()[0], 1), build(t, "huge.cl", text)
	if _, err := launchOf(t, program.Module.Kernels()[0], "").Run(b.context, b.device, program); err != nil {
		t.Fatal(err)
	}
	compareMarks(t, text, b.Findings(), true)
}
