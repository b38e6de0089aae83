//go:build linux && cgo

package main

// These tests run programs under 'trefoil check', as a user would.

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/trefoil-cl/trefoil/internal/check"
	"github.com/trefoil-cl/trefoil/internal/testenv"
)

// checked returns the findings on a program that succeeds, and what was written to standard error.
func checked(t *testing.T, trefoil string, program ...string) ([]check.Finding, string) {
	t.Helper()
	var text strings.Builder
	command := exec.CommandContext(t.Context(), trefoil, append([]string{"check", "--json", "--"}, program...)...)
	command.Stderr = &text
	output, _ := command.Output()
	var document struct{ Findings []check.Finding }
	if err := json.Unmarshal(output, &document); err != nil {
		t.Fatalf("%v:\n%s%s", err, output, &text)
	}
	if got, want := command.ProcessState.ExitCode(), min(len(document.Findings), 1); got != want {
		t.Errorf("the exit status is %d, want %d:\n%s", got, want, &text)
	}
	return document.Findings, text.String()
}

func testChecker(t *testing.T, trefoil string) {
	t.Setenv("OCL_ICD_VENDORS", t.TempDir()) // the command finds the library beside itself
	t.Run("hosts", func(t *testing.T) { testCheckedHosts(t, trefoil) })
	t.Run("cases", func(t *testing.T) { testCheckedCases(t, trefoil) })
}

func testCheckedHosts(t *testing.T, trefoil string) {
	host := buildHost(t, "testdata/checked.c")
	for name, want := range map[string]string{
		"repeats":       "6 out-of-bounds: write of 4 bytes at index 32 of 'a', which has 32 elements of int (128 bytes)",
		"read_only":     "1 out-of-bounds: write at index 0 of 'a', which is read-only",
		"null_buffer":   "1 out-of-bounds: read of 4 bytes at index 0 of 'b', which is null",
		"in_place":      "",
		"overlapping":   "1 race",
		"never_written": "4 uninitialized: a value from index 0 of 'b', which neither the host nor a kernel has written",
		"host_pointer":  "1 misaligned: write of 16 bytes at index 0 of 'a' needs an address that is a multiple of 16; the host's pointer is not",
		"shared_memory": "1 out-of-bounds: write of 4 bytes at byte 12 of the SVM allocation at 0x",
		"failed_calls":  "3 api: CL_INVALID_ARG_INDEX: kernel k has 2 arguments, so none has index 2",
		"questions":     "",
	} {
		t.Run(name, func(t *testing.T) {
			findings, text := checked(t, trefoil, host, name)
			if len(findings) != min(len(want), 1) || strings.Count(text, ": error: ") != len(findings) || strings.Contains(text, "checked.c") {
				t.Fatalf("want %q, got:\n%s", want, text)
			}
			for _, f := range findings {
				if got := fmt.Sprintf("%d %s: %s", f.Count, f.Kind, f.Message); !strings.HasPrefix(got, want) {
					t.Errorf("got %q, want %q", got, want)
				}
			}
		})
	}
	if output := run(t, trefoil, "exec", "--", host, "failed_calls"); output != "" {
		t.Errorf("exec checks nothing, but printed %q", output)
	}
}

func testCheckedCases(t *testing.T, trefoil string) {
	tester := filepath.Join(piglit, "bin/cl-program-tester")
	testenv.File(t, tester, "piglit")
	for _, folder := range []string{"check/testdata/faulty", "kerneltest/testdata/reports", "kerneltest/testdata/language"} {
		paths, _ := filepath.Glob("../../internal/" + folder + "/*.cl")
		if len(paths) == 0 {
			t.Fatalf("%s has no cases", folder)
		}
		for _, path := range paths {
			t.Run(filepath.Base(path), func(t *testing.T) {
				got, want := map[string]check.Kind{}, map[string]check.Kind{}
				for i, line := range strings.Split(readFile(t, path), "\n") {
					if mark := regexp.MustCompile(`// FAULT: (\S+)`).FindStringSubmatch(line); mark != nil {
						want[fmt.Sprintf("%s:%d", path, i+1)] = check.Kind(mark[1])
					}
				}
				findings, text := checked(t, trefoil, tester, path)
				for _, f := range findings {
					if got[fmt.Sprintf("%s:%d", f.File, f.Line)] = f.Kind; f.Other != nil {
						got[fmt.Sprintf("%s:%d", f.Other.File, f.Other.Line)] = f.Kind
					}
				}
				if difference := cmp.Diff(want, got); difference != "" {
					t.Errorf("-marked +reported:\n%s\n%s", difference, text)
				}
			})
		}
	}
}
