package cuda

// This file runs groups that would leave most of a warp idle several at a time. A range whose size is
// prime has no other groups, and a kernel that never asks about its group cannot tell.

import (
	"math"

	"github.com/trefoil-cl/trefoil/internal/target/ptx"
)

const (
	// With fewer groups than this, the second grid for the last of them costs more than is gained.
	leastRegrouped = 4096
	poorlyFilled   = 0.7
)

// busyLanes returns the share of its warps' lanes that a group of a size uses.
func busyLanes(size float64) float64 { return size / ptx.WarpSize / math.Ceil(size/ptx.WarpSize) }

// regroup returns the local size to run a range with.
func (k *kernel) regroup(global, local [3]uint64) [3]uint64 {
	size := volume(local)
	if volume(global) < leastRegrouped*size || busyLanes(float64(size)) >= poorlyFilled || !k.ignoresGroups() {
		return local
	}
	for dim, most := range [3]uint64{usualGroupSize, usualGroupSize, maxGroupDepth} {
		if times := min(usualGroupSize/volume(local), most/local[dim], global[dim]/local[dim]); times > 1 {
			local[dim] *= times
		}
	}
	return local
}
