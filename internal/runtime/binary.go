package runtime

// This file is the format of program binaries, which docs/icd.md specifies. Applications keep them
// on disk for years, so every later release must go on reading versions 1 and 2.

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/spirv"
)

const (
	binaryMagic   = "TREFOIL\x00"
	binaryVersion = 2
	// The magic, the version and the checksum of the rest stand first in every version.
	binaryHeaderSize = len(binaryMagic) + 4 + 4
)

// recipe is what a binary holds: all that is needed to compile and link the program again.
type recipe struct {
	binaryType  uint32 // cl_program_binary_type
	linkOptions string
	units       []unitRecipe  // nil unless it was read from a binary
	data        func() []byte // the binary, which is made when it is first wanted
}

type unitRecipe struct {
	source      compile.Source // only a name, if the unit began as SPIR-V
	options     string
	module      *spirv.Module // if not nil, this is what is built
	specialised map[uint32][]byte
}

func newRecipe(binaryType uint32, units []*compile.Unit, linkOptions string) *recipe {
	r := &recipe{binaryType: binaryType, linkOptions: linkOptions}
	r.data = sync.OnceValue(func() []byte { return r.encode(units) })
	return r
}

func (r *recipe) encode(units []*compile.Unit) []byte {
	w := append(binaryWriter(binaryMagic), make([]byte, binaryHeaderSize-len(binaryMagic))...)
	w.number(int(r.binaryType))
	w.text(r.linkOptions)
	w.number(len(units))
	for _, u := range units {
		w.unit(u, len(units) > 1 || r.binaryType != cl.ProgramBinaryTypeExecutable)
	}
	binary.LittleEndian.PutUint32(w[len(binaryMagic):], binaryVersion)
	binary.LittleEndian.PutUint32(w[len(binaryMagic)+4:], crc32.ChecksumIEEE(w[binaryHeaderSize:]))
	return w
}

func (w *binaryWriter) unit(u *compile.Unit, linkable bool) {
	var data []byte
	if module := u.Stored(linkable); module != nil {
		var err error
		if data, err = module.Encode(); err != nil && u.Source.Text == "" {
			panic(err) // it was decoded from the same form
		}
	}
	w.text(u.Source.Name)
	w.text(u.Source.Text)
	w.text(u.Options.String())
	w.files(u.Source.Headers)
	w.files(u.Source.Files)
	w.text(string(data))
	w.number(len(u.Specialised))
	for _, id := range slices.Sorted(maps.Keys(u.Specialised)) {
		w.number(int(id))
		w.text(string(u.Specialised[id]))
	}
}

type binaryWriter []byte

func (w *binaryWriter) number(n int) { *w = binary.LittleEndian.AppendUint32(*w, uint32(n)) }

func (w *binaryWriter) text(s string) {
	w.number(len(s))
	*w = append(*w, s...)
}

func (w *binaryWriter) files(files map[string]string) {
	w.number(len(files))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		w.text(name)
		w.text(files[name])
	}
}

// decodeBinary reads a binary of ours, or a bare SPIR-V module, which counts as a compiled object.
func decodeBinary(data []byte) (*recipe, error) {
	if len(data) == 0 {
		return nil, Errorf(cl.InvalidValue, "the binary is null or empty")
	}
	r := &recipe{binaryType: cl.ProgramBinaryTypeCompiledObject}
	switch {
	case bytes.HasPrefix(data, []byte(binaryMagic)):
		if err := r.decode(data[len(binaryMagic):]); err != nil {
			return nil, err
		}
	case IsBinary(string(data[:min(len(data), 4)])):
		module, err := spirv.Decode(data) // which knows LLVM bitcode too
		if err != nil {
			return nil, Unlogged{Errorf(cl.InvalidBinary, "%v", err)}
		}
		r.units = []unitRecipe{{module: module}}
	default:
		return nil, Errorf(cl.InvalidBinary, "the binary is not Trefoil's, nor SPIR-V; build the program from its source")
	}
	kept := bytes.Clone(data)
	r.data = func() []byte { return kept }
	return r, nil
}

func (r *recipe) decode(data []byte) error {
	in := binaryReader{rest: data}
	version, checksum := in.number(), in.number()
	if in.short || checksum != crc32.ChecksumIEEE(in.rest) {
		return Errorf(cl.InvalidBinary, "the binary is damaged or cut short: its checksum does not match")
	}
	if version == 0 || version > binaryVersion {
		return Errorf(cl.InvalidBinary, "the binary has format version %d, and this release reads up to %d",
			version, binaryVersion)
	}
	r.binaryType, r.linkOptions = in.number(), in.text()
	var err error
	for n := in.number(); n > 0 && !in.short && err == nil; n-- {
		var u unitRecipe
		u, err = in.unit(version)
		r.units = append(r.units, u)
	}
	known := r.binaryType == cl.ProgramBinaryTypeCompiledObject || r.binaryType == cl.ProgramBinaryTypeLibrary ||
		r.binaryType == cl.ProgramBinaryTypeExecutable
	if err != nil || in.short || len(in.rest) > 0 || len(r.units) == 0 || !known {
		return Errorf(cl.InvalidBinary, "the binary's contents are malformed")
	}
	return nil
}

func (r *binaryReader) unit(version uint32) (u unitRecipe, err error) {
	u.source.Name, u.source.Text, u.options = r.text(), r.text(), r.text()
	u.source.Headers, u.source.Files = r.files(), r.files()
	if version == 1 {
		return u, nil
	}
	if data := r.take(r.number()); len(data) > 0 {
		u.module, err = spirv.Decode(data)
	}
	u.specialised = map[uint32][]byte{}
	for n := r.number(); n > 0 && !r.short; n-- {
		id := r.number()
		u.specialised[id] = []byte(r.text())
	}
	return u, err
}

// binaryReader gives zeros once it has run short.
type binaryReader struct {
	rest  []byte
	short bool
}

func (r *binaryReader) take(n uint32) []byte {
	if r.short = r.short || uint64(n) > uint64(len(r.rest)); r.short {
		return nil
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *binaryReader) number() uint32 {
	if word := r.take(4); word != nil {
		return binary.LittleEndian.Uint32(word)
	}
	return 0
}

func (r *binaryReader) text() string { return string(r.take(r.number())) }

// files never returns nil, which would send the compiler to the disk.
func (r *binaryReader) files() map[string]string {
	files := map[string]string{}
	for n := r.number(); n > 0 && !r.short; n-- {
		name := r.text()
		files[name] = r.text()
	}
	return files
}

// IsBinary reports whether a file starts as Trefoil's binaries, SPIR-V or LLVM bitcode do.
func IsBinary(file string) bool {
	starts := [...]string{binaryMagic, "\x03\x02\x23\x07", "\x07\x23\x02\x03", "BC\xc0\xde", "\xde\xc0\x17\x0b"}
	return slices.ContainsFunc(starts[:], func(start string) bool { return strings.HasPrefix(file, start) })
}
