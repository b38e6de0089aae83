//go:build linux && cgo

package main

// This file has the entry points of queues and events.

import (
	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

func clCreateCommandQueue(c *runtime.Context, d *runtime.Device, flags uint64) (*runtime.Queue, error) {
	return c.NewQueue(d, flags)
}

func clCreateCommandQueueWithProperties(c *runtime.Context, d *runtime.Device, list *uint64) (*runtime.Queue, error) {
	return c.NewQueueWithProperties(d, properties(list))
}

func clRetainCommandQueue(q *runtime.Queue) error { return q.Retain() }

func clReleaseCommandQueue(q *runtime.Queue) error { return q.Release() }

func clGetCommandQueueInfo(q *runtime.Queue, param uint32, out answer) error {
	return out.give(q.Info(param))
}

func clSetCommandQueueProperty(*runtime.Queue, uint64, uint32, *uint64) error {
	return runtime.Errorf(cl.InvalidOperation, "a queue's properties cannot be changed")
}

func clSetDefaultDeviceCommandQueue(*runtime.Context, *runtime.Device, *runtime.Queue) error {
	return runtime.Errorf(cl.InvalidOperation, "device-side enqueue is not supported")
}

func clFlush(q *runtime.Queue) error {
	q.Flush()
	return nil
}

func clFinish(q *runtime.Queue) error { return q.Finish() }

func clEnqueueMarkerWithWaitList(q *runtime.Queue, when runtime.When) (*runtime.Event, error) {
	return q.Marker(when)
}

func clEnqueueBarrierWithWaitList(q *runtime.Queue, when runtime.When) (*runtime.Event, error) {
	return q.Barrier(when)
}

func clEnqueueMarker(q *runtime.Queue, out *uintptr) error {
	if out == nil {
		return invalidValue("the place for the event is null")
	}
	event, err := q.Marker(runtime.When{})
	return giveEvent(out, event, err)
}

func clEnqueueBarrier(q *runtime.Queue) error {
	event, err := q.Barrier(runtime.When{})
	return giveEvent(nil, event, err)
}

func clEnqueueWaitForEvents(q *runtime.Queue, count uint32, events *uintptr) error {
	event, err := q.WaitForEvents(objects[*runtime.Event](events, count))
	return giveEvent(nil, event, err)
}

func clWaitForEvents(count uint32, events *uintptr) error {
	list := objects[*runtime.Event](events, count)
	err := runtime.Wait(list...)
	if err != nil && len(list) > 0 && list[0] != nil {
		list[0].Context().Notify("clWaitForEvents: " + err.Error()) // no argument is a handle that leads there
	}
	return err
}

func clCreateUserEvent(c *runtime.Context) (*runtime.Event, error) { return c.NewUserEvent(), nil }

func clSetUserEventStatus(e *runtime.Event, status int32) error { return e.SetStatus(status) }

func clRetainEvent(e *runtime.Event) error { return e.Retain() }

func clReleaseEvent(e *runtime.Event) error { return e.Release() }

func clGetEventInfo(e *runtime.Event, param uint32, out answer) error { return out.give(e.Info(param)) }

func clGetEventProfilingInfo(e *runtime.Event, param uint32, out answer) error {
	return out.give(e.Profile(param))
}

func clSetEventCallback(e *runtime.Event, status int32, callback, userData uintptr) error {
	if callback == 0 {
		return e.OnStatus(status, nil)
	}
	return e.OnStatus(status, func(status int32) { callHost(callback, e.Handle(), uintptr(status), userData, 0) })
}
