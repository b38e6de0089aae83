package cuda_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/device/cuda/cudatest"
	"github.com/trefoil-cl/trefoil/internal/kerneltest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func load(t *testing.T, session device.Session, source string) device.Kernel {
	t.Helper()
	built, log, err := compile.Build(compile.Source{Text: source}, nil)
	if err != nil {
		t.Fatal(log)
	}
	p := must(session.Load(built))
	t.Cleanup(p.Free)
	return must(p.Kernel(built.Module.Func("k")))
}

func TestVariantsAreRationed(t *testing.T) {
	driver := cudatest.New(1)
	k := load(t, must(driver.Cards()[0].Open()), `kernel void k(local int *l) {}`)
	launch := func(groups, size uint64, wantCompiled int) {
		t.Helper()
		k.Prepare(&device.Launch{Dims: 1, Global: [3]uint64{groups * size, 1, 1}, Local: [3]uint64{size, 1, 1},
			Args: []device.Arg{{LocalSize: 4}}, Addresses: []uint64{0}})
		if got := driver.Calls("Load"); got != wantCompiled {
			t.Fatalf("after %d groups of %d there are %d variants, not %d", groups, size, got, wantCompiled)
		}
	}
	launch(1, 1, 1)
	launch(9, 1, 1)
	launch(1, 2, 2)
	launch(1, 3, 3) // one for all
	for range 255 {
		launch(1, 4, 3)
	}
	launch(1, 4, 4)
	for size := range uint64(10) {
		launch(1<<20, 5+size, min(5+int(size), 8))
	}
	if driver.Pushed() != 0 {
		t.Error("a thread is left with the context")
	}
}

func TestGroupSizeFollowsRegisters(t *testing.T) {
	driver := cudatest.New(1)
	session := must(driver.Cards()[0].Open())
	light := load(t, session, `kernel void k(global int *p) { *p = 1; }`)
	if got := light.(device.Limited).MaxGroupSize(); got != 1024 || driver.Calls("Load") != 0 {
		t.Errorf("a light kernel has groups of %d, after %d compilations", got, driver.Calls("Load"))
	}
	heavy := load(t, session, `kernel void k(volatile global int *p) {`+strings.Repeat(`p[*p] += 3;`, 200)+`}`)
	if got := heavy.(device.Limited).MaxGroupSize(); got != 256 {
		t.Errorf("a kernel with 255 registers has groups of %d", got)
	}
}

// The driver takes only a slice pitch that is a whole number of rows.
func TestCopyWithOddPitches(t *testing.T) {
	test := func(t *testing.T, card device.Card) {
		session := must(card.Open())
		defer session.Close()
		memory, stream := must(session.Alloc(64)), must(session.NewStream())
		defer memory.Free()
		defer stream.Close()
		whole, got := device.Place{Address: memory.Address()}, make([]byte, 16)
		box := device.Place{Address: memory.Address() + 1, RowPitch: 3, SlicePitch: 7}
		must(0, stream.Fill(whole, device.Linear(64), []byte{0}))
		must(0, stream.Copy(box, device.Place{Host: []byte("abcdefgh"), RowPitch: 2, SlicePitch: 4}, device.Extent{2, 2, 2}))
		must(0, stream.Copy(device.Place{Host: got}, whole, device.Linear(16)))
		if want := "_ab_cd__ef_gh___"; string(bytes.ReplaceAll(got, []byte{0}, []byte("_"))) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	t.Run("simulated", func(t *testing.T) { test(t, cudatest.New(1).Cards()[0]) })
	t.Run("card", func(t *testing.T) { test(t, kerneltest.Card(t)) })
}

func TestSmallGroupsRunTogether(t *testing.T) {
	for value, test := range map[string]struct {
		grids int
		want  func(x, y int) int
	}{
		"get_global_id(0) + 2 * get_global_id(1)": {2, func(x, y int) int { return x + 2*y }},
		"get_group_id(1)":                         {1, func(_, y int) int { return y }},
		"get_local_size(1)":                       {1, func(_, _ int) int { return 1 }},
	} {
		const width, height = 3, 4099
		driver := cudatest.New(1)
		session := must(driver.Cards()[0].Open())
		k := load(t, session, `kernel void k(global uchar *p) { p[get_global_id(1) * 3 + get_global_id(0)] = `+value+`; }`)
		memory, got := must(session.Alloc(width*height)), make([]byte, width*height)
		must(0, k.Run(&device.Launch{
			Dims: 2, Global: [3]uint64{width, height, 1}, Local: [3]uint64{width, 1, 1},
			Args: []device.Arg{{Memory: got}}, Addresses: []uint64{memory.Address()},
		}))
		must(0, must(session.NewStream()).Copy(device.Place{Host: got}, device.Place{Address: memory.Address()}, device.Linear(len(got))))
		for i, b := range got {
			if want := byte(test.want(i%width, i/width)); b != want {
				t.Fatalf("%s: byte %d is %d, not %d", value, i, b, want)
			}
		}
		if grids := driver.Calls("Launch"); grids != test.grids {
			t.Errorf("%s took %d grids, not %d", value, grids, test.grids)
		}
	}
}
