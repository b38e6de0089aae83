//go:build linux && cgo

package main

// The compiler has no way to be told to fail. This test builds a library with faults laid over its source.

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/testenv"
)

func TestBrokenCompiler(t *testing.T) {
	testenv.Tool(t, "cc")
	const lower = "../../internal/clc/lower/lower.go"
	dir := t.TempDir()
	source := readFile(t, lower)
	broken := regexp.MustCompile(`(?m)^func Unit\(.*\{$`).ReplaceAllString(source, `$0 if config.SinglePrecisionConstant { panic("broken") }`)
	if broken == source {
		t.Fatalf("%s has no function Unit", lower)
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {
		lower:                              writeFile(t, dir, "lower.go", broken),
		"../../internal/compile/broken.go": writeFile(t, dir, "pass.go", readFile(t, "testdata/broken/pass.go")),
	}})
	if err != nil {
		t.Fatal(err)
	}
	library := filepath.Join(dir, "libtrefoil.so")
	run(t, "go", "build", "-overlay", writeFile(t, dir, "overlay.json", string(overlay)), "-buildmode=c-shared", "-ldflags=-w", "-o", library, ".")
	writeFile(t, dir, "trefoil.icd", library+"\n")
	t.Setenv("OCL_ICD_VENDORS", dir)
	t.Setenv("TREFOIL_CACHE", "0")
	t.Setenv("BROKEN_SIGN", filepath.Join(dir, "building"))
	testHost(t, "testdata/broken.c", nil)
}
