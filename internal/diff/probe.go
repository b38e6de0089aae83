package diff

// OpenCL leaves some things open, and two right platforms may differ in them. Before a platform is
// blamed, the probes in this file change the kernel to see whether it depends on any.

import (
	"math"
	"slices"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/hostmem"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

type probe uint8

const (
	noProbe probe = iota
	roundUp
	roundDown
	reverseOrder
	findUndefined
	spoilUndefined
)

// builtinName returns the name of the built-in that v calls, or nothing.
func builtinName(f *ir.Func, v ir.Value) string {
	if f.Op(v) != ir.OpCall || f.Callee(v).Linkage != ir.Builtin {
		return ""
	}
	name, _, _ := strings.Cut(f.Callee(v).Name, "(")
	return name
}

func rewrite(m *ir.Module, replace func(b *ir.Builder, v ir.Value) ir.Value) {
	for _, f := range m.Funcs {
		if f.Defined() {
			f.Rewrite(replace)
		}
	}
}

// again emits a copy of v, which can then be an operand of what replaces v.
func again(b *ir.Builder, v ir.Value) ir.Value {
	in := *b.F.Instr(v)
	return b.Flag(b.Emit(in.Op, in.Type, in.Aux, slices.Clone(b.F.Args(v))...), in.Flags)
}

// The built-ins whose float results OpenCL does not fix, without any prefix such as native_.
const inexactBuiltins = " acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt cos cosh cospi erf erfc" +
	" exp exp2 exp10 expm1 hypot lgamma lgamma_r log log2 log10 log1p mad pow pown powr rootn rsqrt sin sincos sinh sinpi" +
	" sqrt tan tanh tanpi tgamma divide recip degrees radians mix smoothstep cross dot distance length normalize" +
	" read_imagef read_imageh reduce_add scan_inclusive_add scan_exclusive_add "

// slack returns by how many units in the last place another platform's result for v may well differ.
func slack(f *ir.Func, v ir.Value) int64 {
	const usual, rough = 2, 1 << 11
	in, name := f.Instr(v), builtinName(f, v)
	isRough := in.Flags&ir.UnsafeMath != 0
	for _, prefix := range []string{"native_", "half_", "fast_"} {
		rest, has := strings.CutPrefix(name, prefix)
		name, isRough = rest, isRough || has
	}
	name = strings.TrimPrefix(strings.TrimPrefix(name, "work_group_"), "sub_group_")
	switch {
	case !in.Type.IsFloat():
		return 0
	case in.Op == ir.OpCall && !strings.Contains(inexactBuiltins, " "+name+" "):
		return 0
	case in.Op == ir.OpCall && (isRough || name == "read_imagef") && in.Type.Kind == ir.KindF32:
		return rough
	case in.Op == ir.OpCall, in.Op == ir.OpFDiv, in.Op == ir.OpSqrt:
		return usual
	case in.Op == ir.OpFMul, in.Op == ir.OpFMA, isRough && (in.Op == ir.OpFAdd || in.Op == ir.OpFSub):
		return 1 // it may be contracted, or not
	}
	return 0
}

// nudge moves the results that OpenCL does not fix, before built-ins are linked. It spares those
// whose last bits are zero, which are most likely exact on any platform.
func nudge(m *ir.Module, direction int64) {
	rewrite(m, func(b *ir.Builder, v ir.Value) ir.Value {
		units := slack(b.F, v)
		if units == 0 {
			return v
		}
		t := b.F.Type(v)
		whole := t.WithElem(ir.Int(t.Bits()))
		result := again(b, v)
		bits := b.Convert(ir.OpBitcast, whole, result)
		exact := b.OpImm(ir.OpEq, b.OpImm(ir.OpAnd, bits, 1<<(t.Bits()/4)-1), 0)
		moved := b.Convert(ir.OpBitcast, t, b.OpImm(ir.OpAdd, bits, direction*units))
		return b.Select(b.Op(ir.OpOr, exact, b.Op(ir.OpFUnordered, result, moved)), result, moved)
	})
}

// reverse renumbers work-items and groups, so that they run from the last to the first. Built-ins
// must be linked, and the groups uniform.
func reverse(m *ir.Module) {
	rewrite(m, func(b *ir.Builder, v ir.Value) ir.Value {
		if b.F.Op(v) != ir.OpQuery {
			return v
		}
		q := b.F.Instr(v).Query()
		var end ir.Value
		switch dim := int(q.Dim); q.Kind {
		case ir.QueryLocalID:
			end = b.Query(ir.QueryLocalSize, dim)
		case ir.QueryGroupID:
			end = b.Query(ir.QueryNumGroups, dim)
		case ir.QueryGlobalID:
			end = b.Op(ir.OpAdd, b.Query(ir.QueryGlobalSize, dim), b.OpImm(ir.OpShl, b.Query(ir.QueryGlobalOffset, dim), 1))
		default:
			return v
		}
		return b.Op(ir.OpSub, b.OpImm(ir.OpSub, end, 1), again(b, v))
	})
}

// watch finds the arithmetic of a run whose result OpenCL C leaves open.
type watch struct {
	sites []string
	hits  *hostmem.Block // a byte for each site, after one that takes the misses
}

const (
	maxSites       = 1 << 20
	signedOverflow = "signed overflow"
)

// instrument comes before built-ins are linked.
func (w *watch) instrument(m *ir.Module) {
	rewrite(m, func(b *ir.Builder, v ir.Value) ir.Value {
		happens, what := undefinedWhen(b, v)
		if what == "" || len(w.sites) == maxSites {
			return v
		}
		f := b.F
		w.sites = append(w.sites, f.Instr(v).Pos.String()+": "+what)
		miss := hostmem.Address(w.hits.Bytes())
		for lane := range f.Type(happens).Lanes() {
			hit := happens
			if f.Type(hit).IsVector() {
				hit = b.Extract(hit, lane)
			}
			address := b.Select(hit, f.Const(ir.I64, miss+uint64(len(w.sites))), f.Const(ir.I64, miss))
			b.Store(b.Convert(ir.OpIntToPtr, ir.Ptr(ir.SpaceGlobal), address), f.Const(ir.I8, 1), 1)
		}
		return v
	})
}

func (w *watch) found() (sites []string) {
	for i, site := range w.sites {
		if w.hits.Bytes()[i+1] != 0 && !slices.Contains(sites, site) {
			sites = append(sites, site)
		}
	}
	return sites
}

// spoil gives other values to the arithmetic that watch would find, but for overflow.
func spoil(m *ir.Module) {
	rewrite(m, func(b *ir.Builder, v ir.Value) ir.Value {
		happens, what := undefinedWhen(b, v)
		if what == "" || what == signedOverflow {
			return v
		}
		result := again(b, v)
		return b.Select(happens, b.Not(result), result)
	})
}

// undefinedWhen emits the condition under which v has no one right result, and says why.
func undefinedWhen(b *ir.Builder, v ir.Value) (condition ir.Value, what string) {
	in, args, name := *b.F.Instr(v), slices.Clone(b.F.Args(v)), builtinName(b.F, v)
	switch {
	case in.Flags&ir.NoSignedWrap != 0 && in.Op != ir.OpShl:
		return overflows(b, in.Op, args[0], args[1]), signedOverflow
	case in.Op == ir.OpUDiv || in.Op == ir.OpURem:
		return b.OpImm(ir.OpEq, args[1], 0), "integer division by zero"
	case in.Op == ir.OpSDiv || in.Op == ir.OpSRem:
		tooLarge := b.Op(ir.OpAnd, b.OpImm(ir.OpEq, args[0], -1<<(in.Type.Bits()-1)), b.OpImm(ir.OpEq, args[1], -1))
		return b.Op(ir.OpOr, b.OpImm(ir.OpEq, args[1], 0), tooLarge), "integer division by zero, or of the least number by -1"
	case in.Op == ir.OpFToS || in.Op == ir.OpFToU,
		strings.HasPrefix(name, "convert_") && !strings.Contains(name, "_sat") && in.Type.IsInt() && b.F.Type(args[0]).IsFloat():
		unsigned := in.Op == ir.OpFToU || strings.HasPrefix(name, "convert_u")
		return outOfRange(b, args[0], in.Type.Bits(), unsigned), "conversion of a float that the integer type cannot hold"
	case name == "mul24" || name == "mad24":
		var bias int64
		if strings.Contains(b.F.Callee(v).Name, "(int") {
			bias = 1 << 23
		}
		both := b.Op(ir.OpOr, b.OpImm(ir.OpAdd, args[0], bias), b.OpImm(ir.OpAdd, args[1], bias))
		return b.OpImm(ir.OpNe, b.OpImm(ir.OpLShr, both, 24), 0), name + " of more than 24 bits"
	}
	return ir.None, ""
}

func overflows(b *ir.Builder, op ir.Op, x, y ir.Value) ir.Value {
	result := b.Op(op, x, y)
	if op == ir.OpMul {
		return b.Op(ir.OpNe, b.Op(ir.OpSMulHi, x, y), b.OpImm(ir.OpAShr, result, int64(b.F.Type(x).Bits()-1)))
	}
	signs := b.Op(ir.OpXor, x, y)
	if op == ir.OpAdd {
		signs = b.Not(signs)
	}
	return b.OpImm(ir.OpSLt, b.Op(ir.OpAnd, signs, b.Op(ir.OpXor, x, result)), 0)
}

func outOfRange(b *ir.Builder, x ir.Value, bits int, unsigned bool) ir.Value {
	t := b.F.Type(x).WithElem(ir.F64)
	if b.F.Type(x) != t {
		x = b.Convert(ir.OpFExt, t, x)
	}
	least, end := -math.Ldexp(1, bits-1), math.Ldexp(1, bits-1)
	if unsigned {
		least, end = 0, 2*end
	}
	x = b.Op(ir.OpRoundZero, x)
	return b.Not(b.Op(ir.OpAnd, b.Op(ir.OpFLe, b.F.ConstFloat(t, least), x), b.Op(ir.OpFLt, x, b.F.ConstFloat(t, end))))
}
