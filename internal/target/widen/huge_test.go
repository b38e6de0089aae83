package widen_test

// Kernels so large that the compiler changes its method, to stay linear.

import (
	"fmt"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

func TestHugeKernels(t *testing.T) {
	copies := func(n int, text string) (all string) {
		for i := range n {
			all += strings.ReplaceAll(text, "#", fmt.Sprint(i)) + "\n"
		}
		return all
	}
	values := copies(150, "uint v# = in[(i + #) % 96] * a; bool c# = v# & 4; global uint *p# = in + v# % 96;") +
		copies(20, "char s# = a * in[#]; double d# = in[#] * 0.5 + i;")
	uses := copies(150, "a = a * 3 + (c# ? v# : *p#);") + copies(20, "a += s# + (uint)d#;")
	var states string
	for i := range 100 {
		states += fmt.Sprintf("s%d: a = a * 5 + in[a %% 96] + %[1]d; if (--left < 0) goto end; if (a & 4) goto s%d; if (a & 16) goto s%d;\n",
			i, (i*37+11)%100, (i*91+5)%100)
	}
	for name, body := range map[string]string{
		"a tangle of states":      "int left = 300 + i;" + states + "goto s7; end:",
		"values across blocks":    values + copies(500, "if (a & 1 << # % 9) out[i] += a += #;") + uses,
		"values across barriers":  values + "local uint l[8];" + copies(400, "l[i % 8] = a; SYNC; a += l[(i + #) % 8]; SYNC;") + uses,
		"cases that fall through": "switch (a * 7) {" + copies(700, "case #: a = in[a % 96] + a * #;") + "}",
	} {
		t.Run(name, func(t *testing.T) {
			in := make([]uint32, 96)
			for i := range in {
				in[i] = uint32(i * i % 97)
			}
			kerneltest.Run(t, kerneltest.Launch{
				Source: `#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
					kernel void k(global uint *in, global uint *out) { uint i = get_global_id(0), a = in[i];` + body + "out[i] += a; }",
				Global: []int{16}, Local: []int{8}, Args: []any{in, make([]uint32, 16)},
			})
		})
	}
}
