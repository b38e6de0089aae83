package widen_test

import (
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

func TestLaneByLaneTestsTakeNoVectorApart(t *testing.T) {
	const count = 64
	const source = `kernel void k(global int *out, global const uint16 *in, uint x) {
		uint16 v = in[get_global_id(0)], w = 2 - v;
		float16 f = convert_float16(v);
		out[get_global_id(0)] = (v.s0 == x || v.s5 == x || v.sf == x) + 2 * (v.s1 != w.s1 && v.s2 != w.s2 && v.s9 != w.s9) + 4 * (f.s3 < 1.5f && f.s4 < 1.5f);
	}`
	in, out := make([]uint32, 16*count), make([]int32, count)
	for i := range in {
		in[i] = uint32(i*i/7+i/5) % 3
	}
	kerneltest.Run(t, kerneltest.Launch{Source: source, Global: []int{count}, Args: []any{out, in, uint32(2)}, EveryWidth: true})
	for i, got := range out {
		v, want := in[16*i:], int32(0)
		for bit, holds := range []bool{v[0] == 2 || v[5] == 2 || v[15] == 2, v[1] != 1 && v[2] != 1 && v[9] != 1, v[3] < 2 && v[4] < 2} {
			if holds {
				want |= 1 << bit
			}
		}
		if got != want {
			t.Errorf("out[%d] = %d, want %d", i, got, want)
		}
	}
	if code := generateAt(t, source, 1); strings.Contains(code.Listing, "vpextrd") {
		t.Error(code.Listing)
	}
}
