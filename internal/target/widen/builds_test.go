package widen_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

func TestVectorsBuiltLaneByLane(t *testing.T) {
	rng, in := rand.New(rand.NewPCG(6, 6)), make([]uint32, 4096)
	for i := range in {
		in[i] = rng.Uint32()
	}
	const load = "#define IN(T, i) ((global const T *)in)[x * 4 + i]\n#define OUT(T, i) ((global T *)out)[x * 4 + i]\n"
	for body, want := range map[string]string{
		`float4 a = IN(float4, 0), b = IN(float4, 1), c = IN(float4, 2), d = IN(float4, 3);
			OUT(int4, 0) = as_int4((float4)(a.x, b.x, c.x, d.x)); OUT(int4, 1) = as_int4((float4)(a.w, b.w, c.w, d.w));
			OUT(int4, 2) = as_int4((float4)(d.y, c.y, b.y, a.y));`: "shuffle",
		`long4 a = IN(long4, 0), b = IN(long4, 1), c = IN(long4, 2); OUT(long4, 0) = (long4)(a.z, b.z, c.z, a.z);`: "shuffle",
		`float4 a = convert_float4(IN(int4, 0)), b = convert_float4(IN(int4, 1)), r; float s = in[0] & 7;
			r.x = a.x * s + b.x, r.y = a.y * s + b.y, r.z = a.z * s + b.z, r.w = a.w * s + b.w; OUT(float4, 0) = r;`: "fma f32x4",
		`int4 a = IN(int4, 0), b = IN(int4, 1); OUT(int4, 0) = (int4)(a.x ^ b.y, a.y ^ b.x, a.z ^ b.z, a.w ^ b.w);`: "vector",
		"OUT(uchar16, 0) = shuffle(IN(uchar16, 0), IN(uchar16, 1));":                                                "permute",
		"OUT(short16, 0) = shuffle2(IN(short16, 0), IN(short16, 1), IN(ushort16, 2));":                              "permute",
		"OUT(int4, 0) = shuffle(IN(int16, 0), IN(uint4, 1));":                                                       "permute",
		"OUT(long8, 0) = shuffle2(IN(long8, 0), IN(long8, 1), IN(ulong8, 2));":                                      "permute",
		"OUT(int8, 0) = as_int8(shuffle(IN(float16, 0), IN(uint8, 1)));":                                            "permute",
		`uint t[16]; vstore16(IN(uint16, 0), 0, t); uint4 m = IN(uint4, 1), r;
			r.x = t[m.x & 15], r.y = t[m.y & 15]; t[m.x & 15] = 5; r.z = t[m.z & 15], r.w = t[m.w & 15]; OUT(uint4, 0) = r;`: "vector",
	} {
		body = "\n" + load + body
		if text := widenHotAt(t, body, 1); !strings.Contains(text, want) || want != "vector" && strings.Contains(text, "extract") {
			t.Errorf("%s: want a %s, in\n%s", body, want, text)
		}
		kerneltest.Run(t, kerneltest.Launch{
			Source: "kernel void k(global uint *out, global const uint *in) { uint x = get_global_id(0);" + body + "}",
			Global: []int{64}, Args: []any{make([]uint32, 4096), in}, EveryWidth: true,
		})
	}
}
