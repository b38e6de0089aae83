//go:build linux && cgo

package main

// These tests put the library in hosts of several kinds, and leave it there for long.

import (
	"flag"
	"os/exec"
	"path/filepath"
	goruntime "runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/trefoil-cl/trefoil/internal/testenv"
)

var (
	fullSoak = flag.Bool("soak", false, "soak for five minutes, a million launches and 10,000 builds")
	peer     = flag.String("peer", "", "the .icd file of a platform to share a process with, besides PoCL")
)

// goCache is the go command's, which TestICD has moved for its subtests.
func testGuest(t *testing.T, library, goCache string) {
	t.Run("c", func(t *testing.T) {
		testHost(t, "testdata/guest.c", map[string]string{"forking": "trefoil: OpenCL cannot be used in a child"})
	})
	t.Run("faults", func(t *testing.T) { testHost(t, "testdata/faults.c", nil) })
	t.Run("handles", testBadHandles)
	t.Run("c++", testCppHost)
	t.Run("python", testPythonHost)
	t.Run("go", func(t *testing.T) { testGoHost(t, goCache) })
	t.Run("peers", func(t *testing.T) { testPeers(t, library) })
	t.Run("soak", testSoak)
}

// This test binary has the shim in it too. A signal that it blocked would be blocked in every host that it starts.
func TestHostsInheritNoBlockedSignals(t *testing.T) {
	var locked, done sync.WaitGroup
	const threads = 4
	locked.Add(threads)
	for range threads {
		done.Go(func() {
			goruntime.LockOSThread()
			defer goruntime.UnlockOSThread()
			locked.Done()
			locked.Wait()
			var mask unix.Sigset_t
			err := unix.PthreadSigmask(unix.SIG_BLOCK, nil, &mask)
			if blocked := mask.Val[0] & (1<<(unix.SIGCHLD-1) | 1<<(unix.SIGPROF-1)); err != nil || blocked != 0 {
				t.Errorf("a thread blocks %#x (%v)", blocked, err)
			}
		})
	}
	done.Wait()
}

func wantOutput(t *testing.T, got string, parts ...string) {
	t.Helper()
	rest := got
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("the output lacks %q in its place:\n%s", part, got)
		}
	}
}

func testCppHost(t *testing.T) {
	testenv.File(t, icdHeader, "ocl-icd-opencl-dev")
	readFile(t, "testdata/host.cpp") // so that go test's cache knows of it
	host := filepath.Join(t.TempDir(), "host")
	run(t, testenv.Tool(t, "g++"), "-Wall", "-Werror", "-o", host, "testdata/host.cpp", "-lOpenCL", "-pthread")
	wantOutput(t, run(t, host), "unwound 3\ncaught -5, told 1\nthread 5\ninterrupted 1, upward 1\nstatic 1000000\n")
}

func testPythonHost(t *testing.T) {
	const script = "testdata/host.py"
	testenv.File(t, icdHeader, "ocl-icd-opencl-dev")
	readFile(t, script)
	python := testenv.Tool(t, "python3")
	wantOutput(t, run(t, python, script, "interrupt"), "interrupted 0\n")
	wantOutput(t, run(t, python, script, "children"), "early 0\n", "cannot be used in a child", "fork 5\n", "spawn 0 0\n")

	crash := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -c 0; exec "$@"`, "sh", python, script, "crash")
	output, err := crash.CombinedOutput()
	wantOutput(t, string(output), "kernel 'k': <source>:1:", "kernel fault -5\n", "Fatal Python error: Segmentation fault", "in crash")
	if status := crash.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGSEGV || strings.Contains(string(output), "goroutine") {
		t.Errorf("the host's own fault ended it with %v, want SIGSEGV and no word from Go:\n%s", err, output)
	}
}

func testGoHost(t *testing.T, goCache string) {
	testenv.File(t, icdHeader, "ocl-icd-opencl-dev")
	readFile(t, "testdata/gohost/main.go")
	host := filepath.Join(t.TempDir(), "host")
	t.Setenv("GOCACHE", goCache)
	run(t, "go", "build", "-buildvcs=false", "-ldflags=-w", "-o", host, "./testdata/gohost")
	wantOutput(t, run(t, host), "recovered 10\ninterrupt\nuser defined signal 1\nchild <nil>\n")
}

func testPeers(t *testing.T, library string) {
	const pocl = "/etc/OpenCL/vendors/pocl.icd"
	testenv.File(t, pocl, "pocl-opencl-icd")
	dir := t.TempDir()
	writeFile(t, dir, "trefoil.icd", library+"\n")
	writeFile(t, dir, "pocl.icd", readFile(t, pocl))
	if *peer != "" {
		writeFile(t, dir, "peer.icd", readFile(t, *peer))
	}
	t.Setenv("OCL_ICD_VENDORS", dir)
	testHost(t, "testdata/peers.c", nil)
}

func testSoak(t *testing.T) {
	readFile(t, "testdata/soak.c")
	args := []string{"0", "25000", "250"}
	if *fullSoak {
		args = []string{"300", "1000000", "10000"}
	}
	output, err := exec.CommandContext(t.Context(), buildHost(t, "testdata/soak.c"), args...).CombinedOutput()
	if t.Logf("\n%s", output); err != nil {
		t.Error(err)
	}
}
