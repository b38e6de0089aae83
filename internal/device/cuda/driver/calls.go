//go:build linux && (amd64 || arm64) && !trefoil_nogpu

package driver

// This file is the API as calls of libcuda. The numbers are those of cuda.h.

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	attributeClockRate       = 13
	attributeRegisters       = 12
	attributeMultiprocessors = 16
	attributeECC             = 32
	attributeCacheSize       = 38
	attributeMajor           = 75
	attributeMinor           = 76
	attributeSharedOptIn     = 97

	functionRegisters = 4
	functionMaxShared = 8

	contextMapHost     = 8
	portableAndMapped  = 1 | 2
	streamNonBlocking  = 1
	eventDisableTiming = 2
	jitErrorLog        = 5
	jitErrorLogSize    = 6
	memoryOfHost       = 1
	memoryOfDevice     = 2
)

func (l *library) Devices() ([]Properties, error) {
	var count int32
	if err := l.call(cuDeviceGetCount, uintptr(unsafe.Pointer(&count))); err != nil {
		return nil, err
	}
	all := make([]Properties, count)
	for i := range all {
		if err := l.describe(i, &all[i]); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (l *library) device(ordinal int) (uintptr, error) {
	var device int32
	err := l.call(cuDeviceGet, uintptr(unsafe.Pointer(&device)), uintptr(ordinal))
	return uintptr(device), err
}

func (l *library) describe(ordinal int, p *Properties) error {
	device, err := l.device(ordinal)
	if err != nil {
		return err
	}
	attribute := func(which uintptr) int {
		var value int32
		err = errors.Join(err, l.call(cuDeviceGetAttribute, uintptr(unsafe.Pointer(&value)), which, device))
		return int(value)
	}
	*p = Properties{
		Arch:            attribute(attributeMajor)*10 + attribute(attributeMinor),
		Multiprocessors: attribute(attributeMultiprocessors), ClockKHz: attribute(attributeClockRate),
		CacheBytes: attribute(attributeCacheSize), SharedBytes: attribute(attributeSharedOptIn),
		Registers: attribute(attributeRegisters), ECC: attribute(attributeECC) != 0,
	}
	var name [256]byte
	err = errors.Join(err,
		l.call(cuDeviceGetName, uintptr(unsafe.Pointer(&name)), uintptr(len(name)), device),
		l.call(cuDeviceGetUUID, uintptr(unsafe.Pointer(&p.UUID)), device),
		l.call(cuDeviceTotalMem, uintptr(unsafe.Pointer(&p.Memory)), device))
	p.Name = unix.ByteSliceToString(name[:])
	return err
}

func (l *library) NewContext(ordinal int) (c Context, err error) {
	device, err := l.device(ordinal)
	if err != nil {
		return 0, err
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := l.call(cuCtxCreate, uintptr(unsafe.Pointer(&c)), contextMapHost, device); err != nil {
		return 0, err
	}
	return c, l.Pop()
}

func (l *library) DestroyContext(c Context) error { return l.call(cuCtxDestroy, uintptr(c)) }

func (l *library) Push(c Context) error { return l.call(cuCtxPushCurrent, uintptr(c)) }

func (l *library) Pop() error { return l.call(cuCtxPopCurrent, 0) }

func (l *library) Alloc(size int) (address uint64, err error) {
	err = l.call(cuMemAlloc, uintptr(unsafe.Pointer(&address)), uintptr(size))
	return address, err
}

func (l *library) Free(address uint64) error { return l.call(cuMemFree, uintptr(address)) }

func (l *library) AllocPinned(size int) ([]byte, error) {
	var first *byte
	if err := l.call(cuMemHostAlloc, uintptr(unsafe.Pointer(&first)), uintptr(size), 0); err != nil {
		return nil, err
	}
	return unsafe.Slice(first, size), nil
}

func (l *library) Pin(pages []byte) error {
	return l.call(cuMemHostRegister, uintptr(unsafe.Pointer(&pages[0])), uintptr(len(pages)), portableAndMapped)
}

func (l *library) Unpin(pages []byte) error {
	return l.call(cuMemHostUnregister, uintptr(unsafe.Pointer(&pages[0])))
}

func (*library) Overlay(address uint64, size int) error {
	return remap(address, size, unix.PROT_READ|unix.PROT_WRITE)
}

func (*library) RemoveOverlay(address uint64, size int) error {
	return remap(address, size, unix.PROT_NONE)
}

func remap(address uint64, size, protection int) error {
	_, err := unix.MmapPtr(-1, 0, unsafe.Add(nil, uintptr(address)), uintptr(size), protection,
		unix.MAP_FIXED|unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		return fmt.Errorf("cannot map the host's pages at %#x: %w", address, err)
	}
	return nil
}

func (l *library) NewStream() (s Stream, err error) {
	err = l.call(cuStreamCreate, uintptr(unsafe.Pointer(&s)), streamNonBlocking)
	return s, err
}

func (l *library) DestroyStream(s Stream) error { return l.call(cuStreamDestroy, uintptr(s)) }

func (l *library) QueryStream(s Stream) error { return l.call(cuStreamQuery, uintptr(s)) }

func (l *library) WaitStream(s Stream) error { return l.call(cuStreamSynchronize, uintptr(s)) }

// memcpy3D is a CUDA_MEMCPY3D.
type memcpy3D struct {
	from, to            memcpySide
	width, rows, slices uint64
}

type memcpySide struct {
	_, _, _, _    uint64 // origin and level
	memoryType    uint32
	host, device  uint64
	_, _          uintptr // array and reserved
	pitch, height uint64
}

func (s Side) native() memcpySide {
	if s.OnHost {
		return memcpySide{memoryType: memoryOfHost, host: s.Address, pitch: s.Pitch, height: s.Height}
	}
	return memcpySide{memoryType: memoryOfDevice, device: s.Address, pitch: s.Pitch, height: s.Height}
}

func (l *library) Copy(s Stream, c Copy) error {
	f := cuMemcpyDtoDAsync
	switch {
	case c.Rows*c.Slices > 1:
		box := memcpy3D{c.From.native(), c.To.native(), c.Width, c.Rows, c.Slices}
		return l.call(cuMemcpy3DAsync, uintptr(unsafe.Pointer(&box)), uintptr(s))
	case c.From.OnHost:
		f = cuMemcpyHtoDAsync
	case c.To.OnHost:
		f = cuMemcpyDtoHAsync
	}
	return l.call(f, uintptr(c.To.Address), uintptr(c.From.Address), uintptr(c.Width), uintptr(s))
}

func (l *library) Set(s Stream, address uint64, pattern []byte, count uint64) error {
	var value uintptr
	for _, b := range slices.Backward(pattern) {
		value = value<<8 | uintptr(b)
	}
	f := [...]function{1: cuMemsetD8Async, 2: cuMemsetD16Async, 4: cuMemsetD32Async}[len(pattern)]
	return l.call(f, uintptr(address), value, uintptr(count), uintptr(s))
}

// launchCall is used again, so that a launch leaves no garbage.
type launchCall struct {
	args      [11]uintptr
	parameter *byte
}

var launchCalls = sync.Pool{New: func() any { return new(launchCall) }}

func (l *library) Launch(s Stream, f Function, groups, threads [3]uint32, sharedBytes int, block []byte) error {
	c := launchCalls.Get().(*launchCall)
	defer launchCalls.Put(c)
	c.parameter = unsafe.SliceData(block)
	c.args = [...]uintptr{
		uintptr(f), uintptr(groups[0]), uintptr(groups[1]), uintptr(groups[2]),
		uintptr(threads[0]), uintptr(threads[1]), uintptr(threads[2]), uintptr(sharedBytes), uintptr(s),
		uintptr(unsafe.Pointer(&c.parameter)), 0,
	}
	return l.call(cuLaunchKernel, c.args[:]...)
}

func (l *library) NewEvent(timed bool) (e Event, err error) {
	var flags uintptr
	if !timed {
		flags = eventDisableTiming
	}
	err = l.call(cuEventCreate, uintptr(unsafe.Pointer(&e)), flags)
	return e, err
}

func (l *library) DestroyEvent(e Event) error { return l.call(cuEventDestroy, uintptr(e)) }

func (l *library) Record(e Event, s Stream) error {
	return l.call(cuEventRecord, uintptr(e), uintptr(s))
}

func (l *library) QueryEvent(e Event) error { return l.call(cuEventQuery, uintptr(e)) }

func (l *library) WaitEvent(e Event) error { return l.call(cuEventSynchronize, uintptr(e)) }

func (l *library) Milliseconds(from, to Event) (elapsed float32, err error) {
	err = l.call(cuEventElapsedTime, uintptr(unsafe.Pointer(&elapsed)), uintptr(from), uintptr(to))
	return elapsed, err
}

func (l *library) Load(text []byte, entry string) (m Module, f Function, err error) {
	var log [4096]byte
	options := [...]uint32{jitErrorLog, jitErrorLogSize}
	values := struct {
		log  *byte
		size uintptr
	}{&log[0], uintptr(len(log))}
	text, name := append(slices.Clip(text), 0), append([]byte(entry), 0)
	if err := l.call(cuModuleLoadDataEx, uintptr(unsafe.Pointer(&m)), uintptr(unsafe.Pointer(&text[0])),
		uintptr(len(options)), uintptr(unsafe.Pointer(&options)), uintptr(unsafe.Pointer(&values))); err != nil {
		if log[0] != 0 {
			err = fmt.Errorf("%w:\n%s", err, unix.ByteSliceToString(log[:]))
		}
		return 0, 0, err
	}
	if err := l.call(cuModuleGetFunction, uintptr(unsafe.Pointer(&f)), uintptr(m), uintptr(unsafe.Pointer(&name[0]))); err != nil {
		return 0, 0, errors.Join(err, l.Unload(m))
	}
	return m, f, nil
}

func (l *library) Unload(m Module) error { return l.call(cuModuleUnload, uintptr(m)) }

func (l *library) Registers(f Function) (int, error) {
	var count int32
	err := l.call(cuFuncGetAttribute, uintptr(unsafe.Pointer(&count)), functionRegisters, uintptr(f))
	return int(count), err
}

func (l *library) AllowShared(f Function, bytes int) error {
	return l.call(cuFuncSetAttribute, uintptr(f), functionMaxShared, uintptr(bytes))
}
