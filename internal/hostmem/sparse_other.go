//go:build !linux

package hostmem

func mapSparse(size int) ([]byte, error) { return mapMemory(size) }
