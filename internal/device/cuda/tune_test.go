package cuda_test

import (
	"encoding/binary"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/device/cuda/cudatest"
)

// The simulator is so slow that a few launches earn a race.
func TestTuningKeepsResults(t *testing.T) {
	driver := cudatest.New(1)
	session := must(driver.Cards()[0].Open())
	k := load(t, session, `kernel void k(global int *sums, local int *row, int step) {
		row[get_local_id(0)] = get_global_id(0) * step;
		barrier(CLK_LOCAL_MEM_FENCE);
		sums[get_global_id(0)] += row[get_local_id(0) ^ 1];
	}`)
	const most = 67 * 64
	memory, stream := must(session.Alloc(4*most)), must(session.NewStream())
	defer stream.Close()
	defer memory.Free()
	onCard, got, want := device.Place{Address: memory.Address()}, make([]byte, 4*most), make([]uint32, most)
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	check(stream.Copy(onCard, device.Place{Host: got}, device.Linear(len(got))))
	check(stream.Wait())
	run := func(items uint64, step uint32) {
		t.Helper()
		check(k.Run(&device.Launch{
			Dims: 1, Global: [3]uint64{items, 1, 1}, Local: [3]uint64{64, 1, 1}, Addresses: []uint64{memory.Address(), 0, 0},
			Args: []device.Arg{{Memory: got}, {LocalSize: 256}, {Value: binary.LittleEndian.AppendUint32(nil, step)}},
		}))
		for i := range uint32(items) {
			want[i] += (i ^ 1) * step
		}
	}
	for launches := 0; driver.Calls("Load") == 1; launches++ {
		if run(most, 3); launches == 10000 {
			t.Fatal("the kernel was never built again")
		}
	}
	for i := range 40 {
		run(most, 3)
		run(most-64*uint64(i%2), 3+uint32(i%3)) // what the new builds assume may not hold
	}
	check(stream.Copy(device.Place{Host: got}, onCard, device.Linear(len(got))))
	for i := range want {
		if sum := binary.LittleEndian.Uint32(got[4*i:]); sum != want[i] {
			t.Fatalf("sum %d is %d, not %d", i, sum, want[i])
		}
	}
}
