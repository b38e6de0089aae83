package builtin_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

// The calls take in every way of deriving a vector: straight code, rare branches, loops, results
// through pointers, and half from float.
func TestVectorsAgreeWithScalars(t *testing.T) {
	const source = `#pragma OPENCL EXTENSION cl_khr_fp16 : enable
		#define CALL(T, N, out) { T whole = 0; N number = 0; out = EXPRESSION; }
		kernel void test(global V *x, global V *y, global V *vectors, global V *scalars) {
			int i = get_global_id(0);
			#define AS_T(n) CONVERT(n)
			V a = x[i], b = y[i];
			CALL(V, INTS, vectors[i])
			#undef AS_T
			#define AS_T(n) (S)(n)
			for (int lane = 0; lane < LANES; lane++) {
				S a = ((global S *)(x + i))[lane], b = ((global S *)(y + i))[lane];
				CALL(S, int, ((global S *)(scalars + i))[lane])
			}
		}`
	const rows = 40
	random := rand.New(rand.NewPCG(7, 8))
	for n, expression := range []string{
		"exp(a)", "log(a)", "sin(a)", "pow(a, b)", "fmod(a, b)", "ldexp(a, 3)", "tgamma(a)",
		"(frexp(a, &number), AS_T(number))", "(remquo(a, b, &number), AS_T(number))",
		"(sincos(a, &whole), whole)", "(modf(a, &whole), whole)", "fract(a, &whole)",
	} {
		for kind := clstd.Half; kind <= clstd.Double; kind++ {
			vector := clstd.Vector(kind, []int{2, 3, 4, 8, 16}[(n+int(kind))%5])
			x, y, vectors, scalars := newColumn(vector, rows), newColumn(vector, rows), newColumn(vector, rows), newColumn(vector, rows)
			for i := range rows * int(vector.Lanes) {
				// Half of the rows have no lane that takes a rare branch.
				for _, in := range []column{x, y} {
					if in.set(i%rows, i/rows, fromFloat(kind, 0.5+3*random.Float64())); i%rows >= rows/2 {
						in.set(i%rows, i/rows, awkward(kind, random))
					}
				}
			}
			launch := kerneltest.Launch{
				Source:  strings.Replace(source, "EXPRESSION", expression, 1),
				Options: fmt.Sprintf("-DV=%v -DCONVERT=convert_%[1]v -DS=%v -DLANES=%d -DINTS=int%[3]d", vector, kind, vector.Lanes),
				Global:  []int{rows}, Args: []any{x.bytes, y.bytes, vectors.bytes, scalars.bytes}, EveryWidth: *everyWidth,
			}
			kerneltest.Each(t, launch, func(t *testing.T) {
				for row := range rows {
					if got, want := fmt.Sprint(vectors.row(row)), fmt.Sprint(scalars.row(row)); got != want {
						t.Fatalf("%s for %v of %v and %v:\n got %s\nwant %s", expression, vector, x.row(row), y.row(row), got, want)
					}
				}
			})
		}
	}
}
