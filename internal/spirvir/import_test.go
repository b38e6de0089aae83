package spirvir_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/kerneltest"
	"github.com/trefoil-cl/trefoil/spirv"
)

func assembleText(t testing.TB, text string) *spirv.Module {
	t.Helper()
	m, err := spirv.Assemble([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// importProgram imports a module and links it with the sources.
func importProgram(t *testing.T, text string, specialised map[uint32][]byte, sources ...string) *compile.Program {
	t.Helper()
	unit, log, err := compile.Import("", assembleText(t, text), specialised, nil)
	if err != nil {
		t.Fatal(log)
	}
	units := []*compile.Unit{unit}
	for _, source := range sources {
		if unit, log, err = compile.Compile(compile.Source{Text: source}, nil); err != nil {
			t.Fatal(log)
		}
		units = append(units, unit)
	}
	program, log, err := compile.Link(units, nil)
	if err != nil {
		t.Fatal(log)
	}
	return program
}

func TestImportProducers(t *testing.T) {
	paths, _ := filepath.Glob("testdata/fill/*.spvasm")
	if len(paths) == 0 {
		t.Fatal("no modules")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			_, entry, _ := strings.Cut(string(text), "OpEntryPoint")
			out := make([]int32, 5)
			kerneltest.Run(t, kerneltest.Launch{
				Program: importProgram(t, string(text), nil), Kernel: strings.Split(entry, `"`)[1], Global: []int{5}, Args: []any{out},
			})
			if want := []int32{0, 3, 6, 9, 12}; !slices.Equal(out, want) {
				t.Errorf("got %v, want %v", out, want)
			}
		})
	}
}
