package cpu

// Hot variants where random kernels never go: against guard pages, with ids and counters that wrap, and
// in buffers of gigabytes.

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

const edgeItems = 128

// edgeLaunch has the arguments out, in, n and far.
func edgeLaunch(out, in []byte, far int) *device.Launch {
	return line(edgeItems, edgeItems/2, device.Arg{Memory: out}, device.Arg{Memory: in},
		device.Arg{Value: binary.LittleEndian.AppendUint32(nil, 101)}, device.Arg{Value: binary.LittleEndian.AppendUint64(nil, uint64(far))})
}

// agreeWhenHot compares what hot variants give with what the interpreter does.
func agreeWhenHot(t *testing.T, source string, results func(k *kernel) ([]byte, error)) {
	t.Helper()
	built, log, err := compile.Build(compile.Source{Text: source}, nil)
	if err != nil {
		t.Fatal(log)
	}
	plain := *built
	plain.Optimise = false
	want, err := results(loadProgram(t, New(Options{Target: "interp", Threads: 1}), &plain))
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range nativeEngines() {
		for _, tuning := range []abi.Tuning{{Width: 1}, {Width: 16}, abi.OtherChoices(8)} {
			hot := *built
			hot.Debug = compile.Debug{Hot: true, Eager: true, Tuning: tuning}
			if got, err := results(loadProgram(t, New(Options{Target: e.name, Threads: 1}), &hot)); err != nil {
				t.Errorf("%s, %+v: %v", e.name, tuning, err)
			} else if !bytes.Equal(got, want) {
				t.Errorf("%s, %+v: the results differ from the interpreter's", e.name, tuning)
			}
		}
	}
}

func scramble(memory []byte, seed int) {
	for i := range memory {
		memory[i] = byte(i*i>>3+i+seed) & 0x3f // which is no part of a NaN
	}
}

func TestHotVariantsStayWithinTheirBuffers(t *testing.T) {
	sizes := map[string]int{"uchar": 1, "ushort": 2, "uint": 4, "float": 4, "ulong": 8}
	for name, test := range map[string]struct {
		element string
		offset  uint64
		body    string
	}{
		"bytes of a record":              {"uchar", 0, "s = AT(3*x) + AT(3*x+1);"},
		"bytes of a word":                {"uchar", 0, "s = AT(4*x) + AT(4*x+2);"},
		"some lanes update a byte":       {"uchar", 0, "if (x % 5 != 2 && x < n) { AT(3*x+2) = AT(3*x) + 1; }"},
		"overlapping windows":            {"ushort", 0, "if (x > 2 && x < n) s = AT(x/2) + AT(x/2+1) + AT(x^5);"},
		"two patterns":                   {"uint", 0, "s = AT(x/4*3) + AT((x&3)*7);"},
		"a window that lane 0 misses":    {"uint", 0, "if (x >= 3 && x < n) { AT((x-3)^6) += 1; }"},
		"scattered words":                {"uint", 0, "uint j = x*x%97*3; s = AT(j) + 2*AT(j+1) + 3*AT(j+2);"},
		"scattered bytes":                {"uchar", 0, "uint j = x*x%97*3; if (x&1) s = AT(j) + 2*AT(j+1) + 3*AT(j+2);"},
		"scattered longs":                {"ulong", 0, "uint j = x*x%97*5; if (x%3) s = AT(j) + 2*AT(j+1) + 3*AT(j+2) + AT(j+4);"},
		"a row walk":                     {"uint", 0, "for (int k = 0; k < n; k++) s = s*3 + AT(x*n+k);"},
		"a row walk each way":            {"uchar", 0, "for (int k = n; k > 0; k--) s = s*3 + AT(x*n+k); for (int k = 0; k <= n; k++) s = s*3 + AT(x*n+n-k);"},
		"a row walk downward":            {"uint", 0, "for (int k = 0; k < n; k++) s = s*3 + AT(-(int)x*(int)n-k);"},
		"negative strides":               {"uint", 0, "s = AT(-2*(int)x) + 3*AT(-2*(int)x+1) + 5*AT(n-x+100u);"},
		"a grid stride":                  {"ushort", 0, "for (uint k = x; k < n*9; k += get_global_size(0)) AT(k) += k;"},
		"a guarded column walk":          {"uint", 0, "if (x < n) for (uint k = 0; k < 11; k++) s = s*3 + AT(k*300+x);"},
		"a counter near 2^32":            {"uint", 0, "for (uint k = 0xffffff00u + x; k < 0xffffffc0u; k += 64) s = s*3 + AT(k - 0xffffff00u);"},
		"a counter near 2^31":            {"uint", 0, "for (int k = 0x7fffff00 + x; k < 0x7fffffc0; k += 64) s = s*3 + AT(k - 0x7fffff00);"},
		"a counter that passes 2^31":     {"uint", 0, "for (uint k = 0x7ffffff0u; k != 0x7ffffff0u + n; k++) s += AT(x*128 + k - 0x7ffffff0u);"},
		"a counter that passes 2^32":     {"uchar", 0, "for (uint k = -n; k != 7; k++) AT(x*128 + k + n) += k;"},
		"a counter from -2^31":           {"uint", 0, "for (int k = INT_MIN; k < INT_MIN + (int)(x%19); k++) s += AT(x*32 + ((uint)k - 0x80000000u));"},
		"rows that start apart":          {"uint", 0, "for (uint k = x; k < x + 5; k++) s = s*5 + AT(k*2 + x*40);"},
		"ids just below 2^31":            {"uint", 1<<31 - 1<<16 - 200, "int i = g; s = AT(i % 64) + 3*AT(i / 64 - 33550000) + 5*AT((i ^ 3) & 255) + i / (int)n;"},
		"ids that pass 2^31":             {"uint", 1<<31 - 70, "int i = g; s = AT(i % 64) + 3*AT(i % (int)n) + 5*AT((i >> 6) & 255) + AT(i / 1000 % 7); if (i < 0) s++;"},
		"ids that pass 2^32":             {"uint", 1<<32 - 70, "uint i = g; s = AT(i % 100) + 3*AT(i / n % 50) + 5*AT(min(i, 50u)); if (i < 9) s++;"},
		"ids that pass 2^63":             {"uint", 1<<63 - 70, "s = AT(g % n) + 3*AT(g / 64 % 16) + AT((long)g % 100); if ((long)g < 0) s++;"},
		"negative quotients":             {"uint", 0, "int i = x - 67; s = AT(i / 32) + 3*AT(i % 32) + 5*AT(i >> 5) + 7*AT(i / (int)-n) + AT(i % (int)-n);"},
		"a grid stride near 2^32":        {"uint", 1<<32 - 400, "for (uint i = g; i < 0xfffffff0u && i > 1000; i += 64) s += AT(i & 511);"},
		"a grid stride that passes 2^32": {"uint", 1<<32 - 400, "for (size_t i = g; i < 0x100000100; i += 64) s = s*3 + AT(i - 0xfffffe00);"},
		"strides that wrap":              {"uint", 0, "s = AT(x * 0x1000000u / 0x400000u) + AT((x << 28) >> 26) + AT((int)(x << 27) >> 27);"},
		"a bundle": {"float", 0, `float4 v = (float4)(AT(4*x), AT(4*x+1), AT(4*x+2), AT(4*x+3));
			if (x < n) { v = as_float4(as_uint4(v) ^ 5); AT(4*x) = v.x; AT(4*x+1) = v.y; AT(4*x+2) = v.z; AT(4*x+3) = v.w; }`},
		"clamped records":             {"uint", 0, "int i = clamp((int)x - 3, 0, (int)n); s = AT(3*i) + 2*AT(3*i+1);"},
		"a trip reads the one before": {"uint", 0, "for (uint k = 1; k < n; k++) AT(x*128 + k) += AT(x*128 + k - 1);"},
		"a trip writes a later one":   {"uint", 0, "for (uint k = 0; k < n; k++) AT(x*256 + k + (x & 7)) = AT(x*256 + k) * 3;"},
	} {
		t.Run(name, func(t *testing.T) {
			source := fmt.Sprintf(`kernel void k(global int *out, global %s *in, uint n, long far) {
				size_t g = get_global_id(0);
				uint x = g - get_global_offset(0), s = 0;
				in += far; %s FINISH }`, test.element, test.body)
			run := func(k *kernel, out, in []byte, far int) error {
				l := edgeLaunch(out, in, far)
				l.Offset[0] = test.offset
				return k.Run(l)
			}
			lowest, highest := indexRange(t, source, run)
			size := (highest - lowest + 1) * sizes[test.element]
			var region hostmem.Guarded
			pages, err := region.Reserve(size)
			if err != nil {
				t.Fatal(err)
			}
			defer region.Free()
			agreeWhenHot(t, "#define AT(i) in[i]\n#define FINISH out[x] = s;\n"+source, func(k *kernel) (all []byte, err error) {
				for _, in := range [][]byte{pages[:size], pages[len(pages)-size:]} {
					scramble(in, 0)
					out := alloc(t, nil, 4*edgeItems)
					if err := run(k, out, in, -lowest); err != nil {
						return nil, err
					}
					all = slices.Concat(all, out, in)
				}
				return all, nil
			})
		})
	}
}

// indexRange returns the least and the greatest index that a kernel gives to AT.
func indexRange(t *testing.T, source string, run func(k *kernel, out, in []byte, far int) error) (lowest, highest int) {
	t.Helper()
	const probe = `int note(global int *range, int i) { range[0] = min(range[0], i); range[1] = max(range[1], i); return 0; }
		#define AT(i) in[note(out, i)]
		#define FINISH
		`
	found := alloc(t, nil, 8)
	binary.LittleEndian.PutUint64(found, 1<<63|math.MaxInt32)
	if err := run(loadSource(t, New(Options{Target: "interp", Threads: 1}), probe+source), found, alloc(t, nil, 8), 0); err != nil {
		t.Fatal(err)
	}
	return int(int32(binary.LittleEndian.Uint32(found))), int(int32(binary.LittleEndian.Uint32(found[4:])))
}

func TestHotVariantsIndexHugeBuffers(t *testing.T) {
	const stretch = 1 << 16
	for size, far := range map[int]int{abi.SmallObjectLimit: abi.SmallObjectLimit - stretch, 1<<31 + stretch: 1<<31 - 40, 1<<32 + stretch: 1<<32 - 32} {
		in, err := hostmem.NewSparse(uint64(size), false)
		if err != nil {
			t.Skip(err)
		}
		t.Cleanup(in.Free)
		scramble(in[:stretch], 0)
		scramble(in[size-2*stretch:], 1)
		for _, body := range []string{
			"uint i = u + x; s = in[i] + in[i^3] + in[i/2*2];",
			"for (uint k = 0; k < n; k++) s = s*3 + in[u + x*n + k];",
			"for (uint k = u; k != u + n; k++) s += in[k];",
			"for (uint k = 0; k < n; k++) s += in[u + k - x];",
			"uint j = u + x*x%97*4; s = in[j] + 2*in[j+1] + 3*in[j+2] + in[j+3u];",
			"uint j = u/4 + x*x%97*4; s = w[j] + 2*w[j+1] + 3*w[j+2] + w[j+3u];",
			"uint j = (x & 1) * (u/4 - 999) + x*2; s = w[j] + 2*w[j+1];",
			"uint j = u + 3*x; if (x > 5) s = in[j] + 2*in[j+1] + 3*in[j+2];",
			"s = in[(ulong)x * (far/128)] + in[(ulong)x * (far/128) + 1];",
			"in += far; s = in[-(int)x] + in[-(long)x*(long)(far/128)] + in[-(long)far + x];",
			"for (uint k = 0; k < 16; k++) s = s*3 + in[k * (far/16) + x];",
		} {
			t.Run(fmt.Sprintf("%#x/%s", size, body), func(t *testing.T) {
				agreeWhenHot(t, `kernel void k(global uint *out, global const uchar *in, uint n, ulong far) {
					global const uint *w = (global const uint *)in;
					uint u = far, x = get_global_id(0), s = 0;`+body+"out[x] = s; }", func(k *kernel) ([]byte, error) {
					out := alloc(t, nil, 4*edgeItems)
					return out, k.Run(edgeLaunch(out, in, far))
				})
			})
		}
	}
}
