// Rewriting a module so that other drivers run it.

package link

import (
	"fmt"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/spirv/view"
	"github.com/trefoil-cl/trefoil/spirv"
)

// Portable returns a module like m, which [validate.Module] must accept, but in
// which no other function has a kernel's name, and whose addressing is
// Physical64. It also says what it changed.
func Portable(m *spirv.Module) (portable *spirv.Module, changes []string, err error) {
	original, err := view.New(m)
	if err != nil {
		return nil, nil, err
	}
	if original.Addressing == spirv.AddressingModelPhysical32 {
		if err := checkWidenable(original); err != nil {
			return nil, nil, err
		}
	}
	e, err := join([]Input{{Module: m}})
	if err != nil {
		return nil, nil, err
	}
	changes = e.removeTwins()
	if e.Addressing == spirv.AddressingModelPhysical32 {
		e.widen()
		changes = append(changes, "made the addressing Physical64; size_t values in the kernels keep their 32 bits")
	}
	portable, err = e.finish()
	return portable, changes, err
}

// removeTwins makes a wrapped function the entry point itself. Where others call
// it too, which is not allowed of an entry point, it only loses its name.
func (e *editor) removeTwins() (changes []string) {
	calls := map[spirv.ID]int{}
	for _, in := range e.Instructions {
		if in.Op == spirv.OpFunctionCall {
			calls[spirv.ID(in.Args[0])]++
		}
	}
	for _, entry := range e.EntryPoints {
		calls[entry.Function]++
	}
	twins := map[spirv.ID]bool{}
	for _, entry := range e.EntryPoints {
		wrapper := e.Functions[e.FunctionIndex(entry.Function)]
		for _, twin := range e.Twins(entry) {
			body := e.Functions[e.FunctionIndex(twin)]
			if !body.Defined {
				continue // an import must keep its name
			}
			twins[twin] = true
			if e.Wrapped(wrapper) != twin || calls[twin] > 1 || calls[wrapper.ID] > 1 || e.typeOf(twin) != e.typeOf(wrapper.ID) {
				e.unname(twin)
				changes = append(changes, fmt.Sprintf("took the name '%s' from the function beside the kernel", entry.Name))
				continue
			}
			e.replace(wrapper.ID, twin)
			for i, param := range wrapper.Params {
				e.inherit(body.Params[i].Result, param.Result)
			}
			changes = append(changes, fmt.Sprintf("merged the kernel '%s' with its wrapper", entry.Name))
		}
	}
	e.unlink(twins)
	return changes
}

// inherit gives a parameter the attributes that say how the host passes the wrapper's.
func (e *editor) inherit(param, from spirv.ID) {
	e.Decorations(from, func(d spirv.Decoration, operands []uint32) {
		if d == spirv.DecorationFuncParamAttr {
			e.globals = append(e.globals, spirv.Instruction{Op: spirv.OpDecorate, Args: slices.Concat([]uint32{uint32(param), uint32(d)}, operands)})
		}
	})
}
