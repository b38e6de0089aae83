//go:build linux && cgo

package main

// This test runs the OpenCL tests of Debian's piglit package on the library.

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/trefoil-cl/trefoil/internal/testenv"
)

const piglit = "/usr/lib/x86_64-linux-gnu/piglit"

// piglitResults holds every result that is not a pass. docs/conformance.md gives the reasons.
var piglitResults = map[string]string{
	"cl-api-create-program-with-binary":                  "fail",
	"cl-api-get-command-queue-info":                      "fail",
	"cl-api-get-device-info":                             "fail",
	"cl-api-get-extension-function-address-for-platform": "fail",
	"cl-api-set-kernel-arg":                              "fail",
	"cl-custom-use-sub-buffer-in-kernel":                 "fail",
	"include-directories.cl":                             "fail",
	"amdgcn-f32-inline-immediates.cl":                    "fail",

	"amdgcn-callee-saved-registers.cl":                    "skip",
	"call-clobbers-amdgcn.cl":                             "skip",
	"load-hi16-generic.cl":                                "skip",
	"load-lo16-generic.cl":                                "skip",
	"store-hi16-generic.cl":                               "skip",
	"program-tester-check-local-size-test-should-skip.cl": "skip",
}

func testPiglit(t *testing.T) {
	tester := filepath.Join(piglit, "bin/cl-program-tester")
	testenv.File(t, tester, "piglit")
	var commands [][]string
	for _, pattern := range []string{"bin/cl-api-*", "bin/cl-custom-*"} {
		programs, _ := filepath.Glob(filepath.Join(piglit, pattern))
		for _, program := range programs {
			commands = append(commands, []string{program})
		}
	}
	sets := []string{"tests/cl/program/build"}
	if os.Getenv("CI") == "true" { // these take a minute or two
		sets = append(sets, "tests/cl/program/execute", "generated_tests/cl")
	}
	for _, set := range sets {
		err := filepath.WalkDir(filepath.Join(piglit, set), func(path string, _ fs.DirEntry, err error) error {
			if ext := filepath.Ext(path); err == nil && (ext == ".cl" || ext == ".program_test") && strings.Contains(readFile(t, path), "[config]") {
				commands = append(commands, []string{tester, path})
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, command := range commands {
		t.Run(filepath.Base(command[len(command)-1]), func(t *testing.T) {
			t.Parallel()
			checkPiglit(t, command)
		})
	}
}

var piglitVerdict = regexp.MustCompile(`PIGLIT: \{"result": "(\w+)"`)

func checkPiglit(t *testing.T, command []string) {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute) // only to end a hang
	defer cancel()
	path := command[len(command)-1]
	test := exec.CommandContext(ctx, command[0], command[1:]...)
	test.Dir = filepath.Dir(path)
	output, _ := test.CombinedOutput()
	got, want := "no result", "pass"
	if match := piglitVerdict.FindSubmatch(output); match != nil && test.ProcessState.Exited() {
		got = string(match[1])
	}
	if known, ok := piglitResults[filepath.Base(path)]; ok {
		want = known
	}
	if got != want {
		t.Errorf("got %s, want %s:\n%s", got, want, output[max(0, len(output)-4000):])
	}
}
