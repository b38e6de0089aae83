//go:build linux && cgo

package main

// These tests build the library and load it as users do, through the system's ICD loader.

import (
	"context"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/trefoil-cl/trefoil/internal/testenv"
)

const icdHeader = "/usr/include/CL/cl_icd.h"

// run returns what a command prints, which must succeed. The limit is only there to end a hang.
func run(t *testing.T, command string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	output, err := exec.CommandContext(ctx, command, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", filepath.Base(command), strings.Join(args, " "), err, output)
	}
	return string(output)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// writeFile returns the file's path.
func writeFile(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestICD(t *testing.T) {
	testenv.Tool(t, "cc")
	dir := t.TempDir()
	library := filepath.Join(dir, "libtrefoil.so")
	run(t, "go", "build", "-buildmode=c-shared", "-ldflags=-w", "-o", library, ".")
	trefoil := filepath.Join(dir, "trefoil")
	run(t, "go", "build", "-ldflags=-w", "-o", trefoil, "../trefoil")
	writeFile(t, dir, "trefoil.icd", library+"\n")
	goCache := strings.TrimSpace(run(t, "go", "env", "GOCACHE"))
	t.Setenv("OCL_ICD_VENDORS", dir)
	t.Setenv("XDG_CACHE_HOME", dir) // only now, since the go command has its cache there too

	t.Run("symbols", func(t *testing.T) { testSymbols(t, library) })
	t.Run("clinfo", testClinfo)
	t.Run("start-up", testStartUp)
	t.Run("cache", testDiskCache)
	t.Run("piglit", testPiglit)
	t.Run("checker", func(t *testing.T) { testChecker(t, trefoil) })
	t.Run("capture", testCapture)
	t.Run("virtualenv", func(t *testing.T) { testVirtualenv(t, trefoil) })
	t.Run("doctor", func(t *testing.T) { testDoctor(t, trefoil) })
	t.Run("mpi", testMPI)
	t.Run("source", func(t *testing.T) { testHost(t, "testdata/source.c", nil) })
	t.Run("api", func(t *testing.T) {
		testHost(t, "testdata/api.c", map[string]string{"printing": "host, kernel 1, host"})
	})
	t.Run("guest", func(t *testing.T) { testGuest(t, library, goCache) })
}

func buildHost(t *testing.T, source string) string {
	testenv.File(t, icdHeader, "ocl-icd-opencl-dev")
	readFile(t, "testdata/host.h") // so that go test's cache knows of it
	host := filepath.Join(t.TempDir(), "host")
	run(t, "cc", "-Wall", "-Werror", "-Wno-unused-function", "-o", host, source, "-lOpenCL", "-lm", "-pthread")
	return host
}

// testHost runs each case of a C program. prints has how the output starts, for those that have any.
func testHost(t *testing.T, source string, prints map[string]string) {
	host := buildHost(t, source)
	cases := regexp.MustCompile(`CASE\((\w+)\)`).FindAllStringSubmatch(readFile(t, source), -1)
	if len(cases) == 0 {
		t.Fatalf("%s has no cases", source)
	}
	for _, match := range cases {
		t.Run(match[1], func(t *testing.T) {
			got, want := run(t, host, match[1]), prints[match[1]]
			if !strings.HasPrefix(got, want) || want == "" && got != "" {
				t.Errorf("it printed %q, want %q", got, want)
			}
		})
	}
}

func testClinfo(t *testing.T) {
	output := run(t, testenv.Tool(t, "clinfo"))
	if !regexp.MustCompile(`Platform Name +Trefoil`).MatchString(output) || !strings.Contains(output, "multiple (kernel)") {
		t.Errorf("clinfo does not show the platform and its device:\n%s", output)
	}
	if failed := regexp.MustCompile(`.*(: error -?\d+|size mismatch).*`).FindAllString(output, -1); failed != nil {
		t.Errorf("clinfo met errors:\n%s", strings.Join(failed, "\n"))
	}
}

// A public clXxx could be taken for the loader's, or the loader's for it.
func testSymbols(t *testing.T, library string) {
	file, err := elf.Open(library)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	symbols, err := file.DynamicSymbols()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range symbols {
		if regexp.MustCompile(`^cl[A-Z]`).MatchString(s.Name) {
			got = append(got, s.Name)
		}
	}
	slices.Sort(got)
	if want := []string{"clGetExtensionFunctionAddress", "clGetPlatformInfo", "clIcdGetPlatformIDsKHR"}; !slices.Equal(got, want) {
		t.Errorf("the library has %v, want %v", got, want)
	}
}

func TestDispatchOrder(t *testing.T) {
	testenv.File(t, icdHeader, "ocl-icd-opencl-dev")
	text := run(t, testenv.Tool(t, "cc"), "-E", "-P", "-DCL_TARGET_OPENCL_VERSION=300", icdHeader)
	_, table, _ := strings.Cut(text, "struct _cl_icd_dispatch {")
	fields := regexp.MustCompile(`[\s*](cl[A-Z][A-Za-z0-9]+);`).FindAllStringSubmatch(table, len(entryPoints))
	const inVersion30 = 149
	if len(fields) < inVersion30 {
		t.Fatalf("found only %d entries in %s", len(fields), icdHeader)
	}
	for slot, field := range fields {
		if entryPoints[slot].name != field[1] {
			t.Errorf("slot %d has %s, want %s", slot, entryPoints[slot].name, field[1])
		}
	}
}
