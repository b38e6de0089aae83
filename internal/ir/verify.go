package ir

// This file checks the structure of modules and functions; verify_types.go checks each op's types.

import (
	"fmt"
	"slices"
)

// Verify checks every function and global, that all they refer to is in the module, and that no
// function reaches itself.
func Verify(m *Module) error {
	globals := make(map[*Global]bool, len(m.Globals))
	for _, g := range m.Globals {
		if globals[g] {
			return fmt.Errorf("invalid IR: @%s is listed twice", g.Name)
		}
		globals[g] = true
	}
	for _, g := range m.Globals {
		if problem := globalProblem(g, globals); problem != "" {
			return fmt.Errorf("invalid IR: @%s %s", g.Name, problem)
		}
	}
	callers := make(map[*Func]int, len(m.Funcs))
	for _, f := range m.Funcs {
		if _, listed := callers[f]; listed {
			return fmt.Errorf("invalid IR: @%s is listed twice", f.Name)
		}
		callers[f] = 0
	}
	callees := make(map[*Func][]*Func, len(m.Funcs))
	for _, f := range m.Funcs {
		if err := VerifyFunc(f); err != nil {
			return err
		}
		for b := range f.Blocks {
			for _, v := range f.Blocks[b].Values {
				if f.Op(v) == OpCall {
					callee := f.Callee(v)
					if _, listed := callers[callee]; !listed {
						return faultAt(f, BlockID(b), v, "the callee is not in the module")
					}
					callers[callee]++
					callees[f] = append(callees[f], callee)
				}
				for _, arg := range f.Args(v) {
					if f.Op(arg) == OpGlobal && !globals[f.Global(arg)] {
						return faultAt(f, BlockID(b), v, "@"+f.Global(arg).Name+" is not in the module")
					}
				}
			}
		}
	}
	return verifyNoRecursion(m, callers, callees)
}

// verifyNoRecursion peels off functions that nothing calls. Any left over hang on a cycle.
func verifyNoRecursion(m *Module, callers map[*Func]int, callees map[*Func][]*Func) error {
	free := slices.DeleteFunc(slices.Clone(m.Funcs), func(f *Func) bool { return callers[f] > 0 })
	for i := 0; i < len(free); i++ {
		for _, callee := range callees[free[i]] {
			if callers[callee]--; callers[callee] == 0 {
				free = append(free, callee)
			}
		}
	}
	for _, f := range m.Funcs {
		if callers[f] > 0 {
			return fmt.Errorf("invalid IR: recursion reaches @%s", f.Name)
		}
	}
	return nil
}

func isPowerOfTwo[T int | uint64](n T) bool { return n > 0 && n&(n-1) == 0 }

func globalProblem(g *Global, listed map[*Global]bool) string {
	switch {
	case g.Space != SpaceGlobal && g.Space != SpaceConstant && g.Space != SpaceLocal:
		return "is not in the global, constant or local space"
	case !isPowerOfTwo(g.Align):
		return "has an alignment that is not a power of two"
	case int64(len(g.Init)) > g.Size:
		return "is smaller than its initialiser"
	case g.Space == SpaceLocal && len(g.Init)+len(g.Relocs) > 0:
		return "is local and has an initialiser"
	}
	end := int64(0)
	for _, r := range g.Relocs {
		if r.Offset < end || r.Offset+8 > g.Size {
			return "has a relocation out of order or out of bounds"
		}
		if !listed[r.Target] {
			return "points to a variable that is not in the module"
		}
		end = r.Offset + 8
	}
	return ""
}

// VerifyFunc checks a function's edges, phis, types and dominance. Unreachable blocks are allowed;
// pending replacements are not. The error names values as Func.String does.
func VerifyFunc(f *Func) error {
	if problem := signatureProblem(f); problem != "" {
		return fmt.Errorf("invalid IR in @%s: %s", f.Name, problem)
	}
	if !f.Defined() {
		return nil
	}
	place := make([]int32, f.NumValues()) // in its block, from 1
	for b := range f.Blocks {
		if problem := edgeProblem(f, BlockID(b)); problem != "" {
			return fmt.Errorf("invalid IR in @%s: b%d %s", f.Name, b, problem)
		}
		for i, v := range f.Blocks[b].Values {
			if problem := placeProblem(f, BlockID(b), i, place); problem != "" {
				return faultAt(f, BlockID(b), v, problem)
			}
			place[v] = int32(i + 1)
		}
	}
	dom := Dominators(f)
	for b := range f.Blocks {
		for _, v := range f.Blocks[b].Values {
			for i := range f.Args(v) {
				if problem := operandProblem(f, v, i, dom, place); problem != "" {
					return faultAt(f, BlockID(b), v, fmt.Sprintf("operand %d %s", i, problem))
				}
			}
			if problem := typeProblem(f, v); problem != "" {
				return faultAt(f, BlockID(b), v, problem+operandTypes(f, v))
			}
		}
	}
	return nil
}

func faultAt(f *Func, b BlockID, v Value, problem string) error {
	p := newPrinter(ShowPositions)
	p.enter(f)
	p.instruction(b, v)
	return fmt.Errorf("invalid IR in @%s: %s\n\tb%d: %s", f.Name, problem, b, p.String())
}

func operandTypes(f *Func, v Value) string {
	var types []Type
	for _, arg := range f.Args(v) {
		types = append(types, f.Type(arg))
	}
	return fmt.Sprintf("; the operands are %v", types)
}

func signatureProblem(f *Func) string {
	if f.Kernel != nil && f.Result != Void {
		return "a kernel returns a value"
	}
	for i := range f.Params {
		if f.Params[i].Type.Kind == KindVoid {
			return fmt.Sprintf("parameter %d is void", i)
		}
	}
	for i := range f.Slots {
		if slot := &f.Slots[i]; slot.Size < 0 || !isPowerOfTwo(slot.Align) {
			return fmt.Sprintf("slot %q has size %d and alignment %d", slot.Name, slot.Size, slot.Align)
		}
	}
	return ""
}

func edgeProblem(f *Func, b BlockID) string {
	block := &f.Blocks[b]
	if len(block.Values) == 0 || !f.holds(block.Values[len(block.Values)-1]) || f.Terminator(b) == None {
		return "does not end in a terminator"
	}
	want := 0
	switch f.Op(f.Terminator(b)) {
	case OpJump:
		want = 1
	case OpBranch:
		want = 2
	}
	switch {
	case len(block.Succs) != want:
		return fmt.Sprintf("has %d successors, and its terminator needs %d", len(block.Succs), want)
	case want == 2 && block.Succs[0] == block.Succs[1]:
		return "branches to one block on both sides"
	case b == 0 && len(block.Preds) > 0:
		return "is the entry and has a predecessor"
	}
	exists := func(id BlockID) bool { return id >= 0 && int(id) < len(f.Blocks) }
	for _, succ := range block.Succs {
		if !exists(succ) || f.PredIndex(succ, b) < 0 {
			return fmt.Sprintf("leads to b%d, which does not list it as a predecessor", succ)
		}
	}
	for i, pred := range block.Preds {
		if !exists(pred) || !slices.Contains(f.Blocks[pred].Succs, b) {
			return fmt.Sprintf("lists b%d as a predecessor, which does not lead to it", pred)
		}
		if f.PredIndex(b, pred) != i {
			return fmt.Sprintf("lists b%d as a predecessor twice", pred)
		}
	}
	return ""
}

func placeProblem(f *Func, b BlockID, i int, place []int32) string {
	values := f.Blocks[b].Values
	v := values[i]
	if !f.holds(v) {
		return "no such value"
	}
	switch in := f.Instr(v); {
	case place[v] != 0:
		return "listed twice"
	case in.Op == OpInvalid || in.Op == OpAlias:
		return "a deleted or replaced value is still listed"
	case in.Op.Has(Leaf):
		return "a leaf is listed in a block"
	case in.Block != b:
		return fmt.Sprintf("says that it is in b%d", in.Block)
	case in.Op.Has(Terminator) && i != len(values)-1:
		return "a terminator before the end of its block"
	case in.Op != OpPhi:
		return ""
	case i > 0 && f.Op(values[i-1]) != OpPhi:
		return "a phi after another kind of instruction"
	case len(f.Args(v)) != len(f.Blocks[b].Preds):
		return fmt.Sprintf("a phi with %d operands for %d predecessors", len(f.Args(v)), len(f.Blocks[b].Preds))
	}
	return ""
}

func operandProblem(f *Func, v Value, i int, dom *DomTree, place []int32) string {
	arg := f.Arg(v, i)
	if !f.holds(arg) {
		return "is missing"
	}
	def, user := f.Instr(arg), f.Instr(v)
	switch {
	case def.Op == OpInvalid || def.Op == OpAlias:
		return "was deleted or replaced"
	case def.Type.Kind == KindVoid:
		return "has no value"
	case def.Op.Has(Leaf):
		return leafProblem(f, def)
	case place[arg] == 0:
		return "is in no block"
	}
	at := user.Block
	if user.Op == OpPhi {
		at = f.Blocks[at].Preds[i]
	} else if def.Block == at && place[arg] >= place[v] {
		return "is used before it is defined"
	}
	if reachable := at == 0 || dom.Parent[at] != NoBlock; reachable && !dom.Dominates(def.Block, at) {
		return fmt.Sprintf("is defined in b%d, which does not dominate b%d", def.Block, at)
	}
	return ""
}

func leafProblem(f *Func, in *Instr) string {
	ok := in.Block == NoBlock
	switch in.Op {
	case OpConst:
		ok = ok && in.Aux&^in.Type.Ones() == 0
	case OpParam:
		ok = ok && in.Aux < uint64(len(f.Params)) && in.Type == f.Params[in.Aux].Type
	case OpGlobal:
		ok = ok && in.Aux < uint64(len(f.globals)) && in.Type == Ptr(f.globals[in.Aux].Space)
	case OpSlot:
		ok = ok && in.Aux < uint64(len(f.Slots)) && in.Type == Ptr(SpacePrivate)
	}
	if !ok {
		return "is a malformed " + in.Op.String()
	}
	return ""
}
