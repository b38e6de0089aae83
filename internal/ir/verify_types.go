package ir

// This file holds the type rule of each op. A rule returns "" or says what the op needs.

import "fmt"

func needs(holds bool, rule string) string {
	if holds {
		return ""
	}
	return "needs " + rule
}

// typed is an instruction with the types of its first operands.
type typed struct {
	*Instr
	f       *Func
	args    []Value
	a, b, c Type
}

func (x *typed) allAre(t Type) bool {
	for _, arg := range x.args {
		if x.f.Type(arg) != t {
			return false
		}
	}
	return true
}

func typeProblem(f *Func, v Value) string {
	x := typed{Instr: f.Instr(v), f: f, args: f.Args(v)}
	info, t := x.Op.Info(), x.Type
	if info.Arity != Variadic && int(info.Arity) != len(x.args) {
		return fmt.Sprintf("needs %d operands", info.Arity)
	}
	var first [3]Type
	for i, arg := range x.args[:min(len(x.args), len(first))] {
		first[i] = f.Type(arg)
	}
	x.a, x.b, x.c = first[0], first[1], first[2]
	if !t.IsPtr() && t.Space != 0 || t.Kind == KindVoid && t != Void {
		return "has a malformed type"
	}
	switch info.Class {
	case ClassInt:
		return needs(t.IsInt() && x.allAre(t), "integers of one type")
	case ClassBitwise:
		return needs((t.IsInt() || t.IsBool()) && x.allAre(t), "integers or bools of one type")
	case ClassFloat:
		return needs(t.IsFloat() && x.allAre(t), "floats of one type")
	case ClassIntCompare:
		return needs((x.a.IsInt() || x.a.IsPtr()) && x.a == x.b && t == x.a.WithElem(Bool),
			"integers or pointers of one type, and gives a bool for each lane")
	case ClassFloatCompare:
		return needs(x.a.IsFloat() && x.a == x.b && t == x.a.WithElem(Bool),
			"floats of one type, and gives a bool for each lane")
	case ClassConvert:
		return needs(converts(x.Op, t, x.a), "types that it converts between")
	}
	switch x.Op {
	case OpVector, OpSplat, OpExtract, OpInsert, OpShuffle, OpPermute, OpMaskBits:
		return x.laneProblem()
	case OpLoad, OpStore, OpCopy, OpFill, OpMaskedLoad, OpMaskedStore, OpGather, OpScatter:
		return x.memoryProblem()
	case OpAtomicLoad, OpAtomicStore, OpAtomicRMW, OpAtomicCAS, OpFence, OpBarrier, OpSubGroupBarrier:
		return x.syncProblem()
	}
	return x.otherProblem()
}

func converts(op Op, to, from Type) bool {
	if op == OpBitcast {
		return (to.IsInt() || to.IsFloat()) && (from.IsInt() || from.IsFloat()) && to.Size() == from.Size()
	}
	if to.Lanes() != from.Lanes() {
		return false
	}
	switch op {
	case OpTrunc:
		return to.IsInt() && from.IsInt() && to.Bits() < from.Bits()
	case OpZExt, OpSExt:
		return to.IsInt() && (from.IsInt() || from.IsBool()) && to.Bits() > from.Bits()
	case OpFExt:
		return to.IsFloat() && from.IsFloat() && to.Bits() > from.Bits()
	case OpFTrunc:
		return to.IsFloat() && from.IsFloat() && to.Bits() < from.Bits()
	case OpSToF, OpUToF:
		return to.IsFloat() && from.IsInt()
	case OpFToS, OpFToU:
		return to.IsInt() && from.IsFloat()
	case OpPtrToInt:
		return to.Kind == KindI64 && from.IsPtr()
	case OpIntToPtr:
		return to.IsPtr() && from.Kind == KindI64
	}
	return to.IsPtr() && from.IsPtr()
}

func (x *typed) laneProblem() string {
	t, a := x.Type, x.a
	switch x.Op {
	case OpVector:
		return needs(t.IsVector() && len(x.args) == t.Lanes() && x.allAre(t.Elem()), "a scalar for each lane")
	case OpSplat:
		return needs(t.IsVector() && a == t.Elem(), "a scalar, and gives a vector of it")
	case OpExtract:
		return needs(a.IsVector() && t == a.Elem() && x.Aux < uint64(a.Lanes()), "a vector and one of its lanes")
	case OpInsert:
		return needs(t.IsVector() && a == t && x.b == t.Elem() && x.Aux < uint64(t.Lanes()),
			"a vector, a scalar and one of the lanes")
	case OpShuffle:
		if x.Aux >= uint64(len(x.f.indices)) || len(x.f.indices[x.Aux]) != t.Lanes() {
			return "needs an index for each lane"
		}
		for _, lane := range x.f.indices[x.Aux] {
			if lane < 0 || int(lane) >= 2*a.Lanes() {
				return "needs indices within its operands"
			}
		}
		return needs(t.IsVector() && a.IsVector() && a == x.b && t.Elem() == a.Elem(), "two vectors of one type")
	case OpPermute:
		return needs(t.Elem() == a.Elem() && x.b == t.WithElem(I32), "a vector, and an i32 index for each lane")
	}
	return needs(t == a.MaskBits() && a.IsBool() && a.Lanes() <= 64, "up to 32 bools, and gives an i32; or up to 64, and gives an i64")
}

func isAddress(t Type) bool { return t.IsPtr() && !t.IsVector() }

func isStorable(t Type) bool { return t.Kind != KindVoid && !t.IsBool() }

func (x *typed) memoryProblem() string {
	t, data := x.Type, x.Type
	switch x.Op {
	case OpStore, OpMaskedStore:
		data = x.b
	case OpScatter:
		data = x.c
	}
	switch {
	case !isAddress(x.a):
		return "needs a pointer"
	case x.Op.Has(Writes) && t != Void:
		return "gives no value"
	case x.Op.Has(Writes) && x.a.Space == SpaceConstant:
		return "writes constant memory"
	}
	switch x.Op {
	case OpLoad, OpStore:
		return needs(isStorable(data) && isPowerOfTwo(x.Aux), "a type other than bool, and a power of two for alignment")
	case OpCopy:
		return needs(isAddress(x.b) && x.c == I64 && isPowerOfTwo(x.Aux), "two pointers, an i64 and a power of two for alignment")
	case OpFill:
		return needs(x.b == I8 && x.c == I64 && isPowerOfTwo(x.Aux), "a pointer, an i8, an i64 and a power of two for alignment")
	}
	if mask := x.f.Type(x.args[len(x.args)-1]); !isStorable(data) || mask != data.WithElem(Bool) {
		return "needs a type other than bool, and a bool for each lane"
	}
	if x.Op == OpMaskedLoad || x.Op == OpMaskedStore {
		return ""
	}
	return needs((x.b == data.WithElem(I32) || x.b == data.WithElem(I64)) && isPowerOfTwo(x.Aux) && x.Aux <= 8,
		"an i32 or i64 index for each lane, and a scale of 1, 2, 4 or 8")
}

func (x *typed) syncProblem() string {
	if s := x.Sync(); s.Order > SeqCst || s.Scope > ScopeAllDevices || s.RMW > RMWUMax {
		return "has an unknown order, scope or operation"
	}
	atomic := func(t Type) bool { return isAddress(x.a) && !t.IsVector() && t.Bits() >= 32 }
	switch t := x.Type; x.Op {
	case OpAtomicLoad:
		return needs(atomic(t), "a pointer, and gives a scalar of 32 or 64 bits")
	case OpAtomicStore:
		return needs(atomic(x.b) && t == Void, "a pointer and a scalar of 32 or 64 bits")
	case OpAtomicRMW, OpAtomicCAS:
		return needs(atomic(t) && t.IsInt() && x.b == t && (x.Op == OpAtomicRMW || x.c == t), "a pointer, and i32 or i64 throughout")
	}
	return needs(x.Type == Void, "no result")
}

func (x *typed) otherProblem() string {
	t, a := x.Type, x.a
	switch x.Op {
	case OpPhi:
		return needs(t != Void && x.allAre(t), "operands of its own type")
	case OpSelect:
		return needs((a == Bool || a == t.WithElem(Bool)) && x.b == t && x.c == t, "a condition and two values of its own type")
	case OpInParts:
		return needs(t.Elem() == I32 && t.IsVector() && x.allAre(t), "two vectors of i32")
	case OpEstimate:
		kind, arity := Estimate(x.Aux).Function(), 1
		if kind == EstimateQuotient {
			arity = 2
		}
		return needs(kind < NumEstimates && t.Kind == KindF32 && len(x.args) == arity && x.allAre(t), "a known function and its f32 operands")
	case OpPtrAdd:
		return needs(t.IsPtr() && a == t && x.b == t.WithElem(I64), "a pointer of its own type and an i64")
	case OpInSpace:
		return needs(a.Elem() == Ptr(SpaceGeneric) && t == a.WithElem(Bool) && x.Aux < uint64(SpaceGeneric),
			"a generic pointer and a named space, and gives a bool")
	case OpSubGroupShuffle:
		return needs(!t.IsVector() && a == t && x.b == I32, "a scalar of its own type and an i32")
	case OpQuery:
		return needs(t == I64 && x.Query().Kind < NumQueryKinds && x.Query().Dim < 3, "a known query and dimension, and gives an i64")
	case OpContext:
		return needs(t == I64 || t.IsPtr() && !t.IsVector(), "an i64 or a pointer as its type")
	case OpPrintf:
		return needs(t == I32 && a == Ptr(SpaceConstant), "a constant format, and gives an i32")
	case OpCall:
		return x.callProblem()
	case OpBranch:
		return needs(t == Void && a == Bool, "one bool")
	case OpReturn:
		return needs(t == Void && len(x.args) <= 1 && a == x.f.Result, "the function's result type")
	case OpJump, OpUnreachable:
		return needs(t == Void, "no result")
	}
	return "has no type rule"
}

func (x *typed) callProblem() string {
	if x.Aux >= uint64(len(x.f.callees)) {
		return "needs a callee"
	}
	callee := x.f.callees[x.Aux]
	if len(x.args) != len(callee.Params) {
		return fmt.Sprintf("needs %d arguments", len(callee.Params))
	}
	for i, arg := range x.args {
		if want := callee.Params[i].Type; x.f.Type(arg) != want {
			return fmt.Sprintf("needs %s for argument %d", want, i)
		}
	}
	return needs(x.Type == callee.Result, "the callee's result type")
}
