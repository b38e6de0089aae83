// Package testenv tells tests what the machine has. A test that lacks something is skipped, except
// under CI=true, where a skip would hide a broken set-up.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Tool returns the path of an outside program, or ends the test as Missing does.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// File ends the test as Missing does unless path exists. The message names what provides it.
func File(t testing.TB, path, provider string) {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		Missing(t, provider+" ("+path+")")
	}
}

// Missing skips a test that needs something that is not installed, or fails it under CI=true.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is not installed, and CI=true forbids skipping", what)
	}
	t.Skipf("%s is not installed", what)
}
