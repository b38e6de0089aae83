package runtime

// This file has the commands that read, write, copy and fill buffers.

import (
	"math/bits"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// direction is the way that a transfer between a memory object and the host goes.
type direction bool

const (
	toHost   direction = true
	fromHost direction = false
)

// ReadBuffer copies len(host) bytes from a buffer.
func (q *Queue) ReadBuffer(m *Mem, offset uint64, host []byte, when When) (*Event, error) {
	return q.transferBytes(cl.CommandReadBuffer, toHost, m, offset, host, when)
}

// WriteBuffer copies host into a buffer.
func (q *Queue) WriteBuffer(m *Mem, offset uint64, host []byte, when When) (*Event, error) {
	return q.transferBytes(cl.CommandWriteBuffer, fromHost, m, offset, host, when)
}

func (q *Queue) transferBytes(command uint32, way direction, m *Mem, offset uint64, host []byte, when When) (*Event, error) {
	if err := q.checkBuffers(m); err != nil {
		return nil, err
	}
	if host == nil {
		return nil, Errorf(cl.InvalidValue, "the pointer to the host memory is null")
	}
	data, err := m.bytes(offset, uint64(len(host)))
	if err != nil {
		return nil, err
	}
	return q.transfer(command, way, m, linear(data), linear(host), when)
}

// ReadBufferRect copies a region of bytes, rows and slices from a buffer.
func (q *Queue) ReadBufferRect(m *Mem, inBuffer, inHost Rect, region [3]uint64, host []byte, when When) (*Event, error) {
	return q.transferRect(cl.CommandReadBufferRect, toHost, m, inBuffer, inHost, region, host, when)
}

// WriteBufferRect copies a region of bytes, rows and slices into a buffer.
func (q *Queue) WriteBufferRect(m *Mem, inBuffer, inHost Rect, region [3]uint64, host []byte, when When) (*Event, error) {
	return q.transferRect(cl.CommandWriteBufferRect, fromHost, m, inBuffer, inHost, region, host, when)
}

func (q *Queue) transferRect(command uint32, way direction, m *Mem, inBuffer, inHost Rect, region [3]uint64,
	host []byte, when When,
) (*Event, error) {
	if err := q.checkBuffers(m); err != nil {
		return nil, err
	}
	object, err := inBuffer.inWholeRows(m.data, region, "buffer")
	if err != nil {
		return nil, err
	}
	hostBox, err := inHost.inWholeRows(host, region, "host memory")
	if err != nil {
		return nil, err
	}
	return q.transfer(command, way, m, object, hostBox, when)
}

func (q *Queue) transfer(command uint32, way direction, m *Mem, object, host box, when When) (*Event, error) {
	if err := q.checkWaitList(when.After); err != nil {
		return nil, err
	}
	if err := m.checkHostAccess(way == toHost, way == fromHost); err != nil {
		return nil, err
	}
	if m.copies != nil {
		// Commands in flight may be writing to SVM that cards use in place, so the copy must keep its turn.
		if a, rest := q.context.svm.find(Address(host.data)); a != nil && a.copies.inPlace && len(host.data) <= len(rest) {
			host.in = a.copies
		}
	}
	if object.in = m.copies; way == toHost {
		return q.enqueueCopy(command, when, m.alone[:], host, object)
	}
	return q.enqueueCopy(command, when, m.alone[:], object, host)
}

func (q *Queue) enqueueCopy(command uint32, when When, uses []*counted, dst, src box) (*Event, error) {
	if len(q.context.cards) > 0 {
		return q.submit(command, when, uses)(q.copyTask(dst, src))
	}
	return q.enqueue(command, when, uses, func() error {
		dst, src := dst, src
		return copyBox(&dst, &src)
	})
}

// CopyBuffer copies between buffers.
func (q *Queue) CopyBuffer(src, dst *Mem, srcOffset, dstOffset, size uint64, when When) (*Event, error) {
	if err := q.checkBuffers(src, dst); err != nil {
		return nil, err
	}
	from, err := src.bytes(srcOffset, size)
	if err != nil {
		return nil, err
	}
	to, err := dst.bytes(dstOffset, size)
	if err != nil {
		return nil, err
	}
	return q.copyObjects(cl.CommandCopyBuffer, src, dst, linear(from), linear(to), when)
}

// CopyBufferRect copies a region of bytes, rows and slices between buffers.
func (q *Queue) CopyBufferRect(src, dst *Mem, inSrc, inDst Rect, region [3]uint64, when When) (*Event, error) {
	if err := q.checkBuffers(src, dst); err != nil {
		return nil, err
	}
	from, err := inSrc.inWholeRows(src.data, region, "source")
	if err != nil {
		return nil, err
	}
	to, err := inDst.inWholeRows(dst.data, region, "destination")
	if err != nil {
		return nil, err
	}
	if src == dst && (from.rowPitch != to.rowPitch || from.slicePitch != to.slicePitch) {
		return nil, Errorf(cl.InvalidValue, "a copy within one buffer needs the same pitches on both sides")
	}
	return q.copyObjects(cl.CommandCopyBufferRect, src, dst, from, to, when)
}

func (q *Queue) copyObjects(command uint32, src, dst *Mem, from, to box, when When) (*Event, error) {
	if err := q.checkWaitList(when.After); err != nil {
		return nil, err
	}
	if src.root() == dst.root() && from.overlaps(&to) {
		return nil, Errorf(cl.MemCopyOverlap, "the source and the destination overlap")
	}
	return q.enqueueCopy(command, when, []*counted{&src.counted, &dst.counted}, to.owned(dst.copies), from.owned(src.copies))
}

// FillBuffer repeats a pattern over a range of a buffer.
func (q *Queue) FillBuffer(m *Mem, pattern []byte, offset, size uint64, when When) (*Event, error) {
	if err := q.checkBuffers(m); err != nil {
		return nil, err
	}
	data, err := m.bytes(offset, size)
	if err != nil {
		return nil, err
	}
	if err := checkPattern(pattern, offset, size); err != nil {
		return nil, err
	}
	return q.enqueueFill(cl.CommandFillBuffer, when, m.alone[:], linear(data).owned(m.copies), slices.Clone(pattern))
}

func (q *Queue) enqueueFill(command uint32, when When, uses []*counted, dst box, pattern []byte) (*Event, error) {
	if len(q.context.cards) > 0 {
		return q.submit(command, when, uses)(q.fillTask(dst, pattern))
	}
	return q.enqueue(command, when, uses, func() error { return fillBox(&dst, pattern) })
}

func checkPattern(pattern []byte, start, size uint64) error {
	n := uint64(len(pattern))
	switch {
	case pattern == nil:
		return Errorf(cl.InvalidValue, "the pattern is null")
	case bits.OnesCount64(n) != 1 || n > abi.MaxAlign:
		return Errorf(cl.InvalidValue, "the pattern has %d bytes; it must have a power of two up to %d", n, abi.MaxAlign)
	case start%n != 0 || size%n != 0:
		return Errorf(cl.InvalidValue, "the start %#x and size %d must be multiples of the pattern's %d bytes", start, size, n)
	}
	return nil
}

// Migrate enqueues a move of memory objects to the queue's device, or to the host.
func (q *Queue) Migrate(objects []*Mem, flags uint64, when When) (*Event, error) {
	if len(objects) == 0 {
		return nil, Errorf(cl.InvalidValue, "the list of memory objects is empty")
	}
	for i, m := range objects {
		if m == nil {
			return nil, Errorf(cl.InvalidMemObject, "entry %d of the list is not a memory object", i)
		}
		if err := q.checkContext("memory object", m); err != nil {
			return nil, err
		}
	}
	if err := checkMigrationFlags(flags); err != nil {
		return nil, err
	}
	var t task
	uses := make([]*counted, len(objects))
	for i, m := range objects {
		if err := q.migrate(&t, m.copies, m.data, flags); err != nil {
			return nil, err
		}
		uses[i] = &m.counted
	}
	return q.enqueueTask(cl.CommandMigrateMemObjects, when, uses, t)
}

func checkMigrationFlags(flags uint64) error {
	if flags&^(cl.MigrateMemObjectHost|cl.MigrateMemObjectContentUndefined) != 0 {
		return Errorf(cl.InvalidValue, "%#x is not a set of migration flags", flags)
	}
	return nil
}

func (q *Queue) checkBuffers(buffers ...*Mem) error {
	for _, m := range buffers {
		if err := q.checkContext("buffer", m); err != nil {
			return err
		}
		if m.image != nil {
			return Errorf(cl.InvalidMemObject, "the command needs a buffer, not an image")
		}
	}
	return nil
}
