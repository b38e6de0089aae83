package runtime

// This file serves the Go API, where a launch is a call that brings its own arguments.

import (
	"context"
	"io"

	"github.com/trefoil-cl/trefoil/internal/device"
)

// ForCall returns a kernel with no argument set, that prints to output and whose launches ctx cancels.
// It is not counted: the caller keeps k until it has enqueued or run it.
func (k *Kernel) ForCall(ctx context.Context, output io.Writer) *Kernel {
	call := &Kernel{program: k.program, function: k.function, versions: k.versions, output: output}
	call.context, call.binding = k.context, newBinding(len(k.function.Params))
	if ctx.Done() != nil {
		call.cancel = ctx
	}
	return call
}

// SetHostMemory sets a pointer, for Queue.Run, to memory that is no object.
func (k *Kernel) SetHostMemory(index uint32, memory []byte) {
	k.bind(index, device.Arg{Memory: memory}, nil)
}

// SetPart sets a pointer to a range of a buffer, which need not be aligned as a sub-buffer must.
func (k *Kernel) SetPart(index uint32, m *Mem, offset, size int) {
	k.bind(index, device.Arg{Memory: m.data[offset:][:size]}, &m.counted)
}

// InHostMemory reports whether the device works in the host's memory.
func (d *Device) InHostMemory() bool { return d.card == nil }

// Run runs a launch at once and on this goroutine, with no event and regardless of the queue's
// commands. The context must have no card. The caller keeps the arguments alive.
func (q *Queue) Run(k *Kernel, r Range) error {
	var launch device.Launch
	b, err := q.plan(&launch, k, r)
	if err != nil || volume(launch.Global) == 0 {
		return err
	}
	loaded := k.on(q.device).loaded
	if err := q.checkLocalMemory(k, loaded, b); err != nil {
		return err
	}
	return Guard(func() error { return loaded.Run(&launch) })
}
