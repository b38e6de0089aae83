package spirvir

// This file writes calls of built-ins, as core instructions or as those of OpenCL.std.

import (
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clstd"
	"github.com/trefoil-cl/trefoil/internal/ir"
	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
	"github.com/trefoil-cl/trefoil/spirv"
)

// NeedsDefinition reports whether Export takes a built-in only as a function with a body. Those are
// the integer functions for which SPIR-V needs an extension or its latest version.
func NeedsDefinition(builtin *ir.Func) bool {
	return strings.HasPrefix(builtin.Name, "bitfield_") || strings.HasPrefix(builtin.Name, "bit_reverse") ||
		strings.HasPrefix(builtin.Name, "dot") && builtin.Result.IsInt()
}

// builtinExporter writes one call.
type builtinExporter struct {
	*funcExporter
	sig    clstd.Signature
	result ir.Type
	args   []ir.Value
}

func (e *funcExporter) builtin(callee *ir.Func, args []ir.Value) outValue {
	sig, err := clstd.Parse(callee.Name)
	if err != nil {
		e.fail("%v", err)
	}
	c := &builtinExporter{e, sig, callee.Result, args}
	if conversion, ok := clstd.ParseConversion(sig.Name); ok {
		return c.convert(conversion)
	}
	if transfer, ok := clstd.ParseTransfer(sig.Name); ok {
		return c.transfer(transfer)
	}
	if relation, ok := c.relation(); ok {
		truth := c.emit(relation, c.typeOf(c.result.WithElem(ir.Bool)), c.operands()...)
		return c.truthAsInteger(truth.id, c.result, c.result.IsVector())
	}
	switch name := sig.Name; {
	case len(args) > 0 && sig.Params[0].Kind.IsImage():
		return c.image()
	case name == "get_fence":
		const fenceShift = 8 // from WorkgroupMemory to CLK_LOCAL_MEM_FENCE
		t := c.typeOf(ir.I32)
		return c.emit(spirv.OpShiftRightLogical, t, c.emit(spirv.OpGenericPtrMemSemantics, t, c.id(args[0])).id, c.word(fenceShift))
	case strings.HasPrefix(name, "get_"):
		return c.workItem()
	case strings.HasSuffix(name, "barrier"), strings.HasSuffix(name, "_fence"):
		return c.fence()
	case strings.HasPrefix(name, "atom"):
		return c.atomic()
	case strings.HasPrefix(name, "work_group_"):
		return c.collective(spirv.ScopeWorkgroup, name[len("work_group_"):])
	case strings.HasPrefix(name, "sub_group_"):
		return c.collective(spirv.ScopeSubgroup, name[len("sub_group_"):])
	case strings.HasPrefix(name, "async_"), name == "wait_group_events":
		return c.asyncCopy()
	case strings.HasPrefix(name, "to_"):
		return c.castChecked(c.address(args[0]), c.result.Space)
	}
	return c.arithmetic()
}

// operand returns argument i with the type that the signature gives it.
func (c *builtinExporter) operand(i int) uint32 {
	switch p := c.sig.Params[i]; {
	case p.Pointer && p.Kind == clstd.Event:
		return c.pointing(c.address(c.args[i]), c.eventType()).id
	case p.Pointer:
		return c.pointing(c.address(c.args[i]), c.stored(p.Pointee().IR())).id
	case p.Kind == clstd.Event:
		return c.as(c.args[i], c.eventType())
	case p.Kind == clstd.Sampler:
		return c.as(c.args[i], c.samplerType())
	case p.Kind.IsImage():
		return c.as(c.args[i], c.imageType(p.Kind, p.Access))
	}
	return c.id(c.args[i])
}

func (c *builtinExporter) operands() []uint32 {
	ids := make([]uint32, len(c.args))
	for i := range ids {
		ids[i] = c.operand(i)
	}
	return ids
}

func (c *builtinExporter) arithmetic() outValue {
	name, t, ids := c.sig.Name, c.typeOf(c.result), c.operands()
	first := c.sig.Params[0]
	switch name {
	case "dot":
		if first.Lanes == 1 {
			return c.emit(spirv.OpFMul, t, ids...)
		}
		return c.emit(spirv.OpDot, t, ids...)
	case "any", "all":
		truth := c.emit(spirv.OpSLessThan, c.typeOf(first.IR().WithElem(ir.Bool)), ids[0], c.constant(first.IR(), 0).id)
		if first.Lanes > 1 && name == "any" {
			truth = c.emit(spirv.OpAny, c.typeOf(ir.Bool), truth.id)
		} else if first.Lanes > 1 {
			truth = c.emit(spirv.OpAll, c.typeOf(ir.Bool), truth.id)
		}
		return c.truthAsInteger(truth.id, c.result, false)
	}
	for i, p := range c.sig.Params { // OpenCL.std has no mixed forms
		if !p.Pointer {
			ids[i] = c.splat(outValue{ids[i], c.typeOf(p.IR())}, c.result.Lanes()).id
		}
	}
	switch {
	case grammar.OpenCLStd.Named(name) != nil:
	case first.Kind.IsSigned():
		name = "s_" + name
	case first.Kind.IsInteger():
		name = "u_" + name
	case name == "clamp":
		name = "fclamp"
	default:
		name = "f" + name + "_common"
	}
	return c.extended(name, t, ids...)
}

func (c *builtinExporter) relation() (spirv.Op, bool) {
	i := slices.IndexFunc(exportedRelations[:], func(r outNamedOp) bool { return r.name == c.sig.Name })
	return exportedRelations[max(i, 0)].op, i >= 0
}

type outNamedOp struct {
	name string
	op   spirv.Op
}

var exportedRelations = [...]outNamedOp{
	{"isequal", spirv.OpFOrdEqual}, {"isnotequal", spirv.OpFUnordNotEqual}, {"islessgreater", spirv.OpFOrdNotEqual},
	{"isgreater", spirv.OpFOrdGreaterThan}, {"isgreaterequal", spirv.OpFOrdGreaterThanEqual},
	{"isless", spirv.OpFOrdLessThan}, {"islessequal", spirv.OpFOrdLessThanEqual},
	{"isordered", spirv.OpOrdered}, {"isunordered", spirv.OpUnordered}, {"isfinite", spirv.OpIsFinite},
	{"isinf", spirv.OpIsInf}, {"isnan", spirv.OpIsNan}, {"isnormal", spirv.OpIsNormal}, {"signbit", spirv.OpSignBitSet},
}

var exportedRoundings = [...]spirv.FPRoundingMode{
	clstd.RoundEven: spirv.FPRoundingModeRTE, clstd.RoundZero: spirv.FPRoundingModeRTZ,
	clstd.RoundUp: spirv.FPRoundingModeRTP, clstd.RoundDown: spirv.FPRoundingModeRTN,
}

func (c *builtinExporter) convert(conversion clstd.Conversion) outValue {
	from, to, t := c.sig.Params[0].Kind, conversion.To.Kind, c.typeOf(c.result)
	saturates, rounds := conversion.Saturate, conversion.Rounding != clstd.RoundDefault
	bySign := func(k clstd.Kind, signed, unsigned spirv.Op) spirv.Op {
		if k.IsSigned() {
			return signed
		}
		return unsigned
	}
	var op spirv.Op
	switch {
	case from.IsInteger() && saturates && from.IsSigned() != to.IsSigned():
		op, saturates, rounds = bySign(from, spirv.OpSatConvertSToU, spirv.OpSatConvertUToS), false, false
	case c.f.Type(c.args[0]) == c.result:
		return c.value(c.args[0])
	case from.IsFloat() && to.IsFloat():
		op, rounds = spirv.OpFConvert, rounds && to < from
	case from.IsFloat():
		op = bySign(to, spirv.OpConvertFToS, spirv.OpConvertFToU)
	case to.IsFloat():
		op = bySign(from, spirv.OpConvertSToF, spirv.OpConvertUToF)
	default:
		op, saturates, rounds = bySign(from, spirv.OpSConvert, spirv.OpUConvert), saturates && to < from, false
	}
	result := c.emit(op, t, c.operand(0))
	if saturates {
		c.decorate(result.id, spirv.DecorationSaturatedConversion)
	}
	if rounds {
		c.decorate(result.id, spirv.DecorationFPRoundingMode, uint32(exportedRoundings[conversion.Rounding]))
	}
	return result
}

func (c *builtinExporter) transfer(t clstd.Transfer) outValue {
	name, ids := "vload", c.operands()
	if t.Store {
		name = "vstore"
	}
	if t.Aligned && t.Lanes > 1 {
		name += "a"
	}
	if t.Half {
		name += "_half"
	}
	if t.Lanes > 1 {
		if name += "n"; !t.Store {
			ids = append(ids, uint32(t.Lanes))
		}
	}
	if t.Rounding != clstd.RoundDefault {
		name, ids = name+"_r", append(ids, uint32(exportedRoundings[t.Rounding]))
	}
	return c.extended(name, c.typeOf(c.result), ids...)
}

// outWorkItem is a work-item function and the variable that answers it.
type outWorkItem struct {
	name     string
	variable spirv.BuiltIn
	beyond   uint64 // the answer for a dimension that no launch has
}

// exportedWorkItems starts in the order of ir.QueryKind.
var exportedWorkItems = [...]outWorkItem{
	{"get_global_id", spirv.BuiltInGlobalInvocationId, 0},
	{"get_local_id", spirv.BuiltInLocalInvocationId, 0},
	{"get_group_id", spirv.BuiltInWorkgroupId, 0},
	{"get_global_size", spirv.BuiltInGlobalSize, 1},
	{"get_global_offset", spirv.BuiltInGlobalOffset, 0},
	{"get_num_groups", spirv.BuiltInNumWorkgroups, 1},
	{"get_local_size", spirv.BuiltInWorkgroupSize, 1},
	{"get_enqueued_local_size", spirv.BuiltInEnqueuedWorkgroupSize, 1},
	{"get_work_dim", spirv.BuiltInWorkDim, 0},
	{"get_max_sub_group_size", spirv.BuiltInSubgroupMaxSize, 0},

	{"get_global_linear_id", spirv.BuiltInGlobalLinearId, 0},
	{"get_local_linear_id", spirv.BuiltInLocalInvocationIndex, 0},
	{"get_sub_group_size", spirv.BuiltInSubgroupSize, 0},
	{"get_num_sub_groups", spirv.BuiltInNumSubgroups, 0},
	{"get_enqueued_num_sub_groups", spirv.BuiltInNumEnqueuedSubgroups, 0},
	{"get_sub_group_id", spirv.BuiltInSubgroupId, 0},
	{"get_sub_group_local_id", spirv.BuiltInSubgroupLocalInvocationId, 0},
}

func (e *funcExporter) loadInput(which spirv.BuiltIn, t ir.Type) outValue {
	variable := e.use(e.input(which, t))
	return e.emit(spirv.OpLoad, variable.t.elem, variable.id)
}

func (e *funcExporter) query(q ir.Query) outValue {
	t := e.typeOf(ir.I64)
	switch {
	case q.Kind <= ir.QueryEnqueuedLocalSize:
		return e.emit(spirv.OpCompositeExtract, t, e.loadInput(exportedWorkItems[q.Kind].variable, ir.I64.Vec(3)).id, uint32(q.Dim))
	case q.Kind > ir.QuerySubGroupSize:
		e.fail("printf has been lowered already")
	}
	return e.emit(spirv.OpUConvert, t, e.loadInput(exportedWorkItems[q.Kind].variable, ir.I32).id)
}

func (c *builtinExporter) workItem() outValue {
	i := slices.IndexFunc(exportedWorkItems[:], func(w outWorkItem) bool { return w.name == c.sig.Name })
	if len(c.args) == 0 {
		return c.loadInput(exportedWorkItems[i].variable, c.result)
	}
	const dimensions = 3
	dim, known := c.f.ConstBits(c.args[0])
	if known && dim < dimensions {
		return c.query(ir.Query{Kind: ir.QueryKind(i), Dim: uint8(dim)})
	}
	answer := c.constant(ir.I64, exportedWorkItems[i].beyond)
	for d := uint8(0); d < dimensions && !known; d++ {
		asked := c.emit(spirv.OpIEqual, c.typeOf(ir.Bool), c.operand(0), c.word(uint32(d)))
		answer = c.emit(spirv.OpSelect, answer.t, asked.id, c.query(ir.Query{Kind: ir.QueryKind(i), Dim: d}).id, answer.id)
	}
	return answer
}
