package cpu

// These tests check which variants of a kernel are compiled, and for what local size.

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

func TestFacts(t *testing.T) {
	d := fakeDevice(1, nil)
	const text = "kernel @k(%a ptr.global, %b ptr.global) {\n%x = load i8 @v\nreturn\n}\nglobal @v global size "
	k, memory := load(t, d, text+"4"), make([]byte, 64)
	all := abi.Facts{LocalSize: [3]uint32{8, 1, 1}, ZeroOffset: true, SmallIDs: true, SmallObjects: true, NoAlias: true}
	for name, change := range map[string]func(*device.Launch, *abi.Facts){
		"adjacent":    func(*device.Launch, *abi.Facts) {},
		"null":        func(l *device.Launch, _ *abi.Facts) { l.Args[0].Memory, l.Args[1].Memory = nil, nil },
		"overlap":     func(l *device.Launch, f *abi.Facts) { l.Args[1].Memory, f.NoAlias = memory[31:], false },
		"end pointer": func(l *device.Launch, f *abi.Facts) { l.Args[1].Memory, f.NoAlias = memory[32:32], false },
		"indirect":    func(l *device.Launch, f *abi.Facts) { l.Indirect, f.NoAlias, f.SmallObjects = true, false, false },
		"non-uniform": func(l *device.Launch, f *abi.Facts) { l.Global[0], f.LocalSize = 65, [3]uint32{} },
		"offset":      func(l *device.Launch, f *abi.Facts) { l.Offset[1], f.ZeroOffset = 1, false },
		"large":       func(l *device.Launch, f *abi.Facts) { l.Global[2], f.SmallIDs = 1<<31, false },
		"far": func(l *device.Launch, f *abi.Facts) {
			l.Offset[0], f.ZeroOffset, f.SmallIDs = abi.SmallIDLimit-8, false, false
		},
	} {
		l, want := line(64, 8, device.Arg{Memory: memory[:32]}, device.Arg{Memory: memory[32:]}), all
		if change(l, &want); k.facts(l) != want {
			t.Errorf("%s: got %+v", name, k.facts(l))
		}
	}
	const keeper = "kernel @k() {\n%p = load ptr.global @v\nstore %p, i32 1\nreturn\n}\nglobal @v global size 8"
	if load(t, d, keeper).facts(line(8, 8)).NoAlias {
		t.Error("NoAlias, though it follows a pointer in a variable")
	}
}

func TestVariantsAreCapped(t *testing.T) {
	eachTarget(t, func(t *testing.T, d device.Device) {
		k := load(t, d, "kernel @k(%out ptr.global) {\n%n = query i64 localsize 0\nstore %out, %n\nreturn\n}")
		out := alloc(t, d, 8)
		for i := range uint64(6 * maxSizedVariants) {
			size := 1 + i%(3*maxSizedVariants)
			if err := k.Run(line(size, size, device.Arg{Memory: out})); err != nil || binary.LittleEndian.Uint64(out) != size {
				t.Fatalf("size %d: got %v, %v", size, out, err)
			}
		}
		if n := len(*k.variants.Load()); n != maxSizedVariants+1 {
			t.Errorf("%d variants", n)
		}
	})
}

func TestBulkyKernelsGetFewerVariants(t *testing.T) {
	body := strings.Repeat("store %out, i8 1 volatile\n", bulkyValues)
	k := load(t, fakeDevice(1, func(*abi.Group) error { return nil }), "kernel @k(%out ptr.global) {\n"+body+"return\n}")
	for size := range uint64(maxSizedVariants) {
		if err := k.Run(line(size+1, size+1, device.Arg{})); err != nil {
			t.Fatal(err)
		}
	}
	if n := len(*k.variants.Load()); n != maxSizedVariants/2+1 {
		t.Errorf("%d variants", n)
	}
}

func TestSuggestLocalSize(t *testing.T) {
	for global, want := range map[[3]uint64][3]uint64{
		{1 << 20, 1, 1}: {256, 1, 1}, {1920, 1080, 1}: {192, 1, 1}, {1000000, 1, 1}: {160, 1, 1}, {1000, 1000, 1}: {250, 1, 1},
		{256, 1, 1}: {32, 1, 1}, {64, 1, 1}: {16, 1, 1}, {1, 1, 1}: {1, 1, 1}, {2 * 1009, 100, 1}: {2018, 1, 1},
		{4, 4, 4096}: {4, 4, 16}, {1, 1 << 16, 1}: {1, 256, 1}, {1 << 40, 1 << 40, 1}: {256, 1, 1},
	} {
		if got := suggestLocalSize(global, 4); got != want {
			t.Errorf("%v: got %v, want %v", global, got, want)
		}
	}
	for n := uint64(1); n < 20000; n += 7 {
		global := [3]uint64{n, n%13 + 1, n%5 + 1}
		local := suggestLocalSize(global, int(n%9)+1)
		if global[0]%local[0]+global[1]%local[1]+global[2]%local[2] != 0 || local[0]*local[1]*local[2] > abi.MaxGroupSize {
			t.Fatalf("%v for %v", local, global)
		}
	}
}
