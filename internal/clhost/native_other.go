//go:build !linux || !(amd64 || arm64)

package clhost

import "errors"

func findSymbol(string, string) (uintptr, error) {
	return 0, errors.New("other platforms can be loaded only on Linux, for amd64 and arm64")
}

func callNative(uintptr, ...uintptr) uintptr { panic("no library is loaded") }

func catchOutput(run func() error) (string, error) { return "", run() }
