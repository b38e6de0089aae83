package runtime

// This file has contexts, and the callback through which they say why a call failed.

import (
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
)

// Context is the scope in which memory, programs, queues and events meet.
type Context struct {
	counted
	destructors
	devices []*Device
	drivers []device.Device // by device
	cards   []*card
	options ContextOptions
	checks  bool // a device checks kernels

	scheduler scheduler
	callbacks callbackQueue
	svm       svmTable
}

// ContextOptions holds what a context may be told at its creation.
type ContextOptions struct {
	Properties Properties
	// Notify is told why a command failed. Without it the reason goes to standard error.
	Notify func(message string)
	// Output takes what kernels print. The default is standard output.
	Output io.Writer
}

// NewContext returns a context of some of the platform's devices. A nil device is an invalid one.
func (p *Platform) NewContext(devices []*Device, options ContextOptions) (*Context, error) {
	if err := p.checkContextProperties(options.Properties); err != nil {
		return nil, err
	}
	if len(devices) == 0 {
		return nil, Errorf(cl.InvalidValue, "a context needs at least one device")
	}
	c := &Context{options: options}
	for i, d := range devices {
		if d == nil || d.platform != p {
			return nil, Errorf(cl.InvalidDevice, "device %d is not one of the platform's", i)
		}
		if !slices.Contains(c.devices, d) {
			c.devices, c.checks = append(c.devices, d), c.checks || d.Describe().Checks
		}
	}
	c.options.Properties = slices.Clone(options.Properties)
	if options.Output == nil {
		c.options.Output = os.Stdout
	}
	if err := c.openDevices(); err != nil {
		c.reportFailure(err) // the caller has no context to be told through
		return nil, err
	}
	c.scheduler.finished.L = &c.scheduler.mu
	c.init(c, c)
	return c, nil
}

// NewContextOfType returns a context of the devices that match a cl_device_type.
func (p *Platform) NewContextOfType(deviceType uint64, options ContextOptions) (*Context, error) {
	if err := p.checkContextProperties(options.Properties); err != nil {
		return nil, err
	}
	devices, err := p.Devices(deviceType)
	if err != nil {
		return nil, err
	}
	if available := slices.DeleteFunc(slices.Clone(devices), (*Device).unavailable); len(available) > 0 {
		devices = available
	}
	return p.NewContext(devices, options)
}

func (p *Platform) checkContextProperties(properties Properties) error {
	platform := uint64(p.handle)
	err := properties.each(cl.InvalidProperty, func(name, value uint64) bool {
		if name == cl.ContextPlatform {
			platform = value
			return true
		}
		return name == cl.ContextInteropUserSync && value <= cl.True
	})
	if err == nil && platform != uint64(p.handle) {
		return Errorf(cl.InvalidPlatform, "CL_CONTEXT_PLATFORM is %#x, which is not this platform", platform)
	}
	return err
}

func (c *Context) invalid() cl.Code { return cl.InvalidContext }

func (c *Context) destroy() {
	c.callDestructors()
	c.svm.freeAll()
	c.closeCards()
}

// Notify passes a message to the context's callback, and reports whether it has one.
func (c *Context) Notify(message string) bool {
	if c.options.Notify == nil {
		return false
	}
	c.options.Notify(message)
	return true
}

// reportFailure tells of a failure that no call is there to return.
func (c *Context) reportFailure(err error) {
	if !c.Notify(err.Error()) {
		fmt.Fprintln(os.Stderr, "trefoil:", err)
	}
}

// Info answers a cl_context_info query.
func (c *Context) Info(param uint32) (any, error) {
	switch param {
	case cl.ContextReferenceCount:
		return c.references(), nil
	case cl.ContextNumDevices:
		return uint32(len(c.devices)), nil
	case cl.ContextDevices:
		return c.devices, nil
	case cl.ContextProperties:
		return []uint64(c.options.Properties), nil
	}
	return nil, unknownQuery("a context", param)
}

// CheckDevices fails unless every device is one of the context's.
func (c *Context) CheckDevices(devices ...*Device) error {
	for _, d := range devices {
		if !slices.Contains(c.devices, d) {
			return Errorf(cl.InvalidDevice, "the device is not one of the context's")
		}
	}
	return nil
}

func (c *Context) platform() *Platform { return c.devices[0].platform }

func (c *Context) maxAlloc() uint64 {
	var most int64
	for _, d := range c.devices {
		most = max(most, d.Describe().MaxAlloc)
	}
	return uint64(most)
}

// allocate returns memory of the host.
func (c *Context) allocate(size uint64) (*hostmem.Block, error) {
	alloc := hostmem.AllocRecycled
	if len(c.cards) > 0 { // whose buffers the host may never touch
		alloc = hostmem.Alloc
	}
	if c.checks {
		size += checkedGap
	}
	memory, err := alloc(int(size))
	if err != nil {
		return nil, Errorf(cl.MemObjectAllocationFailure, "%v", err)
	}
	return memory, nil
}
