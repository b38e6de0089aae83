//go:build !(linux && amd64)

package jit

// KeepCatching has nothing to do where no code is generated.
func KeepCatching() {}
