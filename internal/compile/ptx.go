package compile

// This file takes a kernel to PTX. It works on any host.

import (
	"errors"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/ptx"
)

// PTX compiles one of the program's kernels for launches of which the facts hold, on a card of
// compute capability arch/10 or later.
func (p *Program) PTX(kernel *ir.Func, facts ptx.Facts, arch int) (*ptx.Code, error) {
	return nil, errors.New("the PTX target cannot generate code yet")
}
