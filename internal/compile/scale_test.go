package compile

// This file checks that the cost of compiling, from source to machine code, is in proportion to the
// size of the program, for the shapes that generated code takes.

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/internal/target/ptx"
	"github.com/trefoil-cl/trefoil/internal/target/x86"
)

// repeated joins n copies of text, in which # stands for the copy's number, and ~ for that of some other.
func repeated(n int, text string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(strings.ReplaceAll(strings.ReplaceAll(text, "#", fmt.Sprint(i)), "~", fmt.Sprint((i*7919+5)%n)) + "\n")
	}
	return b.String()
}

func inKernel(body ...string) string {
	return "kernel void k(global uint *p, uint n) { uint g = get_global_id(0), a = p[g], b = p[g + 1];\n" +
		strings.Join(body, "") + "p[g] = a + b; }"
}

// each returns the shape of a kernel that has n copies of each part in turn, or one of a part without a #.
// A $ stands for n.
func each(parts ...string) func(int) string {
	return func(n int) string {
		var body []string
		for _, part := range parts {
			if strings.Contains(part, "#") {
				part = repeated(n, part)
			}
			body = append(body, strings.ReplaceAll(part, "$", fmt.Sprint(n)))
		}
		return inKernel(body...)
	}
}

func after(declaration string, kernel func(int) string) func(int) string {
	return func(n int) string { return repeated(n, declaration) + kernel(n) }
}

var shapes = []struct {
	name   string
	source func(n int) string
}{
	{"straight", each("a += rotate(b ^ #u, 7u); b ^= a * 3;")},
	{"stores", each("p[g * $ + #] = a + #;")},
	{"loads", each("a = a * 3 + p[g + #]; p[b + #] = a;")},
	{"ifs", each("if ((a & 255) == # % 256) { p[b & 63] += #; a = p[a & 63]; }")},
	{"uniform-ifs", each("if (p[#] > n) { p[g + #] = a; a += b; }")},
	{"returns", each("a = a * 5 + b; if (a == #) return;")},
	{"gotos", each("a = a * 5 + b; if (a == #) goto out; p[b++] = a;", "out:")},
	{"breaks", each("while (a < n) {", "a = a * 5 + b; if (a == #) break; p[b++] = a;", "}")},
	{"continues", each("while (a < n) {", "a = a * 5 + b; if (a == #) continue; p[b++] = a;", "}")},
	{"else-ifs", each("if (a == # * 3) b = p[#] * a; else", ";")},
	{"ands", each("if (", "p[a + #] != b &&", "n) b = 0;")},
	{"conditionals", each("b =", "a == # * 3 ? p[#] :", "0;")},
	{"switch", each("switch (a) {", "case #: b = p[#] * a; break;", "}")},
	{"fall-through", each("switch (a) {", "case #: b = p[b] + #;", "}")},
	{"machine", each("while (b--) switch (p[b]) {", "case #: a = a * # + p[a]; break;", "}")},
	{"loops", each("for (uint i = 0; i < (a & 3); i++) b = b * 3 + p[i + #]; a ^= b;")},
	{"unrolled", each("for (int i = 0; i < 4; i++) a = a * 3 + (b ^ # + i);")},
	{"live", each("uint v# = p[g + #];", "if (a & #) p[#] = b++;", "a = a * 3 + v#;")},
	{"changed", each("uint v# = p[g + #];", "if (a & #) { p[#] = b++; v# += b; }", "a = a * 3 + v#;")},
	{"array", each("uint w[$];", "w[#] = p[g + #] ^ a;", "a = a * 3 + w[$ - 1 - #];")},
	{"arrays", each("uint w#[40]; w#[a % 40] = b; w#[b % 40] = a; a += w#[n];")},
	{"barriers", each("local uint l[64];", "l[g & 63] = a; barrier(CLK_LOCAL_MEM_FENCE); a += l[(g + #) & 63];")},
	{"kept", each("uint v# = p[g + #];", "p[b++] = #; barrier(CLK_GLOBAL_MEM_FENCE);", "a = a * 3 + v#;")},
	{"live-in-loop", each("uint v# = p[g + #];", "while (a < n) {", "if (a & #) { p[#] = b++; v# += b; }", "a++; }", "a = a * 3 + v#;")},
	{"exits", each("while (a < n) {", "a = a * 5 + b; if (a == #) { p[#] = b; break; }", "}")},
	{"guards", each("if (g + # < n) p[g + #] += a;")},
	{"vectors", each("float4 v = as_float(a);", "v = mad(v.wzyx, vload4(#, (global float *)p), sqrt(v));", "a = as_uint(v.x);")},
	{"structs", each("struct { uint m[9]; } s = {a}, t = {b};", "s.m[# % 9] += a; if (s.m[1] & #) t = s; a += t.m[(# + 1) % 9];")},
	{"atomics", each("a += atomic_add(p + (a & #), b);")},
	{"prints", each(`printf("%u #", a++);`)},
	{"maths", each("a = as_uint(sin(as_float(a + #)));")},
	{"initialiser", each("uint w[] = {", "a + #,", "}; b = w[b];")},
	{"inlined", after("uint f#(uint a, global uint *p) { return a * # + p[a & 7]; }", each("a = f#(a, p);"))},
	{"calls", after("__attribute__((noinline)) uint f#(uint a) { return a * a + #; }", each("a = f#(a);"))},
	{"states", each("s#: a += p[b++]; if (a & 1) goto s~; if (a == 2) goto out;", "out:")},
	{"entered-states", each("switch (a) {", "case #: goto s#;", "}", "s#: a = p[a]; if (a & 1) goto s~;")},
	{"meeting-states", each("s#: a += p[b++]; barrier(CLK_GLOBAL_MEM_FENCE); if (p[#]) goto s~;")},
	{"duff", each("switch (a) { default: do {", "case #: p[b++] = #;", "} while (--a); }")},
	{"skipped-barriers", each("if (n & #) barrier(CLK_GLOBAL_MEM_FENCE); a = p[a];")},
	{"live-at-gotos", each("uint v# = 0;", "v# = p[b++]; if (v# == a) goto out;", "out:", "a = a * 3 + v#;")},
	{"live-at-cases", each("uint v# = 0;", "while (b--) switch (p[b]) {", "case #: v# += a; break;", "}", "a = a * 3 + v#;")},
	{"shared-cases", each("uint v# = p[#];", "switch (a) { default:", "v# = p[b + #];", "break;", "case # * 3:", ";}", "a = a * 3 + v#;")},
	{"live-at-breaks", each("uint v#;", "for (;;) {", "v# = p[b + #];", "if (p[b++] == #) break;", "}", "a = a * 3 + v#;")},
	{"tables", after("constant uint t#[] = {#, 5, 7, 11};", each("a += t#[a & 3];"))},
}

// generate compiles as a first launch does, or with hot, as is done for a kernel that has run long.
func generate(t testing.TB, source string, hot bool) {
	t.Helper()
	generateWith(t, source, "", hot)
}

func generateWith(t testing.TB, source, flags string, hot bool) {
	t.Helper()
	options, err := ParseOptions(flags)
	if err != nil {
		t.Fatal(err)
	}
	p, log, err := Build(Source{Text: source}, options)
	if err != nil {
		t.Fatal(log)
	}
	facts := abi.Facts{LocalSize: [3]uint32{64, 1, 1}, ZeroOffset: true, SmallIDs: true, SmallObjects: true, NoAlias: true, Hot: hot}
	m, err := p.Kernel(p.Module.Kernels()[0], facts)
	if err == nil {
		_, err = p.X86(x86.Named(""), m, facts, func(*ir.Global) (uint64, error) { return 1 << 40, nil }, false)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func allocated(run func()) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

// BenchmarkScale gives the time for each repetition of a shape, which should be the same at each size.
func BenchmarkScale(b *testing.B) {
	for _, shape := range shapes {
		for _, n := range []int{500, 2000, 8000} {
			b.Run(fmt.Sprint(shape.name, "/", n), func(b *testing.B) {
				source := shape.source(n)
				b.ReportAllocs()
				for b.Loop() {
					generate(b, source, true)
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*n), "µs/repetition")
			})
		}
	}
}

// Time is not the same twice, but allocation is, and nearly every fault of this kind shows in it.
func checkLinear(t *testing.T, source func(int) string, compile func(source string)) {
	const size, factor, slack = 250, 4, 1.4 // slices double, and a switch is a search tree
	compile(source(1))                      // built-ins are compiled once
	small := allocated(func() { compile(source(size)) })
	large := allocated(func() { compile(source(factor * size)) })
	if large > small*factor*slack {
		t.Errorf("%d times the size allocates %.1f times as much: %.0f MB", factor, large/small, large/1e6)
	}
}

func TestAllocationIsLinear(t *testing.T) {
	for _, shape := range shapes {
		t.Run(shape.name, func(t *testing.T) {
			checkLinear(t, shape.source, func(source string) { generate(t, source, true) })
		})
	}
}

// Without optimisation every variable stays in memory, and no branch is folded.
func TestAllocationIsLinearUnoptimised(t *testing.T) {
	for name, source := range map[string]func(int) string{
		"variables": each("{ uint v = p[a + #]; barrier(CLK_GLOBAL_MEM_FENCE); a += v; }"),
		"skipped":   each("if (n > #) { p[b++] = a; barrier(CLK_GLOBAL_MEM_FENCE); a += p[b]; }"),
	} {
		t.Run(name, func(t *testing.T) {
			checkLinear(t, source, func(source string) { generateWith(t, source, "-cl-opt-disable", false) })
		})
	}
}

// The GPU's target shares the passes, and has its own analysis of branches.
func TestAllocationIsLinearForPTX(t *testing.T) {
	for _, shape := range shapes {
		if !slices.Contains([]string{"returns", "else-ifs", "exits"}, shape.name) {
			continue
		}
		t.Run(shape.name, func(t *testing.T) {
			checkLinear(t, shape.source, func(source string) {
				p, _, err := Build(Source{Text: source}, nil)
				if err == nil {
					_, err = p.PTX(p.Module.Kernels()[0], ptx.Facts{}, 90)
				}
				if err != nil {
					t.Fatal(err)
				}
			})
		})
	}
}

// BenchmarkTypicalKernel goes from source to machine code for each kernel of the yardstick.
func BenchmarkTypicalKernel(b *testing.B) {
	paths, _ := filepath.Glob("../../bench/yardstick/kernels/*.cl")
	for _, path := range paths {
		b.Run(strings.TrimSuffix(filepath.Base(path), ".cl"), func(b *testing.B) {
			source, err := os.ReadFile(path)
			if err != nil {
				b.Fatal(err)
			}
			b.ReportAllocs()
			for b.Loop() {
				generate(b, string(source), false)
			}
		})
	}
}
