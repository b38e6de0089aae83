package widen

// Which dimension the lanes follow decides whether a kernel's accesses are whole vectors or gathers.

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// missesPerAccess weighs what the estimate for a width leaves out: lanes far apart each take a cache line.
const missesPerAccess = 3

// AxisCosts estimates what a vector of work-items costs if its lanes follow each dimension. The
// kernel is the last function of m, which it uses up. Sizes of groups play no part.
func AxisCosts(m *ir.Module, machine Machine, facts abi.Facts) (costs [3]float64) {
	lanes := machine.RegisterBytes / 4
	w := &widener{Options: Options{Machine: machine, Facts: facts, Optimise: true}, width: lanes}
	kernel := w.prepare(m, false)
	slotStrides := findSlotUse(kernel.f).strides(kernel.f)
	for axis := range costs {
		shapes := slices.Repeat([]shape{uniformShape}, w.args+len(w.ids))
		for i, id := range w.ids {
			if id.dim == axis && id.kind != ir.QueryGroupID {
				shapes[w.args+i] = stridedShape(1)
			}
		}
		c := estimate(w.newAnalysis(kernel, shapes, nil, slotStrides).run(), lanes)
		costs[axis] = c.vector + missesPerAccess*c.memory
	}
	return costs
}
