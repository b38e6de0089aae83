package widen_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

func TestSmallTablesArePermuted(t *testing.T) {
	rng, in := rand.New(rand.NewPCG(5, 5)), make([]uint32, 4096)
	for i := range in {
		in[i] = rng.Uint32()
	}
	for lookup, permutes := range map[string]bool{
		"out[x] = in[in[x] & 3];":                                                               true,
		"out[x] = in[(in[x] >> 28) + n];":                                                       true,
		"out[x] = in[in[x] % 50 + 1000];":                                                       true,
		"out[x] = in[(uchar)in[x]];":                                                            true,
		"out[x] = in[(in[x] & 7) * 3 + (in[x] >> 30)];":                                         true,
		"out[x] = ((global const char *)in + n)[(uchar)in[x]];":                                 true,
		"out[x] = ((global const ushort *)in + n)[in[x] >> 25];":                                true,
		"out[x] = as_uint(((global const float *)in)[clamp((int)in[x] >> 24, 0, 40)]);":         true,
		"if (in[x] & 64) out[x] = (in + 4090)[in[x] % 6];":                                      true,
		"for (int k = 0; k < 130; k++) out[x] += (in + 31 * k + (n & 1))[in[x + k] & 31];":      true,
		"constant short t[] = {1, -2, 3, 4, 5, 6, 7, 8, 9, 10, 11}; out[x] = t[in[x] % n + 2];": true,
		"out[x] = in[in[x] & 2047];":                                                            false,
		"out[x] = (in + 128)[(char)in[x]];":                                                     false,
		"out[x] = (in + 9)[-(int)(in[x] & 7)];":                                                 false,
	} {
		if text := widenHotAt(t, lookup, 16); strings.Contains(text, "permute") != permutes {
			t.Errorf("%s: want a permutation: %v, in\n%s", lookup, permutes, text)
		}
		t.Run(fmt.Sprint(lookup), func(t *testing.T) {
			kerneltest.Run(t, kerneltest.Launch{
				Source: "kernel void k(global uint *out, global const uint *in, global const uint *size) { uint x = get_global_id(0), n = *size;" + lookup + "}",
				Global: []int{200}, Local: []int{100}, Args: []any{make([]uint32, 200), in, []uint32{9}}, EveryWidth: true,
			})
		})
	}
}
