// The operands of the OpenCL.std instructions.

package validate

import (
	"github.com/trefoil-cl/trefoil/internal/spirv/grammar"
	"github.com/trefoil-cl/trefoil/spirv"
)

// The set numbers its floating-point functions from 0, and its integer ones from here.
const firstIntegerFunction = 141

func (v *validator) checkOpenCLStd() {
	const x, y, z = 2, 3, 4 // the operands' places in Args
	in := v.in
	last := len(in.Args) - 1
	switch name := grammar.OpenCLStd.Lookup(in.Args[1]).Name(); name {
	case "fract", "modf", "sincos":
		v.valueIs(x, v.result(anyFloat).Result)
		v.writable(v.pointsTo(y, in.Type))
	case "frexp", "lgamma_r", "remquo":
		t, out := v.result(anyFloat), v.value(last, pointer)
		v.valueIs(x, in.Type)
		v.valueIs(last-1, in.Type)
		v.writable(out)
		p := v.typ(out.pointee())
		v.require(out.pointee() == 0 || p.class&anyInteger != 0 && p.width == 32 && p.lanes == t.lanes,
			"the last operand must point to a 32-bit integer for each component of the result")
	case "ilogb":
		v.lanewise(x, anyFloat, v.result(anyInteger))
	case "nan":
		v.lanewise(x, anyInteger, v.result(anyFloat))
	case "ldexp", "pown", "rootn":
		v.valueIs(x, v.result(anyFloat).Result)
		if n := v.value(y, anyInteger); n.lanes > 1 || name != "ldexp" || v.strict {
			v.lanewise(y, anyInteger, v.typ(in.Type))
		}
	case "cross":
		t := v.result(floats)
		v.require(t.lanes == 3 || t.lanes == 4, "cross takes vectors of 3 or 4 components")
		v.valuesAre(x, in.Type)
	case "distance", "length", "fast_distance", "fast_length":
		t := v.value(x, anyFloat)
		v.require(t.lanes <= 4, "geometric functions take at most 4 components")
		v.resultIs(t.component)
		v.valuesAre(y, t.Result)
	case "s_upsample", "u_upsample":
		t := v.result(anyInteger)
		half := v.lanewise(x, anyInteger, t)
		v.require(2*half.width == t.width, "the result must be twice as wide as the operands")
		v.valueIs(y, half.Result)
	case "vloadn", "vload_half", "vload_halfn", "vloada_halfn":
		t := v.result(anyNumber)
		v.require(name == "vload_half" && t.lanes == 1 || last == z && in.Args[z] == t.lanes, "the result must have as many components as are loaded")
		v.checkVectorAccess(x, t, name != "vloadn")
	case "vstoren", "vstore_half", "vstore_half_r", "vstore_halfn", "vstore_halfn_r", "vstorea_halfn", "vstorea_halfn_r":
		v.checkVectorAccess(y, v.value(x, anyNumber), name != "vstoren")
		v.writable(v.value(z, pointer))
	case "shuffle", "shuffle2":
		t, source := v.result(integers|floats), v.value(x, integers|floats)
		v.require(v.same(source.component, t.component), "the operands must have the result's component type")
		v.valueIs(last-1, source.Result)
		v.require(v.lanewise(last, integers, t).width == t.width, "the mask's components must be as wide as the result's")
	case "printf":
		v.result(integer)
		v.prefer(v.value(x, pointer).storage() == spirv.StorageClassUniformConstant || v.extensions["SPV_EXT_relaxed_printf_string_address_space"],
			"the format must have the storage class UniformConstant")
		for i := y; i <= last; i++ {
			v.value(i, anyValue)
		}
	case "prefetch":
		v.value(x, pointer)
		v.value(y, integer)
	case "bitselect":
		v.valuesAre(x, v.result(anyNumber).Result)
	case "select":
		t := v.result(anyNumber)
		v.valueIs(x, in.Type)
		v.valueIs(y, in.Type)
		v.require(v.lanewise(z, anyInteger, t).width == t.width, "the condition's components must be as wide as the result's")
	default:
		want := anyFloat
		if in.Args[1] >= firstIntegerFunction {
			want = anyInteger
		}
		v.valuesAre(x, v.result(want).Result)
	}
}

// checkVectorAccess checks the offset at Args[i], and the pointer after it.
func (v *validator) checkVectorAccess(i int, data typ, halves bool) {
	v.prefer(v.value(i, integer).width == v.sizeWidth(), "the offset must be as wide as size_t")
	if !halves {
		v.pointsTo(i+1, data.component)
		return
	}
	v.require(data.class&anyFloat != 0, "halves convert to and from floating-point numbers only")
	p := v.value(i+1, pointer).pointee()
	v.require(p == 0 || v.typ(p).class == float && v.typ(p).width == 16, "the pointer must point to half")
}
