package check

// This file checks the functions named __builtin_, which GCC and clang offer.

import (
	"math"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clc/syntax"
	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

const intrinsicPrefix = "__builtin_"

// HasBuiltin reports whether name is one of the __builtin_ functions that a program may call.
func HasBuiltin(name string) bool {
	rest, ok := strings.CutPrefix(name, intrinsicPrefix)
	return ok && intrinsic(rest) != nil
}

// callChecker checks a call of one function.
type callChecker func(c *checker, e *syntax.Expr) *typed.Expr

// taking makes a callChecker that first counts the arguments.
func taking(n int, check callChecker) callChecker {
	return func(c *checker, e *syntax.Expr) *typed.Expr {
		if !c.hasArguments(e, n) {
			return c.bad()
		}
		return check(c, e)
	}
}

// intrinsic returns the checker for a name without its prefix, or nil.
func intrinsic(name string) callChecker {
	switch name {
	case "astype":
		return taking(2, func(c *checker, e *syntax.Expr) *typed.Expr {
			return c.reinterpret(c.value(e.List[0]), c.typeArg(e.List[1]), e.At)
		})
	case "convertvector":
		return taking(2, (*checker).convertVector)
	case "shufflevector":
		return (*checker).shuffleVector
	case "offsetof":
		return taking(2, (*checker).offsetOf)
	case "types_compatible_p":
		return taking(2, (*checker).typesCompatible)
	case "constant_p":
		return taking(1, (*checker).isConstant)
	case "choose_expr":
		return taking(3, (*checker).chooseExpr)
	case "expect":
		return taking(2, (*checker).expect)
	case "expect_with_probability":
		return taking(3, (*checker).expect)
	case "unpredictable", "assume_aligned":
		return (*checker).firstArgument
	case "assume", "prefetch":
		return (*checker).hint
	case "unreachable":
		return taking(0, func(c *checker, e *syntax.Expr) *typed.Expr {
			return c.newExpr(typed.Unreachable, types.Basic(types.Void), e.At)
		})
	case "memcpy", "memcpy_inline":
		return taking(3, func(c *checker, e *syntax.Expr) *typed.Expr { return c.memoryOp(e, typed.Copy) })
	case "memset", "memset_inline":
		return taking(3, func(c *checker, e *syntax.Expr) *typed.Expr { return c.memoryOp(e, typed.Fill) })
	case "printf":
		return (*checker).printf
	}
	if check := integerIntrinsic(name); check != nil {
		return check
	}
	return floatIntrinsic(name)
}

func (c *checker) convertVector(e *syntax.Expr) *typed.Expr {
	x, t := c.value(e.List[0]), c.typeArg(e.List[1])
	if x.Op != typed.Bad && t.Valid() && (!t.IsVector() || t.Lanes != x.Type.Lanes) {
		c.errorIn(x, "cannot convert %s to %s: both must be vectors of one length", x.Type.Quoted(), t.Quoted())
		return c.bad()
	}
	return c.convert(x, t)
}

func (c *checker) shuffleVector(e *syntax.Expr) *typed.Expr {
	if !types.ValidLanes(len(e.List) - 2) {
		c.errorf(e.At, "'%s' takes two vectors and 2, 3, 4, 8 or 16 indices", c.text(e.At))
		return c.bad()
	}
	x, y := c.value(e.List[0]), c.value(e.List[1])
	if anyBad(x, y) {
		return c.bad()
	}
	if !x.Type.IsVector() || !types.Identical(x.Type, y.Type) {
		c.errorIn(x, "cannot shuffle %s and %s: both must be vectors of one type", x.Type.Quoted(), y.Type.Quoted())
		return c.bad()
	}
	n := int64(x.Type.Lanes)
	return c.hold(x, func(first func() *typed.Expr) *typed.Expr {
		return c.hold(y, func(second func() *typed.Expr) *typed.Expr {
			lanes := c.lists.Make(len(e.List) - 2)
			for i, arg := range e.List[2:] {
				index, ok := c.integerConstant(arg)
				if ok && (index < -1 || index >= 2*n) {
					c.errorf(arg.First, "index %d is outside the two vectors", index)
				}
				from := first
				if index >= n {
					from = second
				}
				lanes[i] = c.swizzleOf(from(), []int{int(max(index, 0) % n)}, e.At)
			}
			result := c.newExpr(typed.Vector, types.Vector(x.Type.Kind, len(lanes)), e.At)
			result.Parts = c.parts.New(typed.Parts{Args: lanes})
			return result
		})
	})
}

func (c *checker) offsetOf(e *syntax.Expr) *typed.Expr {
	var path []*syntax.Expr
	for step := e.List[1]; step != nil; step = step.X {
		if path = append(path, step); step.Kind != syntax.Member && step.Kind != syntax.Index {
			break
		}
	}
	t, offset := c.typeArg(e.List[0]), c.constantAt(types.Size, 0, e.At)
	for i := len(path) - 1; i >= 0 && t.Valid(); i-- {
		var more *typed.Expr
		switch step := path[i]; {
		case t.Kind == types.Struct && (step.Kind == syntax.Name || step.Kind == syntax.Member && step.Op == token.Dot):
			var bytes int64
			bytes, t = c.field(t, step.At)
			more = c.constantAt(types.Size, bytes, step.At)
		case t.Kind == types.Array && step.Kind == syntax.Index:
			t = t.Elem()
			more = c.compute(ir.OpMul, c.argumentAs(step.Y, types.ULong), c.constantAt(types.Size, t.Size(), step.At))
		default:
			c.errorf(step.At, "this does not name a part of %s", t.Quoted())
			return c.bad()
		}
		offset = c.compute(ir.OpAdd, offset, more)
	}
	if !t.Valid() {
		return c.bad()
	}
	return offset
}

// argumentAs checks an argument for a parameter of a scalar type.
func (c *checker) argumentAs(e *syntax.Expr, k types.Kind) *typed.Expr {
	return c.assigned(c.value(e), types.Basic(k), passing)
}

func (c *checker) truthAt(truth bool, at syntax.Tok) *typed.Expr {
	if truth {
		return c.constantAt(types.Basic(types.Int), 1, at)
	}
	return c.constantAt(types.Basic(types.Int), 0, at)
}

func (c *checker) typesCompatible(e *syntax.Expr) *typed.Expr {
	return c.truthAt(types.Identical(c.typeArg(e.List[0]), c.typeArg(e.List[1])), e.At)
}

func (c *checker) isConstant(e *syntax.Expr) *typed.Expr {
	c.unevaluated++
	x := c.folded(c.value(e.List[0]))
	c.unevaluated--
	return c.truthAt(x.Op == typed.Const, e.At)
}

func (c *checker) chooseExpr(e *syntax.Expr) *typed.Expr {
	n, ok := c.integerConstant(e.List[0])
	if !ok {
		return c.bad()
	}
	chosen, other := e.List[1], e.List[2]
	if n == 0 {
		chosen, other = other, chosen
	}
	c.typeOf(other)
	return c.expr(chosen)
}

func (c *checker) expect(e *syntax.Expr) *typed.Expr {
	x, likely := c.argumentAs(e.List[0], types.Long), c.argumentAs(e.List[1], types.Long)
	if x.Op == typed.Const || x.Op == typed.Bad || likely.Op != typed.Const || len(e.List) > 2 {
		return x
	}
	result := c.wrap(typed.Expect, x.Type, x)
	result.Bits = likely.Bits
	return result
}

// firstArgument checks a hint that passes its first argument through.
func (c *checker) firstArgument(e *syntax.Expr) *typed.Expr {
	if len(e.List) == 0 {
		c.wrongArgumentCount(e, 1, nil)
		return c.bad()
	}
	return c.arguments(e)[0]
}

// hint checks a hint that has no effect, and whose arguments are not evaluated.
func (c *checker) hint(e *syntax.Expr) *typed.Expr {
	for _, arg := range e.List {
		c.typeOf(arg)
	}
	return c.convert(c.truthAt(true, e.At), types.Basic(types.Void))
}

// memoryOp checks memcpy or memset, whose pointers may be into any address space.
func (c *checker) memoryOp(e *syntax.Expr, op typed.Op) *typed.Expr {
	pointer := func(arg *syntax.Expr) *typed.Expr {
		x := c.value(arg)
		if x.Op != typed.Bad && x.Type.Kind != types.Pointer {
			c.errorIn(x, "'%s' needs a pointer, not %s", c.text(e.At), x.Type.Quoted())
			return c.bad()
		}
		return x
	}
	to := pointer(e.List[0])
	var from *typed.Expr
	if op == typed.Copy {
		from = pointer(e.List[1])
	} else {
		from = c.convert(c.argumentAs(e.List[1], types.Int), types.Basic(types.UChar))
	}
	size := c.argumentAs(e.List[2], types.ULong)
	if anyBad(to, from, size) {
		return c.bad()
	}
	space := to.Type.Elem().Space()
	if space == ir.SpaceConstant {
		c.errorIn(to, "cannot write to the constant address space")
	}
	result := c.newExpr(op, types.PointerTo(types.Basic(types.Void).With(types.In(space))), e.At)
	result.X, result.Y, result.Z = to, from, size
	return result
}

// integerIntrinsic knows the functions whose names end in the size of their argument.
func integerIntrinsic(name string) callChecker {
	kind := types.UInt
	stem := strings.TrimRight(name, "0123456789")
	switch suffix := name[len(stem):]; {
	case suffix == "8":
		kind = types.UChar
	case suffix == "16":
		kind = types.UShort
	case suffix == "64":
		kind = types.ULong
	case suffix == "32":
	case suffix != "":
		return nil
	default:
		return countingIntrinsic(name)
	}
	switch stem {
	case "bswap":
		return onInteger(kind, func(c *checker, x *typed.Expr) *typed.Expr { return c.reverse(x, 8) })
	case "bitreverse":
		return onInteger(kind, func(c *checker, x *typed.Expr) *typed.Expr { return c.reverse(x, 1) })
	case "rotateleft", "rotateright":
		return taking(2, func(c *checker, e *syntax.Expr) *typed.Expr {
			x, n := c.argumentAs(e.List[0], kind), c.argumentAs(e.List[1], kind)
			if stem == "rotateright" {
				n = c.compute(ir.OpSub, c.constant(x.Type, 0, n), n)
			}
			return c.compute(ir.OpRotL, x, n)
		})
	}
	return nil
}

func onInteger(k types.Kind, build func(c *checker, x *typed.Expr) *typed.Expr) callChecker {
	return taking(1, func(c *checker, e *syntax.Expr) *typed.Expr {
		if x := c.argumentAs(e.List[0], k); x.Op != typed.Bad {
			return build(c, x)
		}
		return c.bad()
	})
}

// countingIntrinsic knows the functions whose names end in l or ll for long arguments.
func countingIntrinsic(name string) callChecker {
	switch name {
	case "abs", "labs", "llabs":
		kind := types.Int + (types.Long-types.Int)*types.Kind(min(len(name)-len("abs"), 1))
		return onInteger(kind, func(c *checker, x *typed.Expr) *typed.Expr { return c.compute(ir.OpAbs, x, nil) })
	}
	kind, stem := types.UInt, strings.TrimSuffix(strings.TrimSuffix(name, "l"), "l")
	if stem != name {
		kind = types.ULong
	}
	result := types.Basic(types.Int)
	counting := func(op ir.Op, mask int64) callChecker {
		return onInteger(kind, func(c *checker, x *typed.Expr) *typed.Expr {
			return c.compute(ir.OpAnd, c.convert(c.compute(op, x, nil), result), c.constant(result, mask, x))
		})
	}
	switch stem {
	case "clz":
		return counting(ir.OpClz, -1)
	case "ctz":
		return counting(ir.OpCtz, -1)
	case "popcount":
		return counting(ir.OpPopcount, -1)
	case "parity":
		return counting(ir.OpPopcount, 1)
	case "ffs":
		// Zero has as many trailing zeros as bits, and the remainder turns that into 0.
		return onInteger(kind, func(c *checker, x *typed.Expr) *typed.Expr {
			place := c.compute(ir.OpAdd, c.convert(c.compute(ir.OpCtz, x, nil), result), c.constant(result, 1, x))
			return c.compute(ir.OpURem, place, c.constant(result, int64(kind.Bits()+1), x))
		})
	}
	return nil
}

// reverse reverses the order of the groups of bits in x, by swapping ever larger neighbours.
func (c *checker) reverse(x *typed.Expr, group int) *typed.Expr {
	t := x.Type
	for ; group < t.Kind.Bits()/2; group *= 2 {
		number := func(n uint64) *typed.Expr { return c.constant(t, int64(n), x) }
		mask, by := uint64(math.MaxUint64)/(1<<group+1), uint64(group)
		x = c.hold(x, func(get func() *typed.Expr) *typed.Expr {
			low := c.compute(ir.OpShl, c.compute(ir.OpAnd, get(), number(mask)), number(by))
			return c.compute(ir.OpOr, low, c.compute(ir.OpAnd, c.compute(ir.OpLShr, get(), number(by)), number(mask)))
		})
	}
	return c.compute(ir.OpRotL, x, c.constant(t, int64(group), x))
}

// mathAliases are the functions of C's library that are built-ins of OpenCL under the same name.
const mathAliases = " acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 exp10 expm1" +
	" fabs fdim floor fma fmax fmin fmod hypot ilogb ldexp lgamma log log10 log1p log2 logb nextafter pow remainder" +
	" rint round sin sinh sqrt tan tanh tgamma trunc inf huge_val nan "

// floatIntrinsic knows the functions whose names end in f for float and f16 for half.
func floatIntrinsic(name string) callChecker {
	switch name {
	case "isnan", "isinf", "isfinite", "isnormal", "signbit":
		return taking(1, func(c *checker, e *syntax.Expr) *typed.Expr {
			return c.resolve(e, name, c.arguments(e), nil, c.overloads(name))
		})
	}
	for i, suffix := range [...]string{"f16", "f", ""} {
		if stem, ok := strings.CutSuffix(name, suffix); ok && strings.Contains(mathAliases, " "+stem+" ") {
			return mathAlias(stem, types.Half+types.Kind(i))
		}
	}
	return nil
}

func mathAlias(name string, kind types.Kind) callChecker {
	special := func(value float64) callChecker {
		return func(c *checker, e *syntax.Expr) *typed.Expr {
			c.arguments(e)
			t := types.Basic(kind)
			return c.constantAt(t, int64(ir.FloatBits(t.IR(), value)), e.At)
		}
	}
	switch name {
	case "inf", "huge_val":
		return taking(0, special(math.Inf(1)))
	case "nan":
		return taking(1, special(math.Float64frombits(0xfff<<51)))
	}
	return func(c *checker, e *syntax.Expr) *typed.Expr {
		args := c.arguments(e)
		for i, arg := range args {
			if name != "ldexp" || i == 0 {
				args[i] = c.assigned(arg, types.Basic(kind), passing)
			}
		}
		return c.resolve(e, name, args, nil, c.overloads(name))
	}
}
