package runtime

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/cl"
)

// reload builds a program again from its binary.
func (f *fixture) reload(p *Program) *Program {
	f.Helper()
	loaded := must(f.load(p.Binary()))
	f.ok(loaded.Build("", nil))
	return loaded
}

// These are linkExample as each format was first written. Never write them again.
func TestOldBinariesLoad(t *testing.T) {
	f := newFixture(t)
	for name, hasSPIRV := range map[string]bool{"testdata/version1.bin": false, "testdata/version2.bin": true} {
		p := must(f.load(must(os.ReadFile(name))))
		f.ok(p.Build("", nil))
		f.equal(f.answerOf(p), int32(42))
		for _, u := range p.builds[0].given.units {
			f.equal(u.module != nil, hasSPIRV)
		}
	}
}

func TestBinaryAnswersAsSourceDoes(t *testing.T) {
	f := newFixture(t)
	p := f.context.NewProgram("test.cl", `
		typedef float real;
		typedef union { char c; long l; } either;
		global int unused[10];
		kernel void second(volatile local ushort3 *a, constant real *restrict b, const global either *c, either d, uchar e) {}
		__attribute__((vec_type_hint(uint4), reqd_work_group_size(2, 1, 1)))
		kernel void first(write_only image3d_t i, sampler_t s) { local int tile[5]; tile[get_local_id(0)] = 1; }`)
	f.ok(p.Build("-cl-std=CL2.0 -cl-kernel-arg-info", nil))
	answers := func(p *Program) []any {
		all := []any{must(p.Info(cl.ProgramKernelNames)), must(p.BuildInfo(f.device, cl.ProgramBuildGlobalVariableTotalSize))}
		for _, k := range must(p.NewKernels()) {
			all = append(all, must(k.Info(cl.KernelAttributes)), *k.function.Kernel, must(k.WorkGroupInfo(nil, cl.KernelLocalMemSize)))
			for i := range k.function.Params {
				for param := uint32(cl.KernelArgAddressQualifier); param <= cl.KernelArgName; param++ {
					all = append(all, must(k.ArgInfo(uint32(i), param)))
				}
			}
		}
		return all
	}
	loaded := f.reload(p)
	f.equal(loaded.builds[0].given.units[0].module != nil, true)
	f.equal(answers(loaded), answers(p))
}

func TestBinaryOfWhatSPIRVLacks(t *testing.T) {
	f := newFixture(t)
	var params []string
	for i := range 300 {
		params = append(params, fmt.Sprint("int a", i))
	}
	for _, source := range []string{
		`struct node { global struct node *next; int n; }; global struct node ring = {&ring, 42};
		 kernel void answer(global int *out) { *out = ring.next->next->n; }`,
		`int last(` + strings.Join(params, ",") + `) { return a299; }
		 kernel void answer(global int *out) { *out = last(` + strings.Repeat("0,", 299) + `42); }`,
		`constant sampler_t a = CLK_FILTER_LINEAR, b = CLK_FILTER_NEAREST;
		 kernel void pick(global float4 *out, image2d_t image, int n) { *out = read_imagef(image, n ? a : b, (float2)1); }
		 kernel void answer(global int *out) { *out = 42; }`,
	} {
		p := f.context.NewProgram("test.cl", source)
		f.ok(p.Build("-cl-std=CL2.0", nil))
		loaded := f.reload(p)
		f.equal(must(loaded.KernelNames()), must(p.KernelNames()))
		f.equal(f.answerOf(loaded), int32(42))
	}
}

func TestStoredObjectsLink(t *testing.T) {
	f := newFixture(t)
	const shared = "typedef struct { int a, b; } pair; pair swap(pair); kernel void add(global int *, pair); int twice(int);\n"
	var fresh, stored []*Program
	for _, source := range []string{
		`constant int table[] = {1, 2, 20}; constant int *constant end = table + 2;
		 inline int twice(int x) { return 2 * x; }
		 pair swap(pair p) { return (pair){p.b, p.a}; }
		 kernel void add(global int *out, pair p) { *out += p.a; }`,
		`extern constant int *constant end; extern int third(void);
		 kernel void answer(global int *out) { *out = twice(*end); add(out, swap((pair){0, third()})); }`,
		`extern constant int table[]; int third(void) { return table[1]; }`,
	} {
		p := f.context.NewProgram("", shared+source)
		f.ok(p.Compile("", nil, nil))
		fresh, stored = append(fresh, p), append(stored, must(f.load(p.Binary())))
	}
	for _, inputs := range [][]*Program{stored, {stored[0], fresh[1], fresh[2]}, {fresh[0], stored[1], stored[2]}} {
		f.equal(f.answerOf(f.reload(must(f.context.Link(inputs, "")))), int32(42))
	}
}

// FuzzBinary checks that any binary is refused, fails to build with a reason, or builds. It mends
// the checksum, which would stop every change.
func FuzzBinary(fuzz *testing.F) {
	fuzz.Add(must(os.ReadFile("testdata/version1.bin")))
	fuzz.Add(must(os.ReadFile("testdata/version2.bin")))
	seeds := newFixture(fuzz)
	for _, source := range []string{
		"kernel void k(global int *p) { *p = 1; }",
		"typedef struct { char c; float2 f[2]; } s; constant s t = {1}; kernel void k(global s *p, s q) { *p = q.c ? t : q; }",
		"kernel void k(global float4 *p, image2d_t i) { local int l[4]; for (int n = 0; n < l[1]; n++) p[n] = sin(read_imagef(i, (int2)n)); }",
	} {
		fuzz.Add(seeds.build(source, "").Binary())
	}
	fuzz.Fuzz(func(t *testing.T, data []byte) {
		if data = bytes.Clone(data); len(data) >= binaryHeaderSize {
			binary.LittleEndian.PutUint32(data[binaryHeaderSize-4:], crc32.ChecksumIEEE(data[binaryHeaderSize:]))
		}
		f := newFixture(t)
		p, err := f.load(data)
		if err != nil {
			return
		}
		defer func() { f.ok(p.Release()) }()
		if err := p.Build("", nil); err != nil {
			if log := fmt.Sprint(err, must(p.BuildInfo(f.device, cl.ProgramBuildLog))); strings.Contains(log, "internal compiler error") {
				t.Fatal(log)
			}
			return
		}
		for _, k := range must(p.NewKernels()) {
			f.ok(k.Release())
		}
	})
}
