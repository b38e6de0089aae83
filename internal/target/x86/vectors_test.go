package x86_test

// This file tests kernels that keep their own short vectors.

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

// At width 1 a kernel's own vectors reach the selector; at the others they are split and regrouped.
func TestShortVectors(t *testing.T) {
	const source = `
		#pragma OPENCL EXTENSION cl_khr_fp16 : enable
		__attribute__((noinline)) V mirror(V x, int flip) { return flip ? REVERSED(x) : x; }
		kernel void k(global V *out, global const V *in, V given) {
			size_t i = get_global_id(0);
			V a = in[i], b = in[i + 1];
			out += 8 * i;
			out[0] = a * b + given;
			out[1] = a < b ? a - b : max(a, given);
			out[2] = mirror(a, i & 1) / (T)(b.s1 + 1);
			a.s2 = b.s3;
			for (int k = 0; k < i % 3; k++) {
				barrier(CLK_LOCAL_MEM_FENCE);
				a += (V)(b.hi, a.even);
			}
			out[3] = a;
			out[7] = REPEATED((a.s3120 + b.s0011));
			out[4] = CONVERT(WIDE(b) * 3 / 2);
			out[5] = (V)(T)(any(a == b) + 2 * all(a >= b));
			out[6] = CONVERT(SMALL(b) >> 1);
		}`
	const groups = 6
	for _, element := range []struct {
		name string
		size int
		one  uint64 // the bits that make a small positive number of random ones
	}{{"uchar", 1, 0}, {"short", 2, 0}, {"int", 4, 0}, {"ulong", 8, 0}, {"half", 2, 0x4000}, {"float", 4, 0x40000000}, {"double", 8, 0x4000 << 48}} {
		for _, n := range []int{4, 8, 16} {
			t.Run(fmt.Sprint(element.name, n), func(t *testing.T) {
				rng, bytes := rand.New(rand.NewPCG(1, 1)), n*element.size
				in := make([]byte, (groups+1)*bytes)
				for i := 0; i < len(in); i += element.size {
					bits := element.one | rng.Uint64()>>(64-8*element.size+4)
					for j := range element.size {
						in[i+j] = byte(bits >> (8 * j))
					}
				}
				options := fmt.Sprintf("-DT=%s -DV=%[1]s%d -DCONVERT=convert_%[1]s%[2]d -DWIDE=convert_double%[2]d -DSMALL=convert_char%[2]d_sat -DREVERSED(x)=x.s%s -DREPEATED(x)=x.s%s",
					element.name, n, "fedcba9876543210"[16-n:], "3102200313012230"[:n])
				kerneltest.Run(t, kerneltest.Launch{
					Source: source, Options: options, Global: []int{groups}, Local: []int{1}, EveryWidth: true,
					Args: []any{make([]byte, 8*groups*bytes), in, firstBytes(in, bytes)},
				})
			})
		}
	}
}

// firstBytes returns an array, which is passed by value.
func firstBytes(data []byte, n int) any {
	return reflect.ValueOf(data[:n]).Convert(reflect.ArrayOf(n, reflect.TypeFor[byte]())).Interface()
}
