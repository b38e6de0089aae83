//go:build amd64 || arm64

package clhost

import "github.com/ebitengine/purego"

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
