package runtime

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/cl"
)

func TestNewBufferErrors(t *testing.T) {
	f := newFixture(t)
	host := make([]byte, 16)
	for _, c := range []struct {
		flags, size uint64
		host        []byte
		want        cl.Code
	}{
		{cl.MemReadOnly | cl.MemWriteOnly, 16, nil, cl.InvalidValue},
		{cl.MemHostNoAccess | cl.MemHostReadOnly, 16, nil, cl.InvalidValue},
		{cl.MemUseHostPtr | cl.MemCopyHostPtr, 16, host, cl.InvalidValue},
		{1 << 40, 16, nil, cl.InvalidValue},
		{0, 0, nil, cl.InvalidBufferSize},
		{0, math.MaxUint64, nil, cl.InvalidBufferSize},
		{cl.MemUseHostPtr, 16, nil, cl.InvalidHostPtr},
		{cl.MemCopyHostPtr, 17, host, cl.InvalidHostPtr},
		{0, 16, host, cl.InvalidHostPtr},
		{cl.MemAllocHostPtr | cl.MemCopyHostPtr, 16, host, cl.Success},
	} {
		f.fails(errOf(f.context.NewBuffer(nil, c.flags, c.size, c.host)), c.want)
	}
	f.fails(errOf(f.context.NewBuffer(Properties{1, 1, 0}, 0, 16, nil)), cl.InvalidProperty)
}

func TestSubBuffers(t *testing.T) {
	f := newFixture(t)
	host := ramp(512)
	parent := must(f.context.NewBuffer(nil, cl.MemUseHostPtr|cl.MemReadOnly|cl.MemHostReadOnly, 512, host))
	sub := must(parent.NewSubBuffer(0, 256, 8))
	f.equal(f.read(sub), host[256:264])
	f.equal(must(sub.Info(cl.MemFlags)), parent.flags)
	f.equal(must(sub.Info(cl.MemHostPtr)), uint64(Address(host[256:])))
	f.fails(errOf(f.queue.WriteBuffer(sub, 0, ramp(1), blocking)), cl.InvalidOperation)

	f.fails(errOf(sub.NewSubBuffer(0, 0, 4)), cl.InvalidMemObject)
	f.fails(errOf(parent.NewSubBuffer(cl.MemReadWrite, 0, 4)), cl.InvalidValue)
	f.fails(errOf(parent.NewSubBuffer(cl.MemHostWriteOnly, 0, 4)), cl.InvalidValue)
	f.fails(errOf(parent.NewSubBuffer(0, 128, math.MaxUint64-100)), cl.InvalidValue)
	f.fails(errOf(parent.NewSubBuffer(0, 0, 0)), cl.InvalidBufferSize)
	f.fails(errOf(parent.NewSubBuffer(0, 64, 4)), cl.MisalignedSubBufferOffset)
	f.fails(errOf(f.queue.CopyBuffer(parent, sub, 250, 0, 8, When{})), cl.MemCopyOverlap)
	f.ok(errOf(f.queue.CopyBuffer(parent, sub, 248, 0, 8, blocking)))
	f.equal(host[256:264], host[248:256])
}

// The sizes are on both sides of those at which work is shared out.
func TestCopyAndFill(t *testing.T) {
	f := newFixture(t)
	for _, size := range []int{128, fillBlock + 384, 2*bytesPerPart + 640} {
		src, dst := f.buffer(ramp(size+256)), f.buffer(make([]byte, size+256))
		want := make([]byte, size+256)
		must(f.queue.CopyBuffer(src, dst, 3, 5, uint64(size), When{}))
		copy(want[5:5+size], ramp(size + 256)[3:])
		if !bytes.Equal(f.read(dst), want) {
			t.Errorf("a copy of %d bytes is wrong", size)
		}
		for _, pattern := range [][]byte{{7}, {0, 0}, ramp(4), ramp(128)} {
			copy(want[128:], bytes.Repeat(pattern, size/len(pattern)))
			must(f.queue.FillBuffer(dst, pattern, 128, uint64(size), When{}))
			pattern[0]++ // the command has its own copy
			if !bytes.Equal(f.read(dst), want) {
				t.Errorf("a fill of %d bytes with a pattern of %d is wrong", size, len(pattern))
			}
		}
		f.ok(src.Release())
		f.ok(dst.Release())
	}
	m := f.buffer(ramp(512))
	f.fails(errOf(f.queue.FillBuffer(m, ramp(3), 0, 6, When{})), cl.InvalidValue)
	f.fails(errOf(f.queue.FillBuffer(m, ramp(256), 0, 256, When{})), cl.InvalidValue)
	f.fails(errOf(f.queue.FillBuffer(m, ramp(4), 2, 4, When{})), cl.InvalidValue)
	f.fails(errOf(f.queue.ReadBuffer(m, math.MaxUint64, ramp(2), When{})), cl.InvalidValue)
	f.fails(errOf(newFixture(t).queue.ReadBuffer(m, 0, ramp(2), When{})), cl.InvalidContext)
}

// Random copies within one buffer, against a model that works byte by byte.
func TestCopyRect(t *testing.T) {
	f := newFixture(t)
	random := rand.New(rand.NewPCG(1, 2))
	const size = 200
	outcomes := map[cl.Code]int{}
	for range 2000 {
		pick := func(from, below uint64) [3]uint64 {
			return [3]uint64{from + random.Uint64N(below), from + random.Uint64N(3), from + random.Uint64N(3)}
		}
		region := pick(1, 5)
		rowPitch := region[0] + random.Uint64N(6)
		slicePitch := rowPitch * (region[1] + random.Uint64N(3))
		from, to := Rect{pick(0, 12), rowPitch, slicePitch}, Rect{pick(0, 12), rowPitch, slicePitch}
		places := func(r Rect) (list []uint64) {
			for i := range volume(region) {
				x, y, z := i%region[0], i/region[0]%region[1], i/region[0]/region[1]
				list = append(list, r.Origin[0]+x+(r.Origin[1]+y)*rowPitch+(r.Origin[2]+z)*slicePitch)
			}
			return list
		}
		sources, targets := places(from), places(to)
		want, code := ramp(size), cl.Success
		switch {
		case max(slices.Max(sources), slices.Max(targets)) >= size:
			code = cl.InvalidValue
		case slices.ContainsFunc(sources, func(place uint64) bool { return slices.Contains(targets, place) }):
			code = cl.MemCopyOverlap
		default:
			for i, place := range targets {
				want[place] = want[sources[i]]
			}
		}
		outcomes[code]++
		m := f.buffer(ramp(size))
		f.fails(errOf(f.queue.CopyBufferRect(m, m, from, to, region, When{})), code)
		if !bytes.Equal(f.read(m), want) {
			t.Fatalf("copying %v from %v to %v is wrong", region, from, to)
		}
		f.ok(m.Release())
	}
	f.equal(len(outcomes), 3)
}

func TestRectWithHost(t *testing.T) {
	f := newFixture(t)
	m, got := f.buffer(ramp(64)), make([]byte, 8)
	inBuffer, region := Rect{[3]uint64{1, 1, 1}, 8, 32}, [3]uint64{2, 2, 1}
	must(f.queue.ReadBufferRect(m, inBuffer, Rect{Origin: [3]uint64{1}, RowPitch: 4}, region, got, blocking))
	f.equal(got, []byte{0, 41, 42, 0, 0, 49, 50, 0})
	must(f.queue.WriteBufferRect(m, inBuffer, Rect{}, region, []byte{1, 2, 3, 4}, blocking))
	f.equal(f.read(m)[40:52], []byte{40, 1, 2, 43, 44, 45, 46, 47, 48, 3, 4, 51})

	f.fails(errOf(f.queue.ReadBufferRect(m, Rect{RowPitch: 1}, Rect{}, region, got, blocking)), cl.InvalidValue, "row pitch")
	f.fails(errOf(f.queue.ReadBufferRect(m, Rect{RowPitch: 4, SlicePitch: 9}, Rect{}, region, got, blocking)), cl.InvalidValue, "multiple")
	f.fails(errOf(f.queue.ReadBufferRect(m, Rect{Origin: [3]uint64{0, 1 << 63}}, Rect{}, region, got, blocking)), cl.InvalidValue)
}

func TestMap(t *testing.T) {
	f := newFixture(t)
	host := ramp(512)
	m := must(f.context.NewBuffer(nil, cl.MemUseHostPtr, 512, host))
	mapped, _, err := f.queue.MapBuffer(m, cl.MapWrite, 100, 100, blocking)
	f.ok(err)
	f.equal(Address(mapped), Address(host[100:]))

	sub := must(m.NewSubBuffer(0, 128, 128))
	f.fails(mapErr(f.queue.MapBuffer(sub, cl.MapWrite, 71, 1, blocking)), cl.InvalidOperation)
	f.ok(mapErr(f.queue.MapBuffer(sub, cl.MapWrite, 72, 1, blocking)))
	f.ok(sub.Release()) // and its mapping with it
	f.ok(mapErr(f.queue.MapBuffer(m, cl.MapWriteInvalidateRegion, 200, 1, blocking)))
	f.fails(mapErr(f.queue.MapBuffer(m, cl.MapRead|cl.MapWriteInvalidateRegion, 0, 1, blocking)), cl.InvalidValue)
	f.equal(must(m.Info(cl.MemMapCount)), uint32(2))

	f.ok(errOf(f.queue.Unmap(m, Address(mapped), When{})))
	f.fails(errOf(f.queue.Unmap(m, Address(mapped), When{})), cl.InvalidValue)
}

func TestSVM(t *testing.T) {
	f := newFixture(t)
	a := must(f.context.SVMAlloc(cl.MemSVMFineGrainBuffer|cl.MemSVMAtomics, 64, 4096))
	f.equal(Address(a)%4096, uintptr(0))
	must(f.queue.SVMFill(a, []byte{1, 2}, When{}))
	must(f.queue.SVMCopy(a[2:4], []byte{8, 9}, blocking))
	f.equal(a[:6], []byte{1, 2, 8, 9, 1, 2})
	f.fails(errOf(f.queue.SVMCopy(a[:8], a[7:15], When{})), cl.MemCopyOverlap)
	f.fails(errOf(f.queue.SVMFill(a[1:3], []byte{1, 2}, When{})), cl.InvalidValue)
	f.fails(errOf(f.queue.SVMMigrate([]uintptr{Address(a[60:])}, []uint64{5}, 0, When{})), cl.InvalidValue)
	f.equal(must(must(f.context.NewBuffer(nil, cl.MemUseHostPtr, 64, a)).Info(cl.MemUsesSVMPointer)), true)

	f.fails(errOf(f.context.SVMAlloc(cl.MemSVMAtomics, 64, 0)), cl.InvalidValue)
	f.fails(errOf(f.context.SVMAlloc(0, 64, 3)), cl.InvalidValue)
	f.fails(f.context.SVMFree(Address(a[1:])), cl.InvalidValue)
	must(f.queue.SVMFree([]uintptr{Address(a)}, nil, blocking))
	f.fails(f.context.SVMFree(Address(a)), cl.InvalidValue)
}
