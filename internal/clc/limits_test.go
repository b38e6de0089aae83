package clc_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/clc"
	"github.com/trefoil-cl/trefoil/internal/clc/check"
	"github.com/trefoil-cl/trefoil/internal/clc/lang"
	"github.com/trefoil-cl/trefoil/internal/clc/pp"
	"github.com/trefoil-cl/trefoil/internal/clc/syntax"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/diag"
)

// numbered repeats a format for the numbers below n. Its second argument is the next number.
func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format+"%.0[1]s", "", i, i+1)
	}
	return text.String()
}

// TestLimits checks that each kind of depth is fine well within its limit, and gets one error beyond it.
func TestLimits(t *testing.T) {
	nested := func(before, open, middle, end, after string) func(int) string {
		return func(n int) string { return before + strings.Repeat(open, n) + middle + strings.Repeat(end, n) + after }
	}
	const function = "int f(int x, global int *p) { "
	for _, test := range []struct {
		name   string
		limit  int
		source func(n int) string
	}{
		{"parentheses", syntax.MaxNesting, nested(function+"return ", "(", "x", ")", "; }")},
		{"prefixes", syntax.MaxNesting, nested(function+"return ", "-(int)", "x", "", "; }")},
		{"subscripts", syntax.MaxNesting, nested(function+"return ", "p[", "x", "]", "; }")},
		{"blocks", syntax.MaxNesting, nested(function, "{", "return x;", "}", "}")},
		{"loops", syntax.MaxNesting, nested(function, "while (x--) ", ";", "", "return x; }")},
		{"braces", syntax.MaxNesting, nested("constant int x = ", "{", "1", "}", ";")},
		{"declarators", syntax.MaxNesting, nested("typedef int ", "(", "x", ")", ";")},
		{"typeof", syntax.MaxNesting, nested("typedef ", "typeof(", "int", ")", " x;")},
		{"sums", syntax.MaxDepth, nested(function+"return x", " + x", "", "", "; }")},
		{"conjunctions", syntax.MaxDepth, nested(function+"return x", " && x", "", "", "; }")},
		{"assignments", syntax.MaxDepth, nested(function+"return ", "x = ", "1", "", "; }")},
		{"conditionals", syntax.MaxDepth, nested(function+"return ", "x ? 1 : ", "2", "", "; }")},
		{"else-ifs", syntax.MaxDepth, nested(function, "if (x) x++; else ", ";", "", "return x; }")},
		{"commas", syntax.MaxDepth, nested(function+"return x", ", x++", "", "", "; }")},
		{"swizzles", syntax.MaxDepth, nested(function+"return ((int2)x)", ".yx", ".x", "", "; }")},
		{"gotos", check.MaxGotos, func(n int) string {
			return function + numbered("if (p[%[2]d]) goto s%[2]d; x++; s%[2]d:;", n) + "return x; }"
		}},
		{"overloads", check.MaxOverloads, func(n int) string {
			return numbered("struct s%[2]d; __attribute__((overloadable)) void f(struct s%[2]d *);", n)
		}},
		{"pointers", types.MaxDepth, nested("typedef int ", "*", "x;", "", "")},
		{"typedefs", types.MaxDepth, func(n int) string { return "typedef int t0;" + numbered("typedef t%[2]d t%[3]d[1];", n) }},
		{"structs", types.MaxDepth, func(n int) string {
			return "struct s0 { int x; };" + numbered("struct s%[3]d { struct s%[2]d x; };", n)
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			mustTranslate(t, test.source(test.limit/4), "")
			_, r := translate(t, test.source(test.limit+1), "")
			if r.Errors() != 1 || !strings.Contains(r.Diagnostics()[0].Message, fmt.Sprint("limit of ", test.limit)) {
				t.Errorf("want one error that names the limit, got:\n%.500s", r.Log())
			}
		})
	}
}

// TestLongLists checks that what generated code has much of counts toward no limit.
func TestLongLists(t *testing.T) {
	const n = syntax.MaxDepth + 1
	mustTranslate(t, "constant int table[] = {"+numbered("%[2]d,", n)+"};"+
		"struct wide {"+numbered("int m%[2]d;", n)+"};"+
		"int f(global struct wide *p) { switch (p->m777) {"+numbered("case %[2]d:", n)+"return 1; } return 0; }", "")
}

// FuzzCompile checks that any source gets either errors or valid IR.
func FuzzCompile(f *testing.F) {
	paths, _ := filepath.Glob("testdata/errors/*.cl")
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for paragraph := range strings.SplitSeq(expectation.ReplaceAllString(string(source), ""), "\n\n") {
			f.Add(paragraph)
		}
	}
	f.Fuzz(func(t *testing.T, source string) { translate(t, source, "-cl-std=CL3.0") })
}

const tiledProduct = `
#define TILE 16
typedef struct { int rows, columns; } shape;

static float activate(float x) { return x > 0 ? x : 0.01f * (exp(x) - 1); }

kernel void product(global float *c, global const float *a, global const float *b, shape size, int depth)
{
    local float tileA[TILE][TILE + 1], tileB[TILE][TILE + 1];
    const int x = get_local_id(0), y = get_local_id(1);
    const int column = get_group_id(0) * TILE + x, row = get_group_id(1) * TILE + y;
    float4 sum = 0;
    for (int start = 0; start < depth; start += TILE) {
        tileA[y][x] = row < size.rows && start + x < depth ? a[row * depth + start + x] : 0;
        tileB[y][x] = b[min(start + y, depth - 1) * size.columns + min(column, size.columns - 1)];
        barrier(CLK_LOCAL_MEM_FENCE);
        #pragma unroll
        for (int k = 0; k < TILE; k += 4)
            sum += vload4(0, &tileA[y][k]) * (float4)(tileB[k][x], tileB[k + 1][x], tileB[k + 2][x], tileB[k + 3][x]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < size.rows && column < size.columns)
        c[row * size.columns + column] = clamp(activate(sum.x + sum.y + sum.z + sum.w), -1.0f, 1.0f);
}`

func BenchmarkCompile(b *testing.B) {
	rounds := numbered("a += (b & c | ~b & d) + w[%[2]d & 15]; a = rotate(a, 7u) + b; t = a; a = d; d = c; c = b; b = t;\n", 64)
	hashes := numbered("uint hash%[2]d(uint *w, uint a, uint b, uint c, uint d) { uint t;\n"+strings.ReplaceAll(rounds, "%", "%%")+"return a; }", 200)
	for name, source := range map[string]string{"tiny": "float f(float x) { return x + 1; }", "kernel": tiledProduct, "large": hashes} {
		b.Run(name, func(b *testing.B) {
			r, config := &diag.Reporter{}, lang.Default()
			tokens := pp.Run(pp.Source{Name: name, Text: source}, &pp.Options{Lang: config}, r)
			b.SetBytes(int64(len(source)))
			b.ReportAllocs()
			for b.Loop() {
				if clc.Compile(tokens, config, r) == nil {
					b.Fatal(r.Log())
				}
			}
		})
	}
}
