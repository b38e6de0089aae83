package cpu

// This file runs machine code that has come from the disk cache.

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/diskcache"
)

// Each program has its variables at other addresses, and all stay loaded.
func TestCachedCodeRunsAsFreshCodeDoes(t *testing.T) {
	source := `global uint calls = 5; global uint *global where = &calls; constant uint table[] = {3, 5, 7, 11};
		__attribute__((noinline)) uint look(uint i) { return table[i & 3]; }
		kernel void k(global uint *p, local uint *passed) {
			local uint own[8];
			uint l = get_local_id(0), a = p[l];
			own[l] = l; passed[l] = 2 * l;
			barrier(CLK_LOCAL_MEM_FENCE);` + strings.Repeat("a = a * 3 + look(a + l);", 300) + `
			p[l] = a + own[7 - l] + passed[7 - l] + as_uint(sin(1e20f * a));
			if (l == 0) printf("%s %u %u;", "calls", ++calls, *where);
		}`
	options, _ := compile.ParseOptions("-cl-std=CL2.0")
	run := func(d device.Device) (out []byte, said string) {
		built, log, err := compile.Build(compile.Source{Text: source}, options)
		if err != nil {
			t.Fatal(log)
		}
		var text strings.Builder
		k, l := loadProgram(t, d, built), line(8, 8, buffer(t, d, 32), device.Arg{LocalSize: 32})
		out, l.Output = l.Args[0].Memory, &text
		for i := range 3 {
			if i == 2 {
				l.Args[0].Memory = nil
			}
			if err := k.Run(l); err != nil {
				text.WriteString(err.Error())
			}
		}
		return out, text.String()
	}
	dir := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", dir)
	t.Setenv("TREFOIL_CACHE", "")
	t.Cleanup(func() { compile.DiskCache = nil })
	for i, e := range nativeEngines() {
		d := New(Options{Target: e.name})
		compile.DiskCache = nil
		want, wantSaid := run(d)
		if !strings.HasPrefix(wantSaid, "calls 6 6;calls 7 7;kernel 'k': <source>:5:") {
			t.Errorf("%s: %s", e.name, wantSaid)
		}
		compile.DiskCache = diskcache.FromEnvironment()
		for range 2 {
			if got, said := run(d); !slices.Equal(got, want) || said != wantSaid {
				t.Errorf("%s: got %v, %s; want %v, %s", e.name, got, said, want, wantSaid)
			}
		}
		if entries, _ := filepath.Glob(filepath.Join(dir, "*", "*", "*")); len(entries) != i+1 {
			t.Errorf("%s: %d entries", e.name, len(entries))
		}
	}
}
