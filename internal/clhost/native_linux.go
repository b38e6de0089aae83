//go:build amd64 || arm64

package clhost

// This file calls into C libraries, and catches what they print.

import (
	"errors"
	"io"
	"os"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

func findSymbol(library, name string) (uintptr, error) {
	handle, err := purego.Dlopen(library, purego.RTLD_LAZY|purego.RTLD_LOCAL)
	if err != nil {
		return 0, err
	}
	return purego.Dlsym(handle, name)
}

func callNative(function uintptr, args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(function, args...)
	return result
}

// catchOutput returns what C code writes to standard output while run runs. It is for a child process,
// whose output goes nowhere else.
func catchOutput(run func() error) (string, error) {
	const most = 32 << 20
	flush, err := purego.Dlsym(purego.RTLD_DEFAULT, "fflush")
	if err != nil {
		return "", err
	}
	descriptor, err := unix.MemfdCreate("output", unix.MFD_CLOEXEC)
	if err != nil {
		return "", err
	}
	file := os.NewFile(uintptr(descriptor), "output")
	defer file.Close()
	callNative(flush, 0)
	if err := unix.Dup3(descriptor, unix.Stdout, 0); err != nil {
		return "", err
	}
	err = run()
	callNative(flush, 0)
	text, readErr := io.ReadAll(io.NewSectionReader(file, 0, most))
	return string(text), errors.Join(err, readErr)
}
