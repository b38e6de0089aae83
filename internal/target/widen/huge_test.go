package widen_test

// Kernels so large that the compiler changes its method, to stay linear.

import (
	"fmt"
	"slices"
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
	// In a state, # is its number, and ~ and ^ are those of others.
	states := func(text string) (all string) {
		for i := range 100 {
			all += strings.NewReplacer("#", fmt.Sprint(i), "~", fmt.Sprint((i*37+11)%100), "^", fmt.Sprint((i*91+5)%100)).Replace("s#:"+text) + "\n"
		}
		return all + "goto s7; end:"
	}
	var shifts string
	for i := range 1100 {
		shifts += fmt.Sprintf("v%d = v%d;", i, i+1)
	}
	const step, jumps = "a = a * 5 + in[a % 96] + #; if (--left < 0) goto end;", "if (a & 4) goto s~; if (a & 16) goto s^;"
	const together = "if (--left < 0) goto end; u = u * 5 + #; if (u & 8) goto s~; if (u & 32) goto s^;"
	const exchange = "{ l[i % 8] = a; SYNC; a += l[(i + #) % 8]; SYNC; }"
	for name, body := range map[string]string{
		"a tangle of states": "int left = 300 + i;" + states(step+jumps),
		"states with loops and values of their own": "int left = 200 + i; uint kept = 0; float f = i; switch (a) {" + copies(100, "case #: goto s#;") + "}" +
			states("if (# % 7 == 0) kept = in[a % 96]; if (# % 5 == 0) f = f * 0.5f + (a & 7); while (a % 3 == 1 && a > 9) a = a / 2 + (kept & 1);"+step+jumps) + "a += kept + (uint)f;",
		"tangles in a loop with a barrier": "local uint l[8]; for (int k = 0; k < 3; k++) { int left = 40 + i; if (a & 1) goto s9;" + states(step+jumps) + copies(1, exchange) + "}",
		"states with barriers":             "local uint l[8]; int left = 90; uint u = in[5];" + states("if (a & 2) a++; if (# % 3 == 0)"+exchange+together),
		"states that lanes leave to meet": "int left = 60, more; uint u = in[5]; meet: a += sub_group_broadcast(a, left & 7); if (--left < 0) goto end; more = a % 9; if (a & 1) goto s3;" +
			states("a = a * 5 + #; if (--more < 0) goto again50;"+jumps+"if (# == 50) { again#: a += sub_group_reduce_add(a); more = a % 5; if (left-- & 3) goto s20; goto meet; }"),
		"a long shift register": copies(1101, "uint v# = #;") + "for (int k = 0; k < 1102; k++) {" + shifts + "v1100 = a + k; } a += v0;",
		"a deep nest": "int left = 400 + i;" + copies(60, "for (uint k# = 0; k# < 2 + (a & 1); k#++) { a += k# + #; if (--left < 0) goto end;") +
			copies(60, "if (a % 7 == # % 7) break; a = a * 3 + in[a % 96]; }") + "end:",
		"a deep nest with barriers": "local uint l[8]; int left = 90;" + copies(40, "for (uint k# = 0; k# < 2; k#++) { if (a & 1) a += in[k# + #];") +
			copies(40, "if (--left < 0) goto end; if (# % 8 == 0)"+exchange+"}") + "end:",
		"barriers that may be skipped": "local uint l[8]; float f = a;" + copies(200, "if (in[# % 96] & 1)"+exchange+"f = f * 0.5f + in[a % 96]; a += in[a % 96];") + "a += f;",
		"values that change on many ways": copies(200, "uint v# = #;") + "for (int k = 0; k < 50; k++) switch (a = (a * 5 + k) % 200) {" +
			copies(200, "case #: v# += k; break;") + "}" + copies(200, "a = a * 3 + v#;"),
		"values that leave by many ways": copies(150, "uint v#;") + "for (;;) {" + copies(150, "v# = in[(a + #) % 96];") +
			copies(150, "if (a++ % 701 == 0) break;") + "}" + copies(150, "a = a * 3 + v#;"),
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
				Options: "-cl-std=CL3.0", Global: []int{16}, Local: []int{8}, Args: []any{in, make([]uint32, 16)},
			})
		})
	}
}

// Lanes go round the cycle by ways of different lengths, and each must wait for the others.
func TestLanesMeetInACycleWithTwoEntries(t *testing.T) {
	in, out := []uint32{0, 1, 2, 3, 4, 5, 6, 7}, make([]uint32, 8)
	kerneltest.Run(t, kerneltest.Launch{
		Source: `kernel void k(global uint *in, global uint *out) {
			uint i = get_global_id(0), a = in[i], left = 3;
			if (in[1]) goto middle;
			top: a += sub_group_reduce_add(a);
			if (!left--) goto end;
			if ((a + i) & 2) { out[i]++; goto top; }
			a += in[a % 8];
			middle: a = a * 3 + i;
			goto top;
			end: out[i] += a; }`,
		Options: "-cl-std=CL3.0", Global: []int{8}, Local: []int{8}, Args: []any{in, out},
	})
	if want := []uint32{868372, 977615, 975427, 872465, 868424, 978123, 975599, 872517}; !slices.Equal(out, want) {
		t.Errorf("got %v, want %v", out, want)
	}
}
