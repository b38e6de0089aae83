package kerneltest

// These tests check that a hot variant's known arguments change no result.

import "testing"

// Unsafe maths may multiply by the reciprocal of a constant. It must not start to once an argument is known.
func TestKnownArgumentsChangeNoBitsUnderUnsafeMaths(t *testing.T) {
	const divisor = 7
	out := make([]float32, 256)
	Each(t, Launch{
		Source:  "kernel void k(global float *out, int n) { out[get_global_id(0)] = (float)get_global_id(0) / n; }",
		Options: "-cl-fast-relaxed-math", Global: []int{len(out)}, Args: []any{out, int32(divisor)}, CPUOnly: true,
	}, func(t *testing.T) {
		for i, got := range out {
			if want := float32(i) / divisor; got != want {
				t.Fatalf("%d / %d = %v, want %v", i, divisor, got, want)
			}
		}
	})
}

func TestKnownVectorsAndStructs(t *testing.T) {
	type shape struct {
		rows  int32
		scale float32
		pitch int64
	}
	out := make([]int64, 48)
	Run(t, Launch{
		Source: `typedef struct { int rows; float scale; long pitch; } shape;
		kernel void k(global long *out, shape s, short3 v, char c) {
			int i = get_global_id(0);
			out[i] = i / s.rows * s.pitch + (long)s.scale + v.x * v.z + c + get_num_groups(0) * get_global_size(0);
		}`,
		Global: []int{len(out)}, Local: []int{16}, Args: []any{out, shape{5, 2.5, -1 << 40}, [4]int16{-3, 0, 11}, int8(-2)},
	})
	for i, got := range out {
		if want := int64(i/5)*(-1<<40) + 2 - 33 - 2 + 3*48; got != want {
			t.Errorf("out[%d] = %d, want %d", i, got, want)
		}
	}
}
