//go:build linux && cgo

package main

// What the library costs its host, in things that can be counted.

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/testenv"
)

// Every host pays for the initialisation of every package, whatever it goes on to use.
func testStartUp(t *testing.T) {
	const most = 64 << 10
	t.Setenv("GODEBUG", "inittrace=1")
	trace, total := run(t, testenv.Tool(t, "clinfo"), "-l"), 0
	for _, match := range regexp.MustCompile(`(?m)^init .* (\d+) bytes`).FindAllStringSubmatch(trace, -1) {
		bytes, _ := strconv.Atoi(match[1])
		total += bytes
	}
	if total == 0 || total > most {
		t.Errorf("packages allocate %d bytes as they are loaded:\n%s", total, trace)
	}
}

func testDiskCache(t *testing.T) {
	testenv.File(t, icdHeader, "ocl-icd-opencl-dev")
	readFile(t, "testdata/large.c") // so that go test's cache knows of it
	dir := t.TempDir()
	host := filepath.Join(dir, "host")
	run(t, "cc", "-o", host, "testdata/large.c", "-lOpenCL")
	t.Setenv("XDG_CACHE_HOME", dir)
	entriesAfter := func(setting string) (entries []os.FileInfo) {
		t.Setenv("TREFOIL_CACHE", setting)
		run(t, host)
		paths, _ := filepath.Glob(filepath.Join(dir, "trefoil", "*", "*"))
		for _, path := range paths {
			info, err := os.Stat(path)
			if err != nil {
				t.Fatal(err)
			}
			entries = append(entries, info)
		}
		return entries
	}
	off, first, second := entriesAfter("0"), entriesAfter(""), entriesAfter("")
	if len(off) != 0 || len(first) != 2 || len(second) != 2 {
		t.Fatalf("%d entries with the cache off, and then %d and %d", len(off), len(first), len(second))
	}
	if !os.SameFile(first[0], second[0]) || !os.SameFile(first[1], second[1]) {
		t.Error("the second process wrote an entry again")
	}
}
