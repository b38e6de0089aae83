package cpu

// This file chooses the size of work-groups for launches that leave it open.

import "github.com/trefoil-cl/trefoil/internal/target/abi"

const (
	usualGroupSize  = 256
	groupsPerThread = 4 // so that an unlucky thread does not hold up the rest
)

func (k *kernel) SuggestLocalSize(global [3]uint64) [3]uint64 {
	return k.suggester.Suggest(k.source, global, k.program.cpu.pool.threads, suggestLocalSize)
}

func suggestLocalSize(global [3]uint64, threads int) [3]uint64 {
	items := float64(global[0]) * float64(global[1]) * float64(global[2])
	limit := uint64(min(items/float64(threads*groupsPerThread), usualGroupSize))
	// Full vectors matter more than spare groups, and less than a group for each thread.
	limit = max(limit, uint64(min(items/float64(threads), 32)), abi.SubGroupSize)
	local := [3]uint64{rowSize(global[0], limit, uint64(min(items/float64(threads), abi.MaxGroupSize))), 1, 1}
	for dim := 1; dim < 3 && local[0]*local[1] < 32; dim++ {
		local[dim] = largestDivisor(global[dim], limit/(local[0]*local[1]), 1)
	}
	return local
}

// rowSize returns a divisor of n that fills vectors well: up to limit if there is one, and
// otherwise up to ceiling.
func rowSize(n, limit, ceiling uint64) uint64 {
	for _, multiple := range [...]uint64{32, 16} {
		if n%multiple == 0 && multiple <= limit {
			return largestDivisor(n, limit, multiple)
		}
	}
	size := largestDivisor(n, limit, 1)
	if size < 2*abi.SubGroupSize && limit >= 32 {
		return largestDivisor(n, max(limit, ceiling), 1)
	}
	return size
}

// largestDivisor returns the largest divisor of n that is a multiple of step and at most limit, or 1.
func largestDivisor(n, limit, step uint64) uint64 {
	for size := min(n, limit) / step * step; size > 1; size -= step {
		if n%size == 0 {
			return size
		}
	}
	return 1
}
