package opt

// A CPU runs neighbours in dimension 0 together. Where a kernel's neighbours in memory lie along
// another dimension, the device exchanges the two in the launch, and this pass in the kernel.

import (
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
)

// ExchangeAxes makes the queries about dimension 0 and Facts.Axis ask about each other.
func ExchangeAxes(m *ir.Module, facts abi.Facts) {
	if facts.Axis == 0 {
		return
	}
	for _, f := range m.Funcs {
		for b := range f.Blocks {
			for _, v := range f.Blocks[b].Values {
				if f.Op(v) != ir.OpQuery {
					continue
				}
				if q := f.Instr(v).Query(); q.Kind <= ir.QueryEnqueuedLocalSize && (q.Dim == 0 || q.Dim == facts.Axis) {
					q.Dim = facts.Axis - q.Dim
					f.Instr(v).Aux = q.Aux()
				}
			}
		}
	}
}
