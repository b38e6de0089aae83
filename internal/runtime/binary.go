package runtime

// This file is the format of program binaries, which docs/icd.md specifies. Applications keep them
// on disk for years, so every later release must go on reading version 1.

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/compile"
)

const (
	binaryMagic   = "TREFOIL\x00"
	binaryVersion = 1
	// The magic, the version and the checksum of the rest stand first in every version.
	binaryHeaderSize = len(binaryMagic) + 4 + 4
)

// recipe is what a binary holds: all that is needed to compile and link the program again.
type recipe struct {
	binaryType  uint32 // cl_program_binary_type
	linkOptions string
	units       []unitRecipe
}

type unitRecipe struct {
	source  compile.Source
	options string
}

func newRecipe(binaryType uint32, units []*compile.Unit, linkOptions string) *recipe {
	r := &recipe{binaryType: binaryType, linkOptions: linkOptions}
	for _, u := range units {
		r.units = append(r.units, unitRecipe{u.Source, u.Options.String()})
	}
	return r
}

func (r *recipe) encode() []byte {
	var body binaryWriter
	body.number(int(r.binaryType))
	body.text(r.linkOptions)
	body.number(len(r.units))
	for _, u := range r.units {
		body.text(u.source.Name)
		body.text(u.source.Text)
		body.text(u.options)
		body.files(u.source.Headers)
		body.files(u.source.Files)
	}
	data := append(make([]byte, 0, binaryHeaderSize+len(body)), binaryMagic...)
	data = binary.LittleEndian.AppendUint32(data, binaryVersion)
	data = binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(body))
	return append(data, body...)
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

func decodeBinary(data []byte) (*recipe, error) {
	if len(data) == 0 {
		return nil, Errorf(cl.InvalidValue, "the binary is null or empty")
	}
	rest, ours := bytes.CutPrefix(data, []byte(binaryMagic))
	if !ours {
		return nil, Errorf(cl.InvalidBinary, "the binary is %s; build the program from its source", describeForeign(data))
	}
	in := binaryReader{rest: rest}
	version, checksum := in.number(), in.number()
	if in.short || checksum != crc32.ChecksumIEEE(in.rest) {
		return nil, Errorf(cl.InvalidBinary, "the binary is damaged or cut short: its checksum does not match")
	}
	if version != binaryVersion {
		return nil, Errorf(cl.InvalidBinary, "the binary has format version %d, and this release reads up to %d",
			version, binaryVersion)
	}
	r := &recipe{binaryType: in.number(), linkOptions: in.text()}
	for n := in.number(); n > 0 && !in.short; n-- {
		var u unitRecipe
		u.source.Name, u.source.Text, u.options = in.text(), in.text(), in.text()
		u.source.Headers, u.source.Files = in.files(), in.files()
		r.units = append(r.units, u)
	}
	known := r.binaryType == cl.ProgramBinaryTypeCompiledObject || r.binaryType == cl.ProgramBinaryTypeLibrary ||
		r.binaryType == cl.ProgramBinaryTypeExecutable
	if in.short || len(in.rest) > 0 || len(r.units) == 0 || !known {
		return nil, Errorf(cl.InvalidBinary, "the binary's contents are malformed")
	}
	return r, nil
}

func describeForeign(data []byte) string {
	switch string(data[:min(len(data), 4)]) {
	case "\x03\x02\x23\x07", "\x07\x23\x02\x03":
		return "SPIR-V, which is not supported"
	case "BC\xc0\xde", "\xde\xc0\x17\x0b":
		return "LLVM bitcode, which is not supported"
	}
	return "not Trefoil's"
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

// IsBinary reports whether a file starts as a program binary does, Trefoil's or another compiler's.
func IsBinary(file string) bool {
	return strings.HasPrefix(file, binaryMagic) || describeForeign([]byte(file[:min(len(file), 4)])) != describeForeign(nil)
}
