package trefoil

// This file lists and opens devices, and lends their queues to the calls that are under way.

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/platform"
	"github.com/trefoil-cl/trefoil/internal/runtime"
)

// DeviceInfo describes a device.
type DeviceInfo struct {
	Name   string // for [Open]: "cpu", "gpu:0", "gpu:1" and so on
	Model  string // as its maker calls it
	Target string // what runs kernels: "avx512", "avx2", "interp", or a GPU's architecture, such as "sm_90"

	ComputeUnits int   // threads of the CPU, or multiprocessors of a GPU
	Memory       int64 // in bytes
	LocalMemory  int   // in bytes, for each work-group
	MaxGroupSize int   // in work-items

	Err error // why the device cannot be opened, or nil
}

// Devices lists the machine's devices, with the CPU first. It starts NVIDIA's driver if there is a GPU.
func Devices() []DeviceInfo { return devicesOf(platform.Default()) }

func devicesOf(p *runtime.Platform) []DeviceInfo {
	devices, _ := p.Devices(cl.DeviceTypeAll) // there is always the CPU
	list := make([]DeviceInfo, len(devices))
	for i, d := range devices {
		list[i] = describe(platform.DeviceName(i), d)
	}
	return list
}

func describe(name string, d *runtime.Device) DeviceInfo {
	info := d.Describe()
	return DeviceInfo{
		Name: name, Model: info.Name, Target: info.Target, ComputeUnits: info.ComputeUnits, Memory: info.GlobalMemory,
		LocalMemory: info.LocalMemory, MaxGroupSize: info.MaxGroupSize, Err: publicError(info.Unavailable),
	}
}

// A Device is the CPU or a GPU, opened for use. Its programs and buffers work only with each other.
type Device struct {
	info     DeviceInfo
	session  *session
	resource *resource
}

// session is the part of a Device that outlives it while it is being closed.
type session struct {
	context *runtime.Context
	device  *runtime.Device
	owned   resourceSet

	mu        sync.Mutex
	queues    []*runtime.Queue // idle; a call takes one for itself, so calls do not wait for each other
	abandoned []chan struct{}  // of cancelled launches on a GPU; each is closed when its kernel ends
}

// Open opens the device of that name: "cpu", "gpu" for the first GPU, or another that [Devices] lists.
// Opening the CPU never starts a GPU's driver.
func Open(name string) (*Device, error) { return open(platform.Default(), name) }

func open(p *runtime.Platform, name string) (*Device, error) {
	context, device, err := platform.Open(p, name, nil)
	if err != nil {
		return nil, publicError(err)
	}
	s := &session{context: context, device: device, owned: resourceSet{members: map[*resource]struct{}{}}}
	d := &Device{info: describe(platform.FullName(name), device), session: s}
	d.resource = newResource(d, s.free)
	return d, nil
}

// Info describes the device.
func (d *Device) Info() DeviceInfo { return d.info }

// Close releases the device with its programs and buffers. Calls that are under way run to their end,
// and Close does not wait for them.
func (d *Device) Close() error {
	if !d.resource.close() {
		return closedError("device")
	}
	d.session.owned.close()
	return nil
}

func (s *session) free() {
	s.owned.close()
	for _, q := range s.queues {
		releaseObject(q)
	}
	releaseObject(s.context)
}

// releaseObject gives up the one reference to an object of the runtime, which cannot fail.
func releaseObject(object interface{ Release() error }) { _ = object.Release() }

// takeQueue first waits for the kernels of cancelled launches, which may still write any buffer.
func (s *session) takeQueue(ctx context.Context) (*runtime.Queue, error) {
	s.mu.Lock()
	for len(s.abandoned) > 0 {
		ended := s.abandoned[0]
		s.mu.Unlock()
		select {
		case <-ended:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		s.mu.Lock()
		s.abandoned = slices.DeleteFunc(s.abandoned, func(c chan struct{}) bool { return c == ended })
	}
	defer s.mu.Unlock()
	n := len(s.queues)
	if n == 0 {
		return s.context.NewQueue(s.device, 0)
	}
	q := s.queues[n-1]
	s.queues = s.queues[:n-1]
	return q, nil
}

func (s *session) returnQueue(q *runtime.Queue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queues = append(s.queues, q)
}

func (s *session) abandon(ended chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.abandoned = append(s.abandoned, ended)
}

// do runs one blocking command. The caller has acquired the device.
func (s *session) do(command func(*runtime.Queue) (*runtime.Event, error)) error {
	q, err := s.takeQueue(context.Background())
	if err != nil {
		return err
	}
	defer s.returnQueue(q)
	return finished(command(q))
}

var blocking = runtime.When{Block: true, Unwatched: true}

func finished(e *runtime.Event, err error) error {
	if err == nil {
		releaseObject(e)
	}
	return err
}

// publicError keeps the runtime's types, and OpenCL's codes, from the caller.
func publicError(err error) error {
	if err == nil {
		return nil
	}
	return errors.New("trefoil: " + runtime.WithoutCodes(err))
}
