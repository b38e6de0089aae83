package interp

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

func TestCall(t *testing.T) {
	for name, test := range map[string]struct {
		text       string
		args, want []uint64
	}{
		"phis swap at once": {`func @f(%n i32) i32x2 {
				jump loop
			loop:
				%a = phi i32 entry: 1, loop: %b
				%b = phi i32 entry: 2, loop: %a
				%i = phi i32 entry: 0, loop: %next
				%next = add i32 %i, 1
				%more = slt bool %next, %n
				branch %more, loop, done
			done:
				%v = vector i32x2 %a, %b
				return %v
			}`, []uint64{4}, []uint64{2, 1}},
		"two calls keep both results": {`func @square(%x i32) i32 {
				%y = mul i32 %x, %x
				return %y
			}
			func @f(%x i32) i32 {
				%a = call i32 @square %x
				%b = call i32 @square %a
				%c = sub i32 %b, %a
				return %c
			}`, []uint64{3}, []uint64{72}},
		"lanes": {`func @f(%v i8x4, %c bool) i8x8 {
				%a = insert i8x4 %v, 9 lane 1
				%b = shuffle i8x4 %a, %v lanes 1 5 7 0
				%x = extract i8 %b lane 2
				%s = splat i8x4 %x
				%pick = select i8x4 %c, %b, %s
				%all = shuffle i8x8 %pick, %s lanes 0 1 2 3 4 5 6 7
				return %all
			}`, []uint64{1, 2, 3, 4, 1}, []uint64{9, 2, 4, 1, 4, 4, 4, 4}},
		"permute and mask bits": {`func @f(%v i32x4) i32x2 {
				%p = permute i32x4 %v, %v
				%high = shuffle i32x2 %p, %p lanes 2 3
				%big = slt boolx4 i32x4 2, %v
				%bits = maskbits i32 %big
				%r = insert i32x2 %high, %bits lane 0
				return %r
			}`, []uint64{3, 0, 6, 5}, []uint64{0b1101, 0}},
		"memory is little-endian bytes": {`global @text constant size 8 text "abcdefg"
			global @table constant size 8 align 8 reloc 0 @text 2
			func @f() i16x4 {
				slot $s size 8 align 8
				fill $s, 1, 8
				%p = load ptr.constant @table
				copy $s, %p, 3
				%end = ptradd ptr.private $s, 5
				store %end, i8x3 2
				%all = load i64 $s
				%v = bitcast i16x4 %all
				return %v
			}`, nil, []uint64{0x6463, 0x0165, 0x0201, 0x0202}},
		"masks": {`func @f(%index i32x4, %on boolx4) i16x4 {
				slot $s size 8 align 8
				store $s, i16x4 7
				%mid = ptradd ptr.private $s, 4
				%v = vector i16x4 10, 20, 30, 40
				scatter %mid, %index, %v, %on scale 2
				%g = gather i16x4 %mid, %index, %on scale 2
				%l = maskedload i16x4 $s, %on
				%sum = add i16x4 %g, %l
				maskedstore $s, %sum, %on
				%r = load i16x4 $s
				return %r
			}`, []uint64{0xfffffffe, 1 << 30, 1, 1, 1, 0, 1, 1}, []uint64{20, 7, 47, 80}},
		"atomics": {`global @x global size 8 align 8 hex 05
			func @f() i64x4 {
				%a = atomicrmw i64 @x, -3 smin
				%b = atomiccas i64 @x, 5, 6
				%c = atomiccas i64 @x, -3, 8
				%d = atomicrmw i64 @x, 1 exchange
				atomicstore @x, i32 2
				%e = atomicload i64 @x
				%bc = sub i64 %b, %c
				%v = vector i64x4 %a, %bc, %d, %e
				return %v
			}`, nil, []uint64{5, 0, 8, 2}},
		"spaces": {`global @g global size 4
			global @l local size 4
			func @f() i32x3 {
				slot $p size 4
				%g = spacecast ptr.generic @g
				%l = spacecast ptr.generic @l
				%p = spacecast ptr.generic $p
				%all = vector ptrx3.generic %g, %l, %p
				%global = inspace boolx3 %all global
				%local = inspace boolx3 %all local
				%private = inspace boolx3 %all private
				%a = maskbits i32 %global
				%b = maskbits i32 %local
				%c = maskbits i32 %private
				%v = vector i32x3 %a, %b, %c
				return %v
			}`, nil, []uint64{1, 2, 4}},
	} {
		got, err := Call(ir.MustParse(test.text).Func("f"), test.args...)
		if err != nil || !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, test.want)
		}
	}
}

func reserve(t *testing.T, size int) []byte {
	var memory hostmem.Guarded
	t.Cleanup(memory.Free)
	data, err := memory.Reserve(size)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// launch readies groups of a kernel @k whose one parameter is a page of integers.
func launch(t *testing.T, text string, groups, size uint64, subGroupSize int) (p *Program, group abi.Group, out []int32) {
	m := ir.MustParse(text)
	p, err := Decode(m, m.Func("k"), Options{SubGroupSize: subGroupSize})
	if err != nil {
		t.Fatal(err)
	}
	localSize := [3]uint64{size, 1, 1}
	args, page, local, private := reserve(t, 8), reserve(t, 1), reserve(t, 1), reserve(t, p.PrivateBytes(localSize))
	storeLanes(hostmem.Address(args), []uint64{hostmem.Address(page)}, 8)
	return p, abi.Group{
		Args: hostmem.Address(args), Count: groups, WorkDim: 1,
		Local: hostmem.Address(local), LocalBytes: uint64(len(local)),
		Private: hostmem.Address(private), PrivateBytes: uint64(len(private)),
		GlobalSize: [3]uint64{groups * size, 1, 1}, NumGroups: [3]uint64{groups, 1, 1},
		EnqueuedSize: localSize, LocalSize: localSize,
	}, unsafe.Slice((*int32)(unsafe.Pointer(&page[0])), len(page)/4)
}

func check(t *testing.T, text string, groups, size uint64, subGroupSize int, want ...int32) {
	t.Helper()
	p, group, out := launch(t, text, groups, size, subGroupSize)
	if err := new(Machine).Run(p, &group); err != nil || !slices.Equal(out[:len(want)], want) {
		t.Errorf("got %v, %v; want %v", out[:len(want)], err, want)
	}
}

const prologue = `kernel @k(%out ptr.global) {
	%global = query i64 globalid 0
	%id = trunc i32 %global
	%bytes = mul i64 %global, 4
	%mine = ptradd ptr.global %out, %bytes
`

func TestBarrierInCalleeKeepsPrivateMemory(t *testing.T) {
	check(t, `global @tile local size 16 align 4
		func @reverse(%x i32) i32 {
			%local = query i64 localid 0
			%at = mul i64 %local, 4
			%to = ptradd ptr.local @tile, %at
			store %to, %x
			barrier
			%mirror = sub i64 12, %at
			%from = ptradd ptr.local @tile, %mirror
			%y = load i32 %from
			return %y
		}
		`+prologue+`
			slot $kept size 4 align 4
			store $kept, %id
			%other = call i32 @reverse %id
			%kept = load i32 $kept
			%tens = mul i32 %kept, 10
			%sum = add i32 %tens, %other
			store %mine, %sum
			return
		}`, 2, 4, 0, 3, 12, 21, 30, 47, 56, 65, 74)
}

func TestSubGroupSizeIsAParameter(t *testing.T) {
	text := prologue + `
		%first = subgroupshuffle i32 %id, 0
		store %mine, %first
		return
	}`
	check(t, text, 1, 6, 2, 0, 0, 2, 2, 4, 4)
	check(t, text, 2, 5, 4, 0, 0, 0, 0, 4, 5, 5, 5, 5, 9)
}

// Odd work-items swap among themselves in each iteration, and all must meet again for the next.
func TestSubGroupRejoinsAfterDivergence(t *testing.T) {
	check(t, prologue+`
			%bit = and i32 %id, 1
			%odd = ne bool %bit, 0
			%right = add i32 %id, 1
			%across = xor i32 %id, 2
			jump loop
		loop:
			%x = phi i32 entry: %id, skip: %rotated, swap: %swapped
			%i = phi i32 entry: 0, skip: %next, swap: %next
			%next = add i32 %i, 1
			%done = eq bool %i, 2
			branch %done, exit, body
		exit:
			store %mine, %x
			return
		body:
			%rotated = subgroupshuffle i32 %x, %right
			branch %odd, swap, skip
		skip:
			jump loop
		swap:
			%swapped = subgroupshuffle i32 %rotated, %across
			jump loop
		}`, 1, 4, 4, 0, 1, 2, 3) // 0123 -> 1230 -> 1032 -> 0321 -> 0123
}

func TestAtomicsAcrossMachines(t *testing.T) {
	p, group, out := launch(t, prologue+"%old = atomicrmw i32 %out, 1 add\nreturn\n}", 1000, 16, 0)
	var threads sync.WaitGroup
	for range 4 {
		threads.Go(func() {
			if err := new(Machine).Run(p, &group); err != nil {
				t.Error(err)
			}
		})
	}
	threads.Wait()
	if out[0] != 4*1000*16 {
		t.Errorf("counted %d", out[0])
	}
}

func TestFaults(t *testing.T) {
	tests := map[string]string{
		"store ptr.global 8, i32 1":                        "invalid memory access at address 0x8",
		"%x = load i32 ptr.global 0x8000000000000000":      "invalid memory access",
		"%x = atomicload i32 ptr.global 0x100000000000000": "invalid memory access",
		"copy %out, %out, -1":                              "invalid memory access",
		"unreachable\nafter:":                              "unreachable code",
	}
	if hostmem.HasGuards {
		tests["fill %out, 0, 70000"] = "invalid memory access"
	}
	for line, want := range tests {
		p, group, _ := launch(t, prologue+"%bad = eq bool %id, 5\nbranch %bad, bad, good\ngood:\nreturn\nbad:\n"+line+"\nreturn\n}", 2, 4, 0)
		var fault *Fault
		err := new(Machine).Run(p, &group)
		if !errors.As(err, &fault) || fault.Pos.Line() != 11 || fault.GlobalID[0] != 5 || !strings.Contains(fault.Problem, want) {
			t.Errorf("%s: got %v, want %s on line 11 in work-item 5", line, err, want)
		}
	}
}

func TestUndefinedFunction(t *testing.T) {
	_, err := Call(ir.MustParse("func @g()\nfunc @f() {\ncall @g\nreturn\n}").Func("f"))
	if err == nil || !strings.Contains(err.Error(), "'g' is not defined") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkLoop(b *testing.B) {
	c, err := NewCaller(ir.MustParse(`func @f(%n i32) f32 {
			jump loop
		loop:
			%i = phi i32 entry: 0, loop: %next
			%x = phi f32 entry: 0, loop: %y
			%y = fma f32 %x, 0.5, 1
			%next = add i32 %i, 1
			%more = slt bool %next, %n
			branch %more, loop, done
		done:
			return %y
		}`).Func("f"))
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if _, err := c.Call(1000); err != nil {
			b.Fatal(err)
		}
	}
}
