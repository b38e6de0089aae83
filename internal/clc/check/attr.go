package check

// This file reads attributes.

import (
	"fmt"
	"math"
	"strings"

	"github.com/trefoil-cl/trefoil/internal/clc/syntax"
	"github.com/trefoil-cl/trefoil/internal/clc/types"
	"github.com/trefoil-cl/trefoil/internal/ir"
)

// subject is a set of the things that an attribute may be given to.
type subject uint8

const (
	onFunction subject = 1 << iota
	onVariable
	onField
	onTypedef
	onTag
	onLoop
	onOther

	onAnything = onOther<<1 - 1
)

// attributes is what some attributes say together.
type attributes struct {
	layout       types.Layout
	overloadable bool
	weak         bool
	inline       ir.Inline
	unroll       ir.Unroll
	kernel       *ir.KernelInfo // nil without any attribute of kernels
	kernelAt     syntax.Tok
}

// subjects returns what an attribute applies to, which is nothing for an unknown one.
func subjects(name string) subject {
	switch name {
	case "aligned":
		return onAnything &^ onLoop
	case "packed":
		return onField | onTag | onVariable
	case "overloadable", "always_inline", "noinline", "reqd_work_group_size", "work_group_size_hint", "vec_type_hint":
		return onFunction
	case "weak":
		return onFunction | onVariable
	case "opencl_unroll_hint", "unroll", "nounroll":
		return onLoop
	case "ext_vector_type", "vector_size":
		return onAnything // these make a type: see vectorAttribute
	case "align_value", "annotate", "artificial", "cold", "const", "convergent", "deprecated", "endian",
		"fallthrough", "flatten", "format", "gnu_inline", "hot", "internal_linkage", "leaf", "malloc", "may_alias",
		"maybe_unused", "minsize", "nodebug", "noduplicate", "noescape", "nonnull", "noreturn", "nosvm",
		"nothrow", "optnone", "pure", "returns_nonnull", "unused", "used", "visibility", "warn_unused_result":
		return onAnything // hints that a compiler is free to ignore
	}
	return 0
}

// HasAttribute reports whether an attribute is known.
func HasAttribute(name string) bool { return subjects(syntax.AttrName(name)) != 0 }

// attributes reads the lists of attributes that one thing has.
func (c *checker) attributes(on subject, lists ...[]syntax.Attr) (a attributes) {
	for _, list := range lists {
		for i := range list {
			switch attr := &list[i]; {
			case subjects(attr.Name) == 0:
				c.warnf(attr.At, "unknown attribute '%s' ignored", attr.Name)
			case subjects(attr.Name)&on != 0:
				c.attribute(&a, attr)
			case subjects(attr.Name) == onLoop:
				c.warnf(attr.At, "request to unroll ignored: it must come just before a loop")
			default:
				c.warnf(attr.At, "'%s' attribute ignored: it does not apply here", attr.Name)
			}
		}
	}
	return a
}

func (c *checker) attribute(a *attributes, attr *syntax.Attr) {
	switch attr.Name {
	case "aligned":
		a.layout.MinAlign = max(a.layout.MinAlign, c.alignment(attr))
	case "packed":
		a.layout.Packed = true
	case "overloadable":
		a.overloadable = true
	case "weak":
		a.weak = true
	case "always_inline":
		a.inline = max(a.inline, ir.InlineAlways)
	case "noinline":
		a.inline = ir.InlineNever
	case "nounroll":
		a.unroll = ir.UnrollNever
	case "opencl_unroll_hint", "unroll":
		a.unroll = c.unrollCount(attr)
	case "reqd_work_group_size", "work_group_size_hint", "vec_type_hint":
		if a.kernel == nil {
			a.kernel, a.kernelAt = &ir.KernelInfo{}, attr.At
		}
		c.kernelAttribute(a.kernel, attr)
	}
}

func (c *checker) hasArgs(attr *syntax.Attr, n int) bool {
	if len(attr.Args) != n {
		c.errorf(attr.At, "'%s' attribute takes %s", attr.Name, count(n, "argument"))
	}
	return len(attr.Args) == n
}

// count spells a number of things.
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func (c *checker) alignment(attr *syntax.Attr) int {
	switch {
	case len(attr.Args) == 0:
		return types.LargestAlign
	case !c.hasArgs(attr, 1):
		return 0
	case attr.Args[0].Kind == syntax.TypeArg:
		return c.typeName(attr.Args[0].Type).Align()
	}
	switch n, ok := c.integerConstant(attr.Args[0]); {
	case !ok || n == 0 && c.text(attr.At) == "_Alignas":
	case n <= 0 || n&(n-1) != 0:
		c.errorf(attr.Args[0].First, "requested alignment is not a power of 2")
	case n > types.MaxAlign:
		c.errorf(attr.Args[0].First, "requested alignment exceeds the limit of %d bytes", types.MaxAlign)
	default:
		return int(n)
	}
	return 0
}

func (c *checker) unrollCount(attr *syntax.Attr) ir.Unroll {
	if len(attr.Args) == 0 {
		return ir.UnrollFully
	}
	if !c.hasArgs(attr, 1) {
		return ir.UnrollDefault
	}
	n, ok := c.integerConstant(attr.Args[0])
	if ok && (n < 0 || n == 0 && attr.Name != "unroll") {
		c.errorf(attr.Args[0].First, "the count of a request to unroll must be positive")
	}
	return ir.Unroll(min(max(n, 1), math.MaxInt32))
}

func (c *checker) kernelAttribute(info *ir.KernelInfo, attr *syntax.Attr) {
	var args string
	switch attr.Name {
	case "vec_type_hint":
		args = c.typeHint(attr)
	case "reqd_work_group_size":
		args = c.groupSize(attr, &info.RequiredSize)
	default:
		args = c.groupSize(attr, &info.SizeHint)
	}
	info.Attributes = addWords(info.Attributes, attr.Name+"("+args+")")
}

// addWords adds to a list that spaces separate whatever more has that the list lacks.
func addWords(list, more string) string {
	for word := range strings.FieldsSeq(more) {
		if !strings.Contains(list, word) {
			list = strings.TrimSpace(list + " " + word)
		}
	}
	return list
}

func (c *checker) typeHint(attr *syntax.Attr) string {
	if !c.hasArgs(attr, 1) {
		return ""
	}
	t := c.typeArg(attr.Args[0])
	if t.Valid() && (!t.Kind.IsNumber() || t.Kind == types.Bool) {
		c.errorf(attr.Args[0].First, "'vec_type_hint' needs a number or vector type, not %s", t.Quoted())
	}
	return t.Bare()
}

func (c *checker) groupSize(attr *syntax.Attr, size *[3]int) string {
	if !c.hasArgs(attr, len(size)) {
		return ""
	}
	for i, arg := range attr.Args {
		n, ok := c.integerConstant(arg)
		if ok && (n <= 0 || n > math.MaxUint32) {
			c.errorf(arg.First, "'%s' needs sizes from 1 to %d", attr.Name, uint32(math.MaxUint32))
		}
		size[i] = int(n)
	}
	return fmt.Sprintf("%d,%d,%d", size[0], size[1], size[2])
}

// vectorAttribute applies to t any attribute of the list that makes a vector of it.
func (c *checker) vectorAttribute(t types.Type, list []syntax.Attr) types.Type {
	for i := range list {
		attr := &list[i]
		if attr.Name != "ext_vector_type" && attr.Name != "vector_size" || !t.Valid() {
			continue
		}
		if !c.hasArgs(attr, 1) {
			return types.Type{}
		}
		lanes, ok := c.integerConstant(attr.Args[0])
		if attr.Name == "vector_size" && t.IsArithmetic() && lanes%t.Size() == 0 {
			lanes /= t.Size()
		}
		switch {
		case !ok:
		case !t.IsArithmetic() || t.Kind == types.Bool:
			c.errorf(attr.At, "invalid vector element type %s", t.Quoted())
		case lanes == 1:
			continue
		case !types.ValidLanes(int(lanes)):
			c.errorf(attr.Args[0].First, "a vector must have 2, 3, 4, 8 or 16 elements")
		default:
			t = types.Vector(t.Kind, int(lanes)).With(t.Quals())
			continue
		}
		return types.Type{}
	}
	return t
}
