package pp

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/diag"
)

// chain defines M0 to Mn, each by the one before, and ends in a use of the last.
func chain(n int, first, next string) string {
	text := "#define M0 " + first + "\n"
	for i := range n {
		text += fmt.Sprintf("#define M%d "+next+"\n", i+1, i)
	}
	return text + fmt.Sprintf("M%d", n)
}

func doubled(text string) string { return chain(60, text, "M%d M%[2]d") }

func names(n int) string {
	var text []byte
	for i := range n {
		text = strconv.AppendInt(append(text, " _"...), int64(i), 36)
	}
	return string(text)
}

// TestLimits passes each limit. All that a run allocates is more than it holds at its peak.
func TestLimits(t *testing.T) {
	nest := func(n int) string { return strings.Repeat("f(", n) + "x" + strings.Repeat(")", n) }
	const steps, mostBytes = "limit of 16777216 steps", 500 << 20
	long := `"` + strings.Repeat("x", 1<<20) + `"`
	for _, c := range []struct{ name, text, want string }{
		{"source", strings.Repeat(" ", MaxSourceBytes+1), "the source exceeds the limit of 64 MiB"},
		{"repeated string", doubled(long), "limit of 64 MiB once macros are expanded"},
		{"include depth", `#include "self.h"`, "#include is nested deeper than the limit of 200"},
		{"includes", `#include "fork.h"`, "limit of 65536 #include directives"},
		{"searches", doubled("__has_include(<none.h>)"), "limit of 65536 #include directives"},
		{"macro depth", chain(2000, "x", "M%d"), "nested deeper than the limit of 1000"},
		{"argument depth", "#define f(x) x\n" + nest(2000), "nested deeper than the limit of 1000"},
		{"operator depth", "#if " + strings.Repeat("(", 1e4) + "\n#endif", "nested deeper than the limit of 1000"},
		{"group depth", strings.Repeat("#if 1\n", 2000), "nested deeper than the limit of 1000"},
		{"expansion", "#define f(x) x x x x x x x x\n" + nest(40), "limit of 2097152 tokens"},
		{"directive", "#error " + strings.Repeat(";", MaxExpansion+1), "limit of 2097152 tokens"},
		{"definitions", strings.Repeat("#define A "+strings.Repeat(";", 1000)+"\n", MaxDefined/1000), "limit of 4194304 tokens"},
		{"names", names(MaxNames), "limit of 1048576 different names"},
		{"tokens", strings.Repeat(";", MaxTokens+1), "limit of 8388608 tokens"},
		{"doubling", doubled("x"), steps},
		{"pasting", "#define g(x) x##x\n#define f(x) g(x)\n" + nest(40), steps},
		{"quoting", "#define g(x) #x\n#define f(x) g(x)\n" + nest(60), steps},
		{"messages", doubled("_Pragma(" + strconv.Quote("message "+long) + ")"), steps},
	} {
		t.Run(c.name, func(t *testing.T) {
			var r diag.Reporter
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			tokens := Run(Source{"k.cl", c.text}, testOptions(), &r)
			runtime.ReadMemStats(&after)
			if log := r.Log(); len(tokens) != 1 || !strings.Contains(log, c.want) {
				t.Errorf("the log lacks %q:\n%.600s", c.want, log)
			}
			if bytes := after.TotalAlloc - before.TotalAlloc; bytes > mostBytes {
				t.Errorf("it allocates %d MiB", bytes>>20)
			}
		})
	}
}
