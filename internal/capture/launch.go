// Package capture describes one launch of a kernel, whole: the program, the range, the arguments and
// the contents of memory before it. It records launches, stores them and runs them again.
// docs/captures.md specifies the stored form, which the JSON names here are part of.
package capture

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

// Launch is one run of a kernel. Running it does not change it.
type Launch struct {
	Program Program
	Kernel  string
	// Without Local the device chooses, and without Offset ids start at 0.
	Global, Local, Offset []uint64
	Args                  []Arg
	Memory                []Memory
	// Variables holds the program-scope variables that earlier launches have changed.
	Variables []Variable
}

// Memory is a block of memory as it was before the launch. Arguments that overlap share one.
type Memory struct {
	Data []byte
	// Address, unless 0, makes the block shared virtual memory and says where it was. Any aligned
	// word of the launch's data that points into it moves with it.
	Address uint64
	// Unwritten says that Data is only what a new buffer happened to hold.
	Unwritten bool
}

// Variable is the state of a program-scope variable. Words of other variables that point into it
// move with it; one that is listed only for their sake has no Data.
type Variable struct {
	Name    string
	Data    []byte
	Address uint64
}

// Kind is what an argument is.
type Kind string

// The kinds.
const (
	KindValue   Kind = "value"
	KindBuffer  Kind = "buffer" // or a pointer into shared virtual memory
	KindNull    Kind = "null"
	KindLocal   Kind = "local"
	KindImage   Kind = "image"
	KindSampler Kind = "sampler"
)

// Access is what the flags of a buffer or image let a kernel do.
type Access string

// The accesses.
const (
	ReadWrite Access = ""
	ReadOnly  Access = "read-only"
	WriteOnly Access = "write-only"
)

// Flags returns the cl_mem_flags.
func (a Access) Flags() uint64 {
	switch a {
	case ReadOnly:
		return cl.MemReadOnly
	case WriteOnly:
		return cl.MemWriteOnly
	}
	return cl.MemReadWrite
}

// Arg is an argument. A buffer or image is the Size bytes at Offset in one of the launch's blocks
// of Memory, and local memory has only a Size.
type Arg struct {
	Name    string   `json:"name,omitempty"` // for readers: arguments go by position
	Kind    Kind     `json:"kind"`
	Value   Bytes    `json:"value,omitempty"`
	Memory  int      `json:"memory,omitempty"`
	Offset  uint64   `json:"offset,omitempty"`
	Size    uint64   `json:"size,omitempty"`
	Access  Access   `json:"access,omitempty"`
	Image   *Image   `json:"image,omitempty"`
	Sampler *Sampler `json:"sampler,omitempty"`
}

// Bytes is stored as hexadecimal digits.
type Bytes []byte

// MarshalText implements encoding.TextMarshaler.
func (b Bytes) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, b), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (b *Bytes) UnmarshalText(text []byte) (err error) {
	*b, err = hex.AppendDecode(nil, text)
	return err
}

// Image is the layout of an image, in OpenCL's constants. A size that its type lacks is 1.
type Image struct {
	Type        uint32 `json:"type"`
	Order       uint32 `json:"order"`
	ChannelType uint32 `json:"channelType"`
	Width       uint64 `json:"width"`
	Height      uint64 `json:"height"`
	Slices      uint64 `json:"slices"` // planes or layers
	RowPitch    uint64 `json:"rowPitch"`
	SlicePitch  uint64 `json:"slicePitch"`
}

// Sampler is a sampler, in OpenCL's constants.
type Sampler struct {
	Normalized bool   `json:"normalized"`
	Addressing uint32 `json:"addressing"`
	Filter     uint32 `json:"filter"`
}

// HasMemory reports whether the argument is a buffer or an image.
func (a *Arg) HasMemory() bool { return a.Kind == KindBuffer || a.Kind == KindImage }

// AddMemory adds a block, and returns a buffer that is all of it.
func (l *Launch) AddMemory(data []byte) Arg {
	l.Memory = append(l.Memory, Memory{Data: data})
	return Arg{Kind: KindBuffer, Memory: len(l.Memory) - 1, Size: uint64(len(data))}
}

// Contents returns the bytes of each block of Memory before the launch.
func (l *Launch) Contents() Contents {
	contents := make(Contents, len(l.Memory))
	for i, m := range l.Memory {
		contents[i] = m.Data
	}
	return contents
}

// Contents has the bytes of each block of a launch's Memory.
type Contents [][]byte

// Of returns the elements of a buffer, or the pixels of an image without the gaps between its rows.
func (c Contents) Of(a *Arg) []byte {
	data := c[a.Memory][a.Offset:][:a.Size]
	if a.Kind != KindImage {
		return data
	}
	im := a.Image
	row := im.Width * im.PixelSize()
	pixels := make([]byte, 0, row*im.Height*im.Slices)
	for z := range im.Slices {
		for y := range im.Height {
			pixels = append(pixels, data[z*im.SlicePitch+y*im.RowPitch:][:row]...)
		}
	}
	return pixels
}

// Format returns the image's format.
func (im *Image) Format() runtime.ImageFormat {
	return runtime.ImageFormat{Order: im.Order, Type: im.ChannelType}
}

// PixelSize is 0 for a format that does not exist.
func (im *Image) PixelSize() uint64 {
	words, wordSize := im.Format().Layout()
	return uint64(words * wordSize)
}

// Pitches returns the pitches as OpenCL's calls take them.
func (im *Image) Pitches() (row, slice uint64) {
	if im.sliced() {
		return im.RowPitch, im.SlicePitch
	}
	return im.RowPitch, 0
}

func (im *Image) sliced() bool {
	return im.Type == cl.MemObjectImage3D || im.Type == cl.MemObjectImage2DArray || im.Type == cl.MemObjectImage1DArray
}

func (im *Image) needsBuffer() bool { return im.Type == cl.MemObjectImage1DBuffer }

// Region returns the whole image as a region in OpenCL's calls.
func (im *Image) Region() [3]uint64 {
	if im.Type == cl.MemObjectImage1DArray {
		return [3]uint64{im.Width, im.Slices, 1}
	}
	return [3]uint64{im.Width, im.Height, im.Slices}
}

// Validate checks that the launch is whole, so that no platform is led to read beyond its data.
// Whether the arguments suit the kernel is for the platform to say.
func (l *Launch) Validate() error {
	switch dims := len(l.Global); {
	case len(l.Program.Units) == 0:
		return errors.New("there is no program")
	case l.Kernel == "":
		return errors.New("no kernel is named")
	case dims < 1 || dims > 3 || slices.Contains(l.Global, 0):
		return errors.New("the global size must be 1 to 3 numbers above 0")
	case l.Local != nil && len(l.Local) != dims || l.Offset != nil && len(l.Offset) != dims:
		return errors.New("the local size and the offset need as many numbers as the global size")
	}
	for i, m := range l.Memory {
		if len(m.Data) == 0 {
			return fmt.Errorf("memory %d is empty", i)
		}
	}
	for i := range l.Args {
		if err := l.validateArg(&l.Args[i]); err != nil {
			return fmt.Errorf("%s: %w", l.ArgName(i), err)
		}
	}
	return nil
}

// ArgName names an argument in a message.
func (l *Launch) ArgName(i int) string {
	if name := l.Args[i].Name; name != "" {
		return "argument '" + name + "'"
	}
	return fmt.Sprint("argument ", i)
}

func (l *Launch) validateArg(a *Arg) error {
	switch {
	case !slices.Contains([]Kind{KindValue, KindBuffer, KindNull, KindLocal, KindImage, KindSampler}, a.Kind):
		return fmt.Errorf("there is no kind '%s'; they are value, buffer, null, local, image and sampler", a.Kind)
	case a.Access != ReadWrite && a.Access != ReadOnly && a.Access != WriteOnly:
		return fmt.Errorf("there is no access '%s'; they are read-only and write-only", a.Access)
	case (a.Kind == KindValue) != (len(a.Value) > 0):
		return errors.New(`"value" goes with the kind value, and with no other`)
	case (a.Kind == KindSampler) != (a.Sampler != nil):
		return errors.New(`"sampler" goes with the kind sampler, and with no other`)
	case (a.Kind == KindImage) != (a.Image != nil):
		return errors.New(`"image" goes with the kind image, and with no other`)
	case !a.HasMemory():
		return nil
	case a.Memory < 0 || a.Memory >= len(l.Memory):
		return fmt.Errorf("there is no memory %d", a.Memory)
	}
	m := l.Memory[a.Memory]
	switch size := uint64(len(m.Data)); {
	case a.Offset > size || a.Size > size-a.Offset:
		return fmt.Errorf("%d bytes at offset %d do not fit in memory %d, which has %d", a.Size, a.Offset, a.Memory, size)
	case a.Size == 0 && m.Address == 0:
		return errors.New("its size is 0")
	case a.Kind == KindBuffer:
		return nil
	case m.Address != 0:
		return errors.New("an image cannot lie in shared virtual memory")
	}
	return a.Image.validate(a.Size)
}

func (im *Image) validate(size uint64) error {
	tall := im.Type == cl.MemObjectImage2D || im.Type == cl.MemObjectImage2DArray || im.Type == cl.MemObjectImage3D
	switch {
	case !tall && !im.sliced() && im.Type != cl.MemObjectImage1D && im.Type != cl.MemObjectImage1DBuffer:
		return fmt.Errorf("%d is not a type of image", im.Type)
	case im.PixelSize() == 0:
		return fmt.Errorf("there is no format of channel order %d and type %d", im.Order, im.ChannelType)
	case min(im.Width, im.Height, im.Slices) == 0 || !tall && im.Height > 1 || !im.sliced() && im.Slices > 1:
		return fmt.Errorf("an image of this type cannot be %d by %d by %d", im.Width, im.Height, im.Slices)
	case !fits(im.Width, im.PixelSize(), im.RowPitch) || !fits(im.Height, im.RowPitch, im.SlicePitch) || !fits(im.Slices, im.SlicePitch, size):
		return fmt.Errorf("the image does not fit its pitches, or its size of %d bytes", size)
	}
	return nil
}

func fits(count, size, room uint64) bool {
	overflow, total := bits.Mul64(count, size)
	return overflow == 0 && total <= room
}
