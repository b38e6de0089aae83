package device

// This file has what the devices share in compiling a busy kernel again.

import (
	"os"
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

// Tuning reads TREFOIL_TUNE: whether builds of a kernel race each other, and whether verdicts are printed.
func Tuning() (on, logs bool) {
	tune := os.Getenv("TREFOIL_TUNE")
	if tune != "" && tune != "0" && tune != "1" && tune != "log" {
		Warn("TREFOIL_TUNE is %q, not 0, 1 or log; using 1", tune)
	}
	return tune != "0", tune == "log"
}
