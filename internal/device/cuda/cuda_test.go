package cuda

import (
	"testing"
	"testing/fstest"

	"github.com/trefoil-cl/trefoil/internal/device"
)

func TestCensus(t *testing.T) {
	file := func(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }
	machine := func(changes fstest.MapFS) fstest.MapFS {
		root := fstest.MapFS{
			"etc/ld.so.cache": file("libc.so.6\x00libcuda.so.1\x00"), "dev/nvidiactl": file(""), "dev/nvidia0": file(""), "dev/nvidia1": file(""),
			"proc/driver/nvidia/gpus/a/information": file(""), "sys/bus/pci/devices/a/device": file("0x2330\n"),
			"proc/driver/nvidia/gpus/b/information": file(""),
		}
		for name, f := range changes {
			if root[name] = f; f == nil {
				delete(root, name)
			}
		}
		return root
	}
	type env = map[string]string
	for name, test := range map[string]struct {
		root  fstest.MapFS
		env   env
		count int
		sure  bool
	}{
		"two cards":        {machine(nil), nil, 2, true},
		"nothing":          {fstest.MapFS{}, nil, 0, false},
		"container":        {machine(fstest.MapFS{"dev/nvidia0": nil}), nil, 1, true},
		"stale node":       {machine(fstest.MapFS{"dev/nvidia2": file("")}), nil, 2, true},
		"old card":         {machine(fstest.MapFS{"sys/bus/pci/devices/b/device": file("0x1b80\n")}), nil, 2, false},
		"no library":       {machine(fstest.MapFS{"etc/ld.so.cache": nil}), nil, 2, false},
		"library on path":  {machine(fstest.MapFS{"etc/ld.so.cache": nil, "x/libcuda.so.1": file("")}), env{"LD_LIBRARY_PATH": "/y:/x"}, 2, true},
		"hidden":           {machine(nil), env{"CUDA_VISIBLE_DEVICES": ""}, 0, true},
		"one chosen":       {machine(nil), env{"CUDA_VISIBLE_DEVICES": "1"}, 1, true},
		"chosen by UUID":   {machine(nil), env{"CUDA_VISIBLE_DEVICES": "GPU-8932f937"}, 1, true},
		"one that is not":  {machine(nil), env{"CUDA_VISIBLE_DEVICES": "0,7"}, 2, false},
		"one chosen twice": {machine(nil), env{"CUDA_VISIBLE_DEVICES": "0,0"}, 2, false},
	} {
		count, sure := census(test.root, func(name string) (string, bool) {
			value, ok := test.env[name]
			return value, ok
		})
		if count != test.count || sure != test.sure {
			t.Errorf("%s: got %d, %v; want %d, %v", name, count, sure, test.count, test.sure)
		}
	}
}

func TestSuggestLocalSize(t *testing.T) {
	for global, want := range map[[3]uint64][3]uint64{
		{1 << 24, 1, 1}: {256, 1, 1}, {1024, 1, 1}: {64, 1, 1}, {1e6, 1, 1}: {250, 1, 1}, {1000003, 1, 1}: {1, 1, 1},
		{4096, 4096, 1}: {64, 4, 1}, {1920, 1080, 1}: {64, 4, 1}, {1, 1 << 20, 1}: {1, 256, 1}, {1, 1, 1 << 20}: {1, 1, 64},
		{4, 4, 1 << 16}: {4, 4, 16}, {7, 1, 1}: {7, 1, 1}, {509 * 1021, 1, 1}: {509, 1, 1},
	} {
		if got := suggestLocalSize(global, 132); got != want {
			t.Errorf("%v: got %v, want %v", global, got, want)
		}
	}
}

func TestPiecesCoverABox(t *testing.T) {
	for _, size := range []device.Extent{{1000, 1, 1}, {250, 3, 2}, {30, 7, 3}, {10, 4, 9}, {100, 1, 1}} {
		seen := make([]byte, volume(size))
		parts := cut(transfer{packed(seen, size), device.Place{}, size}, 100)
		for piece, ok := parts.next(); ok; piece, ok = parts.next() {
			if volume(piece.size) > 100 {
				t.Errorf("%v: a piece is %v", size, piece.size)
			}
			for i := range piece.size[1] * piece.size[2] {
				row := moved(piece.to, device.Extent{0, i % piece.size[1], i / piece.size[1]}).Host
				for x := range piece.size[0] {
					row[x]++
				}
			}
		}
		for i, count := range seen {
			if count != 1 {
				t.Fatalf("%v: byte %d is in %d pieces", size, i, count)
			}
		}
	}
}
