//go:build linux && cgo

package main

// This file has the entry points of the platform, its devices and contexts.

import (
	"cmp"
	goruntime "runtime"
	"sync"

	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/compile"
	"github.com/trefoil-cl/trefoil/internal/device/cpu"
	"github.com/trefoil-cl/trefoil/internal/device/cuda"
	"github.com/trefoil-cl/trefoil/internal/diskcache"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

// platform is made when a loader first asks for it, before which there is no handle to call with.
var (
	platform     *runtime.Platform
	platformErr  error
	platformOnce sync.Once
)

func openPlatform() (*runtime.Platform, error) {
	platformOnce.Do(func() {
		if platformErr = handles.reserve(); platformErr != nil {
			return
		}
		host := cpu.New(cpu.Options{})
		// A thread that is back in C, or asleep, keeps its place in Go's scheduler for up to 20 ms. Without
		// spare places, a flushed command or a worker would wait that long for one.
		goruntime.GOMAXPROCS(host.Info().ComputeUnits + 2)
		paceCollector()
		compile.DiskCache = diskcache.FromEnvironment()
		checker := newChecker(host)
		p := runtime.NewPlatform(cmp.Or(checker, host))
		p.WithCards(runtime.Cards{Find: cuda.Cards, Found: func(d *runtime.Device) { handleOf(d) }, StandIn: checker})
		p.Observe(capture.FollowOrder())
		devices, _ := p.Devices(cl.DeviceTypeCPU) // it has one
		for _, d := range devices {
			handleOf(d)
		}
		handleOf(p)
		platform = p
	})
	return platform, platformErr
}

func clGetPlatformIDs(room uint32, out *uintptr, count *uint32) error {
	if err := checkListOutputs(room, out, count); err != nil {
		return err
	}
	p, err := openPlatform()
	if err == nil {
		giveList([]*runtime.Platform{p}, handleOf, room, out, count)
	}
	return err
}

func clGetPlatformInfo(p *runtime.Platform, param uint32, out answer) error {
	return out.give(p.Info(param))
}

func clGetExtensionFunctionAddress(name *byte) (uintptr, error) {
	if slot := extensionSlot(goString(name)); slot >= 0 {
		return entryAddress(slot), nil
	}
	return 0, nil
}

func clGetExtensionFunctionAddressForPlatform(_ *runtime.Platform, name *byte) (uintptr, error) {
	return clGetExtensionFunctionAddress(name)
}

// The compiler is part of the library, so there is nothing to unload.

func clUnloadCompiler() error { return nil }

func clUnloadPlatformCompiler(*runtime.Platform) error { return nil }

func clGetDeviceIDs(p *runtime.Platform, deviceType uint64, room uint32, out *uintptr, count *uint32) error {
	devices, err := p.Devices(deviceType)
	if runtime.CodeOf(err) == cl.InvalidDeviceType {
		return err
	}
	if err := checkListOutputs(room, out, count); err != nil {
		return err
	}
	giveList(devices, handleOf, room, out, count)
	return err
}

func clGetDeviceInfo(d *runtime.Device, param uint32, out answer) error {
	return out.give(d.Info(param))
}

// Only sub-devices have counts of references.

func clRetainDevice(*runtime.Device) error { return nil }

func clReleaseDevice(*runtime.Device) error { return nil }

func clCreateSubDevices(*runtime.Device, *uint64, uint32, *uintptr, *uint32) error {
	return invalidValue("the device cannot be partitioned")
}

func clGetHostTimer(d *runtime.Device, host *uint64) error {
	return clGetDeviceAndHostTimer(d, host, host)
}

func clGetDeviceAndHostTimer(d *runtime.Device, device, host *uint64) error {
	if device == nil || host == nil {
		return invalidValue("the place for a timestamp is null")
	}
	now := d.Platform().Now()
	*device, *host = now, now
	return nil
}

func clCreateContext(list *uint64, count uint32, devices *uintptr, notify, userData uintptr) (*runtime.Context, error) {
	p, options, err := prepareContext(list, notify, userData)
	if err != nil {
		return nil, err
	}
	return p.NewContext(objects[*runtime.Device](devices, count), options)
}

func clCreateContextFromType(list *uint64, deviceType uint64, notify, userData uintptr) (*runtime.Context, error) {
	p, options, err := prepareContext(list, notify, userData)
	if err != nil {
		return nil, err
	}
	return p.NewContextOfType(deviceType, options)
}

func prepareContext(list *uint64, notify, userData uintptr) (*runtime.Platform, runtime.ContextOptions, error) {
	options := runtime.ContextOptions{Properties: properties(list), Output: hostStdout{}}
	if err := checkUserData(notify, userData); err != nil {
		return nil, options, err
	}
	if notify != 0 {
		options.Notify = func(message string) {
			lend(append([]byte(message), 0), func(text uintptr) { callHost(notify, text, 0, 0, userData) })
		}
	}
	p, err := openPlatform()
	return p, options, err
}

func checkUserData(callback, userData uintptr) error {
	if callback == 0 && userData != 0 {
		return invalidValue("there is user data, but no callback")
	}
	return nil
}

// callbackOn wraps a callback that takes an object's handle and user data. It keeps null as nil.
func callbackOn(o runtime.Object, callback, userData uintptr) func() {
	if callback == 0 {
		return nil
	}
	return func() { callHost(callback, o.Handle(), userData, 0, 0) }
}

func clRetainContext(c *runtime.Context) error { return c.Retain() }

func clReleaseContext(c *runtime.Context) error { return c.Release() }

func clGetContextInfo(c *runtime.Context, param uint32, out answer) error {
	return out.give(c.Info(param))
}

func clSetContextDestructorCallback(c *runtime.Context, callback, userData uintptr) error {
	return c.OnDestroy(callbackOn(c, callback, userData))
}
