package trefoil

// This file runs a launch. args.go checks and sets its arguments, and slices.go places their memory.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	goruntime "runtime"

	"github.com/trefoil-cl/trefoil/internal/runtime"
)

// A Launch says which work-items run a kernel.
type Launch struct {
	// Global is the number of work-items in each of 1 to 3 dimensions. If one is 0, nothing runs.
	Global []int
	// Local is the size of a work-group. If it is nil, the kernel's reqd_work_group_size or the device decides.
	Local []int
	// Offset is the first global id, or nil for zeros.
	Offset []int
	// Output gets what the kernel prints, in one Write before Run returns. If it is nil, os.Stdout does.
	Output io.Writer
}

// Range returns a Launch of so many work-items in each dimension.
func Range(global ...int) Launch { return Launch{Global: global} }

// Run runs a kernel, and returns when it has ended. It checks each argument against its parameter:
//
//	int, uint, long, ...      int32, uint32, int64, ...; or an int that is in range
//	float, double, half       float32, float64, uint16 bits; or an int or float64, which is rounded
//	float4, ...               [4]float32, or a struct of four float32; float3 also takes [3]float32
//	a struct                  a struct with the same fields at the same offsets
//	global or constant T *    a []T, a *T, a *Buffer[T], or nil
//	local T *                 a Local
//	an image, sampler_t       an Image, a Sampler
//
// The rules for int and float64 are there for untyped constants. No type may hold Go pointers.
//
// The CPU works on a slice in place, unless it is not aligned as T must be; that one is copied. A GPU
// gets a copy of every slice, and all of it is copied back unless T is const. Run keeps no slice.
//
// If the kernel faults, the error is a [*Fault]. If ctx ends first, it is ctx.Err(). After either, what
// the kernel may write has unspecified contents, but no slice changes once Run has returned. The CPU
// stops a cancelled kernel at once, even in an endless loop. A GPU cannot stop one that its driver has
// been given: Run returns, but the kernel runs on, and later calls on the Device wait until it has ended.
func (p *Program) Run(ctx context.Context, kernel string, launch Launch, args ...any) error {
	if err := p.acquire(); err != nil {
		return err
	}
	c := &call{ctx: ctx, program: p, session: p.device.session}
	defer c.end()
	if err := c.prepare(kernel, launch, args); err != nil {
		return err
	}
	err := c.run()
	goruntime.KeepAlive(args) // generated code has only their addresses
	switch cancelled := ctx.Err(); {
	case c.abandoned:
		return cancelled
	case cancelled != nil && errors.Is(err, cancelled):
		err = cancelled
	case err != nil:
		err = launchError(kernel, err)
	}
	if failure := c.print(launch.Output); err == nil {
		return failure
	}
	return err
}

// call is a launch in progress.
type call struct {
	ctx     context.Context
	program *Program
	session *session
	kernel  *kernel
	bound   *runtime.Kernel // with this call's arguments
	space   runtime.Range
	sizes   [3][3]uint64 // that space refers to
	queue   *runtime.Queue
	output  bytes.Buffer

	slices    []slice
	buffers   []*resource
	objects   []interface{ Release() error } // made for this call
	abandoned bool                           // a goroutine frees the call, when the GPU is done with it
}

func (c *call) prepare(kernel string, launch Launch, args []any) (err error) {
	if c.kernel, err = c.program.kernel(kernel); err != nil {
		return err
	}
	if err := c.setSpace(launch); err != nil {
		return fmt.Errorf("trefoil: kernel %s: %w", kernel, err)
	}
	c.bound = c.kernel.runtime.ForCall(c.ctx, &c.output)
	return c.setArgs(args)
}

func (c *call) setSpace(l Launch) error {
	if c.space.Dims = len(l.Global); c.space.Dims < 1 || c.space.Dims > 3 {
		return fmt.Errorf("the launch's Global has %d dimensions, and must have 1 to 3", len(l.Global))
	}
	names, results := [...]string{"Global", "Local", "Offset"}, [...]*[]uint64{&c.space.Global, &c.space.Local, &c.space.Offset}
	for i, sizes := range [...][]int{l.Global, l.Local, l.Offset} {
		if len(sizes) == 0 {
			continue
		}
		if len(sizes) != len(l.Global) {
			return fmt.Errorf("the launch's %s has %d dimensions, and Global has %d", names[i], len(sizes), len(l.Global))
		}
		for dim, n := range sizes {
			if n < 0 {
				return fmt.Errorf("the launch's %s[%d] is %d", names[i], dim, n)
			}
			c.sizes[i][dim] = uint64(n)
		}
		*results[i] = c.sizes[i][:len(sizes)]
	}
	return nil
}

func (c *call) run() (err error) {
	if err := c.ctx.Err(); err != nil {
		return err
	}
	if c.queue, err = c.session.takeQueue(c.ctx); err != nil {
		return err
	}
	if err := c.placeSlices(); err != nil {
		return err
	}
	if c.session.device.InHostMemory() {
		err = c.queue.Run(c.bound, c.space)
	} else {
		err = c.runOnGPU()
	}
	if err != nil {
		return err
	}
	return c.copyBack()
}

func (c *call) runOnGPU() error {
	launch := func() error { return finished(c.queue.Launch(c.bound, c.space, blocking)) }
	if c.ctx.Done() == nil {
		return launch()
	}
	result := make(chan error, 1)
	go func() { result <- launch() }()
	select {
	case err := <-result:
		return err
	case <-c.ctx.Done():
	}
	ended := make(chan struct{})
	c.abandoned, c.slices = true, nil
	c.session.abandon(ended)
	go func() {
		<-result // a fault is met again by the next call
		c.free()
		close(ended)
	}()
	return c.ctx.Err()
}

func (c *call) print(output io.Writer) error {
	if c.output.Len() == 0 {
		return nil
	}
	if output == nil {
		output = os.Stdout
	}
	if _, err := output.Write(c.output.Bytes()); err != nil {
		return fmt.Errorf("trefoil: kernel %s: printf: %w", c.kernel.function.Name, err)
	}
	return nil
}

// end frees the call. To free a GPU's memory waits for every kernel there, so ctx may cut that short.
func (c *call) end() {
	switch {
	case c.abandoned:
	case len(c.objects) == 0 || c.ctx.Done() == nil || c.session.device.InHostMemory():
		c.free()
	default:
		freed := make(chan struct{})
		go func() {
			c.free()
			close(freed)
		}()
		select {
		case <-freed:
		case <-c.ctx.Done():
		}
	}
}

func (c *call) free() {
	for _, object := range c.objects {
		releaseObject(object)
	}
	for _, b := range c.buffers {
		b.release()
	}
	if c.queue != nil {
		c.session.returnQueue(c.queue)
	}
	c.program.release()
	c.program, c.slices = nil, nil // a queue may remember its last launch, and so c.output
}
