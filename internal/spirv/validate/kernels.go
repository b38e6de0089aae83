// Entry points: their signatures, their modes, and what they reach.

package validate

import (
	"slices"

	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
	"github.com/trefoil-cl/trefoil/internal/spirv/view"
	"github.com/trefoil-cl/trefoil/spirv"
)

func (v *validator) checkKernels() {
	names, kernels := map[string]bool{}, map[spirv.ID]bool{}
	for _, entry := range v.EntryPoints {
		v.at(entry.Index)
		f := v.FunctionIndex(entry.Function)
		v.require(f >= 0 && v.Functions[f].Defined, "an entry point must be a function with a body")
		v.require(!names[entry.Name], "another entry point has this name")
		names[entry.Name], kernels[entry.Function] = true, true
		v.require(v.Def(v.Def(entry.Function).Type).Op == spirv.OpTypeVoid, "a kernel must return void")
		for _, id := range entry.Interface {
			v.require(isVariable(v.Def(spirv.ID(id)).Op), "an entry point's interface must list only variables")
		}
		if v.strict {
			v.checkInterface(entry)
		}
		for _, param := range v.Functions[f].Params {
			v.at(v.Index(param.Result))
			v.checkKernelParam()
		}
	}
	v.each(func() {
		switch v.in.Op {
		case spirv.OpExecutionMode, spirv.OpExecutionModeId:
			v.prefer(kernels[v.arg(0)], "an execution mode must be that of an entry point")
			for _, f := range v.Fields(v.index)[2:] {
				if f.Kind == grammar.IDRef && spirv.ExecutionMode(v.in.Args[1]) != spirv.ExecutionModeFPFastMathDefault {
					v.value(f.Start, integer)
					v.checkConstantOperand(f.Start)
				}
			}
		case spirv.OpFunctionCall:
			v.prefer(!kernels[v.arg(0)], "a function cannot be both an entry point and the target of a call")
		}
	})
	v.checkRecursion()
}

func (v *validator) checkKernelParam() {
	switch t := v.typ(v.in.Type); {
	case t.class == pointer:
		storage := t.storage()
		byValue := storage == spirv.StorageClassFunction && v.HasAttribute(v.in.Result, spirv.FunctionParameterAttributeByVal)
		if !byValue && storage != spirv.StorageClassCrossWorkgroup && storage != spirv.StorageClassWorkgroup &&
			storage != spirv.StorageClassUniformConstant && storage <= spirv.StorageClassStorageBuffer {
			v.fail("a kernel's pointer parameter must have the storage class CrossWorkgroup, Workgroup or UniformConstant, not %v", storage)
		}
	case t.class&(anyNumber|image|sampler) == 0 && t.Op != spirv.OpTypeStruct && t.Op != spirv.OpTypePipe && t.Op != spirv.OpTypeQueue:
		v.fail("a kernel cannot have a parameter of type %s", v.TypeName(t.Result))
	}
}

func (v *validator) checkInterface(entry view.EntryPoint) {
	needed := v.Interface(entry.Function, v.Version)
	listed := map[uint32]bool{}
	for _, id := range entry.Interface {
		input := spirv.StorageClass(v.Def(spirv.ID(id)).Args[0]) == spirv.StorageClassInput
		v.require(input || v.Version >= spirv.Version14, "before SPIR-V 1.4, an entry point's interface lists only Input variables")
		v.require(!listed[id] || v.Version < spirv.Version14, "an entry point's interface lists a variable twice")
		listed[id] = true
	}
	if i := slices.IndexFunc(needed, func(id uint32) bool { return !listed[id] }); i >= 0 {
		v.fail("the entry point's interface must list the variable at instruction %d, which the kernel uses", v.Index(spirv.ID(needed[i]))+1)
	}
}

// checkRecursion looks for a cycle among the calls that kernels reach.
func (v *validator) checkRecursion() {
	const unseen, active, done = 0, 1, 2
	type frame struct{ function, next int }
	state := make([]uint8, len(v.Functions))
	var stack []frame
	enter := func(id spirv.ID) {
		f := v.FunctionIndex(id)
		v.require(state[f] != active, "this call is recursive, which OpenCL does not allow")
		if state[f] == unseen {
			state[f], stack = active, append(stack, frame{f, v.Functions[f].Start})
		}
	}
	for _, entry := range v.EntryPoints {
		for enter(entry.Function); len(stack) > 0; {
			top := &stack[len(stack)-1]
			v.at(top.next)
			switch top.next++; v.in.Op {
			case spirv.OpFunctionCall:
				enter(v.arg(0))
			case spirv.OpFunctionEnd:
				state[top.function], stack = done, stack[:len(stack)-1]
			}
		}
	}
}
