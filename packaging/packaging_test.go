//go:build linux && cgo

// Package packaging holds the script that builds Trefoil's packages, and its test.
package packaging

import (
	"debug/elf"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/testenv"
)

func run(t *testing.T, command string, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), command, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

func TestPackages(t *testing.T) {
	clinfo, dpkg, dir := testenv.Tool(t, "clinfo"), testenv.Tool(t, "dpkg-deb"), t.TempDir()
	files := strings.Split(strings.TrimSpace(run(t, "./build", dir)), "\n")
	files = files[len(files)-2:]
	run(t, "tar", "-C", dir, "-xf", files[0])
	run(t, dpkg, "-x", files[1], filepath.Join(dir, "deb"))

	for _, prefix := range []string{strings.TrimSuffix(files[0], ".tar.gz"), filepath.Join(dir, "deb/usr")} {
		var size int64
		if err := filepath.Walk(prefix, func(_ string, info fs.FileInfo, err error) error {
			if err == nil {
				size += info.Size()
			}
			return err
		}); err != nil || size >= 25e6 {
			t.Errorf("%s has %d bytes; the limit is 25 MB (%v)", prefix, size, err)
		}
		for _, name := range []string{"bin/trefoil", "lib/libtrefoil.so"} {
			checkNeedsOnlyGlibc(t, filepath.Join(prefix, name))
		}
		for _, name := range []string{"bash-completion/completions/trefoil", "zsh/vendor-completions/_trefoil", "fish/vendor_completions.d/trefoil.fish"} {
			if text, err := os.ReadFile(filepath.Join(prefix, "share", name)); !strings.Contains(string(text), "__complete") {
				t.Errorf("%s is no completion script (%v)", name, err)
			}
		}
		if got := run(t, filepath.Join(prefix, "bin/trefoil"), "exec", "--", clinfo, "-l"); !strings.Contains(got, "Platform #0: Trefoil") {
			t.Errorf("clinfo says:\n%s", got)
		}
	}
	named, err := os.ReadFile(filepath.Join(dir, "deb/etc/OpenCL/vendors/trefoil.icd"))
	if err != nil {
		t.Fatal(err)
	}
	checkNeedsOnlyGlibc(t, filepath.Join(dir, "deb", strings.TrimSpace(string(named))))
}

func checkNeedsOnlyGlibc(t *testing.T, path string) {
	t.Helper()
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	needed, err := file.ImportedLibraries()
	glibc := []string{"libc.so.6", "libdl.so.2", "libpthread.so.0", "libm.so.6", "libresolv.so.2"}
	if err != nil || slices.ContainsFunc(needed, func(name string) bool { return !slices.Contains(glibc, name) && !strings.HasPrefix(name, "ld-linux") }) {
		t.Errorf("%s needs %v (%v)", path, needed, err)
	}
}
