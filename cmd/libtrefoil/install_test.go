//go:build linux && cgo

package main

// These tests register the real library, and ask the doctor about it.

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/testenv"
)

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func unset(t *testing.T, names ...string) {
	for _, name := range names {
		t.Setenv(name, "")
		_ = os.Unsetenv(name) // Setenv has worked
	}
}

func failingDoctor(t *testing.T, trefoil string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), trefoil, "doctor").CombinedOutput()
	if err == nil {
		t.Error("the doctor's exit status is 0")
	}
	return string(output)
}

func testVirtualenv(t *testing.T, trefoil string) {
	const python = "/usr/bin/python3"
	testenv.File(t, python, "python3")
	env := filepath.Join(t.TempDir(), "my env")
	run(t, python, "-m", "venv", "--without-pip", env)
	unset(t, "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "CONDA_PREFIX")
	t.Setenv("VIRTUAL_ENV", env)
	platforms := func() string {
		return run(t, filepath.Join(env, "bin/python"), "-c", "import subprocess; subprocess.run(['"+testenv.Tool(t, "clinfo")+"', '-l'])")
	}
	before := platforms()
	contains(t, run(t, trefoil, "install"), "Registered Trefoil for the virtualenv")
	run(t, trefoil, "install") // as for an upgrade
	after := platforms()
	contains(t, after, ": Trefoil")
	for line := range strings.Lines(before) {
		if _, name, ok := strings.Cut(line, ": "); ok {
			contains(t, after, name)
		}
	}
	contains(t, run(t, trefoil, "doctor"), "holds for the Python of the virtualenv", "ok       Trefoil 0.")
	if err := os.Remove(filepath.Join(env, "lib/trefoil/libtrefoil.so")); err != nil {
		t.Fatal(err)
	}
	contains(t, failingDoctor(t, trefoil), "has moved or gone")
	contains(t, run(t, trefoil, "uninstall"), "Removed Trefoil")
	if got := platforms(); got != before {
		t.Errorf("after uninstalling, the platforms are:\n%swant:\n%s", got, before)
	}
}

func testDoctor(t *testing.T, trefoil string) {
	env := t.TempDir()
	if err := os.Mkdir(filepath.Join(env, "conda-meta"), 0o777); err != nil {
		t.Fatal(err)
	}
	contains(t, run(t, trefoil, "install", "--conda", "--prefix", env), "no loader yet")
	vendors := filepath.Join(env, "etc/OpenCL/vendors")
	unset(t, "OCL_ICD_FILENAMES", "CONDA_PREFIX")
	t.Setenv("OCL_ICD_VENDORS", vendors)
	contains(t, run(t, trefoil, "doctor"), "ok       Trefoil 0.", "libOpenCL.so.1 gives programs: Trefoil", "No problems")

	write := func(name, text string) string {
		path := filepath.Join(vendors, name)
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		return path
	}
	library := func(name, source string, flags ...string) string {
		path := filepath.Join(vendors, "lib"+name+".so")
		run(t, "cc", append([]string{"-shared", "-fPIC", "-o", path, write(name+".c", source)}, flags...)...)
		return path
	}
	needed := library("needed", "int needed(void) { return 1; }")
	// A conda environment's loader that knows of no driver, as it does when it is first installed.
	if err := os.Rename(library("loader", "int clGetPlatformIDs(int n, void *p, int *count) { *count = 0; return -1001; }"),
		filepath.Join(env, "lib/libOpenCL.so.1")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("CONDA_PREFIX", env)
	contains(t, failingDoctor(t, trefoil), "trefoil install --conda", "1 problem")
	unset(t, "CONDA_PREFIX")

	write("needy.icd", library("needy", "int needed(void); int f(void) { return needed(); }", "-L", vendors, "-lneeded")+"\n")
	write("other.icd", needed+"\n")
	write("crash.icd", library("crash", "#include <stdlib.h>\n__attribute__((constructor)) static void f(void) { abort(); }")+"\n")
	write("gone.icd", filepath.Join(vendors, "libgone.so")+"\n")
	write("windows.icd", needed+"\r\n")
	write("empty.icd", "")
	contains(t, failingDoctor(t, trefoil), "It needs libneeded.so.", "It is not an OpenCL driver.", "libcrash.so does not load", "has moved or gone",
		"carriage return", "empty.icd is empty", "libOpenCL.so.1 fails", "7 problems")
}
