package cpu

// This file finds the kernels that are worth compiling again: with the costly passes, and for the
// arguments that have stopped changing. A kernel earns a hot variant by running for several times as
// long as one takes to compile, and each further one costs twice as much, so compiling is never more
// than a part of the whole.

import (
	"bytes"
	"math/bits"
	"sync"
	"sync/atomic"
	"time"

	"github.com/trefoil-cl/trefoil/internal/device"
)

const (
	// A first variant takes about compileTime, and compileTimePerValue for each value of its IR.
	compileTime, compileTimePerValue = 300 * time.Microsecond, 3 * time.Microsecond
	// hotFactor is how many such times a kernel runs before it is hot.
	hotFactor = 4
	// leastValueCost is the picoseconds that a work-item takes for each value of the IR, if none is in a loop.
	leastValueCost = 20
	// worthWatching is the shortest launch that better code would speed up.
	worthWatching = 10 * time.Microsecond

	maxHotVariants = 8
)

// heat is the history of the launches that one first variant could serve.
type heat struct {
	itemTime atomic.Int64 // picoseconds for each work-item of the last launch, or 0

	mu        sync.Mutex
	watch     device.Watch
	paidUntil time.Duration // the clock at the last compilation
	variants  []*hotVariant
}

type hotVariant struct {
	variant
	known  uint64 // a bit for each part
	values [][]byte
}

func items(l *device.Launch) float64 {
	return float64(l.Global[0]) * float64(l.Global[1]) * float64(l.Global[2])
}

// record notes how long a launch took.
func (h *heat) record(l *device.Launch, began time.Duration) {
	h.itemTime.Store(int64(min(1000*float64(now()-began)/items(l), 1e15)) + 1)
}

// expect returns how long a launch that first could serve will take, and whether that can make it hot.
func (k *kernel) expect(first *variant, l *device.Launch) (expected time.Duration, counts bool) {
	source, itemTime := k.program.source, float64(first.heat.itemTime.Load())
	if itemTime == 0 {
		itemTime = float64(leastValueCost*first.Values) / float64(k.program.cpu.pool.threads)
	}
	expected = time.Duration(min(itemTime*items(l)/1000, float64(time.Hour)))
	if source.Debug.Hot {
		expected = time.Hour
	}
	return expected, expected >= worthWatching && source.Optimise && (source.Debug.Hot || !source.Debug.Any())
}

// hotPrice is how long a variant must run to earn a hot one.
func hotPrice(first *variant) time.Duration {
	return hotFactor * (compileTime + time.Duration(first.Values)*compileTimePerValue)
}

// hottest returns the best variant for a launch that first could serve.
func (k *kernel) hottest(first *variant, l *device.Launch) *variant {
	h, source := &first.heat, k.program.source
	expected, counts := k.expect(first, l)
	if !counts {
		return first
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	price := hotPrice(first) << len(h.variants)
	h.watch.See(k.source, l, expected)
	steady, best := h.watch.Steady(price), h.best()
	switch {
	case h.watch.Clock-h.paidUntil < price || len(h.variants) == maxHotVariants:
	case best == nil && len(h.variants) == maxHotVariants-1:
		best = k.compileHot(first, l, 0) // the last must serve whatever comes
	case best == nil:
		best = k.compileHot(first, l, steady)
	case steady&^best.known != 0 && len(h.variants) < maxHotVariants-1:
		best = k.compileHot(first, l, steady|best.known)
	}
	if best == nil || best.err != nil && !source.Debug.Hot { // the kernel has run, so it goes on running
		return first
	}
	return &best.variant
}

// best returns the variant that knows most of the latest launch, or nil if none serves it.
func (h *heat) best() (best *hotVariant) {
	for _, v := range h.variants {
		serves := best == nil || bits.OnesCount64(v.known) > bits.OnesCount64(best.known)
		for left := v.known; left != 0 && serves; left &= left - 1 {
			i := bits.TrailingZeros64(left)
			serves = bytes.Equal(v.values[i], h.watch.Latest[i])
		}
		if serves {
			best = v
		}
	}
	return best
}

func (k *kernel) compileHot(first *variant, l *device.Launch, known uint64) *hotVariant {
	h := &first.heat
	v := &hotVariant{known: known, values: make([][]byte, len(h.watch.Parts))}
	v.facts = first.facts
	v.facts.Hot = true
	if code, ok := first.code.(tunable); ok && !code.leeway().AnyWidth { // its results may depend on the width
		v.facts.Tuning.Width = uint8(code.leeway().Width)
	}
	for i, p := range h.watch.Parts {
		if known>>i&1 != 0 {
			v.values[i] = bytes.Clone(h.watch.Latest[i])
			p.Assume(&v.facts, l)
		}
	}
	began := now()
	if v.err = k.compile(&v.variant); v.err == nil {
		k.tune(&v.variant, now()-began)
	}
	v.itemCost.Store(first.itemCost.Load())
	h.variants, h.paidUntil = append(h.variants, v), h.watch.Clock
	return v
}

func (h *heat) free() {
	for _, v := range h.variants {
		if v.err == nil {
			v.code.free()
		}
	}
}
