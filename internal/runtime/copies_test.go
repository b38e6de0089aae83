package runtime

// These tests check that a buffer's bytes follow its commands from one device to another.

import (
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/device"
)

// model gives random commands to random queues, and does the same to plain bytes.
type model struct {
	*fixture
	random  *rand.Rand
	kernel  *Kernel
	buffers []*Mem
	bytes   [][]byte
	last    *Event
}

const modelSize = 4096

func (m *model) n(limit uint64) uint64 { return m.random.Uint64N(limit) }

func (m *model) noise(size uint64) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(m.n(256))
	}
	return data
}

// part returns a buffer or a new sub-buffer, and its bytes in the model.
func (m *model) part(i uint64) (*Mem, []byte) {
	if m.n(2) == 0 {
		return m.buffers[i], m.bytes[i]
	}
	offset, size := m.n(16)*128, 1024+m.n(1024)
	return must(m.buffers[i].NewSubBuffer(0, offset, size)), m.bytes[i][offset:][:size]
}

func (m *model) rect(region [3]uint64, memory []byte) (Rect, box) {
	r := Rect{Origin: [3]uint64{m.n(8), m.n(2), m.n(2)}, RowPitch: region[0] + m.n(2)*m.n(8)}
	r.SlicePitch = r.RowPitch * (region[1] + m.n(2))
	return r, must(r.in(memory, region, "model"))
}

func (m *model) step(q *Queue) {
	first := m.n(uint64(len(m.buffers)))
	buffer, want := m.part(first)
	other, otherWant := m.part((first + 1) % uint64(len(m.buffers)))
	offset, size, region := m.n(4)*128, (1+m.n(4))*128, [3]uint64{1 + m.n(16), 1 + m.n(5), 1 + m.n(4)}
	inBuffer, wantBox := m.rect(region, want)
	host := m.noise(1024)
	inHost, hostBox := m.rect(region, host)
	when, wait := after(m.last), When{After: []*Event{m.last}, Block: true}
	switch m.n(11) {
	case 0:
		m.last = must(q.WriteBuffer(buffer, offset+1, host[:size-1], when))
		copy(want[offset+1:], host[:size-1])
	case 1:
		m.last = must(q.ReadBuffer(buffer, offset, host[:size], wait))
		m.same("read", host[:size], want[offset:][:size])
	case 2:
		m.last = must(q.WriteBufferRect(buffer, inBuffer, inHost, region, host, when))
		m.ok(copyBox(&wantBox, &hostBox))
	case 3:
		got := slices.Clone(host)
		m.last = must(q.ReadBufferRect(buffer, inBuffer, inHost, region, got, wait))
		m.ok(copyBox(&hostBox, &wantBox))
		m.same("rectangle", got, host)
	case 4:
		m.last = must(q.CopyBuffer(other, buffer, 3, offset, size, when))
		copy(want[offset:][:size], otherWant[3:])
	case 5:
		inOther, otherBox := m.rect(region, otherWant)
		m.last = must(q.CopyBufferRect(other, buffer, inOther, inBuffer, region, when))
		m.ok(copyBox(&wantBox, &otherBox))
	case 6:
		pattern := host[:1<<m.n(8)]
		m.last = must(q.FillBuffer(buffer, pattern, offset, size, when))
		fill(want[offset:][:size], pattern)
	case 7, 8:
		flags := []uint64{cl.MapRead, cl.MapWrite, cl.MapWriteInvalidateRegion}[m.n(3)]
		mapped, _, err := q.MapBuffer(buffer, flags, offset, size, wait)
		if m.ok(err); flags != cl.MapWriteInvalidateRegion {
			m.same("map", mapped, want[offset:][:size])
		}
		if flags != cl.MapRead {
			copy(mapped, host)
			copy(want[offset:], mapped)
		}
		m.last = must(q.Unmap(buffer, Address(mapped), When{}))
	case 9:
		m.last = must(q.Migrate([]*Mem{buffer}, m.n(2)*cl.MigrateMemObjectHost, when))
	default:
		m.ok(m.kernel.SetMem(0, buffer))
		m.last = must(q.Launch(m.kernel, line(size), when))
		for i := range size {
			want[i]++
		}
	}
}

func TestMemoryFollowsCommands(t *testing.T) {
	eachMix(t, func(f *fixture, queues []*Queue) {
		m := &model{fixture: f, random: rand.New(rand.NewPCG(1, 2)), kernel: f.kernel(increment, ""), last: must(f.queue.Marker(When{}))}
		for _, flags := range []uint64{cl.MemCopyHostPtr, cl.MemUseHostPtr, cl.MemAllocHostPtr | cl.MemCopyHostPtr} {
			data := m.noise(modelSize)
			m.bytes = append(m.bytes, slices.Clone(data))
			m.buffers = append(m.buffers, must(f.context.NewBuffer(nil, flags, modelSize, data)))
		}
		queues = append(queues, f.newQueue(cl.QueueOutOfOrderExecModeEnable|cl.QueueProfilingEnable))
		for range 1000 {
			m.step(queues[m.n(uint64(len(queues)))])
		}
		f.ok(Wait(m.last))
		for i, buffer := range m.buffers {
			f.same("at the end", f.read(buffer), m.bytes[i])
		}
	})
}

func TestDevicesShareABufferByParts(t *testing.T) {
	eachMix(t, func(f *fixture, queues []*Queue) {
		whole, want := f.buffer(ramp(256*len(queues))), ramp(256*len(queues))
		var group sync.WaitGroup
		for i, q := range queues {
			k := f.kernelWith(increment, must(whole.NewSubBuffer(0, uint64(256*i), 256)))
			group.Go(func() {
				for range 20 {
					must(q.Launch(k, line(256), When{}))
				}
				must(q.Marker(blocking))
			})
		}
		group.Wait()
		for i := range want {
			want[i] += 20
		}
		f.same("the whole", f.read(whole), want)
	})
}

func TestLargeTransfers(t *testing.T) {
	eachGPU(t, func(t *testing.T, m machine) {
		const size = 9<<20 + 77
		f, want := newFixtureOf(t, m.gpu), ramp(size)
		buffer := f.buffer(want)
		f.same("linear", f.read(buffer), want)
		for _, region := range [][3]uint64{{3<<20 + 1, 2, 1}, {1000, 900, 8}, {100, 30, 1500}} {
			inBuffer := Rect{Origin: [3]uint64{5, 0, 0}, RowPitch: region[0] + 9, SlicePitch: (region[0] + 9) * (region[1] + 1)}
			host := ramp(int(volume(region)) + 1)[1:]
			must(f.queue.WriteBufferRect(buffer, inBuffer, Rect{}, region, host, When{}))
			to, from := must(inBuffer.in(want, region, "")), must(Rect{}.in(host, region, ""))
			f.ok(copyBox(&to, &from))
			got := make([]byte, len(host))
			must(f.queue.ReadBufferRect(buffer, inBuffer, Rect{}, region, got, blocking))
			f.same("rectangle", got, host)
			f.same("around it", f.read(buffer), want)
		}
		must(f.queue.FillBuffer(buffer, ramp(32), 32, 5<<20+32, When{}))
		fill(want[32:][:5<<20+32], ramp(32))
		f.same("fill", f.read(buffer), want)

		// This is how programs get pinned memory.
		pinned, _, err := f.queue.MapBuffer(must(f.context.NewBuffer(nil, cl.MemAllocHostPtr, size, nil)), cl.MapWrite, 0, size, blocking)
		f.ok(err)
		f.equal(f.queue.stream.CopyWaits(device.Place{Host: pinned}, device.Place{}, device.Linear(size)), false)
		must(f.queue.ReadBuffer(buffer, 0, pinned, When{}))
		must(f.queue.WriteBuffer(buffer, 1, pinned[:size-1], blocking))
		f.same("by way of pinned memory", f.read(buffer)[1:], want[:size-1])
	})
}
