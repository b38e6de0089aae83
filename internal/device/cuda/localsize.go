package cuda

// This file chooses the size of work-groups for launches that leave it open.

import (
	"math"

	"github.com/trefoil-cl/trefoil/internal/target/ptx"
)

const (
	usualGroupSize = 256
	leastGroupSize = 64 // with fewer, a multiprocessor runs out of groups before it is full
	usualRow       = 64 // a tile shares more of its cache lines than one long row does
)

func (k *kernel) SuggestLocalSize(global [3]uint64) [3]uint64 {
	return k.suggester.Suggest(k.source, global, k.program.session.card.properties.Multiprocessors, suggestLocalSize)
}

// suggestLocalSize tries every group that divides global. One above usualGroupSize, for which a kernel
// may lack the registers, is a last resort.
func suggestLocalSize(global [3]uint64, multiprocessors int) [3]uint64 {
	items := float64(global[0]) * float64(global[1]) * float64(global[2])
	wanted := min(max(items/float64(multiprocessors), leastGroupSize), usualGroupSize)
	var divisors [3][]uint64
	for dim, most := range [3]uint64{ptx.MaxGroupSize, ptx.MaxGroupSize, maxGroupDepth} {
		for size := uint64(1); size <= min(global[dim], most); size++ {
			if global[dim]%size == 0 {
				divisors[dim] = append(divisors[dim], size)
			}
		}
	}
	best, bestMerit := [3]uint64{1, 1, 1}, 0.0
	for _, z := range divisors[2] {
		for _, y := range divisors[1] {
			for _, x := range divisors[0] {
				if x*y*z > ptx.MaxGroupSize {
					break
				}
				if m := merit(float64(x), float64(x*y*z), wanted); m > bestMerit {
					best, bestMerit = [3]uint64{x, y, z}, m
				}
			}
		}
	}
	return best
}

// merit estimates the relative speed of groups of a size, with rows of a length.
func merit(row, size, wanted float64) float64 {
	near := func(a, b float64) float64 { return min(a/b, b/a) }
	spills := 1.0
	if size > usualGroupSize {
		spills = 0.7
	}
	return spills * busyLanes(size) * math.Sqrt(busyLanes(row)) * math.Sqrt(min(size/leastGroupSize, 1)) *
		math.Pow(near(size, wanted), 0.125) * math.Pow(near(row, usualRow), 0.01)
}
