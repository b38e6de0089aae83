// The order of a module's instructions, and where its ids may be used.

package validate

import (
	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
	"github.com/trefoil-cl/trefoil/internal/spirv/view"
	"github.com/trefoil-cl/trefoil/spirv"
)

func isTerminator(op spirv.Op) bool {
	switch op {
	case spirv.OpBranch, spirv.OpBranchConditional, spirv.OpSwitch, spirv.OpReturn, spirv.OpReturnValue, spirv.OpUnreachable:
		return true
	}
	return false
}

func isVariable(op spirv.Op) bool { return op == spirv.OpVariable || op == spirv.OpUntypedVariableKHR }

func isLine(op spirv.Op) bool { return op == spirv.OpLine || op == spirv.OpNoLine }

func (v *validator) checkLayout() {
	var section view.Section
	models, defined := 0, false
	for i := 0; i < len(v.Instructions); i++ {
		v.at(i)
		next := view.SectionOf(v.in.Op)
		switch {
		case v.in.Op == spirv.OpFunction:
			hasBody := v.checkFunctionLayout()
			v.prefer(hasBody || !defined, "function declarations must come before function definitions")
			i, defined = v.index, defined || hasBody
		case isLine(v.in.Op), v.isDebug():
			v.prefer(section >= view.Annotations || i+1 == len(v.Instructions) || view.SectionOf(v.Instructions[i+1].Op) >= view.Globals,
				"line and debug information must come after the decorations")
			continue
		case next == view.Functions:
			v.fail("%v must be inside a function", v.in.Op)
		case next < section && (v.strict || next < view.Sources || section == view.Functions):
			v.fail("%v must come before the module's %v", v.in.Op, section)
		case v.in.Op == spirv.OpMemoryModel:
			models++
			v.require(models == 1, "a module has only one OpMemoryModel")
		}
		section = max(section, next)
	}
	v.index = -1
	v.require(models == 1, "the module has no OpMemoryModel")
	v.require(len(v.EntryPoints) > 0 || v.capabilities[spirv.CapabilityLinkage], "the module has no OpEntryPoint, and no OpCapability Linkage to make it a library")
}

// checkFunctionLayout moves from an OpFunction to its OpFunctionEnd.
func (v *validator) checkFunctionLayout() (hasBody bool) {
	start, blocks, open := v.index, 0, false
	var last spirv.Op // leaving debug information aside
	for i := start + 1; i < len(v.Instructions); i++ {
		v.at(i)
		op := v.in.Op
		switch {
		case isLine(op):
			continue
		case v.isDebug():
			v.prefer(open, "a debug instruction in a function must be inside a block")
			continue
		case op == spirv.OpFunctionEnd, op == spirv.OpLabel:
			v.require(!open, "the block before this does not end with a branch, a return or OpUnreachable")
			if op == spirv.OpFunctionEnd {
				return blocks > 0
			}
			blocks, open = blocks+1, true
		case op == spirv.OpFunction:
			v.fail("the function before this has no OpFunctionEnd")
		case op == spirv.OpFunctionParameter:
			v.require(blocks == 0, "parameters must come before the function's first block")
		case view.SectionOf(op) != view.Functions && !isVariable(op) && op != spirv.OpUndef:
			v.fail("%v cannot be inside a function", op)
		case !open:
			v.fail("%v must be inside a block, which starts with OpLabel", op)
		case op == spirv.OpPhi:
			v.require(last == spirv.OpLabel || last == spirv.OpPhi, "OpPhi must come first in its block")
		case isVariable(op):
			v.prefer(blocks == 1 && (last == spirv.OpLabel || isVariable(last)), "variables must come first in the function's first block")
		case isTerminator(op):
			open = false
		}
		v.prefer(last != spirv.OpLoopMerge && last != spirv.OpSelectionMerge || isTerminator(op), "only a branch may follow OpLoopMerge or OpSelectionMerge")
		last = op
	}
	v.at(start)
	v.fail("the function has no OpFunctionEnd; is the module truncated?")
	return false
}

// checkIDs checks that ids are defined, and early enough. For those that
// belong to a function, checkFlow says what is early enough.
func (v *validator) checkIDs() {
	in := v.in
	if in.Result != 0 && v.Index(in.Result) != v.index {
		v.fail("its result id is already defined, by instruction %d", v.Index(in.Result)+1)
	}
	if in.Type != 0 {
		v.require(v.Index(in.Type) >= 0, "the result type is not defined")
		v.require(view.IsType(v.Def(in.Type).Op), "the result type is not a type")
		v.require(v.Index(in.Type) < v.index, "the result type must be declared before it is used")
	}
	debug := v.isDebug()
	global := len(v.Functions) == 0 || v.index < v.Functions[0].Start
	for _, f := range v.Fields(v.index) {
		v.prefer(f.Kind != grammar.Raw && (!debug || f.Kind.Category() != grammar.ValueEnum || f.Kind.Lookup(in.Args[f.Start]) != nil),
			"the operands are not those that the instruction set gives this instruction")
		if f.Kind.Category() != grammar.ID || (debug || in.Op == spirv.OpName) && !v.strict {
			continue
		}
		id := v.arg(f.Start)
		if in.Op == spirv.OpTypeForwardPointer {
			v.forward[id] = true
		}
		switch def := v.Index(id); {
		case def < 0:
			v.fail("%s is not defined", v.operand(f.Start))
		case def < v.index, !global, debug, view.SectionOf(in.Op) < view.Globals, v.Def(id).Op == spirv.OpFunction:
		case in.Op == spirv.OpTypeForwardPointer, v.forward[id] && view.IsType(in.Op):
		default:
			v.fail("%s must be defined before it is used", v.operand(f.Start))
		}
	}
}
