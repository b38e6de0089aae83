//go:build !linux

package cudatest

// threadID cannot tell threads apart here, so they all share the contexts of one.
func threadID() int { return 0 }
