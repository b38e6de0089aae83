//go:build linux && cgo

package main

// This file has the entry points of buffers, and those that all memory objects share.

import (
	"unsafe"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

func clCreateBuffer(c *runtime.Context, flags, size uint64, host *byte) (*runtime.Mem, error) {
	return clCreateBufferWithProperties(c, nil, flags, size, host)
}

func clCreateBufferWithProperties(c *runtime.Context, list *uint64, flags, size uint64, host *byte) (*runtime.Mem, error) {
	return c.NewBuffer(properties(list), flags, size, memory(host, size))
}

func clCreateSubBuffer(m *runtime.Mem, flags uint64, createType uint32, info *byte) (*runtime.Mem, error) {
	if createType != cl.BufferCreateTypeRegion || info == nil {
		return nil, invalidValue("a sub-buffer takes CL_BUFFER_CREATE_TYPE_REGION and a region")
	}
	region := (*struct{ origin, size uint64 })(unsafe.Pointer(info))
	return m.NewSubBuffer(flags, region.origin, region.size)
}

func clRetainMemObject(m *runtime.Mem) error { return m.Retain() }

func clReleaseMemObject(m *runtime.Mem) error { return m.Release() }

func clGetMemObjectInfo(m *runtime.Mem, param uint32, out answer) error {
	return out.give(m.Info(param))
}

func clSetMemObjectDestructorCallback(m *runtime.Mem, callback, userData uintptr) error {
	return m.OnDestroy(callbackOn(m, callback, userData))
}

func clCreatePipe(*runtime.Context, uint64, uint32, uint32, *uint64) (*runtime.Mem, error) {
	return nil, runtime.Errorf(cl.InvalidOperation, "pipes are not supported")
}

func clGetPipeInfo(*runtime.Mem, uint32, answer) error {
	return runtime.Errorf(cl.InvalidMemObject, "the memory object is not a pipe; pipes are not supported")
}

func clEnqueueReadBuffer(q *runtime.Queue, m *runtime.Mem, offset, size uint64, host *byte, when runtime.When) (*runtime.Event, error) {
	return q.ReadBuffer(m, offset, memory(host, size), when)
}

func clEnqueueWriteBuffer(q *runtime.Queue, m *runtime.Mem, offset, size uint64, host *byte, when runtime.When) (*runtime.Event, error) {
	return q.WriteBuffer(m, offset, memory(host, size), when)
}

func rect(origin *uint64, rowPitch, slicePitch uint64) runtime.Rect {
	return runtime.Rect{Origin: triple(origin), RowPitch: rowPitch, SlicePitch: slicePitch}
}

func clEnqueueReadBufferRect(q *runtime.Queue, m *runtime.Mem, origin, hostOrigin, region *uint64,
	rowPitch, slicePitch, hostRowPitch, hostSlicePitch uint64, host *byte, when runtime.When,
) (*runtime.Event, error) {
	if err := notNull(origin, hostOrigin, region); err != nil {
		return nil, err
	}
	return q.ReadBufferRect(m, rect(origin, rowPitch, slicePitch), rect(hostOrigin, hostRowPitch, hostSlicePitch),
		triple(region), memory(host, unbounded), when)
}

func clEnqueueWriteBufferRect(q *runtime.Queue, m *runtime.Mem, origin, hostOrigin, region *uint64,
	rowPitch, slicePitch, hostRowPitch, hostSlicePitch uint64, host *byte, when runtime.When,
) (*runtime.Event, error) {
	if err := notNull(origin, hostOrigin, region); err != nil {
		return nil, err
	}
	return q.WriteBufferRect(m, rect(origin, rowPitch, slicePitch), rect(hostOrigin, hostRowPitch, hostSlicePitch),
		triple(region), memory(host, unbounded), when)
}

func clEnqueueCopyBuffer(q *runtime.Queue, src, dst *runtime.Mem, srcOffset, dstOffset, size uint64,
	when runtime.When,
) (*runtime.Event, error) {
	return q.CopyBuffer(src, dst, srcOffset, dstOffset, size, when)
}

func clEnqueueCopyBufferRect(q *runtime.Queue, src, dst *runtime.Mem, srcOrigin, dstOrigin, region *uint64,
	srcRowPitch, srcSlicePitch, dstRowPitch, dstSlicePitch uint64, when runtime.When,
) (*runtime.Event, error) {
	if err := notNull(srcOrigin, dstOrigin, region); err != nil {
		return nil, err
	}
	return q.CopyBufferRect(src, dst, rect(srcOrigin, srcRowPitch, srcSlicePitch),
		rect(dstOrigin, dstRowPitch, dstSlicePitch), triple(region), when)
}

func clEnqueueFillBuffer(q *runtime.Queue, m *runtime.Mem, pattern *byte, patternSize, offset, size uint64,
	when runtime.When,
) (*runtime.Event, error) {
	return q.FillBuffer(m, memory(pattern, patternSize), offset, size, when)
}

func clEnqueueMapBuffer(q *runtime.Queue, m *runtime.Mem, flags, offset, size uint64, when runtime.When) ([]byte, *runtime.Event, error) {
	return q.MapBuffer(m, flags, offset, size, when)
}

func clEnqueueUnmapMemObject(q *runtime.Queue, m *runtime.Mem, mapped uintptr, when runtime.When) (*runtime.Event, error) {
	return q.Unmap(m, mapped, when)
}

func clEnqueueMigrateMemObjects(q *runtime.Queue, count uint32, list *uintptr, flags uint64, when runtime.When) (*runtime.Event, error) {
	return q.Migrate(objects[*runtime.Mem](list, count), flags, when)
}
