//go:build linux && cgo

package main

// This file runs examples/halo under mpirun.

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/testenv"
)

func testMPI(t *testing.T) {
	const example = "../../examples/halo/halo"
	testenv.File(t, icdHeader, "ocl-icd-opencl-dev")
	mpicc, mpirun := testenv.Tool(t, "mpicc.mpich"), testenv.Tool(t, "mpirun.mpich")
	host, cache := filepath.Join(t.TempDir(), "halo"), t.TempDir()
	readFile(t, example+".c") // so that go test's cache knows of them
	readFile(t, example+".cl")
	run(t, mpicc, "-Wall", "-Werror", "-o", host, example+".c", "-lOpenCL")
	t.Setenv("XDG_CACHE_HOME", cache)
	entries := func() (files []os.FileInfo) {
		_ = filepath.WalkDir(cache, func(_ string, e fs.DirEntry, err error) error { // what is missing fails below
			if info, _ := e.Info(); err == nil && info.Size() > 1000 && !e.IsDir() {
				files = append(files, info)
			}
			return err
		})
		return files
	}
	launch := func(args ...string) (checksum, output string) {
		output = run(t, mpirun, append(append([]string{"-launcher", "fork"}, args...), host, example+".cl")...)
		return regexp.MustCompile(`checksum \w+`).FindString(output), output
	}

	// Which kernels get hot depends on their speed, so only the first build is sure to be there.
	want, _ := launch("-n", "3")
	first := entries()
	if want == "" || len(first) == 0 {
		t.Fatalf("three ranks gave %q, and left %d entries in the cache", want, len(first))
	}
	if got, _ := launch("-n", "1"); got != want {
		t.Errorf("one rank gives %s, and three %s", got, want)
	}
	got, output := launch("-n", "2", "-bind-to", "hwthread")
	if got != want {
		t.Errorf("two ranks give %s, and three %s", got, want)
	}
	if runtime.NumCPU() > 1 && strings.Count(output, "compute units: 1\n") != 2 {
		t.Errorf("ranks that are bound to one processor each say:\n%s", output)
	}
	later := entries()
	for _, entry := range first {
		kept := false
		for _, other := range later {
			kept = kept || os.SameFile(entry, other)
		}
		if !kept {
			t.Errorf("%s was compiled again", entry.Name())
		}
	}
}
