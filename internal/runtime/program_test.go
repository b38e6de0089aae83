package runtime

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/cl"
)

// answerOf runs a program's kernel "answer", which stores one int.
func (f *fixture) answerOf(p *Program) int32 {
	f.Helper()
	k, out := must(p.NewKernel("answer")), f.buffer(make([]byte, 4))
	f.ok(k.SetMem(0, out))
	must(f.queue.Task(k, When{}))
	f.ok(k.Release())
	return int32(binary.LittleEndian.Uint32(f.read(out)))
}

func (f *fixture) load(data []byte) (*Program, error) {
	p, _, err := f.context.NewProgramFromBinaries([]*Device{f.device}, [][]byte{data})
	return p, err
}

func TestBuild(t *testing.T) {
	f := newFixture(t)
	p := f.context.NewProgram("test.cl", "kernel void answer(global int *out) {\n\t*out = N;\n}")
	status := func() any { return must(p.BuildInfo(f.device, cl.ProgramBuildStatus)) }
	f.equal(status(), int32(cl.BuildNone))
	f.fails(errOf(p.NewKernel("answer")), cl.InvalidProgramExecutable)
	f.fails(p.Build("-bogus", nil), cl.InvalidBuildOptions, "-bogus")

	var seen any
	f.fails(p.Build("", func() { seen = status() }), cl.BuildProgramFailure, "test.cl:2:9")
	f.equal(seen, int32(cl.BuildError))
	f.equal(len(p.Binary()), 0)

	f.ok(p.Build("-D N=1", nil))
	f.equal(p.Log(), "")
	f.fails(errOf(p.NewKernel("anser")), cl.InvalidKernelName, "has answer")

	// A launch keeps the old executable while the program is built again.
	k, out, gate := must(p.NewKernel("answer")), f.buffer(make([]byte, 4)), f.context.NewUserEvent()
	f.ok(k.SetMem(0, out))
	must(f.queue.Task(k, after(gate)))
	f.fails(p.Build("-D N=2", nil), cl.InvalidOperation)
	f.ok(k.Release())
	f.ok(p.Build("-D N=2", nil))
	f.ok(gate.SetStatus(cl.Complete))
	f.equal(f.read(out), asBytes[int32](1))
	f.equal(f.answerOf(p), int32(2))
}

// linkExample links an executable that answers 42 from all that a binary can hold: two units, one
// by way of a stored library, an embedded header, a file, and options.
func (f *fixture) linkExample() *Program {
	f.Chdir(f.TempDir())
	f.ok(os.Mkdir("include", 0o777))
	f.ok(os.WriteFile(filepath.Join("include", "six.h"), []byte("#define SIX 6\n"), 0o666))
	defer os.RemoveAll("include")

	helper := f.context.NewProgram("helper.cl", "#include <six.h>\nint scale(int x) { return SIX * x; }\n")
	f.ok(helper.Compile("-I include", nil, nil))
	library := must(f.load(must(f.context.Link([]*Program{helper}, "-create-library")).Binary()))
	f.equal(must(library.BuildInfo(f.device, cl.ProgramBinaryType)), uint32(cl.ProgramBinaryTypeLibrary))

	header := Header{"lib/scale.h", f.context.NewProgram("", "int scale(int);\n")}
	main := f.context.NewProgram("main.cl", "#include \"lib/scale.h\"\nkernel void answer(global int *out) { *out = scale(N); }\n")
	f.ok(main.Compile(`-cl-std=CL3.0 -D N="3 + 4"`, []Header{header}, nil))

	unresolved, err := f.context.Link([]*Program{main}, "")
	f.fails(err, cl.LinkProgramFailure, "scale")
	f.equal(must(unresolved.BuildInfo(f.device, cl.ProgramBuildStatus)), int32(cl.BuildError))
	return must(f.context.Link([]*Program{main, library}, ""))
}

func TestLink(t *testing.T) {
	f := newFixture(t)
	linked := f.linkExample()
	f.equal(f.answerOf(linked), int32(42))
	f.fails(linked.Build("", nil), cl.InvalidOperation)
	f.fails(errOf(f.context.Link([]*Program{linked}, "")), cl.InvalidOperation)
	f.fails(errOf(f.context.Link([]*Program{nil}, "")), cl.InvalidProgram)

	loaded := must(f.load(linked.Binary()))
	f.fails(loaded.Compile("", nil, nil), cl.InvalidOperation)
	f.ok(loaded.Build("", nil))
	f.equal(f.answerOf(loaded), int32(42))
	f.equal(loaded.Binary(), linked.Binary())
}

func TestBadBinariesAreRefused(t *testing.T) {
	f := newFixture(t)
	good := must(os.ReadFile("testdata/version2.bin"))
	for i := 1; i < len(good); i++ {
		f.fails(errOf(f.load(good[:i])), cl.InvalidBinary)

		flipped := bytes.Clone(good)
		flipped[i] ^= 0x10
		f.fails(errOf(f.load(flipped)), cl.InvalidBinary)

		if i >= binaryHeaderSize { // cut short, but with a checksum to match
			cut := bytes.Clone(good[:i])
			binary.LittleEndian.PutUint32(cut[binaryHeaderSize-4:], crc32.ChecksumIEEE(cut[binaryHeaderSize:]))
			f.fails(errOf(f.load(cut)), cl.InvalidBinary, "malformed")
		}
	}
	newer := bytes.Clone(good)
	newer[len(binaryMagic)] = 99
	f.fails(errOf(f.load(newer)), cl.InvalidBinary, "version 99")
	f.fails(errOf(f.load([]byte("BC\xc0\xde\x35\x14"))), cl.InvalidBinary, "LLVM", "llvm-spirv")
	f.fails(errOf(f.load([]byte("\x7fELF\x02\x01"))), cl.InvalidBinary, "not Trefoil's")
	f.fails(errOf(f.load(nil)), cl.InvalidValue)
}
