package cpu

import (
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device"
)

func TestHotKernelsFollowTheirBestAxis(t *testing.T) {
	size, local := [3]uint64{20, 40, 16}, [3]uint64{4, 8, 2}
	for _, test := range []struct {
		name    string
		strides [3]uint64
		before  string
		want    uint8
	}{
		{"rows in dimension 0", [3]uint64{1, 20, 800}, "", 0},
		{"rows in dimension 1", [3]uint64{40, 1, 800}, "", 1},
		{"rows in dimension 2", [3]uint64{640, 16, 1}, "", 2},
		{"a barrier, and short rows in a group", [3]uint64{40, 1, 800}, "barrier(CLK_GLOBAL_MEM_FENCE);", 1},
		{"a volatile load", [3]uint64{40, 1, 800}, "if (*(volatile global int *)out == -1) return;", 0},
		{"printing", [3]uint64{40, 1, 800}, `if (*out == -1) printf("x");`, 0},
	} {
		source := fmt.Sprintf(`int about(int d) { return get_local_id(d) + 3 * get_group_id(d) + 5 * get_num_groups(d) + 7 * get_local_size(d) + 11 * get_global_size(d) + 13 * get_global_offset(d); }
			kernel void k(global int *out) {
				%s
				int at = (get_global_id(0) - 1) * %d + (get_global_id(1) - 2) * %d + (get_global_id(2) - 3) * %d;
				out[at] += about(0) + 1000 * about(1) + 1000000 * about(2);
			}`, test.before, test.strides[0], test.strides[1], test.strides[2])
		for _, target := range Targets()[:len(Targets())-1] {
			t.Run(test.name+"/"+target, func(t *testing.T) {
				d := New(Options{Target: target, Threads: 3})
				k, out := loadSource(t, d, source), buffer(t, d, 4*20*40*16)
				l := device.Launch{Dims: 3, Global: size, Local: local, Offset: [3]uint64{1, 2, 3}, Args: []device.Arg{out}}
				chosen := func() *variant { tiled := l; return k.choose(&tiled) }
				for _, itemTime := range []int64{1, 1e9} { // picoseconds
					if axis := chosen().facts.Axis; axis != 0 {
						t.Fatalf("axis %d before the kernel is hot", axis)
					}
					chosen().heat.itemTime.Store(itemTime)
					if err := k.Run(&l); err != nil {
						t.Fatal(err)
					}
				}
				if axis := chosen().facts.Axis; axis != test.want {
					t.Errorf("axis %d, want %d", axis, test.want)
				}
				for item := range size[0] * size[1] * size[2] {
					var at, want uint64
					for dim, id := range [3]uint64{item % size[0], item / size[0] % size[1], item / size[0] / size[1]} {
						about := id%local[dim] + 3*(id/local[dim]) + 5*(size[dim]/local[dim]) + 7*local[dim] + 11*size[dim] + 13*l.Offset[dim]
						at, want = at+id*test.strides[dim], want+2*about*[3]uint64{1, 1000, 1000000}[dim]
					}
					if got := binary.LittleEndian.Uint32(out.Memory[4*at:]); uint64(got) != want {
						t.Fatalf("out[%d] is %d, want %d", at, got, want)
					}
				}
			})
		}
	}
}

// The first variant, from which the kernel's axes are judged, has no sub-group operation.
func TestLaunchWithSubGroupsIsNotTurned(t *testing.T) {
	const side = 16
	source := `kernel void k(global int *out) {
		int row = get_global_id(0), x = row;
		if (get_local_size(0) >= 8) x = sub_group_reduce_add(x);
		out[row * 16 + get_global_id(1)] = x;
	}`
	options, err := compile.ParseOptions("-cl-std=CL3.0")
	if err != nil {
		t.Fatal(err)
	}
	built, log, err := compile.Build(compile.Source{Text: source}, options)
	if err != nil {
		t.Fatal(log)
	}
	built.Debug.Hot, built.Debug.Eager = true, true
	for _, target := range Targets()[:len(Targets())-1] {
		d := New(Options{Target: target, Threads: 1})
		k, out := loadProgram(t, d, built), buffer(t, d, 4*side*side)
		l := device.Launch{Dims: 2, Global: [3]uint64{side, side, 1}, Args: []device.Arg{out}}
		for _, l.Local = range [][3]uint64{{4, 4, 1}, {8, 8, 1}} {
			if err := k.Run(&l); err != nil {
				t.Fatal(err)
			}
		}
		for i := range uint32(side * side) {
			if got, want := binary.LittleEndian.Uint32(out.Memory[4*i:]), i/side/8*64+28; got != want {
				t.Fatalf("%s: out[%d] is %d, want %d", target, i, got, want)
			}
		}
	}
}
