package runtime

// This file has what all memory objects share, and creates buffers. Every one is a range of host
// memory, so on the CPU a map or a kernel argument never copies.

import (
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// Mem is a buffer, a sub-buffer or an image.
type Mem struct {
	counted
	destructors
	kind       uint32 // cl_mem_object_type
	flags      uint64
	properties Properties
	data       []byte
	storage    *hostmem.Block // nil if data is the application's, or the parent's
	copies     *copies        // nil in a context without cards; shared with the parent, or the SVM
	parent     *Mem
	offset     uint64         // of a sub-buffer
	svm        *svmAllocation // that data is in
	image      *image         // nil for a buffer
	alone      [1]*counted
	used       atomic.Bool // by a command that has run; kept only for the checker, and without a parent

	// Only an object without a parent uses this, for itself and all that are made from it.
	mappings mappings
}

const (
	deviceAccessFlags = cl.MemReadWrite | cl.MemWriteOnly | cl.MemReadOnly
	hostAccessFlags   = cl.MemHostWriteOnly | cl.MemHostReadOnly | cl.MemHostNoAccess
	hostPointerFlags  = cl.MemUseHostPtr | cl.MemAllocHostPtr | cl.MemCopyHostPtr
)

// NewBuffer returns a buffer of size bytes. host goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR.
func (c *Context) NewBuffer(properties Properties, flags, size uint64, host []byte) (*Mem, error) {
	if err := checkMemOptions(properties, flags); err != nil {
		return nil, err
	}
	if most := c.maxAlloc(); size == 0 || size > most {
		return nil, Errorf(cl.InvalidBufferSize, "the size is %d; it must be from 1 to %d", size, most)
	}
	if err := checkHostPointer(flags, host, size); err != nil {
		return nil, err
	}
	shared, rest := c.svm.find(Address(host))
	if shared != nil && size > uint64(len(rest)) {
		return nil, Errorf(cl.InvalidBufferSize, "the size is %d, but the SVM allocation has %d bytes left", size, len(rest))
	}
	m := &Mem{kind: cl.MemObjectBuffer, flags: flags}
	if err := m.provide(c, size, host, func() error { return copyBytes(m.data, host) }); err != nil {
		return nil, err
	}
	return m.publish(c, properties), nil
}

// NewSubBuffer returns a buffer that is a part of m.
func (m *Mem) NewSubBuffer(flags, offset, size uint64) (*Mem, error) {
	if m.image != nil || m.parent != nil {
		return nil, Errorf(cl.InvalidMemObject, "a sub-buffer can only be made from a whole buffer")
	}
	if err := checkMemFlags(flags); err != nil {
		return nil, err
	}
	flags, err := m.inheritFlags(flags)
	if err != nil {
		return nil, err
	}
	data, err := m.bytes(offset, size)
	if err != nil {
		return nil, err
	}
	if size == 0 {
		return nil, Errorf(cl.InvalidBufferSize, "the sub-buffer is empty")
	}
	if offset%abi.MaxAlign != 0 {
		return nil, Errorf(cl.MisalignedSubBufferOffset, "offset %d is not a multiple of %d", offset, abi.MaxAlign)
	}
	sub := &Mem{kind: cl.MemObjectBuffer, flags: flags, data: data, parent: m, offset: offset, copies: m.copies}
	return sub.publish(m.context, nil), nil
}

// provide gives m its bytes: the application's, or new ones. copyIn fills those from host.
func (m *Mem) provide(c *Context, size uint64, host []byte, copyIn func() error) (err error) {
	if m.flags&cl.MemUseHostPtr != 0 {
		m.data = host[:size:size]
		if a, rest := c.svm.find(Address(host)); a != nil && size <= uint64(len(rest)) && a.addIfAlive(oneHold) {
			m.svm, m.copies = a, a.copies
		} else {
			m.copies = c.newCopies(m.data, nil, onHost)
		}
		return nil
	}
	if m.storage, err = c.allocate(size); err != nil {
		return err
	}
	m.data = m.storage.Bytes()[:size:size]
	m.copies = c.newCopies(m.data, m.storage, places(bitsIf(host != nil, uint64(onHost))))
	staysOnHost := m.flags&cl.MemAllocHostPtr != 0
	if staysOnHost && m.copies != nil {
		m.copies.unpinned = 0 // this is how programs ask for pinned memory
	}
	switch g := c.onlyCard(); {
	case g != nil && !staysOnHost && (host == nil || m.image == nil || m.image.unpadded()):
		err = m.copies.initialise(g, host)
	case host != nil:
		err = copyIn()
	}
	if err != nil {
		m.copies.free()
		m.storage.Free()
	}
	return err
}

func (m *Mem) publish(c *Context, properties Properties) *Mem {
	m.init(m, c)
	m.properties = append(m.properties, properties...)
	m.alone[0] = &m.counted
	if m.flags == 0 {
		m.flags = cl.MemReadWrite
	}
	c.hold()
	if m.parent != nil {
		m.parent.hold()
	}
	return m
}

func (m *Mem) invalid() cl.Code { return cl.InvalidMemObject }

func (m *Mem) destroy() {
	m.callDestructors()
	switch {
	case m.parent != nil:
		m.root().mappings.forget(m)
		m.parent.drop()
	case m.svm != nil:
		m.svm.drop()
	default:
		m.copies.free()
	}
	if m.storage != nil {
		m.storage.Free()
	}
	m.context.drop()
}

func checkMemOptions(properties Properties, flags uint64) error {
	if err := properties.each(cl.InvalidProperty, func(_, _ uint64) bool { return false }); err != nil {
		return err
	}
	return checkMemFlags(flags)
}

func checkMemFlags(flags uint64) error {
	var problem string
	switch {
	case flags&^(deviceAccessFlags|hostAccessFlags|hostPointerFlags|cl.MemKernelReadAndWrite) != 0:
		problem = "an unknown bit"
	case bits.OnesCount64(flags&deviceAccessFlags) > 1:
		problem = "more than one of CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY and CL_MEM_READ_ONLY"
	case bits.OnesCount64(flags&hostAccessFlags) > 1:
		problem = "more than one of CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_READ_ONLY and CL_MEM_HOST_NO_ACCESS"
	case flags&cl.MemUseHostPtr != 0 && flags&hostPointerFlags != cl.MemUseHostPtr:
		problem = "CL_MEM_USE_HOST_PTR together with CL_MEM_ALLOC_HOST_PTR or CL_MEM_COPY_HOST_PTR"
	default:
		return nil
	}
	return Errorf(cl.InvalidValue, "the flags %#x have %s", flags, problem)
}

func checkHostPointer(flags uint64, host []byte, size uint64) error {
	wanted := flags&(cl.MemUseHostPtr|cl.MemCopyHostPtr) != 0
	switch {
	case wanted && host == nil:
		return Errorf(cl.InvalidHostPtr, "the flags ask for a host pointer, but it is null")
	case !wanted && host != nil:
		return Errorf(cl.InvalidHostPtr, "a host pointer needs CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR")
	case wanted && uint64(len(host)) < size:
		return Errorf(cl.InvalidHostPtr, "the host memory has %d bytes of the %d needed", len(host), size)
	}
	return nil
}

// inheritFlags completes the flags of an object that is made from m. It may not allow more than m does.
func (m *Mem) inheritFlags(flags uint64) (uint64, error) {
	if flags&hostPointerFlags != 0 {
		return 0, Errorf(cl.InvalidValue, "an object that is made from another takes no CL_MEM_*_HOST_PTR flag")
	}
	byDevice, byHost := flags&deviceAccessFlags, flags&hostAccessFlags
	parentByDevice, parentByHost := m.flags&deviceAccessFlags, m.flags&hostAccessFlags
	if byDevice == 0 {
		byDevice = parentByDevice
	}
	if byHost == 0 {
		byHost = parentByHost
	}
	if parentByDevice&^cl.MemReadWrite != 0 && byDevice != parentByDevice ||
		parentByHost != 0 && byHost != parentByHost && byHost != cl.MemHostNoAccess {
		return 0, Errorf(cl.InvalidValue, "the flags %#x allow access that the parent's flags %#x do not", flags, m.flags)
	}
	return byDevice | byHost | m.flags&hostPointerFlags, nil
}

func (m *Mem) root() *Mem {
	for m.parent != nil {
		m = m.parent
	}
	return m
}

// bytes returns a range of a buffer.
func (m *Mem) bytes(offset, size uint64) ([]byte, error) {
	if add(offset, size) > uint64(len(m.data)) {
		return nil, Errorf(cl.InvalidValue, "%d bytes at offset %d do not fit in a buffer of %d", size, offset, len(m.data))
	}
	return m.data[offset : offset+size : offset+size], nil
}

// checkHostAccess fails if m's flags forbid the host to read, or to write.
func (m *Mem) checkHostAccess(read, write bool) error {
	if read && m.flags&(cl.MemHostWriteOnly|cl.MemHostNoAccess) != 0 {
		return Errorf(cl.InvalidOperation, "the memory object's flags do not let the host read it")
	}
	if write && m.flags&(cl.MemHostReadOnly|cl.MemHostNoAccess) != 0 {
		return Errorf(cl.InvalidOperation, "the memory object's flags do not let the host write it")
	}
	return nil
}

// Info answers a cl_mem_info query.
func (m *Mem) Info(param uint32) (any, error) {
	switch param {
	case cl.MemType:
		return m.kind, nil
	case cl.MemFlags:
		return m.flags, nil
	case cl.MemSize:
		if m.image != nil {
			return m.image.paddedSize(), nil
		}
		return uint64(len(m.data)), nil
	case cl.MemHostPtr:
		return bitsIf(m.flags&cl.MemUseHostPtr != 0, uint64(Address(m.data))), nil
	case cl.MemMapCount:
		return m.root().mappings.count(m), nil
	case cl.MemReferenceCount:
		return m.references(), nil
	case cl.MemContext:
		return m.context, nil
	case cl.MemAssociatedMemobject:
		return orNil(m.parent), nil
	case cl.MemOffset:
		return m.offset, nil
	case cl.MemUsesSVMPointer:
		return m.root().svm != nil, nil
	case cl.MemProperties:
		return []uint64(m.properties), nil
	}
	return nil, unknownQuery("a memory object", param)
}

// Address returns where memory starts, or 0 for nil.
func Address(memory []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(memory))) }
