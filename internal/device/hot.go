package device

// This file has what the devices share in compiling a busy kernel again.

import (
	"bytes"
	"os"
	"time"
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

const (
	maxKnownBytes = 256
	maxWatched    = 64 // a set of parts is a word
)

// Part is a piece of a launch that a hot variant may take as constant.
type Part struct {
	param    int // or globalSizePart
	from, to int
}

const globalSizePart = -1

func imageFormat(param int) Part {
	return Part{param, int(unsafe.Offsetof(abi.Image{}.Order)), int(unsafe.Sizeof(abi.Image{}))}
}

// WatchedParts lists the global size, the integers and structs, and the shape and format of each image.
func WatchedParts(kernel *ir.Func) []Part {
	const shape, format = int(unsafe.Offsetof(abi.Image{}.RowPitch)), int(unsafe.Offsetof(abi.Image{}.Order))
	parts := []Part{{param: globalSizePart}}
	for i := range kernel.Params[:min(len(kernel.Params), 1<<16)] {
		p := &kernel.Params[i]
		switch size, _ := abi.ArgSize(p); {
		case p.Access != ir.AccessNone:
			parts = append(parts, Part{i, shape, format}, imageFormat(i))
		case p.Type.IsInt():
			parts = append(parts, Part{i, 0, p.Type.Size()})
		case abi.InBlock(p) && size <= maxKnownBytes:
			parts = append(parts, Part{i, 0, size})
		}
	}
	return parts[:min(len(parts), maxWatched)]
}

// Of returns the part's bytes in a launch.
func (p Part) Of(l *Launch) []byte {
	if p.param == globalSizePart {
		return unsafe.Slice((*byte)(unsafe.Pointer(&l.Global)), unsafe.Sizeof(l.Global))
	}
	value := l.Args[p.param].Value
	return value[min(p.from, len(value)):min(p.to, len(value))]
}

// AssumeFormats adds the formats of a launch's images to facts.
func AssumeFormats(facts *abi.Facts, kernel *ir.Func, l *Launch) {
	for i := range kernel.Params {
		if kernel.Params[i].Access != ir.AccessNone {
			facts.Hot = true
			imageFormat(i).Assume(facts, l)
		}
	}
}

// Assume adds the part's value in a launch to facts.
func (p Part) Assume(facts *abi.Facts, l *Launch) {
	if p.param != globalSizePart {
		facts.Known = facts.Known.With(p.param, p.from, p.Of(l))
	} else if facts.SmallIDs {
		facts.GlobalSize = [3]uint32{uint32(l.Global[0]), uint32(l.Global[1]), uint32(l.Global[2])}
	}
}

// Watch follows the parts of one kernel's launches, on a clock that only the launches move.
// The zero Watch is ready for use.
type Watch struct {
	Parts  []Part
	Latest [][]byte        // the value of each part
	Clock  time.Duration   // the time that the kernel has run
	since  []time.Duration // the clock when each part took its value
}

// See notes a launch, and moves the clock on by the time that it is expected to take.
func (w *Watch) See(kernel *ir.Func, l *Launch, expected time.Duration) {
	if w.Parts == nil {
		w.Parts = WatchedParts(kernel)
		w.Latest, w.since = make([][]byte, len(w.Parts)), make([]time.Duration, len(w.Parts))
	}
	for i, p := range w.Parts {
		if value := p.Of(l); !bytes.Equal(value, w.Latest[i]) {
			w.Latest[i], w.since[i] = append(w.Latest[i][:0], value...), w.Clock
		}
	}
	w.Clock += expected
}

// Steady has a bit for each part that has been the same for a span of the clock.
func (w *Watch) Steady(span time.Duration) (parts uint64) {
	for i, since := range w.since {
		if w.Clock-since >= span {
			parts |= 1 << i
		}
	}
	return parts
}

// Tuning reads TREFOIL_TUNE: whether builds of a kernel race each other, and whether verdicts are printed.
func Tuning() (on, logs bool) {
	tune := os.Getenv("TREFOIL_TUNE")
	if tune != "" && tune != "0" && tune != "1" && tune != "log" {
		Warn("TREFOIL_TUNE is %q, not 0, 1 or log; using 1", tune)
	}
	return tune != "0", tune == "log"
}
