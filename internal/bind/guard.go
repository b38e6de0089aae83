package bind

// The commonest slip on a command line is a list that is shorter than the launch. This file makes a
// kernel that runs off the end of a small buffer fail, instead of writing over the process.

import (
	"bytes"
	"fmt"

	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/runtime"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

const (
	// maxGuarded leaves large buffers where the device puts them, so that they time as in any program.
	maxGuarded = 1 << 20
	slackByte  = 0xa5
)

// newBuffer returns a buffer of an argument's first contents. A small one ends at a guard page, but
// for the slack that alignment leaves, which is marked.
func (a *argument) newBuffer(context *runtime.Context) (*runtime.Mem, error) {
	data := a.initial.Data
	if len(data) > maxGuarded {
		return context.NewBuffer(nil, cl.MemCopyHostPtr, uint64(len(data)), data)
	}
	padded := abi.AlignUp(len(data), abi.MaxAlign)
	pages, err := new(hostmem.Guarded).Reserve(padded)
	if err != nil {
		return nil, err
	}
	place := pages[len(pages)-padded:]
	a.slack = place[copy(place, data):]
	for i := range a.slack {
		a.slack[i] = slackByte
	}
	return context.NewBuffer(nil, cl.MemUseHostPtr, uint64(len(data)), place)
}

// CheckEnds fails if the kernel has written just past the end of a buffer.
func (args *Arguments) CheckEnds() error {
	for _, a := range args.list {
		if bytes.Count(a.slack, []byte{slackByte}) != len(a.slack) {
			return fmt.Errorf("the kernel wrote past the end of %s, which has %s", a.Name, diag.Count(a.initial.Len(), "element"))
		}
	}
	return nil
}
