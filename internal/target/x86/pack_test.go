package x86_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

// Each body leaves a and b to be stored. Some stay narrow throughout, and some go in and out of that form.
var narrowBodies = []string{
	"a = add_sat(a, b); b = sub_sat(b, a);",
	"a = hadd(a, b) + (T)77; b = rhadd(a, b) - b;",
	"a = min(a, b) ^ ~b; b = max(a, b) & (T)(-3);",
	"a = (T)(a << (T)3) | (T)(b >> (T)2); b = (T)(a >> (T)7) + (T)(b << (T)1);",
	"a = AS_T(abs(a)) - AS_T(abs_diff(a, b)); b = mul_hi(a, b) + a * b;",
	"for (int k = 0; k < n; k++) { a = max((T)(a + b), (T)(S)k); b = min((T)(a ^ b), (T)100) - a; }",
	"for (int k = 0; k < (i & 3); k++) { a = add_sat(a, b); b = sub_sat(b, (T)(S)n); }",
	"a = CONVERT_T(CONVERT_I(a) * 5 / 7); for (int k = 0; k < n; k++) a = add_sat(a, b) ^ b; b = CONVERT_T(CONVERT_I(a) / 3);",
	"a = a > b ? (T)(a + b) : (T)(a ^ b); b = b <= a ? a : (T)(b - (T)1);",
	"a &= (T)3; b &= (T)3; T c = a == b ? (T)5 : b; b = a != b ? a : (T)(-7); a = c;",
	"a = AS_T((SIGNED)(a < b)) + AS_T((SIGNED)(a >= (T)40)); b = add_sat(b, a);",
	"if (n > 2) { for (int k = 0; k < n; k++) a = hadd(a, b) ^ b; } else b = a; a = a > b ? a : (T)9;",
}

func TestNarrowLanesSideBySide(t *testing.T) {
	const items = 192
	rng, in := rand.New(rand.NewPCG(4, 4)), make([]uint64, items*8)
	for i := range in {
		in[i] = rng.Uint64()
	}
	for _, of := range [][2]string{{"char", ""}, {"uchar", "4"}, {"char", "16"}, {"uchar", ""}, {"short", ""}, {"ushort", "2"}, {"short", "8"}} {
		source := "kernel void k(global T *out, global const T *in, int n) { int i = get_global_id(0), size = get_global_size(0);\n"
		for row, body := range narrowBodies {
			source += fmt.Sprintf("{ T a = in[i + %d], b = in[size + i - %[1]d]; %s out[%d * size + i] = a; out[%d * size + i] = b; }\n", row, body, 2*row, 2*row+1)
		}
		t.Run(of[0]+of[1], func(t *testing.T) {
			kerneltest.Run(t, kerneltest.Launch{
				Source: source + "}", Global: []int{items}, Local: []int{64}, EveryWidth: true,
				Options: fmt.Sprintf("-DS=%s -DSIGNED=%[3]s%[2]s -DT=%[1]s%[2]s -DAS_T=as_%[1]s%[2]s -DCONVERT_T=convert_%[1]s%[2]s -DCONVERT_I=convert_int%[2]s", of[0], of[1], strings.TrimPrefix(of[0], "u")),
				Args:    []any{make([]uint64, items*4*len(narrowBodies)), in, int32(5)},
			})
		})
	}
}
