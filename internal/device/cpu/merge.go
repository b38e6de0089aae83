package cpu

// This file merges work-groups that are too narrow to fill a vector. Many programs ask for a local
// size of 1 on a CPU.

import (
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// mergedWidth is the size in dimension 0 of a merged group, if the narrow ones divide it. It is the
// same for all launches, so that they share a variant.
const mergedWidth = 16

// mergedSize returns the size in dimension 0 of the groups to run a launch in, or 0 to leave it as it is.
func (k *kernel) mergedSize(l *device.Launch) uint64 {
	narrow, size := l.Local[0], uint64(mergedWidth)
	if narrow >= abi.SubGroupSize || l.Global[0]%narrow != 0 {
		return 0
	}
	if size%narrow != 0 {
		size = narrow * abi.SubGroupSize
	}
	groups := float64(l.Global[0]/size) * float64(l.Global[1]/l.Local[1]) * float64(l.Global[2]/l.Local[2])
	if groups < float64(k.program.cpu.pool.threads) || size*l.Local[1]*l.Local[2] > abi.MaxGroupSize || !k.canMerge() {
		return 0
	}
	return size
}
