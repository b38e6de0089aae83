package check

// This file checks the expressions that take a part of something: subscripts, members and swizzles.

import (
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clc/syntax"
	"github.com/trefoil-cl/trefoil/internal/clc/token"
	"github.com/trefoil-cl/trefoil/internal/clc/typed"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/diag"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// inMemory returns x if it is an object, and otherwise a temporary copy of it.
func (c *checker) inMemory(x *typed.Expr) *typed.Expr {
	if x.IsLvalue() {
		return x
	}
	result := c.wrap(typed.Temporary, x.Type.With(types.In(ir.SpacePrivate)), x)
	result.Flags = typed.Lvalue
	return result
}

// selected applies the subscript or member access e to x.
func (c *checker) selected(e *syntax.Expr, x *typed.Expr) *typed.Expr {
	if e.Kind == syntax.Index {
		return c.index(e, x)
	}
	return c.member(e, x)
}

func (c *checker) index(e *syntax.Expr, x *typed.Expr) *typed.Expr {
	n := c.value(e.Y)
	if !x.Type.IsVector() {
		if x = c.rvalue(x); n.Type.Kind == types.Pointer {
			x, n = n, x
		}
	}
	switch {
	case anyBad(x, n):
	case !x.Type.IsVector() && x.Type.Kind != types.Pointer:
		c.underline(c.errorf(e.At, "cannot subscript %s: it is not an array, pointer or vector", x.Type.Quoted()), x)
	case !n.Type.IsInteger():
		c.errorIn(n, "a subscript must be an integer, not %s", n.Type.Quoted())
	case x.Type.IsVector():
		return c.lane(x, n, e.At)
	default:
		if n.Op == typed.Const && x.Op == typed.Addr && x.X.Op == typed.Variable && x.X.Type.Kind == types.Array {
			c.warnOfBounds(x.X.Var, n)
		}
		if pointer := c.offset(x, n, 1, e.At); pointer.Op != typed.Bad {
			return c.deref(pointer, e.At)
		}
	}
	return c.bad()
}

func (c *checker) warnOfBounds(array *typed.Var, n *typed.Expr) {
	if length := array.Type.Len(); length > 0 && uint64(n.Int()) >= uint64(length) && c.runs() {
		c.warnIn(n, "index %d is outside '%s', which has %s", n.Int(), array.Name, count(int(length), "element")).
			Notef(array.Loc, "'%s' is declared here", array.Name)
	}
}

func (c *checker) lane(x, n *typed.Expr, at syntax.Tok) *typed.Expr {
	if n.Op == typed.Const && uint64(n.Int()) < uint64(x.Type.Lanes) {
		return c.swizzleOf(x, []int{int(n.Bits)}, at)
	}
	x = c.inMemory(x)
	result := c.newExpr(typed.Lane, x.Type.Lane().With(x.Type.Quals()), at)
	result.X, result.Y, result.Flags = x, n, typed.Lvalue
	return result
}

func (c *checker) member(e *syntax.Expr, x *typed.Expr) *typed.Expr {
	operator, t := e.X.Last+1, x.Type
	isPointer := t.Kind == types.Pointer || t.Kind == types.Array
	if isPointer {
		t = t.Elem()
	}
	switch {
	case x.Op == typed.Bad:
		return x
	case t.Kind != types.Struct && !t.IsVector():
		c.underline(c.errorf(operator, "%s is not a struct, union or vector", t.Unqualified().Quoted()), x)
		return c.bad()
	case isPointer && e.Op == token.Dot:
		c.underline(c.errorf(operator, "%s is a pointer; did you mean '->'?", x.Type.Quoted()), x).Fix("->")
	case !isPointer && e.Op == token.Arrow:
		c.underline(c.errorf(operator, "%s is not a pointer; did you mean '.'?", x.Type.Quoted()), x).Fix(".")
	}
	if isPointer {
		x = c.deref(c.rvalue(x), e.At)
	}
	if t.IsVector() {
		return c.swizzle(x, e.At)
	}
	offset, fieldType := c.field(t, e.At)
	x = c.inMemory(x)
	result := c.newExpr(typed.Member, fieldType.With(x.Type.Quals()), e.At)
	result.X, result.Bits, result.Flags = x, uint64(offset), typed.Lvalue
	return result
}

// field finds a member, also within anonymous ones. Its type is invalid if there is none.
func (c *checker) field(t types.Type, name syntax.Tok) (offset int64, _ types.Type) {
	for t = t.Unqualified(); ; {
		i := c.fieldIndex(t, name)
		if i < 0 {
			return 0, types.Type{}
		}
		f := &t.Record().Fields[i]
		if offset, t = offset+f.Offset, f.Type.With(t.Quals()); f.Name != "" {
			return offset, t
		}
	}
}

// fieldIndex is Record.Find, with an error if there is no such member.
func (c *checker) fieldIndex(t types.Type, name syntax.Tok) int {
	record, text := t.Record(), c.text(name)
	i := record.Find(text)
	switch {
	case i >= 0 || c.doubtful(name) || c.report.Full():
	case !record.Complete:
		c.errorf(name, "%s is incomplete, and so has no members", t.Unqualified().Quoted())
	default:
		names := func(yield func(string) bool) {
			for f := range record.Members() {
				if !yield(f.Name) {
					return
				}
			}
		}
		c.errorf(name, "no member named '%s' in %s", text, t.Unqualified().Quoted()).DidYouMean(diag.Closest(text, names))
	}
	return i
}

func (c *checker) swizzle(x *typed.Expr, at syntax.Tok) *typed.Expr {
	name, n := c.text(at), int(x.Type.Lanes)
	lanes := make([]int, 0, types.MaxLanes)
	if lanes = appendHalf(lanes, name, n); len(lanes) > 0 {
		return c.swizzleOf(x, lanes, at)
	}
	alphabet, letters := "xyzw", name
	switch {
	case len(name) > 1 && name[0]|0x20 == 's':
		alphabet, letters = "0123456789abcdef", strings.ToLower(name[1:])
	case strings.Contains("rgba", name[:1]):
		alphabet = "rgba"
	}
	for i := range len(letters) {
		lane := strings.IndexByte(alphabet, letters[i])
		if lane < 0 {
			c.errorf(at, "invalid vector component name '%s'", name)
			return c.bad()
		}
		if lane >= n {
			c.errorf(at, "%s has no component '%c'", x.Type.Unqualified().Quoted(), letters[i])
			return c.bad()
		}
		lanes = append(lanes, lane)
	}
	if len(lanes) > 1 && !types.ValidLanes(len(lanes)) {
		c.errorf(at, "'%s' selects %d components, but a vector has 2, 3, 4, 8 or 16", name, len(lanes))
		return c.bad()
	}
	return c.swizzleOf(x, lanes, at)
}

// appendHalf appends the lanes that lo, hi, even or odd selects from n. Three lanes count as four,
// of which the last is missing.
func appendHalf(lanes []int, name string, n int) []int {
	half := (n + 1) / 2
	first, step := 0, 1
	switch name {
	case "lo":
	case "hi":
		first = half
	case "even":
		step = 2
	case "odd":
		first, step = 1, 2
	default:
		return lanes
	}
	for i := range half {
		lane := first + i*step
		if lane == n {
			lane = -1
		}
		lanes = append(lanes, lane)
	}
	return lanes
}

// swizzleOf selects lanes of x. A selection from a selection becomes one.
func (c *checker) swizzleOf(x *typed.Expr, lanes []int, at syntax.Tok) *typed.Expr {
	t := types.Vector(x.Type.Kind, len(lanes)).With(x.Type.Quals())
	if x.Op == typed.Const {
		return c.constant(t, int64(x.Bits), x)
	}
	result := c.newExpr(typed.Swizzle, t, at)
	result.X, result.Flags = x, x.Flags&typed.Lvalue
	for i, lane := range lanes {
		if x.Op == typed.Swizzle && lane >= 0 {
			lane = x.Selected(lane)
		}
		result.SetSelected(i, lane)
	}
	if x.Op == typed.Swizzle {
		result.X = x.X
	}
	return result
}

func repeatsLane(x *typed.Expr) bool {
	if x.Op != typed.Swizzle {
		return false
	}
	var seen [types.MaxLanes]bool
	for i := range int(x.Type.Lanes) {
		if lane := x.Selected(i); lane >= 0 {
			if seen[lane] {
				return true
			}
			seen[lane] = true
		}
	}
	return false
}
