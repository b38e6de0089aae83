//go:build !(linux && amd64)

package cpu

func nativeEngines() []*engine { return nil }
