//go:build !unix

package hostmem

// HasGuards says whether an access just outside a Guarded faults.
const HasGuards = false

// mapMemory relies on the collector, which neither moves nor scans bytes.
func mapMemory(size int) ([]byte, error) {
	const page = 4096
	return Aligned(make([]byte, size+page), page)[:size], nil
}

func unmapMemory([]byte) {}

func forbidAccess([]byte) error { return nil }
