package builtin

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestIndex(t *testing.T) {
	x := newIndex(`// f(x) is no item.
#define TWICE(x) \
    ((x) + (x))
typedef struct {
    int a;
} pair;
constant int primes[] = {
    2, 3,
};
#pragma types float
NOINLINE local T *short_one(T x) { return 0; }
T long_one(T x,
           T y) {
    if (x) {
    }
}
`)
	for name, want := range map[string]item{
		"TWICE":     {text: "#define TWICE(x) \\\n    ((x) + (x))"},
		"pair":      {text: "typedef struct {\n    int a;\n} pair;"},
		"primes":    {text: "constant int primes[] = {\n    2, 3,\n};"},
		"short_one": {text: "local T *short_one(T x) { return 0; }", header: "local T *short_one(T x)", types: "float", noInline: true},
		"long_one":  {text: "T long_one(T x,\n           T y) {\n    if (x) {\n    }\n}", header: "T long_one(T x,\n           T y)", types: "float"},
	} {
		if want.name = name; x.items[name] == nil || *x.items[name] != want {
			t.Errorf("%s: got %+v, want %+v", name, x.items[name], want)
		}
	}
}

func TestEveryFileIsListed(t *testing.T) {
	paths, _ := filepath.Glob("lib/*.cl")
	listed := append(libraryFiles(), gpuText)
	for _, path := range paths {
		if text, err := os.ReadFile(path); err != nil || !slices.Contains(listed, string(text)) {
			t.Errorf("files.go lacks %s (%v)", path, err)
		}
	}
	if len(paths) != len(listed) {
		t.Errorf("files.go lists %d files, and there are %d", len(listed), len(paths))
	}
}

// A macro or table that shared its name would silently hide the other item.
func TestOnlyFunctionsShareNames(t *testing.T) {
	for name, first := range newIndex(libraryFiles()...).items {
		for it := first; it != nil && first.next != nil; it = it.next {
			if it.header == "" {
				t.Errorf("%s is defined twice", name)
			}
		}
	}
}

func BenchmarkIndex(b *testing.B) {
	for b.Loop() {
		newIndex(libraryFiles()...)
	}
}

// BenchmarkFirstUse defines a built-in and all that it calls.
func BenchmarkFirstUse(b *testing.B) {
	source := newIndex(libraryFiles()...)
	for _, name := range []string{
		"dot(float4,float4)", "normalize(float3)", "exp(float)", "sin(float4)", "pow(double,double)",
		"work_group_reduce_add(int)", "read_imagef(read_only image2d_t,sampler_t,float2)",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				lib := library{source: source}
				if _, err := lib.findLocking(request{name: name}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
