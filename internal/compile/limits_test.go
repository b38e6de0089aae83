package compile

// This file checks the limits that lie beyond the parser.

import (
	"fmt"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// callChain returns functions f0 to fn and a kernel that calls the last. In body, F is the function before.
func callChain(n int, first, body string) string {
	const function = "uint f%d(uint a, global uint *p) { %s; return a; }\n"
	var text strings.Builder
	fmt.Fprintf(&text, function, 0, first)
	for i := range n {
		fmt.Fprintf(&text, function, i+1, strings.ReplaceAll(body, "F", fmt.Sprint("f", i)))
	}
	return text.String() + inKernel(fmt.Sprintf("a = f%d(a, p);", n))
}

func gotoNest(n int) string {
	var ends strings.Builder
	for i := n - 1; i >= 0; i-- {
		fmt.Fprintf(&ends, "if (p[b++]) goto l%d;\n", i)
	}
	return inKernel(repeated(n, "l#: a = p[a];"), ends.String())
}

// refusal returns why a source does not get through the passes.
func refusal(source string) string {
	p, log, err := Build(Source{Text: source}, nil)
	if err == nil {
		_, err = p.Kernel(p.Module.Kernels()[0], abi.Facts{})
	}
	if err == nil {
		return ""
	}
	return log + err.Error()
}

func TestLimits(t *testing.T) {
	const loops, barrier, mostBytes = "loops are nested deeper than the limit of 256", "barrier(CLK_LOCAL_MEM_FENCE)", 500 << 20
	for _, c := range []struct{ name, source, want string }{
		{"loops", inKernel(repeated(MaxLoopDepth+1, "while (p[a++])"), "b++;"), loops},
		{"gotos", gotoNest(5000), loops},
		{"loops in calls", callChain(MaxLoopDepth+1, "", "while (p[a]) a = F(a, p)"), loops},
		{"calls", callChain(MaxCallDepth, "", "a = F(a, p)"), "calls are nested deeper than the limit of 4096"},
		{"chain of chains", inKernel("a =", strings.Repeat("(", 500), "a", strings.Repeat(strings.Repeat("+b", 4000)+")", 500), ";"), "limit of 50000 links"},
		{"cases", inKernel("switch (a) {", repeated(ir.MaxArgs+1, "case #: b = #; break;"), "}"), "limit of 65535"},
		{"barrier tree", callChain(60, barrier+"; a = p[a]", "a = F(F(a, p), p)"), "limit of 1048576 instructions"},
		{"barrier chain", callChain(4000, barrier, "a = p[F(a, p)] + 1"), "limit of 1048576 instructions"},
		{"data", repeated(9, "constant char t#[] = {[1 << 24] = 1};"), "limit of 128 MiB"},
		{"data written often", "constant char t[2][1 << 24] = {[1] = {1}," + repeated(1000, "[0] = {1},") + "};", "limit of 128 MiB"},
		{"addresses", "constant int z = 0; constant struct s { constant int *p[100000]; } c = {{[0 ... 99999] = &z}};" + repeated(150, "constant struct s c# = c;"), "limit of 128 MiB"},
		{"range far in", "constant char t[] = {[1000000000 ... 1000000001] = 1};", "limit of 128 MiB"},
		{"ranges", "constant char t[] = {[0 ... 1 << 23] = 1};", "limit of 4194304 elements"},
		{"type", "typedef char t[1ul << 41];", "limit of 1099511627776 bytes"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var got string
			bytes := allocated(func() { got = refusal(c.source) })
			if strings.Count(got, c.want) != 1 || bytes > mostBytes {
				t.Errorf("want %q once, got after %.0f MB:\n%.600s", c.want, bytes/1e6, got)
			}
		})
	}
}

func TestMessagesStayShort(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	for _, source := range []string{inKernel("a = " + long + ";"), inKernel("a = ((int2)a)." + long + ";"), "#include \"" + long + "\"", "#error " + long} {
		if got := refusal(source); !strings.Contains(got, "xxx...xxx") || len(got) > 10000 {
			t.Errorf("a log of %d bytes: %.100s", len(got), got)
		}
	}
}

func TestGrowthKeepsToItsBudgets(t *testing.T) {
	const unrolls = `__attribute__((noinline)) uint f#(uint a, global uint *p) {
		_Pragma("unroll") for (int i = 0; i < 1000; i++) a = p[a] * i + p[a + #]; return a; }`
	tree := strings.ReplaceAll(callChain(60, "a = p[a]", "a = F(F(a, p), p)"), "uint f", "__attribute__((always_inline)) uint f")
	for name, c := range map[string]struct {
		source string
		most   int
	}{
		"a tree of always_inline": {tree, 1 << 17},
		"unrolling everywhere":    {repeated(200, unrolls) + inKernel(repeated(200, "a = f#(a, p);")), maxUnrollGrowth + 1<<16},
	} {
		p, log, err := Build(Source{Text: c.source}, nil)
		if err != nil {
			t.Fatal(log)
		}
		m, err := p.Kernel(p.Module.Kernels()[0], abi.Facts{})
		if err != nil {
			t.Fatal(err)
		}
		values := 0
		for _, f := range m.Funcs {
			values += f.NumValues()
		}
		if values > c.most {
			t.Errorf("%s grows to %d values, want at most %d", name, values, c.most)
		}
	}
}

func TestLoopsUpToTheLimit(t *testing.T) {
	for _, source := range []string{
		gotoNest(MaxLoopDepth),
		callChain(MaxLoopDepth, "", "while (p[a]) a = F(a, p)"),
		inKernel("while (a < n) {", repeated(2*MaxLoopDepth, "while (p[a++]) if (p[b++]) break;"), "}"),
	} {
		if _, log, err := Build(Source{Text: source}, nil); err != nil {
			t.Errorf("%.600s", log)
		}
	}
}

func TestLoopDepthsAgreeWithLoops(t *testing.T) {
	for _, shape := range shapes {
		tangle := "if (n) goto in; do { while (a) { in: for (;;) { if (p[a++]) break; if (p[b]) goto end; } } } while (b--); end:"
		p, log, err := Build(Source{Text: strings.Replace(shape.source(3), "p[g] = a + b;", tangle+";", 1)}, nil)
		if err != nil {
			t.Fatal(log)
		}
		f := p.Module.Kernels()[0]
		forest := ir.FindLoops(f, ir.Dominators(f))
		for b, got := range loopDepths(f) {
			if want := forest.Depth(ir.BlockID(b)); int(got) != want {
				t.Errorf("%s: block %d has depth %d, want %d", shape.name, b, got, want)
			}
		}
	}
}
