package spirvir

// This file finds the overload of a built-in that an instruction stands for, and translates OpenCL.std.

import (
	"slices"
	"strconv"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
	"github.com/trefoil-cl/trefoil/spirv"
)

// argument is a value for a built-in, with all that is known of its type in OpenCL C.
type argument struct {
	value ir.Value
	std   clstd.Type
}

func (im *importer) arguments(class operandClass, ids []uint32) []argument {
	args := make([]argument, len(ids))
	for i, id := range ids {
		args[i] = argument{im.value(id), withClass(im.typeOf(id).std, class)}
	}
	return args
}

func (im *importer) scalar(kind clstd.Kind, bits uint64) argument {
	t := clstd.Scalar(kind)
	return argument{im.F.Const(t.IR(), bits), t}
}

// resized returns an integer as one of another kind.
func (im *importer) resized(kind clstd.Kind, value ir.Value) argument {
	t := clstd.Scalar(kind)
	return argument{im.Resize(t.IR(), value, false), t}
}

// overload returns the overload that takes the values and differs least from their types, or nil.
func (im *importer) overload(name string, result ir.Type, args []argument) (best *clstd.Signature) {
	overloads, least := clstd.Overloads(name, nil), 0
	for i := range overloads {
		if distance, ok := im.distance(&overloads[i], result, args); ok && (best == nil || distance < least) {
			if best, least = &overloads[i], distance; distance == 0 {
				break
			}
		}
	}
	return best
}

func (im *importer) distance(sig *clstd.Signature, result ir.Type, args []argument) (distance int, ok bool) {
	const otherSign, otherPointee, otherSize = 1, 8, 64
	if len(sig.Params) != len(args) {
		return 0, false
	}
	isSize := func(t clstd.Type, given ir.Type) bool {
		return im.physical32 && t == clstd.Scalar(clstd.ULong) && given == ir.I32
	}
	switch t := sig.Result.IR(); {
	case t == result, result.IsBool() && t.IsInt() && t.Lanes() == result.Lanes():
	case isSize(sig.Result, result):
		distance += otherSize
	default:
		return 0, false
	}
	for i, param := range sig.Params {
		switch given, std := im.F.Type(args[i].value), args[i].std; {
		case isSize(param, given):
			distance += otherSize
		case param.IR() != given, (param.Kind.IsImage() || std.Kind.IsImage()) && param != std:
			return 0, false
		case param.Pointer && (param.Lanes != std.Lanes || param.Pointee().IR() != std.Pointee().IR()):
			distance += otherPointee
		case param.Kind != std.Kind:
			distance += otherSign
		}
	}
	return distance, true
}

// callBuiltin calls a built-in. A result of bools stands for the integers in which it gives truth values.
func (im *importer) callBuiltin(name string, result ir.Type, args ...argument) ir.Value {
	sig := im.overload(name, result, args)
	if sig == nil {
		given := clstd.Signature{Name: name}
		for _, arg := range args {
			given.Params = append(given.Params, arg.std)
		}
		im.fail("OpenCL has no built-in %s with a result of this type", given)
	}
	return im.callOverload(sig, result, args)
}

func (im *importer) callOverload(sig *clstd.Signature, result ir.Type, args []argument) ir.Value {
	callee := im.builtins[sig]
	if callee == nil {
		callee = sig.Declare()
		im.builtins[sig], im.module.Funcs = callee, append(im.module.Funcs, callee)
	}
	values := make([]ir.Value, len(args))
	for i, arg := range args {
		values[i] = im.Convert(ir.OpSExt, callee.Params[i].Type, arg.value) // changes only a 32-bit size_t
	}
	call := im.Flag(im.Call(callee, values...), im.flags)
	if result.IsBool() && !callee.Result.IsBool() {
		return im.OpImm(ir.OpNe, call, 0)
	}
	return im.Convert(ir.OpTrunc, result, call)
}

func (im *importer) callPlain(row opBuiltin, result ir.Type, ids []uint32) ir.Value {
	args := im.arguments(row.class, ids)
	if strings.HasPrefix(row.name, "bitfield_") { // the offset and the count may have any width
		for i := len(args) - 2; i < len(args); i++ {
			args[i] = im.resized(clstd.UInt, args[i].value)
		}
	}
	return im.callBuiltin(row.name, result, args...)
}

// workItemValue reads a built-in variable that holds a t.
func (im *importer) workItemValue(variable *entry, t *typ) ir.Value {
	return im.byLane(t.value.Lanes(), func(dimension int) ir.Value {
		return im.workItemLane(variable, t.value.Elem(), im.scalar(clstd.UInt, uint64(dimension)))
	})
}

func (im *importer) workItemLane(variable *entry, t ir.Type, dimension argument) ir.Value {
	sig := &clstd.Overloads(workItemVariables[variable.builtIn-1].name, nil)[0]
	return im.Resize(t, im.callOverload(sig, sig.Result.IR(), []argument{dimension}[:len(sig.Params)]), false)
}

func (im *importer) extended(t *typ, args []uint32) ir.Value {
	set, number, ids := im.entry(spirv.ID(args[0])), args[1], args[2:]
	switch {
	case set.set == grammar.OpenCLStd:
	case set.set == grammar.DebugInfo, set.set == grammar.OpenCLDebugInfo, set.name == "SPIRV.debug",
		strings.HasPrefix(set.name, "NonSemantic."):
		im.debugInstruction(set.set, number, ids)
		return ir.None
	default:
		im.unsupported("the instruction set " + strconv.Quote(set.name))
	}
	name, class := builtinOfExtended(grammar.OpenCLStd.Lookup(number).Name())
	switch {
	case name == "printf":
		return im.printf(ids)
	case name == "mad": // which is how producers write a contraction, so it takes the maths flags too
		return im.Flag(im.float(ir.OpFMA, im.value(ids[0]), im.value(ids[1]), im.value(ids[2])), ir.Contracted)
	case name == "prefetch":
		return ir.None
	case strings.HasPrefix(name, "vload"):
		name, ids = transferName(name, t), ids[:2]
	case strings.HasPrefix(name, "vstore"):
		stem, rounded := strings.CutSuffix(name, "_r")
		if name = transferName(stem, im.typeOf(ids[0])); rounded {
			name += choose(im, roundings[:], grammar.FPRoundingMode, ids[3]).Suffix()
		}
		ids = ids[:3]
	}
	return im.callBuiltin(name, t.value, im.arguments(class, ids)...)
}

// transferName turns a name such as vloadn into the one for values of type t.
func transferName(name string, t *typ) string {
	if name = strings.TrimSuffix(name, "n"); t.value.IsVector() {
		return name + strconv.Itoa(t.value.Lanes())
	}
	return name
}

func (im *importer) printf(ids []uint32) ir.Value {
	if im.typeOf(ids[0]).value != ir.Ptr(ir.SpaceConstant) {
		im.fail("the format of printf must be in UniformConstant memory")
	}
	if slices.ContainsFunc(ids, func(id uint32) bool { return im.typeOf(id).value == ir.Void }) {
		im.fail("printf takes only scalars, vectors and pointers")
	}
	values := make([]ir.Value, len(ids))
	for i, id := range ids {
		values[i] = im.value(id)
	}
	return im.Emit(ir.OpPrintf, ir.I32, 0, values...)
}
