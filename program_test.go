package trefoil

import (
	"errors"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device/cuda/cudatest"
	"github.com/trefoil-cl/trefoil/internal/runtime"
	"github.com/trefoil-cl/trefoil/internal/spirvir"
)

func equal(t testing.TB, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestDeviceNames(t *testing.T) {
	p := runtime.NewPlatform(fastest()).WithCards(runtime.Cards{Find: cudatest.New(2).Cards})
	var names []string
	for _, info := range devicesOf(p) {
		d := must(open(p, info.Name))
		equal(t, d.Info(), info)
		ok(t, d.Close())
		names = append(names, info.Name)
	}
	equal(t, names, []string{"cpu", "gpu:0", "gpu:1"})
	equal(t, must(open(p, "gpu")).Info().Name, "gpu:0")
	_, err := open(p, "gpu:2")
	fails(t, err, "there is cpu, gpu:0, gpu:1")
}

func TestBuildErrors(t *testing.T) {
	d := openOn(t, fastest())
	headers := fstest.MapFS{"lib/bad.h": {Data: []byte("int f(void) { return nothing; }\n")}}
	source := "#include \"lib/bad.h\"\n#warning mind\nkernel void k(void) { int a; int a; }\n"
	_, err := d.BuildFiles([]File{{"k.cl", []byte(source)}}, &BuildOptions{Include: headers})
	failure, _ := errors.AsType[*BuildError](err)
	if failure == nil {
		t.Fatal(err)
	}
	var got []string
	for _, d := range failure.Diagnostics {
		got = append(got, d.Pos.String()+" "+d.Severity)
		fails(t, err, d.String())
		for _, note := range d.Notes {
			got = append(got, note.Pos.String()+" "+note.Severity)
		}
	}
	equal(t, got, []string{"lib/bad.h:1:22 error", "k.cl:2:2 warning", "k.cl:3:34 error", "k.cl:3:27 note"})

	for want, files := range map[string][]File{
		"undefined":            {{"a.cl", []byte("void f(void); kernel void k(void) { f(); }")}},
		"duplicate definition": {{"a.cl", []byte(saxpy)}, {"b.cl", []byte(saxpy)}},
		"b.spv":                {{"a.cl", []byte("?")}, {"b.spv", []byte("\x03\x02\x23\x07\x00")}},
	} {
		_, err := d.BuildFiles(files, nil)
		fails(t, err, want)
		if failure, _ := errors.AsType[*BuildError](err); failure == nil || len(failure.Diagnostics) == 0 {
			t.Errorf("%v has no diagnostics", err)
		}
	}
	_, err = d.Build(saxpy, &BuildOptions{Flags: []string{"-bogus"}})
	fails(t, err, "-bogus")
	_, err = d.BuildFiles(nil, nil)
	fails(t, err, "no file")
	equal(t, build(t, d, "#warning mind\n").Log() != "", true)
}

func TestIncludeKeepsToItsFS(t *testing.T) {
	d := openOn(t, fastest())
	headers := fstest.MapFS{
		"src/near.h": {Data: []byte("#include \"../top.h\"\n#define NEAR 20")},
		"top.h":      {Data: []byte("#define TOP 300")},
		"inc/far.h":  {Data: []byte("#define FAR 4000")},
	}
	options := &BuildOptions{Include: headers, Flags: []string{"-I", "inc", "-DONE=1"}}
	source := "#include \"near.h\"\n#include <far.h>\nkernel void k(global int *n) { *n = ONE + NEAR + TOP + FAR; }"
	p := must(d.BuildFiles([]File{{"src/k.cl", []byte(source)}}, options))
	clear(headers)
	for _, p := range []*Program{p, must(d.BuildFiles([]File{{Data: must(p.MarshalBinary())}}, nil))} {
		var n int32
		ok(t, p.Run(t.Context(), "k", Range(1), &n))
		equal(t, n, int32(4321))
	}
	const onDisk = `#include "examples/saxpy.cl"`
	equal(t, len(build(t, d, onDisk).Kernels()), 1)
	_, err := d.Build(onDisk, options)
	fails(t, err, "examples/saxpy.cl")
}

func TestEveryKindOfFile(t *testing.T) {
	const source = `typedef struct { uchar tag; float3 at; uint count; union { int i; float f; } u; short pair[2]; } Body;
		kernel void k(Body b, uint more, global Body *out) { *out = b; out->count += more; }`
	type body struct {
		Tag   uint8
		_     [15]byte
		At    [4]float32
		Count uint32
		U     float32
		Pair  [2]int16
		_     [4]byte
	}
	linked, _, err := compile.Build(compile.Source{Text: source}, nil)
	ok(t, err)
	module := must(linked.SPIRV(spirvir.ExportOptions{}))
	binary := must(build(t, openOn(t, fastest()), source).MarshalBinary())
	eachDevice(t, func(t *testing.T, d *Device) {
		for _, data := range [][]byte{[]byte(source), must(module.Encode()), must(module.Disassemble(nil)), binary} {
			p := must(d.BuildFiles([]File{{Data: data}}, nil))
			in, out := body{Tag: 7, At: [4]float32{1, 2, 3}, Count: 1, U: 0.5, Pair: [2]int16{-1, 2}}, body{}
			ok(t, p.Run(t.Context(), "k", Range(1), in, uint32(3_000_000_000), &out))
			if in.Count += 3_000_000_000; in != out {
				t.Errorf("got %v, want %v", out, in)
			}
			fails(t, p.Run(t.Context(), "k", Range(1), struct{ Tag uint8 }{}, 1, &out), "has no field for member")
		}
		_, err := d.BuildFiles([]File{{"k.bin", binary}}, &BuildOptions{Flags: []string{"-DN"}})
		fails(t, err, "keeps the options")
		_, err = d.BuildFiles([]File{{"k.bin", binary}, {Data: []byte(saxpy)}}, nil)
		fails(t, err, "cannot be linked")
		_, err = d.BuildFiles([]File{{"k.bin", binary[:len(binary)-1]}}, nil)
		fails(t, err, "damaged")
	})
}
