package device

// This file has what the devices share in choosing a local size.

import (
	"sync/atomic"

	"github.com/trefoil-cl/trefoil/internal/ir"
)

// Suggester keeps a kernel's last local size, since the search for divisors can take longer than a
// small launch. The zero Suggester is ready for use.
type Suggester struct{ last atomic.Pointer[suggestion] }

type suggestion struct{ global, local [3]uint64 }

// Suggest returns the size that the kernel requires, or else what search finds for so many compute units.
func (s *Suggester) Suggest(kernel *ir.Func, global [3]uint64, units int, search func(global [3]uint64, units int) [3]uint64) [3]uint64 {
	if size := kernel.Kernel.RequiredSize; size != [3]int{} {
		return [3]uint64{uint64(size[0]), uint64(size[1]), uint64(size[2])}
	}
	last := s.last.Load()
	if last == nil || last.global != global {
		last = &suggestion{global, search(global, units)}
		s.last.Store(last)
	}
	return last.local
}
