package runtime

// This file keeps what a device that checks kernels must know of memory.

import (
	"github.com/trefoil-cl/trefoil/internal/cl"
	"github.com/trefoil-cl/trefoil/internal/device"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// checkedGap follows each allocation, so that a pointer to its end is in no other.
const checkedGap = abi.MaxAlign

// notesUse reports whether anyone will ask if a buffer has been written. A card's commands do not tell.
func (c *Context) notesUse() bool {
	return c.checks || c.platform().observer != nil && len(c.cards) == 0
}

// notingUse takes any command on a memory object for a write to all of it.
func notingUse(uses []*counted, work func() error) func() error {
	return func() (err error) {
		if work != nil {
			err = work()
		}
		for _, use := range uses {
			if m, ok := use.self.(*Mem); ok {
				m.root().used.Store(true)
			}
		}
		return err
	}
}

// checkedLaunch is a device.Host.
type checkedLaunch struct {
	context *Context
	binding *binding
}

func (l checkedLaunch) Buffer(arg int) (readOnly, fresh bool) {
	if owner := l.binding.states[arg].owner; owner != nil {
		if m, ok := owner.self.(*Mem); ok {
			root := m.root()
			return m.flags&cl.MemReadOnly != 0, root.flags&(cl.MemUseHostPtr|cl.MemCopyHostPtr) == 0 && !root.used.Load()
		}
	}
	return false, false
}

func (l checkedLaunch) SharedMemory() (all []device.SharedBlock) {
	table := &l.context.svm
	table.mu.RLock()
	defer table.mu.RUnlock()
	for _, a := range table.allocations {
		all = append(all, device.SharedBlock{Memory: a.data, ReadOnly: a.readOnly})
	}
	return all
}
