package cpu

// This file turns launches round. Vectors and runs of groups follow dimension 0, but many kernels
// take that for the row, as in a[get_global_id(0)*n + get_global_id(1)]. Once such a kernel is hot,
// it runs with dimension 0 and the better one exchanged.

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/trefoil-cl/trefoil/internal/device"
)

// clearGain is how many times as cheap another axis must look, since the costs are guesses.
const clearGain = 1.6

// axes is what a kernel knows of its dimensions.
type axes struct {
	spent atomic.Int64 // the expected time of its launches, until the costs are known
	study sync.Once
	costs atomic.Pointer[[3]float64] // of a vector along each; zeros if it must not be turned
}

// studyAxes finds the costs once a kernel has earned that, and reports whether they may be news to the caller.
func (k *kernel) studyAxes(first *variant, l *device.Launch) bool {
	if l.Global[1] == 1 && l.Global[2] == 1 {
		return false
	}
	expected, mayHeat := k.expect(first, l)
	if !mayHeat || time.Duration(k.axes.spent.Add(int64(expected))) < hotPrice(first) {
		return false
	}
	k.axes.study.Do(func() {
		var costs [3]float64
		if first.mayTurn() {
			costs = k.program.cpu.engine.axisCosts(k.program.source, k.source)
		}
		k.axes.costs.Store(&costs)
	})
	return true
}

// mayTurn is false where the width matters or the kernel prints, since the order of its work-items may
// matter too. Another variant may have code that the facts of this one have removed.
func (v *variant) mayTurn() bool {
	code, ok := v.code.(tunable)
	return v.err == nil && ok && code.leeway().AnyOrder && !v.Prints
}

// bestAxis returns the dimension to exchange with 0, or 0.
func (k *kernel) bestAxis(l *device.Launch) (best int) {
	costs := k.axes.costs.Load()
	if costs == nil || costs[0] == 0 {
		return 0
	}
	if k.program.source.Debug.Eager {
		return l.Dims - 1
	}
	perItem := func(axis int) float64 {
		row := l.Local[axis]
		if l.Global[axis]%row == 0 && k.canMerge() {
			row = l.Global[axis]
		}
		return costs[axis] / float64(min(row, uint64(k.program.cpu.engine.vectorBytes/4)))
	}
	least := perItem(0) / clearGain
	for axis := 1; axis < l.Dims; axis++ {
		if cost := perItem(axis); cost < least {
			best, least = axis, cost
		}
	}
	return best
}

func exchangeAxes(l *device.Launch, axis int) {
	for _, sizes := range [...]*[3]uint64{&l.Global, &l.Local, &l.Offset} {
		sizes[0], sizes[axis] = sizes[axis], sizes[0]
	}
}
