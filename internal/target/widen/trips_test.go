package widen_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

func TestLongLoopsOfFewWorkItems(t *testing.T) {
	rng, in := rand.New(rand.NewPCG(1, 1)), make([]uint32, 1024)
	for i := range in {
		in[i] = rng.Uint32()
	}
	for body, wide := range map[string]bool{
		"sum += in[i];":                                                              true,
		"sum = min(sum - 1, in[i]);":                                                 false,
		"top = max(top, (int)in[i]); sum ^= in[i + 1] * i;":                          true,
		"if (((global const uchar *)in)[i] > 99) sum++;":                             true,
		"out[i] = out[i] * 3 + (in[i] >> x);":                                        true,
		"*to++ = *from++ / 7 + 1;":                                                   true,
		"((global short *)out)[i] = convert_short_sat(in[i] * 1e-5f);":               true,
		"if (in[i] & 4) out[i] = in[i] / 3;":                                         true,
		"if (in[i] & 4) { out[i]++; sum += in[i + 2]; } else if (i & 1) out[i] = 7;": true,
		"uint at = i - 3 - x * 200; if (at < n) top += in[at];":                      true,
		"if (in[i] & 4) { out[i] = 1; top = i; }":                                    false,
		"if (sum & 4) out[i] = 1; sum += in[i];":                                     false,
		"if (in[i] & 4) out[i] = sum; else sum += in[i + 1];":                        false,
		"if (in[i] & 4) *to++ = in[i];":                                              false,
		"out[i] = sum += in[i];":                                                     false,
		"out[i + 1] = out[i] + in[i];":                                               false,
		"top = sum; sum += in[i];":                                                   true,
		"sum += in[i]; top += sum;":                                                  false,
		"sum ^= in[i]; top = max(top, (int)sum);":                                    false,
		"sum = as_uint(as_float(sum) + (in[i] >> 3));":                               false,
		"sum = in[i] & 1 ? sum + in[i] : 0;":                                         false,
	} {
		loop := `int top = -5; global const uint *from = in + x * 200; global uint *to = out + x * 200;
			for (int i = x * 200; i < (int)(x * 200 + n); i++) {` + body + "} out[x * 200 + 199] = sum + top;"
		if text := widenHotAt(t, loop, 1); strings.Contains(text, "x16") != wide {
			t.Errorf("%s: want vectors: %v, in\n%s", body, wide, text)
		}
		for _, n := range []uint32{16, 17, 64, 99} {
			t.Run(fmt.Sprint(body, n), func(t *testing.T) {
				kerneltest.Run(t, kerneltest.Launch{
					Source: "kernel void k(global uint *out, global const uint *in, global const uint *size) { uint x = get_global_id(0), n = *size, sum = 0;" + loop + "}",
					Global: []int{2}, Local: []int{1}, Args: []any{make([]uint32, 400), in, []uint32{n}},
				})
			})
		}
	}
}

// Four registers of trips have more lanes than any vector of the language.
func TestCounterAsAValueInManyTripsAtOnce(t *testing.T) {
	const trips = 1024
	out := make([]int32, trips)
	kerneltest.Each(t, kerneltest.Launch{
		Source: "kernel void k(global int *out) { for (int i = 0; i < 1024; i++) out[i] = i * i; }",
		Global: []int{1}, Args: []any{out},
	}, func(t *testing.T) {
		for i, got := range out {
			if got != int32(i*i) {
				t.Fatalf("out[%d] is %d", i, got)
			}
		}
	})
}
