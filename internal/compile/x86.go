package compile

// This file takes a kernel's IR the rest of the way, to x86-64 code. It works on any host.

import (
	"cmp"

	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/target/abi"
	"github.com/trefoil-cl/trefoil/internal/target/widen"
	"github.com/trefoil-cl/trefoil/internal/target/x86"
)

// X86 generates the code for a module from Kernel, which it uses up. address places the program's
// global and constant variables. With listing, the code comes as text too.
func (p *Program) X86(target *x86.Target, m *ir.Module, facts abi.Facts, address func(*ir.Global) (uint64, error), listing bool) (code *x86.Code, err error) {
	name, last := m.Funcs[len(m.Funcs)-1].Name, "optimise"
	defer func() {
		if cause := recover(); cause == tooManyOperands {
			code, err = nil, errTooManyBranches
		} else if cause != nil {
			code, err = nil, p.Faults.Add(facts, "in the x86 target, after step '%s' on kernel '%s': %v", last, name, cause)
		}
	}()
	var addressErr error
	dump := p.Dump(name)
	locals, _ := abi.LocalLayout(m)
	code, err = target.Compile(m, widen.Options{
		Facts: facts, Optimise: p.Optimise, Width: p.Debug.Width, Eager: p.Debug.Eager, Locals: locals,
		Address: func(g *ir.Global) uint64 {
			at, err := address(g)
			addressErr = cmp.Or(addressErr, err)
			return at
		},
		After: func(step string, m *ir.Module) {
			last = step
			dump.Write(step+".ir", func() string { return m.Text(ir.ShowPositions) })
			if p.Debug.Verify {
				if err := ir.Verify(m); err != nil {
					panic(err)
				}
			}
		},
	}, listing || dump != nil)
	if err = cmp.Or(err, addressErr); err != nil {
		return nil, err
	}
	dump.Write("code.s", func() string { return code.Listing })
	return code, nil
}

// AxisCosts estimates what a vector of a kernel's work-items costs along each dimension. It gives
// zeros if it cannot tell.
func (p *Program) AxisCosts(target *x86.Target, kernel *ir.Func) (costs [3]float64) {
	defer p.Faults.doubt("exchange-axes", kernel.Name)
	facts, quiet := abi.Facts{ZeroOffset: true, SmallIDs: true, SmallObjects: true, NoAlias: true}, *p
	quiet.Debug, quiet.Faults, quiet.dump = Debug{}, nil, nil
	if m, err := quiet.Kernel(kernel, facts); err == nil {
		costs = target.AxisCosts(m, facts)
	}
	return costs
}
