package jit

// This file tests the catching of faults inside a C program.

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/sys/cpu"

	"github.com/trefoil-cl/trefoil/internal/testenv"
)

func TestFaultsInACHost(t *testing.T) {
	if !cpu.X86.HasAVX2 {
		t.Skip("the processor lacks AVX2")
	}
	dir := t.TempDir()
	library, host := filepath.Join(dir, "libguest.so"), filepath.Join(dir, "host")
	for _, build := range []*exec.Cmd{
		exec.Command(testenv.Tool(t, "go"), "build", "-buildvcs=false", "-buildmode=c-shared", "-o", library, "./testdata/guest"),
		exec.Command(testenv.Tool(t, "gcc"), "-pthread", "-o", host, "testdata/host.c", library),
	} {
		build.Env = append(os.Environ(), "CGO_ENABLED=1")
		if output, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	run := exec.Command(host)
	run.Dir = dir // for any core file
	output, err := run.Output()
	want := "first 1 ff80\ndisplaced 1 ff80\nown fault\npassed on\n"
	if string(output) != want || run.ProcessState.ExitCode() != -1 {
		t.Errorf("%v, after:\n%s\nwant death by a signal, after:\n%s", err, output, want)
	}
}
